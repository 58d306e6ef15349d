//! Reads the frames of a pasted backtrace: a kernel's oops, a sanitizer's or debugger's report, or a
//! trace of Python, Java, Go, Rust or JavaScript. It knows nothing of any index.

mod frames;
mod names;

pub use frames::{Frame, frames};
pub use names::{Function, function};
