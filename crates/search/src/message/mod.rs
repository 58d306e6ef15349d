//! The string literals that could have printed a line of a log.

mod template;

use std::cmp::Reverse;
use std::ops::ControlFlow;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Page, Pager, Result, Sink, Summary};
use symtrail_documents::FileCategory;
use symtrail_documents::keys::{self, Usage};
use symtrail_documents::words::{self, TokenKind, is_unspaced};
use symtrail_facts::FileId;
use symtrail_facts::text::Span;
use symtrail_query::Plan;
use symtrail_query::pasted::after_log_prefix;
use symtrail_snapshot::{File, Question, Snapshot, View};
use symtrail_store::Part;
use utoipa::ToSchema;

use self::template::{Fit, Template, joined, normalised};
use crate::Line;
use crate::matches::{ContextLines, Passage};
use crate::words::spellings;

const DEFAULT_LIMIT: usize = 20;
/// In bytes.
pub(crate) const MAX_LENGTH: usize = 4096;
/// Only the files whose strings have most of the message's rare words are read. A search reads
/// fewer unless the line has a log's prefix, since most queries of several words are no message.
const MAX_FILES: usize = 300;
const MAX_FILES_IN_SEARCH: usize = 48;
/// Only so many files, those with the rarest words, are tested for words that stand together.
const MAX_FILES_FOR_PAIRS: usize = 3000;
const MAX_PAIRS: usize = 32;
/// Of each file, only the literals with most of the message's words are aligned with it.
const MAX_LITERALS_PER_FILE: usize = 24;
/// A longer literal is data, and aligning it would take long.
const LONGEST_LITERAL: usize = 8192;
/// What a test's literal counts for, since tests quote the messages that they expect.
const SECONDARY_SHARE: f32 = 0.5;
/// What fits less than this share as well as the best is left out.
const WORST_SHARE: f32 = 0.4;

/// Each literal at its first line, best first. Adjacent literals are joined, placeholders fit any
/// text, and what the line has before and after the literal is ignored.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Message {
    pub text: String,
    /// Without a limit, 20.
    #[serde(flatten)]
    pub page: Page,
}

impl Question for Message {
    const NAME: &'static str = "message";
    type Item = Line;

    fn answer(&self, view: &View, sink: Sink<Line>) -> Result<Summary> {
        if self.text.trim().is_empty() || self.text.len() > MAX_LENGTH {
            return Err(Error::BadRequest(format!("a message has from 1 to {MAX_LENGTH} bytes")));
        }
        let text = after_log_prefix(&self.text).unwrap_or(&self.text);
        let mut found = literals(view, text, MAX_FILES)?;
        let least = found.first().map_or(0.0, |best| best.score * WORST_SHARE);
        found.retain(|literal| literal.score >= least);
        let page = Page { limit: self.page.limit.or(Some(DEFAULT_LIMIT)), ..self.page };
        Ok(crate::unless_late(page.serve_with(found, |literal| literal.line(), sink)?, view))
    }
}

/// The literals that printed a query's text, best first, if it is a message beyond fair doubt.
pub(crate) fn printing(view: &View, text: &str) -> Result<Vec<(FileId, Span)>> {
    /// A literal that fits nearly as well as the best may be the one.
    const NEAR_SHARE: f32 = 0.9;
    const MAX_SHOWN: usize = 20;
    if text.len() > MAX_LENGTH {
        return Ok(Vec::new());
    }
    // The words of a prefix are rare in code, and would draw in files that have nothing to do with it.
    let (text, max_files) =
        after_log_prefix(text).map_or((text, MAX_FILES_IN_SEARCH), |it| (it, MAX_FILES));
    let found = literals(view, text, max_files)?;
    let least = found.first().map_or(0.0, |best| best.score * NEAR_SHARE);
    let sure = found.iter().take_while(|it| it.score >= least).filter(|it| it.is_convincing(text));
    Ok(sure.take(MAX_SHOWN).map(|literal| (literal.file.id, literal.span)).collect())
}

struct Literal<'a> {
    file: File<'a>,
    span: Span,
    fit: Fit,
    has_placeholder: bool,
    /// How many of the message's words it holds.
    words: usize,
    score: f32,
}

impl Literal<'_> {
    /// A line of a log has a prefix and values that no literal holds. A few plain words may as
    /// well be a query, so there the literal must account for nearly all.
    fn is_convincing(&self, text: &str) -> bool {
        const SHORTEST: usize = 10;
        let is_plain =
            text.chars().all(|c| c.is_alphabetic() || c.is_whitespace() || "_-".contains(c));
        let share = self.fit.found as f32 / text.len() as f32;
        let explains = match is_plain {
            true => share > 0.85 || self.has_placeholder && self.words >= 3 && share > 0.4,
            false => share > 0.5 || self.words >= 2 && share > 0.1,
        };
        explains && self.fit.found >= SHORTEST && self.fit.score >= 0.7 * self.fit.found as f32
    }

    fn line(&self) -> Result<Line> {
        let (file, text, functions) = (&self.file, &self.file.text()?, &self.file.functions()?);
        let index = text.line_index();
        let passage = Passage { file, functions, text, index, bytes_before: 0, lines_before: 0 };
        Ok(passage.lines(&[self.span], |_| true, ContextLines::default()).remove(0))
    }
}

