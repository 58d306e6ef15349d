//! The way into an index: it follows what is published, and hands out views.

use std::sync::Arc;

use parking_lot::Mutex;
use symtrail_api::{Access, Budget, Error, Result, Scope};
use symtrail_indexer::{Indexer, Run, outdated, with_unsaved_texts};
use symtrail_snapshot::{EmptyReader, Published, View};
use symtrail_store::Store;

pub struct Engine {
    store: Arc<dyn Store>,
    newest: Mutex<Option<Arc<Published>>>,
    upgrades_when_asked: bool,
}

impl Engine {
    pub fn new(store: Arc<dyn Store>) -> Engine {
        Engine { store, newest: Mutex::default(), upgrades_when_asked: true }
    }

    /// For a server, whose questions must neither write nor wait for minutes.
    pub fn without_upgrades(self) -> Engine {
        Engine { upgrades_when_asked: false, ..self }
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
        if outdated(published.reader.catalogue()).next().is_some() {
            if !self.upgrades_when_asked {
                return Err(Error::Outdated);
            }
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
            Err(Error::Store(symtrail_store::Error::Missing { .. })) => {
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
        if let Some(known) = newest.as_ref().filter(|it| Arc::ptr_eq(&it.reader, &reader)) {
            return Ok(known.clone());
        }
        self.indexer().refuse_newer(reader.catalogue())?;
        let published = Published::new(reader, self.store.scratch(), newest.as_deref());
        let published = newest.insert(Arc::new(published)).clone();
        drop(newest);
        published.caches.follow(&*published.reader);
        Ok(published)
    }
}
