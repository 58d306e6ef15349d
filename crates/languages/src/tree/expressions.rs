//! Builds the expressions from which the resolver learns what a member's receiver is, in the
//! languages without type inference.
//!
//! A plain name gets an expression only if another one uses it.

use rustc_hash::FxHashMap;
use symtrail_facts::text::Span;
use symtrail_facts::{
    Binding, Bodies, Expression, ExpressionId, Local, Name, Root, Scope, Segment, Type,
};

use super::definitions::Definition;
use super::imports::Imported;
use super::marks::{ExpressionKind, Mark, Marks, Part, Usage};
use super::scopes::{FILE, Scopes};
use super::types::TypeReader;
use crate::analysis_builder::AnalysisBuilder;

const UNKNOWN: ExpressionId = ExpressionId(0);

struct ExpressionReader<'a, 'text> {
    builder: &'a AnalysisBuilder<'text>,
    marks: &'a Marks,
    types: TypeReader<'a, 'text>,
    expressions: Vec<Expression>,
    by_span: FxHashMap<Span, ExpressionId>,
}

pub fn read<'text>(
    builder: &AnalysisBuilder<'text>,
    marks: &Marks,
    usages: &[Usage],
    scopes: &Scopes<'text>,
    locals: &[Definition],
    imported: &[Imported],
) -> Bodies {
    let types = TypeReader { text: builder.text, scopes };
    let (expressions, by_span) = (vec![Expression::Unknown], FxHashMap::default());
    let mut reader = ExpressionReader { builder, marks, types, expressions, by_span };
    for Imported { occurrence, path, member } in imported {
        let segment = |name: &Name| Segment { name: name.clone(), ..Segment::default() };
        let path = std::iter::once(path).chain(member).map(segment).collect();
        let (ty, span) =
            (Type { path, root: Root::Global, ..Type::default() }, builder.span(*occurrence));
        reader.add(span, Expression::Typed { ty, at: span.start });
    }
    for mark in &marks.expressions {
        if !reader.by_span.contains_key(&mark.span) {
            reader.expression(mark);
        }
    }
    for (found, &usage) in builder.analysis.occurrences.iter().zip(usages) {
        if usage == Usage::Member
            && found.binding == Binding::Free
            && !reader.by_span.contains_key(&found.span)
        {
            reader.add(
                found.span,
                Expression::Member { receiver: UNKNOWN, at: found.span.start, arrow: false },
            );
        }
    }
    let locals = locals.iter().map(|definition| reader.local(definition)).collect();
    Bodies {
        expressions: reader.expressions,
        locals,
        scopes: named_scopes(scopes),
        ..Bodies::default()
    }
}

impl ExpressionReader<'_, '_> {
    fn push(&mut self, expression: Expression) -> ExpressionId {
        self.expressions.push(expression);
        ExpressionId(self.expressions.len() as u32 - 1)
    }

    fn add(&mut self, span: Span, expression: Expression) -> ExpressionId {
        let id = self.push(expression);
        self.by_span.insert(span, id);
        id
    }

    fn operand(&mut self, span: Option<Span>) -> ExpressionId {
        let Some(span) = span else { return UNKNOWN };
        if let Some(&id) = self.by_span.get(&span) {
            return id;
        }
        // The name may follow a sigil.
        let names = self.builder.names_in(span);
        match names.clone().next().map(|name| self.builder.span(name)) {
            Some(name) if name.end == span.end && name.start - span.start <= 1 => {
                self.add(span, Expression::Name { at: name.start })
            }
            _ => UNKNOWN,
        }
    }

    fn expression(&mut self, mark: &Mark<ExpressionKind>) {
        let (at, operand) = (mark.span.start, mark.part(Part::Operand));
        let typed =
            |ty: Option<_>| ty.map_or(Expression::Unknown, |ty| Expression::Typed { ty, at });
        let operation = |operator, left| Expression::Operation { operator, left, right: None };
        let expression = match mark.what {
            ExpressionKind::This => typed(self.types.this(at)),
            ExpressionKind::Super => operation("super", self.push(typed(self.types.this(at)))),
            ExpressionKind::Typed => {
                typed(mark.part(Part::Type).and_then(|span| self.types.read(span)))
            }
            ExpressionKind::Unwrap => operation("?", self.operand(operand)),
            ExpressionKind::Index => operation("[]", self.operand(operand)),
            ExpressionKind::Same => {
                let same = self.operand(operand);
                self.by_span.insert(mark.span, same);
                return;
            }
            ExpressionKind::Call => {
                let all = &self.marks.arguments;
                let later = &all[all.partition_point(|&(end, _)| end < mark.span.end)..];
                let own = later.iter().take_while(|&&(end, _)| end == mark.span.end);
                let arguments = own.map(|&(_, span)| self.operand(Some(span))).collect();
                Expression::Call { callee: self.operand(operand), arguments }
            }
            ExpressionKind::Member => {
                let Some(name) = self.builder.names_in(mark.span).last() else { return };
                let (receiver, at) = (self.operand(operand), self.builder.span(name).start);
                let id = self.add(mark.span, Expression::Member { receiver, at, arrow: false });
                // The capture is on the name alone, since not every grammar has a node for both.
                if let Some(operand) = operand {
                    self.by_span.insert(Span { start: operand.start, end: mark.span.end }, id);
                }
                return;
            }
        };
        self.add(mark.span, expression);
    }

    fn local(&mut self, definition: &Definition) -> Local {
        let initialiser = match definition.each {
            Some(_) => {
                let range = self.operand(definition.each);
                self.push(Expression::Element { range })
            }
            None => self.operand(definition.value),
        };
        Local {
            at: self.builder.span(definition.name).start,
            ty: definition.ty.and_then(|span| self.types.read(span)),
            initialiser: Some(initialiser).filter(|&id| id != UNKNOWN),
        }
    }
}

/// The scopes that add to the container.
fn named_scopes(scopes: &Scopes<'_>) -> Vec<Scope> {
    let mut named = Vec::new();
    let mut nearest: Vec<Option<u32>> = vec![None; scopes.all.len()];
    for (index, scope) in scopes.all.iter().enumerate().skip(FILE + 1) {
        let parent = nearest[scope.parent];
        nearest[index] = parent;
        if scope.container != scopes.all[scope.parent].container {
            nearest[index] = Some(named.len() as u32);
            let container = scope.container.clone();
            named.push(Scope { span: scope.span, parent, container, owner: None, is_const: false });
        }
    }
    named
}
