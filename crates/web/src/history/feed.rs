//! The newest commits of some paths, as RSS 2.0.

use std::cmp::Reverse;

use askama::Template;
use axum::http::header::{CONTENT_TYPE, HOST};
use axum::response::{IntoResponse, Response};
use itertools::Itertools;
use symtrail_engine::history::{CommitRecord, Log};
use symtrail_engine::{Error, Page, Result};

use super::short;
use crate::browse::BrowsedPath;
use crate::html::escaped;
use crate::links::Links;
use crate::request::Request;

const ITEMS: usize = 20;
const MAX_FILES: usize = 200;

#[derive(Template)]
#[template(path = "history/feed.xml")]
struct Feed {
    path: String,
    link: String,
    items: Vec<Item>,
}

struct Item {
    title: String,
    link: String,
    /// Feed readers show this as HTML, so it is escaped twice.
    description: String,
    date: String,
    author: String,
}

pub fn show(request: &Request) -> Result<Response> {
    let place = BrowsedPath::in_history(request)?;
    let header = |name: &str| request.headers.get(name).and_then(|value| value.to_str().ok());
    let scheme = if header("x-forwarded-proto") == Some("https") { "https" } else { "http" };
    let base =
        format!("{scheme}://{}{}", header(HOST.as_str()).unwrap_or("localhost"), request.base());
    let links = Links { base: &base, ..place.links() };

    let log = |path: &str, at| Log {
        path: path.into(),
        at,
        lines: None,
        files: true,
        page: Page::first(ITEMS),
    };
    let (mut commits, _) = place.view.collect(&log(&place.exact_path(), place.commit.clone()))?;
    for path in request.params.all("also").flat_map(str::split_whitespace).take(ITEMS) {
        commits.append(&mut request.view.collect(&log(path, None))?.0);
        commits.sort_by_key(|commit| Reverse(commit.date));
    }
    let commits = commits.iter().unique_by(|commit| &commit.commit).take(ITEMS);
    let feed = Feed {
        path: format!("/{}/{}", links.project, place.path),
        link: links.to("history", &place.path),
        items: commits.map(|it| item(it, Links { project: &it.project, ..links })).collect(),
    };
    let mut xml = feed.render().map_err(|error| Error::Unreadable(error.to_string()))?;
    // XML cannot hold most control characters, not even as references.
    xml.retain(|it| matches!(it, '\n' | '\t' | ' '..='\u{fffd}' | '\u{10000}'..));
    Ok(([(CONTENT_TYPE, "application/rss+xml; charset=utf-8")], xml).into_response())
}

fn item(commit: &CommitRecord, links: Links) -> Item {
    let files = commit.changes.iter().take(MAX_FILES);
    let files = files.map(|change| format!("/{}/{}", commit.project, change.path)).join("\n");
    Item {
        title: format!("{} - {}", short(&commit.commit), commit.summary),
        link: links.commit_page(&commit.repository, &commit.commit),
        description: escaped(&format!("{}\n\nList of files:\n{files}", commit.message))
            .replace('\n', "<br/>\n"),
        date: commit.date.strftime("%a, %d %b %Y %T +0000").to_string(),
        author: commit.author.clone(),
    }
}
