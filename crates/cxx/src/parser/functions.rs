//! Functions and lambdas: their bodies, old-style parameters and constructors' initialisers.

use symtrail_facts::text::Span;
use symtrail_facts::{
    ActionKind, Expression, ExpressionId, Flags, Function, Kind, Name, Parameter, Role, Root,
    Storage, Type,
};

use super::declarations::Head;
use super::declarators::{Declarator, Setting, Signature};
use super::locals::{Bound, Space};
use super::names::Usage;
use super::shapes::is_specifier;
use super::words::{Naming, is_capitals};
use super::{Parser, UNKNOWN};
use crate::Lex;

/// What is known of the innermost function, lambda or macro while its body is read.
#[derive(Default)]
pub struct Body {
    /// The tokens that define labels, and those that jump to them.
    pub labels: Vec<usize>,
    pub jumps: Vec<usize>,
    /// An expression that has the type of the result, once that is known.
    pub result: Option<ExpressionId>,
    /// An expression that has the type of the result, if the function's head writes that type.
    pub written_result: Option<ExpressionId>,
    /// The last expression that was a whole statement.
    pub last_value: Option<ExpressionId>,
    pub is_macro: bool,
    /// Whether a `:` after a declarator leads to the range of a `for`.
    pub in_loop_head: bool,
    /// The offset of the `}` of the innermost block.
    pub block_end: u32,
    /// The token of the local that the macro in the statement at hand defines.
    pub made_local: Option<usize>,
    /// The index in `regions` of the open arm of the innermost `switch`.
    pub case_arm: Option<usize>,
    /// The parameters of the `template <...>` that was just read. The next declaration takes them.
    pub type_parameters: Vec<Parameter>,
}

