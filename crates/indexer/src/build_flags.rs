//! What a tree's `compile_commands.json` says about the configuration that its users build.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use serde::Deserialize;
use symtrail_facts::Preferences;

/// Where build systems leave it, relative to the project's root.
const PLACES: [&str; 2] = ["compile_commands.json", "build/compile_commands.json"];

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

/// The defines and the include directories in the tree that most commands share.
fn common_flags(root: &Path, commands: Vec<Command>) -> Preferences {
    let total = commands.len();
    // For each flag: how many commands have it, and how early the first one does.
    let (mut defines, mut paths) = (BTreeMap::new(), BTreeMap::new());
    for Command { directory, arguments, command } in commands {
        let words = arguments.into_iter().chain(shlex::Shlex::new(&command));
        let mut words = words.enumerate();
        while let Some((at, word)) = words.next() {
            let Some((flag @ ("-D" | "-I"), rest)) = word.split_at_checked(2) else { continue };
            let next = || words.next().map(|(_, word)| word);
            let Some(value) = Some(rest.to_owned()).filter(|it| !it.is_empty()).or_else(next)
            else {
                break;
            };
            let (counts, key) = match flag {
                "-D" => (&mut defines, value),
                _ => (&mut paths, root.join(&directory).join(value).to_string_lossy().into_owned()),
            };
            counts.entry(key).or_insert((0, at)).0 += 1;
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
