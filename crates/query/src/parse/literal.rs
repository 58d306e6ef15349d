//! Reads pasted text, such as `foo()`, `return -1;` or a stack frame, as what it most likely is.
//!
//! Fields and the words `AND`, `OR` and `NOT` keep their meaning. Each segment between them is a
//! query if it can be, and literal text if not.

use std::ops::Range;

use super::code::{has_signed_word, is_code};
use super::grammar::{self, FixedMeanings};
use super::terms::{phrase, words};
use super::values::{Key, chunk_length};
use super::{Input, ParseError, Parsed, Reading};
use crate::{Field, MAX_NESTING, Node, Occur, PastedMessage, Term, pasted, quote};

pub(super) fn read(input: Input<'_>) -> Result<Parsed, ParseError> {
    if input.field != Field::Full {
        return read_segments(input, Segmentation::of(input));
    }
    let layout = match is_prose(input.text) {
        true => Segmentation::whole(input),
        false => Segmentation::of(input),
    };
    let (is_plain, may_be_message) = (layout.fields.is_empty(), layout.may_be_message(input.text));
    let mut parsed = read_segments(input, layout)?;
    if is_plain {
        parsed.other_reading = other_reading(input, parsed.root.as_ref());
    }
    if may_be_message {
        // A query that OpenGrok takes must find the same files, so it can only be put in another order.
        let is_opengroks = input.reading == Reading::OpenGrok
            && parsed.root.iter().flat_map(Node::wanted).all(|it| !matches!(it, Node::Text(_)));
        parsed.message = Some(PastedMessage { text: input.text.into(), adds_files: !is_opengroks });
    }
    if input.reading == Reading::Precedence && is_ruby_name(input.text) {
        let name = Node::Term(Field::Refs, Term::Word(input.text.into()));
        parsed.root = Some(Node::any_of([name].into_iter().chain(parsed.root)));
    }
    Ok(parsed)
}

/// Whatever follows the place in a diagnostic or the time in a log is prose, even `type:` or `NOT`.
fn is_prose(text: &str) -> bool {
    pasted::is_diagnostic(text) || pasted::after_log_prefix(text).is_some()
}

/// Such as `save!` or `empty?`.
fn is_ruby_name(text: &str) -> bool {
    text.strip_suffix(['!', '?']).is_some_and(|name| {
        name.starts_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_alphanumeric() || c == '_')
    })
}

/// For a text that is fair both as code and as a query: the query for the reading not taken.
fn other_reading(input: Input<'_>, root: Option<&Node>) -> Option<String> {
    let text = input.text;
    if !matches!(root, Some(Node::Text(_))) {
        let is_place =
            root.iter().flat_map(|it| it.wanted()).any(|it| matches!(it, Node::Place(_)));
        return (!is_place && (is_code(text) || has_signed_word(text)))
            .then(|| format!("text:{}", quote(text)));
    }
    let Node::Group(clauses) = grammar::parse(input, &FixedMeanings::new()).ok()?.root? else {
        return None;
    };
    let is_wanted = clauses.first().is_some_and(|first| first.occur != Occur::Forbidden);
    (is_wanted && is_code(text)).then(|| format!("full:({text})"))
}