/// Best first. Once the time is up, the files that are left are not read.
fn literals<'a>(view: &'a View, text: &str, max_files: usize) -> Result<Vec<Literal<'a>>> {
    let message = normalised(text);
    let words = words::tokens(&message)
        .filter(|(span, kind)| *kind == TokenKind::Word && span.range().len() > 1);
    let words = words.map(|(span, _)| span).collect_vec();
    let mut files = Vec::new();
    for snapshot in view.snapshots().iter().take_while(|_| !view.budget.is_spent()) {
        let weights = file_weights(snapshot, &message, &words)?;
        files.extend(
            heaviest(weights, max_files).into_iter().map(|(id, weight)| (snapshot, id, weight)),
        );
    }
    files.sort_by(|a, b| b.2.total_cmp(&a.2));
    let files = files.into_iter().unique_by(|(_, id, _)| *id).take(max_files).collect_vec();
    for own in files.chunk_by(|a, b| std::ptr::eq(a.0, b.0)) {
        let ids = own.iter().map(|(_, id, _)| *id).collect_vec();
        own[0].0.reader.prefetch(&ids, &[Part::Header, Part::Contents, Part::Facts])?;
    }

    let words = words.iter().map(|span| span.of(&message)).unique().collect_vec();
    let (most, mut found) = (files.first().map_or(1.0, |best| best.2), Vec::new());
    let mut keep = |literal| {
        found.push(literal);
        ControlFlow::Continue(())
    };
    let read = |&(snapshot, id, weight): &(&'a Snapshot, u32, f32)| {
        fitting(snapshot.document(FileId(id))?, weight / most, (text, &message), &words)
    };
    let mut pager = Pager::new(Page::default(), &mut keep);
    let _: ControlFlow<()> = view.scan(&files, &mut pager, read, |own, pager| pager.extend(own))?;
    found.sort_by(|a: &Literal, b| {
        b.score.total_cmp(&a.score).then_with(|| a.file.path().cmp(b.file.path()))
    });
    Ok(found)
}

fn heaviest(weights: impl IntoIterator<Item = (u32, f32)>, count: usize) -> Vec<(u32, f32)> {
    weights
        .into_iter()
        .k_smallest_by(count, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)))
        .collect()
}

/// Each word in a file's strings counts by its rarity, and so does each pair of neighbouring words
/// that the file's trigrams allow.
fn file_weights(snapshot: &Snapshot, message: &str, words: &[Span]) -> Result<FxHashMap<u32, f32>> {
    let rarity = |count: usize| (1.0 + snapshot.files().len() as f32 / count.max(1) as f32).ln();
    let mut weights = FxHashMap::<u32, f32>::default();
    for word in words.iter().map(|span| span.of(message)).unique() {
        let spellings = spellings(snapshot, &keys::spellings_of(word), &|_| true)?;
        let postings = spellings.iter().flatten().flat_map(|it| &it.postings);
        let in_strings = postings.filter(|it| Usage::of(it.usage).contains(Usage::STRING));
        let files = in_strings.map(|posting| posting.id).sorted_unstable().dedup().collect_vec();
        files.iter().for_each(|&id| *weights.entry(id).or_default() += rarity(files.len()));
    }
    let mut weights = FxHashMap::from_iter(heaviest(weights, MAX_FILES_FOR_PAIRS));
    let within = weights.keys().collect();
    for (first, second) in words.iter().tuple_windows().take(MAX_PAIRS) {
        let together = Span { start: first.start, end: second.end }.of(message);
        let files = snapshot.satisfying(&Plan::of_text(together), &within)?;
        // Most files that are left have both words, so rarity among them is what tells them apart.
        let weight = (1.0 + within.len() as f32 / files.len().max(1) as f32).ln();
        files.iter().for_each(|id| *weights.entry(id).or_default() += weight);
    }
    Ok(weights)
}

fn fitting<'a>(
    file: File<'a>,
    weight: f32,
    (typed, message): (&str, &str),
    words: &[&str],
) -> Result<Vec<Literal<'a>>> {
    let (text, marks) = (file.text()?, file.marks()?);
    let share = if file.header.category == FileCategory::Primary { 1.0 } else { SECONDARY_SHARE };
    let likely = joined(&text, &marks.tokens).filter_map(|run| {
        let span = Span { start: run[0].start, end: run[run.len() - 1].end };
        let lowered = Some(span.of(&text)).filter(|it| it.len() <= LONGEST_LITERAL)?.to_lowercase();
        let held = words.iter().filter(|word| lowered.contains(**word));
        let (count, bytes) = held.fold((0, 0), |(count, bytes), word| {
            (count + usize::from(word.len() > 2 || word.contains(is_unspaced)), bytes + word.len())
        });
        (bytes > 0).then_some(((Reverse(bytes), lowered.len()), span, run, count))
    });
    let likely =
        likely.k_smallest_by_key(MAX_LITERALS_PER_FILE, |(order, span, ..)| (*order, span.start));
    let literals = likely.filter_map(|(_, span, run, words)| {
        let template = Template::new(&text, &run);
        let fit = template.fit(message)?;
        // Between literals that fit alike, their ends and their letter case decide, and whether the
        // file has the message's other words, such as the name of a driver.
        let source = span.of(&text);
        let same_case = typed.split_whitespace().filter(|word| source.contains(word)).count();
        let likeness = 0.1 * same_case as f32 - f32::from(template.ends_otherwise(message));
        let score = (fit.score + likeness) * share * (1.0 + weight / 16.0);
        let has_placeholder = template.has_placeholder;
        Some(Literal { file: file.clone(), span, fit, has_placeholder, words, score })
    });
    Ok(literals.collect())
}
