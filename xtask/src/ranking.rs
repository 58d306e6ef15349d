//! Measures how often a bare search for a name has a definition of it first.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::Value;

use crate::programs::{Binary, measure, run};

/// Search for names that a compiler has resolved, and count those whose first result defines them
#[derive(Args)]
pub struct Ranking {
    /// An index of the tree alone
    index: PathBuf,
    tree: PathBuf,
    /// Gzipped JSON lines, each with `rows` of [line, column, name, group, _, _, "path:line" of the definition]
    truth: PathBuf,
    #[command(flatten)]
    binary: Binary,
    #[arg(long, default_value_t = 200)]
    names: usize,
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Ranking {
    pub fn run(self) -> Result<()> {
        let binary = self.binary.path()?;
        let mut names = Vec::from_iter(self.definitions()?);
        fastrand::Rng::with_seed(self.seed).shuffle(&mut names);
        // A name that a macro makes is not spelled where it is defined.
        let spelled =
            names.iter().filter(|(name, places)| places.iter().any(|it| self.spells(it, name)));
        let (mut asked, mut defining, mut same) = (0, 0, 0);
        for (name, places) in spelled.take(self.names) {
            let mut search = Command::new(&binary);
            search.args(["search", "--json", "--limit", "1", name, "--index"]).arg(&self.index);
            let output = measure(&mut search)?.output;
            let first = serde_json::Deserializer::from_slice(&output).into_iter::<Value>().next();
            let first = first.transpose()?.unwrap_or_default();
            let place = format!("{}:{}", first["path"].as_str().unwrap_or_default(), first["line"]);
            let is_local = matches!(first["kind"].as_str(), Some("local" | "argument" | "label"));
            let defines = first["name"] == **name && first["role"] == "definition" && !is_local;
            asked += 1;
            same += usize::from(places.contains(&place));
            match defines || places.contains(&place) {
                true => defining += 1,
                false => println!("{name}: first is {place}, but it is defined at {places:?}"),
            }
        }
        ensure!(asked > 0, "no definition in {} is in the tree", self.truth.display());
        println!(
            "Of {asked} names, {defining} have a definition first, and {same} one that the compiler chose."
        );
        Ok(())
    }

    /// The places that define each name that is not local.
    fn definitions(&self) -> Result<BTreeMap<String, BTreeSet<String>>> {
        let mut definitions = BTreeMap::<_, BTreeSet<_>>::new();
        for line in run(Command::new("gzip").arg("-dc").arg(&self.truth))?.lines() {
            let file: Value = serde_json::from_str(line)?;
            for row in file["rows"].as_array().context("a line of the truth has no rows")? {
                if let (Some(name), Some(place), false) =
                    (row[2].as_str(), row[6].as_str(), row[3] == "local")
                {
                    definitions.entry(name.to_owned()).or_default().insert(place.to_owned());
                }
            }
        }
        Ok(definitions)
    }

    fn spells(&self, place: &str, name: &str) -> bool {
        let line = place.rsplit_once(':').and_then(|(path, number)| {
            let text = std::fs::read_to_string(self.tree.join(path)).ok()?;
            Some(text.lines().nth(number.parse::<usize>().ok()?.checked_sub(1)?)?.to_owned())
        });
        line.is_some_and(|it| {
            it.split(|c: char| !c.is_alphanumeric() && c != '_').any(|it| it == name)
        })
    }
}
