//! Groups of projects, as OpenGrok's API gives them.

use axum::Json;
use axum::extract::Path;
use axum::http::StatusCode;
use symtrail_config::Group;

use super::Admin;
use crate::{Failure, RequestContext};

fn unknown(name: &str) -> Failure {
    Failure::not_found(format!("there is no group {name:?}"))
}

pub(super) async fn list(context: RequestContext) -> Json<Vec<String>> {
    Json(context.site().groups.iter().map(|group| group.name.clone()).collect())
}

pub(super) async fn members(
    context: RequestContext,
    Path(name): Path<String>,
) -> Result<Json<Vec<String>>, Failure> {
    let site = context.site();
    let group = site.groups.iter().find(|group| group.name == name);
    Ok(Json(group.ok_or_else(|| unknown(&name))?.projects.clone()))
}

/// A pattern may name hidden projects, so it is for administrators.
fn configured(admin: &Admin, name: &str) -> Result<Group, Failure> {
    let policy = admin.state.manager.policy();
    let group = policy.config.groups.iter().find(|(own, _)| *own == name);
    group.map(|(_, group)| group.clone()).ok_or_else(|| unknown(name))
}

pub(super) async fn pattern(admin: Admin, Path(name): Path<String>) -> Result<String, Failure> {
    Ok(configured(&admin, &name)?.pattern())
}

pub(super) async fn matches(
    admin: Admin,
    Path(name): Path<String>,
    project: String,
) -> Result<StatusCode, Failure> {
    let is_member = configured(&admin, &name)?.names(project.trim());
    Ok(if is_member { StatusCode::OK } else { StatusCode::NO_CONTENT })
}
