//! Whether a macro assigns to its argument, as `WRITE_ONCE(task->state, 0)` does.

use symtrail_facts::{Expression, ExpressionId, Role};

use crate::frame::Frame;
use crate::macros::uses_of_parameter;
use crate::session::Session;

/// Follows the target of an assignment to the name that it writes, through casts and through each
/// `*` that a `&` undoes, as in `*(volatile int *)&(x)`.
fn written_name(frame: &Frame<'_>, mut target: ExpressionId) -> Option<ExpressionId> {
    let mut dereferences = 0;
    loop {
        target = match *frame.expression(target) {
            Expression::Operation { operator: sign @ ("*" | "&"), left, right: None } => {
                dereferences += if sign == "*" { 1 } else { -1 };
                left
            }
            Expression::Assignment { value, .. } => value,
            _ => return (dereferences == 0).then_some(target),
        };
    }
}

impl Session<'_> {
    /// Whether an expression is the argument of a macro that writes it, itself or through another.
    pub fn is_written_by_macro(&mut self, frame: &Frame<'_>, mut id: ExpressionId) -> bool {
        while let Some((element, Expression::Operation { .. })) = frame.user(id) {
            id = element;
        }
        let is_argument = matches!(frame.user(id), Some((_, Expression::Call { .. })));
        let Some((at, arguments, index)) = Self::call_around(frame, id).filter(|_| is_argument)
        else {
            return false;
        };
        let definitions = self.macros_at(frame, at, frame.name(at));
        let Some(definition) = definitions.first() else { return false };
        self.within(definition, (frame, at, arguments), |session, inner, body| {
            let uses = uses_of_parameter(inner, body, index);
            let mut targets = body.analysis.bodies.expressions.iter().filter_map(|it| match *it {
                Expression::Assignment { target, .. } => written_name(inner, target),
                _ => None,
            });
            let is_write = |id| {
                crate::frame::name_offset(inner.expression(id))
                    .and_then(|at| inner.occurrence(at))
                    .is_some_and(|it| it.role == Role::Write)
            };
            targets.any(|it| uses.contains(&it))
                || uses.iter().any(|&it| is_write(it) || session.is_written_by_macro(inner, it))
        })
    }
}
