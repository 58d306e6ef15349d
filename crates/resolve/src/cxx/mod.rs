//! Resolution for C and C++: the language's own rules of lookup, with no build to go by.
//!
//! A [`Session`] answers one question from the [`view`] of one file. [`names`] finds what a name
//! means, through [`lookup`] and the types of [`expressions`]; [`overloads`] narrows that to one
//! symbol; [`answers`] finds its definitions. What the rules leave open, [`guesses`] ranks.
//!
//! Invariants: nothing is read until an asked name needs it; no answer depends on the order of file
//! ids; and every recursion passes through [`Session::step`], so cycles end within a budget.

mod answers;
mod assignments;
mod conditions;
mod conversions;
mod definitions;
mod expressions;
mod frame;
mod guesses;
mod identity;
mod includes;
mod lookup;
mod macros;
mod names;
mod overloads;
mod paths;
mod relations;
mod scopes;
mod session;
mod standard;
mod templates;
mod types;
mod view;

use std::hash::Hash;
use std::sync::Arc;

use quick_cache::sync::Cache;
use rustc_hash::FxHashSet;
use symtrail_facts::{Binding, FileId, Import, Name, Program, Resolution};

pub use assignments::assignments;

use crate::{Declared, Relation, Unit};
use frame::{Frame, Links};
use scopes::ScopeId;
use session::{Found, Key, Session};

/// How many entries each cache holds.
const CAPACITY: usize = 64 * 1024;

/// What is the same for every file that asks. The methods mirror those of [`crate::Resolver`].
pub(crate) struct Cxx {
    nodes: Cache<FileId, Arc<includes::Node>>,
    /// By the path as it is written.
    candidates: Cache<Name, Arc<[includes::Candidate]>>,
    records: Cache<FileId, Arc<[FileId]>>,
    /// By the declaration, its signature and its container.
    definitions: Cache<(Key, u64, Name), definitions::Definitions>,
    /// By the definition, and whether it is read as C++.
    macros: Cache<(Key, bool), Arc<macros::Macro>>,
}

impl Default for Cxx {
    fn default() -> Cxx {
        Cxx {
            nodes: Cache::new(2 * CAPACITY),
            candidates: Cache::new(CAPACITY),
            records: Cache::new(CAPACITY),
            definitions: Cache::new(CAPACITY),
            macros: Cache::new(CAPACITY / 8),
        }
    }
}

/// Two threads may both make a value, which is cheaper than one waiting for the other.
fn cached<K: Clone + Eq + Hash, V: Clone>(
    cache: &Cache<K, V>,
    key: &K,
    make: impl FnOnce() -> V,
) -> V {
    cache.get(key).unwrap_or_else(|| {
        let value = make();
        cache.insert(key.clone(), value.clone());
        value
    })
}

impl Cxx {
    pub(crate) fn resolve(
        &self,
        program: &dyn Program,
        unit: Unit<'_>,
        occurrences: &[usize],
    ) -> Vec<Option<Resolution>> {
        let Unit { file, text, analysis } = unit;
        let asked = || occurrences.iter().map(|&index| analysis.occurrences.get(index));
        let free = asked().flatten().filter(|it| !matches!(it.binding, Binding::Local(_)));
        let names: FxHashSet<_> = free.map(|it| it.span.of(text)).collect();
        program.expect(&names.into_iter().collect::<Vec<_>>());
        let links = Links::new(analysis);
        let frame = Frame { text, analysis, links: &links, expansion: None };
        let mut session = Session::new(self, program, file, Some(&frame));
        asked().map(|occurrence| session.resolve(&frame, occurrence?)).collect()
    }

    pub(crate) fn identify(
        &self,
        program: &dyn Program,
        declared: &Declared,
    ) -> Option<Resolution> {
        let mut session = Session::new(self, program, declared.file, None);
        session.identify(declared.file, declared.declaration.clone())
    }

    pub(crate) fn imported(
        &self,
        program: &dyn Program,
        from: FileId,
        import: &Import,
    ) -> Option<FileId> {
        let path = &program.file(from).path;
        Some(self.include(program, path, import)?.choose(path, path)?.0)
    }

    pub(crate) fn related(
        &self,
        program: &dyn Program,
        declared: &Declared,
        relation: Relation,
    ) -> Vec<Declared> {
        let Declared { file, declaration } = declared.clone();
        let found = Found { file, declaration, scope: ScopeId::GLOBAL };
        let related = Session::new(self, program, file, None).related(&found, relation);
        related
            .into_iter()
            .map(|Found { file, declaration, .. }| Declared { file, declaration })
            .collect()
    }

    /// The derived records that expanding a file has made, in it or in the tables that it includes.
    fn records_made_by(&self, program: &dyn Program, origin: FileId) -> Arc<[FileId]> {
        cached(&self.records, &origin, || {
            let node = self.node(program, origin);
            let included = node.includes.iter().filter_map(|it| it.choose(&node.path, &node.path));
            let mut subjects = vec![origin];
            for (file, _) in included {
                if !subjects.contains(&file) {
                    subjects.push(file);
                }
            }
            let derived =
                subjects.into_iter().flat_map(|it| self.node(program, it).derived.clone());
            derived.filter(|&(_, made_by)| made_by == origin).map(|(record, _)| record).collect()
        })
    }
}
