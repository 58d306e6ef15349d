//! Lays out matching lines and files.

use std::io;
use std::ops::Range;

use symtrail_engine::search::{FileMatch, Line};

use super::styles::{FAINT, NUMBER, PATH, PLAIN};
use super::{Layout, Output};

/// What comes before a line's text in a pipe.
#[derive(Clone, Copy)]
pub struct Prefix {
    pub path: bool,
    pub line: bool,
    pub column: bool,
}

impl Output {
    /// As JSON, as a row under its file's heading, or as `path:line:column:text`.
    pub fn matching_line(&mut self, line: &Line, has_context: bool) -> io::Result<()> {
        match self.layout {
            Layout::Json => self.json(line),
            Layout::Pipe => self.prefixed_line(
                line,
                Prefix { path: true, line: true, column: true },
                has_context,
            ),
            Layout::Terminal if has_context || line.context => self.line_in_context(line),
            Layout::Terminal => {
                let remarks = Vec::from_iter(line.defines.map(|kind| kind.to_string()));
                self.marked_record(&line.record, &ranges(line), &remarks)
            }
        }
    }

    /// It keeps its indentation, so that neighbouring lines read as they do in the file.
    fn line_in_context(&mut self, line: &Line) -> io::Result<()> {
        let record = &line.record;
        if self.move_to(line) == Some(true) {
            self.line(FAINT, &format!("{:>6}", "…"))?;
        }
        self.heading(super::records::FILE_LEVEL, PATH, &self.label(&record.project, &record.path))?;
        self.put(if line.context { FAINT } else { NUMBER }, &format!("{:>6}  ", record.line))?;
        self.whole_text(line)?;
        self.end_line()
    }

    /// As ripgrep prints it in a pipe.
    pub fn prefixed_line(
        &mut self,
        line: &Line,
        prefix: Prefix,
        has_context: bool,
    ) -> io::Result<()> {
        if has_context && self.move_to(line).is_some() {
            self.line(FAINT, "--")?;
        }
        self.prefix(line, line.record.column, prefix)?;
        self.whole_text(line)?;
        self.end_line()
    }

    /// Where lines are left out since the last one, says whether that was in the same file.
    fn move_to(&mut self, line: &Line) -> Option<bool> {
        let record = &line.record;
        let file = format!("{}/{}", record.project, record.path);
        let (last_file, last) = self.last_line.replace((file.clone(), record.line))?;
        (last_file != file || last + 1 != record.line).then_some(last_file == file)
    }

    pub fn prefix(&mut self, line: &Line, column: u32, prefix: Prefix) -> io::Result<()> {
        let is_context = line.context && line.ranges.is_empty();
        let (record, mark) = (&line.record, if is_context { "-" } else { ":" });
        if prefix.path {
            self.put(PATH, &self.label(&record.project, &record.path))?;
            self.put(PLAIN, mark)?;
        }
        let numbers =
            [(prefix.line, NUMBER, record.line), (prefix.column && !is_context, PLAIN, column)];
        for (_, style, number) in numbers.into_iter().filter(|it| it.0) {
            self.put(style, &number.to_string())?;
            self.put(PLAIN, mark)?;
        }
        Ok(())
    }

    /// A line's text, with its matches highlighted.
    pub fn whole_text(&mut self, line: &Line) -> io::Result<()> {
        let text = line.record.text.as_deref().unwrap_or_default();
        match self.is_coloured {
            true => self.highlighted(text, &ranges(line), 0..usize::MAX),
            false => self.put(PLAIN, text),
        }
    }

    /// Its path, and if asked the number of its matching lines.
    pub fn file(&mut self, found: &FileMatch, counts: bool) -> io::Result<()> {
        if self.layout == Layout::Json {
            return self.json(found);
        }
        self.put(PATH, &self.label(&found.project, &found.path))?;
        if counts {
            self.put(PLAIN, &format!(":{}", found.matching_lines.unwrap_or_default()))?;
        }
        self.end_line()
    }
}

fn ranges(line: &Line) -> Vec<Range<usize>> {
    line.ranges.iter().map(|&[start, end]| start as usize..end as usize).collect()
}
