//! Cuts text into the tokens that queries speak of.

use std::borrow::Cow;
use std::ops::Range;

use crate::Field;

const PUNCTUATION: &[u8] = b"@$%^&-+=?.:![]{}*/|#<>(),;~";

const STOP_WORDS: [&str; 40] = [
    "a", "an", "and", "are", "as", "at", "be", "but", "by", "for", "if", "in", "into", "is", "it",
    "no", "not", "of", "on", "or", "s", "such", "t", "that", "the", "their", "then", "there",
    "these", "they", "this", "to", "was", "will", "with", "/", ":", ".", "0.0", "1.0",
];

pub fn fold(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(text.chars().flat_map(char::to_lowercase).collect())
    }
}

fn starts_word(c: char) -> bool {
    c == '_' || c.is_alphabetic()
}

fn continues_word(c: char) -> bool {
    c == '_' || c.is_alphanumeric()
}

/// Whether a token is a single punctuation mark.
pub fn is_punctuation(token: &str) -> bool {
    matches!(token.as_bytes(), [mark] if PUNCTUATION.contains(mark))
}

pub fn punctuation() -> impl Iterator<Item = char> {
    PUNCTUATION.iter().map(|&mark| char::from(mark))
}

/// The places of words, numbers and single punctuation marks.
pub fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    let run = |from: usize, belongs: fn(char) -> bool| {
        text[from..].find(|c| !belongs(c)).map_or(text.len(), |length| from + length)
    };
    std::iter::from_fn(move || {
        loop {
            let start = at;
            let first = text[start..].chars().next()?;
            at += first.len_utf8();
            if starts_word(first) {
                at = run(at, continues_word);
            } else if first.is_ascii_digit() {
                at = run(at, |c| c.is_ascii_digit());
                if matches!(text.as_bytes()[at..], [b'.', b'0'..=b'9', ..]) {
                    at = run(at + 1, |c| c.is_ascii_digit());
                }
            } else if !is_punctuation(&text[start..at]) {
                continue;
            }
            return Some(start..at);
        }
    })
}

/// A path is cut at `/` and white space. A dot is a token, unless it starts a component.
pub fn path_tokens(path: &str) -> impl Iterator<Item = &str> {
    path.split(|c: char| c == '/' || c.is_whitespace()).flat_map(|mut rest| {
        let mut is_first = true;
        std::iter::from_fn(move || {
            let first = rest.chars().next()?.len_utf8();
            let is_dot = !std::mem::take(&mut is_first) && rest.starts_with('.');
            let end = if is_dot {
                1
            } else {
                rest[first..].find('.').map_or(rest.len(), |at| at + first)
            };
            let token;
            (token, rest) = rest.split_at(end);
            Some(token)
        })
    })
}

/// The tokens of text in a field, in their own letter case. In `hist`, each stop word leaves an
/// empty token, which keeps the distances between the others.
pub fn field_tokens(field: Field, text: &str) -> Vec<String> {
    let all = tokens(text).map(|place| &text[place]);
    match field {
        Field::Full => all.map(String::from).collect(),
        Field::Defs | Field::Refs => {
            all.filter(|it| it.starts_with(starts_word)).map(String::from).collect()
        }
        // A commit's id may start with digits.
        Field::Hist if text.len() >= 7 && text.bytes().all(|it| it.is_ascii_hexdigit()) => {
            vec![text.to_owned()]
        }
        Field::Hist => {
            let is_stop_word =
                |token: &str| STOP_WORDS.iter().any(|it| it.eq_ignore_ascii_case(token));
            all.map(|it| if is_stop_word(it) { String::new() } else { it.to_owned() }).collect()
        }
        Field::Path => path_tokens(text).map(String::from).collect(),
        Field::Type | Field::Project => vec![text.to_owned()],
    }
}

/// The places where a phrase occurs among tokens, as ranges of their indexes. `positions` has, for
/// each token of the phrase, its offset in the phrase and the ascending indexes at which it stands.
///
/// As in Lucene, `slop` is how far the tokens may be moved, so swapping two neighbours costs 2.
pub fn phrase_places(positions: &[(usize, &[usize])], slop: u32) -> Vec<Range<usize>> {
    let mut next = vec![0; positions.len()];
    let mut places = Vec::new();
    'search: loop {
        let mut chosen = Vec::with_capacity(positions.len());
        for (token, (offset, indexes)) in positions.iter().enumerate() {
            // A word that the phrase repeats needs an occurrence for each time.
            while indexes
                .get(next[token])
                .is_some_and(|index| chosen.iter().any(|(_, taken, _)| taken == index))
            {
                next[token] += 1;
            }
            let Some(&index) = indexes.get(next[token]) else { break 'search };
            chosen.push((index as i64 - *offset as i64, index, token));
        }
        let (Some(least), Some(most)) = (chosen.iter().min(), chosen.iter().max()) else { break };
        if most.0 - least.0 <= slop.into() {
            let indexes = chosen.iter().map(|it| it.1);
            places.push(indexes.clone().min().unwrap_or(0)..indexes.max().unwrap_or(0) + 1);
        }
        next[least.2] += 1;
    }
    places
}
