//! For each trigram, the documents of a segment that have it.
//!
//! The table has two u32 for each trigram, ascending: the trigram, and where its list ends. A list
//! is a bit for each document if it is as long as that would be, and otherwise in the code of
//! [`steps`].

use std::cell::RefCell;

use super::section::{Section, partition_point};
use super::segment::pair;
use super::steps;
use crate::{TRIGRAM_BITS, TrigramPlan};

/// How many documents a group has: one for each bit of a u64.
const GROUP: usize = 64;

thread_local! {
    /// For each trigram, the documents of one group that have it. It is all zeros between groups.
    static HAVING: RefCell<Vec<u64>> = RefCell::new(vec![0; 1 << TRIGRAM_BITS]);
}

/// Makes the lists from the trigrams of each document.
///
/// Neighbouring documents share most of their trigrams. So they are taken in groups, and a
/// trigram is held once for a group, with a bit for each document.
#[derive(Default)]
pub struct TrigramInverter {
    documents: usize,
    /// The trigrams of each document of the last group, until that is complete.
    open_group: Vec<Vec<u32>>,
    /// A trigram, an ordinal, and a bit for each document from that on.
    rows: Vec<(u32, u16, u64)>,
}

impl TrigramInverter {
    /// Adds the next document.
    pub fn add(&mut self, trigrams: &[u32]) {
        self.open_group.push(trigrams.to_vec());
        self.documents += 1;
        if self.open_group.len() == GROUP {
            self.close_group();
        }
    }

    fn close_group(&mut self) {
        let group = std::mem::take(&mut self.open_group);
        let first = (self.documents - group.len()) as u16;
        let total: usize = group.iter().map(Vec::len).sum();
        // A small update should not pay for touching the large table.
        if total < 1 << 14 {
            let numbered = group.iter().zip(0..);
            let rows =
                numbered.flat_map(|(own, at)| own.iter().map(move |&it| (it, first + at, 1)));
            return self.rows.extend(rows);
        }
        HAVING.with_borrow_mut(|having| {
            let (mut distinct, mut count) = (vec![0; total.min(having.len()) + 1], 0);
            for (own, at) in group.iter().zip(0..) {
                for &trigram in own {
                    // Writing every trigram spares a branch that would often be guessed wrong.
                    distinct[count] = trigram;
                    count += usize::from(having[trigram as usize] == 0);
                    having[trigram as usize] |= 1 << at;
                }
            }
            let row = |&it: &u32| (it, first, std::mem::take(&mut having[it as usize]));
            self.rows.extend(distinct[..count].iter().map(row));
        });
    }

    /// Returns the bytes that finishing would take, with about four for each row in the lists.
    pub fn memory(&self) -> usize {
        self.rows.len() * 20
    }

    pub fn finish(mut self) -> ListsWriter {
        self.close_group();
        self.rows.sort_unstable_by_key(|row| u64::from(row.0) << 16 | u64::from(row.1));
        let (mut lists, mut ordinals) = (ListsWriter::new(self.documents), Vec::new());
        for rows in self.rows.chunk_by(|a, b| a.0 == b.0) {
            ordinals.clear();
            for &(_, first, mut bits) in rows {
                while bits != 0 {
                    ordinals.push(first + bits.trailing_zeros() as u16);
                    bits &= bits - 1;
                }
            }
            lists.add(rows[0].0, &ordinals);
        }
        lists
    }
}

pub struct ListsWriter {
    lists: Vec<u8>,
    table: Vec<u8>,
    bitmap_size: usize,
}

impl ListsWriter {
    pub fn new(documents: usize) -> ListsWriter {
        ListsWriter { lists: Vec::new(), table: Vec::new(), bitmap_size: documents.div_ceil(8) }
    }

