//! Looks keys up in some segments, with as few requests as it can.
//!
//! A resolver learns the next key from the last answer, so it cannot always ask in batches. Keys
//! with the same first byte form a field. Once single lookups in a field have cost about as much as
//! fetching all its pages would, those are fetched, and the field is then read locally.

use std::hash::{BuildHasher, RandomState};
use std::ops::ControlFlow;
use std::sync::Arc;

use parking_lot::Mutex;
use quick_cache::sync::Cache;
use rustc_hash::FxHashMap;
use symtrail_cache::SizedCache;
use symtrail_store::postings::Dictionary;
use symtrail_store::{KeyRange, Posting, Result};

use crate::pages::{self, Visitor};
use crate::root::Segment;
use crate::rows::Rows;

const POSTINGS_MEGABYTES: u64 = 128;
const FIELDS_MEGABYTES: u64 = 1024;
/// The cluster allows 65,536, but each step of an answer asks for all of them again.
const KEYS_AT_ONCE: usize = 1024;
/// One request takes about as long as this many more pages in an answer.
const PAGES_FOR_A_REQUEST: u64 = 40;
const MIN_MISSES: u64 = 16;

/// The most pages of a field that are fetched. A query must not stall on them, but an indexer may.
pub const QUERY_PAGES: u64 = 4_000;
pub const INDEXER_PAGES: u64 = 150_000;

/// Segments never change, so all readers of a store share this. Its keys start with a hash of the
/// ids of the segments that were asked.
pub struct Lookups {
    postings: SizedCache<(u64, Vec<u8>), Arc<[Posting]>>,
    fields: SizedCache<(u64, u8), Arc<Field>>,
    /// Its lock is held while the field is fetched.
    misses: Cache<(u64, u8), Arc<Mutex<u64>>>,
    hasher: RandomState,
}

/// By segment: its pages one after the other, which make a dictionary with a block for each.
type Field = FxHashMap<u32, (Vec<u8>, Vec<[u8; 4]>)>;

pub struct Lookup<'a> {
    lookups: &'a Lookups,
    rows: &'a Rows,
    segments: Vec<Arc<Segment>>,
    scope: u64,
}

impl Lookups {
    pub fn new() -> Lookups {
        Lookups {
            postings: SizedCache::new(POSTINGS_MEGABYTES, |it| size_of_val(&**it)),
            fields: SizedCache::new(FIELDS_MEGABYTES, |field| {
                field.values().map(|it| it.0.len()).sum()
            }),
            misses: Cache::new(4096),
            hasher: RandomState::new(),
        }
    }

    pub fn among<'a>(&'a self, rows: &'a Rows, segments: Vec<Arc<Segment>>) -> Lookup<'a> {
        let scope = self.hasher.hash_one(segments.iter().map(|it| it.id).collect::<Vec<_>>());
        Lookup { lookups: self, rows, segments, scope }
    }
}

impl Lookup<'_> {
    /// The postings of each key, by ascending id. Nothing is cached until `validate` has passed it.
    pub fn postings<'k>(
        &self,
        keys: &[&'k [u8]],
        max_pages: u64,
        validate: impl Fn() -> Result<()>,
    ) -> Result<FxHashMap<&'k [u8], Arc<[Posting]>>> {
        let (mut all, mut unknown) = (FxHashMap::default(), Vec::new());
        for &key in keys {
            match self.known(key)? {
                Some(postings) => drop(all.insert(key, postings)),
                None => unknown.push(key),
            }
        }
        // Neighbours share pages.
        unknown.sort_unstable();
        unknown.dedup();
        for keys in unknown.chunks(KEYS_AT_ONCE) {
            let mut found = vec![Vec::new(); keys.len()];
            let is_wanted = &|key: &[u8]| keys.binary_search(&key).is_ok();
            let query = pages::with_keys(keys);
            pages::scan(self.rows, &self.segments, query, is_wanted, &mut |key, postings| {
                found[keys.partition_point(|&other| other < key)].append(postings);
                ControlFlow::Continue(())
            })?;
            validate()?;
            all.extend(keys.iter().zip(found).map(|(&key, found)| (key, self.keep(key, found))));
        }
        if let Some([field, ..]) = unknown.first() {
            self.count_miss(*field, max_pages, validate)?;
        }
        Ok(all)
    }

    pub fn terms(&self, range: KeyRange, visit: Visitor) -> Result<()> {
        let KeyRange { start, end, accept } = range;
        match self.field_of(start).filter(|_| start.first() == end.first()) {
            Some(field) => self.scan_field(&field, range, visit),
            None => {
                let is_wanted = &|key: &[u8]| start <= key && key < end && accept(key);
                pages::scan(
                    self.rows,
                    &self.segments,
                    pages::with_range(start, end),
                    is_wanted,
                    visit,
                )
            }
        }
    }

    fn keep(&self, key: &[u8], mut postings: Vec<Posting>) -> Arc<[Posting]> {
        postings.sort();
        let postings = Arc::<[Posting]>::from(postings);
        self.lookups.postings.insert((self.scope, key.to_vec()), postings.clone());
        postings
    }

    fn known(&self, key: &[u8]) -> Result<Option<Arc<[Posting]>>> {
        let cached = self.lookups.postings.get(&(self.scope, key.to_vec()));
        let (None, Some(field)) = (&cached, self.field_of(key)) else { return Ok(cached) };
        let mut found = Vec::new();
        let range = KeyRange { start: key, end: &[key, &[0]].concat(), accept: &|_| true };
        self.scan_field(&field, range, &mut |_, postings| {
            found.append(postings);
            ControlFlow::Continue(())
        })?;
        Ok(Some(self.keep(key, found)))
    }

    fn field_of(&self, key: &[u8]) -> Option<Arc<Field>> {
        self.lookups.fields.get(&(self.scope, *key.first()?))
    }

    fn scan_field(&self, field: &Field, range: KeyRange, visit: Visitor) -> Result<()> {
        for segment in &self.segments {
            let Some((terms, blocks)) = field.get(&segment.id) else { continue };
            let bounds = (range.start, Some(range.end));
            if pages::read(segment, Dictionary { terms, blocks }, bounds, range.accept, visit)?
                .is_break()
            {
                break;
            }
        }
        Ok(())
    }

    fn count_miss(
        &self,
        byte: u8,
        max_pages: u64,
        validate: impl Fn() -> Result<()>,
    ) -> Result<()> {
        let key = (self.scope, byte);
        let misses = self.lookups.misses.get_or_insert_with(&key, || Ok(Arc::default()))?;
        let mut misses = misses.lock();
        *misses += 1;
        if *misses < MIN_MISSES || !misses.is_power_of_two() || self.segments.is_empty() {
            return Ok(());
        }
        let query = pages::in_field(byte);
        let count = self.rows.count(&pages::among_segments(&self.segments, query.clone()))?;
        if count <= max_pages.min(*misses * PAGES_FOR_A_REQUEST) {
            let mut field = Field::default();
            pages::fetch(self.rows, &self.segments, query, |segment, page| {
                let (terms, blocks) = field.entry(segment.id).or_default();
                blocks
                    .push(u32::try_from(terms.len()).map_err(|_| segment.damaged())?.to_le_bytes());
                terms.extend_from_slice(page);
                Ok(ControlFlow::Continue(()))
            })?;
            validate()?;
            field.values_mut().for_each(|(terms, _)| terms.shrink_to_fit());
            self.lookups.fields.insert(key, Arc::new(field));
        }
        Ok(())
    }
}
