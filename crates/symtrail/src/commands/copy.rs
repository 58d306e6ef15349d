//! `copy-index`.

use anyhow::{Result, bail, ensure};
use clap::Args;
use symtrail_engine::index::{PROJECTS_PER_SWEEP, Run};
use symtrail_engine::{Engine, Error};
use symtrail_store::Effort;

use super::index::{tell, with_progress};
use crate::context::{Context, Outcome};
use crate::location;

/// Copy an index to or from an OpenSearch cluster, or to another directory
///
/// It needs no sources: each project is analysed again from its stored contents, and appears in one
/// step. An earlier copy of a project is replaced, and other projects stay.
#[derive(Args)]
pub struct CopyIndex {
    /// A directory, or opensearch+http://HOST:PORT/NAME
    from: String,
    /// Likewise; it is made if it is missing
    to: String,
    /// How many threads index [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl CopyIndex {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        ensure!(context.options.revisions.is_empty(), "all revisions are copied; leave out --rev");
        let (from, to) = (location::store(&self.from)?, location::store(&self.to)?);
        let projects = from.read()?.catalogue().projects.clone();
        let names = match &context.options.projects[..] {
            [] => projects.keys().cloned().collect(),
            named => named.to_vec(),
        };
        ensure!(!names.is_empty(), "{} has no projects", from.location());
        let present = match to.read() {
            Err(symtrail_store::Error::Missing { .. }) => Default::default(),
            reader => reader?.catalogue().projects.clone(),
        };
        for name in &names {
            let Some(project) = projects.get(name) else {
                bail!(Error::NoProject { name: name.clone() })
            };
            if let Some(other) = present.get(name).filter(|it| it.source != project.source) {
                let (to, source) = (to.location(), &other.source);
                bail!("{to} has another project called {name}, from {source}; remove it first");
            }
        }
        let run = Run { threads: self.threads.map(usize::from), ..Run::default() };
        let engine = Engine::new(to);
        for (name, number) in names.iter().zip(1..) {
            if number % PROJECTS_PER_SWEEP == 0 {
                engine.store().sweep(Effort::Routine)?;
            }
            // A new reader each time, as a cluster keeps an old state for an hour only.
            let reader = from.read()?;
            tell(
                context,
                &with_progress(&run, || engine.indexer().rebuild(name, Some(&*reader), &run))?,
            )?;
        }
        engine.store().sweep(Effort::Routine)?;
        Ok(Outcome::Done)
    }
}
