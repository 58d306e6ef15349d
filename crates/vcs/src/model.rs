//! Commits and blame, in the same shape for every version control system.

use std::collections::HashMap;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum System {
    Git,
    Mercurial,
    Subversion,
}

/// A full hash, or Subversion's revision number. It holds only hex digits, so it is safe to pass
/// to a program.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CommitId(String);

impl CommitId {
    pub fn parse(text: &str) -> Option<CommitId> {
        let valid = (1..=64).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_hexdigit());
        valid.then(|| CommitId(text.to_ascii_lowercase()))
    }

    pub(crate) fn printed_by(program: &'static str, text: &str) -> Result<CommitId> {
        CommitId::parse(text.trim()).ok_or_else(|| Error::output(program, text))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for CommitId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A path that cannot leave its repository: names joined by `/`, and empty for the root.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RepoPath(String);

impl RepoPath {
    pub fn new(path: &str) -> Result<RepoPath> {
        let names: Vec<_> = path.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
        if names.contains(&"..") || path.contains('\0') {
            return Err(Error::BadPath { path: path.to_owned() });
        }
        Ok(RepoPath(names.join("/")))
    }

    /// The way from a repository's root to a directory in it.
    pub fn between(root: &std::path::Path, directory: &std::path::Path) -> Result<RepoPath> {
        let outside = |_| Error::BadPath { path: directory.display().to_string() };
        let names = directory.strip_prefix(root).map_err(outside)?.iter();
        RepoPath::new(&names.map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// What is left of `path` below this one: empty if they are equal, None if it is elsewhere.
    pub fn relative<'a>(&self, path: &'a str) -> Option<&'a str> {
        below(&self.0, path)
    }

    pub(crate) fn missing_at(&self, commit: &CommitId) -> Error {
        Error::NoSuchFile { path: self.0.clone(), commit: commit.to_string() }
    }
}

pub(crate) fn below<'a>(directory: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(directory)?;
    if directory.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit {
    pub id: CommitId,
    pub parents: Vec<CommitId>,
    pub author: String,
    /// Empty if the system records none.
    pub email: String,
    /// When the author made the change.
    pub date: Timestamp,
    pub message: String,
    pub tags: Vec<String>,
    pub changes: Vec<Change>,
}

impl Commit {
    pub fn summary(&self) -> &str {
        summary(&self.message)
    }
}

/// The first line of a message that is not blank.
pub fn summary(message: &str) -> &str {
    message.trim_start().lines().next().unwrap_or_default().trim_end()
}

/// What a commit did to one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Change {
    pub kind: ChangeKind,
    pub path: String,
    /// Where a renamed or copied file came from.
    pub old_path: Option<String>,
}

impl Change {
    /// The path in the parent commit, unless the file is new.
    pub fn path_before(&self) -> Option<&str> {
        (self.kind != ChangeKind::Added).then(|| self.old_path.as_deref().unwrap_or(&self.path))
    }

    /// The old path, if the file is no longer there.
    pub fn renamed_from(&self) -> Option<&str> {
        self.old_path.as_deref().filter(|_| self.kind == ChangeKind::Renamed)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
    Renamed,
    Copied,
}

impl ChangeKind {
    pub fn name(self) -> &'static str {
        match self {
            ChangeKind::Added => "added",
            ChangeKind::Modified => "modified",
            ChangeKind::Deleted => "deleted",
            ChangeKind::Renamed => "renamed",
            ChangeKind::Copied => "copied",
        }
    }
}

/// Turns each copy whose source the same commit deleted into a rename, and orders by path.
pub(crate) fn pair_renames(changes: &mut Vec<Change>) {
    let deleted = changes.iter().filter(|change| change.kind == ChangeKind::Deleted);
    let mut moved: HashMap<String, bool> = deleted.map(|it| (it.path.clone(), false)).collect();
    for change in changes.iter_mut() {
        if let Some(source) = change.old_path.as_ref().and_then(|old| moved.get_mut(old)) {
            *source = true;
            change.kind = ChangeKind::Renamed;
        }
    }
    changes.retain(|change| change.kind != ChangeKind::Deleted || !moved[&change.path]);
    changes.sort_by(|a, b| a.path.cmp(&b.path));
}

/// A file or directory in a directory of some commit.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Child {
    pub name: String,
    pub is_directory: bool,
}

/// Who last changed each line of a file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Blame {
    pub origins: Vec<Origin>,
    pub lines: Vec<BlamedLine>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BlamedLine {
    /// An index into [`Blame::origins`].
    pub origin: usize,
    /// The line's number in the origin's commit. Subversion does not tell, and gives today's.
    pub line: u32,
}

/// A commit that wrote lines of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub commit: CommitId,
    pub author: String,
    pub email: String,
    pub date: Timestamp,
    pub summary: String,
    /// The file's path in that commit.
    pub path: String,
    /// The commit and path to blame for what stood there before. None if the file was new.
    pub previous: Option<(CommitId, String)>,
}

impl Blame {
    /// For programs whose blame gives ids only: the rest comes from the file's log.
    pub(crate) fn from_log(
        program: &'static str,
        path: &RepoPath,
        log: &[Commit],
        lines: impl IntoIterator<Item = (CommitId, u32)>,
    ) -> Result<Blame> {
        let commits: HashMap<_, _> = log.iter().map(|commit| (&commit.id, commit)).collect();
        let mut numbers = HashMap::new();
        let mut blame = Blame::default();
        for (id, line) in lines {
            let commit = commits.get(&id).ok_or_else(|| Error::output(program, &id))?;
            let origin = *numbers.entry(id).or_insert_with(|| {
                let change = commit.changes.first();
                let before = change.and_then(Change::path_before).map(str::to_owned);
                blame.origins.push(Origin {
                    commit: commit.id.clone(),
                    author: commit.author.clone(),
                    email: commit.email.clone(),
                    date: commit.date,
                    summary: commit.summary().to_owned(),
                    path: change.map_or(path.as_str(), |change| &change.path).to_owned(),
                    previous: commit.parents.first().cloned().zip(before),
                });
                blame.origins.len() - 1
            });
            blame.lines.push(BlamedLine { origin, line });
        }
        Ok(blame)
    }
}

/// A commit can claim any time at all; one that no calendar holds is shown as 1970.
pub(crate) fn timestamp(seconds: Option<i64>) -> Timestamp {
    seconds.and_then(|seconds| Timestamp::from_second(seconds).ok()).unwrap_or_default()
}
