//! Reads what an index holds: its projects, their revisions, and the files of each.
//!
//! Invariants: a [`View`] holds one published state from start to end, and only the projects that
//! its reader may see. Nothing is read from an index except through one.

mod caches;
pub mod commits;
mod context;
mod empty_reader;
mod encodings;
mod file;
pub mod interfaces;
pub mod library_macros;
mod linked;
pub mod manifest;
pub mod parallel;
mod plans;
mod program;
mod published;
mod question;
pub mod repository;
pub mod scip;
mod settings;
mod snapshot;
mod uses;
mod view;

pub use caches::{FileCaches, SizedCache};
pub use context::{ViewContext, installed_for, is_library};
pub use empty_reader::EmptyReader;
pub use encodings::Encodings;
pub use file::{File, Text};
pub use linked::Linked;
pub use published::Published;
pub use question::{Question, Service};
pub use settings::{FileRules, PathGlobs, ProjectSettings, preferences};
pub use snapshot::{Snapshot, SnapshotState, read_header};
pub use uses::Use;
pub use view::View;

/// The name under which a project holds its stored call graph.
pub const GRAPH_ATTACHMENT: &str = "graph";
