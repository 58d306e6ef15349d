//! Declarations of variables, fields, typedefs and functions, in files, records and blocks.

use symtrail_facts::{
    ActionKind, Declaration, Detail, Expression, ExpressionId, Flags, Kind, Parameter, Qualities,
    Role, Root, Storage, Type,
};

use super::declarators::{Declarator, Setting};
use super::names::segments;
use super::shapes::starts_statement;
use super::specifiers::Specifiers;
use super::words::Naming;
use super::{Parser, UNKNOWN, joined};
use crate::{Level, Lex};

/// What all the declarators of one declaration share.
pub struct Head {
    /// The first token.
    pub start: usize,
    pub specifiers: Specifiers,
    pub type_parameters: Vec<Parameter>,
    pub setting: Setting,
}

impl Parser<'_> {
    /// The members of a namespace or record, up to its end.
    pub(super) fn declarations(&mut self) {
        self.repeat(|parser| {
            parser.include_sites();
            parser.member(parser.at);
        });
        self.include_sites();
    }

    /// `start` is before any `template <...>`.
    pub(super) fn member(&mut self, start: usize) {
        let in_record = self.surroundings.level == Level::Record;
        match (self.kind(), self.peek(1)) {
            (Lex::Semicolon | Lex::Comma, _) => self.at += 1,
            (Lex::Namespace, _) | (Lex::Inline, Lex::Namespace) => self.namespace(),
            (Lex::Using, _) => self.using(start, !in_record && self.in_body),
            (Lex::Template, _) | (Lex::Extern, Lex::Template) => self.template(start),
            (Lex::Concept, Lex::Name) => self.concept(start),
            (Lex::Extern, Lex::String) if self.peek(2) == Lex::OpenBrace => self.linkage_block(),
            (Lex::Access, Lex::Name) if self.peek(2) == Lex::Colon => self.at += 3,
            (Lex::Name, Lex::Colon) if self.module_words() => {}
            (Lex::Access | Lex::Name, Lex::Colon) if self.peek(2) != Lex::Number => self.at += 2,
            (Lex::StaticAssert | Lex::Asm, Lex::OpenParen) => {
                self.at += 1;
                self.arguments();
            }
            // A fragment that another file includes in a function or an initialiser.
            (kind, _) if starts_statement(kind) || kind == Lex::OpenBrace => self.fragment(),
            _ if self.module_words() || self.invocation(start) => {}
            _ => {
                let before = self.at;
                self.declaration(
                    start,
                    if in_record { Setting::Member } else { Setting::Namespace },
                );
                if self.at == before {
                    self.assignment();
                }
            }
        }
    }

    fn fragment(&mut self) {
        self.in_new_body(|parser| {
            if parser.kind() == Lex::OpenBrace && !parser.is_block(parser.at) {
                parser.braces(UNKNOWN);
            } else {
                parser.scoped(Self::statement);
            }
        });
    }

    /// Reads up to the `;` or the end of a function's body. Returns the last name in a block.
    pub(super) fn declaration(&mut self, start: usize, setting: Setting) -> Option<usize> {
        let specifiers = self.specifiers(start, Naming::Required);
        let type_parameters = std::mem::take(&mut self.body.type_parameters);
        let mut head = Head { start, specifiers, type_parameters, setting };
        if setting == Setting::Block && self.is_structured_binding(&head.specifiers) {
            self.structured_binding();
            return None;
        }
        loop {
            let ty = self.declarator_base(&mut head.specifiers.ty);
            let mark = self.locals.mark();
            let mut declarator = self.declarator(ty, setting);
            let (name, scope) = (declarator.name, declarator.scope);
            if declarator.function.is_some() && !head.specifiers.is_typedef {
                let has_body = self.function(&mut head, declarator);
                self.locals.release(mark);
                if has_body {
                    self.close_scope(scope);
                    return None;
                }
            } else {
                self.function_type(&declarator);
                if declarator.function.take().is_some() {
                    declarator.ty.qualities |= Qualities::FUNCTION;
                    self.locals.release(mark);
                }
                self.trailing_macros(&mut declarator);
                self.object(&mut head, declarator);
            }
            self.close_scope(scope);
            if !head.specifiers.has_type || !self.eat(Lex::Comma) {
                return name;
            }
        }
    }

    /// The shared type, which is copied only if another declarator may need it.
    fn declarator_base(&self, shared: &mut Type) -> Type {
        let name = self.at + usize::from(self.kind() == Lex::Star);
        let is_last = self.kind_at(name) == Lex::Name && self.kind_at(name + 1) == Lex::Semicolon;
        if is_last { std::mem::take(shared) } else { shared.clone() }
    }

    /// A variable, a field or a typedef, with its initialiser.
    fn object(&mut self, head: &mut Head, declarator: Declarator) {
        let name = declarator.name.filter(|&name| self.kind_at(name) == Lex::Name);
        let name = name.filter(|_| head.specifiers.has_type && !head.specifiers.is_friend);
        if head.setting == Setting::Block {
            return self.local_object(head, name, &declarator.ty);
        }
        if head.setting == Setting::Member && self.eat(Lex::Colon) {
            self.conditional();
        }
        let before = self.at;
        let specifiers = &head.specifiers;
        let is_field = head.setting == Setting::Member;
        match name.filter(|_| !specifiers.is_typedef && !specifiers.is_extern) {
            Some(name) => {
                let storage = if is_field { Storage::Member } else { Storage::Variable };
                self.initialised_object(&declarator.ty, name, storage)
            }
            None => self.initialiser(&declarator.ty, name),
        };
        let has_initialiser = self.at > before;
        let Some(name) = name else { return };
        let (kind, defines) = match head.setting {
            _ if specifiers.is_typedef => (Kind::Typedef, true),
            Setting::Member if specifiers.flags.contains(Flags::STATIC) => {
                (Kind::Variable, specifiers.is_inline)
            }
            Setting::Member => (Kind::Field, true),
            _ => (Kind::Variable, has_initialiser || !specifiers.is_extern),
        };
        let is_constant =
            specifiers.is_inline || declarator.ty.qualities.contains(Qualities::CONST);
        let is_literal =
            self.at == before + 2 && matches!(self.kind_at(before + 1), Lex::Number | Lex::Boolean);
        let mut declaration = self.declaration_of(head, declarator, name, kind, defines);
        if kind == Kind::Variable && self.is_cxx && is_constant && is_literal {
            let path = segments(self.text_at(before + 1));
            let value = Type { path, root: Root::Value, ..Type::default() };
            declaration.detail.get_or_insert_default().bases = vec![value];
        }
        if kind == Kind::Variable && !is_field && !has_initialiser && !self.in_body {
            self.variable_or_prototype(name, &mut declaration);
        }
        if kind == Kind::Variable && defines && !self.is_cxx && !self.in_body {
            self.demote_tentative(name, has_initialiser);
        }
        self.declare(name, declaration);
    }

    /// In C, `int count;` only declares the variable if `int count = 1;` follows.
    fn demote_tentative(&mut self, name: usize, has_initialiser: bool) {
        if !has_initialiser {
            self.tentative.insert(self.text_at(name), (name, self.analysis.declarations.len()));
        } else if let Some((first, index)) = self.tentative.remove(self.text_at(name))
            && !self.are_in_rival_arms(first, name)
        {
            self.analysis.declarations[index].flags -= Flags::DEFINITION;
        }
    }

    /// Whether a token lies in an `#else` or `#elif` that starts after an earlier token.
    pub(super) fn are_in_rival_arms(&self, earlier: usize, token: usize) -> bool {
        let later = self.alternatives.partition_point(|&(start, _)| start as usize <= earlier);
        let mut arms = self.alternatives[later..].iter().take_while(|it| it.0 as usize <= token);
        arms.any(|&(_, end)| token < end as usize)
    }

    fn local_object(&mut self, head: &Head, name: Option<usize>, ty: &Type) {
        match name {
            Some(name) if head.specifiers.is_extern => {
                self.occurrence(name).role = Role::Declaration;
                self.occurrence(name).kind = Some(Kind::Variable);
            }
            Some(name) => {
                let kind = if head.specifiers.is_typedef { Kind::Typedef } else { Kind::Local };
                self.define_local(name, kind);
                let value = if self.kind() == Lex::Colon && self.body.in_loop_head {
                    self.loop_element(Some(name))
                } else if head.specifiers.is_typedef {
                    UNKNOWN
                } else {
                    self.initialised_object(ty, name, Storage::Variable)
                };
                self.describe_local(name, ty, value);
            }
            None => drop(self.initialiser(ty, None)),
        }
    }

    /// The `: range` of a loop. The loop's variable is not yet in scope there.
    fn loop_element(&mut self, name: Option<usize>) -> ExpressionId {
        if name.is_some() {
            self.locals.release(self.locals.mark() - 1);
        }
        let colon = self.at;
        self.at += 1;
        let range = self.expression().id;
        self.act(colon, || ActionKind::Loop { range });
        if let Some(name) = name {
            self.define_local(name, Kind::Local);
        }
        self.emit(|_| Expression::Element { range })
    }

    fn is_structured_binding(&self, specifiers: &Specifiers) -> bool {
        let open = self.at + usize::from(matches!(self.kind(), Lex::Amp | Lex::AmpAmp));
        specifiers.ty.root == Root::Deduced && self.kind_at(open) == Lex::OpenBracket
    }

    fn structured_binding(&mut self) {
        self.at += usize::from(self.kind() != Lex::OpenBracket);
        let inside = self.at..self.after(self.at);
        self.skip();
        let ty = Type { root: Root::Deduced, ..Type::default() };
        let is_loop = self.kind() == Lex::Colon;
        let whole = if is_loop { self.loop_element(None) } else { self.initialiser(&ty, None) };
        let names: Vec<_> = inside.filter(|&name| self.kind_at(name) == Lex::Name).collect();
        for (index, name) in (0..).zip(names) {
            self.define_local(name, Kind::Local);
            let part = self.emit(|_| Expression::Part { whole, index });
            self.describe_local(name, &ty, part);
        }
    }

    /// The record of a declarator that has been read to its end.
    pub(super) fn declaration_of(
        &self,
        head: &mut Head,
        declarator: Declarator,
        name: usize,
        kind: Kind,
        defines: bool,
    ) -> Declaration {
        let Declarator { spelling, qualifier, specialisation, ty, function, mut flags, .. } =
            declarator;
        flags |= head.specifiers.flags;
        flags.set(Flags::DEFINITION, defines);
        flags.set(Flags::QUALIFIED, !qualifier.is_empty());
        flags.set(Flags::SPECIALISED, specialisation.is_some());
        flags.set(Flags::VARIADIC, function.as_ref().is_some_and(|it| it.is_variadic));
        if flags.contains(Flags::STATIC) && head.setting != Setting::Member {
            flags |= Flags::INTERNAL;
        }
        let detail = Detail {
            ty: head.specifiers.has_type.then_some(ty),
            parameters: function.map(|signature| signature.parameters),
            type_parameters: std::mem::take(&mut head.type_parameters),
            specialisation: specialisation.unwrap_or_default(),
            ..Detail::default()
        };
        let mut declaration = self.new_declaration(name, head.start, kind, flags, detail);
        if let Some(spelling) = spelling {
            declaration.name = spelling;
        }
        if head.specifiers.is_friend {
            declaration.container.truncate(self.surroundings.namespace_length);
        }
        if !qualifier.is_empty() {
            declaration.container = joined(&declaration.container, &qualifier);
        }
        declaration
    }
}
