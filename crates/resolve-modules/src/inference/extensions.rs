//! Members that are declared outside their types: Rust's `impl` blocks and traits, and the
//! extensions of C# and Kotlin.

use symtrail_facts::{FileId, Import, ImportKind, Kind, Language, Modifiers, Space};

use super::Inference;
use super::compatibility::Fit;
use super::entities::Entity;
use super::members::Query;
use super::types::{Item, Meaning, Module, THIS, TermRef, Ty};
use crate::lookup::split_last;

impl<'a> Inference<'a> {
    /// An extension as a member of a receiver. None if it extends another type.
    pub(super) fn extend(
        &self,
        entity: &'a Entity<'a>,
        receiver: Ty<'a>,
        query: Query<'a>,
    ) -> Option<Item<'a>> {
        let owner = self.type_of(entity.owner);
        let differs = |(a, b): (&Ty<'a>, &Ty<'a>)| match (*a, *b) {
            (Ty::Class(a, _), Ty::Class(b, _)) => !a.is(b) && !a.is_library() && !b.is_library(),
            _ => false,
        };
        if query.at.language() == Language::Rust
            && owner.parts().iter().zip(receiver.parts()).any(differs)
        {
            return None;
        }
        // A block in a macro's definition is for each of the types that the macro is called with.
        let mut inferred =
            Vec::from_iter(matches!(owner, Ty::Union(_)).then_some((THIS, receiver)));
        // `Type::new` leaves the arguments of the type to be inferred from the call.
        if !(query.is_static && matches!(receiver, Ty::Class(_, []))) {
            self.unify(query.at, owner, receiver, &mut inferred);
        }
        Some(Item { entity, bindings: self.keep_all(inferred), is_unbound: query.is_static })
    }

    /// The items of one name in the `impl` blocks for a type of Rust.
    pub(super) fn impl_items(&self, class: &'a Entity<'a>, name: &'a str) -> Vec<&'a Entity<'a>> {
        let mentioning = self.lookup.program.mentioning(class.name);
        let is_own =
            |file: FileId| file == class.file() || self.unit.is_some_and(|it| it.file == file);
        let from = self.unit.map_or(class.file(), |it| it.file);
        let mut found =
            self.declared_in(from, name, |file, _| is_own(file) || mentioning.contains(file.0));
        found.retain(|it| {
            it.has(Modifiers::EXTENSION)
                && it
                    .container()
                    .rsplit("::")
                    .next()
                    .is_some_and(|it| it == class.name || it.starts_with('$'))
                && self.attempt(|| self.names_class(it.owner, class).then_some(())).is_some()
        });
        found
    }

    fn names_class(&self, owner: TermRef<'a>, class: &'a Entity<'a>) -> bool {
        let is_it = |it: &Ty<'a>| matches!(it, Ty::Class(own, _) if own.is(class) || own.is(self.signatures_for(class)));
        self.type_of(owner).alternatives().iter().any(is_it)
    }

    /// What a type of Rust gets from the traits that the language knows: the members of its `Deref`
    /// target, and those of an iterator over its `Item`.
    pub(super) fn implied_bases(&self, class: &'a Entity<'a>) -> Vec<Ty<'a>> {
        if class.language() != Language::Rust
            || !matches!(class.kind, Kind::Struct | Kind::Enum)
            || class.is_library()
        {
            return Vec::new();
        }
        let (at, own) = (class.value, Ty::Class(class, &[]));
        let associated = |name| {
            let entity = *self.own_members(class, name).first()?;
            let item = self.extend(entity, own, Query::new(at, name, Space::Type))?;
            Some((self.type_of(entity.implements), self.instantiate(item, &[])))
        };
        let iterator = associated("Item").and_then(|(implemented, item)| {
            Some(self.builtin(at, implemented.library_name()?, self.keep_all([item])))
        });
        iterator.into_iter().chain(associated("Target").map(|(_, target)| target)).collect()
    }

    /// A member that the receiver does not have itself, and that is visible in a scope.
    pub(super) fn extension(
        &self,
        receiver: Ty<'a>,
        scope: TermRef<'a>,
        query: Query<'a>,
    ) -> Option<Meaning<'a>> {
        if matches!(receiver, Ty::Unknown | Ty::Nothing | Ty::Module(Module::File(..))) {
            return None;
        }
        match query.at.language() {
            Language::Rust
                if query.space != Space::Value
                    || matches!(receiver, Ty::Meta(_) | Ty::Module(_)) =>
            {
                self.trait_member(receiver, scope, query)
            }
            Language::CSharp if matches!(query.space, Space::Call(_)) => {
                let all = self.namesakes(scope.source.file, query.name).iter().copied();
                let is_visible = |it: &&Entity<'a>| {
                    it.has(Modifiers::EXTENSION)
                        && self.sees_namespace(scope, split_last(it.container(), ".").0)
                };
                self.most_specific(all.filter(is_visible).collect(), receiver, query)
            }
            Language::Kotlin => self
                .visible_extensions(scope, query)
                .find_map(|it| self.most_specific(it, receiver, query)),
            _ => None,
        }
    }

    /// The extensions that take a receiver, with those for the nearest type first.
    fn most_specific(
        &self,
        extensions: Vec<&'a Entity<'a>>,
        receiver: Ty<'a>,
        query: Query<'a>,
    ) -> Option<Meaning<'a>> {
        let receiver = if let Ty::Meta(object) = receiver { *object } else { receiver };
        let rank =
            |entity: &'a Entity<'a>| match self.fit(query.at, self.type_of(entity.owner), receiver)
            {
                Fit::Yes(cost) => Some((cost, entity)),
                Fit::Maybe => Some((u32::MAX, entity)),
                Fit::No => None,
            };
        let mut ranked: Vec<_> = extensions.into_iter().filter_map(rank).collect();
        ranked.sort_by_key(|it| it.0);
        if ranked.first().is_some_and(|it| it.0 < u32::MAX) {
            ranked.retain(|it| it.0 < u32::MAX);
        }
        // An external receiver may have a member of that name itself.
        self.doubt_if(
            ranked.first().is_some_and(|it| it.0 == u32::MAX)
                && self.is_common(query.at, query.name),
        );
        self.items(ranked.into_iter().filter_map(|(_, it)| self.extend(it, receiver, query)))
    }

    /// A method that a trait in scope gives to a type: by an `impl` for a library's type or for all
    /// types, or as a default.
    fn trait_member(
        &self,
        receiver: Ty<'a>,
        scope: TermRef<'a>,
        query: Query<'a>,
    ) -> Option<Meaning<'a>> {
        let (object, is_static) =
            if let Ty::Meta(object) = receiver { (*object, true) } else { (receiver, false) };
        let (object, is_static) = match object {
            Ty::Module(Module::Path(_, path)) => {
                (Ty::External(path.rsplit(':').next()?, &[]), true)
            }
            _ => (object, is_static),
        };
        let query = Query { is_static, ..query };
        let all = self.isolated(|| self.namesakes(scope.source.file, query.name)).0;
        let class_of = |at| match self.isolated(|| self.type_of(at)).0 {
            Ty::Class(class, _) if class.kind == Kind::Interface && !class.is_library() => {
                Some(class)
            }
            _ => None,
        };
        let is_in_scope = |class: &'a Entity<'a>| {
            let found = self.isolated(|| self.name(scope, class.name, Space::Type)).0;
            let is_unnamed = |it: &Import| matches!(&it.kind, ImportKind::Member { name, local } if name == class.name && local == "_");
            found.items().iter().any(|it| it.entity.is(class))
                || self.lookup.imports(scope.source.file).iter().any(is_unnamed)
        };
        let is_of_trait = |it: &&'a Entity<'a>| {
            !it.has(Modifiers::EXTENSION) && it.fits(query.space, Language::Rust)
        };
        let declared = all
            .iter()
            .copied()
            .filter(is_of_trait)
            .filter_map(|it| Some((it, class_of(it.owner)?)));
        let (method, class) = { declared }.find(|(_, class)| is_in_scope(class))?;

        let ancestors = self.ancestors_of(query.at, self.as_object(query.at, object));
        let implementations =
            all.iter().copied().filter(|it| class_of(it.implements).is_some_and(|it| it.is(class)));
        let (mut exact, mut blanket) = (None, None);
        for entity in implementations {
            match self.isolated(|| self.type_of(entity.owner)).0 {
                Ty::Parameter(limit)
                    if self
                        .bounds(limit)
                        .iter()
                        .all(|it| !matches!(it, Ty::Class(it, _) if it.is(class))) =>
                {
                    blanket = blanket.or(Some(entity));
                }
                Ty::Parameter(_) => {}
                owner
                    if ancestors.iter().any(|it| {
                        owner.alternatives().iter().any(|&owner| it.ty.has_head_of(owner))
                    }) =>
                {
                    exact = exact.or(Some(entity))
                }
                _ => {}
            }
        }
        let is_own = matches!(object, Ty::Class(class, _) if !class.is_library());
        if let Some(entity) = exact {
            return self.items(self.extend(entity, object, query));
        } else if matches!(receiver, Ty::Module(_))
            || !is_own && self.is_common(query.at, query.name)
        {
            return None;
        } else if let Some(entity) = blanket {
            return self.items(self.extend(entity, object, query));
        }
        self.doubt_if(!is_own);
        self.items([Item {
            entity: method,
            bindings: self.keep_all([(THIS, object)]),
            is_unbound: is_static,
        }])
    }
}
