//! Makes the writers of one project take turns.
//!
//! A lease only saves wasted work: it is the commit to the root that stops a writer whose
//! place was taken. The holder keeps changing the record, and a waiter takes one that stands still,
//! so a waiter compares no two clocks.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};
use symtrail_store::Result;

use crate::records::{Records, stamp};

const POLL: Duration = Duration::from_millis(300);
const HEARTBEATS_PER_LEASE: u32 = 6;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Record {
    holder: Option<String>,
    beat: u64,
    /// When it last changed, by its holder's clock.
    #[serde(default)]
    changed_at: Option<SystemTime>,
}

pub struct Lease {
    pub key: String,
    /// Dropping the sender makes the thread give the lease up.
    heartbeat: Option<(Sender<()>, JoinHandle<()>)>,
}

#[derive(Clone)]
struct Claim {
    records: Records,
    key: String,
    holder: Option<String>,
}

impl Lease {
    /// Two projects with the same key merely take turns.
    pub fn key_of(project: &str) -> String {
        format!("lease-project-{:08x}", crc32fast::hash(project.as_bytes()))
    }

    /// Does not wait. It takes over a lease that has not changed for the whole grace, which is
    /// longer than clocks may differ.
    pub fn unless_in_use(records: &Records, key: &str) -> Result<Option<Lease>> {
        let claim = Claim::new(records, key);
        let is_stale = |record: &Record| {
            let age = record.changed_at.and_then(|at| at.elapsed().ok());
            age.is_some_and(|age| age >= records.0.timing.grace.max(records.0.timing.lease))
        };
        let other = match claim.take(None)? {
            Some(other) if is_stale(&other) => claim.take(Some(&other))?,
            other => other,
        };
        Ok(other.is_none().then(|| claim.hold()))
    }

    pub fn wait(records: &Records, key: &str, on_wait: &dyn Fn()) -> Result<Lease> {
        let claim = Claim::new(records, key);
        let Some(mut seen) = claim.take(None)? else { return Ok(claim.hold()) };
        on_wait();
        let mut since = Instant::now();
        loop {
            thread::sleep(POLL);
            match claim.take((since.elapsed() >= records.0.timing.lease).then_some(&seen))? {
                None => return Ok(claim.hold()),
                Some(record) if record != seen => (seen, since) = (record, Instant::now()),
                Some(_) => {}
            }
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.heartbeat.take() {
            drop(sender);
            thread.join().ok();
        }
    }
}

impl Claim {
    fn new(records: &Records, key: &str) -> Claim {
        Claim { records: records.clone(), key: key.to_owned(), holder: Some(stamp()) }
    }

    /// Returns the record of another holder that stands in the way.
    fn take(&self, stale: Option<&Record>) -> Result<Option<Record>> {
        let mut other = None;
        self.records.update(&self.key, |record: Option<Record>| {
            other = record.filter(|it| it.holder.is_some() && it.holder != self.holder);
            other.take_if(|it| Some(&*it) == stale);
            Ok(other.is_none().then(|| Record {
                holder: self.holder.clone(),
                beat: 0,
                changed_at: Some(SystemTime::now()),
            }))
        })?;
        Ok(other)
    }

    fn hold(self) -> Lease {
        let ((sender, dropped), key) = (mpsc::channel(), self.key.clone());
        let interval = POLL.max(self.records.0.timing.lease / HEARTBEATS_PER_LEASE);
        let thread = thread::spawn(move || {
            while dropped.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                self.change(|record| Record {
                    beat: record.beat + 1,
                    changed_at: Some(SystemTime::now()),
                    ..record
                });
            }
            self.change(|_| Record::default());
        });
        Lease { key, heartbeat: Some((sender, thread)) }
    }

    fn change(&self, edit: impl Fn(Record) -> Record) {
        // A writer that has failed because the cluster is gone must not wait as long again.
        let patience = self.records.0.timing.read_patience;
        let changed = self.records.update_within(patience, &self.key, |record: Option<Record>| {
            Ok(record.filter(|it| it.holder == self.holder).map(&edit))
        });
        if let Err(error) = changed {
            tracing::debug!("cannot change {}: {error}", self.key);
        }
    }
}
