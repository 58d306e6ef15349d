//! What a commit touches and reaches.

use askama::Template;
use axum::response::Response;
use itertools::Itertools;
use symtrail_engine::history::Impact;
use symtrail_engine::navigate::Affected;
use symtrail_engine::{Coverage, Page, Result};

use super::{Group, Row, scoped_view};
use crate::layout::Layout;

use crate::request::{Request, notes, render};

const MAX_ROWS: usize = 2_000;

#[derive(Template)]
#[template(path = "calls/impact.html")]
struct ImpactPage {
    layout: Layout,
    revisions: String,
    list: ImpactList,
}

/// A commit's page asks for this alone, with the parameter `part`.
#[derive(Template)]
#[template(path = "calls/impact-list.html")]
struct ImpactList {
    groups: Vec<Group>,
    notes: Vec<String>,
}

pub fn show(request: &Request) -> Result<Response> {
    let (scope, view) = scoped_view(request)?;
    let revisions = request.params.get("r").map(str::to_owned);
    let question =
        Impact { revisions: revisions.clone(), page: Page::first(MAX_ROWS), ..Impact::default() };
    let (found, summary) = view.collect(&question)?;
    let is_capped = summary.coverage == Coverage::Capped;
    let cut =
        is_capped.then(|| "Only the nearest are listed. `symtrail impact` gives more.".to_owned());
    let list = ImpactList {
        groups: groups(request.base(), &found),
        notes: notes(&summary).into_iter().chain(cut).collect(),
    };
    if request.params.is_on("part") {
        return render(&list);
    }
    render(&ImpactPage {
        layout: Layout {
            projects: scope.projects,
            rev: scope.rev,
            ..request.layout.titled("Impact")
        },
        revisions: revisions.unwrap_or_else(|| "the uncommitted changes".to_owned()),
        list,
    })
}

/// What changed comes first, then the tests, then the callers by their distance.
fn groups(base: &str, found: &[Affected]) -> Vec<Group> {
    let key = |it: &Affected| {
        if it.depth > 0 && it.test.is_some() { (1, 0) } else { (2 * it.depth.min(1), it.depth) }
    };
    let row = |it: &Affected| {
        let named = it.record.named.as_ref().map(|it| it.symbol.as_ref().unwrap_or(&it.name));
        let calls = it.callee.iter().map(|callee| format!("calls {}", callee.symbol));
        let remarks = calls.chain(it.dispatch.map(|it| it.description().to_owned()));
        Row::new(
            base,
            &it.record,
            it.test.as_ref().or(named).cloned().unwrap_or_default(),
            remarks.collect(),
        )
    };
    let sorted = found.iter().sorted_by_key(|it| key(it)).collect_vec();
    let group = |members: &[&Affected]| Group {
        title: match key(members[0]) {
            (0, _) => "Changed".to_owned(),
            (1, _) => "Tests".to_owned(),
            (_, 1) => "Direct callers".to_owned(),
            (_, depth) => format!("{depth} calls away"),
        },
        rows: members.iter().map(|it| row(it)).collect(),
    };
    sorted.chunk_by(|a, b| key(a) == key(b)).map(group).collect()
}
