//! The one memory budget of all caches. It is global, since memory belongs to the process.
//!
//! When the caches exceed it, those that have been idle the longest are emptied. If that is not
//! enough, the busy ones all shrink by the same share.

use std::sync::Weak;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

pub const DEFAULT_BUDGET: u64 = 512 << 20;

/// The clock of the caches ticks this often while as many bytes are inserted as the budget allows.
const TICKS_PER_BUDGET: u64 = 16;

static BUDGET: AtomicU64 = AtomicU64::new(DEFAULT_BUDGET);
static USED: AtomicU64 = AtomicU64::new(0);
static INSERTED_SINCE_TICK: AtomicU64 = AtomicU64::new(0);
static TICK: AtomicU64 = AtomicU64::new(0);
static CACHES: Mutex<Vec<Weak<dyn Shrinkable>>> = Mutex::new(Vec::new());

pub trait Shrinkable: Send + Sync {
    fn account(&self) -> &Account;

    /// Evicts values until only a share of its bytes, from 0 to 1, is left.
    fn shrink_to(&self, share: f64);
}

/// What one cache takes of the budget, and when it was last used.
#[derive(Default)]
pub struct Account {
    bytes: AtomicU64,
    last_used: AtomicU64,
}

impl Account {
    #[inline]
    pub fn touch(&self) {
        // Writing the same value at every read would make the cores contend.
        let now = TICK.load(Relaxed);
        if self.last_used.load(Relaxed) != now {
            self.last_used.store(now, Relaxed);
        }
    }

    /// Records that a part of the cache has changed its size.
    pub fn record(&self, before: u64, after: u64) {
        for total in [&self.bytes, &USED] {
            total.fetch_add(after.wrapping_sub(before), Relaxed);
        }
        let growth = after.saturating_sub(before);
        if INSERTED_SINCE_TICK.fetch_add(growth, Relaxed) > BUDGET.load(Relaxed) / TICKS_PER_BUDGET
        {
            INSERTED_SINCE_TICK.store(0, Relaxed);
            TICK.fetch_add(1, Relaxed);
        }
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        USED.fetch_sub(*self.bytes.get_mut(), Relaxed);
    }
}

/// Sets how many bytes all caches may take together.
pub fn set_budget(bytes: u64) {
    BUDGET.store(bytes, Relaxed);
    enforce();
}

/// Returns how many bytes all caches take now, by their own estimates.
pub fn used_bytes() -> u64 {
    USED.load(Relaxed)
}

pub fn register(cache: Weak<dyn Shrinkable>) {
    let mut caches = CACHES.lock();
    if caches.len() == caches.capacity() {
        caches.retain(|cache| cache.strong_count() > 0);
        // This keeps the next pass as far away as the list is long.
        let length = caches.len();
        caches.reserve(length);
    }
    caches.push(cache);
}

/// The caller must hold the lock of no cache.
pub fn enforce() {
    let budget = BUDGET.load(Relaxed);
    if used_bytes() <= budget {
        return;
    }
    // Other threads that find the budget exceeded wait here, so they cannot outrun the eviction.
    let registered = CACHES.lock();
    if used_bytes() <= budget {
        return;
    }
    // Some room is made, so that the next insertion does not cause another pass.
    let target = budget - budget / 8;
    let caches = registered.iter().filter_map(Weak::upgrade);
    let caches = caches.filter(|cache| cache.account().bytes.load(Relaxed) > 0);
    let mut caches: Vec<_> = caches.map(|it| (it.account().last_used.load(Relaxed), it)).collect();
    caches.sort_unstable_by_key(|(last_used, _)| *last_used);
    let now = TICK.load(Relaxed);
    for (_, idle) in caches.iter().take_while(|(last_used, _)| last_used + 1 < now) {
        if used_bytes() <= target {
            return;
        }
        idle.shrink_to(0.0);
    }
    let share = target as f64 / used_bytes() as f64;
    if share < 1.0 {
        caches.iter().for_each(|(_, cache)| cache.shrink_to(share));
    }
}
