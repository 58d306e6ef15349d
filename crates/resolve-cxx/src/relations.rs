//! Bases and derived classes, overridden and overriding methods, and the types of things.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use symtrail_facts::{Declaration, FileId, Flags, Kind, Name, Relation};

use crate::guesses::nearest;
use crate::identity::signature;
use crate::scopes::ScopeId;
use crate::session::{Found, Session, detail};
use crate::{paths, standard};

impl Session<'_> {
    pub fn related(&mut self, found: &Found, relation: Relation) -> Vec<Found> {
        let found = self.placed(found);
        let mut related = match (relation, found.is_tag()) {
            (Relation::Type, _) => {
                let scope = self.declared_type(&found).scope();
                let record = scope.and_then(|scope| self.scopes.record(scope));
                record.map(|record| record.definitions.clone()).unwrap_or_default()
            }
            (Relation::Bases, true) => self.direct_bases(&found),
            (Relation::Derived, true) => self.derived_classes(&found),
            _ if found.kind() != Kind::Method => Vec::new(),
            (Relation::Bases, false) => self.overridden(&found),
            (Relation::Derived, false) => self.overriding(&found),
        };
        related.retain(|it| it.file != standard::FILE);
        related
    }

    fn class(&mut self, found: &Found) -> Option<ScopeId> {
        match found.has(Flags::DEFINITION) {
            true => Some(self.scope_of_definition(found.clone())),
            false => self.instantiate(std::slice::from_ref(found), None),
        }
    }

    fn direct_bases(&mut self, class: &Found) -> Vec<Found> {
        let bases = self.class(class).map(|class| self.bases(class)).unwrap_or_default();
        bases.iter().filter_map(|base| self.scopes.definition(base.scope()?).cloned()).collect()
    }

    /// Whether two declarations, each placed by its own file, belong to one class.
    fn is_same_class(&self, ours: ScopeId, other: &Session<'_>, theirs: ScopeId) -> bool {
        self.scopes.name(ours) == other.scopes.name(theirs)
            && self.scopes.file(ours) == other.scopes.file(theirs)
    }

    fn derived_classes(&mut self, class: &Found) -> Vec<Found> {
        let Some(scope) = self.class(class) else { return Vec::new() };
        let name = &class.declaration.name;
        let mut derived = Vec::new();
        for file in self.in_order(&self.program.mentioning(name)) {
            if self.program.is_interrupted() {
                break;
            }
            let mut session = None;
            let outline = self.deriving_in(file);
            // A base may be written through a typedef of the same file.
            let is_alias = |it: &&Arc<Declaration>| {
                let last = detail(it).ty.as_ref().and_then(|ty| ty.path.last());
                it.kind == Kind::Typedef && last.is_some_and(|last| last.name == name)
            };
            let mut names: FxHashSet<_> =
                outline.iter().filter(is_alias).map(|it| &it.name).collect();
            names.insert(name);
            for declaration in outline.iter() {
                let mut written = detail(declaration).bases.iter().filter_map(|it| it.path.last());
                if !written.any(|base| names.contains(&base.name)) {
                    continue;
                }
                let other =
                    session.get_or_insert_with(|| Session::new(self.cxx, self.program, file, None));
                other.renew_budget();
                let candidate = other.placed(&Found {
                    file,
                    declaration: self.cxx.enclosed(self.program, file, declaration.clone()),
                    scope: ScopeId::GLOBAL,
                });
                let own = other.scope_of_definition(candidate.clone());
                let bases = other.bases(own);
                if bases
                    .iter()
                    .filter_map(|it| it.scope())
                    .any(|base| self.is_same_class(scope, other, base))
                {
                    derived.push(candidate);
                }
            }
        }
        derived
    }

    /// A file's classes that have bases, and its typedefs. A tree of derived classes asks for those
    /// of the same files at each level.
    fn deriving_in(&self, file: FileId) -> Arc<[Arc<Declaration>]> {
        self.cxx.deriving.get_or_make(file, || {
            let is_wanted = |it: &Arc<Declaration>| {
                it.kind == Kind::Typedef || it.kind.is_record() && !detail(it).bases.is_empty()
            };
            self.program.outline(file).into_iter().filter(is_wanted).collect()
        })
    }

    fn in_order(&self, files: &roaring::RoaringBitmap) -> Vec<FileId> {
        let mut files = nearest(self.program, files, "");
        files.sort_by_cached_key(|&file| self.path_of(file));
        files
    }

    /// The virtual methods of the bases, nearest first, that have a method's name and parameters.
    pub fn overridden(&mut self, method: &Found) -> Vec<Found> {
        let mut found = Vec::new();
        for (base, _) in self.ancestors(method.scope).into_iter().skip(1) {
            let name = match self.scopes.definition(base) {
                Some(base) if method.declaration.name.starts_with('~') => {
                    format!("~{}", base.declaration.name)
                }
                _ => method.declaration.name.to_string(),
            };
            for other in self.members(base, &name).iter().filter(|it| it.scope == base) {
                if other.kind() == Kind::Method && self.has_same_parameters(method, other) {
                    found.push(other.clone());
                }
            }
        }
        // A method is virtual if any that it overrides says so.
        let last = found.iter().rposition(|it| it.has(Flags::VIRTUAL));
        found.truncate(last.map_or(0, |last| last + 1));
        found
    }

    fn has_same_parameters(&mut self, first: &Found, second: &Found) -> bool {
        if signature(&first.declaration) == signature(&second.declaration) {
            return true;
        }
        let mut types = |method: &Found| {
            let written =
                method.detail().parameters.iter().flatten().filter_map(|it| it.ty.as_ref());
            written.map(|it| self.evaluate(it, self.context_of(method))).collect::<Vec<_>>()
        };
        let (ours, theirs) = (types(first), types(second));
        first.has(Flags::CONST) == second.has(Flags::CONST)
            && ours.len() == theirs.len()
            && ours
                .into_iter()
                .zip(theirs)
                .all(|(a, b)| self.compare(a, b) != super::templates::Fit::No)
    }

    /// The members of `class Outer::Inner { ... }` count as qualified too, as do definitions outside.
    fn is_inside_class(&self, method: &Found) -> bool {
        let own = &method.declaration;
        let holds_it =
            |it: &Arc<Declaration>| it.kind.is_record() && it.span.contains(own.span.start);
        !method.has(Flags::QUALIFIED)
            || own
                .container
                .rsplit("::")
                .next()
                .is_some_and(|class| self.declarations(method.file, class).iter().any(holds_it))
    }

    /// The destructors of all derived classes, which have names of their own.
    fn overriding_destructors(&mut self, destructor: &Found) -> Vec<Found> {
        let is_virtual = destructor.has(Flags::VIRTUAL)
            || !self.overridden(destructor).is_empty()
            || self
                .members(destructor.scope, &destructor.declaration.name)
                .iter()
                .any(|it| it.has(Flags::VIRTUAL));
        let class = self.scopes.definition(destructor.scope).filter(|_| is_virtual).cloned();
        let (mut open, mut seen, mut found) =
            (Vec::from_iter(class), FxHashSet::default(), Vec::new());
        while let Some(class) = open.pop() {
            let derived = Session::new(self.cxx, self.program, class.file, None)
                .related(&class, Relation::Derived);
            for class in derived.into_iter().filter(|it| seen.insert(it.key())) {
                let own = self.found_in(class.file, &format!("~{}", class.declaration.name));
                found.extend(
                    own.filter(|it| class.declaration.span.contains(it.declaration.span.start)),
                );
                open.push(class);
            }
        }
        found
    }

    /// The qualified names of a method's class and all its bases.
    pub fn classes_of(&mut self, method: &Found) -> Vec<Name> {
        let class = self.placed(method).scope;
        self.ancestors(class).into_iter().map(|(it, _)| self.scopes.name(it).clone()).collect()
    }

    fn overriding(&mut self, method: &Found) -> Vec<Found> {
        let name = &method.declaration.name;
        if name.starts_with('~') {
            return self.overriding_destructors(method);
        }
        let mut found = Vec::new();
        let own = self.members(method.scope, name);
        let own: Vec<_> =
            own.iter().filter(|it| self.has_same_parameters(it, method)).map(Found::key).collect();
        let is_private =
            self.scopes.file(method.scope).is_some_and(|it| paths::is_source(&self.path_of(it)));
        let files = if is_private {
            vec![self.file]
        } else {
            self.in_order(&self.program.declarers(name).all)
        };
        for file in files.into_iter().take_while(|_| !self.program.is_interrupted()) {
            let mut other = Session::new(self.cxx, self.program, file, None);
            for candidate in self.found_in(file, name) {
                if candidate.kind() != Kind::Method || !self.is_inside_class(&candidate) {
                    continue;
                }
                other.renew_budget();
                let candidate = other.placed(&candidate);
                if other.overridden(&candidate).iter().any(|it| own.contains(&it.key())) {
                    found.push(candidate);
                }
            }
        }
        found
    }
}
