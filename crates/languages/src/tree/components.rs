//! Separates the scripts of a Vue or Svelte component from its markup.

use std::ops::Range;

use symtrail_facts::Language;
use symtrail_facts::text::Span;

use super::marks::{TextKind, Usage};

/// Returns the text with all but its scripts blanked, and what the rest holds. The expressions in
/// the markup are left to the lexer, which finds their names.
pub fn split(text: &str, language: Language) -> (Vec<u8>, Vec<(Span, TextKind)>) {
    let (mut script, mut kinds, mut at) = (vec![b' '; text.len()], Vec::new(), 0);
    let find = |from: usize, what: &str| text[from..].find(what).map_or(text.len(), |it| from + it);
    let code = |range: Range<usize>| (Span::from(range), TextKind::Code);
    let mut markup_start = 0;
    while let Some(step) = text[at..].find(['<', '{', '=']) {
        at += step;
        let rest = &text[at..];
        at = if rest.starts_with("<!--") {
            find(at, "-->")
        } else if rest.starts_with("<style") {
            find(at, "</style")
        } else if rest.starts_with("<script") {
            let start = end_of_tag(text, at);
            let end = find(start, "</script");
            script[start..end].copy_from_slice(&text.as_bytes()[start..end]);
            // A line end keeps the statements of two scripts apart.
            script[start - 1] = b'\n';
            kinds.push((Span::new(markup_start, start), TextKind::Prose));
            markup_start = end;
            end
        } else if let Some(tag) = rest.strip_prefix('<') {
            let length = tag.find(|c: char| !c.is_alphanumeric()).unwrap_or(tag.len());
            if tag.starts_with(char::is_uppercase) {
                kinds.push((Span::new(at + 1, at + 1 + length), TextKind::Name(Usage::Any)));
            }
            at + 1
        } else if rest.starts_with(if language == Language::Vue { "{{" } else { "{" }) {
            let end = closing_brace(text, at);
            kinds.push(code(at..end));
            end
        } else if language == Language::Vue && rest.starts_with("=\"") {
            let (attribute, end) =
                (text[..at].rsplit(char::is_whitespace).next(), find(at + 2, "\""));
            if attribute.is_some_and(|it| it.starts_with(['@', ':']) || it.starts_with("v-")) {
                kinds.push(code(at + 2..end));
            }
            end
        } else {
            at + 1
        };
    }
    kinds.push((Span::new(markup_start, text.len()), TextKind::Prose));
    (script, kinds)
}

/// The offset after the `>` of the tag that starts at an offset. An attribute may hold a `>` too.
fn end_of_tag(text: &str, start: usize) -> usize {
    let mut is_quoted = false;
    let length = text[start..].bytes().position(|byte| {
        is_quoted ^= byte == b'"';
        byte == b'>' && !is_quoted
    });
    length.map_or(text.len(), |length| start + length + 1)
}

/// The offset of the brace that closes the one at an offset.
pub fn closing_brace(text: &str, start: usize) -> usize {
    let mut depth = 0;
    let length = text[start..].bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    });
    length.map_or(text.len(), |length| start + length)
}
