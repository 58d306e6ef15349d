//! The page of a directory: what it holds, and its README.

use std::cmp::Reverse;

use askama::Template;
use axum::response::Response;
use symtrail_engine::browse::{Child, List};
use symtrail_engine::navigate::{Dependencies, Dependency, Direction};
use symtrail_engine::{Coverage, Page, Result};

use crate::browse::BrowsedPath;
use crate::layout::Layout;
use crate::links::{Link, Links};
use crate::request::render;
use crate::{html, readme};

/// A directory with more entries than this has no chains folded, which costs a listing each.
const MAX_FOLDED: usize = 64;
const MAX_DEPENDENCIES: usize = 200;

#[derive(Template)]
#[template(path = "directory.html")]
struct DirectoryPage {
    layout: Layout,
    columns: Vec<Link>,
    parent: Option<String>,
    rows: Vec<Row>,
    /// Directories have no date, but clients need one in each row.
    indexed: String,
    readme: Option<(Link, String)>,
    /// At a project's root: the projects that it uses and those that use it, each with its page.
    dependencies: Vec<(Dependency, String)>,
    has_more_dependencies: bool,
}

struct Row {
    child: Child,
    href: String,
    size: String,
    content: String,
    date: Option<String>,
}

pub fn children(place: &BrowsedPath) -> Result<Vec<Child>> {
    // Otherwise a missing directory that is named like the project would be taken for its root.
    let is_root = place.path.is_empty();
    if !is_root
        && place.snapshot().manifest()?.starting_with(&format!("{}/", place.path)).is_empty()
    {
        return Err(place.view.no_path(&place.path));
    }
    list(place, &place.path)
}

fn list(place: &BrowsedPath, path: &str) -> Result<Vec<Child>> {
    Ok(place.view.collect(&List { path: path.to_owned(), ..List::default() })?.0)
}

pub fn show(place: &BrowsedPath, mut children: Vec<Child>) -> Result<Response> {
    let (links, params) = (place.links(), &place.request.params);
    let order = params.get("sort").unwrap_or("name");
    children.sort_by_key(|child| {
        let measure = match order {
            "size" => child.size as i64,
            "lines" => child.lines.map_or(child.files as i64, i64::from),
            "date" => child.modified.unwrap_or_default(),
            _ => 0,
        };
        (!child.is_directory, Reverse(measure))
    });
    let columns = ["Name", "Lines", "Size", "Date"].map(|title| {
        let key = title.to_lowercase();
        Link::new(title, params.clone().with("sort", &key).to_string()).current_if(key == order)
    });
    if children.iter().filter(|child| child.is_directory).count() <= MAX_FOLDED {
        children.iter_mut().try_for_each(|child| fold(place, child))?;
    }
    let mut layout = place.layout(&place.title(), "xref", true);
    let (files, bytes) =
        children.iter().fold((0, 0), |sum, it| (sum.0 + it.files, sum.1 + it.size));
    layout.facts = vec![html::count(files, "file"), html::size(bytes)];
    let parent = place.path.rsplit_once('/').map_or("", |(parent, _)| parent);
    let question = Dependencies { page: Page::first(MAX_DEPENDENCIES) };
    let related = place.path.is_empty().then(|| place.view.collect(&question));
    let (dependencies, summary) = related.transpose()?.unwrap_or_default();
    let with_page = |it: Dependency| {
        let rev = it.rev.as_deref().filter(|_| it.relation == Direction::Uses);
        let href = Links { project: &it.other, rev, ..links }.directory("");
        (it, href)
    };
    render(&DirectoryPage {
        dependencies: dependencies.into_iter().map(with_page).collect(),
        has_more_dependencies: summary.coverage != Coverage::Complete,
        layout,
        columns: columns.into(),
        parent: (!place.path.is_empty()).then(|| links.directory(parent)),
        indexed: html::date(place.snapshot().revision.indexed_at),
        readme: find_readme(place, &children)?,
        rows: children.into_iter().map(|child| row(place, child)).collect(),
    })
}

/// Follows a chain of directories that each hold only the next.
fn fold(place: &BrowsedPath, child: &mut Child) -> Result<()> {
    while child.is_directory && child.files > 0 {
        match &list(place, &child.path)?[..] {
            [only] if only.is_directory => {
                (child.name, child.path) =
                    (format!("{}/{}", child.name, only.name), only.path.clone());
            }
            _ => break,
        }
    }
    Ok(())
}

fn row(place: &BrowsedPath, child: Child) -> Row {
    let links = place.links();
    let (href, content) = match child.is_directory {
        true => (links.directory(&child.path), html::count(child.files, "file")),
        false => {
            let lines = child.lines.map(|lines| html::grouped(lines.into()));
            (links.file(&child.path), lines.unwrap_or_default())
        }
    };
    // Clients that mount the site know no unit above KiB, and would cut a larger file short.
    let size = match child.is_directory || child.size < 1 << 20 {
        true => html::size(child.size),
        false => format!("{} KiB", child.size.div_ceil(1024)),
    };
    Row { href, content, size, date: child.modified.map(html::date), child }
}

fn find_readme(place: &BrowsedPath, children: &[Child]) -> Result<Option<(Link, String)>> {
    let texts = children.iter().filter(|it| it.lines.is_some() && it.size <= readme::MAX_BYTES);
    let ranked = texts.filter_map(|child| Some((readme::rank(&child.name)?, child)));
    let Some((_, child)) = ranked.min_by_key(|(rank, _)| *rank) else { return Ok(None) };
    let html = readme::render(place.links(), &child.path, &place.view.file(&child.path)?.text()?);
    Ok(Some((Link::new(&child.name, place.links().file(&child.path)), html)))
}
