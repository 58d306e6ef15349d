//! Records imports, and says what each name in one stands for.

use rustc_hash::FxHashSet;
use symtrail_facts::text::Span;
use symtrail_facts::{Import, ImportKind, Name};

use super::marks::{ImportForm, Mark, Marks, Part, Rules};
use super::scopes::Scopes;
use crate::analysis_builder::{AnalysisBuilder, inside_quotes};
use crate::{MAX_NESTING, qualify};

/// An occurrence in an import.
pub struct Imported {
    pub occurrence: usize,
    /// The path up to it, as an import would have it.
    pub path: Name,
    /// The member of that path which it names, if it is not the path's own last name.
    pub member: Option<Name>,
}

/// Returns the occurrences in imports, in order.
pub fn read(
    builder: &mut AnalysisBuilder<'_>,
    marks: &Marks,
    scopes: &Scopes<'_>,
) -> Vec<Imported> {
    let (text, separator) = (builder.text, scopes.separator);
    let mut imported = Vec::new();
    let mut groups: Vec<(u32, Name)> = Vec::new();
    let mut seen = FxHashSet::default();
    for mark in marks.imports.iter().filter(|mark| seen.insert((mark.span, mark.part(Part::Name))))
    {
        while groups.pop_if(|(end, _)| *end <= mark.span.start).is_some() {}
        let prefix = groups.last().map_or("", |(_, prefix)| prefix);
        let written = mark.part(Part::Path).map(|span| inside_quotes(text, span).unwrap_or(span));
        let up_to = |start, end| qualify(prefix, Span { start, end }.of(text), separator);
        let path = written.map_or(prefix.into(), |span| up_to(span.start, span.end));
        let member = mark.part(Part::Name).map(|span| span.of(text));
        if let Some(written) = written {
            let names = builder.names_in(written).take(MAX_NESTING);
            imported.extend(names.map(|name| Imported {
                occurrence: name,
                path: up_to(written.start, builder.span(name).end),
                member: None,
            }));
        }
        if mark.what == ImportForm::Group {
            if groups.len() < MAX_NESTING {
                groups.push((mark.span.end, path));
            }
            continue;
        }
        let (path, kind) = classify(mark, path, text, separator);
        let member = match &kind {
            ImportKind::Member { name, .. } => Some(name.as_str()),
            _ => member,
        };
        for span in [mark.part(Part::Name), mark.part(Part::Alias)].into_iter().flatten() {
            imported.extend(builder.names_in(span).map(|name| Imported {
                occurrence: name,
                path: path.clone(),
                member: member.map(Name::from),
            }));
        }
        let container = scopes.all[scopes.at(mark.span.start)].container.clone();
        let span = written.unwrap_or(mark.span);
        builder.analysis.imports.push(Import {
            kind,
            path,
            container,
            span,
            condition: if mark.rules.contains(Rules::GLOBAL) { "global" } else { "" }.into(),
        });
    }
    imported.sort_by_key(|it| it.occurrence);
    imported.dedup_by_key(|it| it.occurrence);
    imported
}

fn classify(
    mark: &Mark<ImportForm>,
    path: Name,
    text: &str,
    separator: &str,
) -> (Name, ImportKind) {
    let [name, alias] = [Part::Name, Part::Alias].map(|part| mark.part(part).map(|it| it.of(text)));
    let member =
        |name: &str| ImportKind::Member { name: name.into(), local: alias.unwrap_or(name).into() };
    let module = |own: &str| ImportKind::Module { local: alias.unwrap_or(own).into() };
    let kind = match (mark.what, name) {
        (ImportForm::Everything | ImportForm::Group, _) => ImportKind::Everything,
        (ImportForm::File, _) => match path.strip_prefix('<') {
            Some(path) => {
                return (path.trim_end_matches('>').into(), ImportKind::Include { quoted: false });
            }
            None => ImportKind::Include { quoted: true },
        },
        (ImportForm::Module, _) => module(path.rsplit('/').next().unwrap_or_default()),
        (ImportForm::Member, Some(name)) => member(name),
        // Only a file's default export is imported by a local name alone.
        (ImportForm::Member, None)
            if mark.part(Part::Path).is_some_and(|it| inside_quotes(text, it).is_some()) =>
        {
            member("default")
        }
        (ImportForm::Member, None) => {
            match path.rsplit_once(separator).or(path.rsplit_once('\\')) {
                Some((parent, name)) => return (parent.into(), member(name)),
                None => module(&path),
            }
        }
    };
    (path, kind)
}
