//! Writes one segment. Documents go straight to the file; postings wait in memory until the end.

use std::fs::File;
use std::io::Write;

use super::Directory;
use super::root::{SegmentEntry, random};
use super::section::Checksums;
use super::segment::Segment;
use super::terms::PagesWriter;
use super::trigrams::{ListsWriter, TrigramInverter};
use crate::postings::{Inverter, MAX_DOCUMENTS};
use crate::{Document, Result};

const BUFFER_BYTES: usize = 1 << 20;

/// Makes a segment of new documents, and inverts their terms and trigrams.
pub struct Builder {
    file: SegmentFile,
    inverter: Inverter,
    trigrams: TrigramInverter,
}

impl Builder {
    pub fn create(directory: &Directory, name: String) -> Result<Builder> {
        let (file, inverter) = (SegmentFile::create(directory, name)?, Inverter::default());
        Ok(Builder { file, inverter, trigrams: TrigramInverter::default() })
    }

    /// Ids must ascend.
    pub fn add(&mut self, id: u32, document: &Document) -> Result<()> {
        let Document { header, contents, facts, same_data_as, terms, trigrams } = document;
        self.inverter.add(self.file.ids.len() as u16, terms);
        self.trigrams.add(trigrams);
        self.file.add(id, [header, contents, facts].map(Vec::as_slice), same_data_as.unwrap_or(id))
    }

    /// Whether finishing it would take more than `memory` bytes, or it has no ordinals left.
    pub fn is_full(&self, memory: usize) -> bool {
        let needed = self.file.headers.len() + self.inverter.memory() + self.trigrams.memory();
        needed >= memory || self.file.ids.len() == MAX_DOCUMENTS
    }

    pub fn finish(self) -> Result<Segment> {
        let Builder { file, inverter, trigrams } = self;
        let lists = trigrams.finish();
        let mut pages = PagesWriter::default();
        inverter.finish(|key, postings| pages.add(key, postings));
        file.finish(pages, lists)
    }
}

/// Lays out the file of a segment, for a [`Builder`] or for a merge.
pub struct SegmentFile {
    directory: Directory,
    file: File,
    entry: SegmentEntry,
    buffer: Vec<u8>,
    checksums: Checksums,
    headers: Vec<u8>,
    ids: Vec<[u8; 4]>,
    ends: Vec<[u8; 8]>,
    aliases: Vec<[u8; 4]>,
}

impl SegmentFile {
    pub fn create(directory: &Directory, name: String) -> Result<SegmentFile> {
        let seed = random() as u32;
        Ok(SegmentFile {
            directory: directory.clone(),
            file: directory.write(&name, |path| File::create(path))?,
            entry: SegmentEntry { name, size: 0, checksum: None, seed, ids: 0..0 },
            buffer: Vec::new(),
            checksums: Checksums::new(seed),
            headers: Vec::new(),
            ids: Vec::new(),
            ends: Vec::new(),
            aliases: Vec::new(),
        })
    }

    /// Ids must ascend. The data is only written if the document is its own `original`.
    pub fn add(&mut self, id: u32, parts: [&[u8]; 3], original: u32) -> Result<()> {
        let [header, contents, facts] = parts;
        self.entry.ids = if self.ids.is_empty() { id } else { self.entry.ids.start }..id + 1;
        self.ids.push(id.to_le_bytes());
        self.headers.extend_from_slice(header);
        self.ends.push((self.headers.len() as u64).to_le_bytes());
        for data in [contents, facts] {
            if original == id {
                self.checksums.add(data);
                self.write(data)?;
            }
            self.ends.push(self.entry.size.to_le_bytes());
        }
        if original != id {
            self.aliases.extend([id, original].map(u32::to_le_bytes));
        }
        Ok(())
    }

    pub fn finish(mut self, pages: PagesWriter, lists: ListsWriter) -> Result<Segment> {
        let documents =
            [Vec::new(), std::mem::take(&mut self.headers), self.ids.concat(), self.ends.concat()];
        let ([pages, table, prefixes, filter], [lists, list_table]) =
            (pages.finish(), lists.finish());
        let others = [pages, table, lists, list_table, self.aliases.concat(), prefixes, filter];
        let mut footer = Vec::new();
        for section in documents.into_iter().chain(others) {
            self.end_section(&section)?;
            footer.extend(self.entry.size.to_le_bytes());
        }
        self.end_section(&footer)?;
        self.flush()?;
        self.directory.write(&self.entry.name, |_| self.file.sync_all())?;
        Segment::open(&self.directory.path, self.entry)
    }

    /// Writes the last bytes of a section, and its checksums.
    fn end_section(&mut self, bytes: &[u8]) -> Result<()> {
        self.checksums.add(bytes);
        self.write(bytes)?;
        let checksums = self.checksums.end_section();
        self.write(&checksums)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        for piece in bytes.chunks(BUFFER_BYTES) {
            self.buffer.extend_from_slice(piece);
            if self.buffer.len() >= BUFFER_BYTES {
                self.flush()?;
            }
        }
        self.entry.size += bytes.len() as u64;
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        self.directory.write(&self.entry.name, |_| self.file.write_all(&self.buffer))?;
        self.buffer.clear();
        Ok(())
    }
}
