//! Who calls a function, and what it calls, as trees.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use symtrail_api::{Coverage, Page, Pager, Record, Result, Sink, Summary};
use symtrail_facts::text::{Position, Span};
use symtrail_facts::{Declared, Kind, Language, Role};
use symtrail_semantics::OpenFile;
use symtrail_snapshot::{Question, Snapshot, View};
use utoipa::ToSchema;

use crate::references::unnamed_calls;
use crate::{Assignments, References, Selection, checked_depth, select};

/// How many wrapper macros may stand between a caller and a function.
const MAX_WRAPPERS: usize = 8;

/// The calls of a target, also through wrapper macros. Each is followed by the calls of its caller.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Callers {
    /// A name, a qualified name or its tail, `PATH:LINE:COLUMN`, `PATH:LINE`, or a pasted frame.
    pub target: String,
    /// How many levels to give; without it, one.
    pub depth: Option<u32>,
    /// Keeps only those whose symbol the language's rules settle.
    pub certain: bool,
    #[serde(flatten)]
    pub page: Page,
}

/// The calls in a target's body. Each is followed by the calls in what it calls.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Callees {
    /// A name, a qualified name or its tail, `PATH:LINE:COLUMN`, `PATH:LINE`, or a pasted frame.
    pub target: String,
    /// How many levels to give; without it, one.
    pub depth: Option<u32>,
    /// Keeps only those whose symbol the language's rules settle.
    pub certain: bool,
    #[serde(flatten)]
    pub page: Page,
}

/// A call site, which is an edge of the call graph.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Call {
    #[serde(flatten)]
    pub record: Record,
    /// From 1. A function is expanded once, where it first appears.
    pub depth: u32,
    /// The function or macro around the call. Null outside both.
    pub caller: Option<Node>,
    pub callee: Node,
    /// The wrapper macros that the call passes through, outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub via: Vec<String>,
}

/// A function or macro in a call graph.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Node {
    /// Its qualified name, or its spelling if it is unresolved.
    pub symbol: String,
    pub id: Option<String>,
    pub target: Option<symtrail_api::Location>,
}

impl Node {
    fn of(selection: &Selection) -> Option<Node> {
        let resolution = selection.resolution()?;
        let named = symtrail_api::Named::unresolved(&selection.name, Role::Call, None);
        Some(Node::named(&selection.snapshot.explain(named, Some(resolution))))
    }

    fn named(named: &symtrail_api::Named) -> Node {
        let symbol = named.symbol.as_ref().unwrap_or(&named.name).clone();
        Node { symbol, id: named.id.clone(), target: named.target.clone() }
    }
}

struct Walk<'v, 's> {
    view: &'v View,
    deepest: u32,
    certain: bool,
    pager: Pager<'s, Call>,
    /// By project and id.
    expanded: FxHashSet<(String, u64)>,
}

type Flow = Result<ControlFlow<()>>;

impl<'v, 's> Walk<'v, 's> {
    fn new(
        view: &'v View,
        depth: Option<u32>,
        certain: bool,
        pager: Pager<'s, Call>,
    ) -> Result<Self> {
        Ok(Walk {
            view,
            deepest: checked_depth(depth)?,
            certain,
            pager,
            expanded: FxHashSet::default(),
        })
    }

    fn is_new(&mut self, selection: &Selection) -> bool {
        let key = selection.resolution().map(|it| (selection.snapshot.project.clone(), it.id));
        key.is_none_or(|key| self.expanded.insert(key))
    }

