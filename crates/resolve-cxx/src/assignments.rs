//! The names that code stores in fields and variables, such as the functions in a table of
//! operations.

use symtrail_facts::{Analysis, Binding, Expression, ExpressionId, Unit};

use crate::frame::name_offset;

/// The indexes of two occurrences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Assignment {
    pub target: usize,
    pub value: usize,
    /// Whether the value is an element of a list that initialises the target.
    pub is_in_list: bool,
}

/// For each `target = name`, `.target = name` or `target(name)`, in order, the two
/// occurrences. The name may stand behind `&`, a cast or `?:`, and is never a local. Only resolving
/// it says whether it is a function.
pub fn assignments(unit: Unit<'_>) -> Vec<Assignment> {
    let analysis = unit.analysis;
    let mut pairs = Vec::new();
    for expression in &analysis.bodies.expressions {
        if let Expression::Assignment { target, value } = *expression
            && let Some(named) = target_of(analysis, target)
        {
            let is_in_list = matches!(
                analysis.bodies.expressions[target.0 as usize],
                Expression::Part { .. } | Expression::Element { .. }
            );
            pairs.extend(values_of(analysis, value).into_iter().map(|value| Assignment {
                target: named,
                value,
                is_in_list,
            }));
        }
    }
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}

fn target_of(analysis: &Analysis, mut id: ExpressionId) -> Option<usize> {
    loop {
        id = match analysis.bodies.expressions[id.0 as usize] {
            Expression::Operation { operator: "[]", left: array, .. }
            | Expression::Element { range: array }
            | Expression::Part { whole: array, .. }
            | Expression::Assignment { value: array, .. } => array,
            ref named => return analysis.occurrence_at(name_offset(named)?),
        };
    }
}

fn values_of(analysis: &Analysis, id: ExpressionId) -> Vec<usize> {
    const MAX_STEPS: usize = 64;
    let (mut values, mut open) = (Vec::new(), vec![id]);
    for _ in 0..MAX_STEPS {
        let Some(id) = open.pop() else { break };
        match analysis.bodies.expressions[id.0 as usize] {
            Expression::Operation { operator: "&", left: inner, right: None }
            | Expression::Instance { template: inner, .. }
            | Expression::Assignment { value: inner, .. } => open.push(inner),
            Expression::Either { first, second } => open.extend([first, second]),
            Expression::Name { at }
            | Expression::Qualified { at, .. }
            | Expression::Global { at } => {
                let is_free = |&it: &usize| analysis.occurrences[it].binding == Binding::Free;
                values.extend(analysis.occurrence_at(at).filter(is_free));
            }
            _ => {}
        }
    }
    values
}
