//! Tests of the real binary, on trees in temporary directories.

mod access;
mod configuration;
mod copying;
mod exchange;
mod grep;
mod hiding;
mod hiding;
mod history;
mod indexing;
mod languages;
mod lsp;
mod manual;
mod mcp;
mod moving_in;
mod native_api;
mod navigation;
mod opengrok_api;
mod operating;
mod project;
mod revisions;
mod scans;
mod searching;
mod server;
mod trails;
mod updates;
mod upkeep;
