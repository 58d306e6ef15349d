//! One request's way to the engine.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::request::Parts;
use symtrail_engine::index::Stage;
use symtrail_engine::{Access, Budget, Scope, View};

use crate::{Failure, Frame, Site};

#[derive(Clone)]
pub struct Visit {
    /// What every link starts with: empty, or such as `/source`.
    pub base: String,
    frame: Arc<Frame>,
    access: Access,
}

impl<S: Sync> FromRequestParts<S> for Visit {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Visit, Failure> {
        let frame: &Arc<Frame> = parts.extensions.get().expect("every route stands in the frame");
        Ok(Visit { base: frame.base.clone(), frame: frame.clone(), access: Access::Everything })
    }
}

/// A handler's future is dropped when its client leaves.
struct CancelOnDrop(Budget);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Visit {
    pub fn site(&self) -> Arc<Site> {
        self.frame.site.read().clone()
    }

    /// The progress of the run that is indexing a project of this user's, if one is.
    pub fn indexing(&self) -> Option<Stage> {
        let stage = self.frame.indexing.read().as_ref()?.progress.stage();
        self.access.allows(&stage.project).then_some(stage)
    }

    /// Works on a thread of its own. Before there is an index, the view has no projects.
    pub async fn run<T: Send + 'static>(
        &self,
        scope: Scope,
        work: impl FnOnce(&View) -> symtrail_engine::Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        self.run_within(self.site().limits.query_time, scope, work).await
    }

    pub async fn run_within<T: Send + 'static>(
        &self,
        time: Duration,
        scope: Scope,
        work: impl FnOnce(&View) -> symtrail_engine::Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let (engine, access, budget) =
            (self.frame.engine.clone(), self.access.clone(), Budget::within(time));
        let _cancel = CancelOnDrop(budget.clone());
        let work = move || {
            let view = engine.view_even_if_missing(&scope, access, budget)?;
            let result = work(&view)?;
            view.check().map(|()| result)
        };
        let failed = |_| {
            Failure::new(StatusCode::INTERNAL_SERVER_ERROR, "the server failed; its log says where")
        };
        Ok(tokio::task::spawn_blocking(work).await.map_err(failed)??)
    }
}
