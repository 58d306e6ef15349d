//! When each file of a revision was last changed by a commit.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use symtrail_api::Result;
use symtrail_snapshot::Snapshot;

use super::CommitIndex;

/// From a file's id to seconds since 1970.
type Dates = Arc<FxHashMap<u32, i64>>;

/// Commits are indexed after the files, so the dates are kept with the number of commits seen.
#[derive(Default)]
struct KnownDates(Mutex<(u64, Dates)>);

/// A file that no indexed commit has changed is left out.
pub fn last_changes(snapshot: &Snapshot) -> Result<Dates> {
    let (index, known) = (CommitIndex::of(snapshot)?, snapshot.memo(|| Ok(KnownDates::default()))?);
    let mut known = known.0.lock();
    if known.0 != index.all.len() {
        let (manifest, mut dates) = (snapshot.manifest()?, FxHashMap::default());
        index.dated_changes(&index.all, |date, change| {
            if let Some(version) = manifest.get(&change.path).and_then(|it| it.version()) {
                let latest = dates.entry(version.id).or_insert(date);
                *latest = date.max(*latest);
            }
        })?;
        *known = (index.all.len(), Arc::new(dates));
    }
    Ok(known.1.clone())
}
