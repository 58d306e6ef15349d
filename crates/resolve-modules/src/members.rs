//! Finds a name inside something else: a module, a class with its bases, or an object.

use symtrail_facts::{Declared, Kind, Language, Name};

use crate::dialect::{self, Uniqueness};
use crate::lookup::{Lookup, choose, is_same, split_last};
use crate::paths::directory;
use crate::value::{Arguments, Instance, Module, Value, ValueKind, Wanted};

impl Lookup<'_> {
    pub fn member(&self, receiver: &Value, name: &str, want: Wanted) -> Value {
        if let Some(found) = self.find_member(receiver, name, want) {
            return found;
        }
        let within = |path: &str, separator: &str| -> Name {
            let separator = if path.is_empty() || path.ends_with('.') { "" } else { separator };
            [path, separator, name].into_iter().collect()
        };
        // A package needs no file, so what is not found may yet be one.
        let module = match &receiver.kind {
            ValueKind::Module(Module::Package(language, path)) => {
                Module::Package(*language, within(path, language.separator()))
            }
            ValueKind::Module(Module::Path(from, path))
                if self.language(*from) == Language::Python =>
            {
                let module = Module::Path(*from, within(path, "."));
                if self.file_of(&module).is_none() && self.python_file(*from, path).is_some() {
                    return Value::UNKNOWN;
                }
                module
            }
            ValueKind::Module(Module::Path(..)) => return Value::external(name),
            _ => return Value::UNKNOWN,
        };
        Value::module(module).certain_if(receiver.certain)
    }

    /// A member that the project has, as a glob import gives it.
    pub fn existing_member(&self, receiver: &Value, name: &str, want: Wanted) -> Option<Value> {
        let is_module = matches!(receiver.kind, ValueKind::Module(Module::File(..)));
        self.find_member(receiver, name, want).filter(|found| is_module || found.is_found())
    }

    fn find_member(&self, receiver: &Value, name: &str, want: Wanted) -> Option<Value> {
        let found = self.step(|| match &receiver.kind {
            ValueKind::Unknown => None,
            ValueKind::External(..) => Some(Value::external(name)),
            ValueKind::Module(module) => self.in_module(module, name, want),
            ValueKind::Instance(object) => self.in_object(object, name, want),
            ValueKind::Super(object) => self.in_bases(object, name, want),
            // Declarations of one name may merge, as a class and a namespace do.
            ValueKind::Items(found, object) => found.iter().find_map(|item| {
                let inner = match self.as_module(item) {
                    Some(module) => Value::module(module),
                    None => self.value_of(item, object.as_ref()),
                };
                let is_alone = found.len() == 1 || !item.declaration.kind.is_record();
                (self.find_member(&inner, name, want).map(|it| it.certain_if(is_alone)))
                    .or_else(|| self.written_inside(item, name, want))
            }),
        });
        Some(found?.certain_if(receiver.certain))
    }

    pub fn as_module(&self, item: &Declared) -> Option<Module> {
        let language = self.language(item.file);
        let name = || item.declaration.qualified_name(language.separator()).into();
        matches!(item.declaration.kind, Kind::Module | Kind::Namespace).then(|| match language {
            Language::Rust => self.rust_body(item),
            _ if dialect::uniqueness(language) == Uniqueness::Project => {
                Module::Package(language, name())
            }
            _ => Module::File(item.file, name()),
        })
    }

    fn in_module(&self, module: &Module, name: &str, want: Wanted) -> Option<Value> {
        match module {
            Module::File(file, container) if self.language(*file) == Language::Rust => {
                let child =
                    || self.rust_child(*file, container, name).filter(|_| want == Wanted::Type);
                (self.rust_keyword(*file, container, name))
                    .or_else(|| self.in_scope(*file, container, name, want, true))
                    .or_else(|| Some(Value::module(Module::File(child()?, Name::default()))))
            }
            Module::File(file, container) => self.in_scope(*file, container, name, want, true),
            Module::Path(from, path) if self.language(*from) == Language::Go => {
                self.go_member(*from, path, name, want)
            }
            Module::Path(from, path) => {
                let (file, certain) = self.python_file(*from, path)?;
                let found = self.in_scope(file, "", name, want, true)?;
                Some(found.certain_if(certain))
            }
            Module::Package(language, package) => {
                self.package_member(*language, package, name, want, "")
            }
        }
    }

    /// Looks in a class, then in its bases. The result is external if a base is, and has it not.
    pub fn in_object(&self, object: &Instance, name: &str, want: Wanted) -> Option<Value> {
        match self.written_inside(&object.class, name, want) {
            Some(Value { kind: ValueKind::Items(found, _), certain }) => {
                Some(Value { kind: ValueKind::Items(found, Some(object.clone())), certain })
            }
            _ => self.in_bases(object, name, want),
        }
    }

    fn in_bases(&self, object: &Instance, name: &str, want: Wanted) -> Option<Value> {
        let Declared { file, declaration } = &object.class;
        let language = self.language(*file);
        let class = declaration.qualified_name(language.separator());
        self.once((*file, class.into(), name.into(), want), || {
            let mut external = None;
            for base in self.bases(object) {
                // Go names an embedded field after its type.
                if let ValueKind::Instance(Instance { class, .. }) = &base.kind
                    && language == Language::Go
                    && class.declaration.name == name
                {
                    return Value::items(vec![class.clone()]);
                }
                match self.find_member(&base, name, want) {
                    Some(found) if found.is_found() => return Some(found),
                    other => external = external.or(other),
                }
            }
            external
        })
    }

    /// What lends an object further members: its bases, or what it stands or dereferences for.
    pub fn bases(&self, object: &Instance) -> Vec<Value> {
        let class = &object.class;
        let detail = class.declaration.detail.as_deref();
        let written = detail.into_iter().flat_map(|detail| detail.bases.iter().chain(&detail.ty));
        let mut bases: Vec<_> = written
            .map(|ty| self.typed(class.file, &class.declaration.container, ty, Some(object)))
            .collect();
        if self.language(class.file) == Language::Rust
            && let Some(ValueKind::Items(found, _)) =
                self.written_inside(class, "Target", Wanted::Type).map(|target| target.kind)
        {
            bases.push(self.declared_type(&found[0], Some(object)));
        }
        bases
    }

    /// The declarations whose container is this one, also in the other files that may add to it.
    fn written_inside(&self, owner: &Declared, name: &str, want: Wanted) -> Option<Value> {
        let language = self.language(owner.file);
        if owner.declaration.kind.is_callable() && language != Language::JavaScript {
            return None;
        }
        let container = owner.declaration.qualified_name(language.separator());
        let is_inside = |found: &Declared| found.declaration.container == container;
        let own = choose(language, want, self.declarations(owner.file, name).filter(is_inside));
        let is_favoured = |own: &Value| matches!(&own.kind, ValueKind::Items(found, _) if want.favours(&found[0].declaration));
        if own.as_ref().is_some_and(is_favoured) {
            return own;
        }
        let path = self.path(owner.file);
        let mut found = match dialect::uniqueness(language) {
            Uniqueness::File if language != Language::Rust => return own,
            Uniqueness::Directory => {
                self.across(language, name, |it| directory(it) == directory(&path))
            }
            _ => self.across(language, name, |_| true),
        };
        if language == Language::Rust {
            return self.in_impl_blocks(owner, found, want).or(own);
        }
        found.retain(is_inside);
        choose(language, want, found).or(own)
    }

    /// The items that stand in an `impl` block for a type. Only the last name of a block's type is
    /// stored, so one that is written with its path may be a namesake's.
    fn in_impl_blocks(
        &self,
        class: &Declared,
        items: Vec<Declared>,
        want: Wanted,
    ) -> Option<Value> {
        let (mut sure, mut likely) = (Vec::new(), Vec::new());
        for item in items {
            let (outer, name) = split_last(&item.declaration.container, "::");
            if name == class.declaration.name {
                match self.in_scopes(item.file, outer, name, Wanted::Type, true).map(|it| it.kind) {
                    Some(ValueKind::Items(found, _)) if is_same(&found[0], class) => {
                        sure.push(item)
                    }
                    None | Some(ValueKind::Unknown) => likely.push(item),
                    _ => {}
                }
            }
        }
        choose(Language::Rust, want, sure)
            .or_else(|| Some(choose(Language::Rust, want, likely)?.certain_if(false)))
    }

    /// The class that has a declaration as its member.
    pub fn class_of(&self, member: &Declared) -> Option<Instance> {
        let separator = self.language(member.file).separator();
        let (outer, name) = split_last(&member.declaration.container, separator);
        match self.in_scopes(member.file, outer, name, Wanted::Type, true)?.kind {
            ValueKind::Items(found, _) if found[0].declaration.kind.is_type() => {
                Some(Instance { class: found[0].clone(), arguments: Arguments::default() })
            }
            _ => None,
        }
    }
}
