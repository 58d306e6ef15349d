//! Macros that stand where declarations do, and the bodies of macros themselves.

use symtrail_facts::text::Span;
use symtrail_facts::{Analysis, Expression, Flags, Kind, Name, Role, Root, Type};

use super::declarators::Signature;
use super::locals::Space;
use super::shapes::{MAX_WORDS_IN_A_ROW, is_specifier};
use super::words::{is_attribute_name, is_capitals};
use super::{DeclarationContext, Parser, UNKNOWN};
use crate::{Level, Lex, MacroBody, Site, SiteKind};

impl Parser<'_> {
    /// Reads `MACRO(arguments)` with any body, if that is the declaration which starts here.
    pub(super) fn invocation(&mut self, start: usize) -> bool {
        let is_storage =
            |kind| matches!(kind, Lex::Static | Lex::Extern | Lex::Const | Lex::Inline);
        let words = self.at..self.at + MAX_WORDS_IN_A_ROW;
        let Some(name) = words.into_iter().find(|&index| !is_storage(self.kind_at(index))) else {
            return false;
        };
        if self.kind_at(name) != Lex::Name {
            return false;
        }
        if self.kind_at(name + 1) != Lex::OpenParen {
            return name == self.at && self.bare_invocation();
        }
        if !self.is_invocation(name) {
            return false;
        }
        let end = self.after(name + 1);
        self.invocation_site(start, name, end);
        self.at = name + 1;
        self.scoped(|parser| {
            if parser.kind_at(end) == Lex::OpenBrace {
                parser.function_by_macro(start, name);
            } else {
                parser.in_new_body(|parser| parser.call(UNKNOWN, Some(name)));
                if parser.kind() == Lex::Assign {
                    parser.initialiser(&Type { root: Root::Deduced, ..Type::default() }, None);
                }
            }
        });
        true
    }

    fn is_invocation(&self, name: usize) -> bool {
        let (text, open) = (self.text_at(name), name + 1);
        if text == self.surroundings.record || self.is_nested_declarator(open) {
            return false;
        }
        let next = self.after(open);
        let starts_lower = text.trim_start_matches('_').starts_with(char::is_lowercase);
        match self.kind_at(next) {
            // `main() {` has the type `int`, as old C has it.
            Lex::OpenBrace => !starts_lower || self.parameter_odds(open) < 0,
            Lex::Semicolon | Lex::Comma | Lex::Assign => true,
            Lex::OpenParen | Lex::Arrow => false,
            kind if kind.closes() => true,
            _ if starts_lower && self.has_old_style_parameters(open) => false,
            kind if self.tokens[next].starts_line => {
                let is_attribute = starts_lower && is_attribute_name(text) && name > self.at;
                kind != Lex::Colon && !is_attribute
            }
            Lex::Name => {
                is_capitals(self.text_at(next)) && self.kind_at(next + 1) == Lex::OpenParen
            }
            _ => false,
        }
    }

    /// A macro without arguments on a line of its own, such as `Q_OBJECT`.
    fn bare_invocation(&mut self) -> bool {
        let (name, next) = (self.at, self.at + 1);
        let text = self.text_at(name);
        let kind = self.kind_at(next);
        let is_alone = match kind {
            Lex::Name => {
                let after = self.kind_at(next + 1);
                let ends_line =
                    after.closes() || is_specifier(after) && self.tokens[next + 1].starts_line;
                let is_member = self.surroundings.level == Level::Record
                    && matches!(after, Lex::Star | Lex::Amp | Lex::Less);
                is_capitals(self.text_at(next)) && (after == Lex::OpenParen || ends_line)
                    || after == Lex::Name
                    || is_member
            }
            Lex::Template | Lex::Namespace | Lex::Using | Lex::Access => true,
            _ => kind.closes() || is_specifier(kind) && kind != Lex::Const,
        };
        let stands_apart = || {
            let gap = self.tokens[name].span.end as usize..self.offset_at(next) as usize;
            text.split('_').any(|word| matches!(word, "NAMESPACE" | "BEGIN" | "END"))
                || self.text[gap].contains("\n\n")
        };
        if !(is_capitals(text)
            && (kind == Lex::Semicolon
                || self.tokens[next].starts_line && (is_alone || stands_apart())))
        {
            return false;
        }
        self.invocation_site(name, name, next);
        self.at = next;
        true
    }

    /// `end` is the token after the invocation.
    pub(super) fn invocation_site(&mut self, start: usize, name: usize, end: usize) {
        let to = |first: usize, end: usize| Span {
            start: self.offset_at(first),
            end: self.tokens[end - 1].span.end,
        };
        let body = (self.kind_at(end) == Lex::OpenBrace).then(|| to(end, self.after(end)));
        self.site(to(start, end), self.tokens[name].span, SiteKind::Invocation { body });
    }

    /// Records the includes that stand just before the next token.
    pub(super) fn include_sites(&mut self) {
        let at = self.at as u32;
        while let Some(include) = self.includes.pop_if(|include| include.next_token <= at) {
            let is_inside = self.surroundings.level != Level::Namespace
                || !self.surroundings.container.is_empty();
            if include.next_token == at && (include.is_table || is_inside) {
                self.site(include.path, include.path, SiteKind::Include);
            }
        }
    }

    pub(super) fn site(&mut self, span: Span, name: Span, kind: SiteKind) {
        if !self.in_body {
            let around = &self.surroundings;
            self.sites.push(Site {
                span,
                name,
                kind,
                container: around.container.clone(),
                owner: around.owner,
                level: around.level,
                condition: Name::default(),
                is_cxx: self.is_cxx,
                namespace_length: around.namespace_length,
                flags: around.flags,
                enumeration: None,
            });
        }
    }

    /// `MACRO(arguments) { ... }`, which has the macro's name until the macro is expanded.
    fn function_by_macro(&mut self, start: usize, name: usize) {
        let open = name + 1;
        let mut starts = vec![open + 1];
        let mut index = open + 1;
        while !self.kind_at(index).closes() {
            index = self.after(index);
            if self.kind_at(index - 1) == Lex::Comma {
                starts.push(index);
            }
        }
        // `(name, int, first, char *, second)` is how macros commonly take parameters.
        let is_lone_name = |&start: &usize| {
            self.kind_at(start) == Lex::Name
                && matches!(self.kind_at(start + 1), Lex::Comma | Lex::CloseParen)
                && !self.text_at(start).starts_with(char::is_uppercase)
        };
        let has_pairs = starts.len() % 2 == 1 && starts.iter().skip(2).step_by(2).all(is_lone_name);
        if has_pairs && starts.len() > 1 {
            self.in_new_body(|parser| parser.group(|parser| parser.paired_parameters(&starts)));
        } else {
            self.in_new_body(|parser| parser.call(UNKNOWN, Some(name)));
        }
        if self.kind() == Lex::OpenBrace && !self.is_block(self.at) && self.peek(1) == Lex::Dot {
            self.braces(UNKNOWN);
            return;
        }
        self.function_body(&Type { root: Root::Deduced, ..Type::default() });
        self.record_function(self.text_at(name).into(), name, start);
    }

    fn paired_parameters(&mut self, starts: &[usize]) {
        for pair in starts[1..].chunks_exact(2) {
            self.at = pair[0];
            let ty = self.type_name();
            self.define_local(pair[1], Kind::Argument);
            self.describe_local(pair[1], &ty, UNKNOWN);
        }
    }

    /// Defines the local that a statement such as `DECLARE_BITMAP(mask, 64);` makes, which only the
    /// macro's name gives away.
    pub(super) fn local_by_macro(&mut self) {
        let (name, first) = (self.at, self.at + 2);
        let text = self.text_at(name);
        if !is_capitals(text) || self.kind_at(self.after(name + 1)) != Lex::Semicolon {
            return;
        }
        let declares =
            text.split('_').any(|word| {
                matches!(word, "DECLARE" | "DEFINE" | "ONSTACK" | "STACK" | "HEAD" | "STATE")
            }) && !text.split('_').any(|word| matches!(word, "INIT" | "SET" | "REMOVE" | "INSERT"));
        let mut candidates = (first..self.after(name + 1)).filter(|&index| {
            self.kind_at(index) == Lex::Name
                && matches!(self.kind_at(index - 1), Lex::Comma | Lex::OpenParen)
                && matches!(self.kind_at(index + 1), Lex::Comma | Lex::CloseParen)
        });
        let Some(local) = candidates.next().filter(|_| declares) else { return };
        let is_declaration = text.contains("DECLARE") || text.contains("DEFINE");
        if !is_capitals(self.text_at(local))
            && (is_declaration || !self.is_variable(local) && local == first)
        {
            self.define_local(local, Kind::Local);
            self.body.made_local = Some(local);
        }
    }

    /// Whether an argument of a macro is like `static UNUSED`, which declares none of those after it.
    pub(super) fn is_list_of_specifiers(&self) -> bool {
        let is_part = |&index: &usize| match self.kind_at(index) {
            Lex::Name => is_capitals(self.text_at(index)),
            kind => is_specifier(kind),
        };
        let end = (self.at..self.at + MAX_WORDS_IN_A_ROW).find(|it| !is_part(it));
        end.is_some_and(|end| self.kind_at(end) == Lex::Comma)
    }

    /// An argument of a macro that reads as a parameter does, as in `FOREACH(Node *node, list)`.
    pub(super) fn parameter_argument(&mut self) {
        let mut signature = Signature::default();
        self.parameter(&mut signature);
        let has_body = self.kind().closes() && self.peek(1) == Lex::OpenBrace;
        for name in signature.names {
            if has_body {
                self.occurrence(name).role = Role::Definition;
            }
        }
    }

    /// Reads the tokens of a `#define`, from its name on.
    pub fn macro_body(mut self, is_list: bool) -> MacroBody {
        let mut parameters = Vec::new();
        (self.in_body, self.body.is_macro) = (true, true);
        let name = self.tokens[0].span;
        self.skip();
        if self.kind() == Lex::OpenParen && self.offset_at(self.at) == name.end {
            for parameter in self.at..self.after(self.at) {
                if self.kind_at(parameter).is_word() {
                    parameters.push(self.offset_at(parameter));
                }
                if self.kind_at(parameter) == Lex::Name {
                    self.define_local(parameter, Kind::Argument);
                    // A parameter may also stand for a tag, as in `struct parameter`.
                    let (text, bound) =
                        (self.text_at(parameter), self.bind(parameter, Space::Ordinary));
                    bound.into_iter().for_each(|it| self.locals.introduce(Space::Tag, text, it));
                }
            }
            self.skip();
        }
        if is_list {
            let whole = self.emit(|_| Expression::Unknown);
            self.elements(whole);
            return MacroBody { value: Some(whole), analysis: self.analysis, parameters };
        }
        if self
            .type_shape(self.at)
            .is_some_and(|(end, is_sure)| is_sure && self.kind_at(end) == Lex::End)
        {
            let (at, ty) = (self.offset_at(self.at), self.type_name());
            self.body.last_value = Some(self.emit(|_| Expression::Typed { ty, at }));
        }
        self.repeat(Self::statement);
        MacroBody { value: self.body.last_value, analysis: self.analysis, parameters }
    }
}

impl<'a> Parser<'a> {
    /// Reads the whole text among the surroundings of a site in another.
    pub fn expansion(mut self, site: &'a Site, first_number: u32) -> Analysis {
        let record = site.container.rsplit("::").next().filter(|_| site.level == Level::Record);
        self.first_number = first_number;
        self.surroundings = DeclarationContext {
            container: site.container.clone(),
            namespace_length: site.namespace_length,
            record: record.unwrap_or_default(),
            owner: site.owner,
            level: site.level,
            flags: site.flags,
        };
        match site.level {
            Level::Enum => self.enumerators(site.enumeration.as_ref(), Flags::empty()),
            Level::Namespace | Level::Record => self.declarations(),
        }
        self.analysis
    }
}
