//! Finds the definitions of an indexed file that a change to some version of it touches.
//!
//! The version may be older or newer than the index, so definitions are matched by name, not line.

use rustc_hash::FxHashMap;
use symtrail_api::Result;
use symtrail_facts::text::{LineIndex, Position, Span};
use symtrail_facts::{
    Analysis, Declaration, Declared, Depth, Function, Kind, Language, Name, function_at,
};
use symtrail_semantics::{OpenFile, Opened};
use symtrail_snapshot::File;

use crate::model::Node;
use crate::reading::definition_of;

/// The text of a file before or after a change, with the lines that the change removes or adds.
pub struct Version {
    pub text: String,
    /// In order, from 1.
    pub lines: Vec<u32>,
}

/// A definition in the index.
pub struct Definition<'v> {
    pub name: Name,
    pub position: Position,
    /// A function whose head is an unknown macro, as a test's often is, has none.
    pub node: Option<Node<'v>>,
}

#[derive(Default)]
pub struct Touched<'v> {
    /// In order of place.
    pub definitions: Vec<Definition<'v>>,
    /// The names of those that the index does not have, because they are removed or yet to come.
    pub missing: Vec<Name>,
    /// Whether code outside all definitions changed, as an include or a build file does.
    pub has_other_changes: bool,
}

/// `file` is `None` if the index has no file at the path.
pub fn touched<'v>(
    file: Option<&File<'v>>,
    language: Language,
    versions: &[Version],
) -> Result<Touched<'v>> {
    let opened = file.map(OpenFile::open).transpose()?;
    let mut by_name: FxHashMap<&str, Vec<&Declaration>> = FxHashMap::default();
    for declaration in opened.iter().flat_map(|it| &it.analysis.declarations) {
        by_name.entry(&declaration.name).or_default().push(declaration);
    }
    let mut touched = Touched::default();
    for version in versions.iter().filter(|it| !it.lines.is_empty()) {
        let analysis = symtrail_languages::analyse_or_note(&version.text, language, Depth::Index);
        let (declarations, functions, has_others) = changed_in(version, &analysis);
        touched.has_other_changes |= has_others;
        for changed in declarations {
            let found =
                counterparts(changed, by_name.get(&*changed.name).map_or(&[], Vec::as_slice));
            touched.missing.extend(found.is_empty().then(|| changed.name.clone()));
            let Some(file) = file else { continue };
            touched.definitions.extend(found.into_iter().map(|it| {
                let declared = Declared { file: file.id, declaration: it.clone().into() };
                Definition {
                    name: it.name.clone(),
                    position: it.position,
                    node: Node::declared_by(file.snapshot, &declared),
                }
            }));
        }
        for function in functions {
            let wanted = head(&version.text, function);
            match opened.as_ref().and_then(|it| function_with_head(it, wanted)) {
                Some(found) => touched.definitions.push(found),
                None => touched.missing.push(wanted.into()),
            }
        }
    }
    touched.definitions.sort_by_key(|it| it.position);
    touched.definitions.dedup_by_key(|it| it.position);
    Ok(touched)
}

/// The innermost declarations around the changed lines, the functions around them that no
/// declaration stands for, and whether any line of code lies outside both.
fn changed_in<'a>(
    version: &Version,
    analysis: &'a Analysis,
) -> (Vec<&'a Declaration>, Vec<&'a Function>, bool) {
    let index = LineIndex::new(&version.text);
    let is_code = |line: u32| {
        let text = index.line(line).map_or("", |span| span.of(&version.text));
        let first = index.line(line).map_or(0, |span| span.end) - text.trim_start().len() as u32;
        let token = analysis.tokens.get(analysis.tokens.partition_point(|it| it.span.end <= first));
        let is_comment = |it: &symtrail_facts::Token| {
            it.class == symtrail_facts::Class::Comment
                && it.span.contains(first)
                && it.span.end >= first + text.trim().len() as u32
        };
        !text.trim().is_empty() && !token.is_some_and(is_comment)
    };
    let lines: Vec<u32> = version.lines.iter().copied().filter(|&it| is_code(it)).collect();
    let mut is_covered = vec![false; lines.len()];
    // Marks the changed lines in a span. Says whether there are some, and whether some are new.
    let mut cover = |span: Span| {
        let [first, last] =
            [span.start, span.end.saturating_sub(1)].map(|it| index.position(it).line);
        let range =
            lines.partition_point(|&it| it < first)..lines.partition_point(|&it| it <= last);
        let within = is_covered.get_mut(range).unwrap_or_default();
        let found = (!within.is_empty(), within.contains(&false));
        within.fill(true);
        found
    };
    let is_scope = |it: &&Declaration| it.kind.is_record() || it.kind == Kind::Enum;
    let all = analysis
        .declarations
        .iter()
        .filter(|it| !matches!(it.kind, Kind::Namespace | Kind::Module));
    let (mut scopes, members): (Vec<_>, Vec<_>) = all.partition(is_scope);
    let mut declarations: Vec<_> = members.into_iter().filter(|it| cover(it.span).0).collect();
    let functions = analysis.functions.iter().filter(|it| cover(it.span).1).collect();
    scopes.sort_by_key(|it| it.span.end - it.span.start);
    declarations.extend(
        scopes
            .into_iter()
            .filter(|it| cover(it.span).1 || lines.binary_search(&it.position.line).is_ok()),
    );
    (declarations, functions, is_covered.contains(&false))
}

/// Those among some namesakes that a declaration of another version has become or has come from.
fn counterparts<'a>(changed: &Declaration, namesakes: &[&'a Declaration]) -> Vec<&'a Declaration> {
    let is_alike = |it: &&Declaration| {
        (&it.container, it.kind, it.role()) == (&changed.container, changed.kind, changed.role())
    };
    let mut found: Vec<_> = namesakes.iter().copied().filter(is_alike).collect();
    let parameters = |it: &Declaration| {
        it.detail.as_ref().map(|it| (it.parameters.clone(), it.condition.clone()))
    };
    if found.iter().any(|it| parameters(it) == parameters(changed)) {
        found.retain(|it| parameters(it) == parameters(changed));
    }
    found
}

/// The macro and its arguments, for a function such as `TEST(Suite, Name) { ... }`.
fn head<'t>(text: &'t str, function: &Function) -> &'t str {
    let whole = function.span.of(text);
    whole.split(['{', '\n']).next().unwrap_or(whole).trim()
}

fn function_with_head<'v>(opened: &Opened<'v>, wanted: &str) -> Option<Definition<'v>> {
    let own = opened.analysis.functions.iter().find(|it| head(&opened.text, it) == wanted)?;
    let function = function_at(&opened.functions, own.span.end.saturating_sub(1)).unwrap_or(own);
    let declared = definition_of(opened, function);
    Some(Definition {
        name: function.name.clone(),
        position: opened.text.line_index().position(function.at),
        node: declared.and_then(|it| Node::declared_by(opened.file.snapshot, &it)),
    })
}
