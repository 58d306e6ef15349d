//! Runs the queries of one request, with its user's access and the server's limits.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use symtrail_config::User;
use symtrail_engine::index::Stage;
use symtrail_engine::{Access, Budget, Scope, View};
use symtrail_updater::Status;
use tokio::time::{Instant, timeout_at};

use crate::policy::Policy;
use crate::query_limiter::{Client, STARTING_TIME};
use crate::{Account, Banner, Failure, ServerState, Site};

/// An update of fewer files than this is over before anyone has read about it.
const MIN_FILES_FOR_BANNER: u64 = 1000;

#[derive(Clone)]
pub struct RequestContext {
    /// What every link starts with: empty, or such as `/source`.
    pub base: String,
    pub(crate) state: Arc<ServerState>,
    pub(crate) policy: Arc<Policy>,
    pub(crate) user: User,
    pub(crate) access: Access,
    account: Account,
    client: Client,
}

impl<S: Sync> FromRequestParts<S> for RequestContext {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<RequestContext, Infallible> {
        Ok(parts
            .extensions
            .get::<RequestContext>()
            .expect("the middleware runs before every route")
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
        state: Arc<ServerState>,
        policy: Arc<Policy>,
        user: User,
        account: Account,
        client: Client,
    ) -> RequestContext {
        let access = policy.access_of(&user);
        RequestContext { base: state.base.clone(), state, policy, user, access, account, client }
    }

    /// It tells nothing of the projects that the user may not see.
    pub fn site(&self) -> Arc<Site> {
        let mut site = self.policy.site(&self.access, &self.state.messages.banners());
        let statuses = self.visible(self.state.manager.noteworthy_statuses());
        site.banners.extend(statuses.iter().filter_map(|Status { project, error, .. }| {
            let text = format!(
                "{project} may be out of date, as its last update failed: {}",
                error.as_ref()?
            );
            Some(Banner { text, level: "warning".into(), projects: vec![project.clone()] })
        }));
        Arc::new(Site { account: self.account.clone(), statuses, ..site })
    }

    /// The progress of a long run on a project of this user's, if there is one.
    pub fn indexing(&self) -> Option<Stage> {
        self.visible(self.state.manager.noteworthy_statuses()).into_iter().find_map(
            |Status { project, stage, checked_at, .. }| {
                let stage =
                    stage.filter(|it| checked_at.is_none() || it.total >= MIN_FILES_FOR_BANNER)?;
                Some(Stage { project, ..stage })
            },
        )
    }

    pub(crate) fn statuses(&self) -> Vec<Status> {
        self.visible(self.state.manager.statuses())
    }

    fn visible(&self, mut statuses: Vec<Status>) -> Vec<Status> {
        statuses.retain(|status| self.access.allows(&status.project));
        statuses
    }

    /// Waits for a permit, and works on a thread of its own. Before there is an index, the view has
    /// no projects.
    pub async fn run<T: Send + 'static>(
        &self,
        scope: Scope,
        work: impl FnOnce(&View) -> symtrail_engine::Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let checked = |view: &View| work(view).and_then(|result| view.check().map(|()| result));
        self.run_within(self.policy.config.limits.query_time, scope, checked).await
    }

    /// The same for work that passes on the summaries of its questions. If the deadline stops a
    /// resolver, that is then no error, since the summary says that the answer is cut.
    pub async fn run_within<T: Send + 'static>(
        &self,
        time: Duration,
        scope: Scope,
        work: impl FnOnce(&View) -> symtrail_engine::Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let limiter = &self.policy.limiter;
        let permit = limiter.take(&self.client).await?;
        let starting = limiter.starting_permit().await;
        let (engine, access, budget) =
            (self.state.manager.engine.clone(), self.access.clone(), Budget::within(time));
        let _cancel = CancelOnDrop(budget.clone());
        let mut task = tokio::task::spawn_blocking(move || {
            // The permit is held as long as the work runs, even if nobody waits for it any more.
            let _permit = permit;
            work(&engine.view_even_if_missing(&scope, access, budget)?)
        });
        let costly_at = Instant::now() + limiter.limits.costly_time;
        let mut ended = timeout_at(costly_at.min(Instant::now() + STARTING_TIME), &mut task).await;
        drop(starting);
        if ended.is_err() {
            ended = timeout_at(costly_at, &mut task).await;
        }
        let outcome = match ended {
            Ok(outcome) => outcome,
            Err(_) => {
                let _costly_permit = limiter.costly_permit()?;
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
