//! The tree of a TableGen file, as far as the names and strings of its records depend on it.
//!
//! Dags, types and single bits of fields are left out: names are not made of them.

use symtrail_facts::Name;
use symtrail_facts::text::{Position, Span};

pub enum Statement {
    Include(Name),
    Directive(Directive),
    Class(Box<Class>),
    Multiclass(Box<Multiclass>),
    Def(Box<Def>),
    Defm(Box<Def>),
    Defvar(Assignment),
    Defset { name: Name, body: Vec<Statement> },
    Let { values: Vec<Assignment>, body: Vec<Statement> },
    Foreach { variable: Name, list: Expression, body: Vec<Statement>, line: u32 },
    If { condition: Expression, then: Vec<Statement>, otherwise: Vec<Statement>, line: u32 },
}

pub enum Directive {
    Define(Name),
    If { name: Name, defined: bool },
    Else,
    End,
}

pub struct Class {
    pub name: Name,
    pub parameters: Vec<Assignment>,
    pub body: Body,
}

pub struct Multiclass {
    pub name: Name,
    pub parameters: Vec<Assignment>,
    pub parents: Vec<Instance>,
    pub body: Vec<Statement>,
}

/// A `def` or a `defm`.
pub struct Def {
    pub name: Option<Expression>,
    /// Whether the file's own analysis declares it.
    pub is_literal: bool,
    pub position: Position,
    pub span: Span,
    pub body: Body,
}

#[derive(Default)]
pub struct Body {
    pub parents: Vec<Instance>,
    /// Declarations and `let`s alike, since the last one wins.
    pub fields: Vec<Assignment>,
    pub variables: Vec<Assignment>,
}

pub struct Assignment {
    pub name: Name,
    pub value: Expression,
}

/// A class or a multiclass with its arguments. Those given by position have an empty name.
pub struct Instance {
    pub name: Name,
    pub position: Position,
    pub arguments: Vec<Assignment>,
}

pub enum Expression {
    /// A value that is not evaluated.
    Opaque,
    Unset,
    Integer(i64),
    String(Name),
    Identifier(Name),
    List(Vec<Expression>),
    /// `0...3`, `0-3`, or a single value with no end, in a slice or a `foreach`.
    Ranges(Vec<(Expression, Option<Expression>)>),
    Paste(Vec<Expression>),
    Instance(Box<Instance>),
    Field(Box<Expression>, Name),
    /// `list[index]`, where the index is an integer or a list of them.
    Element(Box<[Expression; 2]>),
    /// `integer{ranges}`.
    Bits(Box<[Expression; 2]>),
    Operation(Box<Operation>),
}

/// `!operator<type>(operands)`. The operands of `!cond` are conditions and values in turn.
pub struct Operation {
    pub operator: Name,
    pub type_name: Name,
    pub operands: Vec<Expression>,
}

impl Statement {
    /// Whether running it can give a record a name, or has an effect on later statements.
    pub fn matters(&self) -> bool {
        let any = |body: &[Statement]| {
            body.iter().any(|inner| !matches!(inner, Statement::Defvar(_)) && inner.matters())
        };
        match self {
            Statement::Def(def) | Statement::Defm(def) => def.name.is_some(),
            Statement::Let { body, .. } | Statement::Foreach { body, .. } => any(body),
            Statement::If { then, otherwise, .. } => any(then) || any(otherwise),
            _ => true,
        }
    }
}
