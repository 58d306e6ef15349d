//! Statements and blocks.

use symtrail_facts::text::Span;
use symtrail_facts::{ActionKind, Expression, Kind, Region, RegionKind, Role, Storage};

use super::declarators::Setting;
use super::shapes::{is_specifier, starts_statement};
use super::words::is_capitals;
use super::{Parser, UNKNOWN};
use crate::Lex;

impl Parser<'_> {
    pub(super) fn block(&mut self) {
        let end = self.offset_at(self.tokens[self.at].link as usize);
        let outer_end = std::mem::replace(&mut self.body.block_end, end);
        let in_loop_head = std::mem::take(&mut self.body.in_loop_head);
        self.scoped(|parser| parser.group(|parser| parser.repeat(Self::statement)));
        (self.body.block_end, self.body.in_loop_head) = (outer_end, in_loop_head);
    }

    /// Whether braces hold statements, and not the elements of a list.
    pub(super) fn is_block(&self, open: usize) -> bool {
        let mut index = open + 1;
        loop {
            match self.kind_at(index) {
                kind if kind == Lex::Semicolon || starts_statement(kind) => return true,
                kind if kind == Lex::Comma || kind.closes() => return false,
                kind if index == open + 1 && is_specifier(kind) => return true,
                _ => index = self.after(index),
            }
        }
    }

    pub(super) fn statement(&mut self) {
        match (self.kind(), self.peek(1)) {
            (Lex::Semicolon | Lex::Jump | Lex::Else, _) => self.at += 1,
            (Lex::OpenBrace, _) => self.block(),
            (Lex::If, _) => self.scoped(Self::if_chain),
            (Lex::For | Lex::While, _) => self.scoped(|parser| {
                parser.controlling_head();
                parser.substatement();
            }),
            (Lex::Switch, _) => self.scoped(Self::switch),
            (Lex::Do, _) => {
                self.at += 1;
                self.substatement();
            }
            (Lex::Try, _) => {
                self.at += 1;
                self.substatement();
                self.handlers();
            }
            (Lex::Case, _) | (Lex::Default, Lex::Colon) => self.case_labels(),
            (Lex::Return, _) => self.return_statement(),
            (Lex::Goto, Lex::Name) => {
                self.body.jumps.push(self.at + 1);
                self.at += 2;
            }
            (Lex::Name, Lex::Colon) => {
                self.mark_local(self.at, Kind::Label, Role::Definition);
                self.body.labels.push(self.at);
                self.at += 2;
            }
            (Lex::Using, _) => self.using(self.at, true),
            (Lex::Namespace, _) => self.namespace(),
            (Lex::Attribute | Lex::OpenBracket, _) if self.attributes() => {}
            (Lex::Name, _) if self.is_bare_macro() || self.is_emit() => self.at += 1,
            _ => self.simple_statement(),
        }
    }

    /// A declaration or an expression.
    fn simple_statement(&mut self) {
        let start = self.at;
        let after_static = start + usize::from(self.kind() == Lex::Static);
        let is_call = self.kind_at(after_static) == Lex::Name
            && self.kind_at(after_static + 1) == Lex::OpenParen;
        if is_call && self.kind_at(self.after(after_static + 1)) == Lex::Semicolon {
            self.at = after_static;
            self.local_by_macro();
        }
        if self.is_declaration(self.at, false) {
            self.declaration(start, Setting::Block);
        } else {
            self.body.last_value = Some(self.expression().id);
            if let Some(local) = self.body.made_local.take() {
                self.mark_local(local, Kind::Local, Role::Definition);
            }
            // After a macro that heads a loop comes its statement, with what the macro declared.
            if is_call && self.kind() == Lex::OpenBrace {
                return self.block();
            }
        }
        self.eat(Lex::Semicolon);
    }

    /// A macro that is a whole statement with no `;`, which would otherwise pass for a type.
    fn is_bare_macro(&self) -> bool {
        self.peek(1).is_word()
            && self.tokens[self.at + 1].starts_line
            && is_capitals(self.text_at(self.at))
            && (self.text_at(self.at).contains('_') || self.peek(2) != Lex::Semicolon)
    }

    /// Whether Qt's `emit` comes before the call of a signal, which would pass for a declaration.
    fn is_emit(&self) -> bool {
        self.is_cxx
            && matches!(self.text_at(self.at), "emit" | "Q_EMIT")
            && matches!(self.peek(1), Lex::Name | Lex::This)
            && matches!(self.peek(2), Lex::OpenParen | Lex::Arrow | Lex::Dot | Lex::Scope)
    }

    fn substatement(&mut self) {
        self.attributes();
        self.nested(|parser| parser.scoped(Self::statement));
    }

    /// A loop, not a recursion, since generated code has chains of thousands.
    fn if_chain(&mut self) {
        loop {
            self.controlling_head();
            self.substatement();
            self.eat(Lex::Semicolon);
            if !self.eat(Lex::Else) {
                return;
            }
            if self.kind() != Lex::If {
                return self.substatement();
            }
        }
    }

    /// The keyword and parentheses of `if`, `while`, `switch` or `for`.
    fn controlling_head(&mut self) {
        let (keyword, is_for) = (self.at, self.kind() == Lex::For);
        self.at += 1;
        self.eat(Lex::Constexpr);
        if self.kind() != Lex::OpenParen {
            return;
        }
        let first = self.at + 1;
        let outer = std::mem::replace(&mut self.body.in_loop_head, is_for);
        let mut clauses = 0;
        self.group(|parser| {
            parser.repeat(|parser| {
                let value = if parser.is_declaration(parser.at, !(is_for && parser.at == first)) {
                    let name =
                        parser.declaration(parser.at, Setting::Block).filter(|_| parser.is_cxx);
                    name.map_or(UNKNOWN, |name| {
                        parser.emit(|parser| Expression::Name { at: parser.offset_at(name) })
                    })
                } else {
                    parser.expression().id
                };
                let is_condition = if is_for { clauses == 1 } else { parser.kind().closes() };
                if is_condition && parser.kind_at(keyword) != Lex::Switch {
                    parser.test(keyword, value);
                }
                clauses += u32::from(parser.eat(Lex::Semicolon));
            });
        });
        self.body.in_loop_head = outer;
    }

    fn switch(&mut self) {
        self.controlling_head();
        let outer = self.body.case_arm.take();
        self.substatement();
        self.end_case_arm(self.offset_at(self.at - 1));
        self.body.case_arm = outer;
    }

    /// All the labels that share an arm.
    fn case_labels(&mut self) {
        let start = self.offset_at(self.at);
        let mut labels = Vec::new();
        while self.kind() == Lex::Case || (self.kind(), self.peek(1)) == (Lex::Default, Lex::Colon)
        {
            let is_case = self.eat(Lex::Case);
            let first = self.at;
            if is_case {
                self.conditional();
                if self.eat(Lex::Ellipsis) {
                    self.conditional();
                }
            } else {
                self.at += 1;
            }
            if self.is_full {
                labels.push(self.span_from(first));
            }
            self.eat(Lex::Colon);
        }
        if self.is_full {
            self.end_case_arm(start);
            self.body.case_arm = Some(self.analysis.regions.len());
            let span = Span { start, end: self.body.block_end.max(start) };
            self.analysis.regions.push(Region { span, kind: RegionKind::Case { labels } });
        }
    }

    fn end_case_arm(&mut self, end: u32) {
        if let Some(arm) = self.body.case_arm.take() {
            let span = &mut self.analysis.regions[arm].span;
            span.end = span.end.min(end).max(span.start);
        }
    }

    fn return_statement(&mut self) {
        let keyword = self.at;
        self.at += 1;
        if self.kind() == Lex::OpenBrace {
            self.braces(self.body.result.unwrap_or(UNKNOWN));
            if let Some(object) = self.body.written_result {
                let (arguments, storage) = (std::mem::take(&mut self.last_list), Storage::Heap);
                self.act(keyword, || ActionKind::Construction { object, arguments, storage });
            }
        } else if self.kind() != Lex::Semicolon {
            let value = self.expression().id;
            self.body.result.get_or_insert(value);
            if self.text_at(keyword) == "return" {
                self.returns(keyword, value);
            }
        }
        self.eat(Lex::Semicolon);
    }

    pub(super) fn handlers(&mut self) {
        while self.eat(Lex::Catch) {
            self.scoped(|parser| {
                if parser.kind() == Lex::OpenParen {
                    for name in parser.parameters().names {
                        parser.define_local(name, Kind::Local);
                    }
                }
                parser.substatement();
            });
        }
    }
}
