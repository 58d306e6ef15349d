//! Adds the segments of one project, and publishes them into whatever root is then the newest.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use roaring::RoaringBitmap;

use super::Index;
use super::builder::Builder;
use super::files::SegmentNames;
use super::locks::{OwnerLock, RootLock};
use super::merge::merge;
use super::reader::EmbeddedReader;
use super::segment::{Sections, Segment};
use crate::postings::{MAX_RESERVED_IDS, MIN_RESERVED_IDS, memory_share};
use crate::{Batch, Document, Error, Project, Reader, Result, Writer, kept_by};

pub struct EmbeddedWriter {
    index: Arc<Index>,
    project: String,
    names: SegmentNames,
    draft: Mutex<Draft>,
    ids: Mutex<Reservation>,
    /// Each open batch holds a clone, so that they can share out their memory.
    batches: Arc<()>,
}

struct Draft {
    /// The state in which the writer began, with its own changes. It keeps those segments mapped.
    reader: EmbeddedReader,
    unpublished: Vec<Arc<Segment>>,
}

struct Reservation {
    free: Range<u32>,
    next_size: u32,
}

impl EmbeddedWriter {
    pub fn new(index: Arc<Index>, lock: OwnerLock, project: &str) -> Result<EmbeddedWriter> {
        let reader = EmbeddedReader::clone(&*index.reader()?);
        Ok(EmbeddedWriter {
            names: SegmentNames::new(index.clone(), lock, &reader),
            index,
            project: project.to_owned(),
            draft: Mutex::new(Draft { reader, unpublished: Vec::new() }),
            ids: Mutex::new(Reservation { free: 0..0, next_size: MIN_RESERVED_IDS }),
            batches: Arc::default(),
        })
    }

    fn next_id(&self) -> Result<u32> {
        let mut ids = self.ids.lock();
        if ids.free.is_empty() {
            let mut lock = RootLock::take(&self.index.directory)?;
            let first = lock.next_id().max(self.index.reader()?.root.next_id).max(ids.free.end);
            let end = first.checked_add(ids.next_size).ok_or(Error::Exhausted)?;
            lock.set_next_id(&self.index.directory, end)?;
            *ids = Reservation {
                free: first..end,
                next_size: MAX_RESERVED_IDS.min(ids.next_size * 4),
            };
        }
        ids.free.next().ok_or(Error::Exhausted)
    }

    /// Copies documents that the project now shares, but that a sweep has dropped since the writer
    /// began, because no project kept them at that moment.
    fn restore(&self, draft: &mut Draft, missing: &RoaringBitmap) -> Result<()> {
        let mut left = missing.clone();
        while let Some(id) = left.min() {
            let source = [draft.reader.find(id)?.0.clone()];
            let name = self.names.next();
            let copy = merge(&self.index.directory, name, &source, |id| left.contains(id))?;
            left -= ids_in(&source)?;
            draft.unpublished.extend(copy.map(Arc::new));
        }
        Ok(())
    }
}

fn ids_in(segments: &[Arc<Segment>]) -> Result<RoaringBitmap> {
    let mut all = RoaringBitmap::new();
    for segment in segments {
        all.extend(segment.read(Sections::ids)?.iter().map(|id| u32::from_le_bytes(*id)));
    }
    Ok(all)
}

impl Writer for EmbeddedWriter {
    fn batch(&self) -> Box<dyn Batch + '_> {
        let peers = self.batches.clone();
        Box::new(EmbeddedBatch { writer: self, builder: None, has_failed: false, peers })
    }

    fn read(&self) -> Result<Arc<dyn Reader>> {
        Ok(Arc::new(self.draft.lock().reader.clone()))
    }

    fn publish(&self, project: Option<Project>) -> Result<()> {
        let draft = &mut *self.draft.lock();
        let (reader, added) = (&draft.reader, ids_in(&draft.unpublished)?);
        // A project whose roots are damaged must still be replaced or removed.
        let before = kept_by(reader, reader.catalogue.projects.get(&self.project)).ok();
        let after = kept_by(reader, project.as_ref())?;
        let gained = before.as_ref().map_or_else(|| after.clone(), |before| &after - before);
        let shared = reader.with_originals(gained)? - &added;
        let size = |id| {
            let found = reader.find(id);
            found.and_then(|(it, ordinal)| it.read(|it| Some(it.document_size(ordinal)))).ok()
        };
        let released: Option<u64> =
            before.and_then(|before| ((before | &added) - &after).iter().map(size).sum());

        let free = &mut self.ids.lock().free;
        self.index.commit(&self.names, |newest, lock| {
            // Unused ids are given back, so that those of small projects stay dense.
            if free.start < free.end && lock.next_id() == free.end {
                free.end = free.start;
                lock.set_next_id(&self.index.directory, free.end)?;
            }
            let is_stored = |id: &u32| newest.find(*id).is_ok();
            if added.range(..newest.root.next_id).any(|id| is_stored(&id)) {
                return Err(Error::Incomplete);
            }
            self.restore(draft, &shared.iter().filter(|id| !is_stored(id)).collect())?;
            newest.segments.extend_from_slice(&draft.unpublished);
            newest.catalogue.projects.set(&self.project, project.clone());
            let root = &mut newest.root;
            root.next_id = root.next_id.max(added.max().map_or(0, |last| last + 1));
            root.released_bytes = root.released_bytes.saturating_add(released.unwrap_or(u64::MAX));
            Ok(true)
        })?;
        draft.unpublished.clear();
        draft.reader.catalogue.projects.set(&self.project, project);
        Ok(())
    }
}

struct EmbeddedBatch<'a> {
    writer: &'a EmbeddedWriter,
    builder: Option<Builder>,
    has_failed: bool,
    peers: Arc<()>,
}

impl EmbeddedBatch<'_> {
    fn try_add(&mut self, document: &Document) -> Result<u32> {
        let (writer, id) = (self.writer, self.writer.next_id()?);
        let builder = match &mut self.builder {
            Some(builder) => builder,
            none => none.insert(Builder::create(&writer.index.directory, writer.names.next())?),
        };
        builder.add(id, document)?;
        if builder.is_full(memory_share(Arc::strong_count(&self.peers) - 1)) {
            self.flush()?;
        }
        Ok(id)
    }

    fn flush(&mut self) -> Result<()> {
        if let Some(builder) = self.builder.take() {
            let segment = Arc::new(builder.finish()?);
            let mut draft = self.writer.draft.lock();
            draft.reader.segments.push(segment.clone());
            draft.unpublished.push(segment);
        }
        Ok(())
    }
}

impl Batch for EmbeddedBatch<'_> {
    fn add(&mut self, document: &Document) -> Result<u32> {
        self.try_add(document).inspect_err(|_| self.has_failed = true)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        if self.has_failed { Err(Error::Incomplete) } else { self.flush() }
    }
}
