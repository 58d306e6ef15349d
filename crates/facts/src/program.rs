//! One revision of one project, as resolvers and generators see it, and what they answer.

use std::sync::Arc;

use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};

use crate::text::Position;
use crate::{Declaration, Function, Import, Kind, Language, Name};

/// A file version, or a record derived from some. Ids are never reused.
///
/// Their order says nothing: an update and a rebuild number files differently, so break ties by path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FileId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// Relative to the project's root, with `/`. A derived record has its subject's path.
    pub path: Name,
    pub language: Language,
    pub derived: Option<Provenance>,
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
}

/// Read access to a snapshot's table of declarations.
///
/// Nothing here fails: after an error in the store the answers are empty, and the engine reports
/// the error instead of the result.
pub trait Program: Sync {
    /// Says that these names are about to be looked up, so that a remote store is asked once.
    fn expect(&self, names: &[&str]);

    fn declarers(&self, name: &str) -> Arc<Declarers>;

    /// The files that have the name anywhere in code.
    fn mentioning(&self, name: &str) -> Arc<RoaringBitmap>;

    /// The declarations of one name in one file or derived record, in order of place.
    fn declarations(&self, file: FileId, name: &str) -> Vec<Arc<Declaration>>;

    /// All declarations of a file or derived record, in order of place.
    fn outline(&self, file: FileId) -> Vec<Arc<Declaration>>;

    fn imports(&self, file: FileId) -> Arc<[Import]>;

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
}

/// What an occurrence means.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resolution {
    /// The qualified name. A local's is its own name.
    pub symbol: Name,
    /// Equal for all occurrences of one symbol in any file, and different for overloads, locals and
    /// file-static names. It must not depend on file ids.
    pub id: u64,
    pub kind: Kind,
    /// Where the symbol is defined, else declared.
    pub target: Place,
    /// Whether the language's rules settle both the symbol and the target.
    pub certain: bool,
    /// Whether they settle the symbol, even if it has several definitions.
    pub symbol_is_certain: bool,
    /// Whether they settle the qualified name, and leave open only which of its overloads is meant.
    pub overload_is_open: bool,
    /// The other definitions that remain, such as other architectures' or `#if` arms', best first.
    pub alternatives: Vec<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// A file, or a derived record.
    pub file: FileId,
    pub position: Position,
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
