//! Answers from the segments of one root.

use std::io;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use roaring::RoaringBitmap;

use super::root::Root;
use super::segment::Segment;
use super::trigrams;
use crate::postings::decode_postings;
use crate::{
    Bytes, Catalogue, Error, KeyRange, Part, Posting, Reader, Result, TermVisitor, TrigramPlan,
};

#[derive(Clone)]
pub struct EmbeddedReader {
    /// The bytes of the root, by which a newer one is noticed.
    pub text: Vec<u8>,
    pub root: Root,
    pub segments: Vec<Arc<Segment>>,
}

impl EmbeddedReader {
    /// Shares the segments that an earlier reader has open.
    pub fn open(path: &Path, text: Vec<u8>, earlier: Option<&Self>) -> Result<EmbeddedReader> {
        let root = Root::parse(path, &text)?;
        let earlier = earlier.filter(|earlier| earlier.root.identity == root.identity);
        let mut segments = Vec::new();
        for entry in &root.segments {
            let mut open = earlier.iter().flat_map(|earlier| &earlier.segments);
            segments.push(match open.find(|it| it.entry == *entry && !it.is_lost()) {
                Some(segment) => segment.clone(),
                None => Arc::new(match Segment::open(path, entry.clone()) {
                    Err(Error::Io { cause, .. })
                        if cause.kind() == io::ErrorKind::NotFound && Root::text(path)? == text =>
                    {
                        Segment::lost(entry.clone())
                    }
                    segment => segment?,
                }),
            });
        }
        Ok(EmbeddedReader { text, root, segments })
    }

    /// A lost segment, if there is one and the others do not hold all the documents.
    pub fn lost_among(&self, documents: &RoaringBitmap) -> Option<&Segment> {
        let lost = self.segments.iter().find(|segment| segment.is_lost())?;
        let is_missing = |id| self.segments.iter().all(|it| it.ordinal(id).is_none());
        documents.iter().any(is_missing).then_some(lost)
    }

    /// The segments that may hold some of the documents.
    fn holding(&self, within: &RoaringBitmap) -> Result<impl Iterator<Item = &Segment>> {
        if let Some(lost) = self.lost_among(within) {
            return Err(lost.damaged());
        }
        let segments = self.segments.iter().map(Arc::as_ref);
        Ok(segments.filter(|it| within.range(it.entry.ids.clone()).next().is_some()))
    }
}

fn decode(
    segment: &Segment,
    bytes: &[u8],
    within: &RoaringBitmap,
    postings: &mut Vec<Posting>,
) -> Option<()> {
    decode_postings(bytes, |ordinal, usage| {
        let id = segment.id(ordinal)?;
        postings.extend(within.contains(id).then_some(Posting { id, usage }));
        Some(())
    })
}

impl Reader for EmbeddedReader {
    fn identity(&self) -> &str {
        &self.root.identity
    }

    fn catalogue(&self) -> &Catalogue {
        &self.root.catalogue
    }

    fn postings(&self, keys: &[&[u8]], within: &RoaringBitmap) -> Result<Vec<Vec<Posting>>> {
        let mut all = vec![Vec::new(); keys.len()];
        for segment in self.holding(within)? {
            for (&key, postings) in keys.iter().zip(&mut all) {
                let (mut decoded, next_key) = (Some(()), [key, &[0]].concat());
                let scanned = segment.terms().scan(key, Some(&next_key), |_, bytes| {
                    decoded = decode(segment, bytes, within, postings);
                    ControlFlow::Break(())
                });
                scanned.and(decoded).ok_or_else(|| segment.damaged())?;
            }
        }
        // This sort is quick on runs that are in order already.
        all.iter_mut().for_each(|postings| postings.sort());
        Ok(all)
    }

    fn terms(&self, range: KeyRange, within: &RoaringBitmap, visit: TermVisitor) -> Result<()> {
        let (mut postings, mut flow) = (Vec::new(), ControlFlow::Continue(()));
        for segment in self.holding(within)? {
            let mut decoded = Some(());
            let scanned = segment.terms().scan(range.start, Some(range.end), |key, bytes| {
                if (range.accept)(key) {
                    postings.clear();
                    decoded = decoded.and(decode(segment, bytes, within, &mut postings));
                    if !postings.is_empty() {
                        flow = visit(key, &postings);
                    }
                }
                flow
            });
            scanned.and(decoded).ok_or_else(|| segment.damaged())?;
            if flow.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn trigrams(&self, plan: &TrigramPlan, within: &RoaringBitmap) -> Result<RoaringBitmap> {
        let mut found = RoaringBitmap::new();
        for segment in self.holding(within)? {
            let bits = segment.lists().select(plan).ok_or_else(|| segment.damaged())?;
            let ids = trigrams::ordinals(&bits).map_while(|ordinal| segment.id(ordinal));
            found |= RoaringBitmap::from_sorted_iter(ids).map_err(|_| segment.damaged())?;
        }
        Ok(found & within)
    }

    fn part(&self, id: u32, part: Part) -> Result<Bytes> {
        let found = self.segments.iter().find_map(|it| Some((it, it.ordinal(id)?)));
        let (segment, ordinal) = found.ok_or_else(|| Error::damaged(format!("document {id}")))?;
        segment.part(ordinal, part).ok_or_else(|| segment.damaged())
    }

    fn size(&self) -> Result<u64> {
        Ok(self.root.segments.iter().map(|segment| segment.size).sum())
    }
}
