//! Brings a stored graph up to date, a batch of files at a time.
//!
//! A batch is computed without the project's writer, so an update of the project never waits for it.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use roaring::RoaringBitmap;
use symtrail_api::{Budget, Result};
use symtrail_facts::{FileId, Language};
use symtrail_resolve_cxx::edges::Focus;
use symtrail_semantics::OpenFile;
use symtrail_snapshot::parallel::for_each_in_order;
use symtrail_snapshot::{File, Snapshot, View};
use symtrail_store::{Document, Effort, Project, Store, Writer};

use super::{ATTACHMENT, StoredGraph, format, outdated, program_documents};
use crate::reading::{Wanted, read};

/// How many files are published together. It bounds memory, and the work that a kill loses.
const BATCH_SIZE: usize = 2_000;

/// A few files are parsed in less time than it takes to publish graphs for thousands of projects.
const MANY_PROJECTS: usize = 100;
const MIN_FILES_AMONG_MANY: usize = 50;

/// Makes or updates the graph of a project's default revision. `open` gives the newest view of it.
/// `on_file` is told how many files are left, and may end the work; what was done by then is kept.
/// With `only_if_useful`, a project that has no C or C++ gets no graph, nor does a small one among
/// very many.
pub fn update(
    store: &dyn Store,
    open: impl Fn() -> Result<View>,
    only_if_useful: bool,
    mut on_file: impl FnMut(usize) -> ControlFlow<()>,
) -> Result<()> {
    'changed: loop {
        let view = open()?;
        let Some(snapshot) = view.snapshots().first() else { return Ok(()) };
        let Some(project) = view.project(&snapshot.project) else { return Ok(()) };
        let mut update = GraphUpdate::plan(snapshot, project, &view.budget)?;
        let is_one_of_many = snapshot.reader.catalogue().projects.len() > MANY_PROJECTS;
        let min_files = if is_one_of_many { MIN_FILES_AMONG_MANY } else { 1 };
        let is_useful =
            update.queue.len() >= min_files || project.attachments.contains_key(ATTACHMENT);
        if only_if_useful && !is_useful || update.is_done() {
            return Ok(());
        }
        while !update.is_done() {
            let (mut left, mut flow) = (update.queue.len(), ControlFlow::Continue(()));
            let batch = update.next_batch(|| {
                left -= 1;
                flow = on_file(left);
                flow
            })?;
            if !update.publish(batch, &*store.write(&snapshot.project, &|| {})?)?
                && flow.is_continue()
            {
                continue 'changed;
            }
            snapshot.reader.release_memory();
            if flow.is_break() {
                return Ok(());
            }
        }
        // Each batch has added a small segment, and every later update would have to open them all.
        return Ok(store.sweep(Effort::Routine)?);
    }
}

/// Drops a project's graph. Its space is freed by the next sweep.
pub fn remove(store: &dyn Store, project: &str) -> Result<()> {
    let writer = store.write(project, &|| {})?;
    let Some(mut project) = writer.read()?.catalogue().projects.get(project).cloned() else {
        return Ok(());
    };
    if project.attachments.remove(ATTACHMENT).is_some() {
        writer.publish(Some(project))?;
    }
    Ok(())
}

/// What remains to be done for one snapshot.
struct GraphUpdate<'a> {
    snapshot: &'a Snapshot,
    /// As it was when the update began, or when it last published.
    project: Project,
    graph: StoredGraph,
    /// The pending files, the next last. Those that are new come first, since they have just been saved.
    queue: Vec<FileId>,
    is_published: bool,
}

/// Files, each with its document if it needs one.
struct Batch(Vec<(FileId, Option<Document>)>);

