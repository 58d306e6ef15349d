//! The tree's macros and tables, each read once for all the files that use it.
//!
//! Nothing here depends on who asks, so what is cached cannot change an answer.

use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;
use rustc_hash::FxHashMap;
use symtrail_cxx::Lex;
use symtrail_facts::{FileId, Kind, Language, Name, Program, SourceFile};

use crate::definition::Definition;
use crate::table::Table;
use crate::token::lexemes;
use symtrail_preprocessor::includes::{Candidates, Target};
use symtrail_preprocessor::paths::{base_name, is_header};

#[derive(Default)]
pub struct Library {
    definers: RwLock<FxHashMap<Name, Arc<Definers>>>,
    /// By the path as an include writes it.
    candidates: RwLock<FxHashMap<Name, Arc<Candidates>>>,
    tables: RwLock<FxHashMap<FileId, Option<Arc<Table>>>>,
}

/// The files that define one macro, in order of base name and then of path.
pub struct Definers(pub Vec<Definer>);

pub struct Definer {
    pub id: FileId,
    pub file: Arc<SourceFile>,
    definitions: OnceLock<Arc<[Arc<Definition>]>>,
}

impl Library {
    pub fn definers(&self, program: &dyn Program, name: &str) -> Option<Arc<Definers>> {
        if let Some(known) = self.definers.read().get(name) {
            return Some(known.clone());
        }
        let mut definers: Vec<_> = (program.declarers(name).macros.iter().map(FileId))
            .map(|id| Definer { id, file: program.file(id), definitions: OnceLock::new() })
            .filter(|definer| matches!(definer.file.language, Language::C | Language::Cxx))
            .collect();
        if definers.is_empty() {
            return None;
        }
        definers.sort_by(|a, b| (a.base_name(), &a.file.path).cmp(&(b.base_name(), &b.file.path)));
        let mut known = self.definers.write();
        Some(known.entry(name.into()).or_insert(Arc::new(Definers(definers))).clone())
    }

    /// The file that an include in `from` leads to.
    pub fn included(
        &self,
        program: &dyn Program,
        from: &str,
        written: &str,
        quoted: bool,
    ) -> Option<FileId> {
        let candidates = |written: &str| {
            let known = self.candidates.read().get(written).cloned();
            known.unwrap_or_else(|| {
                let found = Arc::new(Candidates::of(program, written));
                self.candidates.write().entry(written.into()).or_insert(found).clone()
            })
        };
        Some(Target::new(program, from, written, quoted, candidates).choose(from, from)?.0)
    }

    /// None for a header with an include guard.
    pub fn table(&self, program: &dyn Program, file: FileId) -> Option<Arc<Table>> {
        if let Some(known) = self.tables.read().get(&file) {
            return known.clone();
        }
        let table = Table::read(program.text(file)).map(Arc::new);
        self.tables.write().entry(file).or_insert(table).clone()
    }
}

impl Definers {
    pub fn named(&self, base_name: &str) -> &[Definer] {
        let rest = &self.0[self.0.partition_point(|definer| definer.base_name() < base_name)..];
        &rest[..rest.partition_point(|definer| definer.base_name() == base_name)]
    }
}

impl Definer {
    fn base_name(&self) -> &str {
        base_name(&self.file.path)
    }

    /// The definitions that the file leaves to those who include it.
    pub fn definitions(&self, program: &dyn Program, name: &str) -> &Arc<[Arc<Definition>]> {
        self.definitions.get_or_init(|| {
            let mut found = program.declarations(self.id, name);
            found.retain(|declaration| declaration.kind == Kind::Macro);
            // Constants are seldom withdrawn, and their headers may be too large to unpack for it.
            if found.iter().any(|it| it.detail.as_ref().is_some_and(|it| it.parameters.is_some())) {
                let text = program.text(self.id);
                let last = undefinitions(&text).filter(|(_, undone)| *undone == name).last();
                found.retain(|it| last.is_none_or(|(offset, _)| offset < it.span.start));
                found.retain(|it| !leads_to_table(&text[it.span.end as usize..]));
            }
            let definitions = found.iter().map(|declaration| {
                let condition = declaration.detail.as_ref().map(|it| it.condition.clone());
                let source = program.source(self.id, declaration);
                Arc::new(Definition::new(&source, self.id, condition.unwrap_or_default()))
            });
            definitions.collect()
        })
    }
}

/// Whether only other definitions lie between one and the include of a table, which withdraws them.
fn leads_to_table(after: &str) -> bool {
    const MAX_LINES: usize = 40;
    let mut lines = after.lines().skip(1).take(MAX_LINES).map(str::trim);
    let mut is_continued = false;
    let next = lines.find(|line| {
        let is_inside = std::mem::replace(&mut is_continued, line.ends_with('\\'));
        !is_inside && !line.is_empty() && !line.starts_with("#define")
    });
    let path = next.and_then(|line| line.strip_prefix("#include")?.split(['"', '<', '>']).nth(1));
    path.is_some_and(|path| !is_header(path))
}

/// The offset and the name of each `#undef`.
pub fn undefinitions(text: &str) -> impl Iterator<Item = (u32, &str)> {
    memchr::memmem::find_iter(text.as_bytes(), "undef").filter_map(|offset| {
        let before = text[..offset].trim_end_matches([' ', '\t']).strip_suffix('#')?;
        let before = before.trim_end_matches([' ', '\t']);
        if !(before.is_empty() || before.ends_with('\n')) {
            return None;
        }
        let name = lexemes(&text[offset..]).nth(1).filter(|name| name.kind == Lex::Name)?;
        Some((offset as u32, name.span.of(&text[offset..])))
    })
}
