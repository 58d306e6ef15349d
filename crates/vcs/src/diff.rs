//! Compares two texts: hunks of lines, marks within changed lines, and where each line came from.
//!
//! Invariant: applying the hunks to the old text gives the new one.

use std::fmt;
use std::ops::{Range, RangeInclusive};

use imara_diff::{Algorithm, InternedInput};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A replaced block larger than this, in bytes, gets no marks: nobody reads it word by word.
const MAX_MARKED_BLOCK: usize = 32 << 10;

/// Changed lines with the unchanged ones around them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Hunk {
    /// As in a unified diff: the first line, or the line before if the count is 0.
    pub old_start: u32,
    pub old_count: u32,
    pub new_start: u32,
    pub new_count: u32,
    pub lines: Vec<DiffLine>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct DiffLine {
    /// The number in the old text; null for an added line.
    pub old: Option<u32>,
    /// The number in the new text; null for a removed line.
    pub new: Option<u32>,
    pub text: String,
    /// The parts of `text` that changed, if the line was edited rather than rewritten.
    pub marks: Vec<Mark>,
    /// False for a last line with no line end.
    pub has_line_end: bool,
}

/// A range of bytes in a line, from 0 and without its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Mark {
    pub start: usize,
    pub end: usize,
}

impl DiffLine {
    /// `-`, `+` or a space.
    pub fn sign(&self) -> char {
        match (self.old, self.new) {
            (_, None) => '-',
            (None, _) => '+',
            _ => ' ',
        }
    }

    /// The text in pieces, each with whether it is marked.
    pub fn pieces(&self) -> Vec<(&str, bool)> {
        let mut pieces = Vec::new();
        let mut done = 0;
        for mark in &self.marks {
            pieces.push((self.text.get(done..mark.start), false));
            pieces.push((self.text.get(mark.start..mark.end), true));
            done = mark.end;
        }
        pieces.push((self.text.get(done..), false));
        let pieces = pieces.into_iter().filter_map(|(text, is_marked)| Some((text?, is_marked)));
        pieces.filter(|(text, _)| !text.is_empty()).collect()
    }
}

impl Hunk {
    pub fn header(&self) -> String {
        let Hunk { old_start, old_count, new_start, new_count, .. } = self;
        format!("@@ -{old_start},{old_count} +{new_start},{new_count} @@")
    }

    /// The lines in two columns, old and new, with each removed line beside an added one.
    pub fn side_by_side(&self) -> Vec<[Option<&DiffLine>; 2]> {
        let mut rows = Vec::new();
        for run in self.lines.chunk_by(|a, b| a.sign() != ' ' && b.sign() != ' ') {
            let mut old = run.iter().filter(|line| line.old.is_some());
            let mut new = run.iter().filter(|line| line.new.is_some());
            let pairs = std::iter::repeat_with(|| [old.next(), new.next()]);
            rows.extend(pairs.take_while(|row| row.iter().any(Option::is_some)));
        }
        rows
    }
}

/// The unified format, as `patch` reads it.
impl fmt::Display for Hunk {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}", self.header())?;
        for line in &self.lines {
            writeln!(f, "{}{}", line.sign(), line.text)?;
            if !line.has_line_end {
                writeln!(f, "\\ No newline at end of file")?;
            }
        }
        Ok(())
    }
}

/// The differences, each with `context` unchanged lines around it; `u32::MAX` gives the whole text.
pub fn hunks(old: &str, new: &str, context: u32) -> Vec<Hunk> {
    let (old, new, edits) = compare_lines(old, new);
    let is_close = |a: &Edit, b: &Edit| b.before.start - a.before.end <= context.saturating_mul(2);
    edits.chunk_by(is_close).map(|edits| hunk(&old, &new, edits, context)).collect()
}

/// For each line of the new text, its index in the old one, unless it was added or changed.
pub fn line_origins(old: &str, new: &str) -> Vec<Option<usize>> {
    let (old, new, edits) = compare_lines(old, new);
    let mut origins = Vec::with_capacity(new.len());
    let mut next = 0;
    for edit in edits {
        origins.extend((next..edit.before.start as usize).map(Some));
        origins.extend(edit.after.map(|_| None));
        next = edit.before.end as usize;
    }
    origins.extend((next..old.len()).map(Some));
    origins
}

/// What became of some lines, looking from a new text back to the old one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Traced {
    /// The lines of the old text that they stand for, from 1. None if they are all new.
    pub lines: Option<RangeInclusive<u32>>,
    pub is_changed: bool,
}

pub fn trace_back(old: &str, new: &str, lines: RangeInclusive<u32>) -> Traced {
    let (start, end) = (lines.start().saturating_sub(1), *lines.end());
    let (mut old_start, mut old_end, mut is_changed) = (start, end, false);
    for Edit { before, after } in compare_lines(old, new).2 {
        if after.start >= end {
            break;
        }
        is_changed |= after.end > start;
        if after.start <= start {
            old_start = start.checked_sub(after.end).map_or(before.start, |gap| before.end + gap);
        }
        old_end = before.end + end.saturating_sub(after.end);
    }
    Traced { lines: (old_start < old_end).then(|| old_start + 1..=old_end), is_changed }
}

