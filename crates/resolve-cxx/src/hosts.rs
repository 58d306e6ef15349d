//! What a header sees when it relies on the files that include it, as many do.

use symtrail_facts::{FileId, Program};

use crate::guesses::nearest;
use crate::{CxxResolver, paths};

/// How many of a file's includers are looked at, and how many headers may lie on the way up.
const MAX_INCLUDERS: usize = 16;
const MAX_LEVELS: usize = 4;

impl CxxResolver {
    /// A source file nearby that includes a file, directly or not.
    pub(super) fn host(&self, program: &dyn Program, file: FileId) -> Option<FileId> {
        let is_source = |file| paths::is_source(&program.file(file).path);
        let mut host = self.includer(program, file)?;
        for _ in 0..MAX_LEVELS {
            let Some(next) = (!is_source(host)).then(|| self.includer(program, host)).flatten()
            else {
                break;
            };
            host = next;
        }
        Some(host)
    }

    fn includer(&self, program: &dyn Program, file: FileId) -> Option<FileId> {
        self.includers.get_or_make(file, || {
            let path = &program.file(file).path;
            let leads_here = |&from: &FileId| {
                let node = self.node(program, from);
                let mut included =
                    node.includes.iter().filter_map(|it| it.choose(&node.path, &node.path));
                from != file && included.any(|(it, _)| it == file)
            };
            let near = nearest(program, &program.importers(paths::base_name(path)), path);
            let includers = near.into_iter().take(MAX_INCLUDERS).filter(leads_here);
            includers.min_by_key(|&it| !paths::is_source(&program.file(it).path))
        })
    }
}
