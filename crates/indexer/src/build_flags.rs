//! What a tree's `compile_commands.json` says about the configuration that its users build.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Deserialize;
use symtrail_facts::Preferences;

/// Where build systems leave it, relative to the project's root.
const PLACES: [&str; 2] = ["compile_commands.json", "build/compile_commands.json"];

/// A response file is a few lines. The limit keeps a wrong `@` from reading a huge file.
const MAX_RESPONSE_FILE_BYTES: u64 = 1 << 20;

#[derive(Deserialize)]
struct Command {
    directory: String,
    #[serde(default)]
    arguments: Vec<String>,
    #[serde(default)]
    command: String,
}

/// It is read from disk, as git usually ignores it. An error says why it cannot be used.
pub fn read(root: &Path) -> Result<Option<Preferences>, String> {
    let Some(path) = PLACES.iter().map(|place| root.join(place)).find(|it| it.is_file()) else {
        return Ok(None);
    };
    let unusable = |cause: String| format!("{} is not used: {cause}", path.display());
    let bytes = std::fs::read(&path).map_err(|error| unusable(error.to_string()))?;
    let commands: Vec<Command> = serde_json::from_str(&symtrail_facts::text::decode(&bytes))
        .map_err(|error| unusable(error.to_string()))?;
    Ok(Some(common_flags(root, commands)))
}

/// The words of each `@file` that has been read, since many commands share one.
type ResponseFiles = HashMap<PathBuf, Vec<String>>;

impl Command {
    /// Its words, with those of each `@file` in its place. Only files in the project are read, and
    /// each only once, so one that names itself ends.
    fn words(self, root: &Path, files: &mut ResponseFiles) -> Vec<String> {
        let split = |text: &str| shlex::Shlex::new(text).collect::<Vec<_>>();
        let mut waiting =
            if self.arguments.is_empty() { split(&self.command) } else { self.arguments };
        let (mut words, mut included) = (Vec::new(), Vec::new());
        waiting.reverse();
        while let Some(word) = waiting.pop() {
            let Some(name) = word.strip_prefix('@') else {
                words.push(word);
                continue;
            };
            let Ok(path) = root.join(&self.directory).join(name).canonicalize() else { continue };
            let is_small =
                path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_RESPONSE_FILE_BYTES);
            if is_small && path.starts_with(root) && !included.contains(&path) {
                let read = |path: &PathBuf| {
                    split(&symtrail_facts::text::decode(&std::fs::read(path).unwrap_or_default()))
                };
                waiting.extend(
                    files.entry(path.clone()).or_insert_with_key(read).iter().rev().cloned(),
                );
                included.push(path);
            }
        }
        words
    }
}

/// The `-D` and the `-I` values that are in effect at the end of a command.
fn flags(words: Vec<String>) -> [Vec<String>; 2] {
    // For any other compiler than Microsoft's, `/D…` is a path.
    let takes_slashes = words.iter().any(|word| {
        let program = word.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
        matches!(program.trim_end_matches(".exe"), "cl" | "clang-cl" | "--driver-mode=cl")
            || word.ends_with("cl.exe")
    });
    let (mut defines, mut paths, mut words) = (Vec::<String>::new(), Vec::new(), words.into_iter());
    while let Some(word) = words.next() {
        let flag = word.strip_prefix('-').or(word.strip_prefix('/').filter(|_| takes_slashes));
        let Some((letter @ ("D" | "I" | "U"), rest)) = flag.and_then(|it| it.split_at_checked(1))
        else {
            continue;
        };
        let Some(value) = (!rest.is_empty()).then(|| rest.to_owned()).or_else(|| words.next())
        else {
            break;
        };
        if letter == "I" {
            paths.push(value);
            continue;
        }
        defines.retain(|define| define.split('=').next() != value.split('=').next());
        defines.extend((letter == "D").then_some(value));
    }
    [defines, paths]
}

/// The defines and the include directories in the tree that most commands share.
fn common_flags(root: &Path, commands: Vec<Command>) -> Preferences {
    let (total, mut files) = (commands.len(), ResponseFiles::new());
    // For each flag: how many commands have it, and how early the first one does.
    let (mut defines, mut paths) = (BTreeMap::new(), BTreeMap::new());
    for command in commands {
        let directory = root.join(&command.directory);
        let [defined, included] = flags(command.words(root, &mut files));
        let included =
            included.iter().map(|path| directory.join(path).to_string_lossy().into_owned());
        for (counts, values) in [(&mut defines, defined), (&mut paths, included.unique().collect())]
        {
            for (at, value) in values.into_iter().enumerate() {
                counts.entry(value).or_insert((0, at)).0 += 1;
            }
        }
    }
    let common = |counts: BTreeMap<String, (usize, usize)>| {
        let common = counts.into_iter().filter(|(_, (count, _))| count * 2 > total);
        common.sorted_by_key(|(_, (_, at))| *at).map(|(flag, _)| flag)
    };
    let in_tree = |path: String| {
        let path = std::fs::canonicalize(path).ok()?;
        let names = path.strip_prefix(root).ok()?.iter().map(|name| name.to_string_lossy());
        Some(itertools::join(names, "/")).filter(|path| !path.is_empty())
    };
    let paths = common(paths).filter_map(in_tree).collect();
    Preferences { defines: common(defines).collect(), paths, ..Preferences::default() }
}
