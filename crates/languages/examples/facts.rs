//! Prints what the analyser finds in files, for writing a query.
//!
//! Usage: `facts [--names | --time] FILE...`. With neither flag it prints the declarations, each as
//! path, line, kind, name and qualified name, separated by tabs.

use std::io::{BufWriter, Write};
use std::time::{Duration, Instant};

use symtrail_facts::text::{LineIndex, decode};
use symtrail_facts::{Depth, Language};
use symtrail_languages::analyse;

fn main() -> std::io::Result<()> {
    let (flags, paths): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|it| it.starts_with("--"));
    let mut out = BufWriter::new(std::io::stdout().lock());
    let mut costs = std::collections::BTreeMap::<Language, (Duration, Duration, usize)>::new();
    for path in paths {
        let bytes = std::fs::read(&path)?;
        let text = decode(&bytes);
        let language = Language::detect(&path, &text);
        let cost = costs.entry(language).or_insert_with(|| {
            let start = Instant::now();
            analyse("", language, Depth::Index);
            (start.elapsed(), Duration::ZERO, 0)
        });
        let start = Instant::now();
        let analysis = analyse(&text, language, Depth::Index);
        (cost.1, cost.2) = (cost.1 + start.elapsed(), cost.2 + text.len());
        if let Some(note) = &analysis.note {
            eprintln!("{path}: {note}");
        }
        match flags.first().map(String::as_str) {
            Some("--time") => {}
            Some("--names") => {
                let lines = LineIndex::new(&text);
                for it in &analysis.occurrences {
                    let (line, name) = (lines.position(it.span.start).line, it.span.of(&text));
                    writeln!(
                        out,
                        "{path}\t{line}\t{name}\t{}\t{:?}\t{:?}",
                        it.role, it.kind, it.binding
                    )?;
                }
            }
            _ => {
                for it in &analysis.declarations {
                    let (line, qualified) =
                        (it.position.line, it.qualified_name(language.separator()));
                    writeln!(out, "{path}\t{line}\t{}\t{}\t{qualified}", it.kind, it.name)?;
                }
            }
        }
    }
    if flags.iter().any(|flag| flag == "--time") {
        for (language, (start, time, bytes)) in costs {
            let (name, megabytes) = (language.name(), bytes as f64 / 1e6);
            writeln!(out, "{name}\t{start:.0?} to start\t{megabytes:.1} MB in {time:.0?}")?;
        }
    }
    out.flush()
}
