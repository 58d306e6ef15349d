//! Merges a file's tokens, names and includes into the markup of each line.

use std::fmt::Write;
use std::ops::RangeInclusive;

use itertools::Itertools;
use symtrail_engine::{Meaning, Opened, Text};
use symtrail_facts::text::Span;
use symtrail_facts::{Analysis, Class, Program};

use super::names::{Names, kind_class};
use crate::html::{escaped, grouped, push_text};
use crate::links::Links;
use crate::params::Params;

/// The rest of a longer line, as in a minified file, is left to the raw file.
const LONGEST_LINE: usize = 20_000;

enum Piece<N> {
    Token(Class),
    Name(N),
    /// The path of an include, with the escaped URL of its file.
    Include(String),
}

pub fn write(opened: &Opened, links: Links, lines: RangeInclusive<u32>) -> Vec<String> {
    let (raw, mut names) = (links.to("raw", opened.file.path()), Names::new(opened, links));
    let pieces = |shown: &[Span]| pieces(opened, links, shown);
    merge(&opened.text, &raw, lines, pieces, |html, meaning| names.write(html, meaning))
}

pub fn write_unresolved(
    text: &Text,
    analysis: &Analysis,
    links: Links,
    raw: &str,
    lines: RangeInclusive<u32>,
) -> Vec<String> {
    let tokens = analysis.tokens.iter().map(|token| (token.span, Piece::Token(token.class)));
    let names = analysis.occurrences.iter().map(|it| (it.span, Piece::Name(it)));
    let pieces = |_: &[Span]| tokens.chain(names).sorted_by_key(|(span, _)| span.start).collect();
    merge(text, raw, lines, pieces, |html, occurrence| {
        let (name, class) = (occurrence.span.of(text), kind_class(occurrence.kind));
        let href = escaped(&links.asking("s", Params::default().and("defs", name)));
        let _ = write!(html, "<a class=\"{class} u\" href=\"{href}\">{}</a>", escaped(name));
    })
}

/// `raw` is the URL of the whole file.
fn merge<N>(
    text: &Text,
    raw: &str,
    lines: RangeInclusive<u32>,
    pieces: impl FnOnce(&[Span]) -> Vec<(Span, Piece<N>)>,
    mut write_name: impl FnMut(&mut String, &N),
) -> Vec<String> {
    let (text, index) = (&**text, text.line_index());
    let whole = lines.filter_map(|number| index.line(number));
    let cut = |line: Span| text.floor_char_boundary(line.start as usize + LONGEST_LINE) as u32;
    let (shown, ends): (Vec<Span>, Vec<u32>) =
        whole.map(|line| (Span { end: line.end.min(cut(line)), ..line }, line.end)).unzip();
    let pieces = pieces(&shown);
    let mut rest = &pieces[..];
    let write_line = |(line, end): (&Span, u32)| {
        let (mut html, mut done) = (String::new(), line.start);
        while rest.first().is_some_and(|(span, _)| span.end <= line.start) {
            rest = &rest[1..];
        }
        for (span, piece) in rest.iter().take_while(|(span, _)| span.start < line.end) {
            let part = Span { start: span.start.max(line.start), end: span.end.min(line.end) };
            let Some(source) = text.get(part.range()).filter(|_| part.start >= done) else {
                continue;
            };
            push_text(&mut html, &text[done as usize..part.start as usize]);
            match piece {
                Piece::Name(meaning) if part == *span => write_name(&mut html, meaning),
                Piece::Name(_) => push_text(&mut html, source),
                Piece::Token(class) => token(&mut html, *class, source),
                Piece::Include(href) => {
                    let _ = write!(html, "<a class=\"q\" href=\"{href}\">{}</a>", escaped(source));
                }
            }
            done = part.end;
        }
        push_text(&mut html, &text[done as usize..line.end as usize]);
        if end > line.end {
            let left = grouped((end - line.end).into());
            let _ =
                write!(html, "<a class=\"cut\" href=\"{}\">… {left} more bytes</a>", escaped(raw));
        }
        html
    };
    shown.iter().zip(ends).map(write_line).collect()
}

/// What touches the shown spans, in order of start. Only the names in them are resolved.
fn pieces(opened: &Opened, links: Links, shown: &[Span]) -> Vec<(Span, Piece<Meaning>)> {
    let (analysis, snapshot) = (&opened.analysis, opened.file.snapshot);
    let is_shown = |span: Span| {
        let next = shown.partition_point(|line| line.end <= span.start);
        shown.get(next).is_some_and(|line| line.start < span.end)
    };
    let mut pieces = Vec::new();
    for token in analysis.tokens.iter().filter(|token| is_shown(token.span)) {
        let next = analysis.imports.partition_point(|import| import.span.start < token.span.start);
        let import = analysis.imports.get(next).filter(|it| token.span.contains(it.span.start));
        let piece = match import.and_then(|import| opened.file.imported(import)) {
            Some(file) => {
                let holder = snapshot.holder_of(file);
                let links = if holder.project == snapshot.project {
                    links
                } else {
                    Links::new(links.base, holder)
                };
                Piece::Include(escaped(&links.file(&holder.file(file).path)))
            }
            None => Piece::Token(token.class),
        };
        pieces.push((token.span, piece));
    }
    let span_of = |index: usize| analysis.occurrences[index].span;
    let indexes: Vec<_> =
        (0..analysis.occurrences.len()).filter(|&it| is_shown(span_of(it))).collect();
    let meanings = opened.resolve(&indexes).into_iter();
    pieces.extend(meanings.map(|meaning| (span_of(meaning.index), Piece::Name(meaning))));
    pieces.sort_by_key(|(span, _)| span.start);
    pieces
}

pub(super) fn token(html: &mut String, class: Class, mut source: &str) {
    html.push_str(match class {
        Class::Comment => "<span class=\"c\">",
        Class::String => "<span class=\"q\">",
        Class::Keyword => "<span class=\"k\">",
        Class::Number => "<span class=\"n\">",
        Class::Directive => "<span class=\"m\">",
    });
    while let Some((before, url, after)) = split_at_url(source).filter(|_| class == Class::Comment)
    {
        push_text(html, before);
        let _ =
            write!(html, "<a class=\"url\" href=\"{0}\" rel=\"noreferrer\">{0}</a>", escaped(url));
        source = after;
    }
    push_text(html, source);
    html.push_str("</span>");
}

fn split_at_url(text: &str) -> Option<(&str, &str, &str)> {
    let is_url = |at: &usize| ["http://", "https://"].iter().any(|it| text[*at..].starts_with(it));
    let start = memchr::memchr_iter(b'h', text.as_bytes()).find(is_url)?;
    let url = text[start..].split(|it: char| it.is_whitespace() || "<>\"'`".contains(it)).next()?;
    let url = url.trim_end_matches(['.', ',', ';', ':', ')', ']', '*']);
    Some((&text[..start], url, &text[start + url.len()..]))
}
