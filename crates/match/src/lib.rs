//! Finds code by its shape: a pattern is code in which `$X` stands for any expression.
//!
//! Postings choose the files that have the pattern's words. Languages with a tree-sitter grammar
//! are then matched on their syntax trees ([`tree`]), and C and C++ on their tokens ([`cxx`]).
//! Names are resolved only in what has matched, for the [`constraints`].
//!
//! Invariant: a file that could not be searched in full is named in the answer's notes.

mod constraints;
mod cxx;
mod pattern;
mod question;
mod tree;
mod types;

pub use question::{Match, MatchedCode};
