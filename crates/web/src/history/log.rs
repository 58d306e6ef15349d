//! The log of a file, a directory or a definition.

use askama::Template;
use axum::response::Response;
use symtrail_engine::history::{CommitRecord, FilterLog, Log, SymbolLog};
use symtrail_engine::{Coverage, Page, Result};

use super::message::Linker;
use super::short;
use super::symbol::SymbolHistory;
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
    life: Option<SymbolHistory>,
    rows: Vec<Row>,
    /// Where two chosen commits are compared.
    diff: String,
    /// The old and the new side that are chosen, as [`Row::side`] has them.
    chosen: [String; 2],
    /// Those of them that are on another page, each with the name of its parameter.
    elsewhere: Vec<(&'static str, Link)>,
    notes: Vec<String>,
    pager: Vec<Link>,
}

impl LogPage<'_> {
    fn is_chosen(&self, row: &Row, side: usize) -> bool {
        row.side == self.chosen[side]
    }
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
    /// In the log of a file, the path from which this commit moved it.
    pub moved_from: Option<String>,
}

impl Row {
    pub fn new(commit: CommitRecord, links: Links, path: &str, linker: &Linker) -> Row {
        let (id, own) = (commit.commit.as_str(), commit.path.as_deref().unwrap_or(path));
        let body = commit.message.trim_start().split_once('\n').map_or("", |(_, body)| body);
        let author = format!("author:{}", symtrail_query::quote(&commit.author));
        let files = commit.changes.iter().take(MAX_FILES).filter(|_| commit.path.is_none());
        Row {
            href: match &commit.path {
                Some(path) => links.commit_page_at(&commit.repository, id, path),
                None => links.commit_page(&commit.repository, id),
            },
            moved_from: commit.path.as_ref().and_then(|_| commit.changes.first()?.old_path.clone()),
            contents: links.at(id).file(own),
            side: format!("/{}/{own}@{id}", links.project),
            by_author: links.with("history", "", Params::default().and("q", author)),
            summary: linker.html(&commit.summary),
            body: linker.html(body.trim_start_matches('\n')),
            files: files.map(|it| Link::new(&it.path, links.commit_page(&it.path, id))).collect(),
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
    let place = BrowsedPath::in_history(request)?;
    match super::follow_line(&place, "history")? {
        Some(redirect) => Ok(redirect),
        None => place.or_not_found("history", show_log(&place)),
    }
}

fn show_log(place: &BrowsedPath) -> Result<Response> {
    let (request, params) = (place.request, &place.request.params);
    let (links, past, path) = (place.links(), place.past()?, place.path.clone());
    let offset = params.number("start")?.unwrap_or(0);
    let count = params.number("n")?.unwrap_or(50).clamp(1, MAX_ROWS);
    let page = Page { offset, limit: Some(count) };
    let (commits, summary) = match (params.get("symbol"), params.get("q")) {
        (Some(target), _) => place.view.collect(&SymbolLog { target: target.into(), page })?,
        (_, Some(query)) => {
            let (query, path, at) = (query.to_owned(), place.exact_path(), place.commit.clone());
            place.view.collect(&FilterLog { query, path, at, files: true, page })?
        }
        _ => {
            let (path, at) = (place.exact_path(), place.commit.clone());
            place.view.collect(&Log { path, at, lines: None, files: true, page })?
        }
    };
    let is_file = commits.first().is_some_and(|commit| commit.path.is_some())
        || place.snapshot().file_at(&path)?.is_some();
    let life = params.get("symbol").map(|target| SymbolHistory::of(place, target)).transpose()?;
    let subject = life.as_ref().map_or(format!("/{}/{path}", links.project), |it| it.name.clone());
    let title = format!("History of {subject}");
    let mut layout = place.layout(&title, "history", !is_file);
    super::keep_crumbs_within(&mut layout, place, &past);
    if let Some(life) = &life {
        for (number, link) in layout.revisions.iter_mut().enumerate() {
            // A revision that lacks the symbol opens at its root, and never at a namesake's log.
            let Some(target) = life.targets.get(&link.text) else {
                link.href =
                    Links { rev: (number > 0).then_some(&link.text), ..links }.directory("");
                continue;
            };
            let here = Params::default().and("symbol", target);
            let rev = (number > 0).then_some(link.text.as_str());
            link.href = Links { rev, ..links }.with("history", "", here);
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
    let rows: Vec<Row> =
        commits.into_iter().map(|commit| Row::new(commit, links, &path, &linker)).collect();
    // OpenGrok's `r1` and `r2` are numbers of rows here. `old` and `new` last from page to page.
    let side = |name, number_name, default: usize| {
        let row = rows.get(params.number(number_name)?.unwrap_or(default)).or(rows.first());
        Result::<_>::Ok(
            params.get(name).or(row.map(|row| &*row.side)).unwrap_or_default().to_owned(),
        )
    };
    let chosen = [side("old", "r1", 1)?, side("new", "r2", 0)?];
    let elsewhere = ["r1", "r2"].into_iter().zip(&chosen).filter_map(|(name, side)| {
        let (_, commit) =
            side.rsplit_once('@').filter(|_| rows.iter().all(|row| row.side != *side))?;
        Some((name, Link::new(short(commit), side.clone())))
    });
    render(&LogPage {
        layout,
        kept: Vec::from_iter(links.rev.map(|rev| ("rev", rev))),
        elsewhere: elsewhere.collect(),
        chosen,
        query: params.get("q").unwrap_or_default(),
        life,
        rows,
        diff: Links { rev: None, ..links }.to("diff", &path),
        notes: summary.notes.into_iter().chain(late).collect(),
        pager: newer.into_iter().chain(older).collect(),
    })
}
