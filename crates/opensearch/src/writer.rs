//! Adds segments to one project under its lease, and publishes them once they can be searched.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use roaring::RoaringBitmap;
use symtrail_store::postings::{Inverter, MAX_DOCUMENTS, memory_share};
use symtrail_store::{Batch, Document, Error, Project, Reader, Result, Terms, Writer};

use crate::bulk::Bulk;
use crate::bundles::Bundles;
use crate::lease::Lease;
use crate::reader::ClusterReader;
use crate::root::{Holding, Root, Segment, ids_of};
use crate::{pages, parts};

/// A batch reserves few ids at first, as most updates are small, and then more and more.
const FEWEST_RESERVED: u32 = 16;
const MAX_RESERVED: u32 = 4096;

pub struct ClusterWriter {
    /// The state in which the lease was taken.
    pub base: ClusterReader,
    pub project: String,
    draft: Mutex<Draft>,
    /// Each open batch holds a clone. They take turns in reserving ids, or they would collide.
    batches: Arc<Mutex<()>>,
    _lease: Lease,
}

struct Draft {
    /// What the next root will say of the project.
    root: Root,
    /// Finished, but not yet known to be searchable.
    unsettled: Vec<Arc<Segment>>,
}

impl ClusterWriter {
    pub fn new(base: &ClusterReader, project: &str, lease: Lease) -> Result<ClusterWriter> {
        if !base.root.holdings.contains_key(project) {
            return Err(base.records.missing());
        }
        Ok(ClusterWriter {
            base: base.of_draft(base.root.clone()),
            project: project.to_owned(),
            draft: Mutex::new(Draft { root: base.root.clone(), unsettled: Vec::new() }),
            batches: Arc::default(),
            _lease: lease,
        })
    }

    pub fn new_batch(&self) -> ClusterBatch<'_> {
        ClusterBatch {
            writer: self,
            bulk: Bulk::new(&self.base.rows, self.base.root.holdings[&self.project].owner),
            reserved: 0..0,
            reservation: FEWEST_RESERVED,
            open: OpenSegment::default(),
            has_failed: false,
            peers: self.batches.clone(),
        }
    }

    /// Works on the draft, with all finished segments in it.
    fn settled<T>(&self, work: impl FnOnce(&mut Root) -> Result<T>) -> Result<T> {
        let Draft { root, unsettled } = &mut *self.draft.lock();
        if !unsettled.is_empty() {
            let rows = &self.base.rows;
            rows.refresh()?;
            if !rows.are_whole(&ids_of(unsettled))? {
                return Err(rows
                    .client
                    .error("rows that the cluster accepted are gone; index again"));
            }
            root.holdings.entry(self.project.clone()).or_default().segments.append(unsettled);
        }
        work(root)
    }

    pub fn holding<T>(&self, work: impl FnOnce(&mut Holding) -> T) -> Result<T> {
        self.settled(|root| Ok(work(root.holdings.entry(self.project.clone()).or_default())))
    }

    pub fn commit(&self) -> Result<()> {
        self.settled(|root| {
            *root = root.commit(&self.base.records, &self.project)?;
            Ok(())
        })
    }
}

impl Writer for ClusterWriter {
    fn batch(&self) -> Box<dyn Batch + '_> {
        Box::new(self.new_batch())
    }

    fn read(&self) -> Result<Arc<dyn Reader>> {
        Ok(Arc::new(self.base.of_draft(self.settled(|root| Ok(root.clone()))?)))
    }

    fn publish(&self, project: Option<Project>) -> Result<()> {
        self.settled(|root| {
            Ok(match project {
                Some(project) => root.catalogue.projects.insert(self.project.clone(), project),
                None => root.catalogue.projects.remove(&self.project),
            })
        })?;
        self.commit()
    }
}

pub struct ClusterBatch<'a> {
    writer: &'a ClusterWriter,
    bulk: Bulk<'a>,
    reserved: Range<u32>,
    reservation: u32,
    open: OpenSegment,
    has_failed: bool,
    peers: Arc<Mutex<()>>,
}

#[derive(Default)]
struct OpenSegment {
    documents: RoaringBitmap,
    inverter: Inverter,
    bundles: Bundles,
    bytes: u64,
}

impl ClusterBatch<'_> {
    fn next_id(&mut self) -> Result<u32> {
        if self.reserved.is_empty() {
            let _turn = self.peers.lock();
            let first = self.writer.base.records.reserve(self.reservation)?;
            self.reserved = first..first + self.reservation;
            self.reservation = MAX_RESERVED.min(self.reservation * 4);
        }
        self.reserved.next().ok_or(Error::Exhausted)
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
            let id = self.next_id()?;
            let (pages, bundles) = (pages::cut(inverter), bundles.rows());
            let pieces = pages.len() + bundles.len();
            for (piece, page) in pages.iter().enumerate() {
                self.bulk.add(id, (piece, pieces), |fields| page.fill(fields))?;
                bytes += page.bytes();
            }
            for (piece, fill) in (pages.len()..).zip(bundles) {
                self.bulk.add(id, (piece, pieces), fill)?;
            }
            self.bulk.flush()?;
            self.writer.draft.lock().unsettled.push(Arc::new(Segment::new(id, documents, bytes)));
        }
        Ok(())
    }
}

impl Batch for ClusterBatch<'_> {
    fn add(&mut self, document: &Document) -> Result<u32> {
        let added = self.next_id().and_then(|id| {
            let bytes = parts::write(&mut self.bulk, id, document)?;
            self.post(id, &document.header, &document.terms, bytes).map(|()| id)
        });
        added.inspect_err(|_| self.has_failed = true)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        if self.has_failed { Err(Error::Incomplete) } else { self.flush() }
    }
}
