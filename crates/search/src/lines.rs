//! The lines of one file that a query matches: OpenGrok's "Lines Matching".

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Page, Result, Sink, Summary};
use symtrail_facts::{Role, function_at};
use symtrail_query::Field;
use symtrail_snapshot::{File, Question, Text, View};
use utoipa::ToSchema;

use crate::bounds::QueryBounds;
use crate::clauses::Clauses;
use crate::form::is_glob;
use crate::hits::{FileScan, Hit, resolve};
use crate::matches::{ContextLines, Passage};
use crate::words::importance;
use crate::{Form, Line};

/// The matching lines of a file, in order. If the file does not match as a whole, they are those on
/// which anything that the query wants is found.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Lines {
    /// The file's path.
    pub file: String,
    #[serde(flatten)]
    pub form: Form,
    /// Adds the uses of the symbols that `defs:` finds.
    pub with_uses: bool,
    #[serde(flatten)]
    pub page: Page,
}

impl Question for Lines {
    const NAME: &'static str = "lines";
    type Item = Line;

    fn answer(&self, view: &View, sink: Sink<Line>) -> Result<Summary> {
        let (query, revisions) = self.form.read(view)?;
        // Of several revisions, the one in scope is meant.
        let view = if query.revision.as_deref().is_some_and(is_glob) { view } else { &revisions };
        let (file, clauses) = (view.file(&self.file)?, Clauses::new(&query, view)?);
        let (query_bounds, text) =
            (QueryBounds::of_one(view, file.snapshot, &clauses)?, file.text()?);
        if query_bounds.is_late {
            return Err(Error::TimedOut);
        }
        // A file that matches has the lines that a search counts for it.
        let mut scan = FileScan::new(&query_bounds, &file, &text);
        let mut hits =
            scan.matches(&clauses.root)?.map_or_else(|| scan.wanted(&clauses.root), Ok)?;
        resolve(&file, &mut hits, |_, _| true)?;
        if self.with_uses {
            hits.extend(uses(&file, &text, &hits)?);
        }
        let lines = Matched::new(&file, &text, hits).lines(usize::MAX, 0, false)?;
        Ok(self.page.serve(lines, sink)?.with_notes(query.hints))
    }
}

/// The other places in the file that name what `defs:` has found.
fn uses(file: &File, text: &Text, hits: &[Hit]) -> Result<Vec<Hit>> {
    let defined = hits.iter().filter(|hit| hit.field == Field::Defs).flat_map(|hit| &hit.named);
    let (names, ids): (FxHashSet<&str>, FxHashSet<_>) =
        defined.map(|named| (named.name.as_str(), &named.id)).unzip();
    let marks = file.marks()?;
    let spelled = marks.names.iter().filter(|mark| names.contains(mark.span.of(text)));
    let mut uses = spelled.map(|mark| Hit::marked(mark, text, Field::Refs)).collect_vec();
    resolve(file, &mut uses, |_, _| true)?;
    uses.retain(|hit| hit.named.as_ref().is_some_and(|named| ids.contains(&named.id)));
    Ok(uses)
}

/// The hits of a file, gathered by line.
pub struct Matched<'a> {
    file: &'a File<'a>,
    text: &'a Text,
    /// In order, each with its line.
    hits: Vec<(u32, Hit)>,
}

/// Lower is better. Only definitions and declarations leave the order of the file.
fn rank(hit: &Hit) -> impl Ord + Copy + use<> {
    let role = hit.role().filter(|role| role.declares() && !hit.is_local);
    let importance = role.map(|_| (!hit.is_exact, std::cmp::Reverse(importance(hit.kind()))));
    (role.unwrap_or(Role::Use), importance)
}

/// Lower is better: what pasted text leads to, then the lines with most of the query's words.
fn line_rank(hits: &[(u32, Hit)]) -> impl Ord + Copy + use<> {
    let pasted = hits.iter().filter_map(|(_, hit)| hit.pasted_rank).min().unwrap_or(usize::MAX);
    let words = hits.iter().map(|(_, hit)| hit.leaf).unique().count();
    (pasted, std::cmp::Reverse(words), hits.iter().map(|(_, hit)| rank(hit)).min())
}

impl<'a> Matched<'a> {
    pub fn new(file: &'a File, text: &'a Text, mut hits: Vec<Hit>) -> Matched<'a> {
        // Beside the line that pasted text leads to, those that only share a word with it are noise.
        if hits.iter().any(|hit| hit.pasted_rank.is_some()) {
            hits.retain(|hit| hit.pasted_rank.is_some());
        }
        hits.sort_by_key(|hit| (hit.span.start, hit.named.is_none()));
        let line = |hit: Hit| (text.line_index().position(hit.span.start).line, hit);
        Matched { file, text, hits: hits.into_iter().map(line).collect() }
    }

    fn by_line(&self) -> impl Iterator<Item = &[(u32, Hit)]> {
        self.hits.chunk_by(|a, b| a.0 == b.0)
    }

    pub fn count(&self) -> u32 {
        self.by_line().count() as u32
    }

    /// Returns at most `most` matching lines, the best ones, with their context.
    pub fn lines(&self, most: usize, context: u32, best_first: bool) -> Result<Vec<Line>> {
        let (file, text, index) = (self.file, self.text, self.text.line_index());
        let ranks = self.by_line().map(|hits| (line_rank(hits), hits[0].0));
        let shown: FxHashSet<u32> = match most < self.hits.len() {
            true => ranks.k_smallest(most).map(|(_, line)| line).collect(),
            false => ranks.map(|(_, line)| line).collect(),
        };
        if shown.is_empty() {
            return Ok(Vec::new());
        }
        let functions = &file.functions()?;
        let passage = Passage { file, functions, text, index, bytes_before: 0, lines_before: 0 };
        let spans = self.hits.iter().map(|(_, hit)| hit.span).collect_vec();
        let around = ContextLines { before: context, after: context, whole_matches: false };
        let lines = passage.lines(&spans, |line| shown.contains(&line), around).into_iter();
        let lines = lines.map(|mut line| {
            let first = self.hits.partition_point(|it| it.0 < line.record.line);
            let count = self.hits[first..].partition_point(|it| it.0 == line.record.line);
            let own = &self.hits[first..first + count];
            // The record is that of what the line defines, if it defines what was asked for.
            let best = own
                .iter()
                .map(|(_, hit)| hit)
                .min_by_key(|it| (rank(it), it.role() != Some(Role::Definition)));
            if let Some(hit) = best {
                let function = function_at(functions, hit.span.start);
                line.defines = hit.kind().filter(|_| hit.role() == Some(Role::Definition));
                line.scope_line = function.map(|function| index.position(function.at).line);
                line.record.scope = function.map(|function| function.name.to_string());
                line.record.column = index.position(hit.span.start).column;
                line.record.named = hit.named.as_deref().cloned();
            }
            (line_rank(own), line)
        });
        let mut lines = lines.collect_vec();
        let is_pasted = self.hits.iter().any(|(_, hit)| hit.pasted_rank.is_some());
        if (best_first || is_pasted) && context == 0 {
            lines.sort_by_key(|(rank, _)| *rank);
        }
        Ok(lines.into_iter().map(|(_, line)| line).collect())
    }
}
