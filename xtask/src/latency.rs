//! Measures the first page of a search in a running server, against a scan by ripgrep.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::json;
use wait4::Wait4;

use crate::programs::{Binary, median, run};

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
        let mut server = Command::new(self.binary.path()?);
        server
            .args(["serve", "--read-only", "--listen", "127.0.0.1:0", "--index"])
            .arg(&self.index);
        let mut server = server.stderr(Stdio::piped()).spawn()?;
        let mut told = BufReader::new(server.stderr.take().context("no stderr")?)
            .lines()
            .map_while(Result::ok);
        let address = told.find_map(|line| Some(line.split_once("Serving on ")?.1.to_owned()));
        std::thread::spawn(move || told.count());
        let times = address.context("the server did not start").and_then(|address| {
            queries.map(|query| ask(&address, &query)).collect::<Result<Vec<_>>>()
        });
        server.kill()?;
        let used = server.wait4()?.rusage;
        Ok((times?, (used.utime + used.stime).as_secs_f64()))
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

/// The seconds from connecting to the end of the answer.
fn ask(address: &str, query: &str) -> Result<f64> {
    let body = json!({ "query": query, "limit": 25, "lines_per_file": 10 }).to_string();
    let mut curl = Command::new("curl");
    curl.args(["-sSf", "--noproxy", "*", "--json", &body, "-w", "\n%{time_connect} %{time_total}"]);
    let printed = run(curl.arg(format!("{address}api/v2/search")))?;
    let times = printed.lines().last().and_then(|line| line.split_once(' '));
    let (start, end) = times.context("curl printed no times")?;
    Ok(end.parse::<f64>()? - start.parse::<f64>()?)
}
