//! The part of `index` that keeps the stored call graph.

use std::io::IsTerminal;
use std::ops::ControlFlow;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use symtrail_engine::navigate::stored_graph;
use symtrail_engine::{Access, Budget, Engine, Scope};

/// With no flag, a project that has a graph keeps it up to date.
pub fn update(engine: &Engine, project: &str, flag: Option<bool>) -> Result<()> {
    let store = &**engine.store();
    let has_graph = store
        .read()?
        .catalogue()
        .projects
        .get(project)
        .is_some_and(|it| it.attachments.contains_key(stored_graph::ATTACHMENT));
    if !flag.unwrap_or(has_graph) {
        has_graph.then(|| stored_graph::remove(store, project)).transpose()?;
        return Ok(());
    }
    let bar = if std::io::stderr().is_terminal() {
        ProgressBar::new_spinner()
    } else {
        ProgressBar::hidden()
    };
    bar.set_style(ProgressStyle::with_template("{msg}")?);
    let open = || engine.view(&Scope::of(project, None), Access::Everything, Budget::default());
    let outcome = stored_graph::update(store, open, false, |left| {
        bar.set_message(format!("{project}: storing the call graph, {left} files left"));
        ControlFlow::Continue(())
    });
    bar.finish_and_clear();
    Ok(outcome?)
}
