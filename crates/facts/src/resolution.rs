//! What a resolver is asked, and what it answers.

use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3Default;

use crate::text::Position;
use crate::{Analysis, Declaration, FileId, Kind, Name, Program};

/// A file with its analysis at full depth. The text may be an editor's, newer than the program's.
#[derive(Clone, Copy)]
pub struct Unit<'a> {
    pub file: FileId,
    pub text: &'a str,
    pub analysis: &'a Analysis,
}

/// A declaration, and the file or derived record that holds it.
#[derive(Clone, Debug)]
pub struct Declared {
    pub file: FileId,
    pub declaration: Arc<Declaration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// The direct bases of a class, or the methods that a method overrides.
    Bases,
    /// The classes derived directly from a class, or all the methods that override a method.
    Derived,
    /// The type of a variable or field, or the result of a function.
    Type,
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
    pub target: FilePosition,
    /// Whether the language's rules settle both the symbol and the target.
    pub certain: bool,
    /// Whether they settle the symbol, even if it has several definitions.
    pub symbol_is_certain: bool,
    /// Whether they settle the qualified name, and leave open only which of its overloads is meant.
    pub overload_is_open: bool,
    /// The other definitions that remain, such as other architectures' or `#if` arms', best first.
    pub alternatives: Vec<FilePosition>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FilePosition {
    /// A file, or a derived record.
    pub file: FileId,
    pub position: Position,
}

/// Names a declaration in any language, so that one resolver can lead into another's files.
pub trait Identify {
    /// Returns the symbol that a stored declaration declares, with the id that its uses resolve to.
    fn identify(&self, program: &dyn Program, declared: &Declared) -> Option<Resolution>;
}

/// Hashes the parts of a symbol into its id. The result is the same in every build and on every
/// machine, so ids can be stored.
#[derive(Default)]
pub struct SymbolHasher(Xxh3Default);

impl SymbolHasher {
    /// Adds a text. Its length is added too, so that neighbouring parts cannot run together.
    pub fn text(self, part: &str) -> SymbolHasher {
        let mut hasher = self.number(part.len() as u64);
        hasher.0.update(part.as_bytes());
        hasher
    }

    pub fn number(mut self, part: u64) -> SymbolHasher {
        self.0.update(&part.to_le_bytes());
        self
    }

    pub fn finish(&self) -> u64 {
        self.0.digest()
    }
}
