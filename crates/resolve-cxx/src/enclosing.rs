//! The namespaces that macros open, which a file's own analysis cannot know of.

use std::sync::Arc;

use roaring::{MultiOps, RoaringBitmap};
use symtrail_facts::{Declaration, FileId, Flags, Import, ImportKind, Kind, Name, Program};

use crate::{CxxResolver, paths};

/// Returns the namespaces that macros have opened around an offset, outermost first.
pub fn opened_at(imports: &[Import], offset: u32) -> impl Iterator<Item = &Import> {
    imports.iter().filter(move |it| it.kind == ImportKind::Opened && it.span.contains(offset))
}

/// A container as the parser has read it at an offset, with the namespaces that are open there.
pub fn enclose(imports: &[Import], offset: u32, container: &str) -> Name {
    opened_at(imports, offset).fold(container.into(), |inner, opened| opened.enclose(&inner))
}

/// Whether each file that includes a header also includes one of its includers, directly or not.
/// Its own include of the header then adds nothing, since the header has a guard.
fn is_always_included_by(program: &dyn Program, header: FileId, includer: FileId) -> bool {
    const MAX_LEVELS: usize = 3;
    let importers = |file| program.importers(paths::base_name(&program.file(file).path));
    let mut others = importers(header);
    let mut level = RoaringBitmap::from([includer.0]);
    for _ in 0..MAX_LEVELS {
        if others.is_subset(&level) {
            return true;
        }
        others -= &level;
        let headers =
            level.iter().map(FileId).filter(|&it| !paths::is_source(&program.file(it).path));
        level = headers.map(importers).union();
    }
    others.is_subset(&level)
}

impl CxxResolver {
    /// The namespaces that the macros in a file open, and the usings that they make.
    pub(super) fn made_imports(&self, program: &dyn Program, file: FileId) -> Arc<[Import]> {
        self.made_imports.get_or_make(file, || {
            let (mut around, mut own, mut includers) = (Vec::new(), Vec::new(), Vec::new());
            for &record in program.derived_in(file).iter() {
                let origin = program.file(record).derived.map_or(file, |it| it.origin);
                let imports = if origin == file { &mut own } else { &mut around };
                imports.extend_from_slice(&program.imports(record));
                includers.push(origin);
            }
            // A header lies in its includer's namespaces, unless others may include it elsewhere.
            let is_enclosed = own.is_empty()
                && !around.is_empty()
                && matches!(includers[..], [only] if is_always_included_by(program, file, only));
            Arc::from(if is_enclosed { around } else { own })
        })
    }

    pub(super) fn enclosed(
        &self,
        program: &dyn Program,
        file: FileId,
        declaration: Arc<Declaration>,
    ) -> Arc<Declaration> {
        if declaration.kind == Kind::Macro || declaration.flags.contains(Flags::ENCLOSED) {
            return declaration;
        }
        let (made, offset) = (self.made_imports(program, file), declaration.span.start);
        if opened_at(&made, offset).next().is_none() {
            return declaration;
        }
        Arc::new(Declaration {
            container: enclose(&made, offset, &declaration.container),
            flags: declaration.flags | Flags::ENCLOSED,
            ..Declaration::clone(&declaration)
        })
    }
}
