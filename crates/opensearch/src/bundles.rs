//! A second copy of a segment's small headers, many to a row.
//!
//! A search orders all its candidates by path, and a row for each would take the cluster longer than
//! all the rest. A bundle has the headers of one `block` of ids, as pairs of id and bytes in postcard.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use roaring::RoaringBitmap;
use serde_json::json;
use symtrail_store::{Error, Result};

use crate::bulk::Fields;
use crate::rows::{Rows, all_of, among};

const BLOCK_IDS: u32 = 128;
const LARGEST_HEADER: usize = 1 << 10;
const BUNDLES_AT_ONCE: usize = 1000;

/// By block.
#[derive(Default)]
pub struct Bundles(BTreeMap<u32, Vec<u8>>);

impl Bundles {
    pub fn add(&mut self, id: u32, header: &[u8]) {
        if header.len() <= LARGEST_HEADER {
            let bundle = self.0.entry(id / BLOCK_IDS).or_default();
            postcard::to_io(&(id, header), bundle).expect("a vector takes any bytes");
        }
    }

    /// What fills each row.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = impl FnOnce(&mut Fields)> {
        self.0.iter().map(|(block, bundle)| {
            move |fields: &mut Fields| {
                fields.number("block", block);
                fields.bytes("bundle", bundle);
            }
        })
    }
}

/// Visits the small headers of some documents, and those of their neighbours.
pub fn fetch(
    rows: &Rows,
    segments: &RoaringBitmap,
    ids: &RoaringBitmap,
    mut visit: impl FnMut(u32, &[u8]),
) -> Result<()> {
    let blocks: BTreeSet<u32> = ids.iter().map(|id| id / BLOCK_IDS).collect();
    let query = all_of([among(segments), json!({"terms": {"block": blocks}})]);
    rows.scan(&query, &["bundle"], BUNDLES_AT_ONCE, |row| {
        let mut bundle = Vec::new();
        row.append("bundle", &mut bundle)?;
        let mut rest = &bundle[..];
        while !rest.is_empty() {
            let (id, header);
            ((id, header), rest) = postcard::take_from_bytes(rest)
                .map_err(|_| Error::damaged(format!("segment {}", row.id())))?;
            visit(id, header);
        }
        Ok(ControlFlow::Continue(()))
    })
}
