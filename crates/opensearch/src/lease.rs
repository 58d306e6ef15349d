//! Makes the writers of one project take turns.
//!
//! A lease only saves wasted work: it is [`crate::root::Root::commit`] that stops a writer whose
//! place was taken. The holder keeps changing the record, and a waiter takes one that stands still,
//! so no two clocks are compared.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use symtrail_store::Result;

use crate::records::{Records, stamp};

const POLL: Duration = Duration::from_millis(300);
const BEATS_IN_A_LEASE: u32 = 6;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Record {
    holder: Option<String>,
    beat: u64,
}

pub struct Lease {
    /// Dropping the sender makes the thread give the lease up.
    keeper: Option<(Sender<()>, JoinHandle<()>)>,
}

#[derive(Clone)]
struct Claim {
    records: Records,
    key: String,
    holder: Option<String>,
}

impl Lease {
    pub fn if_free(records: &Records, owner: u32) -> Result<Option<Lease>> {
        let claim = Claim::new(records, owner);
        Ok(claim.take(None)?.is_none().then(|| claim.keep()))
    }

    pub fn wait(records: &Records, owner: u32, on_wait: &dyn Fn()) -> Result<Lease> {
        let claim = Claim::new(records, owner);
        let Some(mut seen) = claim.take(None)? else { return Ok(claim.keep()) };
        on_wait();
        let mut since = Instant::now();
        loop {
            thread::sleep(POLL);
            match claim.take((since.elapsed() >= records.0.timing.lease).then_some(&seen))? {
                None => return Ok(claim.keep()),
                Some(record) if record != seen => (seen, since) = (record, Instant::now()),
                Some(_) => {}
            }
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.keeper.take() {
            drop(sender);
            thread.join().ok();
        }
    }
}

impl Claim {
    fn new(records: &Records, owner: u32) -> Claim {
        Claim { records: records.clone(), key: format!("lease-{owner}"), holder: Some(stamp()) }
    }

    /// Returns the record of another holder that stands in the way.
    fn take(&self, stale: Option<&Record>) -> Result<Option<Record>> {
        let mut other = None;
        self.records.update(&self.key, |record: Option<Record>| {
            other = record.filter(|it| it.holder.is_some() && it.holder != self.holder);
            other.take_if(|it| Some(&*it) == stale);
            Ok(other.is_none().then(|| Record { holder: self.holder.clone(), beat: 0 }))
        })?;
        Ok(other)
    }

    fn keep(self) -> Lease {
        let (sender, dropped) = mpsc::channel();
        let interval = POLL.max(self.records.0.timing.lease / BEATS_IN_A_LEASE);
        let thread = thread::spawn(move || {
            while dropped.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                self.change(|record| Record { beat: record.beat + 1, ..record });
            }
            self.change(|_| Record::default());
        });
        Lease { keeper: Some((sender, thread)) }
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
