//! Finds the file that an `#include` names, with no search path to go by.
//!
//! Invariant: the answer depends only on the files that have the written base name.

use std::cmp::Reverse;
use std::sync::Arc;

use symtrail_facts::{FileId, Name, Program, split_project};

use crate::paths;
use crate::search_path::{self, SearchRoot};

/// One `#include`, with the files that it could name.
pub struct Target {
    pub is_standard: bool,
    quoted: bool,
    files: Files,
}

enum Files {
    Beside(FileId),
    /// The choice may depend on the file that is being compiled.
    Among(Arc<Candidates>),
}

/// The files whose paths end as an include's does, whichever file holds the include.
pub struct Candidates {
    own: Vec<Candidate>,
    /// Those in the projects that this one uses, best first.
    used: Vec<UsedCandidate>,
    top_directories: u64,
}

struct Candidate {
    file: FileId,
    path: Name,
    /// The directory for whose files it would be on the search path.
    owner: Name,
    /// Whether that search path would be a directory called `include`.
    is_in_include: bool,
    /// Whether it lies anywhere below a directory called `include`.
    is_published: bool,
    is_bare: bool,
    /// Whether it only stands in for a header that a platform lacks.
    is_fallback: bool,
    is_auxiliary: bool,
    /// The directory of all platforms, if it lies in that of the usual one.
    usual_among: Option<Name>,
    preference: usize,
}

struct UsedCandidate {
    file: FileId,
    path: Name,
    /// None if only its own project can include it so.
    root: Option<SearchRoot>,
}

/// How close a candidate is to the file that is being compiled. Later ones are closer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Closeness {
    Unrelated,
    Fallback,
    UsualPlatform,
    Preferred(usize),
    Own { depth: usize, is_in_include: bool },
}

impl Target {
    /// `candidates` is [`Candidates::of`], behind any cache that the caller has.
    pub fn new(
        program: &dyn Program,
        from: &str,
        written: &str,
        quoted: bool,
        candidates: impl FnOnce(&str) -> Arc<Candidates>,
    ) -> Target {
        let written = written.replace('\\', "/");
        let beside = quoted.then(|| paths::join(paths::directory(from), &written)).flatten();
        let beside = beside.filter(|path| path != from).and_then(|path| {
            let namesakes = program.files_named(paths::base_name(&path));
            let found = namesakes.binary_search_by(|&it| program.file(it).path.as_str().cmp(&path));
            Some(namesakes[found.ok()?])
        });
        Target {
            is_standard: !quoted && search_path::is_standard(&written),
            quoted,
            files: beside.map_or_else(|| Files::Among(candidates(&written)), Files::Beside),
        }
    }

    /// The file that `from` includes here while `root` is compiled, and whether that is sure.
    pub fn choose(&self, from: &str, root: &str) -> Option<(FileId, bool)> {
        let candidates = match &self.files {
            Files::Beside(file) => return Some((*file, true)),
            Files::Among(candidates) => candidates,
        };
        // A dependency is never built against the project that uses it.
        if let (Some(project), _) = split_project(from) {
            return candidates.choose_within(project, from);
        }
        let used = candidates.used.first().filter(|it| it.root.is_some());
        let is_installed = used.is_some_and(|it| it.root >= Some(SearchRoot::SystemCxx));
        match self.choose_own(candidates, from, root) {
            // Angle brackets name the installed header, not a namesake in a corner of the tree.
            Some((own, Closeness::Unrelated, _))
                if is_installed && !self.quoted && !own.is_published =>
            {
                candidates.best_used(|_| true)
            }
            Some((own, _, is_sure)) => Some((own.file, is_sure)),
            None => candidates.best_used(|it| it.root.is_some()),
        }
    }

    /// Returns the union of [`top_directory_bit`] for the files that it could name. All roots whose
    /// bits are not among these get the choice that a root outside every directory gets.
    pub fn top_directories(&self) -> u64 {
        match &self.files {
            Files::Beside(_) => 0,
            Files::Among(only) if only.len() == 1 && !self.is_standard => 0,
            Files::Among(all) => all.top_directories,
        }
    }

    fn choose_own<'a>(
        &self,
        candidates: &'a Candidates,
        from: &str,
        root: &str,
    ) -> Option<(&'a Candidate, Closeness, bool)> {
        let closeness = |it: &Candidate| it.closeness(from, root);
        if let ([only], false) = (&candidates.own[..], self.is_standard) {
            return Some((only, closeness(only), true));
        }
        let (mut best, mut second) = (None, None);
        for candidate in candidates.own.iter().filter(|candidate| candidate.path != from) {
            let closeness = closeness(candidate);
            // A tree that holds a standard library is not built with it.
            let is_offered = matches!(closeness, Closeness::Own { is_in_include: true, .. });
            if self.is_standard && !is_offered && candidate.preference == 0 {
                continue;
            }
            let shared = paths::shared_depth(root, &candidate.path);
            let rank = (closeness, candidate.is_published, shared, Reverse(candidate.path.len()));
            let loser = match best {
                Some((best, _)) if rank <= best => Some(rank),
                _ => best.replace((rank, candidate)).map(|(rank, _)| rank),
            };
            second = second.max(loser.map(|rank| rank.0));
        }
        let ((closeness, _, shared, _), best) = best?;
        if closeness == Closeness::Unrelated && best.is_bare && shared == 0 && second.is_some() {
            return None;
        }
        let is_clear = |second| closeness > Closeness::UsualPlatform && closeness > second;
        Some((best, closeness, second.is_none_or(is_clear)))
    }
}

