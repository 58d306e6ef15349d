//! The places where C and C++ code may call a function without naming it, or hands one back.
//!
//! The parser cannot know types, so it lists every such place and the resolver decides.

use crate::ExpressionId;
use crate::text::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Action {
    /// The token at which a call is shown: an operator, a keyword, or the name of an object.
    pub span: Span,
    pub kind: ActionKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ActionKind {
    /// An operator, spelled as in `operator+=`.
    Operator {
        operator: &'static str,
        left: ExpressionId,
        right: Option<ExpressionId>,
    },
    /// `operand++` or `operand--`.
    Postfix {
        operator: &'static str,
        operand: ExpressionId,
    },
    /// An object is initialised. `object` is an expression of its type.
    Construction {
        object: ExpressionId,
        arguments: Vec<ExpressionId>,
        storage: Storage,
    },
    Delete {
        pointer: ExpressionId,
    },
    /// `result` is an expression of the function's result type, if that is written.
    Return {
        value: ExpressionId,
        result: Option<ExpressionId>,
    },
    /// A value is used as a condition.
    Test {
        value: ExpressionId,
    },
    /// A loop over a range.
    Loop {
        range: ExpressionId,
    },
}

/// Where an object lives, which says who destroys it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// It is destroyed at the end of its scope.
    Variable,
    /// A reference, which makes an object only if its initialiser must be converted.
    Reference,
    /// It is made by `new`.
    Heap,
    /// A field or a base, which the object around it destroys.
    Member,
}

impl ActionKind {
    /// The expressions that it acts on.
    pub fn operands(&self) -> impl Iterator<Item = ExpressionId> {
        let (first, rest) = match self {
            ActionKind::Operator { left, right, .. } => (left, right.as_slice()),
            ActionKind::Construction { object, arguments, .. } => (object, &arguments[..]),
            ActionKind::Postfix { operand, .. }
            | ActionKind::Delete { pointer: operand }
            | ActionKind::Return { value: operand, .. }
            | ActionKind::Test { value: operand }
            | ActionKind::Loop { range: operand } => (operand, &[][..]),
        };
        std::iter::once(first).chain(rest).copied()
    }
}
