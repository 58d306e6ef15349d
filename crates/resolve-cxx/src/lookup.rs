//! The language's rules for finding a name in a scope, and in the scopes around it.

use crate::overload_sets::MAX_WEIGHED;
use std::rc::Rc;

use symtrail_facts::{FileId, Flags, Import, ImportKind, Kind, Name, Root};

use crate::scopes::{Record, ScopeId, joined};
use crate::session::{Found, Session};
use crate::standard;

/// Which declarations a place can mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Want {
    Anything,
    /// Anything, for a call whose one argument has this class.
    Taking(ScopeId),
    /// A type or a namespace.
    Scope,
    Tag,
}

impl Want {
    pub fn admits(self, found: &Found) -> bool {
        match self {
            Want::Anything | Want::Taking(_) => found.kind() != Kind::Macro,
            Want::Scope => found.kind().is_type() || found.kind() == Kind::Namespace,
            Want::Tag => found.is_tag(),
        }
    }

    /// Keeps the declarations that are wanted. In one scope, any other name hides a tag.
    pub fn filter(self, found: &[Found]) -> Vec<Found> {
        let mut found: Vec<_> = found.iter().filter(|it| self.admits(it)).cloned().collect();
        if found.iter().any(|it| !it.is_tag()) {
            found.retain(|it| !it.is_tag());
        }
        found
    }
}

/// Whether a container that may leave out namespaces could be a qualified name.
pub fn abbreviates(written: &str, full: &str) -> bool {
    let (mut written, mut full) = (written.rsplit("::"), full.rsplit("::"));
    written.next() == full.next() && written.all(|part| full.any(|other| other == part))
}

