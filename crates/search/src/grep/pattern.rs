//! A pattern in ripgrep's syntax, and where it matches in a text.

use grep_matcher::{LineMatchKind, Matcher};
use grep_regex::{ErrorKind, RegexMatcher, RegexMatcherBuilder};
use itertools::Itertools;
use memchr::{memchr, memrchr};
use regex_syntax::hir::{Hir, Look};
use symtrail_api::{Error, Result};
use symtrail_facts::text::Span;
use symtrail_query::{MAX_LENGTH, MAX_REGEX_SIZE, Plan};

use super::{Case, Grep};

/// The most bytes in all patterns of one question.
const MAX_TOTAL_LENGTH: usize = 16 * MAX_LENGTH;

pub struct Pattern {
    matcher: RegexMatcher,
    is_multiline: bool,
    pub plan: Plan,
}

impl Pattern {
    pub fn new(grep: &Grep) -> Result<Pattern> {
        let patterns = &grep.patterns;
        if patterns.is_empty() {
            return Err(Error::BadRequest("there is no pattern to search for".into()));
        }
        if patterns.iter().any(|it| it.len() > MAX_LENGTH)
            || patterns.iter().map(|it| it.len() + 1).sum::<usize>() > MAX_TOTAL_LENGTH
        {
            return Err(Error::BadRequest(format!(
                "a pattern has at most {MAX_LENGTH} bytes, and all together {MAX_TOTAL_LENGTH}"
            )));
        }
        let plans: Vec<Plan> = patterns.iter().map(|it| plan(it, grep)).try_collect()?;
        let matcher = RegexMatcherBuilder::new()
            .multi_line(true)
            .fixed_strings(grep.fixed)
            .case_insensitive(grep.case == Case::Insensitive)
            .case_smart(grep.case == Case::Smart)
            .word(grep.word && !grep.whole_line)
            .whole_line(grep.whole_line)
            .line_terminator((!grep.multiline).then_some(b'\n'))
            .size_limit(MAX_REGEX_SIZE)
            .build_many(patterns)
            .map_err(|error| match error.kind() {
                ErrorKind::NotAllowed(_) => {
                    "the pattern holds a line end; add -U to allow it".into()
                }
                _ => format!("the pattern cannot be used: {error}"),
            })
            .map_err(Error::BadRequest)?;
        Ok(Pattern { matcher, is_multiline: grep.multiline, plan: Plan::any(plans) })
    }

    /// The matches in some whole lines, in order.
    pub fn find(&self, text: &[u8]) -> Vec<Span> {
        let mut spans = Vec::new();
        let mut find_in = |start: usize, end: usize| {
            // This matcher has no way to fail.
            let _ = self.matcher.find_iter(&text[start..end], |found| {
                spans.push(Span::new(start + found.start(), start + found.end()));
                true
            });
        };
        if self.is_multiline {
            find_in(0, text.len());
        }
        let mut at = 0;
        while !self.is_multiline
            && at < text.len()
            && let Ok(Some(LineMatchKind::Confirmed(found) | LineMatchKind::Candidate(found))) =
                self.matcher.find_candidate_line(&text[at..])
        {
            let found = at + found;
            let start = memrchr(b'\n', &text[..found]).map_or(0, |end| end + 1);
            let end = memchr(b'\n', &text[found..]).map_or(text.len(), |end| found + end);
            find_in(start, end);
            at = end + 1;
        }
        // A final line end starts no further line.
        let is_ended = text.last().is_none_or(|&last| last == b'\n');
        spans.pop_if(|last| is_ended && last.start as usize == text.len());
        spans
    }
}

/// Plans fold case themselves.
fn plan(pattern: &str, grep: &Grep) -> Result<Plan> {
    let mut parser = regex_syntax::ParserBuilder::new().utf8(false).multi_line(true).build();
    let hir = match grep.fixed {
        true => Hir::literal(pattern.as_bytes()),
        false => parser.parse(pattern).map_err(|error| {
            Error::BadRequest(format!("{error}\nTo search for the text as it is, add -F."))
        })?,
    };
    let edge = |look| if grep.word || grep.whole_line { Hir::look(look) } else { Hir::empty() };
    let whole = vec![edge(Look::WordStartHalfUnicode), hir, edge(Look::WordEndHalfUnicode)];
    Ok(Plan::of_regex(&Hir::concat(whole)))
}
