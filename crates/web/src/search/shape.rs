//! The results of a search by shape, which the search box asks for with `mode=match`.

use std::collections::BTreeMap;

use axum::response::Response;
use symtrail_engine::search::{Form, Line};
use symtrail_engine::shape::{Match, MatchedCode};
use symtrail_engine::{Error, Page, Result, View};

use super::csv::Table;
use super::{SearchPage, facets, pages, rows};
use crate::layout::Layout;
use crate::params::Params;
use crate::request::{Request, notes, render};

const MATCHES_PER_PAGE: usize = 100;

/// The boxes in which variables are constrained.
#[derive(Default)]
pub struct Constraints {
    pub types: String,
    pub is: String,
    /// The other parameters, which their form passes on.
    pub kept: Vec<(String, String)>,
}

/// Reads `X=value`, or several with semicolons between them.
fn assignments(params: &Params, name: &str) -> Result<BTreeMap<String, String>> {
    let written = params.all(name).flat_map(|it| it.split(';')).filter(|it| !it.trim().is_empty());
    let each = written.map(|text| match text.split_once('=') {
        Some((variable, value)) => Ok((variable.trim().to_owned(), value.trim().to_owned())),
        None => Err(Error::BadRequest(format!("Write {text:?} as VARIABLE=VALUE."))),
    });
    each.collect()
}

pub fn answer(request: &Request, layout: &Layout, view: &View) -> Result<Response> {
    let (params, form) = (&request.params, &layout.form);
    let start = params.number("start")?.unwrap_or(0usize);
    let path = params.get("path").or(params.get("within"));
    let question = Match {
        pattern: form.query.clone(),
        paths: Vec::from_iter(path.map(str::to_owned)),
        lang: params.get("type").map(str::to_owned),
        types: assignments(params, "types")?,
        is: assignments(params, "is")?,
        page: Page { offset: start, limit: Some(MATCHES_PER_PAGE) },
    };
    if params.get("format") == Some("csv") {
        let (mut table, all) = (Table::new(), Match { page: Page::default(), ..question });
        let summary = view.ask(&all, &mut |found| table.push(&found.record))?;
        return table.finish(&summary);
    }
    let (found, mut summary) = view.collect(&question)?;
    let (end, here) = (start + found.len(), params.clone().without("start"));
    if found.len() < MATCHES_PER_PAGE && summary.coverage == symtrail_engine::Coverage::Capped {
        // Some files were not searched in full, as the notes say, but no further page follows.
        summary.coverage = symtrail_engine::Coverage::Complete;
    }
    let href = |params: Params| format!("{}/search{params}", layout.base);
    let total = summary.total.map(|total| format!(" of {total}")).unwrap_or_default();
    let guesses = found.iter().filter(|it| it.guess).count();
    let guesses =
        (guesses > 0).then(|| format!("For {guesses} of these, a constraint holds by a guess."));
    let files = rows::files_of(found.into_iter().map(line));
    render(&SearchPage {
        layout: layout.titled(&format!("{} - Search by shape", form.query)),
        heading: format!("Matches {}–{end}{total}", (start + 1).min(end)),
        parsed: form.query.clone(),
        csv: Some(href(here.clone().with("format", "csv"))),
        constraints: Some(Constraints {
            types: params.get("types").unwrap_or_default().to_owned(),
            is: params.get("is").unwrap_or_default().to_owned(),
            kept: here.clone().without("is").without("types").pairs(),
        }),
        limits: facets::limits(layout, &here),
        files: rows::of(layout, &Form::default(), &files, false),
        pages: pages(question.page, end, &summary, |start| href(here.clone().with("start", start))),
        notes: notes(&summary).into_iter().chain(guesses).collect(),
        ..SearchPage::default()
    })
}

fn line(found: MatchedCode) -> Line {
    let length = found.record.text.as_ref().map_or(0, String::len) as u32;
    let end = if found.end_line == found.record.line { found.end_column - 1 } else { length };
    Line { ranges: vec![[found.record.column - 1, end]], record: found.record, ..Line::default() }
}
