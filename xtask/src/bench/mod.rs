//! Measures symtrail beside ripgrep, codesearch, Universal Ctags and GNU Global, in one run.

mod graph;
mod indexing;
mod projects;
pub mod queries;
mod scale;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};

use crate::programs::{Binary, Cost, median};

/// Measure indexing and queries on some trees, beside other tools, and print Markdown tables
#[derive(Args)]
pub struct Bench {
    /// The trees
    #[arg(required_unless_present = "projects")]
    trees: Vec<PathBuf>,
    #[command(flatten)]
    binary: Binary,
    /// The tools to compare with, beside ripgrep; with no value, none
    #[arg(long, value_delimiter = ',', num_args = 0..=1, default_value = "codesearch,ctags,global")]
    peers: Vec<Peer>,
    /// Another symtrail, such as an earlier release, whose indexing is measured too
    #[arg(long, value_name = "PATH")]
    against: Option<PathBuf>,
    /// Also build the stored call graph, and time the questions that it serves
    #[arg(long)]
    graph: bool,
    /// How often each query is timed
    #[arg(long, default_value_t = 5)]
    runs: usize,
    /// Instead: index the first tree alone, then all as projects of one index, and compare
    #[arg(long)]
    scale: bool,
    /// Instead: compare an index of this many small generated projects with one of a tenth of them.
    /// Each tree is then a directory of real projects, which are measured likewise, and forked
    #[arg(long, value_name = "COUNT", conflicts_with = "scale")]
    projects: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Peer {
    Codesearch,
    Ctags,
    Global,
}

/// One tree, and a directory for all tools' indexes of it.
struct Setup<'a> {
    bench: &'a Bench,
    binary: &'a Path,
    tree: PathBuf,
    scratch: tempfile::TempDir,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        let binary = self.binary.path()?;
        if let Some(count) = self.projects {
            return projects::report(&self, &binary, count);
        }
        for tree in &self.trees {
            let tree =
                tree.canonicalize().with_context(|| format!("cannot find {}", tree.display()))?;
            let setup =
                Setup { bench: &self, binary: &binary, tree, scratch: tempfile::tempdir()? };
            if self.scale {
                return scale::report(&setup);
            }
            println!("## {}\n", setup.tree.file_name().unwrap_or_default().display());
            indexing::report(&setup)?;
            queries::report(&setup)?;
            if self.graph {
                graph::report(&setup)?;
            }
        }
        Ok(())
    }
}

impl Setup<'_> {
    fn has(&self, peer: Peer) -> bool {
        self.bench.peers.contains(&peer)
    }

    fn place(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Any of the tools, told where its index is.
    fn tool(&self, program: impl AsRef<Path>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(arguments).current_dir(&self.tree).env_remove("SYMTRAIL_SERVER");
        command.env("SYMTRAIL_INDEX", self.place("symtrail"));
        command.env("CSEARCHINDEX", self.place("codesearch"));
        command.env("GTAGSROOT", &self.tree).env("GTAGSDBPATH", self.place("global"));
        command
    }

    fn symtrail(&self, arguments: &[&str]) -> Command {
        self.tool(self.binary, arguments)
    }

    /// Over the same files as the index holds.
    fn ripgrep(&self, arguments: &[&str]) -> Command {
        let same_files = ["--no-config", "--hidden", "--glob", "!.git", "--line-number"];
        self.tool("rg", &[&same_files, arguments, &["."]].concat())
    }

    fn timed(&self, mut command: Command) -> Result<Cost> {
        median(self.bench.runs, &mut command)
    }
}

fn table(headings: &[&str]) {
    println!("| {} |\n|{}", headings.join(" | "), "---|".repeat(headings.len()));
}

fn megabytes(bytes: u64) -> f64 {
    bytes as f64 / 1e6
}
