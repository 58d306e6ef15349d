//! A file or a directory at a commit that is not indexed.

use askama::Template;
use axum::response::Response;
use symtrail_engine::{OpenFile, Result};

use crate::browse::BrowsedPath;
use crate::file::FilePage;
use crate::layout::Layout;
use crate::links::Link;
use crate::request::render;

#[derive(Template)]
#[template(path = "history/directory.html")]
struct DirectoryPage {
    layout: Layout,
    /// The text of a directory's ends with a slash.
    entries: Vec<Link>,
}

pub fn show(place: &BrowsedPath) -> Result<Response> {
    let (links, past) = (place.links(), place.past()?);
    let finish = |layout: &mut Layout| {
        super::keep_crumbs_within(layout, place, &past);
        let commit =
            past.commit().map(|id| place.indexed_links().commit_page(past.repository(), id));
        layout.actions.splice(0..0, commit.map(|href| Link::new("Commit", href)));
    };
    let Some(bytes) = past.bytes()? else {
        let children = past.list()?.ok_or_else(|| past.missing())?;
        let entries = children.iter().map(|child| match child.is_directory {
            true => Link::new(format!("{}/", child.name), links.directory(&child.path)),
            false => Link::new(&child.name, links.file(&child.path)),
        });
        let mut layout = place.layout(&place.title(), "xref", true);
        finish(&mut layout);
        return render(&DirectoryPage { layout, entries: entries.collect() });
    };
    let mut page = match place.snapshot().file_at(&place.path)? {
        Some(file) if file.bytes()? == bytes => FilePage::new(place, &file.open()?)?,
        _ => {
            let mut page = FilePage::unindexed(place, &bytes)?;
            let text = format!(
                "This version is not indexed, so its names are looked up in {}.",
                place.snapshot().revision.name
            );
            page.layout.add_banner("info", text);
            page
        }
    };
    finish(&mut page.layout);
    super::add_gutter(place, &mut page);
    render(&page)
}
