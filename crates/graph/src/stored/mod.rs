//! The stored graph: a copy of what reading each C and C++ file whole would give.
//!
//! It is a project's attachment [`ATTACHMENT`]. The root's contents are a packed [`Root`]. It keeps
//! one document for each file (see [`format`]), and the project's documents from which those were
//! made, so that an update can tell what has changed since.
//!
//! Invariant: it is used only for exactly the documents and settings that it was made from, and only
//! for the files that are not pending. Anything else is computed, so it never changes an answer.

mod format;
mod outdated;
mod update;

use std::collections::BTreeMap;

use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Result};
use symtrail_documents::ANALYSER;
use symtrail_documents::keys::Field;
use symtrail_facts::{FileId, Program, SymbolHasher};
use symtrail_resolve_cxx::edges::Part as HolderPart;
use symtrail_snapshot::{File, Snapshot};
use symtrail_store::packing::{pack_value, unpack_value};
use symtrail_store::{Document, Part, Project, root_header};
pub use update::{remove, update};

pub(crate) use self::format::Filter;
use crate::candidates::Direction;
use crate::model::FileGraph;

pub const ATTACHMENT: &str = symtrail_snapshot::GRAPH_ATTACHMENT;

/// Raise it when the layout changes, or when the resolver would give other edges. Each graph is then
/// made again.
const VERSION: u64 = 1;

#[derive(Default, Serialize, Deserialize)]
struct Root {
    /// See [`stamp`]. It comes first, so that a root of any other layout is recognised.
    stamp: u64,
    /// The files and derived records of the program, also its dependencies', as a bitmap.
    program: Vec<u8>,
    /// The files whose documents are yet to be made, as a bitmap.
    pending: Vec<u8>,
    /// The id of each file with that of its document, in order.
    documents: Vec<(u32, u32)>,
    /// See [`StoredGraph::successors`].
    successors: BTreeMap<u32, u32>,
}

#[derive(Clone, Default)]
pub struct StoredGraph {
    program: RoaringBitmap,
    pending: RoaringBitmap,
    /// In order of file. A file without calls or stores has no document.
    documents: Vec<(u32, u32)>,
    /// The present version of each file that documents may refer to by an earlier one. An edit that
    /// only moves declarations then outdates no other file.
    successors: BTreeMap<u32, u32>,
    /// The ids of `documents`, as they were read.
    ids: RoaringBitmap,
}

/// Stands for all that resolving depends on besides the documents.
fn stamp(snapshot: &Snapshot, project: &Project) -> u64 {
    let imported = project.attachments.get(symtrail_snapshot::scip::ATTACHMENT);
    let mut hasher = SymbolHasher::default().number(VERSION).number(ANALYSER.into());
    hasher = hasher.number(imported.map_or(u64::MAX, |&root| root.into()));
    let program = snapshot.program();
    for it in std::iter::once(snapshot).chain(program.used()) {
        let (settings, preferences) = (it.settings(), &it.state.preferences);
        hasher = hasher
            .text(&it.project)
            .text(&format!("{:?}", (&settings.rules, &preferences.defines, &preferences.paths)));
    }
    hasher.finish()
}

fn program_documents(snapshot: &Snapshot) -> RoaringBitmap {
    snapshot.program().used().fold(snapshot.documents().clone(), |all, it| all | it.documents())
}

/// The key of the documents that have some edges of a symbol.
fn edge_key(id: u64, part: HolderPart, direction: Direction) -> Vec<u8> {
    let part = match part {
        HolderPart::Whole => 0,
        HolderPart::Result => 1,
        HolderPart::Parameter(index) => 2 + u64::from(index),
    };
    let hasher = SymbolHasher::default().number(id).number(part);
    key(hasher.number(u64::from(direction == Direction::Stores)).finish())
}

/// The key of the documents that depend on a name, though the file does not spell it or does not
/// settle it. With an empty name, the key of those that have any guess or unresolved call.
fn name_key(name: &str) -> Vec<u8> {
    key(SymbolHasher::default().text(name).finish())
}

/// The key of the documents that lead into a file, to a place that a later version may not have.
fn version_key(file: u32) -> Vec<u8> {
    key(SymbolHasher::default().number(file.into()).finish())
}

/// A collision only adds a document to read, so 40 bits of the hash are enough.
fn key(hash: u64) -> Vec<u8> {
    Field::Attached.key(&format!("g{:010x}", hash >> 24))
}

