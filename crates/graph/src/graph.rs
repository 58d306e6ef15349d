//! Reads the files that hold a symbol's edges, in every project that can use the symbol.

use crate::stored::{Filter, StoredGraph};
use itertools::Itertools;
use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use symtrail_api::{Error, Result};
use symtrail_facts::{FileId, Name, Program};
use symtrail_resolve_cxx::edges::{Endpoint, Focus, Part};
use symtrail_semantics::OpenFile;
use symtrail_snapshot::parallel::for_each_in_order;
use symtrail_snapshot::{File, Snapshot, View};

use crate::candidates::{Direction, Finder, Reading};
use crate::model::{FileGraph, Node, NodeKey, owner};
use crate::overriding::Overriding;
use crate::pointers::Flows;
use crate::reading::{Wanted, read};

/// How many calls and stores one question keeps, at about 150 bytes each.
const MAX_KEPT: usize = 500_000;

/// Whether to go on, unless something has failed.
pub type Flow = Result<ControlFlow<()>>;

pub const CONTINUE: Flow = Ok(ControlFlow::Continue(()));

/// The graph as one question sees it. It keeps what that question has worked out.
pub struct CallGraph<'v> {
    pub(crate) view: &'v View,
    pub(crate) overriding: Mutex<Overriding<'v>>,
    pub(crate) flows: Mutex<Flows<'v>>,
    computed: Mutex<Computed>,
    /// By the address of the snapshot, since one project may be seen with several sets of dependencies.
    stored: Mutex<FxHashMap<usize, Option<Arc<StoredGraph>>>>,
    notes: Mutex<BTreeSet<String>>,
}

/// What has been computed, by the address of its snapshot, its file, and the name whose calls it has.
/// A walk comes back to a file for each function in it, and for each function of one name.
#[derive(Default)]
struct Computed {
    graphs: FxHashMap<(usize, FileId, Option<Name>), Arc<FileGraph>>,
    size: usize,
}

/// Tells whether an endpoint is one of those that are sought.
pub struct Sought {
    keys: FxHashSet<NodeKey>,
    ids: FxHashSet<u64>,
    part: Part,
}

impl Sought {
    pub fn new(nodes: &[Node], part: Part) -> Sought {
        let keys: FxHashSet<_> = nodes.iter().map(Node::key).collect();
        Sought { ids: keys.iter().map(|key| key.1).collect(), keys, part }
    }

    pub fn has(&self, snapshot: &Snapshot, endpoint: &Endpoint) -> bool {
        endpoint.part == self.part && self.has_symbol(snapshot, &endpoint.symbol)
    }

    pub fn has_symbol(&self, snapshot: &Snapshot, symbol: &crate::Symbol) -> bool {
        let id = symbol.resolution.id;
        self.ids.contains(&id)
            && self.keys.contains(&(owner(snapshot, symbol).project.as_str().into(), id))
    }
}

