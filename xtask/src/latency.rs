//! Measures the first page of a search in a running server, against a scan by ripgrep.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use clap::Args;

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
}

impl Latency {
    pub fn run(self) -> Result<()> {
        let pairs = self.neighbouring_words()?;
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
            let queries = pairs.iter().map(|[first, second]| match kind {
                "word" => first.clone(),
                "symbol" => format!("refs:{first}"),
                _ => format!("\"{first} {second}\""),
            });
            let (mut times, cpu) = self.serve(queries)?;
            times.sort_by(f64::total_cmp);
            let share = |time: f64, of: f64| format!("{:.1} (1/{:.0})", time * 1e3, of / time);
            let at = |percent: usize| share(times[(times.len() - 1) * percent / 100], scan.wall);
            println!(
                "| {kind} | {} | {} | {} |",
                at(50),
                at(99),
                share(cpu / times.len() as f64, scan.cpu)
            );
        }
        Ok(())
    }

    /// The seconds that each query took a new server, and the CPU seconds of all.
    fn serve(&self, queries: impl Iterator<Item = String>) -> Result<(Vec<f64>, f64)> {
        let mut command = Command::new(self.binary.path()?);
        let server =
            Server::start(command.args(["serve", "--read-only", "--index"]).arg(&self.index))?;
        let times = queries.map(|query| Ok(server.search(&query)?.1)).collect::<Result<_>>()?;
        Ok((times, server.stop()?))
    }

    /// Each from a line of its own file, so that words are as common as they are in the tree.
    fn neighbouring_words(&self) -> Result<Vec<[String; 2]>> {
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
            Some(draw.choice(pairs)?.map(String::from))
        });
        let pairs: Vec<_> = pairs.take(self.queries).collect();
        ensure!(!pairs.is_empty(), "{} holds no source", self.tree.display());
        Ok(pairs)
    }
}
