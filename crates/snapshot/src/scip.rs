//! How an imported SCIP index is stored.
//!
//! A project's attachment [`ATTACHMENT`] is a root that keeps one document for each file. Its header
//! is a [`Version`], which is also its key. Its contents are a [`ImportedNames`]. Both are in postcard, the
//! second packed; they hold no ids, and their fields are fixed for the life of the index format.

use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Result};
use symtrail_documents::keys::Field;
use symtrail_facts::Name;
use symtrail_facts::text::{Position, Span};
use symtrail_store::packing::{pack_value, serialise, unpack_value};
use symtrail_store::{Document, Part, Project, Reader, Writer, members, root_header};

use crate::{File, Snapshot};

pub const ATTACHMENT: &str = "scip";

/// A file with certain contents.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Version {
    pub path: Name,
    pub hash: [u8; 16],
}

#[derive(Serialize, Deserialize)]
pub struct ImportedNames {
    /// In order, each with the number of its symbol.
    pub occurrences: Vec<(Span, u32)>,
    pub symbols: Vec<Symbol>,
}

#[derive(Serialize, Deserialize)]
pub struct Symbol {
    /// As SCIP writes it.
    pub name: String,
    /// None for a symbol from outside the tree.
    pub definitions: Vec<Definition>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Definition {
    pub file: Version,
    pub position: Position,
    pub spelling: Name,
}

impl Version {
    pub fn of(file: &File) -> Version {
        Version { path: file.header.path.clone(), hash: file.header.hash }
    }

    pub fn key(&self) -> Vec<u8> {
        let hash = blake3::hash(&serialise(self)).to_hex();
        Field::Attached.key(&format!("{ATTACHMENT}/{}", &hash[..32]))
    }

    pub fn document(&self, contents: Vec<u8>) -> Document {
        let mut document = Document { header: pack_value(self), contents, ..Document::default() };
        document.terms.push(&self.key(), 0);
        document
    }

    /// None unless the snapshot has just these contents at the path.
    pub fn find<'a>(&self, snapshot: &'a Snapshot) -> Result<Option<File<'a>>> {
        Ok(snapshot.file_at(&self.path)?.filter(|file| file.header.hash == self.hash))
    }
}

/// The documents of a project's attachment.
pub fn attached(reader: &dyn Reader, project: &Project) -> Result<Vec<(u32, Version)>> {
    let root = project.attachments.get(ATTACHMENT);
    let ids = root.map(|&root| members(reader, root)).transpose()?.unwrap_or_default();
    reader.prefetch(&ids.iter().collect::<Vec<_>>(), &[Part::Header])?;
    let version = |id| {
        let version = unpack_value(&reader.part(id, Part::Header)?);
        Ok((id, version.ok_or_else(|| Error::damaged(format!("imported document {id}")))?))
    };
    ids.iter().map(version).collect()
}

/// Returns a root that keeps some documents that exist, and some new ones.
pub fn store(
    writer: &dyn Writer,
    mut kept: RoaringBitmap,
    documents: impl Iterator<Item = Result<Document>>,
) -> Result<u32> {
    let mut batch = writer.batch();
    for document in documents {
        kept.insert(batch.add(&document?)?);
    }
    let root = batch.add(&Document { header: root_header(&kept), ..Document::default() })?;
    batch.finish()?;
    Ok(root)
}

/// Stores again what a project of another index has imported. Returns the new attachment.
pub fn copy_imports(
    from: &dyn Reader,
    project: &Project,
    writer: &dyn Writer,
) -> Result<Option<(String, u32)>> {
    let all = attached(from, project)?;
    from.prefetch(&all.iter().map(|it| it.0).collect::<Vec<_>>(), &[Part::Contents])?;
    let copy = |(id, version): &(u32, Version)| {
        Ok(version.document(from.part(*id, Part::Contents)?.into()))
    };
    let root = (!all.is_empty()).then(|| store(writer, RoaringBitmap::new(), all.iter().map(copy)));
    Ok(root.transpose()?.map(|root| (ATTACHMENT.to_owned(), root)))
}
