//! The query language: OpenGrok's, with exact text, regular expressions and filters added.
//!
//! Invariant: nothing here reads an index. A query that parses has a meaning on every index, and
//! all its patterns are well-formed.

mod display;
mod error;
mod lucene;
mod matcher;
mod parse;
pub mod pasted;
mod plan;
mod tokens;
mod tree;

pub use display::{escape, quote};
pub use error::*;
pub use matcher::*;
pub use parse::{Boxes, Reading, language_named, limits};
pub use plan::Plan;
pub use tokens::*;
pub use tree::*;

/// The most bytes in one box.
pub const MAX_LENGTH: usize = 16 * 1024;
/// The most groups inside one another.
pub const MAX_NESTING: usize = 32;
/// The most terms and filters in one box.
pub const MAX_CLAUSES: usize = 1024;
/// The most bytes of a compiled regular expression.
pub const MAX_REGEX_SIZE: usize = 16 << 20;
