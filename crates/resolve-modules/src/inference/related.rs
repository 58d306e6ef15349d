//! The bases of classes and methods, what derives from them, and the classes of variables.
//!
//! In Rust the bases of a type are the traits that it implements. In Go they are what it embeds and
//! the interfaces that it satisfies.

use itertools::Itertools;
use symtrail_facts::{Declared, FileId, Kind, Language, Modifiers, Relation, Space, Term};

use super::Inference;
use super::entities::Entity;
use super::members::Query;
use super::types::Ty;
use crate::dialect;
use crate::paths::directory;

type Entities<'a> = Vec<&'a Entity<'a>>;

/// The class of a type. A list or an option of something leads to that.
fn class_in<'a>(ty: Ty<'a>, depth: u32) -> Option<&'a Entity<'a>> {
    match ty {
        Ty::Class(class, _) if !class.is_library() => Some(class),
        _ if depth > 4 => None,
        _ => ty.parts().iter().find_map(|&it| class_in(it, depth + 1)),
    }
}

impl<'a> Inference<'a> {
    pub fn class_at(&self, occurrence: usize) -> Option<Declared> {
        let (ty, _) = self.type_of_occurrence(occurrence)?;
        class_in(self.question(|| self.as_enum(ty)).0, 0)?.declared()
    }

    pub fn related(&self, declared: &Declared, relation: Relation) -> Vec<Declared> {
        let entity = self.entity_of(declared);
        let mut found = match (relation, entity.is_type()) {
            (Relation::Type, _) => Vec::from_iter(self.ask(|| match self.type_of(entity.value) {
                Ty::Function(&[only]) => class_in(self.result_of(only), 0),
                ty => class_in(ty, 0),
            })),
            (Relation::Bases, true) => self.base_classes(entity),
            (Relation::Bases, false) => self.ask(|| self.overridden(entity)),
            (Relation::Derived, true) => self.derived_classes(entity),
            (Relation::Derived, false) => self.overriders(entity),
        };
        found.retain(|it| it.declaration.is_some() && !it.is(entity));
        if relation == Relation::Derived {
            found.sort_by_cached_key(|it| (self.lookup.path(it.file()), it.position));
        }
        found
            .into_iter()
            .unique_by(|it| (it.file(), it.position))
            .filter_map(Entity::declared)
            .collect()
    }

    /// Each candidate is tested with a budget of its own.
    fn ask<T: Default>(&self, work: impl FnOnce() -> T) -> T {
        if self.lookup.program.is_interrupted() { T::default() } else { self.question(work).0 }
    }

    fn class_of(&self, ty: Ty<'a>) -> Option<&'a Entity<'a>> {
        if let Ty::Class(class, _) = ty { Some(class) } else { None }
    }

