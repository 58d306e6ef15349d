//! Binds names to their definitions, by passing each question to the resolver of the file's language.

pub mod testing;

use symtrail_facts::{
    Declared, FileId, Identify, Import, Language, Program, Relation, Resolution, Unit,
};

pub use symtrail_resolve_cxx::{assignments, is_source, publisher, shared_depth};
pub use symtrail_resolve_modules::{has_inference, other_spellings};

/// Holds what is worth keeping between questions about one program. All threads share it.
#[derive(Default)]
pub struct Resolver {
    cxx: symtrail_resolve_cxx::CxxResolver,
    modules: symtrail_resolve_modules::ModuleResolver,
}

impl Resolver {
    /// The resolver of C and C++, for what only it can answer.
    pub fn cxx(&self) -> &symtrail_resolve_cxx::CxxResolver {
        &self.cxx
    }

    /// The meanings of some occurrences, which are given by their indexes in the analysis.
    pub fn resolve(
        &self,
        program: &dyn Program,
        unit: Unit<'_>,
        occurrences: &[usize],
    ) -> Vec<Option<Resolution>> {
        if !is_cxx(program, unit.file) {
            return self.modules.resolve(self, program, unit, occurrences);
        }
        self.cxx.resolve(program, unit, occurrences)
    }

    /// The same, with the ids that release 0.1.0 gave, which links that users have saved still hold.
    pub fn resolve_with_former_ids(
        &self,
        program: &dyn Program,
        unit: Unit<'_>,
        occurrences: &[usize],
    ) -> Vec<Option<Resolution>> {
        if !is_cxx(program, unit.file) {
            return self.modules.resolve_with_former_ids(self, program, unit, occurrences);
        }
        self.cxx.resolve_with_former_ids(program, unit, occurrences)
    }

    /// The fields that some occurrences name beside their variables, as `x` does in `Point { x }`.
    pub fn resolve_shorthands(
        &self,
        program: &dyn Program,
        unit: Unit<'_>,
        occurrences: &[usize],
    ) -> Vec<Option<Resolution>> {
        self.modules.resolve_shorthands(self, program, unit, occurrences)
    }

    /// The symbol that a stored declaration declares, with the id that its uses resolve to.
    pub fn identify(&self, program: &dyn Program, declared: &Declared) -> Option<Resolution> {
        if !is_cxx(program, declared.file) {
            return self.modules.identify(self, program, declared);
        }
        self.cxx.identify(program, declared)
    }

    /// The file that an include or import names.
    pub fn imported(&self, program: &dyn Program, from: FileId, import: &Import) -> Option<FileId> {
        if !is_cxx(program, from) {
            return self.modules.imported(program, from, import);
        }
        self.cxx.imported(program, from, import)
    }

    pub fn related(
        &self,
        program: &dyn Program,
        declared: &Declared,
        relation: Relation,
    ) -> Vec<Declared> {
        if !is_cxx(program, declared.file) {
            return self.modules.related(program, declared, relation);
        }
        self.cxx.related(program, declared, relation)
    }

    /// The type of the variable, field or parameter at an occurrence, with qualified names.
    pub fn type_at(
        &self,
        program: &dyn Program,
        unit: Unit<'_>,
        occurrence: usize,
    ) -> Option<String> {
        if !is_cxx(program, unit.file) {
            return self.modules.type_at(program, unit, occurrence);
        }
        self.cxx.type_at(program, unit, occurrence)
    }

    /// The type of the local that is introduced at an offset.
    pub fn type_of_local(&self, program: &dyn Program, unit: Unit<'_>, at: u32) -> Vec<Declared> {
        if !is_cxx(program, unit.file) {
            return self.modules.type_of_local(program, unit, at);
        }
        self.cxx.type_of_local(program, unit, at)
    }
}

impl Identify for Resolver {
    fn identify(&self, program: &dyn Program, declared: &Declared) -> Option<Resolution> {
        Resolver::identify(self, program, declared)
    }
}

fn is_cxx(program: &dyn Program, file: FileId) -> bool {
    matches!(program.file(file).language, Language::C | Language::Cxx)
}
