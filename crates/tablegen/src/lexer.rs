//! Splits TableGen into lexemes. Any text can be split: what fits nothing is punctuation.

use memchr::{memchr, memmem};
use symtrail_facts::text::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lexeme {
    Identifier,
    Keyword,
    Number,
    String,
    /// `[{ ... }]`.
    Code,
    /// `$name`.
    Operand,
    /// `!name`.
    Operator,
    /// `#ifdef NAME` and its kin, with the name.
    Directive,
    Comment,
    Ellipsis,
    Punctuation(u8),
    End,
}

pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub fn word_length(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|&&byte| is_word_byte(byte)).count()
}

pub fn line_length(bytes: &[u8]) -> usize {
    memchr(b'\n', bytes).unwrap_or(bytes.len())
}

/// The length of the literal that starts the bytes. An unclosed one ends with its line.
pub fn string_length(bytes: &[u8]) -> usize {
    let mut length = 1;
    while let Some(&byte) = bytes.get(length) {
        match byte {
            b'\n' => break,
            b'"' => return length + 1,
            b'\\' if matches!(bytes.get(length + 1), Some(b'"' | b'\\')) => length += 2,
            _ => length += 1,
        }
    }
    length
}

/// The value of a number, which wraps as TableGen's 64 bits do.
pub fn number(text: &str) -> Option<i64> {
    match (text.strip_prefix("0x"), text.strip_prefix("0b")) {
        (Some(digits), _) => u64::from_str_radix(digits, 16).ok().map(u64::cast_signed),
        (_, Some(digits)) => u64::from_str_radix(digits, 2).ok().map(u64::cast_signed),
        _ => text.parse::<i128>().ok().map(|value| value as i64),
    }
}

fn is_keyword(word: &str) -> bool {
    matches!(
        word,
        "assert"
            | "bit"
            | "bits"
            | "class"
            | "code"
            | "dag"
            | "def"
            | "defm"
            | "defset"
            | "deftype"
            | "defvar"
            | "dump"
            | "else"
            | "false"
            | "field"
            | "foreach"
            | "if"
            | "in"
            | "include"
            | "int"
            | "let"
            | "list"
            | "multiclass"
            | "string"
            | "then"
            | "true"
    )
}

/// Block comments nest.
fn comment_length(bytes: &[u8]) -> usize {
    let (mut length, mut open) = (2, 1);
    while open > 0 && length < bytes.len() {
        match bytes[length..] {
            [b'/', b'*', ..] => (length, open) = (length + 2, open + 1),
            [b'*', b'/', ..] => (length, open) = (length + 2, open - 1),
            _ => length += 1,
        }
    }
    length
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Lexer<'a> {
        Lexer { text, at: 0 }
    }

    pub fn next(&mut self) -> (Lexeme, Span) {
        let rest = self.text.as_bytes()[self.at..].trim_ascii_start();
        let start = self.text.len() - rest.len();
        let (lexeme, length) = match rest {
            [] => (Lexeme::End, 0),
            [b'/', b'/', ..] => (Lexeme::Comment, line_length(rest)),
            [b'/', b'*', ..] => (Lexeme::Comment, comment_length(rest)),
            [b'"', ..] => (Lexeme::String, string_length(rest)),
            [b'[', b'{', ..] => {
                (Lexeme::Code, memmem::find(&rest[2..], b"}]").map_or(rest.len(), |end| end + 4))
            }
            [b'.', b'.', b'.', ..] => (Lexeme::Ellipsis, 3),
            [b'$', name @ ..] => (Lexeme::Operand, 1 + word_length(name)),
            [b'!', name @ ..] => (Lexeme::Operator, 1 + word_length(name)),
            [b'#', ..] => match self.directive_length(start) {
                Some(length) => (Lexeme::Directive, length),
                None => (Lexeme::Punctuation(b'#'), 1),
            },
            [b'-' | b'+', digits @ ..] if digits.first().is_some_and(u8::is_ascii_digit) => {
                (Lexeme::Number, 1 + digits.iter().take_while(|byte| byte.is_ascii_digit()).count())
            }
            [first, ..] if is_word_byte(*first) => {
                let word = &self.text[start..start + word_length(rest)];
                // A name may start with digits, as `8bit` does.
                let lexeme = match first.is_ascii_digit() && number(word).is_some() {
                    true => Lexeme::Number,
                    false if is_keyword(word) => Lexeme::Keyword,
                    false => Lexeme::Identifier,
                };
                (lexeme, word.len())
            }
            [first, ..] => {
                (Lexeme::Punctuation(*first), self.text.ceil_char_boundary(start + 1) - start)
            }
        };
        self.at = start + length;
        (lexeme, Span::new(start, self.at))
    }

    fn directive_length(&self, start: usize) -> Option<usize> {
        let (before, rest) = self.text.as_bytes().split_at(start);
        let blank = |byte: &&u8| matches!(byte, b' ' | b'\t');
        let length = 1 + word_length(&rest[1..]);
        let length = match &rest[1..length] {
            b"else" | b"endif" => length,
            b"define" | b"ifdef" | b"ifndef" => {
                let name = length + rest[length..].iter().take_while(blank).count();
                name + word_length(&rest[name..])
            }
            _ => return None,
        };
        let starts_line = matches!(before.iter().rev().find(|b| !blank(b)), None | Some(b'\n'));
        starts_line.then_some(length)
    }
}
