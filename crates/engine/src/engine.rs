//! The way into an index: it follows what is published, and hands out views.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use symtrail_store::{Reader, Store};

use crate::library::Library;
use crate::snapshot::Kept;
use crate::{Budget, Error, Result, Scope, Snapshot, View};

pub struct Engine {
    store: Arc<dyn Store>,
    state: Mutex<Option<Arc<State>>>,
    upgrades_when_asked: bool,
}

/// The projects that a reader may see. To that reader, the others do not exist.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Access {
    #[default]
    Everything,
    Only(Arc<BTreeSet<String>>),
}

impl Access {
    pub fn allows(&self, project: &str) -> bool {
        match self {
            Access::Everything => true,
            Access::Only(projects) => projects.contains(project),
        }
    }
}

/// One published state, and the snapshots of it that have been opened.
pub(crate) struct State {
    pub reader: Arc<dyn Reader>,
    /// The store's directory for mirrors.
    pub scratch: std::path::PathBuf,
    library: Arc<Library>,
    /// By their roots, with the time of their last use.
    opened: Mutex<FxHashMap<u32, (Arc<Kept>, std::time::Instant)>>,
}

/// How many revisions other than the default ones keep what has been worked out about them.
const MOST_OTHER_REVISIONS: usize = 8;

impl Engine {
    pub fn new(store: Arc<dyn Store>) -> Engine {
        Engine { store, state: Mutex::default(), upgrades_when_asked: true }
    }

    /// For a server, whose questions must neither write nor wait for minutes.
    pub fn without_upgrades(self) -> Engine {
        Engine { upgrades_when_asked: false, ..self }
    }

    pub fn store(&self) -> &Arc<dyn Store> {
        &self.store
    }

    /// The newest published state. Projects that another analyser made are analysed again first.
    pub fn view(&self, scope: &Scope, access: Access, budget: Budget) -> Result<View> {
        let mut state = self.state()?;
        if crate::index::outdated(state.reader.catalogue()).next().is_some() {
            if !self.upgrades_when_asked {
                return Err(Error::Outdated);
            }
            self.upgrade(&crate::index::Run::default())?;
            state = self.state()?;
        }
        View::new(state, scope, access, budget)
    }

    /// The same, but before there is an index, a view with no projects.
    pub fn view_even_if_missing(
        &self,
        scope: &Scope,
        access: Access,
        budget: Budget,
    ) -> Result<View> {
        match self.view(scope, access.clone(), budget.clone()) {
            Err(Error::Store(symtrail_store::Error::Missing { .. })) => {
                let reader = Arc::new(crate::vacancy::Vacancy::default());
                let state = State {
                    reader,
                    scratch: self.store.scratch(),
                    library: Arc::default(),
                    opened: Mutex::default(),
                };
                View::new(Arc::new(state), scope, access, budget)
            }
            view => view,
        }
    }

    /// All projects at their default revisions, with no deadline.
    pub fn view_all(&self) -> Result<View> {
        self.view(&Scope::default(), Access::Everything, Budget::default())
    }

    pub(crate) fn state(&self) -> Result<Arc<State>> {
        let reader = self.store.read()?;
        let mut newest = self.state.lock();
        if let Some(state) = newest.as_ref().filter(|it| Arc::ptr_eq(&it.reader, &reader)) {
            return Ok(state.clone());
        }
        let earlier = newest.take().filter(|it| it.reader.identity() == reader.identity());
        let (library, mut opened) =
            earlier.map(|it| (it.library.clone(), it.opened.lock().clone())).unwrap_or_default();
        let projects = reader.catalogue().projects.values();
        let roots: BTreeSet<u32> = projects.flat_map(|project| project.roots()).collect();
        opened.retain(|root, _| roots.contains(root));
        let state =
            State { reader, scratch: self.store.scratch(), library, opened: Mutex::new(opened) };
        let state = newest.insert(Arc::new(state)).clone();
        drop(newest);
        state.library.follow(&*state.reader);
        Ok(state)
    }
}

impl State {
    /// None if the project has no such revision. With no name, its default one.
    pub fn snapshot(&self, name: &str, revision: Option<&str>) -> Result<Option<Snapshot>> {
        let projects = &self.reader.catalogue().projects;
        let project = projects.get(name).ok_or_else(|| Error::NoProject { name: name.into() })?;
        let number = match revision {
            None => (!project.revisions.is_empty()).then_some(0),
            Some(wanted) => {
                let all = || project.revisions.iter();
                let is_id = |commit: &String| wanted.len() >= 7 && commit.starts_with(wanted);
                let by_name = all().position(|it| it.name == wanted);
                by_name.or_else(|| all().position(|it| it.commit.as_ref().is_some_and(is_id)))
            }
        };
        let Some(number) = number else { return Ok(None) };
        let (revision, now) = (&project.revisions[number], std::time::Instant::now());
        let known = self.opened.lock().get(&revision.snapshot).map(|(kept, _)| kept.clone());
        // What was worked out while the store was failing may be wrong.
        let kept = match known.filter(|kept| kept.failure.get().is_none()) {
            Some(kept) => kept,
            None => Arc::new(Kept::read(&*self.reader, project, revision)?),
        };
        let mut opened = self.opened.lock();
        opened.insert(revision.snapshot, (kept.clone(), now));
        if opened.len() > projects.len() + MOST_OTHER_REVISIONS {
            let stalest = opened.iter().min_by_key(|(_, (_, used))| *used).map(|(root, _)| *root);
            opened.retain(|root, _| Some(*root) != stalest);
        }
        Ok(Some(Snapshot {
            project: name.to_owned(),
            source: project.source.clone(),
            revision: revision.clone(),
            is_default: number == 0,
            reader: self.reader.clone(),
            library: self.library.clone(),
            kept,
        }))
    }
}
