//! Whoever answers a command's questions, with the scope and the deadline that its options give.

use anyhow::Result;
use symtrail_engine::{Budget, Question, Scope, Sink, Summary};

pub struct Backend {
    pub client: symtrail_client::Backend,
    pub scope: Scope,
    pub budget: Budget,
}

impl Backend {
    pub fn ask<Q: Question>(&self, question: &Q, sink: Sink<Q::Item>) -> Result<Summary> {
        Ok(self.client.ask(&self.scope, &self.budget, question, sink)?)
    }

    pub fn collect<Q: Question>(&self, question: &Q) -> Result<(Vec<Q::Item>, Summary)> {
        Ok(self.client.collect(&self.scope, &self.budget, question)?)
    }
}
