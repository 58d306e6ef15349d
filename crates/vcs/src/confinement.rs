//! Checks that a repository keeps its data inside its project.
//!
//! Whoever can write to a source tree can put a `.git`, `.hg` or `.svn` in it that points to the
//! repository of a project which they may not read. So every link, and every file that names
//! another directory, is resolved here before a version control program is allowed to follow it.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use crate::{Error, Result};

/// What an operator allows the repositories of a project to do.
#[derive(Clone, Debug, Default)]
pub struct Permissions {
    /// The project's root. Without it, a repository is confined to its own directory.
    pub project: Option<PathBuf>,
    /// Directories and Subversion URLs outside the project in which its repositories may keep data.
    pub trusted: Vec<String>,
    /// Whether a partial clone may fetch what it lacks, with the commands that it is configured to use.
    pub may_fetch: bool,
}

/// The directories that one repository may read.
pub(crate) struct Confinement {
    root: PathBuf,
    allowed: Vec<PathBuf>,
    /// The operator vouches for these, so the links in them are not checked.
    trusted: Vec<PathBuf>,
    visited: HashSet<PathBuf>,
    /// Whether a pack was seen that git marks as coming from a partial clone.
    pub has_promisor_pack: bool,
}

impl Confinement {
    pub fn new(root: &Path, permissions: &Permissions) -> Confinement {
        let own = permissions.project.as_deref().into_iter().chain([root]);
        let trusted = permissions.trusted.iter().map(Path::new).filter(|path| path.is_absolute());
        Confinement {
            root: root.to_owned(),
            allowed: own.filter_map(|path| path.canonicalize().ok()).collect(),
            trusted: trusted.filter_map(|path| path.canonicalize().ok()).collect(),
            visited: HashSet::new(),
            has_promisor_pack: false,
        }
    }

    /// Names the file that points outside, but not its target, since readers of the site see this.
    pub fn refusal(&self, pointer: &Path) -> Error {
        let pointer = pointer.strip_prefix(&self.root).unwrap_or(pointer);
        Error::OutsideProject { root: self.root.clone(), pointer: pointer.display().to_string() }
    }

    pub fn allow(&mut self, directory: PathBuf) {
        self.allowed.push(directory);
    }

    pub fn contains(&self, real: &Path) -> bool {
        self.allowed.iter().chain(&self.trusted).any(|directory| real.starts_with(directory))
    }

    /// The path without links, or `None` if nothing is there. `pointer` is the file that named it.
    pub fn resolve(&self, path: &Path, pointer: &Path) -> Result<Option<PathBuf>> {
        match path.canonicalize() {
            Ok(real) => Ok(Some(real)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(_) => Err(self.refusal(pointer)),
        }
    }

    /// The text of a file that names other directories, or `None` if there is no such file.
    pub fn read_pointer(&self, pointer: &Path) -> Result<Option<String>> {
        let read = || fs::read_to_string(pointer).map_err(|_| self.refusal(pointer));
        pointer.is_file().then(read).transpose()
    }

    /// Like [`Confinement::check`], for a path that is written in the file `pointer`.
    pub fn check_named(
        &mut self,
        base: &Path,
        written: &str,
        pointer: &Path,
        unread: &[&str],
    ) -> Result<Option<PathBuf>> {
        // Programs disagree on where `link/..` leads, so `..` is accepted only at the start.
        let steps = Path::new(written).components();
        let mut rest = steps.skip_while(|step| !matches!(step, Component::Normal(_)));
        if rest.any(|step| step == Component::ParentDir) {
            return Err(self.refusal(pointer));
        }
        self.check(&base.join(written), pointer, unread)
    }

    /// Checks a path and all links below it, except in the entries `unread` at its top. Returns its
    /// real path if that is a directory whose own pointers still need to be checked.
    pub fn check(
        &mut self,
        path: &Path,
        pointer: &Path,
        unread: &[&str],
    ) -> Result<Option<PathBuf>> {
        let Some(real) = self.resolve(path, pointer)? else { return Ok(None) };
        if !self.contains(&real) {
            return Err(self.refusal(pointer));
        }
        let is_trusted = self.trusted.iter().any(|directory| real.starts_with(directory));
        if is_trusted || !real.is_dir() {
            return Ok(None);
        }
        let mut waiting = vec![real.clone()];
        while let Some(directory) = waiting.pop() {
            if !self.visited.insert(directory.clone()) {
                continue;
            }
            let entries = match fs::read_dir(&directory) {
                // Git removes empty directories of objects while it packs.
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                entries => entries.map_err(|cause| self.unreadable(&directory, cause))?,
            };
            for entry in entries {
                let entry = entry.map_err(|cause| self.unreadable(&directory, cause))?;
                let (name, Ok(kind)) = (entry.file_name(), entry.file_type()) else { continue };
                if directory == real && unread.iter().any(|it| name == *it) {
                    continue;
                }
                self.has_promisor_pack |= name.as_encoded_bytes().ends_with(b".promisor");
                if kind.is_dir() {
                    waiting.push(entry.path());
                } else if kind.is_symlink() {
                    let link = entry.path();
                    let Some(target) = self.resolve(&link, &link)? else { continue };
                    if !self.contains(&target) {
                        return Err(self.refusal(&link));
                    }
                    waiting.extend(target.is_dir().then_some(target));
                }
            }
        }
        Ok(Some(real))
    }

    fn unreadable(&self, directory: &Path, cause: io::Error) -> Error {
        Error::Unreadable { path: directory.to_owned(), cause }
    }
}

/// Remembers that a check has passed. A failure is not remembered, since it may be repaired.
#[derive(Clone, Debug)]
pub(crate) struct Checked<T>(std::sync::Arc<std::sync::OnceLock<T>>);

impl<T> Default for Checked<T> {
    fn default() -> Self {
        Checked(Default::default())
    }
}

impl<T: Copy> Checked<T> {
    pub fn get_or(&self, check: impl FnOnce() -> Result<T>) -> Result<T> {
        match self.0.get() {
            Some(known) => Ok(*known),
            None => check().map(|found| *self.0.get_or_init(|| found)),
        }
    }
}
