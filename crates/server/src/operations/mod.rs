//! The routes for those who run the server, and for their tools.

mod groups;
mod health;
mod messages;
mod metrics;
mod projects;
mod tasks;
mod updates;
mod webhook;

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
pub use messages::Messages;
pub use metrics::Requests;
pub use tasks::Tasks;
pub use updates::{UpdateState, UpdateStatus};

use crate::{Failure, RequestContext, Routes, ServerState};

pub fn router() -> Routes {
    Routes::default()
        .get("/healthz", health::alive)
        .get("/readyz", health::ready)
        .get("/metrics", metrics::show)
        .get("/metrics/prometheus", metrics::show)
        .get("/status.jsp", updates::status_page)
        .get("/api/v2/updates", updates::list)
        .post("/webhook", webhook::any)
        .post("/webhook/{project}", webhook::one)
        .get("/api/v2/admin/status", health::status)
        .post("/api/v2/admin/reload", projects::reload)
        .post("/api/v1/configuration/authorization/reload", projects::reload_as_task)
        .get("/api/v1/configuration", projects::configuration)
        .get("/api/v1/configuration/{field}", projects::setting)
        .on(Method::PUT, "/api/v1/configuration", projects::refuse_setting)
        .on(Method::PUT, "/api/v1/configuration/{field}", projects::refuse_setting)
        .on(Method::PUT, "/api/v1/projects/{project}/property/{field}", projects::refuse_setting)
        .post("/api/v1/projects", projects::add)
        .on(Method::PUT, "/api/v1/projects/{project}/indexed", projects::update)
        .on(Method::DELETE, "/api/v1/projects/{project}", projects::delete)
        .on(Method::DELETE, "/api/v1/projects/{project}/data", projects::delete)
        .on(Method::DELETE, "/api/v1/projects/{project}/historycache", projects::update)
        .on(Method::DELETE, "/api/v1/projects/{project}/annotationcache", projects::update)
        .get("/api/v1/status/{id}", tasks::show)
        .on(Method::DELETE, "/api/v1/status/{id}", tasks::forget)
        .get("/api/v1/messages", messages::list)
        .post("/api/v1/messages", messages::add)
        .on(Method::DELETE, "/api/v1/messages", messages::delete)
        .get("/api/v1/groups", groups::list)
        .get("/api/v1/groups/{group}/allprojects", groups::members)
        .get("/api/v1/groups/{group}/pattern", groups::pattern)
        .post("/api/v1/groups/{group}/match", groups::matches)
}

/// A request with an administrator's token, which no address and no proxy can stand in for.
struct Admin {
    state: Arc<ServerState>,
    /// The server's URL as the client knows it, with the base path.
    url: String,
}

impl<S: Sync> FromRequestParts<S> for Admin {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Admin, Failure> {
        let Ok(context) = RequestContext::from_request_parts(parts, state).await;
        if !context.user.is_admin {
            let is_known = context.user.name.is_some();
            let status = if is_known { StatusCode::FORBIDDEN } else { StatusCode::UNAUTHORIZED };
            return Err(Failure::new(status, "this needs a token from `symtrail token --admin`"));
        }
        let is_secure = context.policy.config.server.tls.is_some()
            || parts.headers.get("x-forwarded-proto").is_some_and(|it| it == "https");
        let scheme = if is_secure { "https" } else { "http" };
        let host = parts.headers.get(header::HOST).and_then(|host| host.to_str().ok());
        let origin = host.map(|host| format!("{scheme}://{host}")).unwrap_or_default();
        Ok(Admin { url: origin + &context.base, state: context.state })
    }
}

/// Runs blocking work that is not a query, and so needs no permit.
async fn run_blocking<T: Send + 'static>(
    state: &Arc<ServerState>,
    work: impl FnOnce(&ServerState) -> T + Send + 'static,
) -> Result<T, Failure> {
    let state = state.clone();
    Ok(tokio::task::spawn_blocking(move || work(&state)).await?)
}
