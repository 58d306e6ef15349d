//! Adds, updates and deletes projects, and reloads the configuration.

use axum::Json;
use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use symtrail_config::opengrok;
use symtrail_engine::Error;
use symtrail_updater::IndexUpdater;

use super::tasks::Task;
use super::{Admin, run_blocking};
use crate::{Failure, ServerState};

fn updater(state: &ServerState) -> Result<&IndexUpdater, Failure> {
    let refusal = || Failure::new(StatusCode::CONFLICT, "the server was started with --read-only");
    state.manager.updater.as_ref().ok_or_else(refusal)
}

/// The body is the name of a project, or of a new directory in the source root.
pub(super) async fn add(admin: Admin, name: String) -> Result<Response, Failure> {
    request_update(admin, name.trim().to_owned(), StatusCode::CREATED).await
}

pub(super) async fn update(admin: Admin, Path(name): Path<String>) -> Result<Response, Failure> {
    request_update(admin, name, StatusCode::OK).await
}

async fn request_update(
    admin: Admin,
    name: String,
    success: StatusCode,
) -> Result<Response, Failure> {
    let ask = move |state: &ServerState| {
        let updater = updater(state)?;
        state.manager.set_deleted(&name, false);
        let unknown = format!("{name:?} is neither a project nor a directory of the source root");
        updater.update(&name).ok_or_else(|| Failure::not_found(unknown))
    };
    let ticket = run_blocking(&admin.state, ask).await??;
    Ok(admin.accept(Task::Update(ticket), success))
}

/// While its source is still named, the project returns when it is added, or at the next start.
pub(super) async fn delete(admin: Admin, Path(name): Path<String>) -> Result<Response, Failure> {
    updater(&admin.state)?;
    Ok(admin.start(StatusCode::NO_CONTENT, move |state| {
        state.manager.set_deleted(&name, true);
        match state.manager.engine.indexer().remove(&name, &[]) {
            // OpenGrok's tools delete a project's data first, and then the project.
            Err(Error::NoProject { .. }) => {}
            outcome => outcome?,
        }
        state.manager.refresh();
        Ok(())
    }))
}

pub(super) async fn reload(admin: Admin) -> Result<Json<Value>, Failure> {
    let reloaded = run_blocking(&admin.state, |state| state.manager.reload()).await?;
    Ok(Json(json!({ "needs_restart": reloaded.map_err(Failure::bad_request)? })))
}

pub(super) async fn reload_as_task(admin: Admin) -> Response {
    let reload =
        |state: &ServerState| state.manager.reload().map(drop).map_err(Failure::bad_request);
    admin.start(StatusCode::NO_CONTENT, reload)
}

pub(super) async fn configuration(admin: Admin) -> Response {
    let manager = &admin.state.manager;
    let xml = opengrok::export(&manager.policy().config, &manager.engine.store().location());
    ([(header::CONTENT_TYPE, "application/xml")], xml).into_response()
}

/// The settings that OpenGrok's tools ask for. They take a text as it comes, without quotes.
pub(super) async fn setting(admin: Admin, Path(field): Path<String>) -> Result<Response, Failure> {
    let manager = &admin.state.manager;
    match (&*field, &manager.policy().config.source_root) {
        ("sourceRoot", Some(root)) => Ok(root.display().to_string().into_response()),
        ("dataRoot", _) => Ok(manager.engine.store().location().into_response()),
        ("projectsEnabled", _) => Ok(Json(true).into_response()),
        _ => Err(Failure::bad_request(format!("there is no setting {field:?} here"))),
    }
}

pub(super) async fn refuse_setting(_: Admin) -> Failure {
    let message =
        "settings are kept in the configuration file; change that, and POST /api/v2/admin/reload";
    Failure::new(StatusCode::NOT_IMPLEMENTED, message)
}
