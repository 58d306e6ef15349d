//! Indexes a generated history, beside `git log --name-only`.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;

use anyhow::Result;
use clap::Args;
use fastrand::Rng;

use super::{Bed, headings, row};
use crate::programs::{measure, run};

/// Generate a history, and index it beside `git log --name-only`
#[derive(Args)]
pub struct Commits {
    #[arg(default_value_t = 200_000)]
    count: u64,
}

impl Commits {
    pub fn report(&self, bed: &Bed) -> Result<()> {
        import(bed, 0..self.count)?;
        headings();
        let mut log = bed.git(&["log", "--name-only", "--output"]);
        row("`git log --name-only`", &measure(log.arg(bed.place("log")))?, "| |");
        bed.index("The files alone", &["--no-history"])?;
        bed.index("Their history", &["--history"])?;
        bed.index("Nothing new", &[])?;
        import(bed, self.count..self.count + 100)?;
        bed.index("100 more commits", &[])?;
        for query in
            ["word7", "word7 word300 author:author12", "after:2012-01-01 before:2012-02-01"]
        {
            let mut search = bed.symtrail("index", &["log", "--limit", "25", "--grep", query]);
            row(&format!("`log --grep '{query}'`"), &measure(&mut search)?, "| |");
        }
        Ok(())
    }
}

/// Each commit has about 50 words, few of them common, and changes one to four of 8,000 files.
fn import(bed: &Bed, numbers: Range<u64>) -> Result<()> {
    let mut stream = BufWriter::new(File::create(bed.place("stream"))?);
    let mut random = Rng::with_seed(numbers.start);
    for number in numbers.clone() {
        let (author, time) = (random.u32(..2000), 1_200_000_000 + number * 2000);
        writeln!(stream, "commit refs/heads/main")?;
        writeln!(
            stream,
            "committer Author{author} <author{author}@example.invalid> {time} +0000\ndata <<END"
        )?;
        for word in 0..random.u32(10..90) {
            let after = if word == 6 { "\n\n" } else { " " };
            write!(stream, "word{}{after}", 50_000f64.powf(random.f64()) as u32)?;
        }
        writeln!(stream, "\nEND")?;
        if number == numbers.start && number > 0 {
            writeln!(stream, "from refs/heads/main^0")?;
        }
        let directory = format!("part{}/unit{}", random.u32(..20), random.u32(..20));
        for _ in 0..random.u32(1..=4) {
            let path = format!("{directory}/file{}.c", random.u32(..20));
            writeln!(stream, "M 100644 inline {path}\ndata <<END\nint version = {number};\nEND")?;
        }
    }
    stream.flush()?;
    run(bed.git(&["fast-import", "--quiet"]).stdin(File::open(bed.place("stream"))?)).map(drop)
}
