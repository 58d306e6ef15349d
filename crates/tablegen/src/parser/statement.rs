//! The grammar of statements and of the bodies of records.

use symtrail_facts::text::Span;
use symtrail_facts::{Detail, Flags, Import, ImportKind, Kind, Name, Role};

use super::Parser;
use crate::lexer::Lexeme;
use crate::named_type;
use crate::syntax::{Assignment, Body, Class, Def, Expression, Instance, Multiclass, Statement};

const CLOSING_BRACE: Lexeme = Lexeme::Punctuation(b'}');

impl Parser<'_> {
    /// Reads statements up to, but not with, a lexeme.
    pub(super) fn statements(&mut self, end: Lexeme) -> Vec<Statement> {
        let mut statements = Vec::new();
        loop {
            statements.extend(self.directives.drain(..).map(Statement::Directive));
            if self.lexeme == end || self.lexeme == Lexeme::End {
                return statements;
            }
            let start = self.span.start;
            if self.statement(&mut statements).is_none() {
                self.recover(start);
            }
        }
    }

    /// Passes the rest of a broken statement.
    fn recover(&mut self, start: u32) {
        if self.span.start == start {
            self.advance();
        }
        let mut open = 0;
        loop {
            match (self.lexeme, self.spelling()) {
                (Lexeme::End, _) => return,
                (Lexeme::Keyword, "class" | "def" | "defm" | "multiclass" | "include") => return,
                (Lexeme::Punctuation(b';' | b'}'), _) if open == 0 => return,
                (Lexeme::Punctuation(b'{'), _) => open += 1,
                (CLOSING_BRACE, _) => open -= 1,
                _ => {}
            }
            self.advance();
        }
    }

    fn statement(&mut self, into: &mut Vec<Statement>) -> Option<()> {
        if self.eat(b';') {
            return Some(());
        }
        let start = (self.lexeme == Lexeme::Keyword).then_some(self.span.start)?;
        let statement = match self.advance() {
            "include" => self.include(),
            "class" => self.nested(|parser| parser.class(start)),
            "multiclass" => self.nested(|parser| parser.multiclass(start)),
            "def" => self.nested(|parser| parser.def(start, Flags::DEFINITION)).map(Statement::Def),
            // The name of a `defm` is only the start of the names that it defines.
            "defm" => self.nested(|parser| parser.def(start, Flags::empty())).map(Statement::Defm),
            "defvar" => self.defvar(start).map(Statement::Defvar),
            "defset" => self.defset(start),
            "let" => self.let_in(),
            "foreach" => self.nested(Self::foreach),
            "if" => self.conditional(),
            "deftype" => return self.deftype(start),
            "assert" | "dump" => return self.separated(b';', Self::value).map(drop),
            _ => None,
        };
        into.push(statement?);
        Some(())
    }

    fn include(&mut self) -> Option<Statement> {
        let start = (self.lexeme == Lexeme::String).then_some(self.span.start as usize + 1)?;
        let path = self.advance()[1..].trim_end_matches('"');
        self.analysis.generates = true;
        self.analysis.imports.push(Import {
            condition: Default::default(),
            kind: ImportKind::Include { quoted: true },
            path: path.into(),
            container: Name::default(),
            span: Span::new(start, start + path.len()),
        });
        Some(Statement::Include(path.into()))
    }

    /// One statement, or several in braces.
    fn block(&mut self) -> Option<Vec<Statement>> {
        self.nested(|parser| {
            let mut statements = Vec::new();
            if parser.eat(b'{') {
                statements = parser.statements(CLOSING_BRACE);
                parser.eat(b'}');
            } else {
                parser.statement(&mut statements)?;
            }
            Some(statements)
        })
    }

    fn class(&mut self, start: u32) -> Option<Statement> {
        let index = self.declare(start, "", Kind::Class, Flags::DEFINITION)?;
        let name = self.finish(index);
        let parameters = self.parameters()?;
        let parents = self.parents(Some(index))?;
        let body = self.body(&name, parents)?;
        self.finish(index);
        Some(Statement::Class(Box::new(Class { name, parameters, body })))
    }

    fn multiclass(&mut self, start: u32) -> Option<Statement> {
        let index = self.declare(start, "", Kind::Multiclass, Flags::DEFINITION)?;
        let name = self.finish(index);
        let parameters = self.parameters()?;
        let parents = self.parents(Some(index))?;
        let outer = self.multiclass.replace(name.clone());
        let body = self.block();
        self.multiclass = outer;
        self.finish(index);
        Some(Statement::Multiclass(Box::new(Multiclass { name, parameters, parents, body: body? })))
    }

    fn def(&mut self, start: u32, flags: Flags) -> Option<Box<Def>> {
        self.analysis.generates = true;
        let ends_name = |lexeme| matches!(lexeme, Lexeme::Punctuation(b':' | b';' | b'{'));
        let position = self.lines.position(self.span.start);
        let is_plain = self.lexeme == Lexeme::Identifier
            && self.spelling() != "NAME"
            && self.local(self.spelling()).is_none()
            && ends_name(self.peek());
        let mut container = self.multiclass.clone().unwrap_or_default();
        let (index, name) = if is_plain {
            let index = self.declare(start, &container, Kind::Record, flags)?;
            let name = self.finish(index);
            container = self.analysis.declarations[index].qualified_name("::").into();
            (Some(index), Some(Expression::Identifier(name)))
        } else if ends_name(self.lexeme) {
            (None, None)
        } else {
            (None, Some(self.record_name()?))
        };
        let parents = self.parents(index)?;
        let body = self.body(&container, parents)?;
        if let Some(index) = index {
            self.finish(index);
        }
        let is_literal = is_plain && self.multiclass.is_none() && flags.contains(Flags::DEFINITION);
        let span = Span { start, end: self.previous_end };
        Some(Box::new(Def { name, is_literal, position, span, body }))
    }

    fn parameters(&mut self) -> Option<Vec<Assignment>> {
        if !self.eat(b'<') {
            return Some(Vec::new());
        }
        self.separated(b'>', |parser| {
            parser.type_name()?;
            let span = parser.local_name(Kind::Argument)?;
            let value = if parser.eat(b'=') { parser.value()? } else { Expression::Unset };
            Some(Assignment { name: parser.bring_into_scope(span, Kind::Argument), value })
        })
    }

    /// Reads the parents, which become the bases of a declaration.
    fn parents(&mut self, declaration: Option<usize>) -> Option<Vec<Instance>> {
        let mut parents = Vec::new();
        let mut separator = b':';
        while self.eat(separator) {
            separator = b',';
            let start = self.span.start;
            let name = self.free_name(Role::Use)?;
            self.parents.push(name.clone());
            parents.push(self.instance(name, start)?);
        }
        if let Some(index) = declaration.filter(|_| !parents.is_empty()) {
            let bases = parents.iter().map(|parent| named_type(&parent.name)).collect();
            let detail = Detail { bases, ..Default::default() };
            self.analysis.declarations[index].detail = Some(Box::new(detail));
        }
        parents.shrink_to_fit();
        Some(parents)
    }

    fn body(&mut self, container: &str, parents: Vec<Instance>) -> Option<Body> {
        let mut body = Body { parents, ..Body::default() };
        if self.eat(b';') {
            return Some(body);
        }
        self.expect(b'{')?;
        while !self.eat(b'}') {
            let start = self.span.start;
            if self.eat_keyword("let") {
                body.fields.push(self.override_field()?);
                self.expect(b';')?;
            } else if self.eat_keyword("defvar") {
                body.variables.push(self.defvar(start)?);
            } else if self.eat_keyword("assert") || self.eat_keyword("dump") {
                self.separated(b';', Self::value)?;
            } else {
                body.fields.push(self.field(start, container)?);
            }
        }
        body.fields.shrink_to_fit();
        Some(body)
    }

    fn field(&mut self, start: u32, container: &str) -> Option<Assignment> {
        self.eat_keyword("field");
        let ty = Some(named_type(&self.type_name()?));
        let index = self.declare(start, container, Kind::Field, Flags::DEFINITION)?;
        let detail = Detail { ty, ..Default::default() };
        self.analysis.declarations[index].detail = Some(Box::new(detail));
        let value = if self.eat(b'=') { self.value()? } else { Expression::Unset };
        self.expect(b';')?;
        Some(Assignment { name: self.finish(index), value })
    }

    /// `Name = value`, or the same for some bits of the field, which makes its value opaque.
    fn override_field(&mut self) -> Option<Assignment> {
        let name = self.free_name(Role::Write)?;
        let close = if self.eat(b'{') { Some(b'}') } else { self.eat(b'<').then_some(b'>') };
        if let Some(close) = close {
            self.ranges(close)?;
        }
        self.expect(b'=')?;
        let value = self.value()?;
        Some(Assignment { name, value: if close.is_some() { Expression::Opaque } else { value } })
    }

    fn defvar(&mut self, start: u32) -> Option<Assignment> {
        if self.nesting == 0 {
            let index = self.declare(start, "", Kind::Variable, Flags::DEFINITION)?;
            let value = self.initialiser()?;
            return Some(Assignment { name: self.finish(index), value });
        }
        let span = self.local_name(Kind::Local)?;
        let value = self.initialiser()?;
        Some(Assignment { name: self.bring_into_scope(span, Kind::Local), value })
    }

    fn initialiser(&mut self) -> Option<Expression> {
        self.expect(b'=')?;
        let value = self.value()?;
        self.expect(b';').map(|()| value)
    }

    fn deftype(&mut self, start: u32) -> Option<()> {
        let index = self.declare(start, "", Kind::Typedef, Flags::DEFINITION)?;
        self.expect(b'=')?;
        self.type_name()?;
        self.finish(index);
        self.expect(b';')
    }

    fn defset(&mut self, start: u32) -> Option<Statement> {
        self.type_name()?;
        let index = self.declare(start, "", Kind::Variable, Flags::DEFINITION)?;
        self.expect(b'=')?;
        let body = self.block()?;
        Some(Statement::Defset { name: self.finish(index), body })
    }

    fn let_in(&mut self) -> Option<Statement> {
        let mut values = vec![self.override_field()?];
        while self.eat(b',') {
            values.push(self.override_field()?);
        }
        self.eat_keyword("in").then_some(())?;
        Some(Statement::Let { values, body: self.block()? })
    }

    fn foreach(&mut self) -> Option<Statement> {
        let line = self.line();
        let span = self.local_name(Kind::Local)?;
        self.expect(b'=')?;
        let list = if self.eat(b'{') {
            self.ranges(b'}')?
        } else {
            Expression::Ranges(vec![self.range()?])
        };
        self.eat_keyword("in").then_some(())?;
        let variable = self.bring_into_scope(span, Kind::Local);
        Some(Statement::Foreach { variable, list, body: self.block()?, line })
    }

    fn conditional(&mut self) -> Option<Statement> {
        let line = self.line();
        let condition = self.value()?;
        self.eat_keyword("then").then_some(())?;
        let then = self.block()?;
        let otherwise = if self.eat_keyword("else") { self.block()? } else { Vec::new() };
        Some(Statement::If { condition, then, otherwise, line })
    }
}
