//! The call graph of a whole program: direct, virtual, pointer and implicit calls.
//!
//! [`reading`] finds the calls and stores of one file. [`candidates`] says which files can hold the
//! edges of a symbol, and [`CallGraph`] reads those. On that stand [`callers`] and [`callees`],
//! which follow functions through [`pointers`] and [`overriding`], and the walks over both.
//! [`stored`] keeps each file's calls in the index, which spares parsing and resolving them.
//!
//! Invariants: an edge that the language's rules do not settle says so, and a walk that was cut
//! short says so. Every method fails with `Error::TimedOut` once the view's budget is spent.

pub mod affected;
mod aliases;
mod callees;
mod callers;
mod candidates;
pub mod chains;
mod graph;
mod guesses;
mod model;
mod overriding;
mod pointers;
mod reading;
pub mod stored;
mod test_names;
pub mod touched;
pub mod unused;

pub use aliases::aliases;
pub use callees::Outgoing;
pub use callers::Called;
pub use graph::{CONTINUE, CallGraph, Flow};
pub use guesses::is_c_family;
pub use model::{Call, Context, Indirect, Link, Node, NodeKey, Place, Site};
pub use pointers::Stored;
pub use symtrail_resolve_cxx::edges::Symbol;
pub use test_names::test_name;
