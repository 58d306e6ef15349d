//! Function pointers: the functions that are assigned to a field, and the reverse.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use symtrail_api::{Page, Pager, Record, Result, Sink, Summary};
use symtrail_documents::keys::Usage;
use symtrail_facts::text::Position;
use symtrail_facts::{Kind, Language, Role};
use symtrail_graph::{self as graph, CallGraph, Site, Stored};
use symtrail_semantics::OpenFile;
use symtrail_snapshot::{File, Question, View};
use utoipa::ToSchema;

use crate::calls::{nodes_of, site_record, summary_of};
use crate::references::Fit;
use crate::{Selection, in_each_project, select};

/// For a field or variable, the functions that C or C++ code assigns to it; for a function, the
/// fields and variables that it is assigned to. Each record is the other side of an assignment.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Assignments {
    /// A name, a qualified name or its tail, `PATH:LINE:COLUMN`, `PATH:LINE`, or a pasted frame.
    pub target: String,
    #[serde(flatten)]
    pub page: Page,
}

impl Question for Assignments {
    const NAME: &'static str = "assignments";
    type Item = Record;

    fn answer(&self, view: &View, sink: Sink<Record>) -> Result<Summary> {
        let (graph, selected) = (CallGraph::new(view), select(view, &self.target)?);
        let mut pager = Pager::new(self.page, sink);
        let outcome = find(view, &graph, &selected, &mut pager);
        summary_of(outcome, &mut pager, &graph)
    }
}

/// Gives the assignments that spell both sides, and then those that only the graph has: by position
/// in a list, through a macro, or through a parameter.
fn find<'v>(
    view: &'v View,
    graph: &CallGraph<'v>,
    selected: &[Selection<'v>],
    pager: &mut Pager<Record>,
) -> Result<ControlFlow<()>> {
    let (selections, mut files) = (in_each_project(view, selected)?, Vec::new());
    for selection in &selections {
        // Most files that name a function only call it.
        let all = selection.files(Usage::NAME - Usage::CALL)?.into_iter();
        let native = all.filter(|it| matches!(it.header.language, Language::C | Language::Cxx));
        files.extend(native.map(|file| (selection, file)));
    }
    let mut given = FxHashSet::default();
    let read = |(selection, file): &(&Selection, File<'v>)| {
        Ok((file.clone(), other_sides(selection, file)?))
    };
    let flow = view.scan(&files, pager, read, |(file, found), pager| {
        given.extend(found.iter().map(|(value, _)| (&file.snapshot.project, file.id, *value)));
        pager.extend(found.into_iter().map(|(_, record)| record))
    })?;
    if flow.is_break() {
        return Ok(flow);
    }
    let mut nodes = nodes_of(selected)?;
    nodes.retain(|it| *it.name() == selected[0].name);
    let (functions, mut holders): (Vec<_>, Vec<_>) =
        nodes.into_iter().partition(|it| it.kind().is_callable());
    holders.retain(|it| matches!(it.kind(), Kind::Field | Kind::Variable));
    let mut stores = Vec::new();
    if !holders.is_empty() {
        stores.extend(
            graph
                .assignments_to(&holders)?
                .into_iter()
                .map(|it| (it.value().clone(), Role::Use, it)),
        );
    }
    if !functions.is_empty() {
        stores.extend(
            graph
                .assignments_of(&functions)?
                .into_iter()
                .map(|it| (it.target().clone(), Role::Write, it)),
        );
    }
    let mut seen = FxHashSet::default();
    for (other, role, store) in stores {
        let place = (&store.file.snapshot.project, store.file.id, store.place.position);
        let is_new = !given.contains(&place) && seen.insert((place, other.key()));
        if is_new
            && view.covers(store.file.snapshot)
            && pager.push(record_of(&store, &other, role)?).is_break()
        {
            return Ok(ControlFlow::Break(()));
        }
    }
    Ok(ControlFlow::Continue(()))
}

/// The record of one side of a store, at the place where the function is named.
fn record_of(store: &Stored, side: &graph::Node, role: Role) -> Result<Record> {
    let (file, place) = (store.file.clone(), store.place.clone());
    let site = Site {
        file,
        place,
        name: side.name().clone(),
        kind: None,
        meaning: Some(side.symbol.clone()),
    };
    let is_settled =
        [store.value(), store.target()].iter().all(|it| it.symbol.resolution.symbol_is_certain);
    Ok(if is_settled { Fit::Yes } else { Fit::Possibly }.mark(site_record(&site, role)?))
}

/// Each record comes with the position of the function's name.
fn other_sides(selection: &Selection, file: &File) -> Result<Vec<(Position, Record)>> {
    let opened = file.open()?;
    let mut pairs = symtrail_resolve::assignments(opened.unit());
    // The function in a row of a table is stored in a field, which the graph knows, so the table
    // itself counts only if it is the target.
    pairs.retain(|it| {
        opened.name(it.target) == selection.name
            || opened.name(it.value) == selection.name && !it.is_in_list
    });
    let indexes: Vec<usize> = pairs.iter().flat_map(|it| [it.target, it.value]).collect();
    let mut records = Vec::new();
    for [target, value] in opened.resolve(&indexes).as_chunks().0 {
        if value.resolution.as_ref().is_some_and(|it| !it.kind.is_callable()) {
            continue;
        }
        for (own, other) in [(target, value), (value, target)] {
            let is_spelled = opened.name(own.index) == selection.name;
            let fit = if is_spelled { selection.fit(&opened, own)? } else { Fit::No };
            if fit != Fit::No {
                records.push((opened.position(value.index), fit.mark(opened.record(other))));
                break;
            }
        }
    }
    Ok(records)
}
