//! Binding the parameters of templates: by position, by default and by deduction.

use symtrail_facts::{Flags, Parameter, Qualities, Root, Type};

use crate::scopes::Record;
use crate::session::{Found, Session};
use crate::types::{Base, Bindings, Context, Ty, bound};

/// Whether an argument has the form of a pattern.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    #[default]
    Perhaps,
    Yes,
}

/// Whether a type depends on any of some parameters.
pub fn mentions(written: &Type, parameters: &[Parameter]) -> bool {
    let is_parameter = |name| parameters.iter().any(|parameter| parameter.name == name);
    written.root == Root::Parameter && written.path.first().is_some_and(|it| is_parameter(&it.name))
        || written.path.iter().flat_map(|it| &it.arguments).any(|it| mentions(it, parameters))
}

pub fn is_pack(parameter: &Parameter) -> bool {
    parameter.ty.as_ref().is_some_and(|ty| ty.qualities.contains(Qualities::PACK))
}

/// Returns a number that is greater for a pattern that fewer types fit.
fn specificity(pattern: &Type) -> usize {
    let inner = pattern.path.iter().flat_map(|it| &it.arguments).map(specificity).sum::<usize>();
    inner
        + usize::from(pattern.indirections)
        + usize::from(pattern.root != Root::Parameter)
        + usize::from(pattern.qualities.contains(Qualities::CONST))
}

