//! Commits releases of a tree as tags, and compares each with an index of that tree alone.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::Value;

use super::{Bed, headings};
use crate::programs::{measure, run};

const CHANGED_FILES: usize = 100;
const SAMPLED_FILES: usize = 12;

/// Commit trees as tags, index them, and check that each answers as an index of it alone does
#[derive(Args)]
pub struct Releases {
    /// The trees, oldest first
    #[arg(required = true)]
    trees: Vec<PathBuf>,
    /// Only these directories of each
    #[arg(long, value_name = "DIR", default_value = ".")]
    only: Vec<String>,
    /// Measure the costs, and compare no answers
    #[arg(long)]
    costs_only: bool,
}

fn tag(number: usize) -> String {
    format!("release-{}", number + 1)
}

impl Releases {
    pub fn report(&self, bed: &Bed) -> Result<()> {
        // The commits must hold the trees' own bytes.
        fs::write(
            bed.place("tree.git/info/attributes"),
            "* -text -ident -working-tree-encoding\n",
        )?;
        for (number, tree) in self.trees.iter().enumerate() {
            run(&mut bed.git(&["read-tree", "--empty"]))?;
            commit(bed, &tree.canonicalize()?, &self.only, &tag(number))?;
        }
        let middle = tag(self.trees.len() / 2);
        branch(bed, &middle)?;
        run(&mut bed.git(&["update-ref", "refs/heads/main", &tag(0)]))?;

        headings();
        let (first, mut size) = bed.index(&tag(0), &["--rev", &tag(0)])?;
        for number in 1..self.trees.len() {
            size = bed.index(&tag(number), &["--rev", &tag(number)])?.1;
        }
        let title = format!("{CHANGED_FILES} files changed in {middle}");
        let (further, grown) = bed.index(&title, &["--rev", "further"])?;
        bed.index("Nothing new", &[])?;
        println!(
            "\nThe branch adds {:.2}% to the size, in {:.1}% of the first release's CPU time and {:.1}% of its wall time.\n",
            (grown as f64 / size as f64 - 1.0) * 100.0,
            further.cpu / first.cpu * 100.0,
            further.wall / first.wall * 100.0,
        );
        if self.costs_only {
            return Ok(());
        }
        let differing = self
            .trees
            .iter()
            .enumerate()
            .map(|(number, tree)| self.compare(bed, tree, &tag(number)));
        ensure!(differing.sum::<Result<usize>>()? == 0, "some answers differ");
        Ok(())
    }

    /// Returns how many answers differ.
    fn compare(&self, bed: &Bed, tree: &Path, tag: &str) -> Result<usize> {
        let mut index = bed.symtrail(tag, &["index", "--name", "tree"]);
        let parts = self.only.iter().filter(|part| *part != ".");
        measure(
            index.arg(tree.canonicalize()?).args(parts.map(|part| format!("--include=/{part}"))),
        )?;
        let ask = |index: &str, arguments: &[&str]| -> Result<Vec<Value>> {
            let output = measure(&mut bed.symtrail(index, arguments))?.output;
            let mut records: Vec<Value> = serde_json::Deserializer::from_slice(&output)
                .into_iter()
                .collect::<Result<_, _>>()?;
            records
                .iter_mut()
                .filter_map(Value::as_object_mut)
                .for_each(|it| drop(it.shift_remove("rev")));
            Ok(records)
        };
        let (mut questions, mut records, mut differing) = (0, 0, 0);
        let mut check = |arguments: &[&str]| -> Result<Vec<Value>> {
            let alone = ask(tag, arguments)?;
            if ask("index", &[arguments, &["--rev", tag]].concat())? != alone {
                println!("{tag}: `{}` differs", arguments.join(" "));
                differing += 1;
            }
            (questions, records) = (questions + 1, records + alone.len());
            Ok(alone)
        };
        check(&["grep", "-e", "FIXME.*[0-9]"])?;
        for path in sources(bed, tag, SAMPLED_FILES)? {
            let symbols = check(&["symbols", &path])?;
            let targets = symbols
                .iter()
                .filter(|it| it["role"] == "call")
                .filter_map(|it| it["symbol"].as_str());
            for target in targets.step_by(50).take(2) {
                check(&["def", target])?;
                check(&["refs", "--limit", "200", target])?;
            }
        }
        let size = bed.size(tag) as f64 / 1e6;
        println!(
            "{tag}: {differing} of {questions} answers differ ({records} records); alone, its index has {size:.1} MB."
        );
        fs::remove_dir_all(bed.place(tag))?;
        Ok(differing)
    }
}

fn commit(bed: &Bed, tree: &Path, paths: &[String], name: &str) -> Result<()> {
    let git =
        |arguments: &[&str]| run(bed.git(arguments).env("GIT_WORK_TREE", tree).current_dir(tree));
    let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
    // This writes one pack instead of a file for each object.
    git(&[
        &["-c", "core.bigFileThreshold=0", "-c", "pack.compression=1", "add", "--force", "--"],
        &paths[..],
    ]
    .concat())?;
    git(&["commit", "--quiet", "--message", name])?;
    git(&["tag", name]).map(drop)
}

/// Evenly spread files of C or C++, headers among them.
fn sources(bed: &Bed, tag: &str, count: usize) -> Result<Vec<String>> {
    let listing = run(&mut bed.git(&["ls-tree", "-r", "-z", tag]))?;
    let files = listing.split('\0').filter(|entry| entry.starts_with("100"));
    let paths = files.filter_map(|entry| Some(entry.split_once('\t')?.1));
    let paths: Vec<_> =
        paths.filter(|path| [".c", ".cpp", ".h"].iter().any(|it| path.ends_with(it))).collect();
    let step =
        Some(paths.len() / count).filter(|&step| step > 0).context("the tree is too small")?;
    Ok(paths.into_iter().step_by(step).take(count).map(str::to_owned).collect())
}

fn branch(bed: &Bed, from: &str) -> Result<()> {
    run(&mut bed.git(&["read-tree", from]))?;
    run(&mut bed.git(&["update-ref", "refs/heads/main", from]))?;
    let (tree, paths) = (bed.place("changed"), sources(bed, from, CHANGED_FILES)?);
    for (number, path) in paths.iter().enumerate() {
        let text = run(&mut bed.git(&["cat-file", "blob", &format!("{from}:{path}")]))?;
        fs::create_dir_all(tree.join(path).parent().expect("it lies in the tree"))?;
        fs::write(tree.join(path), format!("{text}\nint further_{number}(void);\n"))?;
    }
    commit(bed, &tree, &paths, "further")
}
