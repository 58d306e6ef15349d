//! Which file an `#include` names, with no search path to go by.

use std::cmp::Reverse;
use std::sync::Arc;

use symtrail_facts::{FileId, Import, ImportKind, Name, Program};

use crate::enclosing::enclose;
use crate::{CxxResolver, conditions, paths};

/// The headers of C and POSIX. Those of C++ have no extension.
const STANDARD: &str = "assert complex ctype dirent dlfcn elf endian errno fcntl features fenv \
    float getopt inttypes iso646 limits link locale malloc math memory poll pthread regex sched \
    semaphore setjmp signal spawn stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib \
    string strings termios tgmath threads time uchar unistd wchar wctype windows";

/// What a file contributes to the files that include it.
pub struct Node {
    pub path: Name,
    pub includes: Vec<Include>,
    /// Its `using` declarations and directives, and its aliases of namespaces.
    pub usings: Vec<Arc<Import>>,
    /// The derived records whose places lie in it, each with its origin.
    pub derived: Vec<(FileId, FileId)>,
}

pub struct Include {
    /// That the `#if` arms around it are compiled.
    pub odds: f32,
    pub is_standard: bool,
    target: Target,
}

enum Target {
    Beside(FileId),
    /// The choice may depend on the file that is being compiled.
    Among(Arc<[Candidate]>),
}

/// A file whose path ends as an include's does.
pub struct Candidate {
    file: FileId,
    path: Name,
    /// The directory for whose files it would be on the search path.
    owner: Name,
    /// Whether that search path would be a directory called `include`, or else lie in one.
    is_in_include: bool,
    is_published: bool,
    is_bare: bool,
    /// Whether it is `a-generic/b.h`, which stands in for a platform's missing `a/b.h`.
    is_generic: bool,
    usual_among: Option<Name>,
    preference: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Foreign,
    Generic,
    Usual,
    Preferred(usize),
    Own { depth: usize, is_in_include: bool },
}

impl CxxResolver {
    pub(super) fn node(&self, program: &dyn Program, file: FileId) -> Arc<Node> {
        self.nodes.get_or_make(file, || self.new_node(program, file, &program.imports(file)))
    }

    pub(super) fn new_node(
        &self,
        program: &dyn Program,
        file: FileId,
        imports: &[Import],
    ) -> Arc<Node> {
        let path = program.file(file).path.clone();
        let includes = imports.iter().filter_map(|it| self.include(program, &path, it)).collect();
        let own = imports.iter().filter(|it| !matches!(it.kind, ImportKind::Include { .. }));
        let made = self.made_imports(program, file);
        let own = own.map(|it| Import {
            container: enclose(&made, it.span.start, &it.container),
            ..it.clone()
        });
        let usings = own.chain(made.iter().filter(|it| it.kind != ImportKind::Opened).cloned());
        let with_origin = |&record: &FileId| Some((record, program.file(record).derived?.origin));
        let mut derived: Vec<_> = program.derived_in(file).iter().filter_map(with_origin).collect();
        derived.sort_by_cached_key(|&(_, origin)| program.file(origin).path.clone());
        Arc::new(Node { includes, usings: usings.map(Arc::new).collect(), derived, path })
    }

    pub(super) fn include(
        &self,
        program: &dyn Program,
        from: &str,
        import: &Import,
    ) -> Option<Include> {
        let ImportKind::Include { quoted } = import.kind else { return None };
        let written = Name::from(import.path.replace('\\', "/"));
        let beside = quoted.then(|| paths::join(paths::directory(from), &written)).flatten();
        let beside = beside.filter(|path| path != from).and_then(|path| {
            let namesakes = program.files_named(paths::base_name(&path));
            let found = namesakes.binary_search_by(|&it| program.file(it).path.as_str().cmp(&path));
            Some(namesakes[found.ok()?])
        });
        let target = beside.map(Target::Beside).unwrap_or_else(|| {
            let found =
                self.candidates.get_or_make(written.clone(), || candidates(program, &written));
            Target::Among(found)
        });
        let odds = conditions::odds(&import.condition, program.preferences(), &mut |_| None);
        Some(Include { odds, is_standard: !quoted && is_standard(&written), target })
    }
}

