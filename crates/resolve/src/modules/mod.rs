//! Resolution for every language but C and C++.

use symtrail_facts::{FileId, Import, Program, Resolution};

use crate::{Declared, Relation, Unit};

/// What is worth keeping between questions. The methods mirror those of [`crate::Resolver`].
#[derive(Default)]
pub(crate) struct Modules {}

impl Modules {
    pub(crate) fn resolve(
        &self,
        _program: &dyn Program,
        _unit: Unit<'_>,
        occurrences: &[usize],
    ) -> Vec<Option<Resolution>> {
        vec![None; occurrences.len()]
    }

    pub(crate) fn identify(
        &self,
        _program: &dyn Program,
        _declared: &Declared,
    ) -> Option<Resolution> {
        None
    }

    pub(crate) fn imported(
        &self,
        _program: &dyn Program,
        _from: FileId,
        _import: &Import,
    ) -> Option<FileId> {
        None
    }

    pub(crate) fn related(
        &self,
        _program: &dyn Program,
        _declared: &Declared,
        _relation: Relation,
    ) -> Vec<Declared> {
        Vec::new()
    }
}
