//! One revision of one project: its documents, and the postings among them.

use std::any::{Any, TypeId};
use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use symtrail_api::{Error, Location, Named, Result};
use symtrail_documents::keys::{self, Field, Usage};
use symtrail_documents::{ANALYSER, Header};
use symtrail_facts::text::Position;
use symtrail_facts::{Declared, FileId, FilePosition, Preferences, Program, Resolution};
use symtrail_resolve::Resolver;
use symtrail_store::{KeyRange, Part, Posting, Project, Reader, Revision, TermVisitor};

use crate::manifest::{Manifest, Members, ModifiedTimes};
use crate::program::Lookups;
use crate::{File, FileCaches, ProjectSettings, SizedCache, preferences};
use crate::{Linked, ViewContext};

#[derive(Clone)]
pub struct Snapshot {
    pub project: String,
    /// An absolute path, or a URL without credentials.
    pub source: String,
    pub revision: Revision,
    pub is_default: bool,
    pub reader: Arc<dyn Reader>,
    pub caches: Arc<FileCaches>,
    pub state: Arc<SnapshotState>,
    /// Without it, as while indexing, the snapshot has no dependencies and no deadline.
    pub context: Option<Arc<ViewContext>>,
    pub linked: Arc<Links>,
}

/// The projects on either side of a snapshot, each found when a question first needs them.
#[derive(Default)]
pub struct Links {
    program: OnceLock<Linked>,
    users: OnceLock<Vec<Snapshot>>,
    /// The project to take where several dependencies fit alike.
    favourite: Option<String>,
}

/// What lasts while the revision is unchanged. It holds no reader, so it pins no disk space.
pub struct SnapshotState {
    pub members: Members,
    pub settings: ProjectSettings,
    pub preferences: Preferences,
    /// The same with the conventions of the rule files, which only resolving needs to read.
    pub(crate) full_preferences: OnceLock<Preferences>,
    pub resolver: Resolver,
    pub lookups: Lookups,
    /// The first error of the store that a resolver met.
    pub failure: OnceLock<String>,
    pub times: Arc<ModifiedTimes>,
    /// It can be large, so unlike a memo it counts towards the budget of the caches.
    manifest: SizedCache<(), Arc<Manifest>>,
    /// Takes the place of the stored manifest, if unsaved texts add files.
    pub edited_manifest: OnceLock<Arc<Manifest>>,
    /// What the reader should be told with every answer from this snapshot.
    pub notes: Vec<String>,
    memos: Mutex<FxHashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

impl SnapshotState {
    pub fn new(
        members: Members,
        settings: ProjectSettings,
        preferences: Preferences,
    ) -> SnapshotState {
        SnapshotState {
            members,
            settings,
            preferences,
            full_preferences: OnceLock::new(),
            resolver: Resolver::default(),
            lookups: Lookups::default(),
            failure: OnceLock::new(),
            manifest: SizedCache::new(4096, |manifest| manifest.weight()),
            times: Arc::default(),
            edited_manifest: OnceLock::new(),
            notes: Vec::new(),
            memos: Mutex::default(),
        }
    }

    /// A state with other documents and empty caches, under the same settings.
    pub fn with_members(&self, members: Members) -> SnapshotState {
        let new = SnapshotState::new(members, self.settings.clone(), self.preferences.clone());
        SnapshotState { times: self.times.clone(), notes: self.notes.clone(), ..new }
    }

    pub fn read(
        reader: &dyn Reader,
        project: &Project,
        revision: &Revision,
    ) -> Result<SnapshotState> {
        let settings = ProjectSettings::of(project)?;
        let preferences = preferences(&settings, &revision.build);
        let mut state =
            SnapshotState::new(Members::read(reader, revision.snapshot)?, settings, preferences);
        state.times = Arc::new(ModifiedTimes::read(reader, revision.snapshot)?);
        if project.analyser != ANALYSER {
            // A file's facts can be made again from its contents, but a derived record has none.
            state.members.documents.clone_from(&state.members.files);
            state.notes.push("an earlier release analysed it, so until it has been analysed again, answers may lack names, above all those that macros make".into());
        }
        Ok(state)
    }

