//! Types and expressions of the languages with modules, in one form for type inference.
//!
//! Terms refer to each other by their index in a list, and may form cycles. A file that is being
//! resolved has one list, [`Terms`]. Each stored declaration has a small list of its own,
//! [`crate::Detail::terms`], with just the terms that its type depends on, so that no other file is
//! ever parsed. Every term stands for a type: an expression stands for the type of its value.

use serde::{Deserialize, Serialize};

use crate::Name;
use crate::text::Position;

/// An index into a list of terms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TermId(pub u32);

impl TermId {
    /// The first term of every list is [`Term::Unknown`]. It also stands for an absent operand.
    pub const NONE: TermId = TermId(0);
    /// The second term of a stored list is the declaration's [`Term::Item`].
    pub const ITEM: TermId = TermId(1);

    pub fn is_some(self) -> bool {
        self != TermId::NONE
    }
}

/// All terms of one file. It is empty for a language without type inference.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    pub all: Vec<Term>,
    /// The term of each entry of [`crate::Analysis::occurrences`].
    pub of_occurrences: Vec<TermId>,
    /// The [`Term::Item`] of each entry of [`crate::Analysis::declarations`].
    pub of_declarations: Vec<TermId>,
    /// The fields that shorthands name, as `x` does in `Point { x }`, by the occurrence's index.
    pub shorthands: Vec<(u32, TermId)>,
}

/// What the place of a name allows it to mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Space {
    /// Anything, as in an import.
    Any,
    Value,
    Type,
    /// A type with this many type parameters, in a language that tells types apart by them.
    Generic(u8),
    /// A type or a module, before a further name.
    Qualifier,
    /// The callee of this [`Term::Call`], whose arguments choose among overloads.
    Call(TermId),
    /// A macro of Rust, or an attribute of C#.
    Macro,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Term {
    Unknown,

    /// A name that is sought in a [`Term::Scope`] and those around it.
    Name {
        name: Name,
        scope: TermId,
        space: Space,
    },
    /// `owner.name` or `owner::name`. The scope says which extensions and traits are visible.
    Member {
        owner: TermId,
        name: Name,
        scope: TermId,
        space: Space,
    },
    /// What the path of an import names.
    Import {
        path: Name,
        scope: TermId,
    },
    /// A declaration of the same file.
    Declared {
        name: Name,
        position: Position,
        space: Space,
    },
    /// The name of an argument in a call.
    Label {
        call: TermId,
        name: Name,
    },
    /// A key in a literal: the member of the type that is expected there, if that has one.
    Key {
        owner: TermId,
        name: Name,
        otherwise: TermId,
    },
    /// `this` is the type whose members can be named in it, if there is one.
    Scope {
        parent: TermId,
        container: Name,
        this: TermId,
    },

    /// A declaration. `owner` is the type that has it as a member, and `implements` the trait of
    /// the block around it.
    Item {
        value: TermId,
        owner: TermId,
        implements: TermId,
        modifiers: Modifiers,
    },
    /// A parameter, or a member that is no declaration.
    Property {
        name: Name,
        position: Position,
        value: TermId,
        modifiers: Modifiers,
    },
    /// `at` is the offset of its name, which tells it from the file's other type parameters.
    TypeParameter {
        name: Name,
        at: u32,
        bounds: Vec<TermId>,
        default: TermId,
    },
    /// A class, or a type or literal that lists its members and has no name.
    Class(Box<ClassTerm>),
    Alias {
        generics: Vec<TermId>,
        ty: TermId,
    },
    /// A function, a lambda or a function type.
    Function(Box<FunctionTerm>),

    /// A type of the language or its standard library, by its name in the resolver's signatures.
    Builtin {
        name: Name,
        arguments: Vec<TermId>,
    },
    /// A generic type with its arguments.
    Apply {
        generic: TermId,
        arguments: Vec<TermId>,
    },
    /// The type of `this` or `Self` inside a class, which a subclass replaces.
    This(TermId),
    /// A type as a value, and the type that such a value stands for.
    ClassOf(TermId),
    InstanceOf(TermId),
    Tuple(Vec<TermId>),
    Union(Vec<TermId>),
    Intersection(Vec<TermId>),
    /// A short string literal. One that starts with a line end is TypeScript's `true` or `false`.
    Text(Name),
    /// `null`, `None` and `never`: no member is ever taken from them.
    Nothing,
    /// The result of a function that says whether its first argument has this type.
    Predicate(TermId),
    /// `subject extends pattern ? then : otherwise`.
    Conditional {
        subject: TermId,
        pattern: TermId,
        then: TermId,
        otherwise: TermId,
    },

    Same(TermId),
    /// The operand's type, though the language does not promise it.
    Likely(TermId),
    /// The first, unless it is unknown or [`Term::Nothing`].
    Or(TermId, TermId),
    Call(Box<CallTerm>),
    /// An argument with a name.
    Named {
        name: Name,
        value: TermId,
    },
    Operation(Operation, TermId),
    Index {
        of: TermId,
        index: TermId,
    },
    /// An element of a tuple, or of anything else that a pattern takes apart.
    Part {
        of: TermId,
        index: u32,
    },
    Arithmetic(TermId, TermId),
    /// The value that a pattern matches, as the variant or class that the pattern names.
    Variant {
        pattern: TermId,
        subject: TermId,
    },
    /// A value where a test of it has succeeded, or with `holds` false, failed.
    Narrowed {
        value: TermId,
        test: TermId,
        holds: bool,
    },

    /// The type that a call expects of an argument.
    Argument {
        call: TermId,
        index: u32,
    },
    /// The type of a parameter of a function that is expected.
    ParameterOf {
        function: TermId,
        index: u32,
    },
}

