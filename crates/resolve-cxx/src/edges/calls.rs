//! Visits the expressions of a frame, and follows each call to what it can run.

use std::sync::Arc;

use symtrail_facts::text::Span;
use symtrail_facts::{
    Expression, ExpressionId, Flags, Kind, Qualities, Role, Root, Storage, Type, function_at,
};

use super::focus::Selected;
use super::{Dispatch, Endpoint, Part, Pass, Symbol, Syntax};
use crate::frame::{Frame, name_offset};
use crate::names::{Choice, Usage};
use crate::session::{Found, Session};
use crate::standard;
use crate::types::Ty;

/// One call expression of a frame.
#[derive(Clone, Copy)]
pub(super) struct CallSite<'f> {
    pub frame: &'f Frame<'f>,
    pub id: ExpressionId,
    /// The callee, without its template arguments.
    pub callee: ExpressionId,
    pub arguments: &'f [ExpressionId],
    /// Where the call is shown in the file.
    pub span: Span,
}

/// The name that is nearest to the end of an expression such as `(*table[index])`.
pub(super) fn last_name(frame: &Frame<'_>, mut id: ExpressionId) -> Option<Span> {
    loop {
        id = match *frame.expression(id) {
            Expression::Operation { operator: ".*" | "->*", right: Some(inner), .. }
            | Expression::Operation { left: inner, .. }
            | Expression::Instance { template: inner, .. }
            | Expression::Assignment { value: inner, .. }
            | Expression::Either { second: inner, .. }
            | Expression::Call { callee: inner, .. } => inner,
            ref named => return Some(frame.occurrence(name_offset(named)?)?.span),
        };
    }
}