    /// Returns about how many bytes it takes beside its caches, which are counted by themselves.
    pub(crate) fn weight(&self) -> usize {
        const FIXED_BYTES: usize = 4 << 10;
        FIXED_BYTES + 4 * self.members.documents.serialized_size() + 24 * self.times.0.len()
    }
}

impl Snapshot {
    /// Returns a snapshot of some documents that is no revision of any project.
    pub fn detached(reader: Arc<dyn Reader>, state: Arc<SnapshotState>) -> Snapshot {
        let (project, source, revision, caches, linked) = Default::default();
        Snapshot {
            project,
            source,
            revision,
            is_default: true,
            reader,
            caches,
            state,
            context: None,
            linked,
        }
    }

    /// The ids of its files.
    pub fn files(&self) -> &RoaringBitmap {
        &self.state.members.files
    }

    /// The ids of its files and derived records.
    pub fn documents(&self) -> &RoaringBitmap {
        &self.state.members.documents
    }

    /// `revisions` and `history` shape no snapshot, so only the project has their present values.
    pub fn settings(&self) -> &ProjectSettings {
        &self.state.settings
    }

    /// Returns the program in which its names are resolved.
    pub fn program(&self) -> &Linked {
        self.linked.program.get_or_init(|| Linked::new(self, self.linked.favourite.as_deref()))
    }

    /// The default revisions of the visible projects that use this one, or may, directly or not.
    /// Libraries are not among them.
    pub fn users(&self) -> Result<&[Snapshot]> {
        let Some(context) = &self.context else { return Ok(&[]) };
        if let Some(known) = self.linked.users.get() {
            return Ok(known);
        }
        let mut users = Vec::new();
        for name in context.all_users(&self.project)? {
            let user = context.snapshot(&name, None)?.filter(|it| !it.settings().library);
            let linked =
                Arc::new(Links { favourite: Some(self.project.clone()), ..Links::default() });
            users.extend(user.map(|user| Snapshot { linked, ..user }));
        }
        Ok(self.linked.users.get_or_init(|| users))
    }

    /// The snapshot that holds a file or derived record of its program: itself, or a dependency.
    pub fn holder_of(&self, id: FileId) -> &Snapshot {
        // An id of a dependency can only have come from a program that has been made.
        self.linked.program.get().and_then(|it| it.dependency_of(id)).unwrap_or(self)
    }

    /// The revision's name as records and links give it: none for the default one.
    pub fn rev(&self) -> Option<&str> {
        (!self.is_default).then_some(&self.revision.name)
    }

    /// Fails if a lookup through [`symtrail_facts::Program`] has, whose answer was empty instead, or
    /// if the deadline has stopped a resolver.
    pub fn check(&self) -> Result<()> {
        self.check_store()?;
        let is_cut = self.context.as_ref().is_some_and(|it| it.was_interrupted());
        if is_cut { Err(Error::TimedOut) } else { Ok(()) }
    }

    pub(crate) fn check_store(&self) -> Result<()> {
        self.linked.program.get().map(Linked::check).transpose()?;
        self.linked.users.get().into_iter().flatten().try_for_each(Snapshot::check_store)?;
        self.state.failure.get().map_or(Ok(()), |failure| Err(Error::Unreadable(failure.clone())))
    }

    /// The one value of a type that is worked out for this snapshot when it is first needed. It
    /// is shared by all readers, so what depends on other projects belongs in [`Linked::memo`].
    pub fn memo<T: Any + Send + Sync>(&self, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let known = self.state.memos.lock().get(&TypeId::of::<T>()).cloned();
        if let Some(known) = known.and_then(|known| known.downcast().ok()) {
            return Ok(known);
        }
        let made = Arc::new(make()?);
        self.state.memos.lock().insert(TypeId::of::<T>(), made.clone());
        Ok(made)
    }

    /// Whether [`Snapshot::memo`] has the value of a type already.
    pub fn has_memo<T: Any>(&self) -> bool {
        self.state.memos.lock().contains_key(&TypeId::of::<T>())
    }

    /// The naming rules that this tree switches on.
    pub fn naming(&self) -> Result<Arc<symtrail_rules::Naming>> {
        self.memo(|| Ok(self.settings().naming_rules()?.naming(self)))
    }

    /// Every path, in order, with those that were left out.
    pub fn manifest(&self) -> Result<Arc<Manifest>> {
        let read = || Manifest::read(&*self.reader, self.revision.snapshot).map(Arc::new);
        let edited = self.state.edited_manifest.get().cloned();
        edited.map_or_else(|| self.state.manifest.get_or((), read), Ok)
    }

    /// Among files and derived records.
    pub fn postings(&self, key: &[u8]) -> Result<Vec<Posting>> {
        Ok(self.reader.postings(&[key], self.documents())?.pop().unwrap_or_default())
    }

