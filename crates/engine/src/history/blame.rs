//! Who last changed each line of a file.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use symtrail_api::{Extent, Page, Result, Sink, Summary};
use symtrail_snapshot::{Question, View};
use symtrail_vcs::Origin;
use symtrail_vcs::diff::line_origins;
use utoipa::ToSchema;

use super::HistoryTarget;
use super::target::LFS_HASH_LINE;

/// Each line of a file with the commit that wrote it, across renames, and past the commits that
/// `.git-blame-ignore-revs` lists. `offset` and `limit` count lines.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Blame {
    pub path: String,
    /// A branch, a tag or a commit, indexed or not. Without it, the revision in scope.
    #[serde(default)]
    pub at: Option<String>,
    /// Keeps only these lines.
    #[serde(default)]
    pub lines: Option<Extent>,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct BlamedLine {
    pub project: String,
    pub path: String,
    pub line: u32,
    pub text: String,
    /// The full id. This field and those below are null for a line that is not committed.
    pub commit: Option<String>,
    pub author: Option<String>,
    pub email: Option<String>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub date: Option<Timestamp>,
    pub summary: Option<String>,
    /// The file's path in that commit; also null if the settings leave that path out.
    pub original_path: Option<String>,
    pub original_line: Option<u32>,
    /// What to blame to see the line before that commit; also null if the file was new.
    pub previous: Option<Previous>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Previous {
    pub commit: String,
    pub path: String,
}

impl Question for Blame {
    const NAME: &'static str = "blame";
    type Item = BlamedLine;

    fn answer(&self, view: &View, sink: Sink<BlamedLine>) -> Result<Summary> {
        let place = HistoryTarget::find(view, &self.path, self.at.as_deref())?;
        let mut lines = place.blame()?;
        if let Some(wanted) = self.lines {
            let wanted = place.checked(wanted, lines.len())?;
            lines.retain(|line| wanted.contains(&line.line));
        }
        Ok(self.page.serve(lines, sink)?.with_notes(place.notes()?))
    }
}

impl HistoryTarget {
    pub fn blame(&self) -> Result<Vec<BlamedLine>> {
        let text = self.text()?;
        let committed = self.committed_bytes()?;
        let blame = committed.as_ref().map(|_| self.committed_blame()).transpose()?.flatten();
        let is_in_lfs = self.is_in_lfs(committed.as_deref())?;
        let committed = self.decode(committed.as_deref().unwrap_or_default())?;
        let blame = blame.map(|blame| self.within_project(blame, &committed)).transpose()?;
        let origins = match is_in_lfs {
            true => vec![Some(LFS_HASH_LINE as usize - 1); text.split_terminator('\n').count()],
            false => line_origins(&committed, &text),
        };
        let lines =
            text.split_terminator('\n').zip(origins).zip(1..).map(|((text, index), line)| {
                let (project, path) = (self.snapshot.project.clone(), self.path.clone());
                let plain =
                    BlamedLine { project, path, line, text: text.into(), ..Default::default() };
                let Some((blame, index)) = blame.as_ref().zip(index) else { return plain };
                let Some(blamed) = blame.lines.get(index) else { return plain };
                let Some(origin) = blame.origins.get(blamed.origin) else { return plain };
                BlamedLine {
                    commit: Some(origin.commit.to_string()),
                    author: Some(origin.author.clone()),
                    email: Some(origin.email.clone()),
                    date: Some(origin.date),
                    summary: Some(origin.summary.clone()),
                    original_path: self.shown_path(&origin.path),
                    original_line: Some(if is_in_lfs { line } else { blamed.line }),
                    previous: origin.previous.as_ref().and_then(|(commit, path)| {
                        Some(Previous { commit: commit.to_string(), path: self.shown_path(path)? })
                    }),
                    ..plain
                }
            });
        Ok(lines.collect())
    }

    /// Gives the lines that were written outside the project to the commit that moved them in.
    fn within_project(
        &self,
        blame: Arc<symtrail_vcs::Blame>,
        committed: &str,
    ) -> Result<Arc<symtrail_vcs::Blame>> {
        let is_outside = |origin: &Origin| self.repository.project_path(&origin.path).is_none();
        if !blame.origins.iter().any(is_outside) {
            return Ok(blame);
        }
        let (mut shown, mut lines_then) = ((*blame).clone(), Vec::new());
        if let Some((commit, path)) = self.arrival()? {
            let bytes = self.bytes_at(&path, Some(&commit.id))?.unwrap_or_default();
            lines_then = line_origins(&self.decode(&bytes)?, committed);
            shown.origins.push(Origin {
                summary: commit.summary().to_owned(),
                path: self.repository.own_path(&path)?.as_str().to_owned(),
                commit: commit.id,
                author: commit.author,
                email: commit.email,
                date: commit.date,
                previous: None,
            });
        }
        for (index, line) in shown.lines.iter_mut().enumerate() {
            if is_outside(&blame.origins[line.origin]) {
                let index_then = lines_then.get(index).copied().flatten().unwrap_or(index);
                (line.origin, line.line) = (blame.origins.len(), index_then as u32 + 1);
            }
        }
        Ok(Arc::new(shown))
    }

    /// It takes seconds in a long history, and readers come back to it.
    fn committed_blame(&self) -> Result<Option<Arc<symtrail_vcs::Blame>>> {
        let (Some(commit), history) = (&self.commit, self.history()) else { return Ok(None) };
        // The newest commit's list of commits to ignore counts too.
        let state = (history.head()?, history.cut_at()?);
        let key = format!("{:?}", (history.root(), &self.own_path, commit, state));
        let read = || Ok(Arc::new(history.blame(&self.own_path, commit)?));
        self.snapshot.caches.blames.get_or(key, read).map(Some)
    }
}
