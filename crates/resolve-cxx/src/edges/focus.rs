//! Chooses the expressions of a file whose edges are wanted, without resolving anything.

use rustc_hash::FxHashSet;
use symtrail_facts::text::Span;
use symtrail_facts::{
    Action, ActionKind, Expression, ExpressionId, Function, Kind, Name, function_at,
};

use crate::frame::{Frame, name_offset};

#[derive(Clone, Copy, Debug)]
pub enum Focus<'a> {
    All,
    /// The calls in one function or macro.
    Body(Span),
    /// The edges that involve some names. With `positional`, also the stores by initialiser lists
    /// that name no field.
    Names {
        names: &'a FxHashSet<Name>,
        positional: bool,
    },
    /// The uses of one operator, such as `operator+=`.
    Operator(&'a str),
}

/// One flag for each expression, and one for each action.
pub struct Selected {
    pub expressions: Vec<bool>,
    pub actions: Vec<bool>,
}

impl Focus<'_> {
    pub(super) fn select(self, unit: &Frame<'_>) -> Selected {
        let (expressions, actions) = (&unit.analysis.bodies.expressions, &unit.analysis.actions);
        match self {
            Focus::All | Focus::Operator(_) => Selected {
                expressions: vec![true; expressions.len()],
                actions: vec![true; actions.len()],
            },
            Focus::Body(span) => Selected {
                expressions: propagate(unit, |it| {
                    name_offset(it).is_some_and(|at| span.contains(at))
                }),
                actions: actions.iter().map(|it| span.contains(it.span.start)).collect(),
            },
            Focus::Names { names, positional } => by_names(unit, names, positional),
        }
    }

    /// Whether the calls that a constructor or destructor makes for its members are wanted.
    pub(super) fn has_members_of(self, function: &Function) -> bool {
        match self {
            Focus::All => true,
            Focus::Body(span) => span.contains(function.at),
            Focus::Names { .. } | Focus::Operator(_) => false,
        }
    }
}

fn by_names(unit: &Frame<'_>, names: &FxHashSet<Name>, positional: bool) -> Selected {
    let is_in_named_function =
        |at| function_at(&unit.analysis.functions, at).is_some_and(|it| names.contains(&it.name));
    // A local is selected once something selected is assigned to it, which may select others.
    let mut locals = FxHashSet::default();
    let expressions = loop {
        let selected = propagate(unit, |expression| match name_offset(expression) {
            None => {
                positional
                    && matches!(expression, Expression::Part { .. } | Expression::Element { .. })
            }
            Some(at) => match unit.binder(at) {
                Some(local) if locals.contains(&local) => true,
                Some(_) if unit.occurrence(at).and_then(|it| it.kind) == Some(Kind::Argument) => {
                    is_in_named_function(at) || names.contains(unit.name(at))
                }
                _ => names.contains(unit.name(at)),
            },
        });
        let before = locals.len();
        let assigned = unit.assignments_to_locals().iter();
        let fed = assigned.filter(|(_, values)| values.iter().any(|it| selected[it.0 as usize]));
        locals.extend(fed.map(|(&local, _)| local));
        if locals.len() == before {
            break selected;
        }
    };
    let is_selected = |action: &Action| {
        action.kind.operands().any(|it| expressions[it.0 as usize])
            || matches!(action.kind, ActionKind::Return { .. })
                && is_in_named_function(action.span.start)
    };
    Selected { actions: unit.analysis.actions.iter().map(is_selected).collect(), expressions }
}

/// Flags the expressions that pass a test, and all that have one of those among their operands.
fn propagate(unit: &Frame<'_>, test: impl Fn(&Expression) -> bool) -> Vec<bool> {
    let mut flags: Vec<bool> = Vec::with_capacity(unit.analysis.bodies.expressions.len());
    for expression in &unit.analysis.bodies.expressions {
        let flag = any_operand(expression, |id| flags[id.0 as usize]) || test(expression);
        flags.push(flag);
    }
    flags
}

pub(super) fn any_operand(
    expression: &Expression,
    mut test: impl FnMut(ExpressionId) -> bool,
) -> bool {
    match *expression {
        Expression::Member { receiver: only, .. }
        | Expression::Instance { template: only, .. }
        | Expression::Element { range: only }
        | Expression::Part { whole: only, .. }
        | Expression::Operation { left: only, right: None, .. } => test(only),
        Expression::Operation { left: first, right: Some(second), .. }
        | Expression::Either { first, second }
        | Expression::Assignment { target: first, value: second } => test(first) || test(second),
        Expression::Call { callee, ref arguments } => {
            test(callee) || arguments.iter().any(|&it| test(it))
        }
        _ => false,
    }
}
