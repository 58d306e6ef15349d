//! One change to one project, from taking the writer to publishing.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use parking_lot::Mutex;
use roaring::RoaringBitmap;
use symtrail_api::{Error, Result};
use symtrail_documents::ANALYSER;
use symtrail_snapshot::manifest::{Manifest, Members, ModifiedTimes};
use symtrail_snapshot::{FileRules, ProjectSettings, preferences};
use symtrail_store::{Batch, Document, Project, Reader, Revision, Writer};

use crate::analyser::Analyser;
use crate::directory::Directory;
use crate::sharing::Sharing;
use crate::tree::{Listed, Tree};
use crate::{Costs, Indexer, Report, Run, Source, build_flags};

/// The name of a directory's default revision: its files as they are on disk.
pub const WORK_TREE: &str = "worktree";

impl Indexer {
    /// Builds or updates a project. The space of what it replaces is freed by a later sweep.
    pub fn index(&self, source: &Source, run: &Run) -> Result<Report> {
        source.check_name()?;
        let mut update = Update::begin(self, &source.name, &source.settings, run)?;
        // A tree may be moved, but two trees must not take turns under one name.
        let is_other = |it: &&Project| {
            !source.origin.is_recorded_as(&it.source) && Source::recognise(&it.source).is_ok()
        };
        if let Some(other) = update.before.as_ref().filter(is_other).filter(|_| !run.may_move) {
            let (name, origin) = (source.name.clone(), other.source.clone());
            return Err(Error::NameTaken { name, origin });
        }
        let root =
            update.revisions(&source.origin, &self.store.location(), &self.store.scratch())?;
        update.commits(&root)?;
        let mut report = self.finish_with_users(update)?;
        if source.settings.with_dependencies {
            self.index_libraries(source, run, &mut report)?;
        }
        Ok(report)
    }
}

pub(super) struct Update<'a> {
    pub name: String,
    pub settings: ProjectSettings,
    pub run: &'a Run,
    pub writer: Box<dyn Writer>,
    /// What is published, and what this update has stored so far.
    pub reader: Arc<dyn Reader>,
    /// The project as it is published.
    pub before: Option<Project>,
    pub rules: FileRules,
    pub analyser: Analyser,
    /// The file versions that need no new analysis.
    pub reusable: RoaringBitmap,
    /// Revisions whose files are among those, the latest last, each with its settings.
    pub bases: Vec<Base>,
    /// The directories of the work tree that hold repositories of their own.
    pub nested: Vec<String>,
    /// What was published when the update began.
    pub first_reader: Arc<dyn Reader>,
    pub sharing: Sharing,
    pub report: Mutex<Report>,
    start: Instant,
}

pub(super) type Base = (Revision, Arc<ProjectSettings>);

/// What one thread adds documents through.
pub(super) struct Worker<'a> {
    batch: Box<dyn Batch + 'a>,
    pub costs: Costs,
}

impl Worker<'_> {
    pub fn add(&mut self, document: &Document) -> Result<u32> {
        Ok(self.costs.time("postings", || self.batch.add(document))?)
    }
}

