//! The tokens of full-text search, which are OpenGrok's: words, numbers and punctuation marks.
//!
//! White space, quote marks, backslashes and other signs are no tokens, and only part those that are.

use std::borrow::Cow;

use symtrail_facts::text::Span;

pub(crate) const PUNCTUATION: &str = "@$%^&-+=?.:![]{}*/|#<>(),;~";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A letter or `_`, then letters, digits or `_`; or one character that [`is_unspaced`].
    Word,
    /// `12` or `3.14`.
    Number,
    Punctuation,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Byte {
    Letter,
    Digit,
    Punctuation,
    Dropped,
    Wide,
}

pub(crate) const BYTES: [Byte; 256] = {
    let (mut table, mut at) = ([Byte::Wide; 256], 0);
    while at < 128 {
        table[at] = match at as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => Byte::Letter,
            b'0'..=b'9' => Byte::Digit,
            _ => Byte::Dropped,
        };
        at += 1;
    }
    at = 0;
    while at < PUNCTUATION.len() {
        table[PUNCTUATION.as_bytes()[at] as usize] = Byte::Punctuation;
        at += 1;
    }
    table
};

/// In [`MARKS`], a byte that may start a word or a number.
const NO_MARK: u32 = 1 << 31;

/// For each punctuation mark, the bit of its place in [`PUNCTUATION`]. Dropped bytes have no bit.
pub(crate) const MARKS: [u32; 256] = {
    let (mut table, mut at) = ([NO_MARK; 256], 0);
    while at < 128 {
        if matches!(BYTES[at], Byte::Dropped) {
            table[at] = 0;
        }
        at += 1;
    }
    at = 0;
    while at < PUNCTUATION.len() {
        table[PUNCTUATION.as_bytes()[at] as usize] = 1 << at;
        at += 1;
    }
    table
};

#[derive(Clone)]
pub struct Tokens<'a> {
    text: &'a str,
    at: usize,
}

pub fn tokens(text: &str) -> Tokens<'_> {
    tokens_from(text, 0)
}

/// The offset must not lie inside a token, as the start of a line does not.
pub fn tokens_from(text: &str, offset: usize) -> Tokens<'_> {
    Tokens { text, at: offset }
}

impl Tokens<'_> {
    /// Moves on to the next word or number, but not past an offset. Returns the [`MARKS`] on the way.
    #[inline]
    pub(crate) fn pass_marks(&mut self, end: u32) -> u32 {
        let mut marks = 0;
        for &byte in self.text.as_bytes().get(self.at..end as usize).unwrap_or_default() {
            match MARKS[usize::from(byte)] {
                NO_MARK => break,
                mark => marks |= mark,
            }
            self.at += 1;
        }
        marks
    }

    fn class(&self, at: usize) -> Option<Byte> {
        self.text.as_bytes().get(at).map(|&byte| BYTES[usize::from(byte)])
    }

    /// The next bytes, the first lowest.
    #[inline]
    fn eight(&self) -> Option<u64> {
        Some(u64::from_le_bytes(*self.text.as_bytes().get(self.at..)?.first_chunk()?))
    }

    fn wide(&self) -> char {
        self.text[self.at..].chars().next().unwrap_or_default()
    }

    #[inline(always)]
    fn word(&mut self) -> TokenKind {
        while let Some(eight) = self.eight() {
            let length = word_length(eight);
            self.at += length;
            if length < 8 {
                break;
            }
        }
        loop {
            match self.class(self.at) {
                Some(Byte::Letter | Byte::Digit) => self.at += 1,
                Some(Byte::Wide) if continues_word(self.wide()) => {
                    self.at += self.wide().len_utf8()
                }
                _ => return TokenKind::Word,
            }
        }
    }

    fn digits(&mut self) {
        while self.class(self.at) == Some(Byte::Digit) {
            self.at += 1;
        }
    }

    fn number(&mut self) -> TokenKind {
        self.digits();
        if self.text[self.at..].starts_with('.') && self.class(self.at + 1) == Some(Byte::Digit) {
            self.at += 1;
            self.digits();
        }
        TokenKind::Number
    }
}

impl Iterator for Tokens<'_> {
    type Item = (Span, TokenKind);

    #[inline]
    fn next(&mut self) -> Option<(Span, TokenKind)> {
        loop {
            let start = self.at;
            let kind = match self.class(start)? {
                Byte::Letter => self.word(),
                Byte::Digit => self.number(),
                Byte::Punctuation => {
                    self.at += 1;
                    TokenKind::Punctuation
                }
                Byte::Dropped => {
                    self.at += 1;
                    let others = self.eight().map_or(1, |eight| eight ^ each(b' '));
                    self.at += others.trailing_zeros() as usize / 8;
                    continue;
                }
                Byte::Wide if is_unspaced(self.wide()) => {
                    self.at += self.wide().len_utf8();
                    TokenKind::Word
                }
                Byte::Wide if self.wide().is_alphabetic() => self.word(),
                Byte::Wide => {
                    self.at += self.wide().len_utf8();
                    continue;
                }
            };
            return Some((Span::new(start, self.at), kind));
        }
    }
}

