//! Declarations as inference sees them, and the ways to find them by name.

use std::sync::Arc;

use symtrail_facts::text::Position;
use symtrail_facts::{
    Declaration, Declared, FileId, Flags, Kind, Language, Modifiers, Space, Term, TermId,
};

use super::types::{Item, LIBRARY, Meaning, Source, TermRef};
use super::{Entities, Inference};
use crate::dialect;
use crate::paths::{can_see, distance};

/// Of the files that declare a very common name, only so many of the nearest are read.
const MAX_NAMESAKE_FILES: usize = 400;

/// Anything that a name can lead to: a declaration, a parameter, a literal's key, or a signature
/// of a standard library.
#[derive(Clone, Copy)]
pub struct Entity<'a> {
    pub name: &'a str,
    pub kind: Kind,
    pub position: Position,
    pub declaration: Option<&'a Arc<Declaration>>,
    pub value: TermRef<'a>,
    /// These are as in [`Term::Item`].
    pub owner: TermRef<'a>,
    pub implements: TermRef<'a>,
    pub modifiers: Modifiers,
}

impl<'a> Entity<'a> {
    /// One that is no declaration.
    pub fn inline(name: &'a str, kind: Kind, value: TermRef<'a>) -> Entity<'a> {
        let (none, position, modifiers) =
            (value.to(TermId::NONE), Position::default(), Modifiers::empty());
        Entity {
            name,
            kind,
            position,
            declaration: None,
            value,
            owner: none,
            implements: none,
            modifiers,
        }
    }

    pub fn file(&self) -> FileId {
        self.value.source.file
    }

    pub fn language(&self) -> Language {
        self.value.language()
    }

    pub fn is_library(&self) -> bool {
        self.file() == LIBRARY
    }

    pub fn is(&self, other: &Entity<'_>) -> bool {
        (self.file(), self.position) == (other.file(), other.position) && self.name == other.name
    }

    pub fn has(&self, modifiers: Modifiers) -> bool {
        self.modifiers.intersects(modifiers)
    }

    pub fn container(&self) -> &'a str {
        self.declaration.map_or("", |it| &it.container)
    }

    pub fn qualified_name(&self) -> String {
        self.declaration
            .map_or(self.name.into(), |it| it.qualified_name(self.language().separator()))
    }

    /// Whether a function or a block lies around it.
    pub fn is_internal(&self) -> bool {
        self.declaration.is_some_and(|it| it.flags.contains(Flags::INTERNAL))
    }

    pub fn is_module(&self) -> bool {
        matches!(self.kind, Kind::Module | Kind::Namespace)
    }

    /// Whether it is a type. A variant of Rust is one too, so that it can have fields.
    pub fn is_type(&self) -> bool {
        self.kind.is_type() || (self.kind == Kind::Enumerator && self.value.class().is_some())
    }

    pub fn declared(&self) -> Option<Declared> {
        Some(Declared { file: self.file(), declaration: self.declaration?.clone() })
    }

    /// Whether a place in a language can mean it.
    pub fn fits(&self, space: Space, language: Language) -> bool {
        let kind = self.kind;
        let count = || self.value.class().map_or(0, |it| it.generics.len());
        let is_scope = self.is_type() || self.is_module();
        match (space, language) {
            _ if self.has(Modifiers::UNNAMED) => false,
            (Space::Any, _) | (_, Language::Python | Language::Go) => true,
            (Space::Macro, Language::Rust) => kind == Kind::Macro,
            (Space::Generic(wanted), _) => {
                is_scope && (self.is_library() || count() == wanted as usize)
            }
            (_, Language::CSharp) if self.is_type() && !self.is_library() && count() > 0 => false,
            (Space::Qualifier, _) if language.is_ecmascript() => true,
            (Space::Type, Language::JavaScript) => true,
            (Space::Type | Space::Qualifier | Space::Macro, _) => is_scope,
            (_, Language::Rust) => kind != Kind::Macro && (!is_scope || self.has(Modifiers::VALUE)),
            (Space::Call(_), Language::Java) => kind.is_callable(),
            (Space::Call(_), Language::CSharp) => !is_scope,
            (Space::Value, Language::Java | Language::Kotlin) => !kind.is_callable(),
            _ => !language.is_ecmascript() || !matches!(kind, Kind::Interface | Kind::Typedef),
        }
    }
}

