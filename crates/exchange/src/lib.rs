//! The formats in which other tools give and take names: SCIP and ctags.
//!
//! This crate knows the formats and nothing of the index.

pub mod ctags;
pub mod scip;
pub mod uri;
