//! Finds words and phrases among the tokens of a text, without cutting all of it into tokens.

use std::cell::OnceCell;

use itertools::{Either, Itertools};
use memchr::memmem;
use symtrail_api::{Error, Result};
use symtrail_documents::trigrams::symbol;
use symtrail_documents::words::{fold, tokens, tokens_from};
use symtrail_facts::text::Span;
use symtrail_query::{Term, TokenMatcher, phrase_places, wildcard_literals};

/// A test of one token.
#[derive(Clone)]
pub struct Word {
    pub matcher: TokenMatcher,
    /// As it was typed, if it is a plain word.
    pub typed: Option<String>,
    /// Folded text that every matching token holds.
    pub needle: String,
    /// Whether it also finds the definitions that a macro makes under the name that was typed.
    pub finds_made: bool,
}

pub struct Phrase {
    pub words: Vec<Word>,
    pub slop: u32,
}

/// A text, with its ASCII letters in lower case once that is needed.
pub struct Haystack<'a> {
    text: &'a str,
    /// None if it has a letter that folds to an ASCII one of another length.
    lowered: OnceCell<Option<String>>,
}

impl Word {
    pub fn new(term: &Term, folds: bool) -> Result<Word> {
        let matcher = TokenMatcher::new(term, folds).map_err(Error::BadRequest)?;
        let (typed, needle) = match term {
            Term::Word(word) => (Some(word.clone()), None),
            Term::Wildcard(it) => (None, wildcard_literals(it).into_iter().max_by_key(String::len)),
            _ => (None, None),
        };
        let needle = fold(needle.as_deref().unwrap_or(matcher.prefix())).into_owned();
        Ok(Word { matcher, typed, needle, finds_made: false })
    }

    /// Whether it finds a made definition of a name, though no token spells that.
    pub fn finds_made_as(&self, name: &str) -> bool {
        self.finds_made && self.typed.as_deref() == Some(name)
    }

    pub fn find(&self, haystack: &Haystack) -> Vec<Span> {
        let text = haystack.text;
        let mut cursor = Cursor::new(text);
        let candidates = match haystack.occurrences(&self.needle) {
            Some(offsets) => Either::Left(offsets.filter_map(|it| cursor.token_at(it)).dedup()),
            None => Either::Right(tokens(text).map(|(span, _)| span)),
        };
        candidates.filter(|span| self.matcher.matches(span.of(text))).collect()
    }
}

impl Phrase {
    pub fn new(tokens: &[String], slop: u32, folds: bool) -> Result<Phrase> {
        let words = tokens.iter().map(|token| Word::new(&Term::Word(token.clone()), folds));
        Ok(Phrase { words: words.try_collect()?, slop })
    }

    pub fn find(&self, haystack: &Haystack) -> Vec<Span> {
        let text = haystack.text;
        let anchor = self.words.iter().position_max_by_key(|word| word.needle.len());
        let is_simple = self.slop == 0 && self.words.iter().all(|word| word.needle.is_ascii());
        let offsets = anchor.and_then(|it| haystack.occurrences(&self.words[it].needle));
        let (Some(anchor), Some(offsets), true) = (anchor, offsets, is_simple) else {
            return self.among(text, &tokens(text).map(|(span, _)| span).collect_vec());
        };
        let mut cursor = Cursor::new(text);
        let found = offsets.filter_map(|offset| {
            let start = self.words[..anchor].iter().rev().try_fold(offset, |end, word| {
                let before = text[..end].trim_end_matches(|c| symbol(c).is_none());
                let start = before.len().checked_sub(word.needle.len())?;
                before.get(start..)?.eq_ignore_ascii_case(&word.needle).then_some(start)
            })?;
            cursor.token_at(start).filter(|token| token.start as usize == start)?;
            let mut following = tokens_from(text, start);
            let end = self.words.iter().try_fold(start, |_, word| {
                let (span, _) = following.next()?;
                word.matcher.matches(span.of(text)).then_some(span.end as usize)
            })?;
            Some(Span::new(start, end))
        });
        found.dedup().collect()
    }

    /// Where it stands in a sequence of tokens.
    pub fn among(&self, text: &str, tokens: &[Span]) -> Vec<Span> {
        let places = self.places(tokens.iter().map(|span| span.of(text))).into_iter();
        places
            .map(|it| Span { start: tokens[it.start].start, end: tokens[it.end - 1].end })
            .collect()
    }

    /// As ranges of indexes.
    pub fn places<'t>(&self, tokens: impl Iterator<Item = &'t str>) -> Vec<std::ops::Range<usize>> {
        let mut indexes = vec![Vec::new(); self.words.len()];
        for (index, token) in tokens.enumerate() {
            let fitting =
                self.words.iter().zip(&mut indexes).filter(|it| it.0.matcher.matches(token));
            fitting.for_each(|(_, indexes)| indexes.push(index));
        }
        phrase_places(&indexes.iter().map(Vec::as_slice).enumerate().collect_vec(), self.slop)
    }
}

impl<'a> Haystack<'a> {
    pub fn new(text: &'a str) -> Haystack<'a> {
        Haystack { text, lowered: OnceCell::new() }
    }

    /// Returns where a folded needle starts, overlaps included, or `None` if letters beyond ASCII
    /// rule out a quick search by bytes.
    fn occurrences<'s>(&'s self, needle: &'s str) -> Option<impl Iterator<Item = usize> + 's> {
        if needle.is_empty() || !needle.is_ascii() {
            return None;
        }
        let lowered = self.lowered.get_or_init(|| {
            let is_odd =
                |letter: &&str| memmem::find(self.text.as_bytes(), letter.as_bytes()).is_some();
            let has_odd = !self.text.is_ascii()
                && ["\u{130}", "\u{131}", "\u{17f}", "\u{212a}"].iter().any(is_odd);
            (!has_odd).then(|| self.text.to_ascii_lowercase())
        });
        let (lowered, finder, mut at) =
            (lowered.as_ref()?.as_bytes(), memmem::Finder::new(needle), 0);
        Some(std::iter::from_fn(move || {
            at += finder.find(&lowered[at..])? + 1;
            Some(at - 1)
        }))
    }
}

/// Gives the tokens at ascending offsets, and reads no text twice.
struct Cursor<'a> {
    text: &'a str,
    last: Span,
}

impl<'a> Cursor<'a> {
    fn new(text: &'a str) -> Cursor<'a> {
        Cursor { text, last: Span::default() }
    }

    fn token_at(&mut self, offset: usize) -> Option<Span> {
        let from = self.last.end as usize;
        if offset >= from {
            let parts = |byte: &u8| {
                byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"_.".contains(byte)
            };
            let gap = self.text.as_bytes()[from..offset].iter().rposition(parts);
            let mut following = tokens_from(self.text, gap.map_or(from, |at| from + at + 1));
            self.last = following.find(|(span, _)| span.end as usize > offset)?.0;
        }
        self.last.contains(offset as u32).then_some(self.last)
    }
}
