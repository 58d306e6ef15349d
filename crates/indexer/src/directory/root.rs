//! Opens files below a source's root without following a link, and notices if the root is replaced.
//!
//! A tree can change between its listing and the reading of its files. Whoever can write to it must
//! not be able to lead the indexer outside it by then putting a link in a file's or directory's place.

use std::fs::File;
use std::io;
use std::path::Path;

/// The root directory as it was when the update began.
pub struct OpenRoot {
    #[cfg(unix)]
    directory: File,
    #[cfg(not(unix))]
    path: std::path::PathBuf,
}

#[cfg(unix)]
impl OpenRoot {
    pub fn open(path: &Path) -> io::Result<OpenRoot> {
        Ok(OpenRoot { directory: File::open(path)? })
    }

    /// Whether a path still leads to this directory.
    pub fn is_at(&self, path: &Path) -> bool {
        use std::os::unix::fs::MetadataExt;
        let identity = |it: std::fs::Metadata| (it.dev(), it.ino());
        let own = self.directory.metadata().map(identity).ok();
        own.is_some() && own == path.metadata().map(identity).ok()
    }

    pub fn file(&self, relative: &Path) -> io::Result<File> {
        use rustix::fs::{Mode, OFlags, openat};
        let (mut names, mut opened) = (relative.iter().peekable(), None);
        while let Some(name) = names.next() {
            // Opening a pipe would otherwise wait for a writer.
            let kind = if names.peek().is_some() { OFlags::DIRECTORY } else { OFlags::NONBLOCK };
            let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::CLOEXEC | kind;
            let parent = opened.as_ref().unwrap_or(&self.directory);
            opened = Some(File::from(openat(parent, name, flags, Mode::empty())?));
        }
        opened.ok_or_else(|| io::ErrorKind::IsADirectory.into())
    }
}

/// These systems have no `openat`, so the path is checked after the file has been opened.
#[cfg(not(unix))]
impl OpenRoot {
    pub fn open(path: &Path) -> io::Result<OpenRoot> {
        Ok(OpenRoot { path: path.canonicalize()? })
    }

    pub fn is_at(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| real == self.path)
    }

    pub fn file(&self, relative: &Path) -> io::Result<File> {
        let path = self.path.join(relative.iter().collect::<std::path::PathBuf>());
        let file = File::open(&path)?;
        if path.canonicalize()? == path { Ok(file) } else { Err(io::Error::other("it is a link")) }
    }
}
