//! What comes before a declarator: the type, storage classes and attributes.

use symtrail_facts::{Flags, Qualities, Root, Type};

use super::names::{Usage, segments};
use super::words::{Naming, is_attribute_name};
use super::{Parser, UNKNOWN};
use crate::Lex;

#[derive(Default)]
pub struct Specifiers {
    pub ty: Type,
    pub has_type: bool,
    /// Whether the type is a name that may yet prove to be a macro for an attribute.
    type_is_doubtful: bool,
    pub flags: Flags,
    pub is_extern: bool,
    pub is_typedef: bool,
    pub is_friend: bool,
    pub is_inline: bool,
}

impl Specifiers {
    pub fn set_type(&mut self, ty: Type) {
        self.ty = Type { qualities: self.ty.qualities | ty.qualities, ..ty };
        self.has_type = true;
        self.type_is_doubtful = false;
    }
}

impl Parser<'_> {
    /// `start` is the first token of the whole declaration, for a record that is defined here.
    pub(super) fn specifiers(&mut self, start: usize, naming: Naming) -> Specifiers {
        let mut found = Specifiers::default();
        loop {
            match self.kind() {
                Lex::Name | Lex::Scope if self.starts_path(self.at) => {
                    if self.words(&mut found, naming) {
                        return found;
                    }
                    continue;
                }
                Lex::Builtin | Lex::CxxBuiltin => {
                    self.builtin_type(&mut found);
                    continue;
                }
                Lex::Struct | Lex::Union | Lex::Class | Lex::Enum => {
                    let ty = self.nested(|parser| parser.tagged_type(start, &found));
                    let Some(ty) = ty else { return found };
                    found.set_type(ty);
                    continue;
                }
                Lex::Typeof if self.peek(1) == Lex::OpenParen => {
                    let ty = self.type_of();
                    found.set_type(ty);
                    continue;
                }
                Lex::Attribute | Lex::OpenBracket if self.attributes() => continue,
                Lex::Explicit if self.peek(1) == Lex::OpenParen => {
                    self.at += 1;
                    self.arguments();
                    continue;
                }
                Lex::Auto => found.set_type(Type { root: Root::Deduced, ..Type::default() }),
                Lex::Const => found.ty.qualities |= Qualities::CONST,
                Lex::Static => found.flags |= Flags::STATIC,
                Lex::Virtual => found.flags |= Flags::VIRTUAL,
                Lex::Extern => found.is_extern = true,
                Lex::String if found.is_extern => found.flags |= Flags::C_LINKAGE,
                Lex::Typedef => found.is_typedef = true,
                Lex::Friend => found.is_friend = true,
                Lex::Inline | Lex::Constexpr => found.is_inline = true,
                Lex::Qualifier
                | Lex::CxxQualifier
                | Lex::Typename
                | Lex::Explicit
                | Lex::Typeof => {}
                _ => return found,
            }
            self.at += 1;
        }
    }

    /// Takes the names up to the declared one, and says whether that is next.
    fn words(&mut self, found: &mut Specifiers, naming: Naming) -> bool {
        let run = self.run(found.has_type, naming);
        while self.at < run.end && self.starts_path(self.at) {
            let start = self.at;
            let is_macro = self.peek(1) == Lex::OpenParen && start + 1 < run.end;
            let is_doubtful = is_macro || is_attribute_name(self.text_at(start));
            let path = self.path(if is_macro { Usage::Value } else { Usage::Type });
            if self.kind() == Lex::OpenParen && self.at < run.end {
                self.arguments();
            }
            if run.ty == Some(start) && (!found.has_type || found.type_is_doubtful && !is_doubtful)
            {
                found.set_type(path.ty);
                found.type_is_doubtful = is_doubtful;
            }
        }
        run.declares
    }

    /// Gives each type one spelling: `long unsigned int` is `unsigned long`.
    fn builtin_type(&mut self, found: &mut Specifiers) {
        let (mut is_unsigned, mut is_signed, mut longs, mut core) = (false, false, 0, "int");
        while matches!(self.kind(), Lex::Builtin | Lex::CxxBuiltin) {
            match self.text_at(self.at) {
                "unsigned" => is_unsigned = true,
                "signed" | "__signed__" => is_signed = true,
                "long" => longs += 1,
                "int" => {}
                word => core = word,
            }
            self.at += 1;
        }
        let name = match (is_unsigned, longs, core) {
            (false, 0, "char") if is_signed => "signed char",
            (true, 0, "char") => "unsigned char",
            (true, 0, "short") => "unsigned short",
            (true, 0, "int") => "unsigned",
            (true, 1, _) => "unsigned long",
            (true, 2.., _) => "unsigned long long",
            (_, 1, "double") => "long double",
            (_, 1, _) => "long",
            (_, 2.., _) => "long long",
            _ => core,
        };
        let ty = self.builtin(name);
        found.set_type(ty);
    }

    pub(super) fn builtin(&self, name: &str) -> Type {
        let path = if self.keeps_types() { segments(name) } else { Vec::new() };
        Type { path, root: Root::Builtin, ..Type::default() }
    }

    /// `typeof(a)`, `decltype(a)` and `decltype(a)::b`.
    fn type_of(&mut self) -> Type {
        self.at += 1;
        let mut operand = self.arguments().first().copied().unwrap_or(UNKNOWN);
        if self.continues_path(self.at) {
            self.at += 1;
            operand = self.member_path(operand, None).id;
        }
        let root = if self.in_body { Root::Of(operand.0) } else { Root::Deduced };
        Type { root, ..Type::default() }
    }

    /// Takes any `__attribute__((...))` and `[[...]]`, and says whether there were some.
    pub(super) fn attributes(&mut self) -> bool {
        let start = self.at;
        loop {
            match (self.kind(), self.peek(1)) {
                (Lex::Attribute, Lex::OpenParen) => {
                    self.at += 1;
                    self.arguments();
                }
                (Lex::Attribute, _) | (Lex::OpenBracket, Lex::OpenBracket) => self.skip(),
                _ => return self.at > start,
            }
        }
    }

    /// A type with no name after it, as in a cast.
    pub(super) fn type_name(&mut self) -> Type {
        let specifiers = self.specifiers(self.at, Naming::Absent);
        self.abstract_declarator(specifiers.ty)
    }

    /// The type after `operator` or `new`, which parentheses are no part of.
    pub(super) fn conversion_type(&mut self) -> Type {
        let mut ty = self.specifiers(self.at, Naming::Absent).ty;
        self.pointers(&mut ty);
        ty
    }
}
