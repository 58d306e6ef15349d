//! Ranks the declarations of a name by nearness, where no rule says which is meant.

use symtrail_facts::{Declaration, Declared, FileId, Flags, Kind, Language, SourceFile};

use super::Search;
use super::value::{Value, Wanted};
use crate::dialect::{self, is_member};
use crate::paths::{base_name, distance, is_same_project, is_within};

/// Files are read, nearest first, until there are so many candidates.
const MAX_CANDIDATES: usize = 16;

/// What the place of a name says about where it is declared.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum GuessKind {
    Plain,
    Member,
}

impl Search<'_> {
    pub(super) fn guess(&self, file: FileId, name: &str, want: Wanted, sought: GuessKind) -> Value {
        let (language, from) = (self.language(file), self.path(file));
        // Each file of IR is a whole module.
        if language == Language::LlvmIr {
            return Value::UNKNOWN;
        }
        let (declaring_files, imports) = (self.declaring_files(name), self.imports(file));
        let preferred = &self.program.preferences().paths;
        let mut files: Vec<_> = (declaring_files.iter())
            .filter(|(_, it)| is_same_project(&from, &it.path))
            .filter_map(|(id, it)| {
                Some((*id, it, dialect::language_distance(language, it.language)?))
            })
            .collect();
        files.sort_by_cached_key(|&(_, source, language_distance)| {
            let stem = base_name(&source.path).split('.').next();
            let is_imported = imports.iter().any(|import| {
                import.path.rsplit(['/', '.', ':']).take(2).any(|part| Some(part) == stem)
            });
            let (shared, added) = distance(&from, &source.path);
            let preference =
                preferred.iter().position(|it| is_within(&source.path, it.trim_end_matches('/')));
            (
                language_distance,
                source.path != from,
                shared,
                !is_imported,
                preference.unwrap_or(usize::MAX),
                added,
            )
        });
        let mut found: Vec<(u8, Declared)> = Vec::new();
        for (id, source, language_distance) in files {
            let fits = |found: &Declared| {
                want.accepts(&found.declaration)
                    && (source.path == from || is_visible(source, &found.declaration))
                    && may_be(language, &found.declaration, sought)
            };
            found.extend(
                self.declarations(id, name).filter(fits).map(|found| (language_distance, found)),
            );
            if found.len() >= MAX_CANDIDATES {
                break;
            }
        }
        found.sort_by_key(|(language_distance, Declared { declaration, .. })| {
            let is_inside = is_member(declaration.kind)
                || (language == Language::TableGen && !declaration.container.is_empty());
            (
                *language_distance,
                is_inside != (sought == GuessKind::Member),
                !want.favours(declaration),
            )
        });
        let is_sure = match (language, &found[..]) {
            (Language::Kconfig, _) => true,
            // TableGen has one scope for all classes and records, and a file cannot do without.
            (Language::TableGen, [(0, first), rest @ ..]) => {
                let is_rival = |(language_distance, other): &(u8, Declared)| {
                    let Declaration { container, kind, .. } = &*other.declaration;
                    *language_distance == 0 && (container.is_empty() || *kind == Kind::Field)
                };
                first.declaration.container.is_empty()
                    && want == Wanted::Value
                    && !rest.iter().any(is_rival)
            }
            _ => false,
        };
        if is_sure && language == Language::TableGen {
            found.truncate(1);
        }
        let found = found.into_iter().take(MAX_CANDIDATES).map(|(_, found)| found).collect();
        Value::items(found).map_or(Value::UNKNOWN, |value| value.certain_if(is_sure))
    }
}

fn may_be(language: Language, declaration: &Declaration, sought: GuessKind) -> bool {
    match declaration.kind {
        kind if sought == GuessKind::Member && language == Language::TableGen => is_member(kind),
        // A naming rule stores the other names of a record as declarations with a type.
        Kind::Record => declaration.detail.as_ref().is_none_or(|detail| detail.ty.is_none()),
        _ => true,
    }
}

fn is_visible(source: &SourceFile, declaration: &Declaration) -> bool {
    let is_header =
        matches!(source.language, Language::C | Language::Cxx) && !source.path.ends_with(".c");
    !declaration.flags.contains(Flags::INTERNAL) || is_header
}
