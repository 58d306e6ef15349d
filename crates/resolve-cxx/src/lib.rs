//! Resolution for C and C++: the language's own rules of lookup, with no build to go by.
//!
//! A [`Session`] answers one question from the [`view`] of one file. [`names`] finds what a name
//! means, through [`lookup`] and the types of [`expressions`]; [`overloads`] narrows that to one
//! symbol; [`answers`] finds its definitions. What the rules leave open, [`guesses`] ranks.
//!
//! Invariants: nothing is read until an asked name needs it; no answer depends on the order of file
//! ids; and every recursion passes through [`Session::step`], so cycles end within a budget
//! and an interrupted question ends at once. The caches of [`CxxResolver`] hold nothing that took a
//! step, so an interruption cannot leave a partial answer in them.

mod answers;
mod arms;
mod assignments;
mod conversions;
mod definitions;
pub mod edges;
mod enclosing;
mod expressions;
mod former_ids;
mod frame;
mod guesses;
mod hosts;
mod identity;
mod includes;
mod locals;
mod lookup;
mod macros;
mod modules;
mod names;
mod overload_sets;
mod overloads;
mod relations;
mod scopes;
mod session;
mod standard;
mod system;
mod templates;
mod temporaries;
mod type_names;
mod types;
mod unit;
mod view;
mod writes;

use identity::IdScheme;
use std::sync::Arc;

use frame::{Frame, Links};

use scopes::ScopeId;
use session::{Found, Key, Session};
use symtrail_cache::SizedCache;
use symtrail_facts::{
    Declaration, Declared, FileId, Import, Name, Program, Relation, Resolution, Unit,
};

pub use assignments::assignments;
pub use symtrail_preprocessor::paths::{is_source, publisher, shared_depth};
use symtrail_preprocessor::{odds as conditions, paths};
pub use unit::UnitResolver;

/// Caches the results that do not depend on the asking file. Its methods mirror those of `Resolver`.
pub struct CxxResolver {
    nodes: SizedCache<FileId, Arc<includes::Node>>,
    /// By the path as it is written.
    candidates: SizedCache<Name, Arc<symtrail_preprocessor::includes::Candidates>>,
    /// What one file declares under one name.
    declarations: SizedCache<(FileId, Name), session::Declarations>,
    records: SizedCache<FileId, Arc<[FileId]>>,
    includers: SizedCache<FileId, Option<FileId>>,
    made_imports: SizedCache<FileId, Arc<[Import]>>,
    /// The classes with bases in each file, and its typedefs.
    deriving: SizedCache<FileId, Arc<[Arc<Declaration>]>>,
    /// By the declaration, its signature and its container.
    definitions: SizedCache<(Key, u64, Name), definitions::Definitions>,
    /// By the definition, and whether it is read as C++.
    macros: SizedCache<(Key, bool), Arc<macros::Macro>>,
}

impl Default for CxxResolver {
    fn default() -> CxxResolver {
        // A declaration, an import or a candidate takes about this many bytes with its names and types.
        const ITEM: usize = 400;
        CxxResolver {
            nodes: SizedCache::new(32, |it| {
                ITEM * (1 + it.usings.len())
                    + size_of_val(&*it.includes)
                    + size_of_val(&*it.derived)
            }),
            candidates: SizedCache::new(16, |it| ITEM * it.len()),
            declarations: SizedCache::new(48, |it| ITEM * it.len()),
            records: SizedCache::new(4, |it| size_of_val(&**it)),
            includers: SizedCache::new(2, |_| 0),
            made_imports: SizedCache::new(8, |it| ITEM * it.len()),
            deriving: SizedCache::new(24, |it| ITEM * it.len()),
            definitions: SizedCache::new(24, |it| ITEM * (1 + it.len())),
            macros: SizedCache::new(24, |it| 2 * ITEM + ITEM * it.body.analysis.occurrences.len()),
        }
    }
}

impl CxxResolver {
    pub fn resolve(
        &self,
        program: &dyn Program,
        unit: Unit<'_>,
        occurrences: &[usize],
    ) -> Vec<Option<Resolution>> {
        self.resolve_with(program, unit, occurrences, IdScheme::Current)
    }

    /// The same, with the ids that release 0.1.0 gave, which links that users have saved still hold.
    pub fn resolve_with_former_ids(
        &self,
        program: &dyn Program,
        unit: Unit<'_>,
        occurrences: &[usize],
    ) -> Vec<Option<Resolution>> {
        self.resolve_with(program, unit, occurrences, IdScheme::Former)
    }

    fn resolve_with(
        &self,
        program: &dyn Program,
        unit: Unit<'_>,
        occurrences: &[usize],
        ids: IdScheme,
    ) -> Vec<Option<Resolution>> {
        self.with_unit(program, unit, |unit| {
            unit.session.ids = ids;
            unit.resolve(occurrences)
        })
    }

    /// The qualified names of a method's class and all its bases.
    pub fn classes_of(&self, program: &dyn Program, method: &Declared) -> Vec<Name> {
        let declaration = self.enclosed(program, method.file, method.declaration.clone());
        let found = Found { file: method.file, declaration, scope: ScopeId::GLOBAL };
        Session::new(self, program, method.file, None).classes_of(&found)
    }

    pub fn identify(&self, program: &dyn Program, declared: &Declared) -> Option<Resolution> {
        let mut session = Session::new(self, program, declared.file, None);
        session
            .identify(declared.file, declared.declaration.clone())
            .filter(|_| !session.is_interrupted)
    }

    pub fn imported(&self, program: &dyn Program, from: FileId, import: &Import) -> Option<FileId> {
        let path = &program.file(from).path;
        Some(self.include(program, path, import)?.choose(path, path)?.0)
    }

    pub fn type_of_local(&self, program: &dyn Program, unit: Unit<'_>, at: u32) -> Vec<Declared> {
        let Unit { file, text, analysis } = unit;
        let links = Links::new(analysis);
        let frame = Frame { text, analysis, links: &links, expansion: None };
        let mut session = Session::new(self, program, file, Some(&frame));
        let scope = session.local_type(&frame, at).scope();
        let record = scope.and_then(|scope| session.scopes.record(scope));
        let found = record.map(|record| record.definitions.clone()).unwrap_or_default();
        let stored = found.into_iter().filter(|it| it.file != standard::FILE);
        stored.map(|Found { file, declaration, .. }| Declared { file, declaration }).collect()
    }

    pub fn related(
        &self,
        program: &dyn Program,
        declared: &Declared,
        relation: Relation,
    ) -> Vec<Declared> {
        let Declared { file, declaration } = declared.clone();
        let declaration = self.enclosed(program, file, declaration);
        let found = Found { file, declaration, scope: ScopeId::GLOBAL };
        let related = Session::new(self, program, file, None).related(&found, relation);
        related
            .into_iter()
            .map(|Found { file, declaration, .. }| Declared { file, declaration })
            .collect()
    }

    /// The derived records that expanding a file has made, in it or in the tables that it includes.
    fn records_made_by(&self, program: &dyn Program, origin: FileId) -> Arc<[FileId]> {
        self.records.get_or_make(origin, || {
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
