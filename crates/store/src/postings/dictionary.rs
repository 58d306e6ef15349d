//! Keys in order, each with its postings.
//!
//! A term is four varints and two strings: how many bytes it shares with the key before, how many
//! follow, those bytes, the size of its postings, and those. A posting is a varint, twice the step
//! from the ordinal before plus one if the usage changes, and then that usage as a varint.
//! Dictionaries whose keys ascend can be joined: a table of blocks then gives the offset of each.

use std::ops::ControlFlow;

use crate::packing::{put, put_run, take, take_run};

#[derive(Default)]
pub struct DictionaryWriter {
    pub terms: Vec<u8>,
    previous: Vec<u8>,
    postings: Vec<u8>,
}

impl DictionaryWriter {
    /// Whether a term should start a new page. A long list does, so that it is not read with the
    /// keys before it.
    pub fn would_pass(&self, page_bytes: usize, postings: &[(u16, u16)]) -> bool {
        !self.terms.is_empty() && self.terms.len() + postings.len() > page_bytes
    }

    /// Starts a new dictionary in the same memory.
    pub fn clear(&mut self) {
        self.terms.clear();
        self.previous.clear();
    }

    /// Keys come in order, each with its ordinals and usages by ascending ordinal.
    pub fn add(&mut self, key: &[u8], postings: &[(u16, u16)]) {
        self.postings.clear();
        let mut last = (0, 0);
        for &(ordinal, usage) in postings {
            let changes = usage != last.1;
            put(&mut self.postings, usize::from(ordinal - last.0) * 2 + usize::from(changes));
            if changes {
                put(&mut self.postings, usage.into());
            }
            last = (ordinal, usage);
        }
        let shared = shared_length(key, &self.previous);
        put(&mut self.terms, shared);
        put_run(&mut self.terms, &key[shared..]);
        put_run(&mut self.terms, &self.postings);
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
        // How much of `start` the last key had. One that shares more with it comes before `start` too.
        let (mut key, mut matched, mut has_started) = (Vec::new(), 0, false);
        while !rest.is_empty() {
            let (shared, suffix, postings) = take_term(&mut rest)?;
            if !has_started {
                if shared > matched {
                    continue;
                }
                matched = shared + shared_length(suffix, &start[shared..]);
                if suffix.get(matched - shared) < start.get(matched) {
                    continue;
                }
                (key, has_started) = (start.to_vec(), true);
            }
            key.truncate(shared);
            key.extend_from_slice(suffix);
            if visit(&key, postings).is_break() {
                break;
            }
        }
        Some(())
    }
}

fn shared_length(first: &[u8], second: &[u8]) -> usize {
    let eights = first.as_chunks::<8>().0.iter().zip(second.as_chunks().0);
    let whole = 8 * eights.take_while(|(a, b)| a == b).count();
    whole + first[whole..].iter().zip(&second[whole..]).take_while(|(a, b)| a == b).count()
}

/// Reads one term: how many bytes its key shares with the one before, the rest, and its postings.
#[inline(always)]
pub fn take_term<'a>(bytes: &mut &'a [u8]) -> Option<(usize, &'a [u8], &'a [u8])> {
    Some((take(bytes)?, take_run(bytes)?, take_run(bytes)?))
}

/// Visits each ordinal and usage.
pub fn decode_postings(
    mut bytes: &[u8],
    mut visit: impl FnMut(usize, u16) -> Option<()>,
) -> Option<()> {
    let (mut ordinal, mut usage) = (0usize, 0);
    while !bytes.is_empty() {
        let step: usize = take(&mut bytes)?;
        ordinal = ordinal.checked_add(step / 2)?;
        if step % 2 == 1 {
            usage = take(&mut bytes)?;
        }
        visit(ordinal, usage)?;
    }
    Some(())
}
