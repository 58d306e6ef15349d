//! Who calls a function, as a list or a tree.

use std::ops::ControlFlow;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use symtrail_api::{Coverage, Page, Pager, Record, Result, Sink, Summary};
use symtrail_documents::keys::Usage;
use symtrail_facts::text::Position;
use symtrail_facts::{Kind, Role};
use symtrail_graph::{self as graph, CONTINUE, CallGraph, Called, Flow, NodeKey};
use symtrail_snapshot::{File, PathGlobs, Question, View};
use utoipa::ToSchema;

use super::{Call, Node, called_nodes, nodes_of, summary_of};
use crate::references::is_admitted;
use crate::text_only::text_only_notes;
use crate::{Selection, checked_depth, in_each_project, select};

/// The calls of a target: direct ones, those through wrapper macros, virtual calls, calls through
/// pointers, and then guesses. Each is followed by the calls of its caller.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Callers {
    /// A name, a qualified name or its tail, `PATH:LINE:COLUMN`, `PATH:LINE`, or a pasted frame.
    pub target: String,
    /// How many levels to give; without it, one.
    pub depth: Option<u32>,
    /// Keeps only the direct calls whose symbol the language's rules settle.
    pub certain: bool,
    /// If there are any, only the calls in files that fit one of these globs are given and followed.
    pub paths: Vec<String>,
    /// Goes on counting after the page, until the total is exact or the time is out.
    pub exact_total: bool,
    #[serde(flatten)]
    pub page: Page,
}

struct Walk<'g, 'v, 's> {
    graph: &'g CallGraph<'v>,
    max_depth: u32,
    certain: bool,
    paths: PathGlobs,
    pager: Pager<'s, Call>,
    expanded: FxHashSet<NodeKey>,
    /// How many calls have been found, if all are to be counted.
    total: Option<u64>,
}

impl Question for Callers {
    const NAME: &'static str = "callers";
    type Item = Call;

    fn answer(&self, view: &View, sink: Sink<Call>) -> Result<Summary> {
        let (graph, selected) = (CallGraph::new(view), select(view, &self.target)?);
        let mut walk = Walk {
            graph: &graph,
            max_depth: checked_depth(self.depth)?,
            certain: self.certain,
            paths: PathGlobs::new(&self.paths)?,
            pager: Pager::new(self.page, sink),
            expanded: FxHashSet::default(),
            total: self.exact_total.then_some(0),
        };
        let outcome = walk.run(view, &selected);
        let total = walk.total.filter(|_| outcome.as_ref().is_ok_and(ControlFlow::is_continue));
        let mut summary = summary_of(outcome, &mut walk.pager, &graph)?;
        if total.is_some() {
            (summary.total, summary.total_is_exact) = (total, true);
        }
        if summary.total == Some(0) {
            summary.notes.extend(first_store(&graph, &selected).unwrap_or_default().map(|place| {
                format!("no call of it is found, but see its assignments, as at {place}")
            }));
        }
        Ok(summary.with_notes(text_only_notes(&selected)?))
    }
}

