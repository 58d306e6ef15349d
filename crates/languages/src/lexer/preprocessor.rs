//! The C preprocessor's directives, in the other languages that it runs on.

use symtrail_facts::text::Span;
use symtrail_facts::{Class, Kind, Role};

use crate::analysis_builder::{AnalysisBuilder, line_end, logical_line_end};

const DIRECTIVES: &[&str] = &[
    "define", "elif", "else", "endif", "error", "if", "ifdef", "ifndef", "import", "include",
    "line", "pragma", "undef", "warning",
];

/// Reads a directive's word, and the path or macro name after it. The `#` is at `start`, and
/// nothing from `limit` on is read.
pub fn directive(builder: &mut AnalysisBuilder<'_>, start: usize, limit: usize) -> Option<usize> {
    let text = &builder.text[..limit];
    let before = text[..start].trim_end_matches([' ', '\t']);
    let word = word_after(text, start + 1);
    let end = word.end as usize;
    // `#interrupt-cells` is a property, and `#if-mode` could be one.
    if !(before.is_empty() || before.ends_with('\n'))
        || !DIRECTIVES.contains(&word.of(text))
        || text[end..].starts_with('-')
    {
        return None;
    }
    builder.token(Span::new(start, end), Class::Directive);
    let operand = word_after(text, end);
    let from = operand.start as usize;
    match word.of(text) {
        "define" if operand.start < operand.end => {
            builder.name(operand, Role::Use);
            let whole = Span::new(start, logical_line_end(text, end));
            builder.define(builder.count() - 1, Kind::Macro).span = whole;
            Some(operand.end as usize)
        }
        "include" | "import" if text[from..].starts_with(['<', '"']) => {
            let line = &text[from + 1..line_end(text, from)];
            let Some(length) = line.find(['>', '"']) else { return Some(end) };
            let close = from + 1 + length;
            builder.token(Span::new(from, close + 1), Class::String);
            builder.include(Span::new(from + 1, close), text[from..].starts_with('"'));
            Some(close + 1)
        }
        _ => Some(end),
    }
}

/// The identifier after any spaces, which may be empty.
fn word_after(text: &str, from: usize) -> Span {
    let word = text[from..].trim_start_matches([' ', '\t']);
    let rest = word.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    Span::new(text.len() - word.len(), text.len() - rest.len())
}
