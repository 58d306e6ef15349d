//! Reads what is stored of one file, without parsing it.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use symtrail_api::{Error, Record, Result};
use symtrail_documents::{Block, Contents, Facts, Header, Marks};
use symtrail_facts::text::{LineIndex, Position, Span};
use symtrail_facts::{Declaration, FileId, Function, Import, Program, Site, function_at};
use symtrail_store::Part;

use crate::Snapshot;

/// A file of a snapshot, or one of its derived records.
#[derive(Clone)]
pub struct File<'a> {
    pub snapshot: &'a Snapshot,
    pub id: FileId,
    pub header: Arc<Header>,
}

/// A file's decoded text.
pub struct Text {
    string: Arc<str>,
    lines: OnceLock<LineIndex>,
}

impl Text {
    pub fn new(string: impl Into<Arc<str>>) -> Text {
        Text { string: string.into(), lines: OnceLock::new() }
    }

    pub fn shared(&self) -> Arc<str> {
        self.string.clone()
    }

    pub fn line_index(&self) -> &LineIndex {
        self.lines.get_or_init(|| LineIndex::new(&self.string))
    }

    /// Adds the text of its line to a record.
    pub fn with_line(&self, record: Record) -> Record {
        Record { text: Some(self.line(record.line).to_owned()), ..record }
    }

    /// Empty past the end.
    pub fn line(&self, number: u32) -> &str {
        self.line_index().line(number).map_or("", |span| span.of(self))
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.string
    }
}

