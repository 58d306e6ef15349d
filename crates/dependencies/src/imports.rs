//! The offers and needs that follow from where files lie and from what they include or import.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use symtrail_facts::{Import, ImportKind, Language, Name};
use symtrail_preprocessor::paths::{base_name, directory, is_header, is_source, stem};
use symtrail_preprocessor::search_path::{self, SearchRoot};

use crate::interface::{FileFacts, Offer, Strength};
use crate::manifests::npm_package;

/// Many projects have, or generate, a header or a module of such a name for their own use.
const PRIVATE_NAMES: &str = "common conf config conftest constants debug defs docs error errors \
    example examples helpers internal log logging main misc options platform scripts settings setup \
    test tests tools types util utils version";

/// The top-level modules of Python's standard library.
const PYTHON_STANDARD: &str = include_str!("python_standard_modules.txt");

fn is_among(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name)
}

pub(crate) fn key(kind: &str, name: &str) -> Name {
    [kind, ":", name].into_iter().collect()
}

fn is_c(language: Language) -> bool {
    matches!(language, Language::C | Language::Cxx | Language::ObjectiveC)
}

pub(crate) fn declares_package(language: Language) -> bool {
    package_kind(language).is_some()
}

fn package_kind(language: Language) -> Option<&'static str> {
    match language {
        Language::Java | Language::Kotlin | Language::Scala => Some("jvm"),
        Language::CSharp => Some("dotnet"),
        _ => None,
    }
}

/// The key of the package or namespace that a file says it is in.
pub(crate) fn declared_package(language: Language, text: &str) -> Option<Name> {
    static CLAUSE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m-u)^[ \t]*(?:package|namespace)[ \t]+([\w.]+)[ \t]*(?:[;{]|$)")
            .expect("it is a constant")
    });
    Some(key(package_kind(language)?, &CLAUSE.captures(text)?[1]))
}

/// The paths of one revision, arranged for looking up what it can supply itself.
pub(crate) struct Tree<'a> {
    project: &'a str,
    is_library: bool,
    by_base_name: FxHashMap<&'a str, Vec<&'a str>>,
    /// The directories that have an `__init__.py`.
    python_packages: FxHashSet<&'a str>,
    /// Whether it is an implementation of the standard library of C or C++, or of Python's.
    is_c_library: bool,
    is_python_library: bool,
}

