//! Preprocessor directives: macros, includes and conditionals. The names in them are occurrences.

use rustc_hash::FxHashMap;
use symtrail_facts::text::Span;
use symtrail_facts::{
    Binding, Class, Declaration, Depth, Detail, Flags, Import, ImportKind, Kind, Name, Parameter,
    Role, Token,
};

use super::{Include, Scanner};
use crate::finish::pending_position;
use crate::{Lex, Lexeme};

impl Scanner<'_> {
    /// Reads the directive that a `#` starts, and returns the first lexeme after it.
    pub(super) fn directive(&mut self, hash: Lexeme) -> Option<Lexeme> {
        if self.depth == Depth::Index && self.define_constant(hash.span) {
            return self.lexer.next();
        }
        let word = self.lexer.next()?;
        if word.starts_line {
            return Some(word);
        }
        let head = Span { end: word.span.end, ..hash.span };
        if !word.kind.is_word() {
            self.classify(word.kind, word.span);
        } else if self.depth == Depth::Full {
            self.analysis.tokens.push(Token { span: head, class: Class::Directive });
        }
        let word = word.span.of(self.text);
        if matches!(word, "include" | "include_next" | "import") {
            self.include(head.end);
        }
        let next = self.read_line();
        let end = self.line.last().map_or(head.end, |last| last.span.end);
        let span = Span { end, ..head };
        match word {
            "define" => self.define(span),
            "error" | "warning" => {}
            "undef" => self.undefine(),
            _ => {
                self.conditional(word, span);
                self.use_names(0, &FxHashMap::default());
            }
        }
        next
    }

    /// Reads the rest of a line `#define NAME 0x10` without lexing it, or returns `false` if the line
    /// has any other form. The lists of a device's registers have millions of such lines.
    fn define_constant(&mut self, hash: Span) -> bool {
        const WORD: &[u8] = b"define ";
        let Some(line) = self.lexer.remainder().strip_prefix(WORD) else { return false };
        let end_of = |from: usize, test: fn(&u8) -> bool| {
            from + line[from..].iter().take_while(|byte| test(byte)).count()
        };
        let name_end = memchr::memchr3(b' ', b'\t', b'\n', line).unwrap_or(0);
        let value = end_of(name_end, |byte| matches!(byte, b' ' | b'\t'));
        let end = end_of(value, u8::is_ascii_alphanumeric);
        let is_word = |all, byte: &u8| all & (byte.is_ascii_alphanumeric() | (*byte == b'_'));
        let is_constant = line.first().is_some_and(u8::is_ascii_alphabetic)
            && line.get(value).is_some_and(u8::is_ascii_digit)
            && line.get(end) == Some(&b'\n')
            && line[..name_end].iter().fold(true, is_word);
        if is_constant {
            let start = hash.end as usize + WORD.len();
            let name = Span::new(start, start + name_end);
            let declaration = self.macro_named(name, Span::new(hash.start as usize, start + end));
            self.analysis.declarations.push(declaration);
            self.lexer.pass(WORD.len() + end);
        }
        is_constant
    }

    fn read_line(&mut self) -> Option<Lexeme> {
        self.line.clear();
        loop {
            let mut lexeme = self.lexer.next()?;
            if lexeme.starts_line {
                return Some(lexeme);
            }
            // Any word can be the name of a macro, and the name comes first.
            let is_name = self.line.is_empty() && lexeme.kind.is_word();
            lexeme.kind = if is_name { Lex::Name } else { self.in_dialect(lexeme.kind) };
            self.classify(lexeme.kind, lexeme.span);
            if lexeme.kind != Lex::Comment {
                self.line.push(lexeme);
            }
        }
    }

    /// Makes occurrences of the names in the line from an index on.
    fn use_names(&mut self, from: usize, parameters: &FxHashMap<&str, u32>) {
        for index in from..self.line.len() {
            let Lexeme { kind: Lex::Name, span, .. } = self.line[index] else { continue };
            let name = span.of(self.text);
            if matches!(name, "defined" | "__VA_ARGS__" | "__VA_OPT__") {
                continue;
            }
            let at = self.occur(span) as usize;
            let occurrence = &mut self.analysis.occurrences[at];
            occurrence.role = match self.line.get(index + 1).map(|next| next.kind) {
                Some(Lex::OpenParen) => Role::Call,
                Some(Lex::Assign | Lex::CompoundAssign | Lex::Step) => Role::Write,
                _ => Role::Use,
            };
            if let Some(&parameter) = parameters.get(name) {
                occurrence.binding = Binding::Local(parameter);
                occurrence.kind = Some(Kind::Argument);
            }
        }
    }

    /// Starts the declaration of a macro, and makes the occurrence of its name.
    fn macro_named(&mut self, name: Span, span: Span) -> Declaration {
        self.occur(name);
        let declaration = Declaration {
            name: name.of(self.text).into(),
            container: Name::default(),
            kind: Kind::Macro,
            flags: Flags::DEFINITION,
            position: pending_position(name.start),
            span,
            detail: None,
        };
        if self.tokens.is_empty() && self.analysis.declarations.is_empty() {
            self.arms.guard_with(&declaration.name);
        }
        declaration
    }

    fn define(&mut self, span: Span) {
        let Some(&Lexeme { kind: Lex::Name, span: name, .. }) = self.line.first() else { return };
        let mut declaration = self.macro_named(name, span);
        let mut offsets = FxHashMap::default();
        let mut body = 1;
        if self.text.as_bytes().get(name.end as usize) == Some(&b'(') {
            let mut parameters = Vec::new();
            while let Some(&Lexeme { kind, span, .. }) = self.line.get(body) {
                body += 1;
                match kind {
                    Lex::CloseParen => break,
                    Lex::Ellipsis => declaration.flags |= Flags::VARIADIC,
                    _ if kind.is_word() => {
                        let name = span.of(self.text);
                        parameters.push(Parameter { name: name.into(), ..Parameter::default() });
                        offsets.insert(name, span.start);
                    }
                    _ => {}
                }
                if kind == Lex::Name {
                    let at = self.occur(span) as usize;
                    let occurrence = &mut self.analysis.occurrences[at];
                    occurrence.role = Role::Definition;
                    occurrence.kind = Some(Kind::Argument);
                    occurrence.binding = Binding::Local(span.start);
                }
            }
            declaration.detail.insert(Box::<Detail>::default()).parameters = Some(parameters);
            self.tokens_at_macro = Some(self.tokens.len());
        }
        self.analysis.declarations.push(declaration);
        self.use_names(body, &offsets);
    }

    /// Withdraws the recent definitions that cannot be compiled without this line.
    fn undefine(&mut self) {
        const MAX_DEFINITIONS_BACK: usize = 256;
        self.use_names(0, &FxHashMap::default());
        let Some(name) = self.line.first().map(|name| name.span.of(self.text)) else { return };
        let arm = self.arms.start();
        let recent = self.analysis.declarations.iter_mut().rev().take(MAX_DEFINITIONS_BACK);
        for definition in recent.take_while(|it| it.span.start >= arm) {
            if definition.name == name {
                definition.flags |= Flags::WITHDRAWN;
            }
        }
    }

    /// Takes the path from the text itself, since `<a//b.h>` is not made of lexemes.
    fn include(&mut self, after_word: u32) {
        let rest = self.lexer.remainder();
        let open = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let closer = match rest.get(open) {
            Some(b'"') => b'"',
            Some(b'<') => b'>',
            _ => return,
        };
        let inside = &rest[open + 1..];
        let length = memchr::memchr2(closer, b'\n', inside).filter(|&end| inside[end] == closer);
        let Some(length) = length else { return };
        self.lexer.pass(open + length + 2);
        let start = after_word as usize + open + 1;
        self.classify(Lex::String, Span::new(start - 1, start + length + 1));
        let span = Span::new(start, start + length);
        let path = span.of(self.text);
        let quoted = closer == b'"';
        self.analysis.imports.push(Import {
            kind: ImportKind::Include { quoted },
            path: path.into(),
            container: Name::default(),
            span,
            condition: self.arms.condition().into(),
        });
        let is_header = path
            .rsplit_once('.')
            .is_none_or(|(_, extension)| extension.starts_with(['h', 'H', 'c', 'C']));
        let is_table = !is_header || self.tokens_at_macro == Some(self.tokens.len());
        self.includes.push(Include { next_token: self.tokens.len() as u32, path: span, is_table });
    }

    fn conditional(&mut self, word: &str, span: Span) {
        let test = match word {
            "if" | "elif" => self.line_text(),
            "ifdef" | "elifdef" => format!("defined({})", self.line_text()),
            "ifndef" | "elifndef" => format!("!defined({})", self.line_text()),
            "else" | "endif" => String::new(),
            _ => return,
        };
        if word.starts_with("if") {
            self.brackets.start_conditional();
            self.arms.start_conditional();
        } else {
            self.brackets.end_arm(&mut self.tokens);
            self.arms.end_arm(span.start);
        }
        if word == "endif" {
            self.brackets.end_conditional();
            self.arms.end_conditional(self.tokens.len());
        } else {
            self.brackets.start_arm(test == "0");
            self.arms.start_arm(&test, span.end, self.tokens.len());
        }
    }

    /// The line, with one space wherever it has comments or white space.
    fn line_text(&self) -> String {
        let mut text = String::new();
        for (index, lexeme) in self.line.iter().enumerate() {
            if index > 0 && self.line[index - 1].span.end < lexeme.span.start {
                text.push(' ');
            }
            text.push_str(lexeme.span.of(self.text));
        }
        text
    }
}
