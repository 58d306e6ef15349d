//! The string literals that could have printed a line of a log.

use std::ops::ControlFlow;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use symtrail_api::{Coverage, Error, Page, Pager, Result, Sink, Summary};
use symtrail_documents::FileCategory;
use symtrail_documents::keys::{self, Usage};
use symtrail_documents::words::{self, TokenKind};
use symtrail_facts::FileId;
use symtrail_facts::text::Span;
use symtrail_query::Plan;
use symtrail_snapshot::{File, Question, View};
use symtrail_store::Part;
use utoipa::ToSchema;

use crate::matches::{Passage, Surroundings};
use crate::words::spellings;
use crate::{Line, literals};

const DEFAULT_LIMIT: usize = 20;
/// In bytes.
const LONGEST_MESSAGE: usize = 4096;
/// Only the files whose strings have most of the message's rare words are read.
const MAX_FILES: usize = 300;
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
        let message = literals::normalised(&self.text);
        if message.is_empty() || message.len() > LONGEST_MESSAGE {
            return Err(Error::BadRequest(format!(
                "a message has from 1 to {LONGEST_MESSAGE} bytes"
            )));
        }
        let words = words::tokens(&message)
            .filter(|(span, kind)| *kind == TokenKind::Word && span.range().len() > 1);
        let words = words.map(|(span, _)| span).collect_vec();
        let files = likely_files(view, &message, &words)?;
        let words = words.iter().map(|span| span.of(&message)).unique().collect_vec();

        let mut found = Vec::new();
        let mut keep = |it| {
            found.push(it);
            ControlFlow::Continue(())
        };
        let mut reading = Pager::new(Page::default(), &mut keep);
        let read = |(file, weight): &(File, f32)| fitting(file, *weight, &message, &words);
        let _: ControlFlow<()> =
            view.scan(&files, &mut reading, read, |it, pager| pager.extend(it))?;
        let read = reading.summary();

        found.sort_by(|a: &(f32, Line), b| b.0.total_cmp(&a.0));
        let least = found.first().map_or(0.0, |best| best.0 * WORST_SHARE);
        let lines = found.into_iter().filter(|it| it.0 >= least).map(|it| it.1).collect();
        let page = Page { limit: self.page.limit.or(Some(DEFAULT_LIMIT)), ..self.page };
        let served = page.serve(lines, sink)?;
        Ok(if read.coverage == Coverage::TimedOut { read } else { served })
    }
}

/// The best first, each with its weight as a share of the best one's.
fn likely_files<'a>(view: &'a View, message: &str, words: &[Span]) -> Result<Vec<(File<'a>, f32)>> {
    let mut weighed = Vec::new();
    for snapshot in view.snapshots() {
        let all = snapshot.files();
        let rarity = |count: usize| (1.0 + all.len() as f32 / count.max(1) as f32).ln();
        let mut weights = FxHashMap::<u32, f32>::default();
        for word in words.iter().map(|span| span.of(message)).unique() {
            let spellings = spellings(snapshot, &keys::spellings_of(word), &|_| true)?;
            let postings = spellings.iter().flatten().flat_map(|it| &it.postings);
            let in_strings = postings.filter(|it| Usage::of(it.usage).contains(Usage::STRING));
            let files = in_strings.map(|posting| posting.id).unique().collect_vec();
            files.iter().for_each(|&id| *weights.entry(id).or_default() += rarity(files.len()));
        }
        // Words that stand together in the message mostly do in the literal.
        let within = weights.keys().collect();
        for (first, _, last) in words.iter().tuple_windows().take(32) {
            let together = Span { start: first.start, end: last.end }.of(message);
            let files = snapshot.satisfying(&Plan::of_text(together), &within)?;
            files.iter().for_each(|id| {
                *weights.entry(id).or_default() += rarity(files.len() as usize) / 2.0
            });
        }
        let best = weights.into_iter().sorted_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let best = best.take(MAX_FILES).collect_vec();
        let ids = best.iter().map(|it| it.0).collect_vec();
        snapshot.reader.prefetch(&ids, &[Part::Header, Part::Contents, Part::Facts])?;
        for (id, weight) in best {
            weighed.push((snapshot.document(FileId(id))?, weight));
        }
    }
    weighed.sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.path().cmp(b.0.path())));
    weighed.truncate(MAX_FILES);
    let most = weighed.first().map_or(1.0, |best| best.1);
    Ok(weighed.into_iter().map(|(file, weight)| (file, weight / most)).collect())
}

fn fitting(file: &File, weight: f32, message: &str, words: &[&str]) -> Result<Vec<(f32, Line)>> {
    let (text, marks) = (file.text()?, file.marks()?);
    let share = if file.header.category == FileCategory::Primary { 1.0 } else { SECONDARY_SHARE };
    let mut found = Vec::new();
    for run in literals::joined(&text, &marks.tokens) {
        let whole = Span { start: run[0].start, end: run[run.len() - 1].end };
        let lowered = whole.of(&text).to_lowercase();
        if words.iter().any(|word| lowered.contains(word))
            && let Some(score) = literals::score(&literals::pieces(&text, &run), message)
        {
            let (functions, index) = (&file.functions()?, text.line_index());
            let passage =
                Passage { file, functions, text: &text, index, bytes_before: 0, lines_before: 0 };
            let lines = passage.lines(&[whole], |_| true, Surroundings::default());
            // Between equal literals, the file that has the message's other words is the likelier.
            found
                .extend(lines.into_iter().map(|line| (score * share * (1.0 + weight / 4.0), line)));
        }
    }
    Ok(found)
}