impl Candidates {
    pub fn of(program: &dyn Program, written: &str) -> Candidates {
        let parts = written.split('/').filter(|part| !matches!(*part, "" | "." | ".."));
        let tail = parts.collect::<Vec<_>>().join("/");
        let (mut own, mut used) = (Vec::new(), Vec::new());
        for &file in program.files_named(paths::base_name(&tail)).iter() {
            let source = program.file(file);
            let Some(project) = source.project() else {
                own.extend(Candidate::new(program, file, &source.path, &tail));
                continue;
            };
            let mut dependencies = program.dependencies().iter().enumerate();
            let Some((order, it)) = dependencies.find(|(_, it)| it.name == project) else {
                continue;
            };
            let root = search_path::root_of(&tail, project, source.own_path(), it.is_library);
            let root =
                root.filter(|it| *it > SearchRoot::Sources || !search_path::needs_system(&tail));
            if root.is_some() || directory_before(&source.path, &tail).is_some() {
                // The system's headers come last on a search path, unless only they will do.
                let is_late =
                    root >= Some(SearchRoot::SystemCxx) && !search_path::needs_system(&tail);
                let rank = (root.is_none(), is_late, Reverse(root), order, source.path.len());
                used.push((rank, UsedCandidate { file, path: source.path.clone(), root }));
            }
        }
        used.sort_by_key(|(rank, _)| *rank);
        let used = used.into_iter().map(|(_, candidate)| candidate).collect();
        let top_directories = own.iter().fold(0, |all, it| all | top_directory_bit(&it.path));
        Candidates { own, used, top_directories }
    }

    pub fn len(&self) -> usize {
        self.own.len() + self.used.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// It is sure unless its own project offers another file in the same way.
    fn best_used(&self, admits: impl Fn(&UsedCandidate) -> bool) -> Option<(FileId, bool)> {
        let mut admitted = self.used.iter().filter(|it| admits(it));
        let best = admitted.next()?;
        let is_rival = |it: &UsedCandidate| {
            it.root == best.root && split_project(&it.path).0 == split_project(&best.path).0
        };
        Some((best.file, !admitted.any(is_rival)))
    }

    /// For an include in a dependency: its own offered headers, then the others', then its own rest.
    fn choose_within(&self, project: &str, from: &str) -> Option<(FileId, bool)> {
        let is_own = |it: &UsedCandidate| split_project(&it.path).0 == Some(project);
        let is_offered = |it: &UsedCandidate| it.root.is_some() && it.path != from;
        let is_wrapper = |it: &UsedCandidate| it.root == Some(SearchRoot::SystemCxx);
        self.best_used(|it| is_own(it) && is_offered(it) && !is_wrapper(it))
            .or_else(|| self.best_used(is_offered))
            .or_else(|| {
                let private = |it: &UsedCandidate| is_own(it) && it.path != from;
                let is_standard =
                    search_path::is_standard(paths::base_name(&self.used.first()?.path));
                self.best_used(private).filter(|_| !is_standard)
            })
    }
}

/// Returns one bit, which is the same for all paths in one directory at the top of the tree.
pub fn top_directory_bit(path: &str) -> u64 {
    let top = path.bytes().take_while(|&byte| byte != b'/');
    1 << (top.fold(0_u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into())) % 61)
}

/// The directory in which a path ends with a tail, without its final slash.
fn directory_before<'a>(path: &'a str, tail: &str) -> Option<&'a str> {
    match path.strip_suffix(tail)? {
        "" => Some(""),
        before => before.strip_suffix('/'),
    }
}

impl Candidate {
    fn new(program: &dyn Program, file: FileId, path: &Name, tail: &str) -> Option<Candidate> {
        let preferences = program.preferences();
        let exact = directory_before(path, tail);
        let searched = exact.or_else(|| {
            let (first, rest) = tail.split_once('/')?;
            let mut suffixes = preferences.conventions.fallback_directory_suffixes.iter();
            suffixes.find_map(|it| directory_before(path, &format!("{first}{it}/{rest}")))
        })?;
        let publisher = paths::publisher(path).filter(|it| it.len() < searched.len());
        let usual_among = paths::usual_among(path);
        Some(Candidate {
            file,
            owner: publisher.unwrap_or(searched).into(),
            is_in_include: paths::base_name(searched) == "include",
            is_published: publisher.is_some(),
            is_bare: !tail.contains('/'),
            is_fallback: exact.is_none(),
            is_auxiliary: paths::is_auxiliary(preferences, path),
            usual_among: usual_among.map(Name::from),
            preference: paths::preference(preferences, path),
            path: path.clone(),
        })
    }

    fn closeness(&self, from: &str, root: &str) -> Closeness {
        let is_ours = |among: &str| !paths::is_in_other_variant(root, &self.path, among);
        let is_own = paths::is_under(root, &self.owner) || paths::is_under(from, &self.owner);
        // A copy among the tools serves the tools alone, even if it is for the usual platform.
        let is_in_reach = !self.is_auxiliary || paths::shared_depth(root, &self.path) > 0;
        match () {
            _ if self.is_fallback && is_own => Closeness::Fallback,
            _ if self.is_fallback => Closeness::Unrelated,
            _ if is_own => {
                Closeness::Own { depth: self.owner.len(), is_in_include: self.is_in_include }
            }
            _ if self.preference > 0 => Closeness::Preferred(self.preference),
            _ if self.is_published
                && is_in_reach
                && self.usual_among.as_deref().is_some_and(is_ours) =>
            {
                Closeness::UsualPlatform
            }
            _ => Closeness::Unrelated,
        }
    }
}
