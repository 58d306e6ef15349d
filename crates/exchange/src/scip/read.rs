//! Reads the documents of an index in turn.

use std::io::{self, BufRead};

use protobuf::rt::WireType;
use protobuf::{CodedInputStream, Message};
use scip::types::{self, SymbolRole};

use super::{DOCUMENTS, METADATA};

/// In bytes. Protocol Buffers allow 2 GB; the documents of real indexers stay far below this.
const MAX_DOCUMENT_BYTES: u32 = 1 << 30;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is not a SCIP index: give the uncompressed `index.scip` that an indexer wrote")]
    NotScip,
    #[error(
        "it is cut short or damaged after {documents} documents ({cause}): run the indexer again"
    )]
    Damaged { documents: usize, cause: String },
    #[error("one of its documents has {0} bytes, and the limit is 1 GB: leave that file out")]
    TooLarge(u32),
}

pub struct Reader<'a> {
    input: CodedInputStream<'a>,
    metadata: types::Metadata,
    documents: usize,
}

pub struct Document(pub(super) types::Document);

impl<'a> Reader<'a> {
    pub fn new(input: &'a mut dyn BufRead) -> Result<Reader<'a>, Error> {
        let mut input = CodedInputStream::from_buf_read(input);
        // The specification has the metadata come first, so that an index can be streamed.
        if input.read_raw_tag_or_eof().ok().flatten() != Some(tag(METADATA)) {
            return Err(Error::NotScip);
        }
        let metadata = input.read_message().map_err(|_| Error::NotScip)?;
        Ok(Reader { input, metadata, documents: 0 })
    }

    /// The name and version of the indexer.
    pub fn tool(&self) -> String {
        let tool = &self.metadata.tool_info;
        format!("{} {}", tool.name, tool.version).trim().to_owned()
    }

    /// The URI of the directory that was indexed.
    pub fn root(&self) -> &str {
        &self.metadata.project_root
    }

    pub fn next_document(&mut self) -> Result<Option<Document>, Error> {
        let documents = self.documents;
        let damaged = |cause: io::Error| Error::Damaged { documents, cause: cause.to_string() };
        let failed = |cause: protobuf::Error| damaged(cause.into());
        while let Some(found) = self.input.read_raw_tag_or_eof().map_err(failed)? {
            if found != tag(DOCUMENTS) {
                let wire_type = WireType::new(found & 7).filter(|_| found >> 3 > 0);
                let wire_type = wire_type.ok_or_else(|| damaged(io::Error::other("a bad tag")))?;
                self.input.skip_field(wire_type).map_err(failed)?;
                continue;
            }
            let length = self.input.read_raw_varint32().map_err(failed)?;
            if length > MAX_DOCUMENT_BYTES {
                return Err(Error::TooLarge(length));
            }
            // Read whole first: a parser would take the end of a cut file for that of the document.
            let bytes = self.input.read_raw_bytes(length).map_err(failed)?;
            self.documents += 1;
            return Ok(Some(Document(types::Document::parse_from_bytes(&bytes).map_err(failed)?)));
        }
        Ok(None)
    }
}

fn tag(field: u32) -> u32 {
    field << 3 | WireType::LengthDelimited as u32
}

impl Document {
    /// The symbols that it defines.
    pub fn defined(&self) -> impl Iterator<Item = &str> {
        let defines =
            |it: &&types::Occurrence| it.symbol_roles & SymbolRole::Definition as i32 != 0;
        self.0.occurrences.iter().filter(defines).map(|it| it.symbol.as_str())
    }

    /// Relative to the root, with `/`.
    pub fn path(&self) -> String {
        let parts =
            self.0.relative_path.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
        parts.collect::<Vec<_>>().join("/")
    }
}
