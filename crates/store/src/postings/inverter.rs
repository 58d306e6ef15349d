//! Inverts documents: from the keys of each document, it makes the documents of each key.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::Terms;

/// So that an ordinal fits in 16 bits.
pub const MAX_DOCUMENTS: usize = 1 << 16;

/// What all batches together may take for postings, unless that leaves each less than the least.
const MEMORY: usize = 256 << 20;
const MIN_MEMORY: usize = 48 << 20;

/// How many keys have their slots read together.
const PREFETCHED: usize = 64;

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
        let hash = |(key, _)| (FxBuildHasher.hash_one::<&[u8]>(key) >> 16) as u32;
        let hashes: Vec<u32> = terms.iter().map(hash).collect();
        self.keys.reserve(hashes.len());
        let mut terms = terms.iter();
        for hashes in hashes.chunks(PREFETCHED) {
            self.keys.prefetch(hashes);
            for (&hash, (key, usage)) in hashes.iter().zip(&mut terms) {
                self.posted.push(self.keys.number(key, hash));
                self.postings.push((ordinal, usage));
            }
        }
    }

    /// The bytes that finishing would take.
    pub fn memory(&self) -> usize {
        self.keys.bytes.len() + self.keys.ends.len() * 40 + self.postings.len() * 12
    }

    /// Visits the keys in order, each with its ordinals and usages.
    pub fn finish(self, mut visit: impl FnMut(&[u8], &[(u16, u16)])) {
        let Inverter { mut keys, posted, postings } = self;
        keys.slots = Vec::new();
        let grouped = Groups::new(keys.ends.len(), &posted, posted.iter().copied().zip(postings));
        for number in keys.in_order() {
            visit(keys.get(number), grouped.get(number));
        }
    }
}

/// Numbers distinct keys in the order in which they come.
///
/// Its table is far larger than the processor's cache. It is open addressing written out, since the
/// library's tables cannot read the slots of many keys at once.
#[derive(Default)]
struct Keys {
    bytes: Vec<u8>,
    ends: Vec<u32>,
    /// A key's hash and its number plus one, or zeros. Their count is a power of two.
    slots: Vec<(u32, u32)>,
}

impl Keys {
    fn get(&self, number: u32) -> &[u8] {
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.bytes[start as usize..self.ends[number as usize] as usize]
    }

    /// Returns the first slot that a hash may lie in.
    fn home(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.slots.len() as u64) >> 32) as usize
    }

    /// Returns the first slot from a hash's home on that is empty or passes a test.
    fn probe(&self, hash: u32, is_it: impl Fn((u32, u32)) -> bool) -> usize {
        let mut at = self.home(hash);
        while self.slots[at].1 != 0 && !is_it(self.slots[at]) {
            at = (at + 1) & (self.slots.len() - 1);
        }
        at
    }

    /// Keeps at least a quarter of the slots empty, even after so many more keys.
    fn reserve(&mut self, more: usize) {
        let needed = (self.ends.len() + more + 1) * 4 / 3;
        if needed > self.slots.len() {
            let old = std::mem::replace(&mut self.slots, vec![(0, 0); needed.next_power_of_two()]);
            for slot in old.into_iter().filter(|slot| slot.1 != 0) {
                let at = self.probe(slot.0, |_| false);
                self.slots[at] = slot;
            }
        }
    }

    /// These reads do not depend on each other, so the processor waits for all of them at once.
    fn prefetch(&self, hashes: &[u32]) {
        std::hint::black_box(hashes.iter().fold(0, |all, &it| all ^ self.slots[self.home(it)].1));
    }

    fn number(&mut self, key: &[u8], hash: u32) -> u32 {
        let at = self.probe(hash, |slot| slot.0 == hash && self.get(slot.1 - 1) == key);
        if self.slots[at].1 == 0 {
            self.bytes.extend_from_slice(key);
            self.ends.push(self.bytes.len() as u32);
            self.slots[at] = (hash, self.ends.len() as u32);
        }
        self.slots[at].1 - 1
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
            let padded = || std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0));
            *digit = u64::from_be_bytes(rest.first_chunk().copied().unwrap_or_else(padded));
        }
        order.sort_unstable_by_key(|&(digit, _)| digit);
        for run in order.chunk_by_mut(|a, b| a.0 == b.0) {
            self.sort(run, depth + 8);
        }
    }
}

/// Values gathered by their keys, which are small numbers, each group in its first order.
struct Groups<T> {
    ends: Vec<u32>,
    values: Vec<T>,
}

impl<T: Copy + Default> Groups<T> {
    /// `keys` are those of the pairs, and all below `limit`.
    fn new(limit: usize, keys: &[u32], pairs: impl Iterator<Item = (u32, T)>) -> Groups<T> {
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

    fn get(&self, key: u32) -> &[T] {
        let start = key.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.values[start as usize..self.ends[key as usize] as usize]
    }
}
