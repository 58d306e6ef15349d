//! One module for each family of commands. Each command is its arguments, with a `run` method.

pub mod calls;
pub mod config;
pub mod copy;
pub mod editors;
pub mod empty;
pub mod exchange;
pub mod grep;
pub mod history;
pub mod index;
pub mod indexer_flags;
pub mod manual;
pub mod navigate;
pub mod reading;
pub mod search;
pub mod serve;
pub mod shape;
pub mod source_lines;
pub mod sources;
pub mod status;
pub mod trail;
pub mod upkeep;
