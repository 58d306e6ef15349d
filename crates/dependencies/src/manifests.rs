//! Reads the names and the requirements of packages from the files of package managers.
//!
//! A manifest that cannot be parsed gives nothing: its project's imports are still evidence.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use symtrail_facts::Name;
use symtrail_preprocessor::paths::{base_name, directory};

use crate::imports::key;
use crate::interface::Package;

#[derive(Debug, Default)]
pub(crate) struct Manifest {
    pub packages: Vec<Package>,
    /// The key of each package that it requires, with the versions that it accepts.
    pub requirements: Vec<(Name, Name)>,
}

/// Adds what a manifest says, given its path and its text. It stops at what it cannot parse.
type Reader = fn(&str, &str, &mut Manifest) -> Option<()>;

fn reader(base_name: &str) -> Option<Reader> {
    Some(match base_name {
        "Cargo.toml" => cargo,
        "go.mod" => go,
        "package.json" => npm,
        "pyproject.toml" => pyproject,
        "requirements.txt" => requirements,
        "METADATA" | "PKG-INFO" => python_metadata,
        "pom.xml" => maven,
        "build.gradle" | "build.gradle.kts" => gradle,
        _ => return None,
    })
}

pub(crate) fn is_manifest(base_name: &str) -> bool {
    reader(base_name).is_some()
}

pub(crate) fn read(path: &str, text: &str) -> Manifest {
    let mut manifest = Manifest::default();
    reader(base_name(path)).and_then(|read| read(path, text, &mut manifest));
    manifest
}

impl Manifest {
    fn declare(&mut self, key: Name, version: Option<&str>) {
        self.packages.push(Package { key, version: version.unwrap_or_default().into() });
    }

    fn require(&mut self, key: Name, requirement: Option<&str>) {
        self.requirements.push((key, requirement.unwrap_or_default().trim().into()));
    }
}

fn entries(table: &Value) -> impl Iterator<Item = (&String, &Value)> {
    table.as_object().into_iter().flatten()
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn cargo(_: &str, text: &str, manifest: &mut Manifest) -> Option<()> {
    let root: Value = toml::from_str(text).ok()?;
    let crate_key = |name: &str| key("cargo", &name.replace('-', "_"));
    if let Some(name) = root["package"]["name"].as_str() {
        manifest.declare(crate_key(name), root["package"]["version"].as_str());
    }
    let targets = entries(&root["target"]).map(|(_, table)| table);
    for table in [&root["workspace"], &root].into_iter().chain(targets) {
        let kinds = ["dependencies", "dev-dependencies", "build-dependencies"];
        for (name, value) in kinds.into_iter().flat_map(|kind| entries(&table[kind])) {
            // To Cargo, a bare version admits every compatible one.
            let version = value.as_str().or(value["version"].as_str());
            let is_bare =
                version.is_some_and(|it| it.starts_with(|first: char| first.is_ascii_digit()));
            let version = version.map(|it| format!("{}{it}", if is_bare { "^" } else { "" }));
            manifest
                .require(crate_key(value["package"].as_str().unwrap_or(name)), version.as_deref());
        }
    }
    Some(())
}

fn go(_: &str, text: &str, manifest: &mut Manifest) -> Option<()> {
    let mut is_in_requirements = false;
    for line in text.lines() {
        let code = line.split("//").next().unwrap_or_default();
        let words: Vec<&str> = code.split_whitespace().map(|it| it.trim_matches('"')).collect();
        match words[..] {
            ["module", name] => manifest.declare(key("go", name), None),
            [keyword, "("] => is_in_requirements = keyword == "require",
            [")"] => is_in_requirements = false,
            ["require", name, version] => manifest.require(key("go", name), Some(version)),
            [name, version] if is_in_requirements => {
                manifest.require(key("go", name), Some(version))
            }
            _ => {}
        }
    }
    Some(())
}

/// The package that an import's specifier names: `a` of `a/b`, and `@a/b` of `@a/b/c`.
pub(crate) fn npm_package(specifier: &str) -> &str {
    let end = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    end.map_or(specifier, |(end, _)| &specifier[..end])
}

fn npm(_: &str, text: &str, manifest: &mut Manifest) -> Option<()> {
    let root: Value = serde_json::from_str(text).ok()?;
    if let Some(name) = root["name"].as_str() {
        manifest.declare(key("npm", name), root["version"].as_str());
    }
    let kinds = ["dependencies", "peerDependencies", "optionalDependencies", "devDependencies"];
    for (name, version) in kinds.into_iter().flat_map(|kind| entries(&root[kind])) {
        manifest.require(key("npm", name), version.as_str());
    }
    Some(())
}

/// Python's packaging treats `-`, `_` and `.` alike, and ignores case.
fn distribution(name: &str) -> Name {
    key("pypi", &name.trim().to_lowercase().replace(['_', '.'], "-"))
}

/// Reads `name[extras] >= 1.0 ; marker`.
fn python_requirement(line: &str, manifest: &mut Manifest) {
    let line = line.split([';', '#']).next().unwrap_or_default().trim();
    let is_in_name = |it: char| it.is_ascii_alphanumeric() || matches!(it, '-' | '_' | '.');
    let (name, rest) = line.split_at(line.find(|it| !is_in_name(it)).unwrap_or(line.len()));
    let versions = rest.rsplit(']').next().map(|it| it.trim_matches([' ', '(', ')']));
    if name.starts_with(|it: char| it.is_ascii_alphanumeric()) {
        manifest.require(distribution(name), versions);
    }
}

fn pyproject(_: &str, text: &str, manifest: &mut Manifest) -> Option<()> {
    let root: Value = toml::from_str(text).ok()?;
    let (project, poetry) = (&root["project"], &root["tool"]["poetry"]);
    for table in [project, poetry] {
        if let Some(name) = table["name"].as_str() {
            manifest.declare(distribution(name), table["version"].as_str());
        }
    }
    let optional = entries(&project["optional-dependencies"]).flat_map(|(_, list)| strings(list));
    strings(&project["dependencies"])
        .chain(optional)
        .for_each(|it| python_requirement(it, manifest));
    for (name, value) in entries(&poetry["dependencies"]) {
        manifest.require(distribution(name), value.as_str().or(value["version"].as_str()));
    }
    Some(())
}

fn requirements(_: &str, text: &str, manifest: &mut Manifest) -> Option<()> {
    text.lines().for_each(|line| python_requirement(line, manifest));
    Some(())
}

fn python_metadata(_: &str, text: &str, manifest: &mut Manifest) -> Option<()> {
    let headers = || text.lines().take_while(|line| !line.is_empty());
    let values = |name: &'static str| headers().filter_map(move |line| line.strip_prefix(name));
    manifest.declare(distribution(values("Name: ").next()?), values("Version: ").next());
    values("Requires-Dist: ").for_each(|it| python_requirement(it, manifest));
    Some(())
}

fn maven(_: &str, text: &str, manifest: &mut Manifest) -> Option<()> {
    fn child<'a>(node: roxmltree::Node<'a, 'a>, name: &str) -> Option<roxmltree::Node<'a, 'a>> {
        node.children().find(|it| it.has_tag_name(name))
    }
    let document = roxmltree::Document::parse(text).ok()?;
    let root = document.root_element();
    let field = |node, name: &str| {
        let value = child(node, name)?.text()?.trim();
        let property = value.strip_prefix("${").and_then(|it| it.strip_suffix('}'));
        property.map_or(Some(value), |name| child(child(root, "properties")?, name)?.text())
    };
    let artifact = |group: &str, name: &str| key("maven", &format!("{group}:{name}"));
    let inherited = |name| field(root, name).or_else(|| field(child(root, "parent")?, name));
    if let Some((group, name)) = inherited("groupId").zip(field(root, "artifactId")) {
        manifest.declare(artifact(group, name), inherited("version"));
    }
    for node in root.descendants().filter(|it| it.has_tag_name("dependency")) {
        if let Some((group, name)) = field(node, "groupId").zip(field(node, "artifactId")) {
            manifest.require(artifact(group, name), field(node, "version"));
        }
    }
    Some(())
}

