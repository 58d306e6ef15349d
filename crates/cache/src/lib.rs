//! Caches that are bounded by the memory that their values take.
//!
//! Each cache has a limit of its own, and all caches of the process share one budget (see
//! [`set_budget`]). A cache allocates nothing until it is written to, so thousands of projects can
//! each have a dozen.

mod budget;

use std::convert::Infallible;
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use budget::{Account, Shrinkable};
pub use budget::{DEFAULT_BUDGET, set_budget, used_bytes};
use parking_lot::RwLock;
use quick_cache::unsync::{Cache, DefaultLifecycle};
use quick_cache::{Equivalent, Weighter};
use rustc_hash::FxBuildHasher;

/// More shards would let more threads in at once, but a value that is heavier than its shard is
/// never kept, and some files are large.
const SHARDS: usize = 2;

/// What an entry takes beside its value's own memory: its key, and its places in two tables.
const ENTRY_BYTES: usize = 128;

/// `E` is how making a value can fail.
pub struct SizedCache<K, V, E = Infallible> {
    shards: OnceLock<Arc<Shards<K, V>>>,
    allocate: fn() -> Arc<Shards<K, V>>,
    shard_bytes: u64,
    weigh: fn(&V) -> usize,
    error: PhantomData<fn(E)>,
}

type Table<K, V> = Cache<K, V, ByteWeighter<V>, FxBuildHasher>;

/// It is `None` while it is empty, which frees its table too.
type Shard<K, V> = Option<Box<Table<K, V>>>;

struct Shards<K, V> {
    shards: [RwLock<Shard<K, V>>; SHARDS],
    account: Account,
}

/// Says how many bytes a value takes.
struct ByteWeighter<V>(fn(&V) -> usize);

impl<K, V> Weighter<K, V> for ByteWeighter<V> {
    fn weight(&self, _: &K, value: &V) -> u64 {
        (ENTRY_BYTES + self.0(value)) as u64
    }
}

/// Each shard's table uses the low and the highest bits of the same hash, so this takes others.
fn shard_of(key: &(impl Hash + ?Sized)) -> usize {
    (FxBuildHasher.hash_one(key) >> 40) as usize % SHARDS
}

impl<K: Eq + Hash, V> Shards<K, V> {
    fn registered() -> Arc<Self>
    where
        K: Send + Sync + 'static,
        V: Send + Sync + 'static,
    {
        let shards = Arc::new(Shards { shards: Default::default(), account: Account::default() });
        budget::register(Arc::downgrade(&shards) as _);
        shards
    }

    /// Changes one shard, and accounts for the difference.
    fn change(&self, number: usize, change: impl FnOnce(&mut Shard<K, V>)) {
        let bytes = |shard: &Shard<K, V>| {
            shard.as_ref().map_or(0, |shard| shard.weight() + size_of::<Table<K, V>>() as u64)
        };
        let mut shard = self.shards[number].write();
        let before = bytes(&shard);
        change(&mut shard);
        shard.take_if(|shard| shard.is_empty());
        self.account.record(before, bytes(&shard));
    }
}

impl<K: Eq + Hash + Send + Sync, V: Send + Sync> Shrinkable for Shards<K, V> {
    fn account(&self) -> &Account {
        &self.account
    }

    fn shrink_to(&self, share: f64) {
        for number in 0..SHARDS {
            self.change(number, |shard| {
                let Some(shard) = shard else { return };
                let capacity = shard.capacity();
                shard.set_capacity((shard.weight() as f64 * share) as u64);
                shard.set_capacity(capacity);
            });
        }
    }
}

impl<K: Eq + Hash, V: Clone, E> SizedCache<K, V, E> {
    pub const fn new(megabytes: u64, weigh: fn(&V) -> usize) -> Self
    where
        K: Send + Sync + 'static,
        V: Send + Sync + 'static,
    {
        let shard_bytes = (megabytes << 20) / SHARDS as u64;
        let allocate = Shards::registered;
        SizedCache { shards: OnceLock::new(), allocate, shard_bytes, weigh, error: PhantomData }
    }

    pub fn get<Q: Hash + Equivalent<K> + ?Sized>(&self, key: &Q) -> Option<V> {
        let shards = self.shards.get()?;
        shards.account.touch();
        shards.shards[shard_of(key)].read().as_ref()?.get(key).cloned()
    }

    pub fn insert(&self, key: K, value: V) -> V {
        let shards = self.shards.get_or_init(self.allocate);
        shards.account.touch();
        shards.change(shard_of(&key), |shard| {
            let (weighter, lifecycle) = (ByteWeighter(self.weigh), DefaultLifecycle::default());
            let new =
                || Box::new(Cache::with(self.shard_bytes, weighter, FxBuildHasher, lifecycle));
            shard.get_or_insert_with(new).insert(key, value.clone());
        });
        budget::enforce();
        value
    }

    pub fn retain(&self, is_wanted: impl Fn(&K) -> bool) {
        let Some(shards) = self.shards.get() else { return };
        for number in 0..SHARDS {
            shards.change(number, |shard| {
                shard.iter_mut().for_each(|shard| shard.retain(|key, _| is_wanted(key)));
            });
        }
    }

    /// Two threads may both make a value: waiting for the other would cost more than it saves.
    pub fn get_or(&self, key: K, make: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        match self.get(&key) {
            Some(value) => Ok(value),
            None => Ok(self.insert(key, make()?)),
        }
    }
}

impl<K: Eq + Hash, V: Clone> SizedCache<K, V> {
    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> V) -> V {
        let Ok(value) = self.get_or(key, || Ok(make()));
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_caches_share_one_budget_and_the_busy_one_keeps_its_values() {
        const BUDGET: u64 = 4 << 20;
        set_budget(BUDGET);
        let new = || SizedCache::<u32, Arc<[u8]>>::new(64, |value| value.len());
        let (busy, others) = (new(), Vec::from_iter((0..500).map(|_| new())));
        busy.insert(0, Arc::new([1; 1000]));
        for cache in &others {
            (0..100).for_each(|key| drop(cache.insert(key, Arc::new([0; 1000]))));
            assert!(used_bytes() <= BUDGET && busy.get(&0).is_some());
        }
        assert!(others[0].get(&0).is_none() && others[499].get(&0).is_some());

        (0..20_000).for_each(|key| drop(busy.insert(key, Arc::new([0; 1000]))));
        assert!((BUDGET / 2..=BUDGET).contains(&used_bytes()));
        drop((busy, others));
        assert_eq!(used_bytes(), 0);
    }
}
