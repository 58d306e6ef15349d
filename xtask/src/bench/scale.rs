//! How indexing and a rare word's query grow from one tree to many.

use anyhow::{Context, Result};
use serde_json::Value;

use super::{Setup, megabytes, queries, table};
use crate::programs::{measure, size_on_disk};

pub fn report(setup: &Setup) -> Result<()> {
    table(&["Trees", "MB", "CPU s", "CPU s a GB", "Peak MB", "MB on disk", "A rare word, ms"]);
    let (mut bytes, mut cpu, mut peak) = (0, 0.0, 0);
    let mut rare = None;
    for (count, trees) in
        [(1, &setup.bench.trees[..1]), (setup.bench.trees.len(), &setup.bench.trees[1..])]
    {
        let trees = trees.iter().map(|tree| tree.canonicalize()).collect::<Result<Vec<_>, _>>()?;
        let cost = measure(setup.symtrail(&["index", "--no-history", "--json"]).args(trees))?;
        for report in serde_json::Deserializer::from_slice(&cost.output).into_iter::<Value>() {
            bytes += report?["bytes"].as_u64().unwrap_or_default();
        }
        (cpu, peak) = (cpu + cost.cpu, peak.max(cost.peak_bytes));
        let search = |word| setup.symtrail(&["search", word]);
        let mut words = queries::all().filter(|(kind, _)| *kind == "word").map(|(_, word)| word);
        rare = rare.or_else(|| {
            words.find(|it| measure(&mut search(it)).is_ok_and(|it| !it.output.is_empty()))
        });
        let query =
            setup.timed(search(rare.context("the first tree has none of the words")?))?.wall * 1e3;
        let (source, size) = (megabytes(bytes), megabytes(size_on_disk(&setup.place("symtrail"))));
        let (rate, peak) = (cpu / source * 1e3, megabytes(peak));
        println!(
            "| {count} | {source:.0} | {cpu:.0} | {rate:.1} | {peak:.0} | {size:.0} | {query:.1} |"
        );
    }
    Ok(())
}
