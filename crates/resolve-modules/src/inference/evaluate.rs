//! Gives each term its type.

use symtrail_facts::{Kind, Language, Modifiers, Space, Term, TermId, special};

use super::Inference;
use super::compatibility::Fit;
use super::entities::Entity;
use super::types::{Bindings, Callable, Item, Meaning, Module, THIS, TermRef, Ty, bound};
use crate::dialect;

pub fn is_type_space(space: Space) -> bool {
    matches!(space, Space::Type | Space::Generic(_) | Space::Qualifier | Space::Macro)
}

/// Whether a term's type may change in more than its arguments when type parameters are bound. The
/// other terms are evaluated once, and the bindings are substituted into their types.
fn depends_on_bindings(term: &Term) -> bool {
    match term {
        Term::Member { space, .. } => is_type_space(*space),
        Term::Builtin { .. } | Term::Apply { .. } | Term::This(_) | Term::ClassOf(_) => true,
        Term::Tuple(_) | Term::Union(_) | Term::Intersection(_) | Term::Predicate(_) => true,
        Term::Conditional { .. } | Term::Index { .. } | Term::Part { .. } => true,
        Term::Or(..) => true,
        Term::Same(_) | Term::Likely(_) | Term::Property { .. } | Term::Operation(..) => true,
        _ => false,
    }
}

impl<'a> Inference<'a> {
    pub(super) fn type_of(&self, at: TermRef<'a>) -> Ty<'a> {
        self.evaluate(at, &[])
    }

    pub(super) fn evaluate(&self, at: TermRef<'a>, bindings: Bindings<'a>) -> Ty<'a> {
        match at.term() {
            Term::Unknown => Ty::Unknown,
            Term::Nothing => Ty::Nothing,
            Term::Text(text) => Ty::Text(text),
            Term::TypeParameter { .. } => {
                bound(bindings, at.parameter()).unwrap_or(Ty::Parameter(at))
            }
            Term::Class(_) => Ty::Record(at, bindings),
            Term::Function(function) => Ty::Function(std::slice::from_ref(self.keep(Callable {
                at,
                function,
                bindings,
                first: None,
            }))),
            term if bindings.is_empty() || depends_on_bindings(term) => {
                let address = if bindings.is_empty() { 0 } else { bindings.as_ptr() as usize };
                self.memoized(&self.types, (at.key(), address), Ty::Unknown, || {
                    self.compute(at, bindings)
                })
            }
            _ => self.substitute(self.type_of(at), bindings),
        }
    }

