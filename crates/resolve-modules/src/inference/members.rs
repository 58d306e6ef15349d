//! Finds the members of types, through their bases.

use symtrail_facts::{Kind, Language, Modifiers, Space, Term, special};

use super::entities::Entity;
use super::evaluate::is_type_space;
use super::types::{Ancestor, Item, Meaning, THIS, TermRef, Ty};
use super::{Entities, Inference};
use crate::dialect;
use crate::paths::directory;

/// Classes that derive from each other in a lattice end here.
const MAX_ANCESTORS: usize = 200;

/// A name that is sought among members.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    /// The place that asks. Only its file and language matter.
    pub at: TermRef<'a>,
    pub name: &'a str,
    pub space: Space,
    /// Whether it is taken from a class, and not from an object.
    pub is_static: bool,
    /// The receiver, if the search has gone on into a part or a bound of it.
    pub this: Option<Ty<'a>>,
}

impl<'a> Query<'a> {
    pub fn new(at: TermRef<'a>, name: &'a str, space: Space) -> Query<'a> {
        Query { at, name, space, is_static: false, this: None }
    }
}

impl<'a> Inference<'a> {
    /// The type of a declared member. It never guesses.
    pub(super) fn type_of_member(
        &self,
        at: TermRef<'a>,
        receiver: Ty<'a>,
        name: &'a str,
        space: Space,
    ) -> Option<Ty<'a>> {
        self.attempt(|| {
            let found =
                self.member(receiver, Query::new(at, name, space)).filter(|it| it.is_found())?;
            Some(self.type_of_meaning(found, space, at.language()))
        })
    }

    /// None if the receiver is unknown, or is known and lacks the member.
    pub(super) fn member(&self, receiver: Ty<'a>, query: Query<'a>) -> Option<Meaning<'a>> {
        self.step(None, || {
            let inner = Query { this: query.this.or(Some(receiver)), ..query };
            match receiver {
                Ty::Unknown | Ty::Nothing => None,
                Ty::External(_, arguments) => Some(Meaning::Other(Ty::External("", arguments))),
                Ty::Module(module) => self.in_module(module, query),
                Ty::Meta(object) => self.in_class(*object, query),
                Ty::Super(object) => {
                    let ancestors = self.ancestors_of(query.at, *object);
                    self.in_ancestors(ancestors.get(1..)?, Query { this: Some(*object), ..query })
                }
                Ty::Union(members) => self.in_union(members, query),
                Ty::Intersection(members) => self.in_any(members, inner),
                Ty::Parameter(parameter) => self.in_any(&self.bounds(parameter), inner),
                Ty::Class(..) | Ty::Record(..) => {
                    self.in_ancestors(&self.ancestors_of(query.at, receiver), inner)
                }
                Ty::Tuple(_) | Ty::Text(_) | Ty::Function(_) | Ty::Predicate(_) => {
                    self.member(self.as_object(query.at, receiver), inner)
                }
            }
        })
    }

    fn in_class(&self, object: Ty<'a>, query: Query<'a>) -> Option<Meaning<'a>> {
        let companion = || {
            let Ty::Class(class, _) = object else { return None };
            Some(self.type_of(self.listed_members(class.value, special::COMPANION).first()?.value))
        };
        if let Some(companion) = companion() {
            let found = self.member(companion, query).filter(|it| it.is_found());
            if found.is_some() || query.name == "Companion" {
                let named =
                    self.member(object, query).filter(|it| found.is_none() && it.is_found());
                return found.or(named).or(Some(Meaning::Other(companion)));
            }
        }
        self.member(object, Query { is_static: true, ..query })
    }

    /// The class that has the members of a tuple, a string literal or a function.
    pub(super) fn as_object(&self, at: TermRef<'a>, ty: Ty<'a>) -> Ty<'a> {
        match ty {
            Ty::Tuple(elements) => {
                self.builtin(at, "%tuple", self.keep_all([self.union(elements.iter().copied())]))
            }
            Ty::Text(tag) if tag.starts_with('\n') => self.builtin(at, "Boolean", &[]),
            Ty::Text(_) => self.builtin(at, "%string", &[]),
            Ty::Function(_) => self.builtin(at, "%function", &[]),
            Ty::Predicate(_) => Ty::EXTERNAL,
            _ => ty,
        }
    }

    fn in_any(&self, types: &[Ty<'a>], query: Query<'a>) -> Option<Meaning<'a>> {
        let mut external = None;
        for &ty in types {
            match self.attempt(|| self.member(ty, query)) {
                Some(found) if found.is_found() => return Some(found),
                other => external = external.or(other),
            }
        }
        external
    }

    /// Each alternative may have a member of its own, and then any of them may be meant.
    fn in_union(&self, members: &[Ty<'a>], query: Query<'a>) -> Option<Meaning<'a>> {
        let (mut items, mut other, mut is_open): (Vec<Item<'a>>, _, _) = (Vec::new(), None, false);
        for &ty in members {
            is_open |= ty.is_unknown();
            match self.member(ty, query) {
                Some(Meaning::Items(found)) => items.extend(self.narrowed_to_one(found, query)),
                found => other = other.or(found),
            }
        }
        items.sort_by_key(|it| it.entity.is_library());
        let is_one = items
            .iter()
            .all(|it| it.entity.is(items[0].entity) || it.entity.has(Modifiers::OVERLOAD));
        self.doubt_if(
            is_open
                || !is_one
                || (other.is_some() && !items.is_empty() && !query.at.language().is_ecmascript()),
        );
        self.items(items).or(other)
    }

    /// The members that a type without a name lists under a name, or a class apart from its body.
    pub(super) fn listed_members(&self, class: TermRef<'a>, name: &str) -> Vec<&'a Entity<'a>> {
        let members =
            class.class().map_or(&[][..], |it| &it.members).iter().map(|&id| class.to(id));
        let is_it = |it: &TermRef<'a>| matches!(it.term(), Term::Property { name: own, .. } | Term::Declared { name: own, .. } if own == name);
        members.filter(is_it).filter_map(|it| self.listed(it, Kind::Field)).collect()
    }

    /// What a class itself has under a name.
    pub(super) fn own_members(&self, class: &'a Entity<'a>, name: &'a str) -> Entities<'a> {
        self.memoized(&self.own_members, (class as *const _, name), &[], || {
            let mut found = self.listed_members(class.value, name);
            let Some(declaration) = class.declaration.filter(|_| !name.starts_with('%')) else {
                return self.keep_all(found);
            };
            let (container, language) = (class.qualified_name(), class.language());
            // Blocks may each declare a class of one name.
            let is_enclosed = (class.is_internal()
                || language == Language::CSharp
                || language == Language::Python)
                && class.kind.is_type();
            let is_inside = |it: &&'a Entity<'a>| {
                it.container() == container
                    && !it.has(Modifiers::NESTED)
                    && (language != Language::Rust || !it.has(Modifiers::EXTENSION))
                    && (!is_enclosed
                        || it
                            .declaration
                            .is_some_and(|it| declaration.span.contains(it.span.start)))
                    && (class.kind.is_type() || !it.is_internal() || it.kind == Kind::Method)
            };
            if found.is_empty() {
                found.extend(self.entities(class.file(), name).iter().copied().filter(is_inside));
            }
            if language == Language::Go && found.is_empty() {
                let path = self.lookup.path(class.file());
                let package =
                    self.declared_in(class.file(), name, |_, it| directory(it) == directory(&path));
                found = self.for_platform(package.into_iter().filter(is_inside).collect());
            } else if language == Language::Rust {
                found.extend(self.impl_items(class, name));
            }
            self.keep_all(found)
        })
    }

    fn in_ancestors(&self, ancestors: &[Ancestor<'a>], query: Query<'a>) -> Option<Meaning<'a>> {
        let language = query.at.language();
        let gathers = dialect::has_overloads(language) && matches!(query.space, Space::Call(_));
        let (mut items, mut external): (Vec<Item<'a>>, _) = (Vec::new(), None);
        for ancestor in ancestors {
            let own = self.in_one_type(ancestor.ty, query);
            if own.is_empty() {
                match ancestor.ty {
                    Ty::Class(class, arguments) if class.is_library() => {
                        external = external.or(Some(Meaning::Other(Ty::External("", arguments))));
                    }
                    Ty::Class(..) | Ty::Record(..) => {}
                    _ if !items.is_empty() => {}
                    other => match self.attempt(|| self.member(other, query)) {
                        Some(found) if found.is_found() => return Some(found),
                        found => external = external.or(found),
                    },
                }
                continue;
            }
            // Python takes an attribute's type from the first class that declares one.
            let is_assigned =
                |it: &Item<'a>| language == Language::Python && it.entity.has(Modifiers::INFERRED);
            if gathers {
                items.extend(own);
            } else if !own.iter().all(is_assigned) {
                return self.items(if items.is_empty() || !own[0].entity.is_library() {
                    own
                } else {
                    items
                });
            } else if items.is_empty() {
                items = own;
            }
        }
        // A base outside the index may have the overload that a call means.
        if gathers
            && !items.is_empty()
            && ancestors.iter().any(|it| matches!(it.ty, Ty::External(..)))
        {
            items.push(Item {
                entity: self.external_member(query),
                bindings: &[],
                is_unbound: false,
            });
        }
        self.items(items).or_else(|| self.accessor(ancestors, query)).or(external)
    }

    fn in_one_type(&self, ty: Ty<'a>, query: Query<'a>) -> Vec<Item<'a>> {
        let mut entities = match ty {
            Ty::Class(class, _) => self.own_members(class, query.name).to_vec(),
            Ty::Record(record, _) => self.listed_members(record, query.name),
            _ => return Vec::new(),
        };
        let language = query.at.language();
        let is_special = query.name.starts_with('%');
        entities.retain(|it| {
            // Rust keeps fields and methods apart, and takes the rest only from a type.
            let is_field = it.kind == Kind::Field;
            let suits_rust = is_special
                || is_type_space(query.space)
                || match query.space {
                    _ if query.is_static => !is_field || it.is_library(),
                    Space::Call(_) => it.kind.is_callable(),
                    _ => is_field,
                };
            (is_special || it.fits(query.space, language))
                && (language != Language::Rust || suits_rust)
                && (language != Language::Kotlin || !it.has(Modifiers::EXTENSION))
        });
        let matches_place = |it: &&Entity<'a>| it.has(Modifiers::STATIC) == query.is_static;
        if language.is_ecmascript() && entities.iter().any(matches_place) {
            entities.retain(matches_place);
        }
        if entities.is_empty() {
            return Vec::new();
        }
        let this = query.this.map(|this| (THIS, this));
        let bindings = self.keep_all(this.into_iter().chain(self.bindings_of(ty).iter().copied()));
        let item = |entity: &'a Entity<'a>| match entity.has(Modifiers::EXTENSION) {
            true if language != Language::CSharp => self.extend(entity, ty, query),
            is_extension => {
                Some(Item { entity, bindings, is_unbound: query.is_static || is_extension })
            }
        };
        let mut items: Vec<_> = entities.into_iter().filter_map(item).collect();
        // A method of the type itself comes before those of its traits.
        if items.iter().any(|it| !it.entity.implements.id.is_some()) {
            items.retain(|it| !it.entity.implements.id.is_some());
        }
        items
    }

    /// The member that a name stands for by a convention: the field of an accessor that Lombok or
    /// a record makes, or the accessor that Kotlin shows as a property and Java the other way round.
    fn accessor(&self, ancestors: &[Ancestor<'a>], query: Query<'a>) -> Option<Meaning<'a>> {
        if !matches!(query.at.language(), Language::Java | Language::Kotlin)
            || query.name.starts_with('%')
        {
            return None;
        }
        let find = |name: &str, space| {
            let query = Query { name: self.keep_text(name), space, ..query };
            ancestors.iter().find_map(|it| self.in_one_type(it.ty, query).into_iter().next())
        };
        let Space::Call(_) = query.space else {
            let getter = find(&format!("get{}", dialect::capitalised(query.name)), Space::Any);
            let getter = getter
                .or_else(|| find(query.name, Space::Any).filter(|_| query.name.starts_with("is")));
            let is_of_java = |it: &Item<'a>| {
                it.entity.language() == Language::Java && query.at.language() == Language::Kotlin
            };
            return self.items(getter.filter(|it| is_of_java(it) && query.space == Space::Value));
        };
        let field = dialect::accessed_field(query.name).and_then(|name| find(&name, Space::Value));
        let field = field.or_else(|| find(query.name, Space::Value));
        self.items(field.filter(|it| {
            it.entity.has(Modifiers::ACCESSORS) || it.entity.language() == Language::Kotlin
        }))
    }

    pub(super) fn direct_bases(&self, class: &'a Entity<'a>) -> Vec<Ty<'a>> {
        let bases = class.value.class().map_or(&[][..], |it| &it.bases);
        bases.iter().map(|&id| self.type_of(class.value.to(id))).collect()
    }

    /// A type and all that lends it members, in the order in which they are searched.
    pub(super) fn ancestors_of(&self, at: TermRef<'a>, ty: Ty<'a>) -> Vec<Ancestor<'a>> {
        let mut all = vec![Ancestor { ty, depth: 0 }];
        let inherited = match ty {
            Ty::Class(class, _) => self.memoized(&self.ancestors, class as *const _, &[], || {
                let mut bases = self.other_parts(class);
                bases.extend(self.direct_bases(class));
                bases.extend(self.implied_bases(class));
                self.keep_all(self.linearize(class.value, bases))
            }),
            Ty::Record(record, _) => {
                self.step(&[][..], || {
                    let bases = record.class().map_or(&[][..], |it| &it.bases);
                    self.keep_all(self.linearize(
                        at,
                        bases.iter().map(|&id| self.type_of(record.to(id))).collect(),
                    ))
                })
            }
            _ => &[],
        };
        let bindings = if inherited.is_empty() { &[] } else { self.bindings_of(ty) };
        for &Ancestor { ty: written, depth } in inherited {
            let ty = self.substitute(written, bindings);
            if matches!(written, Ty::Parameter(_)) {
                let more = self.step(Vec::new(), || self.ancestors_of(at, ty));
                all.extend(more.into_iter().map(|it| Ancestor { depth: it.depth + depth, ..it }));
            } else {
                all.push(Ancestor { ty, depth });
            }
        }
        all.truncate(MAX_ANCESTORS);
        all
    }

    /// Merges the ancestors of some bases so that each comes after all that derive from it. This is
    /// Python's C3 order, and it suits the other languages too. Go goes by depth alone.
    fn linearize(&self, at: TermRef<'a>, bases: Vec<Ty<'a>>) -> Vec<Ancestor<'a>> {
        let mut lists: Vec<_> = bases.into_iter().map(|base| self.ancestors_of(at, base)).collect();
        let mut merged = Vec::new();
        while merged.len() < MAX_ANCESTORS {
            lists.retain(|list| !list.is_empty());
            let is_same = |a: &Ancestor<'a>, b: &Ancestor<'a>| {
                a.ty.has_head_of(b.ty)
                    && !matches!(a.ty, Ty::Union(_) | Ty::Intersection(_) | Ty::Record(..))
            };
            let is_free = |head: &Ancestor<'a>| {
                lists.iter().all(|it| it[1..].iter().all(|it| !is_same(it, head)))
            };
            let mut heads = lists.iter().map(|list| list[0]);
            let Some(next) = heads.clone().find(is_free).or(heads.next()) else { break };
            let first = lists.iter().position(|it| {
                std::ptr::eq(it[0].ty.parts(), next.ty.parts()) && it[0].ty.has_head_of(next.ty)
            });
            lists[first.unwrap_or(0)].remove(0);
            lists.iter_mut().for_each(|list| list.retain(|it| !is_same(it, &next)));
            merged.push(Ancestor { depth: next.depth + 1, ..next });
        }
        if at.language() == Language::Go {
            merged.sort_by_key(|it| it.depth);
        }
        merged
    }

    /// The other declarations that add to a class: the parts of a partial class in C#, and merged
    /// interfaces in TypeScript. Only the first part has them, so that parts form no cycle.
    fn other_parts(&self, class: &'a Entity<'a>) -> Vec<Ty<'a>> {
        let arguments = self.arguments_of(class, &[]);
        let parts = self.parts_of(class);
        let later = parts.iter().skip(1).filter(|_| parts[0].is(class));
        later.map(|&part| Ty::Class(part, arguments)).collect()
    }

    pub(super) fn parts_of(&self, class: &'a Entity<'a>) -> Entities<'a> {
        self.memoized(&self.own_members, (class as *const _, "%parts"), &[], || {
            self.keep_all(self.find_parts(class))
        })
    }

    fn find_parts(&self, class: &'a Entity<'a>) -> Vec<&'a Entity<'a>> {
        let mut parts = match class.language() {
            _ if class.is_library() || class.is_internal() || !class.kind.is_record() => {
                return Vec::new();
            }
            Language::CSharp if class.has(Modifiers::PARTIAL) => {
                let path = self.lookup.path(class.file());
                self.declared_in(class.file(), class.name, |_, it| {
                    crate::paths::is_same_project(it, &path)
                })
            }
            language if language.is_ecmascript() => {
                self.entities(class.file(), class.name).to_vec()
            }
            _ => return Vec::new(),
        };
        let count = |it: &Entity<'a>| it.value.class().map(|it| it.generics.len());
        parts.retain(|it| {
            it.container() == class.container()
                && it.kind.is_record()
                && count(it) == count(class)
                && !it.is_internal()
        });
        parts
    }

    /// The type arguments with which a type derives from a class, if it does.
    pub(super) fn upcast(
        &self,
        at: TermRef<'a>,
        ty: Ty<'a>,
        base: &'a Entity<'a>,
    ) -> Option<&'a [Ty<'a>]> {
        let arguments = |ty| match ty {
            Ty::Class(class, arguments) if class.is(base) => {
                Some(self.arguments_of(class, arguments))
            }
            _ => None,
        };
        let any = |types: &[Ty<'a>]| {
            self.step(None, || types.iter().find_map(|&it| self.upcast(at, it, base)))
        };
        match self.as_object(at, ty) {
            Ty::Parameter(parameter) => any(&self.bounds(parameter)),
            Ty::Intersection(members) => any(members),
            ty => arguments(ty)
                .or_else(|| self.ancestors_of(at, ty).into_iter().find_map(|it| arguments(it.ty))),
        }
    }
}
