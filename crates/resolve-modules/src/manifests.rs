//! The names that `Cargo.toml`, `go.mod` and `package.json` give to directories.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use symtrail_facts::{Name, Program};

use crate::paths::{directory, distance, join};

/// Each kind is read when it is first needed.
#[derive(Default)]
pub struct Manifests {
    crates: OnceLock<Packages>,
    go_modules: OnceLock<Packages>,
    node_packages: OnceLock<Packages>,
}

/// For each name, the paths that it stands for.
pub struct Packages(FxHashMap<Name, Vec<String>>);

impl Manifests {
    /// They stand for the root files of libraries.
    pub fn crates(&self, program: &dyn Program) -> &Packages {
        self.crates.get_or_init(|| {
            Packages::read(program, "Cargo.toml", |text| {
                let manifest: toml::Table = text.parse().ok()?;
                let setting = |table: &str, key: &str| manifest.get(table)?.get(key)?.as_str();
                let name = setting("lib", "name").or(setting("package", "name"))?;
                Some((
                    name.replace('-', "_"),
                    setting("lib", "path").unwrap_or("src/lib.rs").into(),
                ))
            })
        })
    }

    pub fn go_modules(&self, program: &dyn Program) -> &Packages {
        self.go_modules.get_or_init(|| {
            Packages::read(program, "go.mod", |text| {
                let rest =
                    text.lines().find_map(|line| line.trim_start().strip_prefix("module"))?;
                Some((rest.split_whitespace().next()?.trim_matches('"').into(), String::new()))
            })
        })
    }

    pub fn node_packages(&self, program: &dyn Program) -> &Packages {
        self.node_packages.get_or_init(|| {
            Packages::read(program, "package.json", |text| {
                let manifest: serde_json::Value = serde_json::from_str(text).ok()?;
                Some((manifest["name"].as_str()?.into(), String::new()))
            })
        })
    }
}

impl Packages {
    /// `parse` gives a manifest's name, and the path beside it that the name stands for.
    fn read(
        program: &dyn Program,
        base_name: &str,
        parse: impl Fn(&str) -> Option<(String, String)>,
    ) -> Packages {
        let mut packages: FxHashMap<Name, Vec<String>> = FxHashMap::default();
        for &file in program.files_named(base_name).iter() {
            if let Some((name, relative)) = parse(&program.text(file)) {
                let path = join(directory(&program.file(file).path), &relative);
                packages.entry(name.into()).or_default().push(path);
            }
        }
        Packages(packages)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The nearest package of a name, and whether it is the only one.
    pub fn named(&self, name: &str, from: &str) -> Option<(&str, bool)> {
        let paths = self.0.get(name)?;
        let nearest = paths.iter().min_by_key(|path| distance(from, &format!("{path}/")))?;
        Some((nearest, paths.len() == 1))
    }

    /// The directory of the package with the longest name that starts an import path, and the rest.
    pub fn holding<'p>(&self, import: &'p str, from: &str) -> Option<(&str, &'p str)> {
        let ends = std::iter::once(import.len()).chain(import.rmatch_indices('/').map(|it| it.0));
        ends.into_iter().find_map(|end| Some((self.named(&import[..end], from)?.0, &import[end..])))
    }
}
