//! The editor's folders, and where in them the files of each project lie.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use symtrail_client::Workspace;
use symtrail_engine::Budget;
use symtrail_engine::status::{ProjectStatus, Projects};

use crate::wire::Result;

pub struct Folder {
    /// As the editor spells it, perhaps through links.
    spelled: PathBuf,
    real: PathBuf,
    pub workspace: Workspace,
    mounts: OnceLock<Vec<Mount>>,
}

pub struct Mount {
    pub project: String,
    /// The real path of its root on this machine.
    pub directory: PathBuf,
}

/// Without links, also for a file that has never been saved.
pub fn real(path: &Path) -> PathBuf {
    let unsaved = || Some(real(path.parent()?).join(path.file_name()?));
    path.canonicalize().ok().or_else(unsaved).unwrap_or_else(|| path.to_owned())
}

impl Folder {
    pub fn new(spelled: PathBuf, workspace: Workspace) -> Folder {
        Folder { real: real(&spelled), spelled, workspace, mounts: OnceLock::new() }
    }

    pub fn mounts(&self, budget: &Budget) -> Result<&[Mount]> {
        let Workspace { backend, scope, .. } = &self.workspace;
        self.workspace.catch_up(budget);
        if let Some(known) = self.mounts.get() {
            return Ok(known);
        }
        let mounts = self.place(&backend.collect(scope, budget, &Projects {})?.0);
        // A server may be indexing still.
        if mounts.is_empty() {
            return Ok(&[]);
        }
        Ok(self.mounts.get_or_init(|| mounts))
    }

    /// By their sources, else, as for a checkout of what a server has, by their names.
    fn place(&self, projects: &[ProjectStatus]) -> Vec<Mount> {
        let root = self.real.as_path();
        let by_source = |it: &ProjectStatus| {
            let source = PathBuf::from(&it.source);
            (root.starts_with(&source) || source.starts_with(root)).then_some(source)
        };
        let around = |it: &ProjectStatus| {
            root.ancestors().find(|dir| dir.ends_with(&it.project)).map(Path::to_owned)
        };
        let alone = |_: &ProjectStatus| (projects.len() == 1).then(|| root.to_owned());
        let inside = |it: &ProjectStatus| Some(root.join(&it.project)).filter(|it| it.is_dir());
        type Way<'a> = &'a dyn Fn(&ProjectStatus) -> Option<PathBuf>;
        let ways: [Way; 4] = [&by_source, &around, &alone, &inside];
        let mut attempts = ways.iter().map(|way| {
            let mount = |it: &ProjectStatus| {
                Some(Mount { project: it.project.clone(), directory: way(it)? })
            };
            projects.iter().filter_map(mount).collect::<Vec<_>>()
        });
        attempts.find(|mounts| !mounts.is_empty()).unwrap_or_default()
    }

    /// So that the editor does not open one file under two names.
    pub fn as_spelled(&self, path: PathBuf) -> PathBuf {
        path.strip_prefix(&self.real).map(|below| self.spelled.join(below)).unwrap_or(path)
    }
}
