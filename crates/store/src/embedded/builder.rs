//! Writes one segment. Documents go straight to the file; postings wait in memory until the end.

use std::fs::File;
use std::hash::BuildHasher;
use std::io::Write;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::dictionary::DictionaryWriter;
use super::root::SegmentEntry;
use super::segment::MOST_DOCUMENTS;
use super::{Directory, trigrams};
use crate::{Document, Result};

const BUFFER: usize = 1 << 20;

pub struct Builder {
    output: Output,
    headers: Vec<u8>,
    ids: Vec<u32>,
    ends: Vec<u64>,
    keys: Keys,
    /// For each posting, the number of its key; and its ordinal and usage.
    posted: Vec<u32>,
    postings: Vec<(u16, u16)>,
    trigrams: Vec<u32>,
    trigram_ends: Vec<usize>,
}

impl Builder {
    pub fn create(directory: &Directory, name: String) -> Result<Builder> {
        let file = directory.write(&name, |path| File::create(path))?;
        let entry = SegmentEntry { name, size: 0, checksum: 0 };
        Ok(Builder {
            output: Output { directory: directory.clone(), file, entry, buffer: Vec::new() },
            headers: Vec::new(),
            ids: Vec::new(),
            ends: Vec::new(),
            keys: Keys::default(),
            posted: Vec::new(),
            postings: Vec::new(),
            trigrams: Vec::new(),
            trigram_ends: Vec::new(),
        })
    }

    /// Ids must ascend.
    pub fn add(&mut self, id: u32, document: &Document) -> Result<()> {
        let ordinal = self.ids.len() as u16;
        self.ids.push(id);
        self.headers.extend_from_slice(&document.header);
        self.ends.push(self.headers.len() as u64);
        self.ends.push(self.output.write(&document.contents)?);
        self.ends.push(self.output.write(&document.facts)?);
        for (key, usage) in document.terms.iter() {
            self.posted.push(self.keys.number(key));
            self.postings.push((ordinal, usage));
        }
        self.trigrams.extend_from_slice(&document.trigrams);
        self.trigram_ends.push(self.trigrams.len());
        Ok(())
    }

    /// Whether finishing it would take more than `memory` bytes, or it has no ordinals left.
    pub fn is_full(&self, memory: usize) -> bool {
        let keys = self.keys.bytes.len() + self.keys.ends.len() * 40;
        let needed = self.headers.len() + keys + self.postings.len() * 12 + self.trigrams.len() * 7;
        needed >= memory || self.ids.len() == MOST_DOCUMENTS
    }

    pub fn finish(self) -> Result<SegmentEntry> {
        let Builder { mut output, mut keys, posted, postings, trigrams, .. } = self;
        let (lists, table) = trigrams::encode(&trigrams, &self.trigram_ends);
        drop(trigrams);

        keys.table = HashTable::new();
        let grouped = Groups::new(keys.ends.len(), &posted, posted.iter().copied().zip(postings));
        let mut dictionary = DictionaryWriter::default();
        for number in keys.in_order() {
            dictionary.add(keys.get(number), grouped.get(number));
        }

        let ids: Vec<u8> = self.ids.iter().flat_map(|id| id.to_le_bytes()).collect();
        let ends: Vec<u8> = self.ends.iter().flat_map(|end| end.to_le_bytes()).collect();
        let DictionaryWriter { terms, blocks, .. } = dictionary;
        let mut footer = Vec::new();
        for section in [Vec::new(), self.headers, ids, ends, terms, blocks, lists, table] {
            footer.extend(output.write(&section)?.to_le_bytes());
        }
        output.write(&footer)?;
        output.finish()
    }
}

struct Output {
    directory: Directory,
    file: File,
    entry: SegmentEntry,
    buffer: Vec<u8>,
}

impl Output {
    /// Returns the offset at which the bytes end.
    fn write(&mut self, bytes: &[u8]) -> Result<u64> {
        for piece in bytes.chunks(BUFFER) {
            self.buffer.extend_from_slice(piece);
            if self.buffer.len() >= BUFFER {
                self.flush()?;
            }
        }
        self.entry.size += bytes.len() as u64;
        Ok(self.entry.size)
    }

    fn flush(&mut self) -> Result<()> {
        let mut checksum = crc32fast::Hasher::new_with_initial(self.entry.checksum);
        checksum.update(&self.buffer);
        self.entry.checksum = checksum.finalize();
        self.directory.write(&self.entry.name, |_| self.file.write_all(&self.buffer))?;
        self.buffer.clear();
        Ok(())
    }

    fn finish(mut self) -> Result<SegmentEntry> {
        self.flush()?;
        self.directory.write(&self.entry.name, |_| self.file.sync_all())?;
        Ok(self.entry)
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
