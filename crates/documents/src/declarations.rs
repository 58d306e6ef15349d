//! A file's declarations, in chunks that are unpacked apart.
//!
//! First a run with two bytes for each declaration: a hash of its name. Then
//! a packed run for each chunk. In it, each declaration is four varints that place it (the step in
//! lines, the column, the step to its start, its length) and a run with the rest in postcard.

use symtrail_facts::Declaration;
use symtrail_facts::text::{Position, Span};
use symtrail_store::packing::{pack, put, put_run, take, take_run, unpack};

const CHUNK: usize = 128;

fn hash(name: &str) -> [u8; 2] {
    // FNV-1a: it is stored, so it must not change with a library or a machine.
    let step = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    let hash = name.bytes().fold(0x811c_9dc5, step);
    ((hash ^ hash >> 16) as u16).to_le_bytes()
}

pub fn encode(declarations: &[Declaration]) -> Vec<u8> {
    let hashes: Vec<[u8; 2]> = declarations.iter().map(|it| hash(&it.name)).collect();
    let mut encoded = Vec::new();
    put_run(&mut encoded, hashes.as_flattened());
    let (mut chunk, mut rest) = (Vec::new(), Vec::new());
    for declarations in declarations.chunks(CHUNK) {
        let (mut line, mut start) = (0u32, 0u32);
        for Declaration { name, container, kind, flags, position, span, detail } in declarations {
            let lines = position.line.wrapping_sub(std::mem::replace(&mut line, position.line));
            let step = span.start.wrapping_sub(std::mem::replace(&mut start, span.start));
            for number in [lines, position.column, step, span.end.wrapping_sub(span.start)] {
                put(&mut chunk, number as usize);
            }
            rest.clear();
            rest = postcard::to_extend(&(name, container, kind, flags, detail), rest)
                .expect("a declaration is plain data");
            put_run(&mut chunk, &rest);
        }
        put_run(&mut encoded, &pack(&chunk));
        chunk.clear();
    }
    encoded
}

/// Declarations are numbered in the order of the analysis.
#[derive(Clone, Copy)]
pub struct Declarations<'a> {
    hashes: &'a [[u8; 2]],
    chunks: &'a [u8],
}

impl<'a> Declarations<'a> {
    pub(crate) fn decode(mut encoded: &'a [u8]) -> Option<Declarations<'a>> {
        Some(Declarations { hashes: take_run(&mut encoded)?.as_chunks().0, chunks: encoded })
    }

    /// The chunk, and the place in it, of each declaration that may have a name.
    pub fn candidates(self, name: &str) -> impl Iterator<Item = (usize, usize)> {
        let wanted = hash(name);
        let matching = self.hashes.iter().enumerate().filter(move |(_, hash)| **hash == wanted);
        matching.map(|(number, _)| (number / CHUNK, number % CHUNK))
    }

    pub fn chunk(mut self, number: usize) -> Option<Chunk> {
        for _ in 0..number {
            take_run(&mut self.chunks)?;
        }
        Chunk::decode(take_run(&mut self.chunks)?)
    }

    pub fn all(mut self) -> Option<Vec<Declaration>> {
        let mut all = Vec::with_capacity(self.hashes.len());
        while !self.chunks.is_empty() {
            let chunk = Chunk::decode(take_run(&mut self.chunks)?)?;
            for index in 0..chunk.entries.len() {
                all.push(chunk.get(index)?);
            }
        }
        Some(all)
    }
}

pub struct Chunk {
    bytes: Vec<u8>,
    /// Each declaration's place and span, and where the rest of it starts.
    entries: Vec<(Position, Span, u32)>,
}

impl Chunk {
    fn decode(packed: &[u8]) -> Option<Chunk> {
        let bytes = unpack(packed)?.into_owned();
        let (mut rest, mut entries) = (bytes.as_slice(), Vec::new());
        let (mut line, mut start) = (0u32, 0u32);
        while !rest.is_empty() {
            line = line.wrapping_add(take(&mut rest)?);
            let position = Position { line, column: take(&mut rest)? };
            start = start.wrapping_add(take(&mut rest)?);
            let span = Span { start, end: start.wrapping_add(take(&mut rest)?) };
            let length = take_run(&mut rest)?.len();
            entries.push((position, span, (bytes.len() - rest.len() - length) as u32));
        }
        Some(Chunk { bytes, entries })
    }

    pub fn get(&self, index: usize) -> Option<Declaration> {
        let (position, span, at) = *self.entries.get(index)?;
        let (name, container, kind, flags, detail) =
            postcard::from_bytes(&self.bytes[at as usize..]).ok()?;
        Some(Declaration { name, container, kind, flags, position, span, detail })
    }

    /// The memory that it takes.
    pub fn weight(&self) -> usize {
        self.bytes.len() + size_of_val(self.entries.as_slice())
    }
}
