//! What a name or an expression stands for.

use std::rc::Rc;

use symtrail_facts::{Declaration, Declared, FileId, Flags, Kind, Language, Name};

/// The arguments of types that nest deeper are forgotten.
const DEEPEST_TYPE: u8 = 8;

#[derive(Clone)]
pub struct Value {
    pub what: What,
    /// Whether the language's rules settled every step that led here.
    pub certain: bool,
}

#[derive(Clone)]
pub enum What {
    /// The rules lost track, so a guess is in order.
    Unknown,
    /// It is not in the project, so a guess would be wrong. Arrays are such types too.
    Foreign(Name, Arguments),
    Module(Module),
    /// Declarations of one name, best first and never none, with the object that they belong to.
    Items(Rc<[Declared]>, Option<Instance>),
    Instance(Instance),
    /// An object without its class's own members.
    Super(Instance),
}

#[derive(Clone)]
pub struct Instance {
    pub class: Declared,
    pub arguments: Arguments,
}

#[derive(Clone, Default)]
pub struct Arguments {
    pub values: Rc<[Value]>,
    depth: u8,
}

#[derive(Clone)]
pub enum Module {
    /// The top of a file, or a module that is written inside it.
    File(FileId, Name),
    /// An import path of Go or a dotted name of Python, as this file means it. It may be foreign.
    Path(FileId, Name),
    /// What any file of this language or its neighbours adds to a package.
    Package(Language, Name),
}

/// What the place of a name says about its meaning.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Want {
    /// As in an import.
    Anything,
    Value,
    /// A type or a module.
    Type,
    /// With the number of its arguments, if the language has overloads.
    Call(Option<usize>),
    /// A macro of Rust.
    Macro,
}

impl Value {
    pub const UNKNOWN: Value = Value { what: What::Unknown, certain: false };

    pub fn new(what: What) -> Value {
        Value { what, certain: true }
    }

    pub fn foreign(name: &str) -> Value {
        Value::new(What::Foreign(name.into(), Arguments::default()))
    }

    pub fn items(found: Vec<Declared>) -> Option<Value> {
        (!found.is_empty()).then(|| Value::new(What::Items(found.into(), None)))
    }

    pub fn module(module: Module) -> Value {
        Value::new(What::Module(module))
    }

    pub fn instance(class: Declared, arguments: Arguments) -> Value {
        Value::new(What::Instance(Instance { class, arguments }))
    }

    pub fn certain_if(mut self, condition: bool) -> Value {
        self.certain &= condition;
        self
    }

    /// Whether it is something of the project.
    pub fn is_found(&self) -> bool {
        !matches!(self.what, What::Unknown | What::Foreign(..))
    }
}

impl Arguments {
    pub fn new(values: Vec<Value>) -> Arguments {
        let depth = |value: &Value| match &value.what {
            What::Foreign(_, arguments) | What::Instance(Instance { arguments, .. }) => {
                arguments.depth
            }
            _ => 0,
        };
        match values.iter().map(depth).max() {
            Some(depth) if depth < DEEPEST_TYPE => {
                Arguments { values: values.into(), depth: depth + 1 }
            }
            _ => Arguments::default(),
        }
    }
}

impl Want {
    /// Whether the language lets the name mean this declaration.
    pub fn accepts(self, language: Language, declaration: &Declaration) -> bool {
        let kind = declaration.kind;
        let is_constructor = language == Language::Java
            && kind == Kind::Method
            && declaration.container.rsplit('.').next() == Some(&declaration.name);
        match (self, language) {
            _ if is_constructor => false,
            (Want::Anything, _) => true,
            (Want::Macro, _) => kind == Kind::Macro,
            (Want::Type, _) => is_scope(kind),
            (_, Language::Rust) if kind == Kind::Macro => false,
            (Want::Call(_), Language::Rust) => !matches!(kind, Kind::Field | Kind::Module),
            (Want::Call(count), Language::Java) => {
                kind.is_type() || (kind.is_callable() && takes(declaration, count))
            }
            _ => true,
        }
    }

    /// Whether it is the likelier kind, among those that the language accepts.
    pub fn favours(self, declaration: &Declaration) -> bool {
        let kind = declaration.kind;
        match self {
            Want::Call(count) if kind.is_callable() => takes(declaration, count),
            Want::Call(_) => kind == Kind::Macro || kind.is_record(),
            Want::Value => !matches!(kind, Kind::Method | Kind::Module),
            _ => true,
        }
    }
}

/// Whether it can qualify other names.
pub fn is_scope(kind: Kind) -> bool {
    kind.is_type() || matches!(kind, Kind::Module | Kind::Namespace)
}

pub fn is_member(kind: Kind) -> bool {
    matches!(kind, Kind::Method | Kind::Field | Kind::Property)
}

fn takes(function: &Declaration, count: Option<usize>) -> bool {
    let parameters = function.detail.as_ref().and_then(|detail| detail.parameters.as_ref());
    count.zip(parameters).is_none_or(|(count, parameters)| {
        count == parameters.len()
            || (function.flags.contains(Flags::VARIADIC) && count + 1 >= parameters.len())
    })
}