fn read_segments(input: Input<'_>, layout: Segmentation) -> Result<Parsed, ParseError> {
    let Segmentation { segments, fields } = layout;
    let is_code = |segment: &Segment| {
        input.reading == Reading::Precedence
            && segment.field == Field::Full
            && !segment.is_value
            && is_code(&input.text[segment.place.clone()])
    };
    let is_pasted = || input.field == Field::Full && pasted::parse(input.text).is_some();
    let fault = match grammar::parse(input, &FixedMeanings::new()) {
        Ok(parsed) if !segments.iter().any(is_code) && !is_pasted() => {
            return Ok(or_literal(parsed, input));
        }
        Ok(_) => None,
        Err(fault) => Some(fault),
    };
    let mut hints = Vec::new();
    let mut settled = FixedMeanings::new();
    for segment in segments {
        let is_code = is_code(&segment);
        let Segment { place, field, is_value } = segment;
        let text = &input.text[place.clone()];
        let alone = grammar::parse(Input { text, ..input }, &FixedMeanings::new());
        let is_query = !is_code && !matches!(&alone, Err(fault) if fault.is_syntax);
        if is_value {
            // The segment starts with the field's name.
            let value = text.find(':').map_or(0, |colon| colon + 1);
            settled.extend(
                (!is_query)
                    .then(|| (place.start + value..place.end, literal(field, &text[value..]))),
            );
        } else if let Some(meanings) = meanings_as_pasted(text).filter(|_| field == Field::Full) {
            let as_text = alone.ok().and_then(|it| it.root).or_else(|| literal(field, text));
            settled.push((place, Some(Node::any_of(meanings.into_iter().chain(as_text)))));
        } else if !is_query {
            hints.extend((field == Field::Full).then(|| searched_as_text(text)));
            settled.push((place, literal(field, text)));
        }
    }
    match grammar::parse(input, &settled) {
        Ok(mut parsed) => {
            parsed.hints.extend(hints);
            Ok(parsed)
        }
        Err(last) if !last.is_syntax => Err(last),
        Err(last) if !fields.is_empty() => Err(fault.unwrap_or(last)),
        Err(last) => {
            let hint = format!(
                "{} As a query, {}. {}",
                searched_as_text(input.text),
                last.problem,
                last.fix
            );
            let root = literal(input.field, input.text);
            Ok(Parsed { root, hints: vec![hint], ..Parsed::default() })
        }
    }
}

/// Backticks and quote marks are no tokens, so a query of nothing else can only be text.
fn or_literal(mut parsed: Parsed, input: Input<'_>) -> Parsed {
    if parsed.root.is_none()
        && parsed.revision.is_none()
        && input.field == Field::Full
        && !input.text.contains(':')
    {
        parsed.root = literal(Field::Full, input.text);
    }
    parsed
}

fn searched_as_text(text: &str) -> String {
    format!("Searched for the exact text {}.", quote(text))
}

fn literal(field: Field, text: &str) -> Option<Node> {
    match field {
        Field::Full => Some(Node::Text(text.replace("\r\n", "\n"))),
        Field::Path | Field::Hist => phrase(field, text, 0),
        _ => words(field, text.trim_end_matches("()")),
    }
}

fn meanings_as_pasted(text: &str) -> Option<Vec<Node>> {
    let pasted = pasted::parse(text)
        .filter(|_| !text.starts_with(['"', '-', '+', '(']) || text.starts_with("--> "))?;
    // A frame's place is more exact than its function.
    match (pasted.place, pasted.function) {
        (Some(place), _) => Some(vec![Node::Place(place)]),
        (None, function) => Some(Vec::from_iter(words(Field::Defs, &function?))),
    }
}

struct Segment {
    place: Range<usize>,
    field: Field,
    /// Whether it is a field's name and value.
    is_value: bool,
}

struct Segmentation {
    segments: Vec<Segment>,
    /// Each field with its sign and its value.
    fields: Vec<(Key, Range<usize>)>,
}

/// The clauses of a query that only limit where it looks, such as `path:net` or `-in:comment`.
/// Each comes with the rest of the query.
pub fn limits(text: &str) -> Vec<(&str, String)> {
    let layout = Segmentation::of(Input { text, field: Field::Full, reading: Reading::Precedence });
    let is_limit = |key: &Key| {
        use Field::{Defs, Full, Hist, Refs};
        !matches!(key, Key::Text | Key::Regex | Key::Tokens(Full | Defs | Refs | Hist))
    };
    let limits = layout.fields.into_iter().filter(|(key, _)| is_limit(key) && !is_prose(text));
    let with_rest = limits.map(|(_, place)| {
        let rest = [text[..place.start].trim_end(), text[place.end..].trim_start()].join(" ");
        (&text[place], rest.trim().to_owned())
    });
    with_rest.collect()
}

impl Segmentation {
    fn whole(input: Input<'_>) -> Segmentation {
        let segment = Segment { place: 0..input.text.len(), field: input.field, is_value: false };
        Segmentation { segments: vec![segment], fields: Vec::new() }
    }

    /// Whether the text has enough words for a line of a log. Such a line may hold `type: 3`, but
    /// a field without a space after its colon shows a query.
    fn may_be_message(&self, text: &str) -> bool {
        let words = text.split_whitespace().count();
        let is_prose = |(_, place): &(Key, Range<usize>)| {
            text[place.clone()].split_once(':').is_some_and(|(_, value)| value.starts_with(' '))
        };
        let is_phrase = text.starts_with('"') && closed_length(text, '"') == Some(text.len());
        (words >= 3 || words == 2 && text.contains([':', '!', '=', ',']))
            && !is_phrase
            && self.fields.iter().all(is_prose)
    }

