//! Searches the messages, authors and dates of the commits that the index holds.

mod dates;
mod matching;
mod one_by_one;
mod renames;
mod search;

pub(crate) use dates::last_changes;
pub(crate) use matching::CommitIndex;
pub use matching::indexed_tip;
pub use one_by_one::CommitTest;
pub use search::SearchCommits;
