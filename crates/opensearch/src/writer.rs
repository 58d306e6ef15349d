//! Adds segments to one project under its lease, and publishes them once they can be searched.

use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use roaring::RoaringBitmap;
use symtrail_store::postings::{
    Inverter, MAX_DOCUMENTS, MAX_RESERVED_IDS, MIN_RESERVED_IDS, memory_share,
};
use symtrail_store::{
    Batch, Catalogue, Document, Error, Project, Reader, Result, Terms, Writer, kept_by,
};

use crate::bulk::Bulk;
use crate::bundles::Bundles;
use crate::lease::Lease;
use crate::reader::ClusterReader;
use crate::records::stamp;
use crate::root::{Registration, Root, Segment, ids_of};
use crate::{pages, parts, tables};

/// The root does not say how large each document is, so a released one counts as this.
const TYPICAL_DOCUMENT_BYTES: u64 = 4 << 10;

pub struct ClusterWriter {
    /// The state in which the lease was taken.
    pub base: Arc<ClusterReader>,
    /// The project's name, or for a sweep, words for what it changes.
    project: String,
    draft: Mutex<Draft>,
    /// The ids that its batches may take, and how many it will reserve next.
    reserved: Mutex<(Range<u32>, u32)>,
    /// Each open batch holds a clone, so that they can share out their memory.
    batches: Arc<()>,
    lease: Lease,
}

#[derive(Default)]
struct Draft {
    /// That of the base, with the project as this writer has last published it.
    catalogue: Catalogue,
    /// What its rows are marked with. It is listed in the root from the first row until a commit.
    owner: Option<u32>,
    /// All that it has finished, in order.
    segments: Vec<Arc<Segment>>,
    /// How many of those are known to be searchable, and how many are published.
    searchable: usize,
    published: usize,
}

impl ClusterWriter {
    pub fn new(base: Arc<ClusterReader>, project: &str, lease: Lease) -> ClusterWriter {
        ClusterWriter {
            draft: Mutex::new(Draft { catalogue: base.catalogue.clone(), ..Draft::default() }),
            base,
            project: project.to_owned(),
            reserved: Mutex::new((0..0, MIN_RESERVED_IDS)),
            batches: Arc::default(),
            lease,
        }
    }

    pub fn new_batch(&self) -> ClusterBatch<'_> {
        let (open, peers) = (OpenSegment::default(), self.batches.clone());
        ClusterBatch { writer: self, bulk: None, open, has_failed: false, peers }
    }

    /// Lists the writer in the root unless it is listed, and returns what marks its rows.
    fn owner(&self) -> Result<u32> {
        let mut draft = self.draft.lock();
        if let Some(owner) = draft.owner {
            return Ok(owner);
        }
        let owner = fastrand::u32(..i32::MAX as u32);
        let registration = Registration { lease: self.lease.key.clone(), since: SystemTime::now() };
        self.base.root.update(&self.base.records, |newest| {
            Ok(newest.writers.insert(owner, registration.clone()).is_none())
        })?;
        // A sweep that missed this entry may delete any unpublished row with an earlier id.
        self.reserved.lock().0 = 0..0;
        Ok(*draft.owner.insert(owner))
    }

    fn next_id(&self) -> Result<u32> {
        let (free, count) = &mut *self.reserved.lock();
        if Range::is_empty(free) {
            let first = self.base.records.reserve(*count)?;
            (*free, *count) = (first..first + *count, MAX_RESERVED_IDS.min(*count * 4));
        }
        free.next().ok_or(Error::Exhausted)
    }

    fn make_searchable(&self, draft: &mut Draft) -> Result<()> {
        let (rows, new) = (&self.base.rows, &draft.segments[draft.searchable..]);
        if !new.is_empty() {
            rows.refresh()?;
            if !rows.has_all_rows(&ids_of(new))? {
                let problem = "rows that the cluster accepted are gone; index again";
                return Err(rows.client.error(problem));
            }
        }
        draft.searchable = draft.segments.len();
        Ok(())
    }

    pub fn conflict(&self) -> Error {
        let project = &self.project;
        let problem = format!("another indexer has changed {project} meanwhile");
        self.base.records.0.error(format!("{problem}, so this change is dropped"))
    }

    /// Publishes the finished segments together with an edit of the newest root. `edit` returns
    /// false if it finds its work done.
    pub fn commit(&self, mut edit: impl FnMut(&mut Root) -> Result<bool>) -> Result<Root> {
        let draft = &mut *self.draft.lock();
        self.make_searchable(draft)?;
        let new = &draft.segments[draft.published..];
        let is_writing = Arc::strong_count(&self.batches) > 1;
        let root = self.base.root.update(&self.base.records, |newest| {
            // The answer to an earlier attempt was lost.
            if new.first().is_some_and(|first| newest.ids().contains(first.id)) {
                return Ok(false);
            }
            let is_listed = draft.owner.is_some_and(|owner| newest.writers.contains_key(&owner));
            if !new.is_empty() && !is_listed {
                return Err(self.conflict());
            }
            newest.writers.retain(|&owner, _| is_writing || Some(owner) != draft.owner);
            let is_edited = edit(newest)?;
            newest.segments.extend_from_slice(new);
            Ok(is_edited || !new.is_empty())
        })?;
        draft.published = draft.segments.len();
        draft.owner.take_if(|_| !is_writing);
        Ok(root)
    }
}

