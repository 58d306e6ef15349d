//! Answers from the rows that one root names.

use std::hash::{BuildHasher, RandomState};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use roaring::{MultiOps, RoaringBitmap};
use rustc_hash::FxHashMap;
use symtrail_store::{
    Bytes, Catalogue, Error, KeyRange, Part, Posting, Reader, Result, TermVisitor, TrigramPlan,
};

use crate::parts::Parts;
use crate::records::Records;
use crate::root::{Holding, Root, Segment};
use crate::rows::Rows;
use crate::{pages, plans};

const CACHE_BYTES: u64 = 128 << 20;
/// The cluster allows 65,536, but each page of an answer asks for all of them again.
const KEYS_AT_ONCE: usize = 1024;

/// The part of the grace for which a root is trusted. The rest allows for clocks that differ.
const TRUSTED_SHARE: u32 = 6;

pub struct ClusterReader {
    pub records: Records,
    pub rows: Rows,
    pub root: Root,
    documents: RoaringBitmap,
    /// The ids of a writer's own segments, which no published root names yet.
    unpublished: RoaringBitmap,
    /// When the root was last known to be the newest.
    confirmed: Mutex<SystemTime>,
    caches: Arc<Caches>,
}

struct Caches {
    parts: Parts,
    /// By a hash of some segments' ids, and a key.
    postings: Cache<(u64, Vec<u8>), Arc<[Posting]>, BySize>,
    hasher: RandomState,
}

#[derive(Clone)]
struct BySize;

impl Weighter<(u64, Vec<u8>), Arc<[Posting]>> for BySize {
    fn weight(&self, (_, key): &(u64, Vec<u8>), postings: &Arc<[Posting]>) -> u64 {
        (key.len() + size_of_val(&**postings) + 100) as u64
    }
}

impl ClusterReader {
    /// Shares the caches of an earlier reader of the same store.
    pub fn open(records: &Records, root: Root, earlier: Option<&ClusterReader>) -> ClusterReader {
        let caches = match earlier.filter(|earlier| earlier.root.identity == root.identity) {
            Some(earlier) => earlier.caches.clone(),
            None => Arc::new(Caches {
                parts: Parts::new(),
                postings: Cache::with_weighter(100_000, CACHE_BYTES, BySize),
                hasher: RandomState::new(),
            }),
        };
        ClusterReader {
            records: records.clone(),
            rows: Rows::new(records.0.clone(), &root.identity),
            documents: root.segments().map(|segment| &segment.documents).union(),
            root,
            unpublished: RoaringBitmap::new(),
            confirmed: Mutex::new(SystemTime::now()),
            caches,
        }
    }

    /// A reader of a writer's draft of this reader's root.
    pub fn of_draft(&self, draft: Root) -> ClusterReader {
        let ids = |root: &Root| root.segments().map(|it| it.id).collect::<RoaringBitmap>();
        ClusterReader {
            unpublished: ids(&draft) - ids(&self.root),
            confirmed: Mutex::new(*self.confirmed.lock()),
            ..ClusterReader::open(&self.records, draft, Some(self))
        }
    }

    pub fn confirm_newest(&self) -> Result<bool> {
        let asked = SystemTime::now();
        let is_newest = self.root.is_newest(&self.records)?;
        if is_newest {
            *self.confirmed.lock() = asked;
        }
        Ok(is_newest)
    }

    fn holding(&self, within: &RoaringBitmap) -> Vec<Arc<Segment>> {
        self.root.segments().filter(|it| !it.documents.is_disjoint(within)).cloned().collect()
    }

    /// Fails if a sweep may have taken rows from under an answer about some documents.
    fn vouch_for(&self, documents: &RoaringBitmap) -> Result<()> {
        let trusted = self.records.0.timing.grace / TRUSTED_SHARE;
        if self.confirmed.lock().elapsed().is_ok_and(|age| age < trusted)
            || self.confirm_newest()?
        {
            return Ok(());
        }
        // A document is retired only with its segment, or later.
        let kept = Root::get(&self.records)?.holdings.values().map(Holding::ids).union();
        let is_kept = |id| kept.contains(id) || self.unpublished.contains(id);
        match self.holding(documents).iter().all(|segment| is_kept(segment.id)) {
            true => Ok(()),
            false => Err(self.records.0.error("the state that was being read is gone; ask again")),
        }
    }
}

impl Reader for ClusterReader {
    fn identity(&self) -> &str {
        &self.root.identity
    }

    fn catalogue(&self) -> &Catalogue {
        &self.root.catalogue
    }

    fn postings(&self, keys: &[&[u8]], within: &RoaringBitmap) -> Result<Vec<Vec<Posting>>> {
        let (segments, Caches { postings: cache, hasher, .. }) =
            (self.holding(within), &*self.caches);
        let scope = hasher.hash_one(segments.iter().map(|it| it.id).collect::<Vec<_>>());
        let mut all: FxHashMap<&[u8], _> =
            keys.iter().map(|&key| (key, cache.get(&(scope, key.to_vec())))).collect();
        let mut unknown: Vec<&[u8]> =
            all.iter().filter(|it| it.1.is_none()).map(|it| *it.0).collect();
        // Neighbours share pages.
        unknown.sort_unstable();
        for keys in unknown.chunks(KEYS_AT_ONCE) {
            let mut found = vec![Vec::new(); keys.len()];
            let is_wanted = |key: &[u8]| keys.binary_search(&key).is_ok();
            pages::scan(
                &self.rows,
                &segments,
                pages::with_keys(keys),
                is_wanted,
                |key, postings| {
                    found[keys.partition_point(|&other| other < key)].append(postings);
                    ControlFlow::Continue(())
                },
            )?;
            self.vouch_for(within)?;
            for (&key, mut postings) in keys.iter().zip(found) {
                postings.sort();
                let postings = Arc::<[Posting]>::from(postings);
                cache.insert((scope, key.to_vec()), postings.clone());
                all.insert(key, Some(postings));
            }
        }
        let among = |key| all[key].iter().flat_map(|all| all.iter().copied());
        Ok(keys
            .iter()
            .map(|key| among(key).filter(|it| within.contains(it.id)).collect())
            .collect())
    }

    fn terms(&self, range: KeyRange, within: &RoaringBitmap, visit: TermVisitor) -> Result<()> {
        let KeyRange { start, end, accept } = range;
        let is_wanted = |key: &[u8]| start <= key && key < end && accept(key);
        let query = pages::with_range(start, end);
        pages::scan(&self.rows, &self.holding(within), query, is_wanted, |key, postings| {
            postings.retain(|posting| within.contains(posting.id));
            if postings.is_empty() { ControlFlow::Continue(()) } else { visit(key, postings) }
        })?;
        self.vouch_for(within)
    }

    fn trigrams(&self, plan: &TrigramPlan, within: &RoaringBitmap) -> Result<RoaringBitmap> {
        let found = plans::select(&self.rows, plan, within & &self.documents)?;
        self.vouch_for(within).map(|()| found)
    }

    fn part(&self, id: u32, part: Part) -> Result<Bytes> {
        if self.documents.contains(id) {
            match self.caches.parts.get(&self.rows, id, part)? {
                Some(bytes) => return Ok(bytes),
                None => self.vouch_for(&[id].into())?,
            }
        }
        Err(Error::damaged(format!("document {id}")))
    }

    fn expect(&self, ids: &[u32], parts: &[Part]) -> Result<()> {
        self.caches.parts.expect(ids, parts);
        Ok(())
    }

    fn size(&self) -> Result<u64> {
        self.rows.size()
    }
}
