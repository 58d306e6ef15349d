//! Reads a commit's tree and its files straight from git's objects, with no checkout.

use aws_lc_rs::digest;
use parking_lot::Mutex;

use super::{GIT, Git};
use crate::process::{Program, Running};
use crate::{Child, CommitId, Error, RepoPath, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TreeEntry {
    /// Relative to the repository's root.
    pub path: String,
    pub kind: EntryKind,
    /// The blob, or a submodule's commit.
    pub id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    /// A symbolic link, whose blob is its target.
    Link,
    Directory,
    Submodule,
}

impl TreeEntry {
    /// Whether its blob is exactly these bytes. The length of an id says which hash git has used.
    pub fn has_contents(&self, bytes: &[u8]) -> bool {
        let algorithm =
            if self.id.len() == 40 { &digest::SHA1_FOR_LEGACY_USE_ONLY } else { &digest::SHA256 };
        let mut hash = digest::Context::new(algorithm);
        hash.update(format!("blob {}\0", bytes.len()).as_bytes());
        hash.update(bytes);
        hex::encode(hash.finish()) == self.id
    }
}

impl EntryKind {
    pub(super) fn is_blob(self) -> bool {
        matches!(self, EntryKind::File | EntryKind::Link)
    }
}

impl Git {
    /// Every file, link and submodule of a commit below `under`. Sizes are left to
    /// [`Blobs::read`]: listing them opens every object, which costs more than a small update.
    pub fn tree(&self, commit: &CommitId, under: &RepoPath) -> Result<Vec<TreeEntry>> {
        let command = self.command("ls-tree").args(["-z", "-r", commit.as_str(), "--"]);
        entries(command.args((!under.is_root()).then(|| under.as_str())))
    }

    /// What a commit has at a path other than the root.
    pub fn entry(&self, path: &RepoPath, at: &CommitId) -> Result<Option<TreeEntry>> {
        if path.is_root() {
            return Ok(None);
        }
        Ok(entries(self.command("ls-tree").args(["-z", at.as_str(), "--", path.as_str()]))?.pop())
    }

    pub fn blobs(&self) -> Blobs {
        Blobs { git: self.clone(), idle: Mutex::default() }
    }
}

pub(super) fn list(git: &Git, path: &RepoPath, at: &CommitId) -> Result<Option<Vec<Child>>> {
    let inside = (!path.is_root()).then(|| format!("{}/", path.as_str()));
    let found = entries(git.command("ls-tree").args(["-z", at.as_str(), "--"]).args(inside))?;
    let child = |entry: &TreeEntry| {
        let name = path.relative(&entry.path).filter(|name| !name.is_empty())?;
        Some(Child { name: name.to_owned(), is_directory: !entry.kind.is_blob() })
    };
    let children: Vec<_> = found.iter().filter_map(child).collect();
    Ok((path.is_root() || !children.is_empty()).then_some(children))
}

/// Each record is `MODE TYPE ID`, a tab and the path.
fn entries(command: Program) -> Result<Vec<TreeEntry>> {
    let entry = |record: &str| {
        let (head, path) = record.split_once('\t')?;
        let kind = match head.split(' ').next()? {
            "040000" => EntryKind::Directory,
            "120000" => EntryKind::Link,
            "160000" => EntryKind::Submodule,
            _ => EntryKind::File,
        };
        Some(TreeEntry { path: path.to_owned(), kind, id: head.rsplit(' ').next()?.to_owned() })
    };
    let listing = command.text()?;
    let records = listing.split_terminator('\0');
    records.map(|record| entry(record).ok_or_else(|| Error::output(GIT, record))).collect()
}

/// Reads blobs for any number of threads, with one `git cat-file` for each that is reading at once.
pub struct Blobs {
    git: Git,
    idle: Mutex<Vec<Running>>,
}

impl Blobs {
    /// Fails with [`Error::TooLarge`], before reading it, for a blob of more than `limit` bytes.
    pub fn read(&self, id: &str, limit: u64) -> Result<Vec<u8>> {
        let missing = || Error::MissingObject { id: id.to_owned() };
        let id = CommitId::parse(id).ok_or_else(missing)?;
        let idle = self.idle.lock().pop();
        let mut reader = match idle {
            Some(reader) => reader,
            None => self.git.command("cat-file").arg("--batch").with_input().start()?,
        };
        reader.send(&format!("{id}\n"))?;
        // `ID blob SIZE`, or `ID missing`. On any failure the reader is dropped, as it is out of step.
        let header = reader.until(b'\n')?.ok_or_else(missing)?;
        let size = header.split_once(" blob ").and_then(|(_, size)| size.parse().ok());
        let size: u64 = size.ok_or_else(missing)?;
        if size > limit {
            return Err(Error::TooLarge { size, limit });
        }
        let mut bytes = reader.read(size + 1)?;
        if bytes.len() as u64 <= size {
            reader.finish()?;
            return Err(missing());
        }
        bytes.pop();
        self.idle.lock().push(reader);
        Ok(bytes)
    }
}
