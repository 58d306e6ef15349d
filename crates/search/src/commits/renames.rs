//! Follows the files that old commits changed to where later commits have moved them.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use symtrail_api::Result;
use symtrail_snapshot::commits::Key;

use super::CommitIndex;

/// A file that has moved more often than this is not followed further. It also ends cycles.
const MAX_RENAMES: usize = 32;

/// All renames in the commits behind a revision.
#[derive(Default)]
pub(super) struct Renames {
    /// From an old path to the dates at which a file left it and the new paths, the oldest first.
    by_old_path: FxHashMap<String, Vec<(i64, String)>>,
    by_new_path: FxHashMap<String, Vec<String>>,
}

impl Renames {
    pub fn of(index: &CommitIndex) -> Result<Arc<Renames>> {
        index.memo(|| Renames::read(index))
    }

    fn read(index: &CommitIndex) -> Result<Renames> {
        let renaming = index.blocks.having(&[Key::Renames.of("")])?.pop().unwrap_or_default();
        let mut renames = Renames::default();
        index.dated_changes(&(renaming & &index.all), |date, change| {
            if let Some(old) = change.renamed_from() {
                let (old, new) = (old.to_owned(), change.path.clone());
                renames.by_old_path.entry(old.clone()).or_default().push((date, new.clone()));
                renames.by_new_path.entry(new).or_default().push(old);
            }
        })?;
        renames.by_old_path.values_mut().for_each(|it| it.sort());
        Ok(renames)
    }

    /// The present path of the file that had a path at some date.
    pub fn present_path<'a>(
        &'a self,
        mut path: &'a str,
        mut date: i64,
        exists: impl Fn(&str) -> bool,
    ) -> &'a str {
        for _ in 0..MAX_RENAMES {
            let Some(renames) = self.by_old_path.get(path) else { break };
            // A branch may change a file under its old name after another branch has renamed it.
            let earlier = || renames.last().filter(|_| !exists(path));
            let Some(next) = renames.iter().find(|it| it.0 >= date).or_else(earlier) else { break };
            (date, path) = (next.0, &next.1);
        }
        path
    }

    /// The other paths from which renames lead to a path.
    pub fn earlier_paths<'a>(&'a self, path: &'a str) -> FxHashSet<&'a str> {
        let (mut found, mut waiting) = (FxHashSet::default(), vec![path]);
        while let Some(next) = waiting.pop() {
            let before = self.by_new_path.get(next).into_iter().flatten().map(String::as_str);
            waiting.extend(before.filter(|&it| it != path && found.insert(it)));
        }
        found
    }
}
