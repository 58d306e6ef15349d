//! The frame of the HTTP server, and its JSON interfaces. Pages and MCP bring routes of their own.
//!
//! Invariant: a handler reaches the engine only through [`Visit`], which applies the user's access,
//! sets a deadline, and stops the work when the client leaves.

mod failure;
mod frame;
pub mod native;
mod openapi;
mod routes;
mod site;
mod visit;

pub use failure::Failure;
pub use frame::Frame;
pub use routes::Routes;
pub use site::{Banner, Limits, Link, Site};
pub use visit::Visit;

/// The routes of this crate.
pub fn router() -> Routes {
    native::router()
}
