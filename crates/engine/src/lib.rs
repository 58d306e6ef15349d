//! The one way in for every front: it opens views, updates projects, and lists all questions.
//!
//! It also holds the questions that need no crate of their own: browsing, status, history, and the
//! exchange of SCIP and tags files.

pub mod browse;
mod engine;
pub mod exchange;
pub mod history;
pub mod status;

pub use engine::Engine;
pub use symtrail_api::{
    Access, Budget, Coverage, Edit, Error, Extent, Fault, Location, Named, Page, Record, Result,
    Scope, Sink, Summary,
};
pub use symtrail_indexer as index;
pub use symtrail_match as shape;
pub use symtrail_navigate::{self as navigate, trail};
pub use symtrail_reading as reading;
pub use symtrail_search::{self as search, grep};
pub use symtrail_semantics::{Meaning, OpenFile, Opened};
pub use symtrail_snapshot::parallel::STACK_SIZE;
pub use symtrail_snapshot::{
    File, PathGlobs, ProjectSettings, Question, Service, Snapshot, Text, View,
};

/// Offers every question to a front that serves them all alike.
pub fn each_question(service: &mut impl Service) {
    service.offer::<status::Projects>();
    service.offer::<status::LeftOut>();
    service.offer::<browse::List>();
    service.offer::<browse::Read>();
    service.offer::<search::Search>();
    service.offer::<search::Lines>();
    service.offer::<search::Facets>();
    service.offer::<search::Suggest>();
    service.offer::<search::Diagnose>();
    service.offer::<search::Complete>();
    service.offer::<search::Message>();
    service.offer::<grep::Grep>();
    service.offer::<grep::GrepFiles>();
    service.offer::<shape::Match>();
    service.offer::<navigate::Definitions>();
    service.offer::<navigate::References>();
    service.offer::<navigate::Symbols>();
    service.offer::<navigate::Describe>();
    service.offer::<navigate::Callers>();
    service.offer::<navigate::Callees>();
    service.offer::<navigate::CallPaths>();
    service.offer::<navigate::Unused>();
    service.offer::<navigate::Hierarchy>();
    service.offer::<navigate::Assignments>();
    service.offer::<navigate::Includes>();
    service.offer::<navigate::Dependencies>();
    reading::each_question(service);
    service.offer::<trail::Trail>();
    service.offer::<trail::Comparison>();
    history::each_question(service);
}
