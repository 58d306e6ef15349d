//! Keeps the listings of long files, whose names take a noticeable time to resolve.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{OptionsBuilder, Weighter};
use rustc_hash::FxBuildHasher;
use symtrail_engine::{Opened, Result};
use symtrail_facts::FileId;

use super::Listing;
use crate::links::Links;

const CAPACITY: u64 = 64 << 20;
const MIN_NAMES: usize = 2000;

/// Numbers each state of a revision, because a change to any file can move the target of a link.
struct Generation(u64);

/// The generation, the file, its lines, and the URL that shows what links look like.
type Key = (u64, FileId, RangeInclusive<u32>, String);

#[derive(Clone)]
struct Bytes;

impl Weighter<Key, Arc<Listing>> for Bytes {
    fn weight(&self, _: &Key, listing: &Arc<Listing>) -> u64 {
        let size = |line: &(String, String)| size_of_val(line) + line.0.len() + line.1.capacity();
        listing.lines.iter().map(size).sum::<usize>() as u64
    }
}

/// One for the process, so that its size does not grow with the number of projects.
static LISTINGS: LazyLock<Cache<Key, Arc<Listing>, Bytes, FxBuildHasher>> = LazyLock::new(|| {
    let mut options = OptionsBuilder::new();
    options.shards(1).weight_capacity(CAPACITY).estimated_items_capacity(128);
    let options = options.build().expect("both capacities are set");
    Cache::with_options(options, Bytes, FxBuildHasher, DefaultLifecycle::default())
});

pub fn listing(opened: &Opened, links: Links, lines: RangeInclusive<u32>) -> Result<Arc<Listing>> {
    static GENERATIONS: AtomicU64 = AtomicU64::new(0);
    let (file, shown) = (&opened.file, lines.clone());
    let make = || {
        let listing = Listing::new(opened, links, lines);
        file.snapshot.check().map(|()| Arc::new(listing))
    };
    if opened.analysis.occurrences.len() < MIN_NAMES || **opened.text != **file.text()? {
        return make();
    }
    let next = || Ok(Generation(GENERATIONS.fetch_add(1, Ordering::Relaxed)));
    let key = (file.snapshot.program().memo(next)?.0, file.id, shown, links.file(""));
    LISTINGS.get_or_insert_with(&key, make)
}
