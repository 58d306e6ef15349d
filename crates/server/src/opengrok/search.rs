//! `search` and `suggest`.

use std::time::Instant;

use axum::Json;
use axum::extract::Path;
use serde_json::{Map, Value, json};
use symtrail_engine::search::{Among, Complete, FileMatch, Form, Line, Search, Sort};
use symtrail_engine::{Coverage, Page, Scope, View};

use super::Parameters;
use crate::{Failure, RequestContext};

const DEFAULT_FILES: usize = 1000;
const MAX_FILES: usize = 10_000;
const MAX_SUGGESTIONS: usize = 10;

/// Stands in `queryText` where a suggestion goes.
const PLACEHOLDER: &str = "symtrailspot";

/// The wanted projects that exist. None if all that are wanted are unknown.
fn narrowed(view: &View, wanted: &[String]) -> symtrail_engine::Result<Option<View>> {
    let projects: Vec<_> = wanted.iter().filter(|it| view.project(it).is_some()).cloned().collect();
    let is_any = wanted.is_empty() || !projects.is_empty();
    is_any.then(|| view.with_scope(&Scope { projects, ..Scope::default() })).transpose()
}

pub async fn search(
    context: RequestContext,
    parameters: Parameters,
) -> Result<Json<Value>, Failure> {
    let started = Instant::now();
    let text = |name| parameters.all(name).collect::<Vec<_>>().join(" ");
    let form = Form {
        query: text("full"),
        defs: text("def"),
        refs: text("symbol"),
        path: text("path"),
        hist: text("hist"),
        file_type: text("type"),
        opengrok_operators: true,
        filters: Vec::new(),
    };
    form.parse()?;
    let (start, most) =
        (parameters.number("start", 0)?, parameters.number("maxresults", DEFAULT_FILES)?);
    let only_definitions = !form.defs.is_empty();
    let search = Search {
        form,
        sort: match parameters.get("sort") {
            Some("lastmodtime") => Sort::Modified,
            Some("fullpath") => Sort::Path,
            _ => Sort::Relevance,
        },
        lines_per_file: Some(parameters.number("maxhitsperfile", 0)?).filter(|&most| most > 0),
        exact_total: true,
        page: Page { offset: start, limit: Some(most.min(MAX_FILES)) },
        ..Search::default()
    };
    let projects: Vec<String> = parameters.all("projects").map(str::to_owned).collect();
    let find =
        move |view: &View| narrowed(view, &projects)?.map(|it| it.collect(&search)).transpose();
    let (files, summary) = context.run(Scope::default(), find).await?.unwrap_or_default();
    // This answer has no way to say that it is cut.
    if summary.coverage == Coverage::TimedOut && files.len() < most.min(MAX_FILES) {
        return Err(Failure::new(
            axum::http::StatusCode::SERVICE_UNAVAILABLE,
            "the search ran out of time",
        ));
    }
    let results =
        files.iter().map(|it| (format!("/{}/{}", it.project, it.path), hits(it, only_definitions)));
    Ok(Json(json!({
        "time": started.elapsed().as_millis(),
        "resultCount": summary.total.unwrap_or_default(),
        "results": results.collect::<Map<_, _>>(),
        "startDocument": start,
        "endDocument": start.saturating_add(files.len().saturating_sub(1)),
    })))
}

fn hits(file: &FileMatch, only_definitions: bool) -> Value {
    let lines = file.lines.iter().filter(|line| !only_definitions || line.defines.is_some());
    let hit = |it: &Line| json!({ "line": marked(it), "lineNumber": it.record.line.to_string(), "tag": it.defines });
    let commits = file
        .commits
        .iter()
        .map(|it| json!({ "line": escaped(&it.summary), "lineNumber": "", "tag": null }));
    let hits: Vec<Value> = lines.map(hit).chain(commits).collect();
    if hits.is_empty() {
        json!([{ "line": "...", "lineNumber": "", "tag": null }])
    } else {
        hits.into()
    }
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn marked(line: &Line) -> String {
    let text = line.record.text.as_deref().unwrap_or_default();
    let part =
        |start: u32, end: u32| escaped(text.get(start as usize..end as usize).unwrap_or_default());
    let (mut marked, mut at) = (String::new(), 0);
    for &[start, end] in &line.ranges {
        marked += &format!("{}<b>{}</b>", part(at, start), part(start, end));
        at = end;
    }
    marked + &part(at, text.len() as u32)
}

pub async fn suggest(
    context: RequestContext,
    parameters: Parameters,
) -> Result<Json<Value>, Failure> {
    let started = Instant::now();
    let field = parameters.get("field").unwrap_or_default();
    let among = match field {
        "full" | "hist" => Among::Words,
        "defs" | "refs" => Among::Symbols,
        "path" => Among::Paths,
        _ => return Err(Failure::bad_request("field must be full, defs, refs, path or hist")),
    };
    let typed: Vec<char> = parameters.get(field).unwrap_or_default().chars().collect();
    let (before, after) = typed.split_at(parameters.number("caret", typed.len())?.min(typed.len()));
    let is_in_word = |c: &char| {
        c.is_alphanumeric() || *c == '_' || (among == Among::Paths && "/.-".contains(*c))
    };
    let (before, word) =
        before.split_at(before.iter().rposition(|c| !is_in_word(c)).map_or(0, |at| at + 1));
    let after = after.iter().skip_while(|c| is_in_word(c));
    let query_text =
        format!("{}{PLACEHOLDER}{}", String::from_iter(before), String::from_iter(after));

    let complete = Complete {
        text: word.iter().collect(),
        among,
        each_symbol: false,
        page: Page::first(MAX_SUGGESTIONS),
    };
    let projects: Vec<String> = parameters.all("projects[]").map(str::to_owned).collect();
    let find = move |view: &View| {
        let view = narrowed(view, &projects)?.filter(|_| !complete.text.is_empty());
        view.map(|view| view.collect(&complete)).transpose()
    };
    let (completions, summary) = context.run(Scope::default(), find).await?.unwrap_or_default();
    let suggestions = completions
        .iter()
        .map(|it| json!({ "phrase": it.text, "projects": [it.project], "score": it.files }));
    Ok(Json(json!({
        "time": started.elapsed().as_millis(),
        "suggestions": suggestions.collect::<Value>(),
        "identifier": PLACEHOLDER,
        "queryText": query_text,
        "partialResult": summary.coverage == Coverage::TimedOut,
    })))
}

/// Suggestions come from the index itself, so nothing is ever built for them.
pub async fn suggest_config(context: RequestContext) -> Json<Value> {
    Json(json!({
        "enabled": true,
        "maxResults": MAX_SUGGESTIONS,
        "minChars": 1,
        "allowedProjects": null,
        "maxProjects": i16::MAX,
        "allowedFields": ["full", "defs", "refs", "path", "hist"],
        "allowComplexQueries": true,
        "allowMostPopular": false,
        "showScores": false,
        "showProjects": true,
        "showTime": false,
        "rebuildCronConfig": "",
        "buildTerminationTime": 0,
        "timeThreshold": context.site().limits.query_time.as_millis(),
        "rebuildThreadPoolSizeInNcpuPercent": 0,
        "searchThreadPoolSizeInNcpuPercent": 100,
    }))
}

/// Users' searches are not recorded, so no word is popular.
pub async fn popularity(
    context: RequestContext,
    Path(project): Path<String>,
) -> Result<Json<Value>, Failure> {
    context.run(Scope::of(&project, None), |_| Ok(Json(json!([])))).await
}
