//! TableGen and LLVM IR.

use symtrail_facts::{Analysis, Depth, Derivation, FileId, Program};

pub fn analyse(_text: &str, _depth: Depth) -> Analysis {
    Analysis::default()
}

pub fn analyse_ir(_text: &str, _depth: Depth) -> Analysis {
    Analysis::default()
}

/// Names the records that TableGen files generate. One serves all files of one program.
#[derive(Default)]
pub struct Deriver {}

impl Deriver {
    pub fn derive(&self, _program: &dyn Program, _file: FileId) -> Derivation {
        Derivation::default()
    }
}
