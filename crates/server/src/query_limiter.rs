//! Shares the machine among queries, and refuses quickly what it cannot take.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;

use axum::http::StatusCode;
use parking_lot::Mutex;
use symtrail_config::Limits;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};

use crate::Failure;

/// Whose share a query counts against.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Client {
    Named(String),
    At(IpAddr),
}

pub struct QueryLimiter {
    pub limits: Limits,
    running: Arc<Semaphore>,
    waiting: Semaphore,
    costly: Semaphore,
    shares: Mutex<HashMap<Client, u16>>,
}

/// The right to run one query.
pub struct QueryPermit {
    _share: Share,
    _permit: OwnedSemaphorePermit,
}

struct Share(Arc<QueryLimiter>, Client);

impl Drop for Share {
    fn drop(&mut self) {
        let mut shares = self.0.shares.lock();
        let left = shares.remove(&self.1).map_or(0, |count| count - 1);
        shares.extend((left > 0).then(|| (self.1.clone(), left)));
    }
}

impl QueryLimiter {
    pub fn new(limits: Limits) -> QueryLimiter {
        QueryLimiter {
            limits,
            running: Arc::new(Semaphore::new(limits.concurrent_queries.into())),
            waiting: Semaphore::new(limits.waiting_queries.into()),
            costly: Semaphore::new(limits.costly_queries.into()),
            shares: Mutex::default(),
        }
    }

    /// First come, first served.
    pub async fn take(self: &Arc<QueryLimiter>, client: &Client) -> Result<QueryPermit, Failure> {
        let share = self.share(client)?;
        let busy = || Failure::busy("the server has too many queries; try again shortly");
        let permit = match self.running.clone().try_acquire_owned() {
            Ok(permit) => permit,
            Err(_) => {
                let _place = self.waiting.try_acquire().map_err(|_| busy())?;
                let turn = self.running.clone().acquire_owned();
                let turn = tokio::time::timeout(self.limits.waiting_time, turn).await;
                turn.ok().and_then(Result::ok).ok_or_else(busy)?
            }
        };
        Ok(QueryPermit { _share: share, _permit: permit })
    }

    fn share(self: &Arc<QueryLimiter>, client: &Client) -> Result<Share, Failure> {
        let (mut shares, most) = (self.shares.lock(), self.limits.queries_per_user);
        let count = shares.entry(client.clone()).or_default();
        if *count >= most {
            let message = format!("a user may have {most} queries under way; wait for one to end");
            return Err(Failure::new(StatusCode::TOO_MANY_REQUESTS, message));
        }
        *count += 1;
        Ok(Share(self.clone(), client.clone()))
    }

    /// The right to go on, for a query that has turned out costly. As there are fewer of these than
    /// turns, quick queries always find one.
    pub fn prolong(&self) -> Result<SemaphorePermit<'_>, Failure> {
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
