//! Tests of the real binary, on trees in temporary directories.

mod copying;
mod indexing;
mod navigation;
mod project;
