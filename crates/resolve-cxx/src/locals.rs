//! The locals that macros declare inside functions.

use symtrail_cxx::{Lex, Lexer};
use symtrail_facts::{Binding, ExpressionId, Role, function_at};

use crate::frame::{Frame, name_offset};
use crate::macros::uses_of_parameter;
use crate::names::Usage;
use crate::session::Session;
use crate::types::Ty;

/// How many names before a use are searched for the macro that declares it.
const MAX_NAMES_BACK: usize = 2000;

/// The change in the depth of braces after each token of a text.
fn depths(text: &str) -> impl Iterator<Item = i32> {
    Lexer::new(text).scan(0, |depth, lexeme| {
        *depth +=
            i32::from(lexeme.kind == Lex::OpenBrace) - i32::from(lexeme.kind == Lex::CloseBrace);
        Some(*depth)
    })
}

impl Session<'_> {
    /// The place and type of a name that an earlier statement such as `UNWRAP(name, f());` declares.
    pub fn local_by_macro(&mut self, unit: &Frame<'_>, at: u32) -> Option<(u32, Ty)> {
        let (function, name) = (function_at(&unit.analysis.functions, at)?, unit.name(at));
        let before = unit.analysis.occurrences[..unit.analysis.occurrence_at(at)?].iter().rev();
        let calls =
            before.take(MAX_NAMES_BACK).take_while(|it| it.span.start > function.at).filter(|it| {
                (it.role, it.binding) == (Role::Call, Binding::Free)
                    && !it.span.of(unit.text).contains(char::is_lowercase)
            });
        calls.map(|call| call.span.start).find_map(|callee| {
            let arguments = Usage::of(unit, unit.expression_at(callee)?).arguments?;
            let definitions = self.macros_at(unit, callee, unit.name(callee));
            let use_of_macro = (unit, callee, arguments);
            self.within(definitions.first()?, use_of_macro, |session, inner, body| {
                let local = body.analysis.bodies.locals.iter().rfind(|it| {
                    inner.spelling(it.at) == name
                        && depths(&inner.text[..it.at as usize]).last() == Some(0)
                })?;
                if depths(&unit.text[callee as usize..at as usize]).any(|depth| depth < 0) {
                    return None;
                }
                let argument = inner.argument(inner.name(local.at));
                let place = argument.and_then(|(_, it)| name_offset(unit.expression(it)));
                Some((place.unwrap_or(callee), session.local_type(inner, local.at)))
            })
        })
    }

    /// The type of a local that a statement such as `LIST_HEAD(queue);` declares, or of a parameter
    /// of a template.
    pub fn type_by_macro(&mut self, frame: &Frame<'_>, at: u32) -> Ty {
        let call = frame.expression_at(at).and_then(|id| Self::call_around(frame, id));
        let Some((callee, arguments, index)) = call else { return Ty::default() };
        self.declared_by(frame, callee, arguments, index)
    }

    fn declared_by(
        &mut self,
        frame: &Frame<'_>,
        callee: u32,
        arguments: &[ExpressionId],
        index: usize,
    ) -> Ty {
        let definitions = self.macros_at(frame, callee, frame.name(callee));
        let Some(definition) = definitions.first() else { return Ty::default() };
        self.within(definition, (frame, callee, arguments), |session, inner, body| {
            let Some(&parameter) = body.parameters.get(index) else { return Ty::default() };
            let is_it = |at| inner.name(at) == inner.name(parameter);
            let declares = |at| inner.occurrence(at).is_some_and(|it| it.role == Role::Definition);
            let mut locals = body.analysis.bodies.locals.iter();
            if let Some(local) = locals.find(|it| is_it(it.at) && declares(it.at)) {
                return session.local_type(inner, local.at);
            }
            let first = uses_of_parameter(inner, body, index).into_iter().next();
            let passed = first.and_then(|id| Self::call_around(inner, id));
            passed
                .map(|(at, all, index)| session.declared_by(inner, at, all, index))
                .unwrap_or_default()
        })
    }
}
