//! Bounded caches of what has been unpacked. A document never changes, so all snapshots share them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use symtrail_api::Error;
use symtrail_documents::{Chunk, Header, Marks};
use symtrail_facts::{Analysis, FileId, Function, Import, SourceFile};

use crate::Text;

pub struct FileCaches {
    pub headers: SizedCache<FileId, Arc<Header>>,
    pub sources: SizedCache<FileId, Arc<SourceFile>>,
    pub texts: SizedCache<FileId, Arc<Text>>,
    pub blocks: SizedCache<(FileId, u32), Arc<Vec<u8>>>,
    pub marks: SizedCache<FileId, Arc<Marks>>,
    pub functions: SizedCache<FileId, Arc<[Function]>>,
    pub imports: SizedCache<FileId, Arc<[Import]>>,
    pub chunks: SizedCache<(FileId, usize), Arc<Chunk>>,
    pub analyses: SizedCache<FileId, Arc<Analysis>>,
    pub blames: SizedCache<String, Arc<symtrail_vcs::Blame>>,
    states_seen: AtomicU32,
    /// The files that were scanned lately, each as its id plus one, at a place that the id gives.
    scanned: Box<[AtomicU32]>,
}

impl Default for FileCaches {
    fn default() -> FileCaches {
        FileCaches {
            states_seen: AtomicU32::new(0),
            scanned: std::iter::repeat_with(AtomicU32::default).take(1024).collect(),
            headers: SizedCache::new(48, |it| size_of::<Header>() + it.path.len()),
            sources: SizedCache::new(24, |it| size_of::<SourceFile>() + it.path.len()),
            texts: SizedCache::new(96, |it| it.len() + it.len() / 8),
            blocks: SizedCache::new(32, |it| it.len()),
            marks: SizedCache::new(32, |it| size_of_val(&*it.names) + size_of_val(&*it.tokens)),
            functions: SizedCache::new(16, |it| size_of_val(&**it)),
            imports: SizedCache::new(32, |it| size_of_val(&**it)),
            chunks: SizedCache::new(48, |it| it.weight()),
            blames: SizedCache::new(16, |it| {
                size_of_val(&*it.lines) + size_of_val(&*it.origins) * 3
            }),
            analyses: SizedCache::new(96, |it| {
                // An expression or declaration owns about as much again on the heap.
                size_of_val(&*it.occurrences)
                    + size_of_val(&*it.tokens)
                    + size_of_val(&*it.declarations) * 3
                    + size_of_val(&*it.bodies.expressions) * 2
            }),
        }
    }
}

impl FileCaches {
    /// Notes that a file is scanned, and returns whether it was lately.
    pub(crate) fn was_scanned(&self, file: FileId) -> bool {
        let (slot, mark) = (file.0 as usize % self.scanned.len(), file.0.wrapping_add(1));
        self.scanned[slot].swap(mark, Ordering::Relaxed) == mark
    }

    /// Is told of each new state. Now and then it forgets the documents that are no longer kept,
    /// and returns true. Finding those reads every project, so with many it is done more seldom.
    pub(crate) fn prune_if_due(&self, reader: &dyn symtrail_store::Reader) -> bool {
        const MIN_STATES_BETWEEN: usize = 16;
        let between = MIN_STATES_BETWEEN.max(reader.catalogue().projects.len() / 4);
        if (self.states_seen.fetch_add(1, Ordering::Relaxed) as usize) + 1 < between {
            return false;
        }
        self.states_seen.store(0, Ordering::Relaxed);
        let Ok(live) = symtrail_store::live(reader) else { return false };
        let is_live = |id: &FileId| live.contains(id.0);
        self.headers.retain(is_live);
        self.sources.retain(is_live);
        self.texts.retain(is_live);
        self.blocks.retain(|(id, _)| is_live(id));
        self.marks.retain(is_live);
        self.functions.retain(is_live);
        self.imports.retain(is_live);
        self.chunks.retain(|(id, _)| is_live(id));
        self.analyses.retain(is_live);
        true
    }
}

pub type SizedCache<K, V> = symtrail_cache::SizedCache<K, V, Error>;
