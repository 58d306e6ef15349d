//! Finds files by their paths, and says how near two of them are.

use std::cmp::Reverse;

use symtrail_facts::FileId;

use crate::lookup::{Lookup, split_last};

pub fn directory(path: &str) -> &str {
    split_last(path, "/").0
}

pub fn base_name(path: &str) -> &str {
    split_last(path, "/").1
}

/// Follows a relative path, with its `.` and `..`, from a directory.
pub fn join(directory: &str, relative: &str) -> String {
    let mut parts = Vec::new();
    for part in directory.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The directory in which a path has this end.
pub fn root_of<'p>(path: &'p str, end: &str) -> Option<&'p str> {
    let root = path.strip_suffix(end)?;
    if root.is_empty() { Some(root) } else { root.strip_suffix('/') }
}

pub fn is_within(path: &str, directory: &str) -> bool {
    directory.is_empty() || path.strip_prefix(directory).is_some_and(|rest| rest.starts_with('/'))
}

/// Less is nearer: the more directories two paths share, and then the fewer the second adds.
pub fn distance(from: &str, to: &str) -> (Reverse<usize>, usize) {
    let parts = |path| directory(path).split('/').filter(|part| !part.is_empty());
    let shared = parts(from).zip(parts(to)).take_while(|(a, b)| a == b).count();
    (Reverse(shared), parts(to).count() - shared)
}

impl Lookup<'_> {
    pub fn file_at(&self, path: &str) -> Option<FileId> {
        let files = self.program.files_named(base_name(path));
        files.iter().copied().find(|&file| self.program.file(file).path == path)
    }

    /// The other files whose paths have this end, nearest first.
    pub fn files_ending(&self, from: &str, end: &str) -> Vec<FileId> {
        let mut files = self.program.files_named(base_name(end)).to_vec();
        files.retain(|&file| {
            let path = &self.program.file(file).path;
            path != from && root_of(path, end).is_some()
        });
        files.sort_by_cached_key(|&file| distance(from, &self.program.file(file).path));
        files
    }

    /// With no search path to go by, takes the file beside the includer, or else the nearest.
    pub fn included(&self, from: FileId, written: &str) -> Option<FileId> {
        let from = self.path(from);
        // What follows `../` or a variable such as `$dir/` is still enough to find the file.
        let is_plain =
            |part: &&str| !matches!(*part, "" | "." | "..") && !part.contains(['$', ')']);
        let mut end: Vec<_> = written.rsplit('/').take_while(is_plain).collect();
        end.reverse();
        self.file_at(&join(directory(&from), written))
            .or_else(|| self.files_ending(&from, &end.join("/")).first().copied())
    }
}
