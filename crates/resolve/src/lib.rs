//! Binds names to their definitions, when asked.

mod cxx;
mod modules;
mod shelf;
pub mod testing;

use std::sync::Arc;

use symtrail_facts::{Analysis, Declaration, FileId, Import, Language, Program, Resolution};

pub use cxx::{assignments, is_source, publisher, shared_depth};
pub use shelf::Shelf;

/// Holds what is worth keeping between questions about one program. All threads share it.
#[derive(Default)]
pub struct Resolver {
    cxx: cxx::Cxx,
    modules: modules::Modules,
}

/// A file with its analysis at full depth. The text may be an editor's, newer than the program's.
#[derive(Clone, Copy)]
pub struct Unit<'a> {
    pub file: FileId,
    pub text: &'a str,
    pub analysis: &'a Analysis,
}

/// A declaration, and the file or derived record that holds it.
#[derive(Clone, Debug)]
pub struct Declared {
    pub file: FileId,
    pub declaration: Arc<Declaration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// The direct bases of a class, or the methods that a method overrides.
    Bases,
    /// The classes derived directly from a class, or all the methods that override a method.
    Derived,
    /// The type of a variable or field, or the result of a function.
    Type,
}

impl Resolver {
    /// The meanings of some occurrences, which are given by their indexes in the analysis.
    pub fn resolve(
        &self,
        program: &dyn Program,
        unit: Unit<'_>,
        occurrences: &[usize],
    ) -> Vec<Option<Resolution>> {
        if !is_cxx(program, unit.file) {
            return self.modules.resolve(self, program, unit, occurrences);
        }
        self.cxx.resolve(program, unit, occurrences)
    }

    /// The symbol that a stored declaration declares, with the id that its uses resolve to.
    pub fn identify(&self, program: &dyn Program, declared: &Declared) -> Option<Resolution> {
        if !is_cxx(program, declared.file) {
            return self.modules.identify(self, program, declared);
        }
        self.cxx.identify(program, declared)
    }

    /// The file that an include or import names.
    pub fn imported(&self, program: &dyn Program, from: FileId, import: &Import) -> Option<FileId> {
        if !is_cxx(program, from) {
            return self.modules.imported(program, from, import);
        }
        self.cxx.imported(program, from, import)
    }

    pub fn related(
        &self,
        program: &dyn Program,
        declared: &Declared,
        relation: Relation,
    ) -> Vec<Declared> {
        if !is_cxx(program, declared.file) {
            return self.modules.related(program, declared, relation);
        }
        self.cxx.related(program, declared, relation)
    }

    /// The type of the local that is introduced at an offset.
    pub fn type_of_local(&self, program: &dyn Program, unit: Unit<'_>, at: u32) -> Vec<Declared> {
        if !is_cxx(program, unit.file) {
            return self.modules.type_of_local(program, unit, at);
        }
        self.cxx.type_of_local(program, unit, at)
    }
}

fn is_cxx(program: &dyn Program, file: FileId) -> bool {
    matches!(program.file(file).language, Language::C | Language::Cxx)
}
