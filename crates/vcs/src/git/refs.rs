//! Turns the names of branches and tags, and globs over them, into commits.

use super::{GIT, Git};
use crate::{CommitId, Error, Result};

/// A branch, a tag, or a commit that was asked for by its id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revision {
    pub name: String,
    pub commit: CommitId,
}

pub(super) fn head(git: &Git) -> Result<Option<CommitId>> {
    let Some(id) = look_up(git, "HEAD")? else {
        // This fails if the branch is unreadable, rather than not yet born.
        return git.command("symbolic-ref").arg("HEAD").text().map(|_| None);
    };
    let commit = look_up(git, &format!("{id}^{{commit}}"))?;
    commit.map(Some).ok_or(Error::MissingObject { id: id.to_string() })
}

pub(super) fn resolve(git: &Git, revision: &str) -> Result<CommitId> {
    // Beyond names and ids, only `~` and `^` steps are allowed: the rest of git's notation searches
    // messages, reads the reflog or reaches into trees.
    let is_plain = !revision.starts_with(['-', '^'])
        && !revision.contains(|c: char| c.is_control() || matches!(c, ':' | '{'));
    let commit = if is_plain { look_up(git, &format!("{revision}^{{commit}}"))? } else { None };
    commit.ok_or_else(|| Error::UnknownRevision { revision: revision.to_owned() })
}

fn look_up(git: &Git, expression: &str) -> Result<Option<CommitId>> {
    let command = git.command("rev-parse").args(["--verify", "--quiet", "--end-of-options"]);
    command.arg(expression).text_if_found()?.map(|id| CommitId::printed_by(GIT, &id)).transpose()
}

impl Git {
    /// The branch that is checked out, or a bare repository's default one. None if HEAD is detached.
    pub fn default_branch(&self) -> Result<Option<String>> {
        let name = self.command("symbolic-ref").args(["--quiet", "HEAD"]).text_if_found()?;
        Ok(name.map(|name| name.trim_end().trim_start_matches("refs/heads/").to_owned()))
    }

    /// What a name, an id or a glob stands for, in the order of version numbers; never nothing.
    /// A glob reaches remote branches only if it starts with the remote's name, as `origin/*` does.
    pub fn revisions(&self, pattern: &str) -> Result<Vec<Revision>> {
        // Git allows none of these in a name.
        if !pattern.contains(['*', '?', '[']) {
            return Ok(vec![Revision { name: pattern.into(), commit: resolve(self, pattern)? }]);
        }
        let glob = globset::Glob::new(pattern)?.compile_matcher();
        let listing = self
            .command("for-each-ref")
            .arg("--sort=version:refname")
            .arg("--format=%(refname) %(symref) %(objecttype) %(objectname) %(*objecttype) %(*objectname)")
            .args(["refs/heads", "refs/remotes", "refs/tags"])
            .text()?;
        let mut revisions: Vec<Revision> = Vec::new();
        for line in listing.lines() {
            let fields: Vec<_> = line.split(' ').collect();
            let [full, "", kind, id, tagged_kind, tagged] = fields[..] else { continue };
            let Some((space, name)) = full.trim_start_matches("refs/").split_once('/') else {
                continue;
            };
            let in_reach =
                space != "remotes" || name.split('/').next() == pattern.split('/').next();
            if !(in_reach && glob.is_match(name)
                || pattern.starts_with("refs/") && glob.is_match(full))
            {
                continue;
            }
            let commit = match (kind, tagged_kind) {
                ("commit", _) => CommitId::parse(id),
                (_, "commit") => CommitId::parse(tagged),
                (_, "tag") => resolve(self, full).ok(),
                // A tag can also mark a tree or a blob.
                _ => None,
            };
            revisions.extend(commit.map(|commit| Revision { name: name.to_owned(), commit }));
        }
        // As in git, a tag hides a branch of the same name.
        let mut names = std::collections::HashSet::new();
        revisions.reverse();
        revisions.retain(|revision| names.insert(revision.name.clone()));
        revisions.reverse();
        if revisions.is_empty() {
            return Err(Error::NoMatch { pattern: pattern.to_owned() });
        }
        Ok(revisions)
    }
}
