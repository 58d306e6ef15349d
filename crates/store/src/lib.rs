//! Holds documents, their postings and the catalogue of projects, behind one narrow trait.
//!
//! Invariants: a document never changes, and a published id is never reused. Nothing that a
//! [`Writer`] adds is seen before it publishes, and a [`Reader`] sees one published state for as long
//! as it lives. A project may keep any document that its writer can read, so projects share them.
//! This crate gives no meaning to documents, keys or usages.

mod catalogue;
mod document;
pub mod embedded;
mod error;
pub mod liveness;
pub mod packing;
pub mod postings;
mod projects;

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

pub use bytes::Bytes;
pub use catalogue::{Catalogue, Project, Protection, Revision};
pub use document::{Document, Part, Posting, TRIGRAM_BITS, Terms, TrigramPlan};
pub use error::{Error, Result};
pub use projects::{Projects, StoredProjects, Table, TableEntry};
use roaring::RoaringBitmap;

pub trait Store: Send + Sync {
    /// A path or a URL without credentials, for messages.
    fn location(&self) -> String;

    /// The newest published state. While nothing has been published, it is the same reader.
    fn read(&self) -> Result<Arc<dyn Reader>>;

    /// Starts a change to one project, and creates the store if there is none. `on_wait` is called
    /// if another writer of that project must finish first.
    fn write(&self, project: &str, on_wait: &dyn Fn()) -> Result<Box<dyn Writer>>;

    /// Frees the space of documents that no project keeps.
    fn sweep(&self, effort: Effort) -> Result<()>;

    /// Describes the damage that the store can find without knowing what documents mean.
    fn check(&self) -> Result<Vec<String>>;

    /// A local directory for what can be fetched again, such as mirrors of repositories.
    fn scratch(&self) -> PathBuf;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Only what pays for itself, as after every update.
    Routine,
    Thorough,
}

/// Receives a key and some of its postings. One key may come several times, and keys in any order.
pub type TermVisitor<'a> = &'a mut dyn FnMut(&[u8], &[Posting]) -> ControlFlow<()>;

/// The keys from `start` up to, but without, `end` that `accept` holds for.
#[derive(Clone, Copy)]
pub struct KeyRange<'a> {
    pub start: &'a [u8],
    pub end: &'a [u8],
    pub accept: &'a (dyn Fn(&[u8]) -> bool + Sync),
}

pub trait Reader: Send + Sync {
    /// Differs between stores, and between two that were built in one place.
    fn identity(&self) -> &str;

    fn catalogue(&self) -> &Catalogue;

    /// Returns a set that has the ids of all documents, of all projects, and maybe other ids.
    fn all_ids(&self) -> RoaringBitmap;

    /// For each key, its postings among some documents, by ascending id.
    fn postings(&self, keys: &[&[u8]], within: &RoaringBitmap) -> Result<Vec<Vec<Posting>>>;

    /// Visits the keys of a range that have postings among some documents.
    fn terms(&self, range: KeyRange, within: &RoaringBitmap, visit: TermVisitor) -> Result<()>;

    fn trigrams(&self, plan: &TrigramPlan, within: &RoaringBitmap) -> Result<RoaringBitmap>;

    fn part(&self, id: u32, part: Part) -> Result<Bytes>;

    /// Says that these parts are about to be read, so that a remote store is asked once.
    fn prefetch(&self, _ids: &[u32], _parts: &[Part]) -> Result<()> {
        Ok(())
    }

    /// Lets go of the memory that reading has taken. A pass over a whole project calls it now and then.
    fn release_memory(&self) {}

    /// The bytes that the store takes, for all its projects.
    fn size(&self) -> Result<u64>;
}

/// Dropping a writer before it publishes changes nothing.
pub trait Writer: Send + Sync {
    /// One for each thread that adds documents.
    fn batch(&self) -> Box<dyn Batch + '_>;

    /// The state in which the writer began, with its own project as last published and the
    /// documents of this writer's finished batches.
    fn read(&self) -> Result<Arc<dyn Reader>>;

    /// Replaces or removes the project in one step. The writer can go on afterwards.
    fn publish(&self, project: Option<Project>) -> Result<()>;
}

pub trait Batch: Send {
    /// Returns the document's id.
    fn add(&mut self, document: &Document) -> Result<u32>;

    fn finish(self: Box<Self>) -> Result<()>;
}

/// The header of a root: a document that keeps others from being swept.
pub fn root_header(members: &RoaringBitmap) -> Vec<u8> {
    let mut members = members.clone();
    members.optimize();
    let mut header = Vec::with_capacity(members.serialized_size());
    members.serialize_into(&mut header).expect("a vector takes any bytes");
    header
}

/// The documents that a root keeps.
pub fn members(reader: &dyn Reader, root: u32) -> Result<RoaringBitmap> {
    RoaringBitmap::deserialize_from(&*reader.part(root, Part::Header)?)
        .map_err(|_| Error::damaged(format!("document {root}")))
}

/// Returns the roots of some projects, and all that those keep.
pub fn kept_by<'a>(
    reader: &dyn Reader,
    projects: impl IntoIterator<Item = &'a Project>,
) -> Result<RoaringBitmap> {
    let mut kept = RoaringBitmap::new();
    for root in projects.into_iter().flat_map(Project::roots) {
        kept.insert(root);
        kept |= members(reader, root)?;
    }
    Ok(kept)
}

/// Returns every document that some project keeps.
pub fn live(reader: &dyn Reader) -> Result<RoaringBitmap> {
    kept_by(reader, reader.catalogue().projects.values())
}
