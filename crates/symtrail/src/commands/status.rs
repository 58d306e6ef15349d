//! `status`.

use anyhow::Result;
use bytesize::ByteSize;
use clap::Args;
use indicatif::HumanCount;
use symtrail_engine::navigate::{Dependencies, Dependency, Direction};
use symtrail_engine::status::{LeftOut, ProjectStatus, Projects};
use symtrail_server::UpdateStatus;

use crate::context::{Context, Outcome};
use crate::output::styles::{FAINT, GUESS, PATH, PLAIN, TITLE};
use crate::output::{Layout, Output};

/// Show the projects and revisions of an index, what each uses, and every file left out, with the reason
#[derive(Args)]
pub struct Status {
    /// List only what each project uses and what uses it, which --json otherwise leaves out
    #[arg(long)]
    dependencies: bool,
}

impl Status {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        if self.dependencies {
            return context.answer(&Dependencies { page: context.page() }, dependency);
        }
        if context.output.layout != Layout::Json && context.options.server.is_none() {
            let store = context.store()?;
            let (location, size) =
                (store.location(), ByteSize(store.read()?.size()?).display().si());
            context.output.line(PLAIN, &format!("Index {location}, {size}"))?;
        }
        context.answer(&Projects {}, project)?;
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
