//! Expands the macros of a project's dependencies in its files, whenever either side has changed.
//!
//! See [`symtrail_snapshot::library_macros`] for what is stored, and for who sees it.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use itertools::Itertools;
use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use symtrail_api::{Access, Budget, Result};
use symtrail_documents::ANALYSER;
use symtrail_documents::keys::{self, Field};
use symtrail_facts::{Derivation, FileId, Input, Language, Program};
use symtrail_snapshot::library_macros::{self, ATTACHMENT, Expansion, Expansions};
use symtrail_snapshot::manifest::{Derived, Members, Version, roots};
use symtrail_snapshot::{Linked, ProjectSettings, Published, Snapshot, ViewContext, interfaces};
use symtrail_store::packing::pack_value;
use symtrail_store::{Document, Effort, KeyRange, Project, Reader};

use crate::derive::{catching_panics, store};
use crate::update::Update;
use crate::{Indexer, OutdatedFiles, PROJECTS_PER_SWEEP, Report, Run};

impl Indexer {
    pub(crate) fn context(&self, reader: Arc<dyn Reader>) -> Arc<ViewContext> {
        let published =
            Published::new(OutdatedFiles::default().readable(reader), self.store.scratch(), None);
        ViewContext::new(Arc::new(published), Access::Everything, Budget::default())
    }

    /// Ends an update, and then brings up to date the expansions of its project and of all that use
    /// it or did before. Even an unchanged project is checked, since a run may have been killed here.
    pub(crate) fn finish_with_users(&self, update: Update) -> Result<Report> {
        let (run, before) = (update.run, update.first_reader.clone());
        let mut report = update.finish();
        let mut affected = BTreeSet::from([report.project.clone()]);
        if report.changed {
            for reader in [before, self.store.read()?] {
                affected.extend(self.context(reader).all_users(&report.project)?);
            }
        }
        report.changed |= self.expand_library_macros(affected, run)?;
        Ok(report)
    }

    /// Returns whether the expansions of any of the projects have changed.
    pub(crate) fn expand_library_macros(
        &self,
        affected: BTreeSet<String>,
        run: &Run,
    ) -> Result<bool> {
        let reader = self.store.read()?;
        let (projects, context) = (&reader.catalogue().projects, self.context(reader.clone()));
        let mut changed = 0;
        for name in affected {
            let Some(project) = projects.get(&name).filter(|it| it.analyser == ANALYSER) else {
                continue;
            };
            if is_outdated(&context, &name, project)?
                && self.expand_in(&name, &ProjectSettings::of(project)?, run)?
            {
                changed += 1;
                if changed % PROJECTS_PER_SWEEP == 0 {
                    self.store.sweep(Effort::Routine)?;
                }
            }
        }
        Ok(changed > 0)
    }

    fn expand_in(&self, name: &str, settings: &ProjectSettings, run: &Run) -> Result<bool> {
        let mut update = Update::begin(self, name, settings, run)?;
        let Some(mut project) = update.before.clone() else { return Ok(false) };
        let context = self.context(update.reader.clone());
        let known = library_macros::read(&*update.reader, &project)?;
        let mut all = Vec::new();
        for revision in &project.revisions {
            let Some(snapshot) = plain_snapshot(&context, name, &revision.name)? else { continue };
            let earlier = known.iter().find(|it| it.revision == revision.name);
            all.push(update.expansions(&snapshot, earlier)?);
        }
        all.retain(|it| !it.files.is_empty());
        if all == known {
            return Ok(false);
        }
        project.attachments.remove(ATTACHMENT);
        if !all.is_empty() {
            let derived = all.iter().flat_map(|it| &it.files).map(|it| &it.derived);
            let kept = derived.flat_map(|it| it.records.iter().copied().chain(it.inputs)).collect();
            let document = Document { contents: pack_value(&all), ..roots::document(name, &kept) };
            project.attachments.insert(ATTACHMENT.to_owned(), update.add_document(&document)?);
        }
        update.writer.publish(Some(project))?;
        Ok(true)
    }
}

/// A revision with only its own macros' records, which can still find its dependencies.
fn plain_snapshot(
    context: &Arc<ViewContext>,
    name: &str,
    revision: &str,
) -> Result<Option<Snapshot>> {
    let snapshot = context.published.snapshot(name, Some(revision))?;
    Ok(snapshot.map(|it| Snapshot { context: Some(context.clone()), ..it }))
}

fn roots(snapshot: &Snapshot) -> Vec<u32> {
    [snapshot].into_iter().chain(snapshot.program().used()).map(|it| it.revision.snapshot).collect()
}

/// Tells without the writer's lock whether a project's expansions may have to change.
fn is_outdated(context: &Arc<ViewContext>, name: &str, project: &Project) -> Result<bool> {
    let reader = &*context.published.reader;
    let known = library_macros::read(reader, project)?;
    let stored = interfaces::read(reader, project)?;
    let includes_others =
        stored.iter().flat_map(|it| &it.needs).any(|it| it.key.starts_with("header:"));
    if known.is_empty() && !includes_others {
        return Ok(false);
    }
    for revision in &project.revisions {
        let Some(snapshot) = plain_snapshot(context, name, &revision.name)? else { continue };
        let is_outdated = match known.iter().find(|it| it.revision == revision.name) {
            Some(known) => known.roots != roots(&snapshot),
            None => !origins(&snapshot)?.is_empty(),
        };
        if is_outdated {
            return Ok(true);
        }
    }
    Ok(known.iter().any(|it| project.revision(&it.revision).is_none()))
}

