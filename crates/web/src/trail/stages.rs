//! The code under each stage of a trail.

use itertools::Itertools;
use symtrail_engine::Record;
use symtrail_engine::trail::{self, Step, folded_files};

use crate::links::{Link, Links};
use crate::{html, snippet};

/// The most rows of a stage among others, and of one that has the page to itself.
const MAX_ROWS_IN_OVERVIEW: usize = 80;
const MAX_ROWS: usize = 5000;
const FOLDED_FILES: usize = 8;

pub struct Stage<'a> {
    pub name: &'a str,
    pub order: usize,
    /// How many places and files it has.
    pub size: String,
    pub files: Vec<FileRows<'a>>,
    /// The files of a folded stage, each with its number of places.
    pub folded: Vec<(Link, String)>,
    /// Leads to what is left out.
    pub rest: Option<Link>,
    pub is_cut: bool,
}

pub struct FileRows<'a> {
    pub name: &'a str,
    pub directory: &'a str,
    pub href: String,
    pub rows: Vec<Row<'a>>,
}

pub struct Row<'a> {
    pub line: u32,
    pub href: String,
    pub html: String,
    pub class: &'static str,
    pub function: Option<&'a str>,
    pub reason: &'a str,
    /// The labels of the arm around it.
    pub cases: String,
}

fn links<'a>(base: &'a str, record: &'a Record) -> Links<'a> {
    Links { base, project: &record.project, rev: record.rev.as_deref() }
}

fn file(step: &Step) -> (&str, &str) {
    (&step.record.project, &step.record.path)
}

fn row<'a>(base: &str, step: &'a Step) -> Row<'a> {
    let Step { record, link, reason, .. } = step;
    let text = record.text.as_deref().unwrap_or_default();
    let (trimmed, range) = (text.trim_start(), step.range());
    let shifted = |at: usize| at.saturating_sub(text.len() - trimmed.len()) as u32;
    Row {
        line: record.line,
        href: links(base, record).line(&record.path, record.line),
        html: snippet::of_match(
            trimmed,
            &[[shifted(range.start), shifted(range.end)]],
            snippet::LONGEST,
        ),
        class: match link {
            trail::Link::Same => "same",
            trail::Link::Arm => "followed arm",
            trail::Link::Followed => "followed",
            trail::Link::Guess => "guess",
        },
        function: record.scope.as_deref(),
        reason,
        cases: record
            .named
            .iter()
            .flat_map(|it| &it.cases)
            .map(|it| format!("case {it}"))
            .join("\n"),
    }
}

impl<'a> Stage<'a> {
    fn new(base: &str, steps: &[&'a Step], max_rows: usize) -> Stage<'a> {
        let places = steps.iter().map(|it| it.more as u64 + 1).sum();
        let count = steps.iter().map(|it| file(it)).unique().count() as u64;
        let lines: Vec<&Step> =
            steps.iter().copied().unique_by(|&it| (file(it), it.record.line)).collect();
        let mut by_file = lines.iter().copied().into_group_map_by(|&it| file(it));
        let shown = lines.iter().filter_map(|&it| by_file.remove(&file(it))).flatten();
        let shown: Vec<&Step> = shown.take(max_rows).collect();
        let files = shown.chunk_by(|a, b| file(a) == file(b)).map(|steps| {
            let record = &steps[0].record;
            let (directory, name) = record.path.rsplit_once('/').unwrap_or(("", &record.path));
            let rows = steps.iter().map(|&step| row(base, step)).collect();
            FileRows { name, directory, href: links(base, record).file(&record.path), rows }
        });
        Stage {
            name: &steps[0].stage,
            order: steps[0].stage_order,
            size: format!("{} in {}", html::count(places, "place"), html::count(count, "file")),
            files: files.collect(),
            folded: Vec::new(),
            rest: None,
            is_cut: shown.len() < lines.len(),
        }
    }
}

fn by_stage<'a>(steps: impl Iterator<Item = &'a Step>) -> impl Iterator<Item = Vec<&'a Step>> {
    let stages = steps.into_group_map_by(|it| (it.stage_order, &it.stage));
    stages.into_iter().sorted_by_key(|(stage, _)| *stage).map(|(_, steps)| steps)
}

pub fn in_full<'a>(base: &str, steps: impl Iterator<Item = &'a Step>) -> Vec<Stage<'a>> {
    by_stage(steps).map(|steps| Stage::new(base, &steps, MAX_ROWS)).collect()
}

/// Of a brief trail. A long or folded stage has a link to all of it.
pub fn in_short<'a>(
    base: &str,
    steps: &'a [Step],
    href: impl Fn(&str) -> String,
) -> Vec<Stage<'a>> {
    let stages = by_stage(steps.iter()).map(|steps| {
        let is_folded = steps[0].folded;
        let stage = Stage::new(base, &steps, if is_folded { 0 } else { MAX_ROWS_IN_OVERVIEW });
        let files = folded_files(steps.into_iter().filter(|_| is_folded));
        let folded = files.into_iter().take(FOLDED_FILES).map(|(Step { record, .. }, places)| {
            let link = Link::new(&record.path, links(base, record).line(&record.path, record.line));
            (link, html::grouped(places as u64))
        });
        let rest = stage.is_cut.then(|| Link::new("Show every place", href(stage.name)));
        Stage { folded: folded.collect(), rest, ..stage }
    });
    stages.collect()
}
