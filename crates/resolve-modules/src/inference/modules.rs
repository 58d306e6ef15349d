//! Finds names in modules, through their imports.

use symtrail_facts::{FileId, Import, ImportKind, Kind, Language, Modifiers, Space, Term, TermId};

use super::Inference;
use super::entities::Entity;
use super::evaluate::is_type_space;
use super::members::Query;
use super::packages::is_top_of_go;
use super::types::{Meaning, Module, Source, TermRef, Ty};
use crate::dialect;
use crate::lookup::split_last;
use crate::module_files::go::package_name;
use crate::paths::{base_name, directory};

pub(super) fn module(module: Module<'_>) -> Meaning<'_> {
    Meaning::Other(Ty::Module(module))
}

impl<'a> Inference<'a> {
    /// A place in a file, for a search that no term asks for.
    pub(super) fn place(&self, file: FileId) -> TermRef<'a> {
        let source = self.keep(Source { file, language: self.lookup.language(file), terms: &[] });
        TermRef { source, id: TermId::NONE }
    }

    pub(super) fn top_of(&self, (file, certain): (FileId, bool)) -> Meaning<'a> {
        self.doubt_if(!certain);
        module(Module::File(file, ""))
    }

    /// What the path of an import names.
    pub(super) fn module_at(&self, file: FileId, container: &'a str, path: &'a str) -> Meaning<'a> {
        self.memoized(&self.imports, (file, container, path), Meaning::UNKNOWN, || {
            let external = module(Module::Path(file, path));
            match self.lookup.language(file) {
                Language::Rust => self.rust_path(file, container, path, Space::Any),
                Language::Python => {
                    self.lookup.python_file(file, path).map_or(external, |it| self.top_of(it))
                }
                Language::Go => match self.lookup.go_directory(file, path) {
                    Some(found) => module(Module::Directory(self.keep_text(&found))),
                    None => external,
                },
                language if language.is_ecmascript() => match self.lookup.script_file(file, path) {
                    Some(found) => {
                        // A module of CommonJS may be one value.
                        let top = self.top_of(found);
                        let whole = (found.0 != file).then(|| {
                            self.in_container(found.0, "", "exports", Space::Value, false)
                        });
                        whole.flatten().filter(|it| it.is_found()).unwrap_or(top)
                    }
                    None if path.starts_with('.') => Meaning::UNKNOWN,
                    None => external,
                },
                _ if path.is_empty() => external,
                language => {
                    let (outer, name) = split_last(path, ".");
                    let outer = if outer.is_empty() {
                        module(Module::Path(file, ""))
                    } else {
                        self.module_at(file, container, outer)
                    };
                    let found = self.imported_member(file, outer, name, Space::Any);
                    // In C#, a path may start in a namespace around the import.
                    let nested = || self.in_package(file, container, name, Space::Qualifier);
                    let is_first =
                        language == Language::CSharp && name == path && !container.is_empty();
                    is_first.then(nested).flatten().or(found).unwrap_or(Meaning::UNKNOWN)
                }
            }
        })
    }

    pub(super) fn imported_member(
        &self,
        file: FileId,
        owner: Meaning<'a>,
        name: &'a str,
        space: Space,
    ) -> Option<Meaning<'a>> {
        let at = self.place(file);
        let query = Query::new(at, name, space);
        let owner_space =
            if at.language().is_ecmascript() { Space::Value } else { Space::Qualifier };
        let ty = self.type_of_meaning(owner, owner_space, at.language());
        match owner.items().first() {
            Some(item) if at.language().is_ecmascript() && !item.entity.is_module() => {
                let own = self.found(self.own_members(item.entity, name).iter().copied());
                let whole = (name == "default").then_some(owner);
                let beside = || self.in_container(item.entity.file(), "", name, space, true);
                whole
                    .or(own)
                    .or_else(|| self.member(ty, query).filter(|it| it.is_found()))
                    .or_else(beside)
            }
            _ => self.member(self.meta(ty), query),
        }
    }

    /// The module that a declaration is.
    pub(super) fn module_of(&self, entity: &'a Entity<'a>) -> Ty<'a> {
        let file = entity.file();
        match (entity.language(), entity.value.term()) {
            (Language::Rust, Term::Text(path)) => {
                let child = self.lookup.rust_child(file, entity.container(), entity.name, path);
                child.map_or(Ty::Unknown, |child| Ty::Module(Module::File(child, "")))
            }
            (Language::CSharp, _) => {
                Ty::Module(Module::Path(file, self.keep_text(&entity.qualified_name())))
            }
            _ => Ty::Module(Module::File(file, self.keep_text(&entity.qualified_name()))),
        }
    }

    pub(super) fn in_module(&self, within: Module<'a>, query: Query<'a>) -> Option<Meaning<'a>> {
        let Query { name, space, .. } = query;
        let language = query.at.language();
        match within {
            // The real `typing` makes its generic types by calls that inference cannot follow.
            Module::File(file, _)
                if language == Language::Python
                    && self.is_standard_file(file)
                    && is_type_space(space) =>
            {
                self.in_library(query.at, name, space)
                    .or_else(|| self.in_container(file, "", name, space, true))
            }
            Module::File(file, container) => {
                let keyword =
                    (language == Language::Rust).then(|| self.rust_keyword(file, container, name));
                let found = keyword
                    .flatten()
                    .or_else(|| self.in_container(file, container, name, space, true));
                found.filter(|it| !it.is_unknown()).or_else(|| match language {
                    Language::Python => {
                        Some(self.top_of((self.lookup.python_submodule(file, name)?, true)))
                    }
                    Language::Rust if space == Space::Macro => {
                        let is_exported = |it: &&Entity<'a>| {
                            it.kind == Kind::Macro && self.lookup.rust_root(it.file()) == file
                        };
                        self.found(
                            self.namesakes(file, name).iter().copied().filter(is_exported).take(1),
                        )
                    }
                    // A `mod` that a macro makes is no declaration.
                    Language::Rust if matches!(space, Space::Qualifier | Space::Any) => Some(
                        self.top_of((self.lookup.rust_child(file, container, name, "")?, true)),
                    ),
                    _ if name == "default" && language.is_ecmascript() => Some(module(within)),
                    _ => None,
                })
            }
            Module::Directory(path) => {
                let mut found =
                    self.declared_in(query.at.source.file, name, |_, it| directory(it) == path);
                found.retain(|it| is_top_of_go(it) && !it.container().ends_with("_test"));
                self.found(self.for_platform(found))
            }
            Module::Path(from, path) => {
                let separator =
                    if path.is_empty() || path.ends_with('.') { "" } else { language.separator() };
                let inner = self.keep_text(&[path, separator, name].concat());
                let declared = match language {
                    Language::Python => {
                        self.lookup.python_file(from, inner).map(|it| self.top_of(it))
                    }
                    _ if dialect::has_packages(language) => {
                        self.in_package(query.at.source.file, path, name, space)
                    }
                    _ => None,
                };
                let standard = || {
                    self.is_standard_module(query.at, path)
                        .then(|| self.in_library(query.at, name, space))?
                };
                declared.or_else(standard).or(Some(module(Module::Path(from, inner))))
            }
        }
    }

    /// Looks in one function, module or package, and not in those around it.
    pub(super) fn in_container(
        &self,
        file: FileId,
        container: &'a str,
        name: &'a str,
        space: Space,
        with_globs: bool,
    ) -> Option<Meaning<'a>> {
        let space = if let Space::Call(_) = space { Space::Call(TermId::NONE) } else { space };
        self.memoized(&self.in_containers, (file, container, name, space, with_globs), None, || {
            let language = self.lookup.language(file);
            if language == Language::Rust && space == Space::Any {
                let each = [Space::Qualifier, Space::Value, Space::Macro].into_iter();
                let found = each.filter_map(|space| {
                    self.attempt(|| self.in_container(file, container, name, space, with_globs))
                });
                return found.filter(|it| !it.is_unknown()).min_by_key(|it| !it.is_found());
            }
            let is_here = |it: &&Entity<'a>| {
                it.container() == container
                    && !it.has(Modifiers::NESTED | Modifiers::EXTENSION)
                    && !dialect::is_member(it.kind)
                    && it.fits(space, language)
                    && (!it.is_internal() || (language == Language::Rust && !container.is_empty()))
            };
            let own: Vec<_> = self.entities(file, name).iter().copied().filter(is_here).collect();
            let imports = self.lookup.imports(file);
            let here = || imports.iter().filter(|import| import.container == container);
            let imported = || self.by_import(file, here(), name, space);
            // The overloads and the parts of a declaration may lie in other files of its package.
            let is_spread = matches!(language, Language::Kotlin | Language::CSharp);
            // `name = None` stands in for an import that has failed.
            let is_stand_in = language == Language::Python
                && matches!(own[..], [only] if only.has(Modifiers::INFERRED));
            // Two modules, or a module and an import, of one name stand under different `#[cfg]`s.
            if language == Language::Rust && own.first().is_some_and(|it| it.is_module()) {
                let is_twin = |it: &Import| matches!(&it.kind, ImportKind::Member { name: own, local } if local == name && own != name);
                self.doubt_if(own.get(1).is_some_and(|it| it.is_module()) || here().any(is_twin));
            }
            let first = (is_spread || is_stand_in).then(imported).flatten();
            first
                .or_else(|| is_spread.then(|| self.in_package(file, container, name, space))?)
                .or_else(|| self.found(own))
                .or_else(imported)
                .or_else(|| self.in_package(file, container, name, space))
                .or_else(|| {
                    with_globs.then(|| self.by_glob(file, here().collect(), name, space))?
                })
        })
    }

    fn by_import<'i>(
        &self,
        file: FileId,
        imports: impl Iterator<Item = &'i Import>,
        name: &'a str,
        space: Space,
    ) -> Option<Meaning<'a>> {
        let language = self.lookup.language(file);
        let mut found: Vec<Meaning<'a>> = Vec::new();
        for import in imports {
            let (ImportKind::Module { local } | ImportKind::Member { local, .. }) = &import.kind
            else {
                continue;
            };
            let is_module = matches!(import.kind, ImportKind::Module { .. });
            if language == Language::Python && is_module && *local == import.path {
                // `import a.b` gives a name to `a`.
                if local.split('.').next() == Some(name) {
                    return Some(self.module_at(file, "", name));
                }
            } else if language == Language::Go && local == base_name(&import.path) {
                if local == name
                    || package_name(&import.path) == name
                    || self.is_package_called(file, import, name)
                {
                    return self.import_meaning(file, import, space);
                }
            } else if local == name {
                found.extend(self.attempt(|| self.import_meaning(file, import, space)));
            }
        }
        let items: Vec<_> = found.iter().flat_map(|it| it.items()).copied().collect();
        if dialect::has_overloads(language) && !items.is_empty() {
            return self.items(items);
        }
        // Of several, such as those of `try` and `except`, any may be the one in effect.
        let is_one = items.iter().all(|it| it.entity.file() == items[0].entity.file());
        self.doubt_if(
            !is_one || found.iter().filter(|it| it.is_found() && it.items().is_empty()).count() > 1,
        );
        found.into_iter().min_by_key(|it| (!it.is_found(), it.is_unknown()))
    }

    /// A package of Go may have another name than its directory.
    fn is_package_called(&self, file: FileId, import: &Import, name: &str) -> bool {
        let Some(path) = self
            .lookup
            .go_directory(file, &import.path)
            .filter(|_| name.starts_with(char::is_lowercase))
        else {
            return false;
        };
        self.lookup.go_package_file(&path, name).is_some_and(|member| {
            self.lookup
                .program
                .outline(member)
                .first()
                .is_some_and(|it| it.container.split('.').next() == Some(name))
        })
    }

    /// What an import gives a local name to. None if it has nothing that the place can mean.
    pub(super) fn import_meaning(
        &self,
        file: FileId,
        import: &Import,
        space: Space,
    ) -> Option<Meaning<'a>> {
        let (container, path) = (self.keep_text(&import.container), self.keep_text(&import.path));
        let language = self.lookup.language(file);
        match &import.kind {
            // Another name for something of this file.
            ImportKind::Member { name, .. } if path.is_empty() && language != Language::Rust => {
                let name = self.keep_text(name);
                self.in_container(file, container, name, space, true)
                    .or_else(|| self.in_container(file, "", name, space, true))
            }
            ImportKind::Member { name, .. } => {
                let owner = match language {
                    Language::Rust if path.is_empty() => {
                        return Some(self.rust_path(file, container, self.keep_text(name), space));
                    }
                    Language::Rust => self.rust_path(file, container, path, Space::Qualifier),
                    _ => self.module_at(file, container, path),
                };
                let found = self.imported_member(file, owner, self.keep_text(name), space);
                // What is imported in another namespace does not hide the name in this one.
                let hides = !dialect::has_overloads(language)
                    && (language != Language::Rust || owner.is_unknown());
                let is_other_sort = |it: &Meaning<'a>| {
                    !it.is_found()
                        && dialect::has_overloads(language)
                        && space != Space::Any
                        && self
                            .isolated(|| self.import_meaning(file, import, Space::Any))
                            .0
                            .is_some_and(Meaning::is_found)
                };
                found.filter(|it| !is_other_sort(it)).or(hides.then_some(Meaning::UNKNOWN))
            }
            _ if language == Language::Rust => Some(self.rust_path(file, container, path, space))
                .filter(|it| {
                    let is_module = matches!(it, Meaning::Other(Ty::Module(_)));
                    !it.is_unknown()
                        && (!is_module || matches!(space, Space::Qualifier | Space::Any))
                }),
            _ => Some(self.module_at(file, container, path)),
        }
    }

    fn by_glob(
        &self,
        file: FileId,
        mut imports: Vec<&Import>,
        name: &'a str,
        space: Space,
    ) -> Option<Meaning<'a>> {
        let language = self.lookup.language(file);
        imports.retain(|import| import.kind == ImportKind::Everything);
        if language == Language::Python {
            imports.reverse();
        }
        let (mut private, mut external, mut all) = (None, None, Vec::new());
        for import in imports {
            let (found, is_doubtful) = self.isolated(|| {
                let (container, path) =
                    (self.keep_text(&import.container), self.keep_text(&import.path));
                let owner = self.module_at(file, container, path);
                let is_exported = language != Language::Python || self.exports(owner, name);
                let is_named = name != "default" || !language.is_ecmascript();
                let found = self
                    .imported_member(file, owner, name, space)
                    .filter(|_| is_exported && is_named)?;
                // Anything may be in an external module, so only a module of the index can hide a name.
                (found.is_found()
                    || (owner.is_found()
                        && owner.items().iter().all(|it| !it.entity.is_type())
                        && !found.is_unknown()))
                .then_some(found)
            });
            match found {
                Some(Meaning::Items(items))
                    if items.iter().all(|it| it.entity.has(Modifiers::PRIVATE)) =>
                {
                    let is_inherited =
                        import.path.split("::").all(|it| matches!(it, "super" | "crate" | "self"));
                    if language == Language::Rust
                        && (is_inherited || items[0].entity.file() == file)
                    {
                        private = private.or(found.map(|it| (it, is_doubtful)));
                    }
                }
                Some(Meaning::Items(items))
                    if dialect::has_overloads(language) && items[0].entity.kind.is_callable() =>
                {
                    self.doubt_if(is_doubtful);
                    all.extend(items);
                }
                Some(found)
                    if found.is_found()
                        && found.items().first().is_none_or(|it| !it.entity.is_library()) =>
                {
                    self.doubt_if(is_doubtful);
                    return Some(found);
                }
                found => external = external.or(found.map(|it| (it, is_doubtful))),
            }
        }
        self.items(all).or_else(|| {
            private.or(external).map(|(found, is_doubtful)| {
                self.doubt_if(is_doubtful);
                found
            })
        })
    }

    /// Whether `from module import *` brings a name.
    fn exports(&self, owner: Meaning<'a>, name: &str) -> bool {
        let Meaning::Other(Ty::Module(Module::File(file, _))) = owner else { return true };
        let Some(listed) = self.entities(file, "__all__").first() else {
            return !name.starts_with('_');
        };
        let lists = match listed.value.term() {
            Term::Union(lists) => lists.iter().map(|&id| listed.value.to(id)).collect(),
            _ => vec![listed.value],
        };
        let may_hold = |list: &TermRef<'a>| match list.term() {
            Term::Tuple(names) => names
                .iter()
                .any(|&id| !matches!(list.to(id).term(), Term::Text(other) if other != name)),
            _ => !name.starts_with('_'),
        };
        // A list that starts empty is filled by code.
        lists.iter().any(may_hold)
            || lists.iter().all(|it| matches!(it.term(), Term::Tuple(names) if names.is_empty()))
    }
}
