//! The symbols of a file, and those of the workspace.

use std::iter::Peekable;

use itertools::Itertools;
use serde_json::{Value, json};
use symtrail_engine::navigate::{Definitions, Symbols};
use symtrail_engine::search::{Among, Complete};
use symtrail_engine::{Extent, Named, Page, Record};
use symtrail_facts::{Kind, Role};

use crate::positions::{Position, Range};
use crate::request::{LspRequest, Project, name};
use crate::wire::{Failure, Result};

/// Of exact matches, and of completions. An editor asks again at each key.
const MAX_SYMBOLS: usize = 50;

pub fn kind(record: &Record) -> Option<Kind> {
    record.named.as_ref()?.kind
}

/// The protocol's `SymbolKind`.
pub fn symbol_kind(kind: Option<Kind>) -> u8 {
    use Kind::*;
    match kind {
        Some(Module) => 2,
        Some(Namespace) => 3,
        Some(Class | Multiclass | Typedef) => 5,
        Some(Method) => 6,
        Some(Property) => 7,
        Some(Field) => 8,
        Some(Enum) => 10,
        Some(Interface | Concept) => 11,
        Some(Function | Target) => 12,
        Some(Variable | Local | Argument) | None => 13,
        Some(Constant | Config | Macro) => 14,
        Some(Node | Record) => 19,
        Some(Label) => 20,
        Some(Enumerator) => 22,
        Some(Struct | Union) => 23,
        Some(TypeParameter) => 26,
    }
}

fn symbol(record: &Record) -> &str {
    record.named.as_ref().and_then(|named| named.symbol.as_deref()).unwrap_or(name(record))
}

fn extent(record: &Record) -> Extent {
    let own = Extent { first_line: record.line, last_line: record.line };
    record.named.as_ref().and_then(|named| named.extent).unwrap_or(own)
}

/// The fields that an outline's entries and a hierarchy's items share.
pub fn entry(project: &Project, record: &Record) -> Value {
    let Extent { first_line, last_line } = extent(record);
    let start = |line| Position { line, character: 0 };
    json!({
        "name": name(record),
        "detail": symbol(record),
        "kind": symbol_kind(kind(record)),
        "range": Range { start: start(first_line.saturating_sub(1)), end: start(last_line) },
        "selectionRange": project.range(record),
    })
}

fn information(project: &Project, record: &Record) -> Value {
    let container = symbol(record).strip_suffix(name(record)).unwrap_or_default();
    json!({
        "name": name(record),
        "kind": symbol_kind(kind(record)),
        "containerName": container.trim_end_matches([':', '.']),
        "location": project.location(record),
    })
}

fn holds(outer: &Record, inner: &Record) -> bool {
    // Lines alone cannot tell a member from what follows its class on the last line.
    let is_member = || {
        let rest = symbol(inner).strip_prefix(symbol(outer));
        rest.is_some_and(|rest| rest.starts_with([':', '.']))
            || (kind(outer), kind(inner)) == (Some(Kind::Enum), Some(Kind::Enumerator))
    };
    extent(inner).last_line <= extent(outer).last_line && is_member()
}

fn nested<'a>(
    project: &Project,
    records: &mut Peekable<impl Iterator<Item = &'a Record>>,
    around: Option<&Record>,
) -> Vec<Value> {
    let mut entries = Vec::new();
    // A macro has no scope, and must not end the class that it stands in.
    let is_inside = |outer: &Record, it: &Record| {
        holds(outer, it) || (it.line > outer.line && extent(it).last_line < extent(outer).last_line)
    };
    while let Some(record) = records.next_if(|it| around.is_none_or(|outer| is_inside(outer, it))) {
        let mut entry = entry(project, record);
        entry["children"] = nested(project, records, Some(record)).into();
        entries.push(entry);
    }
    entries
}

pub fn document_symbols(request: &LspRequest, params: &Value) -> Result<Value> {
    let (project, path) = request.file(&params["textDocument"])?;
    let outline = Symbols { path, outline: true, declarations: true, ..Symbols::default() };
    let records = project.list(&outline)?;
    Ok(match request.capabilities.nests_symbols {
        true => nested(&project, &mut records.iter().peekable(), None).into(),
        false => records.iter().map(|record| information(&project, record)).collect(),
    })
}

/// Every definition of the query if it is a name, then the best one of each name that it may become.
pub fn workspace_symbols(request: &LspRequest, params: &Value) -> Result<Value> {
    let query = params["query"].as_str().ok_or_else(|| Failure::invalid("the query is missing"))?;
    let (query, page, mut symbols) = (query.trim(), Page::first(MAX_SYMBOLS), Vec::new());
    for project in request.projects()?.iter().filter(|_| !query.is_empty()) {
        // What is being typed need not be a target yet; any other failure comes again below.
        let exact =
            project.collect(&Definitions { target: query.into(), declarations: false, page });
        let mut records = exact.map(|(records, _)| records).unwrap_or_default();
        records.retain(|record| !kind(record).is_some_and(Kind::is_local));
        let completions =
            Complete { text: query.into(), among: Among::Symbols, each_symbol: false, page };
        for completion in project.collect(&completions)?.0 {
            let Some(location) = &completion.location else { continue };
            let name = completion.text.rsplit("::").next().unwrap_or_default();
            let named = Named::unresolved(name, Role::Definition, completion.kind);
            let named = Some(Named { symbol: completion.symbol, ..named });
            records.push(Record { named, ..project.record_at("", location)? });
        }
        let distinct = records.iter().unique_by(|record| (record.place(), name(record)));
        symbols.extend(distinct.map(|record| information(project, record)));
    }
    Ok(symbols.into())
}
