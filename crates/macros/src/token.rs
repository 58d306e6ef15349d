//! Preprocessing tokens, which remember where they come from.

use symtrail_cxx::{Lex, Lexeme, Lexer};
use symtrail_facts::{FileId, Name};

#[derive(Clone, Debug)]
pub struct Token {
    pub text: Name,
    pub kind: Lex,
    /// The offset of the token that stands for it in the file being expanded.
    pub at: u32,
    /// The file that spells it.
    pub home: FileId,
    /// Whether it, or a part pasted into it, is written at `at`. Else a macro's name is there.
    pub is_written: bool,
    pub is_pasted: bool,
    /// Whether it was met inside the macro that it names, and so is never expanded.
    pub is_painted: bool,
    /// Whether white space stands before it, which `#` keeps. Only [`faithful`] sets it.
    pub follows_space: bool,
}

impl Token {
    pub fn new(text: &str, kind: Lex, at: u32, home: FileId) -> Token {
        let text = text.into();
        Token {
            text,
            kind,
            at,
            home,
            is_written: true,
            is_pasted: false,
            is_painted: false,
            follows_space: false,
        }
    }

    pub fn of(lexeme: Lexeme, text: &str, home: FileId) -> Token {
        // No name depends on what a literal says, and some are long or span lines.
        let spelling = if lexeme.kind == Lex::String { "\"\"" } else { lexeme.span.of(text) };
        Token::new(spelling, lexeme.kind, lexeme.span.start, home)
    }

    /// Another token in the place of this one.
    pub fn replaced(&self, text: &str, kind: Lex) -> Token {
        Token { text: text.into(), kind, ..*self }
    }
}

pub fn lexemes(text: &str) -> impl Iterator<Item = Lexeme> {
    Lexer::new(text).filter(|lexeme| lexeme.kind != Lex::Comment)
}

/// The tokens of a text that starts at an offset of its file. Of an `#if`, the first arm is kept.
pub fn code(text: &str, offset: u32, home: FileId) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut lexemes = lexemes(text).peekable();
    // How many conditionals are open, counted from the one whose later arms are being passed.
    let mut passing = 0u32;
    while let Some(lexeme) = lexemes.next() {
        if lexeme.kind == Lex::Hash && lexeme.starts_line {
            match lexemes.peek().map_or("", |word| word.span.of(text)) {
                "else" | "elif" => passing = passing.max(1),
                "if" | "ifdef" | "ifndef" if passing > 0 => passing += 1,
                "endif" => passing = passing.saturating_sub(1),
                _ => {}
            }
            while lexemes.next_if(|next| !next.starts_line).is_some() {}
        } else if passing == 0 {
            tokens.push(Token { at: offset + lexeme.span.start, ..Token::of(lexeme, text, home) });
        }
    }
    tokens
}

/// The tokens of a text just as a preprocessor has them: literals keep their text, and a keyword is
/// a name like any other.
pub fn faithful(text: &str, offset: u32, home: FileId) -> impl Iterator<Item = Token> {
    let mut end = 0;
    lexemes(text).map(move |lexeme| {
        let kind = if lexeme.kind.is_word() { Lex::Name } else { lexeme.kind };
        let follows_space = std::mem::replace(&mut end, lexeme.span.end) != lexeme.span.start;
        Token {
            follows_space,
            ..Token::new(lexeme.span.of(text), kind, offset + lexeme.span.start, home)
        }
    })
}

pub fn is_capitals(name: &str) -> bool {
    !name.bytes().any(|byte| byte.is_ascii_lowercase())
}
