//! Reads a TableGen file into its tree and its analysis at once.
//!
//! Invariant: every identifier that is passed becomes an occurrence, even in broken text, and
//! parsing goes on at the next statement.

mod statement;
mod value;

use rustc_hash::FxHashMap;
use symtrail_facts::text::{LineIndex, Span};
use symtrail_facts::{
    Analysis, Binding, Class, Declaration, Depth, Flags, Kind, Name, Occurrence, Role, Token,
};

use crate::code;
use crate::lexer::{Lexeme, Lexer};
use crate::syntax::{Directive, Statement};

/// How deep statements and values may nest. LLVM's own reach about 30.
const MAX_NESTING: usize = 150;

pub struct Parsed {
    pub statements: Vec<Statement>,
    pub analysis: Analysis,
    /// The classes and multiclasses that the file names as parents.
    pub parents: Vec<Name>,
}

struct Parser<'a> {
    text: &'a str,
    depth: Depth,
    lines: LineIndex,
    lexer: Lexer<'a>,
    lexeme: Lexeme,
    span: Span,
    previous_end: u32,
    nesting: usize,
    /// The directives passed since the last statement began.
    directives: Vec<Directive>,
    /// For each name, the locals in scope, innermost last.
    locals: FxHashMap<&'a str, Vec<(u32, Kind)>>,
    /// The names of the locals in scope, in order of definition.
    local_names: Vec<&'a str>,
    /// The multiclass being read.
    multiclass: Option<Name>,
    parents: Vec<Name>,
    analysis: Analysis,
}

pub fn parse(text: &str, depth: Depth) -> Parsed {
    let mut parser = Parser {
        text,
        depth,
        lines: LineIndex::new(text),
        lexer: Lexer::new(text),
        lexeme: Lexeme::End,
        span: Span::default(),
        previous_end: 0,
        nesting: 0,
        directives: Vec::new(),
        locals: FxHashMap::default(),
        local_names: Vec::new(),
        multiclass: None,
        parents: Vec::new(),
        analysis: Analysis::default(),
    };
    parser.fetch();
    let statements = parser.statements(Lexeme::End);
    parser.parents.sort_unstable();
    parser.parents.dedup();
    Parsed { statements, analysis: parser.analysis, parents: parser.parents }
}

