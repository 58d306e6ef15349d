//! The search whose results are commits.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use symtrail_api::{CommitRecord, Coverage, Error, Page, Pager, Result, Sink, Summary};
use symtrail_query::Query;
use symtrail_snapshot::{Question, View};
use utoipa::ToSchema;

use super::CommitIndex;

/// The indexed commits that fit a query, newest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct SearchCommits {
    /// Words, phrases and ids, with `author:`, `before:` and `after:`.
    pub query: String,
    /// Keeps only those that changed this file or directory.
    pub path: String,
    /// Adds the files that each one changed.
    pub files: bool,
    #[serde(flatten)]
    pub page: Page,
}

impl Question for SearchCommits {
    const NAME: &'static str = "search-commits";
    type Item = CommitRecord;

    fn answer(&self, view: &View, sink: Sink<CommitRecord>) -> Result<Summary> {
        const BATCH: usize = 256;
        let query = Query::parse(&self.query).map_err(|it| Error::BadRequest(it.to_string()))?;
        let moved = query.revision.as_ref().map(|rev| view.at_revision(rev)).transpose()?;
        let view = moved.as_ref().unwrap_or(view);
        let places = match self.path.as_str() {
            "" => view.snapshots().iter().map(|snapshot| (snapshot, String::new())).collect(),
            path => vec![crate::path_in_history(view, path)?],
        };
        let (mut indexes, mut found) = (Vec::new(), Vec::new());
        for (snapshot, path) in places {
            let index = CommitIndex::of(snapshot)?;
            let commits = index.changing(&index.matching(&query.root)?, &path)?;
            found.extend(index.newest_first(&commits)?.into_iter().map(|it| (indexes.len(), it)));
            indexes.push(index);
        }
        found.sort_by_key(|(_, (date, _))| Reverse(*date));

        // One more than fits the page shows that it is cut.
        let end = found.len().min(self.page.end().saturating_add(1));
        let wanted = found.get(self.page.offset..end).unwrap_or_default();
        let mut pager = Pager::new(Page { offset: 0, ..self.page }, sink);
        for run in wanted.chunk_by(|a, b| a.0 == b.0).flat_map(|run| run.chunks(BATCH)) {
            if view.budget.is_spent() {
                pager.coverage = Coverage::TimedOut;
                break;
            }
            let dated: Vec<_> = run.iter().map(|(_, dated)| *dated).collect();
            if pager.extend(indexes[run[0].0].records(&dated, self.files)?).is_break() {
                break;
            }
        }
        let summary =
            Summary { total: Some(found.len() as u64), total_is_exact: true, ..pager.summary() };
        Ok(summary
            .with_notes(indexes.iter().filter_map(CommitIndex::note).filter(|_| found.is_empty())))
    }
}
