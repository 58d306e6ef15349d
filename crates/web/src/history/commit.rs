//! The page of a commit, with its changes at or below the URL's path.

use axum::response::Response;
use symtrail_engine::Result;
use symtrail_engine::history::Diff;

use super::diff::{Described, DiffPage};
use super::log::Row;
use super::message::Linker;
use super::short;
use crate::browse::BrowsedPath;
use crate::links::Link;
use crate::request::{Request, render};

pub fn show(request: &Request) -> Result<Response> {
    let place = BrowsedPath::in_history(request)?;
    let (links, past) = (place.links(), place.past()?);
    let commit = past.described()?;
    let (id, repository) = (commit.commit.clone(), commit.repository.clone());
    let question = Diff { path: place.path.clone(), to: Some(id.clone()), ..Diff::default() };
    let title = format!("{} - {}", short(&id), commit.summary);
    let mut page = DiffPage::new(&place, question, &title, "commit")?;
    super::keep_crumbs_within(&mut page.layout, &place, &past);
    let parents =
        commit.parents.iter().map(|it| Link::new(short(it), links.commit_page(&repository, it)));
    page.commit = Some(Described {
        parents: parents.collect(),
        is_partial: place.path != repository,
        row: Row::new(commit, links, &repository, &Linker::new(&request.site)),
    });
    render(&page)
}
