//! Decides what is due, and when. It touches neither the index nor the disk.
//!
//! Each project waits in the queue of one [`Lane`], and each lane has threads of its own, so a long
//! job delays only others of its kind. No operation but [`Scheduler::replace`] and the listing of
//! all statuses costs more as projects are added.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use symtrail_engine::index::Run;

use crate::project_state::{Lane, ProjectState, Update};
use crate::watch::{Change, Watch};
use crate::{ProjectSpec, Status};

/// A sweep waits for a pause, unless this many updates have left small segments behind.
const MAX_UNSWEPT: u32 = 8;
const PAUSE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Scheduler {
    projects: BTreeMap<String, ProjectState>,
    /// The projects that wait for an update, by lane and by the time at which it is due.
    queues: BTreeMap<Lane, BTreeSet<(Instant, String)>>,
    /// The projects that are being updated, have failed, or wait for their first run.
    noteworthy: BTreeSet<String>,
    /// The projects whose files lie in each directory.
    roots: BTreeMap<PathBuf, BTreeSet<String>>,
    /// Whether a directory may have left `roots` since the watches were last told.
    pub has_stale_watches: bool,
    /// How many projects are polled, because they cannot be watched.
    polled: u32,
    /// The projects that an older analyser made, and the run that analyses one of them again.
    pub outdated: Vec<String>,
    upgrade: Option<Arc<Run>>,
    last_ticket: u64,
    unswept: u32,
    sweep_at: Option<Instant>,
    /// How many jobs have been handed out and not returned.
    pub active_jobs: usize,
    pub is_stopped: bool,
}

pub enum Job {
    Update(Box<Update>),
    /// Analyses a project again from its stored contents, unless an update has done so meanwhile.
    Upgrade(String, Arc<Run>),
    Sweep,
}

impl Scheduler {
    /// Changes a project's state, and moves the project to its new place in the queue.
    fn change<T>(&mut self, name: &str, change: impl FnOnce(&mut ProjectState) -> T) -> Option<T> {
        let state = self.projects.get_mut(name)?;
        let place = |state: &ProjectState| Some((state.due()?, name.to_owned()));
        if let Some(place) = place(state) {
            self.queues.entry(state.lane()).or_default().remove(&place);
        }
        self.polled -= u32::from(state.is_polled());
        let result = change(state);
        self.polled += u32::from(state.is_polled());
        self.queues.entry(state.lane()).or_default().extend(place(state));
        match state.is_noteworthy() {
            true => self.noteworthy.insert(name.to_owned()),
            false => self.noteworthy.remove(name),
        };
        Some(result)
    }

    /// `is_indexed` tells whether the index has a project in a form that an update can build on.
    pub fn replace(&mut self, specs: Vec<ProjectSpec>, is_indexed: impl Fn(&str) -> bool) {
        let names: BTreeSet<&String> = specs.iter().map(|spec| &spec.source.name).collect();
        let gone: Vec<_> = self.projects.keys().filter(|it| !names.contains(it)).cloned().collect();
        for name in gone {
            self.set_watch(&name, None);
            self.change(&name, ProjectState::retire);
            self.projects.remove(&name);
            self.noteworthy.remove(&name);
        }
        for spec in specs {
            let name = spec.source.name.clone();
            match self.projects.get(&name) {
                Some(known) if known.spec == spec => continue,
                Some(_) => {
                    self.has_stale_watches = true;
                    self.change(&name, |state| (state.spec, state.is_applied) = (spec, false));
                }
                None => {
                    let state = ProjectState::new(spec, is_indexed(&name));
                    self.polled += u32::from(state.is_polled());
                    self.projects.insert(name.clone(), state);
                }
            }
            self.request(&name);
        }
    }

    /// Asks for a full update of a project, and returns the number of its ticket.
    pub fn request(&mut self, project: &str) -> Option<u64> {
        self.last_ticket += 1;
        let ticket = self.last_ticket;
        self.change(project, |state| state.request(ticket)).map(|()| ticket)
    }

    pub fn outcome(&self, project: &str, ticket: u64) -> Option<Result<(), String>> {
        match self.projects.get(project) {
            Some(state) => state.outcome(ticket),
            None => Some(Err(format!("{project} is no longer kept up to date"))),
        }
    }

    fn projects_around(&self, path: &Path) -> Vec<String> {
        path.ancestors().filter_map(|root| self.roots.get(root)).flatten().cloned().collect()
    }

