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
mod cache;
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
mod writer;

use std::collections::BTreeSet;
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
    /// The projects written since the last sweep, to which a routine one keeps.
    written: Mutex<BTreeSet<String>>,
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
            written: Mutex::default(),
        })
    }

    fn reader(&self) -> Result<Arc<ClusterReader>> {
        let known = self.newest.lock().clone();
        if let Some(known) = &known
            && known.confirm_newest()?
        {
            return Ok(known.clone());
        }
        let reader =
            ClusterReader::open(&self.records, Root::get(&self.records)?, known.as_deref());
        Ok(self.newest.lock().insert(Arc::new(reader)).clone())
    }

    fn writer(&self, project: &str, lease: Lease) -> Result<ClusterWriter> {
        ClusterWriter::new(&*self.reader()?, project, lease)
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
        let root = match Root::get(&self.records) {
            Err(Error::Missing { .. }) => Root::create(&self.records)?,
            root => root?,
        };
        let lease = Lease::wait(&self.records, root.register(&self.records, project)?, on_wait)?;
        self.written.lock().insert(project.to_owned());
        Ok(Box::new(self.writer(project, lease)?))
    }

    fn sweep(&self, effort: Effort) -> Result<()> {
        let reader = self.reader()?;
        let written = std::mem::take(&mut *self.written.lock());
        let grace = self.records.0.timing.grace;
        for (project, holding) in &reader.root.holdings {
            let has_expired = holding.retired.iter().any(|retired| retired.has_expired(grace));
            let lease = match effort {
                Effort::Thorough => Some(Lease::wait(&self.records, holding.owner, &|| {})?),
                Effort::Routine if has_expired || written.contains(project) => {
                    Lease::if_free(&self.records, holding.owner)?
                }
                Effort::Routine => None,
            };
            if let Some(lease) = lease {
                sweep::sweep(&self.writer(project, lease)?, effort)?;
            }
        }
        Ok(())
    }

    fn check(&self) -> Result<Vec<String>> {
        let reader = self.reader()?;
        let mut damage = Vec::new();
        for (project, holding) in &reader.root.holdings {
            if !reader.rows.are_whole(&root::ids_of(&holding.segments))? {
                damage.push(format!("the cluster has lost rows of {project}"));
            }
        }
        Ok(damage)
    }

    fn scratch(&self) -> PathBuf {
        self.scratch.clone()
    }
}
