//! What both resolvers read for one question: the program, and the file that is being resolved.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use symtrail_facts::text::LineIndex;
use symtrail_facts::{
    Binding, Declared, FileId, Import, Language, Name, Occurrence, Program, SourceFile, Unit,
};

use crate::identity::IdScheme;
use crate::{DeclaringFiles, ModuleResolver, dialect};

pub struct Lookup<'a> {
    pub modules: &'a ModuleResolver,
    pub program: &'a dyn Program,
    /// Its own analysis takes the place of what is stored, which may be older.
    pub unit: Option<Unit<'a>>,
    pub ids: IdScheme,
    pub lines: OnceCell<LineIndex>,
    pub rust_parents: RefCell<FxHashMap<FileId, Option<(FileId, Name)>>>,
    /// The indexes of the unit's declarations, by name.
    own: OnceCell<FxHashMap<Name, Vec<usize>>>,
    files: RefCell<FxHashMap<FileId, Arc<SourceFile>>>,
    imports: RefCell<FxHashMap<FileId, Arc<[Import]>>>,
}

impl<'a> Lookup<'a> {
    pub fn new(
        modules: &'a ModuleResolver,
        program: &'a dyn Program,
        unit: Option<Unit<'a>>,
    ) -> Self {
        let (lines, rust_parents, own, files, imports) = Default::default();
        Lookup {
            modules,
            program,
            unit,
            ids: IdScheme::Current,
            lines,
            rust_parents,
            own,
            files,
            imports,
        }
    }

    pub fn file(&self, file: FileId) -> Arc<SourceFile> {
        self.files.borrow_mut().entry(file).or_insert_with(|| self.program.file(file)).clone()
    }

    pub fn language(&self, file: FileId) -> Language {
        self.file(file).language
    }

    pub fn path(&self, file: FileId) -> Name {
        self.file(file).path.clone()
    }

    pub fn imports(&self, file: FileId) -> Arc<[Import]> {
        let read = || match self.unit.filter(|unit| unit.file == file) {
            Some(unit) => unit.analysis.imports.as_slice().into(),
            None => self.program.imports(file),
        };
        self.imports.borrow_mut().entry(file).or_insert_with(read).clone()
    }

    /// The indexes of the declarations of a name in the file that is being resolved.
    pub fn own_declarations(&self, name: &str) -> &[usize] {
        let by_name = self.own.get_or_init(|| {
            let mut by_name: FxHashMap<Name, Vec<_>> = FxHashMap::default();
            for (index, declaration) in
                self.unit.iter().flat_map(|it| &it.analysis.declarations).enumerate()
            {
                by_name.entry(declaration.name.clone()).or_default().push(index);
            }
            by_name
        });
        by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The declarations of a name in one file.
    pub fn declarations(&self, file: FileId, name: &str) -> impl Iterator<Item = Declared> + use<> {
        let found = match self.unit.filter(|unit| unit.file == file) {
            Some(unit) => {
                let own = self.own_declarations(name).iter();
                own.map(|&index| Arc::new(unit.analysis.declarations[index].clone())).collect()
            }
            None => self.program.declarations(file, name),
        };
        found.into_iter().map(move |declaration| Declared { file, declaration })
    }

    pub fn occurrence(&self, at: u32) -> Option<Occurrence> {
        let analysis = self.unit?.analysis;
        Some(analysis.occurrences[analysis.occurrence_at(at)?])
    }

    /// The occurrence that introduces a name, if a function or block binds it.
    pub fn origin(&self, found: Occurrence) -> Occurrence {
        let Binding::Local(at) = found.binding else { return found };
        self.occurrence(at).unwrap_or(found)
    }

    /// The declaration whose name an occurrence is.
    pub fn declared(&self, found: Occurrence) -> Option<Declared> {
        let (Binding::Declares(index), unit) = (found.binding, self.unit?) else { return None };
        let declaration = unit.analysis.declarations.get(index as usize)?.clone().into();
        Some(Declared { file: unit.file, declaration })
    }

    pub fn declaring_files(&self, name: &str) -> DeclaringFiles {
        if let Some(known) = self.modules.declaring_files.get(name) {
            return known;
        }
        let declarers = self.program.declarers(name);
        let mut files: Vec<_> =
            declarers.all.iter().map(|id| (FileId(id), self.file(FileId(id)))).collect();
        files.sort_by(|(_, a), (_, b)| {
            let key = |it: &SourceFile| it.project().is_some();
            (key(a), &a.path, a.derived.is_some()).cmp(&(key(b), &b.path, b.derived.is_some()))
        });
        let files = DeclaringFiles::from(files);
        if !self.program.is_interrupted() {
            self.modules.declaring_files.insert(name.into(), files.clone());
        }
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
}

/// A qualified name's container, and its own name.
pub fn split_last<'t>(name: &'t str, separator: &str) -> (&'t str, &'t str) {
    name.rsplit_once(separator).unwrap_or(("", name))
}
