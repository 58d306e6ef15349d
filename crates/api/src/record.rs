//! The result record, which is the same for every front.

use serde::{Deserialize, Serialize};
use symtrail_facts::{Kind, Role};
use utoipa::openapi::schema::{AnyOfBuilder, ObjectBuilder};
use utoipa::{PartialSchema, ToSchema};

/// A place in a file, and what is known of the name there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Record {
    pub project: String,
    /// Absent for the project's default revision.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rev: Option<String>,
    /// Relative to the project's root.
    pub path: String,
    /// From 1.
    pub line: u32,
    /// From 1, in bytes of UTF-8.
    pub column: u32,
    /// The line, without its line end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The unqualified name of the outermost function around the place.
    pub scope: Option<String>,
    /// Absent from matches of plain text.
    #[serde(flatten)]
    #[schema(schema_with = named_or_nothing)]
    pub named: Option<Named>,
}

/// The derived schema would say that the whole record is named or null.
fn named_or_nothing() -> AnyOfBuilder {
    AnyOfBuilder::new().item(Named::schema()).item(ObjectBuilder::new())
}

/// A name in code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Named {
    /// As it is spelled.
    pub name: String,
    /// `definition`, `declaration`, `call`, `write` or `use`.
    #[schema(value_type = String)]
    pub role: Role,
    /// Such as `function`, `field` or `local`.
    #[schema(value_type = Option<String>)]
    pub kind: Option<Kind>,
    /// The qualified name.
    pub symbol: Option<String>,
    /// Tells symbols apart where `symbol` cannot. It is opaque.
    pub id: Option<String>,
    /// Where the symbol is defined, else declared.
    pub target: Option<Location>,
    /// Whether the language's rules settle both the symbol and the target.
    pub certain: bool,
    /// Other definitions that may be the target, best first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<Location>,
    /// Among the references to one symbol: this one might mean it, but rules do not settle that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub possible: bool,
    /// The labels of the innermost `case` arm around it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<String>,
    /// The `#if` arms around it, as one expression.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    /// The lines of the whole declaration, in outlines and lists of definitions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extent: Option<Extent>,
}

/// A place that a record refers to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Location {
    /// Present if it lies in another project than the record does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// The revision of that other project, unless it is the default one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rev: Option<String>,
    pub path: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Extent {
    pub first_line: u32,
    pub last_line: u32,
}

impl Named {
    /// What a file alone says of a name.
    pub fn unresolved(name: &str, role: Role, kind: Option<Kind>) -> Named {
        Named {
            name: name.to_owned(),
            role,
            kind,
            symbol: None,
            id: None,
            target: None,
            certain: false,
            alternatives: Vec::new(),
            possible: false,
            cases: Vec::new(),
            condition: None,
            extent: None,
        }
    }
}

impl Record {
    pub fn is_possible(&self) -> bool {
        self.named.as_ref().is_some_and(|named| named.possible)
    }

    /// Its place as the target of a question about its project.
    pub fn place(&self) -> String {
        format!("{}:{}:{}", self.path, self.line, self.column)
    }
}
