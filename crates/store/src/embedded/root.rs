//! `root.json`, which says what is published.
//!
//! It ends with a member `checksum`: the CRC-32, in eight hex digits, of all the text before the
//! comma that leads to it. A root of format 1 has none. Such a root is read as it is, and the first
//! writer replaces it in one rename by a root of this format that names the same segments.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Directory;
use super::locks::LOCK;
use crate::{Error, Result, StoredProjects};

/// The version of the root, of segments, and of the headers and contents in them.
pub const FORMAT: u32 = 2;

const ROOT: &str = "root.json";
const NEXT_ROOT: &str = "root.json.next";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Root {
    pub format: u32,
    pub identity: String,
    /// It is above the id of every document that has been published.
    pub next_id: u32,
    /// It rises with each root, and makes the names of new files unique.
    #[serde(alias = "next_segment")]
    pub generation: u64,
    /// About how many bytes of documents projects have let go of since a sweep last looked.
    #[serde(default)]
    pub released_bytes: u64,
    pub segments: Vec<SegmentEntry>,
    pub catalogue: StoredProjects,
    #[serde(default, skip_serializing)]
    checksum: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SegmentEntry {
    pub name: String,
    pub size: u64,
    /// Only a segment of format 1 has this CRC-32 of the whole file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checksum: Option<u32>,
    /// The value from which the checksums of its blocks start.
    #[serde(default)]
    pub seed: u32,
    /// From its first document to its last.
    pub ids: Range<u32>,
}

pub fn random() -> u64 {
    RandomState::new().hash_one(())
}

/// Returns the end of a root whose text so far is `body`.
fn ending(body: &[u8]) -> String {
    format!(",\n  \"checksum\": \"{:08x}\"\n}}\n", crc32fast::hash(body))
}

/// Makes the error for a root, or a table of projects, that cannot be used.
pub fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    let remedy = "restore a backup, or remove the directory and index again";
    Error::io("read", path)(io::Error::other(format!("it is damaged ({cause}); {remedy}")))
}

impl Root {
    pub fn new() -> Root {
        Root {
            format: FORMAT,
            identity: format!("{:016x}", random()),
            next_id: 0,
            generation: 0,
            released_bytes: 0,
            segments: Vec::new(),
            catalogue: StoredProjects::default(),
            checksum: None,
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
        let (body, end) = text.split_at(text.len().saturating_sub(ending(b"").len()));
        let cause = match serde_json::from_slice::<Root>(text) {
            Ok(root) if root.format == FORMAT && end == ending(body).as_bytes() => return Ok(root),
            Ok(root) if root.format == 1 && root.checksum.is_none() => return Ok(root.repaired()),
            Ok(_) => "it does not match its checksum".to_owned(),
            Err(cause) => cause.to_string(),
        };
        let location = directory.display().to_string();
        Err(match serde_json::from_slice(text) {
            _ if is_foreign(directory) => Error::Foreign { location },
            Ok(Version { format: found }) if found > FORMAT => {
                Error::Newer { location, found, supported: FORMAT }
            }
            _ => unreadable(&directory.join(ROOT), cause),
        })
    }

    /// Nothing guards the counters of format 1, so they are raised above all that is in use.
    fn repaired(mut self) -> Root {
        let ends = self.segments.iter().map(|segment| segment.ids.end);
        self.next_id = ends.fold(self.next_id, u32::max);
        self
    }

    /// Publishes it as the next generation. The caller must hold the lock of the root.
    pub fn write(mut self, directory: &Directory) -> Result<()> {
        (self.format, self.generation) = (FORMAT, self.generation + 1);
        let mut text = serde_json::to_vec_pretty(&self).expect("a root is plain data");
        text.truncate(text.len() - "\n}".len());
        text.extend(ending(&text).as_bytes());
        directory.write(NEXT_ROOT, |path| write_synced(path, &text))?;
        // The names of new segments must be durable before the root that needs them.
        directory.write("", sync_directory)?;
        directory.write(ROOT, |path| fs::rename(directory.path.join(NEXT_ROOT), path))?;
        directory.write("", sync_directory)
    }
}

/// Whether something is there that we did not make.
pub fn is_foreign(directory: &Path) -> bool {
    let holds_something = match fs::read_dir(directory) {
        Ok(entries) => entries.flatten().any(|entry| entry.file_name() != "lost+found"),
        Err(cause) => cause.kind() == io::ErrorKind::NotADirectory,
    };
    // In this order, because another process may be creating the index right now.
    holds_something && !directory.join(LOCK).is_file()
}

pub fn write_synced(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(bytes)?;
    file.sync_all()
}

fn sync_directory(path: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(path)?.sync_all() } else { Ok(()) }
}
