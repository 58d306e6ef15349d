//! The files that JavaScript and TypeScript import.
//!
//! A checkout has neither build output nor the links that a package manager makes between the
//! packages of a workspace. So packages are found by the names in their manifests, and an entry
//! point in `dist/` leads to its source. Resolvers that follow Node's algorithm do neither.

use symtrail_facts::FileId;

use crate::lookup::Lookup;
use crate::manifests::Package;
use crate::paths::{directory, is_same_project, join};

const ENDINGS: &[&str] = &[
    ".ts",
    ".tsx",
    ".d.ts",
    ".mts",
    ".cts",
    ".d.mts",
    ".d.cts",
    ".js",
    ".jsx",
    ".mjs",
    ".cjs",
    ".vue",
    "/index.ts",
    "/index.tsx",
    "/index.d.ts",
    "/index.js",
    "/index.jsx",
    "/index.mjs",
];

/// The paths that an import may mean, best first.
fn spellings(path: &str) -> impl Iterator<Item = String> {
    // TypeScript imports a file by the name that it will have once it is compiled.
    let is_compiled = |(_, end): &(&str, &str)| matches!(*end, "js" | "jsx" | "mjs" | "cjs");
    let compiled = path.rsplit_once('.').filter(is_compiled).map(|(stem, _)| stem);
    let endings =
        ENDINGS.iter().map(move |end| join("", &format!("{}{end}", compiled.unwrap_or(path))));
    compiled.is_none().then(|| path.to_owned()).into_iter().chain(endings)
}

/// The targets of the pattern that fits a path best. A pattern has at most one `*`.
fn mapped(aliases: &[(String, String)], written: &str) -> Vec<String> {
    let fit = |(pattern, target): &(String, String)| match pattern.split_once('*') {
        Some((start, end)) => Some((
            start.len(),
            target.replace('*', written.strip_prefix(start)?.strip_suffix(end)?),
        )),
        None => (pattern == written).then(|| (usize::MAX, target.clone())),
    };
    let mut found: Vec<_> = aliases.iter().filter_map(fit).collect();
    found.sort_by_key(|it| std::cmp::Reverse(it.0));
    found.into_iter().map(|it| it.1).collect()
}

impl Lookup<'_> {
    fn script_at(&self, path: &str) -> Option<FileId> {
        spellings(path).find_map(|path| self.file_at(&path))
    }

    /// The file that a path in an import names, and whether that is certain.
    pub fn script_file(&self, from: FileId, written: &str) -> Option<(FileId, bool)> {
        if written.is_empty() {
            return Some((from, true));
        }
        let (from, manifests) = (self.path(from), &self.modules.manifests);
        if written.starts_with('.') {
            return Some((self.script_at(&join(directory(&from), written))?, true));
        }
        let (configurations, packages) =
            (manifests.typescript(self.program), manifests.node_packages(self.program));
        let aliased = |it: &Package| {
            mapped(&it.aliases, written).iter().find_map(|target| self.script_at(target))
        };
        if let Some(file) = configurations.around(&from).find_map(aliased) {
            return Some((file, true));
        } else if written.starts_with('#') {
            return Some((self.in_node_package(packages.around(&from).next()?, written)?, true));
        }
        // A library without types of its own may have them in a package of `@types`.
        let typed = format!(
            "@types/{}",
            written
                .trim_start_matches("node:")
                .strip_prefix('@')
                .map_or(written.into(), |it| it.replacen('/', "__", 1))
        );
        for name in [&typed, written] {
            if let Some((package, rest)) = packages.holding(name, &from) {
                let is_alone =
                    packages.named(&name[..name.len() - rest.len()], &from).is_some_and(|it| it.1);
                if let Some(file) = self.in_node_package(package, &format!(".{rest}")) {
                    return Some((file, is_alone));
                }
            }
        }
        // A bundler's own aliases, such as `@/ui/button`, end as the file's path does.
        let (alias, rest) = written.split_once('/')?;
        let is_alias = matches!(alias, "@" | "~" | "src")
            || alias.starts_with('$')
            || (alias.starts_with('@') && rest.contains('/'));
        let nearest = |end: String| {
            self.files_ending(&from, &end)
                .into_iter()
                .find(|&it| is_same_project(&from, &self.path(it)))
        };
        Some((spellings(if is_alias { rest } else { written }).find_map(nearest)?, false))
    }

    /// The file that a package offers under a path such as `.` or `./parts/wheel`.
    fn in_node_package(&self, package: &Package, path: &str) -> Option<FileId> {
        let mut entries = mapped(&package.aliases, path);
        entries.extend(package.entries.iter().filter(|_| path == ".").cloned());
        let at = |path: &str| self.script_at(&join(&package.directory, path));
        let source_of = |built: &String| {
            let built = built.trim_start_matches("./");
            let stem = built.split_once(".d.").map_or(built, |(stem, _)| stem);
            let mut tails = stem.match_indices('/').map(|(slash, _)| &stem[slash + 1..]);
            tails.find_map(|tail| at(&format!("src/{tail}")))
        };
        (entries.iter().find_map(source_of))
            .or_else(|| entries.iter().find_map(|it| at(it)))
            .or_else(|| ["src", "", "lib", "source"].iter().find_map(|root| at(&join(root, path))))
    }
}
