//! Writes one segment. Documents go straight to the file; postings wait in memory until the end.

use std::fs::File;
use std::io::Write;

use super::root::SegmentEntry;
use super::{Directory, terms, trigrams};
use crate::postings::{Inverter, MAX_DOCUMENTS};
use crate::{Document, Result};

const BUFFER: usize = 1 << 20;

pub struct Builder {
    output: Output,
    headers: Vec<u8>,
    ids: Vec<u32>,
    ends: Vec<u64>,
    inverter: Inverter,
    trigrams: Vec<u32>,
    trigram_ends: Vec<usize>,
}

impl Builder {
    pub fn create(directory: &Directory, name: String) -> Result<Builder> {
        let file = directory.write(&name, |path| File::create(path))?;
        let entry = SegmentEntry { name, size: 0, checksum: 0, ids: 0..0 };
        Ok(Builder {
            output: Output { directory: directory.clone(), file, entry, buffer: Vec::new() },
            headers: Vec::new(),
            ids: Vec::new(),
            ends: Vec::new(),
            inverter: Inverter::default(),
            trigrams: Vec::new(),
            trigram_ends: Vec::new(),
        })
    }

    /// Ids must ascend.
    pub fn add(&mut self, id: u32, document: &Document) -> Result<()> {
        let ordinal = self.ids.len() as u16;
        self.ids.push(id);
        self.output.entry.ids = self.ids[0]..id + 1;
        self.headers.extend_from_slice(&document.header);
        self.ends.push(self.headers.len() as u64);
        self.ends.push(self.output.write(&document.contents)?);
        self.ends.push(self.output.write(&document.facts)?);
        self.inverter.add(ordinal, &document.terms);
        self.trigrams.extend_from_slice(&document.trigrams);
        self.trigram_ends.push(self.trigrams.len());
        Ok(())
    }

    /// Whether finishing it would take more than `memory` bytes, or it has no ordinals left.
    pub fn is_full(&self, memory: usize) -> bool {
        let needed = self.headers.len() + self.inverter.memory() + self.trigrams.len() * 7;
        needed >= memory || self.ids.len() == MAX_DOCUMENTS
    }

    pub fn finish(self) -> Result<SegmentEntry> {
        let Builder { mut output, inverter, trigrams, .. } = self;
        let (lists, table) = trigrams::encode(&trigrams, &self.trigram_ends);
        drop(trigrams);
        let (pages, page_table) = terms::encode(inverter);

        let ids: Vec<u8> = self.ids.iter().flat_map(|id| id.to_le_bytes()).collect();
        let ends: Vec<u8> = self.ends.iter().flat_map(|end| end.to_le_bytes()).collect();
        let mut footer = Vec::new();
        for section in [Vec::new(), self.headers, ids, ends, pages, page_table, lists, table] {
            footer.extend(output.write(&section)?.to_le_bytes());
        }
        output.write(&footer)?;
        output.finish()
    }
}

struct Output {
    directory: Directory,
    file: File,
    entry: SegmentEntry,
    buffer: Vec<u8>,
}

impl Output {
    /// Returns the offset at which the bytes end.
    fn write(&mut self, bytes: &[u8]) -> Result<u64> {
        for piece in bytes.chunks(BUFFER) {
            self.buffer.extend_from_slice(piece);
            if self.buffer.len() >= BUFFER {
                self.flush()?;
            }
        }
        self.entry.size += bytes.len() as u64;
        Ok(self.entry.size)
    }

    fn flush(&mut self) -> Result<()> {
        let mut checksum = crc32fast::Hasher::new_with_initial(self.entry.checksum);
        checksum.update(&self.buffer);
        self.entry.checksum = checksum.finalize();
        self.directory.write(&self.entry.name, |_| self.file.write_all(&self.buffer))?;
        self.buffer.clear();
        Ok(())
    }

    fn finish(mut self) -> Result<SegmentEntry> {
        self.flush()?;
        self.directory.write(&self.entry.name, |_| self.file.sync_all())?;
        Ok(self.entry)
    }
}