type Edit = imara_diff::Hunk;

fn compare<'a>(old: &[&'a str], new: &[&'a str]) -> (InternedInput<&'a str>, imara_diff::Diff) {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let diff = imara_diff::Diff::compute(Algorithm::Myers, &input);
    (input, diff)
}

fn compare_lines<'a>(old: &'a str, new: &'a str) -> (Vec<&'a str>, Vec<&'a str>, Vec<Edit>) {
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let (input, mut diff) = compare(&old, &new);
    diff.postprocess_lines(&input);
    (old, new, diff.hunks().collect())
}

fn hunk(old: &[&str], new: &[&str], edits: &[Edit], context: u32) -> Hunk {
    let line = |text: &str, old: Option<u32>, new: Option<u32>, marks| DiffLine {
        old: old.map(|index| index + 1),
        new: new.map(|index| index + 1),
        text: text.trim_end_matches('\n').to_owned(),
        marks,
        has_line_end: text.ends_with('\n'),
    };
    let unchanged = |range: Range<u32>, new_start: u32| {
        range.zip(new_start..).map(|(o, n)| line(old[o as usize], Some(o), Some(n), Vec::new()))
    };
    let lead = context.min(edits[0].before.start);
    let (old_start, new_start) = (edits[0].before.start - lead, edits[0].after.start - lead);
    let (mut old_end, mut new_end) = (old_start, new_start);
    let mut lines = Vec::new();
    for Edit { before, after } in edits {
        lines.extend(unchanged(old_end..before.start, new_end));
        let removed = &old[before.start as usize..before.end as usize];
        let added = &new[after.start as usize..after.end as usize];
        let [old_marks, new_marks] = marks(removed, added);
        let removed = removed.iter().zip(before.clone()).zip(old_marks);
        lines.extend(removed.map(|((text, index), marks)| line(text, Some(index), None, marks)));
        let added = added.iter().zip(after.clone()).zip(new_marks);
        lines.extend(added.map(|((text, index), marks)| line(text, None, Some(index), marks)));
        (old_end, new_end) = (before.end, after.end);
    }
    let tail = context.min(old.len() as u32 - old_end);
    lines.extend(unchanged(old_end..old_end + tail, new_end));
    let (old_count, new_count) = (old_end + tail - old_start, new_end + tail - new_start);
    Hunk {
        old_start: old_start + u32::from(old_count > 0),
        old_count,
        new_start: new_start + u32::from(new_count > 0),
        new_count,
        lines,
    }
}

/// The marks of each removed and each added line. Whole blocks are compared, word by word, so
/// that a statement wrapped differently shows only what really changed.
fn marks(removed: &[&str], added: &[&str]) -> [Vec<Vec<Mark>>; 2] {
    let size: usize = removed.iter().chain(added).map(|line| line.len()).sum();
    if removed.is_empty() || added.is_empty() || size > MAX_MARKED_BLOCK {
        return [removed, added].map(|lines| vec![Vec::new(); lines.len()]);
    }
    let [old, new] =
        [removed, added].map(|lines| lines.iter().map(|line| words(line)).collect::<Vec<_>>());
    let (_, diff) = compare(&old.concat(), &new.concat());
    [mark_lines(&old, |word| diff.is_removed(word)), mark_lines(&new, |word| diff.is_added(word))]
}

fn mark_lines(lines: &[Vec<&str>], is_changed: impl Fn(u32) -> bool) -> Vec<Vec<Mark>> {
    let mut numbers = 0..;
    let mark_line = |words: &Vec<&str>| {
        let mut marks: Vec<Mark> = Vec::new();
        let (mut start, mut kept, mut changed, mut joins) = (0, 0, 0, false);
        for (word, number) in words.iter().zip(&mut numbers) {
            let (end, weight) = (start + word.len(), word.trim().len());
            if is_changed(number) {
                match marks.last_mut() {
                    Some(last) if joins => last.end = end,
                    _ => marks.push(Mark { start, end }),
                }
                (changed, joins) = (changed + weight, true);
            } else {
                // A space between two changed words is marked with them.
                (kept, joins) = (kept + weight, joins && weight == 0);
            }
            start = end;
        }
        // In a rewritten line, the few characters that happen to agree are only noise.
        if changed > 3 * kept { Vec::new() } else { marks }
    };
    lines.iter().map(mark_line).collect()
}

/// Runs of letters and digits, runs of white space, and single other characters.
fn words(line: &str) -> Vec<&str> {
    let is_word = |c: char| c == '_' || c.is_alphanumeric() && c.len_utf8() < 3;
    let mut rest = line.trim_end_matches('\n');
    let mut words = Vec::new();
    while let Some(first) = rest.chars().next() {
        let end = match first {
            _ if is_word(first) => rest.find(|c| !is_word(c)),
            _ if first.is_whitespace() => rest.find(|c: char| !c.is_whitespace()),
            _ => Some(first.len_utf8()),
        };
        let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
        words.push(word);
        rest = after;
    }
    words
}
