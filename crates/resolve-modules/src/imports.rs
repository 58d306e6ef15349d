//! From the path in an import to a module, and from a module to its files.

use symtrail_facts::{FileId, Import, ImportKind, Language, Name};

use crate::dialect;
use crate::lookup::{Lookup, choose};
use crate::paths::{base_name, directory, is_within, join, root_of};
use crate::value::{Module, Value, ValueKind, Wanted};

const SCRIPT_ENDINGS: &[&str] = &[
    ".ts",
    ".tsx",
    ".d.ts",
    ".mts",
    ".cts",
    ".js",
    ".jsx",
    ".mjs",
    ".cjs",
    "/index.ts",
    "/index.tsx",
    "/index.d.ts",
    "/index.js",
    "/index.jsx",
    "/index.mjs",
];

impl Lookup<'_> {
    /// What the path of an import names.
    pub fn module_at(&self, file: FileId, container: &str, path: &str) -> Value {
        let top = |file| Value::module(Module::File(file, Name::default()));
        let by_file = |end: String| self.included(file, &end).map_or(Value::UNKNOWN, top);
        match self.language(file) {
            Language::Rust => self.rust_path(file, container, path, Wanted::Type),
            Language::Go | Language::Python => Value::module(Module::Path(file, path.into())),
            Language::Lua => by_file(path.replace('.', "/") + ".lua"),
            Language::Perl => by_file(path.replace("::", "/") + ".pm"),
            language if dialect::has_packages(language) => {
                let mut names = path.split(['.', '\\']).filter(|name| !name.is_empty());
                let root = Value::module(Module::Package(language, Name::default()));
                let last = names.next_back().unwrap_or_default();
                let outer = names.fold(root, |value, name| self.member(&value, name, Wanted::Type));
                self.member(&outer, last, Wanted::Anything)
            }
            language if dialect::is_ecmascript(language) => match self.script(file, path) {
                Some((script, certain)) => top(script).certain_if(certain),
                None if path.starts_with('.') => Value::UNKNOWN,
                None => Value::external(path),
            },
            _ => Value::UNKNOWN,
        }
    }

    /// What an import gives a local name to.
    pub fn import_value(&self, file: FileId, import: &Import, want: Wanted) -> Value {
        let Import { path, container, kind, .. } = import;
        match kind {
            // Another name for something of this file.
            ImportKind::Member { name, .. } if path.is_empty() => {
                self.in_scopes(file, container, name, want, true).unwrap_or(Value::UNKNOWN)
            }
            ImportKind::Member { name, .. } => {
                self.member(&self.module_at(file, container, path), name, want)
            }
            _ => self.module_at(file, container, path),
        }
    }

    pub fn imported_file(&self, from: FileId, import: &Import) -> Option<FileId> {
        let language = self.language(from);
        if matches!(import.kind, ImportKind::Include { .. }) && !dialect::is_ecmascript(language) {
            let ruby = || self.included(from, &format!("{}.rb", import.path));
            return (language == Language::Ruby)
                .then(ruby)
                .flatten()
                .or_else(|| self.included(from, &import.path));
        }
        let file_of = |value: Value| match value.kind {
            ValueKind::Module(module) => self.file_of(&module),
            ValueKind::Items(found, _) => match self.as_module(&found[0]) {
                Some(module) => self.file_of(&module),
                None => Some(found[0].file),
            },
            _ => None,
        };
        file_of(self.module_at(from, &import.container, &import.path))
            .or_else(|| file_of(self.import_value(from, import, Wanted::Anything)))
    }

    /// The file that stands for a module.
    pub fn file_of(&self, module: &Module) -> Option<FileId> {
        match module {
            Module::File(file, _) => Some(*file),
            Module::Path(from, path) if self.language(*from) == Language::Go => {
                // Each file of a package mentions its name.
                let holds = self.go_package(*from, path);
                let files = self.program.mentioning(go_package_name(path));
                let files = files.iter().map(|id| (self.program.file(FileId(id)), FileId(id)));
                let files = files.filter(|(it, _)| it.language == Language::Go && holds(&it.path));
                let rank = |path: &Name| (base_name(path) != "doc.go", path.clone());
                files.min_by_key(|(source, _)| rank(&source.path)).map(|(_, file)| file)
            }
            Module::Path(from, path) => self.python_file(*from, path).map(|(file, _)| file),
            Module::Package(..) => None,
        }
    }

    pub fn go_member(&self, from: FileId, import: &str, name: &str, want: Wanted) -> Option<Value> {
        let mut found = self.across(Language::Go, name, self.go_package(from, import));
        found.retain(|found| {
            let package = &found.declaration.container;
            !package.contains('.') && !package.ends_with("_test")
        });
        choose(Language::Go, want, found)
    }

    /// A test for the paths of the files in the package that an import names.
    fn go_package(&self, from: FileId, import: &str) -> impl Fn(&str) -> bool {
        let from = self.path(from);
        let modules = self.modules.manifests.go_modules(self.program);
        let exact = match modules.holding(import, &from) {
            Some((module, rest)) => Some(join(module, rest)),
            None => import.starts_with('.').then(|| join(directory(&from), import)),
        };
        let is_search_path = |root: &str| matches!(base_name(root), "vendor" | "src" | "");
        move |path| match &exact {
            Some(exact) => directory(path) == exact,
            None => {
                root_of(directory(path), import).is_some_and(is_search_path)
                    || (modules.is_empty() && root_of(import, directory(path)).is_some())
            }
        }
    }

    /// The file of a dotted name, and whether no other could be meant.
    pub fn python_file(&self, from: FileId, dotted: &str) -> Option<(FileId, bool)> {
        let from = self.path(from);
        let name = dotted.trim_start_matches('.');
        let stem = name.replace('.', "/");
        let ends = ["/__init__.py", ".py", "/__init__.pyi", ".pyi"];
        if let Some(levels) = (dotted.len() - name.len()).checked_sub(1) {
            let stem = join(directory(&from), &("../".repeat(levels) + &stem));
            let file = ends.iter().find_map(|end| self.file_at(&join("", &format!("{stem}{end}"))));
            return Some((file?, true));
        }
        let mut found = Vec::new();
        for (rank, end) in ends.iter().map(|end| format!("{stem}{end}")).enumerate() {
            for file in self.files_ending(&from, &end) {
                let path = self.path(file);
                let root = root_of(&path, &end)?;
                // The modules of a package are not found by their last name alone.
                if root.is_empty() || self.file_at(&join(root, "__init__.py")).is_none() {
                    let nearness = super::paths::distance(&from, &format!("{root}/"));
                    found.push(((!is_within(&from, root), nearness, rank), Name::from(root), file));
                }
            }
        }
        let ((is_elsewhere, ..), root, file) = found.iter().min_by_key(|(rank, ..)| rank)?;
        Some((*file, !is_elsewhere || found.iter().all(|(_, other, _)| other == root)))
    }

    /// The file that JavaScript or TypeScript means by a path, and whether that is certain.
    fn script(&self, from: FileId, written: &str) -> Option<(FileId, bool)> {
        if written.is_empty() {
            return Some((from, true));
        }
        let from = self.path(from);
        let spellings = |path: &str| {
            // TypeScript imports a file by the name that it will have once it is compiled.
            let is_ending = |(_, end): &(&str, &str)| matches!(*end, "js" | "jsx" | "mjs" | "cjs");
            let stem = path.rsplit_once('.').filter(is_ending).map_or(path, |(stem, _)| stem);
            let endings = SCRIPT_ENDINGS.iter().map(|end| join("", &format!("{stem}{end}")));
            std::iter::once(path.to_owned()).chain(endings).collect::<Vec<_>>()
        };
        let at = |path: String| spellings(&path).iter().find_map(|path| self.file_at(path));
        if written.starts_with('.') {
            return Some((at(join(directory(&from), written))?, true));
        }
        let packages = self.modules.manifests.node_packages(self.program);
        if let Some((package, rest)) = packages.holding(written, &from) {
            let roots = ["src", "", "lib"].iter().map(|root| join(&join(package, root), rest));
            return Some((roots.into_iter().find_map(at)?, false));
        }
        // A build's own aliases, such as `@/ui/button`, end as the file's path does.
        let (alias, rest) = written.split_once('/')?;
        let end = if alias.starts_with(['@', '~', '#', '$']) { rest } else { written };
        let is_scoped_package = alias.len() > 1 && alias.starts_with('@') && !rest.contains('/');
        let nearest = |end: &String| self.files_ending(&from, end).first().copied();
        Some((spellings(end).iter().find_map(nearest).filter(|_| !is_scoped_package)?, false))
    }
}

/// The name that a package of Go has by convention: `yaml` for `go-yaml.v3` and for `yaml/v3`.
pub fn go_package_name(import: &str) -> &str {
    let is_version = |it: &str| it.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok());
    let versioned = import.rsplit_once(['/', '.']).filter(|(_, last)| is_version(last));
    let name = base_name(versioned.map_or(import, |(rest, _)| rest));
    name.trim_start_matches("go-").trim_end_matches("-go")
}
