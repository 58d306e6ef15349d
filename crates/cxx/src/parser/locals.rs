//! Block scopes: the names that functions and templates introduce, and the binding of their uses.

use rustc_hash::FxHashMap;
use symtrail_facts::{Binding, ExpressionId, Kind, Local, Role, Type};

use super::{Parser, UNKNOWN};

#[derive(Clone, Copy)]
pub struct Bound {
    pub at: u32,
    pub kind: Kind,
}

/// Tags are kept apart, since `struct page *page` hides no struct.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Space {
    Ordinary,
    Tag,
}

#[derive(Default)]
pub struct Locals<'a> {
    visible: [FxHashMap<&'a str, Bound>; 2],
    /// Each name in scope, with what it hides.
    introduced: Vec<(Space, &'a str, Option<Bound>)>,
}

impl<'a> Locals<'a> {
    #[inline]
    pub fn get(&self, space: Space, name: &str) -> Option<Bound> {
        self.visible[space as usize].get(name).copied()
    }

    pub fn introduce(&mut self, space: Space, name: &'a str, bound: Bound) {
        let hidden = self.visible[space as usize].insert(name, bound);
        self.introduced.push((space, name, hidden));
    }

    pub fn mark(&self) -> usize {
        self.introduced.len()
    }

    /// Ends the scope of all that was introduced since a mark.
    #[inline]
    pub fn release(&mut self, mark: usize) {
        while self.introduced.len() > mark
            && let Some((space, name, hidden)) = self.introduced.pop()
        {
            match hidden {
                Some(hidden) => self.visible[space as usize].insert(name, hidden),
                None => self.visible[space as usize].remove(name),
            };
        }
    }
}

impl Parser<'_> {
    /// Applies a rule in a block scope of its own.
    #[inline]
    pub(super) fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.locals.mark();
        let result = rule(self);
        self.locals.release(mark);
        result
    }

    /// Makes a name's occurrence the place that introduces it.
    pub(super) fn mark_local(&mut self, name: usize, kind: Kind, role: Role) {
        let occurrence = self.occurrence(name);
        occurrence.role = role;
        occurrence.kind = Some(kind);
        occurrence.binding = Binding::Local(occurrence.span.start);
    }

    pub(super) fn define_local(&mut self, name: usize, kind: Kind) {
        self.mark_local(name, kind, Role::Definition);
        let bound = Bound { at: self.offset_at(name), kind };
        self.locals.introduce(Space::Ordinary, self.text_at(name), bound);
    }

    /// Records what the resolver needs to know the type of a local.
    pub(super) fn describe_local(&mut self, name: usize, ty: &Type, initialiser: ExpressionId) {
        if self.is_full {
            let initialiser = (initialiser != UNKNOWN).then_some(initialiser);
            let local = Local { at: self.offset_at(name), ty: Some(ty.clone()), initialiser };
            self.analysis.bodies.locals.push(local);
        }
    }

    /// Binds a name to the local that it means here, if any.
    #[inline]
    pub(super) fn bind(&mut self, name: usize, space: Space) -> Option<Bound> {
        let bound = self.locals.get(space, self.text_at(name))?;
        self.bind_to(name, bound);
        Some(bound)
    }

    pub(super) fn bind_to(&mut self, name: usize, bound: Bound) {
        let occurrence = self.occurrence(name);
        occurrence.binding = Binding::Local(bound.at);
        occurrence.kind = Some(bound.kind);
    }

    /// Whether a name is that of a variable in scope, and so neither a type nor a template.
    #[inline]
    pub(super) fn is_variable(&self, name: usize) -> bool {
        let bound = self.locals.get(Space::Ordinary, self.text_at(name));
        bound.is_some_and(|bound| matches!(bound.kind, Kind::Local | Kind::Argument))
    }
}
