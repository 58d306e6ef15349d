//! The directories of Go's packages, and the platforms for which their files are built.

use symtrail_facts::{FileId, Language, split_project};

use crate::lookup::Lookup;
use crate::paths::{base_name, directory, join, project_root};

const SYSTEMS: &[&str] = &[
    "linux",
    "aix",
    "android",
    "darwin",
    "dragonfly",
    "freebsd",
    "illumos",
    "ios",
    "js",
    "netbsd",
    "openbsd",
    "plan9",
    "solaris",
    "wasip1",
    "windows",
    "zos",
];
const ARCHITECTURES: &[&str] = &[
    "amd64", "386", "arm", "arm64", "loong64", "mips", "mips64", "mips64le", "mipsle", "ppc64",
    "ppc64le", "riscv64", "s390x", "wasm",
];

impl Lookup<'_> {
    /// The directory of the package that an import names, if the index has it.
    pub fn go_directory(&self, from: FileId, import: &str) -> Option<String> {
        let from = self.path(from);
        if import.starts_with('.') {
            return Some(join(directory(&from), import));
        }
        let modules = self.modules.manifests.go_modules(self.program);
        if let Some((module, rest)) = modules.holding(import, &from) {
            return Some(join(&module.directory, rest));
        }
        // Each file of a package mentions its name.
        let files = self.program.mentioning(package_name(import));
        let files = files
            .iter()
            .map(|id| self.program.file(FileId(id)))
            .filter(|it| it.language == Language::Go);
        let holds = |path: &str| {
            let own = directory(split_project(path).1);
            match crate::paths::root_of(own, import) {
                Some(root) => matches!(base_name(root), "vendor" | "src" | ""),
                // A tree without a `go.mod` lies somewhere below the root of its import paths.
                None => {
                    !modules.has_any_in(project_root(path))
                        && import.contains('.')
                        && !own.is_empty()
                        && crate::paths::root_of(import, own).is_some()
                }
            }
        };
        let found = files.filter(|it| holds(&it.path) && crate::paths::can_see(&from, &it.path));
        let nearest =
            found.min_by_key(|it| (crate::paths::distance(&from, &it.path), it.path.clone()))?;
        Some(directory(&nearest.path).into())
    }

    /// The file that stands for the package of a name in a directory.
    pub fn go_package_file(&self, package: &str, name: &str) -> Option<FileId> {
        let files = self.program.mentioning(name);
        let files = files.iter().map(|id| (self.program.file(FileId(id)), FileId(id)));
        let files =
            files.filter(|(it, _)| it.language == Language::Go && directory(&it.path) == package);
        let rank =
            |path: &str| (path.ends_with("_test.go"), base_name(path) != "doc.go", path.to_owned());
        files.min_by_key(|(source, _)| rank(&source.path)).map(|(_, file)| file)
    }
}

/// The name that a package has by convention: `yaml` for `go-yaml.v3` and for `yaml/v3`.
pub fn package_name(import: &str) -> &str {
    let is_version = |it: &str| it.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok());
    let versioned = import.rsplit_once(['/', '.']).filter(|(_, last)| is_version(last));
    let name = base_name(versioned.map_or(import, |(rest, _)| rest));
    name.trim_start_matches("go-").trim_end_matches("-go")
}

/// What a file's name and its `//go:build` line say of the builds that have it.
#[derive(Default)]
pub struct Platform {
    system: Option<&'static str>,
    architecture: Option<&'static str>,
    /// Its other tags, and whether each is set.
    tags: Vec<(String, bool)>,
}

#[derive(Clone, Copy)]
pub struct Verdict {
    /// Whether some build has both files.
    pub is_possible: bool,
    /// Whether a build for Linux on x86-64 has it, as far as the platform leaves that open.
    pub is_usual: bool,
}

/// The system and the architecture in a name such as `dial_linux_arm64_test.go`.
fn suffixes(path: &str) -> impl Iterator<Item = &str> {
    let stem = base_name(path).trim_end_matches(".go").trim_end_matches("_test");
    let words = stem.split_once('_').map_or("", |(_, rest)| rest).rsplit('_').take(2);
    words.take_while(|it| SYSTEMS.contains(it) || ARCHITECTURES.contains(it))
}

impl Platform {
    pub fn of(path: &str, constraint: &str) -> Platform {
        let mut platform = Platform::default();
        let is_conjunction = !constraint.contains(['|', '(']);
        let terms =
            constraint.split("&&").map(str::trim).filter(|it| is_conjunction && !it.is_empty());
        for term in suffixes(path).chain(terms) {
            let find = |words: &[&'static str]| words.iter().copied().find(|it| *it == term);
            (platform.system, platform.architecture) =
                (platform.system.or(find(SYSTEMS)), platform.architecture.or(find(ARCHITECTURES)));
            platform.tags.push((term.trim_start_matches('!').into(), !term.starts_with('!')));
        }
        platform
    }

    /// Whether a tag is set. None if the platform does not say.
    fn has(&self, tag: &str) -> Option<bool> {
        let own = self.tags.iter().find(|it| it.0 == tag).map(|it| it.1);
        own.or_else(|| match tag {
            "unix" => self.system.map(|it| !matches!(it, "windows" | "plan9" | "js" | "wasip1")),
            _ if SYSTEMS.contains(&tag) => self.system.map(|it| it == tag),
            _ if ARCHITECTURES.contains(&tag) => self.architecture.map(|it| it == tag),
            _ => None,
        })
    }

    pub fn builds(&self, path: &str, constraint: &str) -> Verdict {
        let holds = |has: &dyn Fn(&str) -> Option<bool>| {
            suffixes(path).all(|it| has(it) != Some(false))
                && (constraint.is_empty()
                    || disjunction(&mut { constraint }, has, 0) != Some(false))
        };
        let usually = |tag: &str| {
            matches!(tag, "linux" | "amd64" | "unix" | "gc" | "cgo") || tag.starts_with("go1.")
        };
        Verdict {
            is_possible: holds(&|tag| self.has(tag)),
            is_usual: holds(&|tag| Some(self.has(tag).unwrap_or_else(|| usually(tag)))),
        }
    }
}

fn eat(rest: &mut &str, mark: &str) -> bool {
    rest.trim_start().strip_prefix(mark).map(|after| *rest = after).is_some()
}

/// Evaluates the start of a constraint. None means that it may hold or not.
fn disjunction(rest: &mut &str, has: &dyn Fn(&str) -> Option<bool>, depth: u32) -> Option<bool> {
    // `false < unknown < true`, so `&&` takes the least and `||` the greatest.
    let order = |it: &Option<bool>| it.map_or(1, |it| 2 * u8::from(it));
    let (mut any, mut all) = (Some(false), Some(true));
    loop {
        let is_negated = eat(rest, "!");
        let value = if depth < 20 && eat(rest, "(") {
            let inner = disjunction(rest, has, depth + 1);
            eat(rest, ")");
            inner
        } else {
            let text = rest.trim_start();
            *rest = text.trim_start_matches(|c: char| c.is_alphanumeric() || "._".contains(c));
            has(&text[..text.len() - rest.len()])
        };
        all = std::cmp::min_by_key(all, value.map(|it| it != is_negated), order);
        if !eat(rest, "&&") {
            any = std::cmp::max_by_key(any, all.replace(true), order);
            if !eat(rest, "||") {
                return any;
            }
        }
    }
}
