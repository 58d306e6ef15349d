//! One revision of one project, as resolvers and generators see it.

use std::sync::Arc;

use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};

use crate::{Declaration, Function, Import, Language, Name, Site};

/// A file version, or a record derived from some. Ids are never reused.
///
/// Their order says nothing: an update and a rebuild number files differently, so break ties by path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FileId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// Relative to the project's root, with `/`. A derived record has its subject's path. The path
    /// of a dependency's file starts with that project's [`Dependency::directory`].
    pub path: Name,
    pub language: Language,
    pub derived: Option<Provenance>,
}

/// The first character of a dependency's directory. No real path can hold it.
const DEPENDENCY_MARK: char = '\0';

/// Splits a program's path into the name of the dependency that holds it, if one does, and the path
/// within its project.
pub fn split_project(path: &str) -> (Option<&str>, &str) {
    let Some(marked) = path.strip_prefix(DEPENDENCY_MARK) else { return (None, path) };
    let (project, rest) = marked.split_once('/').unwrap_or((marked, ""));
    (Some(project), rest)
}

impl SourceFile {
    /// The name of the dependency that holds it, or `None` for one of the project's own files.
    pub fn project(&self) -> Option<&str> {
        split_project(&self.path).0
    }

    /// Its path within its own project, which is the same whichever project asks.
    pub fn own_path(&self) -> &str {
        split_project(&self.path).1
    }
}

/// Another project whose files a program shows beside its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependency {
    pub name: Name,
    /// Whether it was installed beside the project, and is not searched unless it is named.
    pub is_library: bool,
}

impl Dependency {
    /// The directory in which the program shows its files, without a final slash.
    pub fn directory(&self) -> String {
        format!("{DEPENDENCY_MARK}{}", self.name)
    }
}

/// Where a derived record comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Provenance {
    /// The file whose expansion made the names.
    pub origin: FileId,
    /// The file in which their places lie: the origin, or a table that it includes.
    pub subject: FileId,
}

/// The files and derived records that declare a name outside function bodies.
#[derive(Clone, Debug, Default)]
pub struct Declarers {
    pub all: RoaringBitmap,
    /// Those of them that define it.
    pub defining: RoaringBitmap,
    /// Those of them that define it as a macro.
    pub macros: RoaringBitmap,
}

/// What a site has said about its build, to choose among `#if` arms and architectures.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Preferences {
    /// `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Directories whose files win over their rivals, best first.
    pub paths: Vec<String>,
    /// These come from rule files, so they are not stored with a revision.
    #[serde(skip)]
    pub conventions: Conventions,
}

/// What rule files say of how code bases are usually built. It ranks guesses, and settles nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Conventions {
    /// Macros that nearly every build defines.
    pub usual_macros: Vec<String>,
    /// The headers that builds include before every file, in the trees that have them.
    pub forced_includes: Vec<String>,
    /// Words in the names of options that most builds leave off.
    pub rare_options: Vec<String>,
    /// Directories that hold programs apart from the main one.
    pub auxiliary_directories: Vec<String>,
    /// The ends of the names, before the extension, of files for a less usual platform.
    pub rare_file_suffixes: Vec<String>,
    /// With `-generic` here, `a-generic/b.h` stands in for an `a/b.h` that a platform lacks.
    pub fallback_directory_suffixes: Vec<String>,
}

/// Read access to a snapshot's table of declarations.
///
/// Nothing here fails: after an error in the store the answers are empty, and the engine reports
/// the error instead of the result.
pub trait Program: Sync {
    /// Says that these names are about to be looked up, so that a remote store is asked once.
    fn prefetch(&self, names: &[&str]);

    fn declarers(&self, name: &str) -> Arc<Declarers>;

    /// The files that have the name anywhere in code.
    fn mentioning(&self, name: &str) -> Arc<RoaringBitmap>;

    /// The declarations of one name in one file or derived record, in order of place.
    fn declarations(&self, file: FileId, name: &str) -> Vec<Arc<Declaration>>;

    /// All declarations of a file or derived record, in order of place.
    fn outline(&self, file: FileId) -> Vec<Arc<Declaration>>;

    fn imports(&self, file: FileId) -> Arc<[Import]>;

    /// See [`crate::Analysis::sites`].
    fn sites(&self, file: FileId) -> Vec<Site>;

    fn file(&self, file: FileId) -> Arc<SourceFile>;

    /// The files whose last path component is this, in order of path.
    fn files_named(&self, base_name: &str) -> Arc<[FileId]>;

    /// The files that include or import a path whose last component is this.
    fn importers(&self, base_name: &str) -> RoaringBitmap;

    /// The derived records that have this file as their subject.
    fn derived_in(&self, file: FileId) -> Arc<[FileId]>;

    fn text(&self, file: FileId) -> Arc<str>;

    /// The text of a declaration's span, without unpacking all of a large file.
    fn source(&self, file: FileId, declaration: &Declaration) -> String;

    fn preferences(&self) -> &Preferences;

    /// The projects that this one uses, directly or not, in the order in which they are preferred.
    fn dependencies(&self) -> &[Dependency] {
        &[]
    }

    /// Whether the question has passed its deadline or was cancelled. A resolver then returns as
    /// soon as it can, and must not cache what it has worked out since.
    fn is_interrupted(&self) -> bool {
        false
    }
}

/// The names that macros or generators make when one file is expanded.
///
/// Invariant: it changes only if the origin or one of `inputs` does, so an update derives again
/// only the files that it must, and still equals a rebuild.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Derivation {
    pub records: Vec<DerivedRecord>,
    /// Everything that was looked up, found or not.
    pub inputs: Vec<Input>,
    /// Why it is incomplete, if it is.
    pub note: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DerivedRecord {
    pub subject: FileId,
    pub declarations: Vec<Declaration>,
    /// They take the place of the subject's own functions where the two overlap.
    pub functions: Vec<Function>,
    pub imports: Vec<Import>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Input {
    /// Any file that declares this name.
    Declared(Name),
    /// Any file whose last path component is this.
    File(Name),
}
