//! The frame of the HTTP server, and its JSON interfaces. Pages and MCP bring routes of their own.
//!
//! Invariant: a handler reaches the engine only through [`Visit`], which applies the user's access,
//! sets a deadline, and stops the work when the client leaves.

mod failure;
mod frame;
mod gate;
mod lifetime;
pub mod native;
mod openapi;
pub mod opengrok;
mod operations;
mod policy;
mod routes;
mod site;
mod steward;
mod turns;
mod visit;

pub use failure::Failure;
use frame::Frame;
pub use lifetime::serve;
pub use routes::Routes;
pub use site::{Banner, Group, Site};
pub use steward::{Planner, Steward};
pub use symtrail_config::{Limits, Link};
pub use visit::Visit;

/// The routes of this crate.
pub fn router() -> Routes {
    native::router().merge(opengrok::router()).merge(operations::router())
}