    /// The files and derived records that have a key.
    pub fn having(&self, key: &[u8]) -> Result<RoaringBitmap> {
        Ok(self.postings(key)?.iter().map(|posting| posting.id).collect())
    }

    /// The files and derived records that use an exact spelling in any of some ways.
    pub fn using(&self, spelling: &str, ways: Usage) -> Result<RoaringBitmap> {
        let postings = self.postings(&keys::word(spelling))?;
        Ok(postings
            .iter()
            .filter(|it| Usage::of(it.usage).intersects(ways))
            .map(|it| it.id)
            .collect())
    }

    /// Visits the keys from a start up to an end, among files and derived records.
    pub fn terms(
        &self,
        (start, end): &(Vec<u8>, Vec<u8>),
        accept: &(dyn Fn(&[u8]) -> bool + Sync),
        visit: TermVisitor,
    ) -> Result<()> {
        Ok(self.reader.terms(KeyRange { start, end, accept }, self.documents(), visit)?)
    }

    pub fn header(&self, id: FileId) -> Result<Arc<Header>> {
        let shared =
            self.caches.headers.get_or(id, || read_header(&*self.reader, id.0).map(Arc::new))?;
        Ok(match self.holder_of(id).state.times.0.get(&id.0) {
            Some(&modified) => Arc::new(Header { modified, ..Header::clone(&shared) }),
            None => shared,
        })
    }

    /// A file, or a derived record.
    pub fn document(&self, id: FileId) -> Result<File<'_>> {
        Ok(File { snapshot: self.holder_of(id), id, header: self.header(id)? })
    }

    /// The file in which the places of a file or a derived record lie.
    pub fn subject(&self, id: FileId) -> Result<File<'_>> {
        let document = self.document(id)?;
        document.header.derived.map_or(Ok(document), |from| self.document(from.subject))
    }

    /// In order of path.
    pub fn sorted(&self, ids: &RoaringBitmap) -> Result<Vec<File<'_>>> {
        let ids: Vec<u32> = ids.iter().collect();
        self.reader.prefetch(&ids, &[Part::Header])?;
        let files = ids.into_iter().map(|id| self.document(FileId(id)));
        let mut files = files.collect::<Result<Vec<_>>>()?;
        let origin = |file: &File| self.origin_path(file.id);
        files.sort_unstable_by(|a, b| {
            a.header.path.cmp(&b.header.path).then_with(|| origin(a).cmp(&origin(b)))
        });
        Ok(files)
    }

    /// Returns the path of the file whose expansion made a derived record. It orders the records
    /// of one subject, whose ids depend on the order of updates.
    pub fn origin_path(&self, document: FileId) -> Option<symtrail_facts::Name> {
        self.file(document).derived.map(|from| self.file(from.origin).path.clone())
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

pub fn read_header(reader: &dyn Reader, id: u32) -> Result<Header> {
    let header = Header::decode(&reader.part(id, Part::Header)?);
    header.ok_or_else(|| Error::damaged(format!("the header of document {id}")))
}

impl Snapshot {
    /// The symbol that a stored declaration declares.
    pub fn identify(&self, declared: &Declared) -> Option<Resolution> {
        let program = self.program();
        program.resolver().identify(program, declared)
    }

    pub fn location(&self, place: FilePosition) -> Location {
        let Position { line, column } = place.position;
        let holder = Some(self.holder_of(place.file)).filter(|it| it.project != self.project);
        let (project, rev) = (
            holder.map(|it| it.project.clone()),
            holder.and_then(|it| it.rev().map(str::to_owned)),
        );
        Location { project, rev, path: self.file(place.file).path.to_string(), line, column }
    }

    /// Adds what resolving a name has shown.
    pub fn explain(&self, named: Named, resolution: Option<&Resolution>) -> Named {
        const MAX_ALTERNATIVES: usize = 64;
        let Some(resolution) = resolution else { return named };
        let alternatives = resolution.alternatives.iter().take(MAX_ALTERNATIVES);
        Named {
            kind: Some(resolution.kind),
            symbol: Some(resolution.symbol.to_string()),
            id: Some(format!("{:016x}", resolution.id)),
            target: Some(self.location(resolution.target)),
            certain: resolution.certain,
            alternatives: alternatives.map(|&place| self.location(place)).collect(),
            ..named
        }
    }
}
