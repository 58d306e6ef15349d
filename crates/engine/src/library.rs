//! Bounded caches of what has been unpacked. A document never changes, so all snapshots share them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use symtrail_documents::{Chunk, Header, Marks};
use symtrail_facts::{Analysis, FileId, Function, Import, SourceFile};

use crate::{Error, Text};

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
    states_seen: AtomicU32,
}

impl Default for Library {
    fn default() -> Library {
        Library {
            states_seen: AtomicU32::new(0),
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

impl Library {
    /// Is told of each new state, and now and then forgets the documents that it no longer keeps.
    /// Otherwise the old versions of edited files would fill every shelf in time.
    pub fn follow(&self, reader: &dyn symtrail_store::Reader) {
        const STATES_BETWEEN: u32 = 16;
        let is_due =
            self.states_seen.fetch_add(1, Ordering::Relaxed) % STATES_BETWEEN == STATES_BETWEEN - 1;
        let Some(Ok(live)) = is_due.then(|| symtrail_store::live(reader)) else { return };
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
    }
}

pub type Shelf<K, V> = symtrail_resolve::Shelf<K, V, Error>;
