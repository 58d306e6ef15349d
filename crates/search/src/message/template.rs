//! String literals as templates of what a program prints.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use symtrail_facts::text::Span;
use symtrail_facts::{Class, Token};

/// What stands for any text: the conversions of `printf` and its relatives, the kernel's `%pI4`,
/// Clang's `%0` and `%ordinal0`, and the braces and dollars of other languages. An escape such as
/// `\n` does too, since a log shows it in many ways.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"%%|%(?:ordinal|objcclass|objcinstance|human|quoted|q|s)[0-9]",
        r"|%(?:\([A-Za-z0-9_]+\))?[-+#0-9.*$]*(?:p[A-Za-z0-9]*|(?:hh|ll|[hlLjzt])?[A-Za-z]|$)|%[0-9]+",
        r"|[$#]?\{[^{}]*\}|\$[A-Za-z_0-9]+",
        r"|\\(?:x[0-9a-fA-F]{1,2}|[0-7]{1,3}|[A-Za-z\n])",
    );
    Regex::new(pattern).expect("the pattern is a constant")
});

/// Stands for a placeholder while a literal is being read.
const GAP: &str = "\0";
/// How deep `%select` may nest. Clang's own diagnostics have three levels.
const MAX_NESTING: usize = 8;
/// A line may be cut short, but at least this much of a piece must be left.
const SHORTEST_CUT_PIECE: usize = 8;
/// So little text fits by chance.
const SHORTEST_FIT: usize = 5;
/// What each byte of a piece costs that the message lacks: within the literal, and at its end,
/// since people often paste only the start of a line.
const MISSING: f32 = 0.75;
const MISSING_AT_END: f32 = 0.15;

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

/// What a literal prints, as fixed pieces with any text between them.
pub struct Template {
    pieces: Vec<Piece>,
    pub has_placeholder: bool,
    /// Whether the last thing that it prints, but for a line end, is a value.
    ends_with_value: bool,
}

enum Piece {
    /// Normalised, and not empty.
    Text(String),
    /// One of the alternatives of Clang's `%select{a|b}0`, `%plural{…}0` or `%diff{…}0,1`.
    Choice(Vec<Vec<Piece>>),
}

/// How well a template fits a message.
#[derive(Clone, Copy, Default)]
pub struct Fit {
    /// How many bytes of the message its pieces account for.
    pub found: usize,
    /// That number, less the cost of what the message lacks.
    pub score: f32,
}

impl Fit {
    fn plus(self, found: usize, cost: f32) -> Fit {
        Fit { found: self.found + found, score: self.score + found as f32 - cost }
    }

    fn max(self, other: Fit) -> Fit {
        if other.score > self.score { other } else { self }
    }
}

impl Template {
    /// Of some joined literals.
    pub fn new(text: &str, run: &[Span]) -> Template {
        let (mut source, mut end) = (String::new(), run[0].start);
        for span in run {
            let between = Span { start: end, end: span.start }.of(text);
            let is_prefix = |c: char| c.is_ascii_alphanumeric() || "#@$".contains(c);
            let quoted = span.of(text).trim_start_matches(is_prefix).trim_end_matches('#');
            let mark = quoted.chars().next().filter(|c| "\"'`".contains(*c)).unwrap_or('"');
            if between.contains(char::is_alphabetic) {
                // The macro `PRIu64` ends the conversion that a `%` before it has started.
                let conversion = source.trim_end_matches(|c| "-+#.*0123456789".contains(c));
                source.truncate(conversion.strip_suffix('%').map_or(source.len(), str::len));
                source += GAP;
            }
            source += quoted.trim_matches(mark);
            end = span.end;
        }
        let line = source.trim_end_matches("\\n").trim_end();
        let last = PLACEHOLDER.find_iter(line).last();
        Template {
            pieces: pieces(&source, 0),
            has_placeholder: source.contains(['%', '{', '$', '\0']),
            ends_with_value: line.ends_with(GAP) || last.is_some_and(|it| it.end() == line.len()),
        }
    }

    /// Whether a normalised message has the last piece, but lacks the value that follows it here, or
    /// goes on where nothing follows.
    pub fn ends_otherwise(&self, message: &str) -> bool {
        matches!(self.pieces.last(), Some(Piece::Text(last))
            if message.contains(last) && message.ends_with(last) == self.ends_with_value)
    }

