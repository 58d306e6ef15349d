//! From types as they are written to the objects that have them.

use symtrail_facts::{Declared, FileId, Kind, Name, Root, Type};

use super::Search;
use super::value::{Arguments, Instance, Module, Value, ValueKind, Wanted};

impl Search<'_> {
    /// An object of a type that is written in a container. `object` binds the type's parameters.
    pub(super) fn typed(
        &self,
        file: FileId,
        container: &str,
        ty: &Type,
        object: Option<&Instance>,
    ) -> Value {
        let element = self.step(|| self.element_type(file, container, ty, object));
        (0..ty.indirections).fold(element.unwrap_or(Value::UNKNOWN), |element, _| {
            Value::new(ValueKind::External(Arguments::new(vec![element])))
        })
    }

    fn element_type(
        &self,
        file: FileId,
        container: &str,
        ty: &Type,
        object: Option<&Instance>,
    ) -> Option<Value> {
        let (first, last) = (ty.path.first()?, ty.path.last()?);
        let read = |ty| self.typed(file, container, ty, object);
        if ty.root == Root::Parameter {
            let bound = || first.arguments.first().map(read);
            let given = object.and_then(|object| argument(object, &first.name));
            return given.or_else(bound).filter(|_| ty.path.len() == 1);
        }
        let follow = |last_want: Wanted| {
            let want =
                |index: usize| if index + 1 == ty.path.len() { last_want } else { Wanted::Type };
            let start = self.name(file, container, &first.name, want(0));
            let rest = ty.path.iter().enumerate().skip(1);
            rest.fold(start, |value, (index, it)| self.member(&value, &it.name, want(index)))
        };
        // The type of a variable is sometimes the name of the function that gave its value.
        let named = Some(follow(Wanted::Type))
            .filter(|named| {
                matches!(named.kind, ValueKind::Items(..) | ValueKind::Module(Module::File(..)))
            })
            .unwrap_or_else(|| follow(Wanted::Call));
        let arguments = Arguments::new(last.arguments.iter().map(read).collect());
        let value = match &named.kind {
            ValueKind::Items(found, _) if found[0].declaration.kind.is_type() => {
                let is_one = found.iter().all(|other| other.file == found[0].file);
                Value::instance(found[0].clone(), arguments).certain_if(is_one)
            }
            ValueKind::Items(found, _) if found[0].declaration.kind != Kind::Module => {
                self.value_of(&found[0], None)
            }
            ValueKind::Items(..) | ValueKind::Module(Module::File(..)) => return Some(named),
            // These stand for anything, or are the name of a function whose result is not known.
            _ if matches!(last.name.as_str(), "Any" | "any" | "var" | "object" | "Self") => {
                return None;
            }
            ValueKind::Unknown if arguments.values.is_empty() => return None,
            _ => return Some(Value::new(ValueKind::External(arguments))),
        };
        Some(value.certain_if(named.certain))
    }

    /// What has the members that follow a name: a variable's object, or a function's result.
    pub(super) fn value_of(&self, item: &Declared, object: Option<&Instance>) -> Value {
        let declaration = &item.declaration;
        match declaration.kind {
            kind if kind.is_type() => Value::instance(item.clone(), Arguments::default()),
            Kind::Enumerator => {
                let Some(class) = self.class_of(item) else { return Value::UNKNOWN };
                Value::new(ValueKind::Instance(class))
            }
            _ => self.declared_type(item, object),
        }
    }

    pub(super) fn declared_type(&self, item: &Declared, object: Option<&Instance>) -> Value {
        let declaration = &item.declaration;
        match declaration.detail.as_ref().and_then(|detail| detail.ty.as_ref()) {
            Some(ty) => self.typed(item.file, &declaration.container, ty, object),
            None => Value::UNKNOWN,
        }
    }

    /// The object that a name holds, or that calling it gives.
    pub(super) fn evaluated(&self, value: &Value) -> Value {
        match &value.kind {
            ValueKind::Items(found, object) => {
                self.value_of(&found[0], object.as_ref()).certain_if(value.certain)
            }
            _ => value.clone(),
        }
    }

    /// What indexing a collection gives, or a loop over it.
    pub(super) fn element(&self, collection: &Value) -> Value {
        match self.evaluated(collection).kind {
            ValueKind::External(arguments) => {
                arguments.values.last().cloned().unwrap_or(Value::UNKNOWN)
            }
            _ => Value::UNKNOWN,
        }
    }
}

/// The type that an object has for a parameter of its class.
fn argument(object: &Instance, parameter: &Name) -> Option<Value> {
    let parameters = &object.class.declaration.detail.as_ref()?.type_parameters;
    let index = parameters.iter().position(|other| other.name == *parameter)?;
    object.arguments.values.get(index).filter(|it| !matches!(it.kind, ValueKind::Unknown)).cloned()
}
