//! What an expression can hold: a function, or whatever a field, variable or parameter holds.
//!
//! A field stands for that field in all objects, and the order of statements does not count. A
//! local is replaced by all that is assigned to it, so no edge ends at a local.

use std::sync::Arc;

use symtrail_cxx::{Lex, Lexer};
use symtrail_facts::text::Span;
use symtrail_facts::{Expression, ExpressionId, Kind, Qualities, Root, Type, function_at};

use super::calls::last_name;
use super::{Endpoint, Part, Pass, StoreEdge, Symbol};
use crate::frame::{Frame, name_offset};
use crate::names::{Choice, Usage};
use crate::session::{Found, Session};
use crate::standard;
use crate::types::{Base, Ty};

/// How deep in a type's template arguments a function is sought: `map<K, vector<Callback>>`.
const MAX_TYPE_DEPTH: u32 = 3;

pub(super) struct Value {
    pub endpoint: Endpoint,
    /// Where it is named in the file.
    pub span: Span,

    /// Whether it has passed through a local.
    pub is_copied: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    /// Only what has the type of a function counts.
    Read,
    /// It is called or cast to a function, so its own type does not matter.
    Call,
    Write,
}

/// The state of one search through an expression.
struct Search<'p> {
    pass: &'p mut Pass,
    access: Access,
    is_copied: bool,
    /// The locals that have been followed, by the depth of their frame and their offset.
    locals: Vec<(usize, u32)>,
    found: Vec<Value>,
}

impl Search<'_> {
    fn add(&mut self, frame: &Frame<'_>, span: Span, endpoint: Endpoint) {
        let span = self.pass.shown_at(frame, span);
        self.found.push(Value { endpoint, span, is_copied: self.is_copied });
    }
}

impl Pass {
    pub(super) fn add_stores(&mut self, values: &[Value], target: &Endpoint) {
        self.edges.stores.extend(values.iter().map(|value| StoreEdge {
            span: value.span,

            value: value.endpoint.clone(),
            target: target.clone(),
        }));
    }
}