/// A step from one type to another, which each language defines in its own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operation {
    /// What a loop over it yields.
    Element,
    /// The index or key that a loop over it yields.
    Key,
    Await,
    /// Rust's `?`.
    Unwrap,
    /// What Python's `with` binds.
    Enter,
    /// An object without the members of the class that it is used in.
    Super,
    /// The result of a function.
    Result,
    /// The receiver of a function type of Kotlin.
    Receiver,
    /// An argument that stands for any number of them.
    Spread,
}

/// The names of members that code uses without spelling them. No identifier can be one of them.
pub mod special {
    /// What makes an object callable.
    pub const CALL: &str = "%call";
    pub const CONSTRUCTOR: &str = "%new";
    /// The object whose members can be taken from a class of Kotlin.
    pub const COMPANION: &str = "%companion";
    /// The result of indexing.
    pub const INDEX: &str = "%index";
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClassTerm {
    /// Terms that are or hold its type parameters, in order.
    pub generics: Vec<TermId>,
    pub bases: Vec<TermId>,
    /// Each is a [`Term::Property`] or a [`Term::Declared`]. A class with a name lists only those
    /// that cannot be found by their container.
    pub members: Vec<TermId>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionTerm {
    pub generics: Vec<TermId>,
    /// Each is a [`Term::Property`]. A method's receiver is not among them.
    pub parameters: Vec<TermId>,
    /// As written, or else the union of what the body returns.
    pub result: TermId,
    /// Of a function type of Kotlin.
    pub receiver: TermId,
    pub modifiers: Modifiers,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallTerm {
    pub callee: TermId,
    pub type_arguments: Vec<TermId>,
    pub arguments: Vec<TermId>,
    /// The type that the place of the call expects.
    pub expected: TermId,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Modifiers: u16 {
        /// A glob import does not bring it.
        const PRIVATE = 1;
        /// A member of a type without a name. Its container is that of something around the type.
        const NESTED = 1 << 1;
        /// It is declared outside its owner, whose type arguments a receiver supplies.
        const EXTENSION = 1 << 2;
        /// No name leads to it, as none does to a constructor or an explicit implementation.
        const UNNAMED = 1 << 3;
        /// One of several signatures that share a body.
        const OVERLOAD = 1 << 4;
        /// It gives way to a namesake, as a setter does to its getter.
        const SECONDARY = 1 << 5;
        /// Its type is that of the values assigned to it.
        const INFERRED = 1 << 6;
        const OPTIONAL = 1 << 7;
        /// A parameter for the remaining arguments. Its type is that of each.
        const REST = 1 << 8;
        /// A parameter that only a name can fill.
        const BY_NAME = 1 << 9;
        /// A method whose receiver is its first argument when it is called through its class.
        const TAKES_SELF = 1 << 10;
        /// A function with parameters whose types come from its place.
        const CONTEXTUAL = 1 << 11;
        /// A field for which Lombok makes accessors.
        const ACCESSORS = 1 << 12;
        const STATIC = 1 << 13;
        /// A class whose name is a value too: a unit or tuple struct, or an object of Kotlin.
        const VALUE = 1 << 14;
        /// A class of C# that other declarations add to.
        const PARTIAL = 1 << 15;
    }
}

impl Term {
    /// Calls a function with each of its operands.
    pub fn for_each_operand(&mut self, mut visit: impl FnMut(&mut TermId)) {
        let mut all = |single: &mut [&mut TermId], lists: &mut [&mut Vec<TermId>]| {
            single.iter_mut().for_each(|id| visit(id));
            lists.iter_mut().flat_map(|list| list.iter_mut()).for_each(&mut visit);
        };
        match self {
            Term::Unknown | Term::Text(_) | Term::Nothing => {}
            Term::Name { scope, space: Space::Call(call), .. } => all(&mut [scope, call], &mut []),
            Term::Member { owner, scope, space: Space::Call(call), .. } => {
                all(&mut [owner, scope, call], &mut []);
            }
            Term::Declared { space: Space::Call(call), .. } => all(&mut [call], &mut []),
            Term::Declared { .. } => {}
            Term::Name { scope: only, .. }
            | Term::Import { scope: only, .. }
            | Term::Label { call: only, .. }
            | Term::Property { value: only, .. }
            | Term::This(only)
            | Term::ClassOf(only)
            | Term::InstanceOf(only)
            | Term::Predicate(only)
            | Term::Same(only)
            | Term::Likely(only)
            | Term::Named { value: only, .. }
            | Term::Operation(_, only)
            | Term::Part { of: only, .. }
            | Term::Argument { call: only, .. }
            | Term::ParameterOf { function: only, .. } => all(&mut [only], &mut []),
            Term::Member { owner: first, scope: second, .. }
            | Term::Key { owner: first, otherwise: second, .. }
            | Term::Scope { parent: first, this: second, .. }
            | Term::Or(first, second)
            | Term::Index { of: first, index: second }
            | Term::Arithmetic(first, second)
            | Term::Variant { pattern: first, subject: second }
            | Term::Narrowed { value: first, test: second, .. } => {
                all(&mut [first, second], &mut []);
            }
            Term::Builtin { arguments: list, .. }
            | Term::Tuple(list)
            | Term::Union(list)
            | Term::Intersection(list) => all(&mut [], &mut [list]),
            Term::TypeParameter { default: single, bounds: list, .. }
            | Term::Alias { ty: single, generics: list }
            | Term::Apply { generic: single, arguments: list } => all(&mut [single], &mut [list]),
            Term::Item { value, owner, implements, .. } => {
                all(&mut [value, owner, implements], &mut []);
            }
            Term::Conditional { subject, pattern, then, otherwise } => {
                all(&mut [subject, pattern, then, otherwise], &mut []);
            }
            Term::Class(it) => {
                all(&mut [], &mut [&mut it.generics, &mut it.bases, &mut it.members])
            }
            Term::Function(it) => all(
                &mut [&mut it.result, &mut it.receiver],
                &mut [&mut it.generics, &mut it.parameters],
            ),
            Term::Call(it) => all(
                &mut [&mut it.callee, &mut it.expected],
                &mut [&mut it.type_arguments, &mut it.arguments],
            ),
        }
    }
}
