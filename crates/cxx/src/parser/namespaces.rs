//! Namespaces, `using` and `extern "C"`.

use symtrail_facts::text::Span;
use symtrail_facts::{Detail, Flags, Import, ImportKind, Kind, Name};

use super::names::{Path, Usage};
use super::words::is_capitals;
use super::{Parser, UNKNOWN, joined};
use crate::{Level, Lex, SiteKind};

impl Parser<'_> {
    pub(super) fn namespace(&mut self) {
        let start = self.at;
        let mut is_inline = self.eat(Lex::Inline);
        self.at += 1;
        self.attributes();
        if (self.kind(), self.peek(1)) == (Lex::Name, Lex::Assign) {
            return self.namespace_alias();
        }
        let outer = self.surroundings.clone();
        let first = self.analysis.declarations.len();
        if self.kind() != Lex::Name {
            self.surroundings.flags |= Flags::INTERNAL;
        }
        for _ in 0..super::shapes::MAX_WORDS_IN_A_ROW {
            let name = self.at;
            if !self.eat(Lex::Name) {
                break;
            }
            let declaration = self.new_declaration(
                name,
                start,
                Kind::Namespace,
                Flags::DEFINITION,
                Detail::default(),
            );
            self.declare(name, declaration);
            if is_capitals(self.text_at(name)) {
                let span = self.tokens[name].span;
                self.site(span, span, SiteKind::NamespaceName);
            }
            let container = joined(&self.surroundings.container, self.text_at(name));
            if is_inline {
                self.import(ImportKind::Everything, container.clone(), self.tokens[name].span);
            }
            self.surroundings.container = container;
            if !self.eat(Lex::Scope) {
                break;
            }
            is_inline = self.eat(Lex::Inline);
        }
        let names = first..self.analysis.declarations.len();
        while matches!(self.kind(), Lex::Name | Lex::Attribute | Lex::OpenParen | Lex::OpenBracket)
        {
            self.skip();
        }
        let mut inner = std::mem::replace(&mut self.surroundings, outer);
        (inner.namespace_length, inner.level) = (inner.container.len(), Level::Namespace);
        if self.kind() == Lex::OpenBrace {
            self.within(inner, |parser| parser.group(Self::declarations));
        }
        let span = self.span_from(start);
        self.analysis.declarations[names].iter_mut().for_each(|namespace| namespace.span = span);
    }

    fn namespace_alias(&mut self) {
        let name = self.at;
        self.at += 2;
        let start = self.at;
        let path = self.path(Usage::Type);
        let local = self.text_at(name).into();
        self.import(ImportKind::Module { local }, full_name(&path), self.span_from(start));
    }

    pub(super) fn linkage_block(&mut self) {
        let flags = self.surroundings.flags;
        self.surroundings.flags.set(Flags::C_LINKAGE, self.text_at(self.at + 1) == "\"C\"");
        self.at += 2;
        self.group(Self::declarations);
        self.surroundings.flags = flags;
    }

    pub(super) fn using(&mut self, start: usize, in_block: bool) {
        self.at += 1;
        if self.eat(Lex::Namespace) || self.eat(Lex::Enum) {
            let start = self.at;
            let path = self.path(Usage::Type);
            return self.import(ImportKind::Everything, full_name(&path), self.span_from(start));
        }
        if self.kind() == Lex::Name && !matches!(self.peek(1), Lex::Scope | Lex::Less) {
            return self.alias(start, in_block);
        }
        loop {
            self.eat(Lex::Typename);
            let start = self.at;
            let path = self.path(Usage::Type);
            if let Some(last) = path.ty.path.last() {
                let kind = ImportKind::Member { name: last.name.clone(), local: last.name.clone() };
                self.import(kind, path.qualifier(), self.span_from(start));
            }
            if !self.eat(Lex::Comma) {
                return;
            }
        }
    }

    fn alias(&mut self, start: usize, in_block: bool) {
        let name = self.at;
        let type_parameters = std::mem::take(&mut self.body.type_parameters);
        self.at += 1;
        while matches!(self.kind(), Lex::Name | Lex::Attribute | Lex::OpenParen | Lex::OpenBracket)
        {
            self.skip();
        }
        if !self.eat(Lex::Assign) {
            return;
        }
        let ty = self.type_name();
        if in_block {
            self.define_local(name, Kind::Typedef);
            return self.describe_local(name, &ty, UNKNOWN);
        }
        let detail = Detail { ty: Some(ty), type_parameters, ..Detail::default() };
        let declaration =
            self.new_declaration(name, start, Kind::Typedef, Flags::DEFINITION, detail);
        self.declare(name, declaration);
    }

    fn import(&mut self, kind: ImportKind, path: Name, span: Span) {
        let import = Import {
            kind,
            path,
            container: self.surroundings.container.clone(),
            span,
            condition: Name::default(),
        };
        if !self.in_body {
            self.analysis.imports.push(import);
        } else if self.is_full {
            let effect = Span { start: span.end, end: self.body.block_end.max(span.end) };
            self.analysis.bodies.imports.push((effect, import));
        }
    }
}

fn full_name(path: &Path) -> Name {
    joined(&path.qualifier(), path.ty.path.last().map_or("", |last| &last.name))
}
