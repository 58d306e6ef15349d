//! A file's declarations, in chunks that are unpacked apart.
//!
//! First a run with two bytes for each declaration: a hash of its name. Then
//! a packed run for each chunk. In it, each declaration is four varints that place it (the step in
//! lines, the column, the step to its start, its length) and a run with the rest in postcard.
//!
//! A file with very many declarations is mostly a list of a device's registers, whose long names
//! would be stored twice. There a macro has an empty name, and its run ends with two varints that
//! find the name in the text: its offset from the declaration's start, and its length.

use symtrail_facts::text::{Position, Span};
use symtrail_facts::{Declaration, Kind, Name};
use symtrail_store::packing::{pack, put, put_run, take, take_run, unpack};

const CHUNK: usize = 128;

/// With more declarations than this, the names of macros are left in the text. Reading one then
/// unpacks a block of that.
const MAX_WITH_ALL_NAMES: usize = 1024;

fn hash(name: &str) -> [u8; 2] {
    (xxhash_rust::xxh3::xxh3_64(name.as_bytes()) as u16).to_le_bytes()
}

pub fn encode(declarations: &[Declaration], text: &str) -> Vec<u8> {
    let has_many = declarations.len() > MAX_WITH_ALL_NAMES;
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
            let source = text.get(span.range()).filter(|_| has_many && *kind == Kind::Macro);
            let in_text = source.and_then(|source| offset_of(name, source));
            let stored = if in_text.is_some() { "" } else { name };
            rest.clear();
            rest = postcard::to_extend(&(stored, container, kind, flags, detail), rest)
                .expect("a declaration is plain data");
            if let Some(offset) = in_text {
                put(&mut rest, offset);
                put(&mut rest, name.len());
            }
            put_run(&mut chunk, &rest);
        }
        put_run(&mut encoded, &pack(&chunk));
        chunk.clear();
    }
    encoded
}

/// Returns where a macro's name stands in its definition, which is near the start.
fn offset_of(name: &str, source: &str) -> Option<usize> {
    const MAX_OFFSET: usize = 32;
    let (source, first) = (source.as_bytes(), name.as_bytes().first()?);
    (0..source.len().min(MAX_OFFSET))
        .find(|&at| source[at] == *first && source[at..].starts_with(name.as_bytes()))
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
        let [first, second] = hash(name);
        let starts = memchr::memchr_iter(first, self.hashes.as_flattened());
        let matching = starts.filter(move |at| at % 2 == 0 && self.hashes[at / 2][1] == second);
        matching.map(|at| (at / 2 / CHUNK, at / 2 % CHUNK))
    }

    pub fn chunk(mut self, number: usize) -> Option<Chunk> {
        for _ in 0..number {
            take_run(&mut self.chunks)?;
        }
        Chunk::decode(take_run(&mut self.chunks)?)
    }

    /// For `text`, see [`Chunk::get`].
    pub fn all(mut self, text: impl Fn(Span) -> Option<Name>) -> Option<Vec<Declaration>> {
        let mut all = Vec::with_capacity(self.hashes.len());
        while !self.chunks.is_empty() {
            let chunk = Chunk::decode(take_run(&mut self.chunks)?)?;
            for index in 0..chunk.entries.len() {
                all.push(chunk.get(index, &text)?);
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
        let (mut rest, mut entries) = (bytes.as_slice(), Vec::with_capacity(CHUNK));
        let (mut line, mut start) = (0u32, 0u32);
        while !rest.is_empty() {
            line = line.wrapping_add(take(&mut rest)?);
            let position = Position { line, column: take(&mut rest)? };
            start = start.wrapping_add(take(&mut rest)?);
            let span = Span { start, end: start.wrapping_add(take(&mut rest)?) };
            entries.push((position, span, (bytes.len() - rest.len()) as u32));
            take_run(&mut rest)?;
        }
        entries.shrink_to_fit();
        Some(Chunk { bytes, entries })
    }

    /// `text` reads a part of the file's text.
    pub fn get(&self, index: usize, text: impl Fn(Span) -> Option<Name>) -> Option<Declaration> {
        let (position, span, at) = *self.entries.get(index)?;
        let run = take_run(&mut &self.bytes[at as usize..])?;
        let ((mut name, container, kind, flags, detail), mut rest) =
            postcard::take_from_bytes(run).ok()?;
        if !rest.is_empty() {
            let start = span.start.checked_add(take(&mut rest)?)?;
            name = text(Span { start, end: start.checked_add(take(&mut rest)?)? })?;
        }
        Some(Declaration { name, container, kind, flags, position, span, detail })
    }

    /// The memory that it takes.
    pub fn weight(&self) -> usize {
        self.bytes.len() + size_of_val(self.entries.as_slice())
    }
}
