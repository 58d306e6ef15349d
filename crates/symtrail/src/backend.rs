//! Whoever answers a command's questions, with the scope and the deadline that its options give.

use anyhow::Result;
use itertools::Itertools;
use symtrail_engine::index::has_changed_on_disk;
use symtrail_engine::{Access, Budget, Engine, Question, Scope, Sink, Summary, View};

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

    /// Returns the index's snapshots in scope, unless a server answers.
    pub fn local_view(&self) -> Result<Option<(&Engine, View)>> {
        let symtrail_client::Backend::Local(engine) = &self.client else { return Ok(None) };
        Ok(Some((engine, engine.view(&self.scope, Access::Everything, Budget::default())?)))
    }

    /// Returns a warning if any of some files, each given by its project and path, is no longer on
    /// disk as it is in the index.
    pub fn warning_of_changes(&self, files: &[(String, String)]) -> Result<Option<String>> {
        let Some((_, view)) = self.local_view()? else { return Ok(None) };
        let mut changed = Vec::new();
        for (project, path) in files.iter().unique() {
            if let Some(snapshot) = view.snapshot_of(project)
                && has_changed_on_disk(snapshot, path)?
            {
                changed.push(path);
            }
        }
        let subject = match &changed[..] {
            [] => return Ok(None),
            [only] => format!("{only} has"),
            [first, rest @ ..] => format!("{first} and {} more have", rest.len()),
        };
        Ok(Some(format!(
            "{subject} changed on disk since the index was updated; run `symtrail index`"
        )))
    }
}
