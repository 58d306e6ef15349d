//! A cache that is bounded in bytes.

use std::hash::Hash;

use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{DefaultHashBuilder, OptionsBuilder, Weighter};

pub type Weighed<K, V> = Cache<K, V, Scales<K, V>>;

pub struct Scales<K, V>(fn(&K, &V) -> usize);

impl<K, V> Clone for Scales<K, V> {
    fn clone(&self) -> Self {
        Scales(self.0)
    }
}

impl<K, V> Weighter<K, V> for Scales<K, V> {
    fn weight(&self, key: &K, value: &V) -> u64 {
        const ENTRY: usize = 100;
        (ENTRY + self.0(key, value)) as u64
    }
}

pub fn weighed<K: Eq + Hash, V: Clone>(bytes: u64, weigh: fn(&K, &V) -> usize) -> Weighed<K, V> {
    let mut options = OptionsBuilder::new();
    // A value that is heavier than its shard is never kept, and some are very large.
    options.shards(1).weight_capacity(bytes).estimated_items_capacity(4096);
    let options = options.build().expect("both capacities are set");
    Cache::with_options(
        options,
        Scales(weigh),
        DefaultHashBuilder::default(),
        DefaultLifecycle::default(),
    )
}
