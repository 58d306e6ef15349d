//! Answers from the rows that one root names.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use roaring::{MultiOps, RoaringBitmap};
use symtrail_store::{
    Bytes, Catalogue, Error, KeyRange, Part, Posting, Reader, Result, TermVisitor, TrigramPlan,
};

use crate::lookups::{INDEXER_PAGES, Lookups, QUERY_PAGES};
use crate::parts::{Parts, Source};
use crate::records::Records;
use crate::root::{Root, Segment};
use crate::rows::Rows;
use crate::{plans, tables};

/// The part of the grace for which a root is trusted. The rest allows for clocks that differ.
const TRUSTED_SHARE: u32 = 6;

pub struct ClusterReader {
    pub records: Records,
    pub rows: Rows,
    pub root: Root,
    pub catalogue: Catalogue,
    pub documents: RoaringBitmap,
    segments: RoaringBitmap,
    /// The ids of a writer's own segments, which no published root names yet.
    unpublished: RoaringBitmap,
    /// When the root was last known to be the newest.
    confirmed: Mutex<SystemTime>,
    max_pages: u64,
    caches: Arc<Caches>,
}

struct Caches {
    parts: Parts,
    lookups: Lookups,
}

impl ClusterReader {
    /// Opens the newest root. It shares the caches of an earlier reader of the same store.
    pub fn newest(records: &Records, earlier: Option<&ClusterReader>) -> Result<ClusterReader> {
        loop {
            let root = Root::get(records)?;
            match ClusterReader::open(records, root.clone(), earlier) {
                // A writer has deleted a table since the root was read.
                Err(Error::Damaged { .. }) if !root.is_newest(records)? => {}
                reader => return reader,
            }
        }
    }

    pub fn open(records: &Records, root: Root, earlier: Option<&Self>) -> Result<ClusterReader> {
        let earlier = earlier.filter(|earlier| earlier.root.identity == root.identity);
        let new = || Arc::new(Caches { parts: Parts::new(), lookups: Lookups::new() });
        let caches = earlier.map_or_else(new, |earlier| earlier.caches.clone());
        let projects = tables::projects(records, &root, earlier.map(|it| &it.catalogue.projects))?;
        Ok(ClusterReader::of(records, root, Catalogue { projects }, caches))
    }

    fn of(records: &Records, root: Root, catalogue: Catalogue, caches: Arc<Caches>) -> Self {
        ClusterReader {
            records: records.clone(),
            rows: Rows::new(records.0.clone(), &root.identity),
            documents: root.segments.iter().map(|segment| &segment.documents).union(),
            segments: root.segments.iter().map(|segment| segment.id).collect(),
            root,
            catalogue,
            unpublished: RoaringBitmap::new(),
            confirmed: Mutex::new(SystemTime::now()),
            max_pages: QUERY_PAGES,
            caches,
        }
    }

    /// Returns a reader for a writer that began in this state, and has added some segments.
    pub fn of_draft(&self, added: &[Arc<Segment>], catalogue: Catalogue) -> ClusterReader {
        let mut root = self.root.clone();
        root.segments.extend_from_slice(added);
        ClusterReader {
            unpublished: added.iter().map(|segment| segment.id).collect(),
            confirmed: Mutex::new(*self.confirmed.lock()),
            max_pages: INDEXER_PAGES,
            ..ClusterReader::of(&self.records, root, catalogue, self.caches.clone())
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
        self.root.segments.iter().filter(|it| !it.documents.is_disjoint(within)).cloned().collect()
    }

    /// Fails if a sweep may have taken rows from under an answer about some documents.
    fn check_not_swept(&self, documents: &RoaringBitmap) -> Result<()> {
        let trusted = self.records.0.timing.grace / TRUSTED_SHARE;
        if self.confirmed.lock().elapsed().is_ok_and(|age| age < trusted)
            || self.confirm_newest()?
        {
            return Ok(());
        }
        // A document is retired only with its segment, or later.
        let kept = Root::get(&self.records)?.ids();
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
        &self.catalogue
    }

    fn all_ids(&self) -> RoaringBitmap {
        self.documents.clone()
    }

    fn postings(&self, keys: &[&[u8]], within: &RoaringBitmap) -> Result<Vec<Vec<Posting>>> {
        let lookup = self.caches.lookups.among(&self.rows, self.holding(within));
        let all = lookup.postings(keys, self.max_pages, || self.check_not_swept(within))?;
        let among = |key| all[key].iter().copied().filter(|it| within.contains(it.id)).collect();
        Ok(keys.iter().map(among).collect())
    }

    fn terms(&self, range: KeyRange, within: &RoaringBitmap, visit: TermVisitor) -> Result<()> {
        let lookup = self.caches.lookups.among(&self.rows, self.holding(within));
        lookup.terms(range, &mut |key, postings| {
            postings.retain(|posting| within.contains(posting.id));
            if postings.is_empty() { ControlFlow::Continue(()) } else { visit(key, postings) }
        })?;
        self.check_not_swept(within)
    }

    fn trigrams(&self, plan: &TrigramPlan, within: &RoaringBitmap) -> Result<RoaringBitmap> {
        let found = plans::select(&self.rows, plan, within & &self.documents)?;
        self.check_not_swept(within).map(|()| found)
    }

    fn part(&self, id: u32, part: Part) -> Result<Bytes> {
        if self.documents.contains(id) {
            let ClusterReader { rows, documents, segments, .. } = self;
            match self.caches.parts.get(&Source { rows, documents, segments }, id, part)? {
                Some(bytes) => return Ok(bytes),
                None => self.check_not_swept(&[id].into())?,
            }
        }
        Err(Error::damaged(format!("document {id}")))
    }

    fn prefetch(&self, ids: &[u32], parts: &[Part]) -> Result<()> {
        self.caches.parts.prefetch(ids, parts);
        Ok(())
    }

    fn size(&self) -> Result<u64> {
        self.rows.size()
    }
}
