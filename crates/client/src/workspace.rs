//! The index behind an editor or an agent, with the updater that has it follow the tree.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use symtrail_engine::status::Projects;
use symtrail_engine::{Budget, Scope};
use symtrail_updater::IndexUpdater;

use crate::Backend;

/// How long a question waits for the updater: until it has first caught up, and afterwards.
const FIRST_WAIT: Duration = Duration::from_secs(5);
const LATER_WAIT: Duration = Duration::from_millis(300);

pub struct Workspace {
    pub backend: Backend,
    pub scope: Scope,
    /// None for a server, and for an index that is only read.
    pub updater: Option<IndexUpdater>,
    /// Whether the index lacks a project that the updater is about to add.
    pub is_incomplete: bool,
    started: Instant,
    has_caught_up: AtomicBool,
}

impl Workspace {
    pub fn new(
        backend: Backend,
        scope: Scope,
        updater: Option<IndexUpdater>,
        is_incomplete: bool,
    ) -> Self {
        let (started, has_caught_up) = (Instant::now(), AtomicBool::new(false));
        Workspace { backend, scope, updater, is_incomplete, started, has_caught_up }
    }

    /// Gives the updater time to publish the changes that it knows of. While there is no earlier
    /// state to answer from, it waits for the whole budget, and is false if that was not enough.
    pub fn catch_up(&self, budget: &Budget) -> bool {
        let Some(updater) = &self.updater else { return true };
        while !updater.settle(LATER_WAIT) {
            // Once the project itself is there, its libraries are no reason to wait.
            let has_project = || {
                self.backend
                    .collect(&self.scope, budget, &Projects {})
                    .is_ok_and(|it| !it.0.is_empty())
            };
            let keeps_waiting =
                self.is_incomplete && !has_project() || self.started.elapsed() < FIRST_WAIT;
            if self.has_caught_up.load(Ordering::Relaxed) || !keeps_waiting {
                return true;
            }
            if budget.is_spent() {
                return !self.is_incomplete;
            }
        }
        self.has_caught_up.store(true, Ordering::Relaxed);
        true
    }

    /// Abandons the indexing that is under way, which leaves the index as it was.
    pub fn stop(&self) {
        self.has_caught_up.store(true, Ordering::Relaxed);
        self.updater.iter().for_each(|updater| _ = updater.stop(FIRST_WAIT));
    }
}
