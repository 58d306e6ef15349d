//! Reads a search from a URL and the browser's cookies, by OpenGrok's rules.

use itertools::Itertools;
use symtrail_engine::search::{Form, Sort};
use symtrail_engine::{Error, Result};
use symtrail_server::Group;

use crate::params::Params;
use crate::request::{Request, cookie};

/// With their values of the parameter `sort`, and their titles.
pub const ORDERS: [(Sort, &str, &str); 3] = [
    (Sort::Relevance, "relevancy", "Relevance"),
    (Sort::Path, "fullpath", "Path"),
    (Sort::Modified, "lastmodtime", "Newest"),
];

/// The boxes as they were typed. `q` is the old name of `full`. The site's own form asks for
/// `precedence`, so that only addresses made for OpenGrok are read as it reads `a b OR c`.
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

fn has_or(query: &str) -> bool {
    query.contains("OR") || query.contains("||")
}

/// The parameters with other boxes.
pub fn with_form(params: Params, form: &Form) -> Params {
    let params = params.without("q").with("full", &form.query).with("defs", &form.defs);
    let params = params.with("refs", &form.refs).with("path", &form.path);
    let has_choice =
        [&form.query, &form.defs, &form.refs, &form.path, &form.hist].map(|it| has_or(it));
    let precedence = if has_choice.contains(&true) && !form.opengrok_operators { "1" } else { "" };
    params.with("precedence", precedence).with("hist", &form.hist).with("type", &form.file_type)
}

/// The boxes, with the facets and the directory that narrow them.
pub fn narrowed(params: &Params) -> Form {
    let mut form = typed(params);
    let within = params.get("within").map(|directory| {
        format!("path:/{}/**", directory.split('/').map(symtrail_query::escape).join("/"))
    });
    let clauses = params.all("filter").chain(within.as_deref()).join(" ");
    if !clauses.is_empty() {
        let query =
            if has_or(&form.query) { format!("({})", form.query) } else { form.query.clone() };
        form.query = format!("{query} {clauses}");
    }
    form
}

/// With none, all projects are searched. Names that are unknown are dropped, unless all are.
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
