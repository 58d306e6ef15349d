//! Rust's crates and their trees of modules, which follow from manifests, `mod` items and the names
//! of files.

use symtrail_facts::{FileId, ImportKind, Kind, Name};

use crate::lookup::{Lookup, split_last};
use crate::paths::{base_name, directory, is_same_project, join};

/// `#[path]` can make modules each other's parents, so the way up to a crate's root ends here.
const MAX_MODULE_DEPTH: usize = 64;

fn is_directory_owner(path: &str) -> bool {
    matches!(base_name(path), "mod.rs" | "lib.rs" | "main.rs")
}

impl Lookup<'_> {
    /// The root file of a library, and whether no other could be meant. Without a manifest, a
    /// library goes by the name of its directory.
    pub fn rust_crate(&self, from: FileId, name: &str) -> Option<(FileId, bool)> {
        let (from, crates) = (self.path(from), self.modules.manifests.crates(self.program));
        let renamed = crates.around(&from).find_map(|it| it.aliases.iter().find(|it| it.0 == name));
        if let Some((package, is_alone)) = crates.named(renamed.map_or(name, |it| &it.1), &from) {
            return Some((self.file_at(&join(&package.directory, &package.entries[0]))?, is_alone));
        }
        let roots = ["lib.rs", "src/lib.rs"].map(|root| format!("{name}/{root}"));
        let is_bare = |&file: &FileId| {
            is_same_project(&from, &self.path(file))
                && crates.around(&self.path(file)).next().is_none()
        };
        Some((
            roots.iter().find_map(|end| self.files_ending(&from, end).into_iter().find(is_bare))?,
            false,
        ))
    }

    pub fn rust_root(&self, file: FileId) -> FileId {
        let upwards = std::iter::successors(Some(file), |&file| Some(self.rust_parent(file)?.0));
        upwards.take(MAX_MODULE_DEPTH).last().unwrap_or(file)
    }

    /// The file of a `mod` without a body. `written` is the path in its attribute, if it has one.
    pub fn rust_child(
        &self,
        file: FileId,
        container: &str,
        name: &str,
        written: &str,
    ) -> Option<FileId> {
        let path = self.path(file);
        if !written.is_empty() && container.is_empty() {
            return self.file_at(&join(directory(&path), written));
        }
        let own = (!is_directory_owner(&path)).then(|| path.trim_end_matches(".rs"));
        let within = |base: &str| {
            let base = join(base, &container.replace("::", "/"));
            let files = if written.is_empty() {
                [format!("{name}.rs"), format!("{name}/mod.rs")]
            } else {
                [written.into(), written.into()]
            };
            files.iter().find_map(|it| self.file_at(&join(&base, it)))
        };
        // The root of a test or an example has any name, and its modules lie beside it. So do those
        // of a file that `#[path]` names.
        let beside = || {
            (own.is_none() || self.natural_parent(&path, file).is_none()).then(|| directory(&path))
        };
        own.and_then(within).or_else(|| within(beside()?)).filter(|&child| child != file)
    }

    /// The file with the `mod` item for a file, and the container of that item.
    pub fn rust_parent(&self, file: FileId) -> Option<(FileId, Name)> {
        if let Some(known) = self.rust_parents.borrow().get(&file) {
            return known.clone();
        }
        let path = self.path(file);
        let found = self
            .declaring_parent(&path, file)
            .or_else(|| Some((self.natural_parent(&path, file)?, Name::default())));
        self.rust_parents.borrow_mut().insert(file, found.clone());
        found
    }

    fn declaring_parent(&self, path: &str, file: FileId) -> Option<(FileId, Name)> {
        let (_, name) = split_last(module_stem(path)?, "/");
        let declares = |parent| {
            self.declarations(parent, name).any(|it| {
                it.declaration.kind == Kind::Module && it.declaration.container.is_empty()
            })
        };
        if let Some(parent) = self.natural_parent(path, file).filter(|&it| declares(it)) {
            return Some((parent, Name::default()));
        }
        let importers = self.program.importers(base_name(path));
        let mut importers: Vec<_> = importers.iter().map(FileId).filter(|&it| it != file).collect();
        importers.sort_by_cached_key(|&it| self.path(it));
        let by_attribute = importers.into_iter().find_map(|parent| {
            let imports = self.imports(parent);
            let mut paths =
                imports.iter().filter(|it| matches!(it.kind, ImportKind::Include { .. }));
            let import = paths
                .find(|it| self.rust_child(parent, &it.container, "", &it.path) == Some(file))?;
            Some((parent, import.container.clone()))
        });
        // The item may stand in a module with a body, or in a root with any name.
        by_attribute.or_else(|| {
            let files = self.declaring_files(name);
            let near = files
                .iter()
                .filter(|(id, it)| *id != file && path.starts_with(directory(&it.path)));
            let mut items = near.flat_map(|&(parent, _)| self.declarations(parent, name));
            let item = items.find(|it| {
                it.declaration.kind == Kind::Module
                    && self.rust_child(it.file, &it.declaration.container, name, "") == Some(file)
            })?;
            Some((item.file, item.declaration.container.clone()))
        })
    }

    /// The parent that the names of the files suggest.
    fn natural_parent(&self, path: &str, file: FileId) -> Option<FileId> {
        let (around, name) = split_last(module_stem(path)?, "/");
        let owners = ["mod.rs", "lib.rs", "main.rs"].map(|owner| join(around, owner));
        let paths = owners.into_iter().chain([format!("{around}.rs")]);
        let parents = paths.filter_map(|path| self.file_at(&path)).filter(|&it| it != file);
        // A `mod` that a macro makes is no declaration, so one that is not seen rules nothing out.
        parents.min_by_key(|&parent| self.declarations(parent, name).next().is_none())
    }
}

/// The path whose last component is the name of a file's module. None for the root of a crate.
fn module_stem(path: &str) -> Option<&str> {
    match base_name(path) {
        "lib.rs" | "main.rs" => None,
        "mod.rs" => Some(directory(path)),
        _ => Some(path.trim_end_matches(".rs")),
    }
}
