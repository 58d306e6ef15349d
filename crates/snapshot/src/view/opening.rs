//! Opens the snapshots of a view only when a question needs them, so that a page about one project
//! costs the same among ten thousand as among ten.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use itertools::{Either, Itertools};
use roaring::RoaringBitmap;
use symtrail_api::Result;
use symtrail_query::Plan;
use symtrail_store::{Part, members};

use super::View;
use super::shared_lookups::SharedLookups;
use crate::manifest::{Members, roots};
use crate::{Snapshot, SnapshotState, is_library};

/// With up to this many projects, asking each of them costs less than the ways around that.
const FEW_PROJECTS: usize = 16;

/// A question with more candidates than this concerns so many projects that all are opened.
const MAX_NARROWING_CANDIDATES: u64 = 4096;

/// How many snapshots are opened one by one before all are opened.
const MAX_OPENED_ALONE: usize = 8;

#[derive(Default)]
pub struct Snapshots {
    /// In order of name. It is set from the start unless the scope is all projects.
    all: OnceLock<Vec<Snapshot>>,
    /// Those that paths have named before all were opened.
    alone: [OnceLock<Snapshot>; MAX_OPENED_ALONE],
    /// Whether `all` lacks the projects that have no candidates.
    is_narrowed: bool,
    /// Why a snapshot is missing.
    pub failure: OnceLock<String>,
}

impl Snapshots {
    pub fn of(snapshots: Vec<Snapshot>) -> Arc<Snapshots> {
        Arc::new(Snapshots { all: snapshots.into(), ..Snapshots::default() })
    }

    pub fn opened(&self) -> impl Iterator<Item = &Snapshot> {
        self.all.get().into_iter().flatten().chain(self.alone.iter().filter_map(OnceLock::get))
    }

    pub fn record_error<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.failure.set(error.to_string())).ok()
    }
}

impl View {
    /// Opens some projects, which must be in order of name.
    pub(super) fn open(&self, names: &[&str], rev: Option<&str>) -> Result<Vec<Snapshot>> {
        let reader = &self.published.reader;
        if names.len() <= FEW_PROJECTS {
            return names
                .iter()
                .filter_map(|it| self.context.snapshot(it, rev).transpose())
                .collect();
        }
        let revisions = names.iter().filter_map(|name| self.project(name)?.revisions.first());
        reader.prefetch(&revisions.map(|it| it.snapshot).collect_vec(), &[Part::Facts])?;
        let reader = Arc::new(SharedLookups::new(reader.clone()));
        let snapshots = names.iter().filter_map(|it| self.context.snapshot(it, rev).transpose());
        snapshots.map_ok(|snapshot| Snapshot { reader: reader.clone(), ..snapshot }).collect()
    }

    /// Returns one for each project in scope, in order of name. This opens them all, so prefer
    /// [`View::snapshot_of`] or [`View::narrowed`]. If that fails, [`View::check`] gives the error.
    pub fn snapshots(&self) -> &[Snapshot] {
        self.snapshots.all.get_or_init(|| {
            let names = self.projects().map(|(name, _)| name).collect_vec();
            self.snapshots.record_error(self.open(&names, None)).unwrap_or_default()
        })
    }

    /// Returns the snapshot of a project, if that is in scope.
    pub fn snapshot_of(&self, project: &str) -> Option<&Snapshot> {
        if self.snapshots.all.get().is_none() {
            self.project(project).filter(|it| !is_library(it))?;
            for slot in &self.snapshots.alone {
                if slot.get().is_none() {
                    let opened =
                        self.snapshots.record_error(self.context.snapshot(project, None))?;
                    slot.set(opened?).ok();
                }
                if let Some(found) = slot.get().filter(|it| it.project == project) {
                    return Some(found);
                }
            }
        }
        let all = self.snapshots();
        all.binary_search_by(|it| it.project.as_str().cmp(project)).ok().map(|index| &all[index])
    }

    /// Lists the project of each of [`View::snapshots`], without opening them.
    pub fn projects_in_scope(&self) -> impl Iterator<Item = &str> {
        match self.snapshots.all.get() {
            Some(all) => Either::Left(all.iter().map(|snapshot| snapshot.project.as_str())),
            None => Either::Right(self.projects().map(|(name, _)| name)),
        }
    }

    /// Returns the snapshot in scope, if there is exactly one.
    pub fn only_snapshot(&self) -> Option<&Snapshot> {
        match self.snapshots.all.get() {
            Some(all) => all.iter().exactly_one().ok().filter(|_| !self.snapshots.is_narrowed),
            None => self.snapshot_of(self.projects().exactly_one().ok()?.0),
        }
    }

    /// Whether all projects are in scope, and they have not been opened.
    pub(super) fn is_unopened(&self) -> bool {
        self.snapshots.all.get().is_none()
    }

    /// Returns a view for a question whose every result lies in a file that satisfies a plan. Among
    /// many projects, it has only those with such a file, and the others are never opened.
    pub fn narrowed(&self, plan: &Plan) -> View {
        let projects = &self.published.reader.catalogue().projects;
        // The roots of an outdated project are not posted.
        let has_outdated =
            || projects.with_analyser(|it| it != symtrail_documents::ANALYSER).next().is_some();
        if !self.is_unopened()
            || projects.len() <= FEW_PROJECTS
            || *plan == Plan::EVERY_FILE
            || has_outdated()
        {
            return self.clone();
        }
        // After an error, asking each project finds out whether the error concerns this reader.
        let Ok(Some(snapshots)) = self.satisfying_projects(plan) else { return self.clone() };
        let snapshots =
            Snapshots { all: snapshots.into(), is_narrowed: true, ..Snapshots::default() };
        View { snapshots: Arc::new(snapshots), ..self.clone() }
    }

    fn satisfying_projects(&self, plan: &Plan) -> Result<Option<Vec<Snapshot>>> {
        let (reader, all) = (&*self.published.reader, self.published.reader.all_ids());
        let everything = Members { files: all.clone(), documents: all };
        let state = SnapshotState::new(everything, Default::default(), Default::default());
        let whole_index = Snapshot::detached(self.published.reader.clone(), Arc::new(state));
        let candidates: RoaringBitmap = whole_index.satisfying(plan, whole_index.files())?;
        if candidates.len() > MAX_NARROWING_CANDIDATES {
            return Ok(None);
        }
        let (near, mut names) = (roots::near(reader, &candidates)?, BTreeSet::new());
        reader.prefetch(&near, &[Part::Header])?;
        for root in near {
            if !members(reader, root)?.is_disjoint(&candidates) {
                let project = roots::project_of(reader, root)?;
                names.extend(project.filter(|(_, it)| !is_library(it)).map(|(name, _)| name));
            }
        }
        self.open(&names.iter().map(String::as_str).collect_vec(), None).map(Some)
    }
}
