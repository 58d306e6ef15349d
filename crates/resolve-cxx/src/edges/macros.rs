//! Enters the macros that code uses, to find the calls and stores that their bodies make.

use symtrail_cxx::{Lex, Lexer};
use symtrail_facts::text::Span;
use symtrail_facts::{Binding, Expression, ExpressionId, Flags, Kind, Role};

use super::Pass;
use super::calls::{CallSite, last_name};
use super::focus::any_operand;
use crate::frame::{Frame, ListStart, name_offset};
use crate::macros::{MAX_EXPANSION_DEPTH, Macro};
use crate::names::{Choice, Usage};
use crate::session::{Found, Session};

/// How many of a macro's definitions in different `#if` arms are read, the likeliest first.
const MAX_DEFINITIONS: usize = 4;
/// How many macros are entered for one use in the file. A kernel's `WARN_ON_ONCE` takes about 100.
const MAX_EXPANSIONS: u32 = 2_000;

/// The use of a macro: its frame, the offset of its name, and its arguments.
type MacroUse<'f> = (&'f Frame<'f>, u32, &'f [ExpressionId]);

impl Session<'_> {
    pub(super) fn call_macro(
        &mut self,
        site: CallSite<'_>,
        at: u32,
        choice: &Choice,
        pass: &mut Pass,
    ) {
        let CallSite { frame, arguments, span, .. } = site;
        let is_needed = pass.is_for_callees
            || arguments.iter().any(|&it| self.may_name_function(frame, it, pass));
        for definition in choice.found.iter().take(MAX_DEFINITIONS) {
            let is_doubtful = choice.found.len() > 1 || choice.is_guess;
            if definition.detail().parameters.is_none() {
                self.entered(definition, frame, span, is_doubtful, pass, |session, pass| {
                    session.call_alias(site, at, definition, pass);
                });
            } else if is_needed || self.is_active(definition, pass) {
                self.visit_macro(definition, (frame, at, arguments), span, is_doubtful, pass);
            }
        }
    }

    /// Follows `old(a)` after `#define old new`.
    fn call_alias(&mut self, site: CallSite<'_>, at: u32, alias: &Found, pass: &mut Pass) {
        let Some(code) = self.macro_body(alias) else { return };
        let inner = code.frame(&alias.declaration.name, site.frame, at, &[]);
        let Some(value) = code.body.value else { return };
        let name = name_offset(inner.expression(value)).map(|at| inner.spelling(at));
        let macros = name.filter(|it| *it != alias.declaration.name).map(|it| self.macros(&it));
        if let Some(macros) = macros.filter(|it| !it.is_empty()) {
            let found = macros.iter().filter(|it| !pass.via.contains(&it.declaration.name));
            let choice = Choice { found: found.cloned().collect(), ..Choice::default() };
            return self.call_macro(site, at, &choice, pass);
        }
        let choice = self.choice(&inner, value);
        if choice.found.first().is_some_and(|it| it.kind().is_callable())
            && let Some(symbol) = self.symbol_of(&choice, pass)
        {
            let callee = super::Endpoint::whole(symbol);
            pass.add_call(site.span, callee, super::Dispatch::Static, super::Syntax::Call);
            return self.pass_arguments(site.frame, &choice, site.arguments, site.span, pass);
        }
        let call = CallSite { frame: &inner, callee: value, arguments: &[], ..site };
        self.call_value(call, pass);
    }

    /// Visits a name that may be a macro without parameters, such as a kernel's `current`.
    pub(super) fn visit_plain_macro(
        &mut self,
        frame: &Frame<'_>,
        id: ExpressionId,
        at: u32,
        pass: &mut Pass,
    ) {
        let Some(occurrence) = frame.occurrence(at).filter(|it| it.binding == Binding::Free) else {
            return;
        };
        let name = occurrence.span.of(frame.text);
        if Usage::of(frame, id).arguments.is_some() || self.macros(name).is_empty() {
            return;
        }
        let definitions = self.macros_at(frame, at, name);
        let span = pass.shown_at(frame, occurrence.span);
        for definition in definitions.iter().take(MAX_DEFINITIONS) {
            if pass.is_for_callees || self.is_active(definition, pass) {
                self.visit_macro(definition, (frame, at, &[]), span, definitions.len() > 1, pass);
            }
        }
    }

    fn visit_macro(
        &mut self,
        definition: &Found,
        macro_use: MacroUse<'_>,
        span: Span,
        is_doubtful: bool,
        pass: &mut Pass,
    ) {
        self.entered(definition, macro_use.0, span, is_doubtful, pass, |session, pass| {
            session.within(definition, macro_use, |session, inner, _| {
                session.visit(inner, None, pass);
            });
        });
    }

    /// Runs a step with a macro added to those that the pass is in.
    fn entered(
        &mut self,
        definition: &Found,
        caller: &Frame<'_>,
        span: Span,
        is_doubtful: bool,
        pass: &mut Pass,
        step: impl FnOnce(&mut Self, &mut Pass),
    ) {
        if caller.expansion.is_none() && pass.via.is_empty() {
            (pass.site, pass.expansions) = (span, 0);
        }
        pass.expansions += 1;
        if pass.expansions > MAX_EXPANSIONS || pass.via.len() >= MAX_EXPANSION_DEPTH {
            pass.edges.is_cut = true;
            return;
        }
        let was_doubtful = pass.is_doubtful;
        pass.is_doubtful |= is_doubtful;
        pass.via.push(definition.declaration.name.clone());
        step(self, pass);
        pass.via.pop();
        pass.is_doubtful = was_doubtful;
    }

    /// If a value is the use of a macro that stands for elements of an initialiser list, such as
    /// `{ .name = #n, .run = n##_run }`, visits them as parts of what the list fills.
    pub(super) fn visit_list_macro(
        &mut self,
        frame: &Frame<'_>,
        target: ExpressionId,
        value: ExpressionId,
        pass: &mut Pass,
    ) {
        let (name, arguments) = match frame.expression(value) {
            Expression::Call { callee, arguments } => (*callee, &arguments[..]),
            _ => (value, &[][..]),
        };
        let Expression::Name { at } = *frame.expression(name) else { return };
        let (Some(span), true) = (last_name(frame, name), frame.is_free(name)) else { return };
        let definitions = self.macros_at(frame, at, &frame.spelling(at));
        let Some(definition) = definitions.first() else { return };
        let Some(code) = self.macro_body(definition).filter(|it| may_be_list(it)) else { return };
        if !self.is_active(definition, pass)
            && !arguments.iter().any(|&it| self.may_name_function(frame, it, pass))
        {
            return;
        }
        let start = match *frame.expression(target) {
            Expression::Part { whole, index } => {
                let first = frame.first_index(whole).and_then(|it| it.checked_add(index));
                ListStart { ty: self.type_of(frame, whole), index: first, whole }
            }
            Expression::Element { range } => {
                ListStart { ty: self.type_of(frame, range), index: None, whole: range }
            }
            // The list is read as that of an array whose one element is the target.
            _ => {
                let ty = self.type_of(frame, target);
                let ty = ty.with_pointers(ty.pointers.saturating_add(1));
                ListStart { ty, index: Some(0), whole: target }
            }
        };
        if start.ty.scope().is_none() && !start.ty.is_function {
            return;
        }
        let span = pass.shown_at(frame, span);
        self.entered(definition, frame, span, definitions.len() > 1, pass, |session, pass| {
            let list = code.as_list();
            let inner = list.frame(&definition.declaration.name, frame, at, arguments);
            session.visit(&inner.filling(start), None, pass);
        });
    }

    /// Whether a macro can make an edge although no argument names a function. Most macros of C
    /// only compute or call functions by name, and this spares reading them at each use.
    fn is_active(&mut self, definition: &Found, pass: &mut Pass) -> bool {
        let key = definition.key();
        if let Some(&known) = pass.active_macros.get(&key) {
            return known;
        }
        // A macro that leads back to itself counts as active, which is always safe.
        pass.active_macros.insert(key.clone(), true);
        let is_active = self.macro_body(definition).is_some_and(|code| {
            let analysis = &code.body.analysis;
            // The first occurrence is the macro's own name.
            analysis.occurrences.iter().skip(1).any(|occurrence| {
                let name = occurrence.span.of(&code.text);
                let is_called = occurrence.role == Role::Call;
                if code.is_pasted(occurrence.span) {
                    return self.is_part_of_own_name(name, pass)
                        && !code.body.parameters.iter().any(|&at| {
                            code.text[at as usize..]
                                .split(|it: char| !it.is_alphanumeric() && it != '_')
                                .next()
                                == Some(name)
                        });
                }
                if occurrence.binding != Binding::Free {
                    return is_called || self.is_cxx() && !analysis.actions.is_empty();
                }
                let macros = self.macros(name);
                let mut others = macros.iter().take(MAX_DEFINITIONS).filter(|it| it.key() != key);
                if others.any(|it| {
                    is_called && it.detail().parameters.is_none() || self.is_active(it, pass)
                }) {
                    return true;
                }
                let visible = self.visible(name);
                let is_plain_call = is_called
                    && visible.iter().all(|it| match it.kind() {
                        Kind::Function => it.has(Flags::C_LINKAGE),
                        kind => kind == Kind::Macro,
                    });
                !is_plain_call
                    && (is_called
                        || self.is_cxx() && macros.is_empty()
                        || self.may_be_function(name, pass))
            })
        });
        pass.active_macros.insert(key, is_active);
        is_active
    }

    /// Whether a word is part of the name of a function or variable that the file defines.
    fn is_part_of_own_name(&self, part: &str, pass: &mut Pass) -> bool {
        let Some(unit) = self.unit else { return false };
        let names = pass.own_names.get_or_insert_with(|| {
            let records = self.program.derived_in(self.file);
            let made: Vec<_> = records.iter().flat_map(|&it| self.program.outline(it)).collect();
            let all = unit.analysis.declarations.iter().chain(made.iter().map(|it| &**it));
            let linked = all.filter(|it| it.kind.is_callable() || it.kind == Kind::Variable);
            linked.flat_map(|it| [&it.name, " "]).collect()
        });
        names.contains(part)
    }

    /// Whether an expression has a name in it that may be a function or hold one.
    fn may_name_function(&mut self, frame: &Frame<'_>, id: ExpressionId, pass: &mut Pass) -> bool {
        let expression = frame.expression(id);
        let Some(at) = name_offset(expression) else {
            return self.step(|session| {
                any_operand(expression, |it| session.may_name_function(frame, it, pass))
            });
        };
        if frame.binder(at).is_none() {
            let name = frame.spelling(at);
            // A call of a function by name gives a function only if that is its result.
            let is_called = Usage::of(frame, id).arguments.is_some();
            return !is_called && self.may_be_function(&name, pass);
        }
        if let Some((caller, argument)) = frame.argument(frame.name(at)) {
            return self.may_name_function(caller, argument, pass);
        }
        let ty = self.type_of(frame, id);
        self.holds_functions(ty) || self.may_be_function(frame.name(at), pass)
    }
}

/// Whether a macro's body starts as a list does, has several elements, or is one use of a name.
fn may_be_list(code: &Macro) -> bool {
    let kinds: Vec<Lex> = Lexer::new(code.replacement())
        .map(|it| it.kind)
        .filter(|&kind| kind != Lex::Comment)
        .collect();
    let mut depth = 0;
    let has_comma = kinds.iter().any(|kind| {
        depth += i32::from(kind.opens()) - i32::from(kind.closes());
        depth == 0 && *kind == Lex::Comma
    });
    has_comma
        || matches!(
            kinds[..],
            [Lex::OpenBrace | Lex::Dot | Lex::OpenBracket, ..]
                | [Lex::Name]
                | [Lex::Name, Lex::OpenParen, ..]
        )
}
