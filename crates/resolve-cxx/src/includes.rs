//! What each file contributes to the files that include it.

use std::sync::Arc;

use symtrail_facts::{FileId, Import, ImportKind, Name, Program};
use symtrail_preprocessor::includes::{Candidates, Target, top_directory_bit};

use crate::enclosing::enclose;
use crate::{CxxResolver, conditions};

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
    /// See [`Target::top_directories`]. A view asks for thousands of choices, and most are this one.
    top_directories: u64,
    usual_choice: Option<(FileId, bool)>,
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
        let candidates = |written: &str| {
            let find = || Arc::new(Candidates::of(program, written));
            self.candidates.get_or_make(written.into(), find)
        };
        let target = Target::new(program, from, &import.path, quoted, candidates);
        let odds = conditions::odds(&import.condition, program.preferences(), &mut |_| None);
        Some(Include {
            odds,
            is_standard: target.is_standard,
            top_directories: target.top_directories(),
            usual_choice: target.choose(from, ""),
            target,
        })
    }
}

impl Include {
    /// The file that `from` includes here while `root` is compiled, and whether that is sure.
    pub fn choose(&self, from: &str, root: &str) -> Option<(FileId, bool)> {
        self.choose_for(from, root, top_directory_bit(root))
    }

    /// The same, given the root's [`top_directory_bit`].
    pub fn choose_for(&self, from: &str, root: &str, root_bit: u64) -> Option<(FileId, bool)> {
        match self.top_directories & root_bit {
            0 => self.usual_choice,
            _ => self.target.choose(from, root),
        }
    }
}