impl<'v> CallGraph<'v> {
    pub fn new(view: &'v View) -> CallGraph<'v> {
        CallGraph {
            view,
            overriding: Mutex::default(),
            flows: Mutex::default(),
            computed: Mutex::default(),
            stored: Mutex::default(),
            notes: Mutex::default(),
        }
    }

    /// Says what the answers so far have left out.
    pub fn notes(&self) -> Vec<String> {
        self.notes.lock().iter().cloned().collect()
    }

    pub(crate) fn note(&self, text: impl Into<String>) {
        self.notes.lock().insert(text.into());
    }

    /// Fails once the budget is spent.
    pub fn check(&self) -> Result<()> {
        if self.view.budget.is_spent() { Err(Error::TimedOut) } else { Ok(()) }
    }

    /// The snapshots whose files can name some symbols: those that declare them, and their users.
    pub(crate) fn snapshots_using(&self, nodes: &[Node<'v>]) -> Result<Vec<&'v Snapshot>> {
        let owners =
            nodes.iter().map(|it| owner(it.snapshot, &it.symbol)).unique_by(|it| &it.project);
        let mut all = Vec::new();
        for owner in owners {
            // The snapshot in scope may hold unsaved texts.
            let in_scope = self
                .view
                .snapshot_of(&owner.project)
                .filter(|it| it.revision.name == owner.revision.name);
            all.push(in_scope.unwrap_or(owner));
            all.extend(self.view.users_of(owner)?);
        }
        Ok(all.into_iter().unique_by(|it| &it.project).collect())
    }

    /// Visits each file that may have an edge of some symbols, which have one name.
    pub(crate) fn scan_edges(
        &self,
        nodes: &[Node<'v>],
        (part, direction): (Part, Direction),
        mut visit: impl FnMut(&File<'v>, &FileGraph) -> Flow,
    ) -> Flow {
        let ids: FxHashSet<u64> = nodes.iter().map(|it| it.symbol.resolution.id).collect();
        for snapshot in self.snapshots_using(nodes)? {
            let (finder, stored) =
                (Finder { snapshot, budget: &self.view.budget }, self.stored(snapshot)?);
            let is_native = nodes.iter().any(|it| crate::is_c_family(it.language()));
            let stored = stored.filter(|_| is_native);
            // A file with no reading is taken from the stored graph.
            let mut files = Vec::new();
            if stored.as_ref().is_none_or(|it| !it.pending().is_empty()) {
                let found = finder.files(nodes, part, direction)?.into_iter();
                let unstored =
                    found.filter(|(file, _)| stored.as_ref().is_none_or(|it| !it.has(file)));
                files.extend(unstored.map(|(file, reading)| (file, Some(reading))));
            }
            if let Some(stored) = &stored {
                let having =
                    stored.files_with_edges(snapshot, ids.iter().copied(), part, direction)?;
                stored.prefetch(snapshot, having.iter().map(FileId))?;
                files.extend(snapshot.sorted(&having)?.into_iter().map(|file| (file, None)));
                files.sort_by(|a, b| a.0.path().cmp(b.0.path()));
            }
            // The files that spell the name are the likeliest to fill a first page.
            let spelling = snapshot.mentioning(nodes[0].name());
            files.sort_by_key(|(file, _)| !spelling.contains(file.id.0));
            let read = |(file, reading): &(File<'v>, Option<Reading>)| match (reading, &stored) {
                (Some(Reading::All), _) | (None, None) => self.compute_once(file, None),
                (Some(reading), _) => self.read(file, Wanted::Edges(reading.focus())),
                (None, Some(stored)) => stored.file_graph(file, Filter::Edges(&ids)).map(Arc::new),
            };
            if self.scan(&files, read, |(file, _), graph| visit(file, graph))?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        CONTINUE
    }

    /// Reads files on several threads, and visits them in order.
    pub(crate) fn scan<T: Sync>(
        &self,
        items: &[T],
        read: impl Fn(&T) -> Result<Arc<FileGraph>> + Sync,
        mut visit: impl FnMut(&T, &FileGraph) -> Flow,
    ) -> Flow {
        let mut outcome = CONTINUE;
        let read = |item| (item, self.check().and_then(|()| read(item)));
        for_each_in_order(items, read, |(item, graph)| {
            outcome = graph.and_then(|graph| visit(item, &graph));
            *outcome.as_ref().unwrap_or(&ControlFlow::Break(()))
        });
        outcome
    }

    /// The stored graph of a snapshot, if it has one that is up to date.
    fn stored(&self, snapshot: &'v Snapshot) -> Result<Option<Arc<StoredGraph>>> {
        let mut known = self.stored.lock();
        if let Some(known) = known.get(&(std::ptr::from_ref(snapshot) as usize)) {
            return Ok(known.clone());
        }
        let graph = StoredGraph::of(snapshot)?.map(Arc::new);
        Ok(known.entry(std::ptr::from_ref(snapshot) as usize).or_insert(graph).clone())
    }

    /// Says that the calls of some files are about to be read, so that a remote store is asked once.
    pub(crate) fn prefetch(&self, files: &[File<'v>]) -> Result<()> {
        for files in files.chunk_by(|a, b| std::ptr::eq(a.snapshot, b.snapshot)) {
            if let Some(stored) = self.stored(files[0].snapshot)? {
                stored.prefetch(files[0].snapshot, files.iter().map(|it| it.id))?;
            }
        }
        Ok(())
    }

    pub(crate) fn read(&self, file: &File<'v>, wanted: Wanted) -> Result<Arc<FileGraph>> {
        let Wanted::Calls(name) = wanted else { return self.compute(file, wanted) };
        match self.stored(file.snapshot)?.filter(|it| it.has(file)) {
            Some(stored) => stored.file_graph(file, Filter::Calls(name)).map(Arc::new),
            None => self.compute_once(file, Some(name)),
        }
    }

    fn compute(&self, file: &File<'v>, wanted: Wanted) -> Result<Arc<FileGraph>> {
        let graph = read(&file.open()?, wanted);
        // An interrupted resolver leaves names unresolved, which must not pass for an answer.
        self.check()?;
        Ok(Arc::new(graph))
    }

    /// The calls that spell a name, or without one, all that a file adds to the graph.
    fn compute_once(&self, file: &File<'v>, name: Option<&str>) -> Result<Arc<FileGraph>> {
        let key = (std::ptr::from_ref(file.snapshot) as usize, file.id, name.map(Name::from));
        if let Some(known) = self.computed.lock().graphs.get(&key) {
            return Ok(known.clone());
        }
        let graph = self.compute(file, name.map_or(Wanted::Edges(Focus::All), Wanted::Calls))?;
        let mut kept = self.computed.lock();
        if kept.size > MAX_KEPT {
            *kept = Computed::default();
        }
        kept.size += 1 + graph.named.len() + graph.edges.len() + graph.stores.len();
        kept.graphs.insert(key, graph.clone());
        Ok(graph)
    }
}
