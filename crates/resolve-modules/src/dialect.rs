//! What differs between languages, as far as finding a name goes.

use symtrail_facts::Language::{self, *};

/// How far a qualified name is unique.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Uniqueness {
    File,
    Directory,
    Project,
}

pub fn uniqueness(language: Language) -> Uniqueness {
    match language {
        Go => Uniqueness::Directory,
        Kconfig | Assembly | CSharp | Kotlin | Scala | Swift | ObjectiveC | Ruby | Php | Perl => {
            Uniqueness::Project
        }
        _ => Uniqueness::File,
    }
}

/// Whether its imports and scopes are followed fully enough for an answer to be certain.
pub fn is_precise(language: Language) -> bool {
    matches!(language, Rust | Go | Java | Python) || is_ecmascript(language)
}

pub fn is_ecmascript(language: Language) -> bool {
    matches!(language, JavaScript | TypeScript | Tsx)
}

/// Whether a name at the top of a file always means that file's own definition of it.
pub fn is_flat(language: Language) -> bool {
    matches!(language, TableGen | LlvmIr | Assembly | DeviceTree)
}

/// Whether a variable may hold values of different types in turn.
pub fn is_dynamic(language: Language) -> bool {
    matches!(language, Python | JavaScript)
}

/// Whether a method names the members of its class without `this`.
pub fn has_implicit_this(language: Language) -> bool {
    matches!(language, Java | Kotlin | Scala | CSharp | Swift | Ruby | ObjectiveC | Protobuf)
}

/// Whether a file says to which package it adds, wherever it lies.
pub fn has_packages(language: Language) -> bool {
    matches!(language, Java | Kotlin | Scala | CSharp | Php | Protobuf)
}

pub fn has_overloads(language: Language) -> bool {
    matches!(language, Java | Kotlin | Scala | CSharp | Swift)
}

/// Whether code in one language can name what another defines: 0 for itself, 1 for a neighbour.
pub fn language_distance(user: Language, definer: Language) -> Option<u8> {
    if user == definer || (is_ecmascript(user) && is_ecmascript(definer)) {
        return Some(0);
    }
    let is_neighbour = match user {
        Java | Kotlin | Scala => matches!(definer, Java | Kotlin | Scala),
        Swift => definer == ObjectiveC,
        LinkerScript => matches!(definer, C | Assembly),
        Assembly | DeviceTree | ObjectiveC | TableGen => matches!(definer, C | Cxx),
        _ => false,
    };
    is_neighbour.then_some(1)
}

/// Whether a library's generic type has the members of its argument.
pub fn is_transparent(language: Language, name: &str) -> bool {
    match language {
        Rust => {
            matches!(name, "Box" | "Rc" | "Arc" | "Pin" | "Cow" | "Ref" | "RefMut")
                || name.ends_with("Guard")
        }
        Python => matches!(name, "Optional" | "Final" | "ClassVar" | "Annotated" | "Type" | "type"),
        _ => is_ecmascript(language) && matches!(name, "Readonly" | "Partial" | "Required"),
    }
}

/// What a well-known method of a library's container gives.
pub enum Yield {
    Element,
    /// A container of the same elements.
    Container,
}

pub fn library_method(language: Language, name: &str) -> Option<Yield> {
    match (language, name) {
        (Rust, "unwrap" | "expect" | "unwrap_or" | "unwrap_or_else" | "unwrap_or_default")
        | (Java, "get" | "orElse" | "orElseThrow" | "next" | "getFirst" | "getLast")
        | (Python | JavaScript | TypeScript | Tsx, "get" | "pop") => Some(Yield::Element),
        (Rust, "iter" | "iter_mut" | "into_iter" | "as_ref" | "as_mut" | "clone" | "rev")
        | (Rust, "new" | "default" | "with_capacity")
        | (Java, "iterator") => Some(Yield::Container),
        _ => None,
    }
}
