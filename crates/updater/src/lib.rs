//! Keeps an index up to date by itself: it indexes what is missing, watches directories, fetches
//! mirrors on a schedule or when told, and sweeps.
//!
//! Invariant: events only say where to look first. Whenever one may have been lost, and after any
//! failure, the whole source is compared with the index again.

mod graphs;
mod project_state;
mod scheduler;
mod watch;
mod work;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, thread};

use parking_lot::{Condvar, Mutex};
use project_state::Lane;
use scheduler::Scheduler;
use serde::Serialize;
use symtrail_engine::index::{Report, Source, Stage, outdated};
use symtrail_engine::{Engine, STACK_SIZE};
use watch::Watches;

/// One thread runs for each of these. A slow remote or a large checkout then holds up no other.
const LANES: [Lane; 8] = [
    Lane::Saved,
    Lane::Saved,
    Lane::Rescan,
    Lane::FirstRun,
    Lane::Remote,
    Lane::Remote,
    Lane::Remote,
    Lane::Sweep,
];

/// A project to keep up to date.
#[derive(Clone, PartialEq)]
pub struct ProjectSpec {
    /// It need not exist yet: see [`Source::expected`].
    pub source: Source,
    /// Whether the file system is asked to report changes.
    pub watch: bool,
    /// How often a URL is fetched, and a directory is compared in full.
    pub interval: Option<Duration>,
    /// Whether a later `index` command may change its settings. If not, these are applied again.
    pub yields: bool,
}

impl ProjectSpec {
    pub const DEFAULT_INTERVAL: Duration = Duration::from_secs(600);

    pub fn new(source: Source) -> ProjectSpec {
        ProjectSpec {
            source,
            watch: true,
            interval: Some(ProjectSpec::DEFAULT_INTERVAL),
            yields: true,
        }
    }
}

/// How one project is doing.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Status {
    pub project: String,
    /// Some while it is being updated.
    pub stage: Option<Stage>,
    /// Whether the file system reports its changes.
    pub watched: bool,
    /// When it was last known to equal its source, in seconds since 1970.
    pub checked_at: Option<i64>,
    /// Why the last update failed, if it did.
    pub error: Option<String>,
    /// How many updates have published something.
    pub updates: u64,
    pub failures: u64,
}

/// Stands for an update that was asked for.
#[derive(Clone, Debug)]
pub struct Ticket {
    project: String,
    number: u64,
}

/// Is told of each update that ends, on a thread of the updater's.
pub type Observer = Box<dyn Fn(&str, Result<&Report, &str>) + Send + Sync>;

#[derive(Default)]
pub struct Options {
    /// Without it, one for each core.
    pub threads: Option<usize>,
    pub observer: Option<Observer>,
}

/// Dropping it stops the work, which leaves the index as it was last published.
pub struct IndexUpdater(Arc<Shared>);

struct Shared {
    engine: Arc<Engine>,
    options: Options,
    scheduler: Mutex<Scheduler>,
    /// Signalled whenever the scheduler changes.
    changed: Condvar,
    watches: Mutex<Watches>,
    graphs: graphs::Graphs,
}

impl Shared {
    fn change<T>(&self, change: impl FnOnce(&mut Scheduler) -> T) -> T {
        let result = change(&mut self.scheduler.lock());
        self.changed.notify_all();
        result
    }
}

impl IndexUpdater {
    pub fn start(engine: Arc<Engine>, options: Options) -> io::Result<IndexUpdater> {
        let mut scheduler = Scheduler::default();
        if let Ok(reader) = engine.store().read() {
            scheduler.outdated = outdated(reader.catalogue()).cloned().collect();
        }
        let updater = IndexUpdater(Arc::new_cyclic(|shared| Shared {
            engine,
            options,
            scheduler: Mutex::new(scheduler),
            changed: Condvar::new(),
            graphs: graphs::Graphs::default(),
            watches: Mutex::new(Watches::new(shared.clone())),
        }));
        for lane in LANES {
            let shared = updater.0.clone();
            let thread = thread::Builder::new().name("updater".into()).stack_size(STACK_SIZE);
            thread.spawn(move || work::serve(&shared, lane))?;
        }
        let shared = updater.0.clone();
        let thread = thread::Builder::new().name("graph".into()).stack_size(STACK_SIZE);
        thread.spawn(move || shared.graphs.serve(&shared.engine))?;
        Ok(updater)
    }

    /// Replaces the list of projects. Those that are new or differ are updated at once; those that
    /// are gone stay in the index as they are.
    pub fn keep(&self, specs: Vec<ProjectSpec>) {
        let reader = self.0.engine.store().read().ok();
        let catalogue = reader.as_ref().map(|reader| reader.catalogue());
        let outdated: BTreeSet<&str> =
            catalogue.into_iter().flat_map(outdated).map(String::as_str).collect();
        let is_indexed = |name: &str| {
            catalogue.is_some_and(|it| it.projects.contains_key(name)) && !outdated.contains(name)
        };
        self.0.change(|scheduler| scheduler.replace(specs, is_indexed));
    }

    /// Has a project fetched or compared in full now. None if it is not kept.
    pub fn update(&self, project: &str) -> Option<Ticket> {
        let number = self.0.change(|scheduler| scheduler.request(project))?;
        Some(Ticket { project: project.to_owned(), number })
    }

    /// None while the update has not ended.
    pub fn outcome(&self, ticket: &Ticket) -> Option<Result<(), String>> {
        self.0.scheduler.lock().outcome(&ticket.project, ticket.number)
    }

    /// Says that the file or directory at a canonical path has changed, as a watch would.
    pub fn touch(&self, path: &Path) {
        self.0.change(|scheduler| scheduler.notice(path));
    }

    /// Waits until every change that is known has been tried. False if the time ran out first.
    pub fn settle(&self, timeout: Duration) -> bool {
        self.wait_for(timeout, Scheduler::is_settled)
    }

    /// In order of name.
    pub fn statuses(&self) -> Vec<Status> {
        self.0.scheduler.lock().statuses()
    }

    /// Returns the statuses of only those projects that are being updated, have failed, or wait for
    /// their first run. Unlike [`IndexUpdater::statuses`], it is cheap enough for every request.
    pub fn noteworthy(&self) -> Vec<Status> {
        self.0.scheduler.lock().noteworthy()
    }

    /// Abandons the updates under way, and waits for them to clear up. False if the time ran out
    /// first, as it may during a fetch; the index is whole all the same.
    pub fn stop(&self, timeout: Duration) -> bool {
        self.0.change(Scheduler::stop);
        self.0.graphs.stop();
        self.wait_for(timeout, |scheduler| scheduler.active_jobs == 0)
    }

    fn wait_for(&self, timeout: Duration, is_met: impl Fn(&Scheduler) -> bool) -> bool {
        let (mut scheduler, deadline) = (self.0.scheduler.lock(), Instant::now() + timeout);
        !self.0.changed.wait_while_until(&mut scheduler, |it| !is_met(it), deadline).timed_out()
    }
}

impl Drop for IndexUpdater {
    fn drop(&mut self) {
        self.stop(Duration::from_secs(2));
    }
}
