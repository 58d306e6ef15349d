//! The first pass: from text to the tokens that the grammar reads.
//!
//! Promises: every name is an occurrence; directives are read here and leave no tokens; the tokens
//! of all `#if` arms follow each other; and brackets are paired, whatever the text does.

mod arms;
mod brackets;
mod directives;

use symtrail_facts::text::Span;
use symtrail_facts::{Analysis, Binding, Class, Depth, Language, Occurrence, Role};

use crate::{Lex, Lexeme, Lexer};
pub use arms::Arm;
use arms::Arms;
use brackets::Brackets;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Lex,
    pub starts_line: bool,
    pub span: Span,
    /// For an opening bracket, the index of its partner; for a name or `operator`, of its occurrence.
    pub link: u32,
}

pub struct Scanned {
    /// Ends with [`Lex::End`]. `>>` is two tokens, since it may close two templates.
    pub tokens: Vec<Token>,
    pub analysis: Analysis,
    pub arms: Vec<Arm>,
    /// For each `#else` and `#elif`, in order, the next token and the token after its `#endif`.
    pub alternatives: Vec<(u32, u32)>,
    pub includes: Vec<Include>,
    pub is_cxx: bool,
}

pub struct Include {
    pub next_token: u32,
    pub path: Span,
    /// Whether it seems to be included for what the macros of the moment make of it.
    pub is_table: bool,
}

struct Scanner<'a> {
    text: &'a str,
    lexer: Lexer<'a>,
    depth: Depth,
    is_cxx: bool,
    tokens: Vec<Token>,
    analysis: Analysis,
    brackets: Brackets,
    arms: Arms,
    includes: Vec<Include>,
    /// The lexemes of the directive at hand, without comments.
    line: Vec<Lexeme>,
    /// The number of tokens when a macro with parameters was last defined.
    tokens_at_macro: Option<usize>,
}

pub fn scan(text: &str, language: Language, depth: Depth) -> Scanned {
    let mut scanner = Scanner::new(text, language == Language::Cxx, depth);
    if !scanner.run() {
        scanner = Scanner::new(text, true, depth);
        scanner.run();
    }
    if scanner.brackets.lacks_a_brace(&scanner.tokens) {
        scanner = Scanner::new(text, scanner.is_cxx, depth);
        scanner.brackets.trusts_indentation = true;
        scanner.run();
    }
    scanner.finish()
}

/// Scans a `#define` from its name on, as if it were code.
pub fn scan_definition(text: &str, language: Language) -> Scanned {
    let mut scanner = Scanner::new(text, language == Language::Cxx, Depth::Full);
    let mut lexemes =
        Lexer::new(text).filter(|lexeme| lexeme.kind != Lex::Comment).skip(2).peekable();
    while let Some(lexeme) = lexemes.next() {
        if lexeme.kind != Lex::Paste {
            scanner.push(lexeme);
            continue;
        }
        // `a##b` is one token, whose occurrence is that of `a`. The other parts are occurrences too.
        let follows_name = scanner.tokens.last().is_some_and(|last| last.kind == Lex::Name);
        let is_part =
            |next: &Lexeme| follows_name && (next.kind.is_word() || next.kind == Lex::Number);
        if let Some(part) = lexemes.next_if(is_part) {
            if scanner.in_dialect(part.kind) == Lex::Name {
                scanner.occur(part.span);
            }
            scanner.tokens.last_mut().into_iter().for_each(|name| name.span.end = part.span.end);
        }
    }
    scanner.finish()
}

