//! One published state of an index, and the snapshots of it that have been opened.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use symtrail_api::{Error, Result};
use symtrail_store::Reader;

use crate::uses::InterfaceCache;
use crate::{FileCaches, Snapshot, SnapshotState};

/// One published state, and the snapshots of it that have been opened.
pub struct Published {
    pub reader: Arc<dyn Reader>,
    /// The store's directory for mirrors.
    pub scratch: PathBuf,
    pub caches: Arc<FileCaches>,
    pub(crate) interfaces: InterfaceCache,
    /// By their roots, with the time of their last use.
    opened: Mutex<FxHashMap<u32, (Arc<SnapshotState>, std::time::Instant)>>,
}

/// How many revisions other than the default ones keep what has been worked out about them.
const MAX_OTHER_REVISIONS: usize = 8;

impl Published {
    /// Takes over the caches of an earlier state of the same index, and its unchanged snapshots.
    pub fn new(
        reader: Arc<dyn Reader>,
        scratch: PathBuf,
        earlier: Option<&Published>,
    ) -> Published {
        let earlier = earlier.filter(|it| it.reader.identity() == reader.identity());
        let (caches, mut opened) =
            earlier.map(|it| (it.caches.clone(), it.opened.lock().clone())).unwrap_or_default();
        let projects = reader.catalogue().projects.values();
        let roots: BTreeSet<u32> = projects.flat_map(|project| project.roots()).collect();
        opened.retain(|root, _| roots.contains(root));
        Published {
            reader,
            scratch,
            caches,
            interfaces: InterfaceCache::default(),
            opened: Mutex::new(opened),
        }
    }

    /// None if the project has no such revision. With no name, its default one.
    pub fn snapshot(&self, name: &str, revision: Option<&str>) -> Result<Option<Snapshot>> {
        let projects = &self.reader.catalogue().projects;
        let project = projects.get(name).ok_or_else(|| Error::NoProject { name: name.into() })?;
        let number = match revision {
            None => (!project.revisions.is_empty()).then_some(0),
            Some(wanted) => {
                let all = || project.revisions.iter();
                let is_id = |commit: &String| wanted.len() >= 7 && commit.starts_with(wanted);
                let by_name = all().position(|it| it.name == wanted);
                by_name.or_else(|| all().position(|it| it.commit.as_ref().is_some_and(is_id)))
            }
        };
        let Some(number) = number else { return Ok(None) };
        let (revision, now) = (&project.revisions[number], std::time::Instant::now());
        let known = self.opened.lock().get(&revision.snapshot).map(|(kept, _)| kept.clone());
        // What was worked out while the store was failing may be wrong.
        let kept = match known.filter(|kept| kept.failure.get().is_none()) {
            Some(kept) => kept,
            None => Arc::new(SnapshotState::read(&*self.reader, project, revision)?),
        };
        let mut opened = self.opened.lock();
        opened.insert(revision.snapshot, (kept.clone(), now));
        if opened.len() > projects.len() + MAX_OTHER_REVISIONS {
            let stalest = opened.iter().min_by_key(|(_, (_, used))| *used).map(|(root, _)| *root);
            opened.retain(|root, _| Some(*root) != stalest);
        }
        Ok(Some(Snapshot {
            project: name.to_owned(),
            source: project.source.clone(),
            revision: revision.clone(),
            is_default: number == 0,
            reader: self.reader.clone(),
            caches: self.caches.clone(),
            state: kept,
            context: None,
            linked: Arc::default(),
        }))
    }
}
