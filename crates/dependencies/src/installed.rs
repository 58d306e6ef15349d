//! Finds the sources that are installed on this machine for a project, to index them as libraries.
//!
//! Invariant: nothing is downloaded, and no program is run. A tree's files only choose among the
//! packages in the user's own caches, or name directories that really lie inside the tree.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::interface::Need;
use crate::versions;

/// A directory or an archive of sources that a project needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Installed {
    /// The name for its project. It is the same for all who share it.
    pub name: String,
    pub path: PathBuf,
    /// Globs of the only files that matter.
    pub include: &'static [&'static str],
    /// Globs of what to leave out.
    pub ignore: &'static [&'static str],
}

/// Where to look: the root of the file system, and the variables of the environment.
pub struct Machine<'a> {
    pub root: &'a Path,
    pub variable: &'a dyn Fn(&str) -> Option<PathBuf>,
}

const PYTHON: &[&str] = &["*.py", "*.pyi", "METADATA"];
const RUST: &[&str] = &["*.rs", "Cargo.toml"];
const GO: &[&str] = &["*.go", "go.mod"];
const TESTS: &[&str] = &["/tests", "/benches", "/examples"];

/// Whether a need is one that the usual installations can supply.
pub fn is_standard(need: &Need) -> bool {
    let header = need.key.strip_prefix("header:");
    header.is_some_and(symtrail_preprocessor::search_path::needs_system)
        || ["cargo:", "go:", "npm:", "python:", "jvm:"].iter().any(|it| need.key.starts_with(it))
}

fn library(
    name: impl Into<String>,
    path: PathBuf,
    include: &'static [&'static str],
) -> Option<Installed> {
    path.exists().then(|| Installed { name: name.into(), path, include, ignore: &[] })
}

/// The entries of a directory whose names start so, the highest version first.
fn children(directory: &Path, prefix: &str) -> Vec<(String, PathBuf)> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let named = entries.map(|it| (it.file_name().to_string_lossy().into_owned(), it.path()));
    let fitting = named.filter(|(name, _)| name.starts_with(prefix));
    fitting
        .sorted_by_key(|(name, _)| (versions::parse(&name[prefix.len()..]), name.clone()))
        .rev()
        .collect()
}

/// A path of the tree, unless a link takes it outside.
fn inside(tree: &Path, path: &Path) -> Option<PathBuf> {
    tree.join(path).canonicalize().ok().filter(|real| real.starts_with(tree))
}

fn read_inside(tree: &Path, name: &str) -> Option<String> {
    let path = inside(tree, Path::new(name)).filter(|it| it.is_file())?;
    Some(symtrail_facts::text::decode(&fs::read(path).ok()?).into_owned())
}

fn is_plain_name(name: &str) -> bool {
    !name.split(['/', '\\']).any(|part| matches!(part, "" | "." | ".."))
}