impl Session<'_> {
    pub(super) fn values(
        &mut self,
        frame: &Frame<'_>,
        id: ExpressionId,
        pass: &mut Pass,
    ) -> Vec<Value> {
        self.search_expression(frame, id, Access::Read, pass)
    }

    pub(super) fn called_values(
        &mut self,
        frame: &Frame<'_>,
        id: ExpressionId,
        pass: &mut Pass,
    ) -> Vec<Value> {
        self.search_expression(frame, id, Access::Call, pass)
    }

    fn search_expression(
        &mut self,
        frame: &Frame<'_>,
        id: ExpressionId,
        access: Access,
        pass: &mut Pass,
    ) -> Vec<Value> {
        let mut search =
            Search { pass, access, is_copied: false, locals: Vec::new(), found: Vec::new() };
        self.follow(frame, id, &mut search);
        search.found
    }

    pub(super) fn visit_assignment(
        &mut self,
        frame: &Frame<'_>,
        target: ExpressionId,
        value: ExpressionId,
        pass: &mut Pass,
    ) {
        // A cast is recorded as an assignment to its type.
        if pass.is_for_callees || matches!(frame.expression(target), Expression::Typed { .. }) {
            return;
        }
        if frame.expansion.is_none() {
            pass.site = last_name(frame, value).unwrap_or_default();
        }
        self.visit_list_macro(frame, target, value, pass);
        // The designators of a macro mean nothing unless it is read as a list.
        let has_no_object = matches!(*frame.expression(target), Expression::Member { receiver, .. } if *frame.expression(receiver) == Expression::Unknown && frame.filled(receiver).is_none());
        if has_no_object && frame.expansion.is_some() {
            return;
        }
        let values = self.values(frame, value, pass);
        if values.is_empty() {
            return;
        }
        for slot in self.search_expression(frame, target, Access::Write, pass) {
            pass.add_stores(&values, &slot.endpoint);
        }
    }

    pub(super) fn visit_returned_function(
        &mut self,
        frame: &Frame<'_>,
        value: ExpressionId,
        result: ExpressionId,
        span: Span,
        pass: &mut Pass,
    ) {
        let ty = self.type_of(frame, result);
        if pass.is_for_callees || !self.holds_functions(ty) && !is_void_pointer(ty) {
            return;
        }
        if frame.expansion.is_none() {
            pass.site = span;
        }
        let values = self.values(frame, value, pass);
        if let Some(symbol) = values.first().and_then(|_| self.function_around(span.start, pass)) {
            pass.add_stores(&values, &Endpoint { symbol, part: Part::Result });
        }
    }

    fn follow(&mut self, frame: &Frame<'_>, id: ExpressionId, search: &mut Search<'_>) {
        self.step(|session| session.follow_once(frame, id, search));
    }

    fn follow_once(&mut self, frame: &Frame<'_>, id: ExpressionId, search: &mut Search<'_>) {
        match *frame.expression(id) {
            Expression::Operation { operator: ".*" | "->*", right: Some(inner), .. }
            | Expression::Operation { operator: "&" | "*", left: inner, right: None }
            | Expression::Operation { operator: "[]", left: inner, .. }
            | Expression::Instance { template: inner, .. } => self.follow(frame, inner, search),
            Expression::Either { first, second } => {
                self.follow(frame, first, search);
                self.follow(frame, second, search);
            }
            Expression::Assignment { target, value } => {
                let access = search.access;
                let is_cast = matches!(frame.expression(target), Expression::Typed { ty, .. }
                    if ty.root != Root::Builtin || ty.qualities.contains(Qualities::FUNCTION));
                if access == Access::Read && is_cast && self.type_of(frame, target).is_function {
                    search.access = Access::Call;
                }
                self.follow(frame, value, search);
                search.access = access;
            }
            Expression::Element { range } => self.follow_part(frame, range, None, search),
            Expression::Part { whole, index } => {
                self.follow_part(frame, whole, Some(index), search)
            }
            Expression::Call { callee, ref arguments } => {
                self.follow_result(frame, callee, arguments, search);
            }
            Expression::Unknown => {
                if let Some((expansion, start)) = frame.expansion.zip(frame.filled(id)) {
                    self.follow(expansion.caller, start.whole, search);
                }
            }
            ref named => {
                let Some(at) = name_offset(named) else { return };
                match frame.binder(at) {
                    Some(local) => self.follow_local(frame, id, local, search),
                    None => self.follow_name(frame, id, at, search),
                }
            }
        }
    }

    /// Follows an element of an array, or a field that only its position selects.
    fn follow_part(
        &mut self,
        frame: &Frame<'_>,
        whole: ExpressionId,
        index: Option<u32>,
        search: &mut Search<'_>,
    ) {
        // A part of a function is a parameter that a braced list initialises.
        if Usage::of(frame, whole).arguments.is_some() && !self.names_type(frame, whole) {
            return;
        }
        let ty = self.type_of(frame, whole);
        let record = ty.object().filter(|&it| !self.is_standard(it) && !self.holds_functions(ty));
        let Some(record) = record else { return self.follow(frame, whole, search) };
        let index = frame.first_index(whole).zip(index).map(|(first, index)| first + index);
        let fields = self.fields(record);
        let Some(field) = index.and_then(|index| fields.get(index as usize)) else { return };
        // An `#if` among the fields or the elements can shift positions, so the type must fit.
        let held = self.declared_type(field);
        if self.holds_functions(held) || search.access == Access::Write && is_void_pointer(held) {
            let found = [field.clone()].into();
            let choice = Choice { found, is_guess: ty.is_guess, ..Choice::default() };
            if let Some(symbol) = self.symbol_of(&choice, search.pass) {
                let span = search.pass.site;
                search.add(frame, span, Endpoint::whole(symbol));
            }
        }
    }

    fn names_type(&mut self, frame: &Frame<'_>, id: ExpressionId) -> bool {
        self.choice(frame, id).found.first().is_some_and(|it| it.kind().is_type())
    }

    fn follow_local(
        &mut self,
        frame: &Frame<'_>,
        id: ExpressionId,
        local: u32,
        search: &mut Search<'_>,
    ) {
        let Some(described) = frame.local(local) else {
            if let Some((caller, argument)) = frame.argument(frame.name(local)) {
                self.follow(caller, argument, search);
            }
            return;
        };
        let key = (frame.depth(), local);
        if search.access == Access::Write || search.locals.contains(&key) {
            return;
        }
        if search.access == Access::Read {
            let is_plain = |ty: &Type| {
                matches!(ty.root, Root::Builtin | Root::Tag)
                    && !ty.qualities.contains(Qualities::FUNCTION)
            };
            if described.ty.as_ref().is_none_or(is_plain) {
                return;
            }
            let ty = self.type_of(frame, id);
            if !self.holds_functions(ty) {
                return;
            }
        }
        search.locals.push(key);
        if frame.expansion.is_none()
            && let Some(endpoint) = self.parameter_at(frame, local, search.pass)
            && let Some(span) = last_name(frame, id)
        {
            search.add(frame, span, endpoint);
        }
        let was_copied = std::mem::replace(&mut search.is_copied, true);
        for &value in frame.assignments_to_locals().get(&local).into_iter().flatten() {
            self.follow(frame, value, search);
        }
        search.is_copied = was_copied;
    }

    fn follow_name(
        &mut self,
        frame: &Frame<'_>,
        id: ExpressionId,
        at: u32,
        search: &mut Search<'_>,
    ) {
        let is_pair_member = self.is_cxx() && frame.name(at) == "second";
        if search.access == Access::Read
            && !is_pair_member
            && !self.may_be_function(&frame.spelling(at), search.pass)
        {
            return;
        }
        let choice = self.choice(frame, id);
        let (Some(first), Some(span)) = (choice.found.first(), last_name(frame, id)) else {
            return;
        };
        let counts = match first.kind() {
            _ if first.file == standard::FILE => return self.follow_receiver(frame, id, search),
            Kind::Macro => return self.follow_macro(&choice, frame, at, &[], search),
            Kind::Function | Kind::Method => search.access != Access::Write,
            Kind::Field | Kind::Variable if search.access == Access::Read => {
                let ty = self.declared_type(first);
                self.holds_functions(ty)
            }
            kind => matches!(kind, Kind::Field | Kind::Variable),
        };
        if counts
            && self.can_be_found(frame, at, &choice, search.pass)
            && let Some(symbol) = self.symbol_of(&choice, search.pass)
        {
            search.add(frame, span, Endpoint::whole(symbol));
        }
    }

    /// A standard container or pair stands for all that it holds.
    fn follow_receiver(&mut self, frame: &Frame<'_>, id: ExpressionId, search: &mut Search<'_>) {
        if let Expression::Member { receiver, .. } = *frame.expression(id) {
            self.follow(frame, receiver, search);
        }
    }

    fn follow_macro(
        &mut self,
        choice: &Choice,
        frame: &Frame<'_>,
        at: u32,
        arguments: &[ExpressionId],
        search: &mut Search<'_>,
    ) {
        let site = search.pass.site;
        if frame.expansion.is_none() {
            search.pass.site = frame.occurrence(at).map_or(site, |it| it.span);
        }
        self.within(&choice.found[0], (frame, at, arguments), |session, inner, body| {
            body.value.into_iter().for_each(|value| session.follow(inner, value, search));
        });
        search.pass.site = site;
    }

    fn follow_result(
        &mut self,
        frame: &Frame<'_>,
        callee: ExpressionId,
        arguments: &[ExpressionId],
        search: &mut Search<'_>,
    ) {
        let callee = match *frame.expression(callee) {
            Expression::Instance { template, .. } => template,
            _ => callee,
        };
        let Some(at) = name_offset(frame.expression(callee)).filter(|_| frame.is_free(callee))
        else {
            return;
        };
        let choice = self.choice(frame, callee);
        let first = choice.found.first().filter(|it| it.file != standard::FILE);
        let passes_on = match first {
            Some(first) if first.kind() == Kind::Macro => {
                return self.follow_macro(&choice, frame, at, arguments, search);
            }
            Some(first) if first.kind().is_callable() => {
                let is_wanted = match search.access {
                    Access::Read => self.holds_functions(choice.result),
                    access => access == Access::Call,
                };
                if is_wanted
                    && let Some(span) = last_name(frame, callee)
                    && let Some(symbol) = self.symbol_of(&choice, search.pass)
                {
                    search.add(frame, span, Endpoint { symbol, part: Part::Result });
                }
                return;
            }
            Some(first) => {
                first.kind().is_type() && {
                    let ty = self.type_of(frame, callee);
                    self.holds_functions(ty)
                }
            }
            None => matches!(
                frame.name(at),
                "move" | "forward" | "bind" | "bind_front" | "ref" | "cref" | "mem_fn" | "function"
            ),
        };
        match arguments.first().filter(|_| passes_on) {
            Some(&argument) => self.follow(frame, argument, search),
            None if first.is_none() => self.follow_receiver(frame, callee, search),
            None => {}
        }
    }

    /// Whether a type is that of a function, of a pointer to one, or of a wrapper or container of
    /// those, as `std::function<void()>` is.
    pub(super) fn holds_functions(&self, ty: Ty) -> bool {
        self.holds_functions_within(ty, MAX_TYPE_DEPTH)
    }

    fn holds_functions_within(&self, ty: Ty, depth: u32) -> bool {
        let record = ty.scope().and_then(|scope| self.scopes.record(scope)).filter(|_| depth > 0);
        let mut arguments = record.into_iter().flat_map(|it| &it.arguments);
        ty.is_function || arguments.any(|&it| self.holds_functions_within(it, depth - 1))
    }

    /// Whether a parameter's type lets a function be passed.
    pub(super) fn may_take_function(&mut self, written: &Type, function: &Found) -> bool {
        if written.qualities.contains(Qualities::FUNCTION) || written.root == Root::Parameter {
            return true;
        }
        if written.root == Root::Tag {
            return false;
        }
        let ty = self.evaluate(written, self.context_of(function));
        self.holds_functions(ty) || is_void_pointer(ty) || ty.is_unknown()
    }

    /// Whether anything of this name that the file sees is a function or holds one. This is much
    /// cheaper than resolving each use of the name.
    pub(super) fn may_be_function(&mut self, name: &str, pass: &mut Pass) -> bool {
        if let Some(&known) = pass.function_names.get(name) {
            return known;
        }
        // A macro that names itself ends here.
        pass.function_names.insert(name.into(), false);
        let mut found = self.visible(name);
        if found.is_empty() && !self.program.declarers(name).all.is_empty() {
            found = self.nearby(name);
        }
        let may_be = found.iter().any(|it| match it.kind() {
            Kind::Function | Kind::Method => true,
            Kind::Macro if it.detail().parameters.is_none() => {
                self.macro_body(it).is_some_and(|code| {
                    let mut names = code.body.analysis.occurrences.iter().skip(1);
                    names.any(|name| {
                        name.role != symtrail_facts::Role::Call
                            && self.may_be_function(name.span.of(&code.text), pass)
                    })
                })
            }
            Kind::Field | Kind::Variable => it.detail().ty.as_ref().is_some_and(|written| {
                written.qualities.contains(Qualities::FUNCTION)
                    || !matches!(written.root, Root::Builtin | Root::Tag | Root::Unnamed(_)) && {
                        let placed = if self.is_cxx() { self.placed(it) } else { it.clone() };
                        let ty = self.declared_type(&placed);
                        self.holds_functions(ty)
                    }
            }),
            _ => false,
        });
        pass.function_names.insert(name.into(), may_be);
        may_be
    }

    /// The outermost function around an offset of the file.
    fn function_around(&mut self, offset: u32, pass: &mut Pass) -> Option<Arc<Symbol>> {
        let analysis = self.unit?.analysis;
        let at = function_at(&analysis.functions, offset)?.at;
        if let Some(known) = pass.functions.get(&at) {
            return known.clone();
        }
        let position = self.position(at);
        let index = analysis.declarations.binary_search_by_key(&position, |it| it.position);
        let symbol = index.ok().and_then(|index| {
            let declaration = &analysis.declarations[index];
            let resolution = self.identify(self.file, Arc::new(declaration.clone()))?;
            Some(Arc::new(Symbol { name: declaration.name.clone(), resolution }))
        });
        pass.functions.insert(at, symbol.clone());
        symbol
    }

    /// The parameter of the outermost function that a local of the file is, if it is one.
    fn parameter_at(&mut self, unit: &Frame<'_>, local: u32, pass: &mut Pass) -> Option<Endpoint> {
        unit.occurrence(local).filter(|it| it.kind == Some(Kind::Argument))?;
        let function = function_at(&unit.analysis.functions, local)?;
        let head = unit.text.get(function.at as usize..local as usize)?;
        let index = parameter_index(head.strip_prefix("operator()").unwrap_or(head))?;
        Some(Endpoint { symbol: self.function_around(local, pass)?, part: Part::Parameter(index) })
    }
}

fn is_void_pointer(ty: Ty) -> bool {
    ty.base == Base::Builtin("void") && ty.pointers > 0
}

/// Counts the parameters that end within the start of a function's head. Returns `None` if the list
/// of parameters ends there too, as it does before the parameter of a lambda.
fn parameter_index(head: &str) -> Option<u8> {
    let (mut brackets, mut angles, mut index) = (0, 0, 0_u8);
    for lexeme in Lexer::new(head) {
        match lexeme.kind {
            kind if kind.opens() => brackets += 1,
            kind if kind.closes() && brackets == 1 => return None,
            kind if kind.closes() => brackets -= 1,
            Lex::Less if brackets == 1 => angles += 1,
            Lex::Greater if brackets == 1 => angles -= 1,
            Lex::ShiftRight if brackets == 1 => angles -= 2,
            Lex::Comma if brackets == 1 && angles <= 0 => index = index.checked_add(1)?,
            _ => {}
        }
    }
    Some(index)
}
