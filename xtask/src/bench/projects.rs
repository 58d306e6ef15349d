//! How costs grow with the number of projects in one index, and what a fork adds.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::{Bench, megabytes, table};
use crate::programs::{Cost, measure, median, run, size_on_disk};
use crate::server::Server;

/// How many projects the pages and searches are timed in.
const SAMPLES: usize = 25;

/// A file that each project is given, with a word that no other has.
const PROBE: &str = "bench_probe.c";

/// A directory of projects, and their index.
struct Site<'a> {
    binary: &'a Path,
    runs: usize,
    names: Vec<String>,
    scratch: tempfile::TempDir,
}

pub fn report(bench: &Bench, binary: &Path, count: usize) -> Result<()> {
    let site = |names| {
        Ok::<_, anyhow::Error>(Site {
            binary,
            runs: bench.runs,
            names,
            scratch: tempfile::tempdir()?,
        })
    };
    if count > 0 {
        println!("## Generated projects\n");
        let generated = |count: usize| {
            let site = site((0..count).map(|number| format!("p{number:05}")).collect())?;
            (0..count).try_for_each(|number| generate(&site.project(number), number))?;
            site.measure().map(|figures| (count, figures))
        };
        compare(generated(count.div_ceil(10))?, generated(count)?);
    }
    for root in &bench.trees {
        println!("## {}\n", root.display());
        let mut all: Vec<PathBuf> = fs::read_dir(root)?.flatten().map(|it| it.path()).collect();
        all.retain(|path| path.is_dir());
        all.sort();
        let copied = |step: usize| {
            let names = all.iter().step_by(step).filter_map(|path| path.file_name());
            let site = site(names.map(|name| name.display().to_string()).collect())?;
            fs::create_dir(site.root())?;
            run(Command::new("cp").arg("-R").args(all.iter().step_by(step)).arg(site.root()))?;
            site.measure().map(|figures| (site, figures))
        };
        let ((few, first), (many, second)) = (copied(10)?, copied(1)?);
        let first_run = second[0].1;
        compare((few.names.len(), first), (many.names.len(), second));
        many.report_forks(first_run)?;
    }
    Ok(())
}

