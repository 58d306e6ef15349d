//! Keys in order, each with its postings.
//!
//! A term is four varints and two strings: how many bytes it shares with the key before, how many
//! follow, those bytes, the size of its postings, and those. A posting is a varint, twice the step
//! from the ordinal before plus one if the usage changes, and then that usage as a varint. Every
//! [`BLOCK`]th term shares nothing, and the table of blocks gives its offset as a u32.

use std::ops::ControlFlow;

use super::{put_varint, take_varint};

const BLOCK: usize = 32;

#[derive(Default)]
pub struct DictionaryWriter {
    pub terms: Vec<u8>,
    pub blocks: Vec<u8>,
    count: usize,
    previous: Vec<u8>,
    postings: Vec<u8>,
}

impl DictionaryWriter {
    /// Keys come in order, each with its ordinals and usages by ascending ordinal.
    pub fn add(&mut self, key: &[u8], postings: &[(u16, u16)]) {
        if self.count.is_multiple_of(BLOCK) {
            self.blocks.extend((self.terms.len() as u32).to_le_bytes());
            self.previous.clear();
        }
        self.count += 1;
        self.postings.clear();
        let mut last = (0, 0);
        for &(ordinal, usage) in postings {
            let changes = usage != last.1;
            put_varint(
                &mut self.postings,
                usize::from(ordinal - last.0) * 2 + usize::from(changes),
            );
            if changes {
                put_varint(&mut self.postings, usage.into());
            }
            last = (ordinal, usage);
        }
        let shared = key.iter().zip(&self.previous).take_while(|(a, b)| a == b).count();
        put_varint(&mut self.terms, shared);
        for bytes in [&key[shared..], &self.postings] {
            put_varint(&mut self.terms, bytes.len());
            self.terms.extend_from_slice(bytes);
        }
        self.previous.truncate(shared);
        self.previous.extend_from_slice(&key[shared..]);
    }
}

/// Its methods return None where the bytes are damaged.
#[derive(Clone, Copy)]
pub struct Dictionary<'a> {
    pub terms: &'a [u8],
    pub blocks: &'a [[u8; 4]],
}

impl<'a> Dictionary<'a> {
    /// Of terms without their table of blocks: every scan reads them from the start.
    pub fn unindexed(terms: &'a [u8]) -> Dictionary<'a> {
        Dictionary { terms, blocks: &[[0; 4]] }
    }

    /// Visits the keys from `start` on, in order, with their encoded postings.
    pub fn scan(
        self,
        start: &[u8],
        mut visit: impl FnMut(&[u8], &'a [u8]) -> ControlFlow<()>,
    ) -> Option<()> {
        let from = |block: &[u8; 4]| self.terms.get(u32::from_le_bytes(*block) as usize..);
        let first_key = |block: &[u8; 4]| Some(take_term(&mut from(block)?)?.1);
        let after = self.blocks.partition_point(|it| first_key(it).is_some_and(|key| key <= start));
        let mut rest = self.blocks.get(after.saturating_sub(1)).map_or(Some(&[][..]), from)?;
        let (mut key, mut has_started) = (Vec::with_capacity(64), false);
        while !rest.is_empty() {
            let (shared, suffix, postings) = take_term(&mut rest)?;
            key.truncate(shared);
            key.extend_from_slice(suffix);
            has_started = has_started || key.as_slice() >= start;
            if has_started && visit(&key, postings).is_break() {
                break;
            }
        }
        Some(())
    }
}

fn take_term<'a>(bytes: &mut &'a [u8]) -> Option<(usize, &'a [u8], &'a [u8])> {
    let shared = take_varint(bytes)?;
    let mut string = || {
        let length = take_varint(bytes)?;
        bytes.split_off(..length)
    };
    Some((shared, string()?, string()?))
}

/// Visits each ordinal and usage.
pub fn decode_postings(
    mut bytes: &[u8],
    mut visit: impl FnMut(usize, u16) -> Option<()>,
) -> Option<()> {
    let (mut ordinal, mut usage) = (0usize, 0);
    while !bytes.is_empty() {
        let step = take_varint(&mut bytes)?;
        ordinal = ordinal.checked_add(step / 2)?;
        if step % 2 == 1 {
            usage = take_varint(&mut bytes)? as u16;
        }
        visit(ordinal, usage)?;
    }
    Some(())
}