    /// `through` is what the wrapper macros in `via` call in the end.
    fn callers(
        &mut self,
        called: &Selection<'v>,
        depth: u32,
        via: &[String],
        through: Option<&Node>,
    ) -> Flow {
        let references =
            References { certain: self.certain, roles: vec![Role::Call], ..References::default() };
        let mut wrappers = Vec::new();
        let mut outcome = Ok(ControlFlow::Continue(()));
        let called = called.in_each_project(self.view)?;
        let summary = references.find(self.view, &called, &mut |record| {
            let holder = called.iter().find(|it| it.snapshot.project == record.project);
            outcome = self
                .caller(holder.unwrap_or(&called[0]).snapshot, record, depth, (via, through))
                .map(|step| step.map_continue(|wrapper| wrappers.extend(wrapper)));
            *outcome.as_ref().unwrap_or(&ControlFlow::Break(()))
        })?;
        self.pager.files_left += summary.files_left as usize;
        if summary.coverage == Coverage::TimedOut {
            self.pager.coverage = Coverage::TimedOut;
        }
        if outcome?.is_break() || summary.coverage != Coverage::Complete {
            return Ok(ControlFlow::Break(()));
        }
        for (wrapper, callee) in wrappers {
            let via: Vec<String> =
                [wrapper.name.to_string()].into_iter().chain(via.iter().cloned()).collect();
            if via.len() <= MAX_WRAPPERS
                && self.is_new(&wrapper)
                && self.callers(&wrapper, depth, &via, Some(&callee))?.is_break()
            {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Gives one call and the levels below it. Returns the macro that it stands in, if any.
    fn caller(
        &mut self,
        snapshot: &'v Snapshot,
        record: Record,
        depth: u32,
        (via, through): (&[String], Option<&Node>),
    ) -> Result<ControlFlow<(), Option<(Selection<'v>, Node)>>> {
        let (Some(file), Some(named)) = (snapshot.file_at(&record.path)?, &record.named) else {
            return Ok(ControlFlow::Continue(None));
        };
        let opened = file.open()?;
        let position = Position { line: record.line, column: record.column };
        let offset = opened.text.line_index().offset(position).unwrap_or_default();
        let is_native = matches!(file.header.language, Language::C | Language::Cxx);
        let mut macros =
            opened.analysis.declarations.iter().filter(|it| is_native && it.kind == Kind::Macro);
        let wrapper = macros.find(|it| it.span.contains(offset)).and_then(|declaration| {
            let declared = Declared { file: file.id, declaration: declaration.clone().into() };
            Selection::declared_by(snapshot, declared)
        });
        let function =
            if wrapper.is_some() { None } else { Selection::function_at(&file, offset)? };
        let callee = through.cloned().unwrap_or_else(|| Node::named(named));
        let caller = wrapper.as_ref().or(function.as_ref()).and_then(Node::of);
        let is_followed = !record.is_possible();
        let call = Call { record, depth, caller, callee: callee.clone(), via: via.to_vec() };
        if self.pager.push(call).is_break() {
            return Ok(ControlFlow::Break(()));
        }
        if let Some(function) =
            function.filter(|it| is_followed && depth < self.deepest && self.is_new(it))
            && self.callers(&function, depth + 1, &[], None)?.is_break()
        {
            return Ok(ControlFlow::Break(()));
        }
        Ok(ControlFlow::Continue(wrapper.filter(|_| is_followed).map(|it| (it, callee))))
    }

    fn callees(&mut self, function: &Selection, depth: u32) -> Flow {
        let Some(best) = function.best()? else { return Ok(ControlFlow::Continue(())) };
        let opened = best.file.open()?;
        let own = best.declaration().span;
        // The body of a function that a macro names follows the macro's use.
        let body =
            opened.functions.iter().find(|it| it.name == function.name && own.contains(it.at));
        let is_made = best.declared.file != best.file.id;
        let name = opened.text.line_index().offset(best.declaration().position);
        let start = name.filter(|_| is_made).map_or(own.start, |name| name + 1);
        let body = Span { start, end: body.map_or(own.end, |it| it.span.end.max(own.end)) };
        let occurrences = opened.analysis.occurrences.iter().enumerate();
        let calls =
            occurrences.filter(|(_, it)| it.role == Role::Call && body.contains(it.span.start));
        for meaning in opened.resolve(&calls.map(|(index, _)| index).collect::<Vec<_>>()) {
            if self.view.budget.is_spent() {
                self.pager.coverage = Coverage::TimedOut;
                return Ok(ControlFlow::Break(()));
            }
            let is_settled = meaning.resolution.as_ref().is_some_and(|it| it.symbol_is_certain);
            let record = opened.record(&meaning);
            let Some(callee) =
                record.named.as_ref().map(Node::named).filter(|_| is_settled || !self.certain)
            else {
                continue;
            };
            if self
                .pager
                .push(Call { record, depth, caller: Node::of(function), callee, via: Vec::new() })
                .is_break()
            {
                return Ok(ControlFlow::Break(()));
            }
            let has_body =
                |it: &symtrail_facts::Resolution| it.kind.is_callable() || it.kind == Kind::Macro;
            let Some(resolution) =
                meaning.resolution.filter(|it| depth < self.deepest && has_body(it))
            else {
                continue;
            };
            let next =
                Selection::resolved(opened.file.snapshot, opened.name(meaning.index), resolution);
            if self.is_new(&next) && self.callees(&next, depth + 1)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}

impl Question for Callers {
    const NAME: &'static str = "callers";
    type Item = Call;

    fn answer(&self, view: &View, sink: Sink<Call>) -> Result<Summary> {
        let mut walk = Walk::new(view, self.depth, self.certain, Pager::new(self.page, sink))?;
        let selections = select(view, &self.target)?;
        for selection in &selections {
            // Recursion must not list the target's own callers again.
            if walk.deepest > 1 || !selection.is_plain() {
                selection.each()?.iter().for_each(|symbol| _ = walk.is_new(symbol));
            }
            if walk.callers(selection, 1, &[], None)?.is_break() {
                break;
            }
        }
        let mut summary = walk.pager.summary().with_notes(unnamed_calls(&selections)?);
        if summary.total == Some(0) {
            let stores = Assignments { target: self.target.clone(), page: Page::first(1) };
            let place = view.collect(&stores)?.0.first().map(Record::place);
            summary.notes.extend(place.map(|place| {
                format!("nothing calls it by name, but see its assignments, as at {place}")
            }));
        }
        Ok(summary)
    }
}

impl Question for Callees {
    const NAME: &'static str = "callees";
    type Item = Call;

    fn answer(&self, view: &View, sink: Sink<Call>) -> Result<Summary> {
        let mut walk = Walk::new(view, self.depth, self.certain, Pager::new(self.page, sink))?;
        let mut functions = Vec::new();
        for selection in select(view, &self.target)? {
            functions.extend(selection.each()?);
        }
        functions.retain(|it| {
            it.resolution().is_some_and(|it| it.kind.is_callable() || it.kind == Kind::Macro)
        });
        functions.iter().for_each(|function| _ = walk.is_new(function));
        for function in &functions {
            if walk.callees(function, 1)?.is_break() {
                break;
            }
        }
        Ok(walk.pager.summary())
    }
}
