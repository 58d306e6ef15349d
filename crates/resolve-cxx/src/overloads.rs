//! Choosing among overloads, by the number of arguments and by the types that are known.

use rustc_hash::FxHashMap;
use symtrail_facts::{Flags, Qualities, Root, Type};

use crate::conversions::{DOUBTFUL, IMPOSSIBLE, UNKNOWN, is_vague};
use crate::identity::signature;
use crate::names::{Candidates, Choice};
use crate::session::{Found, Session};
use crate::templates::{Fit, is_pack, mentions};
use crate::temporaries::{Category, binding_cost};
use crate::types::{Bindings, Context, Ty, bound};

/// How many of the overloads that tie with the best are kept beside it.
const MAX_RIVALS: usize = 8;

#[derive(Default)]
pub struct Call {
    pub receiver: Option<Ty>,
    pub type_arguments: Vec<Ty>,
    /// This is `None` where a function is named but not called.
    pub arguments: Option<Vec<Ty>>,
    /// Whether each argument is a temporary. It is filled only if there are overloads to tell apart.
    pub categories: Vec<Category>,
    /// Whether even a function without overloads is weighed, because it may not be called at all.
    pub is_weighed: bool,
}

/// The declarations of one overload, and how well a call fits it.
struct Overload {
    found: Vec<Found>,
    cost: u32,
    /// Whether the cost rests on a type that is not known.
    is_vague: bool,
    bindings: Bindings,
}

pub fn takes(function: &Found, count: usize) -> bool {
    let Some(parameters) = &function.detail().parameters else { return true };
    let is_pack = |ty: &Type| ty.qualities.contains(Qualities::PACK);
    let needed =
        parameters.iter().filter(|it| !it.has_default && !it.ty.as_ref().is_some_and(is_pack));
    needed.count() <= count && (count <= parameters.len() || function.has(Flags::VARIADIC))
}

