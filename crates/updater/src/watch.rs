//! Asks the file system to report changes, and says what each one means for a project.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Weak;

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use symtrail_engine::index::is_version_control;

use crate::Shared;

pub enum Change {
    /// Relative to the project's root.
    Path(String),
    /// A commit, a branch or a rule of the repository.
    Repository,
    /// Anything, and the watch may no longer work.
    Unknown,
}

/// Where a project's changes happen.
pub struct Watch {
    pub root: PathBuf,
    pub is_bare: bool,
    /// The index, which may lie in the tree, and whose every update would cause another.
    pub index: Option<PathBuf>,
}

impl Watch {
    pub fn change_at(&self, path: &Path) -> Option<Change> {
        let below = path.strip_prefix(&self.root).ok()?;
        let is_inside = |index: &&PathBuf| index.starts_with(&self.root);
        if self.index.as_ref().filter(is_inside).is_some_and(|index| path.starts_with(index)) {
            return None;
        }
        let names: Vec<_> = below.iter().map(|name| name.to_string_lossy()).collect();
        let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
        let administration = match names.iter().position(|name| is_version_control(name)) {
            _ if names.is_empty() => return Some(Change::Unknown),
            _ if self.is_bare => &names[..],
            Some(at) => &names[at + 1..],
            None => return Some(Change::Path(names.join("/"))),
        };
        let matters = match administration {
            [.., last] if last.ends_with(".lock") => false,
            [] | ["refs" | "reftable", ..] | [.., "info", "exclude"] => true,
            [.., "HEAD" | "packed-refs" | "00changelog.i"] => true,
            _ => false,
        };
        matters.then_some(Change::Repository)
    }
}

/// One watcher serves all projects, since a user may have only a few.
pub struct Watches {
    shared: Weak<Shared>,
    watcher: Option<RecommendedWatcher>,
    roots: BTreeSet<PathBuf>,
    /// Trying these at every poll would take all watches from other programs for a moment.
    refused: BTreeSet<PathBuf>,
}

impl Watches {
    pub fn new(shared: Weak<Shared>) -> Watches {
        let (roots, refused) = Default::default();
        Watches { shared, watcher: None, roots, refused }
    }

    /// Whether changes below a directory are reported from now on. The scheduler must not be locked,
    /// because the watcher hands over its events before it answers.
    pub fn add(&mut self, root: &Path, anew: bool) -> bool {
        if anew {
            self.remove(root);
        }
        if !self.roots.contains(root) && !self.refused.contains(root) {
            self.roots.insert(root.to_owned());
            if let Err(error) = self.watch(root) {
                warn_of_polling(root, &error, self.refused.len() + 1);
                // Part of the tree may have been watched.
                self.remove(root);
                self.refused.insert(root.to_owned());
            }
        }
        self.roots.contains(root)
    }

    pub fn retain(&mut self, wanted: &BTreeSet<PathBuf>) {
        (&(&self.roots | &self.refused) - wanted).iter().for_each(|root| self.remove(root));
    }

    fn remove(&mut self, root: &Path) {
        self.refused.remove(root);
        if let Some(watcher) = self.watcher.as_mut().filter(|_| self.roots.remove(root)) {
            // The watch of a directory that is gone has gone with it.
            watcher.unwatch(root).ok();
        }
    }

    fn watch(&mut self, root: &Path) -> notify::Result<()> {
        let watcher = match &mut self.watcher {
            Some(watcher) => watcher,
            none => {
                let shared = self.shared.clone();
                let config = Config::default().with_follow_symlinks(false);
                let config = config.with_event_kinds(EventKindMask::CORE);
                none.insert(RecommendedWatcher::new(move |it| receive(&shared, it), config)?)
            }
        };
        watcher.watch(root, RecursiveMode::Recursive)
    }
}

/// Past the system's limit, thousands of projects may fail alike, so later ones are only counted.
fn warn_of_polling(root: &Path, error: &notify::Error, refused: usize) {
    const MAX_NAMED: usize = 8;
    let remedy = match error.kind {
        notify::ErrorKind::MaxFilesWatch => "; on Linux, raise fs.inotify.max_user_watches",
        _ => "",
    };
    if refused <= MAX_NAMED {
        tracing::warn!("{} is polled, as it cannot be watched: {error}{remedy}", root.display());
    } else if refused.is_power_of_two() {
        tracing::warn!("{refused} projects so far are polled, as they cannot be watched{remedy}");
    }
}

fn receive(shared: &Weak<Shared>, event: notify::Result<Event>) {
    let Some(shared) = shared.upgrade() else { return };
    shared.change(|scheduler| match event {
        Ok(event) if event.need_rescan() => scheduler.lose_events(&event.paths),
        Ok(event) => event.paths.iter().for_each(|path| scheduler.notice(path)),
        Err(error) => scheduler.lose_events(&error.paths),
    });
}