type Figures = Vec<(&'static str, f64)>;

fn compare((few, first): (usize, Figures), (many, second): (usize, Figures)) {
    table(&["Projects", &few.to_string(), &many.to_string(), "Ratio"]);
    for ((label, first), (_, second)) in first.into_iter().zip(second) {
        println!("| {label} | {first:.2} | {second:.2} | {:.2} |", second / first);
    }
    println!();
}

/// Writes four small files that differ from those of every other project.
fn generate(project: &Path, number: usize) -> Result<()> {
    let header = format!(
        "struct item{number} {{ int size; }};\nint total{number}(struct item{number} *item);\n"
    );
    let source = format!(
        "#include <stdio.h>\n#include \"items{number}.h\"\n\n\
         int total{number}(struct item{number} *item) {{ return item->size + {number}; }}\n\n\
         int main(void) {{ return total{number}(NULL); }}\n"
    );
    fs::create_dir_all(project.join("src"))?;
    for (path, text) in [
        (format!("src/items{number}.h"), header),
        ("src/main.c".into(), source),
        ("report.py".into(), format!("def report{number}(size):\n    return size * {number}\n")),
        ("README.md".into(), format!("# Project {number}\n\nIt adds up the size of each item.\n")),
    ] {
        fs::write(project.join(path), text)?;
    }
    Ok(())
}

fn middle(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

impl Site<'_> {
    fn root(&self) -> PathBuf {
        self.scratch.path().join("sources")
    }

    fn project(&self, number: usize) -> PathBuf {
        self.root().join(&self.names[number])
    }

    fn index_bytes(&self) -> u64 {
        size_on_disk(&self.scratch.path().join("index"))
    }

    fn symtrail(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(self.binary);
        command.args(arguments).current_dir(self.scratch.path()).env_remove("SYMTRAIL_SERVER");
        command.env("SYMTRAIL_INDEX", self.scratch.path().join("index"));
        command
    }

    fn index(&self, root: &str) -> Result<Cost> {
        // A file that is under two seconds old gets no stamp, and would be read again.
        std::thread::sleep(Duration::from_millis(2100));
        measure(&mut self.symtrail(&["index", "--source-root", root]))
    }

    fn write_probe(&self, number: usize, version: usize) -> Result<()> {
        let text = format!("int rare_word_{number}(void) {{ return {version}; }}\n");
        Ok(fs::write(self.project(number).join(PROBE), text)?)
    }

    fn samples(&self) -> impl Iterator<Item = usize> {
        (0..self.names.len()).step_by(self.names.len().div_ceil(SAMPLES))
    }

    /// The first figure is the CPU of the first run.
    fn measure(&self) -> Result<Figures> {
        (0..self.names.len()).try_for_each(|number| self.write_probe(number, 0))?;
        let first = self.index("sources")?;
        let size = megabytes(self.index_bytes());
        let unchanged = measure(&mut self.symtrail(&["index", "--source-root", "sources"]))?;
        let mut updates = Vec::new();
        for number in self.samples() {
            self.write_probe(number, 1)?;
            updates.push(
                measure(&mut self.symtrail(&["index", "--project", &self.names[number]]))?.cpu,
            );
        }
        let command = median(self.runs, &mut self.symtrail(&["search", "rare_word_0"]))?;
        let mut figures = vec![
            ("First run, CPU s", first.cpu),
            ("Index, MB", size),
            ("Update with nothing changed, CPU s", unchanged.cpu),
            ("Update of one file in a named project, CPU ms", middle(updates) * 1e3),
            ("`search` for a rare word as a command, CPU ms", command.cpu * 1e3),
        ];
        figures.extend(self.measure_server()?);
        Ok(figures)
    }

    fn measure_server(&self) -> Result<Figures> {
        let page = |number: usize| format!("/xref/{}/{PROBE}", self.names[number]);
        let start = || {
            let server = Server::start(&mut self.symtrail(&["serve", "--read-only"]))?;
            server.request(&page(0), "")?;
            server.stop()
        };
        let start = middle((0..self.runs).map(|_| start()).collect::<Result<_>>()?);

        let server = Server::start(&mut self.symtrail(&["serve", "--source-root", "sources"]))?;
        let watched = self.wait_for_first_round(&server)?;
        let timed = |ask: &dyn Fn(usize) -> Result<(String, f64)>| {
            let checked = |number| {
                let (answer, seconds) = ask(number)?;
                ensure!(
                    answer.contains(&format!("rare_word_{number}")),
                    "the answer lacks the word"
                );
                Ok(seconds * 1e3)
            };
            self.samples().map(checked).collect::<Result<_>>().map(middle)
        };
        let file = timed(&|number| server.request(&page(number), ""))?;
        let rare = timed(&|number| server.search(&format!("rare_word_{number}")))?;
        let repeated = |ask: &dyn Fn() -> Result<(String, f64)>| {
            (0..self.runs).map(|_| Ok(ask()?.1 * 1e3)).collect::<Result<_>>().map(middle)
        };
        let (common, home) =
            (repeated(&|| server.search("return"))?, repeated(&|| server.request("/", ""))?);
        for number in 0..self.names.len() {
            server.request(&page(number), "")?;
            server.request(&format!("/xref/{}/", self.names[number]), "")?;
            server.search(&format!("rare_word_{number}"))?;
        }
        server.request("/api/v2/references", r#"{"target": "size", "limit": 25}"#)?;
        Ok(vec![
            ("Start and first page of a server that only reads, CPU ms", start * 1e3),
            ("A file page, ms", file),
            ("First page of a rare word, ms", rare),
            ("First page of a word in every project, ms", common),
            ("The home page, ms", home),
            ("Heap after all are browsed and searched, MB", megabytes(server.heap_bytes()?)),
            ("Projects that are watched", watched as f64),
        ])
    }

    /// Waits until the server has compared every project with its source. Returns how many it watches.
    fn wait_for_first_round(&self, server: &Server) -> Result<usize> {
        let start = Instant::now();
        loop {
            let (metrics, _) = server.request("/metrics", "")?;
            let value = |name: &str| {
                let line =
                    metrics.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
                line.and_then(|it| it.parse::<usize>().ok())
                    .with_context(|| format!("no metric {name}"))
            };
            if value("symtrail_projects_checked")? == self.names.len() {
                return value("symtrail_projects_watched");
            }
            ensure!(start.elapsed() < Duration::from_secs(1800), "the server checks no projects");
            std::thread::sleep(Duration::from_secs(1));
        }
    }

    /// Indexes a copy of every project under another name.
    fn report_forks(&self, first_run: f64) -> Result<()> {
        let forks = self.scratch.path().join("forks");
        fs::create_dir(&forks)?;
        for (number, name) in self.names.iter().enumerate() {
            run(Command::new("cp")
                .arg("-R")
                .arg(self.project(number))
                .arg(forks.join(format!("fork-{name}"))))?;
        }
        let (before, cost) = (self.index_bytes() as f64, self.index("forks")?);
        let (disk, cpu) = (self.index_bytes() as f64 / before - 1.0, cost.cpu / first_run);
        println!(
            "A fork of each adds {:.1}% on disk, for {:.1}% of the first run's CPU.\n",
            disk * 1e2,
            cpu * 1e2
        );
        Ok(())
    }
}