impl<'a> Parser<'a> {
    fn spelling(&self) -> &'a str {
        self.span.of(self.text)
    }

    fn line(&self) -> u32 {
        self.lines.position(self.span.start).line
    }

    /// Moves to the next lexeme of the grammar, without recording the present one.
    fn fetch(&mut self) {
        self.previous_end = self.span.end;
        loop {
            (self.lexeme, self.span) = self.lexer.next();
            match self.lexeme {
                Lexeme::Comment => self.token(Class::Comment),
                Lexeme::Directive => self.directive(),
                _ => return,
            }
        }
    }

    fn directive(&mut self) {
        self.token(Class::Directive);
        let mut words = self.spelling().split_ascii_whitespace();
        let (word, name) = (words.next(), words.next().unwrap_or_default().into());
        self.directives.push(match word {
            Some("#define") => Directive::Define(name),
            Some("#ifdef") => Directive::If { name, defined: true },
            Some("#ifndef") => Directive::If { name, defined: false },
            Some("#else") => Directive::Else,
            _ => Directive::End,
        });
    }

    fn token(&mut self, class: Class) {
        if self.depth == Depth::Full || matches!(class, Class::Comment | Class::String) {
            self.analysis.tokens.push(Token { span: self.span, class });
        }
    }

    /// Passes the present lexeme. An identifier is taken as a use.
    fn advance(&mut self) -> &'a str {
        let spelling = self.spelling();
        match self.lexeme {
            Lexeme::Identifier => {
                return match self.local(spelling) {
                    Some((at, kind)) => self.occur(Role::Use, Some(kind), Binding::Local(at)),
                    None => self.occur(Role::Use, None, Binding::Free),
                };
            }
            Lexeme::Keyword | Lexeme::Operator => self.token(Class::Keyword),
            Lexeme::Number => self.token(Class::Number),
            Lexeme::String => self.token(Class::String),
            Lexeme::Operand => self.token(Class::Directive),
            Lexeme::Code => code::analyse(self.text, self.span, self.depth, &mut self.analysis),
            _ => {}
        }
        self.fetch();
        spelling
    }

    /// Passes the present identifier.
    fn occur(&mut self, role: Role, kind: Option<Kind>, binding: Binding) -> &'a str {
        let spelling = self.spelling();
        self.analysis.occurrences.push(Occurrence { span: self.span, role, kind, binding });
        self.fetch();
        spelling
    }

    fn at(&self, punctuation: u8) -> bool {
        self.lexeme == Lexeme::Punctuation(punctuation)
    }

    fn eat(&mut self, punctuation: u8) -> bool {
        let found = self.at(punctuation);
        if found {
            self.fetch();
        }
        found
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        let found = self.lexeme == Lexeme::Keyword && self.spelling() == keyword;
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, punctuation: u8) -> Option<()> {
        self.eat(punctuation).then_some(())
    }

    /// The lexeme after the present one.
    fn peek(&self) -> Lexeme {
        let mut lexer = Lexer::new(&self.text[self.span.end as usize..]);
        std::iter::repeat_with(|| lexer.next().0)
            .find(|lexeme| *lexeme != Lexeme::Comment)
            .unwrap_or(Lexeme::End)
    }

    /// Passes an identifier that no local can hide, such as a field's name.
    fn free_name(&mut self, role: Role) -> Option<Name> {
        (self.lexeme == Lexeme::Identifier).then(|| self.occur(role, None, Binding::Free).into())
    }

    /// Reads items between commas, up to and with a closing bracket. A last comma is allowed.
    fn separated<T>(
        &mut self,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.at(close) {
                self.expect(b',')?;
            }
        }
        items.shrink_to_fit();
        Some(items)
    }

    /// Reads something one level deeper. The locals that it defines end with it.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let (nesting, locals) = (self.nesting, self.local_names.len());
        let result = self.deepen().and_then(|()| read(self));
        for name in self.local_names.drain(locals..) {
            self.locals.get_mut(name).and_then(Vec::pop);
        }
        self.nesting = nesting;
        result
    }

    fn deepen(&mut self) -> Option<()> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING && self.analysis.note.is_none() {
            let line = self.line();
            self.analysis.note = Some(format!("line {line} nests more than {MAX_NESTING} deep"));
        }
        (self.nesting <= MAX_NESTING).then_some(())
    }

    fn local(&self, name: &str) -> Option<(u32, Kind)> {
        self.locals.get(name)?.last().copied()
    }

    /// Passes the name of a new local. [`Parser::bring_into_scope`] makes it visible.
    fn local_name(&mut self, kind: Kind) -> Option<Span> {
        let span = (self.lexeme == Lexeme::Identifier).then_some(self.span)?;
        self.occur(Role::Definition, Some(kind), Binding::Local(span.start));
        Some(span)
    }

    fn bring_into_scope(&mut self, span: Span, kind: Kind) -> Name {
        let name = span.of(self.text);
        self.locals.entry(name).or_default().push((span.start, kind));
        self.local_names.push(name);
        name.into()
    }

    /// Passes the name of a declaration that begins at `start`, and gives the declaration's index.
    fn declare(&mut self, start: u32, container: &str, kind: Kind, flags: Flags) -> Option<usize> {
        let index =
            (self.lexeme == Lexeme::Identifier).then_some(self.analysis.declarations.len())?;
        let declaration = Declaration {
            name: self.spelling().into(),
            container: container.into(),
            kind,
            flags,
            position: self.lines.position(self.span.start),
            span: Span { start, end: self.span.end },
            detail: None,
        };
        let role = declaration.role();
        self.analysis.declarations.push(declaration);
        self.occur(role, Some(kind), Binding::Declares(index as u32));
        Some(index)
    }

    /// Ends a declaration with the last lexeme passed, and gives its name.
    fn finish(&mut self, index: usize) -> Name {
        let declaration = &mut self.analysis.declarations[index];
        declaration.span.end = self.previous_end;
        declaration.name.clone()
    }
}
