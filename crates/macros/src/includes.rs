//! Finds included files with no include path to go by.

use std::cmp::Reverse;

use symtrail_facts::{FileId, Program};

pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// With its final slash.
pub fn directory(path: &str) -> &str {
    &path[..path.len() - base_name(path).len()]
}

/// The directory that a header under `include/` serves: the one that holds that `include/`.
pub fn domain(path: &str) -> Option<&str> {
    let starts = path.match_indices("include/").map(|(start, _)| &path[..start]);
    starts.into_iter().find(|before| before.is_empty() || before.ends_with('/'))
}

/// How many directories two paths share.
pub fn shared(first: &str, second: &str) -> usize {
    let pairs = directory(first).split_inclusive('/').zip(second.split_inclusive('/'));
    pairs.take_while(|(first, second)| first == second).count()
}

/// The rank of a path among those that the site prefers.
pub fn preference(program: &dyn Program, path: &str) -> Option<usize> {
    program.preferences().paths.iter().position(|preferred| {
        let rest = path.strip_prefix(preferred.trim_end_matches('/'));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    })
}

fn beside(from: &str, written: &str) -> String {
    let mut parts: Vec<_> = directory(from).split_terminator('/').collect();
    for part in written.split('/') {
        match part {
            ".." => drop(parts.pop()),
            "." | "" => {}
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The answer depends only on the files that have the written base name.
pub fn resolve(program: &dyn Program, from: &str, written: &str, quoted: bool) -> Option<FileId> {
    let end = written.rsplit("./").next().unwrap_or(written);
    let neighbour = quoted.then(|| beside(from, written));
    let namesakes = program.files_named(base_name(end));
    let ranked = namesakes.iter().filter_map(|&file| {
        let path = &program.file(file).path;
        let root = path.strip_suffix(end).filter(|root| root.is_empty() || root.ends_with('/'))?;
        let served = domain(path).filter(|served| from.starts_with(served));
        let rank = (
            neighbour.as_deref() != Some(path),
            preference(program, path).unwrap_or(usize::MAX),
            Reverse(served.map(str::len)),
            Reverse(shared(from, root)),
            root.len(),
        );
        Some((file, rank))
    });
    ranked.min_by_key(|(_, rank)| *rank).map(|(file, _)| file)
}

pub fn is_header(path: &str) -> bool {
    base_name(path).rsplit_once('.').is_none_or(|(_, extension)| extension.starts_with(['h', 'H']))
}
