//! What all the snapshots of one question share: the published state, the reader and the deadline.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use symtrail_api::{Access, Budget, Result};
use symtrail_store::Project;

use crate::{Published, Snapshot, library_macros};

pub struct ViewContext {
    pub published: Arc<Published>,
    pub access: Access,
    budget: Budget,
    /// Whether a resolver has been told to stop, so that what it returned may be incomplete.
    was_interrupted: AtomicBool,
}

/// Whether a project is resolved into, but searched only when it is named.
pub fn is_library(project: &Project) -> bool {
    project.settings["library"] == true
}

/// The projects for which a library was found installed.
pub fn installed_for(library: &Project) -> impl Iterator<Item = &str> {
    library.settings["installed_for"].as_array().into_iter().flatten().filter_map(|it| it.as_str())
}

impl ViewContext {
    pub fn new(published: Arc<Published>, access: Access, budget: Budget) -> Arc<ViewContext> {
        Arc::new(ViewContext { published, access, budget, was_interrupted: AtomicBool::new(false) })
    }

    /// An installed library tells what its users need, so it is as visible as the most visible one.
    pub fn may_see(&self, name: &str, project: &Project) -> bool {
        if self.access == Access::Everything {
            return true;
        }
        let mut users = installed_for(project).peekable();
        match users.peek() {
            Some(_) => users.any(|user| self.access.allows(user)),
            None => self.access.allows(name),
        }
    }

    /// Returns `None` alike for a project that is hidden and for one that does not exist.
    pub fn project(&self, name: &str) -> Option<&Project> {
        self.published.reader.catalogue().projects.get(name).filter(|it| self.may_see(name, it))
    }

    /// Opens a revision of a visible project, or with no name its default one.
    pub fn snapshot(
        self: &Arc<Self>,
        name: &str,
        revision: Option<&str>,
    ) -> Result<Option<Snapshot>> {
        let Some(project) = self.project(name) else { return Ok(None) };
        let snapshot = self.published.snapshot(name, revision)?;
        let snapshot = snapshot.map(|it| Snapshot { context: Some(self.clone()), ..it });
        snapshot.map(|it| library_macros::apply(it, project, self)).transpose()
    }

    /// Whether the question's budget is spent. Asking is taken to mean that work will be left undone.
    pub(crate) fn interrupt_if_due(&self) -> bool {
        let is_due = self.budget.is_spent();
        if is_due {
            self.was_interrupted.store(true, Ordering::Relaxed);
        }
        is_due
    }

    pub fn was_interrupted(&self) -> bool {
        self.was_interrupted.load(Ordering::Relaxed)
    }
}
