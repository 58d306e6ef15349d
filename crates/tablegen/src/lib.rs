//! Parses and evaluates TableGen, to find the records that a file defines.

mod code;
mod derive;
mod evaluate;
mod lexer;
mod parser;
mod syntax;

use symtrail_facts::{Analysis, Depth, Segment, Type};

pub use derive::Deriver;

pub fn analyse(text: &str, depth: Depth) -> Analysis {
    parser::parse(text, depth).analysis
}

fn named_type(name: &str) -> Type {
    Type { path: vec![Segment { name: name.into(), ..Default::default() }], ..Default::default() }
}
