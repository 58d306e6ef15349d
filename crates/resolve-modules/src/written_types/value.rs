//! What a name or an expression stands for.

use std::rc::Rc;

use symtrail_facts::{Declaration, Declared, FileId, Kind, Language, Name};

/// The arguments of types that nest deeper are forgotten.
const MAX_TYPE_DEPTH: u8 = 8;

#[derive(Clone)]
pub struct Value {
    pub kind: ValueKind,
    /// Whether the language's rules settled every step that led here.
    pub certain: bool,
}

#[derive(Clone)]
pub enum ValueKind {
    /// The rules lost track, so a guess is in order.
    Unknown,
    /// A type that is not in the project, such as an array, with its arguments.
    External(Arguments),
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
    /// What any file of this language or its neighbours adds to a package.
    Package(Language, Name),
}

/// What the place of a name says about its meaning.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Wanted {
    /// As in an import.
    Anything,
    Value,
    /// A type or a module.
    Type,
    Call,
}

impl Value {
    pub const UNKNOWN: Value = Value { kind: ValueKind::Unknown, certain: false };

    pub fn new(kind: ValueKind) -> Value {
        Value { kind, certain: true }
    }

    pub fn items(found: Vec<Declared>) -> Option<Value> {
        (!found.is_empty()).then(|| Value::new(ValueKind::Items(found.into(), None)))
    }

    pub fn module(module: Module) -> Value {
        Value::new(ValueKind::Module(module))
    }

    pub fn instance(class: Declared, arguments: Arguments) -> Value {
        Value::new(ValueKind::Instance(Instance { class, arguments }))
    }

    pub fn certain_if(mut self, condition: bool) -> Value {
        self.certain &= condition;
        self
    }

    /// Whether it is something of the project.
    pub fn is_found(&self) -> bool {
        !matches!(self.kind, ValueKind::Unknown | ValueKind::External(..))
    }
}

impl Arguments {
    pub fn new(values: Vec<Value>) -> Arguments {
        let depth = |value: &Value| match &value.kind {
            ValueKind::External(arguments) | ValueKind::Instance(Instance { arguments, .. }) => {
                arguments.depth
            }
            _ => 0,
        };
        match values.iter().map(depth).max() {
            Some(depth) if depth < MAX_TYPE_DEPTH => {
                Arguments { values: values.into(), depth: depth + 1 }
            }
            _ => Arguments::default(),
        }
    }
}

impl Wanted {
    /// Whether the name can mean this declaration.
    pub fn accepts(self, declaration: &Declaration) -> bool {
        self != Wanted::Type || is_scope(declaration.kind)
    }

    /// Whether it is the likelier kind, among those that are accepted.
    pub fn favours(self, declaration: &Declaration) -> bool {
        let kind = declaration.kind;
        match self {
            Wanted::Call => kind.is_callable() || kind == Kind::Macro || kind.is_record(),
            Wanted::Value => !matches!(kind, Kind::Method | Kind::Module),
            _ => true,
        }
    }
}

/// Whether it can qualify other names.
pub fn is_scope(kind: Kind) -> bool {
    kind.is_type() || matches!(kind, Kind::Module | Kind::Namespace)
}
