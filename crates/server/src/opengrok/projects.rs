//! `projects/…`, `repositories/…` and the time of the index.

use std::collections::BTreeSet;

use axum::Json;
use axum::extract::Path;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use symtrail_engine::{Result, Scope, Snapshot, View};

use super::{Parameters, locate};
use crate::{Failure, RequestContext};

type Answer = Result<Json<Value>, Failure>;

async fn answer(
    context: RequestContext,
    scope: Scope,
    work: impl FnOnce(&View) -> Result<Value> + Send + 'static,
) -> Answer {
    context.run(scope, work).await.map(Json)
}

pub async fn names(context: RequestContext) -> Answer {
    answer(context, Scope::default(), |view| Ok(view.projects().map(|(name, _)| name).collect()))
        .await
}

pub async fn files(context: RequestContext, Path(project): Path<String>) -> Answer {
    answer(context, Scope::of(&project, None), move |view| {
        let mut paths = Vec::new();
        for snapshot in view.snapshots() {
            paths.extend(
                snapshot
                    .sorted(snapshot.files())?
                    .iter()
                    .map(|it| format!("/{project}/{}", it.path())),
            );
        }
        Ok(paths.into())
    })
    .await
}

pub async fn property(
    context: RequestContext,
    Path((project, field)): Path<(String, String)>,
) -> Answer {
    let scope = Scope::of(&project, None);
    let properties = answer(context, scope, move |view| {
        let has_history =
            view.snapshots().iter().any(|it| symtrail_engine::history::has_history(view, it, ""));
        Ok(
            json!({ "name": project, "path": format!("/{project}"), "indexed": true, "historyEnabled": has_history }),
        )
    });
    one_of(&properties.await?.0, &field)
}

fn one_of(properties: &Value, field: &str) -> Answer {
    let unknown = || Failure::bad_request(format!("there is no property {field:?}"));
    properties.get(field).cloned().map(Json).ok_or_else(unknown)
}

/// The properties of the repository at a path, if there is one.
fn repository(view: &View, path: &str) -> Result<Option<Value>> {
    let Ok((snapshot, inner)) = locate(view, path) else { return Ok(None) };
    properties(snapshot, &inner)
}

fn properties(snapshot: &Snapshot, inner: &str) -> Result<Option<Value>> {
    Ok(symtrail_engine::status::repository_at(snapshot, inner)?.map(|repository| {
        json!({
            "directoryNameRelative": format!("/{}/{inner}", snapshot.project).trim_end_matches('/'),
            "type": repository.system,
            "branch": repository.branch,
            "parent": repository.url,
            "currentVersion": repository.head,
        })
    }))
}

/// The directories of a work tree that hold repositories of their own. Submodules, whose `.git` is
/// a file, are left out: a tool that pulls each repository would fail on their detached heads.
fn nested_repositories(snapshot: &Snapshot) -> Result<BTreeSet<String>> {
    let mut directories = BTreeSet::new();
    if snapshot.revision.commit.is_none() {
        for file in snapshot.sorted(snapshot.files())? {
            let path = file.path();
            let parents = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
            parents.take_while(|parent| directories.insert((*parent).to_owned())).for_each(drop);
        }
    }
    directories.retain(|directory| {
        let directory = std::path::Path::new(&snapshot.source).join(directory);
        [".git", ".hg", ".svn"].iter().any(|marker| directory.join(marker).is_dir())
    });
    Ok(directories)
}

async fn each_repository(context: RequestContext, project: String, field: &'static str) -> Answer {
    answer(context, Scope::default(), move |view| {
        let mut values = Vec::new();
        if let Some(snapshot) = view.snapshots().iter().find(|it| it.project == project) {
            let nested = nested_repositories(snapshot)?;
            for directory in [""].into_iter().chain(nested.iter().map(String::as_str)) {
                values.extend(properties(snapshot, directory)?.map(|mut it| it[field].take()));
            }
        }
        Ok(values.into())
    })
    .await
}

pub async fn repositories(context: RequestContext, Path(project): Path<String>) -> Answer {
    each_repository(context, project, "directoryNameRelative").await
}

pub async fn repository_types(context: RequestContext, Path(project): Path<String>) -> Answer {
    each_repository(context, project, "type").await
}

pub async fn repository_property(
    context: RequestContext,
    Path(field): Path<String>,
    parameters: Parameters,
    headers: HeaderMap,
) -> Result<Response, Failure> {
    let path = parameters.get("repository").unwrap_or_default().to_owned();
    let found = context.run(Scope::default(), move |view| repository(view, &path)).await?;
    let value =
        one_of(&found.ok_or_else(|| Failure::not_found("there is no such repository"))?, &field)?;
    // `opengrok-mirror` takes the type as it comes, so quotes would become a part of it.
    let wants_json = headers
        .get(header::ACCEPT)
        .is_some_and(|it| it.as_bytes().starts_with(b"application/json"));
    Ok(match value.as_str().filter(|_| field == "type" && !wants_json) {
        Some(text) => text.to_owned().into_response(),
        None => value.into_response(),
    })
}

pub async fn index_time(context: RequestContext) -> Answer {
    answer(context, Scope::default(), |view| {
        let revisions = view.projects().flat_map(|(_, project)| &project.revisions);
        let newest = revisions
            .map(|it| it.indexed_at)
            .max()
            .and_then(|it| jiff::Timestamp::from_second(it).ok());
        Ok(newest.map(|time| time.strftime("%Y-%m-%dT%H:%M:%S.000+00:00").to_string()).into())
    })
    .await
}
