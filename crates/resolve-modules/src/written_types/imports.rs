//! From the path in an import to a module, and from a module to its file.

use symtrail_facts::{FileId, Import, ImportKind, Language, Name};

use super::Search;
use super::value::{Module, Value, ValueKind, Wanted};
use crate::dialect;

impl Search<'_> {
    /// What the path of an import names.
    pub(super) fn module_at(&self, file: FileId, path: &str) -> Value {
        let top = |file| Value::module(Module::File(file, Name::default()));
        let by_file = |end: String| self.included(file, &end).map_or(Value::UNKNOWN, top);
        match self.language(file) {
            Language::Lua => by_file(path.replace('.', "/") + ".lua"),
            Language::Perl => by_file(path.replace("::", "/") + ".pm"),
            language if dialect::has_packages(language) => {
                let mut names = path.split(['.', '\\']).filter(|name| !name.is_empty());
                let root = Value::module(Module::Package(language, Name::default()));
                let last = names.next_back().unwrap_or_default();
                let outer = names.fold(root, |value, name| self.member(&value, name, Wanted::Type));
                self.member(&outer, last, Wanted::Anything)
            }
            _ => Value::UNKNOWN,
        }
    }

    /// What an import gives a local name to.
    pub(super) fn import_value(&self, file: FileId, import: &Import, want: Wanted) -> Value {
        let module = self.module_at(file, &import.path);
        match &import.kind {
            ImportKind::Member { name, .. } => self.member(&module, name, want),
            _ => module,
        }
    }

    pub fn imported_file(&self, from: FileId, import: &Import) -> Option<FileId> {
        if matches!(import.kind, ImportKind::Include { .. }) {
            let ruby = || self.included(from, &format!("{}.rb", import.path));
            let ruby = (self.language(from) == Language::Ruby).then(ruby).flatten();
            return ruby.or_else(|| self.included(from, &import.path));
        }
        let file_of = |value: Value| match value.kind {
            ValueKind::Module(Module::File(file, _)) => Some(file),
            ValueKind::Items(found, _) => match self.as_module(&found[0]) {
                Some(Module::Package(..)) => None,
                _ => Some(found[0].file),
            },
            _ => None,
        };
        file_of(self.module_at(from, &import.path))
            .or_else(|| file_of(self.import_value(from, import, Wanted::Anything)))
    }
}
