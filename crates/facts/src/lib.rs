//! The one record format that every analyser yields and every feature reads.
//!
//! Invariant: an [`Analysis`] depends on a file's text and language only. Offsets count bytes of
//! the decoded text (see [`text::decode`]), never of the file on disk.

mod analysis;
mod declaration;
mod expression;
mod kind;
mod language;
mod program;
mod resolution;
mod site;
mod term;
pub mod text;

pub use analysis::*;
pub use declaration::*;
pub use expression::*;
pub use kind::*;
pub use language::*;
pub use program::*;
pub use resolution::*;
pub use site::*;
pub use term::*;

/// A short string, held inline when it fits.
pub type Name = compact_str::CompactString;
