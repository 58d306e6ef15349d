//! Projects that another release analysed: analyses them again, and reads them until then.
//!
//! Invariant: the stored facts of such a project are never decoded, since their layout may differ.

use std::sync::Arc;

use parking_lot::Mutex;
use roaring::RoaringBitmap;
use symtrail_api::Result;
use symtrail_cache::SizedCache;
use symtrail_documents::{ANALYSER, Contents, Header};
use symtrail_snapshot::ProjectSettings;
use symtrail_snapshot::manifest::Members;
use symtrail_store::{
    Bytes, Catalogue, Error, KeyRange, Part, Posting, Reader, TermVisitor, TrigramPlan,
};

use crate::analyser::Analyser;
use crate::{Indexer, PROJECTS_PER_SWEEP, Report, Run};

/// Lists the projects that an older analyser made.
pub fn outdated(catalogue: &Catalogue) -> impl Iterator<Item = &String> {
    catalogue.projects.with_analyser(|found| found < ANALYSER)
}

impl Indexer {
    /// Refuses an index in which a later release has analysed a project. Analysing that again with
    /// an older analyser would make its answers worse, and the two releases would take turns.
    pub fn refuse_newer(&self, catalogue: &Catalogue) -> Result<()> {
        let mut newer = catalogue.projects.with_analyser(|found| found > ANALYSER).cloned();
        let Some(project) = newer.next() else { return Ok(()) };
        Err(Error::NewerAnalyser { location: self.store.location(), project }.into())
    }

    /// Analyses again each project that an older analyser made.
    pub fn upgrade(&self, run: &Run) -> Result<Vec<Report>> {
        let names: Vec<String> = outdated(self.store.read()?.catalogue()).cloned().collect();
        let mut reports = Vec::new();
        for names in names.chunks(PROJECTS_PER_SWEEP) {
            for name in names {
                reports.extend(self.upgrade_project(name, run)?);
            }
            self.store.sweep(symtrail_store::Effort::Routine)?;
        }
        Ok(reports)
    }

    /// Returns `None` if another run has analysed the project again, or removed it, meanwhile.
    pub fn upgrade_project(&self, name: &str, run: &Run) -> Result<Option<Report>> {
        let on_wait = || run.progress.begin(name, "waiting for another run to finish", 0);
        let reader = self.store.write(name, &on_wait)?.read()?;
        let is_due = reader.catalogue().projects.get(name).is_some_and(|it| it.analyser < ANALYSER);
        is_due.then(|| self.rebuild(name, None, run)).transpose()
    }
}

/// Knows the files of outdated projects, and makes their facts from their contents when asked.
#[derive(Clone)]
pub struct OutdatedFiles(Arc<Known>);

struct Known {
    files: Mutex<Files>,
    facts: SizedCache<u32, Bytes, Error>,
}

#[derive(Default)]
struct Files {
    /// That of the index to which the ids belong.
    identity: String,
    /// The revisions whose files are in `groups`.
    roots: RoaringBitmap,
    /// The files that are analysed alike.
    groups: Vec<(ProjectSettings, Arc<Analyser>, RoaringBitmap)>,
}

impl Default for OutdatedFiles {
    fn default() -> OutdatedFiles {
        let facts = SizedCache::new(256, Bytes::len);
        OutdatedFiles(Arc::new(Known { files: Mutex::default(), facts }))
    }
}

impl OutdatedFiles {
    /// Returns a reader all of whose files have facts that this build can decode.
    pub fn readable(&self, reader: Arc<dyn Reader>) -> Arc<dyn Reader> {
        let is_current = outdated(reader.catalogue()).next().is_none();
        if is_current {
            return reader;
        }
        Arc::new(Reanalysing { below: reader, known: self.0.clone(), listed: Default::default() })
    }
}

impl Files {
    fn add_all(&mut self, reader: &dyn Reader) -> Result<()> {
        let projects = &reader.catalogue().projects;
        for project in outdated(reader.catalogue()).filter_map(|name| projects.get(name)) {
            for revision in &project.revisions {
                if self.roots.contains(revision.snapshot) {
                    continue;
                }
                // A question runs no other program.
                let settings = ProjectSettings { ctags: None, ..ProjectSettings::of(project)? };
                let files = Members::read(reader, revision.snapshot)?.files;
                match self.groups.iter_mut().find(|(known, ..)| known.analyses_like(&settings)) {
                    Some((.., known)) => *known |= files,
                    None => {
                        let analyser = Arc::new(Analyser::new(&settings)?);
                        self.groups.push((settings, analyser, files));
                    }
                }
                self.roots.insert(revision.snapshot);
            }
        }
        Ok(())
    }
}

type StoreResult<T> = symtrail_store::Result<T>;

struct Reanalysing {
    below: Arc<dyn Reader>,
    known: Arc<Known>,
    /// Set once the files of this state's outdated projects are known.
    listed: std::sync::OnceLock<()>,
}

impl Reanalysing {
    /// Returns `None` for a document that is no file of an outdated project.
    fn analyser_of(&self, id: u32) -> StoreResult<Option<Arc<Analyser>>> {
        let mut files = self.known.files.lock();
        if self.listed.get().is_none() {
            if files.identity != self.identity() {
                *files = Files { identity: self.identity().to_owned(), ..Files::default() };
                self.known.facts.retain(|_| false);
            }
            files.add_all(&*self.below).map_err(|error| match error {
                symtrail_api::Error::Store(error) => error,
                other => Error::damaged(format!("the settings of a project ({other})")),
            })?;
            self.listed.set(()).ok();
        }
        Ok(files.groups.iter().find(|(.., ids)| ids.contains(id)).map(|it| it.1.clone()))
    }
}

impl Reader for Reanalysing {
    fn identity(&self) -> &str {
        self.below.identity()
    }

    fn catalogue(&self) -> &Catalogue {
        self.below.catalogue()
    }

    fn all_ids(&self) -> RoaringBitmap {
        self.below.all_ids()
    }

    fn postings(&self, keys: &[&[u8]], within: &RoaringBitmap) -> StoreResult<Vec<Vec<Posting>>> {
        self.below.postings(keys, within)
    }

    fn terms(
        &self,
        range: KeyRange,
        within: &RoaringBitmap,
        visit: TermVisitor,
    ) -> StoreResult<()> {
        self.below.terms(range, within, visit)
    }

    fn trigrams(&self, plan: &TrigramPlan, within: &RoaringBitmap) -> StoreResult<RoaringBitmap> {
        self.below.trigrams(plan, within)
    }

    fn part(&self, id: u32, part: Part) -> StoreResult<Bytes> {
        let analyser = if part == Part::Facts { self.analyser_of(id)? } else { None };
        let Some(analyser) = analyser else { return self.below.part(id, part) };
        self.known.facts.get_or(id, || {
            let header = Header::decode(&self.below.part(id, Part::Header)?);
            let stored = header.zip(Contents(self.below.part(id, Part::Contents)?).all());
            let (header, bytes) = stored.ok_or_else(|| Error::damaged(format!("document {id}")))?;
            Ok(analyser.facts(&header, &bytes).into())
        })
    }

    fn prefetch(&self, ids: &[u32], parts: &[Part]) -> StoreResult<()> {
        self.below.prefetch(ids, parts)
    }

    fn size(&self) -> StoreResult<u64> {
        self.below.size()
    }
}
