//! The page of one symbol, whose inner part is also the panel beside a file.

mod expansion;
pub mod graph;
mod places;

use std::time::Duration;

use askama::Template;
use axum::response::Response;
use symtrail_engine::navigate::{Describe, Description, Selection};
use symtrail_engine::{Coverage, Error, Page, Result, Scope, View};
use symtrail_facts::Kind;

use self::graph::Graph;
use self::places::Section;
use crate::layout::Layout;
use crate::links::{Link, Links};
use crate::params::Params;
use crate::request::{Request, notes, render};

const PAGE_SIZE: usize = 200;

/// A field called `data` may be meant in ten thousand files, but the likeliest are read first. The
/// reader gets those at once, and can ask for the rest.
const FIRST_LOOK: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tab {
    References,
    Definitions,
    Callers,
    Callees,
    Hierarchy,
    Assignments,
    Expansion,
    Conditions,
    Graph,
}

/// With their values of the parameter `show`.
const TABS: [(Tab, &str); 9] = [
    (Tab::References, "references"),
    (Tab::Definitions, "definitions"),
    (Tab::Callers, "callers"),
    (Tab::Callees, "callees"),
    (Tab::Hierarchy, "hierarchy"),
    (Tab::Assignments, "assignments"),
    (Tab::Expansion, "expansion"),
    (Tab::Conditions, "conditions"),
    (Tab::Graph, "graph"),
];

impl Tab {
    /// None where it makes no sense for the kind.
    fn title(self, kind: Option<Kind>) -> Option<&'static str> {
        let is_called = kind.is_none_or(|kind| kind.is_callable() || kind == Kind::Macro);
        let is_pointer = matches!(kind, Some(Kind::Field | Kind::Variable));
        match self {
            Tab::References => Some("References"),
            Tab::Definitions => Some("Definitions"),
            Tab::Callers => (is_called || is_pointer).then_some("Callers"),
            Tab::Callees => is_called.then_some("Callees"),
            Tab::Hierarchy if kind == Some(Kind::Method) => Some("Overrides"),
            Tab::Hierarchy => kind.is_some_and(Kind::is_record).then_some("Hierarchy"),
            Tab::Assignments => {
                (is_pointer || kind == Some(Kind::Function)).then_some("Assignments")
            }
            Tab::Expansion => (kind == Some(Kind::Macro)).then_some("Expansion"),
            Tab::Conditions => Some("Conditions"),
            Tab::Graph => is_called.then_some("Graph"),
        }
    }
}

#[derive(Template)]
#[template(path = "symbol.html", blocks = ["panel"])]
struct SymbolPage {
    layout: Layout,
    is_panel: bool,
    name: Link,
    description: Option<Description>,
    is_guess: bool,
    /// With whether each can be shown in the panel.
    tabs: Vec<(Link, bool)>,
    sections: Vec<Section>,
    /// The markup of what a macro's use becomes.
    expansion: Option<String>,
    graph: Option<Graph>,
    depths: Vec<Link>,
    notes: Vec<String>,
    pages: Vec<Link>,
}

