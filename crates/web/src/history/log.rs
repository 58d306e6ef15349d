//! The log of a file, a directory or a definition.

use askama::Template;
use axum::response::Response;
use symtrail_engine::history::{CommitRecord, Log, SearchCommits, SymbolLog};
use symtrail_engine::{Coverage, Page, Result};

use super::message::Linker;
use super::short;
use super::symbol::Life;
use crate::browse::BrowsedPath;
use crate::html;
use crate::layout::Layout;
use crate::links::{Link, Links};
use crate::params::Params;
use crate::request::{Request, render};

const MAX_ROWS: usize = 1000;
const MAX_FILES: usize = 20;

#[derive(Template)]
#[template(path = "history/log.html")]
struct LogPage<'a> {
    layout: Layout,
    /// What the filter's form passes on.
    kept: Vec<(&'a str, &'a str)>,
    query: &'a str,
    life: Option<Life>,
    rows: Vec<Row>,
    /// Where two chosen commits are compared.
    diff: String,
    old_row: usize,
    new_row: usize,
    notes: Vec<String>,
    pager: Vec<Link>,
}

/// A commit, as logs and its own page show it.
pub struct Row {
    pub commit: CommitRecord,
    pub href: String,
    /// The file or directory as it was then.
    pub contents: String,
    /// As OpenGrok names one side of a comparison.
    pub side: String,
    pub by_author: String,
    /// This field and the next are HTML.
    pub summary: String,
    pub body: String,
    pub files: Vec<Link>,
}

impl Row {
    pub fn new(commit: CommitRecord, links: Links, path: &str, linker: &Linker) -> Row {
        let (id, own) = (commit.commit.as_str(), commit.path.as_deref().unwrap_or(path));
        let body = commit.message.trim_start().split_once('\n').map_or("", |(_, body)| body);
        let author = format!("author:{}", symtrail_query::quote(&commit.author));
        let files = commit.changes.iter().take(MAX_FILES).filter(|_| commit.path.is_none());
        Row {
            href: links.commit_page(&commit.repository, id),
            contents: links.at(id).file(own),
            side: format!("/{}/{own}@{id}", links.project),
            by_author: links.with("history", "", Params::default().and("q", author)),
            summary: linker.html(&commit.summary),
            body: linker.html(body.trim_start_matches('\n')),
            files: files
                .map(|it| Link::new(&it.path, links.at(id).to("commit", &it.path)))
                .collect(),
            commit,
        }
    }

    pub fn short(&self) -> &str {
        short(&self.commit.commit)
    }

    pub fn day(&self) -> String {
        html::date(self.commit.date.as_second())
    }
}

pub fn show(request: &Request) -> Result<Response> {
    let (place, params) = (BrowsedPath::in_history(request)?, &request.params);
    let (links, past, path) = (place.links(), place.past()?, place.path.clone());
    let offset = params.number("start")?.unwrap_or(0);
    let count = params.number("n")?.unwrap_or(50).clamp(1, MAX_ROWS);
    let page = Page { offset, limit: Some(count) };
    let (commits, summary) = match (params.get("symbol"), params.get("q")) {
        (Some(target), _) => place.view.collect(&SymbolLog { target: target.into(), page })?,
        (_, Some(query)) => {
            let (query, path) = (query.to_owned(), path.clone());
            place.view.collect(&SearchCommits { query, path, files: true, page })?
        }
        _ => {
            let (path, at) = (path.clone(), place.commit.clone());
            place.view.collect(&Log { path, at, lines: None, files: true, page })?
        }
    };
    let is_file = commits.first().is_some_and(|commit| commit.path.is_some())
        || place.snapshot().file_at(&path)?.is_some();
    let life = params.get("symbol").map(|target| Life::of(&place, target)).transpose()?;
    let subject = life.as_ref().map_or(format!("/{}/{path}", links.project), |it| it.name.clone());
    let title = format!("History of {subject}");
    let mut layout = place.layout(&title, "history", !is_file);
    super::keep_crumbs_within(&mut layout, &place, &past);
    if let Some(life) = &life {
        let here = Params::default().and("symbol", &life.name);
        for (number, link) in layout.revisions.iter_mut().enumerate() {
            let rev = (number > 0).then_some(link.text.as_str());
            link.href = Links { rev, ..links }.with("history", "", here.clone());
        }
    }
    layout.facts.extend(summary.total.map(|total| html::count(total, "commit")));
    layout.actions.push(Link::new("Feed", links.to("rss", &path)));

    let turn = |text, start: usize| {
        Link::new(text, params.clone().without("r1").without("r2").with("start", start).to_string())
    };
    let newer = (offset > 0).then(|| turn("Newer", offset.saturating_sub(count)));
    let older = (summary.coverage == Coverage::Capped).then(|| turn("Older", offset + count));
    let is_late = summary.coverage == Coverage::TimedOut;
    let late = is_late.then(|| "The time ran out, so older commits are missing.".to_owned());
    let linker = Linker::new(&request.site);
    render(&LogPage {
        layout,
        kept: Vec::from_iter(place.indexed_links().rev.map(|rev| ("rev", rev))),
        query: params.get("q").unwrap_or_default(),
        life,
        rows: commits.into_iter().map(|commit| Row::new(commit, links, &path, &linker)).collect(),
        diff: Links { rev: None, ..links }.to("diff", &path),
        old_row: params.number("r1")?.unwrap_or(1),
        new_row: params.number("r2")?.unwrap_or(0),
        notes: summary.notes.into_iter().chain(late).collect(),
        pager: newer.into_iter().chain(older).collect(),
    })
}
