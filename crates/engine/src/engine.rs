//! The way into an index: it follows what is published, and hands out views.

use std::sync::Arc;

use parking_lot::Mutex;
use symtrail_api::{Access, Budget, Error, Result, Scope};
use symtrail_indexer::{Indexer, OutdatedFiles, Run, outdated, with_unsaved_texts};
use symtrail_snapshot::{EmptyReader, Published, View};
use symtrail_store::{Reader, Store};

/// The store's newest reader that has been seen, and the published state that was made of it.
type Newest = (Arc<dyn Reader>, Arc<Published>);

pub struct Engine {
    store: Arc<dyn Store>,
    newest: Mutex<Option<Newest>>,
    outdated_files: OutdatedFiles,
    upgrades_when_asked: bool,
    expects_first_run: bool,
}

impl Engine {
    pub fn new(store: Arc<dyn Store>) -> Engine {
        let (newest, outdated_files) = Default::default();
        Engine { store, newest, outdated_files, upgrades_when_asked: true, expects_first_run: true }
    }

    /// For a server, whose questions must neither write nor wait for minutes. It answers from
    /// outdated projects as they are, and says so.
    pub fn without_upgrades(self) -> Engine {
        Engine { upgrades_when_asked: false, ..self }
    }

    /// For a server that builds no index, to which a missing one is an error and not an empty one.
    pub fn requiring_index(self, is_required: bool) -> Engine {
        Engine { expects_first_run: !is_required, ..self }
    }

    pub fn store(&self) -> &Arc<dyn Store> {
        &self.store
    }

    /// Returns the part of the engine that writes to the index.
    pub fn indexer(&self) -> Indexer {
        Indexer::new(self.store.clone())
    }

    /// The newest published state. Projects that another analyser made are analysed again first.
    pub fn view(&self, scope: &Scope, access: Access, budget: Budget) -> Result<View> {
        let mut published = self.published()?;
        if self.upgrades_when_asked && outdated(published.reader.catalogue()).next().is_some() {
            self.indexer().upgrade(&Run::default())?;
            published = self.published()?;
        }
        with_unsaved_texts(View::new(published, scope, access, budget)?, &scope.edits)
    }

    /// The same, but before there is an index, a view with no projects.
    pub fn view_even_if_missing(
        &self,
        scope: &Scope,
        access: Access,
        budget: Budget,
    ) -> Result<View> {
        match self.view(scope, access.clone(), budget.clone()) {
            Err(Error::Store(symtrail_store::Error::Missing { .. })) if self.expects_first_run => {
                let reader = Arc::new(EmptyReader::default());
                let published = Published::new(reader, self.store.scratch(), None);
                let view = View::new(Arc::new(published), scope, access, budget)?;
                with_unsaved_texts(view, &scope.edits)
            }
            view => view,
        }
    }

    /// All projects at their default revisions, with no deadline.
    pub fn view_all(&self) -> Result<View> {
        self.view(&Scope::default(), Access::Everything, Budget::default())
    }

    pub(crate) fn published(&self) -> Result<Arc<Published>> {
        let reader = self.store.read()?;
        let mut newest = self.newest.lock();
        if let Some((_, known)) = newest.as_ref().filter(|(known, _)| Arc::ptr_eq(known, &reader)) {
            return Ok(known.clone());
        }
        self.indexer().refuse_newer(reader.catalogue())?;
        let readable = self.outdated_files.readable(reader.clone());
        let earlier = newest.as_ref().map(|(_, earlier)| &**earlier);
        let published = Arc::new(Published::new(readable, self.store.scratch(), earlier));
        *newest = Some((reader, published.clone()));
        drop(newest);
        published.prune_caches_if_due();
        Ok(published)
    }
}
