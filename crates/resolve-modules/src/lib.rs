//! Resolution for every language but C and C++.
//!
//! One set of rules follows scopes, imports and written types; [`dialect`] holds what differs
//! between languages. What the rules cannot settle is ranked by name and nearness, as a guess.

mod dialect;
mod expressions;
mod guess;
mod identity;
mod imports;
mod lookup;
mod manifests;
mod members;
mod paths;
mod related;
mod rust;
mod scopes;
mod types;
mod value;

use std::sync::Arc;

use expressions::Evaluator;
use lookup::Lookup;
use manifests::Manifests;
use quick_cache::sync::Cache;
use symtrail_facts::{
    Declared, FileId, Identify, Import, Name, Program, Relation, Resolution, SourceFile, Unit,
};

/// The files that declare a name, in order of path.
type DeclaringFiles = Arc<[(FileId, Arc<SourceFile>)]>;

/// What is worth keeping between questions. The methods mirror those of `Resolver`, which some
/// are given, since assembly and TableGen name things that C and C++ declare.
pub struct ModuleResolver {
    declaring_files: Cache<Name, DeclaringFiles>,
    manifests: Manifests,
}

impl Default for ModuleResolver {
    fn default() -> ModuleResolver {
        ModuleResolver { declaring_files: Cache::new(4096), manifests: Manifests::default() }
    }
}

impl ModuleResolver {
    pub fn resolve(
        &self,
        resolver: &dyn Identify,
        program: &dyn Program,
        unit: Unit<'_>,
        occurrences: &[usize],
    ) -> Vec<Option<Resolution>> {
        let name = |&index: &usize| unit.analysis.occurrences[index].span.of(unit.text);
        program.prefetch(&occurrences.iter().map(name).collect::<Vec<_>>());
        let lookup = Lookup::new(self, program, Some(unit));
        let mut evaluator = Evaluator::new(&lookup, unit);
        occurrences.iter().map(|&index| evaluator.resolve(resolver, index)).collect()
    }

    pub fn identify(
        &self,
        resolver: &dyn Identify,
        program: &dyn Program,
        declared: &Declared,
    ) -> Option<Resolution> {
        Lookup::new(self, program, None).identify(resolver, declared)
    }

    pub fn imported(&self, program: &dyn Program, from: FileId, import: &Import) -> Option<FileId> {
        Lookup::new(self, program, None).imported_file(from, import)
    }

    pub fn type_of_local(&self, program: &dyn Program, unit: Unit<'_>, at: u32) -> Vec<Declared> {
        let lookup = Lookup::new(self, program, Some(unit));
        let value = Evaluator::new(&lookup, unit).local(at, None);
        related::class(value).into_iter().collect()
    }

    pub fn related(
        &self,
        program: &dyn Program,
        declared: &Declared,
        relation: Relation,
    ) -> Vec<Declared> {
        Lookup::new(self, program, None).related(declared, relation)
    }
}
