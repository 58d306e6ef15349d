//! Turns the meanings of a file's occurrences into answers.

use symtrail_facts::{
    Binding, Declaration, Declared, FileId, Identify, Import, ImportKind, Kind, Language,
    Modifiers, Resolution, Space, Term,
};

use super::Inference;
use super::entities::Entity;
use super::types::{Item, Meaning, Module, TermRef, Ty};
use crate::module_files::go::package_name;

impl<'a> Inference<'a> {
    fn term_of(&self, occurrence: usize) -> Option<TermRef<'a>> {
        let id = *self.lookup.unit?.analysis.bodies.terms.of_occurrences.get(occurrence)?;
        Some(TermRef { source: self.unit?, id })
    }

    pub fn resolve(&self, resolver: &dyn Identify, occurrence: usize) -> Option<Resolution> {
        let (unit, at) = (self.lookup.unit?, self.term_of(occurrence)?);
        let found = self.lookup.origin(unit.analysis.occurrences[occurrence]);
        // A key of a literal means the member that is expected there, even if it defines a method.
        if found.binding == Binding::Free || matches!(at.term(), Term::Key { .. }) {
            let answer = self.answer_at(resolver, at);
            if answer.is_some() || found.binding == Binding::Free {
                return answer;
            }
        }
        let Binding::Declares(_) = found.binding else {
            return self.lookup.local_resolution(found);
        };
        let declared = self.lookup.declared(found)?;
        let is_use = found.span != unit.analysis.occurrences[occurrence].span;
        match is_use.then(|| self.configured_twins(&declared)).flatten() {
            Some(twins) => self.lookup.answer(resolver, &twins, true),
            None => self.identify(resolver, &declared),
        }
    }

    /// All definitions of a function inside a function of Rust, if it has several with attributes.
    /// Only `#[cfg]`s make that valid.
    fn configured_twins(&self, declared: &Declared) -> Option<Vec<Declared>> {
        let (unit, own) = (self.lookup.unit?, &*declared.declaration);
        let has_attribute =
            |it: &Declaration| unit.text[..it.span.start as usize].trim_end().ends_with(']');
        if self.lookup.language(unit.file) != Language::Rust || !has_attribute(own) {
            return None;
        }
        let namesakes = self.lookup.declarations(unit.file, &own.name).filter(|it| {
            let other = &*it.declaration;
            other.kind == own.kind && other.container == own.container && has_attribute(other)
        });
        Some(namesakes.collect::<Vec<_>>()).filter(|all| all.len() > 1)
    }

    /// The field that a shorthand names, beside the variable that it resolves to.
    pub fn resolve_shorthand(
        &self,
        resolver: &dyn Identify,
        occurrence: usize,
    ) -> Option<Resolution> {
        let shorthands = &self.lookup.unit?.analysis.bodies.terms.shorthands;
        let &(_, id) = shorthands.iter().find(|it| it.0 as usize == occurrence)?;
        self.answer_at(resolver, TermRef { source: self.unit?, id })
    }

    fn answer_at(&self, resolver: &dyn Identify, at: TermRef<'a>) -> Option<Resolution> {
        let (meaning, certain) = self.question(|| {
            let meaning = self.meaning(at);
            let is_declared = meaning.is_found()
                && meaning.items().first().is_none_or(|it| !it.entity.is_library());
            if is_declared { meaning } else { self.in_real_library(at).unwrap_or(meaning) }
        });
        match meaning {
            Meaning::Items(items) => self.answer(resolver, items, certain),
            Meaning::Other(Ty::Module(module)) => {
                let name = self.name_in(at);
                self.lookup.module_answer(self.file_of(module, name)?, certain)
            }
            Meaning::Other(_) => None,
        }
    }

    /// The name by which a term means a package.
    fn name_in(&self, at: TermRef<'a>) -> &'a str {
        match at.term() {
            Term::Name { name, .. } => name,
            Term::Import { path, .. } => package_name(path),
            _ => "",
        }
    }

    /// The file that stands for a module. A package of Go is told by the name that its files mention.
    fn file_of(&self, module: Module<'a>, name: &str) -> Option<FileId> {
        match module {
            Module::File(file, _) => Some(file),
            Module::Directory(path) => {
                let find = |name| self.lookup.go_package_file(path, name);
                find(package_name(path)).or_else(|| find(name))
            }
            Module::Path(..) => None,
        }
    }

    fn answer(
        &self,
        resolver: &dyn Identify,
        items: &[Item<'a>],
        certain: bool,
    ) -> Option<Resolution> {
        let first = items[0].entity;
        if first.is_library() {
            return None;
        }
        // A parameter of a constructor may declare a field as well.
        let declared = |it: &'a Entity<'a>| match it.declaration {
            Some(_) => Some(self.body_of(it)),
            None => self.entity_at(it.file(), it.name, it.position),
        };
        let Some(first) = declared(first) else {
            return Some(self.lookup.undeclared_answer(
                first.file(),
                first.name,
                first.position,
                first.kind,
                certain,
            ));
        };
        if let Some(file) = self.file_of_mod(first) {
            return self.lookup.module_answer(file, certain);
        }
        let others = items[1..]
            .iter()
            .filter(|it| !it.entity.is_library())
            .filter_map(|it| declared(it.entity));
        // TypeScript merges the declarations of one name, and signatures share a body.
        let is_merged = |it: &Entity<'a>| {
            it.is(first)
                || ((first.language().is_ecmascript() || first.has(Modifiers::OVERLOAD))
                    && (it.file(), it.container()) == (first.file(), first.container())
                    && !it.has(Modifiers::NESTED))
        };
        let all = [first].into_iter().chain(others.filter(|it| !is_merged(it)));
        self.lookup.answer(resolver, &all.filter_map(Entity::declared).collect::<Vec<_>>(), certain)
    }

    /// The declaration that has the body for one of several signatures.
    fn body_of(&self, entity: &'a Entity<'a>) -> &'a Entity<'a> {
        if !entity.has(Modifiers::OVERLOAD) {
            return entity;
        }
        let mut later =
            self.entities(entity.file(), entity.name).iter().skip_while(|it| !it.is(entity));
        let next =
            later.find(|it| it.container() != entity.container() || !it.has(Modifiers::OVERLOAD));
        next.filter(|it| {
            it.container() == entity.container()
                && it.kind == entity.kind
                && !entity.has(Modifiers::NESTED)
        })
        .unwrap_or(&entity)
    }

    /// The file of a `mod` without a body.
    fn file_of_mod(&self, entity: &'a Entity<'a>) -> Option<FileId> {
        match (entity.kind, entity.language()) {
            (Kind::Module, Language::Rust) => match self.module_of(entity) {
                Ty::Module(Module::File(file, "")) => Some(file),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn identify(&self, resolver: &dyn Identify, declared: &Declared) -> Option<Resolution> {
        let is_module = declared.declaration.kind == Kind::Module;
        match is_module.then(|| self.file_of_mod(self.entity_of(declared))).flatten() {
            Some(file) => self.lookup.module_answer(file, true),
            None => self.lookup.identify(resolver, declared),
        }
    }

    pub fn imported_file(&self, from: FileId, import: &Import) -> Option<FileId> {
        let (container, path) = (self.keep_text(&import.container), self.keep_text(&import.path));
        if self.lookup.language(from).is_ecmascript() {
            return Some(self.lookup.script_file(from, path)?.0);
        } else if let ImportKind::Include { .. } = import.kind {
            return self.lookup.included(from, path);
        }
        let file_of = |meaning: Meaning<'a>| match meaning {
            Meaning::Other(Ty::Module(module)) => self.file_of(module, package_name(path)),
            _ => {
                let entity = meaning.items().first().filter(|it| !it.entity.is_library())?.entity;
                Some(self.file_of_mod(entity).unwrap_or(entity.file()))
            }
        };
        let find = || {
            file_of(self.module_at(from, container, path))
                .or_else(|| file_of(self.import_meaning(from, import, Space::Any)?))
        };
        self.question(find).0
    }

    /// The type of the name at an occurrence, and whether it is certain.
    pub(super) fn type_of_occurrence(&self, occurrence: usize) -> Option<(Ty<'a>, bool)> {
        let at = self.term_of(occurrence)?;
        Some(self.question(|| self.type_of(at)))
    }
}
