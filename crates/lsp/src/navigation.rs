//! Requests about the name at the cursor.

use lsp_types::{
    DocumentHighlight, DocumentHighlightKind, Hover, HoverContents, Location, MarkupContent,
    MarkupKind, Range,
};
use serde_json::{Value, json};
use symtrail_engine::navigate::{
    Assignments, Definitions, Describe, Description, Hierarchy, Includes, MAX_DEPTH, References,
    Relation,
};
use symtrail_engine::{Page, PathGlobs, Record};
use symtrail_facts::Role;

use crate::request::{Cursor, LspRequest};
use crate::wire::Result;

fn role(record: &Record) -> Role {
    record.named.as_ref().map_or(Role::Use, |named| named.role)
}

pub fn definitions(cursor: &Cursor) -> Result<Vec<Record>> {
    cursor.ask(|target, page| Definitions { target, declarations: false, page })
}

pub fn relatives(cursor: &Cursor, relation: Relation, depth: u32) -> Result<Vec<Record>> {
    let found = cursor.ask(|target, page| Hierarchy { target, relation, depth: Some(depth), page });
    Ok(found?.into_iter().map(|relative| relative.record).collect())
}

pub fn definition(request: &LspRequest, params: &Value) -> Result<Value> {
    let cursor = request.cursor(params)?;
    let (found, project) = (definitions(&cursor)?, &cursor.project);
    if !found.is_empty() {
        return Ok(project.locations(&found));
    }
    let includes = project.list(&Includes { path: cursor.path.clone(), ..Includes::default() })?;
    let here = includes.into_iter().filter(|it| it.record.line == cursor.line);
    let uris = here.filter_map(|it| {
        Some(project.uri(&it.included_project.unwrap_or(it.record.project), &it.included?))
    });
    Ok(uris.map(|uri| json!(Location::new(uri, Range::default()))).collect())
}

pub fn declaration(request: &LspRequest, params: &Value) -> Result<Value> {
    let cursor = request.cursor(params)?;
    let mut found = cursor.ask(|target, page| Definitions { target, declarations: true, page })?;
    if found.iter().any(|it| role(it) == Role::Declaration) {
        found.retain(|it| role(it) == Role::Declaration);
    }
    Ok(cursor.project.locations(&found))
}

pub fn type_definition(request: &LspRequest, params: &Value) -> Result<Value> {
    let cursor = request.cursor(params)?;
    let mut found = relatives(&cursor, Relation::Type, 1)?;
    if found.is_empty() {
        found = definitions(&cursor)?;
        found.retain(|it| it.named.as_ref().and_then(|it| it.kind).is_some_and(|it| it.is_type()));
    }
    Ok(cursor.project.locations(&found))
}

/// Derived classes or overrides; for a function pointer, the functions that are assigned to it.
pub fn implementation(request: &LspRequest, params: &Value) -> Result<Value> {
    let cursor = request.cursor(params)?;
    let (found, project) = (relatives(&cursor, Relation::Derived, MAX_DEPTH)?, &cursor.project);
    if !found.is_empty() {
        return Ok(project.locations(&found));
    }
    let assigned = cursor.ask(|target, page| Assignments { target, page })?;
    let functions = assigned.iter().filter_map(|it| Some((&it.project, it.named.as_ref()?)));
    let functions = functions.filter(|(_, it)| it.kind.is_some_and(|kind| kind.is_callable()));
    let targets = itertools::Itertools::unique(
        functions.filter_map(|(from, it)| Some((from, it.target.as_ref()?))),
    );
    targets
        .map(|(from, target)| Ok(json!(project.location(&project.record_at(from, target)?))))
        .collect()
}

/// Guesses come last, since a response cannot mark them.
pub fn references(request: &LspRequest, params: &Value) -> Result<Value> {
    let (cursor, certain) = (request.cursor(params)?, !request.capabilities.wants_guesses);
    let roles = match params["context"]["includeDeclaration"] == false {
        true => Role::ALL.iter().copied().filter(|role| !role.declares()).collect(),
        false => Vec::new(),
    };
    let found = cursor.ask(|target, page| References {
        target,
        certain,
        roles,
        page,
        ..References::default()
    })?;
    Ok(cursor.project.locations(&found))
}

pub fn highlights(request: &LspRequest, params: &Value) -> Result<Value> {
    let cursor = request.cursor(params)?;
    let (paths, certain) =
        (vec![PathGlobs::exactly(&cursor.path)], !request.capabilities.wants_guesses);
    let found = cursor.ask(|target, page| References {
        target,
        certain,
        paths,
        page,
        ..References::default()
    })?;
    let highlight = |record: &Record| {
        let kind = match role(record) {
            Role::Definition | Role::Declaration => DocumentHighlightKind::TEXT,
            Role::Call | Role::Use => DocumentHighlightKind::READ,
            Role::Write => DocumentHighlightKind::WRITE,
        };
        json!(DocumentHighlight { range: cursor.project.range(record), kind: Some(kind) })
    };
    Ok(found
        .iter()
        .filter(|it| it.path == cursor.path && cursor.project.holds(it))
        .map(highlight)
        .collect())
}

pub fn hover(request: &LspRequest, params: &Value) -> Result<Value> {
    let cursor = request.cursor(params)?;
    let mut found = cursor.ask(|target, _| Describe { target, page: Page::first(2) })?.into_iter();
    let Some(Description { record, signature, documentation, language, r#type, .. }) = found.next()
    else {
        return Ok(Value::Null);
    };
    let Some(named) = &record.named else { return Ok(Value::Null) };
    let kind = named.kind.map_or("name", |kind| kind.name());
    let symbol = named.symbol.as_ref().unwrap_or(&named.name);
    let guess = if named.certain && found.next().is_none() { "" } else { " (a guess)" };
    let title = format!("{kind} {symbol}, {}:{}{guess}", record.path, record.line);
    let prose = itertools::join(
        [title].into_iter().chain(r#type.map(|it| format!("Type: {it}"))).chain(documentation),
        "\n\n",
    );
    let (kind, value) = match request.capabilities.shows_markdown {
        true => (MarkupKind::Markdown, markdown(&language, &signature, &prose)),
        false => (MarkupKind::PlainText, format!("{signature}\n\n{prose}")),
    };
    Ok(json!(Hover { contents: HoverContents::Markup(MarkupContent { kind, value }), range: None }))
}

/// Source and comments stay text: they make no links, images or tags.
fn markdown(language: &str, code: &str, prose: &str) -> String {
    let longest = code.split(|it| it != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    // A header counts as C, whose highlighting would miss the words of C++.
    let language = if matches!(language, "c" | "cxx") { "cpp" } else { language };
    let mut page = format!("{fence}{language}\n{code}\n{fence}\n");
    for character in prose.chars() {
        page.extend("\\`*_[]<>&#".contains(character).then_some('\\'));
        page.push(character);
    }
    page
}