impl Writer for ClusterWriter {
    fn batch(&self) -> Box<dyn Batch + '_> {
        Box::new(self.new_batch())
    }

    fn read(&self) -> Result<Arc<dyn Reader>> {
        let draft = &mut *self.draft.lock();
        self.make_searchable(draft)?;
        Ok(Arc::new(self.base.of_draft(&draft.segments, draft.catalogue.clone())))
    }

    fn publish(&self, project: Option<Project>) -> Result<()> {
        let (reader, records) = (self.read()?, &self.base.records);
        let old = reader.catalogue().projects.get(&self.project);
        // A project whose roots are damaged must still be replaced or removed.
        let before = kept_by(&*reader, old).unwrap_or_default();
        let after = kept_by(&*reader, project.as_ref())?;
        let added = {
            let draft = self.draft.lock();
            ids_of(&draft.segments[draft.published..])
        };
        let (shared, released) = (&after - &before - added, before.difference_len(&after));
        let mut tables_seen = Vec::new();
        let mut edit = |newest: &mut Root| {
            let current = ClusterReader::open(records, newest.clone(), Some(&self.base))?;
            let mut projects = current.catalogue.projects;
            match projects.get(&self.project) {
                now if now == project.as_ref() => return Ok(false),
                now if now != old => return Err(self.conflict()),
                _ if shared.is_subset(&current.documents) => {}
                _ => return Err(records.0.error("files that it shares were swept; index again")),
            }
            tables_seen.extend(newest.catalogue.tables().iter().map(|it| it.name.clone()));
            projects.set(&self.project, project.clone());
            if let Some(table) = projects.compact(|| format!("projects-{}", stamp())) {
                tables::write(records, &table)?;
                tables_seen.push(table.entry.name.clone());
            }
            newest.catalogue = projects.stored();
            newest.released_bytes += released * TYPICAL_DOCUMENT_BYTES;
            Ok(true)
        };
        let root = match self.commit(&mut edit) {
            // Another writer has deleted a table since the root was read.
            Err(Error::Damaged { .. }) => self.commit(&mut edit),
            root => root,
        }?;
        tables_seen.retain(|name| root.catalogue.tables().iter().all(|it| it.name != *name));
        tables_seen.iter().for_each(|name| records.discard(name));
        self.draft.lock().catalogue.projects.set(&self.project, project);
        Ok(())
    }
}

pub struct ClusterBatch<'a> {
    writer: &'a ClusterWriter,
    /// `None` until the first row.
    bulk: Option<Bulk<'a>>,
    open: OpenSegment,
    has_failed: bool,
    peers: Arc<()>,
}

#[derive(Default)]
struct OpenSegment {
    documents: RoaringBitmap,
    inverter: Inverter,
    bundles: Bundles,
    bytes: u64,
}

impl<'a> ClusterBatch<'a> {
    /// Returns a new id, and what sends its rows.
    fn next_id(&mut self) -> Result<(u32, &mut Bulk<'a>)> {
        let bulk = match &mut self.bulk {
            Some(bulk) => bulk,
            none => none.insert(Bulk::new(&self.writer.base.rows, self.writer.owner()?)),
        };
        Ok((self.writer.next_id()?, bulk))
    }

    /// Posts a document whose parts, of so many bytes, have been written. Ids must ascend.
    pub fn post(&mut self, id: u32, header: &[u8], terms: &Terms, bytes: u64) -> Result<()> {
        let open = &mut self.open;
        open.inverter.add(open.documents.len() as u16, terms);
        open.bundles.add(id, header);
        open.documents.insert(id);
        open.bytes += bytes;
        let is_full = open.documents.len() == MAX_DOCUMENTS as u64
            || open.inverter.memory() >= memory_share(Arc::strong_count(&self.peers) - 1);
        if is_full { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> Result<()> {
        let OpenSegment { documents, inverter, bundles, mut bytes } =
            std::mem::take(&mut self.open);
        if !documents.is_empty() {
            let (id, bulk) = self.next_id()?;
            let (pages, bundles) = (pages::cut(inverter), bundles.rows());
            let pieces = pages.len() + bundles.len();
            for (piece, page) in pages.iter().enumerate() {
                bulk.add(id, (piece, pieces), |fields| page.fill(fields))?;
                bytes += page.bytes();
            }
            for (piece, fill) in (pages.len()..).zip(bundles) {
                bulk.add(id, (piece, pieces), fill)?;
            }
            bulk.flush()?;
            self.writer.draft.lock().segments.push(Arc::new(Segment::new(id, documents, bytes)));
        }
        Ok(())
    }
}

impl Batch for ClusterBatch<'_> {
    fn add(&mut self, document: &Document) -> Result<u32> {
        let written =
            self.next_id().and_then(|(id, bulk)| Ok((id, parts::write(bulk, id, document)?)));
        let added = written.and_then(|(id, bytes)| {
            self.post(id, &document.header, &document.terms, bytes).map(|()| id)
        });
        added.inspect_err(|_| self.has_failed = true)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        if self.has_failed { Err(Error::Incomplete) } else { self.flush() }
    }
}
