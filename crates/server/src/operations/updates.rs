//! Tells users which of their projects are not up to date, and why.

use axum::Json;
use serde::{Deserialize, Serialize};
use symtrail_updater::Status;

use super::run_blocking;
use crate::{Failure, RequestContext, Site};

/// The later ones matter more to a reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum UpdateState {
    /// Its first run has not started.
    Waiting,
    Running,
    /// Its last update failed, so an older state is served.
    Stale,
    /// It has never been indexed, and its last attempt failed.
    Failed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UpdateStatus {
    pub project: String,
    pub state: UpdateState,
    /// The error, or what a running update is doing.
    pub reason: Option<String>,
}

impl UpdateState {
    pub fn name(self) -> &'static str {
        match self {
            UpdateState::Waiting => "waiting",
            UpdateState::Running => "running",
            UpdateState::Stale => "stale",
            UpdateState::Failed => "failed",
        }
    }
}

impl Site {
    /// The user's projects that are not up to date. `is_indexed` says whether the index has one.
    pub fn updates(&self, is_indexed: impl Fn(&str) -> bool) -> Vec<UpdateStatus> {
        let describe = |Status { project, stage, error, .. }: &Status| {
            let (state, reason) = match (error, stage, is_indexed(project)) {
                (Some(error), _, true) => (UpdateState::Stale, Some(error.clone())),
                (Some(error), _, false) => (UpdateState::Failed, Some(error.clone())),
                (None, Some(stage), _) => (UpdateState::Running, Some(stage.activity.to_string())),
                (None, None, false) => (UpdateState::Waiting, None),
                (None, None, true) => return None,
            };
            Some(UpdateStatus { project: project.clone(), state, reason })
        };
        self.statuses.iter().filter_map(describe).collect()
    }
}

pub(super) async fn list(context: RequestContext) -> Result<Json<Vec<UpdateStatus>>, Failure> {
    let catalogue = run_blocking(&context.state, |state| state.manager.catalogue()).await?;
    let catalogue = catalogue.map_err(|_| Failure::busy("the index cannot be read"))?;
    Ok(Json(context.site().updates(|name| catalogue.projects.contains_key(name))))
}

/// Monitors of OpenGrok ask for this page, and look only at its status.
pub(super) async fn status_page(context: RequestContext) -> Result<String, Failure> {
    let Json(updates) = list(context).await?;
    let line = |it: &UpdateStatus| format!("{}: {}\n", it.project, it.state.name());
    let heading = format!("symtrail {} is running.\n", env!("CARGO_PKG_VERSION"));
    Ok(heading + &String::from_iter(updates.iter().map(line)))
}
