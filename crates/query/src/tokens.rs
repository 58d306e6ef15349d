//! Cuts text into the tokens that queries speak of.

use std::ops::Range;

use itertools::Itertools;
use symtrail_documents::words::{TokenKind, path_tokens, tokens};
use symtrail_facts::text::Span;

use crate::Field;

const STOP_WORDS: [&str; 40] = [
    "a", "an", "and", "are", "as", "at", "be", "but", "by", "for", "if", "in", "into", "is", "it",
    "no", "not", "of", "on", "or", "s", "such", "t", "that", "the", "their", "then", "there",
    "these", "they", "this", "to", "was", "will", "with", "/", ":", ".", "0.0", "1.0",
];

/// The tokens of text in a field, in their own letter case. In `hist`, each stop word leaves an
/// empty token, which keeps the distances between the others.
pub fn field_tokens(field: Field, text: &str) -> Vec<String> {
    let all = tokens(text).map(|(span, _)| span.of(text));
    match field {
        Field::Full => all.map(String::from).collect(),
        Field::Defs | Field::Refs => {
            // A name in Chinese or Japanese is several tokens with nothing between them.
            let words = tokens(text).filter(|(_, kind)| *kind == TokenKind::Word);
            let names = words.map(|(span, _)| span).coalesce(|a, b| match a.end == b.start {
                true => Ok(Span { start: a.start, end: b.end }),
                false => Err((a, b)),
            });
            names.map(|span| span.of(text).to_owned()).collect()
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
