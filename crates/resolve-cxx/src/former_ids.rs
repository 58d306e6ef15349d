//! The symbol ids of release 0.1.0. They are computed only to read links that users have saved.
//!
//! They came from `FxHasher` and derived `Hash` implementations, which promise no stability. A test
//! holds some known values, so that a change to either is noticed.

use symtrail_facts::text::Position;

use crate::identity::{SymbolKey, hash, signature};

pub fn local_id(path: &str, position: Position) -> u64 {
    hash((path, position))
}

pub fn symbol_id(key: &SymbolKey<'_>) -> u64 {
    hash((key.symbol, key.family, key.overload.map(signature), key.owner, &key.home))
}
