//! TableGen and LLVM IR.

mod code;
mod derive;
mod evaluate;
mod ir;
mod lexer;
mod parser;
mod syntax;

use symtrail_facts::{Analysis, Depth, Segment, Type};

pub use derive::Deriver;

pub fn analyse(text: &str, depth: Depth) -> Analysis {
    parser::parse(text, depth).analysis
}

pub fn analyse_ir(text: &str, depth: Depth) -> Analysis {
    ir::analyse(text, depth)
}

fn named_type(name: &str) -> Type {
    Type { path: vec![Segment { name: name.into(), ..Default::default() }], ..Default::default() }
}