    fn written_bases(&self, class: &'a Entity<'a>) -> Entities<'a> {
        let parts =
            Some(self.parts_of(class).to_vec()).filter(|it| !it.is_empty()).unwrap_or(vec![class]);
        let bases = parts.into_iter().flat_map(|part| self.direct_bases(part));
        let flat = |ty: Ty<'a>| {
            if let Ty::Intersection(members) = ty { members.to_vec() } else { vec![ty] }
        };
        bases.flat_map(flat).filter_map(|it| self.class_of(it)).collect()
    }

    /// What passes a test in the files of its language that mention a class.
    fn near(
        &self,
        class: &'a Entity<'a>,
        test: impl Fn(&symtrail_facts::Declaration) -> bool,
    ) -> Entities<'a> {
        let files = self.lookup.program.mentioning(class.name);
        let is_of_language = |&file: &FileId| {
            dialect::language_distance(self.lookup.language(file), class.language()).is_some()
        };
        let files = files
            .iter()
            .map(FileId)
            .filter(is_of_language)
            .sorted_by_key(|&it| self.lookup.path(it));
        let files = files.take_while(|_| !self.lookup.program.is_interrupted());
        let outline = |file| {
            self.lookup
                .program
                .outline(file)
                .into_iter()
                .map(move |declaration| Declared { file, declaration })
        };
        files
            .flat_map(outline)
            .filter(|it| test(&it.declaration))
            .map(|it| self.entity_of(&it))
            .collect()
    }

    /// The types and traits of the `impl` blocks that mention a class. A block is known by its items.
    fn implementations(&self, class: &'a Entity<'a>) -> Vec<[&'a Entity<'a>; 2]> {
        let has_trait = |it: &symtrail_facts::Declaration| {
            let item = it.detail.as_ref().and_then(|it| it.terms.get(1));
            matches!(item, Some(Term::Item { implements, .. }) if implements.is_some())
        };
        let both = |it: &Entity<'a>| {
            Some([
                self.class_of(self.type_of(it.owner))?,
                self.class_of(self.type_of(it.implements))?,
            ])
        };
        self.near(class, has_trait).into_iter().filter_map(|it| self.ask(|| both(it))).collect()
    }

    fn base_classes(&self, class: &'a Entity<'a>) -> Entities<'a> {
        let mut found = self.ask(|| self.written_bases(class));
        match class.language() {
            Language::Rust => found.extend(
                self.implementations(class)
                    .into_iter()
                    .filter(|it| it[0].is(class))
                    .map(|it| it[1]),
            ),
            Language::Go if class.kind != Kind::Interface => {
                let path = self.lookup.path(class.file());
                let is_method = |it: &symtrail_facts::Declaration| {
                    it.kind == Kind::Method && it.container == class.qualified_name()
                };
                let methods = self
                    .near(class, is_method)
                    .into_iter()
                    .filter(|it| directory(&self.lookup.path(it.file())) == directory(&path));
                let declared = methods.flat_map(|it| self.ask(|| self.overridden(it)));
                found.extend(declared.filter_map(|it| self.ask(|| self.owner_of(it))));
            }
            _ => {}
        }
        found
    }

    fn derived_classes(&self, base: &'a Entity<'a>) -> Entities<'a> {
        let mut found = self.near(base, |it| it.kind.is_type() && it.kind != Kind::Typedef);
        found.retain(|it| {
            self.ask(|| self.written_bases(it))
                .iter()
                .any(|it| it.is(base) || self.parts_of(base).iter().any(|part| part.is(it)))
        });
        match base.language() {
            Language::Rust => found.extend(
                self.implementations(base).into_iter().filter(|it| it[1].is(base)).map(|it| it[0]),
            ),
            Language::Go if base.kind == Kind::Interface => {
                // A type that satisfies it has each of its methods, so the rarest one finds them all.
                let methods = self.ask(|| self.required_methods(base));
                let rarest = methods
                    .iter()
                    .min_by_key(|it| self.lookup.program.declarers(it.name).all.len());
                let candidates = rarest.into_iter().flat_map(|it| self.all_named(it));
                let classes = candidates.filter_map(|it| self.ask(|| self.owner_of(it)));
                found.extend(classes.filter(|it| {
                    it.kind != Kind::Interface && self.ask(|| self.satisfies(it, base))
                }));
            }
            _ => {}
        }
        found
    }

    /// The class that has a member. A method of Go's interfaces has it as its container.
    fn owner_of(&self, member: &'a Entity<'a>) -> Option<&'a Entity<'a>> {
        self.class_of(self.type_of(member.owner)).or_else(|| {
            let (outer, name) =
                crate::lookup::split_last(member.container(), member.language().separator());
            let mut classes = self.entities(member.file(), name).iter().copied();
            classes.find(|it| {
                it.container() == outer && it.is_type() && !member.has(Modifiers::NESTED)
            })
        })
    }

    /// All members with a method's name, in any file that could override it or be overridden.
    fn all_named(&self, method: &'a Entity<'a>) -> Entities<'a> {
        let files = self.lookup.declaring_files(method.name);
        let files = files
            .iter()
            .filter(|(_, it)| dialect::language_distance(method.language(), it.language).is_some());
        let files = files.take_while(|_| !self.lookup.program.is_interrupted());
        files
            .flat_map(|&(file, _)| self.entities(file, method.name))
            .copied()
            .filter(|it| dialect::is_member(it.kind))
            .collect()
    }

    /// The members of the same name in all ancestors of a method's class, nearest first.
    fn overridden(&self, method: &'a Entity<'a>) -> Entities<'a> {
        let at = method.value;
        if method.language() == Language::Go {
            let Some(class) = self.owner_of(method).filter(|it| it.kind != Kind::Interface) else {
                return Vec::new();
            };
            let mut declared = self.all_named(method);
            declared.retain(|it| !it.has(Modifiers::EXTENSION) && it.kind == Kind::Method);
            declared.retain(|it| {
                self.owner_of(it).is_some_and(|interface| self.satisfies(class, interface))
            });
            return declared;
        }
        let ancestors = match method.language() {
            Language::Rust => self.ancestors_of(at, self.type_of(method.implements)),
            _ if method.has(Modifiers::STATIC | Modifiers::EXTENSION) => return Vec::new(),
            _ => self.ancestors_of(at, self.type_of(method.owner)).split_off(1),
        };
        let mut found = Vec::new();
        for ancestor in ancestors {
            let Ty::Class(class, _) = ancestor.ty else { continue };
            let is_alike = |it: &&Entity<'a>| {
                it.container() != method.container()
                    && !it.has(Modifiers::UNNAMED | Modifiers::STATIC | Modifiers::EXTENSION)
                    && (it.kind.is_callable()
                        || method.kind.is_callable()
                        || it.kind == Kind::Property
                        || it.language() == Language::Kotlin)
                    && (!dialect::has_overloads(method.language())
                        || self.has_parameters_of(method, it, ancestor.ty))
            };
            found.extend(self.own_members(class, method.name).iter().copied().filter(is_alike));
        }
        found
    }

    /// Whether a method has the parameters that another has as a member of a type.
    fn has_parameters_of(&self, method: &Entity<'a>, other: &Entity<'a>, owner: Ty<'a>) -> bool {
        let types =
            (self.type_of(method.value), self.evaluate(other.value, self.bindings_of(owner)));
        let (Ty::Function(&[own]), Ty::Function(&[other])) = types else {
            return !method.kind.is_callable();
        };
        let is_alike = |index| match (self.parameter(own, index), self.parameter(other, index)) {
            (Ty::Unknown | Ty::Parameter(_), _) | (_, Ty::Unknown | Ty::Parameter(_)) => true,
            (Ty::Function(_), Ty::Function(_)) | (Ty::Record(..), Ty::Record(..)) => true,
            (a, b) => a.has_head_of(b) || own.at.language() != other.at.language(),
        };
        let count = own.function.parameters.len();
        count == other.function.parameters.len() && (0..count).all(is_alike)
    }

    fn overriders(&self, method: &'a Entity<'a>) -> Entities<'a> {
        let mut found = self.all_named(method);
        if method.language() == Language::Go {
            let interface =
                self.ask(|| self.owner_of(method)).filter(|it| it.kind == Kind::Interface);
            let satisfies = |it| {
                interface
                    .zip(self.owner_of(it))
                    .is_some_and(|(interface, class)| self.satisfies(class, interface))
            };
            found.retain(|&it| it.has(Modifiers::EXTENSION) && self.ask(|| satisfies(it)));
        } else {
            found.retain(|it| self.ask(|| self.overridden(it)).iter().any(|it| it.is(method)));
        }
        found
    }

    /// The methods of an interface of Go, with those of the interfaces that it embeds.
    fn required_methods(&self, interface: &'a Entity<'a>) -> Entities<'a> {
        let ancestors = self.ancestors_of(interface.value, Ty::Class(interface, &[]));
        let classes = ancestors.into_iter().filter_map(|it| self.class_of(it.ty));
        let listed = |class: &'a Entity<'a>| {
            let members = class.value.class().map_or(&[][..], |it| &it.members).iter();
            members.filter_map(move |&id| self.listed(class.value.to(id), Kind::Method))
        };
        classes.flat_map(listed).filter(|it| it.declaration.is_some()).collect()
    }

    fn satisfies(&self, class: &'a Entity<'a>, interface: &'a Entity<'a>) -> bool {
        let (object, required) = (Ty::Class(class, &[]), self.required_methods(interface));
        let has = |method: &&'a Entity<'a>| match self
            .member(object, Query::new(class.value, method.name, Space::Any))
        {
            Some(super::types::Meaning::Items([own, ..])) => {
                own.entity.kind == Kind::Method
                    && self.has_parameters_of(own.entity, method, Ty::Unknown)
            }
            // An embedded type from outside the index may have it.
            other => other.is_some(),
        };
        interface.kind == Kind::Interface && !required.is_empty() && required.iter().all(has)
    }
}
