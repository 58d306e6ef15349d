//! `history` and `annotation`.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use symtrail_engine::history::{BlamedLine, CommitRecord, HistoryTarget, Log};
use symtrail_engine::{Coverage, Error, Page, Scope, View};

use super::{Parameters, locate};
use crate::{Failure, RequestContext};

const MAX_ENTRIES: usize = 100_000;
/// How far past the page `total` counts, as counting walks the history.
const MAX_COUNTED: usize = 5000;

/// The view of the one project that a path lies in, and the path in it.
fn narrowed(view: &View, path: &str) -> Result<(View, String), Error> {
    let (snapshot, inner) = locate(view, path)?;
    Ok((view.with_scope(&Scope::of(&snapshot.project, None))?, inner))
}

pub async fn history(context: RequestContext, parameters: Parameters) -> Result<Response, Failure> {
    let (start, most) = (parameters.number("start", 0)?, parameters.number("max", 1000)?);
    let (path, files) = (parameters.path()?, parameters.get("withFiles") == Some("true"));
    let work = move |view: &View| {
        let ((view, path), shown) = (narrowed(view, &path)?, most.min(MAX_ENTRIES));
        let page = Page::first(start.saturating_add(shown + MAX_COUNTED));
        let (mut entries, mut total) = (Vec::new(), 0);
        let summary = view.ask(&Log { path, files, page, ..Log::default() }, &mut |commit| {
            entries.extend((total >= start && entries.len() < shown).then(|| entry(&commit)));
            total += 1;
            std::ops::ControlFlow::Continue(())
        });
        match summary {
            Err(Error::NoHistory { .. }) => return Ok(StatusCode::NO_CONTENT.into_response()),
            Ok(summary) if summary.coverage == Coverage::TimedOut && entries.len() < shown => {
                return Err(Error::TimedOut);
            }
            summary => drop(summary?),
        }
        Ok(Json(json!({ "entries": entries, "start": start, "count": most, "total": total }))
            .into_response())
    };
    context.run(Scope::default(), work).await
}

fn person(name: &str, email: &str) -> String {
    if email.is_empty() { name.to_owned() } else { format!("{name} <{email}>") }
}

fn entry(commit: &CommitRecord) -> Value {
    let files = commit.changes.iter().map(|change| format!("/{}/{}", commit.project, change.path));
    json!({
        "revision": commit.commit,
        "date": commit.date.as_millisecond(),
        "author": person(&commit.author, &commit.email),
        "tags": (!commit.tags.is_empty()).then(|| commit.tags.join(", ")),
        "message": commit.message,
        "files": files.collect::<Value>(),
    })
}

pub async fn annotation(
    context: RequestContext,
    parameters: Parameters,
) -> Result<Json<Value>, Failure> {
    let (path, revision) = (parameters.path()?, parameters.get("revision").map(str::to_owned));
    let work = move |view: &View| {
        let (view, path) = narrowed(view, &path)?;
        let lines = HistoryTarget::find(&view, &path, revision.as_deref())?.blame()?;
        // What is not committed counts as the newest.
        let age = |line: &BlamedLine| (line.date.is_none(), line.date, line.commit.clone());
        let mut ages: Vec<_> = lines.iter().map(age).collect();
        ages.sort();
        ages.dedup();
        let annotated = lines.iter().map(|line| {
            let [id, author, email, summary] = [&line.commit, &line.author, &line.email, &line.summary]
                .map(|text| text.as_deref().unwrap_or_default());
            let (user, date) = (person(author, email), line.date.map(|it| it.to_string()).unwrap_or_default());
            let rank = ages.binary_search(&age(line)).unwrap_or_default() + 1;
            json!({
                "revision": format!("{id:.8}"),
                "author": author,
                "description": format!("changeset: {id}\nsummary: {summary}\nuser: {user}\ndate: {date}"),
                "version": format!("{rank}/{}", ages.len()),
            })
        });
        Ok(Json(annotated.collect()))
    };
    context.run(Scope::default(), work).await
}
