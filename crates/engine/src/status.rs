//! What an index holds, and what it lacks.

use std::path::Path;

use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Page, Result, Sink, Summary};
use symtrail_snapshot::manifest::State;
use symtrail_snapshot::{Question, Snapshot, View};
use symtrail_store::Revision;
use symtrail_vcs::{Git, System};
use utoipa::ToSchema;

/// The projects in scope, with their revisions.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Projects {}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ProjectStatus {
    pub project: String,
    /// A directory, or a URL without credentials.
    pub source: String,
    /// The default one comes first.
    pub revisions: Vec<RevisionStatus>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct RevisionStatus {
    pub name: String,
    /// Null for a directory as it is on disk.
    pub commit: Option<String>,
    pub files: u64,
    pub bytes: u64,
    /// When it last changed in the index, in seconds since 1970.
    pub indexed_at: i64,
}

impl Question for Projects {
    const NAME: &'static str = "projects";
    type Item = ProjectStatus;

    fn answer(&self, view: &View, sink: Sink<ProjectStatus>) -> Result<Summary> {
        let status = |name: &str| {
            let project =
                view.project(name).ok_or_else(|| Error::NoProject { name: name.into() })?;
            let revisions = project.revisions.iter().map(|revision| RevisionStatus {
                name: revision.name.clone(),
                commit: revision.commit.clone(),
                files: revision.files,
                bytes: revision.bytes,
                indexed_at: revision.indexed_at,
            });
            let (name, source) = (name.to_owned(), project.source.clone());
            Ok(ProjectStatus { project: name, source, revisions: revisions.collect() })
        };
        Page::default().serve_with(view.projects_in_scope().collect(), status, sink)
    }
}

/// The state of a repository of a project.
pub struct RepositoryStatus {
    pub system: System,
    pub head: Option<String>,
    pub branch: Option<String>,
    /// Of a project that is fetched.
    pub url: Option<String>,
}

/// The repository around the project's root, or one whose root is a directory in it.
pub fn repository_at(snapshot: &Snapshot, directory: &str) -> Result<Option<RepositoryStatus>> {
    let Revision { name, commit, .. } = &snapshot.revision;
    let root = Path::new(&snapshot.source);
    if commit.is_some() {
        let (head, branch) = (commit.clone(), Some(name.clone()));
        let url = (!root.is_absolute()).then(|| snapshot.source.clone());
        return Ok(directory.is_empty().then_some(RepositoryStatus {
            system: System::Git,
            head,
            branch,
            url,
        }));
    }
    let history = match directory {
        "" => symtrail_vcs::holding(root),
        _ if snapshot.files_at(directory)?.is_empty() => None,
        _ => symtrail_vcs::open(&root.join(directory)),
    };
    let Some(mut history) = history else { return Ok(None) };
    let permissions = snapshot.settings().permissions(root);
    history.permit(permissions.clone());
    if history.check().is_err() {
        return Ok(None);
    }
    let head = history.head()?.map(|id| id.to_string());
    let branch = Git::open(history.root())
        .map(|git| git.permitted(permissions).default_branch())
        .transpose()?
        .flatten();
    Ok(Some(RepositoryStatus { system: history.system(), head, branch, url: None }))
}

/// Every file that was left out or not analysed in full, with the reason.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct LeftOut {
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Omission {
    pub project: String,
    /// That of a whole directory ends with `/`.
    pub path: String,
    /// If so, it can be searched, and only its analysis is incomplete.
    pub indexed: bool,
    pub reason: String,
}

impl Question for LeftOut {
    const NAME: &'static str = "left-out";
    type Item = Omission;

    fn answer(&self, view: &View, sink: Sink<Omission>) -> Result<Summary> {
        let mut omissions = Vec::new();
        for snapshot in view.snapshots() {
            for entry in &snapshot.manifest()?.entries {
                omissions.extend(entry.notes().map(|reason| Omission {
                    project: snapshot.project.clone(),
                    path: entry.path.to_string(),
                    indexed: matches!(entry.state, State::Indexed(_)),
                    reason: reason.to_owned(),
                }));
            }
        }
        self.page.serve(omissions, sink)
    }
}
