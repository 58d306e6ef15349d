//! The program in which a snapshot's names are resolved: its own files, and its dependencies'.
//!
//! A [`Snapshot`] is itself a [`Program`] of its own files alone. Resolvers must be given this one.
//!
//! Invariant: caches are keyed by the dependencies that the reader sees, so that nothing which was
//! worked out with a hidden project is ever served without it.

use std::any::Any;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use symtrail_api::Result;
use symtrail_facts::{
    Declaration, Declarers, Dependency, FileId, Import, Preferences, Program, Site, SourceFile,
};
use symtrail_resolve::Resolver;

use crate::manifest::Members;
use crate::{Snapshot, SnapshotState, Use};

/// For how many sets of dependencies a snapshot keeps caches. Readers with other rights need more.
const MAX_CACHED_SETS: usize = 4;

pub struct Linked {
    /// Holds the documents of all the projects.
    all: Snapshot,
    own: Arc<SnapshotState>,
    used: Vec<(Use, Snapshot)>,
    dependencies: Vec<Dependency>,
    shared: Arc<LinkedState>,
}

/// What is worked out for one set of dependencies.
struct LinkedState {
    state: Arc<SnapshotState>,
    /// The dependencies' files under the paths that the program gives them.
    files: Mutex<FxHashMap<FileId, Arc<SourceFile>>>,
    namesakes: Mutex<FxHashMap<Box<str>, Arc<[FileId]>>>,
}

/// How a program uses each of its dependencies, and the state of each, in order.
type DependencyStates = Vec<(Use, Weak<SnapshotState>)>;

/// The latest first.
#[derive(Default)]
struct RecentStates(Mutex<Vec<(DependencyStates, Arc<LinkedState>)>>);

impl LinkedState {
    fn new(state: Arc<SnapshotState>) -> Arc<LinkedState> {
        Arc::new(LinkedState { state, files: Mutex::default(), namesakes: Mutex::default() })
    }
}

impl Linked {
    /// If the dependencies cannot be read it has none, and [`Snapshot::check`] gives the error.
    pub(crate) fn new(snapshot: &Snapshot, favourite: Option<&str>) -> Linked {
        let used =
            snapshot.record_error(open_dependencies(snapshot, favourite)).unwrap_or_default();
        let shared =
            (!used.is_empty()).then(|| snapshot.record_error(shared_state(snapshot, &used)));
        let shared = shared.flatten().unwrap_or_else(|| LinkedState::new(snapshot.state.clone()));
        let dependency = |(_, it): &(Use, Snapshot)| Dependency {
            name: it.project.as_str().into(),
            is_library: it.settings().library,
        };
        Linked {
            all: Snapshot {
                state: shared.state.clone(),
                linked: Arc::default(),
                ..snapshot.clone()
            },
            own: snapshot.state.clone(),
            dependencies: used.iter().map(dependency).collect(),
            used,
            shared,
        }
    }

    /// Its caches hold for this program only, so pass it no other.
    pub fn resolver(&self) -> &Resolver {
        &self.all.state.resolver
    }

    /// As [`Snapshot::memo`], for a value that depends on how names resolve.
    pub fn memo<T: Any + Send + Sync>(&self, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        self.all.memo(make)
    }

    /// The projects that it uses, directly or not, in order.
    pub fn used(&self) -> impl Iterator<Item = &Snapshot> {
        self.used.iter().map(|(_, snapshot)| snapshot)
    }

    fn is_own(&self, file: FileId) -> bool {
        self.used.is_empty() || self.own.members.documents.contains(file.0)
    }

    fn holder(&self, file: FileId) -> Option<usize> {
        if self.is_own(file) {
            return None;
        }
        self.used.iter().position(|(_, it)| it.documents().contains(file.0))
    }

    /// The dependency that holds a file or a derived record, unless the project itself does.
    pub fn dependency_of(&self, file: FileId) -> Option<&Snapshot> {
        Some(&self.used[self.holder(file)?].1)
    }

    /// Whether a file lies in a dependency that was chosen among several that fit alike.
    pub fn is_guessed(&self, file: FileId) -> bool {
        self.holder(file).is_some_and(|index| self.used[index].0.is_guess)
    }

    /// The same files with no derived record, since a derivation must not depend on an earlier one.
    pub fn without_records(&self) -> Linked {
        let files = self.all.files().clone();
        let state = Arc::new(self.own.with_members(Members { documents: files.clone(), files }));
        Linked {
            all: Snapshot { state: state.clone(), ..self.all.clone() },
            own: self.own.clone(),
            used: self.used.clone(),
            dependencies: self.dependencies.clone(),
            shared: LinkedState::new(state),
        }
    }

