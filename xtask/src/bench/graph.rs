//! What the stored call graph costs, and its questions as whole processes. A question is skipped if
//! the tree lacks an answer.

use anyhow::Result;

use super::{Setup, megabytes, table};
use crate::programs::{measure, size_on_disk};

pub fn report(setup: &Setup) -> Result<()> {
    let before = size_on_disk(&setup.place("symtrail"));
    let built = measure(&mut setup.symtrail(&["index", "--graph"]))?;
    let added = megabytes(size_on_disk(&setup.place("symtrail"))) - megabytes(before);
    let scan = setup.timed(setup.ripgrep(&["no_such_word_anywhere"]))?;
    println!(
        "The graph takes {:.0} s of CPU and {:.0} MB at its peak, and adds {added:.0} MB. \
         A ripgrep scan takes {:.0} ms, and {:.0} ms of CPU.\n",
        built.cpu,
        megabytes(built.peak_bytes),
        scan.wall * 1e3,
        scan.cpu * 1e3
    );
    table(&["Question", "Lines", "ms", "Of a scan", "CPU ms", "Of a scan's CPU"]);
    for question in include_str!("graph.txt").lines() {
        let command = || setup.symtrail(&question.split(' ').collect::<Vec<_>>());
        // A chain between functions that the tree lacks is an error.
        let output = command().output()?;
        let lines = output.stdout.iter().filter(|it| **it == b'\n').count();
        if lines > 0 {
            let cost = setup.timed(command())?;
            println!(
                "| `{question}` | {lines} | {:.0} | {:.2} | {:.0} | {:.2} |",
                cost.wall * 1e3,
                cost.wall / scan.wall,
                cost.cpu * 1e3,
                cost.cpu / scan.cpu
            );
        }
    }
    println!();
    Ok(())
}
