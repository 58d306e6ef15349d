//! The namespaces that macros open, which a file's own analysis cannot know of.

use std::sync::Arc;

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

impl CxxResolver {
    /// The namespaces that the macros in a file open, and the usings that they make.
    pub(super) fn made_imports(&self, program: &dyn Program, file: FileId) -> Arc<[Import]> {
        self.made_imports.get_or_make(file, || {
            let (mut around, mut own) = (Vec::new(), Vec::new());
            for &record in program.derived_in(file).iter() {
                let is_own = program.file(record).derived.is_some_and(|it| it.origin == file);
                let imports = if is_own { &mut own } else { &mut around };
                imports.extend_from_slice(&program.imports(record));
            }
            // A header lies in its includer's namespaces, unless others may include it elsewhere.
            let is_shared =
                || program.importers(paths::base_name(&program.file(file).path)).len() > 1;
            let is_plain = around.is_empty() || !own.is_empty() || is_shared();
            Arc::from(if is_plain { own } else { around })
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
