//! Links that narrow a search, and that widen it again.

use symtrail_engine::search::{Facet, FacetField, Facets, Form};
use symtrail_engine::{Result, View};

use super::asked;
use crate::html;
use crate::layout::Layout;
use crate::links::Link;
use crate::params::Params;

/// The further values of a field are folded away.
const SHOWN_VALUES: usize = 8;
const MAX_VALUES: usize = 500;

pub struct FacetGroup {
    pub title: &'static str,
    /// With the number of files.
    pub values: Vec<(Link, String)>,
    pub folded: Vec<(Link, String)>,
}

pub fn find(view: &View, base: &str, params: &Params) -> Result<Vec<FacetGroup>> {
    let question = Facets { form: asked::narrowed(params), limit: Some(MAX_VALUES) };
    let (mut facets, _) = view.collect(&question)?;
    facets.retain(|facet| !params.all("filter").any(|clause| clause == facet.clause));
    let value = |facet: &Facet| {
        let tail = facet.value.rmatch_indices('/').nth(1).map_or(0, |(at, _)| at + 1);
        let (text, params) = match &facet.within {
            // A directory lies within the one that was chosen before, and takes its place.
            Some(directory) => (&facet.value[tail..], params.clone().with("within", directory)),
            None => (&*facet.value, params.clone().and("filter", &facet.clause)),
        };
        let files =
            format!("{}{}", if facet.exact { "" } else { "≤ " }, html::grouped(facet.files));
        (Link::new(text, format!("{base}/search{params}")), files)
    };
    let groups = facets.chunk_by(|a, b| a.field == b.field).map(|facets| FacetGroup {
        title: match facets[0].field {
            FacetField::Directory => "Directory",
            FacetField::Language => "Language",
            FacetField::Kind => "Declared as",
            FacetField::Role => "Role",
        },
        values: facets.iter().take(SHOWN_VALUES).map(value).collect(),
        folded: facets.iter().skip(SHOWN_VALUES).map(value).collect(),
    });
    Ok(groups.collect())
}

/// For each limit that the search box does not show, a link to the search without it.
pub fn limits(layout: &Layout, params: &Params) -> Vec<Link> {
    let link =
        |text: &str, params: Params| Link::new(text, format!("{}/search{params}", layout.base));
    let is_narrowed = (1..layout.all_projects.len()).contains(&layout.projects.len());
    // `nn` keeps a cookie from choosing the projects again.
    let everywhere = params.clone().without("project").without("group").with("nn", 0);
    let projects =
        is_narrowed.then(|| link(&format!("in {}", layout.projects_label()), everywhere));
    let rev =
        layout.rev.as_ref().map(|rev| link(&format!("at {rev}"), params.clone().without("rev")));
    let within = params.get("within").map(|it| link(it, params.clone().without("within")));
    let filters = params.all("filter").map(|clause| {
        let others = params.all("filter").filter(|other| *other != clause);
        let rest = others.fold(params.clone().without("filter"), |rest, it| rest.and("filter", it));
        link(clause.rsplit(") ").next().unwrap_or(clause), rest)
    });
    projects.into_iter().chain(rev).chain(within).chain(filters).collect()
}

/// The same for the limits that were typed, which matter once nothing is found.
pub fn typed_limits(layout: &Layout, params: &Params) -> Vec<Link> {
    let form = &layout.form;
    let clauses = symtrail_query::limits(&form.query).into_iter();
    let clauses =
        clauses.map(|(clause, query)| (clause.to_owned(), Form { query, ..form.clone() }));
    let boxes = [
        (format!("path:{}", form.path), Form { path: String::new(), ..form.clone() }),
        (format!("type:{}", form.file_type), Form { file_type: String::new(), ..form.clone() }),
    ];
    let lifted = clauses.chain(boxes).filter(|(_, rest)| rest != form && !rest.is_empty());
    let href =
        |form: &Form| format!("{}/search{}", layout.base, asked::with_form(params.clone(), form));
    lifted.map(|(text, rest)| Link::new(text, href(&rest))).collect()
}
