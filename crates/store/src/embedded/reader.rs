//! Answers from the segments of one root.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use roaring::RoaringBitmap;

use super::root::{Root, SegmentEntry, unreadable};
use super::segment::{Sections, Segment};
use super::terms::KeyHash;
use super::trigrams;
use crate::postings::decode_postings;
use crate::{
    Bytes, Catalogue, Error, KeyRange, Part, Posting, Reader, Result, Table, TermVisitor,
    TrigramPlan,
};

#[derive(Clone)]
pub struct EmbeddedReader {
    /// The bytes of the root, by which a newer one is noticed.
    pub text: Arc<[u8]>,
    pub root: Root,
    pub catalogue: Catalogue,
    pub segments: Vec<Arc<Segment>>,
}

impl EmbeddedReader {
    /// Shares the segments and tables that an earlier reader has open.
    pub fn open(path: &Path, text: &[u8], earlier: Option<&Self>) -> Result<EmbeddedReader> {
        let root = Root::parse(path, text)?;
        let earlier = earlier.filter(|earlier| earlier.root.identity == root.identity);
        let known = earlier.iter().flat_map(|earlier| &earlier.segments);
        let known: HashMap<_, _> = known.map(|segment| (&segment.entry.name, segment)).collect();
        let open = |entry: &SegmentEntry| {
            let is_usable = |it: &&&Arc<Segment>| it.entry == *entry && !it.is_lost();
            match known.get(&entry.name).filter(is_usable) {
                Some(&segment) if !segment.is_truncated() => return Ok(segment.clone()),
                _ => {}
            }
            match Segment::open(path, entry.clone()) {
                Err(Error::Io { cause, .. })
                    if cause.kind() == io::ErrorKind::NotFound && Root::text(path)? == text =>
                {
                    Ok(Arc::new(Segment::lost(path, entry.clone())))
                }
                segment => segment.map(Arc::new),
            }
        };
        let segments = root.segments.iter().map(open).collect::<Result<_>>()?;
        let projects = root.catalogue.open(earlier.map(|it| &it.catalogue.projects), |entry| {
            let path = path.join(&entry.name);
            let bytes = fs::read(&path).map_err(|cause| unreadable(&path, cause))?;
            Table::decode(entry, &bytes)
                .ok_or_else(|| unreadable(&path, "it does not match its checksum"))
        })?;
        Ok(EmbeddedReader { text: text.into(), root, catalogue: Catalogue { projects }, segments })
    }

    /// Returns a document's segment and ordinal. Damage to another segment does not matter.
    pub fn find(&self, id: u32) -> Result<(&Arc<Segment>, usize)> {
        let mut damage = None;
        for segment in &self.segments {
            match segment.ordinal(id) {
                Ok(Some(ordinal)) => return Ok((segment, ordinal)),
                Ok(None) => {}
                Err(error) => damage = Some(error),
            }
        }
        Err(damage.unwrap_or_else(|| Error::damaged(format!("document {id}"))))
    }

    /// Whether a segment that cannot be read may hold some documents, as no other one does.
    pub fn may_have_lost(&self, segment: &Segment, documents: &RoaringBitmap) -> bool {
        documents.range(segment.entry.ids.clone()).any(|id| self.find(id).is_err())
    }

    /// Adds to some documents those that hold their data.
    pub fn with_originals(&self, mut documents: RoaringBitmap) -> Result<RoaringBitmap> {
        let mut originals = RoaringBitmap::new();
        let overlaps = |it: &Segment| documents.range(it.entry.ids.clone()).next().is_some();
        // The aliases of a segment that cannot be read at all are lost with it.
        for segment in self.segments.iter().filter(|it| overlaps(it) && it.read(Some).is_ok()) {
            let aliases = segment.read(Sections::aliases)?;
            originals.extend(aliases.filter(|it| documents.contains(it.0)).map(|it| it.1));
        }
        documents |= originals;
        Ok(documents)
    }

