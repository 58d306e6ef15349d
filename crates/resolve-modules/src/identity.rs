//! Tells symbols apart, and turns what was found into an answer.
//!
//! Invariant: a symbol's name and id depend on its own project alone, and not on which one asks.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use symtrail_facts::text::{LineIndex, Position};
use symtrail_facts::{
    Declaration, Declared, FileId, FilePosition, Flags, Identify, Kind, Language, Modifiers,
    Occurrence, Resolution, SymbolHasher, Term, TermId, Type,
};

use crate::dialect::{self, Uniqueness};
use crate::lookup::Lookup;
use crate::paths::{base_name, directory, is_same_project};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IdScheme {
    Current,
    /// The ids of release 0.1.0, which saved links still hold.
    Former,
}

fn former_id(parts: impl Hash) -> u64 {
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

fn with_position(hasher: SymbolHasher, position: Position) -> SymbolHasher {
    hasher.number(position.line.into()).number(position.column.into())
}

fn with_type(hasher: SymbolHasher, ty: &Type) -> SymbolHasher {
    let hasher = hasher.number(ty.indirections.into()).number(ty.path.len() as u64);
    ty.path
        .iter()
        .fold(hasher, |hasher, it| it.arguments.iter().fold(hasher.text(&it.name), with_type))
}

/// Adds the names in a written type, or in the parameters of a function.
fn with_term(hasher: SymbolHasher, terms: &[Term], id: TermId, depth: u32) -> SymbolHasher {
    let all = |hasher: SymbolHasher, ids: &[TermId]| {
        ids.iter().fold(hasher.number(ids.len() as u64), |hasher, &id| {
            with_term(hasher, terms, id, depth + 1)
        })
    };
    match terms.get(id.0 as usize).filter(|_| depth < 8) {
        Some(Term::Name { name, .. } | Term::Member { name, .. } | Term::Declared { name, .. }) => {
            hasher.text(name)
        }
        Some(Term::TypeParameter { name, bounds, .. }) => {
            all(hasher.text(name), &bounds[..bounds.len().min(1)])
        }
        Some(Term::Builtin { name, arguments }) => all(hasher.text(name), arguments),
        Some(Term::Apply { generic, arguments }) => all(all(hasher, &[*generic]), arguments),
        Some(Term::Property { value, modifiers, .. }) => {
            all(hasher.number(modifiers.contains(Modifiers::REST).into()), &[*value])
        }
        Some(Term::Operation(_, of)) => all(hasher, &[*of]),
        Some(Term::Tuple(elements)) => all(hasher, elements),
        Some(Term::Function(it)) if depth > 0 => all(all(hasher, &it.parameters), &[it.result]),
        Some(Term::Function(it)) => all(hasher.number(it.generics.len() as u64), &it.parameters),
        Some(Term::Class(it)) => hasher.number(it.generics.len() as u64),
        _ => hasher,
    }
}

impl Lookup<'_> {
    pub fn id(&self, declared: &Declared) -> u64 {
        let (source, declaration) = (self.file(declared.file), &*declared.declaration);
        let (language, kind, path) = (source.language, declaration.kind, source.own_path());
        let is_internal = declaration.flags.contains(Flags::INTERNAL);
        let home = match dialect::uniqueness(language) {
            _ if is_internal => path,
            // What many files of IR declare, such as an intrinsic, is one thing.
            _ if language == Language::LlvmIr && !is_definition(declared) => "",
            Uniqueness::File => path,
            Uniqueness::Directory => directory(path),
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
        let Declaration { container, name, position, .. } = declaration;
        if self.ids == IdScheme::Former {
            return former_id((
                language.name(),
                home,
                (container, name),
                sort,
                block,
                signature,
                traits,
            ));
        }

        let mut hasher =
            SymbolHasher::default().text(language.name()).text(home).text(container).text(name);
        hasher = [sort.0, sort.1, sort.2].into_iter().fold(hasher, |it, is| it.number(is.into()));
        hasher = traits.iter().fold(hasher, with_type);
        let terms = detail.map_or(&[][..], |it| &it.terms);
        let Some(&Term::Item { value, owner, modifiers, .. }) = terms.get(TermId::ITEM.0 as usize)
        else {
            let hasher =
                block.into_iter().fold(hasher.number(signature.len() as u64), with_position);
            return signature.into_iter().flatten().fold(hasher, with_type).finish();
        };
        if block.is_some() || modifiers.contains(Modifiers::NESTED) {
            hasher = with_position(hasher.text(path), *position);
        }
        if dialect::has_overloads(language) && (kind.is_callable() || kind.is_type()) {
            hasher = with_term(hasher, terms, value, 0);
        }
        if dialect::has_overloads(language) && modifiers.contains(Modifiers::EXTENSION) {
            hasher = with_term(hasher, terms, owner, 1);
        }
        hasher.finish()
    }

    pub fn identify(&self, resolver: &dyn Identify, declared: &Declared) -> Option<Resolution> {
        let mut found = vec![declared.clone()];
        let (language, name) = (self.language(declared.file), &declared.declaration.name);
        if !is_definition(declared) {
            let path = self.path(declared.file);
            let namesakes = match dialect::uniqueness(language) {
                Uniqueness::Project => self.across(language, name, |it| is_same_project(it, &path)),
                _ => self.declarations(declared.file, name).collect(),
            };
            let id = self.id(declared);
            found.extend(namesakes.into_iter().filter(|it| is_definition(it) && self.id(it) == id));
        }
        self.answer(resolver, &found, true)
    }

    /// The first of some candidates is the symbol, and its first definition the target.
    pub fn answer(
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
        let others = definitions.filter(|other| place(other) != place(target));
        let alternatives: Vec<_> = others.map(place).collect();
        let symbol_is_certain = certain && rivals.is_empty();
        let is_overload = |it: &&Declared| {
            it.declaration.kind.is_callable()
                && it.declaration.container == first.declaration.container
        };
        Some(Resolution {
            symbol: first.declaration.qualified_name(language.separator()).into(),
            id: self.linked_id(resolver, first).unwrap_or(id),
            kind: target.declaration.kind,
            target: place(target),
            certain: symbol_is_certain && alternatives.is_empty(),
            symbol_is_certain,
            overload_is_open: certain
                && !rivals.is_empty()
                && dialect::has_overloads(language)
                && rivals.iter().all(is_overload),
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
        let (declaring_files, path) = (self.declaring_files(&declaration.name), self.path(*file));
        let files = declaring_files
            .iter()
            .filter(|(_, it)| it.language == Language::C && is_same_project(&it.path, &path));
        let mut namesakes = files.flat_map(|(file, _)| self.declarations(*file, &declaration.name));
        let linked = namesakes.find(|Declared { declaration, .. }| {
            matches!(declaration.kind, Kind::Function | Kind::Variable)
                && declaration.container.is_empty()
                && !declaration.flags.contains(Flags::INTERNAL)
        })?;
        Some(resolver.identify(self.program, &linked)?.id)
    }

    /// The answer for the occurrence that introduces a local.
    pub fn local_resolution(&self, found: Occurrence) -> Option<Resolution> {
        let unit = self.unit?;
        let position =
            self.lines.get_or_init(|| LineIndex::new(unit.text)).position(found.span.start);
        let kind = found.kind.unwrap_or(Kind::Local);
        Some(self.undeclared_answer(unit.file, found.span.of(unit.text), position, kind, true))
    }

    /// The answer for what only its place identifies: a local, a parameter or a literal's key.
    pub fn undeclared_answer(
        &self,
        file: FileId,
        name: &str,
        position: Position,
        kind: Kind,
        certain: bool,
    ) -> Resolution {
        let source = self.file(file);
        let id = match self.ids {
            IdScheme::Current => {
                let hasher =
                    SymbolHasher::default().text(source.own_path()).number(kind.is_local().into());
                with_position(hasher, position).finish()
            }
            IdScheme::Former => former_id((source.own_path(), position)),
        };
        single(name, id, kind, FilePosition { file, position }, certain)
    }

    /// A module that nothing declares is defined at the start of its file.
    pub fn module_answer(&self, file: FileId, certain: bool) -> Option<Resolution> {
        let source = self.file(file);
        let path = source.own_path();
        let stem = base_name(path).split('.').next().unwrap_or_default();
        let names_directory = source.language == Language::Go
            || matches!(stem, "__init__" | "index" | "mod" | "lib" | "main");
        let around = directory(path).rsplit('/').find(|part| *part != "src");
        let id = match self.ids {
            IdScheme::Current => SymbolHasher::default().text("module").text(path).finish(),
            IdScheme::Former => former_id(("module", path)),
        };
        let name = around.filter(|it| names_directory && !it.is_empty()).unwrap_or(stem);
        let start = FilePosition { file, position: Position { line: 1, column: 1 } };
        Some(single(name, id, Kind::Module, start, certain))
    }
}

fn single(symbol: &str, id: u64, kind: Kind, target: FilePosition, certain: bool) -> Resolution {
    Resolution {
        symbol: symbol.into(),
        id,
        kind,
        target,
        certain,
        symbol_is_certain: certain,
        overload_is_open: false,
        alternatives: Vec::new(),
    }
}
