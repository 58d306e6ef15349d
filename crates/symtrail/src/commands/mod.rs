//! One module for each family of commands. Each command is its arguments, with a `run` method.

pub mod calls;
pub mod copy;
pub mod history;
pub mod index;
pub mod manual;
pub mod navigate;
pub mod serve;
pub mod sources;
pub mod status;
pub mod trail;
