//! Names new segments, and removes the files that no root needs.
//!
//! A segment is called `GENERATION-OWNER-NUMBER.segment`. Only the holder of that owner's lock can
//! have such files that are not published yet, so whoever holds the lock may remove the others. A
//! file that cannot be removed now, as on Windows while it is mapped, waits for a later run.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use super::locks::{OwnerLock, RootLock, WRITER_EXTENSION};
use super::reader::EmbeddedReader;
use super::{Index, segment};
use crate::Result;

/// The owner of the segments that merges make. Those of format 1 count as its own too.
pub const SWEEPER: &str = "sweep";
pub const TABLE_EXTENSION: &str = "projects";

/// Holds an owner's lock. When it is dropped, the owner's unpublished segments are removed.
pub struct SegmentNames {
    index: Arc<Index>,
    lock: OwnerLock,
    /// Of the index in which the lock was taken.
    pub identity: String,
    generation: u64,
    count: AtomicU32,
}

impl SegmentNames {
    /// First frees the space of what a killed run has left. `base` must be read under the lock.
    pub fn new(index: Arc<Index>, lock: OwnerLock, base: &EmbeddedReader) -> SegmentNames {
        remove_unpublished(&index.directory.path, &lock, base);
        let (identity, generation) = (base.root.identity.clone(), base.root.generation);
        SegmentNames { index, lock, identity, generation, count: AtomicU32::new(0) }
    }

    pub fn next(&self) -> String {
        let (owner, number) = (&self.lock.owner, self.count.fetch_add(1, Ordering::Relaxed));
        format!("{:08}-{owner}-{number}.{}", self.generation, segment::EXTENSION)
    }
}

impl Drop for SegmentNames {
    fn drop(&mut self) {
        if *self.count.get_mut() > 0
            && let Ok(newest) = self.index.reader()
            && newest.root.identity == self.identity
        {
            remove_unpublished(&self.index.directory.path, &self.lock, &newest);
        }
    }
}

/// Lists the names in a directory that have an extension.
fn names(directory: &Path, extension: &str) -> impl Iterator<Item = String> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    names.filter(move |name| name.rsplit_once('.').is_some_and(|it| it.1 == extension))
}

fn owner_in(name: &str) -> &str {
    name.split('-').nth(1).unwrap_or(SWEEPER)
}

fn unpublished_segments(directory: &Path, newest: &EmbeddedReader) -> Vec<String> {
    let published: HashSet<&String> = newest.root.segments.iter().map(|it| &it.name).collect();
    names(directory, segment::EXTENSION).filter(|name| !published.contains(name)).collect()
}

fn remove_unpublished(directory: &Path, lock: &OwnerLock, newest: &EmbeddedReader) {
    for name in unpublished_segments(directory, newest) {
        if owner_in(&name) == lock.owner {
            fs::remove_file(directory.join(name)).ok();
        }
    }
}

/// Removes the tables of projects that the newest root does not name.
pub fn remove_old_tables(directory: &Path, _: &RootLock, newest: &EmbeddedReader) {
    let tables = newest.catalogue.projects.tables();
    for name in names(directory, TABLE_EXTENSION) {
        if tables.iter().all(|table| table.entry.name != name) {
            fs::remove_file(directory.join(name)).ok();
        }
    }
}

/// Removes what killed writers have left, and leaves alone the files of those that still run.
pub fn remove_abandoned(index: &Index) -> Result<()> {
    let path = &index.directory.path;
    let segments = unpublished_segments(path, &*index.reader()?);
    let mut owners: BTreeSet<String> = segments.iter().map(|it| owner_in(it).into()).collect();
    if cfg!(unix) {
        let locks = names(path, WRITER_EXTENSION);
        owners.extend(locks.filter_map(|name| Some(name.rsplit_once('.')?.0.to_owned())));
    }
    for owner in owners {
        if let Some(lock) = OwnerLock::take(&index.directory, &owner, &|| false)? {
            remove_unpublished(path, &lock, &*index.reader()?);
        }
    }
    Ok(())
}
