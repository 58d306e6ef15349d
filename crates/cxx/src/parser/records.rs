//! Classes, structs, unions and enums.

use symtrail_facts::{Detail, Flags, Kind, Name, Role, Root, Type};

use super::locals::{Bound, Space};
use super::names::{Path, Usage};
use super::shapes::MAX_WORDS_IN_A_ROW;
use super::specifiers::Specifiers;
use super::words::{is_attribute_name, is_capitals};
use super::{DeclarationContext, Parser, UNKNOWN, joined};
use crate::{Level, Lex};

/// What follows `struct`, `class`, `union` or `enum`.
struct Tagged {
    /// The first token of the name, after any macros.
    name: Option<usize>,
    /// The token that opens the body.
    body: Option<usize>,
}

impl<'a> Parser<'a> {
    /// Reads a type that starts with such a keyword, and declares it if this place does.
    pub(super) fn tagged_type(&mut self, start: usize, specifiers: &Specifiers) -> Type {
        let keyword = self.at;
        let kind = match self.kind() {
            Lex::Struct => Kind::Struct,
            Lex::Union => Kind::Union,
            Lex::Class => Kind::Class,
            _ => Kind::Enum,
        };
        self.at += 1;
        let mut flags = Flags::empty();
        flags.set(
            Flags::SCOPED,
            kind == Kind::Enum && (self.eat(Lex::Class) || self.eat(Lex::Struct)),
        );
        let Tagged { name, body } = self.tagged_shape(kind);
        if let Some(name) = name {
            self.at = name;
        }
        let is_alone = name.is_some_and(|name| {
            let next = self.kind_at(self.path_end(name));
            next == Lex::Semicolon || kind == Kind::Enum && next == Lex::Colon && self.is_cxx
        });
        let is_instantiation = self.kind_at(keyword.wrapping_sub(1)) == Lex::Template;
        let is_alone = is_alone
            && !is_instantiation
            && !specifiers.is_friend
            && !self.in_body
            && !self.in_angles;
        if body.is_none() && !is_alone {
            return name.map(|_| self.path(Usage::Tag).ty).unwrap_or_default();
        }
        flags.set(Flags::DEFINITION, body.is_some());
        let type_parameters = std::mem::take(&mut self.body.type_parameters);
        let path = name.map(|_| self.path(Usage::Declared));
        let path = path.filter(|path| self.kind_at(path.last) == Lex::Name);
        let owner = self.first_number + self.offset_at(keyword);
        let inner = self.inner_surroundings(path.as_ref(), body, specifiers, kind, flags, owner);
        let own_type = match &path {
            Some(path) if !self.in_body => {
                Type { path: path.ty.path.clone(), root: Root::Tag, ..Type::default() }
            }
            _ => Type { root: Root::Unnamed(owner), ..Type::default() },
        };
        if let Some(path) = path.as_ref().filter(|_| self.in_body) {
            self.local_tag(path.last, kind, &own_type);
        }
        let bases = self.bases(body);
        if let Some(body) = body.filter(|&body| body >= self.at) {
            self.at = body;
            // Only C++ chooses among overloads by the type of an enumerator.
            let ty = Some(&own_type).filter(|_| self.is_cxx && path.is_some());
            self.within(inner, |parser| {
                parser.group(|parser| match kind {
                    Kind::Enum => parser.enumerators(ty, flags),
                    _ => parser.declarations(),
                });
            });
        }
        let bases = if kind == Kind::Enum { Vec::new() } else { bases };
        if let Some(path) = path {
            // A record in a function is found by its number.
            let ty = self.in_body.then(|| own_type.clone());
            let detail = Detail { ty, type_parameters, bases, ..Detail::default() };
            self.declare_tag(path, start, kind, flags, detail);
        }
        own_type
    }

