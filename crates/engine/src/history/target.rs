//! Finds the repository and the commit that a path and a revision stand for.

use std::ops::ControlFlow;
use std::path::PathBuf;

use symtrail_api::{Error, Result};
use symtrail_snapshot::repository::{Repository, mirror_of, translated};
use symtrail_snapshot::{FileRules, ProjectSettings, Snapshot, View};
use symtrail_vcs::git::{Remote, lfs};
use symtrail_vcs::{
    Change, ChangeKind, Child, Commit, CommitId, Error as HistoryError, History, RepoPath,
};

/// The line of an LFS pointer that holds the hash of the file, and so changes whenever that does.
pub(super) const LFS_HASH_LINE: u32 = 2;

/// A path of a project at one point of its history. It need not exist there.
pub struct HistoryTarget {
    /// The revision itself if it is indexed, else the one in scope.
    pub snapshot: Snapshot,
    /// In the project.
    pub path: String,
    /// Whether it is the files on disk, which may differ from the commit.
    pub is_work_tree: bool,
    /// None before the first one.
    pub(super) commit: Option<CommitId>,
    pub(super) repository: Repository,
    pub(super) own_path: RepoPath,
    rules: FileRules,
}

impl HistoryTarget {
    /// `at` is a branch, a tag or a commit, indexed or not. Without it, the revision in scope.
    pub fn find(view: &View, path: &str, at: Option<&str>) -> Result<HistoryTarget> {
        let (snapshot, path) = symtrail_search::path_in_history(view, path)?;
        HistoryTarget::in_snapshot(view, snapshot, &path, at)
    }

    pub(super) fn in_snapshot(
        view: &View,
        snapshot: &Snapshot,
        path: &str,
        at: Option<&str>,
    ) -> Result<HistoryTarget> {
        let path = RepoPath::new(path)?.as_str().to_owned();
        let rules = FileRules::new(snapshot.settings())?;
        if let Some(reason) = rules.against_directory(&path) {
            return Err(Error::NoPath {
                path,
                hint: format!(": it was left out, because {reason}"),
            });
        }
        let indexed =
            at.map(|at| view.published.snapshot(&snapshot.project, Some(at))).transpose()?;
        let (snapshot, at) = match indexed.unwrap_or_else(|| Some(snapshot.clone())) {
            Some(indexed) => (indexed.clone(), indexed.revision.commit),
            None => (snapshot.clone(), at.map(str::to_owned)),
        };
        let mut repositories = repositories(view, &snapshot, &path)?;
        for repository in &repositories {
            let project = snapshot.project.clone();
            let refusal =
                |error: HistoryError| Error::NoHistory { project, reason: error.to_string() };
            repository.history.check().map_err(refusal)?;
        }
        let (number, commit) = match &at {
            Some(at) => innermost_at(&repositories, at).map(|(number, id)| (number, Some(id)))?,
            None => (repositories.len() - 1, repositories[repositories.len() - 1].history.head()?),
        };
        let repository = repositories.swap_remove(number);
        let own_path = repository.own_path(&path)?;
        Ok(HistoryTarget {
            snapshot,
            path,
            is_work_tree: at.is_none(),
            commit,
            repository,
            own_path,
            rules,
        })
    }
}

/// Whether [`HistoryTarget::find`] would find a repository. No program is run.
pub fn has_history(view: &View, snapshot: &Snapshot, path: &str) -> bool {
    repositories(view, snapshot, path).is_ok()
}

/// The outermost first, and at least one.
fn repositories(view: &View, snapshot: &Snapshot, path: &str) -> Result<Vec<Repository>> {
    let Snapshot { project, source, .. } = snapshot;
    let refusal = |reason: String| Error::NoHistory { project: project.clone(), reason };
    let settings = view.project(project).map(ProjectSettings::of).transpose()?;
    if !settings.is_some_and(|settings| settings.history) {
        return Err(refusal("it is turned off; `symtrail index --history` turns it on".into()));
    }
    let root = match Remote::parse(source) {
        Some(_) => mirror_of(&view.published.scratch, project),
        None => PathBuf::from(source),
    };
    if !root.is_dir() {
        return Err(refusal(format!(
            "this machine has no copy of {source}; `symtrail index` fetches a URL again"
        )));
    }
    let repositories = Repository::around(&root, path, snapshot.settings(), &view.budget);
    if repositories.is_empty() {
        return Err(refusal("it is in no git, Mercurial or Subversion repository".into()));
    }
    Ok(repositories)
}

/// A revision of an outer repository also stands for the commits of its submodules.
fn innermost_at(repositories: &[Repository], revision: &str) -> Result<(usize, CommitId)> {
    let mut found: Option<(usize, CommitId)> = None;
    for (number, repository) in repositories.iter().enumerate() {
        let pin = found.as_ref().map(|(outer, at)| repositories[*outer].pin_of(repository, at));
        match pin.transpose()?.flatten().map_or_else(|| repository.history.resolve(revision), Ok) {
            Ok(commit) => found = Some((number, commit)),
            Err(HistoryError::UnknownRevision { .. }) => {}
            Err(error) => return Err(error.into()),
        }
    }
    found.ok_or_else(|| HistoryError::UnknownRevision { revision: revision.to_owned() }.into())
}