impl Session<'_> {
    /// Gives each parameter its argument, or else its default.
    pub fn bind(
        &mut self,
        template: &Found,
        parameters: &[Parameter],
        arguments: &[Ty],
    ) -> Bindings {
        let mut bindings = Bindings::new();
        for (index, parameter) in parameters.iter().enumerate() {
            let ty = arguments.get(index).copied().or_else(|| {
                let context = Context { bindings: &bindings, ..self.context_of(template) };
                Some(self.evaluate(parameter.ty.as_ref()?, context))
            });
            bindings.push((parameter.name.clone(), ty.unwrap_or_default()));
        }
        bindings
    }

    /// Keeps the definitions of a class template that some arguments select, and binds them.
    pub fn specialise(
        &mut self,
        declared: &[Found],
        definitions: &mut Vec<Found>,
        arguments: &[Ty],
        record: &mut Record,
    ) {
        // Defaults are written once, often on a declaration that comes before the definition.
        let primaries =
            declared.iter().chain(&*definitions).filter(|it| !it.has(Flags::SPECIALISED));
        let defaults = |it: &&Found| {
            it.detail().type_parameters.iter().filter(|parameter| parameter.has_default).count()
        };
        record.arguments = arguments.to_vec();
        if let Some(primary) = primaries.max_by_key(defaults).cloned() {
            let all = self.bind(&primary, &primary.detail().type_parameters, arguments);
            record.arguments.extend(all.iter().skip(arguments.len()).map(|&(_, ty)| ty));
        }
        let has_primary = definitions.iter().any(|it| !it.has(Flags::SPECIALISED));
        let mut best = None;
        for candidate in definitions.iter().filter(|it| it.has(Flags::SPECIALISED)) {
            let (patterns, mut bindings) = (&candidate.detail().specialisation, Bindings::new());
            let pairs = patterns.iter().zip(&record.arguments);
            let fits = pairs
                .map(|(pattern, &ty)| self.deduce(candidate, pattern, ty, true, &mut bindings));
            let fit = fits.min().unwrap_or(Fit::Perhaps);
            record.is_doubtful |= fit == Fit::Perhaps;
            let rank = (fit, patterns.iter().map(specificity).sum::<usize>());
            // A flag that traits compute from a pointer or a number mostly says "it is simple".
            let is_scalar = |ty: &Ty| ty.pointers > 0 || matches!(ty.base, Base::Builtin(_));
            let is_likely = record.arguments.first().is_some_and(is_scalar)
                && patterns.len() > arguments.len()
                && patterns
                    .last()
                    .and_then(|it| it.path.first())
                    .is_some_and(|it| it.name == "true");
            let is_chosen = fit == Fit::Yes || fit == Fit::Perhaps && (!has_primary || is_likely);
            if is_chosen && best.as_ref().is_none_or(|(best, _, _)| rank > *best) {
                best = Some((rank, candidate.clone(), bindings));
            }
        }
        if let Some((_, chosen, bindings)) = best {
            (*definitions, record.bindings) = (vec![chosen], bindings);
            return;
        }
        definitions.retain(|it| !it.has(Flags::SPECIALISED));
        if let Some(primary) = definitions.first() {
            let names = primary.detail().type_parameters.iter().map(|it| it.name.clone());
            record.bindings = names.zip(record.arguments.iter().copied()).collect();
        }
    }

    /// Matches a type against a pattern in a template, and binds the parameters in the pattern.
    /// A function's arguments need not match exactly: they may gain `const`, or be of derived classes.
    pub fn deduce(
        &mut self,
        template: &Found,
        pattern: &Type,
        actual: Ty,
        is_exact: bool,
        bindings: &mut Bindings,
    ) -> Fit {
        let has = |quality| pattern.qualities.contains(quality);
        if !mentions(pattern, &template.detail().type_parameters) {
            let wanted = self.evaluate(pattern, self.context_of(template));
            return self.compare(wanted, actual);
        }
        if actual.is_unknown() && actual.pointers == 0 {
            return Fit::Perhaps;
        }
        let Some(pointers) = actual.pointers.checked_sub(pattern.indirections) else {
            return Fit::No;
        };
        let lacks_const = has(Qualities::CONST) && (!actual.is_const || pointers > 0);
        if is_exact && (lacks_const || has(Qualities::REFERENCE)) {
            return Fit::No;
        }
        match &pattern.path[..] {
            [only] if pattern.root == Root::Parameter => {
                let is_copy = !is_exact && !has(Qualities::REFERENCE) && pattern.indirections == 0;
                let loses_const = pointers == 0 && (has(Qualities::CONST) || is_copy);
                let is_const = actual.is_const && !loses_const;
                let is_function = actual.is_function && !has(Qualities::FUNCTION);
                let ty = Ty { pointers, is_const, is_function, ..actual };
                match bound(bindings, &only.name) {
                    Some(before) if is_exact => return self.compare(before, ty),
                    Some(_) => {}
                    None => bindings.push((only.name.clone(), ty)),
                }
                Fit::Yes
            }
            [.., last] if pattern.root != Root::Parameter && !last.arguments.is_empty() => {
                let Some(scope) = actual.scope().filter(|_| pointers == 0) else {
                    return if actual.base == Base::Standard { Fit::Perhaps } else { Fit::No };
                };
                let classes = if is_exact { vec![(scope, 0)] } else { self.ancestors(scope) };
                let arguments = classes.into_iter().find_map(|(class, _)| {
                    let is_named = self.scopes.definition(class)?.declaration.name == last.name;
                    Some(self.scopes.record(class).filter(|_| is_named)?.arguments.clone())
                });
                let Some(arguments) = arguments else { return Fit::No };
                let fits = last.arguments.iter().zip(arguments).map(|(pattern, actual)| {
                    self.step(|session| session.deduce(template, pattern, actual, true, bindings))
                });
                fits.min().unwrap_or(Fit::Perhaps)
            }
            _ => Fit::Perhaps,
        }
    }

    /// Whether two types are the same.
    pub fn compare(&mut self, first: Ty, second: Ty) -> Fit {
        let is_vague = |ty: Ty| matches!(ty.base, Base::Unknown | Base::Standard);
        if is_vague(first) || is_vague(second) {
            return Fit::Perhaps;
        }
        if (first.pointers, first.is_const) != (second.pointers, second.is_const) {
            return Fit::No;
        }
        match (first.scope(), second.scope()) {
            _ if first.base == second.base => Fit::Yes,
            (Some(first), Some(second)) if self.is_same_record(first, second) => {
                self.compare_arguments(first, second)
            }
            _ => Fit::No,
        }
    }

    pub fn compare_arguments(
        &mut self,
        first: super::scopes::ScopeId,
        second: super::scopes::ScopeId,
    ) -> Fit {
        let arguments = |it| self.scopes.record(it).map(|it| it.arguments.clone());
        let pairs =
            arguments(first).into_iter().flatten().zip(arguments(second).unwrap_or_default());
        let fits = pairs.map(|(first, second)| self.step(|session| session.compare(first, second)));
        fits.min().unwrap_or(Fit::Yes)
    }
}
