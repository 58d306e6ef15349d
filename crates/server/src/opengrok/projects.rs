//! `projects/…`, `repositories/…` and the time of the index.

use axum::Json;
use axum::extract::Path;
use serde_json::{Value, json};
use symtrail_engine::{Result, Scope, View};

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
    Ok(symtrail_engine::status::repository_at(snapshot, &inner)?.map(|repository| {
        json!({
            "directoryNameRelative": format!("/{}/{inner}", snapshot.project).trim_end_matches('/'),
            "type": repository.system,
            "branch": repository.branch,
            "parent": repository.url,
            "currentVersion": repository.head,
        })
    }))
}

async fn each_repository(context: RequestContext, project: String, field: &'static str) -> Answer {
    answer(context, Scope::default(), move |view| {
        let known = view.project(&project).map(|_| repository(view, &project)).transpose()?;
        Ok(known.flatten().into_iter().map(|mut it| it[field].take()).collect())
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
) -> Answer {
    let path = parameters.get("repository").unwrap_or_default().to_owned();
    let found = context.run(Scope::default(), move |view| repository(view, &path)).await?;
    one_of(&found.ok_or_else(|| Failure::not_found("there is no such repository"))?, &field)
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
