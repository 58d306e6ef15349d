//! A file's bytes in blocks of whole lines, so that one line does not cost unpacking them all.
//!
//! First a run that holds three varints for each block: its size, its line ends and its packed size.
//! Then the packed blocks.

use symtrail_store::packing::{pack, put, put_run, take, take_run, unpack_onto};

const BLOCK_SIZE: usize = 128 << 10;

pub fn encode(mut bytes: &[u8]) -> Vec<u8> {
    let (mut table, mut packed) = (Vec::new(), Vec::new());
    while !bytes.is_empty() {
        let line_end = bytes.get(BLOCK_SIZE..).and_then(|rest| memchr::memchr(b'\n', rest));
        let (block, rest) = bytes.split_at(line_end.map_or(bytes.len(), |at| BLOCK_SIZE + at + 1));
        let frame = pack(block);
        for number in [block.len(), memchr::memchr_iter(b'\n', block).count(), frame.len()] {
            put(&mut table, number);
        }
        packed.extend_from_slice(&frame);
        bytes = rest;
    }
    let mut encoded = Vec::with_capacity(table.len() + packed.len() + 4);
    put_run(&mut encoded, &table);
    encoded.extend_from_slice(&packed);
    encoded
}

/// Some whole lines, still packed.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    pub offset: u32,
    pub size: u32,
    /// From 1.
    pub first_line: u32,
    packed: &'a [u8],
}

impl Block<'_> {
    pub fn unpack_onto(&self, bytes: &mut Vec<u8>) -> Option<()> {
        unpack_onto(self.packed, bytes)
    }
}

pub fn decode(mut encoded: &[u8]) -> Option<Vec<Block<'_>>> {
    let mut table = take_run(&mut encoded)?;
    let (mut blocks, mut offset, mut first_line) = (Vec::new(), 0u32, 1u32);
    while !table.is_empty() {
        let (size, lines) = (take(&mut table)?, take(&mut table)?);
        let packed = encoded.split_off(..take::<usize>(&mut table)?)?;
        blocks.push(Block { offset, size, first_line, packed });
        offset = offset.checked_add(size)?;
        first_line = first_line.checked_add(lines)?;
    }
    Some(blocks)
}