impl<'a> Scanner<'a> {
    fn new(text: &'a str, is_cxx: bool, depth: Depth) -> Scanner<'a> {
        // Enough for most files, without asking for hundreds of megabytes for a generated one.
        let expected = text.len().min(1 << 20);
        Scanner {
            text,
            lexer: Lexer::new(text),
            depth,
            is_cxx,
            tokens: Vec::with_capacity(expected / 4),
            analysis: Analysis {
                occurrences: Vec::with_capacity(expected / 12),
                ..Analysis::default()
            },
            brackets: Brackets::default(),
            arms: Arms::default(),
            includes: Vec::new(),
            line: Vec::new(),
            tokens_at_macro: None,
        }
    }

    /// False if what was taken for C has turned out to be C++.
    fn run(&mut self) -> bool {
        let mut next = self.lexer.next();
        while let Some(lexeme) = next {
            if lexeme.kind == Lex::Hash && lexeme.starts_line {
                next = self.directive(lexeme);
                continue;
            }
            if !self.is_cxx && self.shows_cxx(lexeme) {
                return false;
            }
            self.push(lexeme);
            next = self.lexer.next();
        }
        true
    }

    /// Whether a lexeme starts something that C cannot say.
    #[inline]
    fn shows_cxx(&self, lexeme: Lexeme) -> bool {
        if lexeme.kind != Lex::Scope && lexeme.kind < Lex::Constexpr {
            return false;
        }
        let before = self.tokens.last().map_or(Lex::Semicolon, |token| token.kind);
        let starts_statement = matches!(before, Lex::Semicolon | Lex::OpenBrace | Lex::CloseBrace);
        let after = || self.lexer.clone().find(|next| next.kind != Lex::Comment).map(|it| it.kind);
        let leads = starts_statement || lexeme.starts_line;
        match lexeme.kind {
            Lex::Scope => {
                let is_attribute = self.brackets.innermost(&self.tokens) == Some(Lex::OpenBracket);
                before == Lex::Name && !is_attribute && after() == Some(Lex::Name)
            }
            Lex::Class => (leads || before == Lex::Enum) && after() == Some(Lex::Name),
            Lex::Namespace => leads && matches!(after(), Some(Lex::Name | Lex::OpenBrace)),
            Lex::Using => leads && matches!(after(), Some(Lex::Name | Lex::Namespace)),
            Lex::Template | Lex::Cast => {
                (leads || lexeme.kind == Lex::Cast) && after() == Some(Lex::Less)
            }
            Lex::Access => starts_statement && after() == Some(Lex::Colon),
            Lex::Virtual | Lex::Constexpr => leads && after().is_some_and(Lex::is_word),
            _ => false,
        }
    }

    #[inline]
    fn push(&mut self, lexeme: Lexeme) {
        let Lexeme { span, starts_line, .. } = lexeme;
        let kind = self.in_dialect(lexeme.kind);
        let mut token = Token { kind, starts_line, span, link: 0 };
        match kind {
            Lex::Name | Lex::Operator => token.link = self.occur(span),
            Lex::Comment => return self.classify(kind, span),
            Lex::OpenParen | Lex::OpenBracket | Lex::OpenBrace => {
                if let Some(callee) = self.tokens.last()
                    && (callee.kind, kind) == (Lex::Name, Lex::OpenParen)
                {
                    self.analysis.occurrences[callee.link as usize].role = Role::Call;
                }
                self.brackets.open(self.tokens.len());
            }
            Lex::CloseParen | Lex::CloseBracket | Lex::CloseBrace => {
                token.kind = self.brackets.close(&mut self.tokens, lexeme, self.text);
            }
            Lex::ShiftRight => {
                token.kind = Lex::Greater;
                self.tokens.push(Token { span: Span { end: span.start + 1, ..span }, ..token });
                token.span.start += 1;
            }
            _ => self.classify(kind, span),
        }
        self.tokens.push(token);
    }

    fn in_dialect(&self, kind: Lex) -> Lex {
        if self.is_cxx { kind } else { kind.in_c() }
    }

    #[inline]
    fn occur(&mut self, span: Span) -> u32 {
        let occurrence = Occurrence { span, role: Role::Use, kind: None, binding: Binding::Free };
        self.analysis.occurrences.push(occurrence);
        self.analysis.occurrences.len() as u32 - 1
    }

    #[inline]
    fn classify(&mut self, kind: Lex, span: Span) {
        let class = match kind {
            Lex::Comment => Class::Comment,
            Lex::String => Class::String,
            _ if self.depth == Depth::Index => return,
            Lex::Number => Class::Number,
            _ if kind.is_keyword() => Class::Keyword,
            _ => return,
        };
        self.analysis.tokens.push(symtrail_facts::Token { span, class });
    }

    fn finish(mut self) -> Scanned {
        let end = Span::new(self.text.len(), self.text.len());
        self.brackets.close_all(&mut self.tokens);
        self.tokens.push(Token { kind: Lex::End, starts_line: true, span: end, link: 0 });
        let (arms, alternatives) = self.arms.finish(end.end);
        let Scanner { tokens, analysis, includes, is_cxx, .. } = self;
        Scanned { tokens, analysis, arms, alternatives, includes, is_cxx }
    }
}
