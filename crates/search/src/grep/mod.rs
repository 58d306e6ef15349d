//! Patterns in ripgrep's syntax, answered from the index.
//!
//! Invariant: the lines found are those that trying the pattern on every file would find.

mod candidates;
mod pattern;

use std::cell::RefCell;
use std::ops::ControlFlow;

use itertools::Itertools;
use memchr::{memchr, memchr_iter};
use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Page, Pager, Result, Sink, Summary};
use symtrail_facts::text::{LineIndex, Span};
use symtrail_query::Plan;
use symtrail_snapshot::{File, Question, View};
use utoipa::ToSchema;

use crate::matches::{ContextLines, FileMatch, Line, Passage};

use self::candidates::scan_candidates;
pub(crate) use self::pattern::Pattern;

/// The lines that match a pattern, in order of path and line. Pages count matching lines.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Grep {
    /// In ripgrep's syntax. A line matches if any of them does.
    pub patterns: Vec<String>,
    /// Takes the patterns as plain text.
    pub fixed: bool,
    pub case: Case,
    /// Only whole words match.
    pub word: bool,
    /// Only whole lines match.
    pub whole_line: bool,
    /// A match may go on over line ends.
    pub multiline: bool,
    /// Gives the lines that do not match.
    pub invert: bool,
    /// If there are any, only these files and directories are searched.
    pub paths: Vec<String>,
    /// As ripgrep's `--glob`; one that starts with `!` leaves files out.
    pub globs: Vec<String>,
    /// ripgrep's file types, or the names that `lang:` takes.
    pub types: Vec<String>,
    pub not_types: Vec<String>,
    /// Lines of context before each match.
    pub before: u32,
    /// Lines of context after each match.
    pub after: u32,
    /// The most matching lines to take from one file.
    pub lines_per_file: Option<usize>,
    /// Adds, as context, the further lines of a match that has several.
    pub whole_matches: bool,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Case {
    #[default]
    Sensitive,
    Insensitive,
    /// Sensitive only if the pattern has a capital.
    Smart,
}

/// The files in which a pattern matches, with the number of their matching lines. Pages count files.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct GrepFiles {
    #[serde(flatten)]
    pub grep: Grep,
}

/// A matching line with the context that belongs to it, which a page takes or leaves together.
struct Excerpt {
    before: Vec<Line>,
    line: Line,
    after: Vec<Line>,
}

impl Question for Grep {
    const NAME: &'static str = "grep";
    type Item = Line;

    fn answer(&self, view: &View, sink: Sink<Line>) -> Result<Summary> {
        let (pattern, view) = self.prepare(view)?;
        let mut send = |Excerpt { before, line, after }| {
            before.into_iter().chain([line]).chain(after).try_for_each(&mut *sink)
        };
        let mut pager = Pager::new(self.page, &mut send);
        let read = |file: &File| self.lines(&pattern, file);
        let has_all_lines = self.page.limit.is_none() && self.lines_per_file.is_none();
        // A line of grep takes about half the memory of one that a search gives.
        let size = |file: &File| if has_all_lines { file.header.size / 2 } else { 0 };
        let take = |lines: Vec<Line>, pager: &mut Pager<Excerpt>| {
            let mut lines = lines.into_iter().peekable();
            loop {
                let before = lines.peeking_take_while(|it| it.context).collect();
                let Some(line) = lines.next() else { return ControlFlow::Continue(()) };
                let last = line.record.line.saturating_add(self.after);
                let belongs = |it: &Line| {
                    it.context && (it.record.line <= last || self.whole_matches && self.multiline)
                };
                let after = lines.peeking_take_while(belongs).collect();
                pager.push(Excerpt { before, line, after })?;
            }
        };
        scan_candidates((self, self.plan(&pattern)), &view, &mut pager, |files, pager| {
            view.scan_sized(files, &size, pager, read, take)
        })?;
        Ok(pager.summary())
    }
}

impl Question for GrepFiles {
    const NAME: &'static str = "grep-files";
    type Item = FileMatch;

    fn answer(&self, view: &View, sink: Sink<FileMatch>) -> Result<Summary> {
        let grep = &self.grep;
        let (pattern, view) = grep.prepare(view)?;
        let read = |file: &File| {
            let count = grep.each_passage(&pattern, file, usize::MAX, |_, _, _| Ok(()))? as u32;
            let found = (count > 0).then(|| FileMatch::of(file)).transpose()?;
            Ok(found.map(|found| FileMatch { matching_lines: Some(count), ..found }))
        };
        let mut pager = Pager::new(grep.page, sink);
        scan_candidates((grep, grep.plan(&pattern)), &view, &mut pager, |files, pager| {
            view.scan(files, pager, read, |it, pager| pager.extend(it))
        })?;
        Ok(pager.summary())
    }
}