    /// Returns the segments that may hold some of the documents.
    fn holding(&self, within: &RoaringBitmap) -> Result<Vec<&Segment>> {
        let mut holding = Vec::new();
        for segment in &self.segments {
            if within.range(segment.entry.ids.clone()).next().is_none() {
                continue;
            }
            match segment.read(Some) {
                Ok(_) => holding.push(&**segment),
                Err(error) if self.may_have_lost(segment, within) => return Err(error),
                Err(_) => {}
            }
        }
        Ok(holding)
    }
}

fn decode(
    sections: &Sections,
    bytes: &[u8],
    within: &RoaringBitmap,
    postings: &mut Vec<Posting>,
) -> Option<()> {
    let ids = sections.ids()?;
    // For a long list, one test of the segment's whole range often spares that of each document.
    const LONG_BYTES: usize = 256;
    let [first, last] = [ids.first()?, ids.last()?].map(|id| u32::from_le_bytes(*id));
    let has_all = bytes.len() > LONG_BYTES && within.contains_range(first..=last);
    decode_postings(bytes, |ordinal, usage| {
        let id = u32::from_le_bytes(*ids.get(ordinal)?);
        if has_all || within.contains(id) {
            postings.push(Posting { id, usage });
        }
        Some(())
    })
}

impl Reader for EmbeddedReader {
    fn identity(&self) -> &str {
        &self.root.identity
    }

    fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    fn all_ids(&self) -> RoaringBitmap {
        let mut ids = RoaringBitmap::new();
        ids.insert_range(..self.segments.iter().map(|it| it.entry.ids.end).max().unwrap_or(0));
        ids
    }

    fn postings(&self, keys: &[&[u8]], within: &RoaringBitmap) -> Result<Vec<Vec<Posting>>> {
        let (mut all, segments) = (vec![Vec::new(); keys.len()], self.holding(within)?);
        for (&key, postings) in keys.iter().zip(&mut all) {
            let (next_key, hash) = ([key, &[0]].concat(), KeyHash::of(key));
            for segment in &segments {
                segment.read(|sections| {
                    if !sections.terms().may_have(hash)? {
                        return Some(());
                    }
                    let mut decoded = Some(());
                    sections.terms().scan((key, &next_key), |_, bytes| {
                        decoded = decode(sections, bytes, within, postings);
                        ControlFlow::Break(())
                    })?;
                    decoded
                })?;
            }
            // This sort is quick on runs that are in order already.
            postings.sort();
        }
        Ok(all)
    }

    fn terms(&self, range: KeyRange, within: &RoaringBitmap, visit: TermVisitor) -> Result<()> {
        let (mut postings, mut flow) = (Vec::new(), ControlFlow::Continue(()));
        for segment in self.holding(within)? {
            segment.read(|sections| {
                let mut decoded = Some(());
                sections.terms().scan((range.start, range.end), |key, bytes| {
                    if (range.accept)(key) {
                        postings.clear();
                        decoded = decoded.and(decode(sections, bytes, within, &mut postings));
                        if !postings.is_empty() {
                            flow = visit(key, &postings);
                        }
                    }
                    flow
                })?;
                decoded
            })?;
            if flow.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn trigrams(&self, plan: &TrigramPlan, within: &RoaringBitmap) -> Result<RoaringBitmap> {
        let mut found = RoaringBitmap::new();
        for segment in self.holding(within)? {
            found |= segment.read(|sections| {
                let (bits, ids) = (sections.lists().select(plan)?, sections.ids()?);
                let ids = trigrams::ordinals(&bits).map_while(|ordinal| ids.get(ordinal));
                RoaringBitmap::from_sorted_iter(ids.map(|id| u32::from_le_bytes(*id))).ok()
            })?;
        }
        Ok(found & within)
    }

    fn part(&self, id: u32, part: Part) -> Result<Bytes> {
        let (segment, ordinal) = self.find(id)?;
        let bytes = segment.read(|it| it.part(ordinal, part))?;
        if part == Part::Header || !bytes.is_empty() {
            return Ok(bytes);
        }
        let (segment, ordinal) = self.find(segment.read(|it| it.original_of(id))?)?;
        segment.read(|it| it.part(ordinal, part))
    }

    fn release_memory(&self) {
        self.segments.iter().for_each(|segment| segment.release_pages());
    }

    fn size(&self) -> Result<u64> {
        Ok(self.root.segments.iter().map(|segment| segment.size).sum())
    }
}
