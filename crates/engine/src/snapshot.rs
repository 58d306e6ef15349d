//! One revision of one project: its documents, and the postings among them.

use std::any::{Any, TypeId};
use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use symtrail_documents::Header;
use symtrail_documents::keys::{self, Field, Usage};
use symtrail_facts::{FileId, Preferences};
use symtrail_resolve::Resolver;
use symtrail_store::{KeyRange, Part, Posting, Project, Reader, Revision, TermVisitor};

use crate::index::{Manifest, Members, preferences};
use crate::library::Library;
use crate::program::Lookups;
use crate::{Error, File, ProjectSettings, Result};

#[derive(Clone)]
pub struct Snapshot {
    pub project: String,
    /// An absolute path, or a URL without credentials.
    pub source: String,
    pub revision: Revision,
    pub is_default: bool,
    pub(crate) reader: Arc<dyn Reader>,
    pub(crate) library: Arc<Library>,
    pub(crate) kept: Arc<Kept>,
}

/// What lasts while the revision is unchanged. It holds no reader, so it pins no disk space.
pub(crate) struct Kept {
    pub members: Members,
    pub settings: ProjectSettings,
    pub preferences: Preferences,
    pub resolver: Resolver,
    pub lookups: Lookups,
    /// The first error of the store that a resolver met.
    pub failure: OnceLock<String>,
    memos: Mutex<FxHashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

impl Kept {
    pub fn new(members: Members, settings: ProjectSettings, preferences: Preferences) -> Kept {
        Kept {
            members,
            settings,
            preferences,
            resolver: Resolver::default(),
            lookups: Lookups::default(),
            failure: OnceLock::new(),
            memos: Mutex::default(),
        }
    }

    pub fn read(reader: &dyn Reader, project: &Project, revision: &Revision) -> Result<Kept> {
        let settings = ProjectSettings::of(project)?;
        let preferences = preferences(&settings, &revision.build);
        Ok(Kept::new(Members::read(reader, revision.snapshot)?, settings, preferences))
    }
}

impl Snapshot {
    /// The ids of its files.
    pub fn files(&self) -> &RoaringBitmap {
        &self.kept.members.files
    }

    /// The ids of its files and derived records.
    pub fn documents(&self) -> &RoaringBitmap {
        &self.kept.members.documents
    }

    /// `revisions` and `history` shape no snapshot, so only the project has their present values.
    pub fn settings(&self) -> &ProjectSettings {
        &self.kept.settings
    }

    pub fn resolver(&self) -> &Resolver {
        &self.kept.resolver
    }

    /// The revision's name as records and links give it: none for the default one.
    pub fn rev(&self) -> Option<&str> {
        (!self.is_default).then_some(&self.revision.name)
    }

    /// Fails if a lookup through [`symtrail_facts::Program`] has, whose answer was empty instead.
    pub fn check(&self) -> Result<()> {
        self.kept.failure.get().map_or(Ok(()), |failure| Err(Error::Unreadable(failure.clone())))
    }

    /// The one value of a type that is worked out for this snapshot when it is first needed.
    pub fn memo<T: Any + Send + Sync>(&self, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let known = self.kept.memos.lock().get(&TypeId::of::<T>()).cloned();
        if let Some(known) = known.and_then(|known| known.downcast().ok()) {
            return Ok(known);
        }
        let made = Arc::new(make()?);
        self.kept.memos.lock().insert(TypeId::of::<T>(), made.clone());
        Ok(made)
    }

    /// Every path, in order, with those that were left out.
    pub(crate) fn manifest(&self) -> Result<Arc<Manifest>> {
        self.memo(|| Manifest::read(&*self.reader, self.revision.snapshot))
    }

    /// Among files and derived records.
    pub(crate) fn postings(&self, key: &[u8]) -> Result<Vec<Posting>> {
        Ok(self.reader.postings(&[key], self.documents())?.pop().unwrap_or_default())
    }

    /// The files and derived records that have a key.
    pub(crate) fn having(&self, key: &[u8]) -> Result<RoaringBitmap> {
        Ok(self.postings(key)?.iter().map(|posting| posting.id).collect())
    }

    /// The files and derived records that use an exact spelling in any of some ways.
    pub(crate) fn using(&self, spelling: &str, ways: Usage) -> Result<RoaringBitmap> {
        let postings = self.postings(&keys::word(spelling))?;
        Ok(postings
            .iter()
            .filter(|it| Usage::of(it.usage).intersects(ways))
            .map(|it| it.id)
            .collect())
    }

    /// Visits the keys from a start up to an end, among files and derived records.
    pub(crate) fn terms(
        &self,
        (start, end): &(Vec<u8>, Vec<u8>),
        accept: &(dyn Fn(&[u8]) -> bool + Sync),
        visit: TermVisitor,
    ) -> Result<()> {
        Ok(self.reader.terms(KeyRange { start, end, accept }, self.documents(), visit)?)
    }

    pub(crate) fn header(&self, id: FileId) -> Result<Arc<Header>> {
        self.library.headers.get_or(id, || read_header(&*self.reader, id.0).map(Arc::new))
    }

    /// A file, or a derived record.
    pub fn document(&self, id: FileId) -> Result<File<'_>> {
        Ok(File { snapshot: self, id, header: self.header(id)? })
    }

    /// The file in which the places of a file or a derived record lie.
    pub fn subject(&self, id: FileId) -> Result<File<'_>> {
        let document = self.document(id)?;
        document.header.derived.map_or(Ok(document), |from| self.document(from.subject))
    }

    /// In order of path.
    pub fn sorted(&self, ids: &RoaringBitmap) -> Result<Vec<File<'_>>> {
        let ids: Vec<u32> = ids.iter().collect();
        self.reader.expect(&ids, &[Part::Header])?;
        let files = ids.into_iter().map(|id| self.document(FileId(id)));
        let mut files = files.collect::<Result<Vec<_>>>()?;
        files.sort_unstable_by(|a, b| a.header.path.cmp(&b.header.path));
        Ok(files)
    }

    pub fn file_at(&self, path: &str) -> Result<Option<File<'_>>> {
        self.having(&Field::Path.key(path))?.min().map(|id| self.document(FileId(id))).transpose()
    }

    /// The file at a path, or all files below it.
    pub fn files_at(&self, path: &str) -> Result<RoaringBitmap> {
        if path.is_empty() {
            return Ok(self.files().clone());
        }
        let mut files = self.having(&Field::Path.key(path))?;
        self.terms(&Field::Path.starting_with(&format!("{path}/")), &|_| true, &mut |_, found| {
            files.extend(found.iter().map(|posting| posting.id));
            ControlFlow::Continue(())
        })?;
        Ok(files)
    }
}

pub(crate) fn read_header(reader: &dyn Reader, id: u32) -> Result<Header> {
    let header = Header::decode(&reader.part(id, Part::Header)?);
    header.ok_or_else(|| Error::damaged(format!("the header of document {id}")))
}
