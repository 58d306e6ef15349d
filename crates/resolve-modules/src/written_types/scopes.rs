//! Finds a plain name: in the scopes around it, among their imports, and in its package.

use symtrail_facts::{Declared, FileId, Flags, ImportKind, Language};

use super::value::{Arguments, Instance, Value, Wanted};
use super::{Search, choose};
use crate::dialect;
use crate::lookup::split_last;
use crate::paths::distance;

impl Search<'_> {
    /// What a name means inside a container of a file.
    pub(super) fn name(
        &self,
        file: FileId,
        mut container: &str,
        name: &str,
        want: Wanted,
    ) -> Value {
        loop {
            let found = match self.owner(file, container) {
                Some(class) if class.declaration.kind.is_type() => self.in_class(class, name, want),
                _ => self.in_scope(file, container, name, want),
            };
            if found.is_some() || container.is_empty() {
                return found.unwrap_or(Value::UNKNOWN);
            }
            container = split_last(container, self.language(file).separator()).0;
        }
    }

    fn in_class(&self, class: Declared, name: &str, want: Wanted) -> Option<Value> {
        let language = self.language(class.file);
        if dialect::has_implicit_this(language) {
            return self.in_object(
                &Instance { class, arguments: Arguments::default() },
                name,
                want,
            );
        }
        let container = class.declaration.qualified_name(language.separator());
        choose(
            want,
            self.declarations(class.file, name).filter(|it| it.declaration.container == container),
        )
    }

    /// Looks in one function, module or package, and not in those around it.
    pub(super) fn in_scope(
        &self,
        file: FileId,
        container: &str,
        name: &str,
        want: Wanted,
    ) -> Option<Value> {
        let language = self.language(file);
        // What a block without a name declares has the container of the scope around the block.
        let (hidden, open): (Vec<_>, Vec<_>) = (self.declarations(file, name))
            .filter(|found| found.declaration.container == container)
            .partition(|found| found.declaration.flags.contains(Flags::INTERNAL));
        choose(want, open).or_else(|| {
            self.once((file, container.into(), name.into(), want), || {
                let imports = self.imports(file);
                let here = || imports.iter().filter(|import| import.container == container);
                let named = here().filter(|it| matches!(&it.kind, ImportKind::Module { local } | ImportKind::Member { local, .. } if local == name));
                let mut globs = here().filter(|import| import.kind == ImportKind::Everything);
                let is_package = || self.owner(file, container).is_none_or(|it| !it.declaration.kind.is_callable());
                (named.map(|it| self.import_value(file, it, want)).min_by_key(|it| !it.is_found()))
                    .or_else(|| {
                        let is_package = dialect::has_packages(language) && is_package();
                        is_package.then(|| self.package_member(language, container, name, want, &self.path(file)))?
                    })
                    .or_else(|| globs.find_map(|it| self.find_member(&self.module_at(file, &it.path), name, want)))
                    .or_else(|| choose(want, hidden))
            })
        })
    }

    /// What the files of a package declare, nearest first.
    pub(super) fn package_member(
        &self,
        language: Language,
        package: &str,
        name: &str,
        want: Wanted,
        near: &str,
    ) -> Option<Value> {
        let mut found = self.across(language, name, |_| true);
        found.retain(|it| {
            it.declaration.container == package && !it.declaration.flags.contains(Flags::INTERNAL)
        });
        found.sort_by_cached_key(|found| distance(near, &self.path(found.file)));
        choose(want, found)
    }
}