impl<'a> Update<'a> {
    pub fn begin(
        indexer: &Indexer,
        name: &str,
        settings: &ProjectSettings,
        run: &'a Run,
    ) -> Result<Update<'a>> {
        let (rules, analyser) = (FileRules::new(settings)?, Analyser::new(settings)?);
        if !settings.rules.is_empty() {
            settings.naming_rules()?;
        }
        let on_wait = || run.progress.begin(name, "waiting for another run to finish", 0);
        let writer = indexer.store.write(name, &on_wait)?;
        let reader = writer.read()?;
        indexer.refuse_newer(reader.catalogue())?;
        let mut update = Update {
            name: name.to_owned(),
            settings: settings.clone(),
            run,
            before: reader.catalogue().projects.get(name).cloned(),
            writer,
            first_reader: reader.clone(),
            reader,
            rules,
            analyser,
            reusable: RoaringBitmap::new(),
            bases: Vec::new(),
            nested: Vec::new(),
            sharing: Sharing::default(),
            report: Mutex::new(Report { project: name.to_owned(), ..Report::default() }),
            start: Instant::now(),
        };
        if run.from_scratch {
            update.before.iter_mut().for_each(|before| before.attachments.clear());
        } else if let Some(before) = update.before.as_ref().filter(|it| it.analyser == ANALYSER) {
            let earlier = Arc::new(ProjectSettings::of(before)?);
            for revision in before.revisions.iter().filter(|_| earlier.analyses_like(settings)) {
                update.reusable |= Members::read(&*update.reader, revision.snapshot)?.files;
                let times = ModifiedTimes::read(&*update.reader, revision.snapshot)?;
                update.sharing.times.get_mut().0.extend(times.0);
                update.bases.push((revision.clone(), earlier.clone()));
            }
        }
        Ok(update)
    }

    /// Has every file read again, and analysed unless a published revision has it.
    pub fn reuse_nothing(&mut self) {
        self.sharing = Sharing::default();
        self.reusable.clear();
        self.bases.clear();
    }

    pub fn work_tree(&mut self, root: &std::path::Path, index: &str) -> Result<Revision> {
        let tree = Directory::new(root, index);
        let flags = build_flags::read(root).unwrap_or_else(|warning| {
            self.warn(warning);
            None
        });
        let build = serde_json::to_value(flags).expect("preferences are plain data");
        let wanted = Revision { name: WORK_TREE.into(), build, ..Revision::default() };
        let revision = self.revision(wanted, &tree)?;
        self.report.get_mut().warnings.append(&mut tree.warnings.lock());
        self.nested = std::mem::take(&mut tree.nested.lock());
        let had_files = |it: &Project| it.revisions.first().is_some_and(|first| first.files > 0);
        // An unmounted disk leaves an empty directory behind.
        let is_empty = || std::fs::read_dir(root).map_or(true, |mut it| it.next().is_none());
        if revision.files == 0 && self.before.as_ref().is_some_and(had_files) && is_empty() {
            let (name, origin) = (self.name.clone(), root.display().to_string());
            return Err(Error::Vanished { name, origin });
        }
        Ok(revision)
    }

    /// Stores a tree as the revision whose name, commit and build flags are given.
    pub fn revision(&mut self, wanted: Revision, tree: &dyn Tree) -> Result<Revision> {
        let listed_at = jiff::Timestamp::now().as_second();
        let listing = self.list(tree)?;
        let (base, earlier) = self.timed("list", || self.nearest_base(&wanted.name, &listing))?;
        self.sharing.among =
            if self.run.from_scratch { self.reusable.clone() } else { self.reader.all_ids() };
        let mut manifest = self.ingest(tree, &listing, &earlier)?;
        drop(listing);
        self.reader = self.writer.read()?;

        self.derive_from_nearest(&mut manifest, base.as_ref().map(|it| (it, &earlier)), &wanted)?;
        tree.check_unmoved()?;
        self.count(&manifest);

        // Whatever is worked out about a snapshot is kept by its root, so settings need a new one.
        let unchanged = base.filter(|(base, settings)| {
            (&base.name, &base.commit, &base.build) == (&wanted.name, &wanted.commit, &wanted.build)
                && settings.indexes_like(&self.settings)
                && manifest == earlier
        });
        let revision =
            match unchanged {
                Some((base, _)) => base,
                None => Revision {
                    snapshot: self.add_document(&self.timed("list", || {
                        manifest.document(&self.name, &self.sharing.times.lock())
                    }))?,
                    indexed_at: listed_at,
                    files: manifest.versions().count() as u64,
                    bytes: manifest.versions().map(|version| version.size).sum(),
                    ..wanted
                },
            };
        self.reusable |= manifest.files();
        self.bases.push((revision.clone(), Arc::new(self.settings.clone())));
        Ok(revision)
    }

    /// Takes over what macros make from the revision that has the most of the same files: the
    /// project's own base, or that of another project.
    fn derive_from_nearest(
        &self,
        manifest: &mut Manifest,
        base: Option<(&Base, &Manifest)>,
        wanted: &Revision,
    ) -> Result<()> {
        let chosen = preferences(&self.settings, &wanted.build);
        let derives_alike = |revision: &Revision, settings: &ProjectSettings| {
            settings.rules == self.settings.rules
                && preferences(settings, &revision.build) == chosen
        };
        let (own, files) = (base.filter(|(it, _)| derives_alike(&it.0, &it.1)), manifest.files());
        let in_own = own.map_or(0, |(_, earlier)| earlier.files().intersection_len(&files));
        let mut other = Manifest::default();
        if let Some(donor) = self.sharing.best_donor(&files, in_own)
            && derives_alike(&donor.revision, &ProjectSettings::of(&donor.project)?)
        {
            other = Manifest::read(&*self.reader, donor.revision.snapshot)?;
        }
        let own = own.map(|(_, earlier)| earlier).filter(|_| other.entries.is_empty());
        self.derive(manifest, own.unwrap_or(&other), wanted)
    }

    /// A revision's own past, else the recent revision that shares the most files with it.
    fn nearest_base(&self, name: &str, listing: &[Listed]) -> Result<(Option<Base>, Manifest)> {
        const MAX_TRIED: usize = 16;
        let namesake = self.bases.iter().rfind(|(base, _)| base.name == name);
        let recent = self.bases.iter().rev().take(MAX_TRIED).chain(self.bases.first());
        let (mut nearest, mut most) = Default::default();
        for base in namesake.into_iter().chain(recent.filter(|_| namesake.is_none())) {
            let manifest = Manifest::read(&*self.reader, base.0.snapshot)?;
            let is_shared = |listed: &&Listed| {
                manifest.get(&listed.path).is_some_and(|entry| entry.stamp == listed.stamp)
            };
            let shared = listing.iter().step_by(1 + listing.len() / 4096).filter(is_shared).count();
            if Some(shared) > most {
                (nearest, most) = ((Some(base.clone()), manifest), Some(shared));
            }
        }
        Ok(nearest)
    }

    /// Reports on the first revision, which is the default one.
    pub fn count(&mut self, manifest: &Manifest) {
        let report = self.report.get_mut();
        if report.revisions == 0 {
            let noted = manifest.entries.iter().filter(|entry| entry.notes().next().is_some());
            report.incomplete = noted.filter_map(|entry| entry.version()).count() as u64;
            report.left_out = (manifest.entries.len() - manifest.versions().count()) as u64;
        }
        report.revisions += 1;
    }

    pub fn add_document(&mut self, document: &Document) -> Result<u32> {
        let mut batch = self.writer.batch();
        let id = batch.add(document)?;
        batch.finish()?;
        self.reader = self.writer.read()?;
        Ok(id)
    }

    /// The project keeps its attachments.
    pub fn publish(&mut self, source: String, revisions: Vec<Revision>) -> Result<()> {
        self.run.check()?;
        let settings = self.kept_settings()?;
        let attachments = self.before.as_ref().map(|it| it.attachments.clone()).unwrap_or_default();
        self.publish_as(Project { source, settings, analyser: ANALYSER, revisions, attachments })
    }

    pub fn kept_settings(&self) -> Result<serde_json::Value> {
        serde_json::to_value(&self.settings)
            .map_err(|error| Error::BadRequest(format!("a setting cannot be kept: {error}")))
    }

    pub fn publish_as(&mut self, mut project: Project) -> Result<()> {
        self.attach_interface(&mut project)?;
        if self.before.as_ref() != Some(&project) {
            self.writer.publish(Some(project.clone()))?;
            self.report.get_mut().changed = true;
            self.before = Some(project);
        }
        Ok(())
    }

    pub fn finish(self) -> Report {
        let revisions = self.before.map(|project| project.revisions).unwrap_or_default();
        Report {
            files: revisions.first().map_or(0, |revision| revision.files),
            bytes: revisions.first().map_or(0, |revision| revision.bytes),
            revisions: revisions.len() as u64,
            seconds: self.start.elapsed().as_secs_f64(),
            ..self.report.into_inner()
        }
    }

    pub fn warn(&self, warning: String) {
        self.report.lock().warnings.push(warning);
    }

    pub fn begin_stage(&self, activity: &'static str, total: usize) {
        self.run.progress.begin(&self.name, activity, total);
    }

    pub fn timed<T>(&self, stage: &'static str, work: impl FnOnce() -> T) -> T {
        let mut costs = Costs::default();
        let result = costs.time(stage, work);
        self.report.lock().stages.merge(costs);
        result
    }

    /// Works on all items with the run's threads, and returns the results in order.
    pub fn in_parallel<T: Sync, R: Send>(
        &self,
        activity: &'static str,
        items: &[T],
        work: impl Fn(&T, &mut Worker) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        // Neighbouring files share most of their words, so a thread takes a run of them.
        const RUN: usize = 32;
        const ITEMS_BETWEEN_RELEASES: usize = 2048;
        self.begin_stage(activity, items.len());
        let next = AtomicUsize::new(0);
        let take_items = || {
            let mut worker = Worker { batch: self.writer.batch(), costs: Costs::default() };
            let mut results = Vec::new();
            while let start = next.fetch_add(RUN, Ordering::Relaxed)
                && start < items.len()
            {
                for (index, item) in items.iter().enumerate().skip(start).take(RUN) {
                    let result = self.run.check().and_then(|()| work(item, &mut worker));
                    let stop_all = |_: &Error| next.store(items.len(), Ordering::Relaxed);
                    results.push((index, result.inspect_err(stop_all)?));
                    self.run.progress.advance();
                    if index % ITEMS_BETWEEN_RELEASES == ITEMS_BETWEEN_RELEASES - 1 {
                        self.reader.release_memory();
                    }
                }
            }
            worker.costs.time("postings", || worker.batch.finish())?;
            self.report.lock().stages.merge(worker.costs);
            Ok(results)
        };
        // Each thread fills one batch. A parallel iterator would start one for each piece of work.
        let outcomes: Vec<Result<Vec<(usize, R)>>> = match items.len() {
            ..=RUN => vec![take_items()],
            _ => self.run.pool()?.broadcast(|_| take_items()),
        };
        let mut results = Vec::with_capacity(items.len());
        outcomes.into_iter().try_for_each(|outcome| outcome.map(|it| results.extend(it)))?;
        results.sort_unstable_by_key(|(index, _)| *index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }
}
