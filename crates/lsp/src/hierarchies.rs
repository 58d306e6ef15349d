//! Call and type hierarchies. An item's `data` is its place, as the target of the next question.

use itertools::Itertools;
use lsp_types::{
    CallHierarchyIncomingCall, CallHierarchyItem, CallHierarchyOutgoingCall, DocumentSymbol, Range,
    SymbolKind,
};
use serde_json::{Value, json};
use symtrail_engine::navigate::{Call, Callees, Callers, Node, Relation};
use symtrail_engine::{Named, Record};
use symtrail_facts::{Kind, Role};

use crate::navigation::{definitions, relatives};
use crate::outlines::{entry, kind};
use crate::request::{Cursor, LspRequest, Project};
use crate::wire::Result;

/// The items of a type hierarchy have the same fields, so this serves for both.
fn item(project: &Project, record: &Record) -> CallHierarchyItem {
    let DocumentSymbol { name, detail, kind, range, selection_range, .. } = entry(project, record);
    let (uri, data) = (project.uri(&record.project, &record.path), Some(record.place().into()));
    CallHierarchyItem { name, detail, kind, range, selection_range, uri, data, tags: None }
}

fn cursor_on<'a>(request: &'a LspRequest, params: &Value) -> Result<Cursor<'a>> {
    let item = &params["item"];
    let cursor = request.cursor_at(item, &item["selectionRange"]["start"])?;
    Ok(match item["data"].as_str() {
        Some(target) => cursor.with_target(target),
        None => cursor,
    })
}

fn prepare(request: &LspRequest, params: &Value, fits: fn(Kind) -> bool) -> Result<Value> {
    let cursor = request.cursor(params)?;
    let found = definitions(&cursor)?;
    let fitting = found.iter().filter(|record| kind(record).is_some_and(fits));
    let items = fitting.map(|record| item(&cursor.project, record)).collect_vec();
    Ok(if items.is_empty() { Value::Null } else { json!(items) })
}

pub fn prepare_calls(request: &LspRequest, params: &Value) -> Result<Value> {
    prepare(request, params, |kind| kind.is_callable() || matches!(kind, Kind::Macro | Kind::Field))
}

pub fn prepare_types(request: &LspRequest, params: &Value) -> Result<Value> {
    prepare(request, params, |kind| kind.is_type() || kind == Kind::Method)
}

/// In the order of each group's first call.
fn grouped<K: Eq + std::hash::Hash + Clone>(
    calls: &[Call],
    key: impl Fn(&Call) -> K,
) -> Vec<Vec<&Call>> {
    let mut groups = calls.iter().into_group_map_by(|call| key(call));
    calls.iter().filter_map(|call| groups.remove(&key(call))).collect()
}

fn named_as(node: &Node, kind: Option<Kind>, place: Record) -> Record {
    let name = node.symbol.rsplit([':', '.']).next().filter(|it| !it.is_empty());
    let named = Named::unresolved(name.unwrap_or(&node.symbol), Role::Definition, kind);
    Record { named: Some(Named { symbol: Some(node.symbol.clone()), ..named }), ..place }
}

fn ranges(project: &Project, calls: &[&Call]) -> Vec<Range> {
    calls.iter().map(|call| project.range(&call.record)).collect()
}

/// The ranges of calls are read in the file of this item, so it must be theirs.
fn caller_item(project: &Project, Call { record, caller, .. }: &Call) -> Result<CallHierarchyItem> {
    let Some((node, target)) = caller.as_ref().and_then(|it| Some((it, it.target.as_ref()?)))
    else {
        let mut file = item(project, record);
        (file.name, file.kind) = (record.path.clone(), SymbolKind::FILE);
        file.data = Some(format!("{}:{}", record.path, record.line).into());
        return Ok(file);
    };
    let is_here = target.path == record.path;
    let place = if is_here { project.record_at(&record.project, target)? } else { record.clone() };
    let mut item = item(project, &named_as(node, Some(Kind::Function), place));
    item.data = Some(format!("{}:{}:{}", target.path, target.line, target.column).into());
    Ok(item)
}

/// An indirect call is not certain, but it is no guess either.
fn is_guess(call: &Call) -> bool {
    let is_open = |it: &Named| !it.certain && it.alternatives.is_empty() && call.dispatch.is_none();
    call.record.is_possible() || call.record.named.as_ref().is_none_or(is_open)
}

/// A call once for what it names, and once for each other function that it can run.
fn with_reached(mut call: Call) -> Vec<Call> {
    let reaches = std::mem::take(&mut call.reaches)
        .into_iter()
        .filter(|it| !it.possible && it.node.id != call.callee.id)
        .filter(|it| it.via.is_empty() || it.dispatch.is_some());
    let others = reaches.map(|it| {
        let mut other = Call { callee: it.node, ..call.clone() };
        if let Some(named) = &mut other.record.named {
            named.kind = Some(Kind::Function);
        }
        other
    });
    let others = others.collect_vec();
    [call].into_iter().chain(others).collect()
}

pub fn incoming_calls(request: &LspRequest, params: &Value) -> Result<Value> {
    let cursor = cursor_on(request, params)?;
    let mut calls = cursor.ask(|target, page| Callers { target, page, ..Callers::default() })?;
    calls.retain(|call| request.capabilities.wants_guesses || !is_guess(call));
    let groups = grouped(&calls, |call| (call.record.path.clone(), call.caller.clone()));
    let incoming = |calls: &Vec<&Call>| {
        let from = caller_item(&cursor.project, calls[0])?;
        Ok(json!(CallHierarchyIncomingCall { from, from_ranges: ranges(&cursor.project, calls) }))
    };
    groups.iter().map(incoming).collect()
}

pub fn outgoing_calls(request: &LspRequest, params: &Value) -> Result<Value> {
    let cursor = cursor_on(request, params)?;
    let calls = cursor.ask(|target, page| Callees { target, depth: None, certain: false, page })?;
    let wanted =
        calls.into_iter().filter(|call| request.capabilities.wants_guesses || !is_guess(call));
    let calls = wanted.flat_map(with_reached).collect_vec();
    let (project, mut outgoing) = (&cursor.project, Vec::new());
    for calls in grouped(&calls, |call| call.callee.clone()) {
        let Call { record, callee, .. } = calls[0];
        let Some(target) = &callee.target else { continue };
        let to = item(
            project,
            &named_as(callee, kind(record), project.record_at(&record.project, target)?),
        );
        outgoing
            .push(json!(CallHierarchyOutgoingCall { to, from_ranges: ranges(project, &calls) }));
    }
    Ok(outgoing.into())
}

fn types(request: &LspRequest, params: &Value, relation: Relation) -> Result<Value> {
    let cursor = cursor_on(request, params)?;
    Ok(relatives(&cursor, relation, 1)?.iter().map(|it| json!(item(&cursor.project, it))).collect())
}

pub fn supertypes(request: &LspRequest, params: &Value) -> Result<Value> {
    types(request, params, Relation::Bases)
}

pub fn subtypes(request: &LspRequest, params: &Value) -> Result<Value> {
    types(request, params, Relation::Derived)
}
