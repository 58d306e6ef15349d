//! Namespaces, records and enums as the scopes that names are looked up in.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use symtrail_facts::{FileId, Flags, Kind, Name, Root};

use crate::lookup::Want;
use crate::session::{Found, Key, Session, detail};
use crate::types::{Bindings, Context, Ty};

/// How many bases of one class are searched, direct or not.
const MAX_ANCESTORS: usize = 128;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ScopeId(u32);

impl ScopeId {
    pub const GLOBAL: ScopeId = ScopeId(0);
}

pub struct Scope {
    /// The qualified name. An unnamed record has the name of the scope around it.
    pub name: Name,
    pub parent: Option<ScopeId>,
    /// This is `None` for a namespace.
    pub record: Option<Record>,
}

/// A record or enum, with the arguments of its template.
#[derive(Default)]
pub struct Record {
    /// Best first: there are several where `#if` arms disagree, and none if it has no declaration.
    pub definitions: Vec<Found>,
    /// The file and [`symtrail_facts::Detail::owner`] of the members, if no path names it.
    pub unnamed: Option<(FileId, u32)>,
    pub arguments: Vec<Ty>,
    pub bindings: Bindings,
    /// Whether another specialisation of the template might be the right one.
    pub is_doubtful: bool,
}

#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Namespace(Name),
    Named(Key, ScopeId, Vec<Ty>),
    Definition(Key),
    Unnamed(FileId, u32),
    Opaque(Name),
}

pub struct Scopes {
    all: Vec<Rc<Scope>>,
    ids: FxHashMap<Identity, ScopeId>,
    bases: FxHashMap<ScopeId, Rc<[Ty]>>,
}

impl Default for Scopes {
    fn default() -> Scopes {
        let global = Scope { name: Name::default(), parent: None, record: None };
        Scopes {
            all: vec![Rc::new(global)],
            ids: FxHashMap::default(),
            bases: FxHashMap::default(),
        }
    }
}

impl Scopes {
    pub fn get(&self, id: ScopeId) -> Rc<Scope> {
        self.all[id.0 as usize].clone()
    }

    pub fn name(&self, id: ScopeId) -> &Name {
        &self.all[id.0 as usize].name
    }

    pub fn parent(&self, id: ScopeId) -> Option<ScopeId> {
        self.all[id.0 as usize].parent
    }

    pub fn record(&self, id: ScopeId) -> Option<&Record> {
        self.all[id.0 as usize].record.as_ref()
    }

    pub fn definition(&self, id: ScopeId) -> Option<&Found> {
        self.record(id)?.definitions.first()
    }

    /// The file that holds a record's members.
    pub fn file(&self, id: ScopeId) -> Option<FileId> {
        let unnamed = self.record(id)?.unnamed.map(|(file, _)| file);
        unnamed.or_else(|| Some(self.definition(id)?.file))
    }

    /// A scope and those around it.
    pub fn outwards(&self, id: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(id), |&id| self.parent(id))
    }

    fn add(&mut self, identity: Identity, scope: Scope) -> ScopeId {
        *self.ids.entry(identity).or_insert_with(|| {
            self.all.push(Rc::new(scope));
            ScopeId(self.all.len() as u32 - 1)
        })
    }

    /// The record of `struct name *` that nothing declares. It is still no other type.
    pub fn opaque(&mut self, name: &str) -> ScopeId {
        let (parent, record) = (Some(ScopeId::GLOBAL), Some(Record::default()));
        self.add(Identity::Opaque(name.into()), Scope { name: name.into(), parent, record })
    }

    pub fn namespace(&mut self, parent: ScopeId, name: &str) -> ScopeId {
        let name = joined(self.name(parent), name);
        self.add(
            Identity::Namespace(name.clone()),
            Scope { name, parent: Some(parent), record: None },
        )
    }
}

pub fn joined(container: &str, name: &str) -> Name {
    if container.is_empty() { name.into() } else { Name::from(container) + "::" + name }
}

