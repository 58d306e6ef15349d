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
use crate::plans;
use crate::records::Records;
use crate::root::{Holding, Root, Segment};
use crate::rows::Rows;

/// The part of the grace for which a root is trusted. The rest allows for clocks that differ.
const TRUSTED_SHARE: u32 = 6;

pub struct ClusterReader {
    pub records: Records,
    pub rows: Rows,
    pub root: Root,
    documents: RoaringBitmap,
    segments: RoaringBitmap,
    /// The ids of a writer's own segments, which no published root names yet.
    unpublished: RoaringBitmap,
    /// When the root was last known to be the newest.
    confirmed: Mutex<SystemTime>,
    most_pages: u64,
    caches: Arc<Caches>,
}

struct Caches {
    parts: Parts,
    lookups: Lookups,
}

impl ClusterReader {
    /// Shares the caches of an earlier reader of the same store.
    pub fn open(records: &Records, root: Root, earlier: Option<&ClusterReader>) -> ClusterReader {
        let caches = match earlier.filter(|earlier| earlier.root.identity == root.identity) {
            Some(earlier) => earlier.caches.clone(),
            None => Arc::new(Caches { parts: Parts::new(), lookups: Lookups::new() }),
        };
        ClusterReader {
            records: records.clone(),
            rows: Rows::new(records.0.clone(), &root.identity),
            documents: root.segments().map(|segment| &segment.documents).union(),
            segments: root.segments().map(|segment| segment.id).collect(),
            root,
            unpublished: RoaringBitmap::new(),
            confirmed: Mutex::new(SystemTime::now()),
            most_pages: QUERY_PAGES,
            caches,
        }
    }

    /// A reader of a writer's draft of this reader's root.
    pub fn of_draft(&self, draft: Root) -> ClusterReader {
        let segments: RoaringBitmap = draft.segments().map(|segment| segment.id).collect();
        ClusterReader {
            unpublished: segments - &self.segments,
            confirmed: Mutex::new(*self.confirmed.lock()),
            most_pages: INDEXER_PAGES,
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
        let lookup = self.caches.lookups.among(&self.rows, self.holding(within));
        let all = lookup.postings(keys, self.most_pages, || self.vouch_for(within))?;
        let among = |key| all[key].iter().copied().filter(|it| within.contains(it.id)).collect();
        Ok(keys.iter().map(among).collect())
    }

    fn terms(&self, range: KeyRange, within: &RoaringBitmap, visit: TermVisitor) -> Result<()> {
        let lookup = self.caches.lookups.among(&self.rows, self.holding(within));
        lookup.terms(range, &mut |key, postings| {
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
            let ClusterReader { rows, documents, segments, .. } = self;
            match self.caches.parts.get(&Source { rows, documents, segments }, id, part)? {
                Some(bytes) => return Ok(bytes),
                None => self.vouch_for(&[id].into())?,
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