thread_local! {
    /// Unpacking into memory that is in the processor's cache already is what makes a scan fast.
    static UNPACKED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

impl Grep {
    fn plan<'a>(&self, pattern: &'a Pattern) -> &'a Plan {
        static EVERY_FILE: Plan = Plan::EVERY_FILE;
        if self.invert { &EVERY_FILE } else { &pattern.plan }
    }

    /// Returns the pattern, and a view without the projects that cannot have a match.
    fn prepare(&self, view: &View) -> Result<(Pattern, View)> {
        let pattern = Pattern::new(self)?;
        let view =
            if self.paths.is_empty() { view.narrowed(self.plan(&pattern)) } else { view.clone() };
        Ok((pattern, view))
    }

    fn lines(&self, pattern: &Pattern, file: &File) -> Result<Vec<Line>> {
        let Grep { before, after, whole_matches, .. } = *self;
        let around = ContextLines { before, after, whole_matches };
        let mut lines = Vec::new();
        // One more than the page holds tells that it is not the last.
        let most = self.page.end().saturating_add(1);
        let functions = std::cell::OnceCell::new();
        self.each_passage(pattern, file, most, |bytes, spans, (bytes_before, lines_before)| {
            let text = str::from_utf8(bytes).map_err(|_| Error::damaged(file.path()))?;
            let known = functions.get().cloned().map_or_else(|| file.functions(), Ok)?;
            let (functions, index) = (functions.get_or_init(|| known), &LineIndex::new(text));
            let passage = Passage { file, functions, text, index, bytes_before, lines_before };
            lines.extend(passage.lines(spans, |_| true, around));
            Ok(())
        })?;
        Ok(lines)
    }

    /// Visits each run of blocks that has matches: its text, those, and the bytes and lines before
    /// it. Returns how many lines match, up to `most`.
    fn each_passage(
        &self,
        pattern: &Pattern,
        file: &File,
        most: usize,
        mut visit: impl FnMut(&[u8], &[Span], (u32, u32)) -> Result<()>,
    ) -> Result<usize> {
        let damaged = || Error::damaged(file.path());
        let Some(packed) = file.packed_text()? else { return Ok(0) };
        let blocks = packed.blocks().ok_or_else(damaged)?;
        let needs_all = self.multiline || self.before > 0 || self.after > 0;
        let (most, mut count) = (self.lines_per_file.unwrap_or(most).min(most), 0);
        let mut bytes = UNPACKED.take();
        for run in blocks.chunk_by(|_, _| needs_all) {
            bytes.clear();
            run.iter().try_for_each(|it| it.unpack_onto(&mut bytes)).ok_or_else(damaged)?;
            let mut spans = pattern.find(&bytes);
            if self.invert {
                spans = lines_without(&bytes, &spans);
            }
            let mut line_end = None;
            let past_most = spans.iter().position(|span| {
                let start = span.start as usize;
                if line_end.is_none_or(|end| start > end) {
                    line_end =
                        Some(memchr(b'\n', &bytes[start..]).map_or(bytes.len(), |it| start + it));
                    count += 1;
                }
                count > most
            });
            spans.truncate(past_most.unwrap_or(spans.len()));
            if !spans.is_empty() {
                visit(&bytes, &spans, (run[0].offset, run[0].first_line - 1))?;
            }
            if count >= most {
                break;
            }
        }
        UNPACKED.set(bytes);
        Ok(count.min(most))
    }
}

/// An empty span at the start of each line that no match touches.
fn lines_without(text: &[u8], matches: &[Span]) -> Vec<Span> {
    let starts = [0].into_iter().chain(memchr_iter(b'\n', text).map(|end| end + 1));
    let (mut matches, mut reach) = (matches.iter().peekable(), 0);
    let lines = starts.chain([text.len() + 1]).tuple_windows().filter(|&(start, next)| {
        let mut is_touched = reach > start;
        for span in matches.peeking_take_while(|span| (span.start as usize) < next) {
            (is_touched, reach) = (true, span.end as usize);
        }
        !is_touched && start < text.len()
    });
    lines.map(|(start, _)| Span::new(start, start)).collect()
}
