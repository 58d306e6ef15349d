//! The first page: a search box, and the projects.

use askama::Template;
use axum::response::Response;
use symtrail_engine::Result;
use symtrail_server::UpdateStatus;

use crate::html;
use crate::layout::Layout;
use crate::links::Links;
use crate::request::{Request, render};
use crate::search::asked;

#[derive(Template)]
#[template(path = "home.html")]
struct HomePage {
    layout: Layout,
    projects: Vec<Project>,
    updates: Vec<UpdateStatus>,
    is_restricted: bool,
}

struct Project {
    name: String,
    href: String,
    revision: String,
    files: String,
    size: String,
    indexed: String,
}

pub fn show(request: &Request) -> Result<Response> {
    let projects = request.view.snapshots().iter().map(|snapshot| {
        let revision = &snapshot.revision;
        let commit = revision.commit.as_deref().and_then(|commit| commit.get(..10));
        Project {
            name: snapshot.project.clone(),
            href: Links::new(request.base(), snapshot).directory(""),
            revision: commit.map(|it| format!("{} ({it})", revision.name)).unwrap_or_default(),
            files: html::grouped(revision.files),
            size: html::size(revision.bytes),
            indexed: html::date(revision.indexed_at),
        }
    });
    let chosen = asked::projects(request).unwrap_or_default();
    let layout = Layout { projects: chosen, ..request.layout.titled("Search") };
    let mut updates = request.site.updates(|name| request.view.project(name).is_some());
    updates.sort_by_key(|update| std::cmp::Reverse(update.state));
    let is_restricted = request.site.is_restricted;
    render(&HomePage { layout, projects: projects.collect(), updates, is_restricted })
}
