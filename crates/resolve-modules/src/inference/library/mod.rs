//! What inference knows of standard libraries.
//!
//! The files in `signatures/` say how types flow through the usual containers and functions. They
//! serve whether or not the real library is in the index, since real signatures need more inference
//! than there is here. If the real library is indexed, it supplies the targets. The JDK's sources
//! are plain enough to supply the types as well.

mod parser;

use std::sync::OnceLock;

use symtrail_facts::{FileId, Kind, Language, Modifiers, Space, Term, TermId, split_project};

use super::Inference;
use super::entities::Entity;
use super::members::Query;
use super::types::{Item, LIBRARY, Meaning, Module, Source, TermRef, Ty};
use parser::Library;

const SIGNATURES: [(Language, &str); 7] = [
    (Language::TypeScript, include_str!("../../../signatures/typescript.txt")),
    (Language::CSharp, include_str!("../../../signatures/csharp.txt")),
    (Language::Go, include_str!("../../../signatures/go.txt")),
    (Language::Java, include_str!("../../../signatures/java.txt")),
    (Language::Kotlin, include_str!("../../../signatures/kotlin.txt")),
    (Language::Python, include_str!("../../../signatures/python.txt")),
    (Language::Rust, include_str!("../../../signatures/rust.txt")),
];

/// JavaScript and its dialects share the signatures of TypeScript.
fn library(language: Language) -> (Language, &'static Library) {
    static LIBRARIES: [OnceLock<Library>; SIGNATURES.len()] =
        [const { OnceLock::new() }; SIGNATURES.len()];
    let index = SIGNATURES.iter().position(|it| it.0 == language).unwrap_or(0);
    let (language, text) = SIGNATURES[index];
    (language, LIBRARIES[index].get_or_init(|| parser::parse(text, index as u32)))
}

/// Whether a file is one of the real sources of a library that has signatures here.
fn is_standard_path(language: Language, path: &str) -> bool {
    let (Some(_), own) = split_project(path) else { return false };
    match language {
        Language::Rust => {
            ["core/src/", "alloc/src/", "std/src/"].iter().any(|it| own.starts_with(it))
        }
        Language::Python => {
            matches!(own, "typing.py" | "typing_extensions.py" | "_collections_abc.py")
        }
        _ => language.is_ecmascript() && own.contains("typescript/lib/lib."),
    }
}

impl<'a> Inference<'a> {
    fn library_entity(&self, language: Language, name: &str) -> Option<&'a Entity<'a>> {
        let (language, library) = library(language);
        let (&name, &(kind, id)) = library.globals.get_key_value(name)?;
        let key = (&library.terms[id.0 as usize] as *const Term, name);
        Some(*self.library.borrow_mut().entry(key).or_insert_with(|| {
            let source = self.keep(Source { file: LIBRARY, language, terms: &library.terms });
            let modifiers =
                if kind == Kind::Enumerator { Modifiers::VALUE } else { Modifiers::empty() };
            self.keep(Entity { modifiers, ..Entity::inline(name, kind, TermRef { source, id }) })
        }))
    }

