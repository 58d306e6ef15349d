//! Searches the messages, authors and dates of the commits that the index holds.

mod matching;
mod search;

pub(crate) use matching::CommitIndex;
pub use search::SearchCommits;
