//! A segment's keys with their postings, in pages that are unpacked apart.
//!
//! A page is a run with its first key, then a packed run with a [`Dictionary`]. The table of pages
//! gives the offset at which each starts, as a u32.
//!
//! Two more sections spare most reads of pages. The prefixes are the first eight bytes of each page's
//! first key, filled up with zeros. The filter is a Bloom filter of the keys, in which all bits of a
//! key lie in one u64. A segment of format 1 has neither.

use std::borrow::Cow;
use std::ops::ControlFlow;

use super::section::{Section, partition_point};
use crate::packing::{pack_within, put_run, take_run, unpack};
use crate::postings::{Dictionary, DictionaryWriter};

const PAGE_BYTES: usize = 2 << 10;

/// Unpacking a page takes far longer than searching it. The pages that shrink most hold families of
/// generated names, where few lookups land; the others stay as they are.
const PACKED_PERCENT: usize = 70;

/// With this many keys in each u64 of the filter, about one absent key in fifteen passes it.
const KEYS_PER_FILTER_WORD: usize = 10;

fn prefix(key: &[u8]) -> [u8; 8] {
    std::array::from_fn(|at| key.get(at).copied().unwrap_or(0))
}

/// The hash of a key, which every segment's filter takes.
#[derive(Clone, Copy)]
pub struct KeyHash(u64);

impl KeyHash {
    pub fn of(key: &[u8]) -> KeyHash {
        KeyHash(xxhash_rust::xxh3::xxh3_64(key))
    }

    /// Returns its word in a filter of so many words, and its bits in that.
    fn place(self, words: usize) -> (usize, u64) {
        let bits = [0, 6, 12, 18].map(|shift| 1 << (self.0 >> shift & 63));
        ((((self.0 >> 32) * words as u64) >> 32) as usize, bits[0] | bits[1] | bits[2] | bits[3])
    }
}

#[derive(Default)]
pub struct PagesWriter {
    pages: Vec<u8>,
    table: Vec<u8>,
    prefixes: Vec<u8>,
    hashes: Vec<KeyHash>,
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
            self.prefixes.extend(prefix(key));
            put_run(&mut self.pages, key);
        }
        self.hashes.push(KeyHash::of(key));
        self.page.add(key, postings);
    }

    fn close_page(&mut self) {
        let terms = &self.page.terms;
        put_run(&mut self.pages, &pack_within(terms, terms.len() * PACKED_PERCENT / 100));
        self.page.clear();
    }

    /// Returns the pages, their table, the prefixes and the filter.
    pub fn finish(mut self) -> [Vec<u8>; 4] {
        self.close_page();
        let mut filter = vec![0_u64; self.hashes.len().div_ceil(KEYS_PER_FILTER_WORD)];
        for hash in self.hashes {
            let (word, bits) = hash.place(filter.len());
            filter[word] |= bits;
        }
        let filter = filter.into_iter().flat_map(u64::to_le_bytes).collect();
        [self.pages, self.table, self.prefixes, filter]
    }
}

/// The methods return `None` where the bytes are damaged.
#[derive(Clone, Copy)]
pub struct Pages<'a> {
    pub pages: &'a Section,
    pub table: &'a Section,
    pub prefixes: &'a Section,
    pub filter: &'a Section,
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

    /// Returns `false` only if the key is absent.
    pub fn may_have(self, key: KeyHash) -> Option<bool> {
        if self.filter.len() == 0 {
            return Some(true);
        }
        let (word, bits) = key.place(self.filter.len() / 8);
        Some(u64::from_le_bytes(self.filter.item(word)?) & bits == bits)
    }

    /// Returns how many pages start with a key that is not after the given one.
    fn pages_up_to(self, key: &[u8]) -> Option<usize> {
        let wanted = u64::from_be_bytes(prefix(key));
        partition_point(self.count(), |number| {
            let own = match self.prefixes.len() {
                0 => wanted,
                _ => u64::from_be_bytes(self.prefixes.item(number)?),
            };
            Some(own < wanted || own == wanted && self.page(number)?.0 <= key)
        })
    }

    /// Visits the keys from `start` to before `end`, in order, with their encoded postings.
    pub fn scan(
        self,
        (start, end): (&[u8], &[u8]),
        mut visit: impl FnMut(&[u8], &[u8]) -> ControlFlow<()>,
    ) -> Option<()> {
        let after = self.pages_up_to(start)?;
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
