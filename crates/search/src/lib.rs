//! Answers queries and patterns, and gives the help that goes with a search box.
//!
//! A query becomes a tree of [`clauses`]. Postings give each its [`bounds`]: the files that surely
//! match, and those that may. Files are put in [`order`] from postings alone, and only then read.
//!
//! Invariant: the files found are those that reading every file would find.

mod bounds;
mod clauses;
mod commits;
mod complete;
mod diagnose;
mod facets;
mod file_filters;
mod files;
mod form;
pub mod grep;
mod history;
mod hits;
mod lines;
mod matches;
mod message;
mod order;
mod paths;
mod ranking;
mod suggest;
mod token_search;
mod words;

pub use commits::{CommitTest, SearchCommits, indexed_tip};
pub use complete::{Among, Complete, Completion};
pub use diagnose::{Diagnose, Diagnosis};
pub use facets::{Facet, FacetField, Facets};
pub use file_filters::{NamedPaths, files_called, files_in_language, path_in_history};
pub use files::{Search, Sort};
pub use form::Form;
pub use lines::Lines;
pub use matches::{FileMatch, Line};
pub use message::Message;
pub use suggest::{Suggest, Suggestion};
use symtrail_api::{Coverage, Summary};

/// For a question that leaves out work once its time is up: the summary then admits that.
fn unless_late(summary: Summary, view: &symtrail_snapshot::View) -> Summary {
    match view.budget.is_spent() {
        true => {
            Summary { coverage: Coverage::TimedOut, total: None, total_is_exact: false, ..summary }
        }
        false => summary,
    }
}
