//! A segment's keys with their postings, in pages that are unpacked apart.
//!
//! A page is a run with its first key, then a packed run with a [`Dictionary`]. The table of pages
//! gives the offset at which each starts, as a u32.

use std::ops::ControlFlow;

use crate::packing::{pack_within, put_run, take_run, unpack};
use crate::postings::{Dictionary, DictionaryWriter, Inverter};

const PAGE_BYTES: usize = 2 << 10;

/// Unpacking a page takes far longer than searching it. The pages that shrink most hold families of
/// generated names, where few lookups land; the others stay as they are.
const PACKED_PERCENT: usize = 50;

/// Returns the pages and their table.
pub fn encode(inverter: Inverter) -> (Vec<u8>, Vec<u8>) {
    let (mut pages, mut table) = (Vec::new(), Vec::new());
    let close = |page: &mut DictionaryWriter, pages: &mut Vec<u8>| {
        let terms = std::mem::take(page).terms;
        put_run(pages, &pack_within(&terms, terms.len() * PACKED_PERCENT / 100));
    };
    let mut page = DictionaryWriter::default();
    inverter.finish(|key, postings| {
        if page.would_pass(PAGE_BYTES, postings) {
            close(&mut page, &mut pages);
        }
        if page.terms.is_empty() {
            table.extend((pages.len() as u32).to_le_bytes());
            put_run(&mut pages, key);
        }
        page.add(key, postings);
    });
    close(&mut page, &mut pages);
    (pages, table)
}

#[derive(Clone, Copy)]
pub struct Pages<'a> {
    pub pages: &'a [u8],
    pub table: &'a [[u8; 4]],
}

impl Pages<'_> {
    /// Visits the keys from `start` to before `end`, in order, with their encoded postings. Returns
    /// None where the bytes are damaged.
    pub fn scan(
        self,
        start: &[u8],
        end: Option<&[u8]>,
        mut visit: impl FnMut(&[u8], &[u8]) -> ControlFlow<()>,
    ) -> Option<()> {
        let open = |offset: &[u8; 4]| {
            let mut page = self.pages.get(u32::from_le_bytes(*offset) as usize..)?;
            Some((take_run(&mut page)?, take_run(&mut page)?))
        };
        let is_past = |key: &[u8]| end.is_some_and(|end| key >= end);
        let after = self.table.partition_point(|it| open(it).is_some_and(|it| it.0 <= start));
        let mut flow = ControlFlow::Continue(());
        for offset in &self.table[after.saturating_sub(1)..] {
            let (first, packed) = open(offset)?;
            if flow.is_break() || is_past(first) {
                break;
            }
            Dictionary::unindexed(&unpack(packed)?).scan(start, |key, postings| {
                flow = if is_past(key) { ControlFlow::Break(()) } else { visit(key, postings) };
                flow
            })?;
        }
        Some(())
    }
}
