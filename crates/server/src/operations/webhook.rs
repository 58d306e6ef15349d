//! Fetches at once when a forge says that something was pushed.
//!
//! The answer is the same whether or not a project fits, so a sender learns no names.

use axum::body::{Body, Bytes};
use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode};
use serde_json::Value;
use symtrail_engine::index::Origin;
use symtrail_updater::ProjectSpec;

use super::run_blocking;
use crate::{Failure, RequestContext, ServerState};

/// GitHub sends no more.
const MAX_PAYLOAD_BYTES: usize = 25 << 20;

/// Where the payloads of GitHub, GitLab, Gitea and Bitbucket name their repository.
const NAME_FIELDS: [&str; 6] = [
    "/path_with_namespace",
    "/project/path_with_namespace",
    "/repository/clone_url",
    "/repository/full_name",
    "/repository/name",
    "/repository/slug",
];

pub(super) async fn one(
    context: RequestContext,
    Path(project): Path<String>,
    headers: HeaderMap,
    body: Body,
) -> Result<StatusCode, Failure> {
    verified(&context, &headers, body).await?;
    fetch(&context, move |spec| spec.source.name == project).await
}

/// Fetches the repository that the payload names, or all if it names none.
pub(super) async fn any(
    context: RequestContext,
    headers: HeaderMap,
    body: Body,
) -> Result<StatusCode, Failure> {
    let payload = verified(&context, &headers, body).await?;
    let payload: Value = serde_json::from_slice(&payload).unwrap_or_default();
    let written = NAME_FIELDS.iter().filter_map(|field| payload.pointer(field)?.as_str());
    let names: Vec<String> = written.map(comparable).collect();
    let is_meant = move |spec: &ProjectSpec| match &spec.source.origin {
        Origin::Remote(remote) => names.is_empty() || names.contains(&comparable(&remote.name())),
        _ => false,
    };
    // A push to an unknown repository, or an event about a repository itself, may change a listing.
    let is_about_repository = payload["action"].is_string()
        || payload["event_name"].as_str().is_some_and(|event| event.starts_with("project_"));
    let request_listing = {
        let is_meant = is_meant.clone();
        move |state: &ServerState| {
            if is_about_repository || !state.manager.specs().iter().any(is_meant) {
                state.manager.listings.request();
            }
        }
    };
    run_blocking(&context.state, request_listing).await?;
    fetch(&context, is_meant).await
}

/// The letters and digits of a last component. Some forges send only a display name, such as
/// "My Repo" for `my-repo` or `My%20Repo`. If two repositories look alike, both are fetched.
fn comparable(name: &str) -> String {
    let name = name.rsplit('/').next().unwrap_or(name).trim_end_matches(".git");
    let decoded =
        url::form_urlencoded::parse(name.as_bytes()).map(|(start, rest)| format!("{start}{rest}"));
    String::from_iter(decoded).to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect()
}

async fn fetch(
    context: &RequestContext,
    is_meant: impl Fn(&ProjectSpec) -> bool + Send + 'static,
) -> Result<StatusCode, Failure> {
    run_blocking(&context.state, move |state| {
        for spec in state.manager.specs().into_iter().filter(is_meant) {
            state.manager.updater.iter().for_each(|updater| _ = updater.update(&spec.source.name));
        }
        StatusCode::ACCEPTED
    })
    .await
}

/// GitHub, Gitea, Forgejo and Bitbucket sign the payload; GitLab sends the secret itself.
async fn verified(
    context: &RequestContext,
    headers: &HeaderMap,
    body: Body,
) -> Result<Bytes, Failure> {
    let refused = |why: &str| Failure::new(StatusCode::FORBIDDEN, why);
    let secret = context.policy.config.server.webhook_secret.as_ref();
    let secret = secret.ok_or_else(|| refused("server.webhook_secret_file is not set"))?;
    let header = |name: &str| headers.get(name).map(|value| value.as_bytes());
    let signatures = ["x-hub-signature-256", "x-hub-signature"].map(header);
    let signature = signatures.into_iter().find_map(|value| value?.strip_prefix(b"sha256="));
    let knows_secret = header("x-gitlab-token").is_some_and(|sent| secret.is(sent));
    if signature.is_none() && !knows_secret {
        return Err(refused("it has neither X-Hub-Signature-256 nor the right X-Gitlab-Token"));
    }
    let too_large = format!("a payload has at most {MAX_PAYLOAD_BYTES} bytes");
    let payload = axum::body::to_bytes(body, MAX_PAYLOAD_BYTES).await;
    let payload = payload.map_err(|_| Failure::new(StatusCode::PAYLOAD_TOO_LARGE, too_large))?;
    match knows_secret || signature.is_some_and(|signature| secret.signs(&payload, signature)) {
        true => Ok(payload),
        false => Err(refused("the signature does not fit the payload and the secret")),
    }
}
