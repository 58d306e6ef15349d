//! Scopes, as chains of frames in an arena, and the lookup of identifiers in them.

use std::num::NonZeroU32;

use super::record::RecordId;
use super::{Evaluator, Value};
use crate::syntax::{Assignment, Body, Expression, Instance};

/// A frame, with all that it leads to. The default is the global scope.
#[derive(Clone, Copy, Default)]
pub struct Scope(Option<NonZeroU32>);

pub struct Frame<'a> {
    pub outer: Scope,
    pub content: Content<'a>,
}

pub enum Content<'a> {
    Variable {
        name: &'a str,
        value: Thunk<'a>,
        defvar: Option<&'a Expression>,
    },
    /// The fields of a record, as a class or a `def` sees them after so many of its parents.
    /// With none counted, it is the body itself, which sees them all, and its own.
    Fields {
        record: RecordId,
        body: &'a Body,
        parents: Option<usize>,
    },
    /// A `let ... in`. These form chains of their own, since they pass into multiclasses.
    Lets {
        values: &'a [Assignment],
        scope: Scope,
    },
    /// The classes after the multiclasses of a `defm`. These too form chains of their own.
    Classes {
        parents: &'a [Instance],
        scope: Scope,
    },
    /// The `let`s around a `defm`, in a chain with its classes.
    Around {
        lets: Scope,
    },
}

pub enum Thunk<'a> {
    Pending(&'a Expression, Scope),
    Done(Value),
}

/// What a frame costs, in steps. It is about its size in words.
const FRAME_STEPS: usize = 4;

impl<'a> Evaluator<'a> {
    pub(super) fn push(&mut self, outer: Scope, content: Content<'a>) -> Scope {
        self.steps = self.steps.saturating_add(FRAME_STEPS);
        self.frames.push(Frame { outer, content });
        Scope(NonZeroU32::new(self.frames.len() as u32))
    }

    pub(super) fn frame(&self, scope: Scope) -> Option<&Frame<'a>> {
        Some(&self.frames[scope.0?.get() as usize - 1])
    }

    pub(super) fn bind(&mut self, outer: Scope, name: &'a str, value: Value) -> Scope {
        self.push(outer, Content::Variable { name, value: Thunk::Done(value), defvar: None })
    }

    pub(super) fn bind_defvar(&mut self, outer: Scope, variable: &'a Assignment) -> Scope {
        let value = Thunk::Pending(&variable.value, outer);
        self.push(
            outer,
            Content::Variable { name: &variable.name, value, defvar: Some(&variable.value) },
        )
    }

    /// Binds parameters to arguments, which are written in the caller's scope, or to defaults.
    pub(super) fn bind_arguments(
        &mut self,
        mut scope: Scope,
        parameters: &'a [Assignment],
        instance: &'a Instance,
        caller: Scope,
    ) -> Scope {
        for (index, parameter) in parameters.iter().enumerate() {
            let given = match instance.arguments.get(index) {
                Some(argument) if argument.name.is_empty() => Some(argument),
                _ => instance.arguments.iter().find(|argument| argument.name == parameter.name),
            };
            let value = match given {
                Some(argument) => Thunk::Pending(&argument.value, caller),
                None => Thunk::Pending(&parameter.value, scope),
            };
            scope =
                self.push(scope, Content::Variable { name: &parameter.name, value, defvar: None });
        }
        scope
    }

    /// The value of a variable's frame. While it is computed it is unknown, which ends cycles.
    fn force(&mut self, scope: Scope) -> Option<Value> {
        let value = match std::mem::replace(self.thunk(scope)?, Thunk::Done(Value::Unknown)) {
            Thunk::Pending(expression, scope) => self.value(expression, scope),
            Thunk::Done(value) => value,
        };
        *self.thunk(scope)? = Thunk::Done(value.clone());
        value.known()
    }

    fn thunk(&mut self, scope: Scope) -> Option<&mut Thunk<'a>> {
        match &mut self.frames[scope.0?.get() as usize - 1].content {
            Content::Variable { value, .. } => Some(value),
            _ => None,
        }
    }

    /// The value of a name that is not global. The outer option says whether there is such a name.
    pub(super) fn local(&mut self, name: &str, mut scope: Scope) -> Option<Option<Value>> {
        while let Some(&Frame { outer, ref content }) = self.frame(scope) {
            match *content {
                Content::Variable { name: bound, .. } if bound == name => {
                    return Some(self.force(scope));
                }
                Content::Fields { record, body, parents } => {
                    if self.sees_field(body, parents, name) {
                        return Some(self.field(record, name));
                    }
                    // In a class, which has no scope around it, `NAME` is the name of the record.
                    if name == "NAME" && outer.0.is_none() {
                        return Some(self.as_string(Value::Record(record)));
                    }
                }
                _ => {}
            }
            self.spend(1)?;
            scope = outer;
        }
        None
    }

    pub(super) fn global(&mut self, name: &str) -> Option<Value> {
        loop {
            if let Some(&variable) = self.variables.get(name) {
                return self.force(variable);
            }
            if let Some(&record) = self.named.get(name) {
                return Some(Value::Record(record));
            }
            if !self.run_deferred() {
                return None;
            }
        }
    }

    /// Whether the name of a record is made from its multiclass's `NAME`. If not, that comes first.
    pub(super) fn mentions_name(&mut self, expression: &'a Expression, scope: Scope) -> bool {
        let mentions = |this: &mut Self| {
            let mut any =
                |parts: &'a [Expression]| parts.iter().any(|part| this.mentions_name(part, scope));
            Some(match expression {
                Expression::Identifier(name) if name == "NAME" => true,
                Expression::Identifier(name) => {
                    let (definition, scope) = this.defvar(name, scope)?;
                    this.mentions_name(definition, scope)
                }
                Expression::Paste(parts) | Expression::List(parts) => any(parts),
                Expression::Operation(operation) => any(&operation.operands),
                Expression::Element(parts) | Expression::Bits(parts) => any(&**parts),
                Expression::Field(value, _) => this.mentions_name(value, scope),
                Expression::Instance(instance) => instance
                    .arguments
                    .iter()
                    .any(|argument| this.mentions_name(&argument.value, scope)),
                _ => false,
            })
        };
        self.descend(mentions).unwrap_or(false)
    }

    /// The definition of a local, if a `defvar` made it.
    fn defvar(&mut self, name: &str, mut scope: Scope) -> Option<(&'a Expression, Scope)> {
        loop {
            self.spend(1)?;
            let frame = self.frame(scope)?;
            match frame.content {
                Content::Variable { name: bound, defvar, .. } if bound == name => {
                    return Some((defvar?, frame.outer));
                }
                _ => scope = frame.outer,
            }
        }
    }
}