    pub fn notice(&mut self, path: &Path) {
        for name in self.projects_around(path) {
            self.change(&name, |state| {
                if let Some(change) = state.watch.as_ref().and_then(|it| it.change_at(path)) {
                    state.note(change);
                }
            });
        }
    }

    /// The file system has dropped events, or could not watch a new directory at these paths.
    pub fn lose_events(&mut self, paths: &[PathBuf]) {
        let affected: Vec<String> = match paths {
            [] => self.roots.values().flatten().cloned().collect(),
            paths => paths.iter().flat_map(|path| self.projects_around(path)).collect(),
        };
        for name in affected {
            self.change(&name, |state| state.note(Change::Unknown));
        }
    }

    pub fn set_watch(&mut self, project: &str, watch: Option<Watch>) {
        let Some(state) = self.projects.get_mut(project) else { return };
        let root = watch.as_ref().map(|watch| watch.root.clone());
        let earlier = std::mem::replace(&mut state.watch, watch).map(|watch| watch.root);
        if let Some(earlier) = earlier.filter(|earlier| Some(earlier) != root.as_ref()) {
            let projects = self.roots.entry(earlier.clone()).or_default();
            projects.remove(project);
            if projects.is_empty() {
                self.roots.remove(&earlier);
            }
            self.has_stale_watches = true;
        }
        if let Some(root) = root {
            self.roots.entry(root).or_default().insert(project.to_owned());
        }
    }

    pub fn set_watched(&mut self, project: &str, is_reported: bool) {
        self.change(project, |state| state.status.watched = is_reported);
    }

    /// Returns the directories whose watches are of use.
    pub fn take_wanted_watches(&mut self) -> BTreeSet<PathBuf> {
        self.has_stale_watches = false;
        let wanted = self.projects.values().filter(|state| state.wants_watch());
        wanted.filter_map(|state| Some(state.watch.as_ref()?.root.clone())).collect()
    }

    /// Returns a job that is due, or else the time at which one will be.
    pub fn take(&mut self, lane: Lane, threads: Option<usize>) -> Result<Job, Option<Instant>> {
        let (now, new_run) = (Instant::now(), || Run { threads, may_move: true, ..Run::default() });
        let job = match self.queues.get(&lane).and_then(BTreeSet::first).cloned() {
            Some((due, name)) if due <= now => {
                let update = self.change(&name, |state| state.start(new_run(), now));
                Job::Update(Box::new(update.expect("a project in the queue has a state")))
            }
            _ if lane == Lane::FirstRun
                && let Some(name) = self.outdated.pop() =>
            {
                Job::Upgrade(name, self.upgrade.insert(Arc::new(new_run())).clone())
            }
            _ if lane == Lane::Sweep => match self.sweep_at {
                Some(due) if due <= now || self.unswept >= MAX_UNSWEPT => {
                    (self.unswept, self.sweep_at) = (0, None);
                    Job::Sweep
                }
                due => return Err(due),
            },
            next => return Err(next.map(|(due, _)| due)),
        };
        self.active_jobs += 1;
        Ok(job)
    }

    fn plan_sweep(&mut self, has_published: bool) {
        self.unswept += u32::from(has_published);
        self.sweep_at = Some(Instant::now() + PAUSE);
    }

    /// `outcome` says whether anything was published.
    pub fn finish(&mut self, update: &Update, outcome: Result<bool, String>) {
        // After a full update, a sweep also clears up what a killed process has left.
        if outcome == Ok(true) || outcome.is_ok() && update.paths.is_none() {
            self.plan_sweep(outcome == Ok(true));
        }
        let (name, polled) = (&update.spec.source.name, self.polled);
        self.change(name, |state| state.finish(update, outcome, polled));
    }

    pub fn finish_upgrade(&mut self) {
        self.upgrade = None;
        self.plan_sweep(true);
    }

    pub fn is_settled(&self) -> bool {
        self.projects.values().all(ProjectState::is_settled)
    }

    pub fn statuses(&self) -> Vec<Status> {
        self.projects.values().map(ProjectState::status).collect()
    }

    pub fn noteworthy(&self) -> Vec<Status> {
        self.noteworthy.iter().map(|name| self.projects[name].status()).collect()
    }

    pub fn stop(&mut self) {
        self.is_stopped = true;
        self.projects.values().for_each(ProjectState::cancel);
        self.upgrade.iter().for_each(|run| run.budget.cancel());
    }
}