    /// Aligns the pieces with a normalised message, in order, so that the score is the highest.
    pub fn fit(&self, message: &str) -> Option<Fit> {
        // For each offset, the best fit of the pieces so far to the message before it.
        let mut fits = vec![Fit::default(); message.len() + 1];
        let mut left: usize = self.pieces.iter().map(Piece::least_length).sum();
        let mut best = Fit::default();
        for piece in &self.pieces {
            let ending = |fit: Fit, found| fit.plus(found, (left - found) as f32 * MISSING_AT_END);
            best = best.max(ending(fits[message.len()], 0));
            if let Piece::Text(text) = piece {
                let mut lengths = (SHORTEST_CUT_PIECE..text.len().min(message.len() + 1)).rev();
                let is_cut =
                    |length: &usize| message.as_bytes().ends_with(&text.as_bytes()[..*length]);
                if let Some(length) = lengths.find(is_cut) {
                    best = best.max(ending(fits[message.len() - length], length));
                }
            }
            fits = piece.advance(&fits, message);
            left -= piece.least_length();
        }
        let best = best.max(fits[message.len()]);
        (best.found >= SHORTEST_FIT.min(message.len())).then_some(best)
    }
}

impl Piece {
    fn least_length(&self) -> usize {
        match self {
            Piece::Text(text) => text.len(),
            Piece::Choice(choices) => {
                let lengths =
                    choices.iter().map(|pieces| pieces.iter().map(Piece::least_length).sum());
                lengths.min().unwrap_or(0)
            }
        }
    }

    /// The best fits once this piece has been found or passed over.
    fn advance(&self, before: &[Fit], message: &str) -> Vec<Fit> {
        let text = match self {
            Piece::Text(text) => text,
            Piece::Choice(choices) => {
                let each = choices.iter().map(|pieces| {
                    pieces.iter().fold(before.to_vec(), |fits, piece| piece.advance(&fits, message))
                });
                let better = |a: Vec<Fit>, b: Vec<Fit>| {
                    a.into_iter().zip(b).map(|(a, b)| a.max(b)).collect()
                };
                return each.reduce(better).unwrap_or_else(|| before.to_vec());
            }
        };
        let is_edge = |at: usize| {
            let is_letter = |c: Option<char>| c.is_some_and(char::is_alphabetic);
            !is_letter(message[..at].chars().next_back())
                || !is_letter(message[at..].chars().next())
        };
        let mut after =
            before.iter().map(|fit| fit.plus(0, text.len() as f32 * MISSING)).collect_vec();
        for (start, _) in message.match_indices(text.as_str()) {
            let end = start + text.len();
            if is_edge(start) || is_edge(end) {
                after[end] = after[end].max(before[start].plus(text.len(), 0.0));
            }
        }
        (1..after.len()).for_each(|at| after[at] = after[at - 1].max(after[at]));
        after
    }
}

fn pieces(mut source: &str, depth: usize) -> Vec<Piece> {
    let mut pieces = Vec::new();
    loop {
        let choice = next_choice(source).filter(|_| depth < MAX_NESTING);
        let plain = choice.as_ref().map_or(source, |choice| choice.before);
        let gapped = PLACEHOLDER.replace_all(
            plain,
            |found: &regex::Captures| if &found[0] == "%%" { "%" } else { GAP },
        );
        let texts = gapped.split(GAP).map(|piece| normalised(&piece.replace('\\', "")));
        pieces.extend(texts.filter(|text| !text.is_empty()).map(Piece::Text));
        let Some(Choice { modifier, alternatives, after, .. }) = choice else { return pieces };
        let alternatives = alternatives.into_iter().map(|alternative| match modifier {
            "plural" => {
                alternative.split_once(':').map_or(alternative, |(_, text)| text).to_owned()
            }
            "diff" => alternative.replace('$', GAP),
            "select" | "enum_select" => alternative.to_owned(),
            _ => String::new(),
        });
        pieces.push(Piece::Choice(alternatives.map(|it| self::pieces(&it, depth + 1)).collect()));
        source = after;
    }
}

/// A `%modifier{a|b}0`, with the text on its two sides.
struct Choice<'a> {
    before: &'a str,
    modifier: &'a str,
    alternatives: Vec<&'a str>,
    after: &'a str,
}

fn next_choice(source: &str) -> Option<Choice<'_>> {
    let (before, modifier, body) = source.match_indices('%').find_map(|(at, _)| {
        let rest = &source[at + 1..];
        let body = rest.trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '_');
        let modifier = &rest[..rest.len() - body.len()];
        Some((&source[..at], modifier, body.strip_prefix('{').filter(|_| modifier.len() > 2)?))
    })?;
    let (mut depth, mut start, mut alternatives) = (0, 0, Vec::new());
    for (at, c) in body.char_indices() {
        depth += i32::from(c == '{') - i32::from(c == '}');
        if depth < 0 || depth == 0 && c == '|' {
            alternatives.push(&body[std::mem::replace(&mut start, at + 1)..at]);
        }
        if depth < 0 {
            // The numbers of its arguments follow, as in `}0` or `}0,1`.
            let mut after = body[start..].trim_start_matches(|c: char| c.is_ascii_digit());
            while let Some(more) =
                after.strip_prefix(',').filter(|it| it.starts_with(char::is_numeric))
            {
                after = more.trim_start_matches(char::is_numeric);
            }
            return Some(Choice { before, modifier, alternatives, after });
        }
    }
    None
}
