//! One published state of an index, and the snapshots of it that have been opened.

use std::path::PathBuf;
use std::sync::Arc;

use symtrail_api::{Error, Result};
use symtrail_store::Reader;

use crate::uses::InterfaceCache;
use crate::{FileCaches, SizedCache, Snapshot, SnapshotState};

/// One published state, and the snapshots of it that have been opened.
pub struct Published {
    pub reader: Arc<dyn Reader>,
    /// The store's directory for mirrors.
    pub scratch: PathBuf,
    pub caches: Arc<FileCaches>,
    pub(crate) interfaces: InterfaceCache,
    opened: Arc<OpenedRevisions>,
}

/// The root and the state of each revision that has been opened, by its project and its name. All
/// published states of an index share it, so making a new one costs nothing for each project.
type OpenedRevisions = SizedCache<(String, String), (u32, Arc<SnapshotState>)>;

impl Published {
    /// Takes over the caches of an earlier state of the same index, and its unchanged snapshots.
    pub fn new(
        reader: Arc<dyn Reader>,
        scratch: PathBuf,
        earlier: Option<&Published>,
    ) -> Published {
        let earlier = earlier.filter(|it| it.reader.identity() == reader.identity());
        let caches = earlier.map(|it| it.caches.clone()).unwrap_or_default();
        let opened = earlier
            .map(|it| it.opened.clone())
            .unwrap_or_else(|| Arc::new(SizedCache::new(512, |(_, state)| state.weight())));
        Published { reader, scratch, caches, interfaces: InterfaceCache::default(), opened }
    }

    /// Now and then forgets what has been removed from the index. Otherwise the old versions of
    /// edited files would fill every cache in time.
    pub fn prune_caches_if_due(&self) {
        let projects = &self.reader.catalogue().projects;
        if self.caches.prune_if_due(&*self.reader) {
            self.opened.retain(|(name, rev)| {
                projects.get(name).is_some_and(|it| it.revision(rev).is_some())
            });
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
        let revision = &project.revisions[number];
        let key = (name.to_owned(), revision.name.clone());
        let state = match self.opened.get(&key) {
            // What was worked out while the store was failing may be wrong.
            Some((root, state)) if root == revision.snapshot && state.failure.get().is_none() => {
                state
            }
            _ => {
                let state = Arc::new(SnapshotState::read(&*self.reader, project, revision)?);
                self.opened.insert(key, (revision.snapshot, state)).1
            }
        };
        Ok(Some(Snapshot {
            project: name.to_owned(),
            source: project.source.clone(),
            revision: revision.clone(),
            is_default: number == 0,
            reader: self.reader.clone(),
            caches: self.caches.clone(),
            state,
            context: None,
            linked: Arc::default(),
        }))
    }
}
