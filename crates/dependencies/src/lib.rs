//! Works out which projects a project uses, with no settings and no build.
//!
//! Each revision has an [`Interface`]: what it offers to others, and what it needs and cannot supply
//! itself. Both are keys such as `header:zlib.h` or `cargo:serde`. [`choose`] matches one project's
//! needs with the others' offers.
//!
//! Invariants: an interface depends on its own revision alone, and a dependency needs evidence. That
//! two projects declare the same name is none.

mod choice;
mod imports;
pub mod installed;
mod interface;
mod manifests;
mod versions;

pub use choice::{Chosen, Provider, choose, nearest_names};
pub use interface::{FileFacts, Interface, Need, Offer, Package, Strength, matters};
