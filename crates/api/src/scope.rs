//! What a question is asked of: which projects, at which revision, and for which reader.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Narrows a question.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Scope {
    /// With none, all projects but libraries.
    pub projects: Vec<String>,
    /// Without it, each project's default revision.
    pub rev: Option<String>,
    /// Whether the uses of a symbol are also sought outside `projects`, in its own project and in
    /// all that use that one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub everywhere: bool,
    /// Unsaved texts, which this question sees in the place of the stored ones.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
}

impl Scope {
    pub fn of(project: &str, rev: Option<&str>) -> Scope {
        Scope {
            projects: vec![project.to_owned()],
            rev: rev.map(str::to_owned),
            ..Scope::default()
        }
    }
}

/// A text that takes the place of a file's, or is that of a new file, for one question.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Edit {
    pub path: String,
    pub text: String,
}

/// The projects that a reader may see. To that reader, the others do not exist.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Access {
    #[default]
    Everything,
    Only(Arc<BTreeSet<String>>),
}

impl Access {
    pub fn allows(&self, project: &str) -> bool {
        match self {
            Access::Everything => true,
            Access::Only(projects) => projects.contains(project),
        }
    }
}
