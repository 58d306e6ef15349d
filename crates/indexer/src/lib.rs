//! Builds and updates projects.
//!
//! A revision is made in three steps: its tree is listed, the files that are new to the project are
//! stored, and the names that macros and generators make are derived again where an input changed.
//! Invariant: an update answers as a rebuild does, and nothing shows before it is published.

mod analyser;
mod build_flags;
mod category;
mod commit_tree;
mod commits;
mod derive;
mod directory;
mod edits;
mod freshness;
mod ingest;
mod interface;
mod layer;
mod libraries;
mod library_macros;
mod maintain;
mod outdated;
mod progress;
mod revisions;
mod sharing;
mod source;
mod touched;
mod tree;
mod update;
mod verify;

use std::sync::Arc;

pub use edits::with_unsaved_texts;
pub use freshness::has_changed_on_disk;
pub use outdated::{OutdatedFiles, outdated};
pub use progress::{Costs, Progress, Report, Run, Stage};
pub use source::{Origin, Source};
pub use symtrail_dependencies::nearest_names;
use symtrail_store::Store;
pub use tree::is_version_control;
pub use update::WORK_TREE;
pub use verify::Damage;

/// A run over many projects sweeps after every so many, which keeps the number of segments small.
pub const PROJECTS_PER_SWEEP: usize = 8;

/// Builds, updates, checks and removes the projects of one index.
pub struct Indexer {
    store: Arc<dyn Store>,
}

impl Indexer {
    pub fn new(store: Arc<dyn Store>) -> Indexer {
        Indexer { store }
    }
}