impl<'a> Tree<'a> {
    pub fn new(project: &'a str, is_library: bool, files: &'a [FileFacts]) -> Tree<'a> {
        let mut by_base_name: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
        for file in files {
            by_base_name.entry(base_name(&file.path)).or_default().push(&file.path);
        }
        let named = |name: &str| by_base_name.get(name).into_iter().flatten().copied();
        let initialisers = named("__init__.py").chain(named("__init__.pyi"));
        let python_packages = initialisers.map(directory).collect();
        let has_any = |name, paths: &[&str]| named(name).any(|path| paths.contains(&path));
        let is_c_library =
            has_any("stdio.h", &["include/stdio.h"]) && has_any("stdlib.h", &["include/stdlib.h"]);
        let is_python_library =
            has_any("os.py", &["os.py", "Lib/os.py"]) && named("posixpath.py").count() > 0;
        Tree { project, is_library, by_base_name, python_packages, is_c_library, is_python_library }
    }

    pub fn offers(&self, file: &FileFacts) -> Vec<Offer> {
        match file.language {
            language if is_c(language) && !is_source(&file.path) => self.header_offers(&file.path),
            Language::Python => self.python_offer(&file.path).into_iter().collect(),
            _ => Vec::new(),
        }
    }

    fn header_offers(&self, path: &str) -> Vec<Offer> {
        let mut offers = Vec::new();
        for (spelling, root) in search_path::spellings(path, self.is_library) {
            let is_system =
                root >= SearchRoot::SystemCxx || self.is_c_library && root == SearchRoot::Include;
            let is_bare = !spelling.contains('/');
            if is_bare && is_header(spelling) {
                let through_name = format!("{}/{spelling}", self.project);
                if is_system || !search_path::needs_system(&through_name) {
                    offers.push(Offer {
                        key: key("header", &through_name),
                        strength: Strength::Published,
                    });
                }
            }
            let is_private = is_bare && is_among(PRIVATE_NAMES, stem(spelling));
            if is_system || !is_private && !search_path::needs_system(spelling) {
                let strength = match root {
                    SearchRoot::Sources => Strength::Reachable,
                    SearchRoot::SystemCxx if is_bare && spelling.ends_with(".h") => {
                        Strength::Reachable
                    }
                    _ => Strength::Published,
                };
                offers.push(Offer { key: key("header", spelling), strength });
            }
        }
        offers
    }

    /// The name under which a file can be imported from outside any package, with the directory
    /// that holds that module or package.
    fn python_top<'p>(&self, path: &'p str) -> (&'p str, &'p str) {
        let (mut name, mut around) = (stem(path), directory(path));
        while !around.is_empty() && self.python_packages.contains(around) {
            (name, around) = (base_name(around), directory(around));
        }
        (name, around)
    }

    fn python_offer(&self, path: &str) -> Option<Offer> {
        let (name, around) = self.python_top(path);
        let inner =
            around.split('/').skip_while(|it| matches!(*it, "" | "src" | "lib" | "Lib" | "python"));
        let has_manifest = |dir: &str| {
            let manifests = ["pyproject.toml", "setup.py"].map(|it| self.by_base_name.get(it));
            manifests.into_iter().flatten().flatten().any(|it| directory(it) == dir)
        };
        let is_root = has_manifest(around) || around.strip_suffix("/src").is_some_and(has_manifest);
        let name: Name = match (&inner.collect::<Vec<_>>()[..], name) {
            // A checkout that is itself the package has its `__init__.py` at the root.
            ([], "__init__") => self.project.into(),
            ([], _) => name.into(),
            _ if is_root => name.into(),
            // A package with no `__init__.py` may be spread over several projects.
            ([namespace], _) if !is_among(PRIVATE_NAMES, namespace) => {
                format!("{namespace}.{name}").into()
            }
            _ => return None,
        };
        let first = name.split('.').next().unwrap_or_default();
        let is_withheld = is_among(PRIVATE_NAMES, first) || is_among(PYTHON_STANDARD, first);
        let strength =
            if stem(path) == "__init__" { Strength::Published } else { Strength::Reachable };
        (self.is_python_library || !is_withheld)
            .then(|| Offer { key: key("python", &name), strength })
    }

    /// Each key that some file needs, with the first such file.
    pub fn needs<'f>(&self, files: &'f [FileFacts]) -> Vec<(Name, &'f FileFacts)> {
        let python = files.iter().filter(|file| file.language == Language::Python);
        let own_modules: FxHashSet<&str> =
            python.map(|file| self.python_top(&file.path).0).collect();
        let (mut needs, mut seen) = (Vec::new(), FxHashSet::default());
        for file in files {
            needs.extend(
                implied(file.language)
                    .filter(|it| seen.insert((file.language, *it, None)))
                    .map(|it| (it.into(), file)),
            );
            for import in file.imports.iter() {
                let member = match &import.kind {
                    ImportKind::Member { name, .. } if file.language == Language::Python => {
                        Some(name.as_str())
                    }
                    _ => None,
                };
                if seen.insert((file.language, import.path.as_str(), member)) {
                    let keys = self.keys_of(file.language, import, member, &own_modules);
                    needs.extend(keys.into_iter().map(|key| (key, file)));
                }
            }
        }
        needs
    }

    fn keys_of(
        &self,
        language: Language,
        import: &Import,
        member: Option<&str>,
        own_modules: &FxHashSet<&str>,
    ) -> Vec<Name> {
        let path = import.path.as_str();
        let prefixes = |kind: &str, separator: char| {
            let ends = path.match_indices(separator).map(|(end, _)| end).chain([path.len()]);
            ends.map(|end| key(kind, &path[..end])).collect::<Vec<_>>()
        };
        match language {
            _ if path.is_empty() || path.starts_with(['.', '/']) => Vec::new(),
            _ if is_c(language) => match import.kind {
                ImportKind::Include { .. } if !self.has_header(path) => vec![key("header", path)],
                _ => Vec::new(),
            },
            Language::Python => {
                let mut parts = path.split('.').chain(member);
                let first = parts.next().unwrap_or_default();
                let second = parts.next().map(|second| key("python", &format!("{first}.{second}")));
                let keys = [key("python", first)].into_iter().chain(second);
                keys.filter(|_| !own_modules.contains(first)).collect()
            }
            language if language.is_ecmascript() => {
                let name = if path.starts_with("node:") { "node" } else { npm_package(path) };
                vec![key("npm", name)]
            }
            Language::Go => prefixes("go", '/'),
            // A crate with a manifest can use only what that names.
            Language::Rust if !self.by_base_name.contains_key("Cargo.toml") => {
                vec![key("cargo", path.split("::").next().unwrap_or_default())]
            }
            _ => {
                let Some(kind) = package_kind(language) else { return Vec::new() };
                // On the JVM, the first capitalised part is a class.
                let is_package = |key: &Name| kind != "jvm" || !key.contains(char::is_uppercase);
                prefixes(kind, '.').into_iter().rfind(is_package).into_iter().collect()
            }
        }
    }

    /// A standard header of the tree's own serves only a part of it, so the system's is needed too.
    fn has_header(&self, written: &str) -> bool {
        let ends_so = |path: &&str| {
            path.strip_suffix(written).is_some_and(|it| it.is_empty() || it.ends_with('/'))
        };
        let namesakes = self.by_base_name.get(base_name(written));
        namesakes.is_some_and(|paths| paths.iter().any(ends_so))
            && (self.is_library || !search_path::is_standard(written))
    }
}

/// What every file of a language uses without importing it.
fn implied(language: Language) -> impl Iterator<Item = &'static str> {
    let keys: &[&str] = match language {
        Language::Rust => &["cargo:std"],
        Language::Go => &["go:std"],
        Language::Java | Language::Kotlin | Language::Scala => &["jvm:java.lang"],
        _ => &[],
    };
    keys.iter().copied()
}
