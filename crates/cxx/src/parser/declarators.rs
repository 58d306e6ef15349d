//! Declarators: the name that is declared, with the pointers, arrays and parameters around it.

use symtrail_facts::{Flags, Kind, Name, Parameter, Qualities, Role, Root, Type};

use super::names::Usage;
use super::shapes::is_pointer;
use super::words::Naming;
use super::{Parser, UNKNOWN};
use crate::Lex;

/// Where a declarator stands, which decides what parentheses after its name can be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    /// Parameters only.
    Member,
    /// Parameters unless they look like a constructor's arguments.
    Namespace,
    /// A constructor's arguments unless they look like parameters.
    Block,
    Parameter,
    Abstract,
}

#[derive(Default)]
pub struct Declarator {
    /// The token of the name.
    pub name: Option<usize>,
    /// The name, for an operator or a destructor.
    pub spelling: Option<Name>,
    pub qualifier: Name,
    pub specialisation: Option<Vec<Type>>,
    pub ty: Type,
    /// Present if the name is that of a function. The parameters are then still in scope.
    pub function: Option<Signature>,
    pub flags: Flags,
    /// The scope of the qualifier, which is left open for the rest of the declaration.
    pub scope: Option<u32>,
    /// Whether the name is followed by two lists, as one that a macro makes is.
    pub is_made_by_macro: bool,
    /// Whether pointers or arrays come between the name and any parameters that follow.
    is_indirect: bool,
}

#[derive(Default)]
pub struct Signature {
    /// The token that opens the list.
    pub open: usize,
    pub parameters: Vec<Parameter>,
    /// The tokens of the parameters' names.
    pub names: Vec<usize>,
    pub is_variadic: bool,
}

