//! The page of the string literals that could have printed a line of a log.

use axum::response::Response;
use symtrail_engine::search::{Form, Message};
use symtrail_engine::{Page, Result};

use super::{FILES_PER_PAGE, SearchPage, asked, rows};
use crate::layout::Layout;
use crate::request::{Request, notes, render};

pub fn show(request: &Request) -> Result<Response> {
    let text = request.params.get("text").unwrap_or_default();
    let layout = Layout {
        form: Form::from(text),
        projects: asked::projects(request)?,
        rev: request.params.get("rev").map(str::to_owned),
        ..request.layout.titled("The code that prints a message")
    };
    let question = Message { text: text.to_owned(), page: Page::first(FILES_PER_PAGE) };
    let (lines, summary) = asked::view(request, &layout)?.0.collect(&question)?;
    let found = rows::files_of(lines);
    render(&SearchPage {
        files: rows::of(&layout, &Form::default(), &found, false),
        heading: "String literals that could have printed this message, best first".into(),
        notes: notes(&summary),
        layout,
        ..SearchPage::default()
    })
}
