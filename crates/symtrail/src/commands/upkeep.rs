//! `verify` and `backup`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use bytesize::ByteSize;
use clap::Args;
use symtrail_engine::Engine;
use symtrail_engine::index::{Damage, Run, Source};
use symtrail_store::embedded::EmbeddedStore;
use symtrail_store::{Effort, Project, Store};

use super::index::{tell, with_progress};
use crate::context::{Context, Outcome};
use crate::output::styles::PLAIN;
use crate::output::{self, Layout};

/// Check the index for damage; the status is 2 if there is any
#[derive(Args)]
pub struct Verify {
    /// Make again what is damaged: from the stored contents, or else from the source
    #[arg(long)]
    pub repair: bool,
}

impl Verify {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        self.check(&Engine::new(context.store()?), context)
    }

    pub fn check(&self, engine: &Engine, context: &mut Context) -> Result<Outcome> {
        let run = Run { from_scratch: true, ..Run::default() };
        let verify = || with_progress(&run, || engine.indexer().verify(&run));
        let mut damage = verify()?;
        for found @ Damage { project, problem } in &damage {
            let project = project.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
            match context.output.layout {
                Layout::Json => context.output.json(found)?,
                _ => context.output.line(PLAIN, &format!("{project}{problem}"))?,
            }
        }
        if self.repair && !damage.is_empty() {
            let projects = engine.store().read()?.catalogue().projects.clone();
            // Damage that no project is known to own may lie in the postings of any.
            let owners: BTreeSet<_> = damage.iter().map(|it| it.project.as_ref()).collect();
            let is_hit = |name| owners.contains(&None) || owners.contains(&Some(name));
            for (name, project) in projects.iter().filter(|(name, _)| is_hit(name)) {
                repair(engine, (name, project), &run, context)
                    .unwrap_or_else(|it| output::complain(&it));
            }
            engine.store().sweep(Effort::Thorough)?;
            damage = verify()?;
        }
        let advice =
            if self.repair { "restore a backup" } else { "run `symtrail verify --repair`" };
        ensure!(damage.is_empty(), "the index is damaged; {advice}");
        context.output.note("The index is sound.")?;
        Ok(Outcome::Done)
    }
}

fn repair(
    engine: &Engine,
    (name, project): (&str, &Project),
    run: &Run,
    context: &mut Context,
) -> Result<()> {
    let from_store = || engine.indexer().rebuild(name, None, run);
    let from_source = || {
        // Only the configuration has the credentials of a URL.
        let written = context.options.config.project(name).source.unwrap_or(project.source.clone());
        let settings = symtrail_engine::ProjectSettings::of(project)?;
        engine.indexer().index(&Source::expected(name, &written, settings).found_again()?, run)
    };
    // Stored commits have no hashes by which damage would show, so their source comes first.
    let report = with_progress(run, || match project.attachments.is_empty() {
        true => from_store().or_else(|_| from_source()),
        false => from_source().or_else(|error| from_store().map_err(|_| error)),
    });
    let failure = || format!("{name} needs its source, a backup, or `symtrail remove {name}`");
    tell(context, &report.with_context(failure)?)
}

/// Copy the index as it is now, even while it is served and updated
///
/// The copy is an index like any other.
#[derive(Args)]
pub struct Backup {
    /// A directory that is missing or empty
    #[arg(value_name = "DIR")]
    target: PathBuf,
}

impl Backup {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let store = context.store()?;
        store.read()?;
        let is_directory = EmbeddedStore::is_at(Path::new(&store.location()));
        ensure!(is_directory, "this index is not a directory; use `symtrail copy-index`");
        EmbeddedStore::new(store.location()).back_up(&self.target)?;
        let copy = EmbeddedStore::new(&self.target);
        if let Some(problem) = copy.check()?.first() {
            anyhow::bail!("the copy is damaged, as {problem}; run `symtrail verify` on the index");
        }
        let size = ByteSize(copy.read()?.size()?).display().si();
        context.output.note(&format!("Copied {size} to {}", self.target.display()))?;
        Ok(Outcome::Done)
    }
}
