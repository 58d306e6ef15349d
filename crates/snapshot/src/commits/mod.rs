//! A project's commits in the index, so that their messages, authors and dates can be searched.
//!
//! Commits are stored sixteen to a document, and a commit's number is sixteen times its block's
//! place in the [`CommitTable`], plus its slot. Invariant: a revision finds only the commits behind it.

mod block;
mod table;

pub use block::{Block, Blocks, Description, Key, Node, SLOTS, Short, id_key, short};
pub use table::{CommitTable, Tip};
