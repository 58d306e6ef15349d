//! A snapshot as resolvers and generators see it.

use std::sync::Arc;

use roaring::RoaringBitmap;
use symtrail_api::Result;
use symtrail_documents::keys::{self, Field, Usage};
use symtrail_facts::{
    Declaration, Declarers, FileId, Import, Language, Name, Preferences, Program, Site, SourceFile,
};
use symtrail_store::Posting;

use crate::{SizedCache, Snapshot};

/// Answers that depend on the snapshot, and that resolvers ask for again and again.
pub struct Lookups {
    declarers: SizedCache<Name, Arc<Declarers>>,
    mentioning: SizedCache<Name, Arc<RoaringBitmap>>,
    namesakes: SizedCache<Name, Arc<[FileId]>>,
    derived: SizedCache<FileId, Arc<[FileId]>>,
}

impl Default for Lookups {
    fn default() -> Lookups {
        Lookups {
            declarers: SizedCache::new(24, |it| 200 + it.all.serialized_size() * 3),
            mentioning: SizedCache::new(16, |it| it.serialized_size()),
            namesakes: SizedCache::new(8, |it| size_of_val(&**it)),
            derived: SizedCache::new(8, |it| size_of_val(&**it)),
        }
    }
}

fn declarers(postings: &[Posting]) -> Arc<Declarers> {
    let with = |usage| {
        let postings = postings.iter().filter(move |it| Usage::of(it.usage).contains(usage));
        postings.map(|posting| posting.id).collect()
    };
    let (all, defining) = (with(Usage::DECLARED), with(Usage::DEFINED));
    Arc::new(Declarers { all, defining, macros: with(Usage::MACRO) })
}

impl Snapshot {
    /// For lookups that cannot fail: keeps the first error for [`Snapshot::check`].
    pub fn record_error<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.state.failure.set(error.to_string())).ok()
    }

    fn by_name<V: Clone + Default>(
        &self,
        cache: &SizedCache<Name, V>,
        name: &str,
        find: impl FnOnce() -> Result<V>,
    ) -> V {
        let find = || self.record_error(find()).map(|found| cache.insert(name.into(), found));
        cache.get(name).or_else(find).unwrap_or_default()
    }

    fn derived_records(&self, file: FileId) -> Result<Arc<[FileId]>> {
        let mut records = Vec::new();
        for id in self.having(&Field::Subject.key(&file.0.to_string()))? {
            let origin = self.header(FileId(id))?.derived.map_or(file, |from| from.origin);
            records.push((self.header(origin)?.path.clone(), FileId(id)));
        }
        records.sort();
        Ok(records.into_iter().map(|(_, id)| id).collect())
    }
}

impl Program for Snapshot {
    fn prefetch(&self, names: &[&str]) {
        let known = &self.state.lookups.declarers;
        let names: Vec<&str> =
            names.iter().copied().filter(|it| known.get(*it).is_none()).collect();
        let keys: Vec<Vec<u8>> = names.iter().map(|name| keys::word(name)).collect();
        let keys: Vec<&[u8]> = keys.iter().map(Vec::as_slice).collect();
        let found =
            self.record_error(self.reader.postings(&keys, self.documents()).map_err(Into::into));
        for (name, postings) in names.into_iter().zip(found.unwrap_or_default()) {
            known.insert(name.into(), declarers(&postings));
        }
    }

    fn declarers(&self, name: &str) -> Arc<Declarers> {
        let find = || Ok(declarers(&self.postings(&keys::word(name))?));
        self.by_name(&self.state.lookups.declarers, name, find)
    }

    fn mentioning(&self, name: &str) -> Arc<RoaringBitmap> {
        let find = || Ok(Arc::new(self.using(name, Usage::NAME)? & self.files()));
        self.by_name(&self.state.lookups.mentioning, name, find)
    }

    fn declarations(&self, file: FileId, name: &str) -> Vec<Arc<Declaration>> {
        self.record_error(self.document(file).and_then(|it| it.declarations(name)))
            .unwrap_or_default()
    }

    fn outline(&self, file: FileId) -> Vec<Arc<Declaration>> {
        let outline = self.record_error(self.document(file).and_then(|it| it.outline()));
        outline.into_iter().flatten().map(Arc::new).collect()
    }

    fn imports(&self, file: FileId) -> Arc<[Import]> {
        let read = || self.record_error(self.document(file).and_then(|it| it.imports()));
        self.caches.imports.get(&file).or_else(read).unwrap_or_default()
    }

    fn sites(&self, file: FileId) -> Vec<Site> {
        self.record_error(self.document(file).and_then(|it| it.sites())).unwrap_or_default()
    }

    fn file(&self, file: FileId) -> Arc<SourceFile> {
        let found = self.caches.sources.get_or(file, || {
            let header = self.header(file)?;
            let (path, language) = (header.path.clone(), header.language);
            Ok(Arc::new(SourceFile { path, language, derived: header.derived }))
        });
        let nothing = || SourceFile { path: "".into(), language: Language::Binary, derived: None };
        self.record_error(found).unwrap_or_else(|| Arc::new(nothing()))
    }

    fn files_named(&self, base_name: &str) -> Arc<[FileId]> {
        self.by_name(&self.state.lookups.namesakes, base_name, || {
            let files = self.sorted(&self.having(&Field::BaseName.key(base_name))?)?;
            Ok(files.iter().map(|file| file.id).collect())
        })
    }

    fn importers(&self, base_name: &str) -> RoaringBitmap {
        self.record_error(self.having(&Field::Imported.key(base_name))).unwrap_or_default()
    }

    fn derived_in(&self, file: FileId) -> Arc<[FileId]> {
        let holder = self.holder_of(file);
        if !std::ptr::eq(holder, self) {
            return holder.derived_in(file);
        }
        let found = self.state.lookups.derived.get_or(file, || self.derived_records(file));
        self.record_error(found).unwrap_or_default()
    }

    fn text(&self, file: FileId) -> Arc<str> {
        let text = self.record_error(self.subject(file).and_then(|file| file.scanned_text()));
        text.map(|text| text.shared()).unwrap_or_default()
    }

    fn source(&self, file: FileId, declaration: &Declaration) -> String {
        let source = self.subject(file).and_then(|file| file.slice(declaration.span));
        self.record_error(source).unwrap_or_default()
    }

    fn preferences(&self) -> &Preferences {
        self.state.full_preferences.get_or_init(|| {
            let rules = self.record_error(self.settings().naming_rules());
            let conventions = rules.map(|rules| rules.conventions()).unwrap_or_default();
            Preferences { conventions, ..self.state.preferences.clone() }
        })
    }
}
