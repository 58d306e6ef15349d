//! Derives the names that macros and generators make, for the files whose inputs have changed.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use roaring::RoaringBitmap;
use rustc_hash::FxHashSet;
use symtrail_api::Result;
use symtrail_documents::keys::Field;
use symtrail_documents::{Header, encode_derived};
use symtrail_facts::{Derivation, FileId, Input, Language, Preferences, Provenance};
use symtrail_snapshot::manifest::{Derived, Entry, Manifest, Members, State};
use symtrail_snapshot::{Snapshot, SnapshotState};
use symtrail_store::{Document, Revision};

use crate::update::{Update, Worker};

impl Update<'_> {
    /// `base` was derived under the same rules and preferences, or is empty.
    pub(super) fn derive(
        &self,
        manifest: &mut Manifest,
        base: &Manifest,
        preferences: Preferences,
    ) -> Result<()> {
        let program = self.program(manifest.files(), preferences);
        let outdated = self.timed("derive", || self.outdated_inputs(&program, base))?;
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
            let derive = AssertUnwindSafe(|| match language {
                Language::TableGen => tables.derive(&program, origin),
                _ => macros.derive(&program, origin),
            });
            let derivation = worker.costs.time("derive", || catch_unwind(derive));
            program.check()?;
            let note = || Some("expanding its macros failed; please report this".to_owned());
            let failed = |_| Derivation { note: note(), ..Derivation::default() };
            store(&program, origin, derivation.unwrap_or_else(failed), worker)
        })?;
        stale.into_iter().zip(derived).for_each(|((_, slot), derived)| **slot = derived);
        Ok(())
    }

    /// Without derived records: a derivation must not depend on what was derived before it.
    fn program(&self, files: RoaringBitmap, preferences: Preferences) -> Snapshot {
        let members = Members { documents: files.clone(), files };
        Snapshot {
            project: self.name.clone(),
            source: String::new(),
            revision: Revision::default(),
            is_default: true,
            reader: self.reader.clone(),
            caches: Arc::default(),
            linked: Arc::default(),
            state: Arc::new(SnapshotState::new(members, self.settings.clone(), preferences)),
        }
    }

    /// The input documents of `base` that name a file that came or went, or what one declares.
    fn outdated_inputs(&self, program: &Snapshot, base: &Manifest) -> Result<RoaringBitmap> {
        const BATCH: usize = 20_000;
        let mut current: RoaringBitmap = base.derivations().filter_map(|it| it.inputs).collect();
        let (all, changed) = (current.clone(), program.files() ^ base.files());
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

fn store(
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
