//! When each file of a revision was last changed by a commit.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use symtrail_api::Result;
use symtrail_snapshot::Snapshot;

use super::CommitIndex;

/// From a file's id to seconds since 1970.
type Dates = Arc<FxHashMap<u32, i64>>;

/// A file that no indexed commit has changed is left out.
pub fn last_changes(snapshot: &Snapshot) -> Result<Dates> {
    let index = CommitIndex::of(snapshot)?;
    index.memo(|| {
        let (manifest, mut dates) = (snapshot.manifest()?, FxHashMap::default());
        index.dated_changes(&index.all, |date, change| {
            if let Some(version) = manifest.get(&change.path).and_then(|it| it.version()) {
                let latest = dates.entry(version.id).or_insert(date);
                *latest = date.max(*latest);
            }
        })?;
        Ok(dates)
    })
}
