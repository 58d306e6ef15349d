//! C++20 modules. An import makes the module's interface visible, as an include does a header.

use symtrail_cxx::{IMPORTED_MODULE, OWN_MODULE};
use symtrail_facts::{Declared, FileId, Import, ImportKind, Kind, Name, Program};

use crate::frame::Frame;
use crate::names::Choice;
use crate::scopes::ScopeId;
use crate::session::{Found, Session};
use crate::standard;

/// The declarations of the module that `import a.b;` or `module a.b;` names.
pub fn interfaces(program: &dyn Program, import: &Import) -> Vec<Declared> {
    if !matches!(&import.kind, ImportKind::Module { local } if local == IMPORTED_MODULE || local == OWN_MODULE)
    {
        return Vec::new();
    }
    let (container, name) = import.path.rsplit_once(['.', ':']).unwrap_or(("", &import.path));
    let mut found = Vec::new();
    for file in program.declarers(name).defining.iter().map(FileId) {
        let own = program.declarations(file, name).into_iter();
        let own = own.filter(|it| it.kind == Kind::Module && it.container == container);
        found.extend(own.map(|declaration| Declared { file, declaration }));
    }
    found.retain(|it| program.file(it.file).language == symtrail_facts::Language::Cxx);
    found.sort_by_cached_key(|it| program.file(it.file).path.clone());
    found
}

impl Session<'_> {
    /// The module that a file belongs to, without any partition.
    pub fn module_of(&self, file: FileId) -> Option<Name> {
        let imports =
            (file != standard::FILE).then(|| self.program.imports(self.origin_of(file)))?;
        let is_own =
            |it: &&Import| matches!(&it.kind, ImportKind::Module { local } if local == OWN_MODULE);
        imports.iter().find(is_own)?.path.split(':').next().map(Name::from)
    }

    /// The module whose name holds an offset of the file.
    pub fn imported_module(&self, unit: &Frame<'_>, at: u32) -> Option<Choice> {
        let import = unit.analysis.imports.iter().find(|it| it.span.contains(at))?;
        let found = interfaces(self.program, import).into_iter();
        let found = found.map(|Declared { file, declaration }| Found {
            file,
            declaration,
            scope: ScopeId::GLOBAL,
        });
        Some(Choice { found: found.collect(), ..Choice::default() })
            .filter(|it| !it.found.is_empty())
    }
}
