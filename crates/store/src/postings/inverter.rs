//! Inverts documents: from the keys of each document, it makes the documents of each key.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::Terms;

/// So that an ordinal fits in 16 bits.
pub const MAX_DOCUMENTS: usize = 1 << 16;

/// What all batches together may take for postings, unless that leaves each less than the least.
const MEMORY: usize = 400 << 20;
const MIN_MEMORY: usize = 64 << 20;

/// The memory that each of a writer's open batches may take. It sets the size of a group.
pub fn memory_share(batches: usize) -> usize {
    (MEMORY / batches.max(2)).max(MIN_MEMORY)
}

#[derive(Default)]
pub struct Inverter {
    keys: Keys,
    /// For each posting, the number of its key; and its ordinal and usage.
    posted: Vec<u32>,
    postings: Vec<(u16, u16)>,
}

impl Inverter {
    /// Ordinals must ascend.
    pub fn add(&mut self, ordinal: u16, terms: &Terms) {
        for (key, usage) in terms.iter() {
            self.posted.push(self.keys.number(key));
            self.postings.push((ordinal, usage));
        }
    }

    /// The bytes that finishing would take.
    pub fn memory(&self) -> usize {
        self.keys.bytes.len() + self.keys.ends.len() * 40 + self.postings.len() * 12
    }

    /// Visits the keys in order, each with its ordinals and usages.
    pub fn finish(self, mut visit: impl FnMut(&[u8], &[(u16, u16)])) {
        let Inverter { mut keys, posted, postings } = self;
        keys.table = HashTable::new();
        let grouped = Groups::new(keys.ends.len(), &posted, posted.iter().copied().zip(postings));
        for number in keys.in_order() {
            visit(keys.get(number), grouped.get(number));
        }
    }
}

/// Numbers distinct keys in the order in which they come.
#[derive(Default)]
struct Keys {
    bytes: Vec<u8>,
    ends: Vec<u32>,
    /// Each key's hash beside its number, so that growing the table reads no key.
    table: HashTable<(u32, u32)>,
}

impl Keys {
    fn get(&self, number: u32) -> &[u8] {
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.bytes[start as usize..self.ends[number as usize] as usize]
    }

    fn number(&mut self, key: &[u8]) -> u32 {
        let hash = (FxBuildHasher.hash_one(key) >> 16) as u32;
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let found = self.table.find(spread(hash), |it| it.0 == hash && self.get(it.1) == key);
        if let Some(&(_, number)) = found {
            return number;
        }
        let number = self.ends.len() as u32;
        self.bytes.extend_from_slice(key);
        self.ends.push(self.bytes.len() as u32);
        self.table.insert_unique(spread(hash), (hash, number), |it| spread(it.0));
        number
    }

    fn in_order(&self) -> impl Iterator<Item = u32> {
        let mut order: Vec<_> = (0..self.ends.len() as u32).map(|number| (0, number)).collect();
        self.sort(&mut order, 0);
        order.into_iter().map(|(_, number)| number)
    }

    /// Sorts keys that agree on `depth` bytes by the next eight, held beside their numbers:
    /// comparing the keys themselves would miss the cache each time.
    fn sort(&self, order: &mut [(u64, u32)], depth: usize) {
        if order.len() <= 4 || depth >= 128 {
            return order.sort_unstable_by_key(|&(_, number)| self.get(number));
        }
        for (digit, number) in order.iter_mut() {
            let rest = self.get(*number).get(depth..).unwrap_or_default();
            let mut bytes = [0; 8];
            let length = rest.len().min(8);
            bytes[..length].copy_from_slice(&rest[..length]);
            *digit = u64::from_be_bytes(bytes);
        }
        order.sort_unstable_by_key(|&(digit, _)| digit);
        for run in order.chunk_by_mut(|a, b| a.0 == b.0) {
            self.sort(run, depth + 8);
        }
    }
}

/// Values gathered by their keys, which are small numbers, each group in its first order.
pub struct Groups<T> {
    ends: Vec<u32>,
    values: Vec<T>,
}

impl<T: Copy + Default> Groups<T> {
    /// `keys` are those of the pairs, and all below `limit`.
    pub fn new(limit: usize, keys: &[u32], pairs: impl Iterator<Item = (u32, T)>) -> Groups<T> {
        let mut ends = vec![0u32; limit];
        keys.iter().for_each(|&key| ends[key as usize] += 1);
        let mut total = 0;
        for end in &mut ends {
            total += std::mem::replace(end, total);
        }
        let mut values = vec![T::default(); keys.len()];
        pairs.for_each(|(key, value)| {
            values[ends[key as usize] as usize] = value;
            ends[key as usize] += 1;
        });
        Groups { ends, values }
    }

    pub fn get(&self, key: u32) -> &[T] {
        let start = key.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.values[start as usize..self.ends[key as usize] as usize]
    }
}
