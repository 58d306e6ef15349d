//! Builds and updates projects.
//!
//! A revision is made in three steps: its tree is listed, the files that are new to the project are
//! stored, and the names that macros and generators make are derived again where an input changed.
//! Invariant: an update answers as a rebuild does, and nothing shows before it is published.

mod analyser;
mod build_flags;
mod commit_tree;
mod commits;
mod derive;
mod directory;
mod edits;
mod ingest;
mod layer;
mod maintain;
mod manifest;
mod progress;
mod revisions;
mod source;
mod standing;
mod touched;
mod tree;
mod update;
mod verify;

pub(crate) use analyser::analyse;
pub(crate) use build_flags::preferences;
pub use edits::Edit;
pub use maintain::outdated;
pub(crate) use manifest::{Manifest, Members, State};
pub use progress::{Costs, Progress, Report, Run, Stage};
pub(crate) use revisions::mirror_of;
pub use source::{Origin, Source};
pub(crate) use tree::FileRules;
pub use tree::is_version_control;
pub use update::WORK_TREE;
pub use verify::Damage;
