//! Keeps the stored call graphs up to date, on a thread of its own.
//!
//! A graph only makes answers faster, so nothing waits for one, and a failure is only logged.

use std::collections::{HashSet, VecDeque};
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use parking_lot::{Condvar, Mutex};
use symtrail_engine::navigate::stored_graph;
use symtrail_engine::{Access, Budget, Engine, Scope};

#[derive(Default)]
pub struct Graphs {
    queue: Mutex<Queue>,
    changed: Condvar,
    /// It is cancelled when the updater stops.
    budget: Budget,
}

#[derive(Default)]
struct Queue {
    /// The projects whose graphs may be behind.
    projects: HashSet<String>,
    /// Their turns, the next first. A project may have several, of which only the first counts.
    turns: VecDeque<String>,
    /// Whether a project has changed since the present work began.
    has_news: bool,
    is_working: bool,
}

impl Graphs {
    /// A project that has changed goes first, so that a saved file does not wait for a long build.
    pub fn request(&self, project: &str, has_changed: bool) {
        let mut queue = self.queue.lock();
        let is_new = queue.projects.insert(project.to_owned());
        if has_changed {
            queue.turns.push_front(project.to_owned());
            queue.has_news = true;
        } else if is_new {
            queue.turns.push_back(project.to_owned());
        }
        self.changed.notify_all();
    }

    /// Waits a little for a batch that is being published.
    pub fn stop(&self) {
        let mut queue = self.queue.lock();
        self.budget.cancel();
        self.changed.notify_all();
        self.changed.wait_while_for(
            &mut queue,
            |it| it.is_working,
            std::time::Duration::from_secs(1),
        );
    }

    pub fn serve(&self, engine: &Engine) {
        while let Some(project) = self.next() {
            let open =
                || engine.view(&Scope::of(&project, None), Access::Everything, self.budget.clone());
            let mut was_interrupted = false;
            let on_file = |_| {
                was_interrupted = self.queue.lock().has_news || self.budget.is_spent();
                if was_interrupted { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            let update =
                AssertUnwindSafe(|| stored_graph::update(&**engine.store(), open, true, on_file));
            if let Ok(Err(error)) = catch_unwind(update)
                && !self.budget.is_spent()
            {
                tracing::warn!(project, "the call graph was not stored: {error}");
            }
            if was_interrupted {
                self.request(&project, false);
            }
        }
    }

    fn next(&self) -> Option<String> {
        let mut queue = self.queue.lock();
        queue.is_working = false;
        self.changed.notify_all();
        self.changed.wait_while(&mut queue, |it| it.projects.is_empty() && !self.budget.is_spent());
        let Queue { projects, turns, .. } = &mut *queue;
        let project = std::iter::from_fn(|| turns.pop_front()).find(|it| projects.remove(it));
        let project = project.filter(|_| !self.budget.is_spent())?;
        (queue.has_news, queue.is_working) = (false, true);
        Some(project)
    }
}
