//! Reads a search from a URL and the browser's cookies, by OpenGrok's rules.

use itertools::Itertools;
use symtrail_engine::search::{Form, Sort};
use symtrail_engine::{Error, Result, Scope, View};
use symtrail_server::Group;

use crate::layout::Layout;
use crate::params::Params;
use crate::request::{Request, cookie};

/// With their values of the parameter `sort`, and their titles.
pub const ORDERS: [(Sort, &str, &str); 3] = [
    (Sort::Relevance, "relevancy", "Relevance"),
    (Sort::Path, "fullpath", "Path"),
    (Sort::Modified, "lastmodtime", "Newest"),
];

/// The boxes as they were typed. `q` is the old name of `full`. The site's own form asks for
/// `precedence`, so that only addresses made for OpenGrok are read as it reads `a b OR c` and
/// `return -1;`.
pub fn typed(params: &Params) -> Form {
    let text = |name| params.get(name).unwrap_or_default().to_owned();
    Form {
        query: params.get("full").map_or_else(|| text("q"), str::to_owned),
        defs: text("defs"),
        refs: text("refs"),
        path: text("path"),
        hist: text("hist"),
        file_type: text("type"),
        opengrok_operators: !params.is_on("precedence"),
        filters: Vec::new(),
    }
}

/// The parameters with other boxes. Filters that they have stay.
pub fn with_form(params: Params, form: &Form) -> Params {
    let params = params.without("q").with("full", &form.query).with("defs", &form.defs);
    let params = params.with("refs", &form.refs).with("path", &form.path);
    // One plain word means the same in both readings, and its address stays short.
    let is_plain = [&form.query, &form.defs, &form.refs, &form.path, &form.hist]
        .iter()
        .all(|text| text.chars().all(|c| c.is_alphanumeric() || c == '_'));
    let precedence = if is_plain || form.opengrok_operators { "" } else { "1" };
    params.with("precedence", precedence).with("hist", &form.hist).with("type", &form.file_type)
}

/// The boxes, with the facets and the directory that narrow them.
pub fn narrowed(params: &Params) -> Form {
    let within = params.get("within").map(|it| format!("within:{}", symtrail_query::quote(it)));
    Form {
        filters: params.all("filter").map(str::to_owned).chain(within).collect(),
        ..typed(params)
    }
}

/// The view of some projects at a revision, and a note if some of them lack it. Those are searched
/// at their default revisions, since a revision's name mostly belongs to one project.
pub fn view(request: &Request, layout: &Layout) -> Result<(View, Option<String>)> {
    let scope = Scope { projects: layout.projects.clone(), ..Scope::default() };
    let defaults = request.view.with_scope(&scope)?;
    let Some(rev) = &layout.rev else { return Ok((defaults, None)) };
    let view = defaults.at_revision(rev)?;
    let chosen = defaults.snapshots().iter().map(|default| {
        view.snapshots().iter().find(|it| it.project == default.project).unwrap_or(default).clone()
    });
    let lacking = defaults.snapshots().len() - view.snapshots().len();
    let note = format!("Projects without the revision {rev} are searched at their default one.");
    Ok((view.clone().with_snapshots(chosen.collect()), (lacking > 0).then_some(note)))
}

/// Returns the projects to search; an empty list means all. Names that are unknown are dropped, unless all are.
pub fn projects(request: &Request) -> Result<Vec<String>> {
    let params = &request.params;
    if params.is_on("searchall") || request.layout.all_projects.len() == 1 {
        return Ok(Vec::new());
    }
    let is_named = |group: &&Group| {
        params.all("group").flat_map(|list| list.split(',')).any(|name| name == group.name)
    };
    let groups = request.layout.groups.iter().filter(is_named);
    let members = groups.flat_map(|group| &group.projects).map(String::as_str);
    let found = known(request, params.all("project").chain(members));
    match (params.get("project").or(params.get("group")), found) {
        (Some(name), found) if found.is_empty() => Err(Error::NoProject { name: name.to_owned() }),
        (None, _) if params.get("nn") != Some("0") => {
            Ok(known(request, cookie(&request.headers, "OpenGrokProject").as_deref().into_iter()))
        }
        (_, found) => Ok(found),
    }
}

/// Each list is a name, or several with commas between them.
fn known<'a>(request: &Request, lists: impl Iterator<Item = &'a str>) -> Vec<String> {
    let names = lists.flat_map(|list| [list].into_iter().chain(list.split(',')));
    names.filter(|name| request.view.project(name).is_some()).unique().map(str::to_owned).collect()
}

pub fn order(request: &Request) -> Sort {
    let kept = cookie(&request.headers, "OpenGrokSorting");
    let wanted = request.params.get("sort").or(kept.as_deref());
    ORDERS.iter().find(|it| Some(it.1) == wanted).map_or(Sort::Relevance, |it| it.0)
}
