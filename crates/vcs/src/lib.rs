//! Reads git, Mercurial and Subversion through their own programs, and compares texts.
//!
//! Invariants: a revision or path is never read as an option or a pattern; no program that a
//! repository's configuration or attributes name is ever run, and nothing is read outside its project,
//! unless [`Permissions`] allow it; and a URL's credentials never reach an error. This crate knows
//! nothing of the index.

mod confinement;
pub mod diff;
mod error;
pub mod git;
mod mercurial;
mod model;
mod process;
mod subversion;

use std::ops::{ControlFlow, RangeInclusive};
use std::path::Path;

pub use confinement::Permissions;
pub use error::{Error, Result};
pub use git::Git;
pub use model::*;
pub use process::Stop;

/// Receives commits, newest first, until it has had enough.
pub type Visitor<'a> = &'a mut dyn FnMut(Commit) -> ControlFlow<()>;

/// The largest file that [`History::contents`] returns, in bytes.
pub const MAX_CONTENTS: u64 = 256 << 20;

/// One repository. Paths are relative to its [root](History::root).
pub trait History: Send + Sync {
    fn system(&self) -> System;

    /// The top of the work tree, or the directory of a bare repository.
    fn root(&self) -> &Path;

    /// The commit that is checked out, or None before the first one.
    fn head(&self) -> Result<Option<CommitId>>;

    /// The commit that a branch, a tag or an id names.
    fn resolve(&self, revision: &str) -> Result<CommitId>;

    /// Sets when its programs are to be killed. They then fail with [`Error::Stopped`].
    fn stop(&mut self, stop: Stop);

    /// Widens what it may read, which is at first only its own directory.
    fn permit(&mut self, permissions: Permissions);

    /// Fails if its data lies outside the project. Every other method checks this too.
    fn check(&self) -> Result<()>;

    /// The commits whose parents were left out of a shallow copy.
    fn cut_at(&self) -> Result<Vec<CommitId>> {
        Ok(Vec::new())
    }

    /// The commit of the submodule that a commit has at a path.
    fn submodule(&self, _path: &RepoPath, _at: &CommitId) -> Result<Option<CommitId>> {
        Ok(None)
    }

    /// All that a commit has below a path, with ids that tell whether a file still has its contents.
    fn files(&self, _path: &RepoPath, _at: &CommitId) -> Result<Vec<git::TreeEntry>> {
        Err(Error::FilesOnly)
    }

    /// The latest commit that lies behind both of two.
    fn common_ancestor(&self, _first: &CommitId, _second: &CommitId) -> Result<Option<CommitId>> {
        Err(Error::FilesOnly)
    }

    /// The files at or below a path that differ between two commits.
    fn changes(&self, _path: &RepoPath, _old: &CommitId, _new: &CommitId) -> Result<Vec<Change>> {
        Err(Error::FilesOnly)
    }

    /// The commits up to `from` that changed a path, with their changes to it. A file is followed
    /// across renames, and a merge counts only if it differs from all its parents.
    fn log(&self, path: &RepoPath, from: &CommitId, visit: Visitor) -> Result<()>;

    /// The commits that changed some lines, which count from 1 in the file as it is at `from`.
    /// Their `changes` may be empty.
    fn log_lines(
        &self,
        path: &RepoPath,
        lines: RangeInclusive<u32>,
        from: &CommitId,
        visit: Visitor,
    ) -> Result<()>;

    /// Every commit up to `tip` that is not behind one of `known`, with all the paths it changed.
    /// Known commits that are gone are ignored.
    fn commits(&self, tip: &CommitId, known: &[CommitId], visit: Visitor) -> Result<()>;

    /// One commit, with its changes against its first parent.
    fn commit(&self, id: &CommitId) -> Result<Commit>;

    fn blame(&self, path: &RepoPath, at: &CommitId) -> Result<Blame>;

    /// None if the commit has no such file.
    fn contents(&self, path: &RepoPath, at: &CommitId) -> Result<Option<Vec<u8>>>;

    /// What is directly in a directory. None if the commit has no such directory.
    fn list(&self, path: &RepoPath, at: &CommitId) -> Result<Option<Vec<Child>>>;
}

/// The repository whose root is exactly this directory. No program is run.
pub fn open(directory: &Path) -> Option<Box<dyn History>> {
    if let Some(git) = Git::open(directory) {
        return Some(Box::new(git));
    }
    if let Some(mercurial) = mercurial::Mercurial::open(directory) {
        return Some(Box::new(mercurial));
    }
    Some(Box::new(subversion::Subversion::open(directory)?))
}

/// The innermost repository around an absolute path, which need not exist.
pub fn holding(path: &Path) -> Option<Box<dyn History>> {
    path.ancestors().find_map(open)
}

/// Gathers all the commits of a walk, such as `collect(|visit| history.log(path, from, visit))`.
pub fn collect(walk: impl FnOnce(Visitor) -> Result<()>) -> Result<Vec<Commit>> {
    let mut commits = Vec::new();
    walk(&mut |commit| {
        commits.push(commit);
        ControlFlow::Continue(())
    })?;
    Ok(commits)
}
