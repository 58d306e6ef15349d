//! Finds the names that a tree's own macros make.

use symtrail_facts::{Derivation, FileId, Program};

/// One serves all files of one program, on all threads.
#[derive(Default)]
pub struct Deriver {}

impl Deriver {
    pub fn derive(&self, _program: &dyn Program, _file: FileId) -> Derivation {
        Derivation::default()
    }
}
