//! One line of a result, with its matches in bold.

use std::ops::Range;

use symtrail_engine::Record;

use crate::html::push_text;

/// How much of a long line stays before its first match.
const LEAD: usize = 40;
/// A row is cut off by its right edge, so a match that ends past this column is brought forward.
const VISIBLE_COLUMNS: usize = 96;
pub const LONGEST: usize = 300;

/// Ranges are bytes of the text, in order. Past `longest` bytes it is cut around the first.
fn snippet(text: &str, ranges: &[Range<usize>], lead: usize, longest: usize) -> String {
    let first = ranges.first().map_or(0..0, Range::clone);
    let before = &text[..text.floor_char_boundary(first.end.min(first.start + lead))];
    let columns = before.len() + 7 * before.bytes().filter(|&byte| byte == b'\t').count();
    let is_visible = longest == usize::MAX || first.end <= longest && columns <= VISIBLE_COLUMNS;
    let indent = text.len() - text.trim_start().len();
    let start =
        if is_visible { 0 } else { first.start.saturating_sub(lead).max(indent.min(first.start)) };
    let start = text.floor_char_boundary(start);
    let end = text.floor_char_boundary(start.saturating_add(longest));
    let (mut html, mut done) = (String::from(if start > 0 { "…" } else { "" }), start);
    for range in ranges {
        let (from, to) = (range.start.max(done), range.end.min(end));
        if let Some(matched) = text.get(from..to).filter(|it| !it.is_empty()) {
            push_text(&mut html, &text[done..from]);
            html.push_str("<b>");
            push_text(&mut html, matched);
            html.push_str("</b>");
            done = to;
        }
    }
    push_text(&mut html, &text[done..end]);
    html.push_str(if end < text.len() { "…" } else { "" });
    html
}

/// A record's line without its indentation, with its name in bold and near the start.
pub fn of_name(record: &Record, is_narrow: bool) -> String {
    let text = record.text.as_deref().unwrap_or_default();
    let trimmed = text.trim_start();
    let start = (record.column as usize).saturating_sub(1 + text.len() - trimmed.len());
    let name = record.named.as_ref().map_or("", |named| &named.name);
    // A name that a macro makes is not written at its place.
    let is_written = trimmed.get(start..).is_some_and(|rest| rest.starts_with(name));
    let range = start..start + if is_written { name.len() } else { 0 };
    match is_narrow {
        true => snippet(trimmed, &[range], 16, name.len().max(20) + 28),
        false => snippet(trimmed, &[range], LEAD, LONGEST),
    }
}

/// A line that a search found.
pub fn of_match(text: &str, ranges: &[[u32; 2]], longest: usize) -> String {
    let ranges: Vec<_> = ranges.iter().map(|&[start, end]| start as usize..end as usize).collect();
    snippet(text, &ranges, LEAD, longest)
}
