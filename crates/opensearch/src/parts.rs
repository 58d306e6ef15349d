//! The headers, contents and facts of documents: cut into pieces, fetched in groups, and cached.

use std::ops::ControlFlow;
use std::sync::Arc;

use parking_lot::Mutex;
use quick_cache::sync::Cache;
use roaring::RoaringBitmap;
use symtrail_cache::SizedCache;
use symtrail_store::{Bytes, Document, Part, Result};

use crate::bulk::Bulk;
use crate::rows::{Rows, among};
use crate::{bundles, plans};

/// With the number of rows that are asked for at once, this bounds the size of an answer.
const PIECE_BYTES: usize = 128 << 10;
const DOCUMENTS_AT_ONCE: usize = 128;
const HEADERS_AT_ONCE: usize = 32_768;

/// After so many single requests among so many neighbouring ids, the rest of those are fetched,
/// which costs about as much again. Files of one directory have such ids, and are read together.
const MAX_MISSES: u32 = 3;
const NEIGHBOURS: u32 = 64;

const CACHE_MEGABYTES: u64 = 256;
const MAX_EXPECTED: usize = 1 << 19;

fn field(part: Part) -> &'static str {
    match part {
        Part::Header => "header",
        Part::Contents => "contents",
        Part::Facts => "facts",
    }
}

/// Returns the bytes of its parts.
pub fn write(bulk: &mut Bulk, id: u32, document: &Document) -> Result<u64> {
    let Document { header, contents, facts, trigrams, .. } = document;
    let parts = [(Part::Header, header), (Part::Contents, contents), (Part::Facts, facts)];
    let pieces = parts.iter().fold(1, |most, it| it.1.len().div_ceil(PIECE_BYTES).max(most));
    for piece in 0..pieces {
        bulk.add(id, (piece, pieces), |fields| {
            for (part, bytes) in parts {
                fields.bytes(field(part), bytes.chunks(PIECE_BYTES).nth(piece).unwrap_or_default());
            }
            if piece == 0 {
                plans::write(fields, id, trigrams);
            }
        })?;
    }
    Ok(parts.iter().map(|(_, bytes)| bytes.len() as u64).sum())
}

type Key = (u32, Part);

/// Documents never change, so all readers of a store share this.
pub struct Parts {
    cached: SizedCache<Key, Bytes>,
    expected: Cache<Key, Arc<Group>>,
    /// By the first of some neighbours.
    misses: Cache<Key, u32>,
}

/// The rows that one reader may use.
pub struct Source<'a> {
    pub rows: &'a Rows,
    pub documents: &'a RoaringBitmap,
    pub segments: &'a RoaringBitmap,
}

/// What is fetched together when the first of it is read, so that a search that stops early does
/// not pay for the rest. Readers of the same group wait for its lock.
struct Group {
    unfetched: Mutex<RoaringBitmap>,
    parts: Vec<Part>,
}

impl Parts {
    pub fn new() -> Parts {
        Parts {
            cached: SizedCache::new(CACHE_MEGABYTES, Bytes::len),
            misses: Cache::new(MAX_EXPECTED / NEIGHBOURS as usize),
            expected: Cache::new(MAX_EXPECTED),
        }
    }

    pub fn prefetch(&self, ids: &[u32], parts: &[Part]) {
        let is_wanted = |&id: &u32| parts.iter().any(|&it| self.cached.get(&(id, it)).is_none());
        let ids: Vec<u32> = ids.iter().copied().filter(is_wanted).collect();
        let at_once = if parts == [Part::Header] { HEADERS_AT_ONCE } else { DOCUMENTS_AT_ONCE };
        for ids in ids.chunks(at_once) {
            let unfetched = Mutex::new(ids.iter().collect());
            let group = Arc::new(Group { unfetched, parts: parts.to_vec() });
            for (&id, &part) in ids.iter().flat_map(|id| parts.iter().map(move |it| (id, it))) {
                self.expected.insert((id, part), group.clone());
            }
        }
    }

    /// None if the cluster lacks some of it.
    pub fn get(&self, source: &Source, id: u32, part: Part) -> Result<Option<Bytes>> {
        if let Some(bytes) = self.cached.get(&(id, part)) {
            return Ok(Some(bytes));
        }
        if part != Part::Header && !self.expected.contains_key(&(id, part)) {
            let first = id - id % NEIGHBOURS;
            let misses = self.misses.get(&(first, part)).unwrap_or(0) + 1;
            self.misses.insert((first, part), misses % MAX_MISSES);
            if misses == MAX_MISSES {
                self.prefetch(
                    &Vec::from_iter(source.documents.range(first..first + NEIGHBOURS)),
                    &[part],
                );
            }
        }
        if let Some((_, group)) = self.expected.remove(&(id, part)) {
            let mut unfetched = group.unfetched.lock();
            if !unfetched.is_empty() {
                return self.fetch(
                    source,
                    &std::mem::take(&mut unfetched),
                    &group.parts,
                    (id, part),
                );
            }
        }
        match self.cached.get(&(id, part)) {
            None => self.fetch(source, &[id].into(), &[part], (id, part)),
            cached => Ok(cached),
        }
    }

    /// Caches them all, and returns one, which the cache may not have room for.
    fn fetch(
        &self,
        source: &Source,
        ids: &RoaringBitmap,
        parts: &[Part],
        wanted: Key,
    ) -> Result<Option<Bytes>> {
        if parts != [Part::Header] {
            return self.fetch_pieces(source.rows, ids, parts, wanted);
        }
        let mut found = None;
        bundles::fetch(source.rows, source.segments, ids, |id, header| {
            self.keep((id, Part::Header), Bytes::copy_from_slice(header), wanted, &mut found)
        })?;
        match found {
            None => self.fetch_pieces(source.rows, &[wanted.0].into(), parts, wanted),
            found => Ok(found),
        }
    }

    fn keep(&self, key: Key, bytes: Bytes, wanted: Key, found: &mut Option<Bytes>) {
        if key == wanted {
            *found = Some(bytes.clone());
        }
        self.cached.insert(key, bytes);
    }

    fn fetch_pieces(
        &self,
        rows: &Rows,
        ids: &RoaringBitmap,
        parts: &[Part],
        wanted: Key,
    ) -> Result<Option<Bytes>> {
        let fields: Vec<_> = parts.iter().copied().map(field).chain(["pieces"]).collect();
        let (mut id, mut pieces, mut gathered) = (None, 0, Vec::new());
        let mut found = None;
        // A few more rows than documents, so that most groups take one request.
        rows.scan(&among(ids), &fields, DOCUMENTS_AT_ONCE * 5 / 4, |row| {
            if id.replace(row.id()) != Some(row.id()) {
                (pieces, gathered) = (0, vec![Vec::new(); parts.len()]);
            }
            pieces += 1;
            for (&part, bytes) in parts.iter().zip(&mut gathered) {
                row.append(field(part), bytes)?;
                if row.pieces() == Some(pieces) {
                    let bytes = Bytes::from(std::mem::take(bytes).into_boxed_slice());
                    self.keep((row.id(), part), bytes, wanted, &mut found);
                }
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(found)
    }
}
