//! Tells whether one token fits a term.

use std::borrow::Cow;
use std::ops::{Bound, RangeBounds};

use regex::{Regex, RegexBuilder};
use symtrail_documents::words::fold;

use crate::{MAX_REGEX_SIZE, Term, lucene};

#[derive(Clone, Debug)]
pub struct TokenMatcher {
    test: Test,
    folds: bool,
    prefix: String,
}

#[derive(Clone, Debug)]
enum Test {
    Equal(String),
    /// `prefix*`
    Prefixed,
    Near(Vec<char>, u8),
    Between(Bound<String>, Bound<String>),
    /// Alternatives, each of patterns that must all match, or if marked, must not.
    Patterns(Vec<Vec<(Regex, bool)>>),
}

impl TokenMatcher {
    /// A phrase or a qualified name stands for its last token. The error says what is wrong with a pattern.
    pub fn new(term: &Term, folds: bool) -> Result<TokenMatcher, String> {
        let cased = |text: &str| if folds { fold(text).into_owned() } else { text.to_owned() };
        let mut prefix = String::new();
        let test = match term {
            Term::Word(word) => Test::Equal(cased(word)),
            Term::Phrase { tokens, .. } | Term::Qualified(tokens) => {
                Test::Equal(cased(tokens.last().map_or("", String::as_str)))
            }
            Term::Fuzzy { word, edits } => Test::Near(cased(word).chars().collect(), *edits),
            Term::Range { low, high, includes_low, includes_high } => {
                let bound = |end: &Option<String>, included: bool| match end {
                    None => Bound::Unbounded,
                    Some(end) if included => Bound::Included(cased(end)),
                    Some(end) => Bound::Excluded(cased(end)),
                };
                Test::Between(bound(low, *includes_low), bound(high, *includes_high))
            }
            Term::Wildcard(pattern) => {
                let pieces = pieces(&cased(pattern));
                prefix = pieces.iter().map_while(Piece::character).collect();
                if pieces[prefix.chars().count()..] == [Piece::Any] {
                    Test::Prefixed
                } else {
                    let pattern: String = pieces.iter().map(|it| it.pattern(".*", ".")).collect();
                    Test::Patterns(vec![vec![(whole(&pattern)?, false)]])
                }
            }
            Term::Regex(source) => {
                let source = cased(source);
                if !source.contains('|') {
                    prefix =
                        source.chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
                    if source[prefix.len()..].contains(['*', '?', '{']) {
                        prefix.pop();
                    }
                }
                let compile = |it: &lucene::Conjunct| Ok((whole(&it.pattern)?, it.is_complement));
                let alternatives = lucene::translate(&source)?;
                let compiled = alternatives.iter().map(|it| it.iter().map(compile).collect());
                Test::Patterns(compiled.collect::<Result<_, String>>()?)
            }
        };
        if let Test::Equal(word) = &test {
            prefix.clone_from(word);
        }
        Ok(TokenMatcher { test, folds, prefix })
    }

    pub fn matches(&self, token: &str) -> bool {
        if let (Test::Equal(word), true) = (&self.test, self.folds && token.is_ascii()) {
            return word.eq_ignore_ascii_case(token);
        }
        let token = if self.folds { fold(token) } else { Cow::Borrowed(token) };
        match &self.test {
            Test::Equal(word) => *word == token,
            Test::Prefixed => token.starts_with(&self.prefix),
            Test::Near(word, edits) => edit_distance(word, &token, *edits).is_some(),
            Test::Between(low, high) => {
                let bounds = (low.as_ref().map(String::as_str), high.as_ref().map(String::as_str));
                RangeBounds::<str>::contains(&bounds, &*token)
            }
            Test::Patterns(alternatives) => alternatives.iter().any(|conjuncts| {
                conjuncts
                    .iter()
                    .all(|(regex, is_complement)| regex.is_match(&token) != *is_complement)
            }),
        }
    }

    /// What every matching token starts with, after folding if the matcher folds.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// The one token that matches, apart from letter case, if there is only one.
    pub fn word(&self) -> Option<&str> {
        matches!(self.test, Test::Equal(_)).then_some(&self.prefix)
    }