    /// Looks past macros and attributes for the name, and past any bases for the body.
    fn tagged_shape(&self, kind: Kind) -> Tagged {
        let mut index = self.at;
        let (mut first, mut best, mut last) = (None, None, None);
        let mut is_function = false;
        for _ in 0..MAX_WORDS_IN_A_ROW {
            match (self.kind_at(index), self.kind_at(index + 1)) {
                (Lex::Attribute, Lex::OpenParen) => index = self.after(index + 1),
                (Lex::OpenBracket, Lex::OpenBracket) => index = self.after(index),
                (Lex::Name, Lex::OpenParen) if first.is_some() || self.is_attribute_call(index) => {
                    let end = self.after(index + 1);
                    // A macro may give the underlying type: `enum side AS(char) { left, right }`.
                    let has_enumerators = kind == Kind::Enum
                        && self.kind_at(end) == Lex::OpenBrace
                        && self.kind_at(end + 1) == Lex::Name
                        && self.kind_at(end + 2) == Lex::Comma;
                    is_function |= !self.is_attribute_call(index) && !has_enumerators;
                    index = end;
                }
                _ if self.starts_path(index) => {
                    let text = self.text_at(index);
                    if !matches!(text, "final" | "__packed") || first.is_none() && self.is_cxx {
                        first = first.or(Some(index));
                        last = Some(index);
                        best = if is_attribute_name(text) { best } else { last };
                    }
                    index = self.path_end(index);
                }
                _ => break,
            }
        }
        // `struct point origin {}` initialises a variable.
        let is_variable = first != best && first.is_some_and(|it| !self.is_macro_name(it));
        let body = match self.kind_at(index) {
            _ if is_function || is_variable && best.is_some() => None,
            Lex::OpenBrace => Some(index),
            Lex::Colon if self.kind_at(index + 1) != Lex::Number => self.body_after_bases(index),
            _ => None,
        };
        let is_exported = kind == Kind::Class && first.is_some_and(|it| self.is_macro_name(it));
        let takes_best = body.is_some() || is_exported && self.kind_at(index) == Lex::Semicolon;
        Tagged { name: if takes_best { best.or(last) } else { first }, body }
    }

    fn is_macro_name(&self, name: usize) -> bool {
        is_attribute_name(self.text_at(name)) || is_capitals(self.text_at(name))
    }

    fn is_attribute_call(&self, name: usize) -> bool {
        self.is_macro_name(name)
            && self.parameter_odds(name + 1) <= 0
            && !self.is_nested_declarator(name + 1)
    }

    fn body_after_bases(&self, colon: usize) -> Option<usize> {
        const MAX_BASE_TOKENS: usize = 2000;
        let indexes = std::iter::successors(Some(colon), |&index| Some(self.after(index)));
        let end = indexes.take(MAX_BASE_TOKENS).find(|&index| {
            let kind = self.kind_at(index);
            matches!(kind, Lex::OpenBrace | Lex::Semicolon) || kind.closes()
        });
        end.filter(|&end| self.kind_at(end) == Lex::OpenBrace)
    }

    fn bases(&mut self, body: Option<usize>) -> Vec<Type> {
        let mut bases = Vec::new();
        let Some(body) = body else {
            if self.eat(Lex::Colon) {
                self.type_name();
            }
            return bases;
        };
        let mut in_list = false;
        while self.at < body && !self.kind().closes() {
            if in_list && self.starts_path(self.at) {
                bases.push(self.path(Usage::Type).ty);
            } else {
                in_list |= self.kind() == Lex::Colon;
                self.skip();
            }
        }
        bases
    }

