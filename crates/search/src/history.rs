//! The files that `hist:`, `author:`, `before:` and `after:` select, and the commits to show with them.

use roaring::RoaringBitmap;
use symtrail_api::{CommitRecord, Result};
use symtrail_query::Node;
use symtrail_snapshot::Snapshot;

use crate::bounds::QueryBounds;
use crate::clauses::What;
use crate::commits::CommitIndex;

const MAX_COMMITS: usize = 10;

/// The node is one `hist:` term with the commit filters that apply to it, or those filters alone.
pub fn files(snapshot: &Snapshot, node: &Node) -> Result<RoaringBitmap> {
    let index = CommitIndex::of(snapshot)?;
    index.files(&index.matching(node)?)
}

/// The commits of one snapshot that a query wants files for.
pub struct Excerpts<'a> {
    pub index: CommitIndex<'a>,
    commits: RoaringBitmap,
}

impl<'a> Excerpts<'a> {
    /// None if it asks nothing of history.
    pub fn of(query_bounds: &QueryBounds<'a>) -> Result<Option<Excerpts<'a>>> {
        let wanted = query_bounds.clauses.leaves.iter().filter_map(|leaf| match &leaf.what {
            What::History(node) if leaf.is_wanted => Some(node.clone()),
            _ => None,
        });
        let wanted: Vec<Node> = wanted.collect();
        if wanted.is_empty() {
            return Ok(None);
        }
        let index = CommitIndex::of(query_bounds.snapshot)?;
        Ok(Some(Excerpts { commits: index.matching(&Node::any_of(wanted))?, index }))
    }

    pub fn of_file(&self, path: &str) -> Result<Vec<CommitRecord>> {
        let mut dated = self.index.newest_first(&self.index.changing_file(&self.commits, path)?)?;
        dated.truncate(MAX_COMMITS);
        self.index.records(&dated, false)
    }
}
