//! The files that `hist:`, `author:`, `before:` and `after:` select.

use roaring::RoaringBitmap;
use symtrail_query::Node;

use crate::{Result, Snapshot};

/// The node is one `hist:` term with the commit filters that apply to it, or those filters alone.
pub fn files(_snapshot: &Snapshot, _node: &Node) -> Result<RoaringBitmap> {
    Ok(RoaringBitmap::new())
}