    /// Trigrams must ascend, and so must the ordinals of each.
    pub fn add(&mut self, trigram: u32, ordinals: &[u16]) {
        let (lists, bitmap_size) = (&mut self.lists, self.bitmap_size);
        let start = lists.len();
        // From a quarter of the documents on, steps save little and take longer to read.
        let is_sparse = ordinals.len() < bitmap_size * 2;
        if is_sparse {
            steps::encode(lists, ordinals);
        }
        if !is_sparse || lists.len() - start >= bitmap_size {
            lists.truncate(start);
            lists.resize(start + bitmap_size, 0);
            for &ordinal in ordinals {
                lists[start + usize::from(ordinal / 8)] |= 1 << (ordinal % 8);
            }
        }
        self.table.extend([trigram, lists.len() as u32].map(u32::to_le_bytes).as_flattened());
    }

    /// Returns the lists and their table.
    pub fn finish(self) -> [Vec<u8>; 2] {
        [self.lists, self.table]
    }
}

/// The methods return `None` where the bytes are damaged.
#[derive(Clone, Copy)]
pub struct Lists<'a> {
    pub lists: &'a Section,
    pub table: &'a Section,
    /// How many documents the segment has.
    pub count: usize,
}

impl<'a> Lists<'a> {
    /// Lists the trigram of each row.
    pub fn trigrams(self) -> Option<impl Iterator<Item = u32>> {
        Some(self.table.all()?.as_chunks().0.iter().map(|row| pair(row).0))
    }

    fn row(self, row: usize) -> Option<(u32, u32)> {
        self.table.item(row).as_ref().map(pair)
    }

    fn list(self, row: usize) -> Option<&'a [u8]> {
        let end = |row: usize| Some(self.row(row)?.1 as usize);
        self.lists.get(row.checked_sub(1).map_or(Some(0), end)?..end(row)?)
    }

    /// Visits the ordinals in the list of a row.
    pub fn visit(self, row: usize, visit: impl FnMut(usize) -> Option<()>) -> Option<()> {
        match self.list(row)? {
            bits if bits.len() == self.count.div_ceil(8) => ordinals(bits).try_for_each(visit),
            list => steps::decode(list, visit),
        }
    }

    /// Returns a bit for each document.
    fn bits(self, trigram: u32) -> Option<Vec<u8>> {
        let rows = self.table.len() / 8;
        let row = partition_point(rows, |row| Some(self.row(row)?.0 < trigram))?;
        if row == rows || self.row(row)?.0 != trigram {
            return Some(self.filled(0));
        }
        let list = self.list(row)?;
        if list.len() == self.count.div_ceil(8) {
            return Some(list.to_vec());
        }
        let mut bits = self.filled(0);
        steps::decode(list, |ordinal| {
            bits.get_mut(ordinal / 8).map(|it| *it |= 1 << (ordinal % 8))
        })?;
        Some(bits)
    }

    /// Returns a bit for each document that satisfies a plan. Later bits mean nothing.
    pub fn select(self, plan: &TrigramPlan) -> Option<Vec<u8>> {
        match plan {
            TrigramPlan::Trigram(trigram) => self.bits(*trigram),
            TrigramPlan::All(parts) => {
                let mut bits = self.filled(!0);
                for part in parts {
                    bits.iter_mut().zip(self.select(part)?).for_each(|(a, b)| *a &= b);
                    if bits.iter().all(|&byte| byte == 0) {
                        break;
                    }
                }
                Some(bits)
            }
            TrigramPlan::Any(parts) => {
                let mut bits = self.filled(0);
                for part in parts {
                    bits.iter_mut().zip(self.select(part)?).for_each(|(a, b)| *a |= b);
                }
                Some(bits)
            }
        }
    }

    fn filled(self, byte: u8) -> Vec<u8> {
        vec![byte; self.count.div_ceil(8)]
    }
}

pub fn ordinals(bits: &[u8]) -> impl Iterator<Item = usize> {
    let bytes = bits.iter().enumerate().filter(|(_, byte)| **byte != 0);
    bytes.flat_map(|(at, byte)| {
        (0..8).filter(move |bit| byte >> bit & 1 == 1).map(move |bit| at * 8 + bit)
    })
}