    fn of(input: Input<'_>) -> Segmentation {
        let text = input.text;
        let mut layout = Segmentation { segments: Vec::new(), fields: Vec::new() };
        let mut gaps = Vec::new();
        let (mut gap_start, mut at) = (0, 0);
        while let Some(c) = text[at..].chars().next() {
            let rest = &text[at..];
            let word = &rest[..chunk_length(rest)];
            let bare = rest.strip_prefix(['+', '-', '!']).unwrap_or(rest);
            let named = Key::at_start_of(bare).filter(|_| input.field == Field::Full);
            if let Some((key, length)) = named {
                gaps.push(gap_start..at);
                let start = text.len() - bare.len();
                let value = bare[length..].trim_start();
                let end = text.len() - value.len() + value_length(value, key);
                layout.fields.push((key, at..end));
                (at, gap_start) = (end, end);
                if let (Key::Tokens(field), false) =
                    (key, value.is_empty() || value.starts_with(['(', '"', '/', '[']))
                {
                    layout.segments.push(Segment { place: start..at, field, is_value: true });
                }
            } else if ["AND", "OR", "NOT"].contains(&word) {
                gaps.push(gap_start..at);
                at += word.len();
                gap_start = at;
            } else if c == '"' {
                at += closed_length(rest, '"').unwrap_or(1);
            } else if bare.starts_with('(') {
                at = text.len() - bare.len() + 1;
            } else {
                at += word.len().max(c.len_utf8());
            }
        }
        gaps.push(gap_start..text.len());
        let is_whole = gaps.len() == 1;
        let mut open = 0;
        for gap in gaps {
            let places = if is_whole { vec![gap] } else { between_groups(text, gap, &mut open) };
            let segment = |place| Segment { place, field: input.field, is_value: false };
            layout.segments.extend(places.into_iter().map(segment));
        }
        layout.segments.sort_by_key(|segment| segment.place.start);
        layout
    }
}

/// Splits a gap at the parentheses that pair with one in another gap, since those make groups.
fn between_groups(text: &str, gap: Range<usize>, open: &mut usize) -> Vec<Range<usize>> {
    let mut unclosed = Vec::new();
    let mut cuts = Vec::new();
    for (at, c) in text[gap.clone()].char_indices() {
        match c {
            '(' => unclosed.push(gap.start + at),
            ')' if unclosed.pop().is_none() && *open > 0 => {
                *open -= 1;
                cuts.push(gap.start + at..gap.start + at + 1);
            }
            _ => {}
        }
    }
    for at in unclosed.into_iter().take(MAX_NESTING + 1) {
        let before = text[gap.start..at].trim_end_matches(['+', '-', '!']);
        if before.chars().next_back().is_none_or(|c| c.is_whitespace() || c == '(') {
            *open += 1;
            cuts.push(gap.start + before.len()..at + 1);
        }
    }
    cuts.push(gap.end..gap.end);
    let mut start = gap.start;
    let pieces = cuts.into_iter().map(|cut| {
        let piece = &text[std::mem::replace(&mut start, cut.end)..cut.start];
        cut.start - piece.trim_start().len()..cut.start - (piece.len() - piece.trim_end().len())
    });
    pieces.filter(|place| place.start < place.end).collect()
}

fn value_length(value: &str, key: Key) -> usize {
    let closed = match value.chars().next() {
        Some('"') => closed_length(value, '"'),
        Some('/') if key != Key::Tokens(Field::Path) => closed_length(value, '/'),
        Some('[' | '{') if matches!(key, Key::Tokens(_)) => value.find([']', '}']).map(|at| at + 1),
        Some('(') => {
            let mut depth = 0;
            let closes = |c| {
                depth += i32::from(c == '(') - i32::from(c == ')');
                depth == 0
            };
            value.find(closes).map(|at| at + 1)
        }
        _ => Some(0),
    };
    closed.map_or(value.len(), |length| length + chunk_length(&value[length..]))
}

fn closed_length(text: &str, mark: char) -> Option<usize> {
    let mut is_escaped = false;
    let closes = |c| {
        !std::mem::replace(&mut is_escaped, false) && {
            is_escaped = c == '\\';
            c == mark
        }
    };
    text[1..].find(closes).map(|at| at + 2)
}