impl Machine<'_> {
    /// `tree` is the project's real directory, and `needs` are those of its interface.
    pub fn installed_for(&self, project: &str, tree: &Path, needs: &[Need]) -> Vec<Installed> {
        let of = |kind: &'static str| {
            needs.iter().filter_map(move |it| Some((it.key.strip_prefix(kind)?, it)))
        };
        let mut found = Vec::new();
        if of("header:").next().is_some() {
            found.extend(self.headers());
        }
        if of("python:").next().is_some() {
            found.extend(self.python(project, tree));
        }
        if of("npm:").next().is_some() {
            let include =
                &["*.ts", "*.mts", "*.cts", "*.tsx", "*.js", "*.mjs", "*.cjs", "package.json"];
            let modules = inside(tree, Path::new("node_modules"));
            found.extend(
                modules.and_then(|it| library(format!("{project}-node_modules"), it, include)),
            );
        }
        if of("cargo:").next().is_some() {
            found.extend(self.rust(tree, &of("cargo:").collect_vec()));
        }
        if of("go:").next().is_some() {
            found.extend(self.go(&of("go:").collect_vec()));
        }
        if of("jvm:").next().is_some() {
            found.extend(self.jvm(&of("maven:").collect_vec()));
        }
        found.into_iter().unique_by(|it| it.name.clone()).collect()
    }

    fn home(&self, variable: &str, default: &str) -> Option<PathBuf> {
        (self.variable)(variable).or_else(|| Some((self.variable)("HOME")?.join(default)))
    }

    /// The real path of the first program of this name on the `PATH`.
    fn program(&self, name: &str) -> Option<PathBuf> {
        let path = (self.variable)("PATH")?;
        std::env::split_paths(&path).find_map(|directory| directory.join(name).canonicalize().ok())
    }

    fn headers(&self) -> Vec<Installed> {
        let targets = children(&self.root.join("usr/lib/gcc"), "");
        let compiler = targets.iter().flat_map(|(_, target)| children(target, "")).next();
        let own = compiler.and_then(|(version, it)| {
            library(format!("gcc-{version}-include"), it.join("include"), &[])
        });
        let system = library("usr-include", self.root.join("usr/include"), &[]);
        let local = self.root.join("usr/local/include");
        let local = library("usr-local-include", local, &[])
            .filter(|it| !children(&it.path, "").is_empty());
        [system, local, own].into_iter().flatten().collect()
    }

    fn python(&self, project: &str, tree: &Path) -> Vec<Installed> {
        let own = [".venv", "venv", "env"].into_iter().filter_map(|it| inside(tree, Path::new(it)));
        let environment =
            own.chain((self.variable)("VIRTUAL_ENV")).find(|it| it.join("pyvenv.cfg").is_file());
        let installed = environment.and_then(|root| {
            let (version, directory) = children(&root.join("lib"), "python").into_iter().next()?;
            Some((version, inside(&root.canonicalize().ok()?, &directory.join("site-packages"))?))
        });
        let prefix =
            self.program("python3").and_then(|it| Some(it.parent()?.parent()?.join("lib")));
        let places = prefix.into_iter().chain([self.root.join("usr/lib")]);
        let all = places
            .flat_map(|it| children(&it, "python3."))
            .filter(|(_, it)| it.join("os.py").is_file());
        let standard =
            all.min_by_key(|(name, _)| installed.as_ref().is_some_and(|it| it.0 != *name));
        let standard =
            standard.and_then(|(name, path)| library(name, path, PYTHON)).map(|it| Installed {
                ignore: &["/site-packages", "/dist-packages", "/test", "/idlelib", "/lib2to3"],
                ..it
            });
        let packages =
            installed.and_then(|(_, it)| library(format!("{project}-site-packages"), it, PYTHON));
        standard.into_iter().chain(packages).collect()
    }

    /// The direct dependencies, in the versions that `Cargo.lock` has, else the newest that fit.
    fn rust(&self, tree: &Path, needs: &[(&str, &Need)]) -> Vec<Installed> {
        let lock = read_inside(tree, "Cargo.lock")
            .and_then(|it| toml::from_str::<serde_json::Value>(&it).ok());
        let locked = lock.iter().filter_map(|it| it["package"].as_array()).flatten();
        let locked = locked
            .filter_map(|it| Some(format!("{}-{}", it["name"].as_str()?, it["version"].as_str()?)));
        let locked: Vec<String> = locked.collect();
        let registries =
            self.home("CARGO_HOME", ".cargo").map(|it| children(&it.join("registry/src"), ""));
        let crates = registries.iter().flatten().flat_map(|(_, it)| children(it, "")).collect_vec();
        let best = |(name, need): &(&str, &Need)| {
            let fitting = crates.iter().filter_map(|it| {
                let (own, version) =
                    (it.0.get(..name.len())?, it.0[name.len()..].strip_prefix('-')?);
                let version = semver::Version::parse(version)
                    .ok()
                    .filter(|_| own.replace('-', "_") == *name)?;
                let fits =
                    need.requirement.is_empty() || versions::satisfies(&version, &need.requirement);
                fits.then(|| ((locked.contains(&it.0), version), it))
            });
            let (_, (name, path)) = fitting.max_by(|a, b| a.0.cmp(&b.0))?;
            Some(Installed { ignore: TESTS, ..library(name, path.clone(), RUST)? })
        };
        let toolchains =
            self.home("RUSTUP_HOME", ".rustup").map(|it| children(&it.join("toolchains"), ""));
        let roots =
            toolchains.into_iter().flatten().map(|(_, it)| it).chain([self.root.join("usr")]);
        let mut sources = roots.map(|it| it.join("lib/rustlib/src/rust/library"));
        let standard = sources.find_map(|it| library("rust-std", it, RUST));
        let standard = standard
            .map(|it| Installed { ignore: &["/stdarch", "/vendor", "tests", "benches"], ..it });
        standard.into_iter().chain(needs.iter().filter_map(best)).collect()
    }

    fn go(&self, needs: &[(&str, &Need)]) -> Vec<Installed> {
        let beside = self.program("go").and_then(|it| Some(it.parent()?.parent()?.to_owned()));
        let mut roots = (self.variable)("GOROOT")
            .into_iter()
            .chain(beside)
            .chain([self.root.join("usr/local/go")]);
        let standard = roots.find_map(|it| library("go-std", it.join("src"), GO));
        let cache = (self.variable)("GOMODCACHE")
            .or_else(|| Some(self.home("GOPATH", "go")?.join("pkg/mod")));
        let module = |(name, need): &(&str, &Need)| {
            let versioned =
                Some(format!("{name}@{}", need.requirement)).filter(|it| is_plain_name(it))?;
            // The cache writes a capital letter as `!` and its small form.
            let escape = |it: char| {
                if it.is_ascii_uppercase() {
                    format!("!{}", it.to_ascii_lowercase())
                } else {
                    it.into()
                }
            };
            let path = cache.as_ref()?.join(versioned.chars().map(escape).collect::<String>());
            library(versioned.replace('/', "-"), path, GO)
        };
        let all = standard.into_iter().chain(needs.iter().filter_map(module));
        all.map(|it| Installed { ignore: &["/cmd", "testdata", "*_test.go"], ..it }).collect()
    }

    /// These are archives, which the caller unpacks.
    fn jvm(&self, needs: &[(&str, &Need)]) -> Vec<Installed> {
        let beside = self.program("javac").and_then(|it| Some(it.parent()?.parent()?.to_owned()));
        let mut homes = (self.variable)("JAVA_HOME").into_iter().chain(beside);
        let standard = homes.find_map(|home| {
            let version = versions::parse(&home.file_name()?.to_string_lossy())
                .map(|it| format!("-{}", it.major));
            library(
                format!("jdk{}", version.unwrap_or_default()),
                home.join("lib/src.zip"),
                &["/java.*"],
            )
        });
        let artifact = |(name, need): &(&str, &Need)| {
            let ((group, name), version) = (name.split_once(':')?, &need.requirement);
            let (archive, home) =
                (format!("{name}-{version}-sources.jar"), (self.variable)("HOME")?);
            let in_maven = format!("{}/{name}/{version}/{archive}", group.replace('.', "/"));
            let in_gradle = format!(".gradle/caches/modules-2/files-2.1/{group}/{name}/{version}");
            is_plain_name(&in_maven).then_some(())?;
            let in_gradle =
                children(&home.join(in_gradle), "").into_iter().map(|(_, it)| it.join(&archive));
            let mut places =
                [home.join(".m2/repository").join(in_maven)].into_iter().chain(in_gradle);
            places.find_map(|it| {
                library(format!("{group}.{name}-{version}"), it, &["*.java", "*.kt"])
            })
        };
        standard.into_iter().chain(needs.iter().filter_map(artifact)).collect()
    }
}
