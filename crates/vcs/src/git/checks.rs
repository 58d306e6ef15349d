//! What must hold before git reads a repository: a recent version, and data inside the project.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::{GIT, Git, INHERITED};
use crate::confinement::{Checked, Confinement};
use crate::process::Program;
use crate::{Error, Result};

/// The first version with `--diff-merges=first-parent` and `GIT_CONFIG_COUNT`.
const MIN_VERSION: (u32, u32) = (2, 31);

/// Entries of a git directory that hold other repositories, or nothing that our commands print.
/// People often make `hooks` and `config` links to a shared copy.
const UNREAD: &[&str] =
    &["annex", "config", "description", "hooks", "lfs", "logs", "modules", "rr-cache", "worktrees"];

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Layout {
    pub is_partial_clone: bool,
}

impl Git {
    pub(super) fn check_version(&self) -> Result<()> {
        static CHECKED: LazyLock<Checked<()>> = LazyLock::new(Checked::default);
        CHECKED.get_or(|| {
            let printed = Program::new(GIT, &self.root, &self.stop).arg("version").text()?;
            let found = printed.trim().trim_start_matches("git version ");
            let mut numbers = found.split('.').map(|number| number.parse::<u32>().ok());
            match numbers.next().flatten().zip(numbers.next().flatten()) {
                Some(version) if version < MIN_VERSION => {
                    Err(Error::OldGit { found: found.to_owned(), needed: MIN_VERSION })
                }
                _ => Ok(()),
            }
        })
    }

    /// Follows the pointers that git would: `.git`, `commondir` and the alternates.
    pub(super) fn check_layout(&self) -> Result<Layout> {
        let mut confinement = Confinement::new(&self.root, &self.permissions);
        let marker = if self.is_bare { self.root.clone() } else { self.root.join(".git") };
        let named = match confinement.read_pointer(&marker)? {
            None => marker.clone(),
            Some(text) => {
                let path = text.strip_prefix("gitdir: ");
                self.root.join(without_line_end(path.ok_or_else(|| confinement.refusal(&marker))?))
            }
        };
        // Git itself has the best words for a directory that is missing.
        let Some(own) = confinement.resolve(&named, &marker)? else { return Ok(Layout::default()) };
        if !confinement.contains(&own) {
            confinement.allow(self.owner_of(&own).ok_or_else(|| confinement.refusal(&marker))?);
        }
        if confinement.check(&own, &marker, UNREAD)?.is_none() {
            return Ok(Layout::default());
        }
        let pointer = own.join("commondir");
        let common = match confinement.read_pointer(&pointer)? {
            Some(text) => {
                confinement.check_named(&own, without_line_end(&text), &pointer, UNREAD)?
            }
            None => Some(own),
        };
        let mut stores = Vec::from_iter(common.map(|common| common.join("objects")));
        let mut seen = HashSet::new();
        while let Some(store) = stores.pop() {
            let pointer = store.join("info/alternates");
            let alternates = confinement.read_pointer(&pointer)?.unwrap_or_default();
            for line in alternates.split('\n').filter(|it| !it.is_empty() && !it.starts_with('#')) {
                // Git would unquote such a line. Its own commands never write one.
                if line.starts_with('"') {
                    return Err(confinement.refusal(&pointer));
                }
                let other = confinement.check_named(&store, line, &pointer, &[])?;
                stores.extend(other.filter(|other| seen.insert(other.clone())));
            }
        }
        Ok(Layout { is_partial_clone: confinement.has_promisor_pack })
    }

    /// A repository may name a file of ignore patterns outside the project. Which planted files get
    /// indexed would then tell what that file's lines are. Returns the file to read in its place,
    /// which is the one that our own user has configured.
    pub(super) fn excludes_in_place_of_foreign(&self) -> Result<Option<String>> {
        let setting = |git: Program| -> Result<Option<String>> {
            let found = git.args(["--path", "--get", "core.excludesFile"]).text_if_found()?;
            Ok(found.map(|it| without_line_end(&it).to_owned()))
        };
        let Some(named) = setting(self.confined("config"))? else { return Ok(None) };
        let confinement = Confinement::new(&self.root, &self.permissions);
        if self.root.join(named).canonicalize().is_ok_and(|real| confinement.contains(&real)) {
            return Ok(None);
        }
        let git = Program::new(GIT, &self.root, &self.stop).without_env(INHERITED);
        let own = setting(git.args(["--git-dir=/dev/null", "config"]))?;
        Ok(Some(own.unwrap_or_else(|| "/dev/null".into())))
    }

    /// The git directory of a linked work tree or of a submodule lies elsewhere, but it names its
    /// work tree in return, which nothing in the project can forge. Returns the directory that such
    /// a work tree may read.
    fn owner_of(&self, git_directory: &Path) -> Option<PathBuf> {
        let root = self.root.canonicalize().ok()?;
        let is_root = |path: &Path| path.canonicalize().is_ok_and(|real| real == root);
        let named = |text: String| git_directory.join(without_line_end(&text));
        if let Some(list) = git_directory.parent().filter(|list| list.ends_with("worktrees"))
            && let Ok(marker) = std::fs::read_to_string(git_directory.join("gitdir")).map(named)
        {
            return list.parent().filter(|_| marker.parent().is_some_and(is_root)).map(Into::into);
        }
        let work_tree = |file: &str| {
            // With no repository of its own, git reads this one file and nothing else.
            let git = Program::new(GIT, git_directory, &self.stop).without_env(INHERITED);
            let git = git.args(["--git-dir=/dev/null", "config", "--file", file, "core.worktree"]);
            git.text_if_found().ok().flatten().map(named)
        };
        let mut work_trees = ["config", "config.worktree"].into_iter().filter_map(work_tree);
        work_trees.any(|path| is_root(&path)).then(|| git_directory.to_owned())
    }
}

fn without_line_end(text: &str) -> &str {
    text.trim_end_matches(['\r', '\n'])
}