impl StoredGraph {
    /// The project's graph, if it was made with the snapshot's settings, for whichever documents.
    fn read(snapshot: &Snapshot, project: &Project) -> Result<Option<StoredGraph>> {
        let Some(&id) = project.attachments.get(ATTACHMENT) else { return Ok(None) };
        let root = unpack_value::<Root>(&snapshot.reader.part(id, Part::Contents)?);
        let Some(root) = root.filter(|it| it.stamp == stamp(snapshot, project)) else {
            return Ok(None);
        };
        let bitmap = |bytes: &[u8]| {
            RoaringBitmap::deserialize_from(bytes).map_err(|_| Error::damaged("the call graph"))
        };
        let Root { documents, successors, .. } = root;
        let ids = documents.iter().map(|&(_, document)| document).collect();
        Ok(Some(StoredGraph {
            ids,
            program: bitmap(&root.program)?,
            pending: bitmap(&root.pending)?,
            documents,
            successors,
        }))
    }

    /// The project's graph, if it holds for the snapshot.
    pub fn of(snapshot: &Snapshot) -> Result<Option<StoredGraph>> {
        let project = snapshot.reader.catalogue().projects.get(&snapshot.project);
        let graph = project.map(|it| StoredGraph::read(snapshot, it)).transpose()?.flatten();
        Ok(graph.filter(|it| it.program == program_documents(snapshot)))
    }

    fn root_document(&self, snapshot: &Snapshot, project: &Project) -> Document {
        let root = Root {
            stamp: stamp(snapshot, project),
            program: root_header(&self.program),
            pending: root_header(&self.pending),
            documents: self.documents.clone(),
            successors: self.successors.clone(),
        };
        let header = root_header(&(self.document_ids() | snapshot.documents()));
        Document { header, contents: pack_value(&root), ..Document::default() }
    }

    fn document_ids(&self) -> RoaringBitmap {
        self.documents.iter().map(|&(_, document)| document).collect()
    }

    /// The C and C++ files that it does not have yet.
    pub fn pending(&self) -> &RoaringBitmap {
        &self.pending
    }

    pub(crate) fn has(&self, file: &File) -> bool {
        crate::reading::is_native(file.header.language) && !self.pending.contains(file.id.0)
    }

    /// The files whose documents have any of some keys.
    fn files_with(&self, snapshot: &Snapshot, keys: &[Vec<u8>]) -> Result<RoaringBitmap> {
        let keys: Vec<&[u8]> = keys.iter().map(Vec::as_slice).collect();
        let postings = snapshot.reader.postings(&keys, &self.ids)?;
        let found: RoaringBitmap = postings.iter().flatten().map(|it| it.id).collect();
        if found.is_empty() {
            return Ok(found);
        }
        Ok(self.documents.iter().filter(|it| found.contains(it.1)).map(|it| it.0).collect())
    }

    /// The stored files that may have some edges of some symbols.
    pub(crate) fn files_with_edges(
        &self,
        snapshot: &Snapshot,
        ids: impl Iterator<Item = u64>,
        part: HolderPart,
        direction: Direction,
    ) -> Result<RoaringBitmap> {
        self.files_with(snapshot, &ids.map(|id| edge_key(id, part, direction)).collect::<Vec<_>>())
    }

    fn document_of(&self, file: FileId) -> Option<u32> {
        Some(self.documents[self.documents.binary_search_by_key(&file.0, |it| it.0).ok()?].1)
    }

    /// Says that the documents of some files are about to be read.
    pub(crate) fn prefetch(
        &self,
        snapshot: &Snapshot,
        files: impl Iterator<Item = FileId>,
    ) -> Result<()> {
        let ids: Vec<u32> = files.filter_map(|file| self.document_of(file)).collect();
        Ok(snapshot.reader.prefetch(&ids, &[Part::Contents])?)
    }

    pub(crate) fn file_graph(&self, file: &File, filter: Filter) -> Result<FileGraph> {
        let Some(document) = self.document_of(file.id) else { return Ok(FileGraph::default()) };
        let packed = file.snapshot.reader.part(document, Part::Contents)?;
        let mut moved = FxHashMap::default();
        let locate = |stored: &format::Target, name: &str| {
            let Some(&now) = self.successors.get(&stored.file) else {
                return Some(stored.as_it_was());
            };
            let namesakes = moved
                .entry((now, name.to_owned()))
                .or_insert_with(|| file.snapshot.program().declarations(FileId(now), name));
            Some(symtrail_facts::FilePosition {
                file: FileId(now),
                position: namesakes.get(stored.ordinal? as usize)?.position,
            })
        };
        format::decode(&packed, filter, locate)
            .ok_or_else(|| Error::damaged(format!("the call graph of {}", file.path())))
    }
}
