//! Limits how many queries run and wait at once, and refuses the others quickly.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use parking_lot::Mutex;
use symtrail_config::Limits;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};

use crate::Failure;

/// How many queries may be in their first [`STARTING_TIME`] for each core. Most end within that time.
const STARTING_PER_CORE: usize = 2;
pub const STARTING_TIME: Duration = Duration::from_millis(250);

/// Whose limit a query counts against.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Client {
    Named(String),
    At(IpAddr),
}

pub struct QueryLimiter {
    pub limits: Limits,
    running: Arc<Semaphore>,
    starting: Semaphore,
    waiting: Semaphore,
    costly: Semaphore,
    slots_by_client: Mutex<HashMap<Client, u16>>,
}

/// The right to run one query.
pub struct QueryPermit {
    _slot: ClientSlot,
    _permit: OwnedSemaphorePermit,
}

struct ClientSlot(Arc<QueryLimiter>, Client);

impl Drop for ClientSlot {
    fn drop(&mut self) {
        let mut slots_by_client = self.0.slots_by_client.lock();
        let left = slots_by_client.remove(&self.1).map_or(0, |count| count - 1);
        slots_by_client.extend((left > 0).then(|| (self.1.clone(), left)));
    }
}

impl QueryLimiter {
    pub fn new(limits: Limits) -> QueryLimiter {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        QueryLimiter {
            limits,
            running: Arc::new(Semaphore::new(limits.concurrent_queries.into())),
            starting: Semaphore::new(STARTING_PER_CORE * cores),
            waiting: Semaphore::new(limits.waiting_queries.into()),
            costly: Semaphore::new(limits.costly_queries.into()),
            slots_by_client: Mutex::default(),
        }
    }

    /// Queries get their permits in order of arrival.
    pub async fn take(self: &Arc<QueryLimiter>, client: &Client) -> Result<QueryPermit, Failure> {
        let slot = self.client_slot(client)?;
        let busy = || Failure::busy("the server has too many queries; try again shortly");
        let permit = match self.running.clone().try_acquire_owned() {
            Ok(permit) => permit,
            Err(_) => {
                let _place = self.waiting.try_acquire().map_err(|_| busy())?;
                let acquired = self.running.clone().acquire_owned();
                let acquired = tokio::time::timeout(self.limits.waiting_time, acquired).await;
                acquired.ok().and_then(Result::ok).ok_or_else(busy)?
            }
        };
        Ok(QueryPermit { _slot: slot, _permit: permit })
    }

    fn client_slot(self: &Arc<QueryLimiter>, client: &Client) -> Result<ClientSlot, Failure> {
        let (mut slots_by_client, most) =
            (self.slots_by_client.lock(), self.limits.queries_per_user);
        let count = slots_by_client.entry(client.clone()).or_default();
        if *count >= most {
            let message = format!("a user may have {most} queries under way; wait for one to end");
            return Err(Failure::new(StatusCode::TOO_MANY_REQUESTS, message));
        }
        *count += 1;
        Ok(ClientSlot(self.clone(), client.clone()))
    }

    /// A query holds this second permit for its first [`STARTING_TIME`]. If all that may run shared a
    /// few cores at once, each would hold its memory for longer, and quick ones would pass for costly.
    pub async fn starting_permit(&self) -> SemaphorePermit<'_> {
        self.starting.acquire().await.expect("the semaphore is never closed")
    }

    /// A query that has run for long needs this permit to go on. There are fewer of these
    /// than of ordinary permits, so quick queries can always run.
    pub fn costly_permit(&self) -> Result<SemaphorePermit<'_>, Failure> {
        let message =
            "the server has too many costly queries; narrow this one, or try again shortly";
        self.costly.try_acquire().map_err(|_| Failure::busy(message))
    }

    /// How many queries run, and how many wait.
    pub fn load(&self) -> (usize, usize) {
        let taken = |all: u16, free: &Semaphore| usize::from(all) - free.available_permits();
        let Limits { concurrent_queries, waiting_queries, .. } = self.limits;
        (taken(concurrent_queries, &self.running), taken(waiting_queries, &self.waiting))
    }
}
