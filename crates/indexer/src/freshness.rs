//! Tells whether a directory has changed since it was indexed, without writing anything.

use std::path::Path;

use symtrail_api::Result;
use symtrail_facts::FileId;
use symtrail_snapshot::manifest::{Entry, State};
use symtrail_snapshot::{File, FileRules, Snapshot};

use crate::Indexer;
use crate::directory::{Directory, SETTLING_TIME, last_change};
use crate::tree::{Fetched, Listed, Tree, stamp_of};

/// Returns the directory of a snapshot that is a work tree, if it is on this machine.
fn directory_of(snapshot: &Snapshot) -> Option<&Path> {
    Some(Path::new(&snapshot.source)).filter(|it| snapshot.revision.commit.is_none() && it.is_dir())
}

fn has_other_contents(tree: &Directory, file: &File) -> bool {
    let listed = Listed { path: file.header.path.clone(), ..Listed::default() };
    let read = tree.read(&listed, file.header.size);
    !matches!(read, Ok(Fetched::File { bytes, .. }) if stamp_of(&bytes) == file.header.hash)
}

/// Whether a file of a work tree is no longer on disk as it was indexed. It is read only if it has
/// been touched since. If the whole directory is absent, nothing is known of it.
pub fn has_changed_on_disk(snapshot: &Snapshot, path: &str) -> Result<bool> {
    let root = Path::new(&snapshot.source);
    let touched = root.join(path).symlink_metadata().and_then(|it| last_change(&it));
    let settled =
        touched.ok().and_then(|(time, _)| jiff::Timestamp::try_from(time + SETTLING_TIME).ok());
    if settled.is_some_and(|time| time.as_second() < snapshot.revision.indexed_at)
        || directory_of(snapshot).is_none()
        // A name that is not UTF-8 cannot be found again from its path.
        || path.contains(char::REPLACEMENT_CHARACTER)
    {
        return Ok(false);
    }
    let file = snapshot.file_at(path)?;
    Ok(file.is_some_and(|file| has_other_contents(&Directory::new(root, ""), &file)))
}

impl Indexer {
    /// Counts the files that an update would add, change or remove. Returns `None` unless the
    /// snapshot is of a directory on this machine.
    pub fn count_changes(&self, snapshot: &Snapshot) -> Result<Option<u64>> {
        let Some(root) = directory_of(snapshot) else { return Ok(None) };
        let (tree, manifest) = (Directory::new(root, &self.store.location()), snapshot.manifest()?);
        let (mut changed, mut still_there) = (0, 0);
        for listed in tree.list(&FileRules::new(snapshot.settings())?)? {
            let is_changed = match manifest.get(&listed.path) {
                _ if listed.left_out.is_some() => false,
                Some(Entry { state: State::Indexed(version), stamp, .. }) => {
                    still_there += 1;
                    (stamp.is_none() || *stamp != listed.stamp)
                        && has_other_contents(&tree, &snapshot.document(FileId(version.id))?)
                }
                // It was too large, or could not be read.
                Some(Entry { stamp, .. }) if stamp.is_some() && *stamp == listed.stamp => false,
                Some(_) => matches!(
                    tree.read(&listed, snapshot.settings().max_file_size)?,
                    Fetched::File { .. }
                ),
                None => true,
            };
            changed += u64::from(is_changed);
        }
        Ok(Some(changed + snapshot.files().len().saturating_sub(still_there)))
    }
}
