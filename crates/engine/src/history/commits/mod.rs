//! A project's commits in the index, so that their messages, authors and dates can be searched.
//!
//! Commits are stored sixteen to a document, and a commit's number is sixteen times its block's
//! place in the [`Ledger`], plus its slot. Invariant: a revision finds only the commits behind it.

mod block;
mod ledger;
mod matching;
mod search;

pub(crate) use block::{Block, Blocks, Node, SLOTS, Short, id_key, short};
pub(crate) use ledger::{Ledger, Tip};
pub(crate) use matching::CommitIndex;
pub use search::SearchCommits;
