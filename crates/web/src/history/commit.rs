//! The page of a commit, with its changes at or below the URL's path.

use axum::response::Response;
use symtrail_engine::history::{Diff, Log};
use symtrail_engine::{Page, Result};

use super::diff::{CommitHeader, DiffPage, FILES_ON_A_PAGE};
use super::log::Row;
use super::message::Linker;
use super::short;
use crate::browse::BrowsedPath;
use crate::links::{Link, Links, encoded};
use crate::params::Params;
use crate::request::{Request, render};

const MAX_LISTED_FILES: usize = 3000;

pub fn show(request: &Request) -> Result<Response> {
    let (place, params) = (BrowsedPath::in_history(request)?, &request.params);
    // The reader has come from some revision, and goes on searching that one.
    let in_force = params.get("rev").filter(|_| params.get("r").is_some());
    let (links, past) = (Links { rev: in_force, ..place.links() }, place.past()?);
    let commit = past.described()?;
    let (id, repository) = (commit.commit.clone(), commit.repository.clone());

    let is_below = |path: &String| {
        place.path.is_empty() || format!("{path}/").starts_with(&format!("{}/", place.path))
    };
    let changes = commit
        .changes
        .iter()
        .filter(|it| is_below(&it.path) || it.old_path.as_ref().is_some_and(is_below));
    let paths: Vec<&str> = changes.map(|change| change.path.as_str()).collect();
    let wanted = params.get("file").and_then(|file| paths.iter().position(|path| *path == file));
    let start = params.number("start")?.or(wanted.map(|at| at - at % FILES_ON_A_PAGE)).unwrap_or(0);
    let files = paths.iter().enumerate().take(MAX_LISTED_FILES).map(|(at, path)| {
        let is_here = (start..start.saturating_add(FILES_ON_A_PAGE)).contains(&at);
        let page = if is_here {
            String::new()
        } else {
            params.clone().without("start").with("file", path).to_string()
        };
        Link::new(*path, format!("{page}#f-{}", encoded(path)))
    });

    let question = Diff { path: place.exact_path(), to: Some(id.clone()), ..Diff::default() };
    let title = format!("{} - {}", short(&id), commit.summary);
    let mut page = DiffPage::new(&place, question, start, &title, "commit")?;
    super::keep_crumbs_within(&mut page.layout, &place, &past);
    if params.get("r").is_some() {
        let revisions = place.view.project(links.project).into_iter().flat_map(|it| &it.revisions);
        page.layout.rev =
            revisions.skip(1).map(|it| it.name.clone()).find(|name| Some(&**name) == in_force);
    }
    let mut parents = Vec::new();
    for parent in &commit.parents {
        // In a larger repository, a parent may change nothing in the project, and then has no page.
        let log = Log {
            path: place.exact(&repository),
            at: Some(parent.clone()),
            page: Page::first(1),
            ..Log::default()
        };
        let nearest = match past.is_part_of_repository() {
            true => place.view.collect(&log)?.0.pop().map(|it| it.commit),
            false => Some(parent.clone()),
        };
        parents
            .extend(nearest.map(|id| Link::new(short(&id), links.commit_page(&repository, &id))));
    }
    page.commit = Some(CommitHeader {
        parents,
        impact: links.asking("impact", Params::default().and("r", &commit.commit)),
        files: files.collect(),
        is_partial: place.path != repository,
        row: Row::new(commit, links, &repository, &Linker::new(&request.site)),
    });
    render(&page)
}
