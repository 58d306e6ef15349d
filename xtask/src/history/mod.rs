//! Measures what commits and further revisions cost, and checks that revisions answer rightly.

mod commits;
mod releases;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::Value;

use crate::programs::{Binary, Cost, measure, run, size_on_disk};

/// Measure the indexing of commits, or of several releases of a tree
#[derive(Args)]
pub struct BenchHistory {
    #[command(flatten)]
    binary: Binary,
    #[command(subcommand)]
    subject: Subject,
}

#[derive(Subcommand)]
enum Subject {
    Commits(commits::Commits),
    Releases(releases::Releases),
}

/// A bare repository, and a directory for indexes.
struct Bed {
    binary: PathBuf,
    scratch: tempfile::TempDir,
}

impl BenchHistory {
    pub fn run(self) -> Result<()> {
        let bed = Bed { binary: self.binary.path()?, scratch: tempfile::tempdir()? };
        run(&mut bed.git(&["init", "--quiet", "--bare", "--initial-branch=main"]))?;
        match self.subject {
            Subject::Commits(commits) => commits.report(&bed),
            Subject::Releases(releases) => releases.report(&bed),
        }
    }
}

impl Bed {
    fn place(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    fn git(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.env("GIT_DIR", self.place("tree.git")).env("GIT_CONFIG_GLOBAL", self.place("none"));
        command.args(["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid"]);
        command.args(["-c", "gc.auto=0"]).args(arguments);
        command
    }

    fn symtrail(&self, index: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command.env("SYMTRAIL_INDEX", self.place(index)).env_remove("SYMTRAIL_SERVER");
        command.current_dir(self.scratch.path()).args(arguments).arg("--json");
        command
    }

    /// Indexes the repository, prints a row of the table, and returns the cost and the index's size.
    fn index(&self, title: &str, arguments: &[&str]) -> Result<(Cost, u64)> {
        let cost = measure(self.symtrail("index", &["index", "tree.git"]).args(arguments))?;
        let (report, size): (Value, _) =
            (serde_json::from_slice(&cost.output)?, self.size("index"));
        let megabytes = size as f64 / 1e6;
        row(title, &cost, &format!("{} | {} | {megabytes:.1}", report["added"], report["commits"]));
        Ok((cost, size))
    }

    fn size(&self, index: impl AsRef<Path>) -> u64 {
        size_on_disk(&self.scratch.path().join(index))
    }
}

fn headings() {
    println!("| Step | Wall s | CPU s | Peak MB | New files | New commits | Index MB |");
    println!("|{}", "---|".repeat(7));
}

fn row(title: &str, cost: &Cost, rest: &str) {
    let peak = cost.peak_bytes / 1_000_000;
    println!("| {title} | {:.2} | {:.2} | {peak} | {rest} |", cost.wall, cost.cpu);
}
