//! What stands above the results for a name: its definition, and the files that are called so.

use symtrail_engine::navigate::{Description, Selection, select};
use symtrail_engine::search::{FileMatch, Form, files_called};
use symtrail_engine::{Result, View};
use symtrail_facts::Role;

use crate::html;
use crate::layout::Layout;
use crate::links::{Link, Links};
use crate::params::Params;

const MAX_FILES: usize = 8;

pub struct Card {
    pub description: Description,
    pub name: Link,
    pub place: String,
    pub actions: Vec<Link>,
}

/// The one word or qualified name that a form asks for, if it asks for nothing else.
fn only_term(form: &Form) -> Option<&str> {
    let [query, defs, refs] = [&form.query, &form.defs, &form.refs].map(|text| text.trim());
    let query = ["defs:", "refs:"].iter().find_map(|it| query.strip_prefix(it)).unwrap_or(query);
    let mut filled = [query, defs, refs].into_iter().filter(|text| !text.is_empty());
    let is_narrowed = !form.path.is_empty() || !form.filters.is_empty();
    let term = filled.next().filter(|_| filled.next().is_none() && !is_narrowed)?;
    let is_plain = |c: char| c.is_alphanumeric() || "_./-+!".contains(c);
    term.replace("::", "").chars().all(is_plain).then_some(term)
}

pub fn definition(
    view: &View,
    base: &str,
    form: &Form,
    first: Option<&FileMatch>,
) -> Result<Option<Card>> {
    let Some(typed) = only_term(form).filter(|it| !it.contains('/')) else { return Ok(None) };
    // The first file shows which spelling a name in another letter case stands for.
    let lines = first.iter().flat_map(|file| &file.lines).filter(|line| line.defines.is_some());
    let mut spelled = lines.filter_map(|line| Some(line.record.named.as_ref()?.name.as_str()));
    let respelled = spelled.find(|name| name.eq_ignore_ascii_case(typed) && *name != typed);
    for target in [typed].into_iter().chain(respelled) {
        let mut selections = select(view, target).unwrap_or_default();
        selections.sort_by_key(|it| first.is_none_or(|file| file.project != it.snapshot.project));
        for selection in &selections {
            let candidates = selection.candidates()?;
            let Some(best) = candidates.first() else { continue };
            let Some(symbol) = Selection::declared_by(best.file.snapshot, best.declared.clone())
            else {
                continue;
            };
            let definitions =
                candidates.iter().filter(|it| it.declaration().role() == Role::Definition);
            return Ok(Some(Card::new(base, symbol.describe()?, target, definitions.count())));
        }
    }
    Ok(None)
}

impl Card {
    fn new(base: &str, description: Description, target: &str, definitions: usize) -> Card {
        let record = &description.record;
        let links = Links { base, project: &record.project, rev: record.rev.as_deref() };
        let tab = |text: &str, target: &str, show: &str| {
            Link::new(
                text,
                links.asking("symbol", Params::default().and("target", target).and("show", show)),
            )
        };
        let named = record.named.as_ref();
        let is_called = named.and_then(|it| it.kind).is_some_and(|kind| kind.is_callable());
        let others = html::count(definitions.saturating_sub(1) as u64, "other definition");
        let actions = [
            Some(tab("References", &record.place(), "references")),
            is_called.then(|| tab("Callers", &record.place(), "callers")),
            (definitions > 1).then(|| tab(&others, target, "definitions")),
        ];
        let symbol = named.and_then(|it| it.symbol.as_deref()).unwrap_or(target);
        Card {
            name: Link::new(symbol, links.line(&record.path, record.line)),
            place: format!("{}:{}", record.path, record.line),
            actions: actions.into_iter().flatten().collect(),
            description,
        }
    }
}

/// Links to the files whose names are the query, and one to all of them if those are more.
pub fn files(view: &View, layout: &Layout, form: &Form, params: &Params) -> Result<Vec<Link>> {
    let Some(name) = only_term(form).filter(|it| *it == form.query.trim()) else {
        return Ok(Vec::new());
    };
    let (files, count) = files_called(view, name, MAX_FILES)?;
    let links = files.iter().map(|file| {
        let links = Links::new(&layout.base, file.snapshot);
        let project = if layout.all_projects.len() > 1 {
            format!("{}/", links.project)
        } else {
            String::new()
        };
        Link::new(format!("{project}{}", file.path()), links.file(file.path()))
    });
    let query = format!("path:{}", symtrail_query::quote(name));
    let all = format!("{}/search{}", layout.base, params.clone().without("q").with("full", query));
    let more =
        (count > files.len()).then(|| Link::new(format!("and {} more", count - files.len()), all));
    Ok(links.chain(more).collect())
}
