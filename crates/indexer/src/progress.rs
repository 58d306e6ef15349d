//! What a run of indexing is told, and what it tells.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::Serialize;
use symtrail_api::{Budget, Error, Result};
use symtrail_snapshot::parallel::{CORES, STACK_SIZE};

/// Another thread may watch its progress, and stop it.
#[derive(Default)]
pub struct Run {
    /// Without it, one for each core.
    pub threads: Option<usize>,
    pub progress: Progress,
    pub budget: Budget,
    /// Whether a project may get another source while its old one still exists.
    pub may_move: bool,
    /// Whether nothing that the project has stored is trusted, as after damage.
    pub from_scratch: bool,
    pub pool: LazyPool,
}

/// The threads of a run. They start when they are first needed, and serve all its projects.
#[derive(Default)]
pub struct LazyPool(OnceLock<ThreadPool>);

impl Run {
    pub(crate) fn pool(&self) -> Result<&ThreadPool> {
        if let Some(pool) = self.pool.0.get() {
            return Ok(pool);
        }
        let builder = ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(*CORES).max(1));
        let refused = |error| Error::BadRequest(format!("cannot start threads: {error}"));
        let pool = builder.stack_size(STACK_SIZE).build().map_err(refused)?;
        Ok(self.pool.0.get_or_init(|| pool))
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.budget.is_spent() { Err(Error::Stopped) } else { Ok(()) }
    }
}

#[derive(Default)]
pub struct Progress {
    stage: Mutex<Stage>,
    done: AtomicU64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Stage {
    pub project: String,
    /// Such as "reading files".
    pub activity: &'static str,
    pub done: u64,
    /// Zero while it is unknown.
    pub total: u64,
}

impl Progress {
    pub fn stage(&self) -> Stage {
        Stage { done: self.done.load(Ordering::Relaxed), ..self.stage.lock().clone() }
    }

    pub(crate) fn begin(&self, project: &str, activity: &'static str, total: usize) {
        let (project, total) = (project.to_owned(), total as u64);
        *self.stage.lock() = Stage { project, activity, done: 0, total };
        self.done.store(0, Ordering::Relaxed);
    }

    pub(crate) fn advance(&self) {
        self.done.fetch_add(1, Ordering::Relaxed);
    }
}

/// What one run did to one project.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    pub project: String,
    /// The libraries that were found installed for it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub libraries: Vec<String>,
    /// This field and the next three count in the default revision.
    pub files: u64,
    pub bytes: u64,
    pub left_out: u64,
    /// Files whose analysis is incomplete.
    pub incomplete: u64,
    pub revisions: u64,
    /// How many file versions were new to the project.
    pub added: u64,
    /// How many of those the index held already for another project, so they were not analysed.
    pub shared: u64,
    /// How many commits were new.
    pub commits: u64,
    /// Whether anything was published.
    pub changed: bool,
    pub seconds: f64,
    pub warnings: Vec<String>,
    pub stages: Costs,
}

/// By the name of the stage.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Costs(pub BTreeMap<&'static str, Cost>);

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Cost {
    /// Summed over threads. On an idle machine with the tree in memory, this is CPU time.
    pub seconds: f64,
    /// What the stage read or made.
    pub bytes: u64,
}

impl Costs {
    pub(crate) fn add(&mut self, stage: &'static str, time: Duration, bytes: usize) {
        self.count(stage, Cost { seconds: time.as_secs_f64(), bytes: bytes as u64 });
    }

    pub(crate) fn time<T>(&mut self, stage: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.add(stage, start.elapsed(), 0);
        result
    }

    pub(crate) fn merge(&mut self, other: Costs) {
        other.0.into_iter().for_each(|(stage, cost)| self.count(stage, cost));
    }

    fn count(&mut self, stage: &'static str, cost: Cost) {
        let total = self.0.entry(stage).or_default();
        total.seconds += cost.seconds;
        total.bytes += cost.bytes;
    }
}
