//! `completions` and `man`, which are made from the same definitions as the help.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::{Args, CommandFactory};

use crate::cli::Cli;
use crate::context::{Context, Outcome};

/// Print a shell's completion script
#[derive(Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "symtrail", &mut script);
        context.output.raw().write_all(&script)?;
        Ok(Outcome::Done)
    }
}

/// Print the manual page, or write one for each command
#[derive(Args)]
pub struct Man {
    /// Where to write the pages
    directory: Option<PathBuf>,
}

impl Man {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        match &self.directory {
            None => clap_mangen::Man::new(Cli::command()).render(context.output.raw())?,
            Some(directory) => clap_mangen::generate_to(Cli::command(), directory)
                .with_context(|| format!("cannot write to {}", directory.display()))?,
        }
        Ok(Outcome::Done)
    }
}
