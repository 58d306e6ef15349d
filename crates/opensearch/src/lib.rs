//! The store on an OpenSearch cluster, for sites that outgrow a machine.
//!
//! A store named `NAME` is two indexes. `NAME.IDENTITY` holds rows that never change ([`rows`]), and
//! `NAME.root` the few records that do ([`records`]). One record, the root, says which rows are
//! published, so publishing is one conditional write. A reader asks only for the rows that its root
//! names, and a sweep spares them for a while: the root is its point in time. Unlike the cluster's
//! own, that outlives the loss of a node, and costs nothing when a reader dies.

mod address;
mod bulk;
mod bundles;
mod client;
mod lease;
mod lookups;
mod pages;
mod parts;
mod plans;
mod reader;
mod records;
mod root;
mod rows;
mod sweep;
mod tables;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub use address::{Access, is_address};
use client::Client;
use lease::Lease;
use parking_lot::Mutex;
use reader::ClusterReader;
use records::Records;
use root::Root;
use symtrail_store::{Effort, Error, Reader, Result, Store, Writer};
use writer::ClusterWriter;

/// All processes that share a store must agree on `lease` and `grace`. Only tests change them.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// How long a writer may give no sign of life before another takes its place.
    pub lease: Duration,
    /// How long a sweep spares what readers of an earlier state may need.
    pub grace: Duration,
    /// How long a cluster may be busy or short of shards before a request fails.
    pub read_patience: Duration,
    pub write_patience: Duration,
}

impl Default for Timing {
    fn default() -> Timing {
        let [lease, grace, read_patience, write_patience] =
            [30, 3600, 10, 300].map(Duration::from_secs);
        Timing { lease, grace, read_patience, write_patience }
    }
}

pub struct OpenSearchStore {
    records: Records,
    scratch: PathBuf,
    newest: Mutex<Option<Arc<ClusterReader>>>,
}

impl OpenSearchStore {
    /// Asks nothing of the cluster yet. Scratch space will be in a subdirectory of `cache`.
    pub fn new(url: &str, access: Access, timing: Timing, cache: &Path) -> Result<OpenSearchStore> {
        let address = address::Address::parse(url)?;
        let hash = crc32fast::hash(address.url.as_bytes());
        Ok(OpenSearchStore {
            scratch: cache.join(format!("{}-{hash:08x}", address.name)),
            records: Records(Arc::new(Client::new(address, access, timing))),
            newest: Mutex::default(),
        })
    }

    fn reader(&self) -> Result<Arc<ClusterReader>> {
        let known = self.newest.lock().clone();
        if let Some(known) = &known
            && known.confirm_newest()?
        {
            return Ok(known.clone());
        }
        let reader = match ClusterReader::newest(&self.records, known.as_deref()) {
            Err(Error::Missing { location }) if known.is_some() => Err(Error::Gone { location }),
            reader => reader,
        }?;
        Ok(self.newest.lock().insert(Arc::new(reader)).clone())
    }
}

impl Store for OpenSearchStore {
    fn location(&self) -> String {
        self.records.0.address.url.clone()
    }

    fn read(&self) -> Result<Arc<dyn Reader>> {
        Ok(self.reader()?)
    }

    fn write(&self, project: &str, on_wait: &dyn Fn()) -> Result<Box<dyn Writer>> {
        match self.reader() {
            Err(Error::Missing { .. } | Error::Gone { .. }) => drop(Root::create(&self.records)?),
            reader => drop(reader?),
        }
        let lease = Lease::wait(&self.records, &Lease::key_of(project), on_wait)?;
        Ok(Box::new(ClusterWriter::new(self.reader()?, project, lease)))
    }

    fn sweep(&self, effort: Effort) -> Result<()> {
        self.reader()?;
        // A routine sweep leaves its work to one that is running already.
        let lease = match effort {
            Effort::Thorough => Some(Lease::wait(&self.records, sweep::LEASE, &|| {})?),
            Effort::Routine => Lease::unless_in_use(&self.records, sweep::LEASE)?,
        };
        let Some(lease) = lease else { return Ok(()) };
        sweep::sweep(&ClusterWriter::new(self.reader()?, "the segments", lease), effort)
    }

    fn check(&self) -> Result<Vec<String>> {
        let reader = self.reader()?;
        let mut damage = Vec::new();
        for segment in &reader.root.segments {
            if !reader.rows.has_all_rows(&root::ids_of(std::slice::from_ref(segment)))? {
                damage.push(format!("the cluster has lost rows of segment {}", segment.id));
            }
        }
        Ok(damage)
    }

    fn scratch(&self) -> PathBuf {
        self.scratch.clone()
    }
}
