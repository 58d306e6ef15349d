//! Tells symbols apart, and turns what was found into an answer.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use symtrail_facts::text::Position;
use symtrail_facts::{Declared, FilePosition, Flags, Identify, Kind, Language, Resolution};

use crate::dialect::{self, Uniqueness};
use crate::lookup::Lookup;
use crate::paths::{base_name, directory};
use crate::value::{Module, Value, ValueKind};

pub fn hash(parts: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    parts.hash(&mut hasher);
    hasher.finish()
}

fn place(declared: &Declared) -> FilePosition {
    FilePosition { file: declared.file, position: declared.declaration.position }
}

fn is_definition(declared: &Declared) -> bool {
    declared.declaration.flags.contains(Flags::DEFINITION)
}

impl Lookup<'_> {
    fn id(&self, declared: &Declared) -> u64 {
        let (source, declaration) = (self.program.file(declared.file), &*declared.declaration);
        let (language, kind) = (source.language, declaration.kind);
        let is_internal = declaration.flags.contains(Flags::INTERNAL);
        let home = match dialect::uniqueness(language) {
            _ if is_internal => &source.path,
            // What many files of IR declare, such as an intrinsic, is one thing.
            _ if language == Language::LlvmIr && !is_definition(declared) => "",
            Uniqueness::File => &source.path,
            Uniqueness::Directory => directory(&source.path),
            Uniqueness::Project => "",
        };
        // Blocks without names may each declare their own.
        let block = (is_internal && !dialect::is_flat(language)).then_some(declaration.position);
        let detail = declaration.detail.as_deref();
        let parameters = detail.and_then(|detail| detail.parameters.as_ref());
        let parameters =
            parameters.filter(|_| dialect::has_overloads(language)).into_iter().flatten();
        let signature: Vec<_> = parameters.map(|parameter| &parameter.ty).collect();
        // Rust's types may have one method for each trait.
        let traits = detail.filter(|_| language == Language::Rust && !kind.is_type());
        let traits = traits.map_or(&[][..], |detail| &detail.bases);
        let sort = (kind.is_callable(), kind == Kind::Macro, kind == Kind::Module);
        let name = (&declaration.container, &declaration.name);
        hash((language.name(), home, name, sort, block, signature, traits))
    }

    pub fn identify(&self, resolver: &dyn Identify, declared: &Declared) -> Option<Resolution> {
        let mut found = vec![declared.clone()];
        let (language, name) = (self.language(declared.file), &declared.declaration.name);
        if !is_definition(declared) {
            let namesakes = match dialect::uniqueness(language) {
                Uniqueness::Project => self.across(language, name, |_| true),
                _ => self.declarations(declared.file, name).collect(),
            };
            let id = self.id(declared);
            found.extend(namesakes.into_iter().filter(|it| is_definition(it) && self.id(it) == id));
        }
        self.answer(resolver, &found, true)
    }

    pub fn resolution(&self, resolver: &dyn Identify, value: &Value) -> Option<Resolution> {
        match &value.kind {
            ValueKind::Items(found, _) => self.answer(resolver, found, value.certain),
            ValueKind::Module(module) => self.module_answer(module, value.certain),
            _ => None,
        }
    }

    /// The first of some candidates is the symbol, and its first definition the target.
    fn answer(
        &self,
        resolver: &dyn Identify,
        found: &[Declared],
        certain: bool,
    ) -> Option<Resolution> {
        let first = found.first()?;
        let language = self.language(first.file);
        if matches!(language, Language::C | Language::Cxx) {
            let theirs = resolver.identify(self.program, first)?;
            return Some(Resolution { certain: false, symbol_is_certain: false, ..theirs });
        }
        let id = self.id(first);
        let (own, rivals): (Vec<_>, Vec<_>) = found.iter().partition(|other| self.id(other) == id);
        let definitions = own.iter().chain(&rivals).copied().filter(|it| is_definition(it));
        let target = own.iter().copied().find(|it| is_definition(it)).unwrap_or(first);
        let where_is = |it: &Declared| (self.path(it.file), it.declaration.position);
        let others = definitions.filter(|other| where_is(other) != where_is(target));
        let alternatives: Vec<_> = others.map(place).collect();
        let symbol_is_certain = certain && rivals.is_empty();
        Some(Resolution {
            symbol: first.declaration.qualified_name(language.separator()).into(),
            id: self.linked_id(resolver, first).unwrap_or(id),
            kind: target.declaration.kind,
            target: place(target),
            certain: symbol_is_certain && alternatives.is_empty(),
            symbol_is_certain,
            overload_is_open: false,
            alternatives,
        })
    }

    /// What assembly exports and C declares is one symbol.
    fn linked_id(&self, resolver: &dyn Identify, declared: &Declared) -> Option<u64> {
        let Declared { file, declaration } = declared;
        if self.language(*file) != Language::Assembly
            || declaration.flags.contains(Flags::INTERNAL)
            || declaration.kind == Kind::Macro
        {
            return None;
        }
        let declaring_files = self.declaring_files(&declaration.name);
        let files = declaring_files.iter().filter(|(_, source)| source.language == Language::C);
        let mut namesakes = files.flat_map(|(file, _)| self.declarations(*file, &declaration.name));
        let linked = namesakes.find(|Declared { declaration, .. }| {
            matches!(declaration.kind, Kind::Function | Kind::Variable)
                && declaration.container.is_empty()
                && !declaration.flags.contains(Flags::INTERNAL)
        })?;
        Some(resolver.identify(self.program, &linked)?.id)
    }

    /// A module that nothing declares is defined at the start of its file.
    fn module_answer(&self, module: &Module, certain: bool) -> Option<Resolution> {
        let file = self.file_of(module)?;
        let path = self.path(file);
        let stem = base_name(&path).split('.').next().unwrap_or_default();
        let names_directory = self.language(file) == Language::Go
            || matches!(stem, "__init__" | "index" | "mod" | "lib" | "main");
        let around = directory(&path).rsplit('/').find(|part| *part != "src");
        Some(Resolution {
            symbol: around.filter(|it| names_directory && !it.is_empty()).unwrap_or(stem).into(),
            id: hash(("module", &path)),
            kind: Kind::Module,
            target: FilePosition { file, position: Position { line: 1, column: 1 } },
            certain,
            symbol_is_certain: certain,
            overload_is_open: false,
            alternatives: Vec::new(),
        })
    }
}
