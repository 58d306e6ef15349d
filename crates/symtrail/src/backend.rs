//! Whoever answers a command's questions, with the scope and the deadline that its options give.

use anyhow::Result;
use itertools::Itertools;
use symtrail_engine::index::{Run, has_changed_on_disk, outdated};
use symtrail_engine::status::Projects;
use symtrail_engine::{Access, Budget, Engine, Question, Scope, Sink, Summary, View};

use crate::commands::index::with_progress;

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

    /// Analyses again what an earlier release has left in a local index. A question would do so by
    /// itself, but with no sign of progress.
    pub fn upgrade_index(&self) -> Result<()> {
        let symtrail_client::Backend::Local(engine) = &self.client else { return Ok(()) };
        let reader = engine.store().read()?;
        engine.indexer().refuse_newer(reader.catalogue())?;
        if outdated(reader.catalogue()).next().is_some() {
            crate::output::warn(
                "an earlier release made this index, so it is analysed again first",
            );
            let run = Run::default();
            with_progress(&run, || engine.indexer().upgrade(&run))?;
        }
        Ok(())
    }

    /// Returns the name of the project in scope, if there is exactly one.
    pub fn only_project(&self) -> Result<Option<String>> {
        Ok(match self.local_view()? {
            Some((_, view)) => view.projects_in_scope().exactly_one().ok().map(str::to_owned),
            None => {
                self.collect(&Projects {})?.0.into_iter().exactly_one().ok().map(|it| it.project)
            }
        })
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
