//! Tests of updates from changed paths, and of the updater on real directories.

mod failures;
mod following;
mod paths;
mod tree;
