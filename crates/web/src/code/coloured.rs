//! Colours any stretch of a text that no snapshot holds, such as one side of a difference.

use std::fmt::Write;
use std::ops::Range;

use itertools::Itertools;
use symtrail_engine::Text;
use symtrail_facts::text::Span;
use symtrail_facts::{Class, Kind};

use super::kind_class;
use super::writer::token;
use crate::html::{escaped, push_text};
use crate::links::Links;
use crate::params::Params;

enum Piece {
    Token(Class),
    Name(Option<Kind>),
}

pub struct Coloured<'a> {
    text: Text,
    /// In order, without overlaps.
    pieces: Vec<(Span, Piece)>,
    links: Links<'a>,
}

impl<'a> Coloured<'a> {
    /// Returns `None` for a binary file.
    pub fn new(path: &str, bytes: &[u8], links: Links<'a>) -> Option<Coloured<'a>> {
        let (text, analysis) = symtrail_engine::history::analysed(path, bytes)?;
        let tokens = analysis.tokens.iter().map(|token| (token.span, Piece::Token(token.class)));
        // No definition of a local is indexed, so a link would lead nowhere.
        let names = analysis.occurrences.iter().filter(|it| !it.kind.is_some_and(Kind::is_local));
        let names = names.map(|it| (it.span, Piece::Name(it.kind)));
        let mut pieces = tokens.chain(names).sorted_by_key(|(span, _)| span.start).collect_vec();
        pieces.dedup_by(|later, earlier| later.0.start < earlier.0.end);
        Some(Coloured { text, pieces, links })
    }

    /// Appends some bytes of a line. Each name links to a search for its definition.
    pub fn write(&self, html: &mut String, line: u32, columns: Range<usize>) {
        let (text, start) =
            (&*self.text, self.text.line_index().line(line).unwrap_or_default().start);
        let (mut done, end) = (start + columns.start as u32, start + columns.end as u32);
        let between =
            |start: u32, end: u32| text.get(start as usize..end as usize).unwrap_or_default();
        let first = self.pieces.partition_point(|(span, _)| span.end <= done);
        for (span, piece) in self.pieces[first..].iter().take_while(|(span, _)| span.start < end) {
            let part = Span { start: span.start.max(done), end: span.end.min(end) };
            push_text(html, between(done, part.start));
            let source = between(part.start, part.end);
            match piece {
                Piece::Token(class) => token(html, *class, source),
                Piece::Name(kind) => {
                    let href = self.links.asking("s", Params::default().and("defs", span.of(text)));
                    let (class, href, name) = (kind_class(*kind), escaped(&href), escaped(source));
                    let _ = write!(
                        html,
                        "<a class=\"{class}\" tabindex=\"-1\" href=\"{href}\">{name}</a>"
                    );
                }
            }
            done = part.end;
        }
        push_text(html, between(done, end));
    }
}
