//! The Lines Matching page: every line of one file that a query matches.

use askama::Template;
use axum::response::Response;
use itertools::Itertools;
use symtrail_engine::search::{Line, Lines};
use symtrail_engine::{Coverage, Named, OpenFile, Page, Result};
use symtrail_facts::text::Position;

use super::asked;
use super::rows::Row;
use crate::browse::BrowsedPath;
use crate::layout::Layout;
use crate::links::Link;
use crate::request::{Request, notes, redirect, render};
use crate::{html, snippet};

const MAX_LINES: usize = 32_767;
/// With more symbols than this, their numbers would tell a reader nothing.
const MAX_SYMBOLS: usize = 40;

#[derive(Template)]
#[template(path = "matching.html")]
struct MatchingPage {
    layout: Layout,
    parsed: String,
    notes: Vec<String>,
    /// Each keeps the page to one symbol, or stops doing so. Empty unless names are shared.
    symbols: Vec<Link>,
    uses: Option<Link>,
    /// The rows of one function, with the numbers of their symbols.
    runs: Vec<Vec<(Row, Option<usize>)>>,
}

fn id(line: &Line) -> Option<&str> {
    line.record.named.as_ref()?.id.as_deref()
}

pub fn show(request: &Request) -> Result<Response> {
    let (place, params) = (BrowsedPath::of(request)?, &request.params);
    let (links, path) = (place.links(), place.file()?.path().to_owned());
    let (form, with_uses) = (asked::narrowed(params), params.is_on("uses"));
    if form.is_empty() {
        return redirect(links.file(&path));
    }
    let page = Page::first(MAX_LINES);
    let question = Lines { file: path.clone(), form: form.clone(), with_uses, page };
    let (lines, summary) = place.view.collect(&question)?;

    let named = lines.iter().filter_map(|line| line.record.named.as_ref());
    let mut symbols = named.filter(|it| it.id.is_some()).unique_by(|it| &it.id).collect_vec();
    if symbols.len() > MAX_SYMBOLS || symbols.iter().map(|it| &it.name).all_unique() {
        symbols.clear();
    }
    let only = params.get("symbol").map(|id| current_id(&place, &lines, id)).transpose()?;
    let only = only.as_deref();
    let symbol_links = symbols.iter().map(|symbol| {
        let is_chosen = only == symbol.id.as_deref();
        let next = symbol.id.as_deref().filter(|_| !is_chosen).unwrap_or_default();
        let href = links.with("more", &path, params.clone().with("symbol", next));
        Link::new(label(symbol, &path), href).current_if(is_chosen)
    });
    let shown = lines.iter().filter(|line| only.is_none() || id(line) == only).collect_vec();
    let row = |line: &&Line| {
        let number = symbols.iter().position(|it| it.id.as_deref() == id(line));
        (Row::new(links, line, snippet::LONGEST), number.map(|number| number + 1))
    };
    let runs = shown.chunk_by(|a, b| a.scope_line == b.scope_line);

    let parsed = form.parse()?.to_string();
    let uses = parsed.contains("defs:").then(|| {
        let href = links.with("more", &path, params.clone().with("uses", !with_uses));
        Link::new("With their uses", href).current_if(with_uses)
    });
    let mut layout =
        Layout { form, ..place.layout(&format!("Lines Matching {parsed}"), "xref", false) };
    layout.facts.push(html::count(shown.len() as u64, "matching line"));
    let cut = format!("Only the first {} lines are shown.", html::grouped(MAX_LINES as u64));
    let cut = (summary.coverage == Coverage::Capped).then_some(cut);
    render(&MatchingPage {
        layout,
        parsed,
        notes: notes(&summary).into_iter().chain(cut).collect(),
        symbols: symbol_links.collect(),
        uses,
        runs: runs.map(|run| run.iter().map(row).collect()).collect(),
    })
}

/// A link that was saved with release 0.1.0 has the id that the symbol had then.
fn current_id(place: &BrowsedPath, lines: &[Line], asked: &str) -> Result<String> {
    let is_current = lines.iter().any(|line| id(line) == Some(asked));
    let Some(former) = u64::from_str_radix(asked, 16).ok().filter(|_| !is_current) else {
        return Ok(asked.to_owned());
    };
    let opened = place.file()?.open()?;
    let indexes = lines.iter().filter_map(|Line { record, .. }| {
        let position = Position { line: record.line, column: record.column };
        opened.analysis.occurrence_at(opened.text.line_index().offset(position)?)
    });
    let current = opened.current_id(former, &indexes.collect_vec());
    Ok(format!("{:016x}", current.unwrap_or(former)))
}

/// Locals and overloads share even their qualified names, so it says where each is defined.
fn label(symbol: &Named, path: &str) -> String {
    let name = symbol.symbol.as_ref().unwrap_or(&symbol.name);
    match &symbol.target {
        Some(at) if at.path == path => format!("{name} · line {}", at.line),
        Some(at) => format!("{name} · {}:{}", at.path.rsplit('/').next().unwrap_or(path), at.line),
        None => name.clone(),
    }
}
