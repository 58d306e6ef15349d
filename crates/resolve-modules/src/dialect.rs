//! What differs between languages, as far as finding a name goes.

use symtrail_facts::Language::{self, *};
use symtrail_facts::{Declaration, Kind, Modifiers, Name, Term, TermId};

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

/// Whether its analysis has terms, from which types are inferred.
pub fn has_inference(language: Language) -> bool {
    matches!(language, Rust | Go | Java | Python | CSharp | Kotlin) || language.is_ecmascript()
}

/// Whether a name at the top of a file always means that file's own definition of it.
pub fn is_flat(language: Language) -> bool {
    matches!(language, TableGen | LlvmIr | Assembly | DeviceTree)
}

/// Whether a variable may hold values of unrelated types.
pub fn has_unions(language: Language) -> bool {
    language == Python || language.is_ecmascript()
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
    if user == definer || (user.is_ecmascript() && definer.is_ecmascript()) {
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

pub fn is_member(kind: Kind) -> bool {
    matches!(kind, Kind::Method | Kind::Field | Kind::Property)
}

const ACCESSOR_PREFIXES: [&str; 4] = ["get", "set", "is", "with"];

pub fn capitalised(name: &str) -> String {
    let mut letters = name.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// `room` for `getRoom`.
pub fn accessed_field(accessor: &str) -> Option<String> {
    let mut letters = ACCESSOR_PREFIXES.iter().find_map(|it| accessor.strip_prefix(it))?.chars();
    let first = letters.next().filter(|it| it.is_uppercase())?;
    Some(first.to_lowercase().chain(letters).collect())
}

/// The names besides its own by which a language's conventions let code mean a declaration.
pub fn other_spellings(language: Language, declaration: &Declaration) -> Vec<Name> {
    let (name, kind) = (&declaration.name, declaration.kind);
    let item = declaration.detail.as_ref().and_then(|it| it.terms.get(TermId::ITEM.0 as usize));
    let has_accessors = matches!(item, Some(Term::Item { modifiers, .. }) if modifiers.contains(Modifiers::ACCESSORS));
    match language {
        CSharp if kind == Kind::Class => {
            name.strip_suffix("Attribute").map(Name::from).into_iter().collect()
        }
        Java | Kotlin if kind == Kind::Field && (has_accessors || language == Kotlin) => {
            ACCESSOR_PREFIXES.map(|prefix| format!("{prefix}{}", capitalised(name)).into()).into()
        }
        _ => Vec::new(),
    }
}
