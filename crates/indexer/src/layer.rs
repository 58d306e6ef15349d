//! Documents in memory, in front of those of a store.

use std::collections::BTreeMap;
use std::ops::{Bound, ControlFlow};
use std::sync::Arc;

use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use symtrail_store::{
    Bytes, Catalogue, Document, KeyRange, Part, Posting, Reader, Result, TermVisitor, TrigramPlan,
};

#[derive(Clone, Default)]
pub struct Layer {
    ids: RoaringBitmap,
    parts: FxHashMap<(u32, Part), Bytes>,
    postings: BTreeMap<Vec<u8>, Vec<Posting>>,
    trigrams: Vec<(u32, RoaringBitmap)>,
}

impl Layer {
    /// Hides the store's document of an id. Without one, it takes an id that no store reaches.
    pub fn put(&mut self, id: Option<u32>, document: Document) -> u32 {
        // The very last id stands for the standard library.
        let id = id.unwrap_or(u32::MAX - 1 - self.ids.len() as u32);
        self.ids.insert(id);
        for (key, usage) in document.terms.iter() {
            self.postings.entry(key.to_vec()).or_default().push(Posting { id, usage });
        }
        self.trigrams.push((id, document.trigrams.into_iter().collect()));
        self.parts.insert((id, Part::Header), document.header.into());
        self.parts.insert((id, Part::Contents), document.contents.into());
        self.parts.insert((id, Part::Facts), document.facts.into());
        id
    }
}

pub struct Layered {
    pub below: Arc<dyn Reader>,
    pub layer: Arc<Layer>,
}

fn among(postings: &[Posting], within: &RoaringBitmap) -> Vec<Posting> {
    itertools::sorted(postings.iter().copied().filter(|it| within.contains(it.id))).collect()
}

fn satisfies(trigrams: &RoaringBitmap, plan: &TrigramPlan) -> bool {
    match plan {
        TrigramPlan::Trigram(trigram) => trigrams.contains(*trigram),
        TrigramPlan::All(parts) => parts.iter().all(|part| satisfies(trigrams, part)),
        TrigramPlan::Any(parts) => parts.iter().any(|part| satisfies(trigrams, part)),
    }
}

impl Reader for Layered {
    fn identity(&self) -> &str {
        self.below.identity()
    }

    fn catalogue(&self) -> &Catalogue {
        self.below.catalogue()
    }

    fn all_ids(&self) -> RoaringBitmap {
        self.below.all_ids() | &self.layer.ids
    }

    fn postings(&self, keys: &[&[u8]], within: &RoaringBitmap) -> Result<Vec<Vec<Posting>>> {
        let mut found = self.below.postings(keys, within)?;
        for (key, postings) in keys.iter().zip(&mut found) {
            postings.retain(|posting| !self.layer.ids.contains(posting.id));
            if let Some(own) = self.layer.postings.get(*key) {
                postings.extend(among(own, within));
                postings.sort();
            }
        }
        Ok(found)
    }

    fn terms(&self, range: KeyRange, within: &RoaringBitmap, visit: TermVisitor) -> Result<()> {
        let later =
            self.layer.postings.range::<[u8], _>((Bound::Included(range.start), Bound::Unbounded));
        let own = later.take_while(|(key, _)| key[..] < *range.end);
        let flow = own.filter(|(key, _)| (range.accept)(key)).try_for_each(|(key, postings)| {
            let postings = among(postings, within);
            if postings.is_empty() { ControlFlow::Continue(()) } else { visit(key, &postings) }
        });
        match flow {
            ControlFlow::Continue(()) => {
                self.below.terms(range, &(within - &self.layer.ids), visit)
            }
            ControlFlow::Break(()) => Ok(()),
        }
    }

    fn trigrams(&self, plan: &TrigramPlan, within: &RoaringBitmap) -> Result<RoaringBitmap> {
        let mut found = self.below.trigrams(plan, &(within - &self.layer.ids))?;
        let own = self.layer.trigrams.iter().filter(|(id, _)| within.contains(*id));
        found.extend(own.filter(|(_, trigrams)| satisfies(trigrams, plan)).map(|(id, _)| *id));
        Ok(found)
    }

    fn part(&self, id: u32, part: Part) -> Result<Bytes> {
        self.layer.parts.get(&(id, part)).cloned().map_or_else(|| self.below.part(id, part), Ok)
    }

    fn prefetch(&self, ids: &[u32], parts: &[Part]) -> Result<()> {
        let stored = ids.iter().copied().filter(|id| !self.layer.ids.contains(*id));
        self.below.prefetch(&stored.collect::<Vec<_>>(), parts)
    }

    fn size(&self) -> Result<u64> {
        self.below.size()
    }
}