    fn compute(&self, at: TermRef<'a>, bindings: Bindings<'a>) -> Ty<'a> {
        let language = at.language();
        let one = |id: TermId| self.evaluate(at.to(id), bindings);
        let all = |ids: &[TermId]| self.keep_all(ids.iter().map(|&id| one(id)));
        match *at.term() {
            Term::Name { space, .. }
            | Term::Member { space, .. }
            | Term::Declared { space, .. } => {
                let ty = self.type_of_meaning(self.meaning_with(at, bindings), space, language);
                let is_written =
                    space == Space::Type && !matches!(at.term(), Term::Declared { .. });
                if is_written && language.is_ecmascript() { self.with_defaults(ty) } else { ty }
            }
            Term::Import { .. } | Term::Key { .. } | Term::Label { .. } => {
                self.type_of_meaning(self.meaning(at), Space::Value, language)
            }
            Term::Builtin { ref name, ref arguments } => self.builtin(at, name, all(arguments)),
            Term::Apply { generic, ref arguments } => {
                self.apply(at.to(generic), all(arguments), bindings)
            }
            Term::This(class) => bound(bindings, THIS).unwrap_or_else(|| one(class)),
            Term::ClassOf(ty) => self.map_union(one(ty), |it| self.meta(it)),
            Term::InstanceOf(value) => self.instance_of(at.to(value)),
            Term::Tuple(ref elements) => Ty::Tuple(all(elements)),
            Term::Union(ref members) => {
                // Where all branches must have one type, any branch that is known gives it.
                let is_open = dialect::has_unions(language);
                let members = all(members).iter().copied();
                match self.union(members.clone().filter(|it| is_open || !it.is_unknown())) {
                    Ty::Nothing if { members }.any(Ty::is_unknown) => Ty::Unknown,
                    union => union,
                }
            }
            Term::Intersection(ref members) => match all(members) {
                [] => Ty::Unknown,
                [only] => *only,
                members => Ty::Intersection(members),
            },
            Term::Predicate(ty) => Ty::Predicate(self.keep(one(ty))),
            Term::Conditional { subject, pattern, then, otherwise } => self
                .map_union(one(subject), |each| {
                    self.conditional(at, [subject, pattern, then, otherwise], each, bindings)
                }),
            Term::Same(value) | Term::Named { value, .. } | Term::Property { value, .. } => {
                one(value)
            }
            Term::Alias { ty, .. } => one(ty),
            Term::Likely(value) => {
                self.doubt();
                one(value)
            }
            Term::Or(first, second) => match one(first) {
                Ty::Unknown => one(second),
                Ty::Nothing => {
                    Some(one(second)).filter(|it| !it.is_unknown()).unwrap_or(Ty::Nothing)
                }
                first if self.lacks_arguments(first) => {
                    let second =
                        self.attempt(|| Some(one(second)).filter(|it| it.has_head_of(first)));
                    second.map_or(first, |second| self.merged(first, second))
                }
                first => first,
            },
            Term::Call(ref call) => self.result_of_call(at, call),
            Term::Argument { call, index } => self.expected_argument(at.to(call), index as usize),
            Term::ParameterOf { function, index } => {
                self.parameter_of(at, one(function), index as usize)
            }
            Term::Operation(operation, operand) => self.operate(at, operation, one(operand)),
            Term::Index { of, index } => {
                self.map_union(one(of), |of| self.index(at, of, || one(index)))
            }
            Term::Part { of, index } => {
                self.map_union(one(of), |of| self.part(at, of, index as usize))
            }
            Term::Arithmetic(left, right) => self.arithmetic(at, one(left), || one(right)),
            Term::Variant { pattern, subject } => self.variant(one(pattern), one(subject)),
            Term::Narrowed { value, test, holds } => self.narrow(one(value), at.to(test), holds),
            _ => Ty::Unknown,
        }
    }

    fn lacks_arguments(&self, ty: Ty<'a>) -> bool {
        let is_bare = matches!(ty, Ty::Class(class, []) if class.is_library() && !self.generics(class).is_empty());
        is_bare || ty.parts().iter().any(|it| it.is_unknown())
    }

    /// One branch of a conditional type, or both if the test cannot be decided.
    fn conditional(
        &self,
        at: TermRef<'a>,
        terms: [TermId; 4],
        subject: Ty<'a>,
        bindings: Bindings<'a>,
    ) -> Ty<'a> {
        let [tested, pattern, then, otherwise] = terms.map(|id| at.to(id));
        let mut inferred = Vec::new();
        // A test of a type parameter is made for each member of its union.
        if let Term::TypeParameter { .. } = tested.term() {
            inferred.push((tested.parameter(), subject));
        }
        inferred.extend(bindings);
        let pattern = self.evaluate(pattern, bindings);
        self.unify(at, pattern, subject, &mut inferred);
        let inferred = self.keep_all(inferred);
        match self.fit(at, self.substitute(pattern, inferred), subject) {
            Fit::Yes(_) => self.evaluate(then, inferred),
            Fit::No => self.evaluate(otherwise, inferred),
            Fit::Maybe => self.union([then, otherwise].map(|it| self.evaluate(it, inferred))),
        }
    }

    pub(super) fn type_of_meaning(
        &self,
        meaning: Meaning<'a>,
        space: Space,
        language: Language,
    ) -> Ty<'a> {
        let items = match meaning {
            Meaning::Items(items) => items,
            Meaning::Other(Ty::Module(Module::Path(_, path)))
                if matches!(space, Space::Type | Space::Generic(_)) =>
            {
                return Ty::External(path.rsplit(['.', ':']).next().unwrap_or(path), &[]);
            }
            Meaning::Other(ty) => return ty,
        };
        if items.len() == 1 || items[0].entity.is_type() || items[0].entity.is_module() {
            return self.type_of_item(items[0], space, language);
        }
        let types: Vec<_> =
            items.iter().map(|&item| self.type_of_item(item, space, language)).collect();
        if !types.iter().all(|it| matches!(it, Ty::Function(_))) {
            return self.union(types);
        }
        let overloads = |ty| if let Ty::Function(overloads) = ty { overloads } else { &[] };
        Ty::Function(self.keep_all(types.into_iter().flat_map(overloads).copied()))
    }

    pub(super) fn type_of_item(&self, item: Item<'a>, space: Space, language: Language) -> Ty<'a> {
        let entity = item.entity;
        if entity.is_module() {
            return self.module_of(entity);
        } else if entity.is_type() {
            let object = self.instantiate(item, &[]);
            let is_unit = entity.has(Modifiers::VALUE) && !self.has_constructor(entity);
            return match space {
                _ if is_type_space(space) => object,
                Space::Value if is_unit => self.as_enum(object),
                _ => self.meta(object),
            };
        }
        match self.evaluate(entity.value, item.bindings) {
            // Kotlin shows a getter of Java as a property.
            Ty::Function(&[getter])
                if language == Language::Kotlin
                    && space == Space::Value
                    && entity.kind.is_callable() =>
            {
                self.result_of(getter)
            }
            // A variable of Python may be an alias of a type.
            ty if space == Space::Type => self.map_union(ty, |ty| match ty {
                Ty::Meta(ty) => *ty,
                Ty::Parameter(_) | Ty::External(..) => ty,
                Ty::Module(Module::Path(..)) => Ty::EXTERNAL,
                _ => Ty::Unknown,
            }),
            Ty::Function(&[only])
                if item.is_unbound && only.function.modifiers.contains(Modifiers::TAKES_SELF) =>
            {
                let first = Some(self.keep(self.evaluate(entity.owner, item.bindings)));
                Ty::Function(self.keep_all([Callable { first, ..only }]))
            }
            ty @ Ty::Class(class, _)
                if language == Language::Python
                    && entity.kind == Kind::Field
                    && !class.is_library() =>
            {
                self.result_of_method(entity.value, ty, "__get__")
                    .filter(|_| !item.is_unbound)
                    .unwrap_or(ty)
            }
            ty => ty,
        }
    }

    fn has_constructor(&self, class: &'a Entity<'a>) -> bool {
        !self.listed_members(class.value, special::CONSTRUCTOR).is_empty()
    }

    /// The object of an enum that a variant is.
    pub(super) fn as_enum(&self, object: Ty<'a>) -> Ty<'a> {
        match object {
            Ty::Class(variant, arguments) if variant.kind == Kind::Enumerator => {
                match self.direct_bases(variant).first() {
                    Some(&Ty::Class(base, _)) => Ty::Class(base, arguments),
                    _ => object,
                }
            }
            _ => object,
        }
    }

    /// The type that a value stands for, as after `new` or in `isinstance`.
    fn instance_of(&self, value: TermRef<'a>) -> Ty<'a> {
        let ty = self.type_of(value);
        // Any function of JavaScript can be a constructor.
        if let (Ty::Function(_), [item]) = (ty, self.meaning(value).items())
            && value.language().is_ecmascript()
        {
            return Ty::Class(item.entity, &[]);
        }
        self.object_of(value, ty)
    }

    fn object_of(&self, at: TermRef<'a>, ty: Ty<'a>) -> Ty<'a> {
        match ty {
            Ty::Meta(object) => *object,
            Ty::Tuple(classes) | Ty::Union(classes) => self
                .step(Ty::Unknown, || self.union(classes.iter().map(|&it| self.object_of(at, it)))),
            Ty::Module(Module::Path(_, path)) => {
                Ty::External(path.rsplit('.').next().unwrap_or(path), &[])
            }
            Ty::External(..) => Ty::EXTERNAL,
            Ty::Class(class, _) if class.has(Modifiers::VALUE) => ty,
            _ => self.result_of_method(at, ty, special::CONSTRUCTOR).unwrap_or(Ty::Unknown),
        }
    }
}
