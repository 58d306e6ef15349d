//! Whoever answers the questions of one call.

use symtrail_client::{Backend, Result};
use symtrail_engine::{Budget, Question, Scope, Summary, View};

pub enum Asker<'a> {
    /// Within a server, where a view carries the user's access.
    View(&'a View),
    Backend(&'a Backend, Scope, Budget),
}

impl Asker<'_> {
    pub fn collect<Q: Question>(&self, question: &Q) -> Result<(Vec<Q::Item>, Summary)> {
        match self {
            Asker::View(view) => Ok(view.collect(question)?),
            Asker::Backend(backend, scope, budget) => backend.collect(scope, budget, question),
        }
    }
}
