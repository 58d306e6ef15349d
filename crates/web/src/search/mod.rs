//! The page of search results, and OpenGrok's redirects past it.

pub mod asked;
mod card;
mod csv;
mod facets;
mod frames;
pub mod matching;
pub mod message;
mod rows;
mod shape;

use std::ops::ControlFlow;

use askama::Template;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use symtrail_engine::search::{FileMatch, Form, Search, Suggest};
use symtrail_engine::{Coverage, Error, Page, Record, Result, Summary, View};

use self::card::Card;
use self::csv::Table;
use self::facets::FacetGroup;
use self::rows::FileRows;
use crate::html;
use crate::layout::Layout;
use crate::links::{Link, Links, encoded};
use crate::params::Params;
use crate::request::{Request, notes, redirect, render};

const FILES_PER_PAGE: usize = 25;
const MAX_FILES: usize = 10_000;
const LINES_PER_FILE: usize = 10;
/// A page ends early once its lines have taken this much memory.
const MAX_BYTES: usize = 64 << 20;
const MAX_CONTEXT: u32 = 10;
/// Only a program asks for a page of so many files. It gets every line whole, and no redirect.
const BULK: usize = 1000;

/// The parameters that stay when the query is edited.
const KEPT: [&str; 3] = ["filter", "sort", "context"];

