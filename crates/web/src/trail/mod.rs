//! The page of a trail, and of the comparison of two.

mod diagram;
mod stages;

use askama::Template;
use axum::response::Response;
use itertools::Itertools;
use symtrail_engine::trail::{Comparison, Step, Trail, next_trails};
use symtrail_engine::{Error, Page, Result, Scope};

use self::diagram::Diagram;
use self::stages::Stage;
use crate::layout::Layout;
use crate::links::Link;
use crate::params::Params;
use crate::request::{Request, notes, render};

const MAX_NEXT: usize = 12;

#[derive(Template)]
#[template(path = "trail.html")]
struct TrailPage<'a> {
    layout: Layout,
    target: &'a str,
    other: &'a str,
    /// What the rules call such a thing.
    kind: &'a str,
    name: &'a str,
    /// The whole trail, where this page shows something else.
    back: Option<String>,
    notes: Vec<String>,
    diagram: Option<Diagram<'a>>,
    /// The first definition of each thing.
    things: Vec<&'a Step>,
    /// Each with its heading: one for a trail, and one for each side of a comparison.
    parts: Vec<(Option<&'a str>, Vec<Stage<'a>>)>,
    next: Vec<Link>,
}

/// `intrinsic Intrinsic::ctpop` in its two parts.
fn kind_and_name(thing: &str) -> (&str, &str) {
    thing.rsplit_once(' ').unwrap_or(("", thing))
}

pub fn show(request: &Request) -> Result<Response> {
    let (params, base) = (&request.params, request.base());
    let missing = || Error::BadRequest("`target` must give a name, or PATH:LINE:COLUMN".into());
    let target = params.get("target").ok_or_else(missing)?;
    let (other, only_stage) = (params.get("compare"), params.get("stage"));
    let projects = params.all("project").map(str::to_owned).collect();
    let scope = Scope { projects, rev: params.get("rev").map(str::to_owned), ..Scope::default() };
    let view = request.view.with_scope(&scope)?;
    let href = |params: Params| format!("{base}/trail{params}");
    let plain = params.clone().without("compare").without("stage");
    let whole_stage = |stage: &str| href(plain.clone().with("stage", stage));

    let (mut steps, mut differences, page) = (Vec::new(), Vec::new(), Page::default());
    let summary;
    match other {
        Some(other) => {
            let question = Comparison { target: target.into(), other: other.into(), page };
            (differences, summary) = view.collect(&question)?;
        }
        None => {
            let question = Trail { target: target.into(), brief: only_stage.is_none(), page };
            (steps, summary) = view.collect(&question)?;
        }
    }
    let sides = differences
        .chunk_by(|a, b| a.only == b.only)
        .map(|side| (Some(&*side[0].only), stages::in_full(base, side.iter().map(|it| &it.step))));
    let own = match only_stage {
        Some(stage) => stages::in_full(base, steps.iter().filter(|it| it.stage == stage)),
        None => stages::in_short(base, &steps, whole_stage),
    };
    let (kind, name) = steps.first().map_or(("", target), |it| kind_and_name(&it.thing));
    let next = next_trails(&steps).into_iter().take(MAX_NEXT);
    let title = format!("Trail of {name}");
    let stage_href = |stage: &Step| match only_stage {
        Some(_) => whole_stage(&stage.stage),
        None => format!("#stage-{}", stage.stage_order),
    };
    render(&TrailPage {
        layout: Layout {
            projects: scope.projects,
            rev: scope.rev,
            ..request.layout.titled(&title)
        },
        target,
        other: other.unwrap_or_default(),
        kind,
        name,
        back: other.or(only_stage).map(|_| href(plain.clone())),
        notes: notes(&summary),
        diagram: Diagram::new(&steps, stage_href),
        things: steps.iter().filter(|it| it.is_definition()).unique_by(|it| &it.thing).collect(),
        parts: sides.chain((!own.is_empty()).then_some((None, own))).collect(),
        next: next.map(|name| Link::new(name, href(plain.clone().with("target", name)))).collect(),
    })
}
