//! Lets the many snapshots of one question share a lookup.
//!
//! Small projects share segments, so looking a common word up in each of them would decode the
//! same long list thousands of times, or send a cluster a request for each. Once a few snapshots
//! have asked the same thing, it is looked up among all documents, and each takes its part of that.

use std::hash::Hash;
use std::ops::ControlFlow;
use std::sync::Arc;

use roaring::RoaringBitmap;
use symtrail_cache::SizedCache;
use symtrail_store::{
    Bytes, Catalogue, KeyRange, Part, Posting, Reader, Result, TermVisitor, TrigramPlan,
};

/// How often a lookup is made for one snapshot alone, before it is made for all.
const LOOKUPS_BEFORE_SHARING: u32 = 8;

/// A range of keys with more postings than this is not held in memory.
const MAX_RANGE_POSTINGS: usize = 2 << 20;

pub struct SharedLookups {
    below: Arc<dyn Reader>,
    postings: Memo<Vec<u8>, Vec<Posting>>,
    ranges: Memo<(Vec<u8>, Vec<u8>), RangePostings>,
    plans: Memo<TrigramPlan, RoaringBitmap>,
}

type Memo<K, V> = SizedCache<K, Lookup<V>>;

#[derive(Clone)]
enum Lookup<V> {
    Counted(u32),
    Shared(Arc<V>),
    /// Its answer for all documents is too large, or cannot be read.
    Unshared,
}

#[derive(Clone, Default)]
struct RangePostings {
    keys: Vec<Box<[u8]>>,
    /// By ascending id, each with the number of its key.
    postings: Vec<(Posting, u32)>,
}

impl<V> Lookup<V> {
    fn weight(&self, weigh: impl Fn(&V) -> usize) -> usize {
        if let Lookup::Shared(value) = self { weigh(value) } else { 0 }
    }
}

/// Returns the answer for all documents, once it has been asked for often enough.
fn shared<K: Eq + Hash, V: Clone>(
    memo: &Memo<K, V>,
    key: K,
    look_up: impl FnOnce() -> Option<V>,
) -> Option<Arc<V>> {
    let next = match memo.get(&key).unwrap_or(Lookup::Counted(0)) {
        Lookup::Shared(value) => return Some(value),
        Lookup::Unshared => return None,
        Lookup::Counted(count) if count < LOOKUPS_BEFORE_SHARING => Lookup::Counted(count + 1),
        Lookup::Counted(_) => look_up().map_or(Lookup::Unshared, |it| Lookup::Shared(it.into())),
    };
    if let Lookup::Shared(value) = memo.insert(key, next) { Some(value) } else { None }
}

/// Returns those of some items, in order of id, whose ids are in a set. It skips ahead in both, so
/// it costs little if either is small.
fn among<T: Copy>(mut items: &[T], id: impl Fn(&T) -> u32, within: &RoaringBitmap) -> Vec<T> {
    let (mut found, mut ids) = (Vec::new(), within.iter());
    while let Some(first) = items.first() {
        ids.advance_to(id(first));
        let Some(wanted) = ids.next() else { break };
        items = &items[items.partition_point(|item| id(item) < wanted)..];
        let (equal, rest) = items.split_at(items.iter().take_while(|it| id(it) == wanted).count());
        found.extend_from_slice(equal);
        items = rest;
    }
    found
}

impl SharedLookups {
    pub fn new(below: Arc<dyn Reader>) -> SharedLookups {
        SharedLookups {
            below,
            postings: Memo::new(128, |it| {
                it.weight(|postings: &Vec<_>| size_of_val(&postings[..]))
            }),
            ranges: Memo::new(256, |it| {
                it.weight(|it: &RangePostings| size_of_val(&it.postings[..]) + it.keys.len() * 48)
            }),
            plans: Memo::new(32, |it| it.weight(RoaringBitmap::serialized_size)),
        }
    }

    fn whole_range(&self, range: KeyRange) -> Option<RangePostings> {
        let (mut all, range) = (RangePostings::default(), KeyRange { accept: &|_| true, ..range });
        let mut add = |key: &[u8], postings: &[Posting]| {
            all.postings.extend(postings.iter().map(|&posting| (posting, all.keys.len() as u32)));
            all.keys.push(key.into());
            match all.postings.len() > MAX_RANGE_POSTINGS {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        };
        self.below.terms(range, &self.all_ids(), &mut add).ok()?;
        all.postings.sort();
        (all.postings.len() <= MAX_RANGE_POSTINGS).then_some(all)
    }
}

impl Reader for SharedLookups {
    fn identity(&self) -> &str {
        self.below.identity()
    }

    fn catalogue(&self) -> &Catalogue {
        self.below.catalogue()
    }

    fn all_ids(&self) -> RoaringBitmap {
        self.below.all_ids()
    }

    fn postings(&self, keys: &[&[u8]], within: &RoaringBitmap) -> Result<Vec<Vec<Posting>>> {
        // A resolver asks for many keys at once, and those differ from project to project.
        let [key] = keys else { return self.below.postings(keys, within) };
        let look_up = || self.below.postings(keys, &self.all_ids()).ok()?.pop();
        match shared(&self.postings, key.to_vec(), look_up) {
            Some(all) => Ok(vec![among(&all, |posting| posting.id, within)]),
            None => self.below.postings(keys, within),
        }
    }

    fn terms(&self, range: KeyRange, within: &RoaringBitmap, visit: TermVisitor) -> Result<()> {
        let bounds = (range.start.to_vec(), range.end.to_vec());
        let Some(all) = shared(&self.ranges, bounds, || self.whole_range(range)) else {
            return self.below.terms(range, within, visit);
        };
        let mut own = among(&all.postings, |(posting, _)| posting.id, within);
        own.sort_by_key(|&(_, key)| key);
        for same in own.chunk_by(|a, b| a.1 == b.1) {
            let (key, postings) = (&all.keys[same[0].1 as usize], same.iter().map(|it| it.0));
            if (range.accept)(key) && visit(key, &Vec::from_iter(postings)).is_break() {
                break;
            }
        }
        Ok(())
    }

    fn trigrams(&self, plan: &TrigramPlan, within: &RoaringBitmap) -> Result<RoaringBitmap> {
        let look_up = || self.below.trigrams(plan, &self.all_ids()).ok();
        match shared(&self.plans, plan.clone(), look_up) {
            Some(all) => Ok(within & &*all),
            None => self.below.trigrams(plan, within),
        }
    }

    fn part(&self, id: u32, part: Part) -> Result<Bytes> {
        self.below.part(id, part)
    }

    fn prefetch(&self, ids: &[u32], parts: &[Part]) -> Result<()> {
        self.below.prefetch(ids, parts)
    }

    fn size(&self) -> Result<u64> {
        self.below.size()
    }
}
