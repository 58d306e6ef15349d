//! The first page: a search box, and the projects.

use std::collections::HashSet;

use askama::Template;
use axum::response::Response;
use symtrail_engine::{Result, Scope};
use symtrail_server::UpdateStatus;

use crate::html;
use crate::layout::Layout;
use crate::links::{Link, Links};
use crate::params::Params;
use crate::request::{Request, render};
use crate::search::asked;

const PROJECTS_PER_PAGE: usize = 100;

/// A shorter list is taken in at a glance, and has no filter.
const MIN_FILTERED_PROJECTS: usize = 20;

#[derive(Template)]
#[template(path = "home.html")]
struct HomePage {
    layout: Layout,
    /// One page of those that fit the filter and the group.
    projects: Vec<Project>,
    /// The names of all, for clients that read them from this page.
    ungrouped: Vec<String>,
    filter: String,
    group: String,
    /// How many fit, if the list can be filtered at all.
    count: Option<String>,
    pages: Vec<Link>,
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
    let text = |name| request.params.get(name).unwrap_or_default().trim().to_owned();
    let (filter, group, groups) = (text("filter"), text("in"), &request.layout.groups);
    let members = |wanted: &dyn Fn(&str) -> bool| -> HashSet<&str> {
        groups
            .iter()
            .filter(|it| wanted(&it.name))
            .flat_map(|it| &it.projects)
            .map(String::as_str)
            .collect()
    };
    let (in_group, grouped) = (members(&|name| name == group), members(&|_| true));
    let wanted = filter.to_lowercase();
    let fits = |name: &&str| {
        (group.is_empty() || in_group.contains(name)) && name.to_lowercase().contains(&wanted)
    };
    let names: Vec<&str> = request.view.projects_in_scope().filter(fits).collect();
    let last = names.len().div_ceil(PROJECTS_PER_PAGE).max(1);
    let number = request.params.number("page")?.unwrap_or(1usize).clamp(1, last);
    let shown = names.iter().skip((number - 1) * PROJECTS_PER_PAGE).take(PROJECTS_PER_PAGE);
    let scope =
        Scope { projects: shown.map(|name| (*name).to_owned()).collect(), ..Scope::default() };
    let view = (!names.is_empty()).then(|| request.view.with_scope(&scope)).transpose()?;
    let link = |page: usize| {
        let params = Params::parse("").and("filter", &filter).and("in", &group).and("page", page);
        Link::new(page.to_string(), format!("{}/?{params}", request.base()))
            .current_if(page == number)
    };
    let near = (1..=last)
        .filter(|&page| last > 1 && (page == 1 || page == last || page.abs_diff(number) <= 3));
    let is_long = request.layout.all_projects.len() >= MIN_FILTERED_PROJECTS
        || !filter.is_empty()
        || !group.is_empty();
    let count = is_long.then(|| html::count(names.len() as u64, "project"));
    let ungrouped = request.view.projects_in_scope().filter(|name| !grouped.contains(name));

    let projects = view.iter().flat_map(|view| view.snapshots()).map(|snapshot| {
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
    let (projects, pages) = (projects.collect(), near.map(link).collect());
    let ungrouped = ungrouped.map(str::to_owned).collect();
    render(&HomePage {
        layout,
        projects,
        ungrouped,
        filter,
        group,
        count,
        pages,
        updates,
        is_restricted,
    })
}
