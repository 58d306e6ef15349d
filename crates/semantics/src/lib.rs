//! Says what the names in a file mean, by joining the resolver, naming rules and imported indexes.
//!
//! Invariant: every resolution of an occurrence passes through [`Opened::resolve`].

mod imported;
pub mod naming;
mod opened;
mod regions;

pub use opened::{Meaning, OpenFile, Opened};
