//! Stores the files of a tree that the project does not have yet.

use symtrail_api::Result;
use symtrail_snapshot::manifest::{Entry, Manifest, State, Version};

use crate::tree::{Fetched, Listed, Tree, stamp_of};
use crate::update::{Update, Worker};

impl Update<'_> {
    /// In order of path.
    pub(super) fn list(&self, tree: &dyn Tree) -> Result<Vec<Listed>> {
        self.begin_stage("listing files", 0);
        let mut listing =
            self.timed("list", || self.run.pool()?.install(|| tree.list(&self.rules)))?;
        listing.sort_unstable_by(|a, b| (&a.path, &a.handle).cmp(&(&b.path, &b.handle)));
        Ok(listing)
    }

    /// Files that `base` has under the same stamp are not read. No derivation is filled in yet.
    pub(super) fn ingest(
        &self,
        tree: &dyn Tree,
        listing: &[Listed],
        base: &Manifest,
    ) -> Result<Manifest> {
        let (mut entries, mut unread) = (Vec::with_capacity(listing.len()), Vec::new());
        let mut earlier = base.entries.iter().peekable();
        for (index, listed) in listing.iter().enumerate() {
            while earlier.next_if(|entry| entry.path < listed.path).is_some() {}
            let known = earlier.next_if(|entry| entry.path == listed.path);
            let known = known.filter(|entry| entry.stamp.is_some() && entry.stamp == listed.stamp);
            let (mut path, stamp) = (listed.path.clone(), listed.stamp);
            let state = if index > 0 && listing[index - 1].path == path {
                path.push(char::REPLACEMENT_CHARACTER);
                State::LeftOut("its name is not UTF-8, and reads like that of another file".into())
            } else if let Some(reason) = &listed.left_out {
                State::LeftOut(reason.clone())
            } else if let Some(version) = known.and_then(Entry::version) {
                State::Indexed(version.clone())
            } else {
                unread.push(listed);
                continue;
            };
            entries.push(Entry { path, stamp, state });
        }
        entries.extend(self.in_parallel("reading files", &unread, |listed, worker| {
            let state = self.store_file(tree, listed, worker)?;
            Ok(Entry { path: listed.path.clone(), stamp: listed.stamp, state })
        })?);
        tree.check_unmoved()?;
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Manifest { entries })
    }

    fn store_file(&self, tree: &dyn Tree, listed: &Listed, worker: &mut Worker) -> Result<State> {
        let fetched = worker.costs.time("read", || tree.read(listed, self.analyser.limit))?;
        let (bytes, modified) = match fetched {
            Fetched::File { bytes, modified } => (bytes, modified),
            Fetched::LeftOut(reason) => return Ok(State::LeftOut(reason)),
        };
        worker.costs.add("read", Default::default(), bytes.len());
        let hash = worker.costs.time("hash", || stamp_of(&bytes));
        let (id, header) = match self.stored_version(&listed.path, hash, modified)? {
            Some(stored) => stored,
            None => {
                let (path, costs) = (&listed.path, &mut worker.costs);
                let (header, document) =
                    self.analyser.document(path, (&bytes, hash), modified, costs);
                drop(bytes);
                (self.add_version(&header, document, worker)?, header)
            }
        };
        let (note, derivation) = (header.note.map(Into::into), header.generates.then(Box::default));
        Ok(State::Indexed(Version { id, size: header.size, note, derivation }))
    }
}
