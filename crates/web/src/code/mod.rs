//! Turns an opened file into lines of HTML.
//!
//! Invariant: the text of a line's markup is the line itself, byte for byte, so that a script can
//! tell the column of a name.

mod cache;
mod coloured;
mod names;
mod parts;
mod scopes;
mod writer;

use std::fmt::{self, Display};
use std::ops::RangeInclusive;

pub use cache::listing;
pub use coloured::Coloured;
pub use names::kind_class;
pub use parts::parts;
pub use scopes::{Entry, outline_links};
use symtrail_engine::{Opened, Text};
use symtrail_facts::Analysis;

use crate::links::Links;

/// Browsers lay out only the blocks in view. `code.css` has the height of this many lines.
const BLOCK_LINES: usize = 200;

/// Some lines of a file, with their outline.
pub struct Listing {
    first_line: u32,
    /// For each line, the attributes of its element and the markup of its text.
    lines: Vec<(String, String)>,
    pub outline: Vec<Entry>,
}

impl Listing {
    fn new(opened: &Opened, links: Links, lines: RangeInclusive<u32>) -> Listing {
        let (outline, mut scopes) = scopes::find(opened, &lines);
        let first_line = *lines.start();
        let texts = writer::write(opened, links, lines).into_iter().zip(first_line..);
        let lines = texts.map(|(mut html, number)| {
            let Some(scope) = scopes.remove(&number) else { return (String::new(), html) };
            (scope.write(&mut html), html)
        });
        Listing { first_line, lines: lines.collect(), outline }
    }

    /// Of a text that no snapshot holds, so that each name can only lead to a search.
    pub fn unresolved(
        text: &Text,
        analysis: &Analysis,
        links: Links,
        raw: &str,
        lines: RangeInclusive<u32>,
    ) -> Listing {
        let first_line = *lines.start();
        let lines = writer::write_unresolved(text, analysis, links, raw, lines).into_iter();
        Listing {
            first_line,
            lines: lines.map(|html| (String::new(), html)).collect(),
            outline: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// The contents of a `pre`. A gutter has markup for each line of the whole file, or is empty.
    pub fn html<'a>(&'a self, gutter: &'a [String]) -> impl Display {
        fmt::from_fn(move |f| {
            let mut number = self.first_line;
            for block in self.lines.chunks(BLOCK_LINES) {
                let class = if block.len() == BLOCK_LINES { "block full" } else { "block" };
                write!(f, "<span class=\"{class}\">")?;
                for (attributes, text) in block {
                    let aside = gutter.get(number as usize - 1).map_or("", String::as_str);
                    let n = number.to_string();
                    writeln!(
                        f,
                        "<span id=\"{n}\"{attributes}>\
                         <a class=\"l\" name=\"{n}\" href=\"#{n}\">{n}</a>{aside}{text}"
                    )?;
                    f.write_str("</span>")?;
                    number += 1;
                }
                f.write_str("</span>")?;
            }
            Ok(())
        })
    }
}
