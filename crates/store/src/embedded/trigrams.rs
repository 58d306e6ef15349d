//! For each trigram, the documents of a segment that have it.
//!
//! The table has two u32 for each trigram, ascending: the trigram, and where its list ends. A list
//! is a bit for each document if it is as long as that would be, and otherwise in the code of
//! [`steps`].

use super::steps;
use crate::postings::Groups;
use crate::{TRIGRAM_BITS, TrigramPlan};

/// Returns the lists and the table. Each document's trigrams end at its entry of `ends`.
pub fn encode(trigrams: &[u32], ends: &[usize]) -> (Vec<u8>, Vec<u8>) {
    let (mut lists, mut table) = (Vec::new(), Vec::new());
    let mut add = |trigram: u32, ordinals: &[u16]| {
        encode_list(&mut lists, ordinals, ends.len().div_ceil(8));
        table.extend([trigram, lists.len() as u32].map(u32::to_le_bytes).as_flattened());
    };
    let starts = std::iter::once(&0).chain(ends);
    let documents = starts.zip(ends).map(|(&start, &end)| &trigrams[start..end]).enumerate();
    let pairs =
        documents.flat_map(|(ordinal, all)| all.iter().map(move |&it| (it, ordinal as u16)));
    // Counting pays for its large table only once there is much to sort.
    if trigrams.len() < 1 << 16 {
        let mut pairs: Vec<_> = pairs.collect();
        pairs.sort_unstable();
        for list in pairs.chunk_by(|a, b| a.0 == b.0) {
            add(list[0].0, &list.iter().map(|pair| pair.1).collect::<Vec<_>>());
        }
    } else {
        let grouped = Groups::new(1 << TRIGRAM_BITS, trigrams, pairs);
        for trigram in 0..1 << TRIGRAM_BITS {
            if let ordinals @ [_, ..] = grouped.get(trigram) {
                add(trigram, ordinals);
            }
        }
    }
    (lists, table)
}

fn encode_list(lists: &mut Vec<u8>, ordinals: &[u16], bitmap_size: usize) {
    let start = lists.len();
    // From a quarter of the documents on, steps save little and take longer to read.
    if ordinals.len() < bitmap_size * 2 {
        steps::encode(lists, ordinals);
        if lists.len() - start < bitmap_size {
            return;
        }
        lists.truncate(start);
    }
    lists.resize(start + bitmap_size, 0);
    for &ordinal in ordinals {
        lists[start + usize::from(ordinal / 8)] |= 1 << (ordinal % 8);
    }
}

/// Its methods return None where the bytes are damaged.
#[derive(Clone, Copy)]
pub struct Lists<'a> {
    pub lists: &'a [u8],
    pub table: &'a [[u8; 8]],
    pub count: usize,
}

impl Lists<'_> {
    pub fn trigram(self, row: usize) -> u32 {
        u64::from_le_bytes(self.table[row]) as u32
    }

    /// A bit for each document.
    pub fn bits(self, row: usize) -> Option<Vec<u8>> {
        let end = |row: usize| (u64::from_le_bytes(self.table[row]) >> 32) as usize;
        let list = self.lists.get(row.checked_sub(1).map_or(0, end)..end(row))?;
        if list.len() == self.count.div_ceil(8) {
            return Some(list.to_vec());
        }
        let mut bits = self.filled(0);
        steps::decode(list, |ordinal| {
            bits.get_mut(ordinal / 8).map(|it| *it |= 1 << (ordinal % 8))
        })?;
        Some(bits)
    }

    /// A bit for each document that satisfies a plan. Bits past the last document mean nothing.
    pub fn select(self, plan: &TrigramPlan) -> Option<Vec<u8>> {
        match plan {
            TrigramPlan::Trigram(trigram) => {
                match self.table.binary_search_by_key(trigram, |it| u64::from_le_bytes(*it) as u32)
                {
                    Ok(row) => self.bits(row),
                    Err(_) => Some(self.filled(0)),
                }
            }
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
