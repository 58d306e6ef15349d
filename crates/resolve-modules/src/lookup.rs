//! The state of one question: the program, the file that is being resolved, and what is known.

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use symtrail_facts::{Declaration, Declared, FileId, Import, Language, Name, Program, Unit};

use crate::value::{Value, Wanted};
use crate::{DeclaringFiles, ModuleResolver, dialect};

/// Re-exports and bases may form cycles and lattices, so each occurrence has a budget.
const MAX_STEPS: u32 = 20_000;
const MAX_DEPTH: u32 = 100;

/// A name that is sought in one scope of one file.
pub type Search = (FileId, Name, Name, Wanted);

pub struct Lookup<'a> {
    pub modules: &'a ModuleResolver,
    pub program: &'a dyn Program,
    /// Its own analysis takes the place of what is stored, which may be older.
    unit: Option<Unit<'a>>,
    own: OnceCell<FxHashMap<&'a str, Vec<Arc<Declaration>>>>,
    imports: RefCell<FxHashMap<FileId, Arc<[Import]>>>,
    in_progress: RefCell<FxHashSet<Search>>,
    steps: Cell<u32>,
    depth: Cell<u32>,
}

impl<'a> Lookup<'a> {
    pub fn new(
        modules: &'a ModuleResolver,
        program: &'a dyn Program,
        unit: Option<Unit<'a>>,
    ) -> Self {
        let (own, imports, in_progress, depth) = Default::default();
        Lookup {
            modules,
            program,
            unit,
            own,
            imports,
            in_progress,
            steps: Cell::new(MAX_STEPS),
            depth,
        }
    }

    pub fn renew_budget(&self) {
        self.steps.set(MAX_STEPS);
    }

    /// Takes a step that may lead to further ones. None if the budget is spent.
    pub fn step<T>(&self, work: impl FnOnce() -> Option<T>) -> Option<T> {
        self.steps.set(self.steps.get().checked_sub(1)?);
        if self.depth.get() == MAX_DEPTH {
            return None;
        }
        self.depth.set(self.depth.get() + 1);
        let result = work();
        self.depth.set(self.depth.get() - 1);
        result
    }

    /// Like [`Lookup::step`], but a search that has led back to itself finds nothing.
    pub fn once(&self, search: Search, work: impl FnOnce() -> Option<Value>) -> Option<Value> {
        if !self.in_progress.borrow_mut().insert(search.clone()) {
            return None;
        }
        let result = self.step(work);
        self.in_progress.borrow_mut().remove(&search);
        result
    }

    pub fn language(&self, file: FileId) -> Language {
        self.program.file(file).language
    }

    pub fn path(&self, file: FileId) -> Name {
        self.program.file(file).path.clone()
    }

    pub fn imports(&self, file: FileId) -> Arc<[Import]> {
        let read = || match self.unit.filter(|unit| unit.file == file) {
            Some(unit) => unit.analysis.imports.as_slice().into(),
            None => self.program.imports(file),
        };
        self.imports.borrow_mut().entry(file).or_insert_with(read).clone()
    }

    /// The declarations of a name in one file.
    pub fn declarations(&self, file: FileId, name: &str) -> impl Iterator<Item = Declared> + use<> {
        let found = match self.unit.filter(|unit| unit.file == file) {
            Some(unit) => {
                self.own.get_or_init(|| by_name(unit)).get(name).cloned().unwrap_or_default()
            }
            None => self.program.declarations(file, name),
        };
        found.into_iter().map(move |declaration| Declared { file, declaration })
    }

    pub fn declaring_files(&self, name: &str) -> DeclaringFiles {
        if let Some(known) = self.modules.declaring_files.get(name) {
            return known;
        }
        let declarers = self.program.declarers(name);
        let mut files: Vec<_> =
            declarers.all.iter().map(|id| (FileId(id), self.program.file(FileId(id)))).collect();
        files.sort_by(|(_, a), (_, b)| {
            (&a.path, a.derived.is_some()).cmp(&(&b.path, b.derived.is_some()))
        });
        let files = DeclaringFiles::from(files);
        self.modules.declaring_files.insert(name.into(), files.clone());
        files
    }

    /// The declarations of a name that a language can refer to, in the files that pass a test.
    pub fn across(
        &self,
        language: Language,
        name: &str,
        holds: impl Fn(&str) -> bool,
    ) -> Vec<Declared> {
        let declaring_files = self.declaring_files(name);
        let files = declaring_files.iter().filter(|(_, source)| {
            dialect::language_distance(language, source.language).is_some()
                && !matches!(source.language, Language::C | Language::Cxx)
                && holds(&source.path)
        });
        files.flat_map(|&(file, _)| self.declarations(file, name)).collect()
    }

    /// The declaration in a file whose qualified name is this container.
    pub fn owner(&self, file: FileId, container: &str) -> Option<Declared> {
        let (outer, name) = split_last(container, self.language(file).separator());
        let is_it = |found: &Declared| found.declaration.container == outer;
        let found = self.declarations(file, name).filter(is_it);
        found.min_by_key(|found| !super::value::is_scope(found.declaration.kind))
    }
}

fn by_name(unit: Unit<'_>) -> FxHashMap<&str, Vec<Arc<Declaration>>> {
    let mut by_name: FxHashMap<&str, Vec<_>> = FxHashMap::default();
    for declaration in &unit.analysis.declarations {
        by_name.entry(&declaration.name).or_default().push(Arc::new(declaration.clone()));
    }
    by_name
}

/// A qualified name's container, and its own name.
pub fn split_last<'t>(name: &'t str, separator: &str) -> (&'t str, &'t str) {
    name.rsplit_once(separator).unwrap_or(("", name))
}

pub fn is_same(a: &Declared, b: &Declared) -> bool {
    a.file == b.file && a.declaration.position == b.declaration.position
}

/// Keeps the declarations that a place can mean, and of those the likelier ones.
pub fn choose(
    language: Language,
    want: Wanted,
    found: impl IntoIterator<Item = Declared>,
) -> Option<Value> {
    let mut found: Vec<_> =
        found.into_iter().filter(|found| want.accepts(language, &found.declaration)).collect();
    if found.iter().any(|found| want.favours(&found.declaration)) {
        found.retain(|found| want.favours(&found.declaration));
    }
    Value::items(found)
}
