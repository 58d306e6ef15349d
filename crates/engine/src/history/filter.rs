//! The log of a path, filtered by a query.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};
use symtrail_api::{CommitRecord, Coverage, Error, Page, Pager, Result, Sink, Summary};
use symtrail_search::{CommitTest, SearchCommits, indexed_tip};
use symtrail_snapshot::{Question, View};
use utoipa::ToSchema;

use super::{HistoryTarget, Log};

/// The commits in the log of a path that fit a query, newest first. Unlike `search-commits`, it
/// follows a file across renames, and takes any commit.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct FilterLog {
    /// Words, phrases and ids, with `author:`, `before:` and `after:`.
    pub query: String,
    /// Empty for the whole project.
    pub path: String,
    /// A branch, a tag or a commit, indexed or not. Without it, the revision in scope.
    pub at: Option<String>,
    /// Adds the files that each one changed.
    pub files: bool,
    #[serde(flatten)]
    pub page: Page,
}

impl Question for FilterLog {
    const NAME: &'static str = "filter-log";
    type Item = CommitRecord;

    /// The index answers for a directory if it has the very commit, since it is far quicker than
    /// a walk through a long log. It also answers where there is no repository to walk.
    fn answer(&self, view: &View, sink: Sink<CommitRecord>) -> Result<Summary> {
        let FilterLog { query, path, at, files, page } = self.clone();
        let test = CommitTest::new(&query)?;
        let indexed = SearchCommits { query, path, files, page };
        let from_index = |sink| match &at {
            Some(rev) => indexed.answer(&view.at_revision(rev)?, sink),
            None => indexed.answer(view, sink),
        };
        if test.names_revision() || self.path.is_empty() && view.snapshots().len() > 1 {
            return from_index(sink);
        }
        let target = match HistoryTarget::find(view, &self.path, at.as_deref()) {
            Err(Error::NoHistory { .. }) => return from_index(sink),
            target => target?,
        };
        let snapshot = &target.snapshot;
        let is_indexed = at.as_ref().is_none_or(|at| *at == snapshot.revision.name)
            && indexed_tip(snapshot, target.repository())?.as_deref() == target.commit();
        if is_indexed
            && snapshot.file_at(&target.path)?.is_none()
            && !snapshot.files_at(&target.path)?.is_empty()
        {
            return from_index(sink);
        }
        let mut pager = Pager::new(page, sink);
        let mut keep = |commit| {
            if test.fits(&commit) { pager.push(commit) } else { ControlFlow::Continue(()) }
        };
        let walked = Log { files, ..Log::default() }.of(&target, &mut keep)?;
        if walked.coverage == Coverage::TimedOut {
            pager.coverage = Coverage::TimedOut;
        }
        Ok(pager.summary().with_notes(walked.notes))
    }
}
