//! Measures searches and pages in a running server, against a scan by ripgrep.

mod load;

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;

use crate::programs::{Binary, median};
use crate::server::Server;

/// Time the first 25 files, with 10 lines each, for words, symbols and phrases drawn from a tree
#[derive(Args)]
pub struct Latency {
    /// An index of the tree, which is only read
    index: PathBuf,
    tree: PathBuf,
    #[command(flatten)]
    binary: Binary,
    /// How many queries of each kind; each is asked once
    #[arg(long, default_value_t = 200)]
    queries: usize,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Also time this address of the site in a new server, such as /xref/linux/kernel/fork.c
    #[arg(long = "page", value_name = "ADDRESS")]
    pages: Vec<String>,
    /// Also have `wrk` send mixed pages on 64 connections for so long
    #[arg(long, value_name = "SECONDS")]
    load: Option<u32>,
}

/// Two words that stand side by side in a file.
struct Sample {
    words: [String; 2],
    path: String,
}

/// Milliseconds, and their share of some other time.
fn share(seconds: f64, of: f64) -> String {
    let digits = usize::from(of < 10.0 * seconds);
    format!("{:.1} (1/{:.digits$})", seconds * 1e3, of / seconds)
}

fn median_of_nine(ask: impl Fn() -> Result<(String, f64)>) -> Result<f64> {
    let mut times = (0..9).map(|_| Ok(ask()?.1)).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[4])
}

impl Latency {
    pub fn run(self) -> Result<()> {
        let samples = self.samples(self.queries)?;
        let mut scan = Command::new("rg");
        scan.args(["--no-config", "--no-ignore", "--hidden", "-c", "no such text"]).arg(&self.tree);
        let scan = median(3, &mut scan)?;
        println!(
            "A scan by ripgrep takes {:.0} ms, and {:.0} ms of CPU.\n",
            scan.wall * 1e3,
            scan.cpu * 1e3
        );
        println!("| Query | Median ms | p99 ms | Mean CPU ms |\n|---|---|---|---|");
        for kind in ["word", "symbol", "phrase"] {
            let queries = samples.iter().map(|Sample { words: [first, second], .. }| match kind {
                "word" => first.clone(),
                "symbol" => format!("refs:{first}"),
                _ => format!("\"{first} {second}\""),
            });
            let (mut times, cpu) = self.serve(queries)?;
            times.sort_by(f64::total_cmp);
            let at = |percent: usize| share(times[(times.len() - 1) * percent / 100], scan.wall);
            println!(
                "| {kind} | {} | {} | {} |",
                at(50),
                at(99),
                share(cpu / times.len() as f64, scan.cpu)
            );
        }
        self.report_warm(scan.wall)?;
        self.report_pages(scan.wall)?;
        if let Some(seconds) = self.load {
            load::report(&self.start()?, &self.samples(load::NAMES)?, seconds)?;
        }
        Ok(())
    }

    fn start(&self) -> Result<Server> {
        let mut command = Command::new(self.binary.path()?);
        Server::start(command.args(["serve", "--read-only", "--index"]).arg(&self.index))
    }

    /// Times the first 25 files of the benchmark's queries. One is skipped if the tree lacks a match.
    fn report_warm(&self, scan: f64) -> Result<()> {
        println!("\n| Query, asked again | Median ms |\n|---|---|");
        let (server, mut medians) = (self.start()?, Vec::new());
        for (kind, text) in crate::bench::queries::all() {
            let case = if kind == "any-case" { "insensitive" } else { "sensitive" };
            let body = json!({
                "patterns": [text], "fixed": kind == "literal", "word": kind == "word", "case": case,
                "target": text, "limit": 25,
            });
            let name = if kind == "definition" { "definitions" } else { "grep-files" };
            let ask = || server.request(&format!("/api/v2/{name}"), &body.to_string());
            if !ask()?.0.starts_with(r#"{"items":[]"#) {
                let median = median_of_nine(ask)?;
                println!("| {kind} `{text}` | {} |", share(median, scan));
                medians.push(median);
            }
        }
        medians.sort_by(f64::total_cmp);
        if let Some(&median) = medians.get(medians.len() / 2) {
            println!("| The median of these | {} |", share(median, scan));
        }
        Ok(())
    }

    fn report_pages(&self, scan: f64) -> Result<()> {
        if !self.pages.is_empty() {
            println!("\n| Page | First time, ms | Median of the next nine |\n|---|---|---|");
        }
        for page in &self.pages {
            let server = self.start()?;
            let ask = || server.request(page, "");
            let (first, later) = (ask()?.1, median_of_nine(ask)?);
            println!("| `{page}` | {} | {} |", share(first, scan), share(later, scan));
        }
        Ok(())
    }

    /// The seconds that each query took a new server, and the CPU seconds of all.
    fn serve(&self, queries: impl Iterator<Item = String>) -> Result<(Vec<f64>, f64)> {
        let server = self.start()?;
        let times = queries.map(|query| Ok(server.search(&query)?.1)).collect::<Result<_>>()?;
        Ok((times, server.stop()?))
    }

    /// Each from a line of its own file, so that words are as common as they are in the tree.
    fn samples(&self, count: usize) -> Result<Vec<Sample>> {
        let entries = walkdir::WalkDir::new(&self.tree).sort_by_file_name().into_iter().flatten();
        let is_source = |path: &PathBuf| {
            path.extension()
                .is_some_and(|it| ["c", "cpp", "h", "rs", "py"].iter().any(|known| it == *known))
        };
        let mut sources: Vec<_> =
            entries.map(walkdir::DirEntry::into_path).filter(is_source).collect();
        let mut draw = fastrand::Rng::with_seed(self.seed);
        draw.shuffle(&mut sources);
        let is_word =
            |it: &&str| it.len() > 3 && it.bytes().all(|it| it.is_ascii_alphabetic() || it == b'_');
        let pairs = sources.iter().filter_map(|path| {
            let text = std::fs::read_to_string(path).ok()?;
            let pieces: Vec<&str> = text.split([' ', '\n']).collect();
            let pairs: Vec<_> =
                pieces.array_windows::<2>().filter(|it| it.iter().all(is_word)).collect();
            let path = path.strip_prefix(&self.tree).ok()?.display().to_string();
            Some(Sample { words: draw.choice(pairs)?.map(String::from), path })
        });
        let pairs: Vec<_> = pairs.take(count).collect();
        ensure!(!pairs.is_empty(), "{} holds no source", self.tree.display());
        Ok(pairs)
    }
}
