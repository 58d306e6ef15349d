//! A cache that is bounded by the memory that its values take.

use std::convert::Infallible;
use std::hash::Hash;
use std::marker::PhantomData;

use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{OptionsBuilder, Weighter};
use rustc_hash::FxBuildHasher;

/// `E` is how making a value can fail.
pub struct SizedCache<K, V, E = Infallible>(
    Cache<K, V, ByteWeighter<V>, FxBuildHasher>,
    PhantomData<fn(E)>,
);

/// Says how many bytes a value takes.
#[derive(Clone)]
struct ByteWeighter<V>(fn(&V) -> usize);

impl<K, V> Weighter<K, V> for ByteWeighter<V> {
    fn weight(&self, _: &K, value: &V) -> u64 {
        const ENTRY: usize = 96;
        (ENTRY + self.0(value)) as u64
    }
}

impl<K: Eq + Hash, V: Clone, E> SizedCache<K, V, E> {
    pub fn new(megabytes: u64, weigh: fn(&V) -> usize) -> Self {
        let mut options = OptionsBuilder::new();
        // A value that is heavier than its shard is never kept, and some files are large.
        options.shards(2).weight_capacity(megabytes << 20).estimated_items_capacity(4096);
        let options = options.build().expect("both capacities are set");
        let lifecycle = DefaultLifecycle::default();
        SizedCache(
            Cache::with_options(options, ByteWeighter(weigh), FxBuildHasher, lifecycle),
            PhantomData,
        )
    }

    pub fn get<Q: Hash + quick_cache::Equivalent<K> + ?Sized>(&self, key: &Q) -> Option<V> {
        self.0.get(key)
    }

    pub fn insert(&self, key: K, value: V) -> V {
        self.0.insert(key, value.clone());
        value
    }

    pub fn retain(&self, is_wanted: impl Fn(&K) -> bool) {
        self.0.retain(|key, _| is_wanted(key));
    }

    /// Two threads may both make a value: waiting for the other would cost more than it saves.
    pub fn get_or(&self, key: K, make: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        match self.0.get(&key) {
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
