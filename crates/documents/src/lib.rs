//! What is stored of a file, and the keys that find it.
//!
//! A document's header and contents are the truth, and their layout belongs to the index format.
//! Its facts, terms and trigrams are made from them, and belong to [`ANALYSER`].

mod blocks;
mod declarations;
mod encode;
mod header;
pub mod keys;
mod marks;
mod stored;
pub mod trigrams;
mod vocabulary;
pub mod words;

pub use blocks::Block;
pub use declarations::{Chunk, Declarations};
pub use encode::{Stages, encode_derived, encode_facts, encode_file};
pub use header::{FileCategory, Header};
pub use marks::{Mark, Marks};
pub use stored::{Contents, Facts};

/// Raise it whenever an analyser, a key or the layout of facts changes. Projects of another version
/// are then analysed again from their stored contents.
pub const ANALYSER: u32 = 2;
