//! Background tasks. Their requests get 202, with a URL at which the outcome can be polled.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use symtrail_updater::Ticket;

use super::Admin;
use crate::{Failure, ServerState};

/// Clients need not discard their records, so the oldest are dropped.
const MAX_TASKS: usize = 4096;

#[derive(Clone)]
pub enum Task {
    Update(Ticket),
    Other(Arc<OnceLock<Result<(), Failure>>>),
}

/// Each with its id, and the status that says it has succeeded.
#[derive(Default)]
pub struct Tasks(Mutex<VecDeque<(String, Task, StatusCode)>>);

impl Admin {
    pub(super) fn accept(&self, task: Task, success: StatusCode) -> Response {
        let id = uuid::Uuid::new_v4().to_string();
        let location = format!("{}/api/v1/status/{id}", self.url);
        let mut tasks = self.state.tasks.0.lock();
        tasks.truncate(MAX_TASKS - 1);
        tasks.push_front((id, task, success));
        (StatusCode::ACCEPTED, [(header::LOCATION, location)]).into_response()
    }

    pub(super) fn start(
        &self,
        success: StatusCode,
        work: impl FnOnce(&ServerState) -> Result<(), Failure> + Send + 'static,
    ) -> Response {
        let (state, outcome) = (self.state.clone(), Arc::new(OnceLock::new()));
        let response = self.accept(Task::Other(outcome.clone()), success);
        tokio::spawn(async move { outcome.set(super::run_blocking(&state, work).await.flatten()) });
        response
    }
}

pub(super) async fn show(admin: Admin, Path(id): Path<String>) -> Result<StatusCode, Failure> {
    let known = admin.state.tasks.0.lock().iter().find(|(own, ..)| *own == id).cloned();
    let (_, task, success) = known.ok_or_else(|| Failure::not_found("there is no such task"))?;
    let failed = |error| Failure::new(StatusCode::INTERNAL_SERVER_ERROR, error);
    let outcome = match task {
        Task::Update(ticket) => {
            let updater = admin.state.manager.updater.as_ref();
            updater.and_then(|updater| updater.outcome(&ticket)).map(|it| it.map_err(failed))
        }
        Task::Other(outcome) => outcome.get().cloned(),
    };
    outcome.map_or(Ok(StatusCode::ACCEPTED), |outcome| outcome.map(|()| success))
}

pub(super) async fn forget(admin: Admin, Path(id): Path<String>) -> StatusCode {
    admin.state.tasks.0.lock().retain(|(own, ..)| *own != id);
    StatusCode::OK
}
