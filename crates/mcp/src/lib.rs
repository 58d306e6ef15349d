//! Read-only tools for coding agents, over the Model Context Protocol, on stdio and over HTTP.
//!
//! Invariants: a tool only asks the engine's questions; its answer keeps to a budget of bytes, marks
//! every guess, and says how to go on if it is cut.

mod handler;
mod http;
mod listing;
mod query_client;
mod rows;
mod stdio;
mod tools;

pub use http::routes;
pub use stdio::serve_stdio;