pub fn show(request: &Request) -> Result<Response> {
    let (is_panel, params) =
        (request.params.is_on("fragment"), request.params.clone().without("fragment"));
    let missing = || Error::BadRequest("`target` must give a name, or PATH:LINE:COLUMN".into());
    let target = params.get("target").ok_or_else(missing)?;
    let projects = params.all("project").map(str::to_owned).collect();
    let rev = params.get("rev").map(str::to_owned);
    let scope = Scope { projects, rev, everywhere: true, ..Scope::default() };
    let mut view = request.view.with_scope(&scope)?;
    let shown = params.get("show").unwrap_or(TABS[0].1);
    let Some(&(tab, _)) = TABS.iter().find(|(_, key)| *key == shown) else {
        let known = TABS.map(|(_, key)| key).join(", ");
        return Err(Error::BadRequest(format!("`show` must be one of {known}")));
    };
    let href = |params: Params| format!("{}/symbol{params}", request.base());

    let (name, description) = describe(&view, target)?;
    let named = description.as_ref().and_then(|it| it.record.named.as_ref());
    // A macro is expanded at a use. The conditions are reached from the card, to keep the row short.
    let is_offered = |other: Tab| match other {
        Tab::Expansion => Selection::written_place(target).is_some_and(|it| it.column.is_some()),
        Tab::Conditions => tab == other,
        _ => true,
    };
    let tabs = TABS.iter().filter(|(other, _)| is_offered(*other)).filter_map(|&(other, key)| {
        let title = other.title(named.and_then(|it| it.kind))?;
        let link = Link::new(
            title,
            href(params.clone().without("start").without("all").with("show", key)),
        );
        Some((link.current_if(other == tab), other != Tab::Graph))
    });
    let history = description.as_ref().map(|it| &it.record).and_then(|record| {
        let snapshot = view.snapshots().iter().find(|it| it.project == record.project)?;
        let asked = Params::default().and("symbol", target);
        let href = links_of(request.base(), record).with("history", "", asked);
        symtrail_engine::history::has_history(&view, snapshot, &record.path)
            .then(|| (Link::new("History", href), false))
    });
    let trail = description.as_ref().filter(|it| it.has_trail).map(|it| {
        let asked = Params::default().and("target", target);
        (Link::new("Trail", links_of(request.base(), &it.record).asking("trail", asked)), false)
    });
    let paths = named.filter(|it| it.kind.is_some_and(Kind::is_callable)).map(|_| {
        let asked = params
            .clone()
            .without("target")
            .without("show")
            .without("start")
            .without("depth")
            .with("to", target);
        (Link::new("Paths", format!("{}/paths{asked}", request.base())), false)
    });
    let tabs = tabs.chain(paths).chain(trail).chain(history);
    let mut page = SymbolPage {
        layout: Layout { projects: scope.projects, rev: scope.rev, ..request.layout.titled(&name) },
        is_panel,
        name: Link::new(name, href(params.clone())),
        is_guess: named.is_some_and(|it| !it.certain),
        tabs: tabs.collect(),
        description,
        sections: Vec::new(),
        expansion: None,
        graph: None,
        depths: Vec::new(),
        notes: Vec::new(),
        pages: Vec::new(),
    };

    let start = params.number("start")?.unwrap_or(0usize);
    let summary;
    if tab == Tab::Graph {
        let depth = params.number("depth")?.unwrap_or(1).clamp(1, graph::DEEPEST);
        let link = |it: u32| Link::new(it.to_string(), href(params.clone().with("depth", it)));
        page.depths = (1..=graph::DEEPEST).map(|it| link(it).current_if(it == depth)).collect();
        (page.graph, summary) = Graph::new(&view, request.base(), target, &page.name.text, depth)?;
    } else if tab == Tab::Expansion {
        (page.expansion, page.sections, summary) =
            expansion::show(&view, request.base(), target, is_panel)?;
    } else {
        let wanted = Page { offset: start, limit: Some(PAGE_SIZE) };
        let is_first_look = start == 0 && !params.is_on("all");
        if is_first_look {
            view.budget = view.budget.shortened(FIRST_LOOK);
        }
        let (records, found) = places::find(&view, tab, target, wanted)?;
        page.sections = places::sections(request.base(), &records, is_panel);
        let link = |text, start: usize| Link::new(text, href(params.clone().with("start", start)));
        page.pages.extend((start > 0).then(|| link("Previous", start.saturating_sub(PAGE_SIZE))));
        page.pages.extend((found.coverage == Coverage::Capped).then(|| link("Next", wanted.end())));
        if is_first_look && found.coverage == Coverage::TimedOut {
            page.pages
                .push(Link::new("Search all files", href(params.clone().with("all", "true"))));
        }
        summary = found;
    }
    page.notes = notes(&summary);
    if is_panel { render(&page.as_panel()) } else { render(&page) }
}

/// What to call a target, and its description if it is one symbol.
fn describe(view: &View, target: &str) -> Result<(String, Option<Description>)> {
    let (mut found, _) = view.collect(&Describe { target: target.into(), page: Page::first(2) })?;
    let only = found.pop().filter(|_| found.is_empty());
    let symbol = only.as_ref().and_then(|it| it.record.named.as_ref()?.symbol.clone());
    let spelled = || -> Result<String> {
        let selections = symtrail_engine::navigate::select(view, target)?;
        Ok(selections.first().map_or(target, |it| &it.name).to_owned())
    };
    Ok((symbol.map_or_else(spelled, Ok)?, only))
}

fn links_of<'a>(base: &'a str, record: &'a symtrail_engine::Record) -> Links<'a> {
    Links { base, project: &record.project, rev: record.rev.as_deref() }
}

impl SymbolPage {
    fn kind(&self) -> Option<Kind> {
        self.description.as_ref()?.record.named.as_ref()?.kind
    }
}
