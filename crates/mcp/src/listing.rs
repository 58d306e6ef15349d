//! Fits an answer into a budget of bytes, and goes on from a cursor.
//!
//! The engine may order items within a page, so pages are always asked for whole. A cursor is the
//! offset of a page and the number of its rows that have been given.

use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::str::FromStr;

use symtrail_client::Result;
use symtrail_engine::search::Diagnose;
use symtrail_engine::status::Projects;
use symtrail_engine::{Coverage, Page, Question, Summary};

use crate::query_client::QueryClient;

pub const DEFAULT_BYTES: usize = 8_000;
pub const ALLOWED_BYTES: RangeInclusive<usize> = 1_000..=100_000;
/// Of the budget, what is held back for the last line, and at most spent on notes.
const LAST_LINE: usize = 120;
const NOTES: usize = 300;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Cursor {
    offset: usize,
    rows: usize,
}

impl FromStr for Cursor {
    type Err = String;

    fn from_str(text: &str) -> Result<Cursor, String> {
        let parse = |(offset, rows): (&str, &str)| {
            Some(Cursor { offset: offset.parse::<u32>().ok()? as usize, rows: rows.parse().ok()? })
        };
        text.split_once('+')
            .and_then(parse)
            .ok_or_else(|| format!("{text:?} is not a cursor that an answer gave"))
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}+{}", self.offset, self.rows)
    }
}

/// Rows that follow each other under one heading share it.
pub struct Row {
    pub heading: String,
    pub text: String,
}

pub struct Listing<'a> {
    pub client: &'a QueryClient<'a>,
    cursor: Cursor,
    max_bytes: usize,
    /// If one project is in scope, its name.
    only_project: Option<String>,
}

impl<'a> Listing<'a> {
    pub fn new(
        client: &'a QueryClient<'a>,
        cursor: Cursor,
        max_bytes: usize,
    ) -> Result<Listing<'a>> {
        let projects = client.collect(&Projects {})?.0;
        let only_project =
            projects.first().filter(|_| projects.len() == 1).map(|it| it.project.clone());
        Ok(Listing { client, cursor, max_bytes, only_project })
    }

    /// As the next call would have to write it.
    pub fn path(&self, project: &str, path: &str) -> String {
        if self.only_project.as_deref() == Some(project) {
            path.to_owned()
        } else {
            format!("{project}/{path}")
        }
    }

    pub fn row(&self, record: &symtrail_engine::Record, text: String) -> Row {
        Row { heading: self.path(&record.project, &record.path), text }
    }

    /// `unit` is what the question counts, in the plural.
    pub fn answer<Q: Question, R: IntoIterator<Item = Row>>(
        &self,
        pages: (usize, &str),
        question: impl Fn(Page) -> Q,
        rows_of: impl Fn(Q::Item) -> R,
    ) -> Result<String> {
        self.range(0..usize::MAX, pages, question, rows_of)
    }

    /// The same, for only some of the question's items.
    pub fn range<Q: Question, R: IntoIterator<Item = Row>>(
        &self,
        wanted: Range<usize>,
        (page_size, unit): (usize, &str),
        question: impl Fn(Page) -> Q,
        rows_of: impl Fn(Q::Item) -> R,
    ) -> Result<String> {
        let (mut text, mut heading, mut cursor) = (String::new(), String::new(), self.cursor);
        loop {
            let offset = wanted.start + cursor.offset;
            let page =
                Page { offset, limit: Some(page_size.min(wanted.end.saturating_sub(offset))) };
            let question = question(page);
            let (items, summary) = self.client.collect(&question)?;
            let notes: String = summary.notes.iter().map(|note| for_agents(note)).collect();
            let (notes, is_whole_page) = (within(&notes, NOTES), items.len() == page_size);
            let room = self.max_bytes - LAST_LINE - notes.len();
            let finish = |text: String, last: String| {
                // A later page's notes may be longer than the room that was left for them.
                let notes = if text.len() <= room { &*notes } else { "" };
                Ok(format!("{text}{notes}{last}").trim_end().to_owned())
            };
            for row in items.into_iter().flat_map(&rows_of).skip(cursor.rows) {
                let mut lines = row.text + "\n";
                if row.heading != heading {
                    heading = row.heading;
                    lines = format!("{}\n{lines}", heading.replace('\n', "\\n"));
                }
                if !text.is_empty() && text.len() + lines.len() > room {
                    return finish(text, more(&summary, unit, cursor));
                }
                text += &within(&lines, room);
                cursor.rows += 1;
            }
            match summary.coverage {
                Coverage::Capped if page.end() >= wanted.end => return finish(text, String::new()),
                Coverage::Capped if is_whole_page => {
                    cursor = Cursor { offset: cursor.offset + page_size, rows: 0 }
                }
                Coverage::Complete if text.is_empty() => {
                    return finish(text, self.nothing_found(&question));
                }
                Coverage::Complete => return finish(text, String::new()),
                Coverage::Capped => {
                    return finish(text, "A limit cut the answer; narrow the question.".into());
                }
                Coverage::TimedOut => {
                    return finish(text, "The time ran out; narrow the question.".into());
                }
            }
        }
    }

    /// Tells an unknown name from one that has, say, no callers.
    fn nothing_found(&self, question: &impl Question) -> String {
        let diagnose = Diagnose::of(question).filter(|_| self.cursor == Cursor::default());
        let reason = diagnose.and_then(|it| self.client.collect(&it).ok()?.0.pop());
        reason.map_or("Nothing found.".into(), |it| {
            within(&format!("Nothing found: {}.", it.text), NOTES)
        })
    }
}

/// A note that names a command of the command line names the tool instead.
fn for_agents(note: &str) -> String {
    format!(
        "Note: {}\n",
        note.replace("see its assignments", "call `hierarchy` with the relation `assigned`")
    )
}

fn more(summary: &Summary, unit: &str, cursor: Cursor) -> String {
    let total = match summary.total {
        Some(total) if summary.total_is_exact => format!(" ({total} {unit} in all)"),
        Some(total) => format!(" (up to {total} {unit} in all)"),
        None => String::new(),
    };
    format!("There is more{total}: call again with cursor \"{cursor}\".")
}

/// Some lines, cut to at most a number of bytes.
fn within(lines: &str, bytes: usize) -> String {
    const CUT: &str = "…\n";
    if lines.len() <= bytes {
        return lines.to_owned();
    }
    format!("{}{CUT}", &lines[..lines.floor_char_boundary(bytes - CUT.len())])
}
