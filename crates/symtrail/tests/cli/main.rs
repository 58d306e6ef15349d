//! Tests of the real binary, on trees in temporary directories.

mod copying;
mod history;
mod indexing;
mod native_api;
mod navigation;
mod project;
mod revisions;
mod server;
mod updates;
