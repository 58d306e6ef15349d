//! Tests of the analysers, and of the resolution of what they find.

mod bad_input;
mod inference;
mod relations;
mod samples;