impl Session<'_> {
    /// The scope that a declaration's container names, though it may leave out namespaces.
    pub fn container(&mut self, file: FileId, container: &str, owner: Option<u32>) -> ScopeId {
        let key = (file, Name::from(container), owner);
        if let Some(&known) = self.memo.containers.get(&key) {
            return known;
        }
        let (before, last) = container.rsplit_once("::").unwrap_or(("", container));
        let scope = self.step(|session| match owner {
            Some(owner) => {
                let parent = session.container(file, container, None);
                session.unnamed(file, owner, parent)
            }
            None if container.is_empty() => ScopeId::GLOBAL,
            None => {
                let around = session.container(file, before, None);
                session.inner_scope(file, around, last)
            }
        });
        self.memo.containers.insert(key, scope);
        scope
    }

    fn inner_scope(&mut self, file: FileId, around: ScopeId, name: &str) -> ScopeId {
        // A namespace that the file opens itself needs no search.
        let is_opened = |it: Found| {
            it.kind() == Kind::Namespace && it.declaration.container == self.scopes.name(around)
        };
        if self.found_in(file, name).any(is_opened) {
            return self.scopes.namespace(around, name);
        }
        let mut found = Want::Scope.filter(&self.members(around, name));
        if found.is_empty() {
            found = self.unqualified(around, name, Want::Scope);
        }
        if found.is_empty() {
            found = self.anywhere(name, |it| it.is_tag() && it.has(Flags::DEFINITION));
        }
        let ty = self.named_type(&found, None);
        // The members of `typedef struct { ... } name` have the name for a container too.
        let is_own = |scope: &ScopeId| {
            self.scopes.record(*scope).is_none_or(|record| record.unnamed.is_none())
        };
        ty.scope().filter(is_own).unwrap_or_else(|| self.scopes.namespace(around, name))
    }

    /// The same declaration in the scope that its container names.
    pub fn placed(&mut self, found: &Found) -> Found {
        let (container, owner) = (&found.declaration.container, found.detail().owner);
        let scope = self.container(self.origin_of(found.file), container, owner);
        Found { scope, ..found.clone() }
    }

    pub fn unnamed(&mut self, file: FileId, owner: u32, parent: ScopeId) -> ScopeId {
        let identity = Identity::Unnamed(file, owner);
        if let Some(&known) = self.scopes.ids.get(&identity) {
            return known;
        }
        let locals = self.unit.filter(|_| file == self.file).map(|it| &it.analysis.bodies.members);
        let named = locals.into_iter().flatten().find(|it| {
            let is_tag = it.kind.is_record() || it.kind == Kind::Enum;
            is_tag && detail(it).ty.as_ref().is_some_and(|ty| ty.root == Root::Unnamed(owner))
        });
        let found = named.map(|it| Found { file, declaration: it.clone().into(), scope: parent });
        let definitions = found.into_iter().collect();
        let record = Record { definitions, unnamed: Some((file, owner)), ..Record::default() };
        let name = self.scopes.name(parent).clone();
        self.scopes.add(identity, Scope { name, parent: Some(parent), record: Some(record) })
    }

    /// The record that some declarations of one tag stand for. With no arguments, the parameters of
    /// a template stay unknown.
    pub fn instantiate(&mut self, declared: &[Found], arguments: Option<&[Ty]>) -> Option<ScopeId> {
        let first = declared.first()?;
        let written = arguments.unwrap_or_default().to_vec();
        let identity = Identity::Named(first.key(), first.scope, written);
        if let Some(&known) = self.scopes.ids.get(&identity) {
            return Some(known);
        }
        let mut definitions = self.tag_definitions(declared);
        let mut record = Record::default();
        if let Some(arguments) = arguments {
            self.specialise(declared, &mut definitions, arguments, &mut record);
        } else if definitions.iter().any(|it| !it.has(Flags::SPECIALISED)) {
            definitions.retain(|it| !it.has(Flags::SPECIALISED));
        }
        record.definitions = if definitions.is_empty() { vec![first.clone()] } else { definitions };
        let name = joined(self.scopes.name(first.scope), &first.declaration.name);
        let scope = Scope { name, parent: Some(first.scope), record: Some(record) };
        Some(self.scopes.add(identity, scope))
    }

    /// The scope of exactly this definition, which may be a specialisation.
    pub fn scope_of_definition(&mut self, definition: Found) -> ScopeId {
        let identity = Identity::Definition(definition.key());
        let name = joined(self.scopes.name(definition.scope), &definition.declaration.name);
        let parent = Some(definition.scope);
        let record = Record { definitions: vec![definition], ..Record::default() };
        self.scopes.add(identity, Scope { name, parent, record: Some(record) })
    }

    /// The direct bases. Those that cannot be found are unknown types.
    pub fn bases(&mut self, scope: ScopeId) -> Rc<[Ty]> {
        if let Some(known) = self.scopes.bases.get(&scope) {
            return known.clone();
        }
        let data = self.scopes.get(scope);
        let Some((record, definition)) =
            data.record.as_ref().and_then(|record| Some((record, record.definitions.first()?)))
        else {
            return Rc::default();
        };
        // While they are sought the class has none, which ends a cycle.
        self.scopes.bases.insert(scope, Rc::default());
        let context = Context { bindings: &record.bindings, ..self.context_of(definition) };
        let written = definition.detail().bases.iter();
        let bases: Rc<[Ty]> = written.map(|base| self.evaluate(base, context)).collect();
        self.scopes.bases.insert(scope, bases.clone());
        if self.is_cut {
            self.scopes.bases.remove(&scope);
        }
        bases
    }

    /// A class and all its bases, nearest first, each with its distance.
    pub fn ancestors(&mut self, scope: ScopeId) -> Vec<(ScopeId, u32)> {
        let mut all = vec![(scope, 0)];
        let mut next = 0;
        while let Some(&(scope, distance)) = all.get(next).filter(|_| next < MAX_ANCESTORS) {
            next += 1;
            for base in self.bases(scope).iter().filter_map(|base| base.scope()) {
                if all.iter().all(|&(known, _)| known != base) {
                    all.push((base, distance + 1));
                }
            }
        }
        all
    }

    /// Whether two scopes are one record, whatever their template arguments.
    pub fn is_same_record(&self, first: ScopeId, second: ScopeId) -> bool {
        let is_named = |scope| self.scopes.record(scope).is_some_and(|it| it.unnamed.is_none());
        first == second
            || is_named(first)
                && is_named(second)
                && self.scopes.name(first) == self.scopes.name(second)
    }
}
