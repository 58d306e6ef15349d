//! The symbols of a file, and those of the workspace.

use std::iter::Peekable;

use itertools::Itertools;
use lsp_types::{DocumentSymbol, Position, Range, SymbolInformation, SymbolKind};
use serde_json::{Value, json};
use symtrail_engine::navigate::{Definitions, Symbols};
use symtrail_engine::search::{Among, Complete};
use symtrail_engine::{Extent, Named, Page, Record};
use symtrail_facts::{Kind, Role};

use crate::request::{LspRequest, Project, name};
use crate::wire::{Failure, Result};

/// Of exact matches, and of completions. An editor asks again at each key.
const MAX_SYMBOLS: usize = 50;

pub fn kind(record: &Record) -> Option<Kind> {
    record.named.as_ref()?.kind
}

pub fn symbol_kind(kind: Option<Kind>) -> SymbolKind {
    use Kind::*;
    match kind {
        Some(Module) => SymbolKind::MODULE,
        Some(Namespace) => SymbolKind::NAMESPACE,
        Some(Class | Multiclass | Typedef) => SymbolKind::CLASS,
        Some(Method) => SymbolKind::METHOD,
        Some(Property) => SymbolKind::PROPERTY,
        Some(Field) => SymbolKind::FIELD,
        Some(Enum) => SymbolKind::ENUM,
        Some(Interface | Concept) => SymbolKind::INTERFACE,
        Some(Function | Target) => SymbolKind::FUNCTION,
        Some(Variable | Local | Argument) | None => SymbolKind::VARIABLE,
        Some(Constant | Config | Macro) => SymbolKind::CONSTANT,
        Some(Node | Record) => SymbolKind::OBJECT,
        Some(Label) => SymbolKind::KEY,
        Some(Enumerator) => SymbolKind::ENUM_MEMBER,
        Some(Struct | Union) => SymbolKind::STRUCT,
        Some(TypeParameter) => SymbolKind::TYPE_PARAMETER,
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
#[expect(deprecated, reason = "the struct cannot be built without the field `deprecated`")]
pub fn entry(project: &Project, record: &Record) -> DocumentSymbol {
    let Extent { first_line, last_line } = extent(record);
    DocumentSymbol {
        name: name(record).to_owned(),
        detail: Some(symbol(record).to_owned()),
        kind: symbol_kind(kind(record)),
        range: Range::new(
            Position::new(first_line.saturating_sub(1), 0),
            Position::new(last_line, 0),
        ),
        selection_range: project.range(record),
        children: None,
        tags: None,
        deprecated: None,
    }
}

#[expect(deprecated, reason = "the struct cannot be built without the field `deprecated`")]
fn information(project: &Project, record: &Record) -> Value {
    let container = symbol(record).strip_suffix(name(record)).unwrap_or_default();
    json!(SymbolInformation {
        name: name(record).to_owned(),
        kind: symbol_kind(kind(record)),
        container_name: Some(container.trim_end_matches([':', '.']).to_owned()),
        location: project.location(record),
        tags: None,
        deprecated: None,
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
) -> Vec<DocumentSymbol> {
    let mut entries = Vec::new();
    // A macro has no scope, and must not end the class that it stands in.
    let is_inside = |outer: &Record, it: &Record| {
        holds(outer, it) || (it.line > outer.line && extent(it).last_line < extent(outer).last_line)
    };
    while let Some(record) = records.next_if(|it| around.is_none_or(|outer| is_inside(outer, it))) {
        let mut entry = entry(project, record);
        entry.children = Some(nested(project, records, Some(record)));
        entries.push(entry);
    }
    entries
}

pub fn document_symbols(request: &LspRequest, params: &Value) -> Result<Value> {
    let (project, path) = request.file(&params["textDocument"])?;
    let outline = Symbols { path, outline: true, declarations: true, ..Symbols::default() };
    let records = project.list(&outline)?;
    Ok(match request.capabilities.nests_symbols {
        true => json!(nested(&project, &mut records.iter().peekable(), None)),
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
