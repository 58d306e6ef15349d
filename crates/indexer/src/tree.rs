//! What indexing needs of a directory or a commit, and the rules that leave files out of either.

use std::ffi::OsStr;

use symtrail_api::Result;
use symtrail_facts::Name;
use symtrail_snapshot::FileRules;
use symtrail_snapshot::manifest::Stamp;

pub trait Tree: Sync {
    /// In any order.
    fn list(&self, rules: &FileRules) -> Result<Vec<Listed>>;

    /// A file of over `limit` bytes is left out unread. Only what ends the whole run is an error.
    fn read(&self, listed: &Listed, limit: u64) -> Result<Fetched>;

    /// Fails if the tree has gone since it was listed, so that what was read is only a part of it.
    fn check_unmoved(&self) -> Result<()> {
        Ok(())
    }
}

#[derive(Debug, Default)]
pub struct Listed {
    /// That of a directory that is left out ends with `/`.
    pub path: Name,
    /// None if only reading the file can tell.
    pub stamp: Option<Stamp>,
    /// The reason, which reads on from "because".
    pub left_out: Option<String>,
    /// What the tree needs to read it, if its path is not enough.
    pub handle: Option<Box<OsStr>>,
}

impl Listed {
    pub fn left_out(path: impl Into<Name>, reason: String) -> Listed {
        Listed { path: path.into(), left_out: Some(reason), ..Listed::default() }
    }
}

pub enum Fetched {
    /// With the time of its last change, in seconds since 1970.
    File {
        bytes: Vec<u8>,
        modified: i64,
    },
    LeftOut(String),
}

impl Fetched {
    pub fn too_large(size: u64, limit: u64) -> Fetched {
        Fetched::LeftOut(format!("it has {size} bytes, and max_file_size is {limit}"))
    }
}

pub fn stamp_of(parts: &[u8]) -> Stamp {
    *blake3::hash(parts).as_bytes().first_chunk().expect("a hash has 32 bytes")
}

pub fn is_version_control(name: &str) -> bool {
    matches!(name, ".git" | ".hg" | ".svn" | ".bzr" | ".jj" | ".pijul" | ".repo" | "_darcs")
}