/// A build script is a program, which is never run. Only coordinates that it spells out are found.
fn gradle(path: &str, text: &str, manifest: &mut Manifest) -> Option<()> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r#"(?-u)["']([\w.-]+:[\w.-]+):([\w.-]+)["']"#,
            r#"(?m-u)^\s*(group|version)\s*=?\s*["']([\w.-]+)["']"#,
        ]
        .map(|pattern| Regex::new(pattern).expect("it is a constant"))
    });
    let [coordinates, setting] = &*PATTERNS;
    for found in coordinates.captures_iter(text) {
        manifest.require(key("maven", &found[1]), Some(&found[2]));
    }
    let value = |name| setting.captures_iter(text).find(|it| &it[1] == name)?.get(2);
    // Gradle names an artifact after its directory. At the root, that name is not in the tree.
    let name = Some(base_name(directory(path))).filter(|it| !it.is_empty())?;
    let artifact = format!("{}:{name}", value("group")?.as_str());
    manifest.declare(key("maven", &artifact), value("version").map(|it| it.as_str()));
    Some(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_manifest_gives_its_name_and_requirements() {
        let pom = "<project><parent><groupId>g</groupId><version>2</version></parent>\
            <artifactId>a</artifactId><properties><v>1.5</v></properties><dependencies><dependency>\
            <groupId>h</groupId><artifactId>b</artifactId><version>${v}</version></dependency>\
            </dependencies></project>";
        for (path, text, expected) in [
            (
                "Cargo.toml",
                "[package]\nname = 'a-b'\nversion = '1.0.0'\n[dependencies]\nc = '0.3'\nd = { package = 'e', version = '=2.1.0' }",
                "cargo:a_b 1.0.0 <- cargo:c ^0.3, cargo:e =2.1.0",
            ),
            (
                "go.mod",
                "module a.test/b\nrequire (\n c.test/d v1.2.0 // indirect\n)\nexclude (\n e.test/f v1\n)",
                "go:a.test/b  <- go:c.test/d v1.2.0",
            ),
            (
                "package.json",
                r#"{"name":"@a/b","version":"1.0.0","dependencies":{"c":"~2"}}"#,
                "npm:@a/b 1.0.0 <- npm:c ~2",
            ),
            (
                "pyproject.toml",
                "[project]\nname = 'A_b'\nversion = '3'\ndependencies = ['C.d[x] >=1.0 ; os_name == \"nt\"']",
                "pypi:a-b 3 <- pypi:c-d >=1.0",
            ),
            ("pom.xml", pom, "maven:g:a 2 <- maven:h:b 1.5"),
            (
                "a/build.gradle",
                "group = 'g'\ndependencies { api('h:b:1.5') }",
                "maven:g:a  <- maven:h:b 1.5",
            ),
            ("package.json", "{ not JSON", " <- "),
        ] {
            let manifest = super::read(path, text);
            let packages = manifest.packages.iter().map(|it| format!("{} {}", it.key, it.version));
            let required =
                manifest.requirements.iter().map(|(key, versions)| format!("{key} {versions}"));
            let found = [itertools::join(packages, ", "), itertools::join(required, ", ")];
            assert_eq!(found.join(" <- "), expected);
        }
    }
}
