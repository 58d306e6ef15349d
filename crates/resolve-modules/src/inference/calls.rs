//! Calls: choosing an overload, inferring type arguments, and the types that flow in and out.

use symtrail_facts::{
    CallTerm, Kind, Language, Modifiers, Operation, Space, Term, TermId, special,
};

use super::Inference;
use super::compatibility::Fit;
use super::generics::Inferred;
use super::members::Query;
use super::types::{Bindings, Callable, Item, Meaning, Module, TermRef, Ty, bound};
use crate::dialect;

/// Passing arguments to a parameter for the rest of them ranks below every other conversion.
const REST_COST: u32 = 10_000;

/// A parameter that an argument fills.
#[derive(Clone, Copy)]
struct Slot<'a> {
    ty: Ty<'a>,
    is_rest: bool,
}

/// How well an overload takes the arguments of a call.
struct Match<'a> {
    cost: u32,
    /// For each argument: the parameter's type, and whether it is known to fit.
    arguments: Vec<(Ty<'a>, bool)>,
}

fn modifiers(parameter: TermRef<'_>) -> Modifiers {
    if let Term::Property { modifiers, .. } = parameter.term() {
        *modifiers
    } else {
        Modifiers::empty()
    }
}

fn unnamed(argument: TermRef<'_>) -> TermRef<'_> {
    if let Term::Named { value, .. } = argument.term() { argument.to(*value) } else { argument }
}

fn is_lambda(argument: TermRef<'_>) -> bool {
    matches!(unnamed(argument).term(), Term::Function(it) if it.modifiers.contains(Modifiers::CONTEXTUAL))
}

/// Whether the type of an argument depends on the parameter that it fills.
fn is_contextual(argument: TermRef<'_>) -> bool {
    let has_lambda = |call: &CallTerm| call.arguments.iter().any(|&id| is_lambda(argument.to(id)));
    is_lambda(argument)
        || (argument.language().is_ecmascript()
            && matches!(unnamed(argument).term(), Term::Call(it) if has_lambda(it)))
}

impl<'a> Inference<'a> {
    /// The ways in which a value can be called.
    pub(super) fn callables(&self, at: TermRef<'a>, ty: Ty<'a>) -> &'a [Callable<'a>] {
        let through = |object, name| {
            let found = self.type_of_member(at, object, name, Space::Any)?;
            Some(self.step(&[][..], || self.callables(at, found)))
        };
        let first = |types: &[Ty<'a>]| {
            self.step(None, || {
                types.iter().map(|&it| self.callables(at, it)).find(|it| !it.is_empty())
            })
        };
        let found = match ty {
            Ty::Function(overloads) => Some(overloads),
            Ty::Meta(object) if at.language() == Language::Python => through(*object, "__init__"),
            Ty::Meta(object) => through(*object, special::CONSTRUCTOR),
            Ty::Union(members) | Ty::Intersection(members) => first(members),
            Ty::Parameter(parameter) => first(&self.bounds(parameter)),
            Ty::Class(..) | Ty::Record(..) => {
                through(ty, special::CALL).or_else(|| match at.language() {
                    Language::Python => through(ty, "__call__"),
                    Language::Kotlin => through(ty, "invoke"),
                    _ => first(
                        &self
                            .ancestors_of(at, ty)
                            .iter()
                            .skip(1)
                            .map(|it| it.ty)
                            .filter(|it| !matches!(it, Ty::Class(..) | Ty::Record(..)))
                            .collect::<Vec<_>>(),
                    ),
                })
            }
            _ => None,
        };
        found.unwrap_or_default()
    }

    pub(super) fn result_of(&self, callable: Callable<'a>) -> Ty<'a> {
        self.evaluate(callable.at.to(callable.function.result), callable.bindings)
    }

    pub(super) fn result_of_method(
        &self,
        at: TermRef<'a>,
        receiver: Ty<'a>,
        name: &'a str,
    ) -> Option<Ty<'a>> {
        let method = self.type_of_member(at, receiver, name, Space::Call(TermId::NONE))?;
        // The last overload is the most general one, except for Python's operators.
        let overloads = self.callables(at, method);
        let chosen = if name == "__getitem__" { overloads.first() } else { overloads.last() };
        Some(self.result_of(*chosen?))
    }

    /// The type of the parameter that takes the argument at a position.
    pub(super) fn parameter(&self, callable: Callable<'a>, index: usize) -> Ty<'a> {
        self.slot(callable, index, None).map_or(Ty::Unknown, |(_, slot)| slot.ty)
    }

    /// The parameter that takes an argument, with its index. None if there is none.
    fn slot(
        &self,
        callable: Callable<'a>,
        index: usize,
        name: Option<&str>,
    ) -> Option<(usize, Slot<'a>)> {
        let index = match (callable.first, name) {
            (Some(&ty), None) if index == 0 => {
                return Some((usize::MAX, Slot { ty, is_rest: false }));
            }
            (Some(_), None) => index - 1,
            _ => index,
        };
        let parameters =
            || callable.function.parameters.iter().map(|&id| callable.at.to(id)).enumerate();
        let has = |at, wanted| modifiers(at) & (Modifiers::REST | Modifiers::BY_NAME) == wanted;
        let (found, at) = match name {
            Some(name) => parameters()
                .find(
                    |(_, it)| matches!(it.term(), Term::Property { name: own, .. } if own == name),
                )
                .or_else(|| {
                    parameters().find(|&(_, it)| has(it, Modifiers::REST | Modifiers::BY_NAME))
                }),
            None => parameters().find(|&(own, it)| {
                has(it, Modifiers::REST) || (own == index && has(it, Modifiers::empty()))
            }),
        }?;
        let is_rest = modifiers(at).contains(Modifiers::REST);
        Some((found, Slot { ty: self.evaluate(at, callable.bindings), is_rest }))
    }

    fn slot_of_argument(
        &self,
        callable: Callable<'a>,
        at: TermRef<'a>,
        call: &CallTerm,
        index: usize,
    ) -> Option<(usize, Slot<'a>)> {
        let argument = at.to(*call.arguments.get(index)?);
        match argument.term() {
            Term::Named { name, .. } => self.slot(callable, index, Some(name)),
            // A lambda after the parentheses fills the last parameter.
            Term::Function(_)
                if at.language() == Language::Kotlin && index + 1 == call.arguments.len() =>
            {
                let last = callable.function.parameters.len().checked_sub(1)?;
                let parameter = callable.at.to(callable.function.parameters[last]);
                let ty = self.evaluate(parameter, callable.bindings);
                let is_function = last >= index && !self.callables(at, ty).is_empty();
                if is_function {
                    Some((last, Slot { ty, is_rest: false }))
                } else {
                    self.slot(callable, index, None)
                }
            }
            _ => self.slot(callable, index, None),
        }
    }

    /// None if a function cannot take the arguments of a call. With `by_type` false, only their
    /// number and names are checked.
    fn matches(
        &self,
        callable: Callable<'a>,
        at: TermRef<'a>,
        call: &CallTerm,
        by_type: bool,
    ) -> Option<Match<'a>> {
        let (generics, parameters) = (&callable.function.generics, &callable.function.parameters);
        let is_exact = at.language() != Language::Java
            && dialect::has_overloads(at.language())
            && !call.type_arguments.is_empty();
        if is_exact
            && generics.len() != call.type_arguments.len()
            && callable.at.source.file != super::types::LIBRARY
        {
            return None;
        }
        let (mut filled, mut found) =
            (vec![false; parameters.len()], Match { cost: 0, arguments: Vec::new() });
        for (index, &id) in call.arguments.iter().enumerate() {
            let argument = at.to(id);
            if let Term::Operation(Operation::Spread, _) = argument.term() {
                let has_rest = parameters
                    .iter()
                    .any(|&id| modifiers(callable.at.to(id)).contains(Modifiers::REST));
                found.cost += if has_rest { 0 } else { REST_COST };
                return Some(found);
            }
            let (number, slot) = self.slot_of_argument(callable, at, call, index)?;
            filled.get_mut(number).into_iter().for_each(|it| *it = true);
            let fit = match is_contextual(argument) && !is_lambda(argument) {
                _ if !by_type => Fit::Maybe,
                true => Fit::Maybe,
                false => {
                    let ty = self.type_of(argument);
                    // An array can stand for all remaining arguments.
                    let whole = ty
                        .parts()
                        .first()
                        .filter(|_| slot.is_rest && ty.library_name() == Some("array"));
                    match whole.map(|&it| self.fit(at, slot.ty, it)) {
                        Some(fit @ Fit::Yes(_)) if index + 1 == parameters.len() => fit,
                        _ => self.fit(at, slot.ty, ty),
                    }
                }
            };
            found.cost += match fit {
                Fit::Yes(cost) => cost,
                Fit::Maybe => Fit::MAYBE_COST,
                Fit::No => return None,
            };
            found.arguments.push((slot.ty, fit != Fit::Maybe));
        }
        for (&id, is_filled) in parameters.iter().zip(filled) {
            match modifiers(callable.at.to(id)) {
                own if own.contains(Modifiers::REST) => found.cost += REST_COST,
                _ if is_filled => {}
                own if own.contains(Modifiers::OPTIONAL) => found.cost += 1,
                _ => return None,
            }
        }
        found.cost += u32::from(!generics.is_empty());
        Some(found)
    }

    /// The overloads that a call may mean, best first. There is one if the rules settle it, and
    /// none if none takes the arguments.
    fn applicable(
        &self,
        callables: &[Option<Callable<'a>>],
        at: TermRef<'a>,
        call: &CallTerm,
    ) -> Vec<usize> {
        let check = |by_type| -> Vec<_> {
            let all = callables.iter().enumerate();
            let unknown = || Match { cost: u32::MAX / 2, arguments: Vec::new() };
            all.filter_map(|(index, it)| {
                Some((
                    index,
                    it.map_or_else(|| Some(unknown()), |it| self.matches(it, at, call, by_type))?,
                ))
            })
            .collect()
        };
        let by_number = self.isolated(|| check(false)).0;
        if by_number.len() < 2 {
            return by_number.into_iter().map(|it| it.0).collect();
        }
        let mut found = check(true);
        if !dialect::has_overloads(at.language()) {
            // The first that fits is meant. One that is known to fit is likelier than an earlier one that may.
            let first = found.first().or(by_number.first()).map(|it| it.0);
            if at.language() != Language::Rust || found.is_empty() {
                return first.into_iter().collect();
            }
        } else if found.is_empty() {
            self.doubt();
            found = by_number;
        }
        found.sort_by_key(|(_, it)| it.cost);
        // Among equal costs, an overload whose parameters could be passed to the others is more specific.
        let is_as_specific = |a: &Match<'a>, b: &Match<'a>| {
            a.arguments
                .iter()
                .zip(&b.arguments)
                .all(|(a, b)| a.0.has_head_of(b.0) || matches!(self.fit(at, b.0, a.0), Fit::Yes(_)))
        };
        let tied = found.iter().take_while(|it| it.1.cost == found[0].1.cost).count();
        let best = (0..tied).find(|&a| (0..tied).all(|b| is_as_specific(&found[a].1, &found[b].1)));
        found[..=best.unwrap_or(0)].rotate_right(1);
        let (best, rivals) = found.split_at(1);
        let is_open = |rival: &Match<'a>| {
            let pairs = || best[0].1.arguments.iter().zip(&rival.arguments);
            let is_same = |a: Ty<'a>, b: Ty<'a>| {
                a.has_head_of(b) || matches!((a, b), (Ty::Parameter(_), Ty::Parameter(_)))
            };
            // Only an argument that is not known to fit both, where they differ, leaves the choice open.
            let loses_anyway = pairs().all(|(a, b)| {
                is_same(a.0, b.0) || (a.1 && (b.1 || !is_as_specific(rival, &best[0].1)))
            });
            !loses_anyway || (at.language() == Language::Rust && rival.cost == best[0].1.cost)
        };
        best.iter().chain(rivals.iter().filter(|it| is_open(&it.1))).map(|it| it.0).collect()
    }

    /// The declarations that a call means, and whether any takes its arguments.
    pub(super) fn overload(&self, items: &'a [Item<'a>], at: TermRef<'a>) -> (Meaning<'a>, bool) {
        let (all, language) = (Meaning::Items(items), at.language());
        let Term::Call(call) = at.term() else { return (all, true) };
        let has_signatures = language == Language::Rust
            || items.iter().all(|it| it.entity.has(Modifiers::OVERLOAD) || it.entity.is_library());
        let is_lone = items.len() == 1
            && (items[0].entity.is_library() || !items[0].entity.kind.is_callable());
        if is_lone || !(dialect::has_overloads(language) || (has_signatures && items.len() > 1)) {
            return (all, true);
        }
        let signature = |item: &Item<'a>| match self
            .isolated(|| self.type_of_item(*item, Space::Any, language))
            .0
        {
            Ty::Function(&[only]) => Some(only),
            _ => None,
        };
        let callables: Vec<_> = items.iter().map(signature).collect();
        let mut chosen = self.applicable(&callables, at, call);
        // The arms of an `#if` may each define the chosen overload.
        if let (&[best], Language::CSharp) = (&chosen[..], language) {
            let id = |index: usize| items[index].entity.declared().map(|it| self.lookup.id(&it));
            chosen.extend(
                (0..items.len()).filter(|&it| it != best && id(it).is_some() && id(it) == id(best)),
            );
        }
        match self.items(chosen.into_iter().map(|index| items[index])) {
            Some(found) => (found, true),
            None => match self.items(items.iter().copied().filter(|it| it.entity.is_library())) {
                // The signatures of a library are incomplete.
                Some(library) => (library, true),
                None => (all, !dialect::has_overloads(language)),
            },
        }
    }

    /// The function that a call means, with the type arguments that are written.
    fn callee(&self, at: TermRef<'a>, call: &'a CallTerm) -> Option<Callable<'a>> {
        self.memoized(&self.callees, at.key(), None, || {
            let callables = self.callables(at, self.type_of(at.to(call.callee)));
            let chosen = match callables {
                [] | [_] => *callables.first()?,
                _ => {
                    let found = self.applicable(
                        &callables.iter().copied().map(Some).collect::<Vec<_>>(),
                        at,
                        call,
                    );
                    callables[found.first().copied().unwrap_or(0)]
                }
            };
            let generics = chosen.function.generics.iter().map(|&id| chosen.at.to(id).parameter());
            let written =
                generics.zip(call.type_arguments.iter().map(|&id| self.type_of(at.to(id))));
            Some(Callable {
                bindings: self.keep_all(written.chain(chosen.bindings.iter().copied())),
                ..chosen
            })
        })
    }

    /// Infers type arguments from the arguments of a call. If the type that one argument expects is
    /// sought, that one and the lambdas after it are left out.
    fn infer(
        &self,
        callable: Callable<'a>,
        at: TermRef<'a>,
        call: &CallTerm,
        sought: Option<usize>,
    ) -> Inferred<'a> {
        let mut inferred: Inferred<'a> = callable.bindings.to_vec();
        let unbound = Callable { bindings: &[], ..callable };
        let mut order: Vec<_> = (0..call.arguments.len())
            .map(|it| (is_contextual(at.to(call.arguments[it])), it))
            .collect();
        order.sort_unstable();
        for (is_contextual, index) in order {
            if sought.is_some_and(|sought| index == sought || (is_contextual && index > sought)) {
                continue;
            }
            let Some((_, slot)) = self.slot_of_argument(unbound, at, call, index) else { continue };
            if self.is_generic(slot.ty, 0) {
                self.unify(at, slot.ty, self.type_of(at.to(call.arguments[index])), &mut inferred);
            }
        }
        inferred
    }

    pub(super) fn result_of_call(&self, at: TermRef<'a>, call: &'a CallTerm) -> Ty<'a> {
        let callee = self.type_of(at.to(call.callee));
        if let Ty::Meta(object) = callee {
            return self.as_enum(self.constructed(*object, at, call));
        } else if let Ty::Union(members) = callee
            && members.iter().all(|it| matches!(it, Ty::Meta(_)))
        {
            return self.union(members.iter().map(|it| it.parts()[0]));
        }
        let Some(callable) = self.callee(at, call) else {
            // A field that Lombok or a record gives an accessor is called like a method.
            let is_accessor = self
                .meaning(at.to(call.callee))
                .items()
                .first()
                .is_some_and(|it| it.entity.kind == Kind::Field);
            return if is_accessor && at.language() == Language::Java {
                callee
            } else {
                self.external_result(callee, at, call)
            };
        };
        let (result, is_doubtful) = self.isolated(|| self.result_of(callable));
        if callable.function.generics.is_empty() && !self.is_generic(result, 0) {
            self.doubt_if(is_doubtful);
            return result;
        }
        let written = self.isolated(|| self.result_of(Callable { bindings: &[], ..callable })).0;
        let is_plain = !self.is_generic(written, 0)
            && matches!(written, Ty::Class(..) | Ty::Nothing)
            && callable.at.source.file != super::types::LIBRARY;
        let mut inferred = if is_plain {
            callable.bindings.to_vec()
        } else {
            self.infer(callable, at, call, None)
        };
        for generic in callable.function.generics.iter().map(|&id| callable.at.to(id)) {
            if let Term::TypeParameter { default, bounds, .. } = generic.term()
                && bound(&inferred, generic.parameter()).is_none()
            {
                let known = self.keep_all(inferred.clone());
                let fallback = default.is_some().then_some(*default).or(bounds.first().copied());
                inferred.push((
                    generic.parameter(),
                    fallback.map_or(Ty::Unknown, |id| self.evaluate(generic.to(id), known)),
                ));
            }
        }
        self.result_of(Callable { bindings: self.keep_all(inferred), ..callable })
    }

    /// The object that calling a class makes.
    fn constructed(&self, object: Ty<'a>, at: TermRef<'a>, call: &'a CallTerm) -> Ty<'a> {
        let Ty::Class(class, []) = object else { return object };
        let generics = self.generics(class);
        if generics.is_empty() {
            return object;
        } else if !call.type_arguments.is_empty() {
            let item = Item { entity: class, bindings: &[], is_unbound: false };
            return self.instantiate(
                item,
                self.keep_all(call.type_arguments.iter().map(|&id| self.type_of(at.to(id)))),
            );
        }
        let inferred =
            self.callee(at, call).map(|it| self.infer(it, at, call, None)).unwrap_or_default();
        let argument = |it: TermRef<'a>| bound(&inferred, it.parameter()).unwrap_or(Ty::Unknown);
        Ty::Class(class, self.keep_all(generics.into_iter().map(argument)))
    }

    /// What a function outside the index returns, or passes to a lambda. That is external too,
    /// unless the function is given a type of the index, which it may hand back.
    fn external_result(&self, callee: Ty<'a>, at: TermRef<'a>, call: &CallTerm) -> Ty<'a> {
        if !matches!(callee, Ty::External(..) | Ty::Module(Module::Path(..))) {
            return Ty::Unknown;
        }
        let is_given_own = || {
            let mut given = call.arguments.iter().chain(&call.type_arguments).map(|&id| at.to(id));
            given.any(|it| {
                is_contextual(it) || mentions_index(self.isolated(|| self.type_of(it)).0, 0)
            })
        };
        match at.language() {
            Language::Go => Ty::EXTERNAL,
            _ if mentions_index(callee, 0) => Ty::Unknown,
            Language::Python => Ty::EXTERNAL,
            _ if is_given_own() => Ty::Unknown,
            _ => Ty::EXTERNAL,
        }
    }

    pub(super) fn expected_argument(&self, at: TermRef<'a>, index: usize) -> Ty<'a> {
        let Term::Call(call) = at.term() else { return Ty::Unknown };
        let Some(callable) = self.callee(at, call) else {
            let callee = self.type_of(at.to(call.callee));
            let is_external = matches!(
                callee,
                Ty::External(..) | Ty::Module(Module::Path(..)) | Ty::Meta(Ty::External(..))
            );
            return if is_external && !mentions_index(callee, 0) && call.arguments.len() == 1 {
                Ty::EXTERNAL
            } else {
                Ty::Unknown
            };
        };
        // An element of JSX has no arguments, but its attributes fill the first parameter.
        let slot = |callable| {
            self.slot_of_argument(callable, at, call, index)
                .or_else(|| self.slot(callable, index, None).filter(|_| call.arguments.is_empty()))
        };
        let Some((_, Slot { ty, .. })) = slot(callable) else { return Ty::Unknown };
        if !self.is_generic(ty, 0) {
            return ty;
        }
        let is_literal = call.arguments.get(index).is_some_and(|&id| at.to(id).class().is_some());
        let (mut inferred, is_doubtful) =
            self.isolated(|| self.infer(callable, at, call, Some(index)));
        self.doubt_if(is_doubtful && !is_literal);
        // A call with a lambda may learn its type arguments from its own place, as an operator in a pipe does.
        if call.expected.is_some()
            && call.arguments.iter().any(|&id| is_lambda(at.to(id)))
            && !callable.function.generics.is_empty()
        {
            let expected = self.isolated(|| self.type_of(at.to(call.expected))).0;
            self.unify(
                at,
                self.result_of(Callable { bindings: &[], ..callable }),
                expected,
                &mut inferred,
            );
        }
        let bindings: Bindings<'a> = self.keep_all(inferred);
        match slot(Callable { bindings, ..callable }).map_or(ty, |(_, it)| it.ty) {
            Ty::Parameter(open) => {
                Ty::Intersection(self.keep_all(
                    self.bounds(open).into_iter().map(|it| self.substitute(it, bindings)),
                ))
            }
            ty => ty,
        }
    }

    pub(super) fn parameter_of(&self, at: TermRef<'a>, function: Ty<'a>, index: usize) -> Ty<'a> {
        match (self.callables(at, function).first(), function) {
            (Some(&callable), _) => self.parameter(callable, index),
            (None, Ty::External(..)) if !mentions_index(function, 0) => Ty::EXTERNAL,
            _ => Ty::Unknown,
        }
    }

    /// The parameter that a named argument fills, or the field of a class without a constructor.
    pub(super) fn label(&self, at: TermRef<'a>, name: &'a str) -> Meaning<'a> {
        let Term::Call(call) = at.term() else { return Meaning::UNKNOWN };
        let parameter = self.callee(at, call).and_then(|callable| {
            let mut parameters = callable.function.parameters.iter().map(|&id| callable.at.to(id));
            parameters
                .find(|it| matches!(it.term(), Term::Property { name: own, .. } if own == name))
        });
        let field = || {
            let object = match (self.type_of(at.to(call.callee)), at.to(call.callee).term()) {
                (Ty::Meta(object), _) => *object,
                (_, Term::Member { owner, name, .. })
                    if name == "copy" && at.language() == Language::Kotlin =>
                {
                    self.type_of(at.to(*owner))
                }
                _ => return None,
            };
            let found = self.member(object, Query::new(at, name, Space::Value))?;
            let is_declared = |it: &Item<'a>| {
                it.entity.kind == Kind::Field && !it.entity.has(Modifiers::INFERRED)
            };
            found.items().first().is_some_and(is_declared).then_some(found)
        };
        self.found(parameter.and_then(|it| self.listed(it, Kind::Argument)))
            .or_else(field)
            .unwrap_or(Meaning::UNKNOWN)
    }
}

/// Whether a type is or holds one that is declared in the index.
pub fn mentions_index(ty: Ty<'_>, depth: u32) -> bool {
    match ty {
        Ty::Class(class, _) if !class.is_library() => true,
        Ty::Record(..) | Ty::Function(_) | Ty::Parameter(_) => true,
        _ => depth < 4 && ty.parts().iter().any(|&it| mentions_index(it, depth + 1)),
    }
}
