//! Finds a plain name: in the scopes around it, among their imports, and in its package.

use symtrail_facts::{Declared, FileId, Flags, Import, ImportKind, Kind, Language};

use crate::dialect;
use crate::imports::go_package_name;
use crate::lookup::{Lookup, choose, split_last};
use crate::paths::{base_name, directory};
use crate::value::{Arguments, Instance, Module, Value, ValueKind, Wanted, is_member};

impl Lookup<'_> {
    /// What a name means inside a container of a file.
    pub fn name(&self, file: FileId, container: &str, name: &str, want: Wanted) -> Value {
        let language = self.language(file);
        let is_rust = language == Language::Rust;
        let found = (is_rust.then(|| self.rust_keyword(file, container, name)).flatten())
            .or_else(|| self.in_scopes(file, container, name, want, true))
            .or_else(|| (is_rust && want == Wanted::Type).then(|| self.rust_crate(file, name))?);
        match (found, language) {
            (Some(found), _) => found,
            // A macro is known in whatever follows it in the crate.
            (None, Language::Rust) if want == Wanted::Macro => Value::UNKNOWN,
            (None, Language::Java) if name.starts_with(char::is_lowercase) => {
                Value::module(Module::Package(language, name.into()))
            }
            (None, Language::Rust | Language::Go | Language::Python | Language::Java) => {
                Value::external(name)
            }
            (None, _) => Value::UNKNOWN,
        }
    }

    pub fn in_scopes(
        &self,
        file: FileId,
        innermost: &str,
        name: &str,
        want: Wanted,
        with_globs: bool,
    ) -> Option<Value> {
        let language = self.language(file);
        let mut container = innermost;
        loop {
            let owner = self.owner(file, container);
            let kind = owner.as_ref().map(|owner| owner.declaration.kind);
            let is_module = matches!(kind, Some(Kind::Module | Kind::Namespace));
            let found = match owner {
                Some(class) if class.declaration.kind.is_type() => {
                    self.in_class(class, name, want, container == innermost)
                }
                // The type of an `impl` block or of a method's receiver is declared elsewhere.
                None if language == Language::Rust && !container.is_empty() => None,
                None if language == Language::Go && container.contains('.') => None,
                _ => self.in_scope(file, container, name, want, with_globs),
            };
            let is_last = match language {
                Language::Rust => is_module,
                Language::Java => kind.is_none(),
                _ => false,
            };
            if found.is_some() || is_last || container.is_empty() {
                return found;
            }
            container = split_last(container, language.separator()).0;
        }
    }

    fn in_class(
        &self,
        class: Declared,
        name: &str,
        want: Wanted,
        is_inside: bool,
    ) -> Option<Value> {
        let language = self.language(class.file);
        if dialect::has_implicit_this(language) {
            let found =
                self.in_object(&Instance { class, arguments: Arguments::default() }, name, want);
            // In Java, variables and methods have separate names.
            let is_method = |value: &Value| matches!(&value.kind, ValueKind::Items(found, _) if found[0].declaration.kind.is_callable());
            let is_hidden =
                |it: &Value| language == Language::Java && want == Wanted::Value && is_method(it);
            return found.filter(|found| found.is_found() && !is_hidden(found));
        }
        let is_visible = match language {
            Language::Python => is_inside || want == Wanted::Type,
            _ => !dialect::is_precise(language),
        };
        let container = class.declaration.qualified_name(language.separator());
        let found = self.declarations(class.file, name);
        choose(
            language,
            want,
            found.filter(|it| is_visible && it.declaration.container == container),
        )
    }

    /// Looks in one function, module or package, and not in those around it.
    pub fn in_scope(
        &self,
        file: FileId,
        container: &str,
        name: &str,
        want: Wanted,
        with_globs: bool,
    ) -> Option<Value> {
        let language = self.language(file);
        let is_here = |found: &Declared| {
            found.declaration.container == container
                && (!is_member(found.declaration.kind)
                    || !dialect::is_precise(language)
                    || language == Language::Java)
        };
        // What a block without a name declares has the container of the scope around the block.
        let (hidden, open): (Vec<_>, Vec<_>) = (self.declarations(file, name).filter(is_here))
            .partition(|found| found.declaration.flags.contains(Flags::INTERNAL));
        choose(language, want, open).or_else(|| {
            self.once((file, container.into(), name.into(), want), || {
                let imports = self.imports(file);
                let here = || imports.iter().filter(|import| import.container == container);
                (self.by_import(file, here(), name, want))
                    .or_else(|| self.in_package(file, container, name, want))
                    .or_else(|| with_globs.then(|| self.by_glob(file, here(), name, want))?)
                    .or_else(|| {
                        let is_sure = !container.is_empty() || dialect::is_flat(language);
                        Some(choose(language, want, hidden)?.certain_if(is_sure))
                    })
            })
        })
    }

    fn by_import<'i>(
        &self,
        file: FileId,
        imports: impl Iterator<Item = &'i Import>,
        name: &str,
        want: Wanted,
    ) -> Option<Value> {
        let language = self.language(file);
        let mut values = Vec::new();
        for import in imports {
            match (&import.kind, language) {
                // `import a.b` gives a name to `a`.
                (ImportKind::Module { local }, Language::Python)
                    if *local == import.path && local.split('.').next() == Some(name) =>
                {
                    return Some(self.module_at(file, "", name));
                }
                (ImportKind::Module { local }, Language::Go)
                    if local == base_name(&import.path)
                        && go_package_name(&import.path) == name =>
                {
                    return Some(self.import_value(file, import, want));
                }
                (ImportKind::Module { local } | ImportKind::Member { local, .. }, _)
                    if local == name =>
                {
                    values.push(self.import_value(file, import, want));
                }
                _ => {}
            }
        }
        // Of several, such as those of `try` and `except`, any may be the one in effect.
        let is_alone = values.iter().filter(|value| value.is_found()).count() == 1;
        Some(values.into_iter().min_by_key(|value| !value.is_found())?.certain_if(is_alone))
    }

    fn by_glob<'i>(
        &self,
        file: FileId,
        imports: impl Iterator<Item = &'i Import>,
        name: &str,
        want: Wanted,
    ) -> Option<Value> {
        let globs = imports.filter(|import| import.kind == ImportKind::Everything);
        let modules = globs.map(|import| self.module_at(file, &import.container, &import.path));
        modules.filter_map(|module| self.existing_member(&module, name, want)).next()
    }

    /// Looks in the other files of the package that a container is.
    fn in_package(&self, file: FileId, container: &str, name: &str, want: Wanted) -> Option<Value> {
        let (language, path) = (self.language(file), self.path(file));
        let is_package =
            || self.owner(file, container).is_none_or(|it| !it.declaration.kind.is_callable());
        match language {
            Language::Go => {
                let found = self.across(language, name, |it| directory(it) == directory(&path));
                let is_visible = |found: &Declared| {
                    found.declaration.container == container
                        && !found.declaration.flags.contains(Flags::INTERNAL)
                };
                choose(language, want, found.into_iter().filter(is_visible))
            }
            _ if dialect::has_packages(language) && is_package() => {
                self.package_member(language, container, name, want, &path)
            }
            _ => None,
        }
    }

    /// What the files of a package declare, nearest first.
    pub fn package_member(
        &self,
        language: Language,
        package: &str,
        name: &str,
        want: Wanted,
        near: &str,
    ) -> Option<Value> {
        let mut found = self.across(language, name, |_| true);
        found.retain(|found| {
            found.declaration.container == package
                && !found.declaration.flags.contains(Flags::INTERNAL)
        });
        found.sort_by_cached_key(|found| super::paths::distance(near, &self.path(found.file)));
        choose(language, want, found)
    }
}
