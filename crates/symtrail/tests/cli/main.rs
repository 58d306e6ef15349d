//! Tests of the real binary, on trees in temporary directories.

mod access;
mod configuration;
mod copying;
mod hiding;
mod history;
mod indexing;
mod moving_in;
mod native_api;
mod navigation;
mod operating;
mod project;
mod revisions;
mod server;
mod updates;
mod upkeep;
