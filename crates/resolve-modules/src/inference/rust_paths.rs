//! Follows Rust's paths from where they start: a keyword, a crate, the prelude or a name in scope.

use symtrail_facts::{FileId, Space, Term};

use super::Inference;
use super::entities::Entity;
use super::modules::module;
use super::types::{Meaning, Module};
use crate::lookup::split_last;

impl<'a> Inference<'a> {
    /// What a path in a `use` names. Its last segment is sought in a space.
    pub(super) fn rust_path(
        &self,
        file: FileId,
        container: &'a str,
        path: &'a str,
        space: Space,
    ) -> Meaning<'a> {
        let (outer, name) = split_last(path, "::");
        let name = name.trim().trim_start_matches("r#");
        if !outer.trim().is_empty() {
            let owner = self.module_at(file, container, outer);
            return self.imported_member(file, owner, name, space).unwrap_or(Meaning::UNKNOWN);
        }
        let containers = [container, self.rust_module(file, container)];
        let in_scope = |with_globs| {
            let find = |it| {
                self.attempt(|| {
                    self.in_container(file, it, name, space, with_globs).filter(|it| it.is_found())
                })
            };
            containers.into_iter().find_map(find)
        };
        // Globs come last: their own paths start with such names, and would all try each other.
        let is_standard = matches!(name, "std" | "core" | "alloc");
        (self.rust_keyword(file, container, name))
            .or_else(|| in_scope(false))
            .or_else(|| self.rust_crate(file, name))
            .or_else(|| (!is_standard).then(|| in_scope(true))?)
            // Before the 2018 edition, a path starts at the root of the crate.
            .or_else(|| {
                self.attempt(|| {
                    self.in_container(self.lookup.rust_root(file), "", name, space, false)
                        .filter(|it| it.is_found())
                })
            })
            .unwrap_or(module(Module::Path(file, name)))
    }

    /// The module that `crate`, `self` or `super` names.
    pub(super) fn rust_keyword(
        &self,
        file: FileId,
        container: &'a str,
        word: &str,
    ) -> Option<Meaning<'a>> {
        let found = match word {
            "crate" => Some(Module::File(self.lookup.rust_root(file), "")),
            "self" => Some(Module::File(file, self.rust_module(file, container))),
            "super" => match self.rust_module(file, container) {
                "" => self
                    .lookup
                    .rust_parent(file)
                    .map(|(file, container)| Module::File(file, self.keep_text(&container))),
                own => Some(Module::File(file, self.rust_module(file, split_last(own, "::").0))),
            },
            _ => return None,
        };
        Some(found.map_or(Meaning::UNKNOWN, module))
    }

    pub(super) fn rust_crate(&self, file: FileId, name: &str) -> Option<Meaning<'a>> {
        Some(self.top_of(self.lookup.rust_crate(file, name)?))
    }

    /// A name of Rust's prelude, if the sources of the standard library are in the index.
    pub(super) fn in_prelude(
        &self,
        file: FileId,
        name: &'a str,
        space: Space,
    ) -> Option<Meaning<'a>> {
        self.lookup.rust_crate(file, "std")?;
        let prelude = self.module_at(file, "", "std::prelude::v1");
        self.imported_member(file, prelude, name, space).filter(|it| it.is_found())
    }

    pub(super) fn is_rust_module(&self, file: FileId, container: &'a str) -> bool {
        let (outer, name) = split_last(container, "::");
        let is_it = |it: &&Entity<'a>| {
            it.container() == outer && matches!(it.value.term(), Term::Scope { .. })
        };
        container.is_empty() || self.entities(file, name).iter().any(is_it)
    }

    /// The innermost `mod` of a container.
    fn rust_module(&self, file: FileId, mut container: &'a str) -> &'a str {
        while !self.is_rust_module(file, container) {
            container = split_last(container, "::").0;
        }
        container
    }
}