impl Parser<'_> {
    /// Applies a rule as the body of a function, which has labels and a result of its own.
    pub(super) fn in_new_body<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        let body = Body { is_macro: self.body.is_macro, ..Body::default() };
        let outer = std::mem::replace(&mut self.body, body);
        let in_body = std::mem::replace(&mut self.in_body, true);
        let result = rule(self);
        let body = std::mem::replace(&mut self.body, outer);
        self.in_body = in_body;
        self.scoped(|parser| {
            for label in body.labels {
                let bound = Bound { at: parser.offset_at(label), kind: Kind::Label };
                parser.locals.introduce(Space::Tag, parser.text_at(label), bound);
            }
            for jump in body.jumps {
                parser.bind(jump, Space::Tag);
            }
        });
        result
    }

    /// Reads what follows the declarator of a function, and says whether that was a body.
    pub(super) fn function(&mut self, head: &mut Head, mut declarator: Declarator) -> bool {
        if let Some(signature) = &mut declarator.function
            && head.setting == Setting::Namespace
            && self.has_old_style_parameters(signature.open)
        {
            self.old_style_parameters(signature);
        }
        self.trailing_macros(&mut declarator);
        let shares_body = self.shares_body();
        let has_body = matches!(self.kind(), Lex::OpenBrace | Lex::Try)
            || self.kind() == Lex::Colon && self.is_cxx && head.setting != Setting::Block;
        let is_generated = self.eat(Lex::Assign) && self.kind() != Lex::Number;
        if self.kind_at(self.at - 1) == Lex::Assign {
            self.skip();
        }
        let Some(name) = declarator.name else { return false };
        if self.is_deduction_guide(head, &declarator) {
            self.occurrence(name).role = Role::Use;
            self.emit(|parser| Expression::Name { at: parser.offset_at(name) });
            return false;
        }
        let is_macro = declarator.is_made_by_macro
            || self.kind_at(name + 1) == Lex::OpenParen
                && is_capitals(self.text_at(name))
                && self.text_at(name).contains('_')
                && head.setting != Setting::Block
                && self.parameter_odds(name + 1) <= -i8::from(has_body || self.is_cxx);
        if is_macro && self.kind_at(name + 1) == Lex::OpenParen {
            self.invocation_site(head.start, name, self.at);
        }
        if has_body || shares_body {
            for &parameter in declarator.function.iter().flat_map(|it| &it.names) {
                self.occurrence(parameter).role = Role::Definition;
            }
        }
        if has_body {
            let scope =
                declarator.flags.contains(Flags::CONST).then(|| self.const_scope(&declarator));
            self.function_body(&declarator.ty);
            self.close_scope(scope.flatten());
        }
        let defines = has_body || shares_body || is_generated;
        if defines {
            let spelling = declarator.spelling.clone().unwrap_or_else(|| self.text_at(name).into());
            self.record_function(spelling, name, head.start);
        }
        let names_another = head.specifiers.is_friend && !declarator.qualifier.is_empty();
        if names_another {
            self.use_of_declared(name, &declarator.qualifier);
        } else if head.setting == Setting::Block && !has_body {
            if self.kind_at(name) == Lex::Name {
                self.occurrence(name).role = Role::Declaration;
                self.occurrence(name).kind = Some(Kind::Function);
            }
        } else if !is_macro {
            let is_member = head.setting == Setting::Member && !head.specifiers.is_friend;
            let is_method = is_member || !declarator.qualifier.is_empty();
            let kind = if is_method { Kind::Method } else { Kind::Function };
            let declaration = self.declaration_of(head, declarator, name, kind, defines);
            if kind == Kind::Function && defines && !self.in_body {
                self.settle_prototype(name, &declaration);
            }
            self.declare(name, declaration);
        }
        has_body || shares_body
    }

    /// `Box(int) -> Box<long>;` declares no name.
    fn is_deduction_guide(&self, head: &Head, declarator: &Declarator) -> bool {
        let has_arrow = |it: &Signature| self.kind_at(self.after(it.open)) == Lex::Arrow;
        !head.specifiers.has_type
            && self.kind() == Lex::Semicolon
            && declarator.name.is_some_and(|name| self.kind_at(name) == Lex::Name)
            && declarator.function.as_ref().is_some_and(has_arrow)
    }

    /// The name in `friend void a::b();` is a use.
    fn use_of_declared(&mut self, name: usize, qualifier: &str) {
        if self.kind_at(name) == Lex::Name {
            self.occurrence(name).role = Role::Use;
            let at = self.offset_at(name);
            let path = qualifier.split("::").flat_map(super::names::segments).collect();
            let qualifier =
                self.emit(|_| Expression::Typed { ty: Type { path, ..Type::default() }, at });
            self.emit(|_| Expression::Qualified { qualifier, at });
        }
    }

    fn const_scope(&mut self, declarator: &Declarator) -> Option<u32> {
        let scope = self.open_scope(&declarator.qualifier)?;
        self.analysis.bodies.scopes[scope as usize].is_const = true;
        Some(scope)
    }

    pub(super) fn record_function(&mut self, name: Name, token: usize, start: usize) {
        if !self.in_body {
            let mut span = self.span_from(start);
            if let Some(last) = self.analysis.functions.last() {
                span = Span { start: span.start.max(last.span.end), ..span };
            }
            self.analysis.functions.push(Function { name, at: self.offset_at(token), span });
        }
    }

    /// The token after the conditional, if an `#else` or `#elif` comes just before the next token.
    fn after_alternative(&self) -> Option<usize> {
        let found = self.alternatives.binary_search_by_key(&(self.at as u32), |&(first, _)| first);
        found.ok().map(|index| self.alternatives[index].1 as usize).filter(|&end| end > self.at)
    }

    pub(super) fn starts_alternative(&self) -> bool {
        self.tokens[self.at].starts_line && self.after_alternative().is_some()
    }

    /// Whether this head is one of several `#if` arms before one body.
    fn shares_body(&self) -> bool {
        self.tokens[self.at].starts_line
            && self.kind() != Lex::OpenBrace
            && self.after_alternative().is_some_and(|end| self.kind_at(end) == Lex::OpenBrace)
    }

    pub(super) fn function_body(&mut self, result: &Type) {
        self.in_new_body(|parser| {
            if result.root != Root::Deduced {
                parser.body.result = Some(parser.typed(result));
                parser.body.written_result = parser.body.result;
            }
            parser.eat(Lex::Try);
            if parser.eat(Lex::Colon) {
                parser.member_initialisers();
            }
            if parser.kind() == Lex::OpenBrace {
                parser.block();
            }
            parser.handlers();
        });
    }

    fn member_initialisers(&mut self) {
        loop {
            if self.starts_path(self.at) {
                let path = self.path(Usage::Initialised);
                if !path.is_instance && self.kind_at(path.last) == Lex::Name {
                    self.occurrence(path.last).role = Role::Write;
                }
                let target = path.expression;
                let arguments = match self.kind() {
                    Lex::OpenBrace => {
                        self.braces(target);
                        std::mem::take(&mut self.last_list)
                    }
                    Lex::OpenParen => {
                        let arguments = self.arguments();
                        if let [value] = arguments[..] {
                            self.emit(|_| Expression::Assignment { target, value });
                        }
                        arguments
                    }
                    _ => continue,
                };
                let storage = Storage::Member;
                self.act(path.last, || ActionKind::Construction {
                    object: target,
                    arguments,
                    storage,
                });
            } else if matches!(self.kind(), Lex::Comma | Lex::Ellipsis | Lex::Colon) {
                self.at += 1;
            } else {
                return;
            }
        }
    }

    /// Whether plain names in parentheses are followed by their declarations, and then by a body.
    pub(super) fn has_old_style_parameters(&self, open: usize) -> bool {
        const MAX_TOKENS: usize = 400;
        let first = self.after(open);
        let is_word = self.kind_at(first) == Lex::Name || is_specifier(self.kind_at(first));
        if !is_word || self.parameter_odds(open) != 0 {
            return false;
        }
        let is_parameter = |name| {
            let mut parameters = (open + 1..first).step_by(2).take(MAX_TOKENS);
            parameters.any(|parameter| self.text_at(parameter) == self.text_at(name))
        };
        // Each declaration must name a parameter, or this is a macro before other declarations.
        let mut names_one = false;
        for index in first..first + MAX_TOKENS {
            match self.kind_at(index) {
                Lex::Name => names_one = names_one || is_parameter(index),
                Lex::Semicolon if !std::mem::take(&mut names_one) => return false,
                Lex::OpenBrace => return self.kind_at(index - 1) == Lex::Semicolon,
                Lex::CloseBrace | Lex::End | Lex::Assign => return false,
                _ => {}
            }
        }
        false
    }

    fn old_style_parameters(&mut self, signature: &mut Signature) {
        for name in (signature.open + 1..self.after(signature.open)).step_by(2) {
            if self.kind_at(name) == Lex::Name {
                self.define_local(name, Kind::Argument);
            }
        }
        signature.parameters.fill(Parameter::default());
        while self.kind() != Lex::OpenBrace && !self.kind().closes() {
            let ty = self.specifiers(self.at, Naming::Required).ty;
            loop {
                let declarator = self.declarator(ty.clone(), Setting::Parameter);
                self.close_scope(declarator.scope);
                let name = declarator.name.filter(|&name| self.kind_at(name) == Lex::Name);
                if let Some(name) = name
                    && let Some(bound) = self.bind(name, Space::Ordinary)
                {
                    self.occurrence(name).role = Role::Declaration;
                    let listed = self.tokens.partition_point(|token| token.span.start < bound.at);
                    self.describe_local(listed, &declarator.ty, UNKNOWN);
                }
                if !self.eat(Lex::Comma) {
                    break;
                }
            }
            if self.kind() != Lex::OpenBrace {
                self.skip();
            }
        }
    }

    pub(super) fn lambda(&mut self) -> ExpressionId {
        let result = self.scoped(|parser| {
            parser.in_new_body(|parser| {
                parser.group(|parser| parser.repeat(Self::capture));
                if parser.kind() == Lex::Less {
                    parser.template_parameters();
                }
                if parser.kind() == Lex::OpenParen {
                    for parameter in parser.parameters().names {
                        parser.occurrence(parameter).role = Role::Definition;
                    }
                }
                let mut declarator = Declarator::default();
                declarator.ty.root = Root::Deduced;
                declarator.function = Some(Signature::default());
                parser.function_qualifiers(&mut declarator);
                parser.trailing_macros(&mut declarator);
                if declarator.ty.root != Root::Deduced {
                    parser.body.result = Some(parser.typed(&declarator.ty));
                }
                if parser.kind() == Lex::OpenBrace {
                    parser.block();
                }
                parser.body.result.unwrap_or(UNKNOWN)
            })
        });
        self.emit(|_| Expression::Lambda { result })
    }

    fn capture(&mut self) {
        let name = self.at;
        if !self.eat(Lex::Name) {
            return;
        }
        if matches!(self.kind(), Lex::Assign | Lex::OpenParen | Lex::OpenBrace) {
            let ty = Type { root: Root::Deduced, ..Type::default() };
            let value = self.initialiser(&ty, None);
            self.define_local(name, Kind::Local);
            self.describe_local(name, &ty, value);
        } else {
            self.bind(name, Space::Ordinary);
        }
    }
}
