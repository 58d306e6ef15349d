//! A [`Program`] held in memory, for the tests of resolvers and generators.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use symtrail_facts::{
    Analysis, Declaration, Declarers, Depth, Derivation, FileId, Flags, Import, Kind, Language,
    Name, Preferences, Program, Provenance, Site, SourceFile,
};

/// Files are numbered in the order in which they are added.
#[derive(Default)]
pub struct MemoryProgram {
    pub preferences: Preferences,
    /// How often a resolver has asked whether it is interrupted, which it does in step with its work.
    pub checks: AtomicUsize,
    /// If it is set, the program counts as interrupted after this many checks.
    pub interrupts_after: Option<usize>,
    records: Vec<Record>,
    declarers: FxHashMap<Name, Arc<Declarers>>,
    mentioning: FxHashMap<Name, Arc<RoaringBitmap>>,
    by_base_name: FxHashMap<Name, Vec<FileId>>,
}

struct Record {
    file: Arc<SourceFile>,
    text: Arc<str>,
    outline: Vec<Arc<Declaration>>,
    by_name: FxHashMap<Name, Vec<Arc<Declaration>>>,
    imports: Arc<[Import]>,
    sites: Vec<Site>,
    derived: Vec<FileId>,
}

/// Splits a fixture into paths and texts. Each file starts with a line `//= PATH`.
pub fn fixture_files(fixture: &str) -> impl Iterator<Item = (&str, &str)> {
    fixture.split("//= ").skip(1).map(|file| file.split_once('\n').unwrap_or((file, "")))
}

impl MemoryProgram {
    /// The program of a fixture (see [`fixture_files`]), each file analysed as for an index.
    pub fn from_fixture(
        fixture: &str,
        analyse: impl Fn(&str, Language, Depth) -> Analysis,
    ) -> MemoryProgram {
        let mut program = MemoryProgram::default();
        for (path, text) in fixture_files(fixture) {
            let language = Language::detect(path, text);
            program.add(path, language, text, analyse(text, language, Depth::Index));
        }
        program
    }

    pub fn add(&mut self, path: &str, language: Language, text: &str, found: Analysis) -> FileId {
        let file = SourceFile { path: path.into(), language, derived: None };
        let id = self.push(file, text.into(), found.declarations, found.imports);
        self.records[id.0 as usize].sites = found.sites;
        for occurrence in &found.occurrences {
            let files = self.mentioning.entry(occurrence.span.of(text).into()).or_default();
            Arc::make_mut(files).insert(id.0);
        }
        let namesakes = self.by_base_name.entry(base_name(path).into()).or_default();
        let before = |other: &FileId| self.records[other.0 as usize].file.path.as_str() < path;
        namesakes.insert(namesakes.partition_point(before), id);
        id
    }

    /// Adds the records that expanding `origin` has made.
    pub fn add_derivation(&mut self, origin: FileId, derivation: Derivation) {
        for record in derivation.records {
            let subject = self.record(record.subject);
            let derived = Some(Provenance { origin, subject: record.subject });
            let file = SourceFile { derived, ..SourceFile::clone(&subject.file) };
            let id = self.push(file, subject.text.clone(), record.declarations, record.imports);
            self.records[record.subject.0 as usize].derived.push(id);
        }
    }

    /// The files, without the derived records.
    pub fn files(&self) -> Vec<FileId> {
        let ids = (0..self.records.len() as u32).map(FileId);
        ids.filter(|&id| self.record(id).file.derived.is_none()).collect()
    }

    pub fn file_at(&self, path: &str) -> Option<FileId> {
        let namesakes = self.by_base_name.get(base_name(path))?;
        namesakes.iter().copied().find(|&id| self.record(id).file.path == path)
    }

    fn push(
        &mut self,
        file: SourceFile,
        text: Arc<str>,
        declarations: Vec<Declaration>,
        imports: Vec<Import>,
    ) -> FileId {
        let id = self.records.len() as u32;
        let outline: Vec<_> = declarations.into_iter().map(Arc::new).collect();
        let mut by_name: FxHashMap<Name, Vec<_>> = FxHashMap::default();
        for declaration in &outline {
            by_name.entry(declaration.name.clone()).or_default().push(declaration.clone());
            let files = Arc::make_mut(self.declarers.entry(declaration.name.clone()).or_default());
            files.all.insert(id);
            if declaration.flags.contains(Flags::DEFINITION) {
                files.defining.insert(id);
                if declaration.kind == Kind::Macro {
                    files.macros.insert(id);
                }
            }
        }
        let (file, imports) = (Arc::new(file), imports.into());
        self.records.push(Record {
            file,
            text,
            outline,
            by_name,
            imports,
            sites: Vec::new(),
            derived: Vec::new(),
        });
        FileId(id)
    }

    fn record(&self, file: FileId) -> &Record {
        &self.records[file.0 as usize]
    }
}

fn base_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

impl Program for MemoryProgram {
    fn prefetch(&self, _names: &[&str]) {}

    fn declarers(&self, name: &str) -> Arc<Declarers> {
        self.declarers.get(name).cloned().unwrap_or_default()
    }

    fn mentioning(&self, name: &str) -> Arc<RoaringBitmap> {
        self.mentioning.get(name).cloned().unwrap_or_default()
    }

    fn declarations(&self, file: FileId, name: &str) -> Vec<Arc<Declaration>> {
        self.record(file).by_name.get(name).cloned().unwrap_or_default()
    }

    fn outline(&self, file: FileId) -> Vec<Arc<Declaration>> {
        self.record(file).outline.clone()
    }

    fn sites(&self, file: FileId) -> Vec<Site> {
        self.record(file).sites.clone()
    }

    fn imports(&self, file: FileId) -> Arc<[Import]> {
        self.record(file).imports.clone()
    }

    fn file(&self, file: FileId) -> Arc<SourceFile> {
        self.record(file).file.clone()
    }

    fn files_named(&self, base_name: &str) -> Arc<[FileId]> {
        self.by_base_name.get(base_name).map_or(&[][..], Vec::as_slice).into()
    }

    fn importers(&self, name: &str) -> RoaringBitmap {
        let has_it = |it: &Record| it.imports.iter().any(|it| base_name(&it.path) == name);
        (0..).zip(&self.records).filter(|(_, record)| has_it(record)).map(|(id, _)| id).collect()
    }

    fn derived_in(&self, file: FileId) -> Arc<[FileId]> {
        self.record(file).derived.as_slice().into()
    }

    fn text(&self, file: FileId) -> Arc<str> {
        self.record(file).text.clone()
    }

    fn source(&self, file: FileId, declaration: &Declaration) -> String {
        self.record(file).text.get(declaration.span.range()).unwrap_or_default().to_owned()
    }

    fn preferences(&self) -> &Preferences {
        &self.preferences
    }

    fn is_interrupted(&self) -> bool {
        let checks = self.checks.fetch_add(1, Ordering::Relaxed);
        self.interrupts_after.is_some_and(|limit| checks >= limit)
    }
}
