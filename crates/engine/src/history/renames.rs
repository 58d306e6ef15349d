//! Follows a file from one commit to another, however often it has moved and changed between them.
//!
//! Comparing the two commits finds a move only while the file is still much the same. Its log finds
//! each move where it was made.

use std::ops::ControlFlow;

use symtrail_api::Result;
use symtrail_vcs::{ChangeKind, CommitId};

use super::HistoryTarget;

/// A file that has moved more often than this is taken to be gone.
const MAX_MOVES: usize = 16;

impl HistoryTarget {
    /// The path that its file has at a commit that lacks its own path.
    pub(super) fn path_at(&self, other: &CommitId) -> Result<Option<String>> {
        self.earlier_path(other)?.map_or_else(|| self.later_path(other), |path| Ok(Some(path)))
    }

    fn earlier_path(&self, earlier: &CommitId) -> Result<Option<String>> {
        let (Some(own), mut found) = (&self.commit, Ok(None)) else { return Ok(None) };
        self.history().log(&self.own_path, own, &mut |commit| {
            for name in self.shown_changes(&commit.changes).into_iter().filter_map(|it| it.old_path)
            {
                found = self.bytes_at(&name, Some(earlier)).map(|bytes| bytes.map(|_| name));
            }
            if matches!(found, Ok(None)) {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        })?;
        found
    }

    /// The newest commit that touched a path which is gone is the one that moved or deleted it.
    fn later_path(&self, later: &CommitId) -> Result<Option<String>> {
        let mut path = self.path.clone();
        for _ in 0..MAX_MOVES {
            let mut last = None;
            self.history().log(&self.repository.own_path(&path)?, later, &mut |commit| {
                last = Some(commit.id);
                ControlFlow::Break(())
            })?;
            let Some(last) = last else { break };
            let mut changes =
                self.shown_changes(&self.history().commit(&last)?.changes).into_iter();
            let moved = changes
                .find(|it| it.kind == ChangeKind::Renamed && it.old_path.as_ref() == Some(&path));
            let Some(moved) = moved else { break };
            path = moved.path;
            if self.bytes_at(&path, Some(later))?.is_some() {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }
}
