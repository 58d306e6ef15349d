//! Type parameters: binding them to arguments, substituting them, and inferring them from values.

use symtrail_facts::{Kind, Modifiers, Operation, Space, Term};

use super::Inference;
use super::compatibility::Fit;
use super::entities::Entity;
use super::types::{Bindings, Callable, Item, Meaning, ParameterId, TermRef, Ty, bound};
use crate::dialect;

/// Bindings that are still being inferred.
pub type Inferred<'a> = Vec<(ParameterId, Ty<'a>)>;

/// How deep types are searched for type parameters, and matched against each other.
const MAX_TYPE_DEPTH: u32 = 6;

/// How often an alias may be expanded inside its own expansion.
const MAX_RECURSION: usize = 2;

fn is_wildcard(ty: Ty<'_>) -> bool {
    ty.is_unknown() || ty.library_name() == Some("Object")
}

impl<'a> Inference<'a> {
    /// The type parameters of a class or an alias, in order.
    pub(super) fn generics(&self, entity: &Entity<'a>) -> Vec<TermRef<'a>> {
        let terms = match entity.value.term() {
            Term::Class(class) => &class.generics,
            Term::Alias { generics, .. } => generics,
            _ => return Vec::new(),
        };
        let mut found = Vec::new();
        for &id in terms {
            self.collect_parameters(
                self.isolated(|| self.type_of(entity.value.to(id))).0,
                0,
                &mut found,
            );
        }
        found
    }

    fn collect_parameters(&self, ty: Ty<'a>, depth: u32, found: &mut Vec<TermRef<'a>>) {
        match ty {
            Ty::Parameter(at) if found.iter().all(|it| it.parameter() != at.parameter()) => {
                found.push(at)
            }
            _ if depth == MAX_TYPE_DEPTH => {}
            _ => {
                ty.parts().iter().for_each(|&part| self.collect_parameters(part, depth + 1, found))
            }
        }
    }

    /// Whether binding type parameters could change a type.
    pub(super) fn is_generic(&self, ty: Ty<'a>, depth: u32) -> bool {
        match ty {
            Ty::Parameter(_) | Ty::Record(..) | Ty::Function(_) => true,
            Ty::Class(class, []) => !self.generics(class).is_empty(),
            _ => {
                depth < MAX_TYPE_DEPTH
                    && ty.parts().iter().any(|&it| self.is_generic(it, depth + 1))
            }
        }
    }

    /// The arguments of a class, which are its own parameters if none are given.
    pub(super) fn arguments_of(&self, class: &'a Entity<'a>, given: &'a [Ty<'a>]) -> &'a [Ty<'a>] {
        if given.is_empty() {
            self.keep_all(self.generics(class).into_iter().map(Ty::Parameter))
        } else {
            given
        }
    }

    pub(super) fn bindings_of(&self, object: Ty<'a>) -> Bindings<'a> {
        match object {
            Ty::Class(class, arguments) if !arguments.is_empty() => {
                let parameters = self.generics(class).into_iter().map(TermRef::parameter);
                self.keep_all(parameters.zip(arguments.iter().copied()))
            }
            Ty::Record(_, bindings) => bindings,
            _ => &[],
        }
    }

    /// Binds the parameters for which there are no arguments to their defaults.
    fn bind_all(
        &self,
        generics: &[TermRef<'a>],
        arguments: &[Ty<'a>],
        outer: Bindings<'a>,
    ) -> Bindings<'a> {
        let mut bindings = Inferred::new();
        for (index, parameter) in generics.iter().enumerate() {
            let ty = match (arguments.get(index), parameter.term()) {
                // A wildcard of Java or Kotlin stands for the bound.
                (Some(given), Term::TypeParameter { bounds, .. })
                    if !bounds.is_empty()
                        && is_wildcard(*given)
                        && dialect::has_overloads(parameter.language()) =>
                {
                    match self.type_of(parameter.to(bounds[0])) {
                        Ty::Class(class, _) => Ty::Class(class, &[]),
                        _ => *given,
                    }
                }
                (Some(&given), _) => given,
                (None, Term::TypeParameter { default, .. }) => self.substitute(
                    self.type_of(parameter.to(*default)),
                    self.keep_all(bindings.clone()),
                ),
                _ => Ty::Unknown,
            };
            bindings.push((parameter.parameter(), ty));
        }
        self.keep_all(bindings.into_iter().chain(outer.iter().copied()))
    }

    pub(super) fn with_defaults(&self, ty: Ty<'a>) -> Ty<'a> {
        let Ty::Class(class, []) = ty else { return ty };
        Ty::Class(
            class,
            self.keep_all(self.bind_all(&self.generics(class), &[], &[]).iter().map(|it| it.1)),
        )
    }

    /// An object of a class or an alias with some type arguments.
    pub(super) fn instantiate(&self, item: Item<'a>, arguments: &'a [Ty<'a>]) -> Ty<'a> {
        let mut entity = self.signatures_for(item.entity);
        if entity.has(Modifiers::PARTIAL) {
            entity = self.parts_of(entity).first().unwrap_or(&entity);
        }
        let Term::Alias { ty, .. } = entity.value.term() else {
            if arguments.is_empty() {
                return Ty::Class(entity, arguments);
            }
            let all = self.bind_all(&self.generics(entity), arguments, &[]);
            return self
                .intrinsic(entity, arguments)
                .unwrap_or_else(|| Ty::Class(entity, self.keep_all(all.iter().map(|it| it.1))));
        };
        let key = entity.value.key();
        if self.open_aliases.borrow().iter().filter(|it| **it == key).count() >= MAX_RECURSION {
            return Ty::Unknown;
        }
        self.open_aliases.borrow_mut().push(key);
        let bindings = self.bind_all(&self.generics(entity), arguments, item.bindings);
        let meant = self.evaluate(entity.value.to(*ty), bindings);
        self.open_aliases.borrow_mut().pop();
        meant
    }

    pub(super) fn apply(
        &self,
        generic: TermRef<'a>,
        arguments: &'a [Ty<'a>],
        bindings: Bindings<'a>,
    ) -> Ty<'a> {
        if let Meaning::Items([item, ..]) = self.meaning_with(generic, bindings)
            && item.entity.is_type()
        {
            return self.instantiate(*item, arguments);
        }
        match self.evaluate(generic, bindings) {
            Ty::External(name, _) => Ty::External(name, arguments),
            Ty::Class(entity, []) => {
                self.instantiate(Item { entity, bindings: &[], is_unbound: false }, arguments)
            }
            // An alias of Python has the type variables that it mentions as its parameters.
            alias => {
                let mut generics = Vec::new();
                self.collect_parameters(alias, 0, &mut generics);
                self.substitute(alias, self.bind_all(&generics, arguments, &[]))
            }
        }
    }

    pub(super) fn substitute(&self, ty: Ty<'a>, bindings: Bindings<'a>) -> Ty<'a> {
        if bindings.is_empty() {
            return ty;
        }
        let composed = |inner: Bindings<'a>| match inner {
            [] => bindings,
            _ => {
                let inner = inner.iter().map(|&(id, ty)| (id, self.substitute(ty, bindings)));
                let mut all: Inferred<'a> = inner.collect();
                all.extend(
                    bindings
                        .iter()
                        .filter(|(id, _)| bound(&all, *id).is_none())
                        .collect::<Vec<_>>(),
                );
                self.keep_all(all)
            }
        };
        match ty {
            Ty::Parameter(at) => bound(bindings, at.parameter()).unwrap_or(ty),
            Ty::Record(at, inner) => self.step(Ty::Unknown, || Ty::Record(at, composed(inner))),
            Ty::Function(overloads) => self.step(Ty::Unknown, || {
                let each = |it: &Callable<'a>| Callable { bindings: composed(it.bindings), ..*it };
                Ty::Function(self.keep_all(overloads.iter().map(each)))
            }),
            Ty::Class(class, []) => {
                let generics = self.generics(class);
                let given = generics.iter().map(|it| bound(bindings, it.parameter()));
                match given.clone().any(|it| it.is_some()) {
                    true => {
                        Ty::Class(class, self.keep_all(given.map(|it| it.unwrap_or(Ty::Unknown))))
                    }
                    false => ty,
                }
            }
            _ if ty.parts().is_empty() => ty,
            _ => self.step(Ty::Unknown, || {
                self.with_parts(
                    ty,
                    ty.parts().iter().map(|&it| self.substitute(it, bindings)).collect(),
                )
            }),
        }
    }

    /// What a type parameter is known to be.
    pub(super) fn bounds(&self, parameter: TermRef<'a>) -> Vec<Ty<'a>> {
        let Term::TypeParameter { bounds, .. } = parameter.term() else { return Vec::new() };
        bounds.iter().map(|&id| self.type_of(parameter.to(id))).collect()
    }

    /// Binds the type parameters in a pattern so that it matches a type. What is bound stays so.
    pub(super) fn unify(
        &self,
        at: TermRef<'a>,
        pattern: Ty<'a>,
        ty: Ty<'a>,
        inferred: &mut Inferred<'a>,
    ) {
        self.unify_within(at, pattern, ty, inferred, 0);
    }

    fn unify_within(
        &self,
        at: TermRef<'a>,
        pattern: Ty<'a>,
        ty: Ty<'a>,
        inferred: &mut Inferred<'a>,
        depth: u32,
    ) {
        if depth > MAX_TYPE_DEPTH
            || matches!(ty, Ty::Unknown | Ty::Nothing)
            || !self.is_generic(pattern, 0)
        {
            return;
        }
        self.step((), || self.match_types(at, pattern, ty, inferred, depth + 1));
    }

    fn match_types(
        &self,
        at: TermRef<'a>,
        pattern: Ty<'a>,
        ty: Ty<'a>,
        inferred: &mut Inferred<'a>,
        depth: u32,
    ) {
        let mut pairs: Vec<(Ty<'a>, Ty<'a>)> = Vec::new();
        match (pattern, ty) {
            (Ty::Parameter(parameter), _) => {
                let id = parameter.parameter();
                if bound(inferred, id).is_some_and(|it| !it.is_unknown()) {
                    return;
                }
                inferred.retain(|(other, _)| *other != id);
                inferred.push((id, self.as_enum(ty)));
                pairs.extend(self.bounds(parameter).into_iter().map(|limit| (limit, ty)));
            }
            (Ty::Union(members), _) => {
                // In `T | T[]`, the bare parameter takes only what the others cannot.
                let (bare, shaped): (Vec<Ty<'a>>, Vec<_>) =
                    members.iter().partition(|it| matches!(it, Ty::Parameter(_)));
                let fitting = shaped.into_iter().filter(|&it| self.fit(at, it, ty) != Fit::No);
                pairs.extend(fitting.chain(bare).map(|it| (it, ty)));
            }
            (Ty::Intersection(members), _) => pairs.extend(members.iter().map(|&it| (it, ty))),
            (_, Ty::Union(members)) => pairs.extend(members.iter().map(|&it| (pattern, it))),
            (Ty::Meta(a), Ty::Meta(b)) | (Ty::Predicate(a), Ty::Predicate(b)) => {
                pairs.push((*a, *b))
            }
            (Ty::Tuple(a), Ty::Tuple(b)) => pairs.extend(a.iter().copied().zip(b.iter().copied())),
            (Ty::External(a, wanted), Ty::External(b, given)) if a == b => {
                pairs.extend(wanted.iter().copied().zip(given.iter().copied()));
            }
            (Ty::Function(_), _) | (_, Ty::Function(_)) => {
                self.match_functions(at, pattern, ty, &mut pairs)
            }
            (Ty::Class(class, wanted), _) if self.upcast(at, ty, class).is_some() => {
                let given = self.upcast(at, ty, class).unwrap_or_default();
                let wanted = self.arguments_of(class, wanted);
                pairs.extend(wanted.iter().copied().zip(given.iter().copied()));
            }
            (Ty::Class(class, &[element]), _)
                if class.is_library() && class.name.contains("Iter") =>
            {
                pairs.push((element, self.operate(at, Operation::Element, ty)));
            }
            // A literal or an object type is matched member by member.
            (_, Ty::Record(record, _)) | (Ty::Record(record, _), _) => {
                for &member in record.class().map_or(&[][..], |it| &it.members) {
                    let Some(entity) = self.listed(record.to(member), Kind::Field) else {
                        continue;
                    };
                    let wanted = self.type_of_member(at, pattern, entity.name, Space::Value);
                    if let Some(wanted) = wanted.filter(|&it| self.is_generic(it, 0)) {
                        pairs.extend(
                            self.type_of_member(at, ty, entity.name, Space::Value)
                                .map(|it| (wanted, it)),
                        );
                    }
                }
            }
            _ if at.language().is_ecmascript() => self.match_functions(at, pattern, ty, &mut pairs),
            _ => {}
        }
        pairs
            .into_iter()
            .for_each(|(pattern, ty)| self.unify_within(at, pattern, ty, inferred, depth));
    }

    fn match_functions(
        &self,
        at: TermRef<'a>,
        pattern: Ty<'a>,
        ty: Ty<'a>,
        pairs: &mut Vec<(Ty<'a>, Ty<'a>)>,
    ) {
        let Some(&wanted) = self.callables(at, pattern).first() else { return };
        if let Ty::Meta(made) = ty {
            return pairs.push((self.result_of(wanted), self.as_enum(*made)));
        }
        let Some(&given) = self.callables(at, ty).last() else { return };
        // The parameters of a lambda come from the pattern, so they say nothing new.
        if !given.function.modifiers.contains(Modifiers::CONTEXTUAL) {
            let count = wanted.function.parameters.len().min(given.function.parameters.len());
            pairs.extend(
                (0..count)
                    .map(|index| (self.parameter(wanted, index), self.parameter(given, index))),
            );
        }
        let result = self.result_of(wanted);
        if self.is_generic(result, 0) {
            pairs.push((result, self.result_of(given)));
        }
    }
}
