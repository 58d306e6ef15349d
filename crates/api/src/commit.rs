//! A commit, as every question gives it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use symtrail_vcs::{Change, Commit};
use utoipa::ToSchema;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct CommitRecord {
    pub project: String,
    /// The directory of the submodule or nested repository that it belongs to, if it does.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub repository: String,
    /// The full id.
    pub commit: String,
    pub parents: Vec<String>,
    /// The author's name.
    pub author: String,
    pub email: String,
    /// When the author made the change.
    #[schema(value_type = String, format = DateTime)]
    pub date: Timestamp,
    /// The first line of the message.
    pub summary: String,
    pub message: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// In the log of a file: its path in this commit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The files that it changed, where they are asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
}

impl CommitRecord {
    /// Without its changes, whose paths are the repository's.
    pub fn new(project: &str, repository: &str, commit: Commit) -> CommitRecord {
        CommitRecord {
            project: project.to_owned(),
            repository: repository.to_owned(),
            commit: commit.id.to_string(),
            parents: commit.parents.iter().map(ToString::to_string).collect(),
            summary: commit.summary().to_owned(),
            author: commit.author,
            email: commit.email,
            date: commit.date,
            message: commit.message,
            tags: commit.tags,
            path: None,
            changes: Vec::new(),
        }
    }
}
