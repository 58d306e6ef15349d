//! How a file or a directory differs between two points of its history.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Page, Result, Sink, Summary};
use symtrail_facts::text::is_binary;
use symtrail_snapshot::{Question, View};
use symtrail_vcs::diff::{Hunk, hunks};
use symtrail_vcs::{Change, ChangeKind, CommitId, Error as HistoryError, RepoPath};
use utoipa::ToSchema;

use super::HistoryTarget;

/// Larger files are not compared line by line.
const MAX_BYTES: usize = 32 << 20;
const MAX_KEPT_BYTES: usize = 1 << 20;

/// The differences at or below a path, file by file. A file is followed across a rename.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Diff {
    pub path: String,
    /// A branch, a tag or a commit. Without it, what came just before `to`.
    pub from: Option<String>,
    /// Likewise. Without it, the revision in scope.
    pub to: Option<String>,
    /// The file to compare with at `from`, if it is another one.
    pub old_path: Option<String>,
    /// How many unchanged lines stand around a change; 3 by default.
    pub context: Option<u32>,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct FileDiff {
    pub project: String,
    #[serde(flatten)]
    pub change: Change,
    /// Null before the first commit.
    pub old_commit: Option<String>,
    /// Null for the files on disk.
    pub new_commit: Option<String>,
    /// This field and the next count lines.
    pub added: u32,
    pub removed: u32,
    pub hunks: Vec<Hunk>,
    /// Why there are no hunks, if there are none.
    pub note: Option<String>,
    /// The old and the new bytes of a file that is small enough for a page to colour.
    #[serde(skip)]
    pub versions: Versions,
}

/// The old and the new bytes of a file.
pub type Versions = [Option<Vec<u8>>; 2];

impl Question for Diff {
    const NAME: &'static str = "diff";
    type Item = FileDiff;

    fn answer(&self, view: &View, sink: Sink<FileDiff>) -> Result<Summary> {
        let mut new = HistoryTarget::find(view, &self.path, self.to.as_deref())?;
        let checked_out = new.commit().filter(|_| new.is_work_tree).map(str::to_owned);
        let Some(from) = self.from.clone().or(checked_out) else {
            return self.of_commit(&new, sink);
        };
        let mut old =
            HistoryTarget::find(view, self.old_path.as_ref().unwrap_or(&self.path), Some(&from))?;
        let mut versions = [old.bytes()?, new.bytes()?];
        if versions == [None, None] {
            return self.of_directory(&old, &new, sink);
        }
        if versions.contains(&None)
            && let Some(Change { path, old_path: Some(old_path), .. }) = rename_between(&old, &new)?
        {
            old = HistoryTarget::in_snapshot(view, &old.snapshot, &old_path, Some(&from))?;
            new = HistoryTarget::in_snapshot(view, &new.snapshot, &path, self.to.as_deref())?;
            versions = [old.bytes()?, new.bytes()?];
        }
        let is_renamed = old.path != new.path;
        if !is_renamed && (versions[0] == versions[1] || new.is_in_lfs(versions[0].as_deref())?) {
            return self.page.serve(Vec::new(), sink);
        }
        let kind = match &versions {
            [None, _] => ChangeKind::Added,
            [_, None] => ChangeKind::Deleted,
            _ if is_renamed => ChangeKind::Renamed,
            _ => ChangeKind::Modified,
        };
        let old_path = (kind == ChangeKind::Renamed).then(|| old.path.clone());
        let change = Change { kind, path: new.path.clone(), old_path };
        let commits = [&old, &new].map(|side| side.commit.as_ref().filter(|_| !side.is_work_tree));
        self.page.serve(vec![self.compare(&new, change, commits, Ok(versions))?], sink)
    }
}

/// The move that brought a file to its path, or took it away.
fn rename_between(old: &HistoryTarget, new: &HistoryTarget) -> Result<Option<Change>> {
    let is_alike = old.path == new.path && old.repository.prefix == new.repository.prefix;
    let (Some(from), Some(to), true) = (&old.commit, &new.commit, is_alike) else {
        return Ok(None);
    };
    let changes = match new.history().changes(&new.repository.under, from, to) {
        Err(HistoryError::FilesOnly) => Vec::new(),
        changes => new.shown_changes(&changes?),
    };
    let is_it =
        |it: &Change| it.old_path.as_ref().is_some_and(|old| [old, &it.path].contains(&&new.path));
    if let Some(change) = changes.into_iter().find(is_it) {
        return Ok(Some(change));
    }
    let paths = match old.bytes()? {
        Some(_) => old.path_at(to)?.map(|path| (old.path.clone(), path)),
        None => new.path_at(from)?.map(|path| (path, new.path.clone())),
    };
    Ok(paths.map(|(old, path)| Change { kind: ChangeKind::Renamed, path, old_path: Some(old) }))
}

