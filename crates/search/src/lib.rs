//! Questions in the query language, and the help that goes with a search box.
//!
//! A query becomes a tree of [`clauses`]. Postings give each its [`bounds`]: the files that surely
//! match, and those that may. Files are put in [`order`] from postings alone, and only then read.
//!
//! Invariant: the files found are those that reading every file would find.

mod bounds;
mod clauses;
mod commits;
mod complete;
mod facets;
mod files;
mod finder;
mod form;
pub mod grep;
mod history;
mod hits;
mod lines;
mod literals;
mod matches;
mod message;
mod order;
mod paths;
mod suggest;
mod words;

pub use commits::SearchCommits;
pub use complete::{Among, Complete, Completion};
pub use facets::{Facet, FacetField, Facets};
pub use files::{Search, Sort};
pub use form::Form;
pub use lines::Lines;
pub use message::Message;
pub use suggest::{Suggest, Suggestion};

pub use matches::{FileMatch, Line};
