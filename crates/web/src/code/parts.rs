//! Cuts a file that no browser could hold into parts, of which a page shows one.

use std::ops::RangeInclusive;

use symtrail_engine::Text;

/// A file within both limits is shown whole.
const MAX_LINES: u32 = 60_000;
const MAX_BYTES: usize = 3 << 20;
const PART_LINES: u32 = 10_000;
const PART_BYTES: usize = 1 << 20;

/// At least one range of lines. They follow each other, and cover the text.
pub fn parts(text: &Text) -> Vec<RangeInclusive<u32>> {
    let count = text.line_index().count();
    if count <= MAX_LINES && text.len() <= MAX_BYTES {
        return vec![1..=count];
    }
    let (mut parts, mut first, mut bytes) = (Vec::new(), 1, 0);
    for line in 1..=count {
        bytes += text.line(line).len();
        if line == count || line - first + 1 == PART_LINES || bytes >= PART_BYTES {
            parts.push(first..=line);
            (first, bytes) = (line + 1, 0);
        }
    }
    parts
}