impl Parser<'_> {
    pub(super) fn declarator(&mut self, ty: Type, setting: Setting) -> Declarator {
        let mut declarator = Declarator { ty, ..Declarator::default() };
        self.declarator_layer(&mut declarator, setting, false);
        declarator
    }

    pub(super) fn abstract_declarator(&mut self, ty: Type) -> Type {
        self.declarator(ty, Setting::Abstract).ty
    }

    fn declarator_layer(&mut self, declarator: &mut Declarator, setting: Setting, is_inner: bool) {
        let mut has_pointer = false;
        let mut at_name = !is_inner;
        loop {
            if self.pointers(&mut declarator.ty) {
                (has_pointer, at_name) = (true, false);
            }
            if !self.starts_path(self.at) {
                break;
            }
            let end = self.path_end(self.at);
            if (self.kind_at(end), self.kind_at(end + 1)) == (Lex::Scope, Lex::Star) {
                self.path(Usage::Type);
                self.eat(Lex::Scope);
            } else if at_name || !self.macros_before_name(setting) {
                break;
            }
        }
        if self.eat(Lex::Ellipsis) {
            declarator.ty.qualities |= Qualities::PACK;
        }
        let is_named = setting != Setting::Abstract;
        match self.kind() {
            Lex::Name | Lex::Scope | Lex::Operator | Lex::Tilde if is_named => {
                self.declared_name(declarator);
            }
            Lex::OpenParen if self.encloses_declarator(setting) => {
                // In `int (*f)(void)` the pointer is no part of the result.
                let is_function = self.kind_at(self.after(self.at)) == Lex::OpenParen;
                let result = (declarator.ty.indirections, declarator.ty.qualities);
                self.group(|parser| parser.declarator_layer(declarator, setting, true));
                if is_function {
                    (declarator.ty.indirections, declarator.ty.qualities) = result;
                }
            }
            _ => {}
        }
        self.suffixes(declarator, setting);
        declarator.is_indirect |= has_pointer;
    }

    /// Takes any `*` and `&` with their qualifiers, and says whether there were some.
    pub(super) fn pointers(&mut self, ty: &mut Type) -> bool {
        let start = self.at;
        loop {
            match self.kind() {
                Lex::Star | Lex::Caret => ty.indirections = ty.indirections.saturating_add(1),
                Lex::Amp => ty.qualities |= Qualities::REFERENCE,
                Lex::AmpAmp => ty.qualities |= Qualities::REFERENCE | Qualities::TEMPORARY,
                Lex::Const | Lex::Qualifier if self.at > start => {}
                Lex::Attribute if self.attributes() => continue,
                _ => return self.at > start,
            }
            self.at += 1;
        }
    }

    /// Passes what stands between a `*` and the name, and says whether there was anything.
    fn macros_before_name(&mut self, setting: Setting) -> bool {
        if !matches!(self.peek(1), Lex::Name | Lex::Star | Lex::Const | Lex::OpenParen)
            && setting != Setting::Abstract
        {
            return false;
        }
        let start = self.at;
        let naming = if setting == Setting::Abstract { Naming::Absent } else { Naming::Required };
        let end = self.run(true, naming).end;
        while self.at < end {
            self.skip();
        }
        while self.at > start && self.eat(Lex::Const) {}
        self.at > start
    }

    fn encloses_declarator(&self, setting: Setting) -> bool {
        match setting {
            Setting::Parameter | Setting::Abstract => {
                is_pointer(self.peek(1))
                    || self.is_nested_declarator(self.at)
                    || self.peek(1) == Lex::Name
                        && self.kind_at(self.after(self.at)) == Lex::OpenParen
            }
            _ => true,
        }
    }

    fn declared_name(&mut self, declarator: &mut Declarator) {
        if self.kind() == Lex::Name && !matches!(self.peek(1), Lex::Scope | Lex::Less) {
            declarator.name = Some(self.at);
            self.at += 1;
            return;
        }
        let mut path = self.path(Usage::Declared);
        if !matches!(self.kind_at(path.last), Lex::Name | Lex::Operator | Lex::Tilde) {
            return;
        }
        declarator.name = Some(path.last);
        declarator.qualifier = path.qualifier();
        if let Some(last) = path.ty.path.pop() {
            declarator.specialisation = path.is_instance.then_some(last.arguments);
            declarator.spelling = Some(last.name);
        }
        if !declarator.qualifier.is_empty() && declarator.scope.is_none() {
            declarator.scope = self.open_scope(&declarator.qualifier);
        }
    }

    fn suffixes(&mut self, declarator: &mut Declarator, setting: Setting) {
        loop {
            match self.kind() {
                Lex::OpenBracket if self.attributes() => {}
                Lex::OpenBracket => {
                    self.arguments();
                    declarator.ty.indirections = declarator.ty.indirections.saturating_add(1);
                    declarator.ty.qualities |= Qualities::ARRAY;
                    declarator.is_indirect = true;
                }
                Lex::OpenParen if self.opens_parameters(declarator, setting) => {
                    let is_own = !declarator.is_indirect
                        && !matches!(setting, Setting::Parameter | Setting::Abstract);
                    if is_own {
                        declarator.is_made_by_macro = declarator.function.is_some();
                        declarator.function = Some(self.parameters());
                        self.function_qualifiers(declarator);
                    } else {
                        declarator.ty.qualities |= Qualities::FUNCTION;
                        self.scoped(|parser| {
                            parser.parameters();
                            parser.function_qualifiers(&mut Declarator::default());
                        });
                    }
                }
                _ => return,
            }
        }
    }

    fn opens_parameters(&self, declarator: &Declarator, setting: Setting) -> bool {
        let is_plain = declarator.name.is_some_and(|name| self.kind_at(name) == Lex::Name);
        if !self.is_cxx || declarator.is_indirect || !is_plain {
            return true;
        }
        match setting {
            Setting::Namespace => {
                self.parameter_odds(self.at) >= 0
                    || !matches!(self.kind_at(self.after(self.at)), Lex::Semicolon | Lex::Comma)
            }
            // `Lock guard(a * b);` is far more common than a prototype in a block.
            Setting::Block => {
                self.peek(1) == Lex::CloseParen
                    || self.peek(1) != Lex::Name && self.parameter_odds(self.at) > 0
                    || (self.peek(1), self.peek(2)) == (Lex::Name, Lex::Name)
            }
            _ => true,
        }
    }

    /// Reads a list of parameters, and brings them into scope as declarations.
    pub(super) fn parameters(&mut self) -> Signature {
        let mut signature = Signature { open: self.at, ..Signature::default() };
        if self.peek(2) == Lex::CloseParen && self.text_at(self.at + 1) == "void" {
            self.skip();
            return signature;
        }
        self.group(|parser| {
            parser.repeat(|parser| {
                if parser.eat(Lex::Ellipsis) {
                    signature.is_variadic = true;
                } else if !parser.eat(Lex::Comma) {
                    parser.parameter(&mut signature);
                }
            });
        });
        signature
    }

    pub(super) fn parameter(&mut self, signature: &mut Signature) {
        let start = self.at;
        self.eat(Lex::This);
        let specifiers = self.specifiers(start, Naming::Optional);
        let mut declarator = self.declarator(specifiers.ty, Setting::Parameter);
        self.trailing_macros(&mut declarator);
        self.close_scope(declarator.scope);
        let has_default = self.eat(Lex::Assign);
        if has_default {
            self.initialiser_value(&declarator.ty);
        }
        if self.at == start {
            return;
        }
        let name = declarator.name.filter(|&name| self.kind_at(name) == Lex::Name);
        if let Some(name) = name {
            self.define_local(name, Kind::Argument);
            self.occurrence(name).role = Role::Declaration;
            self.describe_local(name, &declarator.ty, UNKNOWN);
            signature.names.push(name);
        }
        signature.is_variadic |= declarator.ty.qualities.contains(Qualities::PACK);
        if self.keeps_types() {
            // Nothing reads the names of a function's parameters, and there are millions.
            let ty = Some(declarator.ty);
            signature.parameters.push(Parameter { name: Name::default(), ty, has_default });
        }
    }

    /// What may follow parameters: `const`, `noexcept`, `-> Result` and so on.
    pub(super) fn function_qualifiers(&mut self, declarator: &mut Declarator) {
        loop {
            match self.kind() {
                Lex::Const => {
                    declarator.flags |= Flags::CONST;
                    self.at += 1;
                }
                Lex::Qualifier | Lex::CxxQualifier | Lex::Constexpr => self.at += 1,
                Lex::Amp | Lex::AmpAmp if self.is_cxx && !self.in_angles => self.at += 1,
                Lex::Noexcept | Lex::Throw => {
                    self.at += 1;
                    if self.kind() == Lex::OpenParen {
                        self.arguments();
                    }
                }
                Lex::Arrow => {
                    self.at += 1;
                    let ty = self.nested(Self::type_name);
                    declarator.ty = ty.unwrap_or(Type { root: Root::Deduced, ..Type::default() });
                    if self.kind_at(self.at - 1) == Lex::Name && self.is_override(self.at - 1) {
                        declarator.flags |= Flags::VIRTUAL;
                    }
                }
                Lex::Requires => self.requires_clause(),
                Lex::Attribute | Lex::OpenBracket if self.attributes() => {}
                _ => return,
            }
        }
    }

    fn is_override(&self, name: usize) -> bool {
        matches!(self.text_at(name), "override" | "final")
    }

    /// What may follow a whole declarator: `override`, attributes, and macros for them.
    pub(super) fn trailing_macros(&mut self, declarator: &mut Declarator) {
        loop {
            match self.kind() {
                Lex::Attribute if self.attributes() => {}
                Lex::Name | Lex::Asm if self.is_trailing_macro() => {
                    if self.is_override(self.at) {
                        declarator.flags |= Flags::VIRTUAL;
                    }
                    self.at += 1;
                    if self.kind() == Lex::OpenParen {
                        self.arguments();
                    }
                    if declarator.function.is_some() {
                        self.function_qualifiers(declarator);
                    }
                }
                _ => return,
            }
        }
    }

    /// On a new line, a name may as well start what follows a missing `;`.
    fn is_trailing_macro(&self) -> bool {
        let next =
            if self.peek(1) == Lex::OpenParen { self.after(self.at + 1) } else { self.at + 1 };
        let ends = matches!(self.kind_at(next), Lex::Semicolon | Lex::OpenBrace | Lex::Assign);
        !self.starts_alternative()
            && (!self.tokens[self.at].starts_line
                || super::words::is_attribute_name(self.text_at(self.at))
                || ends && !self.in_body)
    }
}