    pub fn folds(&self) -> bool {
        self.folds
    }
}

/// The regular expression of a glob on paths. `*` and `?` stay within a component and `**` does
/// not; the glob fits whole components, from the root if it starts with `/`.
pub fn path_glob(pattern: &str, folds: bool) -> Result<Regex, String> {
    let pieces = pieces(pattern);
    let (mut regex, mut rest) = match pieces.as_slice() {
        [Piece::Character('/'), rest @ ..] => (String::from("^"), rest),
        rest => (String::from("(?:^|/)"), rest),
    };
    loop {
        let (piece, after) = match rest {
            [] | [Piece::Character('/')] => break,
            [Piece::Any, Piece::Any, Piece::Character('/'), after @ ..] => {
                ("(?:.*/)?".into(), after)
            }
            [Piece::Any, Piece::Any, after @ ..] => (".*".into(), after),
            [piece, after @ ..] => (piece.pattern("[^/]*", "[^/]"), after),
        };
        regex += &piece;
        rest = after;
    }
    build(&format!("{}{regex}(?:/|$)", if folds { "(?i)" } else { "" }))
}

/// The runs of ordinary characters in a wildcard pattern.
pub fn wildcard_literals(pattern: &str) -> Vec<String> {
    pieces(pattern)
        .split(|piece| piece.character().is_none())
        .filter(|run| !run.is_empty())
        .map(|run| run.iter().filter_map(Piece::character).collect())
        .collect()
}

/// The insertions, deletions, changes and swaps of neighbours between two words, if at most `limit`.
pub fn edit_distance(word: &[char], other: &str, limit: u8) -> Option<u8> {
    fn within<T: PartialEq>(a: &[T], b: &[T], edits: u8) -> bool {
        let shared = a.iter().zip(b).take_while(|(a, b)| a == b).count();
        let (a, b) = (&a[shared..], &b[shared..]);
        if a.is_empty() || b.is_empty() || edits == 0 {
            return a.len().max(b.len()) <= edits.into();
        }
        let swapped = a.len() > 1 && b.len() > 1 && a[0] == b[1] && a[1] == b[0];
        [(1, 1), (1, 0), (0, 1)].iter().any(|&(i, j)| within(&a[i..], &b[j..], edits - 1))
            || swapped && within(&a[2..], &b[2..], edits - 1)
    }
    if other.chars().count().abs_diff(word.len()) > limit.into() {
        return None;
    }
    let other: Vec<char> = other.chars().collect();
    within(word, &other, limit)
        .then(|| (0..limit).find(|&it| within(word, &other, it)).unwrap_or(limit))
}

#[derive(PartialEq)]
enum Piece {
    Character(char),
    One,
    Any,
}

impl Piece {
    fn character(&self) -> Option<char> {
        match self {
            Piece::Character(c) => Some(*c),
            _ => None,
        }
    }

    fn pattern(&self, any: &str, one: &str) -> String {
        match self {
            Piece::Character(c) => regex_syntax::escape(c.encode_utf8(&mut [0; 4])),
            Piece::One => one.into(),
            Piece::Any => any.into(),
        }
    }
}

fn pieces(pattern: &str) -> Vec<Piece> {
    let mut rest = pattern.chars();
    std::iter::from_fn(|| {
        Some(match rest.next()? {
            '*' => Piece::Any,
            '?' => Piece::One,
            '\\' => Piece::Character(rest.next().unwrap_or('\\')),
            other => Piece::Character(other),
        })
    })
    .collect()
}

fn whole(pattern: &str) -> Result<Regex, String> {
    build(&format!("^(?:{pattern})$"))
}

fn build(pattern: &str) -> Result<Regex, String> {
    let mut builder = RegexBuilder::new(pattern);
    builder.dot_matches_new_line(true).size_limit(MAX_REGEX_SIZE).build().map_err(|error| {
        match error {
            // The other lines show the translated pattern, which the user never wrote.
            regex::Error::Syntax(text) => {
                text.rsplit("error: ").next().unwrap_or_default().to_owned()
            }
            _ => format!("it needs more than {} MB", MAX_REGEX_SIZE >> 20),
        }
    })
}
