//! The deadline and the cancellation of one question.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// When to give up. Clones share their cancellation; the default never runs out by itself.
#[derive(Clone, Debug, Default)]
pub struct Budget {
    deadline: Option<Instant>,
    is_cancelled: Arc<AtomicBool>,
}

impl Budget {
    pub fn within(time: Duration) -> Budget {
        Budget { deadline: Instant::now().checked_add(time), ..Budget::default() }
    }

    /// With a new deadline, and the same cancellation.
    pub fn renewed(&self, time: Duration) -> Budget {
        Budget { is_cancelled: self.is_cancelled.clone(), ..Budget::within(time) }
    }

    /// With a deadline that is at most `time` away, and the same cancellation.
    pub fn shortened(&self, time: Duration) -> Budget {
        self.renewed(self.time_left().map_or(time, |left| left.min(time)))
    }

    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }

    pub fn time_left(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    pub fn is_spent(&self) -> bool {
        self.is_cancelled() || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}
