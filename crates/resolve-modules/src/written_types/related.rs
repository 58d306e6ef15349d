//! The bases of classes and methods, what derives from them, and the types of variables.

use rustc_hash::FxHashSet;
use symtrail_facts::{Declared, FileId, ImportKind, Kind, Relation, Type};

use super::value::{Instance, Value, ValueKind, Wanted};
use super::{Search, is_same};
use crate::dialect;

/// Classes that derive from each other in a circle end here.
const MAX_ANCESTORS: usize = 256;

pub fn class(value: Value) -> Option<Declared> {
    match value.kind {
        ValueKind::Instance(Instance { class, .. }) => Some(class),
        // A list or an option of something leads to that.
        ValueKind::External(arguments) => arguments.values.iter().cloned().find_map(class),
        _ => None,
    }
}

fn written_bases(declared: &Declared) -> &[Type] {
    declared.declaration.detail.as_ref().map_or(&[], |detail| &detail.bases)
}

impl Search<'_> {
    pub fn related(&self, declared: &Declared, relation: Relation) -> Vec<Declared> {
        let mut found = match (relation, declared.declaration.kind.is_callable()) {
            (Relation::Type, _) => class(self.declared_type(declared, None)).into_iter().collect(),
            (Relation::Bases, false) => self.bases_of(declared),
            (Relation::Bases, true) => self.overridden(declared),
            (Relation::Derived, false) => self.derived_classes(declared),
            (Relation::Derived, true) => self.overriders(declared),
        };
        if relation == Relation::Derived {
            found.sort_by_cached_key(|it| (self.path(it.file), it.declaration.position));
        }
        found.dedup_by(|a, b| is_same(a, b));
        found
    }

    fn bases_of(&self, declared: &Declared) -> Vec<Declared> {
        self.renew_budget();
        let Declared { file, declaration } = declared;
        let resolve = |base: &Type| match self.typed(*file, &declaration.container, base, None).kind
        {
            ValueKind::Instance(object) => Some(object.class),
            ValueKind::Unknown => match self
                .guess(*file, &base.path.last()?.name, Wanted::Type, super::guess::GuessKind::Plain)
                .kind
            {
                ValueKind::Items(found, _) => Some(found[0].clone()),
                _ => None,
            },
            _ => None,
        };
        written_bases(declared).iter().filter_map(resolve).collect()
    }

    /// The declarations of a file that have a base of some name, or of the file's alias for it.
    fn deriving_in(&self, file: FileId, name: &str) -> Vec<Declared> {
        let (outline, imports) = (self.program.outline(file), self.imports(file));
        let is_named = |ty: &Type| ty.path.last().is_some_and(|it| it.name == name);
        let typedefs = outline.iter().filter(|it| {
            it.kind == Kind::Typedef
                && it.detail.as_ref().and_then(|it| it.ty.as_ref()).is_some_and(is_named)
        });
        let imported = imports.iter().filter_map(|import| match &import.kind {
            ImportKind::Member { name: own, local } if own == name => Some(local),
            ImportKind::Module { local } if import.path.ends_with(name) => Some(local),
            _ => None,
        });
        let aliases: FxHashSet<_> = typedefs.map(|it| &it.name).chain(imported).collect();
        let is_base =
            |ty: &Type| is_named(ty) || ty.path.last().is_some_and(|it| aliases.contains(&it.name));
        let all = outline.iter().map(|it| Declared { file, declaration: it.clone() });
        all.filter(|it| written_bases(it).iter().any(is_base)).collect()
    }

    fn derived_classes(&self, base: &Declared) -> Vec<Declared> {
        // Nothing derives from a record of TableGen, and one class may have a hundred thousand.
        if base.declaration.kind == Kind::Record {
            return Vec::new();
        }
        let (language, name) = (self.language(base.file), &base.declaration.name);
        let files = self.program.mentioning(name);
        let files = files.iter().map(FileId).take_while(|_| !self.program.is_interrupted());
        files
            .filter(|&file| dialect::language_distance(self.language(file), language).is_some())
            .flat_map(|file| self.deriving_in(file, name))
            .filter(|other| self.bases_of(other).iter().any(|it| is_same(it, base)))
            .collect()
    }

    /// The methods of the same name in all ancestors of a method's class, nearest first.
    fn overridden(&self, method: &Declared) -> Vec<Declared> {
        self.renew_budget();
        let language = self.language(method.file);
        let mut ancestors =
            self.class_of(method).map_or_else(Vec::new, |it| self.bases_of(&it.class));
        let parameters =
            |it: &Declared| Some(it.declaration.detail.as_ref()?.parameters.as_ref()?.len());
        let mut found = Vec::new();
        for index in 0..MAX_ANCESTORS {
            let Some(ancestor) = ancestors.get(index).cloned() else { break };
            let container = ancestor.declaration.qualified_name(language.separator());
            found.extend(self.declarations(ancestor.file, &method.declaration.name).filter(|it| {
                it.declaration.container == container
                    && it.declaration.kind.is_callable()
                    && (!dialect::has_overloads(language) || parameters(it) == parameters(method))
            }));
            for base in self.bases_of(&ancestor) {
                if !ancestors.iter().any(|known| is_same(known, &base)) {
                    ancestors.push(base);
                }
            }
        }
        found
    }

    fn overriders(&self, method: &Declared) -> Vec<Declared> {
        let mut found = self.across(self.language(method.file), &method.declaration.name, |_| true);
        found.retain(|other| {
            other.declaration.kind.is_callable()
                && self.overridden(other).iter().any(|base| is_same(base, method))
        });
        found
    }
}
