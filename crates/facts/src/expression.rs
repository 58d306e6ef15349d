//! The shape of the expressions in a file, as far as the meaning of their names depends on it.
//!
//! Never stored: only the file being resolved needs it, and that file is analysed again.

use crate::Type;

/// An index into [`Bodies::expressions`]. Operands come before the expressions that use them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExpressionId(pub u32);

#[derive(Clone, Debug, Default)]
pub struct Bodies {
    pub expressions: Vec<Expression>,
    /// Ordered by offset.
    pub locals: Vec<Local>,
}

/// Each `at` is the offset of an occurrence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expression {
    Name {
        at: u32,
    },
    /// `receiver.name`, or `receiver->name`.
    Member {
        receiver: ExpressionId,
        at: u32,
        arrow: bool,
    },
    /// `qualifier::name`.
    Qualified {
        qualifier: ExpressionId,
        at: u32,
    },
    Call {
        callee: ExpressionId,
        arguments: Vec<ExpressionId>,
    },
    /// `this` or `self`.
    This {
        at: u32,
    },
    /// A value whose type is written: a cast, a literal, `new T`.
    Typed {
        ty: Type,
        at: u32,
    },
    Unknown,
}

/// A variable or parameter of a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Local {
    /// The offset of its name.
    pub at: u32,
    pub ty: Option<Type>,
    pub initialiser: Option<ExpressionId>,
}
