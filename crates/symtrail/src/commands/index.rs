//! `index` and `remove`.

mod graph;

use std::io::IsTerminal;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use bytesize::ByteSize;
use clap::Args;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use symtrail_engine::Engine;
use symtrail_engine::index::{PROJECTS_PER_SWEEP, Report, Run};
use symtrail_forge::Expansion;
use symtrail_store::Effort;

use super::indexer_flags::IndexerFlags;
use super::sources::Sources;
use crate::context::{Context, Outcome};
use crate::output::{self, Layout};
use crate::plan::Plan;

/// Build or update an index
///
/// Each source becomes a project. A later run reads only what has changed. With --json, it prints a
/// report on each project, with the time and bytes of each stage.
#[derive(Args)]
pub struct Index {
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    indexer: IndexerFlags,
    /// Also store the call graph, which makes callers, call-paths and impact faster; later runs keep it up to date
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    graph: Option<bool>,
}

impl Index {
    pub fn run(mut self, context: &mut Context) -> Result<Outcome> {
        self.indexer.translate(&mut self.sources, context)?;
        let plan = Plan::new(self.sources, &context.options)?;
        let engine = Engine::new(plan.store.clone());
        let Expansion { config, removed, problems } = plan.with_forges(&context.options.config)?;
        problems.iter().for_each(|problem| output::complain(&anyhow::anyhow!("{problem}")));
        let mut sources = plan.sources(&config, &plan.catalogue()?);
        ensure!(
            !sources.is_empty() || !config.forges.is_empty(),
            "the configuration names no source, and the index has no project"
        );
        if let Some(outcome) = self.indexer.adapt(&mut sources, &engine, context)? {
            return Ok(outcome);
        }
        for name in &removed {
            engine.indexer().remove(name, &[])?;
            context.output.note(&format!("{name}: removed, as its forge no longer lists it"))?;
        }
        // A configuration says what a name stands for.
        let run = Run {
            threads: plan.threads(&config),
            may_move: config.path.is_some(),
            ..Run::default()
        };
        let mut outcome = if problems.is_empty() { Outcome::Done } else { Outcome::Failed };
        let mut has_succeeded = false;
        let (mut first_runs, mut indexed) = (Vec::new(), Vec::new());
        for (source, number) in sources.into_iter().zip(1..) {
            let found = source.and_then(|source| {
                source.found_again().with_context(|| format!("{} is kept as it was", source.name))
            });
            match found.and_then(|source| {
                Ok(with_progress(&run, || engine.indexer().index(&source, &run))?)
            }) {
                Ok(report) => {
                    has_succeeded = true;
                    tell(context, &report)?;
                    indexed.push(report.project.clone());
                    first_runs.extend(
                        (report.added == report.files && report.libraries.is_empty())
                            .then_some(report.project),
                    );
                }
                Err(error) => {
                    output::complain(&error);
                    outcome = Outcome::Failed;
                }
            }
            // Each project adds a few small segments, and each later one would have to open them all.
            if has_succeeded && number % PROJECTS_PER_SWEEP == 0 {
                engine
                    .store()
                    .sweep(Effort::Routine)
                    .unwrap_or_else(|error| output::complain(&error.into()));
            }
        }
        // A graph depends on the projects that its project uses, so it comes after all of them.
        graph::update(&engine, &indexed, self.graph)?;
        if context.output.layout != Layout::Json {
            suggest_dependencies(context, &engine, &first_runs)?;
        }
        // Even with nothing new, since a run that was killed may have left its sweep undone.
        if has_succeeded {
            engine.store().sweep(Effort::Routine)?;
        }
        Ok(outcome)
    }
}

/// Names the flag once, after all projects are there, if one lacks many standard headers or modules.
fn suggest_dependencies(context: &mut Context, engine: &Engine, projects: &[String]) -> Result<()> {
    const MANY: usize = 8;
    const MAX_CHECKED: usize = 16;
    for project in projects.iter().take(MAX_CHECKED) {
        let missing = engine.indexer().missing_standard_needs(project)?;
        if missing >= MANY {
            return Ok(context.output.note(&format!(
                "{project} uses {missing} standard headers, modules or packages that are not in the index; `symtrail index --with-dependencies` adds those that are installed here"
            ))?);
        }
    }
    Ok(())
}

pub fn tell(context: &mut Context, report: &Report) -> Result<()> {
    report.warnings.iter().for_each(|warning| output::warn(warning));
    if context.output.layout == Layout::Json {
        return Ok(context.output.json(report)?);
    }
    let Report { project, files, bytes, seconds, .. } = report;
    let mut line =
        format!("{project}: {} files, {}", HumanCount(*files), ByteSize(*bytes).display().si());
    if report.revisions > 1 {
        line += &format!(", {} revisions", report.revisions);
    }
    if !report.libraries.is_empty() {
        line += &format!(", with {}", report.libraries.join(", "));
    }
    if report.commits > 0 {
        line += &format!(", {} new commits", HumanCount(report.commits));
    }
    line += &match report.changed {
        true if report.shared > 0 => format!(
            "; {} new, {} of them shared with other projects, in {seconds:.1} s",
            HumanCount(report.added),
            HumanCount(report.shared)
        ),
        true => format!("; {} new, in {seconds:.1} s", HumanCount(report.added)),
        false => "; up to date".to_owned(),
    };
    if report.left_out + report.incomplete > 0 {
        let (left_out, incomplete) = (HumanCount(report.left_out), HumanCount(report.incomplete));
        line += &format!(
            "; {left_out} left out, {incomplete} analysed in part (`symtrail status` says why)"
        );
    }
    Ok(context.output.note(&line)?)
}

/// Shows a run's progress on stderr, if that is a terminal.
pub fn with_progress<T>(run: &Run, work: impl FnOnce() -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    let (working, ended) = mpsc::channel::<()>();
    let show = move || {
        let style = |template| ProgressStyle::with_template(template).expect("it is a constant");
        let counted = style("{msg} {wide_bar} {human_pos}/{human_len} {elapsed}");
        let (uncounted, bar) = (style("{spinner} {msg} {elapsed}"), ProgressBar::no_length());
        while ended.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
            let stage = run.progress.stage();
            bar.set_style(if stage.total > 0 { counted.clone() } else { uncounted.clone() });
            bar.set_length(stage.total);
            bar.set_position(stage.done);
            bar.set_message(format!("{}: {}", stage.project, stage.activity));
            bar.tick();
        }
        bar.finish_and_clear();
    };
    std::thread::scope(|scope| {
        scope.spawn(show);
        let _working = working;
        work()
    })
}

/// Remove a project, or with --rev some of its revisions, and free the space
#[derive(Args)]
pub struct Remove {
    #[arg(value_name = "PROJECT")]
    name: String,
}

impl Remove {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        Engine::new(context.store()?).indexer().remove(&self.name, &context.options.revisions)?;
        Ok(Outcome::Done)
    }
}
