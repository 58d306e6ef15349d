//! Whoever answers a command's questions.

use anyhow::Result;
use symtrail_engine::{Question, Sink, Summary, View};

pub enum Backend {
    Local(View),
}

impl Backend {
    pub fn ask<Q: Question>(&self, question: &Q, sink: Sink<Q::Item>) -> Result<Summary> {
        match self {
            Backend::Local(view) => Ok(view.ask(question, sink)?),
        }
    }

    /// The bytes that a local index takes.
    pub fn size(&self) -> Result<Option<u64>> {
        match self {
            Backend::Local(view) => Ok(Some(view.index_size()?)),
        }
    }

    pub fn collect<Q: Question>(&self, question: &Q) -> Result<(Vec<Q::Item>, Summary)> {
        let mut items = Vec::new();
        let summary = self.ask(question, &mut |item| {
            items.push(item);
            std::ops::ControlFlow::Continue(())
        })?;
        Ok((items, summary))
    }
}
