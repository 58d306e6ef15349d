//! The file locks that let writers of different projects work side by side.
//!
//! `symtrail.lock` is held only while the root is replaced or ids are handed out. `OWNER.writer` is
//! held for as long as one project is written, or a sweep runs. The system frees both kinds when a
//! process dies.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use super::Directory;
use super::root::is_foreign;
use crate::{Error, Result};

/// Its presence also marks the directory as ours.
pub const LOCK: &str = "symtrail.lock";

pub const WRITER_EXTENSION: &str = "writer";

fn open(path: &Path) -> io::Result<File> {
    File::options().create(true).read(true).write(true).truncate(false).open(path)
}

/// The lock on the root. Its file holds the next id that no running writer has reserved, and that
/// number's complement as a check. It need not survive a crash, since the root covers what is published.
pub struct RootLock(File);

impl RootLock {
    /// Makes the directory ours if it is missing or empty. A release that writes format 1 holds
    /// this lock for its whole run, so `on_wait` is told if it is taken.
    pub fn create(directory: &Directory, on_wait: &dyn Fn()) -> Result<RootLock> {
        if is_foreign(&directory.path) {
            return Err(Error::Foreign { location: directory.path.display().to_string() });
        }
        directory.write("", |path| fs::create_dir_all(path))?;
        directory.write(LOCK, |path| {
            let file = open(path)?;
            if file.try_lock().is_err() {
                on_wait();
                file.lock()?;
            }
            Ok(RootLock(file))
        })
    }

    pub fn take(directory: &Directory) -> Result<RootLock> {
        directory.write(LOCK, |path| {
            let file = open(path)?;
            file.lock().map(|()| RootLock(file))
        })
    }

    /// Returns zero if the file holds no valid number.
    pub fn next_id(&mut self) -> u32 {
        let mut bytes = [0; 8];
        let is_read = self.0.rewind().and_then(|()| self.0.read_exact(&mut bytes)).is_ok();
        let (next, complement) = super::segment::pair(&bytes);
        if is_read && next == !complement { next } else { 0 }
    }

    pub fn set_next_id(&mut self, directory: &Directory, next: u32) -> Result<()> {
        let bytes = [next, !next].map(u32::to_le_bytes);
        directory
            .write(LOCK, |_| self.0.rewind().and_then(|()| self.0.write_all(bytes.as_flattened())))
    }
}

/// The right to write the segments whose names carry one owner.
pub struct OwnerLock {
    pub owner: String,
    path: PathBuf,
    _file: File,
}

impl OwnerLock {
    /// Project names can be long and hold any character, so their owner is a hash. Two projects
    /// with the same hash merely take turns.
    pub fn owner_of(project: &str) -> String {
        format!("{:08x}", crc32fast::hash(project.as_bytes()))
    }

    /// Calls `should_wait` if another holds the lock, and returns `None` if that says no.
    pub fn take(
        directory: &Directory,
        owner: &str,
        should_wait: &dyn Fn() -> bool,
    ) -> Result<Option<OwnerLock>> {
        let mut is_waiting = false;
        directory.write(&format!("{owner}.{WRITER_EXTENSION}"), |path| {
            loop {
                let file = open(path)?;
                match file.try_lock() {
                    Ok(()) => {}
                    Err(TryLockError::WouldBlock) if is_waiting || should_wait() => {
                        is_waiting = true;
                        file.lock()?;
                    }
                    Err(TryLockError::WouldBlock) => return Ok(None),
                    Err(TryLockError::Error(cause)) => return Err(cause),
                }
                // The last holder removes the file, and a lock on a removed file excludes nobody.
                if is_linked(&file)? {
                    let (owner, path) = (owner.to_owned(), path.to_owned());
                    return Ok(Some(OwnerLock { owner, path, _file: file }));
                }
            }
        })
    }
}

#[cfg(unix)]
fn is_linked(file: &File) -> io::Result<bool> {
    Ok(std::os::unix::fs::MetadataExt::nlink(&file.metadata()?) > 0)
}

#[cfg(not(unix))]
fn is_linked(_: &File) -> io::Result<bool> {
    Ok(true)
}

impl Drop for OwnerLock {
    fn drop(&mut self) {
        // Elsewhere a waiter cannot tell that its file is gone, so the empty file stays.
        if cfg!(unix) {
            fs::remove_file(&self.path).ok();
        }
    }
}
