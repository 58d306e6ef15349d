//! The part of `index` that keeps the stored call graph.

use std::io::IsTerminal;
use std::ops::ControlFlow;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use symtrail_engine::navigate::stored_graph;
use symtrail_engine::{Access, Budget, Engine, Scope};

/// With no flag, a project that has a graph keeps it up to date.
pub fn update(engine: &Engine, projects: &[String], flag: Option<bool>) -> Result<()> {
    if projects.is_empty() {
        return Ok(());
    }
    let reader = engine.store().read()?;
    let has_graph = |project: &String| {
        let stored = reader.catalogue().projects.get(project);
        stored.is_some_and(|it| it.attachments.contains_key(stored_graph::ATTACHMENT))
    };
    let have_graphs: Vec<bool> = projects.iter().map(has_graph).collect();
    drop(reader);
    for (project, has_graph) in projects.iter().zip(have_graphs) {
        if flag.unwrap_or(has_graph) {
            build(engine, project)?;
        } else if has_graph {
            stored_graph::remove(&**engine.store(), project)?;
        }
    }
    Ok(())
}

fn build(engine: &Engine, project: &str) -> Result<()> {
    let store = &**engine.store();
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
