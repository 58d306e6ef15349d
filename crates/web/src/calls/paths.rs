//! The page of the chains of calls between two functions.

use askama::Template;
use axum::response::Response;
use symtrail_engine::Result;
use symtrail_engine::navigate::{CallPaths, ChainedCall};

use super::drawing::Drawing;
use super::{Group, Row, scoped_view};
use crate::html;
use crate::layout::Layout;
use crate::request::{Request, notes, render};

#[derive(Template)]
#[template(path = "calls/paths.html")]
struct PathsPage {
    layout: Layout,
    from: String,
    to: String,
    certain: bool,
    is_asked: bool,
    drawing: Option<Drawing>,
    groups: Vec<Group>,
    notes: Vec<String>,
}

pub fn show(request: &Request) -> Result<Response> {
    let ((scope, view), params) = (scoped_view(request)?, &request.params);
    let [from, to] = ["from", "to"].map(|name| params.get(name).unwrap_or_default().to_owned());
    let mut page = PathsPage {
        layout: Layout {
            projects: scope.projects,
            rev: scope.rev,
            ..request.layout.titled("Call paths")
        },
        is_asked: !from.is_empty() && !to.is_empty(),
        certain: params.is_on("certain"),
        from,
        to,
        drawing: None,
        groups: Vec::new(),
        notes: Vec::new(),
    };
    if page.is_asked {
        let (from, to, chains) = (page.from.clone(), page.to.clone(), params.number("chains")?);
        let question =
            CallPaths { from, to, chains, certain: page.certain, ..CallPaths::default() };
        match view.collect(&question) {
            // A mistyped name is corrected in the form, so it gets no error page.
            Err(symtrail_engine::Error::BadRequest(problem)) => {
                (page.notes, page.is_asked) = (vec![problem], false)
            }
            answer => {
                let (calls, summary) = answer?;
                page.groups = calls
                    .chunk_by(|a, b| a.chain == b.chain)
                    .map(|it| group(request.base(), it))
                    .collect();
                page.drawing = Drawing::new(request.base(), &calls);
                page.notes = notes(&summary);
            }
        }
    }
    render(&page)
}

fn group(base: &str, chain: &[ChainedCall]) -> Group {
    let rows = chain.iter().map(|ChainedCall { call, .. }| {
        let caller = call.caller.as_ref().map_or("", |it| &it.symbol);
        Row::new(base, &call.record, format!("{caller} → {}", call.callee.symbol), call.remarks())
    });
    let title = format!("Chain {}, of {}", chain[0].chain, html::count(chain.len() as u64, "call"));
    Group { title, rows: rows.collect() }
}
