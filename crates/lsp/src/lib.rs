//! The language server. It translates requests into the engine's questions, and holds no logic of
//! its own, so it answers alike from a local index and from a server.
//!
//! Invariants: every request gets exactly one response, and no message ends the process but `exit`.
//!
//! Responses are built from `lsp_types`. Parameters are read field by field, because editors leave
//! out fields that the specification requires, and a strict reader would refuse the whole message.

mod buffers;
mod folders;
mod hierarchies;
mod inlay_hints;
mod navigation;
mod outlines;
mod positions;
mod progress;
mod request;
mod session;
mod wire;

pub use session::{Ending, Opener, serve};
