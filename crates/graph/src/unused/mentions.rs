//! The signs in a project that a name is used, though no occurrence resolves to its definition.

use symtrail_api::Result;
use symtrail_documents::keys::Usage;
use symtrail_facts::{FileId, Kind, Language, Program};
use symtrail_resolve_cxx::is_source;

use super::ANY_USE;
use crate::guesses::{are_akin, private_home};
use crate::model::Node;
use crate::reading::is_native;

/// How many files are read in search of a macro that pastes one part of a name.
const MAX_PASTING_FILES: usize = 200;

/// Whether a string holds the name, as for `dlsym` or `getattr`, or code in an unrelated language does.
pub fn is_spelled_elsewhere(node: &Node) -> Result<bool> {
    let snapshot = node.snapshot;
    let in_strings = snapshot.using(node.name(), Usage::STRING)?;
    if let Some(home) = private_home(node) {
        return Ok(in_strings.contains(home.0));
    }
    let mut in_code = snapshot.using(node.name(), ANY_USE)?.into_iter();
    Ok(!in_strings.is_empty()
        || in_code.any(|it| !are_akin(snapshot.file(FileId(it)).language, node.language())))
}

/// Whether code uses a name for any symbol, or a string has a start of it, as in `"_visit_%s"`.
pub fn may_be_sought(node: &Node) -> Result<bool> {
    let (snapshot, name) = (node.snapshot, node.name().as_str());
    for (at, _) in name.match_indices('_') {
        let start = &name[..=at];
        if start.contains(char::is_alphabetic) && !snapshot.using(start, Usage::STRING)?.is_empty()
        {
            return Ok(true);
        }
    }
    Ok(!snapshot.using(name, ANY_USE)?.is_empty())
}

/// Whether another file uses the name, and might see the definition under other `#if`s or `#[cfg]`s.
/// A header is read by itself, so its templates and macros do not lead to what its includer defines.
pub fn is_named_where_visible(node: &Node) -> Result<bool> {
    let (snapshot, language) = (node.snapshot, node.language());
    let mut others = snapshot.using(node.name(), ANY_USE)?;
    others.remove(node.symbol.resolution.target.file.0);
    Ok(match language {
        Language::C | Language::Cxx if private_home(node).is_some() => {
            let mut files = others.iter().map(|it| snapshot.file(FileId(it)));
            files.any(|it| is_native(it.language) && !is_source(&it.path))
        }
        Language::C | Language::Cxx => node.kind() != Kind::Method && !others.is_empty(),
        _ => language == Language::Rust && !others.is_empty(),
    })
}

/// Whether a function may be renamed, as by `#define print lib_print`, or declared by another file's
/// typedef, which makes it look like a variable.
pub fn has_stand_in(function: &Node) -> bool {
    let (program, name) = (function.snapshot.program(), function.name());
    let home = function.symbol.resolution.target.file;
    let is_visible = |&file: &FileId| file == home || !is_source(&program.file(file).path);
    let declarers = program.declarers(name);
    let files = declarers.all.iter().map(FileId).filter(is_visible);
    let mut namesakes = files.flat_map(|file| program.declarations(file, name));
    function.kind() == Kind::Function
        && namesakes.any(|it| matches!(it.kind, Kind::Macro | Kind::Variable))
}

/// Whether some macro has `##` after a start of the name, or before an end of it, while the rest of
/// the name is a word in code.
pub fn may_be_pasted(node: &Node) -> Result<bool> {
    let (name, program) = (node.name().as_str(), node.snapshot.program());
    let starts_word = |at: usize| {
        let (before, after) = name.split_at(at);
        before.ends_with('_')
            || after.starts_with(|it: char| it == '_' || it.is_uppercase() || it.is_numeric())
    };
    let cuts: Vec<_> =
        name.char_indices().map(|(at, _)| at).filter(|&at| at > 0 && starts_word(at)).collect();
    let home = private_home(node);
    let is_word = |part: &str| {
        // The argument may be a keyword, which is no name.
        let files = node.snapshot.record_error(node.snapshot.using(part, Usage::CODE));
        let files = files.unwrap_or_default();
        // A table that the home includes may hold the argument.
        let is_header = |file: u32| !is_source(&program.file(FileId(file)).path);
        part.starts_with(char::is_numeric)
            || home.map_or(!files.is_empty(), |home| {
                files.contains(home.0) || files.iter().any(is_header)
            })
    };
    let is_pasted = |part: &str, is_start: bool| {
        let files = program.mentioning(part);
        files
            .iter()
            .map(FileId)
            .filter(|&it| is_native(program.file(it).language))
            .take(MAX_PASTING_FILES)
            .any(|file| {
                let text = program.text(file);
                text.match_indices(part).any(|(at, _)| match is_start {
                    true => text[at + part.len()..].trim_start().starts_with("##"),
                    false => text[..at].trim_end().ends_with("##"),
                })
            })
    };
    // The argument is the middle of the name, and the macro has what is on either side of it.
    let bounds = || [0].into_iter().chain(cuts.iter().copied()).chain([name.len()]);
    for (start, end) in bounds().flat_map(|start| bounds().map(move |end| (start, end))) {
        if start < end && end - start < name.len() && is_word(&name[start..end]) {
            let (before, after) = (&name[..start], &name[end..]);
            let fits = |part: &str, is_start| {
                part.is_empty()
                    || is_pasted(part, is_start)
                    || is_word(part.trim_matches('_'))
                        && is_pasted("_", is_start)
                        && part.contains('_')
            };
            if fits(before, true) && fits(after, false) {
                return Ok(true);
            }
        }
    }
    node.snapshot.check().map(|()| false)
}
