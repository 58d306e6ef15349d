//! Git, through the `git` program.
//!
//! Invariant: every command starts from [`Git::confined`], which turns off each way for a
//! repository to name a program, and no command reads a work tree's files, since that runs filters.

mod blame;
mod checks;
pub mod lfs;
mod log;
mod objects;
mod refs;
mod remote;

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

pub use objects::{Blobs, EntryKind, TreeEntry};
pub use refs::Revision;
pub use remote::Remote;

use crate::confinement::Checked;
use crate::error::PARTIAL_CLONE;
use crate::process::Program;
use crate::{
    Blame, Change, Child, Commit, CommitId, Error, History, Permissions, RepoPath, Result, Stop,
    System, Visitor,
};

const GIT: &str = "git";

/// What git sets for its hooks, or a shell for its own use, and would point at another repository.
const INHERITED: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GLOB_PATHSPECS",
    "GIT_GRAFT_FILE",
    "GIT_ICASE_PATHSPECS",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// Settings that name a program or a file outside the repository, or change what is printed.
const OVERRIDES: &[&str] = &[
    "core.fsmonitor=",
    "core.hooksPath=/dev/null",
    "core.quotePath=false",
    "diff.orderFile=/dev/null",
    "log.follow=false",
    "log.showSignature=false",
    "mailmap.file=/dev/null",
];

#[derive(Clone, Debug)]
pub struct Git {
    root: PathBuf,
    is_bare: bool,
    stop: Stop,
    permissions: Permissions,
    layout: Checked<checks::Layout>,
}

impl PartialEq for Git {
    fn eq(&self, other: &Git) -> bool {
        self.root == other.root
    }
}

impl Git {
    /// The work tree or bare repository whose root is exactly this directory. No program is run.
    pub fn open(directory: &Path) -> Option<Git> {
        let link = directory.join(".git");
        let has_work_tree = link.is_file() || link.join("HEAD").is_file();
        let is_bare = !has_work_tree
            && directory.join("HEAD").is_file()
            && directory.join("objects").is_dir()
            && directory.join("refs").is_dir();
        (has_work_tree || is_bare).then(|| Git::at(directory, is_bare))
    }

    fn at(root: &Path, is_bare: bool) -> Git {
        let (stop, permissions, layout) = Default::default();
        Git { root: root.to_owned(), is_bare, stop, permissions, layout }
    }

    /// The same repository, after [`History::permit`].
    pub fn permitted(&self, permissions: Permissions) -> Git {
        Git { permissions, layout: Checked::default(), ..self.clone() }
    }

    /// The innermost git repository around an absolute path.
    pub fn holding(path: &Path) -> Option<Git> {
        path.ancestors().find_map(Git::open)
    }

    pub fn is_bare(&self) -> bool {
        self.is_bare
    }

    /// The untracked files and whole directories below `under` that git ignores, relative to the
    /// root and with no final slash. A nested repository has a list of its own.
    pub fn ignored(&self, under: &RepoPath) -> Result<Vec<String>> {
        // Every version of git can list these, so the version is not checked.
        let excludes = self.excludes_in_place_of_foreign()?;
        let listing = self
            .confined_with(excludes.map(|file| format!("core.excludesFile={file}")), "ls-files")
            .args(["-z", "--others", "--ignored", "--exclude-standard", "--directory", "--"])
            .args((!under.is_root()).then(|| under.as_str()))
            .text();
        let listing = match listing {
            // Git fails in this way when a directory above `under` is ignored as a whole.
            Err(Error::Failed { message, .. }) if message.contains("entry not superset of") => {
                return Ok(vec![under.as_str().to_owned()]);
            }
            listing => listing?,
        };
        Ok(listing.split_terminator('\0').map(|path| path.trim_end_matches('/').into()).collect())
    }

    /// A command that may reach the network. Only our own mirrors use it directly.
    fn unconfined(&self) -> Program {
        // Naming both directories keeps `core.worktree` from moving the work tree, and lets a
        // repository of another user be read.
        let place: &[&str] =
            if self.is_bare { &["--git-dir=."] } else { &["--git-dir=.git", "--work-tree=."] };
        Program::new(GIT, &self.root, &self.stop)
            .without_env(INHERITED)
            .env("LC_ALL", "C")
            .env("GIT_TERMINAL_PROMPT", "0")
            .args(["--no-pager", "--no-optional-locks", "--literal-pathspecs"])
            .args(place)
            .args(OVERRIDES.iter().flat_map(|setting| ["-c", setting]))
    }

