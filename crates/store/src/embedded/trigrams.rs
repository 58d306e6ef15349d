//! For each trigram, the documents of a segment that have it.
//!
//! The table has two u32 for each trigram, ascending: the trigram, and where its list ends. A list
//! is a bit for each document if it is as long as that would be, and otherwise in the code of
//! [`steps`].

use super::section::{Section, partition_point};
use super::segment::pair;
use super::steps;
use crate::postings::Groups;
use crate::{TRIGRAM_BITS, TrigramPlan};

/// Each document's trigrams end at its entry of `ends`.
pub fn invert(trigrams: &[u32], ends: &[usize]) -> ListsWriter {
    let mut lists = ListsWriter::new(ends.len());
    let starts = std::iter::once(&0).chain(ends);
    let documents = starts.zip(ends).map(|(&start, &end)| &trigrams[start..end]).enumerate();
    let pairs =
        documents.flat_map(|(ordinal, all)| all.iter().map(move |&it| (it, ordinal as u16)));
    // A counting sort pays for its large table only once there is much to sort.
    if trigrams.len() < 1 << 18 {
        let mut pairs: Vec<u64> = pairs.map(|(a, b)| u64::from(a) << 16 | u64::from(b)).collect();
        pairs.sort_unstable();
        let mut ordinals = Vec::new();
        for list in pairs.chunk_by(|a, b| a >> 16 == b >> 16) {
            ordinals.clear();
            ordinals.extend(list.iter().map(|&pair| pair as u16));
            lists.add((list[0] >> 16) as u32, &ordinals);
        }
    } else {
        let grouped = Groups::new(1 << TRIGRAM_BITS, trigrams, pairs);
        for trigram in 0..1 << TRIGRAM_BITS {
            if let ordinals @ [_, ..] = grouped.get(trigram) {
                lists.add(trigram, ordinals);
            }
        }
    }
    lists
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
