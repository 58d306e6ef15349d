//! Says whether the server is alive, whether it is ready, and how its projects are doing.

use axum::Json;
use serde_json::{Value, json};
use symtrail_updater::Status;

use super::{Admin, run_blocking};
use crate::{Failure, RequestContext, ServerState};

pub(super) async fn alive() -> &'static str {
    "ok\n"
}

/// Ready means that the index can be read, and that no project is still waiting for its first run.
/// One whose source is broken does not take the others out of service.
pub(super) async fn ready(context: RequestContext) -> Result<&'static str, Failure> {
    let is_listing = run_blocking(&context.state, |state| state.manager.is_listing()).await?;
    // In this order, so that a run that ends in between counts as ended.
    let statuses = context.state.manager.noteworthy_statuses();
    let catalogue = run_blocking(&context.state, |state| state.manager.catalogue()).await?;
    let catalogue = catalogue.map_err(|_| Failure::busy("the index cannot be read"))?;
    let is_missing =
        |it: &Status| !catalogue.projects.contains_key(&it.project) && it.failures == 0;
    let refusal = context.state.manager.engine.indexer().refuse_newer(&catalogue);
    refusal.map_err(|_| Failure::busy("a later release has written to the index"))?;
    match is_listing || statuses.iter().any(is_missing) {
        true => Err(Failure::busy("the index is being built")),
        false => Ok("ok\n"),
    }
}

pub(super) fn index_bytes(state: &ServerState) -> Option<u64> {
    state.manager.engine.store().read().and_then(|reader| reader.size()).ok()
}

pub(super) async fn status(admin: Admin) -> Result<Json<Value>, Failure> {
    Ok(Json(json!({
        "version": env!("CARGO_PKG_VERSION"),
        "index_bytes": run_blocking(&admin.state, index_bytes).await?,
        "forge_problems": run_blocking(&admin.state, |state| state.manager.forge_problems()).await?,
        "projects": admin.state.manager.statuses(),
    })))
}
