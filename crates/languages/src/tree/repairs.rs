//! Blanks out what a grammar is known to stumble on, for a second try at a file that it cannot
//! parse. Offsets stay as they are, and the lexer still finds the names in what was blanked.

use std::borrow::Cow;
use std::ops::Range;

use symtrail_facts::{Class, Depth, Language};

use crate::analysis_builder::{AnalysisBuilder, line_end, logical_line_end};
use crate::lexer::Lexer;

/// None if there is nothing to try.
pub fn repaired(text: &str, language: Language, lexer: &Lexer) -> Option<Vec<u8>> {
    let find = match language {
        Language::Python => breaks_in_brackets,
        Language::ObjectiveC => macros_and_other_arms,
        Language::TypeScript | Language::Tsx => return with_separated_signatures(text),
        _ => return None,
    };
    blanked(text, lexer, find)
}

fn blanked(
    text: &str,
    lexer: &Lexer,
    find: fn(&AnalysisBuilder<'_>) -> Vec<Range<usize>>,
) -> Option<Vec<u8>> {
    let mut builder = AnalysisBuilder::new(text, Depth::Index);
    lexer.scan(&mut builder, 0..text.len());
    let blanks = find(&builder);
    let mut bytes = (!blanks.is_empty()).then(|| text.as_bytes().to_vec())?;
    blanks.into_iter().for_each(|blank| bytes[blank].fill(b' '));
    Some(bytes)
}

/// TypeScript's grammar reads a generic call signature at the start of a line as type arguments of
/// the line before, unless a semicolon ends that. One is put into the indentation.
fn with_separated_signatures(text: &str) -> Option<Vec<u8>> {
    let (mut bytes, mut at, mut is_open) = (text.as_bytes().to_vec(), 0, true);
    for line in text.split_inclusive('\n') {
        let code = line.trim();
        if code.starts_with('<') && !is_open && line.starts_with([' ', '\t']) {
            bytes[at] = b';';
        }
        if !code.is_empty() && !code.starts_with(['/', '*']) {
            is_open = code.ends_with(['{', '(', ',', ';', ':', '=', '|', '&', '?'])
                || code.ends_with("=>");
        }
        at += line.len();
    }
    (bytes != text.as_bytes()).then_some(bytes)
}

/// A text without what a grammar misreads even though it reports no error. None if there is no such
/// thing. The grammar of C# skips the `#else` arms of conditionals, and that of Kotlin may take an
/// annotation at the top of a file for the start of an expression.
pub fn simplified(text: &str, language: Language, lexer: &Lexer) -> Option<Vec<u8>> {
    match language {
        Language::CSharp if text.contains("#if") => blanked(text, lexer, conditionals),
        Language::Kotlin if text.contains("\n@") => blanked(text, lexer, top_annotations),
        _ => None,
    }
}

/// Blanks the `const` of Rust's constant traits, which its standard library uses and the grammar lacks.
pub fn without_const_traits(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for at in memchr::memmem::find_iter(text.as_bytes(), "const") {
        let (before, after) = (&text[..at], &text[at + "const".len()..]);
        let end = at + "const".len();
        let starts_item = [" trait ", " unsafe trait ", " impl ", " impl<", " unsafe impl"]
            .iter()
            .any(|it| after.starts_with(it));
        let is_impl = || {
            before[before.floor_char_boundary(at.saturating_sub(200))..]
                .rsplit('\n')
                .next()
                .is_some_and(|line| line.contains("impl<"))
        };
        if before.ends_with('[') && after.starts_with("] ") {
            bytes[at - 1..=end].fill(b' ');
        } else if before.ends_with('~') {
            bytes[at - 1..end].fill(b' ');
        } else if starts_item
            || before.ends_with("impl ")
            || (before.ends_with("> ") && after.starts_with(' ') && is_impl())
        {
            bytes[at..end].fill(b' ');
        }
    }
    bytes
}

fn top_annotations(builder: &AnalysisBuilder<'_>) -> Vec<Range<usize>> {
    let text = builder.text;
    let starts = code(builder).filter(|&(at, byte)| byte == b'@' && text[..at].ends_with('\n'));
    let is_whole = |line: &str| {
        line.ends_with(')')
            && line.matches('(').count() == 1
            && !line.contains(" fun ")
            && !line.contains(" class ")
    };
    starts.map(|(at, _)| at..line_end(text, at)).filter(|it| is_whole(&text[it.clone()])).collect()
}

/// Shows Objective-C's `typedef NS_ENUM(NSInteger, State) {` to the parser as `enum State {`.
pub fn with_plain_enums<'a>(
    mut bytes: Cow<'a, [u8]>,
    text: &str,
    language: Language,
) -> Cow<'a, [u8]> {
    if language != Language::ObjectiveC {
        return bytes;
    }
    for (start, keyword) in text.match_indices("typedef") {
        let line = &text[start + keyword.len()..line_end(text, start)];
        let Some((head, _)) = line.split_once(')') else { continue };
        let Some(((name, _), comma)) = head.split_once('(').zip(head.rfind(',')) else { continue };
        let name = name.trim();
        if (name.ends_with("_ENUM") || name.ends_with("_OPTIONS")) && !name.contains(' ') {
            let (bytes, from) = (bytes.to_mut(), start + keyword.len());
            bytes[start..=from + comma].fill(b' ');
            bytes[start..from].copy_from_slice(b"enum   ");
            bytes[from + head.len()] = b' ';
        }
    }
    bytes
}

