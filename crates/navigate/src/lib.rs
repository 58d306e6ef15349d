//! Questions about symbols: where they are defined, who uses them, and how they are related.
//!
//! Invariant: a guess is never dropped, and never passed off as certain.

mod across;
mod aliases;
mod assignments;
mod calls;
mod declared;
mod definitions;
mod dependencies;
mod describe;
mod hierarchy;
mod includes;
mod inherited;
mod popularity;
mod references;
mod spellings;
mod symbols;
mod target;
mod text_only;
pub mod trail;

pub use across::in_each_project;
pub use assignments::Assignments;
pub use calls::{
    Affected, Call, CallPaths, Callees, Callers, ChainedCall, ChangedFile, Dispatch, Effect,
    ImpactOptions, Node, Reached, Unused, UnusedDefinition, changes_in_patch, impact_of, sarif,
};
pub use declared::Candidate;
pub use definitions::Definitions;
pub use dependencies::{Dependencies, Dependency, Direction};
pub use describe::{Describe, Description};
pub use hierarchy::{Hierarchy, Relation, Relative, relatives};
pub use includes::{Include, Includes};
pub use references::References;
pub use symbols::Symbols;
pub use symtrail_graph::stored as stored_graph;
pub use target::{Selection, select};

/// The most levels of a tree of calls or relatives.
pub const MAX_DEPTH: u32 = 32;

fn checked_depth(depth: Option<u32>) -> symtrail_api::Result<u32> {
    let refusal =
        || symtrail_api::Error::BadRequest(format!("the depth must be from 1 to {MAX_DEPTH}"));
    Some(depth.unwrap_or(1)).filter(|it| (1..=MAX_DEPTH).contains(it)).ok_or_else(refusal)
}
