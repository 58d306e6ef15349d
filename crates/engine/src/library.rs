//! Bounded caches of what has been unpacked. A document never changes, so all snapshots share them.

use std::hash::Hash;
use std::sync::Arc;

use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{OptionsBuilder, Weighter};
use rustc_hash::FxBuildHasher;
use symtrail_documents::{Chunk, Header, Marks};
use symtrail_facts::{Analysis, FileId, Function, Import, SourceFile};

use crate::{Result, Text};

pub struct Library {
    pub headers: Shelf<FileId, Arc<Header>>,
    pub sources: Shelf<FileId, Arc<SourceFile>>,
    pub texts: Shelf<FileId, Arc<Text>>,
    pub blocks: Shelf<(FileId, u32), Arc<Vec<u8>>>,
    pub marks: Shelf<FileId, Arc<Marks>>,
    pub functions: Shelf<FileId, Arc<[Function]>>,
    pub imports: Shelf<FileId, Arc<[Import]>>,
    pub chunks: Shelf<(FileId, usize), Arc<Chunk>>,
    pub analyses: Shelf<FileId, Arc<Analysis>>,
    pub blames: Shelf<String, Arc<symtrail_history::Blame>>,
}

impl Default for Library {
    fn default() -> Library {
        Library {
            headers: Shelf::new(48, |it| size_of::<Header>() + it.path.len()),
            sources: Shelf::new(24, |it| size_of::<SourceFile>() + it.path.len()),
            texts: Shelf::new(96, |it| it.len() + it.len() / 8),
            blocks: Shelf::new(32, |it| it.len()),
            marks: Shelf::new(32, |it| size_of_val(&*it.names) + size_of_val(&*it.tokens)),
            functions: Shelf::new(16, |it| size_of_val(&**it)),
            imports: Shelf::new(32, |it| size_of_val(&**it)),
            chunks: Shelf::new(48, |it| it.weight()),
            blames: Shelf::new(16, |it| size_of_val(&*it.lines) + size_of_val(&*it.origins) * 3),
            analyses: Shelf::new(96, |it| {
                // An expression or declaration owns about as much again on the heap.
                size_of_val(&*it.occurrences)
                    + size_of_val(&*it.tokens)
                    + size_of_val(&*it.declarations) * 3
                    + size_of_val(&*it.bodies.expressions) * 2
            }),
        }
    }
}

pub struct Shelf<K, V>(Cache<K, V, Scales<V>, FxBuildHasher>);

/// Says how many bytes a value takes.
#[derive(Clone)]
struct Scales<V>(fn(&V) -> usize);

impl<K, V> Weighter<K, V> for Scales<V> {
    fn weight(&self, _: &K, value: &V) -> u64 {
        const ENTRY: usize = 96;
        (ENTRY + self.0(value)) as u64
    }
}

impl<K: Eq + Hash, V: Clone> Shelf<K, V> {
    pub fn new(megabytes: u64, weigh: fn(&V) -> usize) -> Shelf<K, V> {
        let mut options = OptionsBuilder::new();
        // A value that is heavier than its shard is never kept, and some files are large.
        options.shards(2).weight_capacity(megabytes << 20).estimated_items_capacity(4096);
        let options = options.build().expect("both capacities are set");
        Shelf(Cache::with_options(
            options,
            Scales(weigh),
            FxBuildHasher,
            DefaultLifecycle::default(),
        ))
    }

    pub fn get<Q: Hash + quick_cache::Equivalent<K> + ?Sized>(&self, key: &Q) -> Option<V> {
        self.0.get(key)
    }

    pub fn keep(&self, key: K, value: V) -> V {
        self.0.insert(key, value.clone());
        value
    }

    /// Two threads may both make a value: waiting for the other would cost more than it saves.
    pub fn get_or(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<V> {
        match self.0.get(&key) {
            Some(value) => Ok(value),
            None => Ok(self.keep(key, make()?)),
        }
    }
}
