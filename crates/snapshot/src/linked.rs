//! The program in which a snapshot's names are resolved.
//!
//! A [`Snapshot`] is itself a [`Program`] of its own files alone. Resolvers must be given this one.

use std::sync::Arc;

use roaring::RoaringBitmap;
use symtrail_facts::{Declaration, Declarers, FileId, Import, Preferences, Program, SourceFile};
use symtrail_resolve::Resolver;

use crate::Snapshot;

pub struct Linked {
    own: Snapshot,
}

impl Linked {
    pub(crate) fn new(snapshot: &Snapshot) -> Linked {
        Linked { own: Snapshot { linked: Arc::default(), ..snapshot.clone() } }
    }

    /// Its caches hold for this program only, so pass it no other.
    pub fn resolver(&self) -> &Resolver {
        &self.own.state.resolver
    }
}

impl Program for Linked {
    fn prefetch(&self, names: &[&str]) {
        self.own.prefetch(names)
    }

    fn declarers(&self, name: &str) -> Arc<Declarers> {
        self.own.declarers(name)
    }

    fn mentioning(&self, name: &str) -> Arc<RoaringBitmap> {
        self.own.mentioning(name)
    }

    fn declarations(&self, file: FileId, name: &str) -> Vec<Arc<Declaration>> {
        self.own.declarations(file, name)
    }

    fn outline(&self, file: FileId) -> Vec<Arc<Declaration>> {
        self.own.outline(file)
    }

    fn imports(&self, file: FileId) -> Arc<[Import]> {
        self.own.imports(file)
    }

    fn file(&self, file: FileId) -> Arc<SourceFile> {
        self.own.file(file)
    }

    fn files_named(&self, base_name: &str) -> Arc<[FileId]> {
        self.own.files_named(base_name)
    }

    fn importers(&self, base_name: &str) -> RoaringBitmap {
        self.own.importers(base_name)
    }

    fn derived_in(&self, file: FileId) -> Arc<[FileId]> {
        self.own.derived_in(file)
    }

    fn text(&self, file: FileId) -> Arc<str> {
        self.own.text(file)
    }

    fn source(&self, file: FileId, declaration: &Declaration) -> String {
        self.own.source(file, declaration)
    }

    fn preferences(&self) -> &Preferences {
        self.own.preferences()
    }
}
