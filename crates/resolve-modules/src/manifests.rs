//! What `Cargo.toml`, `go.mod`, `package.json` and `tsconfig.json` say about their directories.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use serde_json::Value;
use symtrail_facts::Program;

use crate::paths::{
    base_name, can_see, directory, distance, is_same_project, is_within, join, project_root,
};

/// How many files a `tsconfig.json` may extend in turn.
const MAX_EXTENDS: usize = 8;

/// Each kind is read when it is first needed.
#[derive(Default)]
pub struct Manifests {
    crates: OnceLock<Arc<Packages>>,
    go_modules: OnceLock<Arc<Packages>>,
    node_packages: OnceLock<Arc<Packages>>,
    typescript: OnceLock<Arc<Packages>>,
}

#[derive(Default)]
pub struct Package {
    name: String,
    pub directory: String,
    /// The files that importing it may mean, relative to its directory and best first.
    pub entries: Vec<String>,
    /// What stands for what: renamed dependencies, or patterns of paths with their targets.
    pub aliases: Vec<(String, String)>,
}

#[derive(Default)]
pub struct Packages {
    all: Vec<Package>,
    by_name: FxHashMap<String, Vec<usize>>,
    by_directory: FxHashMap<String, usize>,
}

impl Manifests {
    pub fn crates(&self, program: &dyn Program) -> Arc<Packages> {
        Packages::read(&self.crates, program, &["Cargo.toml"], |_, text| {
            let manifest: toml::Table = text.parse().ok()?;
            let setting = |table: &str, key: &str| manifest.get(table)?.get(key)?.as_str();
            let name = setting("lib", "name").or(setting("package", "name")).unwrap_or_default();
            let tables = ["dependencies", "dev-dependencies", "build-dependencies"]
                .map(|it| manifest.get(it));
            let shared = manifest.get("workspace").and_then(|it| it.get("dependencies"));
            let dependencies =
                tables.into_iter().chain([shared]).filter_map(|it| it?.as_table()).flatten();
            let renamed = |(name, it): (&String, &toml::Value)| {
                Some((name.replace('-', "_"), it.get("package")?.as_str()?.replace('-', "_")))
            };
            Some(Package {
                name: name.replace('-', "_"),
                entries: vec![setting("lib", "path").unwrap_or("src/lib.rs").into()],
                aliases: dependencies.filter_map(renamed).collect(),
                ..Package::default()
            })
        })
    }

    pub fn go_modules(&self, program: &dyn Program) -> Arc<Packages> {
        Packages::read(&self.go_modules, program, &["go.mod"], |_, text| {
            let rest = text.lines().find_map(|line| line.trim_start().strip_prefix("module"))?;
            Some(Package {
                name: rest.split_whitespace().next()?.trim_matches('"').into(),
                ..Package::default()
            })
        })
    }

    pub fn node_packages(&self, program: &dyn Program) -> Arc<Packages> {
        Packages::read(&self.node_packages, program, &["package.json"], |_, text| {
            let manifest: Value = serde_json::from_str(text).ok()?;
            let entries =
                ["source", "types", "typings", "module", "main"].map(|key| manifest[key].as_str());
            let mut aliases = Vec::new();
            for key in ["exports", "imports"] {
                add_exports(".", &manifest[key], &mut aliases);
            }
            // Declarations say more than compiled code does.
            aliases.sort_by_key(|(_, target)| !target.ends_with("ts"));
            Some(Package {
                name: manifest["name"].as_str().unwrap_or_default().into(),
                entries: entries.into_iter().flatten().map(String::from).collect(),
                aliases,
                ..Package::default()
            })
        })
    }

    /// The aliases of these packages lead to whole paths.
    pub fn typescript(&self, program: &dyn Program) -> Arc<Packages> {
        Packages::read(
            &self.typescript,
            program,
            &["jsconfig.json", "tsconfig.json"],
            |path, text| {
                let mut files = vec![(path.to_owned(), with_comments(text)?)];
                for index in 0..MAX_EXTENDS {
                    let Some((path, file)) = files.get(index) else { break };
                    let extended = file["extends"]
                        .as_array()
                        .map_or(std::slice::from_ref(&file["extends"]), |it| it);
                    // A project that only refers to others, as Vite's templates do, has its settings in them.
                    let referred =
                        file["references"].as_array().into_iter().flatten().map(|it| &it["path"]);
                    let referred = referred
                        .filter_map(Value::as_str)
                        .filter(|it| !it.trim_start_matches("./").contains('/'));
                    let written = extended.iter().rev().filter_map(Value::as_str).chain(referred);
                    let paths = written.map(|it| {
                        join(directory(path), &format!("{}.json", it.trim_end_matches(".json")))
                    });
                    let read = |path: String| {
                        let files = program.files_named(base_name(&path));
                        let file = files.iter().find(|&&it| program.file(it).path == path)?;
                        Some((path, with_comments(&program.text(*file))?))
                    };
                    let more: Vec<_> = paths.filter_map(read).collect();
                    files.extend(more);
                }
                let option = |key: &str| {
                    files.iter().find_map(|(path, it)| {
                        Some((directory(path), it["compilerOptions"].get(key)?))
                    })
                };
                let base = option("baseUrl").and_then(|(home, it)| Some(join(home, it.as_str()?)));
                let mut aliases = Vec::new();
                if let Some((home, paths)) = option("paths") {
                    for (pattern, targets) in paths.as_object()? {
                        let targets =
                            targets.as_array().into_iter().flatten().filter_map(Value::as_str);
                        aliases.extend(targets.map(|it| {
                            (pattern.clone(), join(base.as_deref().unwrap_or(home), it))
                        }));
                    }
                }
                aliases.extend(base.map(|base| ("*".into(), join(&base, "*"))));
                Some(Package { aliases, ..Package::default() })
            },
        )
    }
}

