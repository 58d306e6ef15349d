//! Rust's tree of modules, which follows from the names of files and from `mod` items.

use symtrail_facts::{Declared, FileId, Kind, Name};

use crate::lookup::{Lookup, split_last};
use crate::paths::{base_name, directory, join};
use crate::value::{Module, Value, Wanted};

impl Lookup<'_> {
    /// What a path in a `use` names. Its last segment is sought as `want` says.
    pub fn rust_path(&self, file: FileId, container: &str, path: &str, want: Wanted) -> Value {
        let mut names = path.split("::").map(str::trim).filter(|name| !name.is_empty()).peekable();
        let Some(first) = names.next() else { return Value::UNKNOWN };
        let wanted = |is_last: bool| if is_last { want } else { Wanted::Type };
        let first_want = wanted(names.peek().is_none());
        // Globs come last: their own paths start with such names, and would all try each other.
        let mut value = (self.rust_keyword(file, container, first))
            .or_else(|| self.in_scopes(file, container, first, first_want, false))
            .or_else(|| self.rust_crate(file, first))
            .unwrap_or_else(|| Value::external(first));
        while let Some(name) = names.next() {
            value = self.member(&value, name, wanted(names.peek().is_none()));
        }
        value
    }

    /// The module that `crate`, `self` or `super` names.
    pub fn rust_keyword(&self, file: FileId, container: &str, word: &str) -> Option<Value> {
        let module = match word {
            "crate" => {
                let root = std::iter::successors(Some(file), |&file| self.rust_parent(file)).last();
                Some(Module::File(root?, Name::default()))
            }
            "self" => Some(Module::File(file, self.rust_module(file, container).into())),
            "super" => match self.rust_module(file, container) {
                "" => self.rust_parent(file).map(|file| Module::File(file, Name::default())),
                own => {
                    let outer = self.rust_module(file, split_last(own, "::").0);
                    Some(Module::File(file, outer.into()))
                }
            },
            _ => return None,
        };
        Some(module.map_or(Value::UNKNOWN, Value::module))
    }

    /// A library of the project. Without manifests, one goes by the name of its directory.
    pub fn rust_crate(&self, from: FileId, name: &str) -> Option<Value> {
        let from = self.path(from);
        let (root, certain) = match self.modules.manifests.crates(self.program).named(name, &from) {
            Some((path, is_alone)) => (self.file_at(path)?, is_alone),
            None => {
                let roots = ["lib.rs", "src/lib.rs"].map(|root| format!("{name}/{root}"));
                (
                    roots.iter().find_map(|end| self.files_ending(&from, end).first().copied())?,
                    false,
                )
            }
        };
        Some(Value::module(Module::File(root, Name::default())).certain_if(certain))
    }

    /// Where the items of a `mod` are.
    pub fn rust_body(&self, module: &Declared) -> Module {
        let Declared { file, declaration } = module;
        let has_body = || !self.program.source(*file, declaration).ends_with(';');
        match self.rust_child(*file, &declaration.container, &declaration.name) {
            Some(child) if !has_body() => Module::File(child, Name::default()),
            _ => Module::File(*file, declaration.qualified_name("::").into()),
        }
    }

    pub fn rust_child(&self, file: FileId, container: &str, name: &str) -> Option<FileId> {
        let path = self.path(file);
        let own = (!is_directory_owner(&path)).then(|| path.trim_end_matches(".rs"));
        // The root of a test or an example has any name, and its modules lie beside it.
        let beside =
            || (own.is_none() || self.rust_parent(file).is_none()).then(|| directory(&path));
        let within = |base: &str| {
            let stem = join(base, &format!("{}/{name}", container.replace("::", "/")));
            self.file_at(&format!("{stem}.rs")).or_else(|| self.file_at(&format!("{stem}/mod.rs")))
        };
        own.and_then(within).or_else(|| within(beside()?)).filter(|&child| child != file)
    }

    /// The innermost `mod` of a container.
    fn rust_module<'c>(&self, file: FileId, mut container: &'c str) -> &'c str {
        let is_module = |found: Declared| found.declaration.kind == Kind::Module;
        while !container.is_empty() && !self.owner(file, container).is_some_and(is_module) {
            container = split_last(container, "::").0;
        }
        container
    }

    fn rust_parent(&self, file: FileId) -> Option<FileId> {
        let path = self.path(file);
        let stem = match base_name(&path) {
            "lib.rs" | "main.rs" => return None,
            "mod.rs" => directory(&path),
            _ => path.trim_end_matches(".rs"),
        };
        let (around, name) = split_last(stem, "/");
        let owners = ["mod.rs", "lib.rs", "main.rs"].map(|owner| join(around, owner));
        let paths = owners.into_iter().chain([format!("{around}.rs")]);
        let parents = paths.filter_map(|path| self.file_at(&path)).filter(|&it| it != file);
        // A `mod` inside a macro is no declaration, so one that is not seen rules nothing out.
        parents.min_by_key(|&parent| self.declarations(parent, name).next().is_none())
    }
}

fn is_directory_owner(path: &str) -> bool {
    matches!(base_name(path), "mod.rs" | "lib.rs" | "main.rs")
}