    /// A type of the language or its library, by its name in the signatures.
    pub(super) fn builtin(
        &self,
        at: TermRef<'a>,
        name: &'a str,
        arguments: &'a [Ty<'a>],
    ) -> Ty<'a> {
        let from = Some(at.source.file).filter(|it| *it != LIBRARY).or(self.unit.map(|it| it.file));
        let has_sources = at.language() == Language::Java
            && name.starts_with(char::is_uppercase)
            && self.has_libraries();
        let real = from
            .filter(|_| has_sources)
            .and_then(|from| self.in_container(from, "java.lang", name, Space::Type, false));
        match real
            .map(|it| it.items()[0].entity)
            .or_else(|| self.library_entity(at.language(), name))
        {
            Some(entity) => {
                self.instantiate(Item { entity, bindings: &[], is_unbound: false }, arguments)
            }
            None => Ty::External(name.trim_start_matches('_'), arguments),
        }
    }

    /// The type that a class stands for in a way that signatures cannot state. The last argument of
    /// C#'s `Func` is its result, however many it has.
    pub(super) fn intrinsic(
        &self,
        class: &'a Entity<'a>,
        arguments: &'a [Ty<'a>],
    ) -> Option<Ty<'a>> {
        let is_delegate = class.is_library() && class.language() == Language::CSharp;
        let name = match (class.name, arguments.len()) {
            ("Func", count) if is_delegate => format!("%Func{count}"),
            ("Action", count) if is_delegate => format!("%Action{count}"),
            _ => return None,
        };
        Some(self.builtin(class.value, self.keep_text(&name), arguments))
    }

    pub(super) fn in_library(
        &self,
        at: TermRef<'a>,
        name: &'a str,
        space: Space,
    ) -> Option<Meaning<'a>> {
        let entity = self.library_entity(at.language(), name)?;
        // The functions of Rust's signatures that have a macro's name stand for that macro.
        let is_macro =
            matches!(name, "vec" | "format" | "panic" | "unreachable" | "todo" | "unimplemented");
        let fits = match at.language() {
            Language::Rust if is_macro => space == Space::Macro,
            Language::Rust | Language::CSharp => entity.fits(space, at.language()),
            _ => entity.is_type() || !matches!(space, Space::Type | Space::Qualifier),
        };
        self.found([entity]).filter(|_| fits)
    }

    /// Whether the members of a module outside the index are sought among the signatures.
    pub(super) fn is_standard_module(&self, at: TermRef<'a>, path: &str) -> bool {
        let mut names = path.split(['.', ':']).filter(|it| !it.is_empty());
        let is_standard =
            names.next().is_some_and(|root| library(at.language()).1.modules.contains(&root));
        let is_module =
            |name: &str| at.language() == Language::CSharp || name.starts_with(char::is_lowercase);
        is_standard && names.all(is_module)
    }

    pub(super) fn is_common(&self, at: TermRef<'a>, name: &str) -> bool {
        library(at.language()).1.common.contains(name)
    }

    /// A method of which nothing is known but that it is not in the index.
    pub(super) fn external_member(&self, query: Query<'a>) -> &'a Entity<'a> {
        let source = self.keep(Source { file: LIBRARY, language: query.at.language(), terms: &[] });
        self.keep(Entity::inline(query.name, Kind::Method, TermRef { source, id: TermId::NONE }))
    }

    /// A member that every object has.
    pub(super) fn in_root_class(&self, receiver: Ty<'a>, query: Query<'a>) -> Option<Meaning<'a>> {
        if let Ty::Module(Module::File(..) | Module::Directory(_)) = receiver {
            return None;
        }
        let this = match receiver {
            Ty::Meta(object) | Ty::Super(object) => *object,
            Ty::Module(_) => Ty::EXTERNAL,
            _ => receiver,
        };
        let root = self.builtin(
            query.at,
            if query.at.language() == Language::Java { "Object" } else { "%root" },
            &[],
        );
        self.member(root, Query { this: Some(this), ..query }).filter(|it| it.is_found())
    }

    fn has_libraries(&self) -> bool {
        !self.lookup.program.dependencies().is_empty()
    }

    /// Whether it belongs to a standard library, as a signature or in the real sources.
    pub(super) fn is_standard(&self, entity: &Entity<'a>) -> bool {
        entity.is_library()
            || self.has_libraries()
                && (entity.container().starts_with("java.") || self.is_standard_file(entity.file()))
    }

    pub(super) fn is_standard_file(&self, file: FileId) -> bool {
        is_standard_path(self.lookup.language(file), &self.lookup.path(file))
    }

    /// The signatures that stand in for a class of a real standard library, or else the class.
    pub(super) fn signatures_for(&self, class: &'a Entity<'a>) -> &'a Entity<'a> {
        let is_real = !class.is_library()
            && class.language() != Language::Java
            && class.container().is_empty()
            && self.is_standard(class);
        let signatures =
            is_real.then(|| self.library_entity(class.language(), class.name)).flatten();
        signatures
            .filter(|it| it.is_type() && (it.kind == Kind::Typedef || class.kind != Kind::Typedef))
            .unwrap_or(class)
    }

    /// The real declaration of a member that was found, or not, in the signatures.
    pub(super) fn in_real_library(&self, at: TermRef<'a>) -> Option<Meaning<'a>> {
        let Term::Member { owner, ref name, space, .. } = *at.term() else { return None };
        let language = at.language();
        let mut real = self.has_libraries().then(|| {
            self.declared_in(at.source.file, name, |_, it| is_standard_path(language, it))
        })?;
        let (receiver, is_static) = match self.type_of(at.to(owner)) {
            Ty::Meta(object) => (*object, true),
            receiver => (self.as_object(at, receiver), false),
        };
        let is_call = matches!(space, Space::Call(_));
        real.retain(|it| {
            it.fits(space, language)
                && (language != Language::Rust || is_static || is_call == it.kind.is_callable())
        });
        real.sort_by_key(|it| it.implements.id.is_some());
        let classes =
            self.ancestors_of(at, receiver).into_iter().filter(|it| it.ty.library_name().is_some());
        { classes }.find_map(|class| {
            let is_its = |it: &&&Entity<'a>| {
                self.isolated(|| self.type_of(it.owner)).0.has_head_of(class.ty)
            };
            let mut own = real.iter().filter(is_its).copied().peekable();
            let is_inherent = !own.peek()?.implements.id.is_some();
            self.found(own.filter(|it| it.implements.id.is_some() != is_inherent))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signatures_name_only_types_that_they_define() {
        for (language, _) in SIGNATURES {
            let (_, library) = library(language);
            for term in &library.terms {
                if let Term::Builtin { name, .. } = term {
                    assert!(
                        name == "_" || library.globals.contains_key(&**name),
                        "{language:?} {name}"
                    );
                }
            }
        }
    }
}
