//! Questions about the past: logs, blame, differences, old files, and the history of a symbol.
//!
//! Logs and contents come from the repository when they are asked for; only the search of commits
//! uses the index. Invariant: nothing is shown of a path outside the project, or of one that its
//! settings leave out.

mod blame;
mod contents;
mod diff;
mod filter;
mod impact;
mod log;
mod renames;
mod symbol;
mod target;

pub use blame::{Blame, BlamedLine, Previous};
pub use contents::{ListAt, OldChild, OldLine, ReadAt, analysed};
pub use diff::{Diff, FileDiff};
pub use filter::FilterLog;
pub use impact::Impact;
pub use log::{Log, ShowCommit};
pub use symbol::{Lifetime, Presence, ReferenceChange, ReferenceChanges, SymbolLog};
pub use symtrail_api::CommitRecord;
pub use symtrail_search::SearchCommits;
pub use symtrail_vcs::diff::{DiffLine, Hunk};
pub use symtrail_vcs::{Change, ChangeKind};
pub use target::{HistoryTarget, has_history};

pub(crate) fn each_question(service: &mut impl crate::Service) {
    service.offer::<Log>();
    service.offer::<ShowCommit>();
    service.offer::<SearchCommits>();
    service.offer::<FilterLog>();
    service.offer::<Blame>();
    service.offer::<Diff>();
    service.offer::<ReadAt>();
    service.offer::<ListAt>();
    service.offer::<SymbolLog>();
    service.offer::<Lifetime>();
    service.offer::<ReferenceChanges>();
    service.offer::<Impact>();
}
