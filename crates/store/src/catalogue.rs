//! What a store holds, by name. It is kept as JSON: new fields need a default.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Projects;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalogue {
    pub projects: Projects,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Project {
    /// An absolute path, or a URL without credentials.
    pub source: String,
    pub settings: serde_json::Value,
    /// The version of the analysis that made its postings and facts.
    pub analyser: u32,
    /// The default one comes first.
    pub revisions: Vec<Revision>,
    /// The roots of what belongs to no one revision, such as its commits.
    #[serde(default)]
    pub attachments: BTreeMap<String, u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub name: String,
    /// Absent for a directory as it is on disk.
    pub commit: Option<String>,
    /// When that commit was made, in seconds since 1970.
    #[serde(default)]
    pub committed_at: Option<i64>,
    /// The root that keeps its files.
    pub snapshot: u32,
    /// When the update that last changed it listed its files, in seconds since 1970.
    pub indexed_at: i64,
    pub files: u64,
    pub bytes: u64,
    /// What the tree itself says of its build.
    #[serde(default)]
    pub build: serde_json::Value,
}

/// The two settings that decide who may see a project. A server needs them of every project before it
/// answers, so they can be read without unpacking it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Protection {
    /// It was fetched from a private repository.
    pub is_private: bool,
    /// A table of a configuration file describes it.
    pub is_configured: bool,
}

impl Project {
    pub fn protection(&self) -> Protection {
        let is_set = |key: &str| self.settings[key] == true;
        Protection { is_private: is_set("private"), is_configured: is_set("configured") }
    }

    /// See [`crate::root_header`].
    pub fn roots(&self) -> impl Iterator<Item = u32> {
        let snapshots = self.revisions.iter().map(|revision| revision.snapshot);
        snapshots.chain(self.attachments.values().copied())
    }

    pub fn revision(&self, name: &str) -> Option<&Revision> {
        self.revisions.iter().find(|revision| revision.name == name)
    }
}