impl HistoryTarget {
    /// The full id. In a work tree, that of the commit that is checked out.
    pub fn commit(&self) -> Option<&str> {
        self.commit.as_ref().map(CommitId::as_str)
    }

    /// The directory of its repository. Empty, unless that is a submodule or a nested one.
    pub fn repository(&self) -> &str {
        self.repository.prefix.as_str()
    }

    /// Whether its project is only a directory of the repository.
    pub fn is_part_of_repository(&self) -> bool {
        !self.repository.under.is_root()
    }

    pub(super) fn history(&self) -> &dyn History {
        &*self.repository.history
    }

    /// None if no file is there.
    pub fn bytes(&self) -> Result<Option<Vec<u8>>> {
        if self.is_work_tree {
            return self.snapshot.file_at(&self.path)?.map(|file| file.bytes()).transpose();
        }
        self.committed_bytes()
    }

    pub(super) fn committed_bytes(&self) -> Result<Option<Vec<u8>>> {
        self.bytes_at(&self.path, self.commit.as_ref())
    }

    /// Of any file of the project that lies in its repository.
    pub(super) fn bytes_at(&self, path: &str, at: Option<&CommitId>) -> Result<Option<Vec<u8>>> {
        let Some(at) = at.filter(|_| self.rules.against_file(path).is_none()) else {
            return Ok(None);
        };
        Ok(self.history().contents(&self.repository.own_path(path)?, at)?)
    }

    /// What its commit has directly in it. None if that is no directory.
    pub(super) fn children(&self) -> Result<Option<Vec<Child>>> {
        let Some(commit) = &self.commit else { return Ok(None) };
        let mut children = self.history().list(&self.own_path, commit)?;
        let is_shown = |child: &Child| {
            let path = self.child_path(&child.name);
            match child.is_directory {
                true => self.rules.against_directory(&path).is_none(),
                false => self.rules.against_file(&path).is_none(),
            }
        };
        children.iter_mut().for_each(|children| children.retain(is_shown));
        Ok(children)
    }

    pub(super) fn child_path(&self, name: &str) -> String {
        if self.path.is_empty() { name.to_owned() } else { format!("{}/{name}", self.path) }
    }

    /// The project's path for a file of the repository, if it may be shown.
    pub(super) fn shown_path(&self, own: &str) -> Option<String> {
        self.repository.project_path(own).filter(|path| self.rules.against_file(path).is_none())
    }

    pub(super) fn shown_changes(&self, changes: &[Change]) -> Vec<Change> {
        changes.iter().filter_map(|it| translated(it, |own| self.shown_path(own))).collect()
    }

    /// Whether a commit changes anything in the project. A file's history leads to other commits if
    /// the file was moved in from another part of the repository, which may have other readers.
    pub(super) fn is_in_project(&self, commit: &Commit) -> Result<bool, HistoryError> {
        let touches = |changes: &[Change]| {
            let path_of = |own: &str| self.repository.project_path(own);
            changes.iter().any(|change| translated(change, path_of).is_some())
        };
        Ok(match &commit.changes[..] {
            _ if self.repository.under.is_root() => true,
            [] => touches(&self.history().commit(&commit.id)?.changes),
            changes => touches(changes),
        })
    }

    /// The newest commit that moved the file into the project, with the file's path there.
    pub(super) fn arrival(&self) -> Result<Option<(Commit, String)>> {
        let (Some(from), mut found) = (&self.commit, None) else { return Ok(None) };
        self.history().log(&self.own_path, from, &mut |commit| {
            let path_of = |own: &str| self.repository.project_path(own);
            let change = commit.changes.iter().find_map(|change| translated(change, path_of));
            let Some(Change { kind, path, .. }) = change else { return ControlFlow::Continue(()) };
            found = Some((commit, path));
            match kind {
                ChangeKind::Added => ControlFlow::Break(()),
                _ => ControlFlow::Continue(()),
            }
        })?;
        Ok(found)
    }

    /// Whether the commit holds an LFS pointer to the file as it is on disk.
    pub(super) fn is_in_lfs(&self, committed: Option<&[u8]>) -> Result<bool> {
        let Some(pointer) = committed.filter(|_| self.is_work_tree) else { return Ok(false) };
        Ok(self.bytes()?.is_some_and(|bytes| lfs::is_pointer_to(pointer, &bytes)))
    }

    /// The error for finding nothing there.
    pub fn missing(&self) -> Error {
        match self.commit().filter(|_| !self.is_work_tree) {
            Some(id) => {
                HistoryError::NoSuchFile { path: self.path.clone(), commit: id.into() }.into()
            }
            None => Error::NoPath { path: self.path.clone(), hint: String::new() },
        }
    }

    /// What a reader of its log or blame should know.
    pub fn notes(&self) -> Result<Option<String>> {
        let note = "the repository is a shallow clone, so older commits are missing; `git fetch --unshallow` gets them";
        Ok((!self.history().cut_at()?.is_empty()).then(|| note.to_owned()))
    }
}
