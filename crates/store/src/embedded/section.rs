//! One section of a segment, whose bytes are checked as they are read.
//!
//! A section is its bytes, then a little-endian CRC-32 for each block of them. Each CRC starts from
//! the segment's own seed, so the blocks of another file never pass. A process checks a block once.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use crc32fast::Hasher;

/// Smaller blocks would make the first read of a header cheaper, and the index larger.
const BLOCK_BYTES: usize = 2 << 10;
const CHECKSUM_BYTES: usize = 4;

#[derive(Default)]
pub struct Section {
    bytes: Bytes,
    checksums: Bytes,
    seed: u32,
    /// A bit for each block, set once it has matched its checksum.
    verified: Box<[AtomicU64]>,
}

impl Section {
    /// Returns `None` if no section has that size.
    pub fn new(mut stored: Bytes, seed: u32) -> Option<Section> {
        let blocks = stored.len().div_ceil(BLOCK_BYTES + CHECKSUM_BYTES);
        let checksums = stored.split_off(stored.len().checked_sub(blocks * CHECKSUM_BYTES)?);
        let verified = (0..blocks.div_ceil(64)).map(|_| AtomicU64::new(0)).collect();
        Some(Section { bytes: stored, checksums, seed, verified })
    }

    /// Makes a section of format 1, which has no checksums of its own.
    pub fn unchecked(bytes: Bytes) -> Section {
        Section { bytes, ..Section::default() }
    }

    /// Returns the size that a section of so many bytes has with its checksums.
    pub const fn stored_size(bytes: usize) -> usize {
        bytes + bytes.div_ceil(BLOCK_BYTES) * CHECKSUM_BYTES
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Returns `None` if the range lies outside the section or is damaged.
    #[inline]
    pub fn get(&self, range: Range<usize>) -> Option<&[u8]> {
        let bytes = self.bytes.get(range.clone())?;
        if bytes.is_empty() || self.verified.is_empty() {
            return Some(bytes);
        }
        let (mut block, last) = (range.start / BLOCK_BYTES, (range.end - 1) / BLOCK_BYTES);
        while block <= last {
            let bits = self.verified[block / 64].load(Ordering::Relaxed) >> (block % 64);
            block += match bits.trailing_ones() {
                0 => self.verify(block).map(|()| 1)?,
                known => known as usize,
            };
        }
        Some(bytes)
    }

    pub fn all(&self) -> Option<&[u8]> {
        self.get(0..self.len())
    }

    /// Like [`Section::get`], but the result keeps the file mapped.
    pub fn shared(&self, range: Range<usize>) -> Option<Bytes> {
        self.get(range.clone()).map(|_| self.bytes.slice(range))
    }

    /// Reads one item of a section that is an array.
    #[inline]
    pub fn item<const N: usize>(&self, index: usize) -> Option<[u8; N]> {
        self.get(index * N..(index + 1) * N)?.try_into().ok()
    }

    #[cold]
    fn verify(&self, block: usize) -> Option<()> {
        let mut hasher = Hasher::new_with_initial(self.seed);
        hasher.update(self.bytes.chunks(BLOCK_BYTES).nth(block)?);
        let stored = u32::from_le_bytes(*self.checksums.as_chunks().0.get(block)?);
        (hasher.finalize() == stored).then_some(())?;
        self.verified[block / 64].fetch_or(1 << (block % 64), Ordering::Relaxed);
        Some(())
    }
}

/// Computes the checksums of a section while it is written.
pub struct Checksums {
    seed: u32,
    finished: Vec<u8>,
    hasher: Hasher,
    /// How many bytes the current block has.
    filled: usize,
}

impl Checksums {
    pub fn new(seed: u32) -> Checksums {
        Checksums { seed, finished: Vec::new(), hasher: Hasher::new_with_initial(seed), filled: 0 }
    }

    pub fn add(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let (piece, rest) = bytes.split_at(bytes.len().min(BLOCK_BYTES - self.filled));
            self.hasher.update(piece);
            (self.filled, bytes) = (self.filled + piece.len(), rest);
            if self.filled == BLOCK_BYTES {
                self.end_block();
            }
        }
    }

    fn end_block(&mut self) {
        let hasher = std::mem::replace(&mut self.hasher, Hasher::new_with_initial(self.seed));
        self.finished.extend(hasher.finalize().to_le_bytes());
        self.filled = 0;
    }

    /// Returns what follows the section's bytes, and starts the next section.
    pub fn end_section(&mut self) -> Vec<u8> {
        if self.filled > 0 {
            self.end_block();
        }
        std::mem::take(&mut self.finished)
    }
}

/// Returns how many of `0..count` pass a test that holds up to some point and no further. It
/// returns `None` as soon as the test does, so damage is never taken for an absent key.
pub fn partition_point(count: usize, test: impl Fn(usize) -> Option<bool>) -> Option<usize> {
    let (mut low, mut high) = (0, count);
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = if test(middle)? { (middle + 1, high) } else { (low, middle) };
    }
    Some(low)
}
