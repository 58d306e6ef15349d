//! One file of documents with their postings. Inside it, a document is known by its ordinal.
//!
//! Numbers of fixed width are little-endian. These sections follow each other, each with its
//! checksums (see [`super::section`]):
//!
//! | Section | Holds |
//! |---|---|
//! | data | each document's contents, then its facts |
//! | headers | each document's header |
//! | ids | a u32 for each document, ascending |
//! | ends | three u64 for each document: where its header, contents and facts end in their sections |
//! | pages, page table | see [`super::terms`] |
//! | lists, list table | see [`super::trigrams`] |
//! | aliases | two u32 for each document that has no data of its own, ascending: its id, and the id of the document with its data |
//! | prefixes, filter | see [`super::terms`] |
//! | footer | a u64 for each section above: where it ends in the file |
//!
//! A segment of format 1 ends with the list table, and has no checksums. Its entry in the root has a checksum of
//! the whole file, which is checked before anything is read.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use memmap2::Mmap;

use super::root::SegmentEntry;
use super::section::Section;
use super::terms::Pages;
use super::trigrams::Lists;
use crate::{Error, Part, Result};

const SECTIONS: usize = 11;
const SECTIONS_IN_FORMAT_1: usize = 8;
pub const EXTENSION: &str = "segment";

pub struct Segment {
    pub entry: SegmentEntry,
    path: PathBuf,
    /// Empty if the file is missing or has the wrong size. The other segments can still be read.
    bytes: Bytes,
    /// What `bytes` lies in.
    map: Option<Arc<Mmap>>,
    /// Found at the first use. `None` if the file is lost, or too damaged to be read at all.
    sections: OnceLock<Option<Sections>>,
}

struct SharedMap(Arc<Mmap>);

impl AsRef<[u8]> for SharedMap {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// The methods return `None` where the bytes are damaged.
pub struct Sections {
    all: [Section; SECTIONS],
}

impl Segment {
    pub fn open(directory: &Path, entry: SegmentEntry) -> Result<Segment> {
        let path = directory.join(&entry.name);
        let file = File::open(&path).map_err(Error::io("read", &path))?;
        // SAFETY: symtrail never writes to a segment again once a root or a writer names it.
        #[allow(unsafe_code)]
        let map = unsafe { Mmap::map(&file) }.map_err(Error::io("read", &path))?;
        let map = (map.len() as u64 == entry.size).then(|| Arc::new(map));
        let bytes = map.clone().map(SharedMap).map_or_else(Bytes::new, Bytes::from_owner);
        Ok(Segment { entry, path, bytes, map, sections: OnceLock::new() })
    }

    /// Takes the pages that have been read out of the process's memory. They stay in the page cache.
    pub fn release_pages(&self) {
        #[cfg(unix)]
        if let Some(map) = &self.map {
            // SAFETY: the mapping is shared and never written, so a page is read again as it was.
            #[allow(unsafe_code)]
            unsafe { map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) }.ok();
        }
    }