/// The files whose expansion looked for a macro that only a dependency defines, in order of path.
fn origins(snapshot: &Snapshot) -> Result<Vec<Version>> {
    let program = snapshot.program();
    if program.dependencies().is_empty() {
        return Ok(Vec::new());
    }
    let manifest = snapshot.manifest()?;
    let inputs: RoaringBitmap = manifest.derivations().filter_map(|it| it.inputs).collect();
    let mut sought = FxHashMap::<String, RoaringBitmap>::default();
    if !inputs.is_empty() {
        let (start, end) = Field::NeedsName.starting_with("");
        snapshot.reader.terms(
            KeyRange { start: &start, end: &end, accept: &|_| true },
            &inputs,
            &mut |key, found| {
                let name = String::from_utf8_lossy(keys::text_of(key)).into_owned();
                sought.entry(name).or_default().extend(found.iter().map(|posting| posting.id));
                ControlFlow::Continue(())
            },
        )?;
    }
    program.prefetch(&sought.keys().map(String::as_str).collect_vec());
    let mut affected = RoaringBitmap::new();
    for (name, inputs) in &sought {
        let definers = &program.declarers(name).macros;
        if !definers.is_empty() && definers.is_disjoint(snapshot.documents()) {
            affected |= inputs;
        }
    }
    snapshot.check()?;
    let is_affected = |it: &&Version| {
        it.derivation.as_ref().and_then(|it| it.inputs).is_some_and(|id| affected.contains(id))
    };
    Ok(manifest.versions().filter(is_affected).cloned().collect())
}

/// The dependencies that hold anything which a derivation looked up.
fn projects_read(program: &Linked, derivation: &Derivation) -> Vec<usize> {
    let files = derivation.inputs.iter().flat_map(|input| match input {
        Input::Declared(name) => program.declarers(name).macros.iter().map(FileId).collect_vec(),
        Input::File(name) => program.files_named(name).to_vec(),
    });
    let names = files.filter_map(|file| Some(&program.dependency_of(file)?.project)).unique();
    let position = |name: &String| program.used().position(|it| it.project == *name);
    names.filter_map(position).sorted().collect()
}

impl Update<'_> {
    fn expansions(&self, snapshot: &Snapshot, earlier: Option<&Expansions>) -> Result<Expansions> {
        let roots = roots(snapshot);
        if let Some(earlier) = earlier.filter(|it| it.roots == roots) {
            return Ok(earlier.clone());
        }
        let projects = snapshot.program().used().map(|it| it.project.clone()).collect_vec();
        let reusable = self.still_valid(snapshot, earlier.filter(|it| it.projects == projects))?;
        let (program, deriver) =
            (snapshot.program().without_records(), symtrail_macros::Deriver::default());
        let mut origins = origins(snapshot)?;
        origins.retain(|it| program.file(FileId(it.id)).language != Language::TableGen);
        let files =
            self.in_parallel("expanding other projects' macros", &origins, |version, worker| {
                let replaces =
                    version.derivation.iter().flat_map(|it| it.records.clone()).collect();
                if let Some(&known) = reusable.get(&version.id) {
                    return Ok(Expansion { replaces, ..known.clone() });
                }
                let origin = FileId(version.id);
                let mut derivation = catching_panics(|| deriver.derive(&program, origin));
                program.check()?;
                // What a dependency's table declares is not this project's to store.
                derivation.records.retain(|it| snapshot.files().contains(it.subject.0));
                let subjects = derivation.records.iter().map(|it| it.subject.0).collect();
                let projects = projects_read(&program, &derivation);
                let derived: Derived = store(snapshot, origin, derivation, worker)?;
                Ok(Expansion { origin: origin.0, subjects, derived, replaces, projects })
            })?;
        Ok(Expansions { revision: snapshot.revision.name.clone(), roots, projects, files })
    }

    /// The earlier expansions none of whose inputs have changed since, by their files.
    fn still_valid<'e>(
        &self,
        snapshot: &Snapshot,
        earlier: Option<&'e Expansions>,
    ) -> Result<FxHashMap<u32, &'e Expansion>> {
        let Some(earlier) = earlier else { return Ok(FxHashMap::default()) };
        let files_of = |roots: &[u32]| {
            let mut all = roots.iter().map(|&root| Members::read(&*self.reader, root));
            all.try_fold(RoaringBitmap::new(), |files, next| Result::<_>::Ok(files | next?.files))
        };
        let inputs = earlier.files.iter().filter_map(|it| it.derived.inputs).collect();
        // A sweep may have removed the earlier files, and then nothing tells what has changed.
        let changed =
            files_of(&earlier.roots).and_then(|old| Ok(old ^ files_of(&roots(snapshot))?));
        let Ok(outdated) =
            changed.and_then(|changed| self.outdated_inputs(snapshot, inputs, &changed))
        else {
            return Ok(FxHashMap::default());
        };
        let valid = earlier
            .files
            .iter()
            .filter(|it| it.derived.inputs.is_some_and(|id| !outdated.contains(id)));
        Ok(valid.map(|it| (it.origin, it)).collect())
    }
}