impl Session<'_> {
    /// Narrows what a lookup has found to one symbol.
    pub fn pick(&mut self, candidates: Candidates, call: &Call) -> Choice {
        let Candidates { mut found, is_guess, receiver, .. } = candidates;
        let is_const = receiver.is_some_and(|receiver| receiver.is_const);
        let mut choice = Choice { is_guess, is_const, ..Choice::default() };
        if found.iter().any(|it| !it.kind().is_callable()) {
            found = self.ranked(found);
        }
        let Some(first) = found.first().cloned() else { return choice };
        if !first.kind().is_callable() {
            let count = found.len();
            found.retain(|it| {
                it.scope == first.scope && it.kind().is_type() == first.kind().is_type()
            });
            choice.is_guess |= found.len() < count;
            return Choice { found: found.into(), ..choice };
        }
        found.retain(|it| it.kind().is_callable());
        choice.has_one_scope = found.iter().all(|it| it.scope == first.scope);
        let mut overloads = self.overloads(found, call);
        overloads.sort_by_key(|overload| overload.cost);
        let viable = overloads.iter().take_while(|overload| overload.cost < IMPOSSIBLE).count();
        choice.is_ambiguous = match &overloads[..] {
            [best, second, ..] if viable != 1 => {
                viable == 0
                    || best.cost == second.cost
                    || overloads[..viable]
                        .iter()
                        .any(|it| it.is_vague && it.cost < best.cost + UNKNOWN * 2)
            }
            _ => false,
        };
        let result = self.result_of(&overloads[0], call);
        // Overloads mostly agree on what they return, and then the choice does not matter for it.
        let disagrees =
            choice.is_ambiguous && self.result_of(&overloads[1], call).base != result.base;
        choice.cost = overloads[0].cost;
        let is_close = |it: &&Overload| {
            choice.is_ambiguous && it.cost < IMPOSSIBLE.min(choice.cost + UNKNOWN * 2)
        };
        choice.rivals = overloads[1..]
            .iter()
            .take_while(is_close)
            .take(MAX_RIVALS)
            .map(|it| it.found[..].into())
            .collect();
        let found = overloads.swap_remove(0).found.into();
        Choice { found, result: result.guessed_if(disagrees), ..choice }
    }

    fn overloads(&mut self, found: Vec<Found>, call: &Call) -> Vec<Overload> {
        let mut groups: Vec<Vec<Found>> = Vec::new();
        // The groups by their signature. A C function has no overloads, so it is also under `None`.
        let mut by_signature: FxHashMap<Option<u64>, Vec<usize>> = FxHashMap::default();
        for function in found {
            let signature = Some(signature(&function.declaration));
            let is_c =
                function.has(Flags::C_LINKAGE) && self.scopes.record(function.scope).is_none();
            let under = |key| by_signature.get(&key).into_iter().flatten().copied();
            let group = under(signature).chain(under(None).filter(|_| is_c)).filter(|&index| {
                let first = &groups[index][0];
                let templates = |it: &Found| it.detail().type_parameters.len();
                let is_outside = first.has(Flags::QUALIFIED) || function.has(Flags::QUALIFIED);
                first.scope == function.scope
                    && (is_outside || templates(first) == templates(&function))
            });
            // A class's own method hides one with the same parameters that `using` brings in.
            let is_hidden = function.kind() == symtrail_facts::Kind::Method
                && under(signature).any(|index| groups[index][0].scope != function.scope);
            match group.min() {
                Some(index) => groups[index].push(function),
                None if is_hidden => {}
                None => {
                    for key in [signature].into_iter().chain(is_c.then_some(None)) {
                        by_signature.entry(key).or_default().push(groups.len());
                    }
                    groups.push(vec![function]);
                }
            }
        }
        let is_alone = groups.len() == 1 && !call.is_weighed;
        groups.into_iter().map(|found| self.weigh(found, call, is_alone)).collect()
    }

    fn weigh(&mut self, found: Vec<Found>, call: &Call, is_alone: bool) -> Overload {
        let function = found[0].clone();
        let detail = function.detail();
        // A pack takes all further arguments that the call writes out.
        let given = detail.type_parameters.split_inclusive(is_pack).next().unwrap_or_default();
        let names = given.iter().map(|parameter| parameter.name.clone());
        let bindings = names.zip(call.type_arguments.iter().copied()).collect();
        let mut overload = Overload { found, cost: 0, is_vague: false, bindings };
        if is_alone && detail.type_parameters.is_empty() {
            return overload;
        }
        overload.cost += self.template_cost(&function, call);
        overload.cost += match (call.receiver.map(|it| it.is_const), function.has(Flags::CONST)) {
            (Some(true), false) if !function.has(Flags::STATIC) => DOUBTFUL,
            (Some(false), true) => 1,
            _ => 0,
        };
        let Some(arguments) = &call.arguments else {
            return Overload { is_vague: true, ..overload };
        };
        if !overload.found.iter().any(|it| takes(it, arguments.len())) {
            overload.cost += IMPOSSIBLE * 8;
            return overload;
        }
        let parameters = detail.parameters.as_deref().unwrap_or_default();
        for (index, &argument) in arguments.iter().enumerate() {
            let pack = parameters.last().and_then(|last| last.ty.as_ref());
            let pack = pack.filter(|last| last.qualities.contains(Qualities::PACK));
            let written = parameters.get(index).and_then(|it| it.ty.as_ref()).or(pack);
            let cost = match written {
                Some(written) => {
                    self.argument_cost(&function, written, argument, &mut overload.bindings)
                }
                None => DOUBTFUL - 1,
            };
            overload.is_vague |= argument.is_guess || is_vague(cost);
            overload.cost += cost;
            // `T &&` takes anything, if the call decides what `T` is.
            let forwards = |it: &Type| {
                it.qualities.contains(Qualities::TEMPORARY)
                    && it.root == Root::Parameter
                    && mentions(it, &detail.type_parameters)
            };
            if let Some(written) = written.filter(|it| !forwards(it)) {
                let category = call.categories.get(index).copied().unwrap_or(Category::Named);
                overload.cost += binding_cost(written, category, cost);
            }
        }
        overload
    }

    /// How a function fits the template arguments that a call writes out.
    fn template_cost(&mut self, function: &Found, call: &Call) -> u32 {
        let detail = function.detail();
        if function.has(Flags::SPECIALISED) {
            let wanted = self.evaluate_all(&detail.specialisation, self.context_of(function));
            let fits =
                wanted.into_iter().zip(&call.type_arguments).map(|(a, &b)| self.compare(a, b));
            return if fits.min() == Some(Fit::Yes) { 0 } else { IMPOSSIBLE };
        }
        let (wanted, given) = (detail.type_parameters.len(), call.type_arguments.len());
        let parameters = detail.parameters.iter().flatten().filter_map(|it| it.ty.as_ref());
        let undeduced = detail.type_parameters.iter().skip(given).filter(|&it| {
            let own = std::slice::from_ref(it);
            !it.has_default
                && !is_pack(it)
                && !parameters.clone().any(|written| mentions(written, own))
        });
        match (wanted, given) {
            (0, 0) => 0,
            (0, _) => IMPOSSIBLE,
            _ if given > wanted && !detail.type_parameters.iter().any(is_pack) => IMPOSSIBLE,
            _ => 2 + DOUBTFUL * undeduced.count() as u32,
        }
    }

    fn argument_cost(
        &mut self,
        function: &Found,
        written: &Type,
        argument: Ty,
        bindings: &mut Bindings,
    ) -> u32 {
        let parameters = &function.detail().type_parameters;
        let open = parameters.iter().filter(|it| bound(bindings, &it.name).is_none());
        let is_deduced = mentions(written, &open.cloned().collect::<Vec<_>>());
        if !is_deduced {
            let context = Context { bindings, ..self.context_of(function) };
            let wanted = self.evaluate(written, context);
            return self.conversion_cost(argument, wanted, written.qualities, true);
        }
        let has = |quality| written.qualities.contains(quality);
        let is_bare = written.root == Root::Parameter && written.indirections == 0;
        let adds_const = has(Qualities::CONST) != argument.is_const;
        match self.deduce(function, written, argument, false, bindings) {
            Fit::No => IMPOSSIBLE,
            // An argument of unknown type is most often a pointer, so a pointer parameter costs less.
            Fit::Perhaps => {
                UNKNOWN
                    + u32::from(written.indirections == 0)
                    + u32::from(!is_bare && written.indirections == 0)
            }
            Fit::Yes if is_bare => 2 + u32::from(has(Qualities::REFERENCE) && adds_const),
            Fit::Yes => u32::from(adds_const),
        }
    }

    fn result_of(&mut self, overload: &Overload, call: &Call) -> Ty {
        let function = &overload.found[0];
        let detail = function.detail();
        if detail.type_parameters.is_empty() {
            return self.declared_type(function);
        }
        let mut bindings = overload.bindings.clone();
        for parameter in &detail.type_parameters {
            if bound(&bindings, &parameter.name).is_none() {
                let context = Context { bindings: &bindings, ..self.context_of(function) };
                let ty = parameter.ty.as_ref().map(|default| self.evaluate(default, context));
                bindings.push((parameter.name.clone(), ty.unwrap_or_default()));
            }
        }
        let context = Context { bindings: &bindings, ..self.context_of(function) };
        let result = detail.ty.as_ref().map(|it| self.evaluate(it, context)).unwrap_or_default();
        match (&call.type_arguments[..], call.arguments.as_deref()) {
            // `cast<T>(a)`, whose result traits compute, is a `T` in the form of `a`.
            (&[target], Some(&[source])) if result.is_unknown() => {
                let is_object =
                    source.object().is_some_and(|source| self.is_related(source, target));
                let pointers =
                    if target.pointers > 0 { target.pointers } else { u8::from(!is_object) };
                let is_const =
                    target.is_const || source.is_const && (is_object || source.pointers > 0);
                let is_cast = function.declaration.name.to_ascii_lowercase().contains("cast");
                Ty { pointers, is_const, ..target }.guessed_if(!is_cast)
            }
            _ => result,
        }
    }

    fn is_related(&mut self, base: super::scopes::ScopeId, derived: Ty) -> bool {
        derived.scope().is_some_and(|derived| self.distance(derived, base).is_some())
    }
}