/// Reads JSON that may have comments and trailing commas.
fn with_comments(text: &str) -> Option<Value> {
    let mut text = text.to_owned();
    json_strip_comments::strip(&mut text).ok()?;
    serde_json::from_str(&text).ok()
}

/// Adds the targets of a path under all conditions, such as `import` and `types`.
fn add_exports(path: &str, exports: &Value, all: &mut Vec<(String, String)>) {
    match exports {
        Value::String(target) => all.push((path.into(), target.clone())),
        Value::Array(targets) => targets.iter().for_each(|it| add_exports(path, it, all)),
        Value::Object(entries) => {
            for (key, value) in entries {
                add_exports(if key.starts_with(['.', '#']) { key } else { path }, value, all);
            }
        }
        _ => {}
    }
}

impl Packages {
    /// `parse` is given the path and the text of a manifest.
    fn read(
        cache: &OnceLock<Arc<Packages>>,
        program: &dyn Program,
        base_names: &[&str],
        parse: impl Fn(&str, &str) -> Option<Package>,
    ) -> Arc<Packages> {
        if let Some(known) = cache.get() {
            return known.clone();
        }
        let mut packages = Packages::default();
        for file in base_names.iter().flat_map(|name| program.files_named(name).to_vec()) {
            let path = &program.file(file).path;
            if let Some(package) = parse(path, &program.text(file)) {
                packages.by_name.entry(package.name.clone()).or_default().push(packages.all.len());
                packages.by_directory.insert(directory(path).into(), packages.all.len());
                packages.all.push(Package { directory: directory(path).into(), ..package });
            }
        }
        let packages = Arc::new(packages);
        if program.is_interrupted() { packages } else { cache.get_or_init(|| packages).clone() }
    }

    pub fn has_any_in(&self, project: &str) -> bool {
        self.all.iter().any(|it| project_root(&it.directory) == project)
    }

    /// The packages whose directories hold a file, innermost first and within its project.
    pub fn around<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a Package> {
        let root = project_root(path);
        let upwards = std::iter::successors(Some(directory(path)), move |it| {
            (*it != root && !it.is_empty()).then(|| directory(it))
        });
        upwards.filter_map(|it| Some(&self.all[*self.by_directory.get(it)?]))
    }

    /// The nearest package of a name, and whether no other could be meant.
    pub fn named(&self, name: &str, from: &str) -> Option<(&Package, bool)> {
        let all = self
            .by_name
            .get(name)
            .filter(|_| !name.is_empty())?
            .iter()
            .map(|&index| &self.all[index]);
        let rank = |it: &Package| {
            // A package in `node_modules` is seen only from the directory around that.
            let home = it
                .directory
                .rsplit_once("node_modules/")
                .map(|(home, _)| home.trim_end_matches('/'));
            let is_hidden = home.is_some_and(|home| !is_within(from, home));
            (
                is_hidden,
                !is_same_project(from, &it.directory),
                distance(from, &format!("{}/", it.directory)),
            )
        };
        let mut visible: Vec<_> = all.filter(|it| can_see(from, &it.directory)).collect();
        visible.sort_by_cached_key(|it| rank(it));
        let (first, second) = (*visible.first()?, visible.get(1));
        let tier = |it: &Package| (rank(it).0, rank(it).1, rank(it).2.0);
        Some((first, second.is_none_or(|second| tier(first) < tier(second))))
    }

    /// The package with the longest name that starts an import path, and the rest of the path.
    pub fn holding<'p>(&self, import: &'p str, from: &str) -> Option<(&Package, &'p str)> {
        let ends = std::iter::once(import.len()).chain(import.rmatch_indices('/').map(|it| it.0));
        ends.into_iter().find_map(|end| Some((self.named(&import[..end], from)?.0, &import[end..])))
    }
}
