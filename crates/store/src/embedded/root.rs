//! `root.json`, which says what is published, and the lock that writers take.

use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Directory;
use crate::{Catalogue, Error, Result};

/// The version of the root, of segments, and of the headers and contents in them.
pub const FORMAT: u32 = 1;

pub const LOCK: &str = "symtrail.lock";
const ROOT: &str = "root.json";
const NEXT_ROOT: &str = "root.json.next";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Root {
    pub format: u32,
    pub identity: String,
    pub next_id: u32,
    pub next_segment: u64,
    pub segments: Vec<SegmentEntry>,
    pub catalogue: Catalogue,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SegmentEntry {
    pub name: String,
    pub size: u64,
    /// CRC-32 of the file.
    pub checksum: u32,
    /// From its first document to its last. Damage to the file cannot make it claim a newer one.
    pub ids: Range<u32>,
}

impl Root {
    pub fn new() -> Root {
        Root {
            format: FORMAT,
            identity: format!("{:016x}", RandomState::new().hash_one(())),
            next_id: 0,
            next_segment: 0,
            segments: Vec::new(),
            catalogue: Catalogue::default(),
        }
    }

    pub fn text(directory: &Path) -> Result<Vec<u8>> {
        let path = directory.join(ROOT);
        let location = || directory.display().to_string();
        fs::read(&path).map_err(|cause| match cause.kind() {
            _ if is_foreign(directory) => Error::Foreign { location: location() },
            io::ErrorKind::NotFound => Error::Missing { location: location() },
            _ => Error::io("read", &path)(cause),
        })
    }

    pub fn parse(directory: &Path, text: &[u8]) -> Result<Root> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let location = directory.display().to_string();
        let unreadable = |cause| match is_foreign(directory) {
            true => Error::Foreign { location: location.clone() },
            false => Error::io("read", &directory.join(ROOT))(io::Error::other(format!(
                "{cause}; restore a backup, or remove the directory and index again"
            ))),
        };
        let found = serde_json::from_slice::<Version>(text).map_err(unreadable)?.format;
        match found > FORMAT {
            true if is_foreign(directory) => Err(Error::Foreign { location }),
            true => Err(Error::Newer { location, found, supported: FORMAT }),
            false => serde_json::from_slice(text).map_err(unreadable),
        }
    }

    pub fn write(&self, directory: &Directory) -> Result<()> {
        let text = serde_json::to_vec_pretty(self).expect("a root is plain data");
        directory.write(NEXT_ROOT, |path| write_synced(path, &text))?;
        // The names of new segments must be durable before the root that needs them.
        directory.write("", sync_directory)?;
        directory.write(ROOT, |path| fs::rename(directory.path.join(NEXT_ROOT), path))?;
        directory.write("", sync_directory)
    }
}

/// Whether something is there that we did not make.
fn is_foreign(directory: &Path) -> bool {
    let holds_something = match fs::read_dir(directory) {
        Ok(entries) => entries.flatten().any(|entry| entry.file_name() != "lost+found"),
        Err(cause) => cause.kind() == io::ErrorKind::NotADirectory,
    };
    // In this order, because another process may be creating the index right now.
    holds_something && !directory.join(LOCK).is_file()
}

/// Waits for other writers, and makes the directory ours if it is missing or empty.
pub fn lock(directory: &Directory, on_wait: &dyn Fn()) -> Result<File> {
    if is_foreign(&directory.path) {
        return Err(Error::Foreign { location: directory.path.display().to_string() });
    }
    directory.write("", |path| fs::create_dir_all(path))?;
    directory.write(LOCK, |path| {
        let file = File::options().create(true).write(true).truncate(false).open(path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                on_wait();
                file.lock()?;
            }
            Err(TryLockError::Error(cause)) => return Err(cause),
        }
        Ok(file)
    })
}

pub fn write_synced(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(bytes)?;
    file.sync_all()
}

fn sync_directory(path: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(path)?.sync_all() } else { Ok(()) }
}