const fn each(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// How many of eight bytes, from the lowest, are ASCII letters, digits or `_`. Testing them together
/// spares the branch that a processor guesses wrong at the end of each word.
#[inline]
fn word_length(eight: u64) -> usize {
    let ascii = eight & each(0x7f);
    let between = |bytes: u64, first: u8, last: u8| {
        (bytes + each(0x80 - first)) & !(bytes + each(0x7f - last))
    };
    let letters = between(ascii | each(0x20), b'a', b'z');
    let inside = (letters | between(ascii, b'0', b'9') | between(ascii, b'_', b'_')) & !eight;
    (!inside & each(0x80)).trailing_zeros() as usize / 8
}

/// Signs such as `²` do not, so that where a regex sees the edge of a word, a token ends.
fn continues_word(c: char) -> bool {
    !is_unspaced(c) && (c.is_alphabetic() || c.is_numeric() && regex_syntax::is_word_character(c))
}

/// Whether a character is a Han ideograph or a kana. Chinese and Japanese put no spaces between
/// words, so each character is a token, and a word is searched as a phrase of them.
pub fn is_unspaced(c: char) -> bool {
    matches!(
        c,
        '\u{3005}'..='\u{30ff}'
            | '\u{31f0}'..='\u{9fff}'
            | '\u{f900}'..='\u{faff}'
            | '\u{ff66}'..='\u{ff9f}'
            | '\u{20000}'..='\u{3ffff}'
    ) && c.is_alphabetic()
}

/// One character for one, and the same for all that a case-blind regex takes as equal.
pub fn fold_char(c: char) -> char {
    fn only(mut mapped: impl ExactSizeIterator<Item = char>) -> Option<char> {
        if mapped.len() == 1 { mapped.next() } else { None }
    }
    let upper = only(c.to_uppercase()).unwrap_or(c);
    upper.to_lowercase().next().unwrap_or(c)
}

pub fn fold(text: &str) -> Cow<'_, str> {
    match text.is_ascii() {
        true if !text.bytes().any(|byte| byte.is_ascii_uppercase()) => Cow::Borrowed(text),
        true => Cow::Owned(text.to_ascii_lowercase()),
        false => Cow::Owned(text.chars().map(fold_char).collect()),
    }
}

/// The tokens of a path, not yet folded. It is split at `/` and white space, and a dot is a token
/// of its own unless it starts a component.
pub fn path_tokens(path: &str) -> impl Iterator<Item = &str> {
    path.split(|c: char| c == '/' || c.is_whitespace()).flat_map(|mut rest| {
        let mut is_first = true;
        std::iter::from_fn(move || {
            let is_attached = std::mem::take(&mut is_first) && rest.starts_with('.');
            let skipped = usize::from(is_attached);
            let end = rest[skipped..].find('.').map_or(rest.len(), |at| (at + skipped).max(1));
            let token;
            (token, rest) = rest.split_at(end);
            (!token.is_empty()).then_some(token)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_cut_as_opengrok_cuts_it() {
        let text = "a_1->\"b\" 0x1F 3.14. 2ab \u{2014} Éclair";
        let found: Vec<_> = tokens(text).map(|(span, _)| span.of(text)).collect();
        assert_eq!(found, ["a_1", "-", ">", "b", "0", "x1F", "3.14", ".", "2", "ab", "Éclair"]);
    }

    #[test]
    fn each_chinese_or_japanese_character_is_a_token() {
        let text = "用Redis缓存。キー";
        let found: Vec<_> = tokens(text).map(|(span, _)| span.of(text)).collect();
        assert_eq!(found, ["用", "Redis", "缓", "存", "キ", "ー"]);
    }

    #[test]
    fn eight_bytes_at_once_agree_with_the_table() {
        for (byte, at) in (0..=255).flat_map(|byte| (0..8).map(move |at| (byte, at))) {
            let mut eight = *b"aZ_09zA_";
            eight[at] = byte;
            let is_inside = matches!(BYTES[usize::from(byte)], Byte::Letter | Byte::Digit);
            assert_eq!(word_length(u64::from_le_bytes(eight)), if is_inside { 8 } else { at });
        }
    }

    #[test]
    fn paths_are_cut_at_slashes_and_dots() {
        let found: Vec<_> = path_tokens("/my-dir/.config/A_b.test.c").collect();
        assert_eq!(found, ["my-dir", ".config", "A_b", ".", "test", ".", "c"]);
    }

    #[test]
    fn folding_joins_every_case_of_a_letter() {
        assert_eq!(fold("ÉCLAIR ΣΟΦΟς \u{17f}\u{212a}"), "éclair σοφοσ sk");
    }
}
