//! One request's way to the engine.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use symtrail_config::User;
use symtrail_engine::index::Stage;
use symtrail_engine::{Access, Budget, Scope, View};
use symtrail_updater::Status;

use crate::policy::Policy;
use crate::query_limiter::Client;
use crate::{Failure, Frame, Site};

/// An update of fewer files than this is over before anyone has read about it.
const NOTABLE_UPDATE: u64 = 1000;

#[derive(Clone)]
pub struct RequestContext {
    /// What every link starts with: empty, or such as `/source`.
    pub base: String,
    pub(crate) frame: Arc<Frame>,
    pub(crate) policy: Arc<Policy>,
    pub(crate) user: User,
    pub(crate) access: Access,
    client: Client,
}

impl<S: Sync> FromRequestParts<S> for RequestContext {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<RequestContext, Infallible> {
        Ok(parts
            .extensions
            .get::<RequestContext>()
            .expect("every route stands in the frame")
            .clone())
    }
}

/// A handler's future is dropped when its client leaves.
struct CancelOnDrop(Budget);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl RequestContext {
    pub(crate) fn new(
        frame: Arc<Frame>,
        policy: Arc<Policy>,
        user: User,
        client: Client,
    ) -> RequestContext {
        let access = policy.access_of(&user);
        RequestContext { base: frame.base.clone(), frame, policy, user, access, client }
    }

    /// It tells nothing of the projects that the user may not see.
    pub fn site(&self) -> Arc<Site> {
        Arc::new(self.policy.site(&self.access, &self.frame.messages.banners()))
    }

    /// The progress of a long run on a project of this user's, if there is one.
    pub fn indexing(&self) -> Option<Stage> {
        self.statuses().into_iter().find_map(|Status { project, stage, checked_at, .. }| {
            let stage = stage.filter(|it| checked_at.is_none() || it.total >= NOTABLE_UPDATE)?;
            Some(Stage { project, ..stage })
        })
    }

    pub(crate) fn statuses(&self) -> Vec<Status> {
        let mut statuses = self.frame.manager.statuses();
        statuses.retain(|status| self.access.allows(&status.project));
        statuses
    }

    /// Waits for a turn, and works on a thread of its own. Before there is an index, the view has
    /// no projects.
    pub async fn run<T: Send + 'static>(
        &self,
        scope: Scope,
        work: impl FnOnce(&View) -> symtrail_engine::Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        self.run_within(self.policy.config.limits.query_time, scope, work).await
    }

    pub async fn run_within<T: Send + 'static>(
        &self,
        time: Duration,
        scope: Scope,
        work: impl FnOnce(&View) -> symtrail_engine::Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let turns = &self.policy.turns;
        let turn = turns.take(&self.client).await?;
        let (engine, access, budget) =
            (self.frame.manager.engine.clone(), self.access.clone(), Budget::within(time));
        let _cancel = CancelOnDrop(budget.clone());
        let mut task = tokio::task::spawn_blocking(move || {
            // The turn lasts as long as the work does, even if nobody waits for it any more.
            let _turn = turn;
            let view = engine.view_even_if_missing(&scope, access, budget)?;
            let result = work(&view)?;
            view.check().map(|()| result)
        });
        let outcome = match tokio::time::timeout(turns.limits.costly_time, &mut task).await {
            Ok(outcome) => outcome,
            Err(_) => {
                let _right = turns.prolong()?;
                task.await
            }
        };
        let log = |error: &symtrail_engine::Error| {
            if matches!(error, symtrail_engine::Error::Store(_)) {
                tracing::error!("{error}");
            }
        };
        Ok(outcome?.inspect_err(log)?)
    }
}
