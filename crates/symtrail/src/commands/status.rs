//! `status`.

use std::num::NonZeroUsize;

use anyhow::Result;
use bytesize::ByteSize;
use clap::Args;
use indicatif::HumanCount;
use serde::Serialize;
use symtrail_engine::navigate::{Dependencies, Dependency, Direction};
use symtrail_engine::status::{LeftOut, ProjectStatus, Projects};
use symtrail_server::UpdateStatus;

use crate::context::{Context, Outcome};
use crate::output::styles::{FAINT, GUESS, PATH, PLAIN, TITLE};
use crate::output::{Layout, Output};

const PROJECTS_PER_PAGE: usize = 100;

/// Show the projects and revisions of an index, what each uses, and every file left out, with the reason
#[derive(Args)]
pub struct Status {
    /// Show only the projects whose names contain this text, in any letter case
    filter: Option<String>,
    /// Show only this page of 100 projects [default: the first on a terminal, else all]
    #[arg(long, value_name = "N")]
    page: Option<NonZeroUsize>,
    /// List only what each project uses and what uses it, which --json otherwise leaves out
    #[arg(long)]
    dependencies: bool,
}

impl Status {
    /// Narrows the command to one page of the projects that fit. Returns false if that is empty.
    fn choose_projects(&self, context: &mut Context) -> Result<bool> {
        let is_narrowed = self.filter.is_some() || self.page.is_some();
        if !is_narrowed && context.output.layout != Layout::Terminal {
            return Ok(true);
        }
        let (all, _) =
            context.client()?.collect(&context.scope()?, &Default::default(), &Projects {})?;
        let wanted = self.filter.as_deref().unwrap_or_default().to_lowercase();
        let mut names: Vec<String> = all.into_iter().map(|status| status.project).collect();
        names.retain(|name| name.to_lowercase().contains(&wanted));
        let (count, pages) = (names.len(), names.len().div_ceil(PROJECTS_PER_PAGE));
        let first = (context.output.layout == Layout::Terminal && pages > 1).then_some(1);
        if let Some(page) = self.page.map(usize::from).or(first) {
            names = names.chunks(PROJECTS_PER_PAGE).nth(page - 1).unwrap_or_default().to_vec();
            context.output.note(&format!("Page {page} of {pages}, with {count} projects in all; --page or a filter gives others"))?;
        } else if !is_narrowed {
            return Ok(true);
        }
        context.options.projects = names;
        Ok(!context.options.projects.is_empty())
    }

    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        if !self.choose_projects(context)? {
            context.output.note("No project fits.")?;
            return Ok(Outcome::NothingFound);
        }
        if self.dependencies {
            return context.answer(&Dependencies { page: context.page() }, dependency);
        }
        if context.output.layout != Layout::Json && context.options.server.is_none() {
            let store = context.store()?;
            let (location, size) =
                (store.location(), ByteSize(store.read()?.size()?).display().si());
            context.output.line(PLAIN, &format!("Index {location}, {size}"))?;
        }
        show_projects(context)?;
        show_updates(context)?;
        // Programs that read the records of `--json` know only projects and omissions.
        if context.output.layout != Layout::Json {
            context.answer(&Dependencies { page: context.page() }, dependency)?;
        }
        context.answer(&LeftOut { page: context.page() }, |output, omission| {
            if output.layout == Layout::Terminal {
                output.heading(0, TITLE, "Left out, or analysed in part")?;
            }
            output.put(PATH, &output.label(&omission.project, &omission.path))?;
            let verdict = if omission.indexed { "analysed in part:" } else { "left out, because" };
            output.line(PLAIN, &format!(": {verdict} {}", omission.reason))
        })?;
        Ok(Outcome::Done)
    }
}

/// Shows each project, and compares those whose directories are on this machine with the index.
fn show_projects(context: &mut Context) -> Result<()> {
    #[derive(Serialize)]
    struct Record<'a> {
        #[serde(flatten)]
        status: &'a ProjectStatus,
        /// How many files an update would add, change or remove, if that is known.
        changed_files: Option<u64>,
    }
    let backend = context.backend()?;
    let ((statuses, _), local) = (backend.collect(&Projects {})?, backend.local_view()?);
    for status in &statuses {
        let found = local
            .as_ref()
            .and_then(|(engine, view)| Some((engine, view.snapshot_of(&status.project)?)));
        let counted =
            found.map(|(engine, snapshot)| engine.indexer().count_changes(snapshot)).transpose();
        let warn = |error: &_| {
            crate::output::warn(&format!(
                "{} cannot be compared with its source: {error}",
                status.project
            ))
        };
        let changed_files = counted.inspect_err(warn).ok().flatten().flatten();
        if context.output.layout == Layout::Json {
            context.output.json(&Record { status, changed_files })?;
            continue;
        }
        project(&mut context.output, status)?;
        if let Some(count @ 1..) = changed_files {
            let files = if count == 1 { "file" } else { "files" };
            let line = format!(
                "  It is behind its directory by {} {files}; `symtrail index` updates it",
                HumanCount(count)
            );
            context.output.line(GUESS, &line)?;
        }
    }
    Ok(())
}

/// Lists the projects that a server has not brought up to date.
fn show_updates(context: &mut Context) -> Result<()> {
    let backend = context.backend()?;
    let symtrail_client::Backend::Remote(server) = &backend.client else { return Ok(()) };
    let (output, wanted) = (&mut context.output, &context.options.projects);
    let mut updates = server.list::<UpdateStatus>("updates")?;
    updates.retain(|update| wanted.is_empty() || wanted.contains(&update.project));
    for UpdateStatus { project, state, reason } in updates {
        let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
        let line = format!("{project}: {}{reason}", state.name());
        // Programs that read the records of `--json` know only projects and omissions.
        if output.layout == Layout::Json {
            output.note(&line)?;
        } else {
            output.heading(0, TITLE, "Not up to date")?;
            output.line(PLAIN, &format!("  {line}"))?;
        }
    }
    Ok(())
}

fn dependency(output: &mut Output, it: &Dependency) -> std::io::Result<()> {
    if output.layout == Layout::Terminal {
        output.heading(0, TITLE, "Dependencies")?;
    }
    let verb = if it.relation == Direction::Uses { "uses" } else { "is used by" };
    let rev = it.rev.as_ref().map(|rev| format!(" (at {rev})")).unwrap_or_default();
    let library = if it.library { "the library " } else { "" };
    output.put(PLAIN, &format!("{} {verb} {library}{}{rev}", it.project, it.other))?;
    output.put(FAINT, &format!(", because {}", it.reason))?;
    match &it.rivals[..] {
        _ if it.certain => output.end_line(),
        [] => output.line(GUESS, "; a guess, since no indexed revision has that version"),
        rivals => {
            output.line(GUESS, &format!("; a guess, since {} would do too", rivals.join(" or ")))
        }
    }
}

fn project(output: &mut Output, status: &ProjectStatus) -> std::io::Result<()> {
    output.heading(0, TITLE, &format!("Project {}, from {}", status.project, status.source))?;
    for revision in &status.revisions {
        let (files, size) = (HumanCount(revision.files), ByteSize(revision.bytes).display().si());
        output.put(PLAIN, &format!("  {}: {files} files, {size}", revision.name))?;
        let time = jiff::Timestamp::from_second(revision.indexed_at).unwrap_or_default();
        let commit = revision.commit.as_ref().map(|id| format!(", commit {id:.12}"));
        output.line(FAINT, &format!("{}, indexed {time}", commit.unwrap_or_default()))?;
    }
    Ok(())
}
