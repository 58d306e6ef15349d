//! What one file offers to others: declarations and imports, with types as they are written.
//!
//! These are stored with each file version, so that resolving a file never parses a header.

use serde::{Deserialize, Serialize};

use crate::text::{Position, Span};
use crate::{Kind, Name, Role};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Declaration {
    /// Unqualified.
    pub name: Name,
    /// The named scopes around it, then any qualifier written before the name, joined by the
    /// language's separator. Empty at the top level.
    pub container: Name,
    pub kind: Kind,
    pub flags: Flags,
    /// Of the name; for a name that a macro makes, of the token that stands for it.
    pub position: Position,
    /// The whole declaration, with its body.
    pub span: Span,
    /// Absent where there is nothing to say, as for millions of constant macros.
    pub detail: Option<Box<Detail>>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Flags: u32 {
        const DEFINITION = 1;
        /// Not visible outside its file, or the files that include it.
        const INTERNAL = 1 << 1;
        const STATIC = 1 << 2;
        const VIRTUAL = 1 << 3;
        const CONST = 1 << 4;
        const VARIADIC = 1 << 5;
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Detail {
    /// The type of a variable or field, the result of a function, or what a typedef stands for.
    pub ty: Option<Type>,
    /// None for what cannot be called.
    pub parameters: Option<Vec<Parameter>>,
    pub type_parameters: Vec<Parameter>,
    pub bases: Vec<Type>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: Name,
    pub ty: Option<Type>,
    pub has_default: bool,
}

/// A type as written. It means something only in the scope where it stands.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Type {
    /// `a::b<c>` has two segments.
    pub path: Vec<Segment>,
    /// How many pointers and arrays lead to it.
    pub indirections: u8,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Segment {
    pub name: Name,
    pub arguments: Vec<Type>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Import {
    pub kind: ImportKind,
    /// A file's path, or a module's or a name's qualified name, as written and without quotes.
    pub path: Name,
    /// The scope in which it has effect, in the form of [`Declaration::container`].
    pub container: Name,
    /// Of the path.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImportKind {
    /// Textual inclusion of a file. A quoted path is first sought beside the including file.
    Include { quoted: bool },
    /// Every name of a namespace or module: `using namespace a`, `from a import *`.
    Everything,
    /// The module itself, under a local name: `import a.b as c`, `namespace c = a::b`.
    Module { local: Name },
    /// One name of a module or scope, under a local name: `from a import b as c`, `using a::b`.
    Member { name: Name, local: Name },
}

impl Declaration {
    pub fn role(&self) -> Role {
        if self.flags.contains(Flags::DEFINITION) { Role::Definition } else { Role::Declaration }
    }

    pub fn qualified_name(&self, separator: &str) -> String {
        match self.container.as_str() {
            "" => self.name.to_string(),
            container => format!("{container}{separator}{}", self.name),
        }
    }
}
