//! Writes some documents of some segments as one new segment.
//!
//! Their keys and trigrams are in order already, so they are merged without being inverted again.
//! Every byte that is copied is checked first, so damage never gets a good checksum.

use std::borrow::Cow;
use std::sync::Arc;

use super::Directory;
use super::builder::SegmentFile;
use super::segment::{Sections, Segment};
use super::terms::{Pages, PagesWriter};
use super::trigrams::ListsWriter;
use crate::postings::{decode_postings, take_term};
use crate::{Part, Result};

struct Input<'a> {
    segment: &'a Segment,
    /// The new ordinal of each of its documents that is kept.
    ordinals: Vec<Option<u16>>,
}

/// No more documents may be kept than one segment holds. Returns `None` if there are none.
pub fn merge(
    directory: &Directory,
    name: String,
    segments: &[Arc<Segment>],
    is_kept: impl Fn(u32) -> bool,
) -> Result<Option<Segment>> {
    let (mut inputs, mut kept) = (Vec::new(), Vec::new());
    for (input, segment) in segments.iter().enumerate() {
        let ids = segment.read(Sections::ids)?;
        inputs.push(Input { segment, ordinals: vec![None; ids.len()] });
        let all = ids.iter().enumerate().map(|(at, id)| (u32::from_le_bytes(*id), input, at));
        kept.extend(all.filter(|&(id, ..)| is_kept(id)));
    }
    if kept.is_empty() {
        return Ok(None);
    }
    kept.sort();
    let mut file = SegmentFile::create(directory, name)?;
    for (new, &(id, input, old)) in kept.iter().enumerate() {
        let Input { segment, ordinals } = &mut inputs[input];
        ordinals[old] = Some(u16::try_from(new).expect("the documents fit in one segment"));
        let part = |part| segment.read(|it| it.part(old, part));
        let parts = [part(Part::Header)?, part(Part::Contents)?, part(Part::Facts)?];
        file.add(id, parts.each_ref().map(|it| &it[..]), segment.read(|it| it.original_of(id))?)?;
    }
    file.finish(merge_terms(&inputs)?, merge_trigrams(&inputs, kept.len())?).map(Some)
}

/// Walks through the keys of one segment.
struct TermCursor<'a> {
    pages: Pages<'a>,
    next_page: usize,
    page: Cow<'a, [u8]>,
    /// Where the next term starts in the page.
    offset: usize,
    key: Vec<u8>,
    /// The current key's postings end at `offset`, and have this size.
    postings_size: usize,
}

impl<'a> TermCursor<'a> {
    fn new(pages: Pages<'a>) -> TermCursor<'a> {
        let (page, key) = Default::default();
        TermCursor { pages, next_page: 0, page, offset: 0, key, postings_size: 0 }
    }

    /// Returns whether there was another key, or `None` where the bytes are damaged.
    fn advance(&mut self) -> Option<bool> {
        while self.offset == self.page.len() {
            if self.next_page == self.pages.count() {
                return Some(false);
            }
            (self.page, self.offset) = (self.pages.unpacked(self.next_page)?, 0);
            self.next_page += 1;
        }
        let mut rest = &self.page[self.offset..];
        let (shared, suffix, postings) = take_term(&mut rest)?;
        self.key.truncate(shared);
        self.key.extend_from_slice(suffix);
        (self.offset, self.postings_size) = (self.page.len() - rest.len(), postings.len());
        Some(true)
    }

    fn postings(&self) -> &[u8] {
        &self.page[self.offset - self.postings_size..self.offset]
    }
}

/// A merge has few inputs, so the least key is found by looking at each.
fn merge_terms(inputs: &[Input]) -> Result<PagesWriter> {
    let mut cursors = Vec::new();
    for input in inputs {
        let mut cursor = TermCursor::new(input.segment.read(|it| Some(it.terms()))?);
        if input.segment.read(|_| cursor.advance())? {
            cursors.push((input, cursor));
        }
    }
    let (mut pages, mut key, mut postings) = (PagesWriter::default(), Vec::new(), Vec::new());
    while let Some(least) = cursors.iter().map(|(_, cursor)| &cursor.key).min() {
        key.clone_from(least);
        postings.clear();
        for number in (0..cursors.len()).rev() {
            let (input, cursor) = &mut cursors[number];
            if cursor.key != key {
                continue;
            }
            let has_more = input.segment.read(|_| {
                decode_postings(cursor.postings(), |old, usage| {
                    postings.extend(input.ordinals.get(old)?.map(|new| (new, usage)));
                    Some(())
                })?;
                cursor.advance()
            })?;
            if !has_more {
                cursors.remove(number);
            }
        }
        if !postings.is_empty() {
            postings.sort();
            pages.add(&key, &postings);
        }
    }
    Ok(pages)
}

fn merge_trigrams(inputs: &[Input], documents: usize) -> Result<ListsWriter> {
    let mut rows = Vec::new();
    for (number, input) in inputs.iter().enumerate() {
        let trigrams = input.segment.read(|it| it.lists().trigrams())?;
        rows.extend(trigrams.enumerate().map(|(row, trigram)| (trigram, number, row)));
    }
    // This sort is quick on runs that are in order already.
    rows.sort();
    let (mut lists, mut ordinals) = (ListsWriter::new(documents), Vec::new());
    for same in rows.chunk_by(|a, b| a.0 == b.0) {
        ordinals.clear();
        for &(_, number, row) in same {
            let input = &inputs[number];
            let keep = |old: usize| input.ordinals.get(old).map(|new| ordinals.extend(*new));
            input.segment.read(|it| it.lists().visit(row, keep))?;
        }
        if !ordinals.is_empty() {
            ordinals.sort();
            lists.add(same[0].0, &ordinals);
        }
    }
    Ok(lists)
}
