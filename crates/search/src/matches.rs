//! Matching lines and files, as searches of every kind give them.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use symtrail_api::Record;
use symtrail_facts::text::{LineIndex, Position, Span};
use symtrail_facts::{Function, Kind, function_at};
use symtrail_snapshot::File;
use utoipa::ToSchema;

/// A line with matches, whose record is that of the first, or a line that is shown beside one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Line {
    #[serde(flatten)]
    pub record: Record,
    /// The start and the end of each match in the text, in bytes from 0, in order.
    #[serde(default)]
    #[schema(value_type = Vec<Vec<u32>>)]
    pub ranges: Vec<[u32; 2]>,
    /// No match starts here. It has ranges if one goes on from an earlier line.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub context: bool,
    /// The kind of the matched symbol, where the line defines it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub defines: Option<Kind>,
    /// The line of the name of the function around it. Grep leaves it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope_line: Option<u32>,
    /// In a search of several revisions, all that have this version of the file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub revs: Vec<String>,
}

/// A file that matches.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct FileMatch {
    pub project: String,
    /// Absent for the project's default revision.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rev: Option<String>,
    /// In a search of several revisions, all that have this version of the file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub revs: Vec<String>,
    /// Relative to the project's root.
    pub path: String,
    /// As `lang:` takes it.
    pub language: String,
    /// In seconds since 1970.
    pub modified: i64,
    /// How many lines match, shown or not. Absent if none were asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matching_lines: Option<u32>,
    /// There are none where only its path, language or history matches.
    #[serde(default)]
    pub lines: Vec<Line>,
    /// The newest of the commits that `hist:` and its filters select it for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commits: Vec<symtrail_api::CommitRecord>,
}

impl FileMatch {
    pub(crate) fn of(file: &File) -> symtrail_api::Result<FileMatch> {
        Ok(FileMatch {
            project: file.snapshot.project.clone(),
            rev: file.snapshot.rev().map(str::to_owned),
            path: file.path().to_owned(),
            language: crate::file_filters::language_of(file)?.name().to_owned(),
            modified: file.header.modified,
            ..FileMatch::default()
        })
    }
}

/// Some whole lines of a file's text. Spans count from its start.
pub(crate) struct Passage<'a> {
    pub file: &'a File<'a>,
    pub functions: &'a [Function],
    pub text: &'a str,
    pub index: &'a LineIndex,
    /// How many bytes and lines of the file come before it.
    pub bytes_before: u32,
    pub lines_before: u32,
}

/// Which lines are shown beside those on which matches start.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct ContextLines {
    pub before: u32,
    pub after: u32,
    /// Those that a match goes on over.
    pub whole_matches: bool,
}

impl Passage<'_> {
    /// Shows the matches, which are in order, that start on the lines that `is_shown` holds for.
    pub fn lines(
        &self,
        matches: &[Span],
        is_shown: impl Fn(u32) -> bool,
        around: ContextLines,
    ) -> Vec<Line> {
        let number = |offset| self.index.position(offset).line;
        let mut lines = Vec::new();
        let (mut next, mut rest, mut reach) = (1, matches, 0);
        for span in matches {
            let first = number(span.start);
            if !is_shown(first) {
                continue;
            }
            let last = match around.whole_matches {
                true => number(span.end.saturating_sub(1)).max(first),
                false => first,
            };
            let last = last.saturating_add(around.after).min(self.index.count());
            for number in first.saturating_sub(around.before).max(next)..=last {
                let extent = self.index.line(number).unwrap_or_default();
                let mut take = |end: u32| {
                    let taken = rest.partition_point(|it| it.start < end);
                    rest.split_off(..taken).unwrap_or_default()
                };
                reach = take(extent.start).iter().fold(reach, |reach, it| reach.max(it.end));
                let own = take(extent.end + 1);
                lines.push(self.line(number, extent, reach, own));
                reach = own.iter().fold(reach, |reach, it| reach.max(it.end));
                next = number + 1;
            }
        }
        lines
    }

    /// `reach` is how far the matches of earlier lines go.
    fn line(&self, number: u32, extent: Span, reach: u32, own: &[Span]) -> Line {
        let continued = (reach > extent.start).then_some(Span { start: extent.start, end: reach });
        let ranges = (continued.iter().chain(own))
            .map(|it| [it.start - extent.start, it.end.min(extent.end) - extent.start])
            .coalesce(|a, b| if b[0] < a[1] { Ok([a[0], a[1].max(b[1])]) } else { Err((a, b)) });
        let start = own.first().map_or(extent.start, |it| it.start);
        let position =
            Position { line: self.lines_before + number, column: start - extent.start + 1 };
        let function = function_at(self.functions, self.bytes_before + start);
        let record = Record {
            text: Some(extent.of(self.text).to_owned()),
            scope: function.map(|function| function.name.to_string()),
            ..self.file.record_at(position)
        };
        Line { record, ranges: ranges.collect(), context: own.is_empty(), ..Line::default() }
    }
}
