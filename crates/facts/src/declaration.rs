//! What one file offers to others: declarations and imports, with types as they are written.
//!
//! These are stored with each file version, so that resolving a file never parses a header.

use serde::{Deserialize, Serialize};

use crate::text::{Position, Span};
use crate::{Kind, Name, Role, Term};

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
        /// A function or variable that its name alone identifies, as in C: it has no overloads.
        const C_LINKAGE = 1 << 6;
        /// The container holds a qualifier as it was written, which may leave out namespaces.
        const QUALIFIED = 1 << 7;
        /// An enum whose enumerators are qualified by it.
        const SCOPED = 1 << 8;
        /// A specialisation of a template; see [`Detail::specialisation`].
        const SPECIALISED = 1 << 9;
        /// A macro that its own file undefines again.
        const WITHDRAWN = 1 << 10;
        /// The container has been given the namespaces that macros open around it. Never stored.
        const ENCLOSED = 1 << 11;
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Detail {
    /// The type of a variable or field, the result of a function, or what a typedef stands for.
    pub ty: Option<Type>,
    /// None for what cannot be called.
    pub parameters: Option<Vec<Parameter>>,
    /// The type of each is its default, or says that it is a pack.
    pub type_parameters: Vec<Parameter>,
    /// Of a class. A constant that is given a literal has that here, as a [`Root::Value`].
    pub bases: Vec<Type>,
    /// The arguments for which this specialises a template.
    pub specialisation: Vec<Type>,
    /// The `#if` arms around it, as one preprocessor expression. Empty if there are none.
    pub condition: Name,
    /// For a member of a record that no path can name, the number in its [`Root::Unnamed`].
    pub owner: Option<u32>,
    /// In a language with type inference, the terms that its type depends on. Empty otherwise.
    pub terms: Box<[Term]>,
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
    pub root: Root,
    pub qualities: Qualities,
}

/// Where the path of a type starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Root {
    /// In the scopes around it.
    #[default]
    Scope,
    /// At the top level: `::a`.
    Global,
    /// Among records and enums only: `struct a`.
    Tag,
    /// The one segment is a type of the language, such as `unsigned long`.
    Builtin,
    /// The first segment is a parameter of a template.
    Parameter,
    /// There is no path: the type is deduced, or written in a way that is not recorded.
    Deduced,
    /// A template argument that is a value. The one segment, if any, is a literal.
    Value,
    /// A record without a usable name, told from the others of its file by this number.
    Unnamed(u32),
    /// The first segment is the local that is introduced at this offset. Never stored.
    Local(u32),
    /// The type of the expression with this index: `typeof(a)`. Never stored.
    Of(u32),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Qualities: u8 {
        /// Of what the indirections lead to.
        const CONST = 1;
        const REFERENCE = 1 << 1;
        /// With `REFERENCE`: `a &&`.
        const TEMPORARY = 1 << 2;
        /// A function, or pointers to one. The rest of the type describes its result.
        const FUNCTION = 1 << 3;
        /// `a...`
        const PACK = 1 << 4;
        /// The outermost indirection is an array.
        const ARRAY = 1 << 5;
    }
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
    /// In the form of [`Detail::condition`].
    pub condition: Name,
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
    /// A namespace that one macro opens and another closes. The span is all that lies in it.
    Opened,
}

impl Import {
    /// For [`ImportKind::Opened`]: a container that was read without this namespace, with it.
    pub fn enclose(&self, container: &str) -> Name {
        let inner = container.strip_prefix(self.container.as_str()).unwrap_or(container);
        let parts = [self.container.as_str(), &self.path, inner.trim_start_matches(':')];
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        parts.join("::").into()
    }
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
