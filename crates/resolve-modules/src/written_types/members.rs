//! Finds a name inside something else: a module, a class with its bases, or an object.

use symtrail_facts::{Declared, Kind};

use super::value::{Arguments, Instance, Module, Value, ValueKind, Wanted};
use super::{Search, choose};
use crate::dialect::{self, Uniqueness};
use crate::lookup::split_last;
use crate::paths::is_same_project;

impl Search<'_> {
    pub(super) fn member(&self, receiver: &Value, name: &str, want: Wanted) -> Value {
        self.find_member(receiver, name, want).unwrap_or_else(|| match &receiver.kind {
            // A package needs no file, so what is not found may yet be one.
            ValueKind::Module(Module::Package(language, path)) => {
                let separator = if path.is_empty() { "" } else { language.separator() };
                let inner =
                    Module::Package(*language, [path, separator, name].into_iter().collect());
                Value::module(inner).certain_if(receiver.certain)
            }
            _ => Value::UNKNOWN,
        })
    }

    pub(super) fn find_member(&self, receiver: &Value, name: &str, want: Wanted) -> Option<Value> {
        let found = self.step(|| match &receiver.kind {
            ValueKind::Unknown | ValueKind::External(..) => None,
            ValueKind::Module(Module::File(file, container)) => {
                self.in_scope(*file, container, name, want)
            }
            ValueKind::Module(Module::Package(language, package)) => {
                self.package_member(*language, package, name, want, "")
            }
            ValueKind::Instance(object) => self.in_object(object, name, want),
            ValueKind::Super(object) => self.in_bases(object, name, want),
            // Declarations of one name may merge, as a class and a namespace do.
            ValueKind::Items(found, object) => found.iter().find_map(|item| {
                let inner = match self.as_module(item) {
                    Some(module) => Value::module(module),
                    None => self.value_of(item, object.as_ref()),
                };
                self.find_member(&inner, name, want)
                    .or_else(|| self.written_inside(item, name, want))
            }),
        });
        Some(found?.certain_if(receiver.certain))
    }

    pub(super) fn as_module(&self, item: &Declared) -> Option<Module> {
        let language = self.language(item.file);
        let name = || item.declaration.qualified_name(language.separator()).into();
        matches!(item.declaration.kind, Kind::Module | Kind::Namespace).then(|| {
            match dialect::uniqueness(language) {
                Uniqueness::Project => Module::Package(language, name()),
                _ => Module::File(item.file, name()),
            }
        })
    }

    /// Looks in a class, then in its bases.
    pub(super) fn in_object(&self, object: &Instance, name: &str, want: Wanted) -> Option<Value> {
        match self.written_inside(&object.class, name, want) {
            Some(Value { kind: ValueKind::Items(found, _), certain }) => {
                Some(Value { kind: ValueKind::Items(found, Some(object.clone())), certain })
            }
            _ => self.in_bases(object, name, want),
        }
    }

    /// The bases of an alias are what it stands for.
    fn in_bases(&self, object: &Instance, name: &str, want: Wanted) -> Option<Value> {
        let Declared { file, declaration } = &object.class;
        let class = declaration.qualified_name(self.language(*file).separator());
        self.once((*file, class.into(), name.into(), want), || {
            let detail = declaration.detail.as_deref()?;
            let bases = detail.bases.iter().chain(&detail.ty);
            let mut bases =
                bases.map(|ty| self.typed(*file, &declaration.container, ty, Some(object)));
            bases.find_map(|base| self.find_member(&base, name, want).filter(Value::is_found))
        })
    }

    /// The declarations whose container is this one, also in the other files that may add to it.
    fn written_inside(&self, owner: &Declared, name: &str, want: Wanted) -> Option<Value> {
        let language = self.language(owner.file);
        if owner.declaration.kind.is_callable() {
            return None;
        }
        let container = owner.declaration.qualified_name(language.separator());
        let is_inside = |found: &Declared| found.declaration.container == container;
        let own = choose(want, self.declarations(owner.file, name).filter(is_inside));
        let is_favoured = |own: &Value| matches!(&own.kind, ValueKind::Items(found, _) if want.favours(&found[0].declaration));
        if own.as_ref().is_some_and(is_favoured)
            || dialect::uniqueness(language) == Uniqueness::File
        {
            return own;
        }
        let path = self.path(owner.file);
        let found = self.across(language, name, |it| is_same_project(it, &path));
        choose(want, found.into_iter().filter(is_inside)).or(own)
    }

    /// The class that has a declaration as its member.
    pub(super) fn class_of(&self, member: &Declared) -> Option<Instance> {
        let separator = self.language(member.file).separator();
        let (outer, name) = split_last(&member.declaration.container, separator);
        match self.name(member.file, outer, name, Wanted::Type).kind {
            ValueKind::Items(found, _) if found[0].declaration.kind.is_type() => {
                Some(Instance { class: found[0].clone(), arguments: Arguments::default() })
            }
            _ => None,
        }
    }
}
