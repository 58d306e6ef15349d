//! The commits that changed a path or some lines, and one commit by itself.

use std::ops::{ControlFlow, RangeInclusive};

use serde::{Deserialize, Serialize};
use symtrail_api::{CommitRecord, Coverage, Error, Extent, Page, Pager, Result, Sink, Summary};
use symtrail_snapshot::{Question, View};
use symtrail_vcs::{Commit, Error as HistoryError, diff};
use utoipa::ToSchema;

use super::HistoryTarget;
use super::target::LFS_HASH_LINE;

/// The commits that changed a file or a directory, newest first. A file is followed across renames.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Log {
    /// Empty for the whole project.
    pub path: String,
    /// A branch, a tag or a commit, indexed or not. Without it, the revision in scope.
    pub at: Option<String>,
    /// Keeps only the commits that changed these lines of the file.
    pub lines: Option<Extent>,
    /// Adds each commit's changes to the path.
    pub files: bool,
    #[serde(flatten)]
    pub page: Page,
}

impl Question for Log {
    const NAME: &'static str = "log";
    type Item = CommitRecord;

    fn answer(&self, view: &View, sink: Sink<CommitRecord>) -> Result<Summary> {
        self.of(&HistoryTarget::find(view, &self.path, self.at.as_deref())?, sink)
    }
}

impl Log {
    /// For a place that is already found.
    pub fn of(&self, place: &HistoryTarget, sink: Sink<CommitRecord>) -> Result<Summary> {
        let mut pager = Pager::new(self.page, sink);
        let Some(from) = &place.commit else {
            return Ok(pager.summary().with_notes(["the repository has no commits yet".into()]));
        };
        // Only a file has one change in each commit, the newest of them at its own path.
        let mut is_file = None;
        let (mut has_left_project, mut shown, mut failure) = (false, Vec::new(), Ok(()));
        let mut visit = |commit: Commit| {
            match place.is_in_project(&commit) {
                Ok(true) => shown.extend(self.lines.map(|_| commit.id.clone())),
                Ok(false) => {
                    has_left_project = true;
                    return ControlFlow::Continue(());
                }
                Err(error) => {
                    failure = Err(error);
                    return ControlFlow::Break(());
                }
            }
            let first = commit.changes.first().map(|change| change.path.as_str());
            let is_file = *is_file.get_or_insert(first == Some(place.own_path.as_str()));
            let path = first.filter(|_| is_file).and_then(|own| place.shown_path(own));
            let changes =
                if self.files { place.shown_changes(&commit.changes) } else { Vec::new() };
            pager.push(CommitRecord { path, changes, ..place.record(commit) })
        };
        let walked = match self.lines.map(|lines| place.committed_lines(lines)).transpose()? {
            None => place.history().log(&place.own_path, from, &mut visit),
            Some(Some(lines)) => {
                place.history().log_lines(&place.own_path, lines, from, &mut visit)
            }
            Some(None) => {
                return Ok(pager
                    .summary()
                    .with_notes(["these lines are not committed yet".into()]));
            }
        };
        match walked.and(failure) {
            Err(HistoryError::Stopped { .. }) => pager.coverage = Coverage::TimedOut,
            walked => walked?,
        }
        // To the project, lines that were written outside it are as old as the move of their file.
        if has_left_project
            && self.lines.is_some()
            && pager.coverage == Coverage::Complete
            && let Some((commit, _)) = place.arrival()?.filter(|it| !shown.contains(&it.0.id))
        {
            let _ = pager.push(place.record(commit));
        }
        if pager.coverage != Coverage::Complete {
            return Ok(pager.summary());
        }
        let is_known = is_file.is_some() || place.path.is_empty();
        if !is_known && place.snapshot.files_at(&place.path)?.is_empty() {
            let hint = ", nor in any commit".to_owned();
            return Err(Error::NoPath { path: place.path.clone(), hint });
        }
        Ok(pager.summary().with_notes(place.notes()?))
    }
}

/// One commit, with the files that it changed against its first parent.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct ShowCommit {
    /// A branch, a tag or a commit.
    pub commit: String,
    /// Any path in its repository: it chooses among projects and submodules.
    #[serde(default)]
    pub path: String,
}

impl Question for ShowCommit {
    const NAME: &'static str = "commit";
    type Item = CommitRecord;

    fn answer(&self, view: &View, sink: Sink<CommitRecord>) -> Result<Summary> {
        Page::default().serve(
            vec![HistoryTarget::find(view, &self.path, Some(&self.commit))?.described()?],
            sink,
        )
    }
}

impl HistoryTarget {
    fn record(&self, commit: Commit) -> CommitRecord {
        CommitRecord::new(&self.snapshot.project, self.repository.prefix.as_str(), commit)
    }

    /// Its commit, with all changes to the project.
    pub fn described(&self) -> Result<CommitRecord> {
        let unborn = || HistoryError::UnknownRevision { revision: "HEAD".into() };
        let commit = self.history().commit(self.commit.as_ref().ok_or_else(unborn)?)?;
        let changes = self.shown_changes(&commit.changes);
        // The rest of the repository may be other projects, with other readers.
        if changes.is_empty() && !self.repository.under.is_root() {
            let (id, project) = (&commit.id, &self.snapshot.project);
            return Err(Error::BadRequest(format!("commit {id} changes nothing in {project}")));
        }
        Ok(CommitRecord { changes, ..self.record(commit) })
    }

    /// As many of some lines as its file of `count` lines has, which must be one at least.
    pub(super) fn checked(&self, lines: Extent, count: usize) -> Result<RangeInclusive<u32>> {
        let Extent { first_line, last_line } = lines;
        let last = last_line.min(count as u32);
        if !(1..=last).contains(&first_line) {
            let problem = format!("{} has {count} lines", self.path);
            return Err(Error::BadRequest(format!(
                "{problem}, and no lines {first_line} to {last_line}"
            )));
        }
        Ok(first_line..=last)
    }

    /// The lines of the commit that some of its own stand for. None if they are all new.
    fn committed_lines(&self, lines: Extent) -> Result<Option<RangeInclusive<u32>>> {
        let bytes = self.bytes()?.ok_or_else(|| self.missing())?;
        let text = self.decode(&bytes)?;
        let lines = self.checked(lines, text.lines().count())?;
        if !self.is_work_tree {
            return Ok(Some(lines));
        }
        let committed = self.committed_bytes()?.unwrap_or_default();
        if self.is_in_lfs(Some(&committed))? {
            return Ok(Some(LFS_HASH_LINE..=LFS_HASH_LINE));
        }
        Ok(diff::trace_back(&self.decode(&committed)?, &text, lines).lines)
    }
}
