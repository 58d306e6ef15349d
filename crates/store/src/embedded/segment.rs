//! One file of documents with their postings. Inside it, a document is known by its ordinal.
//!
//! Numbers of fixed width are little-endian. The sections follow each other:
//!
//! | Section | Holds |
//! |---|---|
//! | data | each document's contents, then its facts |
//! | headers | each document's header |
//! | ids | a u32 for each document, ascending |
//! | ends | three u64 for each document: where its header, contents and facts end in their sections |
//! | pages, page table | see [`super::terms`] |
//! | lists, list table | see [`super::trigrams`] |
//! | footer | a u64 for each section above: where it ends in the file |

use std::fs::File;
use std::ops::Range;
use std::path::Path;

use bytes::Bytes;

use super::root::SegmentEntry;
use super::terms::Pages;
use super::trigrams::Lists;
use crate::{Error, Part, Result};

pub const SECTIONS: usize = 8;
pub const EXTENSION: &str = "segment";

pub struct Segment {
    pub entry: SegmentEntry,
    bytes: Bytes,
    /// All empty if the file is missing or cut short, so that the other segments can be saved.
    sections: [Range<usize>; SECTIONS],
}

impl Segment {
    pub fn open(directory: &Path, entry: SegmentEntry) -> Result<Segment> {
        let path = directory.join(&entry.name);
        let file = File::open(&path).map_err(Error::io("read", &path))?;
        // SAFETY: a segment is never written again once a root or a writer names it.
        #[allow(unsafe_code)]
        let map = unsafe { memmap2::Mmap::map(&file) }.map_err(Error::io("read", &path))?;
        let bytes = Bytes::from_owner(map);
        let is_whole = bytes.len() as u64 == entry.size;
        let sections = sections(&bytes).filter(|_| is_whole).unwrap_or_default();
        Ok(Segment { entry, bytes, sections })
    }

    pub fn lost(entry: SegmentEntry) -> Segment {
        Segment { entry, bytes: Bytes::new(), sections: Default::default() }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn is_sound(&self) -> bool {
        !self.is_lost() && crc32fast::hash(&self.bytes) == self.entry.checksum
    }

    pub fn is_lost(&self) -> bool {
        self.ids().is_empty()
    }

    pub fn damaged(&self) -> Error {
        Error::damaged(&self.entry.name)
    }

    fn section(&self, index: usize) -> &[u8] {
        &self.bytes[self.sections[index].clone()]
    }

    fn ids(&self) -> &[[u8; 4]] {
        self.section(2).as_chunks().0
    }

    pub fn count(&self) -> usize {
        self.ids().len()
    }

    pub fn id(&self, ordinal: usize) -> Option<u32> {
        Some(u32::from_le_bytes(*self.ids().get(ordinal)?)).filter(|id| self.entry.ids.contains(id))
    }

    pub fn ordinal(&self, id: u32) -> Option<usize> {
        self.entry.ids.contains(&id).then_some(())?;
        self.ids().binary_search_by_key(&id, |bytes| u32::from_le_bytes(*bytes)).ok()
    }

    pub fn part(&self, ordinal: usize, part: Part) -> Option<Bytes> {
        Some(self.bytes.slice_ref(self.slice(ordinal, part)?))
    }

    /// The size of a document's contents and facts.
    pub fn data_size(&self, ordinal: usize) -> u64 {
        let size = |part| self.slice(ordinal, part).map_or(0, <[u8]>::len) as u64;
        size(Part::Contents) + size(Part::Facts)
    }

    fn slice(&self, ordinal: usize, part: Part) -> Option<&[u8]> {
        let ends: &[[u8; 8]] = self.section(3).as_chunks().0;
        let end = |index: usize| Some(u64::from_le_bytes(*ends.get(index)?) as usize);
        let before = |index: usize| index.checked_sub(3).map_or(Some(0), end);
        let at = ordinal * 3;
        let (section, range) = match part {
            Part::Header => (1, before(at)?..end(at)?),
            Part::Contents => (0, before(at + 2)?..end(at + 1)?),
            Part::Facts => (0, end(at + 1)?..end(at + 2)?),
        };
        self.section(section).get(range)
    }

    pub fn terms(&self) -> Pages<'_> {
        Pages { pages: self.section(4), table: self.section(5).as_chunks().0 }
    }

    pub fn lists(&self) -> Lists<'_> {
        Lists { lists: self.section(6), table: self.section(7).as_chunks().0, count: self.count() }
    }
}

fn sections(bytes: &[u8]) -> Option<[Range<usize>; SECTIONS]> {
    let (body, footer) = bytes.split_at_checked(bytes.len().checked_sub(SECTIONS * 8)?)?;
    let mut sections: [Range<usize>; SECTIONS] = Default::default();
    let mut start = 0;
    for (section, end) in sections.iter_mut().zip(footer.as_chunks().0) {
        *section = start..u64::from_le_bytes(*end) as usize;
        body.get(section.clone())?;
        start = section.end;
    }
    Some(sections)
}
