//! The files that a query selects, with their matching lines.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use symtrail_api::{Coverage, Page, Pager, Result, Sink, Summary};
use symtrail_facts::FileId;
use symtrail_query::{Field, Query};
use symtrail_snapshot::{Question, View};
use symtrail_store::Part;
use utoipa::ToSchema;

use crate::bounds::QueryBounds;
use crate::clauses::{Clauses, Tree, What};
use crate::history::Excerpts;
use crate::hits::{FileScan, resolve};
use crate::lines::Matched;
use crate::order::{Candidate, Order};
use crate::{FileMatch, Form};

/// The files that a query selects. Pages and totals count files.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Search {
    #[serde(flatten)]
    pub form: Form,
    pub sort: Sort,
    /// The most matching lines to give of one file; definitions are kept first. With 0, a file is
    /// read only if postings cannot tell that it matches.
    pub lines_per_file: Option<usize>,
    /// Lines to give before and after each matching one.
    pub context: u32,
    /// Without context: puts first the lines with most of the words, and definitions before uses.
    pub best_lines_first: bool,
    /// Adds the symbol and the target to what `defs:` and `refs:` find, which parses each file.
    pub resolve: bool,
    /// Goes on reading after the page until the total is exact or the time is out.
    pub exact_total: bool,
    /// Adds the plan, the candidates and the number of files read to the notes.
    pub explain: bool,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Sort {
    #[default]
    Relevance,
    /// Newest first: by the last commit that changed a file, or without one, by its time on disk.
    Modified,
    Path,
}

impl Question for Search {
    const NAME: &'static str = "search";
    type Item = FileMatch;

    fn answer(&self, view: &View, sink: Sink<FileMatch>) -> Result<Summary> {
        let (query, view) = self.form.read(view)?;
        let clauses = Clauses::new(&query, &view)?;
        let (whole, view) = (&view, clauses.narrowed(&view));
        let all_bounds = QueryBounds::all(&view, &clauses)?;
        let excerpts: Vec<_> = all_bounds.iter().map(Excerpts::of).collect::<Result<_>>()?;
        let unread = excerpts.iter().flatten().filter_map(|it| it.index.note()).collect_vec();
        let names_revisions = query.revision.as_deref().is_some_and(crate::form::is_glob);
        let (view, all_bounds, files_read) = (&view, &all_bounds, 0.into());
        let run = Run { search: self, excerpts, view, all_bounds, names_revisions, files_read };
        let summary = run.answer(sink)?;
        view.snapshots().iter().try_for_each(symtrail_snapshot::Snapshot::check)?;
        let explanation = if self.explain { run.explanation(&query) } else { Vec::new() };
        let has_limits = clauses.leaves.iter().any(|it| it.is_wanted && !it.what.has_places());
        let empty = match summary.total {
            Some(0) if has_limits => empty_limits(&QueryBounds::all(whole, &clauses)?),
            _ => Vec::new(),
        };
        Ok(summary
            .with_notes(query.hints)
            .with_notes(empty)
            .with_notes(unread)
            .with_notes(explanation))
    }
}

/// A note on each `path:`, `project:` or their like that leaves no file at all.
fn empty_limits(all_bounds: &[QueryBounds]) -> Vec<String> {
    let leaves = all_bounds.iter().take(1).flat_map(|it| it.clauses.leaves.iter().enumerate());
    let empty = leaves.filter(|(index, leaf)| {
        leaf.is_wanted
            && !leaf.what.has_places()
            && all_bounds.iter().all(|it| it.leaves[*index].bounds.possible.is_empty())
    });
    empty.map(|(_, leaf)| format!("No file matches `{}`.", leaf.label)).collect()
}

struct Run<'a> {
    search: &'a Search,
    view: &'a View,
    all_bounds: &'a [QueryBounds<'a>],
    /// One for each snapshot that is searched.
    excerpts: Vec<Option<Excerpts<'a>>>,
    /// Whether several revisions are searched, so that each file says which of them have it.
    names_revisions: bool,
    files_read: AtomicUsize,
}

/// Files that have `a->b` side by side come before those that only have its tokens.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Round {
    Exact,
    Rest,
}

enum Verdict {
    Matches(FileMatch),
    Fails,
    /// It belongs to the next round.
    Waits(Candidate),
}

