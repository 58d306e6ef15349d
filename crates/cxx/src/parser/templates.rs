//! `template <...>`, concepts and `requires`.

use symtrail_facts::{Detail, Flags, Kind, Parameter, Qualities, Root, Type};

use super::Parser;
use super::declarators::Setting;
use super::names::Usage;
use super::words::Naming;
use crate::Lex;

impl Parser<'_> {
    pub(super) fn template(&mut self, start: usize) {
        self.eat(Lex::Extern);
        self.at += 1;
        if self.kind() != Lex::Less {
            return self.explicit_instantiation();
        }
        self.scoped(|parser| {
            let parameters = parser.template_parameters();
            if parser.kind() == Lex::Requires {
                parser.requires_clause();
            }
            parser.body.type_parameters = parameters;
            parser.nested(|parser| parser.member(start));
            parser.body.type_parameters.clear();
        });
    }

    /// It only uses what it names.
    fn explicit_instantiation(&mut self) {
        self.specifiers(self.at, Naming::Absent);
        self.pointers(&mut Type::default());
        if self.starts_path(self.at) {
            self.path(Usage::Type);
        }
        if self.kind() == Lex::OpenParen {
            self.scoped(Self::parameters);
        }
    }

    /// Reads from `<` to `>`, and brings the parameters into scope.
    pub(super) fn template_parameters(&mut self) -> Vec<Parameter> {
        let mut parameters = Vec::new();
        let in_angles = std::mem::replace(&mut self.in_angles, true);
        self.at += 1;
        while !self.eat(Lex::Greater) && !self.kind().closes() && self.kind() != Lex::Semicolon {
            let before = self.at;
            let is_new = matches!(self.kind_at(before - 1), Lex::Less | Lex::Comma);
            if is_new {
                parameters.extend(self.nested(Self::template_parameter));
            }
            if self.at == before {
                self.skip();
            }
        }
        self.in_angles = in_angles;
        parameters
    }

    fn template_parameter(&mut self) -> Parameter {
        if self.eat(Lex::Template) && self.kind() == Lex::Less {
            self.scoped(Self::template_parameters);
        }
        let is_type = matches!(self.kind(), Lex::Class | Lex::Typename)
            && !matches!(self.peek(2), Lex::Scope | Lex::Less);
        let is_pack;
        let name = if is_type {
            self.at += 1;
            is_pack = self.eat(Lex::Ellipsis);
            self.eat(Lex::Name).then(|| self.at - 1)
        } else {
            let ty = self.specifiers(self.at, Naming::Optional).ty;
            let declarator = self.declarator(ty, Setting::Parameter);
            self.close_scope(declarator.scope);
            is_pack = declarator.ty.qualities.contains(Qualities::PACK);
            declarator.name.filter(|&name| self.kind_at(name) == Lex::Name)
        };
        let ty = self.eat(Lex::Assign).then(|| self.template_argument());
        if let Some(name) = name {
            self.define_local(name, Kind::TypeParameter);
        }
        let name = name.map_or("", |name| self.text_at(name)).into();
        let pack = || Type { root: Root::Deduced, qualities: Qualities::PACK, ..Type::default() };
        Parameter { name, has_default: ty.is_some(), ty: ty.or_else(|| is_pack.then(pack)) }
    }

    pub(super) fn concept(&mut self, start: usize) {
        let name = self.at + 1;
        self.at += 2;
        if self.eat(Lex::Assign) {
            self.expression();
        }
        let declaration =
            self.new_declaration(name, start, Kind::Concept, Flags::DEFINITION, Detail::default());
        self.declare(name, declaration);
    }

    /// Its operands take no arguments or braces, since those belong to what follows.
    pub(super) fn requires_clause(&mut self) {
        loop {
            self.at += 1;
            self.eat(Lex::Bang);
            match self.kind() {
                Lex::OpenParen => drop(self.arguments()),
                Lex::Requires => self.requires_expression(),
                Lex::Boolean => self.at += 1,
                _ => drop(self.path(Usage::Type)),
            }
            if !matches!(self.kind(), Lex::AmpAmp | Lex::PipePipe | Lex::InfixWord) {
                return;
            }
        }
    }

    pub(super) fn requires_expression(&mut self) {
        self.at += 1;
        self.scoped(|parser| {
            if parser.kind() == Lex::OpenParen {
                parser.parameters();
            }
            if parser.kind() == Lex::OpenBrace {
                parser.in_new_body(Self::block);
            }
        });
    }
}
