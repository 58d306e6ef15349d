//! Links that narrow a search, and that widen it again.

use symtrail_engine::search::{Facet, FacetField, Facets};
use symtrail_engine::{Result, View};

use super::asked;
use crate::html;
use crate::links::Link;
use crate::params::Params;

const MAX_VALUES: usize = 8;

pub struct FacetGroup {
    pub title: &'static str,
    /// With the number of files.
    pub values: Vec<(Link, String)>,
}

pub fn find(view: &View, base: &str, params: &Params) -> Result<Vec<FacetGroup>> {
    let question = Facets { form: asked::narrowed(params), limit: Some(MAX_VALUES) };
    let (mut facets, _) = view.collect(&question)?;
    facets.retain(|facet| !params.all("filter").any(|clause| clause == facet.clause));
    let value = |facet: &Facet| {
        // A directory lies within the one that was chosen before, and takes its place.
        let is_directory = facet.field == FacetField::Directory;
        let tail = facet.value.rmatch_indices('/').nth(1).map_or(0, |(at, _)| at + 1);
        let (text, params) = match is_directory {
            true => (&facet.value[tail..], params.clone().with("within", &facet.value)),
            false => (&*facet.value, params.clone().and("filter", &facet.clause)),
        };
        let files = format!("{}{}", if facet.exact { "" } else { "~" }, html::grouped(facet.files));
        (Link::new(text, format!("{base}/search{params}")), files)
    };
    let groups = facets.chunk_by(|a, b| a.field == b.field).map(|facets| FacetGroup {
        title: match facets[0].field {
            FacetField::Directory => "Directory",
            FacetField::Language => "Language",
            FacetField::Kind => "Declared as",
            FacetField::Role => "Role",
        },
        values: facets.iter().map(value).collect(),
    });
    Ok(groups.collect())
}

/// For each choice that narrows the search, a link to the search without it.
pub fn chosen(base: &str, params: &Params) -> Vec<Link> {
    let link = |text: &str, params: Params| Link::new(text, format!("{base}/search{params}"));
    let within = params.get("within").map(|it| link(it, params.clone().without("within")));
    let filters = params.all("filter").map(|clause| {
        let others = params.all("filter").filter(|other| *other != clause);
        let rest = others.fold(params.clone().without("filter"), |rest, it| rest.and("filter", it));
        link(clause.split(' ').next().unwrap_or(clause), rest)
    });
    within.into_iter().chain(filters).collect()
}