    pub fn lost(directory: &Path, entry: SegmentEntry) -> Segment {
        let path = directory.join(&entry.name);
        Segment { entry, path, bytes: Bytes::new(), map: None, sections: OnceLock::new() }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn is_lost(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Whether the file has been cut short since it was mapped, so that reading it would fault.
    pub fn is_truncated(&self) -> bool {
        !self.is_lost() && self.path.metadata().is_ok_and(|now| now.len() < self.entry.size)
    }

    /// Checks every byte afresh, whatever earlier reads have found.
    pub fn is_sound(&self) -> bool {
        let sections = Sections::find(&self.bytes, &self.entry);
        sections.is_some_and(|it| it.all.iter().all(|section| section.all().is_some()))
    }

    pub fn damaged(&self) -> Error {
        Error::damaged(self.path.display().to_string())
    }

    /// Reads from the sections, and names the file if that fails.
    pub fn read<'a, T>(&'a self, read: impl FnOnce(&'a Sections) -> Option<T>) -> Result<T> {
        let sections = self.sections.get_or_init(|| Sections::find(&self.bytes, &self.entry));
        sections.as_ref().and_then(read).ok_or_else(|| self.damaged())
    }

    pub fn ordinal(&self, id: u32) -> Result<Option<usize>> {
        if !self.entry.ids.contains(&id) {
            return Ok(None);
        }
        let ids = self.read(Sections::ids)?;
        Ok(ids.binary_search_by_key(&id, |bytes| u32::from_le_bytes(*bytes)).ok())
    }
}

impl Sections {
    fn find(bytes: &Bytes, entry: &SegmentEntry) -> Option<Sections> {
        let section = |range: Range<usize>| {
            let stored = bytes.get(range.clone()).map(|_| bytes.slice(range))?;
            match entry.checksum {
                Some(_) => Some(Section::unchecked(stored)),
                None => Section::new(stored, entry.seed),
            }
        };
        let footer_size = match entry.checksum {
            Some(checksum) => {
                (crc32fast::hash(bytes) == checksum).then_some(SECTIONS_IN_FORMAT_1 * 8)?
            }
            None => Section::stored_size(SECTIONS * 8),
        };
        let footer = section(bytes.len().checked_sub(footer_size)?..bytes.len())?;
        let (mut all, mut start) = (<[Section; SECTIONS]>::default(), 0);
        for (slot, end) in all.iter_mut().zip(footer.all()?.as_chunks().0) {
            let end = u64::from_le_bytes(*end) as usize;
            *slot = section(std::mem::replace(&mut start, end)..end)?;
        }
        Some(Sections { all })
    }

    pub fn count(&self) -> usize {
        self.all[2].len() / 4
    }

    pub fn ids(&self) -> Option<&[[u8; 4]]> {
        Some(self.all[2].all()?.as_chunks().0)
    }

    pub fn part(&self, ordinal: usize, part: Part) -> Option<Bytes> {
        self.all[usize::from(part == Part::Header)].shared(self.range(ordinal, part)?)
    }

    /// Returns about how many bytes a document takes, apart from its postings.
    pub fn document_size(&self, ordinal: usize) -> u64 {
        const FIXED_BYTES: u64 = 32;
        let size = |part| self.range(ordinal, part).map_or(0, |range| range.len() as u64);
        FIXED_BYTES + size(Part::Header) + size(Part::Contents) + size(Part::Facts)
    }

    fn range(&self, ordinal: usize, part: Part) -> Option<Range<usize>> {
        let end = |index: usize| Some(u64::from_le_bytes(self.all[3].item(index)?) as usize);
        let before = |index: usize| index.checked_sub(3).map_or(Some(0), end);
        let at = ordinal * 3;
        Some(match part {
            Part::Header => before(at)?..end(at)?,
            Part::Contents => before(at + 2)?..end(at + 1)?,
            Part::Facts => end(at + 1)?..end(at + 2)?,
        })
    }

    /// Lists the id of each alias, with the id of the document that holds its data.
    pub fn aliases(&self) -> Option<impl Iterator<Item = (u32, u32)>> {
        Some(self.all[8].all()?.as_chunks().0.iter().map(pair))
    }

    /// Returns the id of the document that holds an alias's data, or else the document's own.
    pub fn original_of(&self, id: u32) -> Option<u32> {
        let aliases = self.all[8].all()?.as_chunks().0;
        let found = aliases.binary_search_by_key(&id, |it| pair(it).0);
        Some(found.map_or(id, |at| pair(&aliases[at]).1))
    }

    pub fn terms(&self) -> Pages<'_> {
        let (prefixes, filter) = (&self.all[9], &self.all[10]);
        Pages { pages: &self.all[4], table: &self.all[5], prefixes, filter }
    }

    pub fn lists(&self) -> Lists<'_> {
        Lists { lists: &self.all[6], table: &self.all[7], count: self.count() }
    }
}

/// Splits two little-endian u32.
pub fn pair(bytes: &[u8; 8]) -> (u32, u32) {
    let both = u64::from_le_bytes(*bytes);
    (both as u32, (both >> 32) as u32)
}
