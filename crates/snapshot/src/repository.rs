//! A repository of a project, and the translation between its paths and the project's.

use std::path::{Path, PathBuf};

use symtrail_api::{Budget, Result};
use symtrail_vcs::{Change, ChangeKind, CommitId, Git, History, RepoPath, Stop};

use crate::ProjectSettings;

pub struct Repository {
    pub history: Box<dyn History>,
    /// Its directory in the project. Empty for the repository that holds the project's root.
    pub prefix: RepoPath,
    /// The project's directory in it, if the project is only a part of it.
    pub under: RepoPath,
}

impl Repository {
    /// The one that holds a project's root.
    pub fn outer(root: &Path, settings: &ProjectSettings, budget: &Budget) -> Option<Repository> {
        let mut history = symtrail_vcs::holding(root).filter(|_| root.is_dir())?;
        history.permit(settings.permissions(root));
        let under = RepoPath::between(history.root(), root).ok()?;
        Some(Repository { history, prefix: RepoPath::default(), under }.within(budget))
    }

    /// The work tree at a directory of a project. As in indexing, no link is followed.
    pub fn nested(
        root: &Path,
        prefix: &str,
        settings: &ProjectSettings,
        budget: &Budget,
    ) -> Option<Repository> {
        let prefix = RepoPath::new(prefix).ok()?;
        let directory = root.join(prefix.as_str());
        let mut history = symtrail_vcs::open(&directory)?;
        history.permit(settings.permissions(root));
        let is_real = directory.canonicalize().is_ok_and(|real| real == directory);
        let is_bare = Git::open(&directory).is_some_and(|git| git.is_bare());
        let repository = Repository { history, prefix, under: RepoPath::default() };
        (is_real && !is_bare).then(|| repository.within(budget))
    }

    /// All that hold a path of a project, the outermost first.
    pub fn around(
        root: &Path,
        path: &str,
        settings: &ProjectSettings,
        budget: &Budget,
    ) -> Vec<Repository> {
        let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
        let directories = ends.filter(|&end| end > 0).map(|end| &path[..end]);
        let nested =
            directories.filter_map(|prefix| Repository::nested(root, prefix, settings, budget));
        Repository::outer(root, settings, budget).into_iter().chain(nested).collect()
    }

    fn within(mut self, budget: &Budget) -> Repository {
        let budget = budget.clone();
        self.history.stop(Stop::when(move || budget.is_spent()));
        self
    }

    /// Its own name for a path of the project that lies in it.
    pub fn own_path(&self, path: &str) -> Result<RepoPath> {
        let outside = || symtrail_vcs::Error::BadPath { path: path.to_owned() };
        let rest = self.prefix.relative(path).ok_or_else(outside)?;
        Ok(RepoPath::new(&format!("{}/{rest}", self.under.as_str()))?)
    }

    /// None for what lies outside the project.
    pub fn project_path(&self, own: &str) -> Option<String> {
        let rest = self.under.relative(own)?;
        Some(if self.prefix.is_root() {
            rest.into()
        } else {
            format!("{}/{rest}", self.prefix.as_str())
        })
    }

    /// The commit at which one of its own has a repository inside it as a submodule.
    pub fn pin_of(&self, inner: &Repository, at: &CommitId) -> Result<Option<CommitId>> {
        Ok(self.history.submodule(&self.own_path(inner.prefix.as_str())?, at)?)
    }
}

/// A change with other paths. To those who see only one end of a move, the file came or went.
pub fn translated(change: &Change, path_of: impl Fn(&str) -> Option<String>) -> Option<Change> {
    let plain = |kind, path| Some(Change { kind, path, old_path: None });
    match (path_of(&change.path), change.old_path.as_deref().map(&path_of)) {
        (Some(path), Some(None)) => plain(ChangeKind::Added, path),
        (Some(path), old_path) => {
            Some(Change { kind: change.kind, path, old_path: old_path.flatten() })
        }
        (None, Some(Some(old))) if change.kind == ChangeKind::Renamed => {
            plain(ChangeKind::Deleted, old)
        }
        (None, _) => None,
    }
}

/// Returns where the mirror of a project that comes from a URL is kept.
pub fn mirror_of(scratch: &Path, project: &str) -> PathBuf {
    scratch.join("mirrors").join(format!("{project}.git"))
}