impl Diff {
    fn of_commit(&self, place: &HistoryTarget, sink: Sink<FileDiff>) -> Result<Summary> {
        let (commit, within) = (place.described()?, RepoPath::new(&place.path)?);
        let is_within = |path: &String| within.relative(path).is_some();
        let mut changes = commit.changes;
        changes.retain(|it| is_within(&it.path) || it.old_path.as_ref().is_some_and(is_within));
        let parent = commit.parents.first().and_then(|id| CommitId::parse(id));
        self.serve(place, parent.as_ref(), changes, sink)
    }

    fn of_directory(
        &self,
        old: &HistoryTarget,
        new: &HistoryTarget,
        sink: Sink<FileDiff>,
    ) -> Result<Summary> {
        let (Some(from), Some(to)) = (&old.commit, &new.commit) else { return Err(new.missing()) };
        if old.children()?.is_none() && new.children()?.is_none() {
            return Err(new.missing());
        }
        if old.path != new.path || old.repository.prefix != new.repository.prefix {
            let problem = "a directory is compared only with itself, within one repository";
            return Err(Error::BadRequest(problem.into()));
        }
        let changes = new.shown_changes(&new.history().changes(&new.own_path, from, to)?);
        let note = "what is not committed is left out; name a file to see it";
        let note = (old.is_work_tree || new.is_work_tree).then(|| note.to_owned());
        Ok(self.serve(new, Some(from), changes, sink)?.with_notes(note))
    }

    /// Changes between a commit and that of a place.
    fn serve(
        &self,
        new: &HistoryTarget,
        from: Option<&CommitId>,
        changes: Vec<Change>,
        sink: Sink<FileDiff>,
    ) -> Result<Summary> {
        let to = new.commit.as_ref();
        let versions = |change: &Change| {
            let old = change.path_before().map(|path| new.bytes_at(path, from)).transpose()?;
            Ok([old.flatten(), new.bytes_at(&change.path, to)?])
        };
        let compare = |change| {
            let versions = versions(&change);
            self.compare(new, change, [from, to], versions)
        };
        self.page.serve_with(changes, compare, sink)
    }

    fn compare(
        &self,
        place: &HistoryTarget,
        change: Change,
        commits: [Option<&CommitId>; 2],
        versions: Result<Versions>,
    ) -> Result<FileDiff> {
        let encodings = place.snapshot.settings().encodings()?;
        let (hunks, versions) = match versions {
            Err(Error::History(HistoryError::TooLarge { .. })) => {
                (Err(TOO_LARGE), Versions::default())
            }
            versions => {
                let versions = versions?;
                (self.hunks(&versions, |bytes| encodings.decode(&change.path, bytes)), versions)
            }
        };
        let (note, hunks) = (hunks.as_ref().err().copied(), hunks.unwrap_or_default());
        let count = |sign| {
            hunks.iter().flat_map(|it| &it.lines).filter(|line| line.sign() == sign).count() as u32
        };
        let [old_commit, new_commit] = commits.map(|commit| commit.map(ToString::to_string));
        let kept = |bytes: Option<Vec<u8>>| {
            let bytes = bytes.filter(|it| it.len() <= MAX_KEPT_BYTES)?;
            Some(encodings.decode(&change.path, &bytes).into_owned().into_bytes())
        };
        let versions = versions.map(kept);
        Ok(FileDiff {
            project: place.snapshot.project.clone(),
            change,
            old_commit,
            new_commit,
            added: count('+'),
            removed: count('-'),
            note: note.map(str::to_owned),
            hunks,
            versions,
        })
    }

    /// Or why there are none.
    fn hunks(
        &self,
        versions: &Versions,
        decode: impl Fn(&[u8]) -> Cow<str>,
    ) -> Result<Vec<Hunk>, &'static str> {
        let [old, new] = versions.each_ref().map(|it| it.as_deref().unwrap_or_default());
        if old.len().max(new.len()) > MAX_BYTES {
            return Err(TOO_LARGE);
        }
        let (old_text, new_text) = (decode(old), decode(new));
        match versions {
            [None, None] => Err("it is a submodule, at another commit"),
            [Some(_), Some(_)] if old == new => Err("its contents are the same"),
            _ if is_binary(&old_text) || is_binary(&new_text) => Err("it is a binary file"),
            _ if old == new => Err("it is empty"),
            _ if old_text == new_text => Err("only its line ends or its encoding differ"),
            _ => Ok(hunks(&old_text, &new_text, self.context.unwrap_or(3))),
        }
    }
}

const TOO_LARGE: &str = "it has over 32 MiB, which is too large to compare";