impl<'a> Inference<'a> {
    /// What one file declares under a name.
    pub(super) fn entities(&self, file: FileId, name: &'a str) -> Entities<'a> {
        if let Some(known) = self.entities.borrow().get(&(file, name)) {
            return known;
        }
        let found = match (self.unit, self.lookup.unit) {
            (Some(source), Some(unit)) if source.file == file => {
                let items = &unit.analysis.bodies.terms.of_declarations;
                self.keep_all(self.lookup.own_declarations(name).iter().map(|&index| {
                    let declaration = Arc::new(unit.analysis.declarations[index].clone());
                    let item =
                        TermRef { source, id: items.get(index).copied().unwrap_or_default() };
                    self.entity(self.arena.declarations.alloc(declaration), item)
                }))
            }
            _ => {
                let stored = self.lookup.program.declarations(file, name).into_iter();
                self.keep_all(stored.map(|declaration| self.stored(Declared { file, declaration })))
            }
        };
        self.entities.borrow_mut().insert((file, name), found);
        found
    }

    fn stored(&self, Declared { file, declaration }: Declared) -> &'a Entity<'a> {
        let declaration = &*self.arena.declarations.alloc(declaration);
        let terms = declaration.detail.as_ref().map_or(&[][..], |it| &it.terms);
        let source = self.keep(Source { file, language: self.lookup.language(file), terms });
        self.entity(declaration, TermRef { source, id: TermId::ITEM })
    }

    fn entity(&self, declaration: &'a Arc<Declaration>, item: TermRef<'a>) -> &'a Entity<'a> {
        let mut entity = Entity {
            position: declaration.position,
            declaration: Some(declaration),
            ..Entity::inline(&declaration.name, declaration.kind, item.to(TermId::NONE))
        };
        if let &Term::Item { value, owner, implements, modifiers } = item.term() {
            (entity.value, entity.owner) = (item.to(value), item.to(owner));
            (entity.implements, entity.modifiers) = (item.to(implements), modifiers);
        }
        self.keep(entity)
    }

    pub(super) fn entity_at(
        &self,
        file: FileId,
        name: &'a str,
        position: Position,
    ) -> Option<&'a Entity<'a>> {
        let all = self.entities(file, name);
        all.get(all.partition_point(|it| it.position < position))
            .copied()
            .filter(|it| it.position == position)
    }

    pub(super) fn entity_of(&self, declared: &Declared) -> &'a Entity<'a> {
        let (name, position) =
            (self.keep_text(&declared.declaration.name), declared.declaration.position);
        self.entity_at(declared.file, name, position)
            .unwrap_or_else(|| self.stored(declared.clone()))
    }

    /// The entity of a [`Term::Property`] or a [`Term::Declared`].
    pub(super) fn listed(&self, at: TermRef<'a>, kind: Kind) -> Option<&'a Entity<'a>> {
        match at.term() {
            Term::Declared { name, position, .. } => {
                self.entity_at(at.source.file, name, *position)
            }
            &Term::Property { ref name, position, value, modifiers } => {
                let kind = match at.to(value).term() {
                    Term::Function(_) if kind == Kind::Field && at.source.file == LIBRARY => {
                        Kind::Method
                    }
                    Term::Alias { .. } => Kind::Typedef,
                    _ => kind,
                };
                Some(self.keep(Entity {
                    position,
                    modifiers,
                    ..Entity::inline(name, kind, at.to(value))
                }))
            }
            _ => None,
        }
    }

    /// What the files that pass a test declare under a name, in order of path, for a file that can
    /// refer to them.
    pub(super) fn declared_in(
        &self,
        from: FileId,
        name: &'a str,
        holds: impl Fn(FileId, &str) -> bool,
    ) -> Vec<&'a Entity<'a>> {
        let (from, all) = (self.lookup.program.file(from), self.lookup.declaring_files(name));
        let files = all.iter().filter(|(file, it)| {
            dialect::language_distance(from.language, it.language).is_some()
                && can_see(&from.path, &it.path)
                && holds(*file, &it.path)
        });
        files.flat_map(|&(file, _)| self.entities(file, name)).copied().collect()
    }

    /// What any file declares under a name, nearest first.
    pub(super) fn namesakes(&self, from: FileId, name: &'a str) -> Entities<'a> {
        self.memoized(&self.namesakes, (from, name), &[], || {
            let (path, all) = (self.lookup.path(from), self.lookup.declaring_files(name));
            let mut files: Vec<_> = all.iter().map(|(file, it)| (*file, &it.path)).collect();
            files.sort_by_cached_key(|&(file, other)| (file != from, distance(&path, other)));
            self.doubt_if(files.len() > MAX_NAMESAKE_FILES);
            let language = self.lookup.language(from);
            files.retain(|&(file, other)| {
                can_see(&path, other)
                    && dialect::language_distance(language, self.lookup.language(file)).is_some()
            });
            let nearest = files.into_iter().take(MAX_NAMESAKE_FILES);
            self.keep_all(nearest.flat_map(|(file, _)| self.entities(file, name)).copied())
        })
    }

    /// The meaning of some entities that are no members of an object. None if there are none.
    pub(super) fn found(
        &self,
        entities: impl IntoIterator<Item = &'a Entity<'a>>,
    ) -> Option<Meaning<'a>> {
        self.items(entities.into_iter().map(|entity| Item {
            entity,
            bindings: &[],
            is_unbound: false,
        }))
    }

    pub(super) fn items(&self, items: impl IntoIterator<Item = Item<'a>>) -> Option<Meaning<'a>> {
        Some(self.keep_all(items)).filter(|it| !it.is_empty()).map(Meaning::Items)
    }
}
