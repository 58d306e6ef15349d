//! Finds what a name or a member means: in the scopes around it, or in the type of its receiver.

use symtrail_facts::{FileId, ImportKind, Kind, Language, Modifiers, Space, Term, TermId};

use super::Inference;
use super::entities::Entity;
use super::evaluate::is_type_space;
use super::members::Query;
use super::types::{Bindings, Item, Meaning, Module, TermRef, Ty};
use crate::dialect;
use crate::paths::is_same_project;

/// A guess offers at most so many declarations.
const MAX_GUESSES: usize = 16;

/// One of the scopes around a place.
#[derive(Clone, Copy)]
struct Scope<'a> {
    container: &'a str,
    /// The type whose members it has, if it is a class's, or that of a function with a receiver.
    this: Option<TermRef<'a>>,
    is_outermost: bool,
}

/// From the inside out.
fn scopes(innermost: TermRef<'_>) -> impl Iterator<Item = Scope<'_>> {
    let mut next = innermost;
    std::iter::from_fn(move || {
        let &Term::Scope { parent, ref container, this } = next.term() else { return None };
        next = next.to(parent);
        let this = this.is_some().then(|| next.to(this));
        Some(Scope { container, this, is_outermost: !parent.is_some() })
    })
}

/// The container of a [`Term::Scope`].
pub fn container_of(scope: TermRef<'_>) -> &str {
    scopes(scope).next().map_or("", |it| it.container)
}

impl<'a> Inference<'a> {
    /// Like [`Inference::meaning`], but a member of a type parameter is taken from its argument.
    pub(super) fn meaning_with(&self, at: TermRef<'a>, bindings: Bindings<'a>) -> Meaning<'a> {
        match *at.term() {
            Term::Member { space, .. } if is_type_space(space) && !bindings.is_empty() => {
                self.member_meaning(at, bindings)
            }
            _ => self.meaning(at),
        }
    }

    pub(super) fn meaning(&self, at: TermRef<'a>) -> Meaning<'a> {
        self.memoized(&self.meanings, at.key(), Meaning::UNKNOWN, || match *at.term() {
            Term::Name { ref name, scope, space } => self.name(at.to(scope), name, space),
            Term::Member { .. } => self.member_meaning(at, &[]),
            Term::Import { ref path, scope } => {
                self.module_at(at.source.file, container_of(at.to(scope)), path)
            }
            Term::Declared { ref name, position, space } => {
                let Some(entity) = self.entity_at(at.source.file, name, position) else {
                    return Meaning::UNKNOWN;
                };
                // A function's other signatures, or a type and a value of one name, may stand beside it.
                let is_sibling = |it: &&Entity<'a>| {
                    it.container() == entity.container() && it.fits(space, at.language())
                };
                let is_plain = (space == Space::Type && entity.is_type())
                    || entity.fits(space, at.language())
                        && (space == Space::Any || !entity.has(Modifiers::OVERLOAD));
                let siblings =
                    self.entities(at.source.file, name).iter().copied().filter(is_sibling);
                let found = if is_plain { None } else { self.found(siblings) };
                let found = found.or_else(|| self.found([entity])).unwrap_or(Meaning::UNKNOWN);
                self.chosen(found, Query::new(at, name, space)).0
            }
            Term::Property { .. } => {
                self.found(self.listed(at, Kind::Field)).unwrap_or(Meaning::UNKNOWN)
            }
            Term::Label { call, ref name } => self.label(at.to(call), name),
            Term::Key { owner, ref name, otherwise } => self.key(at, owner, name, otherwise),
            _ => Meaning::UNKNOWN,
        })
    }

    fn key(&self, at: TermRef<'a>, owner: TermId, name: &'a str, otherwise: TermId) -> Meaning<'a> {
        let space = if at.language() == Language::Java { Space::Any } else { Space::Value };
        let query = Query::new(at, name, space);
        let (ty, is_doubtful) = self.isolated(|| self.type_of(at.to(owner)));
        let found = self.attempt(|| self.member(ty, query).filter(|it| it.is_found()));
        if let Some(found) = found.filter(|it| it.items().iter().all(|it| !it.entity.is_library()))
        {
            self.doubt_if(is_doubtful);
            return self.chosen(found, query).0;
        }
        let has_fields = !at.language().is_ecmascript() && owner.is_some();
        match ty {
            // The parameter of an external function may declare the key.
            _ if self.is_passed_outside(at.to(owner)) => Meaning::Other(Ty::EXTERNAL),
            Ty::Unknown if has_fields && at.language() != Language::Java => {
                self.guess_member(query)
            }
            Ty::External(..) | Ty::Meta(Ty::External(..)) if has_fields => {
                Meaning::Other(Ty::EXTERNAL)
            }
            _ => self.meaning(at.to(otherwise)),
        }
    }

    fn is_passed_outside(&self, expected: TermRef<'a>) -> bool {
        let call = match *expected.term() {
            Term::Narrowed { value, .. } => {
                return self.step(false, || self.is_passed_outside(expected.to(value)));
            }
            Term::Argument { call, .. } => expected.to(call),
            _ => return false,
        };
        let Term::Call(term) = call.term() else { return false };
        matches!(
            self.isolated(|| self.type_of(call.to(term.callee))).0,
            Ty::External(..) | Ty::Module(Module::Path(..))
        )
    }

    fn member_meaning(&self, at: TermRef<'a>, bindings: Bindings<'a>) -> Meaning<'a> {
        let Term::Member { owner, ref name, scope, space } = *at.term() else {
            return Meaning::UNKNOWN;
        };
        let (owner, query) = (at.to(owner), Query::new(at, name, space));
        if at.language() == Language::CSharp && space == Space::Macro {
            let receiver = self.type_of(owner);
            let find = |name| {
                self.member(receiver, Query::new(at, name, Space::Type)).filter(|it| it.is_found())
            };
            return find(self.keep_text(&format!("{name}Attribute")))
                .or_else(|| find(name))
                .unwrap_or(Meaning::UNKNOWN);
        }
        let receiver = self.evaluate(owner, bindings);
        if at.language().is_ecmascript()
            && let Some(found) = self.attached(owner, query)
        {
            return found;
        }
        match self.on_receiver(receiver, at.to(scope), query) {
            Ok(found) | Err(Some(found)) => found,
            Err(None) if is_type_space(space) || matches!(receiver, Ty::Module(_)) => {
                Meaning::UNKNOWN
            }
            // In a literal of TypeScript, a key that the expected type lacks is just a key.
            Err(None) if matches!(owner.term(), Term::Argument { .. }) || name.starts_with('%') => {
                Meaning::UNKNOWN
            }
            Err(None) => self.guess_member(query),
        }
    }

    /// What JavaScript has assigned to a property of a function or a variable, and what a namespace
    /// adds to a class or a function of its name.
    fn attached(&self, owner: TermRef<'a>, query: Query<'a>) -> Option<Meaning<'a>> {
        if !matches!(owner.term(), Term::Name { .. } | Term::Member { .. } | Term::Declared { .. })
        {
            return None;
        }
        let entity = self.meaning(owner).items().first()?.entity;
        entity.declaration.filter(|_| {
            !entity.is_type() && !entity.is_module() && !dialect::is_member(entity.kind)
        })?;
        if query.name == "prototype" {
            return Some(Meaning::Other(Ty::Class(entity, &[])));
        }
        let own = self.found(self.own_members(entity, query.name).iter().copied())?;
        let declared =
            || self.attempt(|| self.member(self.type_of(owner), query).filter(|it| it.is_found()));
        let own =
            (query.at.language() != Language::JavaScript).then(declared).flatten().unwrap_or(own);
        Some(self.chosen(own, query).0)
    }

    /// The member that a receiver has, or gets from an extension or from the root of all classes. The
    /// error holds what is left if there is none that takes the arguments of the call.
    fn on_receiver(
        &self,
        receiver: Ty<'a>,
        scope: TermRef<'a>,
        query: Query<'a>,
    ) -> Result<Meaning<'a>, Option<Meaning<'a>>> {
        let (own, is_doubtful) =
            self.isolated(|| self.member(receiver, query).map(|it| self.chosen(it, query)));
        if let Some((found, true)) = own.filter(|(it, _)| it.is_found()) {
            self.doubt_if(is_doubtful);
            return Ok(found);
        }
        let applicable = |found: Option<Meaning<'a>>| {
            found.map(|it| self.chosen(it, query)).filter(|it| it.1).map(|it| it.0)
        };
        let further = self.attempt(|| applicable(self.extension(receiver, scope, query)));
        if let Some(found) = further.or_else(|| applicable(self.in_root_class(receiver, query))) {
            return Ok(found);
        }
        // A smart pointer or a lazy value of another crate most likely dereferences to its argument.
        if let (Language::Rust, Ty::External(name, [inner, ..])) = (query.at.language(), receiver)
            && !name.is_empty()
            && let Some(found) =
                self.attempt(|| self.member(*inner, query).filter(|it| it.is_found()))
        {
            self.doubt();
            return Ok(self.chosen(found, query).0);
        }
        self.doubt_if(is_doubtful || own.is_some_and(|(it, _)| it.is_found()));
        Err(own.map(|(it, _)| it))
    }

    /// Ranks the members of a name by nearness, within the file's own project. A name that the
    /// standard library has everywhere is left without a guess.
    fn guess_member(&self, query: Query<'a>) -> Meaning<'a> {
        self.doubt();
        if self.is_common(query.at, query.name)
            || (query.name.starts_with("__") && query.name.ends_with("__"))
        {
            return Meaning::UNKNOWN;
        }
        let (file, language) = (query.at.source.file, query.at.language());
        let (path, is_call) = (self.lookup.path(file), matches!(query.space, Space::Call(_)));
        let may_be = |it: &&Entity<'a>| {
            let is_field = it.kind == Kind::Field;
            (dialect::is_member(it.kind) || it.has(Modifiers::EXTENSION))
                && it.fits(query.space, language)
                && (language != Language::Rust || is_call != is_field)
                && is_same_project(&path, &self.lookup.path(it.file()))
        };
        let mut found: Vec<_> = self
            .namesakes(file, query.name)
            .iter()
            .copied()
            .filter(may_be)
            .take(4 * MAX_GUESSES)
            .collect();
        found.sort_by_cached_key(|it| {
            let class = it.container().rsplit(['.', ':']).next().unwrap_or_default();
            let is_mentioned =
                !class.is_empty() && self.lookup.program.mentioning(class).contains(file.0);
            (
                it.has(Modifiers::NESTED) && it.kind.is_callable(),
                !is_mentioned,
                is_call != it.kind.is_callable(),
            )
        });
        found.truncate(MAX_GUESSES);
        self.found(found).unwrap_or(Meaning::UNKNOWN)
    }

    /// What a plain name means in a scope.
    pub(super) fn name(&self, scope: TermRef<'a>, name: &'a str, space: Space) -> Meaning<'a> {
        let (file, language) = (scope.source.file, scope.language());
        if language == Language::CSharp && space == Space::Macro {
            let suffixed =
                self.name(scope, self.keep_text(&format!("{name}Attribute")), Space::Type);
            return if suffixed.is_found() {
                suffixed
            } else {
                self.name(scope, name, Space::Type)
            };
        } else if language == Language::Rust
            && let Some(module) = self.rust_keyword(file, container_of(scope), name)
        {
            return module;
        }
        let query = Query::new(scope, name, space);
        let mut inapplicable = None;
        for (depth, each) in scopes(scope).enumerate() {
            let (found, is_doubtful) = self.isolated(|| match each.this {
                Some(this) => self.in_class_scope(self.type_of(this), scope, query, depth),
                None if each.container.is_empty() && !each.is_outermost => None,
                None => Some(
                    self.chosen(self.in_container(file, each.container, name, space, true)?, query),
                ),
            });
            match found {
                Some((found, true)) => {
                    self.doubt_if(is_doubtful);
                    return found;
                }
                Some((found, false)) => inapplicable = inapplicable.or(Some(found)),
                None => {}
            }
            let is_last = match language {
                Language::Rust => self.is_rust_module(file, each.container),
                Language::Java | Language::Kotlin | Language::Go => !each.container.is_empty(),
                _ => false,
            };
            if each.this.is_none() && is_last {
                break;
            }
        }
        self.doubt_if(inapplicable.is_some());
        inapplicable.unwrap_or_else(|| self.global(scope, name, space))
    }

    fn in_class_scope(
        &self,
        this: Ty<'a>,
        scope: TermRef<'a>,
        query: Query<'a>,
        depth: usize,
    ) -> Option<(Meaning<'a>, bool)> {
        let language = scope.language();
        if let (Language::Python, Ty::Class(class, _), 0) = (language, this, depth) {
            let is_type = |it: &Entity<'a>| {
                it.is_type()
                    || matches!(it.value.term(), Term::ClassOf(_) | Term::TypeParameter { .. })
            };
            let own = self.own_members(class, query.name).iter().copied();
            return Some(self.chosen(
                self.found(own.filter(|it| query.space != Space::Type || is_type(it)))?,
                query,
            ));
        } else if !dialect::has_implicit_this(language) || matches!(this, Ty::Unknown | Ty::Nothing)
        {
            return None;
        } else if query.name == "this" {
            return Some((Meaning::Other(this), true));
        }
        let found = match is_type_space(query.space) {
            true => self.member(this, query).map(|it| self.chosen(it, query)),
            // C# calls an extension only on a receiver that is written.
            false if language == Language::CSharp => {
                self.member(this, query).map(|it| self.chosen(it, query))
            }
            false => self
                .on_receiver(this, scope, query)
                .map_or_else(|it| it.map(|it| (it, false)), |it| Some((it, true))),
        };
        let of_companion = || {
            let ancestors =
                self.ancestors_of(scope, this).into_iter().filter(|_| language == Language::Kotlin);
            let found = ancestors
                .filter_map(|it| self.member(self.meta(it.ty), query))
                .find(|it| it.is_found())?;
            Some(self.chosen(found, query))
        };
        found.filter(|(it, _)| it.is_found()).or_else(of_companion)
    }

    /// A name that no scope of its file has.
    fn global(&self, scope: TermRef<'a>, name: &'a str, space: Space) -> Meaning<'a> {
        let (file, language) = (scope.source.file, scope.language());
        let query = Query::new(scope, name, space);
        let path = Meaning::Other(Ty::Module(Module::Path(file, name)));
        let declared = match language {
            Language::Rust if space == Space::Macro => self.textual_macro(file, name),
            Language::Rust
                if space == Space::Qualifier && !name.starts_with(char::is_uppercase) =>
            {
                self.rust_crate(file, name)
            }
            Language::Rust => self.attempt(|| self.in_prelude(file, name, space)),
            Language::Java | Language::Kotlin => self.in_package(file, "java.lang", name, space),
            Language::CSharp => self.by_global_using(file, name, space),
            _ => None,
        };
        let found = declared
            .or_else(|| self.in_library(scope, name, space))
            .or_else(|| self.in_scripts(query));
        // A script that is not seen may have made any global of JavaScript.
        let is_open = language == Language::JavaScript && !self.is_common(scope, name);
        found.map_or(if is_open { Meaning::UNKNOWN } else { path }, |found| {
            self.chosen(found, query).0
        })
    }

    /// A script, which is a file without imports and exports, adds to the global scope of
    /// JavaScript. Which scripts run together is not known.
    fn in_scripts(&self, query: Query<'a>) -> Option<Meaning<'a>> {
        let (file, language) = (query.at.source.file, query.at.language());
        if !language.is_ecmascript() {
            return None;
        }
        let path = self.lookup.path(file);
        let is_global = |it: &&Entity<'a>| {
            let other = self.lookup.path(it.file());
            it.container().is_empty()
                && it.has(Modifiers::PRIVATE)
                && !it.has(Modifiers::NESTED)
                && it.fits(query.space, language)
                && (other.ends_with(".d.ts")
                    || (is_same_project(&path, &other)
                        && !it.is_internal()
                        && self.lookup.imports(it.file()).is_empty()))
        };
        let found = self.found(
            self.namesakes(file, query.name).iter().copied().filter(is_global).take(MAX_GUESSES),
        )?;
        self.doubt_if(!self.lookup.path(found.items()[0].entity.file()).ends_with(".d.ts"));
        Some(found)
    }

    /// A `macro_rules!` is known in whatever follows it in its crate, and wherever it is exported.
    fn textual_macro(&self, file: FileId, name: &'a str) -> Option<Meaning<'a>> {
        let root = self.lookup.rust_root(file);
        let macros = self
            .namesakes(file, name)
            .iter()
            .copied()
            .filter(|it| it.kind == Kind::Macro && !it.is_internal());
        // One in a module with a body is for that module, unless `#[macro_use]` lets it out.
        let is_builtin = name.starts_with("assert")
            || name.starts_with("debug_assert")
            || name.contains("print");
        let macros = macros.filter(|it| it.container().is_empty() || !is_builtin);
        let (own, others): (Vec<&Entity<'a>>, Vec<_>) =
            macros.partition(|it| self.lookup.rust_root(it.file()) == root);
        if let Some(nearest) = own.first() {
            self.doubt_if(!nearest.container().is_empty());
            self.doubt_if(
                nearest.file() != file && own.iter().any(|it| it.file() != nearest.file()),
            );
            return self.found(own.iter().copied().filter(|it| it.file() == nearest.file()));
        }
        let imports = self.lookup.imports(root);
        let crates = imports.iter().filter(|it| matches!(it.kind, ImportKind::Module { .. }));
        let roots: Vec<_> =
            crates.filter_map(|it| self.lookup.rust_crate(file, &it.path)).map(|it| it.0).collect();
        let exported = others
            .into_iter()
            .filter(|it| roots.contains(&self.lookup.rust_root(it.file())) || self.is_standard(it));
        self.found(exported.take(1))
    }

    /// Whether a scope of C# lies in a namespace or has a `using` for it.
    pub(super) fn sees_namespace(&self, scope: TermRef<'a>, namespace: &str) -> bool {
        let (file, imports) = (scope.source.file, self.lookup.imports(scope.source.file));
        let is_used = |it: &symtrail_facts::Import| {
            let rest = namespace.strip_suffix(it.path.as_str());
            rest.is_some_and(|rest| it.container.starts_with(rest.trim_end_matches('.')))
        };
        scopes(scope).any(|it| it.container == namespace)
            || imports.iter().any(is_used)
            || self.is_used_globally(file, namespace)
    }

    /// The extensions of Kotlin that have a name, in groups from the innermost scope outwards.
    pub(super) fn visible_extensions(
        &self,
        scope: TermRef<'a>,
        query: Query<'a>,
    ) -> impl Iterator<Item = Vec<&'a Entity<'a>>> {
        let file = scope.source.file;
        scopes(scope).map(move |each| {
            let mut found = match each.this {
                Some(this) => {
                    let ancestors =
                        self.ancestors_of(scope, self.isolated(|| self.type_of(this)).0);
                    let classes = ancestors.into_iter().filter_map(|it| {
                        if let Ty::Class(class, _) = it.ty { Some(class) } else { None }
                    });
                    classes
                        .flat_map(|class| {
                            let container = class.qualified_name();
                            let all = if class.is_library() {
                                &[]
                            } else {
                                self.entities(class.file(), query.name)
                            };
                            all.iter()
                                .copied()
                                .filter(move |it| it.container().starts_with(&container))
                        })
                        .collect()
                }
                None => self.top_level(file, each.container, query.name),
            };
            found.retain(|it| {
                it.has(Modifiers::EXTENSION) && it.fits(query.space, Language::Kotlin)
            });
            found
        })
    }

    /// Narrows some declarations of one name to those that a place means. Also says whether they
    /// take the arguments, if the place is a call.
    pub(super) fn chosen(&self, meaning: Meaning<'a>, query: Query<'a>) -> (Meaning<'a>, bool) {
        let Meaning::Items(items) = meaning else { return (meaning, true) };
        let items = self.narrowed_to_one(items, query);
        match query.space {
            Space::Call(call) if call.is_some() => self.overload(items, query.at.to(call)),
            _ => (Meaning::Items(items), true),
        }
    }

    /// Drops the declarations that give way to a namesake in the same scope.
    pub(super) fn narrowed_to_one(
        &self,
        items: &'a [Item<'a>],
        query: Query<'a>,
    ) -> &'a [Item<'a>] {
        if items.len() == 1 {
            return items;
        }
        let mut items = items.to_vec();
        let mut prefer = |is_better: &dyn Fn(&Entity<'a>) -> bool| {
            if items.iter().any(|it| is_better(it.entity)) {
                items.retain(|it| is_better(it.entity));
            }
        };
        prefer(&|it| !it.has(Modifiers::SECONDARY));
        // Callers see the signatures of an overloaded function, and not that of its body.
        prefer(&|it| it.has(Modifiers::OVERLOAD) || !it.kind.is_callable());
        match query.space {
            Space::Type | Space::Generic(_) => prefer(&|it| it.kind.is_type()),
            Space::Qualifier if query.at.language().is_ecmascript() => prefer(&|it| it.is_module()),
            Space::Qualifier => prefer(&|it| it.kind != Kind::Enumerator),
            Space::Value if query.at.language() == Language::Python => {}
            Space::Value => prefer(&|it| !it.is_type() && !it.is_module()),
            _ => prefer(&|it| !it.is_module()),
        }
        // The parts of one class are reached through the first.
        let first = items[0].entity;
        if first.kind.is_record() && self.parts_of(first).len() > 1 {
            items = vec![Item { entity: self.parts_of(first)[0], ..items[0] }];
        }
        self.keep_all(items)
    }
}