    fn inner_surroundings(
        &self,
        path: Option<&Path>,
        body: Option<usize>,
        specifiers: &Specifiers,
        kind: Kind,
        flags: Flags,
        owner: u32,
    ) -> DeclarationContext<'a> {
        let mut inner = self.surroundings.clone();
        inner.level = if kind == Kind::Enum { Level::Enum } else { Level::Record };
        if let Some(path) = path {
            inner.container = self.tag_container(path);
            inner.flags.set(
                Flags::QUALIFIED,
                path.ty.path.len() > 1 || inner.flags.contains(Flags::QUALIFIED),
            );
        }
        if kind == Kind::Enum && !flags.contains(Flags::SCOPED) {
            if !self.is_cxx {
                inner.owner = None;
            }
            return inner;
        }
        let declared = body.and_then(|body| self.name_after_body(body));
        let name = match (path, declared) {
            (Some(path), _) => Some(path.last),
            (None, Some(name)) if specifiers.is_typedef && self.kind_at(name) == Lex::Name => {
                declared
            }
            (None, _) => None,
        };
        if let Some(name) = name {
            inner.record = self.text_at(name);
            inner.container = joined(&inner.container, inner.record);
        }
        // The members of an anonymous union are members of what is around it.
        if path.is_some() || declared.is_some() {
            inner.owner = (path.is_none() || self.in_body).then_some(owner);
        }
        inner
    }

    /// The first token of any declarator after a body.
    fn name_after_body(&self, body: usize) -> Option<usize> {
        let mut index = self.after(body);
        let mut doubtful = None;
        for _ in 0..MAX_WORDS_IN_A_ROW {
            match self.kind_at(index) {
                Lex::Name if self.kind_at(index + 1) == Lex::OpenParen => {}
                Lex::Name if self.text_at(index) == "__packed" => {}
                Lex::Name if self.text_at(index).starts_with("__") => {
                    doubtful = doubtful.or(Some(index))
                }
                Lex::Name | Lex::Star => return Some(index),
                Lex::Attribute | Lex::OpenParen | Lex::Const | Lex::Qualifier => {}
                _ => break,
            }
            index = self.after(index);
        }
        doubtful
    }

    /// In C, a tag that is declared inside a struct belongs to the file.
    fn tag_container(&self, path: &Path) -> Name {
        if self.is_cxx {
            joined(&self.surroundings.container, &path.qualifier())
        } else {
            Name::default()
        }
    }

    fn local_tag(&mut self, name: usize, kind: Kind, ty: &Type) {
        let bound = Bound { at: self.offset_at(name), kind };
        self.mark_local(name, kind, Role::Definition);
        self.locals.introduce(Space::Tag, self.text_at(name), bound);
        if self.is_cxx {
            self.locals.introduce(Space::Ordinary, self.text_at(name), bound);
        }
        self.describe_local(name, ty, UNKNOWN);
    }

    fn declare_tag(
        &mut self,
        mut path: Path,
        start: usize,
        kind: Kind,
        mut flags: Flags,
        mut detail: Detail,
    ) {
        flags.set(Flags::SPECIALISED, path.is_instance);
        flags.set(Flags::QUALIFIED, path.ty.path.len() > 1);
        let container = self.tag_container(&path);
        detail.specialisation = path.ty.path.pop().map(|last| last.arguments).unwrap_or_default();
        let mut declaration = self.new_declaration(path.last, start, kind, flags, detail);
        declaration.container = container;
        if let Some(detail) = declaration.detail.as_mut().filter(|_| !self.is_cxx) {
            detail.owner = None;
        }
        self.declare(path.last, declaration);
    }

    pub(super) fn enumerators(&mut self, ty: Option<&Type>, flags: Flags) {
        let first_site = self.sites.len();
        self.repeat(|parser| {
            parser.include_sites();
            let name = parser.at;
            if !parser.eat(Lex::Name) {
                return;
            }
            if parser.kind() == Lex::OpenParen {
                parser.invocation_site(name, name, parser.after(parser.at));
                parser.call(UNKNOWN, Some(name));
            } else if parser.kind() == Lex::Name
                && parser.tokens[parser.at].starts_line
                && !parser.starts_alternative()
            {
                parser.invocation_site(name, name, parser.at);
            } else {
                if parser.may_list_enumerators(name) {
                    parser.invocation_site(name, name, parser.at);
                }
                return parser.enumerator(name, ty, flags);
            }
            if parser.eat(Lex::Assign) {
                parser.conditional();
            }
        });
        self.include_sites();
        self.sites[first_site..].iter_mut().for_each(|site| site.enumeration = ty.cloned());
    }

    /// Whether a last enumerator may be a macro for a list: `enum { COLOURS };`, then `#undef ROW`.
    fn may_list_enumerators(&self, name: usize) -> bool {
        let next = self.offset_at((name + 3).min(self.tokens.len() - 1)) as usize;
        self.kind() == Lex::CloseBrace
            && is_capitals(self.text_at(name))
            && (self.kind_at(name.wrapping_sub(1)) == Lex::OpenBrace
                || self.text[self.offset_at(name) as usize..next].contains("undef"))
    }

    fn enumerator(&mut self, name: usize, ty: Option<&Type>, flags: Flags) {
        while matches!(self.kind(), Lex::Name | Lex::Attribute | Lex::OpenParen | Lex::OpenBracket)
            && !self.starts_alternative()
        {
            self.skip();
        }
        if self.eat(Lex::Assign) {
            self.conditional();
        }
        if self.in_body && !flags.contains(Flags::SCOPED) {
            return self.define_local(name, Kind::Enumerator);
        }
        let detail = Detail { ty: ty.cloned(), ..Detail::default() };
        let declaration =
            self.new_declaration(name, name, Kind::Enumerator, Flags::DEFINITION, detail);
        self.declare(name, declaration);
    }
}
