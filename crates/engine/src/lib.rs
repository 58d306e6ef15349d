//! Indexes trees, and answers questions about them. Every front is a translation of this crate.
//!
//! Invariants: a [`View`] holds one published state from start to end, and only the projects that
//! its reader may see. Nothing is read from an index except through one.

pub mod browse;
mod engine;
mod error;
pub mod exchange;
mod file;
pub mod grep;
pub mod history;
pub mod index;
mod library;
mod matches;
mod naming;
pub mod navigate;
mod opened;
mod parallel;
mod program;
mod question;
mod record;
pub mod search;
mod settings;
mod snapshot;
pub mod status;
pub mod trail;
mod vacancy;
mod view;

pub use engine::{Access, Engine};
pub use error::{Error, Fault, Result};
pub use file::{File, Text};
pub use opened::{Meaning, Opened};
pub use parallel::STACK_SIZE;
pub use question::{Coverage, Page, Question, Service, Sink, Summary};
pub use record::{Extent, Location, Named, Record};
pub use settings::{PathGlobs, ProjectSettings};
pub use snapshot::Snapshot;
pub use view::{Budget, Scope, View};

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
    service.offer::<search::Complete>();
    service.offer::<search::Message>();
    service.offer::<grep::Grep>();
    service.offer::<grep::GrepFiles>();
    service.offer::<navigate::Definitions>();
    service.offer::<navigate::References>();
    service.offer::<navigate::Symbols>();
    service.offer::<navigate::Describe>();
    service.offer::<navigate::Callers>();
    service.offer::<navigate::Callees>();
    service.offer::<navigate::Hierarchy>();
    service.offer::<navigate::Assignments>();
    service.offer::<navigate::Includes>();
    service.offer::<trail::Trail>();
    service.offer::<trail::Comparison>();
    history::each_question(service);
}
