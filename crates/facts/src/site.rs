//! The places in C and C++ where macros may make names. They are stored, so that expanding a file's
//! macros does not parse it again.

use serde::{Deserialize, Serialize};

use crate::text::Span;
use crate::{Flags, Import, Name, Type};

/// A place outside functions where expanding a macro or including a file may declare names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    /// For an invocation, the whole declaration that it stands in, from any `static` before it to
    /// the `)` of its arguments. For an include, the path as in [`crate::Import::span`].
    pub span: Span,
    /// The macro's name, or the path.
    pub name: Span,
    pub kind: SiteKind,
    /// In the form of [`crate::Declaration::container`].
    pub container: Name,
    /// In the form of [`crate::Detail::owner`].
    pub owner: Option<u32>,
    pub level: Level,
    /// In the form of [`crate::Detail::condition`].
    pub condition: Name,
    /// Whether the file was read as C++.
    pub is_cxx: bool,
    /// How many bytes of the container name namespaces, and not records.
    pub namespace_length: usize,
    /// The flags that each declaration here inherits, such as C linkage.
    pub flags: Flags,
    /// The type of the enumerators here.
    pub enumeration: Option<Type>,
}

impl Site {
    /// Puts it in a namespace that a macro has opened.
    pub fn enclose(&mut self, opened: &Import) {
        self.namespace_length = opened.enclose(&self.container[..self.namespace_length]).len();
        self.container = opened.enclose(&self.container);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SiteKind {
    /// With the braces that follow it, as after a macro that makes the head of a function.
    Invocation { body: Option<Span> },
    /// An include inside a declaration, or one of a table such as a `.def` file.
    Include,
    /// The name of a namespace, if it is spelled as macros are.
    NamespaceName,
}

/// What a site stands directly in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Level {
    /// A namespace, or the top level of the file.
    Namespace,
    Record,
    Enum,
}
