//! Resolution for every language but C and C++.
//!
//! There are two resolvers. [`inference`] serves the languages whose analysis has terms, and can be
//! certain. [`written_types`] serves the rest: it follows scopes and written types as far as they
//! go, and then guesses by name and nearness.

mod dialect;
mod identity;
mod inference;
mod lookup;
mod manifests;
mod module_files;
mod paths;
mod written_types;

use std::sync::Arc;

use identity::IdScheme;
use inference::{Arena, Inference};
use lookup::Lookup;
use manifests::Manifests;
use quick_cache::sync::Cache;
use symtrail_facts::{
    Declared, FileId, Identify, Import, Name, Program, Relation, Resolution, SourceFile, Unit,
};
use written_types::{Evaluator, Search};

pub use dialect::{has_inference, other_spellings};

/// The files that declare a name, in order of path.
type DeclaringFiles = Arc<[(FileId, Arc<SourceFile>)]>;

/// Holds what is worth keeping between questions. Some methods are given the whole resolver,
/// because assembly and TableGen name things that C and C++ declare.
pub struct ModuleResolver {
    declaring_files: Cache<Name, DeclaringFiles>,
    manifests: Manifests,
}

impl Default for ModuleResolver {
    fn default() -> ModuleResolver {
        ModuleResolver { declaring_files: Cache::new(4096), manifests: Manifests::default() }
    }
}

/// Asks one of the two resolvers, by the language of a file.
fn ask<T>(
    lookup: &Lookup<'_>,
    file: FileId,
    inferring: impl for<'a> FnOnce(&Inference<'a>) -> T,
    otherwise: impl FnOnce(&Search<'_>) -> T,
) -> T {
    if dialect::has_inference(lookup.language(file)) {
        inferring(&Inference::new(lookup, &Arena::default()))
    } else {
        otherwise(&Search::new(lookup))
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
        resolve(&Lookup::new(self, program, Some(unit)), resolver, unit, occurrences)
    }

    /// The same, with the ids that release 0.1.0 gave.
    pub fn resolve_with_former_ids(
        &self,
        resolver: &dyn Identify,
        program: &dyn Program,
        unit: Unit<'_>,
        occurrences: &[usize],
    ) -> Vec<Option<Resolution>> {
        let mut lookup = Lookup::new(self, program, Some(unit));
        lookup.ids = IdScheme::Former;
        resolve(&lookup, resolver, unit, occurrences)
    }

    /// The fields that some occurrences name beside their variables, as `x` does in `Point { x }`.
    pub fn resolve_shorthands(
        &self,
        resolver: &dyn Identify,
        program: &dyn Program,
        unit: Unit<'_>,
        occurrences: &[usize],
    ) -> Vec<Option<Resolution>> {
        ask(
            &Lookup::new(self, program, Some(unit)),
            unit.file,
            |it| occurrences.iter().map(|&index| it.resolve_shorthand(resolver, index)).collect(),
            |_| vec![None; occurrences.len()],
        )
    }

    pub fn identify(
        &self,
        resolver: &dyn Identify,
        program: &dyn Program,
        declared: &Declared,
    ) -> Option<Resolution> {
        let lookup = Lookup::new(self, program, None);
        ask(
            &lookup,
            declared.file,
            |it| it.identify(resolver, declared),
            |it| it.identify(resolver, declared),
        )
    }

    pub fn imported(&self, program: &dyn Program, from: FileId, import: &Import) -> Option<FileId> {
        let lookup = Lookup::new(self, program, None);
        ask(&lookup, from, |it| it.imported_file(from, import), |it| it.imported_file(from, import))
    }

    pub fn type_of_local(&self, program: &dyn Program, unit: Unit<'_>, at: u32) -> Vec<Declared> {
        let class = ask(
            &Lookup::new(self, program, Some(unit)),
            unit.file,
            |it| it.class_at(unit.analysis.occurrence_at(at)?),
            |it| Evaluator::new(it, unit).class_of_local(at),
        );
        class.into_iter().collect()
    }

    /// The type of the variable or field at an occurrence, or the result of the function there, with
    /// qualified names. None unless it is certain.
    pub fn type_at(
        &self,
        program: &dyn Program,
        unit: Unit<'_>,
        occurrence: usize,
    ) -> Option<String> {
        ask(
            &Lookup::new(self, program, Some(unit)),
            unit.file,
            |it| it.type_text(occurrence),
            |_| None,
        )
    }

    pub fn related(
        &self,
        program: &dyn Program,
        declared: &Declared,
        relation: Relation,
    ) -> Vec<Declared> {
        let lookup = Lookup::new(self, program, None);
        ask(
            &lookup,
            declared.file,
            |it| it.related(declared, relation),
            |it| it.related(declared, relation),
        )
    }
}

/// After an interruption, the remaining occurrences have no answers.
fn resolve(
    lookup: &Lookup<'_>,
    resolver: &dyn Identify,
    unit: Unit<'_>,
    occurrences: &[usize],
) -> Vec<Option<Resolution>> {
    let name = |&index: &usize| unit.analysis.occurrences[index].span.of(unit.text);
    lookup.program.prefetch(&occurrences.iter().map(name).collect::<Vec<_>>());
    let pending = || occurrences.iter().copied().take_while(|_| !lookup.program.is_interrupted());
    let mut found: Vec<_> = ask(
        lookup,
        unit.file,
        |it| pending().map(|index| it.resolve(resolver, index)).collect(),
        |it| {
            let mut evaluator = Evaluator::new(it, unit);
            pending().map(|index| evaluator.resolve(resolver, index)).collect()
        },
    );
    found.resize(occurrences.len(), None);
    found
}
