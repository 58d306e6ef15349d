//! Finds what a URL's path names, and leads `/xref` to the page of a file or a directory.

use axum::http::StatusCode;
use axum::response::Response;
use itertools::Itertools;
use symtrail_engine::{Error, Fault, File, Result, Scope, Snapshot, View};

use crate::layout::Layout;
use crate::links::{Link, Links};
use crate::params::Params;
use crate::request::{Request, error_page, redirect};
use crate::{directory, file, history};

/// A path in one revision of one project, whether or not anything is there.
pub struct BrowsedPath<'a> {
    pub request: &'a Request<'a>,
    /// Holds that revision only.
    pub view: View,
    /// Without the project, and without a slash at either end.
    pub path: String,
    /// A revision that is not indexed. The view then holds that of `rev`, or the default one.
    pub commit: Option<String>,
}

impl<'a> BrowsedPath<'a> {
    /// The path starts with a project's name, which a site with one project may leave out.
    pub fn of(request: &'a Request) -> Result<BrowsedPath<'a>> {
        match BrowsedPath::in_history(request)? {
            BrowsedPath { commit: Some(name), .. } => Err(Error::NoRevision { name }),
            place => Ok(place),
        }
    }

    /// The same, at any revision that the repository has.
    pub fn in_history(request: &'a Request) -> Result<BrowsedPath<'a>> {
        let path = request.path.split('/').filter(|name| !matches!(*name, "" | ".")).join("/");
        let (first, rest) = path.split_once('/').unwrap_or((&path, ""));
        let (name, path) = match request.view.only_snapshot() {
            Some(only) if only.project != first => (only.project.as_str(), path.as_str()),
            _ => (first, rest),
        };
        // OpenGrok's `r` is a commit. One that is indexed is shown with all its links.
        let revisions = request.view.project(name).into_iter().flat_map(|it| &it.revisions);
        let indexed = |r: &str| {
            let is_commit = |commit: &str| r.len() >= 7 && commit.starts_with(r);
            let mut all = revisions.clone();
            let found = all.find(|it| it.name == r || it.commit.as_deref().is_some_and(is_commit));
            found.map(|it| it.name.as_str())
        };
        let wanted = request.params.get("r").or(request.params.get("rev"));
        let commit = wanted.filter(|r| indexed(r).is_none()).map(str::to_owned);
        // Beside a commit that is not indexed, `rev` stays the revision that is searched.
        let rev = wanted.and_then(indexed).or_else(|| indexed(request.params.get("rev")?));
        let view = request.view.with_scope(&Scope::of(name, rev))?;
        if view.snapshots().is_empty() {
            return Err(Error::NoProject { name: name.to_owned() });
        }
        Ok(BrowsedPath { request, view, path: path.to_owned(), commit })
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.view.snapshots()[0]
    }

    pub fn links(&self) -> Links<'_> {
        let links = self.indexed_links();
        self.commit.as_deref().map_or(links, |commit| links.at(commit))
    }

    /// For the routes that need an index.
    pub fn indexed_links(&self) -> Links<'_> {
        Links::new(self.request.base(), self.snapshot())
    }

    /// Its path as questions about the past take it, where a directory that is named like the project is not
    /// mistaken for the project.
    pub fn exact_path(&self) -> String {
        self.exact(&self.path)
    }

    /// The same for any path of its project.
    pub fn exact(&self, path: &str) -> String {
        format!("{}/./{path}", self.snapshot().project)
    }

    /// The page for a path that this revision lacks. Its picker leads to the other revisions.
    pub fn or_not_found(&self, route: &str, page: Result<Response>) -> Result<Response> {
        match page {
            Err(error) if error.fault() == Fault::NotFound => {
                let is_directory = self.request.path.ends_with('/');
                let layout = Layout { actions: Vec::new(), ..self.layout("", route, is_directory) };
                Ok(error_page(
                    &layout,
                    StatusCode::NOT_FOUND,
                    &error.to_string().replace("/./", "/"),
                ))
            }
            page => page,
        }
    }

    pub fn file(&self) -> Result<File<'_>> {
        self.snapshot().file_at(&self.path)?.ok_or_else(|| self.view.no_path(&self.path))
    }

    /// The layout of a page about it, with its breadcrumb. `route` leads to the same page in the
    /// project's other revisions.
    pub fn layout(&self, title: &str, route: &str, is_directory: bool) -> Layout {
        let (links, snapshot) = (self.links(), self.snapshot());
        let mut crumbs = vec![Link::new(links.project, links.directory(""))];
        let mut end = 0;
        for name in self.path.split('/').filter(|name| !name.is_empty()) {
            end += name.len() + usize::from(end > 0);
            let (path, is_file) = (&self.path[..end], end == self.path.len() && !is_directory);
            let href = if is_file { links.file(path) } else { links.directory(path) };
            crumbs.push(Link::new(name, href));
        }
        let slash = if is_directory && !self.path.is_empty() { "/" } else { "" };
        let all = self.view.project(links.project).into_iter().flat_map(|it| &it.revisions);
        // The server finds where a file has moved to, if it is told which revision the link is from.
        let own = self.commit.as_ref().unwrap_or(&snapshot.revision.name);
        let origin = Params::default().and("of", if is_directory { "" } else { own });
        let revisions = all.enumerate().map(|(number, revision)| {
            let there = Links { rev: (number > 0).then_some(revision.name.as_str()), ..links };
            Link::new(
                &revision.name,
                there.with(route, &format!("{}{slash}", self.path), origin.clone()),
            )
            .current_if(revision.name == snapshot.revision.name && self.commit.is_none())
        });
        let unindexed = self.commit.iter().map(|commit| {
            Link::new(history::short(commit), links.to(route, &self.path)).current_if(true)
        });
        let parent = self.path.rsplit_once('/').map_or("", |(parent, _)| parent);
        Layout {
            projects: vec![snapshot.project.clone()],
            rev: snapshot.rev().map(str::to_owned),
            directory: match if is_directory { self.path.as_str() } else { parent } {
                "" => String::new(),
                below => format!("{}/{below}", snapshot.project),
            },
            crumbs,
            revisions: unindexed.chain(revisions).collect(),
            actions: self.history_actions(route, is_directory),
            ..self.request.layout.titled(title)
        }
    }

    /// Clients know a file's page by these words in its title.
    pub fn title(&self) -> String {
        let project = &self.snapshot().project;
        let name = self.path.rsplit('/').next().filter(|it| !it.is_empty()).unwrap_or(project);
        format!("{name} - cross reference for /{project}/{}", self.path)
    }
}

pub fn show(request: &Request) -> Result<Response> {
    let place = BrowsedPath::in_history(request)?;
    place.or_not_found("xref", show_place(&place))
}

fn show_place(place: &BrowsedPath) -> Result<Response> {
    let request = place.request;
    if let Some(redirect) = history::follow_line(place, "xref")? {
        return Ok(redirect);
    }
    if place.commit.is_some() {
        return history::show_old(place);
    }
    if let Some(file) = place.snapshot().file_at(&place.path)? {
        return file::show(place, &file);
    }
    let children = directory::children(place)?;
    if !request.path.ends_with('/') {
        let path = if place.path.is_empty() { String::new() } else { format!("{}/", place.path) };
        return redirect(place.links().with("xref", &path, request.params.clone()));
    }
    directory::show(place, children)
}