impl Session<'_> {
    /// Without a selection, everything in the frame is visited.
    pub(super) fn visit(
        &mut self,
        frame: &Frame<'_>,
        selected: Option<&Selected>,
        pass: &mut Pass,
    ) {
        for (index, expression) in frame.analysis.bodies.expressions.iter().enumerate() {
            if selected.is_some_and(|it| !it.expressions[index]) {
                continue;
            }
            let id = ExpressionId(index as u32);
            self.renew_budget();
            match *expression {
                Expression::Call { callee, ref arguments } => {
                    let Some(span) = last_name(frame, callee) else { continue };
                    let callee = match *frame.expression(callee) {
                        Expression::Instance { template, .. } => template,
                        _ => callee,
                    };
                    let span = pass.shown_at(frame, span);
                    self.visit_call(CallSite { frame, id, callee, arguments, span }, pass);
                }
                Expression::Assignment { target, value } if pass.only_operator.is_none() => {
                    self.visit_assignment(frame, target, value, pass);
                }
                Expression::Name { at } => self.visit_plain_macro(frame, id, at, pass),
                Expression::Member { receiver, at, arrow: true } if self.is_cxx() => {
                    self.visit_arrow(frame, receiver, at, pass);
                }
                _ => {}
            }
            if self.is_interrupted {
                return;
            }
        }
        for (index, action) in frame.analysis.actions.iter().enumerate() {
            if selected.is_none_or(|it| it.actions[index]) && !self.is_interrupted {
                self.renew_budget();
                self.visit_action(frame, action, pass);
            }
        }
    }

    pub fn is_cxx(&self) -> bool {
        self.unit.is_some_and(|unit| unit.is_cxx())
    }

    fn visit_call(&mut self, site: CallSite<'_>, pass: &mut Pass) {
        let CallSite { frame, callee, .. } = site;
        let Some(at) = name_offset(frame.expression(callee)).filter(|_| frame.is_free(callee))
        else {
            return self.call_value(site, pass);
        };
        let is_operator = || frame.name(at).starts_with("operator");
        if pass.only_operator.as_ref().is_some_and(|it| it != "operator()" && !is_operator())
            && self.program.declarers(&frame.spelling(at)).macros.is_empty()
        {
            return;
        }
        let choice = self.choice(frame, callee);
        match choice.found.first() {
            Some(first) if first.kind() == Kind::Macro => self.call_macro(site, at, &choice, pass),
            Some(first) if first.file == standard::FILE => self.call_outside(site, at, pass),
            Some(first) if first.kind().is_callable() => {
                self.call_function(site, at, &choice, pass);
            }
            Some(first) if first.kind().is_type() => self.construct_temporary(site, pass),
            Some(_) => self.call_value(site, pass),
            None if matches!(frame.expression(callee), Expression::Name { .. })
                || choice.result.base == crate::types::Base::Standard =>
            {
                self.call_outside(site, at, pass);
            }
            None => {}
        }
    }

    pub(super) fn call_function(
        &mut self,
        site: CallSite<'_>,
        at: u32,
        choice: &Choice,
        pass: &mut Pass,
    ) {
        let CallSite { frame, span, arguments, .. } = site;
        let function = &choice.found[0];
        let dispatch = self.dispatch_of_call(site, at, function, pass);
        let is_in_macro = frame.expansion.is_some();
        // The callers of a C function are found by its name, in the macros that call it too.
        let is_found_by_name = !is_in_macro
            || !pass.is_for_callees
                && function.has(Flags::C_LINKAGE)
                && matches!(frame.expression(site.callee), Expression::Name { .. })
                && frame.name(at) == function.declaration.name
                && frame.binder(at).is_none();
        if (dispatch != Dispatch::Static || !is_found_by_name)
            && self.can_be_found(frame, at, choice, pass)
            && let Some(symbol) = self.symbol_of(choice, pass)
        {
            pass.add_call(span, Endpoint::whole(symbol), dispatch.clone(), Syntax::Call);
        }
        for rival in if pass.is_for_callees { &choice.rivals[..] } else { &[] } {
            let rival = Choice { found: rival.clone(), ..choice.clone() };
            if let Some(symbol) = self.symbol_of(&rival, pass) {
                pass.add_call(span, Endpoint::whole(symbol), Dispatch::Static, Syntax::Call);
            }
        }
        if pass.only_operator.is_some() {
            return;
        }
        let is_defined = choice.found.iter().any(|it| it.has(Flags::DEFINITION));
        if !is_defined
            && dispatch == Dispatch::Static
            && self.takes_function(function)
            && self.definitions_in_project(function).is_empty()
        {
            self.hand_out(site, pass);
        }
        self.pass_arguments(frame, choice, arguments, span, pass);
        if self.is_cxx() && (is_in_macro || !pass.elided.contains(&site.id)) {
            self.destroy_result(choice, span, pass);
        }
    }

    fn takes_function(&mut self, function: &Found) -> bool {
        let mut parameters =
            function.detail().parameters.iter().flatten().filter_map(|it| it.ty.as_ref());
        parameters.any(|written| self.may_take_function(written, function))
    }

    /// A name that a macro pastes together is found only in the file that defines it, since no
    /// other file can be known to mean it without expanding all their macros.
    pub(super) fn can_be_found(
        &self,
        frame: &Frame<'_>,
        at: u32,
        choice: &Choice,
        pass: &Pass,
    ) -> bool {
        let is_here = |it: &Found| {
            it.has(Flags::DEFINITION)
                && self.origin_of(it.file) == self.file
                && super::may_be_pasted(&it.declaration.name)
        };
        pass.is_for_callees || !frame.is_pasted(at) || choice.found.iter().any(is_here)
    }

    fn dispatch_of_call(
        &mut self,
        site: CallSite<'_>,
        at: u32,
        method: &Found,
        pass: &mut Pass,
    ) -> Dispatch {
        let frame = site.frame;
        if !self.is_virtual(method, pass) {
            return Dispatch::Static;
        }
        let object = match *frame.expression(site.callee) {
            Expression::Name { .. } => self.this_at(frame.site(at)),
            Expression::Member { receiver, arrow: true, .. } => {
                let pointer = self.type_of(frame, receiver);
                self.pointee(pointer)
            }
            Expression::Member { receiver, .. } if !self.is_whole_object(frame, receiver) => {
                self.type_of(frame, receiver)
            }
            _ => return Dispatch::Static,
        };
        self.virtual_dispatch(method, object)
    }

    pub(super) fn virtual_dispatch(&self, method: &Found, object: Ty) -> Dispatch {
        let is_derived = |&class: &_| !object.is_guess && !self.is_same_record(class, method.scope);
        let receiver = object.scope().filter(is_derived);
        Dispatch::Virtual { receiver: receiver.map(|class| self.scopes.name(class).clone()) }
    }

    pub(super) fn is_virtual(&mut self, method: &Found, pass: &mut Pass) -> bool {
        if method.kind() != Kind::Method || method.has(Flags::VIRTUAL) {
            return method.has(Flags::VIRTUAL);
        }
        if let Some(&known) = pass.virtual_methods.get(&method.key()) {
            return known;
        }
        let is_virtual = !self.overridden(method).is_empty();
        pass.virtual_methods.insert(method.key(), is_virtual);
        is_virtual
    }

    /// Whether an expression names a variable that is no reference, so that its class is exact.
    pub(super) fn is_whole_object(&mut self, frame: &Frame<'_>, id: ExpressionId) -> bool {
        let is_value = |ty: &Type| !ty.qualities.contains(Qualities::REFERENCE);
        match self.local_of(frame, id) {
            Some(local) => frame.local(local).is_some_and(|it| {
                // A structured binding names a part of another object, which may be a reference.
                let is_part = it
                    .initialiser
                    .is_some_and(|it| matches!(frame.expression(it), Expression::Part { .. }));
                !is_part && it.ty.as_ref().is_some_and(is_value)
            }),
            None => self.choice(frame, id).found.first().is_some_and(|it| {
                matches!(it.kind(), Kind::Field | Kind::Variable)
                    && it.file != standard::FILE
                    && it
                        .detail()
                        .ty
                        .as_ref()
                        .is_some_and(|ty| is_value(ty) && ty.root != Root::Parameter)
            }),
        }
    }

    /// Adds the stores into a function's parameters, and the conversions of its arguments.
    pub(super) fn pass_arguments(
        &mut self,
        frame: &Frame<'_>,
        choice: &Choice,
        arguments: &[ExpressionId],
        span: Span,
        pass: &mut Pass,
    ) {
        let function = &choice.found[0];
        let parameters = function.detail().parameters.iter().flatten();
        for ((index, &argument), parameter) in (0..=u8::MAX).zip(arguments).zip(parameters) {
            let Some(written) = &parameter.ty else { continue };
            if !pass.is_for_callees && self.may_take_function(written, function) {
                let values = self.values(frame, argument, pass);
                if let Some(symbol) = values.first().and_then(|_| self.symbol_of(choice, pass)) {
                    let target = Endpoint { symbol, part: Part::Parameter(index) };
                    pass.add_stores(&values, &target);
                }
            }
            if self.is_cxx() && written.indirections == 0 && written.root != Root::Parameter {
                let wanted = self.evaluate(written, self.context_of(function));
                let wanted = wanted.guessed_if(choice.is_guess || choice.is_ambiguous);
                let is_reference = written.qualities.contains(Qualities::REFERENCE);
                // An argument of unknown type is no reason to guess at a constructor.
                let binds = is_reference || self.type_of(frame, argument).is_unknown();
                let storage = if binds { Storage::Reference } else { Storage::Variable };
                let span = last_name(frame, argument).map_or(span, |it| pass.shown_at(frame, it));
                self.initialise(frame, wanted, &[argument], storage, span, pass);
            }
        }
    }

    /// Calls an expression that names no function: a pointer, or an object with `operator()`.
    pub(super) fn call_value(&mut self, site: CallSite<'_>, pass: &mut Pass) {
        let CallSite { frame, callee, arguments, span, .. } = site;
        let kind = name_offset(frame.expression(callee)).and_then(|at| frame.occurrence(at)?.kind);
        if kind.is_some_and(Kind::is_type) {
            return self.construct_temporary(site, pass);
        }
        if self.is_cxx() {
            self.call_object(site, pass);
        }
        if pass.only_operator.is_some() {
            return;
        }
        for pointer in self.called_values(frame, callee, pass) {
            let is_named = pointer.endpoint.is_function() && !pointer.is_copied;
            let dispatch = if is_named { Dispatch::Static } else { Dispatch::Pointer };
            if pointer.endpoint.part == Part::Whole && !pass.is_for_callees {
                self.pass_to_pointer(frame, &pointer.endpoint.symbol, arguments, pass);
            }
            pass.add_call(span, pointer.endpoint, dispatch, Syntax::Call);
        }
    }

    fn pass_to_pointer(
        &mut self,
        frame: &Frame<'_>,
        pointer: &Arc<Symbol>,
        arguments: &[ExpressionId],
        pass: &mut Pass,
    ) {
        for (index, &argument) in (0..=u8::MAX).zip(arguments) {
            let values = self.values(frame, argument, pass);
            let target = Endpoint { symbol: pointer.clone(), part: Part::Parameter(index) };
            pass.add_stores(&values, &target);
        }
    }

    /// Calls a function of the standard library, or one that nothing declares.
    fn call_outside(&mut self, site: CallSite<'_>, at: u32, pass: &mut Pass) {
        let CallSite { frame, callee, arguments, .. } = site;
        if pass.only_operator.is_some() {
            return;
        }
        let name = frame.name(at);
        if matches!(name, "make_unique" | "make_shared" | "make_optional") {
            let Some([written, ..]) = Usage::of(frame, callee).type_arguments else { return };
            let context = self.context_at(frame, at);
            let object = self.evaluate(written, context);
            return self.initialise(frame, object, arguments, Storage::Variable, site.span, pass);
        }
        let Expression::Member { receiver, .. } = *frame.expression(callee) else {
            let passes_on = matches!(name, "move" | "forward" | "bind" | "ref" | "cref" | "swap");
            if !passes_on {
                self.hand_out(site, pass);
            }
            return;
        };
        let container = self.type_of(frame, receiver);
        if self.holds_functions(container) {
            for &argument in arguments {
                self.visit_assignment(frame, receiver, argument, pass);
            }
        }
        let record = container.scope().and_then(|scope| self.scopes.record(scope));
        let Some(&[element]) = record.map(|it| &it.arguments[..]) else { return };
        if name.starts_with("emplace") && name != "emplace_hint"
            || matches!(name, "push_back" | "push_front" | "push")
        {
            self.initialise(frame, element, arguments, Storage::Member, site.span, pass);
        }
    }

    /// A function that is given to code outside the index, as to `qsort`, is taken to run there.
    fn hand_out(&mut self, site: CallSite<'_>, pass: &mut Pass) {
        let CallSite { frame, callee, arguments, span, .. } = site;
        let name = name_offset(frame.expression(callee)).map_or("", |at| frame.name(at));
        let is_macro = !name.contains(char::is_lowercase) || name.starts_with("__");
        let only_looks = name.ends_with("assert") || name.ends_with("printf");
        let functions = self.unit.map_or(&[][..], |unit| &unit.analysis.functions);
        let is_in_function =
            function_at(functions, span.start).is_some_and(|it| it.at < span.start);
        let is_call = last_name(frame, callee)
            .and_then(|name| frame.occurrence(name.start))
            .is_some_and(|it| it.role == Role::Call);
        if is_macro || only_looks || !is_in_function || !is_call {
            return;
        }
        for &argument in arguments {
            for value in self.values(frame, argument, pass) {
                if value.endpoint.is_function() || matches!(value.endpoint.part, Part::Parameter(_))
                {
                    pass.add_call(span, value.endpoint, Dispatch::Pointer, Syntax::Call);
                }
            }
        }
    }
}
