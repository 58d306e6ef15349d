//! Finds files by their paths, and says how near two of them are.

use std::cmp::Reverse;

use symtrail_facts::{FileId, split_project};

use crate::lookup::{Lookup, split_last};

pub fn directory(path: &str) -> &str {
    split_last(path, "/").0
}

pub fn base_name(path: &str) -> &str {
    split_last(path, "/").1
}

/// The directory that stands for the dependency which holds a path. Empty for the project's own.
pub fn project_root(path: &str) -> &str {
    if split_project(path).0.is_some() { path.split('/').next().unwrap_or(path) } else { "" }
}

pub fn is_same_project(a: &str, b: &str) -> bool {
    project_root(a) == project_root(b)
}

/// A dependency never refers to the project that asks, so its meaning is the same for all who do.
pub fn can_see(from: &str, to: &str) -> bool {
    project_root(from).is_empty() || !project_root(to).is_empty()
}

/// Follows a relative path, with its `.` and `..`, from a directory. It cannot leave its project.
pub fn join(directory: &str, relative: &str) -> String {
    let mut parts = Vec::new();
    for part in directory.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts
                .last()
                .is_some_and(|last: &&str| *last != ".." && project_root(last).is_empty()) =>
            {
                parts.truncate(parts.len() - 1)
            }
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

/// Less is nearer: the more directories two paths share, and then the fewer the second adds. Any
/// file of the same project is nearer than one of another.
pub fn distance(from: &str, to: &str) -> (Reverse<usize>, usize) {
    let parts = |path| directory(path).split('/').filter(|part| !part.is_empty());
    let shared = parts(from).zip(parts(to)).take_while(|(a, b)| a == b).count();
    (Reverse(shared + usize::from(is_same_project(from, to))), parts(to).count() - shared)
}

impl Lookup<'_> {
    /// 0 for the project of the first path, and then its dependencies in the order of preference.
    pub fn project_rank(&self, from: &str, to: &str) -> usize {
        let project = split_project(to).0.filter(|_| !is_same_project(from, to));
        let position = |name| self.program.dependencies().iter().position(|it| it.name == name);
        project.map_or(0, |name| 1 + position(name).unwrap_or(0))
    }

    pub fn file_at(&self, path: &str) -> Option<FileId> {
        let files = self.program.files_named(base_name(path));
        // They are in order of path, and thousands may be called `mod.rs`.
        let index = files.binary_search_by(|&file| self.file(file).path.as_str().cmp(path));
        Some(files[index.ok()?])
    }

    /// The other files whose paths have this end, nearest first.
    pub fn files_ending(&self, from: &str, end: &str) -> Vec<FileId> {
        let mut files = self.program.files_named(base_name(end)).to_vec();
        files.retain(|&file| {
            let path = &self.program.file(file).path;
            path != from && can_see(from, path) && root_of(path, end).is_some()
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
