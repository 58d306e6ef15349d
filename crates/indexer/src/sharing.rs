//! Finds what the index holds already of a file, so that forks, vendored copies and moves cost little.
//!
//! The same contents at the same path are one document, in whichever projects and revisions they
//! are, if those analyse alike. At another path they are another document with postings of its
//! own, which shares the stored contents and facts.
//!
//! Invariant: sharing changes no answer. Nothing of the project that stored a file first shows
//! through it, not even when the file was written.

use parking_lot::{Mutex, RwLock};
use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use symtrail_api::Result;
use symtrail_documents::keys::Field;
use symtrail_documents::{ANALYSER, Header};
use symtrail_snapshot::manifest::{Members, ModifiedTimes, Stamp, roots};
use symtrail_snapshot::{ProjectSettings, read_header};
use symtrail_store::{Document, Project, Revision};

use crate::tree::stamp_of;
use crate::update::{Update, Worker};

/// Below this, the key that finds a file's data would take about as much room as it can save.
const MIN_SHARED_DATA_BYTES: usize = 512;

/// A key has this much of a hash. A match is confirmed by the whole hash in the header.
const VERSION_KEY_BYTES: usize = 8;

/// What one update knows of the documents that it can share.
#[derive(Default)]
pub struct Sharing {
    /// The ids among which it looks. It is empty if nothing that is stored may be trusted.
    pub among: RoaringBitmap,
    pub times: Mutex<ModifiedTimes>,
    donors: RwLock<Vec<Donor>>,
    /// The documents that this update has added with data of their own, by the key of that data.
    originals: Mutex<FxHashMap<Vec<u8>, u32>>,
}

/// A revision, mostly of another project, that has files of this update.
#[derive(Clone)]
pub struct Donor {
    pub project: Project,
    pub revision: Revision,
    files: RoaringBitmap,
}

impl Sharing {
    /// Returns the revision that has the most of some files, if that is more than `at_least`, and if
    /// the two are alike enough for its macros' expansions and its commits to be worth looking at.
    pub fn best_donor(&self, files: &RoaringBitmap, at_least: u64) -> Option<Donor> {
        let donors = self.donors.read();
        let shared = donors.iter().map(|donor| (donor.files.intersection_len(files), donor));
        let (shared, best) = shared.max_by_key(|(shared, _)| *shared)?;
        (shared > at_least && shared * 2 > best.files.len()).then(|| best.clone())
    }
}

fn version_key(path: &str, hash: Stamp) -> Vec<u8> {
    Field::Version.binary_key(&stamp_of(&[&hash, path.as_bytes()].concat())[..VERSION_KEY_BYTES])
}

impl Update<'_> {
    /// Returns the stored documents under a key, the newest first. Sharing only saves work, so if
    /// the key cannot be read there are none.
    fn stored_under(&self, key: &[u8], among: &RoaringBitmap) -> Option<Vec<u32>> {
        let postings = self.reader.postings(&[key], among).ok()?;
        Some(postings.iter().flatten().rev().map(|posting| posting.id).collect())
    }

    /// Returns a document that has these contents at this path, and needs no new analysis.
    pub(crate) fn stored_version(
        &self,
        path: &str,
        hash: Stamp,
        modified: i64,
    ) -> Result<Option<(u32, Header)>> {
        let key = version_key(path, hash);
        let found = self.stored_under(&key, &self.sharing.among);
        let mut ids = found.or_else(|| self.stored_under(&key, &self.reusable)).unwrap_or_default();
        ids.sort_by_key(|&id| !self.reusable.contains(id));
        for id in ids {
            let is_own = self.reusable.contains(id);
            let header = match read_header(&*self.reader, id) {
                Err(_) if !is_own => continue,
                header => header?,
            };
            if header.hash != hash || header.path != path {
                continue;
            }
            if !is_own {
                if !self.has_donor(id).unwrap_or(false) {
                    continue;
                }
                self.sharing
                    .times
                    .lock()
                    .0
                    .extend((modified != header.modified).then_some((id, modified)));
                let mut report = self.report.lock();
                (report.added, report.shared) = (report.added + 1, report.shared + 1);
            }
            return Ok(Some((id, header)));
        }
        Ok(None)
    }

    /// Whether a document is a file of a published revision that is analysed as this project is.
    fn has_donor(&self, id: u32) -> Result<bool> {
        let is_known = |donors: &[Donor]| donors.iter().any(|donor| donor.files.contains(id));
        if is_known(&self.sharing.donors.read()) {
            return Ok(true);
        }
        for root in roots::near(&*self.reader, &[id].into())? {
            let Some((_, project)) = roots::project_of(&*self.reader, root)? else { continue };
            let Some(revision) = project.revisions.iter().find(|it| it.snapshot == root) else {
                continue;
            };
            if project.analyser != ANALYSER
                || !ProjectSettings::of(project)?.analyses_like(&self.settings)
            {
                continue;
            }
            let files = Members::read(&*self.reader, root)?.files;
            if files.contains(id) {
                let (project, revision) = (project.clone(), revision.clone());
                self.sharing.donors.write().push(Donor { project, revision, files });
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Stores a new version of a file, with the keys by which later updates find it.
    pub(crate) fn add_version(
        &self,
        header: &Header,
        mut document: Document,
        worker: &mut Worker,
    ) -> Result<u32> {
        self.report.lock().added += 1;
        document.terms.push(&version_key(&header.path, header.hash), 0);
        if document.contents.len() + document.facts.len() < MIN_SHARED_DATA_BYTES {
            return worker.add(&document);
        }
        let hashes = worker.costs.time("hash", || [header.hash, stamp_of(&document.facts)]);
        let key = Field::Data.binary_key(&stamp_of(hashes.as_flattened()));
        let added = self.sharing.originals.lock().get(&key).copied();
        document.same_data_as =
            added.or_else(|| self.stored_under(&key, &self.sharing.among)?.first().copied());
        if document.same_data_as.is_some() {
            return worker.add(&document);
        }
        document.terms.push(&key, 0);
        let id = worker.add(&document)?;
        self.sharing.originals.lock().insert(key, id);
        Ok(id)
    }
}
