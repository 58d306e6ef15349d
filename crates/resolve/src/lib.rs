//! Binds names to their definitions, when asked.

use std::sync::Arc;

use symtrail_facts::{Analysis, Declaration, FileId, Import, Program, Resolution};

/// Holds what is worth keeping between questions about one program. All threads share it.
#[derive(Default)]
pub struct Resolver {}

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
        _program: &dyn Program,
        _unit: Unit<'_>,
        occurrences: &[usize],
    ) -> Vec<Option<Resolution>> {
        vec![None; occurrences.len()]
    }

    /// The symbol that a stored declaration declares, with the id that its uses resolve to.
    pub fn identify(&self, _program: &dyn Program, _declared: &Declared) -> Option<Resolution> {
        None
    }

    /// The file that an include or import names.
    pub fn imported(
        &self,
        _program: &dyn Program,
        _from: FileId,
        _import: &Import,
    ) -> Option<FileId> {
        None
    }

    pub fn related(
        &self,
        _program: &dyn Program,
        _declared: &Declared,
        _relation: Relation,
    ) -> Vec<Declared> {
        Vec::new()
    }
}
