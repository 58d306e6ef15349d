//! The pages about the whole call graph: the paths between two functions, and a change's impact.

mod drawing;
pub mod impact;
pub mod paths;

use symtrail_engine::{Record, Result, Scope, View};

use crate::links::Links;
use crate::request::Request;
use crate::snippet;

/// A line of code in a list, with the function that it is about.
pub struct Row {
    pub heading: String,
    /// Such as "virtual call".
    pub remarks: Vec<String>,
    pub place: String,
    pub href: String,
    pub line: u32,
    pub html: String,
    pub is_guess: bool,
}

pub struct Group {
    pub title: String,
    pub rows: Vec<Row>,
}

impl Row {
    fn new(base: &str, record: &Record, heading: String, remarks: Vec<String>) -> Row {
        Row {
            heading,
            remarks,
            place: record.path.clone(),
            href: links_of(base, record).line(&record.path, record.line),
            line: record.line,
            html: snippet::of_name(record, false),
            is_guess: record.is_possible(),
        }
    }
}

fn links_of<'a>(base: &'a str, record: &'a Record) -> Links<'a> {
    Links { base, project: &record.project, rev: record.rev.as_deref() }
}

/// The projects and the revision that the parameters name. Calls in other projects count too.
fn scoped_view(request: &Request) -> Result<(Scope, View)> {
    let projects = request.params.all("project").map(str::to_owned).collect();
    let rev = request.params.get("rev").map(str::to_owned);
    let scope = Scope { projects, everywhere: rev.is_none(), rev, ..Scope::default() };
    let view = request.view.with_scope(&scope)?;
    Ok((scope, view))
}
