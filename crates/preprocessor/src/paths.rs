//! What a path says about a file: whose it is, and how near it is to another.

use std::cmp::Reverse;

use symtrail_facts::Preferences;

/// With no settings, rivals are ranked as for 64-bit x86 Linux, the most common build.
const USUAL_PLATFORM: [&str; 6] = ["x86", "x86_64", "x86-64", "amd64", "unix", "posix"];

pub fn directory(path: &str) -> &str {
    &path[..last_slash(path).unwrap_or(0)]
}

pub fn base_name(path: &str) -> &str {
    &path[last_slash(path).map_or(0, |at| at + 1)..]
}

/// The last component is short, so a plain loop is quicker than `rfind`.
fn last_slash(path: &str) -> Option<usize> {
    path.bytes().rposition(|byte| byte == b'/')
}

pub fn stem(path: &str) -> &str {
    let name = base_name(path);
    &name[..name.bytes().rposition(|byte| byte == b'.').unwrap_or(name.len())]
}

/// Whether a file is compiled by itself, so that what it declares is its own.
pub fn is_source(path: &str) -> bool {
    let sources = ["c", "cc", "cpp", "cxx", "c++", "cu", "hip", "m", "mm"];
    let extension = base_name(path).rsplit_once('.').map_or("", |(_, extension)| extension);
    sources.iter().any(|source| source.eq_ignore_ascii_case(extension))
}

pub fn is_under(path: &str, directory: &str) -> bool {
    directory.is_empty() || path.strip_prefix(directory).is_some_and(|rest| rest.starts_with('/'))
}

/// How many leading directories two paths share.
pub fn shared_depth(first: &str, second: &str) -> usize {
    let shared = first.bytes().zip(second.bytes()).take_while(|(first, second)| first == second);
    shared.filter(|&(byte, _)| byte == b'/').count()
}

/// The directory whose `include` directory holds a path.
pub fn publisher(path: &str) -> Option<&str> {
    let mut start = 0_usize;
    for part in directories(path) {
        if part == b"include" {
            return Some(&path[..start.saturating_sub(1)]);
        }
        start += part.len() + 1;
    }
    None
}

/// A relative path as seen from a directory, unless it leaves the tree.
pub fn join(directory: &str, relative: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in directory.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// Higher for a better one of the site's preferred directories, and 0 outside them.
pub fn preference(preferences: &Preferences, path: &str) -> usize {
    let mut directories = preferences.paths.iter();
    let found = directories.position(|directory| is_under(path, directory.trim_matches('/')));
    found.map_or(0, |index| preferences.paths.len() - index)
}

/// The directory that holds the variants, if a path lies in the usual platform's: `arch`.
pub fn usual_among(path: &str) -> Option<&str> {
    let mut start = 0_usize;
    for part in directories(path) {
        if USUAL_PLATFORM.iter().any(|usual| usual.as_bytes().eq_ignore_ascii_case(part)) {
            return Some(&path[..start.saturating_sub(1)]);
        }
        start += part.len() + 1;
    }
    None
}

/// Whether `from` lies in another of the variants in a directory than `path` does.
pub fn is_in_other_variant(from: &str, path: &str, variants: &str) -> bool {
    let depth = variants.split('/').filter(|part| !part.is_empty()).count();
    depth > 0 && is_under(directory(from), variants) && shared_depth(from, path) == depth
}

/// Whether a path lies among tests, tools or examples, which the main program is not built from.
pub fn is_auxiliary(preferences: &Preferences, path: &str) -> bool {
    let words = ["test", "tests", "testing", "unittests", "tools", "examples", "samples"];
    let more = &preferences.conventions.auxiliary_directories;
    directories(path).any(|part| {
        words.iter().any(|it| it.as_bytes() == part) || more.iter().any(|it| it.as_bytes() == part)
    })
}

pub fn is_header(path: &str) -> bool {
    base_name(path).rsplit_once('.').is_none_or(|(_, extension)| extension.starts_with(['h', 'H']))
}

/// Orders the files that might hold what a file means. The greatest is the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Affinity {
    is_relevant: bool,
    is_neighbour: bool,
    preference: usize,
    shared_depth: usize,
    is_offered: bool,
    is_usual: bool,
    depth: Reverse<usize>,
}

pub fn affinity(preferences: &Preferences, from: &str, path: &str) -> Affinity {
    affinity_to(preferences, from)(path)
}

/// Returns [`affinity`] for one file, which spares looking at that again for each of many paths.
pub fn affinity_to<'a>(preferences: &'a Preferences, from: &'a str) -> impl Fn(&str) -> Affinity {
    let suffixes = &preferences.conventions.rare_file_suffixes;
    let is_rare = |path: &str| suffixes.iter().any(|it| stem(path).ends_with(it));
    let (takes_auxiliary, takes_rare) = (is_auxiliary(preferences, from), is_rare(from));
    move |path| {
        let shared_depth = shared_depth(from, path);
        Affinity {
            is_relevant: (takes_auxiliary || !is_auxiliary(preferences, path))
                && (takes_rare || !is_rare(path)),
            is_neighbour: shared_depth >= 2,
            preference: preference(preferences, path),
            shared_depth,
            is_offered: publisher(path).is_some_and(|publisher| is_under(from, publisher)),
            is_usual: usual_among(path).is_some_and(|it| !is_in_other_variant(from, path, it)),
            depth: Reverse(path.bytes().filter(|&byte| byte == b'/').count()),
        }
    }
}

/// The directories of a path. They are short, so a plain loop is quicker than `str::split`.
fn directories(path: &str) -> impl Iterator<Item = &[u8]> {
    directory(path).as_bytes().split(|&byte| byte == b'/')
}
