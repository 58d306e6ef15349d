//! The lines of one file that a query matches: OpenGrok's "Lines Matching".

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use symtrail_api::{Page, Result, Sink, Summary};
use symtrail_facts::{Role, function_at};
use symtrail_query::Field;
use symtrail_snapshot::{File, Question, Text, View};
use utoipa::ToSchema;

use crate::bounds::Survey;
use crate::clauses::Clauses;
use crate::hits::{Hit, Reading, resolve};
use crate::matches::{Passage, Surroundings};
use crate::words::importance;
use crate::{Form, Line};

/// Every line of a file on which something that the query wants is found, in order.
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
        let (query, view) = self.form.read(view)?;
        let (file, clauses) = (view.file(&self.file)?, Clauses::new(&query.root)?);
        let (survey, text) = (Survey::new(&view, file.snapshot, &clauses)?, file.text()?);
        let mut hits = Reading::new(&survey, &file, &text).wanted(&clauses.root)?;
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

impl<'a> Matched<'a> {
    pub fn new(file: &'a File, text: &'a Text, mut hits: Vec<Hit>) -> Matched<'a> {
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

    /// The best few, with their context.
    pub fn lines(&self, most: usize, context: u32, best_first: bool) -> Result<Vec<Line>> {
        let (file, text, index) = (self.file, self.text, self.text.line_index());
        let ranks = self.by_line().map(|hits| (hits.iter().map(|it| rank(&it.1)).min(), hits[0].0));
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
        let around = Surroundings { before: context, after: context, whole_matches: false };
        let lines = passage.lines(&spans, |line| shown.contains(&line), around).into_iter();
        let lines = lines.map(|mut line| {
            let first = self.hits.partition_point(|it| it.0 < line.record.line);
            let own = self.hits[first..].iter().take_while(|it| it.0 == line.record.line);
            let own = own.map(|(_, hit)| hit).collect_vec();
            // The record is that of what the line defines, if it defines what was asked for.
            let best = own.iter().min_by_key(|it| (rank(it), it.role() != Some(Role::Definition)));
            if let Some(hit) = best {
                let function = function_at(functions, hit.span.start);
                line.defines = hit.kind().filter(|_| hit.role() == Some(Role::Definition));
                line.scope_line = function.map(|function| index.position(function.at).line);
                line.record.scope = function.map(|function| function.name.to_string());
                line.record.column = index.position(hit.span.start).column;
                line.record.named = hit.named.as_deref().cloned();
            }
            (best.map(|hit| rank(hit)), line)
        });
        let mut lines = lines.collect_vec();
        if best_first && context == 0 {
            lines.sort_by_key(|(rank, _)| *rank);
        }
        Ok(lines.into_iter().map(|(_, line)| line).collect())
    }
}
