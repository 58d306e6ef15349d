//! Whoever answers the questions of one call.

use symtrail_client::{Backend, Result};
use symtrail_engine::{Budget, Question, Scope, Summary, View};

pub enum QueryClient<'a> {
    /// Within a server, where a view carries the user's access.
    View(&'a View),
    Backend(&'a Backend, Scope, Budget),
}

impl QueryClient<'_> {
    pub fn collect<Q: Question>(&self, question: &Q) -> Result<(Vec<Q::Item>, Summary)> {
        match self {
            QueryClient::View(view) => Ok(view.collect(question)?),
            QueryClient::Backend(backend, scope, budget) => {
                backend.collect(scope, budget, question)
            }
        }
    }
}