/// What has become of the candidates.
#[derive(Default)]
struct Tally {
    matching: usize,
    /// Those that have been taken from the order, but not yet judged.
    waiting: Vec<Candidate>,
}

impl Run<'_> {
    fn answer(&self, sink: Sink<FileMatch>) -> Result<Summary> {
        let Search { page, sort, .. } = *self.search;
        let mut order = Order::new(self.view, self.all_bounds, sort)?;
        let (mut pager, mut tally) = (Pager::new(page, sink), Tally::default());
        let has_rounds = sort == Sort::Relevance
            && self.all_bounds.first().is_some_and(|it| !together(&it.clauses.root).is_empty());
        let round = if has_rounds { Round::Exact } else { Round::Rest };
        let (mut flow, mut size) =
            (ControlFlow::Continue(()), page.end().saturating_add(1).min(1024));
        while flow.is_continue() && !order.rest().is_empty() {
            flow = self.judge(&order.take(size)?, round, &mut pager, &mut tally)?;
            size = size.saturating_mul(4);
        }
        if flow.is_continue() {
            let waiting = std::mem::take(&mut tally.waiting);
            let _: ControlFlow<()> = self.judge(&waiting, Round::Rest, &mut pager, &mut tally)?;
        }

        let left = tally.waiting.iter().chain(order.rest()).copied();
        let (sure, mut unsure): (Vec<_>, Vec<_>) = left.partition(|it| self.is_sure(it));
        let mut total = tally.matching + sure.len();
        if self.search.exact_total {
            let (mut nowhere, mut judged) = (|()| ControlFlow::Continue(()), 0);
            let read = |candidate: &Candidate| self.read(candidate, Round::Rest, false);
            let mut counter = Pager::new(Page::default(), &mut nowhere);
            let _: ControlFlow<()> =
                self.view.scan(&unsure, &mut counter, read, |verdict, _| {
                    judged += 1;
                    total += usize::from(matches!(verdict, Verdict::Matches(_)));
                    ControlFlow::Continue(())
                })?;
            unsure.drain(..judged);
        }
        let is_whole = pager.coverage == Coverage::Complete;
        Ok(Summary {
            coverage: pager.coverage,
            total: Some((total + unsure.len()) as u64),
            total_is_exact: unsure.is_empty(),
            files_left: if is_whole { 0 } else { (sure.len() + unsure.len()) as u64 },
            notes: Vec::new(),
        })
    }

    fn is_sure(&self, candidate: &Candidate) -> bool {
        self.all_bounds[candidate.query_bounds].bounds.sure.contains(candidate.id)
    }

    /// Reads some candidates in order and pages those that match.
    fn judge(
        &self,
        candidates: &[Candidate],
        round: Round,
        pager: &mut Pager<FileMatch>,
        tally: &mut Tally,
    ) -> Result<ControlFlow<()>> {
        let page = self.search.page;
        // Lines are not made for a file that is known to fall before or after the page.
        let (mut at_least, mut at_most) = (tally.matching, tally.matching);
        let steps = candidates.iter().map(|candidate| {
            let is_shown = at_most >= page.offset && at_least < page.end();
            at_most += 1;
            at_least += usize::from(round == Round::Rest && self.is_sure(candidate));
            (candidate, is_shown)
        });
        let steps = steps.collect_vec();
        for (number, query_bounds) in self.all_bounds.iter().enumerate() {
            let read = steps.iter().filter(|(it, is_shown)| *is_shown || !self.is_sure(it));
            let ids =
                read.filter(|(it, _)| it.query_bounds == number).map(|(it, _)| it.id).collect_vec();
            query_bounds
                .snapshot
                .reader
                .prefetch(&ids, &[Part::Header, Part::Contents, Part::Facts])?;
        }
        let mut judged = 0;
        let read =
            |(candidate, is_shown): &(&Candidate, bool)| self.read(candidate, round, *is_shown);
        let size = |(candidate, is_shown): &(&Candidate, bool)| {
            let has_all_lines = *is_shown && self.search.lines_per_file.is_none();
            let snapshot = self.all_bounds[candidate.query_bounds].snapshot;
            // If the header cannot be read, reading the file says why.
            let header = has_all_lines.then(|| snapshot.header(FileId(candidate.id)).ok());
            header.flatten().map_or(0, |it| it.size)
        };
        let flow = self.view.scan_sized(&steps, &size, pager, read, |verdict, pager| {
            judged += 1;
            match verdict {
                Verdict::Fails => {}
                Verdict::Waits(candidate) => tally.waiting.push(candidate),
                Verdict::Matches(found) => {
                    tally.matching += 1;
                    return pager.push(found);
                }
            }
            ControlFlow::Continue(())
        })?;
        tally.waiting.extend(&candidates[judged..]);
        Ok(flow)
    }

    fn read(&self, candidate: &Candidate, round: Round, is_shown: bool) -> Result<Verdict> {
        let (search, query_bounds) = (self.search, &self.all_bounds[candidate.query_bounds]);
        let root = &query_bounds.clauses.root;
        let may_be_exact =
            |leaf: &usize| query_bounds.leaves[*leaf].bounds.possible.contains(candidate.id);
        if round == Round::Exact
            && !candidate.is_pasted()
            && !together(root).iter().any(may_be_exact)
        {
            return Ok(Verdict::Waits(*candidate));
        }
        let file = query_bounds.snapshot.document(FileId(candidate.id))?;
        let mut found = FileMatch::of(&file)?;
        if self.names_revisions {
            let later = self.all_bounds[candidate.query_bounds + 1..].iter();
            let later = later.take_while(|it| it.snapshot.project == query_bounds.snapshot.project);
            let having = [query_bounds]
                .into_iter()
                .chain(later.filter(|it| it.repeated.contains(candidate.id)));
            found.revs = having.map(|it| it.snapshot.revision.name.clone()).collect();
        }
        let most = search.lines_per_file.unwrap_or(usize::MAX);
        let wants_lines = is_shown && most > 0;
        if let Some(excerpts) =
            self.excerpts[candidate.query_bounds].as_ref().filter(|_| wants_lines)
        {
            found.commits = excerpts.of_file(file.path())?;
        }
        let has_lines = query_bounds.clauses.leaves.iter().any(|it| it.is_wanted_place());
        if round == Round::Rest && self.is_sure(candidate) && !(wants_lines && has_lines) {
            found.matching_lines = wants_lines.then_some(0);
            return Ok(Verdict::Matches(found));
        }
        self.files_read.fetch_add(1, Ordering::Relaxed);
        let text = file.scanned_text()?;
        let mut reading = FileScan::new(query_bounds, &file, &text);
        let Some(mut hits) = reading.matches(root)? else { return Ok(Verdict::Fails) };
        if round == Round::Exact && !reading.has_exact_match {
            return Ok(Verdict::Waits(*candidate));
        }
        if wants_lines {
            resolve(&file, &mut hits, |field, _| search.resolve && field != Field::Full)?;
            let matched = Matched::new(&file, &text, hits);
            found.matching_lines = Some(matched.count());
            found.lines = matched.lines(most, search.context, search.best_lines_first)?;
            found.lines.iter_mut().for_each(|line| line.revs.clone_from(&found.revs));
        }
        Ok(Verdict::Matches(found))
    }

    fn explanation(&self, query: &Query) -> Vec<String> {
        let mut notes = vec![format!("query: {query}")];
        for query_bounds in self.all_bounds {
            let counts = |it: &super::bounds::Bounds| {
                format!("{} candidates, {} of them certain", it.possible.len(), it.sure.len())
            };
            let (project, files) =
                (&query_bounds.snapshot.project, query_bounds.snapshot.files().len());
            notes.push(format!("{project}: {files} files, {}", counts(&query_bounds.bounds)));
            for (leaf, known) in query_bounds.clauses.leaves.iter().zip(&query_bounds.leaves) {
                let plan = match &leaf.what {
                    What::Pattern(pattern) => format!(", from {}", pattern.plan),
                    _ => String::new(),
                };
                notes.push(format!("  {}: {}{plan}", leaf.label, counts(&known.bounds)));
            }
        }
        notes.push(format!("files read: {}", self.files_read.load(Ordering::Relaxed)));
        notes
    }
}

/// The leaves that want the tokens of some `a->b` side by side.
fn together(tree: &Tree<usize>) -> Vec<usize> {
    match tree {
        Tree::Leaf(_) => Vec::new(),
        Tree::Tokens(_, leaf) => vec![*leaf],
        Tree::Group(parts) => parts.iter().flat_map(|(_, part)| together(part)).collect(),
    }
}
