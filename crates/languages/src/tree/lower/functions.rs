//! What the lowering of functions and calls has in common in all languages.

use symtrail_facts::{CallTerm, FunctionTerm, Modifiers, Operation, Term, TermId};
use tree_sitter::Node;

use super::{Lowering, NONE, span, when};

/// The function whose body is being lowered.
#[derive(Default)]
pub struct Body {
    /// The type that is expected of what it returns.
    pub expected: TermId,
    pub returned: Vec<TermId>,
    pub yields: bool,
    /// The value that has no name of its own: Kotlin's `it`, or what stands before C#'s `?.`.
    pub it: TermId,
}

/// An argument of a call: its name if it has one, and its value.
pub type Argument<'a> = (Option<Node<'a>>, Option<Node<'a>>);

/// A function in the making.
#[derive(Default)]
pub struct Signature {
    pub function: FunctionTerm,
    /// The function type that its place expects.
    pub expected: TermId,
}

impl Signature {
    pub fn expecting(expected: TermId) -> Signature {
        Signature { expected, ..Signature::default() }
    }
}

pub fn positional(values: Vec<Node<'_>>) -> Vec<Argument<'_>> {
    values.into_iter().map(|value| (None, Some(value))).collect()
}

impl<'a> Lowering<'a> {
    /// Adds a parameter, and returns its type: the written one, or else the expected one.
    pub fn parameter(
        &mut self,
        signature: &mut Signature,
        name: Option<Node<'a>>,
        written: Option<TermId>,
        modifiers: Modifiers,
    ) -> TermId {
        let index = signature.function.parameters.len() as u32;
        let ty = written.unwrap_or_else(|| {
            self.wrap(|function| Term::ParameterOf { function, index }, signature.expected)
        });
        signature.function.modifiers |= when(written.is_none(), Modifiers::CONTEXTUAL);
        let property = self.property(name, ty, modifiers);
        signature.function.parameters.push(property);
        ty
    }

    /// Lowers the body of a function. `lower` returns the value of a body that is an expression.
    pub fn function_body(
        &mut self,
        signature: &Signature,
        lower: impl FnOnce(&mut Self, TermId) -> Option<TermId>,
    ) -> Body {
        let expected = match signature.function.result {
            NONE => self.operation(Operation::Result, signature.expected),
            written => written,
        };
        let inner = Body { expected, it: self.body.it, ..Body::default() };
        let outer = std::mem::replace(&mut self.body, inner);
        let (value, _) = self.branch(|it| lower(it, expected));
        self.body.returned.extend(value);
        std::mem::replace(&mut self.body, outer)
    }

    /// Lowers a function whose body is a block of this kind or else an expression. Without a
    /// written result, it has that of its body.
    pub fn function(
        &mut self,
        mut signature: Signature,
        body: Option<Node<'a>>,
        block: &str,
    ) -> TermId {
        let lowered = self.function_body(&signature, |it, expected| match body {
            Some(body) if body.kind() != block => Some(it.value(body, expected)),
            _ => {
                it.value(body, NONE);
                None
            }
        });
        if signature.function.result == NONE && body.is_some() {
            signature.function.result = self.returned(lowered);
        }
        self.signature(signature)
    }

    pub fn returned(&mut self, body: Body) -> TermId {
        if body.returned.is_empty() { self.nothing() } else { self.union(body.returned) }
    }

    pub fn signature(&mut self, signature: Signature) -> TermId {
        self.add(Term::Function(Box::new(signature.function)))
    }

    /// A function type whose parameters have no names.
    pub fn function_type(&mut self, parameters: Vec<TermId>, result: TermId) -> TermId {
        let parameters = parameters.into_iter().map(|ty| self.special("", ty)).collect();
        self.add(Term::Function(Box::new(FunctionTerm {
            parameters,
            result,
            ..Default::default()
        })))
    }

    pub fn return_statement(&mut self, value: Option<Node<'a>>) -> TermId {
        let term = self.value(value, self.body.expected);
        self.body.returned.extend(value.map(|_| term));
        self.nothing()
    }

    /// Lowers a named function in a scope of its own, if it has imports that need one.
    pub fn inside<T>(
        &mut self,
        node: Node<'a>,
        name: Option<Node<'a>>,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        match self.container_of(name).filter(|it| self.importing.contains(it)) {
            Some(container) => self.scoped(span(node), container, NONE, lower),
            None => lower(self),
        }
    }

    /// Lowers a call. `callee` is given the id of the call, and returns the callee with its type
    /// arguments.
    pub fn call(
        &mut self,
        arguments: Vec<Argument<'a>>,
        expected: TermId,
        callee: impl FnOnce(&mut Self, TermId) -> (TermId, Vec<TermId>),
    ) -> TermId {
        let call = self.reserve();
        let (callee, type_arguments) = callee(self, call);
        let mut lowered = Vec::new();
        for ((name, value), index) in arguments.into_iter().zip(0..) {
            // A single token has its type whatever is expected.
            let is_token = value.is_none_or(|it| it.child_count() == 0);
            let wanted = if is_token { NONE } else { self.add(Term::Argument { call, index }) };
            let value = self.value(value, wanted);
            lowered.push(match self.occurrence(name) {
                Some(occurrence) => {
                    let name = self.word(occurrence);
                    let label = self.add(Term::Label { call, name: name.into() });
                    self.note(occurrence, label);
                    self.add(Term::Named { name: name.into(), value })
                }
                None => value,
            });
        }
        let term = CallTerm { callee, type_arguments, arguments: lowered, expected };
        self.set(call, Term::Call(Box::new(term)))
    }

    /// `new Type(arguments)`.
    pub fn construct(
        &mut self,
        ty: TermId,
        arguments: Vec<Argument<'a>>,
        expected: TermId,
    ) -> TermId {
        self.call(arguments, expected, |it, _| (it.wrap(Term::ClassOf, ty), Vec::new()))
    }
}
