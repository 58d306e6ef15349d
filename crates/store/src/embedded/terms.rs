//! A segment's keys with their postings, in pages that are unpacked apart.
//!
//! A page is a run with its first key, then a packed run with a [`Dictionary`]. The table of pages
//! gives the offset at which each starts, as a u32.

use std::borrow::Cow;
use std::ops::ControlFlow;

use super::section::{Section, partition_point};
use crate::packing::{pack_within, put_run, take_run, unpack};
use crate::postings::{Dictionary, DictionaryWriter};

const PAGE_BYTES: usize = 2 << 10;

/// Unpacking a page takes far longer than searching it. The pages that shrink most hold families of
/// generated names, where few lookups land; the others stay as they are.
const PACKED_PERCENT: usize = 50;

#[derive(Default)]
pub struct PagesWriter {
    pages: Vec<u8>,
    table: Vec<u8>,
    page: DictionaryWriter,
}

impl PagesWriter {
    /// Keys must come in order.
    pub fn add(&mut self, key: &[u8], postings: &[(u16, u16)]) {
        if self.page.would_pass(PAGE_BYTES, postings) {
            self.close_page();
        }
        if self.page.terms.is_empty() {
            self.table.extend((self.pages.len() as u32).to_le_bytes());
            put_run(&mut self.pages, key);
        }
        self.page.add(key, postings);
    }

    fn close_page(&mut self) {
        let terms = std::mem::take(&mut self.page).terms;
        put_run(&mut self.pages, &pack_within(&terms, terms.len() * PACKED_PERCENT / 100));
    }

    /// Returns the pages and their table.
    pub fn finish(mut self) -> [Vec<u8>; 2] {
        self.close_page();
        [self.pages, self.table]
    }
}

/// The methods return `None` where the bytes are damaged.
#[derive(Clone, Copy)]
pub struct Pages<'a> {
    pub pages: &'a Section,
    pub table: &'a Section,
}

impl<'a> Pages<'a> {
    pub fn count(self) -> usize {
        self.table.len() / 4
    }

    /// Returns a page's first key and its packed terms.
    fn page(self, number: usize) -> Option<(&'a [u8], &'a [u8])> {
        let start = |number| Some(u32::from_le_bytes(self.table.item(number)?) as usize);
        let end = if number + 1 < self.count() { start(number + 1)? } else { self.pages.len() };
        let mut page = self.pages.get(start(number)?..end)?;
        Some((take_run(&mut page)?, take_run(&mut page)?))
    }

    pub fn unpacked(self, number: usize) -> Option<Cow<'a, [u8]>> {
        unpack(self.page(number)?.1)
    }

    /// Visits the keys from `start` to before `end`, in order, with their encoded postings.
    pub fn scan(
        self,
        (start, end): (&[u8], &[u8]),
        mut visit: impl FnMut(&[u8], &[u8]) -> ControlFlow<()>,
    ) -> Option<()> {
        let after = partition_point(self.count(), |number| Some(self.page(number)?.0 <= start))?;
        let mut flow = ControlFlow::Continue(());
        for number in after.saturating_sub(1)..self.count() {
            let (first, packed) = self.page(number)?;
            if first >= end {
                break;
            }
            Dictionary::unindexed(&unpack(packed)?).scan(start, |key, postings| {
                flow = if key >= end { ControlFlow::Break(()) } else { visit(key, postings) };
                flow
            })?;
            if flow.is_break() {
                break;
            }
        }
        Some(())
    }
}
