//! The HTTP server and its JSON interfaces. The `web` and `mcp` crates add routes of their own.
//!
//! Invariant: a handler reaches the engine only through [`RequestContext`], which applies the user's access,
//! sets a deadline, and stops the work when the client leaves.

mod auth;
mod config_manager;
mod failure;
mod login;
mod middleware;
pub mod native;
mod openapi;
pub mod opengrok;
mod operations;
mod policy;
mod query_limiter;
mod request_context;
mod routes;
mod serve;
mod site;
mod tls;

pub use config_manager::{ConfigManager, Planner};
pub use failure::Failure;
pub use middleware::MAX_BODY_BYTES;
use middleware::ServerState;
pub use operations::{UpdateState, UpdateStatus};
pub use request_context::RequestContext;
pub use routes::Routes;
pub use serve::serve;
pub use site::{Account, Banner, Group, Site};
pub use symtrail_config::{Limits, Link};

/// The routes of this crate.
pub fn router() -> Routes {
    native::router().merge(opengrok::router()).merge(operations::router()).merge(login::router())
}