    fn checked_layout(&self) -> Result<checks::Layout> {
        self.layout.get_or(|| self.check_layout())
    }

    fn confined(&self, name: &str) -> Program {
        self.confined_with(None, name)
    }

    fn confined_with(&self, setting: Option<String>, name: &str) -> Program {
        let layout = self.checked_layout();
        let is_partial_clone = layout.as_ref().is_ok_and(|layout| layout.is_partial_clone);
        let setting = setting.iter().flat_map(|it| ["-c", it]);
        let git = self.unconfined().requiring(layout).args(setting).arg(name);
        if self.permissions.may_fetch {
            return git;
        }
        // A partial clone fetches what it lacks with the commands that its configuration names.
        // Older versions of git do not know the first variable, and obey the second.
        let git = git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
        git.with_hint(is_partial_clone.then_some(PARTIAL_CLONE))
    }

    fn command(&self, name: &str) -> Program {
        self.confined(name).requiring(self.check_version())
    }
}

impl History for Git {
    fn system(&self) -> System {
        System::Git
    }

    fn root(&self) -> &Path {
        &self.root
    }

    fn stop(&mut self, stop: Stop) {
        self.stop = stop;
    }

    fn permit(&mut self, permissions: Permissions) {
        *self = self.permitted(permissions);
    }

    fn check(&self) -> Result<()> {
        self.checked_layout().map(drop)
    }

    fn head(&self) -> Result<Option<CommitId>> {
        refs::head(self)
    }

    fn resolve(&self, revision: &str) -> Result<CommitId> {
        refs::resolve(self, revision)
    }

    fn cut_at(&self) -> Result<Vec<CommitId>> {
        let path = self.command("rev-parse").args(["--git-path", "shallow"]).text()?;
        let list = std::fs::read_to_string(self.root.join(path.trim_end_matches('\n')));
        Ok(list.unwrap_or_default().lines().filter_map(CommitId::parse).collect())
    }

    fn submodule(&self, path: &RepoPath, at: &CommitId) -> Result<Option<CommitId>> {
        let entry = self.entry(path, at)?.filter(|entry| entry.kind == EntryKind::Submodule);
        Ok(entry.and_then(|entry| CommitId::parse(&entry.id)))
    }

    fn files(&self, path: &RepoPath, at: &CommitId) -> Result<Vec<TreeEntry>> {
        self.tree(at, path)
    }

    fn common_ancestor(&self, first: &CommitId, second: &CommitId) -> Result<Option<CommitId>> {
        let id =
            self.command("merge-base").args([first.as_str(), second.as_str()]).text_if_found()?;
        Ok(id.and_then(|id| CommitId::parse(id.trim())))
    }

    fn changes(&self, path: &RepoPath, old: &CommitId, new: &CommitId) -> Result<Vec<Change>> {
        log::between(self, path, old, new)
    }

    fn log(&self, path: &RepoPath, from: &CommitId, visit: Visitor) -> Result<()> {
        log::of_path(self, path, from, visit)
    }

    fn log_lines(
        &self,
        path: &RepoPath,
        lines: RangeInclusive<u32>,
        from: &CommitId,
        visit: Visitor,
    ) -> Result<()> {
        log::of_lines(self, path, lines, from, visit)
    }

    fn commits(&self, tip: &CommitId, known: &[CommitId], visit: Visitor) -> Result<()> {
        log::since(self, tip, known, visit)
    }

    fn commit(&self, id: &CommitId) -> Result<Commit> {
        log::one(self, id)
    }

    fn blame(&self, path: &RepoPath, at: &CommitId) -> Result<Blame> {
        blame::blame(self, path, at)
    }

    fn contents(&self, path: &RepoPath, at: &CommitId) -> Result<Option<Vec<u8>>> {
        let file = self.entry(path, at)?.filter(|entry| entry.kind.is_blob());
        file.map(|entry| self.blobs().read(&entry.id, crate::MAX_CONTENTS)).transpose()
    }

    fn list(&self, path: &RepoPath, at: &CommitId) -> Result<Option<Vec<Child>>> {
        objects::list(self, path, at)
    }
}
