//! The page of the string literals that could have printed a line of a log.

use axum::response::Response;
use symtrail_engine::search::{FileMatch, Form, Line, Message};
use symtrail_engine::{Page, Result, Scope};

use super::{FILES_PER_PAGE, SearchPage, asked, rows};
use crate::layout::Layout;
use crate::request::{Request, notes, render};

pub fn show(request: &Request) -> Result<Response> {
    let text = request.params.get("text").unwrap_or_default();
    let rev = request.params.get("rev").map(str::to_owned);
    let scope = Scope { projects: asked::projects(request)?, rev, ..Scope::default() };
    let question = Message { text: text.to_owned(), page: Page::first(FILES_PER_PAGE) };
    let (lines, summary) = request.view.with_scope(&scope)?.collect(&question)?;
    let as_file = |line: Line| FileMatch {
        project: line.record.project.clone(),
        rev: line.record.rev.clone(),
        path: line.record.path.clone(),
        lines: vec![line],
        ..FileMatch::default()
    };
    let found: Vec<_> = lines.into_iter().map(as_file).collect();
    let layout = Layout {
        form: Form::from(text),
        projects: scope.projects,
        rev: scope.rev,
        ..request.layout.titled("The code that prints a message")
    };
    render(&SearchPage {
        files: rows::of(&layout, &Form::default(), &found, false),
        notes: notes(&summary),
        layout,
        ..SearchPage::default()
    })
}