#[derive(Default, Template)]
#[template(path = "search.html")]
struct SearchPage {
    layout: Layout,
    /// Why the query cannot be answered.
    mistake: Option<String>,
    parsed: String,
    heading: String,
    /// Leads to the reading of the query that was not taken.
    other_reading: Option<Link>,
    card: Option<Card>,
    /// The files whose names are the query.
    named_files: Vec<Link>,
    csv: Option<String>,
    /// Only in a search by shape.
    constraints: Option<shape::Constraints>,
    is_bulk: bool,
    choices: Vec<(&'static str, Vec<Link>)>,
    /// Each lifts one limit.
    limits: Vec<Link>,
    facets: Vec<FacetGroup>,
    files: Vec<FileRows>,
    notes: Vec<String>,
    suggestions: Vec<Link>,
    pages: Vec<Link>,
}

pub fn show(request: &Request) -> Result<Response> {
    let (params, form) = (&request.params, asked::typed(&request.params));
    if form.is_empty() {
        return redirect(format!("{}/", request.base()));
    }
    let layout = Layout {
        form,
        projects: asked::projects(request)?,
        rev: params.get("rev").map(str::to_owned),
        directory: params.get("within").unwrap_or_default().to_owned(),
        is_within: true,
        is_by_shape: params.get("mode") == Some("match"),
        kept: params
            .clone()
            .pairs()
            .into_iter()
            .filter(|(name, _)| KEPT.contains(&name.as_str()))
            .collect(),
        ..request.layout.titled("Search Error")
    };
    match answer(request, &layout) {
        Err(Error::BadRequest(mistake)) => {
            let page = SearchPage { layout, mistake: Some(mistake), ..SearchPage::default() };
            Ok((StatusCode::BAD_REQUEST, render(&page)?).into_response())
        }
        answer => answer,
    }
}

fn answer(request: &Request, layout: &Layout) -> Result<Response> {
    let (params, base) = (&request.params, request.base());
    let ((view, note), form) = (asked::view(request, layout)?, asked::narrowed(params));
    if layout.is_by_shape {
        return shape::answer(request, layout, &view);
    }
    if symtrail_engine::reading::is_backtrace(&form.query) {
        return frames::answer(request, layout, &view);
    }
    if params.get("format") == Some("csv") {
        return as_csv(&view, &Search { form, sort: asked::order(request), ..Search::default() });
    }
    let start = params.number::<u32>("start")?.unwrap_or(0) as usize;
    let size = params.number("n")?.filter(|&n| n > 0).unwrap_or(FILES_PER_PAGE).min(MAX_FILES);
    let is_bulk = size >= BULK;
    let search = Search {
        form: form.clone(),
        sort: asked::order(request),
        lines_per_file: (!is_bulk).then_some(LINES_PER_FILE),
        context: params.number("context")?.unwrap_or(0).min(MAX_CONTEXT),
        page: Page { offset: start, limit: Some(size) },
        ..Search::default()
    };
    let (mut found, mut bytes) = (Vec::new(), 0);
    let summary = view.ask(&search, &mut |file: FileMatch| {
        let texts = file.lines.iter().filter_map(|line| line.record.text.as_ref());
        bytes += size_of_val(&*file.lines) + texts.map(String::len).sum::<usize>();
        found.push(file);
        if bytes < MAX_BYTES { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    let may_leave = !is_bulk && start == 0 && params.get("xrd").is_none() && form.hist.is_empty();
    if let ([only], Coverage::Complete, true) = (&found[..], summary.coverage, may_leave)
        && let Some(url) = only_place(base, &form, only)
    {
        return redirect(url);
    }

    // What is chosen on this page must not lead away from it.
    let here = params.clone().without("start").with("xrd", 1);
    let href = |params: Params| format!("{base}/search{params}");
    let orders = asked::ORDERS.map(|(order, key, title)| {
        Link::new(title, href(here.clone().with("sort", key))).current_if(order == search.sort)
    });
    let contexts = [0, 2, 5].map(|lines: u32| {
        let link = Link::new(lines.to_string(), href(here.clone().with("context", lines)));
        link.current_if(lines == search.context)
    });
    let is_empty = found.is_empty() && start == 0;
    let end = start + found.len();
    let (query, is_first) = (form.parse()?, start == 0 && !is_bulk);
    let total = summary.total.unwrap_or(end as u64);
    let or_fewer = if summary.total_is_exact { "" } else { " or fewer" };
    let mut limits = facets::limits(layout, &here);
    if is_empty {
        limits.extend(facets::typed_limits(layout, &here));
    }
    render(&SearchPage {
        layout: layout.titled(&format!("{} - Search", as_one_query(&layout.form))),
        mistake: None,
        parsed: query.to_string(),
        heading: format!("Files {}–{end} of {total}{or_fewer}", (start + 1).min(end)),
        other_reading: other_reading(layout, query.other_reading, &here),
        card: if is_first { card::definition(&view, base, &form, found.first())? } else { None },
        named_files: if is_first { card::files(&view, layout, &form, &here)? } else { Vec::new() },
        csv: Some(href(here.clone().with("format", "csv"))),
        constraints: None,
        is_bulk,
        choices: vec![("Sort", orders.into()), ("Context", contexts.into())],
        limits,
        facets: if is_bulk || is_empty { Vec::new() } else { facets::find(&view, base, &here)? },
        files: rows::of(layout, &form, &found, is_bulk),
        suggestions: if is_empty { suggestions(&view, base, &here)? } else { Vec::new() },
        pages: pages(search.page, end, &summary, |start| href(here.clone().with("start", start))),
        notes: notes(&summary).into_iter().chain(note).collect(),
    })
}

fn as_csv(view: &View, search: &Search) -> Result<Response> {
    let mut table = Table::new();
    let summary = view.ask(
        search,
        &mut |FileMatch { project, rev, path, lines, .. }| match lines.is_empty() {
            true => table.push(&Record { project, rev, path, ..Record::default() }),
            false => lines.iter().try_for_each(|line| table.push(&line.record)),
        },
    )?;
    table.finish(&summary)
}

fn other_reading(layout: &Layout, query: Option<String>, params: &Params) -> Option<Link> {
    let href = |params: Params| format!("{}/search{params}", layout.base);
    let mut after_dollars = layout.form.query.split('$').skip(1);
    if after_dollars.any(|rest| rest.starts_with(char::is_uppercase))
        || layout.form.query.contains("$$$")
    {
        return Some(Link::new(
            "Search for code of this shape",
            href(params.clone().with("mode", "match")),
        ));
    }
    let form = Form { query: query?, ..layout.form.clone() };
    let text = match form.query.starts_with("text:") {
        true => "Search for exactly this text instead",
        false => "Read it as a query instead",
    };
    Some(Link::new(text, href(asked::with_form(params.clone(), &form))))
}

/// Where a search that finds one file leads, if there is no doubt of the place in it.
fn only_place(base: &str, form: &Form, file: &FileMatch) -> Option<String> {
    let links = Links { base, project: &file.project, rev: file.rev.as_deref() };
    let anchor = match &file.lines[..] {
        [] => return Some(links.file(&file.path)),
        [line] if line.defines.is_some_and(|kind| !kind.is_local()) && !form.defs.is_empty() => {
            line.record.named.as_ref()?.name.clone()
        }
        [line] => line.record.line.to_string(),
        _ => return None,
    };
    let url = links.with("xref", &file.path, Params::default().and("fi", &anchor));
    Some(format!("{url}#{}", encoded(&anchor)))
}

fn as_one_query(form: &Form) -> String {
    let Form { query, defs, refs, path, hist, file_type, .. } = form;
    let boxes = [("", query), ("defs:", defs), ("refs:", refs), ("path:", path), ("hist:", hist)];
    let filled = boxes.into_iter().chain([("type:", file_type)]).filter(|it| !it.1.is_empty());
    itertools::join(filled.map(|(field, text)| format!("{field}{text}")), " ")
}

fn suggestions(view: &View, base: &str, params: &Params) -> Result<Vec<Link>> {
    let (found, _) = view.collect(&Suggest { form: asked::narrowed(params) })?;
    let links = found.into_iter().map(|it| match it.message {
        true => {
            let params = asked::with_form(params.clone(), &Form::default());
            let href = format!("{base}/message{}", params.and("text", &it.form.query));
            Link::new("the code that prints this message", href)
        }
        false => {
            let href = format!("{base}/search{}", asked::with_form(params.clone(), &it.form));
            Link::new(as_one_query(&it.form), href)
        }
    });
    Ok(links.collect())
}

/// The numbers are those of pages that are sure to exist.
fn pages(page: Page, end: usize, summary: &Summary, href: impl Fn(usize) -> String) -> Vec<Link> {
    let (start, size) = (page.offset, page.limit.unwrap_or(FILES_PER_PAGE));
    let has_more = summary.coverage == Coverage::Capped;
    if start == 0 && !has_more {
        return Vec::new();
    }
    let known = summary.total.filter(|_| summary.total_is_exact).map(|total| total as usize);
    let count = known.unwrap_or(end.saturating_add(has_more.into())).div_ceil(size);
    let first = (start / size).min(count).saturating_sub(4);
    let numbers = (first..count).take(9).map(|number| {
        Link::new(html::grouped(number as u64 + 1), href(number * size))
            .current_if(number == start / size)
    });
    let previous = (start > 0).then(|| Link::new("Previous", href(start.saturating_sub(size))));
    previous
        .into_iter()
        .chain(numbers)
        .chain(has_more.then(|| Link::new("Next", href(end))))
        .collect()
}