/// Visits the calls of the selected operators, constructors and destructors that spell no name.
pub(crate) fn implicit_calls<'v>(
    view: &'v View,
    selections: &[Selection<'v>],
    certain: bool,
    visit: &mut dyn FnMut(&File<'v>, Record) -> ControlFlow<()>,
) -> Flow {
    let Some(first) = selections.first() else { return CONTINUE };
    let name = first.name.clone();
    let is_special = name.starts_with('~')
        || name
            .strip_prefix("operator")
            .is_some_and(|it| it.starts_with(|it: char| !it.is_alphanumeric() && it != '_'));
    // The references to a class already hold its constructions, where they spell its name.
    let best = if is_special || first.is_plain() { None } else { first.best()? };
    if !is_special
        && !best.is_some_and(|it| {
            it.declaration().kind.is_callable() && it.declaration().container.ends_with(&*name)
        })
    {
        return CONTINUE;
    }
    let mut nodes = nodes_of(selections)?;
    nodes.retain(|it| {
        it.kind().is_callable() && *it.name() == name && (is_special || it.is_constructor())
    });
    let called = Called {
        name,
        nodes,
        files: Vec::new(),
        is_plain: false,
        has_all_overloads: false,
        counts_uses: false,
    };
    CallGraph::new(view).callers(&called, certain, &mut |call| {
        if !call.link.is_implicit || call.link.indirect.is_some() {
            return CONTINUE;
        }
        Ok(visit(&call.site.file, Call::new(&call, 1)?.record))
    })
}

fn first_store<'v>(graph: &CallGraph<'v>, selected: &[Selection<'v>]) -> Result<Option<String>> {
    let mut functions = nodes_of(selected)?;
    functions.retain(|it| it.kind().is_callable() && *it.name() == selected[0].name);
    let stores =
        if functions.is_empty() { Vec::new() } else { graph.assignments_of(&functions)? };
    Ok(stores.first().map(|it| it.file.record_at(it.place.position).place()))
}

impl<'v> Walk<'_, 'v, '_> {
    fn run(&mut self, view: &'v View, selected: &[Selection<'v>]) -> Flow {
        for name in selected.iter().map(|it| &it.name).unique() {
            let selected = selected.iter().filter(|it| it.name == name).cloned().collect_vec();
            let everywhere = in_each_project(view, &selected)?;
            let mut files = Vec::new();
            for selection in &everywhere {
                files.extend(selection.files(Usage::CALL)?);
            }
            let mut nodes = called_nodes(&selected)?;
            // Recursion must not list the target's own callers again.
            self.expanded.extend(nodes.iter().map(graph::Node::key));
            nodes.iter_mut().filter(|it| it.name() != name).for_each(|it| {
                *it = graph::Node::new(it.snapshot, name, it.symbol.resolution.clone())
            });
            let called = Called {
                name: name.clone(),
                nodes,
                files,
                is_plain: selected.iter().all(Selection::is_plain),
                has_all_overloads: selected.iter().all(|it| it.resolution().is_none()),
                counts_uses: false,
            };
            if self.callers(&called, 1)?.is_break()
                || self.spelled_otherwise(&everywhere)?.is_break()
            {
                return Ok(ControlFlow::Break(()));
            }
        }
        CONTINUE
    }

    fn callers(&mut self, called: &Called<'v>, depth: u32) -> Flow {
        let graph = self.graph;
        graph.callers(called, self.certain, &mut |call| {
            if !is_admitted(&self.paths, &call.site.file) {
                return CONTINUE;
            }
            if self.give(|| Call::new(&call, depth))?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
            self.expand(call.site.caller().filter(|_| !call.link.is_guess), depth)
        })
    }

    /// Pages a call. Past the page it is only counted, which needs no text.
    fn give(&mut self, make: impl FnOnce() -> Result<Call>) -> Flow {
        if let Some(total) = &mut self.total {
            *total += 1;
            if self.pager.is_full() {
                self.pager.coverage = Coverage::Capped;
                return CONTINUE;
            }
        }
        Ok(self.pager.push(make()?))
    }

    fn expand(&mut self, caller: Option<graph::Node<'v>>, depth: u32) -> Flow {
        let function = caller.filter(|it| it.kind() != Kind::Macro && depth < self.max_depth);
        match function.filter(|it| self.expanded.insert(it.key())) {
            Some(function) => self.callers(&self.graph.called(&function)?, depth + 1),
            None => CONTINUE,
        }
    }

    /// Gives the calls that a naming rule says are the target's, though they spell another name.
    fn spelled_otherwise(&mut self, selections: &[Selection<'v>]) -> Flow {
        for selection in selections {
            let Some(finder) = selection.other_spellings()? else { continue };
            for file in finder.files()?.into_iter().sorted_by_key(|it| it.header.category) {
                if !is_admitted(&self.paths, &file) {
                    continue;
                }
                for record in selection.spelled_otherwise(&finder, &file, true)? {
                    let Some(named) = record.named.as_ref().filter(|it| it.role == Role::Call)
                    else {
                        continue;
                    };
                    let symbol = named.symbol.as_ref().unwrap_or(&named.name).clone();
                    let callee =
                        Node { symbol, id: named.id.clone(), target: named.target.clone() };
                    let Record { line, column, .. } = record;
                    let offset = file.text()?.line_index().offset(Position { line, column });
                    let function = Selection::function_at(&file, offset.unwrap_or_default())?;
                    let caller = nodes_of(function.as_slice())?.pop();
                    let call = Call {
                        record,
                        depth: 1,
                        caller: caller.as_ref().map(|it| Node::new(it, file.snapshot)),
                        callee,
                        via: Vec::new(),
                        dispatch: None,
                        implicit: false,
                        stored_at: None,
                        reaches: Vec::new(),
                    };
                    if self.give(|| Ok(call))?.is_break() || self.expand(caller, 1)?.is_break() {
                        return Ok(ControlFlow::Break(()));
                    }
                }
            }
        }
        CONTINUE
    }
}