    /// Fails if a lookup in any of its projects has, whose answer was empty instead.
    pub fn check(&self) -> Result<()> {
        self.used().chain([&self.all]).try_for_each(Snapshot::check_store)
    }
}

fn open_dependencies(snapshot: &Snapshot, favourite: Option<&str>) -> Result<Vec<(Use, Snapshot)>> {
    let Some(context) = &snapshot.context else { return Ok(Vec::new()) };
    let mut used = Vec::new();
    for it in context.all_uses(&snapshot.project, Some(&snapshot.revision.name), favourite)? {
        used.extend(
            context.snapshot(&it.project, it.rev.as_deref())?.map(|snapshot| (it, snapshot)),
        );
    }
    Ok(used)
}

fn shared_state(snapshot: &Snapshot, used: &[(Use, Snapshot)]) -> Result<Arc<LinkedState>> {
    let recent = snapshot.memo(|| Ok(RecentStates::default()))?;
    let mut recent = recent.0.lock();
    recent.retain(|(states, it)| {
        it.state.failure.get().is_none() && states.iter().all(|it| it.1.strong_count() > 0)
    });
    let is_same = |states: &DependencyStates| {
        let known = states.iter().map(|(how, state)| (how, state.as_ptr()));
        known.eq(used.iter().map(|(how, it)| (how, Arc::as_ptr(&it.state))))
    };
    if let Some((_, known)) = recent.iter().find(|(states, _)| is_same(states)) {
        return Ok(known.clone());
    }
    let Members { mut files, mut documents } = snapshot.state.members.clone();
    for (_, it) in used {
        files |= it.files();
        documents |= it.documents();
    }
    let shared =
        LinkedState::new(Arc::new(snapshot.state.with_members(Members { files, documents })));
    let states = used.iter().map(|(how, it)| (how.clone(), Arc::downgrade(&it.state)));
    recent.truncate(MAX_CACHED_SETS - 1);
    recent.insert(0, (states.collect(), shared.clone()));
    Ok(shared)
}

impl Program for Linked {
    fn file(&self, file: FileId) -> Arc<SourceFile> {
        // Finding the holder tries each dependency, so what is known is looked up first.
        if !self.is_own(file)
            && let Some(known) = self.shared.files.lock().get(&file)
        {
            return known.clone();
        }
        let Some(index) = self.holder(file) else { return self.all.file(file) };
        let own = self.all.file(file);
        let path = format!("{}/{}", self.dependencies[index].directory(), own.path).into();
        let placed = Arc::new(SourceFile { path, ..SourceFile::clone(&own) });
        self.shared.files.lock().insert(file, placed.clone());
        placed
    }

    fn files_named(&self, base_name: &str) -> Arc<[FileId]> {
        let files = self.all.files_named(base_name);
        if self.used.is_empty() || files.len() < 2 {
            return files;
        }
        if let Some(known) = self.shared.namesakes.lock().get(base_name) {
            return known.clone();
        }
        let mut files = files.to_vec();
        files.sort_by_cached_key(|&file| self.file(file).path.clone());
        self.shared.namesakes.lock().entry(base_name.into()).or_insert(files.into()).clone()
    }

    fn dependencies(&self) -> &[Dependency] {
        &self.dependencies
    }

    fn is_interrupted(&self) -> bool {
        self.all.context.as_ref().is_some_and(|context| context.interrupt_if_due())
    }

    fn prefetch(&self, names: &[&str]) {
        self.all.prefetch(names)
    }

    fn declarers(&self, name: &str) -> Arc<Declarers> {
        self.all.declarers(name)
    }

    fn mentioning(&self, name: &str) -> Arc<RoaringBitmap> {
        self.all.mentioning(name)
    }

    fn declarations(&self, file: FileId, name: &str) -> Vec<Arc<Declaration>> {
        self.all.declarations(file, name)
    }

    fn outline(&self, file: FileId) -> Vec<Arc<Declaration>> {
        self.all.outline(file)
    }

    fn imports(&self, file: FileId) -> Arc<[Import]> {
        self.all.imports(file)
    }

    fn sites(&self, file: FileId) -> Vec<Site> {
        self.all.sites(file)
    }

    fn importers(&self, base_name: &str) -> RoaringBitmap {
        self.all.importers(base_name)
    }

    fn derived_in(&self, file: FileId) -> Arc<[FileId]> {
        self.all.derived_in(file)
    }

    fn text(&self, file: FileId) -> Arc<str> {
        self.all.text(file)
    }

    fn source(&self, file: FileId, declaration: &Declaration) -> String {
        self.all.source(file, declaration)
    }

    fn preferences(&self) -> &Preferences {
        self.all.preferences()
    }
}
