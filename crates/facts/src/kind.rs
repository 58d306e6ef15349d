//! What a name is, and what a place does with it.

use serde::{Deserialize, Serialize};

/// An enum whose variants have the names that users see and type.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum $name {
            $(#[serde(rename = $text)] $variant,)*
        }

        impl $name {
            /// In order of declaration, so that `ALL[value as usize] == value`.
            pub const ALL: &[$name] = &[$($name::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $($name::$variant => $text,)*
                }
            }

            pub fn from_name(name: &str) -> Option<$name> {
                Self::ALL.iter().copied().find(|value| value.name().eq_ignore_ascii_case(name))
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.name())
            }
        }
    };
}

named! {
    /// What an occurrence does with its name. Earlier roles rank higher.
    Role {
        Definition = "definition",
        Declaration = "declaration",
        Call = "call",
        Write = "write",
        Use = "use",
    }
}

named! {
    /// What a name stands for. The index has room for 31 kinds.
    Kind {
        Function = "function",
        Method = "method",
        Macro = "macro",
        Class = "class",
        Struct = "struct",
        Union = "union",
        Enum = "enum",
        Enumerator = "enumerator",
        Typedef = "typedef",
        Namespace = "namespace",
        Field = "field",
        Variable = "variable",
        Local = "local",
        Argument = "argument",
        Label = "label",
        TypeParameter = "type-parameter",
        Concept = "concept",
        Interface = "interface",
        Module = "module",
        Constant = "constant",
        Property = "property",
        Target = "target",
        Config = "config",
        Node = "node",
        Record = "record",
        Multiclass = "multiclass",
    }
}

impl Role {
    pub fn declares(self) -> bool {
        matches!(self, Role::Definition | Role::Declaration)
    }
}

impl Kind {
    /// Whether the name has no meaning outside the function or template that introduces it.
    pub fn is_local(self) -> bool {
        matches!(self, Kind::Local | Kind::Argument | Kind::Label | Kind::TypeParameter)
    }

    pub fn is_callable(self) -> bool {
        matches!(self, Kind::Function | Kind::Method)
    }

    /// Whether it can have fields and methods.
    pub fn is_record(self) -> bool {
        matches!(self, Kind::Class | Kind::Struct | Kind::Union | Kind::Interface)
    }

    pub fn is_type(self) -> bool {
        self.is_record() || matches!(self, Kind::Enum | Kind::Typedef | Kind::TypeParameter)
    }
}
