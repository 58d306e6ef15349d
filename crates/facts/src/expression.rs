//! The shape of the expressions in a file, as far as the meaning of their names depends on it.
//!
//! Never stored: only the file being resolved needs it, and that file is analysed again.

use crate::text::Span;
use crate::{Declaration, Import, Name, Terms, Type};

/// An index into [`Bodies::expressions`]. Operands come before the expressions that use them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExpressionId(pub u32);

#[derive(Clone, Debug, Default)]
pub struct Bodies {
    pub expressions: Vec<Expression>,
    /// Ordered by offset.
    pub locals: Vec<Local>,
    /// Ordered by start; they nest.
    pub scopes: Vec<Scope>,
    /// The members of records that are declared inside functions.
    pub members: Vec<Declaration>,
    /// The imports inside functions, each with the text in which it has effect.
    pub imports: Vec<(Span, Import)>,
    /// A language with type inference has these in place of everything above.
    pub terms: Terms,
}

/// The text in which the members of a namespace or record can be named without a qualifier.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    pub span: Span,
    /// An index into [`Bodies::scopes`].
    pub parent: Option<u32>,
    /// In the form of [`Declaration::container`].
    pub container: Name,
    /// In the form of [`crate::Detail::owner`].
    pub owner: Option<u32>,
    /// Whether it is a method that cannot change its object.
    pub is_const: bool,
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
    /// `::name`.
    Global {
        at: u32,
    },
    /// The name in `struct name`.
    Tag {
        at: u32,
    },
    /// The name of a member or base in a constructor's initialisers.
    Initialised {
        at: u32,
    },
    /// `template<arguments>`.
    Instance {
        template: ExpressionId,
        arguments: Vec<Type>,
    },
    /// An operator that is written as in `operator*`: `*a`, `a + b`, `a[b]`.
    Operation {
        operator: &'static str,
        left: ExpressionId,
        right: Option<ExpressionId>,
    },
    /// `condition ? first : second`.
    Either {
        first: ExpressionId,
        second: ExpressionId,
    },
    /// `target = value`, also as an element of an initialiser list.
    Assignment {
        target: ExpressionId,
        value: ExpressionId,
    },
    /// What a loop over a range yields.
    Element {
        range: ExpressionId,
    },
    /// A field or element by its number, in a structured binding or an initialiser list.
    Part {
        whole: ExpressionId,
        index: u32,
    },
    /// A lambda, with an expression that has the type of its result.
    Lambda {
        result: ExpressionId,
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