impl Session<'_> {
    /// What a scope itself declares or brings in by `using`, without its bases or directives.
    pub fn members(&mut self, scope: ScopeId, name: &str) -> Rc<[Found]> {
        let key = (scope, Name::from(name));
        if let Some(known) = self.memo.members.get(&key) {
            return known.clone();
        }
        let data = self.scopes.get(scope);
        let mut found = match &data.record {
            Some(record) => self.record_members(scope, record, name),
            None => self.namespace_members(scope, name),
        };
        // A `using` that leads back here finds only these.
        let usings = self.usings(scope, name);
        if !usings.is_empty() {
            self.memo.members.insert(key.clone(), found.clone().into());
            for import in usings {
                found.extend(self.step(|session| session.follow_using(scope, &import)));
            }
        }
        let found: Rc<[Found]> = found.into();
        if self.is_cut {
            self.memo.members.remove(&key);
        } else {
            self.memo.members.insert(key, found.clone());
        }
        found
    }

    fn namespace_members(&mut self, scope: ScopeId, name: &str) -> Vec<Found> {
        let visible = self.visible(name);
        let container = self.scopes.name(scope);
        let is_member = |it: &Found| {
            it.declaration.container == container
                && !matches!(it.kind(), Kind::Macro | Kind::Field)
                && it.detail().owner.is_none()
        };
        let mut found: Vec<_> = visible.iter().filter(|it| is_member(it)).cloned().collect();
        if found.is_empty() && matches!(container.as_str(), "" | "std") {
            found.extend(self.found_in(standard::FILE, name).filter(is_member));
        }
        found.iter_mut().for_each(|it| it.scope = scope);
        found
    }

    fn record_members(&mut self, scope: ScopeId, record: &Record, name: &str) -> Vec<Found> {
        let mut found = Vec::new();
        if let Some((file, owner)) = record.unnamed {
            found.extend(self.found_with_derived(file, name));
            let locals = self.unit.filter(|_| file == self.file);
            let locals = locals.into_iter().flat_map(|unit| &unit.analysis.bodies.members);
            let local = |it| Found { file, declaration: std::sync::Arc::new(it), scope };
            found.extend(locals.filter(|it| it.name == name).cloned().map(local));
            found.retain(|it| it.detail().owner == Some(owner));
        }
        for definition in record.definitions.iter().filter(|_| record.unnamed.is_none()) {
            let whole = &definition.declaration;
            if whole.kind == Kind::Enum && !definition.has(Flags::SCOPED) {
                let around = self.members(definition.scope, name);
                return around.iter().filter(|it| it.kind() == Kind::Enumerator).cloned().collect();
            }
            let container = joined(&whole.container, &whole.name);
            let mut inside = self.found_with_derived(definition.file, name);
            inside.retain(|it| {
                it.declaration.container == container
                    && (it.file != definition.file
                        || whole.span.contains(it.declaration.span.start))
            });
            let has_own = inside.iter().any(|it| it.detail().owner.is_none());
            inside.retain(|it| {
                it.detail().owner.is_none_or(|owner| !has_own && self.is_anonymous(scope, owner))
            });
            found.append(&mut inside);
        }
        found.retain(|it| it.kind() != Kind::Macro);
        found.iter_mut().for_each(|it| it.scope = scope);
        found
    }

    /// Whether what was read as the name of `struct { ... } name;` is a macro for an attribute.
    fn is_anonymous(&mut self, around: ScopeId, owner: u32) -> bool {
        self.step(|session| session.fields(around)).iter().any(|field| {
            field.detail().ty.as_ref().is_some_and(|ty| ty.root == Root::Unnamed(owner))
                && field.declaration.name.starts_with("__")
                && !self.program.declarers(&field.declaration.name).macros.is_empty()
        })
    }

    /// What a file declares, itself or through macros and the tables that it includes.
    fn found_with_derived(&mut self, file: FileId, name: &str) -> Vec<Found> {
        if file == standard::FILE {
            return self.found_in(file, name).collect();
        }
        let declarers = self.program.declarers(name);
        let is_declarer = |it: &FileId| *it == self.file || declarers.all.contains(it.0);
        let origin = self.origin_of(file);
        let records = self.cxx.records_made_by(self.program, origin);
        let files = std::iter::once(origin).chain(records.iter().copied()).filter(is_declarer);
        files.flat_map(|file| self.found_in(file, name)).collect()
    }

    fn usings(&self, scope: ScopeId, name: &str) -> Vec<std::sync::Arc<Import>> {
        if self.scopes.record(scope).is_none() {
            let usings = self.view().usings.get(name).into_iter().flatten();
            let here = usings.filter(|it| it.import.container == self.scopes.name(scope));
            return here.map(|using| using.import.clone()).collect();
        }
        // One with the class's own name only inherits constructors.
        let definition = self.scopes.definition(scope).filter(|it| it.file != standard::FILE);
        let Some(Found { file, declaration: whole, .. }) = definition else { return Vec::new() };
        let is_here = |import: &&std::sync::Arc<Import>| {
            matches!(&import.kind, ImportKind::Member { local, .. } if local == name)
                && whole.span.contains(import.span.start)
                && import.container.rsplit("::").next() == Some(&whole.name)
                && import.path.rsplit("::").next() != Some(name)
        };
        self.node(*file).usings.iter().filter(is_here).cloned().collect()
    }

    /// What a `using` declaration or an alias of a namespace in a scope names.
    pub fn follow_using(&mut self, scope: ScopeId, import: &Import) -> Vec<Found> {
        let ImportKind::Member { name, .. } = &import.kind else {
            return self.path_meaning(scope, &import.path);
        };
        if import.path.is_empty() {
            return self.qualified(ScopeId::GLOBAL, name, Want::Anything);
        }
        let Some(source) = self.path_scope(scope, &import.path) else { return Vec::new() };
        // The path has no template arguments, but the base that it names has.
        let ancestors = self.ancestors(scope).into_iter().skip(1).map(|(base, _)| base);
        let mut bases = ancestors.filter(|&base| self.is_same_record(base, source));
        let source = bases.next().unwrap_or(source);
        self.qualified(source, name, Want::Anything)
    }

    fn path_meaning(&mut self, scope: ScopeId, path: &str) -> Vec<Found> {
        match path.rsplit_once("::") {
            None => self.unqualified(scope, path, Want::Scope),
            Some((before, last)) => self.step(|session| {
                let around = session.path_scope(scope, before);
                around.map(|it| session.qualified(it, last, Want::Scope)).unwrap_or_default()
            }),
        }
    }

    pub fn path_scope(&mut self, scope: ScopeId, path: &str) -> Option<ScopeId> {
        let found = self.path_meaning(scope, path);
        self.named_type(&found, None).scope()
    }

    /// The namespaces whose names a namespace takes in by `using namespace`, directly or not.
    fn nominated(&mut self, scope: ScopeId) -> Rc<[ScopeId]> {
        if let Some(known) = self.memo.nominated.get(&scope) {
            return known.clone();
        }
        let directives = self.view().directives.iter();
        let here = directives.filter(|it| it.import.container == self.scopes.name(scope));
        let mut paths: Vec<_> = here.map(|using| using.import.path.clone()).collect();
        paths.dedup();
        let mut all = Vec::new();
        // Each directive sees what those before it have brought in.
        self.memo.nominated.insert(scope, Rc::default());
        for path in paths {
            let Some(next) = self.path_scope(scope, &path) else { continue };
            for &next in [next].iter().chain(&*self.step(|session| session.nominated(next))) {
                if next != scope && !all.contains(&next) {
                    all.push(next);
                }
            }
            self.memo.nominated.insert(scope, all.as_slice().into());
        }
        all.into()
    }

    /// `scope::name`, or a member of an object.
    pub fn qualified(&mut self, scope: ScopeId, name: &str, want: Want) -> Vec<Found> {
        if self.scopes.record(scope).is_some() {
            return self.in_class(scope, name, want);
        }
        let mut found = self.admitted(scope, name, want);
        if found.iter().all(|it| it.kind().is_callable() || it.file == standard::FILE) {
            let is_overloaded = !found.is_empty();
            for &other in self.nominated(scope).iter() {
                let more = self.admitted(other, name, want).into_iter();
                found.extend(more.filter(|it| !is_overloaded || it.kind().is_callable()));
            }
        }
        found
    }

    pub fn admitted(&mut self, scope: ScopeId, name: &str, want: Want) -> Vec<Found> {
        let members = self.members(scope, name);
        if let (Want::Taking(class), true) = (want, members.len() > MAX_WEIGHED && !self.is_cut)
            && let Some(narrowed) = self.overloads_taking((scope, name), &members, class)
        {
            return want.filter(&narrowed);
        }
        if members.iter().any(|it| it.kind() == Kind::Typedef) && !self.following.is_empty() {
            let others = members.iter().filter(|it| !self.following.contains(&it.key()));
            return want.filter(&others.cloned().collect::<Vec<_>>());
        }
        want.filter(&members)
    }

    fn in_class(&mut self, scope: ScopeId, name: &str, want: Want) -> Vec<Found> {
        // A class's own name means the class, never its constructors.
        if let Some(own) = self.scopes.definition(scope).filter(|it| it.declaration.name == name) {
            let own = Found { scope, ..own.clone() };
            let mut members = self.admitted(scope, name, want);
            members.retain(|it| it.kind() == Kind::Field);
            return if members.is_empty() { vec![own] } else { members };
        }
        let mut found = self.admitted(scope, name, want);
        if !found.is_empty() {
            return found;
        }
        for base in self.bases(scope).iter().filter_map(|base| base.scope()) {
            found = self.step(|session| session.in_class(base, name, want));
            if !found.is_empty() {
                break;
            }
        }
        found
    }

    /// The scope that a class's own name stands for, if a lookup has found it inside the class.
    pub fn injected(&self, found: &Found) -> Option<ScopeId> {
        let definition = self.scopes.definition(found.scope)?;
        std::sync::Arc::ptr_eq(&definition.declaration, &found.declaration).then_some(found.scope)
    }

    /// A plain name, from a scope outwards.
    pub fn unqualified(&mut self, scope: ScopeId, name: &str, want: Want) -> Vec<Found> {
        let mut next = Some(scope);
        while let Some(scope) = next {
            next = self.scopes.parent(scope);
            let mut found = self.qualified(scope, name, want);
            // The fields of a C struct are in scope nowhere.
            found.retain(|it| {
                it.kind() != Kind::Field || self.unit.is_none_or(|unit| unit.is_cxx())
            });
            if !found.is_empty() {
                return found;
            }
        }
        Vec::new()
    }
}