fn is_standard(written: &str) -> bool {
    let is_listed = |stem| STANDARD.split(' ').any(|standard| standard == stem);
    !written.contains(['.', '/'])
        || written.starts_with("sys/")
        || written.strip_suffix(".h").is_some_and(is_listed)
}

fn candidates(program: &dyn Program, written: &str) -> Arc<[Candidate]> {
    let parts = written.split('/').filter(|part| !matches!(*part, "" | "." | ".."));
    let tail = parts.collect::<Vec<_>>().join("/");
    let generic = tail.split_once('/').map(|(first, rest)| format!("{first}-generic/{rest}"));
    let candidate = |&file: &FileId| {
        let path = program.file(file).path.clone();
        let before = |tail: &str| match path.strip_suffix(tail)? {
            "" => Some(""),
            before => before.strip_suffix('/'),
        };
        let exact = before(&tail);
        let searched = exact.or_else(|| before(generic.as_ref()?))?;
        let publisher = paths::publisher(&path).filter(|it| it.len() < searched.len());
        Some(Candidate {
            file,
            owner: publisher.unwrap_or(searched).into(),
            is_in_include: paths::base_name(searched) == "include",
            is_published: publisher.is_some(),
            is_bare: !tail.contains('/'),
            is_generic: exact.is_none(),
            usual_among: paths::usual_among(&path).map(Name::from),
            preference: paths::preference(program.preferences(), &path),
            path: path.clone(),
        })
    };
    program.files_named(paths::base_name(&tail)).iter().filter_map(candidate).collect()
}

impl Include {
    /// The file that `from` includes here while `root` is compiled, and whether that is sure.
    pub fn choose(&self, from: &str, root: &str) -> Option<(FileId, bool)> {
        let candidates = match &self.target {
            Target::Beside(file) => return Some((*file, true)),
            Target::Among(candidates) => candidates,
        };
        if let ([only], false) = (&candidates[..], self.is_standard) {
            return Some((only.file, true));
        }
        let (mut best, mut second) = (None, None);
        for candidate in candidates.iter().filter(|candidate| candidate.path != from) {
            let standing = candidate.standing(from, root);
            // A tree that holds a standard library is not built with it.
            let is_offered = matches!(standing, Standing::Own { is_in_include: true, .. });
            if self.is_standard && !is_offered && candidate.preference == 0 {
                continue;
            }
            let shared = paths::shared_depth(root, &candidate.path);
            let rank = (standing, candidate.is_published, shared, Reverse(candidate.path.len()));
            let loser = match best {
                Some((best, _)) if rank <= best => Some(rank),
                _ => best.replace((rank, candidate)).map(|(rank, _)| rank),
            };
            second = second.max(loser.map(|rank| rank.0));
        }
        let ((standing, _, shared, _), best) = best?;
        if standing == Standing::Foreign && best.is_bare && shared == 0 && second.is_some() {
            return None;
        }
        let is_clear = |second| standing > Standing::Usual && standing > second;
        Some((best.file, second.is_none_or(is_clear)))
    }
}

impl Candidate {
    fn standing(&self, from: &str, root: &str) -> Standing {
        let is_ours = |among: &str| !paths::is_in_other_variant(root, &self.path, among);
        let is_own = paths::is_under(root, &self.owner) || paths::is_under(from, &self.owner);
        match () {
            _ if self.is_generic && is_own => Standing::Generic,
            _ if self.is_generic => Standing::Foreign,
            _ if is_own => {
                Standing::Own { depth: self.owner.len(), is_in_include: self.is_in_include }
            }
            _ if self.preference > 0 => Standing::Preferred(self.preference),
            _ if self.is_published && self.usual_among.as_deref().is_some_and(is_ours) => {
                Standing::Usual
            }
            _ => Standing::Foreign,
        }
    }
}