impl File<'_> {
    pub fn path(&self) -> &str {
        &self.header.path
    }

    fn sound<T>(&self, read: Option<T>) -> Result<T> {
        read.ok_or_else(|| Error::damaged(self.path()))
    }

    fn facts(&self) -> Result<Facts> {
        Ok(Facts(self.snapshot.reader.part(self.id.0, Part::Facts)?))
    }

    fn contents(&self) -> Result<Contents> {
        Ok(Contents(self.snapshot.reader.part(self.id.0, Part::Contents)?))
    }

    /// As they were on disk.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        self.sound(self.contents()?.all())
    }

    /// The blocks of its text. A binary file has none.
    pub fn packed_text(&self) -> Result<Option<Contents>> {
        match (self.header.has_text, self.header.is_converted) {
            (false, _) => Ok(None),
            (true, false) => self.contents().map(Some),
            (true, true) => self.sound(self.facts()?.text()).map(Some),
        }
    }

    /// Empty for a binary file.
    pub fn text(&self) -> Result<Arc<Text>> {
        self.snapshot.caches.texts.get_or(self.id, || self.read_text())
    }

    /// The same for a pass over many files, such as a search. Most of those are never wanted again, and keeping them would
    /// take new memory and push out what is. So a text is only kept when it is read a second time.
    pub fn scanned_text(&self) -> Result<Arc<Text>> {
        let caches = &self.snapshot.caches;
        if caches.was_scanned(self.id) {
            return self.text();
        }
        caches.texts.get(&self.id).map_or_else(|| self.read_text(), Ok)
    }

    fn read_text(&self) -> Result<Arc<Text>> {
        let bytes = self.packed_text()?.map_or(Some(Vec::new()), |packed| packed.all());
        Ok(Arc::new(Text::new(self.sound(str::from_utf8(&self.sound(bytes)?).ok())?)))
    }

    fn unpacked(&self, block: &Block) -> Result<Arc<Vec<u8>>> {
        self.snapshot.caches.blocks.get_or((self.id, block.offset), || {
            let mut bytes = Vec::new();
            self.sound(block.unpack_onto(&mut bytes))?;
            Ok(Arc::new(bytes))
        })
    }

    /// As much of a range as there is, for which only its blocks are unpacked.
    pub fn slice(&self, span: Span) -> Result<String> {
        let Some(packed) = self.packed_text()? else { return Ok(String::new()) };
        let mut bytes = Vec::new();
        for block in self.sound(packed.blocks())? {
            let within = |offset: u32| offset.saturating_sub(block.offset).min(block.size) as usize;
            let range = within(span.start)..within(span.end);
            if !range.is_empty() {
                bytes.extend_from_slice(self.sound(self.unpacked(&block)?.get(range))?);
            }
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The offset and the text of a line, for which only its block is unpacked.
    pub fn line(&self, number: u32) -> Result<(u32, String)> {
        let Some(packed) = self.packed_text()? else { return Ok(Default::default()) };
        let blocks = self.sound(packed.blocks())?;
        let Some(block) = blocks.iter().rfind(|block| block.first_line <= number) else {
            return Ok(Default::default());
        };
        let bytes = self.unpacked(block)?;
        let ends = memchr::memchr_iter(b'\n', &bytes).map(|end| end + 1);
        let start = [0].into_iter().chain(ends).nth((number - block.first_line) as usize);
        let start = start.unwrap_or(bytes.len());
        let end = memchr::memchr(b'\n', &bytes[start..]).map_or(bytes.len(), |end| start + end);
        Ok((block.offset + start as u32, String::from_utf8_lossy(&bytes[start..end]).into_owned()))
    }

    pub fn marks(&self) -> Result<Arc<Marks>> {
        let read = || self.sound(self.facts()?.marks()).map(Arc::new);
        self.snapshot.caches.marks.get_or(self.id, read)
    }

    pub fn imports(&self) -> Result<Arc<[Import]>> {
        let read = || self.sound(self.facts()?.imports()).map(Arc::from);
        self.snapshot.caches.imports.get_or(self.id, read)
    }

    fn own_functions(&self) -> Result<Arc<[Function]>> {
        let read = || self.sound(self.facts()?.functions()).map(Arc::from);
        self.snapshot.caches.functions.get_or(self.id, read)
    }

    /// Its outermost functions in order, under the names that macros give them.
    pub fn functions(&self) -> Result<Arc<[Function]>> {
        let own = self.own_functions()?;
        let mut made = Vec::new();
        for &record in self.snapshot.derived_in(self.id).iter() {
            made.extend(self.snapshot.document(record)?.own_functions()?.iter().cloned());
        }
        if made.is_empty() {
            return Ok(own);
        }
        made.sort_by_key(|function| function.span.start);
        made.dedup_by(|later, earlier| later.span.start < earlier.span.end);
        let is_replaced = |function: &Function| {
            let next = made.partition_point(|it| it.span.end <= function.span.start);
            made.get(next).is_some_and(|it| it.span.start < function.span.end)
        };
        let mut all: Vec<Function> = own.iter().filter(|it| !is_replaced(it)).cloned().collect();
        all.append(&mut made);
        all.sort_by_key(|function| function.span.start);
        Ok(all.into())
    }

    /// What it declares under one name outside function bodies.
    pub fn declarations(&self, name: &str) -> Result<Vec<Arc<Declaration>>> {
        let facts = self.facts()?;
        let stored = self.sound(facts.declarations())?;
        let mut found = Vec::new();
        for (number, index) in stored.candidates(name) {
            let read = || self.sound(stored.chunk(number)).map(Arc::new);
            let chunk = self.snapshot.caches.chunks.get_or((self.id, number), read)?;
            let text = |span| self.slice(span).ok().map(Into::into);
            let declaration = self.sound(chunk.get(index, text))?;
            found.extend((declaration.name == name).then(|| Arc::new(declaration)));
        }
        Ok(found)
    }

    /// All that it declares outside function bodies, without what macros make in it.
    pub fn outline(&self) -> Result<Vec<Declaration>> {
        let whole = std::cell::LazyCell::new(|| self.text().ok());
        let text = |span: Span| whole.as_ref()?.get(span.range()).map(Into::into);
        self.sound(self.facts()?.declarations().and_then(|stored| stored.all(text)))
    }

    pub fn sites(&self) -> Result<Vec<Site>> {
        self.sound(self.facts()?.sites())
    }

    /// The record of a place, with no text, scope or name yet.
    pub fn record_at(&self, position: Position) -> Record {
        Record {
            project: self.snapshot.project.clone(),
            rev: self.snapshot.rev().map(str::to_owned),
            path: self.path().to_owned(),
            line: position.line,
            column: position.column,
            ..Record::default()
        }
    }

    /// The record of a place in its text, with no name yet.
    pub fn text_record(&self, text: &Text, functions: &[Function], offset: u32) -> Record {
        let position = text.line_index().position(offset);
        Record {
            text: Some(text.line(position.line).to_owned()),
            scope: function_at(functions, offset).map(|function| function.name.to_string()),
            ..self.record_at(position)
        }
    }
}

impl File<'_> {
    /// The file that one of its includes or imports leads to.
    pub fn imported(&self, import: &Import) -> Option<FileId> {
        let program = self.snapshot.program();
        program.resolver().imported(program, self.id, import)
    }
}