impl<'a> GraphUpdate<'a> {
    fn plan(snapshot: &'a Snapshot, project: &Project, budget: &Budget) -> Result<GraphUpdate<'a>> {
        let (now, before) = (program_documents(snapshot), StoredGraph::read(snapshot, project)?);
        let is_published = before.as_ref().is_some_and(|it| it.program == now);
        // An imported index holds only while the files that it leads to are unchanged.
        let is_imported = project.attachments.contains_key(symtrail_snapshot::scip::ATTACHMENT);
        let mut graph = before.filter(|_| is_published || !is_imported).unwrap_or_default();
        let changes = match graph.program.is_empty() || is_published {
            true => None,
            false => outdated::changes(&graph, snapshot, &now, budget)?,
        };
        let new = snapshot.files() - &graph.program;
        match changes {
            Some(changes) => {
                let replaced: rustc_hash::FxHashMap<u32, u32> =
                    changes.successors.into_iter().collect();
                graph
                    .successors
                    .values_mut()
                    .for_each(|it| *it = replaced.get(it).copied().unwrap_or(*it));
                graph.successors.extend(replaced);
                graph.successors.retain(|old, new| !now.contains(*old) && now.contains(*new));
                graph.pending |= changes.outdated | &new;
            }
            None if is_published => {}
            None => {
                graph = StoredGraph { pending: snapshot.files().clone(), ..StoredGraph::default() }
            }
        }
        let mut native = RoaringBitmap::new();
        for language in
            [Language::C, Language::Cxx].into_iter().filter(|_| !graph.pending.is_empty())
        {
            native |= snapshot.having(&symtrail_documents::keys::language(language))?;
        }
        graph.pending &= native & snapshot.files();
        graph
            .documents
            .retain(|&(file, _)| snapshot.files().contains(file) && !graph.pending.contains(file));
        graph.program = now;
        // Neighbouring files include the same headers, which then stay in the caches.
        let mut queue: Vec<_> =
            snapshot.sorted(&graph.pending)?.iter().rev().map(|it| it.id).collect();
        queue.sort_by_key(|it| new.contains(it.0));

        Ok(GraphUpdate { snapshot, project: project.clone(), graph, queue, is_published })
    }

    fn is_done(&self) -> bool {
        self.queue.is_empty() && self.is_published
    }

    /// Reads the next files. `on_file` is called after each, and may end the batch early.
    fn next_batch(&mut self, mut on_file: impl FnMut() -> ControlFlow<()>) -> Result<Batch> {
        let files: Vec<_> = self.queue.iter().rev().take(BATCH_SIZE).copied().collect();
        let (mut batch, mut failure) = (Vec::new(), None);
        let read = |&id: &FileId| self.snapshot.document(id).and_then(|file| document_of(&file));
        for_each_in_order(&files, read, |outcome| match outcome {
            Ok(document) => {
                batch.push(document);
                on_file()
            }
            Err(error) => {
                failure = Some(error);
                ControlFlow::Break(())
            }
        });
        failure.map_or_else(|| self.snapshot.check(), Err)?;
        self.queue.truncate(self.queue.len() - batch.len());
        // A file on which the resolver fails stays pending, so that it fails only its own questions.
        Ok(Batch(files.into_iter().zip(batch).filter_map(|(id, it)| Some((id, it?))).collect()))
    }

    /// Returns `false`, and publishes nothing, if the project has changed meanwhile.
    fn publish(&mut self, batch: Batch, writer: &dyn Writer) -> Result<bool> {
        let reader = writer.read()?;
        if reader.catalogue().projects.get(&self.snapshot.project) != Some(&self.project) {
            return Ok(false);
        }
        let mut adding = writer.batch();
        for (file, document) in batch.0 {
            self.graph.pending.remove(file.0);
            if let Some(document) = document {
                self.graph.documents.push((file.0, adding.add(&document)?));
            }
        }
        self.graph.documents.sort_unstable();
        let root = adding.add(&self.graph.root_document(self.snapshot, &self.project))?;
        adding.finish()?;
        self.project.attachments.insert(ATTACHMENT.to_owned(), root);
        writer.publish(Some(self.project.clone()))?;
        self.is_published = true;
        Ok(true)
    }
}

/// The outer `None` means that the resolver panicked.
fn document_of(file: &File) -> Result<Option<Option<Document>>> {
    let opened = file.open()?;
    let make = || format::encode(&opened, &read(&opened, Wanted::Edges(Focus::All)));
    Ok(catch_unwind(AssertUnwindSafe(make)).ok())
}
