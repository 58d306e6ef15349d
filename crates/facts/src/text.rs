//! Turns a file's bytes into the text that is analysed, searched and shown.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// UTF-8 or what a byte-order mark says, with bad bytes replaced, the mark dropped and CRLF as LF.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
    match memchr::memmem::find(text.as_bytes(), b"\r\n") {
        Some(_) => Cow::Owned(text.replace("\r\n", "\n")),
        None => text,
    }
}

/// As in git and ripgrep, a NUL marks a file that is not text.
pub fn is_binary(text: &str) -> bool {
    memchr::memchr(0, text.as_bytes()).is_some()
}

/// A range of bytes in a decoded text.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn contains(self, offset: u32) -> bool {
        self.start <= offset && offset < self.end
    }

    #[inline]
    pub fn of(self, text: &str) -> &str {
        &text[self.range()]
    }
}

impl From<Range<usize>> for Span {
    #[inline]
    fn from(range: Range<usize>) -> Span {
        Span::new(range.start, range.end)
    }
}

/// A line and a column in bytes, both from 1.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// Where each line of a text starts.
#[derive(Clone, Debug)]
pub struct LineIndex {
    starts: Vec<u32>,
    len: u32,
}

impl LineIndex {
    pub fn new(text: &str) -> LineIndex {
        let after_ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32 + 1);
        LineIndex { starts: std::iter::once(0).chain(after_ends).collect(), len: text.len() as u32 }
    }

    /// The number of lines. A final line end starts no further line.
    pub fn count(&self) -> u32 {
        self.starts.len() as u32 - u32::from(self.starts.last() == Some(&self.len))
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.starts.partition_point(|&start| start <= offset);
        Position { line: line as u32, column: offset - self.starts[line - 1] + 1 }
    }

    /// The line without its line end.
    pub fn line(&self, number: u32) -> Option<Span> {
        let start = *self.starts.get(number.checked_sub(1)? as usize)?;
        let end = self.starts.get(number as usize).map_or(self.len, |next| next - 1);
        Some(Span { start, end })
    }

    /// None if the position is past the end of its line or of the text.
    pub fn offset(&self, position: Position) -> Option<u32> {
        let line = self.line(position.line)?;
        let offset = line.start.checked_add(position.column.checked_sub(1)?)?;
        (offset <= line.end).then_some(offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_and_line_ends_leave_no_trace() {
        assert_eq!(decode(b"\xef\xbb\xbfa\r\nb\rc\n"), "a\nb\rc\n");
        assert_eq!(decode(b"\xff\xfea\0\r\0\n\0"), "a\n");
        assert_eq!(decode(b"caf\xe9"), "caf\u{fffd}");
    }

    #[test]
    fn positions_and_offsets_agree() {
        let lines = LineIndex::new("ab\n\ncd\n");
        assert_eq!(lines.count(), 3);
        assert_eq!(lines.position(5), Position { line: 3, column: 2 });
        assert_eq!(lines.offset(Position { line: 3, column: 2 }), Some(5));
        assert_eq!(lines.offset(Position { line: 1, column: 4 }), None);
        assert_eq!(lines.line(0), None);
    }
}
