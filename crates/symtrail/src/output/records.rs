//! Lays out result records.

use std::io;
use std::ops::Range;

use symtrail_engine::Record;

use super::styles::{FAINT, GUESS, MATCH, NUMBER, PATH, PLAIN, SCOPE};
use super::{Layout, Output};

/// The level of the headings that name files. Those above it are for the commands.
pub(super) const FILE_LEVEL: usize = 2;
/// How many bytes of a line a terminal gets.
const WIDTH: usize = 240;

impl Output {
    /// On a terminal, a row under its file's heading; else `path:line:column:text`.
    pub fn record(&mut self, record: &Record) -> io::Result<()> {
        self.marked_record(record, &Vec::from_iter(name_range(record)), &[])
    }

    /// With the ranges of its text to highlight, and further remarks for a terminal.
    pub fn marked_record(
        &mut self,
        record: &Record,
        marks: &[Range<usize>],
        remarks: &[String],
    ) -> io::Result<()> {
        if self.layout != Layout::Terminal {
            self.place(record)?;
            self.put(PLAIN, ":")?;
            self.highlighted(record.text.as_deref().unwrap_or_default(), marks, 0..usize::MAX)?;
            return self.end_line();
        }
        self.heading(FILE_LEVEL, PATH, &self.label(&record.project, &record.path))?;
        self.put(NUMBER, &format!("{:>6}  ", record.line))?;
        self.annotated(record, marks, remarks)
    }

    /// A row of a tree, which names its own file. In a pipe it is an ordinary line.
    pub fn nested_record(
        &mut self,
        record: &Record,
        depth: u32,
        remarks: &[String],
    ) -> io::Result<()> {
        if self.layout != Layout::Terminal {
            return self.record(record);
        }
        self.put(FAINT, &"│ ".repeat(depth.saturating_sub(1) as usize))?;
        self.place(record)?;
        self.put(PLAIN, "  ")?;
        self.annotated(record, &Vec::from_iter(name_range(record)), remarks)
    }

    /// `path:line:column`
    pub fn place(&mut self, record: &Record) -> io::Result<()> {
        self.put(PATH, &self.label(&record.project, &record.path))?;
        self.put(PLAIN, ":")?;
        self.put(NUMBER, &record.line.to_string())?;
        self.put(PLAIN, &format!(":{}", record.column))
    }

    /// The text around its first mark, then what is known of the place.
    fn annotated(
        &mut self,
        record: &Record,
        marks: &[Range<usize>],
        remarks: &[String],
    ) -> io::Result<()> {
        let text = record.text.as_deref().unwrap_or_default().trim_end();
        let (indent, first) =
            (text.len() - text.trim_start().len(), marks.first().map_or(0, |it| it.start));
        let start = if first < indent + WIDTH / 2 { indent } else { first - WIDTH / 4 };
        self.put(FAINT, if start > indent { "…" } else { "" })?;
        self.highlighted(text, marks, start..start + WIDTH)?;
        self.put(FAINT, if text.len() > start + WIDTH { "…" } else { "" })?;
        if let Some(scope) = &record.scope {
            self.put(SCOPE, &format!("  in {scope}()"))?;
        }
        if let Some(named) = &record.named {
            let cases =
                (!named.cases.is_empty()).then(|| format!("case {}", abridged(&named.cases)));
            let condition = named.condition.as_ref().map(|condition| format!("#if {condition}"));
            cases
                .iter()
                .chain(&condition)
                .try_for_each(|it| self.put(FAINT, &format!("  {it}")))?;
            if named.possible
                || (named.symbol.is_some() && !named.certain && named.alternatives.is_empty())
            {
                self.put(GUESS, "  guess")?;
            }
        }
        remarks.iter().try_for_each(|remark| self.put(FAINT, &format!("  {remark}")))?;
        self.end_line()
    }

    /// The part of a text that lies in a window. The marks are in order.
    pub fn highlighted(
        &mut self,
        text: &str,
        marks: &[Range<usize>],
        window: Range<usize>,
    ) -> io::Result<()> {
        let (mut at, end) =
            (text.floor_char_boundary(window.start), text.floor_char_boundary(window.end));
        for mark in marks {
            let start = text.floor_char_boundary(mark.start).clamp(at, end);
            self.put(PLAIN, &text[at..start])?;
            at = text.floor_char_boundary(mark.end).clamp(start, end);
            self.put(MATCH, &text[start..at])?;
        }
        self.put(PLAIN, &text[at..end])
    }
}

/// For a name that a macro makes, the word that stands for it.
fn name_range(record: &Record) -> Option<Range<usize>> {
    let (start, name) = (record.column.checked_sub(1)? as usize, &record.named.as_ref()?.name);
    let rest = record.text.as_ref()?.get(start..)?;
    let length = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
    Some(start..start + if rest.starts_with(name) { name.len() } else { length })
}

fn abridged(labels: &[String]) -> String {
    match labels {
        [first, _, _, _, ..] => format!("{first} and {} more", labels.len() - 1),
        _ => labels.join(", "),
    }
}
