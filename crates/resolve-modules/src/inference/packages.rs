//! Finds names in packages and namespaces, whose declarations are spread over many files.

use symtrail_facts::{FileId, ImportKind, Kind, Language, Modifiers, Space};

use super::Inference;
use super::entities::Entity;
use super::types::Meaning;
use crate::dialect;
use crate::lookup::split_last;
use crate::module_files::go::Platform;
use crate::paths::{directory, distance, is_same_project};

impl<'a> Inference<'a> {
    /// What the files of a package declare at their top. Of several copies of a type, as in the
    /// builds of one library for two platforms, the one nearest to the asking file is meant.
    pub(super) fn in_package(
        &self,
        file: FileId,
        package: &'a str,
        name: &'a str,
        space: Space,
    ) -> Option<Meaning<'a>> {
        let (language, path) = (self.lookup.language(file), self.lookup.path(file));
        if language == Language::Go {
            let mut found = self.declared_in(file, name, |_, it| directory(it) == directory(&path));
            found.retain(|it| it.container() == package && is_top_of_go(it));
            return self.found(self.for_platform(found));
        } else if !dialect::has_packages(language)
            || (language == Language::Java
                && !name.starts_with(char::is_uppercase)
                && space != Space::Type)
        {
            return None;
        }
        let mut found = self.package_members(file, package, name);
        found.retain(|it| {
            it.fits(space, language) && (!it.has(Modifiers::EXTENSION) || space == Space::Any)
        });
        // A function and a property may share a name, and a call then means the function.
        if matches!(space, Space::Call(_)) && found.iter().any(|it| it.kind.is_callable()) {
            found.retain(|it| it.kind != Kind::Variable);
        }
        let nearness = |it: &Entity<'a>| {
            let other = self.lookup.path(it.file());
            (it.file() != file, !is_same_project(&path, &other), distance(&path, &other))
        };
        found.sort_by_cached_key(|it| nearness(it));
        let first = *found.first()?;
        if first.is_module() {
            return self.found([first]);
        } else if first.is_type() {
            let parts = self.parts_of(first);
            found.retain(|it| {
                !it.is_type() || (parts.is_empty() && nearness(it) == nearness(first))
            });
            found.splice(0..0, parts.first().copied());
        }
        self.found(found)
    }

    fn package_members(&self, file: FileId, package: &str, name: &'a str) -> Vec<&'a Entity<'a>> {
        // A file of a package mentions the package's last name.
        let last = split_last(package, ".").1;
        let mentioning = (!last.is_empty()).then(|| self.lookup.program.mentioning(last));
        let mut found = self.declared_in(file, name, |it, _| {
            it != file && mentioning.as_ref().is_none_or(|all| all.contains(it.0))
        });
        found.retain(|it| !it.has(Modifiers::PRIVATE));
        found.extend(self.entities(file, name));
        found.retain(|it| {
            it.container() == package && !it.is_internal() && !it.has(Modifiers::NESTED)
        });
        found
    }

    /// All that a file of Kotlin sees under a name, by its imports or in its package.
    pub(super) fn top_level(
        &self,
        file: FileId,
        package: &'a str,
        name: &'a str,
    ) -> Vec<&'a Entity<'a>> {
        let mut found: Vec<&'a Entity<'a>> = Vec::new();
        for import in self.lookup.imports(file).iter().filter(|it| it.container == package) {
            match &import.kind {
                ImportKind::Member { name: own, local } if local == name => {
                    found.extend(self.package_members(file, &import.path, self.keep_text(own)));
                }
                ImportKind::Everything => {
                    found.extend(self.package_members(file, &import.path, name))
                }
                _ => {}
            }
        }
        found.extend(self.package_members(file, package, name));
        let mut seen = rustc_hash::FxHashSet::default();
        found.retain(|it| seen.insert((it.file(), it.position)));
        found
    }

    /// Whether a file of C# near another has `global using` for a namespace.
    pub(super) fn is_used_globally(&self, file: FileId, namespace: &str) -> bool {
        let path = self.lookup.path(file);
        self.lookup.program.importers(namespace).iter().map(FileId).any(|other| {
            is_same_project(&path, &self.lookup.path(other))
                && self
                    .lookup
                    .imports(other)
                    .iter()
                    .any(|it| it.path == namespace && it.condition == "global")
        })
    }

    pub(super) fn by_global_using(
        &self,
        file: FileId,
        name: &'a str,
        space: Space,
    ) -> Option<Meaning<'a>> {
        let mut types = self
            .namesakes(file, name)
            .iter()
            .filter(|it| it.is_type() && it.fits(space, Language::CSharp));
        let used = types
            .find(|it| !it.container().is_empty() && self.is_used_globally(file, it.container()))?;
        self.in_package(file, used.container(), name, space)
    }

    /// Of the declarations that Go has for different platforms, those that are built with the file
    /// being resolved. If that leaves several, the one for the usual platform comes first.
    pub(super) fn for_platform(&self, mut found: Vec<&'a Entity<'a>>) -> Vec<&'a Entity<'a>> {
        if found.len() < 2 {
            return found;
        }
        let condition =
            |it: &'a symtrail_facts::Declaration| it.detail.as_ref().map_or("", |it| &it.condition);
        let own = self.lookup.unit.map(|unit| {
            (self.lookup.path(unit.file), unit.analysis.declarations.first().map_or("", condition))
        });
        let platform =
            own.map_or_else(Platform::default, |(path, condition)| Platform::of(&path, condition));
        let verdict = |it: &Entity<'a>| {
            platform
                .builds(&self.lookup.path(it.file()), it.declaration.map_or("", |it| condition(it)))
        };
        if found.iter().any(|it| verdict(it).is_possible) {
            found.retain(|it| verdict(it).is_possible);
        }
        found.sort_by_cached_key(|it| !verdict(it).is_usual);
        found
    }
}

pub(super) fn is_top_of_go(entity: &Entity<'_>) -> bool {
    !entity.container().contains('.') && !entity.is_internal() && !dialect::is_member(entity.kind)
}
