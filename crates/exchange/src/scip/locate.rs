//! Finds a document's occurrences in a text, and whether it is the text that was indexed.
//!
//! An index seldom holds the text, and never a hash of it. The evidence is then that every range
//! covers whole words, and that most names are spelled as their symbols say.

use rustc_hash::FxHashMap;
use scip::types::{self, PositionEncoding, SymbolRole, occurrence::Typed_range};
use symtrail_facts::Role;
use symtrail_facts::text::{LineIndex, Span, decode};

use super::read::Document;
use super::symbol::describe;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Located<'a> {
    pub span: Span,
    pub symbol: &'a str,
    /// A definition, a declaration or a use.
    pub role: Role,
}

/// A line, and a start and an end in it, all from 0.
type Range = [u32; 3];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    Byte,
    Utf16,
    Character,
}

impl Document {
    /// In order. Where several share a range, the one that is spelled there comes first.
    /// None if the text is not the one that the indexer saw.
    pub fn locate(&self, text: &str) -> Option<Vec<Located<'_>>> {
        let has_text = !self.0.text.is_empty();
        if has_text && decode(self.0.text.as_bytes()) != text {
            return None;
        }
        let units: &[Unit] = match self.0.position_encoding.enum_value_or_default() {
            _ if text.is_ascii() => &[Unit::Byte],
            PositionEncoding::UTF8CodeUnitOffsetFromLineStart => &[Unit::Byte],
            PositionEncoding::UTF16CodeUnitOffsetFromLineStart => &[Unit::Utf16],
            PositionEncoding::UTF32CodeUnitOffsetFromLineStart => &[Unit::Character],
            PositionEncoding::UnspecifiedPositionEncoding => {
                &[Unit::Utf16, Unit::Byte, Unit::Character]
            }
        };
        let mut ranges: Vec<_> = (self.0.occurrences.iter())
            .filter(|occurrence| !occurrence.symbol.is_empty())
            .filter_map(|occurrence| Some((range(occurrence)?, occurrence)))
            .collect();
        ranges.sort_by_key(|(range, _)| *range);
        // Indexers differ on whether a byte-order mark takes columns, and ours is gone.
        let mut readings =
            [0, 1, 3].into_iter().flat_map(|mark| units.iter().map(move |u| (mark, *u)));
        readings.find_map(|(mark, unit)| {
            let mut located = place(&ranges, text, unit, mark)?;
            (is_spelled_so(&mut located, text) || has_text).then_some(located)
        })
    }
}

/// None for what cannot be a name: an empty range, or one over several lines.
fn range(occurrence: &types::Occurrence) -> Option<Range> {
    let [line, start, end_line, end] = match (&occurrence.typed_range, &occurrence.range[..]) {
        (Some(Typed_range::SingleLineRange(it)), _) => {
            [it.line, it.start_character, it.line, it.end_character]
        }
        (Some(Typed_range::MultiLineRange(it)), _) => {
            [it.start_line, it.start_character, it.end_line, it.end_character]
        }
        (_, &[line, start, end]) => [line, start, line, end],
        (_, &[line, start, end_line, end]) => [line, start, end_line, end],
        _ => return None,
    };
    let is_name = line == end_line && line >= 0 && (0..end).contains(&start);
    is_name.then_some([line, start, end].map(i32::cast_unsigned))
}

fn place<'a>(
    ranges: &[(Range, &'a types::Occurrence)],
    text: &str,
    unit: Unit,
    mark: u32,
) -> Option<Vec<Located<'a>>> {
    let lines = LineIndex::new(text);
    let mut located = Vec::with_capacity(ranges.len());
    for in_line in ranges.chunk_by(|a, b| a.0[0] == b.0[0]) {
        let number = in_line[0].0[0];
        let line = lines.line(number + 1)?;
        let content = line.of(text);
        let offsets = (unit != Unit::Byte && !content.is_ascii()).then(|| offsets(content, unit));
        let offset = |column: u32| {
            let column = column.checked_sub(if number == 0 { mark } else { 0 })? as usize;
            let offset = offsets.as_ref().map_or(Some(column), |all| all.get(column).copied())?;
            is_between_words(content, offset).then_some(line.start + offset as u32)
        };
        for ([_, start, end], occurrence) in in_line {
            let span = Span { start: offset(*start)?, end: offset(*end)? };
            let has = |role: SymbolRole| occurrence.symbol_roles & role as i32 != 0;
            let role = match () {
                _ if has(SymbolRole::ForwardDefinition) => Role::Declaration,
                _ if has(SymbolRole::Definition) => Role::Definition,
                _ => Role::Use,
            };
            located.push(Located { span, symbol: &occurrence.symbol, role });
        }
    }
    Some(located)
}

/// The byte at which each unit of a line starts, and then its end.
fn offsets(line: &str, unit: Unit) -> Vec<usize> {
    let units = line.char_indices().flat_map(|(offset, character)| {
        std::iter::repeat_n(offset, if unit == Unit::Utf16 { character.len_utf16() } else { 1 })
    });
    units.chain([line.len()]).collect()
}

fn is_between_words(line: &str, offset: usize) -> bool {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    line.split_at_checked(offset)
        .is_some_and(|(before, after)| !(before.ends_with(is_word) && after.starts_with(is_word)))
}

/// Also puts first, among those of one range, the symbol that is spelled there.
///
/// Aliases, constructors and what macros expand to are spelled otherwise, so some may differ.
fn is_spelled_so(located: &mut [Located], text: &str) -> bool {
    let mut names = FxHashMap::default();
    let (mut same, mut different) = (0, 0);
    for same_range in located.chunk_by_mut(|a, b| a.span == b.span) {
        let spelled = same_range[0].span.of(text);
        let mut verdict = None;
        for index in 0..same_range.len() {
            let symbol = same_range[index].symbol;
            let described = names.entry(symbol).or_insert_with(|| describe(symbol));
            let Some(name) = described.as_ref().and_then(|it| it.spelling()) else { continue };
            // The range of a renamed import covers all of `name as alias`.
            let is_name = spelled.split_whitespace().next() == Some(name);
            if *verdict.insert(is_name && spelled.starts_with(name)) {
                same_range
                    .iter_mut()
                    .for_each(|it| it.span.end = it.span.start + name.len() as u32);
                same_range[..=index].rotate_right(1);
                break;
            }
        }
        same += usize::from(verdict == Some(true));
        different += usize::from(verdict == Some(false));
    }
    located.sort_by_key(|it| (it.span.start, it.span.end));
    different <= same
}
