//! The values that pass between the engine and its fronts: scopes, records, pages and errors.
//!
//! Invariant: the serialised fields of these types are the native API, so they keep their names.

mod answer;
mod budget;
mod commit;
mod error;
mod record;
mod scope;

pub use answer::{Coverage, Page, Pager, Sink, Summary};
pub use budget::Budget;
pub use commit::CommitRecord;
pub use error::{Error, Fault, Result};
pub use record::{Extent, Location, Named, Record};
pub use scope::{Access, Edit, Scope};
