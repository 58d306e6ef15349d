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
use crate::{Failure, RequestContext};

/// GitHub sends no more.
const MAX_PAYLOAD_BYTES: usize = 25 << 20;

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
    let places = ["/project/path_with_namespace", "/repository/name"];
    let path = places.iter().find_map(|place| payload.pointer(place)?.as_str());
    let name = path.and_then(|path| path.rsplit('/').next()).map(str::to_owned);
    let is_meant = move |spec: &ProjectSpec| match &spec.source.origin {
        Origin::Remote(remote) => name.iter().all(|name| remote.name().eq_ignore_ascii_case(name)),
        _ => false,
    };
    fetch(&context, is_meant).await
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
