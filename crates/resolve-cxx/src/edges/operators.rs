//! Finds the function that an operator calls, if its operands have classes.

use std::rc::Rc;

use symtrail_facts::text::Span;
use symtrail_facts::{ExpressionId, Kind, Name};

use super::calls::CallSite;
use super::{Dispatch, Pass};
use crate::conversions::{DOUBTFUL, UNKNOWN};
use crate::expressions::MAX_ARROWS;
use crate::frame::Frame;
use crate::lookup::Want;
use crate::names::{Candidates, Choice};
use crate::overloads::{Call, takes};
use crate::session::{Found, Session};
use crate::templates::{Fit, mentions};
use crate::temporaries::Category;
use crate::types::Ty;

/// The operator that C++20 uses in place of one that a class does not declare.
fn rewritten(operator: &str) -> Option<&'static str> {
    match operator {
        "!=" => Some("=="),
        "<" | ">" | "<=" | ">=" => Some("<=>"),
        _ => None,
    }
}

impl Pass {
    fn wants_operator(&self, operator: &str) -> bool {
        self.only_operator
            .as_ref()
            .and_then(|it| it.strip_prefix("operator"))
            .is_none_or(|only| only == operator || rewritten(operator) == Some(only))
    }
}

impl Session<'_> {
    pub(super) fn visit_operator(
        &mut self,
        frame: &Frame<'_>,
        operator: &'static str,
        left: ExpressionId,
        right: Option<ExpressionId>,
        span: Span,
        pass: &mut Pass,
    ) {
        if !pass.wants_operator(operator) {
            return;
        }
        let operands: Vec<_> = std::iter::once(left).chain(right).collect();
        let types: Vec<_> = operands.iter().map(|&it| self.type_of(frame, it)).collect();
        if types.iter().all(|it| it.object().is_none()) {
            return;
        }
        let categories: Vec<_> = operands.iter().map(|&it| self.category(frame, it)).collect();
        let choice = self.call_operator(operator, &types, &categories, span, pass);
        if pass.only_operator.is_some() {
            return;
        }
        match choice {
            Some(choice) => {
                let is_member = choice.found[0].kind() == Kind::Method;
                self.pass_arguments(frame, &choice, &operands[is_member.into()..], span, pass);
                self.destroy_result(&choice, span, pass);
            }
            None if matches!(operator, "!" | "&&" | "||") => {
                for ty in types {
                    self.call_conversion(ty, Ty::builtin("bool"), span, pass);
                }
            }
            // The assignment that the compiler writes takes a converted value too.
            None if operator == "=" && self.class_of(types[0]).is_some() => {
                let storage = symtrail_facts::Storage::Reference;
                self.initialise(frame, types[0], &operands[1..], storage, span, pass);
            }
            None if operator == "=" => drop(self.call_conversion(types[1], types[0], span, pass)),
            None => {}
        }
    }

    /// Adds the call of an operator, and returns the function that was chosen.
    pub(super) fn call_operator(
        &mut self,
        operator: &str,
        operands: &[Ty],
        categories: &[Category],
        span: Span,
        pass: &mut Pass,
    ) -> Option<Rc<Choice>> {
        if !pass.wants_operator(operator) || operands.iter().all(|it| it.object().is_none()) {
            return None;
        }
        let mut spellings = std::iter::once(operator).chain(rewritten(operator));
        let choice = spellings.find_map(|operator| {
            let name = Name::from("operator") + operator;
            let key = (name, self.scope_at(span.start), operands.to_vec(), categories.to_vec());
            if let Some(known) = pass.operators.get(&key) {
                return known.clone();
            }
            let choice = self.operator_function(&key.0, operands, categories, span.start);
            pass.operators.entry(key).or_insert(choice.map(Rc::new)).clone()
        })?;
        let dispatch = self.dispatch_on(&choice, operands[0], pass);
        self.add_implicit(&choice, dispatch, span, pass);
        Some(choice)
    }

    /// The better of the member and the free function that fit the operands.
    fn operator_function(
        &mut self,
        name: &str,
        operands: &[Ty],
        categories: &[Category],
        site: u32,
    ) -> Option<Choice> {
        let rest = categories.get(1..).unwrap_or_default();
        let member = self.method_for(operands[0], name, &operands[1..], rest);
        if matches!(name, "operator=" | "operator[]" | "operator->" | "operator()") {
            return member;
        }
        let scope = self.scope_at(site);
        let around = self.scopes.outwards(scope).find(|&it| self.scopes.record(it).is_none());
        let mut found = self.unqualified(around.unwrap_or_default(), name, Want::Anything);
        self.add_associated(name, operands, Want::Anything, &mut found);
        found.retain(|it| takes(it, operands.len()) && self.takes_an_operand(it, operands));
        let is_guess = operands.iter().any(|it| it.is_guess);
        let (arguments, categories) = (Some(operands.to_vec()), categories.to_vec());
        let call = Call { arguments, categories, is_weighed: true, ..Call::default() };
        let free = self.pick(Candidates { found, is_guess, ..Candidates::default() }, &call);
        let free = Some(free).filter(|it| !it.found.is_empty() && it.cost < DOUBTFUL);
        member.into_iter().chain(free).min_by_key(|it| it.cost)
    }

    /// Whether a free operator takes an operand's class as it is. Without this, `a == b` on two
    /// strings would be taken for the operator of any class that can be made from a string.
    fn takes_an_operand(&mut self, function: &Found, operands: &[Ty]) -> bool {
        let parameters = function.detail().parameters.iter().flatten();
        let pairs = parameters.zip(operands).filter(|(_, operand)| operand.object().is_some());
        pairs.into_iter().any(|(parameter, &operand)| {
            let Some(written) = &parameter.ty else { return false };
            if mentions(written, &function.detail().type_parameters) {
                // A bare parameter is nearly always constrained by traits that are not evaluated.
                return written.root != symtrail_facts::Root::Parameter
                    && self.deduce(function, written, operand, false, &mut Vec::new()) != Fit::No;
            }
            let wanted = self.evaluate(written, self.context_of(function));
            self.conversion_cost(operand, wanted, written.qualities, false) < UNKNOWN
        })
    }

    fn method_for(
        &mut self,
        object: Ty,
        name: &str,
        arguments: &[Ty],
        categories: &[Category],
    ) -> Option<Choice> {
        object.object()?;
        let mut candidates = self.member_candidates(object, name, Want::Anything);
        candidates.found.retain(|it| it.kind().is_callable() && takes(it, arguments.len()));
        let call = Call {
            receiver: Some(object),
            arguments: Some(arguments.to_vec()),
            categories: categories.to_vec(),
            is_weighed: !matches!(name, "operator()" | "operator[]"),
            ..Call::default()
        };
        let choice = self.pick(candidates, &call);
        (!choice.found.is_empty() && choice.cost < DOUBTFUL * 2).then_some(choice)
    }

    /// Visits `object(arguments)`.
    pub(super) fn call_object(&mut self, site: CallSite<'_>, pass: &mut Pass) {
        let CallSite { frame, callee, arguments, span, .. } = site;
        let object = self.type_of(frame, callee);
        if object.object().is_none() {
            return;
        }
        let mut operands = vec![object];
        operands.extend(arguments.iter().map(|&it| self.type_of(frame, it)));
        let choice = self.call_operator("()", &operands, &[], span, pass);
        if let Some(choice) = choice.filter(|_| pass.only_operator.is_none()) {
            self.pass_arguments(frame, &choice, arguments, span, pass);
            self.destroy_result(&choice, span, pass);
        }
    }

    /// Visits `receiver->member`, where the receiver may be a smart pointer or an iterator.
    pub(super) fn visit_arrow(
        &mut self,
        frame: &Frame<'_>,
        receiver: ExpressionId,
        member: u32,
        pass: &mut Pass,
    ) {
        if !pass.wants_operator("->") {
            return;
        }
        let arrow = frame.text[..member as usize].rfind("->").unwrap_or_default();
        let span = pass.shown_at(frame, Span::new(arrow, arrow + 2));
        let mut ty = self.type_of(frame, receiver);
        for _ in 0..MAX_ARROWS {
            let Some(choice) = self.call_operator("->", &[ty], &[], span, pass) else { break };
            ty = choice.result;
        }
    }

    /// Visits `for (element : range)`.
    pub(super) fn visit_loop(
        &mut self,
        frame: &Frame<'_>,
        range: ExpressionId,
        span: Span,
        pass: &mut Pass,
    ) {
        let range = self.type_of(frame, range);
        let ends = ["begin", "end"].map(|name| self.method_for(range, name, &[], &[]));
        let [Some(begin), Some(end)] = ends else { return };
        for choice in [&begin, &end] {
            let dispatch: Dispatch = self.dispatch_on(choice, range, pass);
            self.add_implicit(choice, dispatch, span, pass);
        }
        let iterator = begin.result.guessed_if(begin.is_guess);
        self.call_operator("!=", &[iterator, end.result], &[], span, pass);
        for operator in ["*", "++"] {
            self.call_operator(operator, &[iterator], &[], span, pass);
        }
    }
}