/// The bytes outside comments and strings, with their offsets.
pub fn code<'s>(builder: &'s AnalysisBuilder<'_>) -> impl Iterator<Item = (usize, u8)> + 's {
    let mut tokens = builder.analysis.tokens.iter().peekable();
    builder.text.bytes().enumerate().filter(move |&(at, _)| {
        while tokens.next_if(|token| token.span.end as usize <= at).is_some() {}
        tokens.peek().is_none_or(|token| !token.span.contains(at as u32))
    })
}

/// Python ignores indentation inside brackets, which its grammar does not always do.
fn breaks_in_brackets(builder: &AnalysisBuilder<'_>) -> Vec<Range<usize>> {
    let (mut depth, mut next, mut blanks) = (0_usize, 0, Vec::new());
    for (at, byte) in code(builder) {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            // A comment, or a backslash, needs its line end.
            b'\n' if depth > 0 && at == next && !builder.text[..at].ends_with('\\') => {
                blanks.push(at..at + 1);
            }
            _ => {}
        }
        next = at + 1;
    }
    // After a bracket that is never closed, the rest of the file would become one line.
    if depth == 0 { blanks } else { Vec::new() }
}

fn macros_and_other_arms(builder: &AnalysisBuilder<'_>) -> Vec<Range<usize>> {
    let mut blanks = conditionals(builder);
    let is_capitals = |word: &str| word.contains('_') && !word.contains(char::is_lowercase);
    let mut strings =
        builder.analysis.tokens.iter().filter(|it| it.class == Class::String).peekable();
    for index in 0..builder.count() {
        let (span, after) = (builder.span(index), builder.after(index));
        let before = builder.before(index).len() as u32;
        while strings.next_if(|string| string.span.end < before).is_some() {}
        let continues = |end: u32| end == span.start || (end == before && after.starts_with('"'));
        if strings.peek().is_some_and(|string| continues(string.span.end)) {
            // A part of a string, such as `PRIu64`.

            blanks.push(span.range());
        } else if builder.starts_line(index) && is_capitals(builder.word(index)) {
            let end = line_end(builder.text, span.end as usize);
            let rest = builder.text[span.end as usize..end].trim();
            let is_statement = rest.starts_with('(')
                && rest.ends_with(')')
                && rest.matches('(').count() == rest.matches(')').count();
            // An attribute stands before a type and a name; a type, only before a name.
            let words = rest.split(['=', ';', '(', ',', '[']).next().unwrap_or_default();
            let is_attribute = rest.starts_with(|c: char| c.is_alphabetic() || c == '@')
                && (words.split([' ', '\t', '*']).filter(|it| !it.is_empty()).count() > 1
                    || words == rest);
            if is_statement {
                blanks.push(span.start as usize..end);
            } else if rest.is_empty() || is_attribute {
                blanks.push(span.range());
            }
        }
    }
    blanks
}

/// The lines of conditionals. Their arms are read one after the other, unless they open or close
/// braces: then only the first is.
fn conditionals(builder: &AnalysisBuilder<'_>) -> Vec<Range<usize>> {
    let text = builder.text;
    let (mut blanks, mut braces) = (Vec::new(), 0_isize);
    // For each open conditional: the depth of braces at its start, and where and at
    // which depth its first arm ends, if the others are blanked.
    let mut open: Vec<(isize, Option<(usize, isize)>)> = Vec::new();
    for (at, byte) in code(builder) {
        braces += isize::from(byte == b'{') - isize::from(byte == b'}');
        if byte != b'#' || !(at == 0 || text[..at].trim_end_matches([' ', '\t']).ends_with('\n')) {
            continue;
        }
        let end = logical_line_end(text, at);
        let word = text[at + 1..end].trim_start();
        if word.starts_with("if") {
            open.push((braces, None));
        } else if word.starts_with("el") {
            if let Some((_, rest @ None)) = open.last_mut().filter(|(start, _)| *start != braces) {
                *rest = Some((at, braces));
            }
        } else if !word.starts_with("endif") {
            continue;
        } else if let Some((_, Some((start, after_first)))) = open.pop() {
            blanks.push(start..at);
            braces = after_first;
        }
        // A comment that starts on the line may go on below it.
        blanks.push(at..text[at..end].find("/*").map_or(end, |comment| at + comment));
    }
    blanks
}
