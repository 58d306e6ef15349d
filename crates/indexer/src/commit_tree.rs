//! A commit's files, read from git's objects with no checkout.

use std::path::Path;

use parking_lot::Mutex;
use symtrail_api::{Error, Result};
use symtrail_snapshot::FileRules;
use symtrail_vcs::git::{Blobs, EntryKind, TreeEntry};
use symtrail_vcs::{CommitId, Error as GitError, Git, History, RepoPath};

use crate::tree::{Fetched, Listed, Tree, is_version_control, stamp_of};

/// No system follows a link with a longer target.
const LONGEST_LINK: u64 = 4096;

pub struct CommitTree<'a> {
    git: &'a Git,
    commit: &'a CommitId,
    /// The project's directory in the repository.
    under: &'a RepoPath,
    /// In seconds since 1970. Finding each file's own would take a walk of the whole history.
    time: i64,
    blobs: Blobs,
    /// Found while listing, by their paths in the project, the innermost last.
    submodules: Mutex<Vec<(String, std::sync::Arc<Blobs>)>>,
}

impl<'a> CommitTree<'a> {
    pub fn new(git: &'a Git, commit: &'a CommitId, under: &'a RepoPath, time: i64) -> Self {
        CommitTree { git, commit, under, time, blobs: git.blobs(), submodules: Mutex::default() }
    }

    fn blob(&self, path: &str, id: &str, limit: u64) -> symtrail_vcs::Result<Vec<u8>> {
        let around = |(prefix, _): &&(String, _)| path.starts_with(prefix);
        let submodule = self.submodules.lock().iter().rfind(around).map(|it| it.1.clone());
        submodule.as_deref().unwrap_or(&self.blobs).read(id, limit)
    }

    /// Lists a repository's entries, whose paths in the project are `prefix` and what is below `under`.
    fn add(
        &self,
        (git, commit, under): (&Git, &CommitId, &RepoPath),
        prefix: &str,
        rules: &FileRules,
        listing: &mut Vec<Listed>,
    ) -> Result<()> {
        for entry in git.tree(commit, under)? {
            let Some(rest) = under.relative(&entry.path).filter(|it| !it.is_empty()) else {
                continue;
            };
            let path = format!("{prefix}{rest}");
            if rest.split('/').any(is_version_control) {
                continue;
            }
            if let Some(refused) = refusal(&path, entry.kind, rules) {
                // A whole directory is named once.
                if listing.last().is_none_or(|last| last.path != refused.path) {
                    listing.push(refused);
                }
            } else if entry.kind == EntryKind::Submodule {
                self.add_submodule(git.root(), &entry, path + "/", rules, listing)?;
            } else if entry.kind == EntryKind::Link {
                let target = match self.blob(&path, &entry.id, LONGEST_LINK) {
                    Err(GitError::TooLarge { .. }) => "nowhere".into(),
                    target => String::from_utf8_lossy(&target?).into_owned(),
                };
                listing.push(Listed::left_out(path, format!("it is a link to {target}")));
            } else {
                let stamp = Some(stamp_of(entry.id.as_bytes()));
                let handle = Some(std::ffi::OsString::from(entry.id).into());
                listing.push(Listed { path: path.into(), stamp, left_out: None, handle });
            }
        }
        Ok(())
    }

    /// Its objects are read from where it is checked out, as nothing is fetched for it.
    fn add_submodule(
        &self,
        root: &Path,
        entry: &TreeEntry,
        prefix: String,
        rules: &FileRules,
        listing: &mut Vec<Listed>,
    ) -> Result<()> {
        let directory = root.join(&entry.path);
        let is_real = directory.canonicalize().is_ok_and(|real| real == directory);
        let git = Git::open(&directory).filter(|git| is_real && !git.is_bare());
        let git = git.map(|git| {
            git.permitted(rules.permissions(&self.git.root().join(self.under.as_str())))
        });
        let Some((commit, git)) = git.and_then(|git| Some((git.resolve(&entry.id).ok()?, git)))
        else {
            let reason = format!("it is a submodule, and no checkout has its commit {}", entry.id);
            listing.push(Listed::left_out(prefix, reason));
            return Ok(());
        };
        self.submodules.lock().push((prefix.clone(), git.blobs().into()));
        self.add((&git, &commit, &RepoPath::default()), &prefix, rules, listing)
    }
}

/// What is left out for a path's sake: itself, or the outermost ignored directory around it.
fn refusal(path: &str, kind: EntryKind, rules: &FileRules) -> Option<Listed> {
    if path.split('/').any(|name| matches!(name, "" | "." | "..")) {
        return Some(Listed::left_out(path, "no directory can hold its name".into()));
    }
    let (reason, whole) = match kind {
        EntryKind::Submodule => (rules.against_directory(path)?, format!("{path}/")),
        _ => (rules.against_file(path)?, path.to_owned()),
    };
    let outermost = path.match_indices('/').find_map(|(end, _)| {
        Some(Listed::left_out(&path[..=end], rules.against_directory(&path[..end])?))
    });
    outermost.or(Some(Listed::left_out(whole, reason)))
}

impl Tree for CommitTree<'_> {
    fn list(&self, rules: &FileRules) -> Result<Vec<Listed>> {
        let mut listing = Vec::new();
        self.add((self.git, self.commit, self.under), "", rules, &mut listing)?;
        Ok(listing)
    }

    fn read(&self, listed: &Listed, limit: u64) -> Result<Fetched> {
        let id = listed.handle.as_ref().and_then(|id| id.to_str()).unwrap_or_default();
        match self.blob(&listed.path, id, limit) {
            Ok(bytes) => Ok(Fetched::File { bytes, modified: self.time }),
            Err(GitError::TooLarge { size, limit }) => Ok(Fetched::too_large(size, limit)),
            Err(error) => Err(Error::History(error)),
        }
    }
}
