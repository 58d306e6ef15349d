//! Derives the names that macros and generators make, for the files whose inputs have changed.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use roaring::RoaringBitmap;
use rustc_hash::FxHashSet;
use symtrail_api::Result;
use symtrail_documents::keys::Field;
use symtrail_documents::{Header, encode_derived};
use symtrail_facts::{Derivation, FileId, Input, Language, Provenance};
use symtrail_snapshot::manifest::{Derived, Entry, Manifest, Members, State};
use symtrail_snapshot::{Snapshot, SnapshotState, preferences};
use symtrail_store::{Document, Revision};

use crate::update::{Update, Worker};

impl Update<'_> {
    /// `base` was derived under the same rules and preferences, or is empty.
    pub(super) fn derive(
        &self,
        manifest: &mut Manifest,
        base: &Manifest,
        revision: &Revision,
    ) -> Result<()> {
        let program = self.snapshot_of(manifest.files(), revision);
        let inputs = base.derivations().filter_map(|it| it.inputs).collect();
        let changed = program.files() ^ base.files();
        let outdated = self.timed("derive", || self.outdated_inputs(&program, inputs, &changed))?;
        let mut stale = Vec::new();
        for entry in &mut manifest.entries {
            let State::Indexed(version) = &mut entry.state else { continue };
            let Some(derivation) = &mut version.derivation else { continue };
            let known = base.get(&entry.path).and_then(Entry::version);
            let known =
                known.filter(|it| it.id == version.id).and_then(|it| it.derivation.as_ref());
            match known.filter(|known| known.inputs.is_none_or(|id| !outdated.contains(id))) {
                Some(known) => derivation.clone_from(known),
                None => stale.push((FileId(version.id), derivation)),
            }
        }
        if stale.is_empty() {
            return Ok(());
        }
        let macros = symtrail_macros::Deriver::default();
        let tables = symtrail_tablegen::Deriver::new(self.settings.naming_rules()?);
        let origins: Vec<FileId> = stale.iter().map(|(origin, _)| *origin).collect();
        let derived = self.in_parallel("expanding macros", &origins, |&origin, worker| {
            let language = program.header(origin)?.language;
            let derive = || match language {
                Language::TableGen => tables.derive(&program, origin),
                _ => macros.derive(&program, origin),
            };
            let derivation = worker.costs.time("derive", || catching_panics(derive));
            program.check()?;
            store(&program, origin, derivation, worker)
        })?;
        self.reader.release_memory();
        stale.into_iter().zip(derived).for_each(|((_, slot), derived)| **slot = derived);
        Ok(())
    }

    /// A snapshot of some files with no derived records, since a derivation must not depend on what
    /// was derived before it.
    pub(crate) fn snapshot_of(&self, files: RoaringBitmap, revision: &Revision) -> Snapshot {
        let members = Members { documents: files.clone(), files };
        let preferences = preferences(&self.settings, &revision.build);
        let state = Arc::new(SnapshotState::new(members, self.settings.clone(), preferences));
        Snapshot { project: self.name.clone(), ..Snapshot::detached(self.reader.clone(), state) }
    }

    /// Those of some input documents that name a file which came or went, or what one declares.
    pub(crate) fn outdated_inputs(
        &self,
        program: &Snapshot,
        all: RoaringBitmap,
        changed: &RoaringBitmap,
    ) -> Result<RoaringBitmap> {
        const BATCH: usize = 20_000;
        let mut current = all.clone();
        let (mut keys, mut ids) = (FxHashSet::default(), changed.iter().peekable());
        while let Some(id) = ids.next().filter(|_| !current.is_empty()) {
            self.run.check()?;
            let file = program.document(FileId(id))?;
            keys.insert(Field::NeedsFile.key(file.header.base_name()));
            keys.extend(file.outline()?.iter().map(|it| Field::NeedsName.key(&it.name)));
            if keys.len() >= BATCH || ids.peek().is_none() {
                let batch: Vec<&[u8]> = keys.iter().map(Vec::as_slice).collect();
                for posting in self.reader.postings(&batch, &current)?.into_iter().flatten() {
                    current.remove(posting.id);
                }
                keys.clear();
            }
        }
        Ok(all - current)
    }
}

/// A panic costs one file the names that its macros make, and leaves a note on it.
pub(crate) fn catching_panics(derive: impl FnOnce() -> Derivation) -> Derivation {
    let note = Some("expanding its macros failed; please report this".to_owned());
    catch_unwind(AssertUnwindSafe(derive)).unwrap_or(Derivation { note, ..Derivation::default() })
}

pub(crate) fn store(
    program: &Snapshot,
    origin: FileId,
    derivation: Derivation,
    worker: &mut Worker,
) -> Result<Derived> {
    let mut derived = Derived { note: derivation.note, ..Derived::default() };
    for record in &derivation.records {
        let provenance = Some(Provenance { origin, subject: record.subject });
        let subject = Header::clone(&*program.header(record.subject)?);
        let header = Header { derived: provenance, note: None, ..subject };
        let document = worker.costs.time("derive", || encode_derived(&header, record));
        worker.costs.add("derive", Default::default(), document.facts.len());
        derived.records.push(worker.add(&document)?);
    }
    if !derivation.inputs.is_empty() {
        let mut document = Document::default();
        for input in &derivation.inputs {
            let key = match input {
                Input::Declared(name) => Field::NeedsName.key(name),
                Input::File(name) => Field::NeedsFile.key(name),
            };
            document.terms.push(&key, 0);
        }
        derived.inputs = Some(worker.add(&document)?);
    }
    Ok(derived)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_leaves_a_note_in_the_place_of_the_names() {
        let derivation = catching_panics(|| panic!("a fault of the expander"));
        assert!(derivation.note.is_some_and(|note| note.contains("expanding its macros failed")));
    }
}
