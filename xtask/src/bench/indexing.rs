//! What building an index costs, for each tool and for each of our stages.

use anyhow::Result;
use serde_json::Value;

use super::{Peer, Setup, megabytes, table};
use crate::programs::{measure, size_on_disk};

pub fn report(setup: &Setup) -> Result<()> {
    // It also brings the tree into memory, so that no tool pays for the disk.
    let scan = setup.timed(setup.ripgrep(&["no_such_word_anywhere"]))?;
    let ours = measure(&mut setup.symtrail(&["index", ".", "--no-history", "--json"]))?;
    let again = setup.timed(setup.symtrail(&["index"]))?;
    let report: Value = serde_json::from_slice(&ours.output)?;
    let (bytes, our_cpu) = (report["bytes"].as_u64().unwrap_or_default(), ours.cpu);
    println!(
        "{} files, {:.0} MB. A ripgrep scan takes {:.0} ms.",
        report["files"],
        megabytes(bytes),
        scan.wall * 1e3
    );
    println!(
        "With nothing changed, `index` takes {:.0} ms, {:.2} of a scan.\n",
        again.wall * 1e3,
        again.wall / scan.wall
    );

    let mut costs = vec![("symtrail", ours)];
    let place = |name| setup.place(name).display().to_string();
    if let Some(other) = &setup.bench.against {
        let arguments = ["index", ".", "--no-history", "--index", &place("other symtrail")];
        costs
            .push(("other symtrail", measure(&mut setup.tool(other.canonicalize()?, &arguments))?));
    }
    std::fs::create_dir(setup.place("global"))?;
    let ctags = ["-R", "--kinds-c=+lzp", "--fields=+nKS", "-f", &place("ctags")];
    for (peer, name, mut command) in [
        (Peer::Codesearch, "codesearch", setup.tool("cindex", &["."])),
        (Peer::Ctags, "ctags", setup.tool("ctags", &ctags)),
        (Peer::Global, "global", setup.tool("gtags", &[&place("global")])),
    ] {
        if setup.has(peer) {
            costs.push((name, measure(&mut command)?));
        }
    }
    table(&[
        "Indexer",
        "CPU s",
        "Wall s",
        "Peak MB",
        "MB on disk",
        "Of the source",
        "Our CPU over its",
    ]);
    for (name, cost) in costs {
        let (size, peak) =
            (megabytes(size_on_disk(&setup.place(name))), megabytes(cost.peak_bytes));
        let (share, ratio) = (size / megabytes(bytes), our_cpu / cost.cpu);
        println!(
            "| {name} | {:.1} | {:.1} | {peak:.0} | {size:.0} | {share:.2} | {ratio:.2} |",
            cost.cpu, cost.wall
        );
    }
    println!();
    table(&["Stage", "Seconds, over all threads", "MB read or made"]);
    for (stage, cost) in report["stages"].as_object().into_iter().flatten() {
        let size =
            cost["bytes"].as_u64().filter(|&it| it > 0).map(|it| format!("{:.0}", megabytes(it)));
        println!(
            "| {stage} | {:.1} | {} |",
            cost["seconds"].as_f64().unwrap_or_default(),
            size.unwrap_or_default()
        );
    }
    println!();
    Ok(())
}
