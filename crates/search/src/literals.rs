//! String literals as templates of what a program prints.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use symtrail_facts::text::Span;
use symtrail_facts::{Class, Token};

/// What stands for any text: the conversions of `printf` and its relatives, the kernel's `%pI4`,
/// Clang's `%0` and `%select{…}0`, and the braces and dollars of other languages.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"%%|%[a-z_]*\{[^}]*\}[0-9]*",
        r"|%(?:\([A-Za-z0-9_]+\))?[-+#0-9.*$]*(?:p[A-Za-z0-9]*|(?:hh|ll|[hlLjzt])?[A-Za-z]|$)|%[0-9]+",
        r"|[$#]?\{[^{}]*\}|\$[A-Za-z_0-9]+",
        r"|\\(?:x[0-9a-fA-F]{1,2}|[0-7]{1,3}|[A-Za-z\n])",
    );
    Regex::new(pattern).expect("the pattern is a constant")
});

/// Literals that the compiler or a `+` joins into one.
pub fn joined<'a>(text: &'a str, tokens: &'a [Token]) -> impl Iterator<Item = Vec<Span>> + 'a {
    let strings = tokens.iter().filter(|token| token.class == Class::String);
    strings.map(|token| vec![token.span]).coalesce(|mut run, next| {
        let between = text.get(run[run.len() - 1].end as usize..next[0].start as usize);
        // A macro in capitals, such as `PRIu64`, is another literal.
        let joins = |part: &str| {
            matches!(part, "\\" | "+")
                || part.starts_with(|c: char| c.is_ascii_uppercase() || c == '_')
                    && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        if between.is_some_and(|it| it.split_whitespace().all(joins)) {
            run.extend(next);
            return Ok(run);
        }
        Err((run, next))
    })
}

/// In lower case, with single spaces.
pub fn normalised(text: &str) -> String {
    text.split_whitespace().join(" ").to_lowercase()
}

/// The fixed pieces of text between the placeholders of some joined literals.
pub fn pieces(text: &str, run: &[Span]) -> Vec<String> {
    const GAP: &str = "\0";
    let mut template = String::new();
    let mut end = run[0].start;
    for span in run {
        let has_macro = Span { start: end, end: span.start }.of(text).contains(char::is_alphabetic);
        let quoted = span
            .of(text)
            .trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "#@$".contains(c));
        let mark = quoted.chars().next().filter(|c| "\"'`".contains(*c)).unwrap_or('"');
        template += if has_macro { GAP } else { "" };
        template += &PLACEHOLDER.replace_all(
            quoted.trim_end_matches('#').trim_matches(mark),
            |found: &regex::Captures| {
                if &found[0] == "%%" { "%" } else { GAP }
            },
        );
        end = span.end;
    }
    let pieces = template.split(GAP).map(|piece| normalised(&piece.replace('\\', "")));
    pieces.filter(|piece| !piece.is_empty()).collect()
}

/// A line may be cut short, but at least this much of a piece must be left.
const SHORTEST_STUMP: usize = 8;
/// So little text fits by chance.
const SHORTEST_FIT: usize = 5;

/// How much of a normalised message some pieces account for, less a share of those that are missing.
pub fn score(pieces: &[String], message: &str) -> Option<f32> {
    let is_edge = |at: usize| {
        let is_letter = |c: Option<char>| c.is_some_and(char::is_alphabetic);
        !is_letter(message[..at].chars().next_back()) || !is_letter(message[at..].chars().next())
    };
    let place = |piece: &str| {
        let whole =
            message.match_indices(piece).find(|(at, _)| is_edge(*at) || is_edge(at + piece.len()));
        let stump = || {
            let starts = message.char_indices().map(|(at, _)| at);
            let mut starts =
                starts.filter(|at| (SHORTEST_STUMP..piece.len()).contains(&(message.len() - at)));
            starts.find(|&at| piece.starts_with(&message[at..])).map(|at| at..message.len())
        };
        whole.map(|(at, _)| at..at + piece.len()).or_else(stump)
    };
    let places =
        pieces.iter().enumerate().filter_map(|(index, piece)| Some((index, place(piece)?)));
    let (anchor, place) = places.max_by_key(|(_, place)| place.len())?;
    let (mut found, mut missing) = (place.len(), (pieces[anchor].len() - place.len()) as f32 * 0.1);
    let (mut before, mut after) = (&message[..place.start], &message[place.end..]);
    for piece in pieces[..anchor].iter().rev() {
        match before.rfind(piece) {
            Some(at) => (found, before) = (found + piece.len(), &before[..at]),
            None => missing += piece.len() as f32 * 0.5,
        }
    }
    // What is missing at the end counts for little, as people paste the start of a line.
    let mut unmatched = 0;
    for piece in &pieces[anchor + 1..] {
        match after.find(piece) {
            Some(at) => {
                missing += std::mem::take(&mut unmatched) as f32 * 0.5;
                (found, after) = (found + piece.len(), &after[at + piece.len()..]);
            }
            None => unmatched += piece.len(),
        }
    }
    let score = found as f32 - missing - unmatched as f32 * 0.1;
    (found >= SHORTEST_FIT.min(message.len()) && score > 0.0).then_some(score)
}
