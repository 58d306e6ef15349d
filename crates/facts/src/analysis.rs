//! Everything that is known of one file by itself.

mod action;

pub use action::*;
use serde::{Deserialize, Serialize};

use crate::text::Span;
use crate::{Bodies, Declaration, Import, Kind, Name, Role, Site};

/// How much an analyser must find. Indexing reads every file, so it asks for the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Comment and string tokens, occurrences, declarations, functions and imports.
    Index,
    /// Also the other token classes, regions and bodies, for showing and resolving a file.
    Full,
}

#[derive(Clone, Debug, Default)]
pub struct Analysis {
    /// In order, without overlaps. Text that no token covers is code.
    pub tokens: Vec<Token>,
    /// Every name in code, in order, without overlaps. Keywords are not names.
    pub occurrences: Vec<Occurrence>,
    /// What the file declares outside function bodies.
    pub declarations: Vec<Declaration>,
    /// The outermost function definitions, in order, without overlaps.
    pub functions: Vec<Function>,
    pub imports: Vec<Import>,
    /// Ordered by start; they may nest. Only at [`Depth::Full`].
    pub regions: Vec<Region>,
    /// Only at [`Depth::Full`].
    pub bodies: Bodies,
    /// In order of place. Only for C and C++, at [`Depth::Full`].
    pub actions: Vec<Action>,
    /// In order. Only for C and C++.
    pub sites: Vec<Site>,
    /// Whether macros or generators may make further names here; see [`crate::Derivation`].
    pub generates: bool,
    /// Whether the text was read as C++, which a header with the name of a C file may show itself to be.
    pub is_cxx: bool,
    /// Why the analysis is incomplete, if it is. `status` shows it.
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub span: Span,
    pub class: Class,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Class {
    Comment,
    /// A string or character literal with its quotes, or the path of an include.
    String,
    Keyword,
    Number,
    /// A preprocessor directive's own word, an annotation, or the like.
    Directive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occurrence {
    /// The name is exactly this text.
    pub span: Span,
    pub role: Role,
    /// Known for what the place declares, and for every use of a local.
    pub kind: Option<Kind>,
    pub binding: Binding,
}

/// What the file alone says of an occurrence's meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// It is for the resolver to find.
    Free,
    /// A name from a function's own scopes: the offset of the occurrence that introduces it.
    Local(u32),
    /// The place of this entry of [`Analysis::declarations`].
    Declares(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    /// Unqualified.
    pub name: Name,
    /// The offset of the name.
    pub at: u32,
    /// From the start of the signature to the end of the body.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub span: Span,
    pub kind: RegionKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RegionKind {
    /// An arm of a `switch`, from its first label on, with the expression (or the word `default`)
    /// of each label that shares it.
    Case { labels: Vec<Span> },
    /// An arm of a preprocessor conditional, with its condition as a reader would state it, such as
    /// `defined(A)` or `!defined(A)`. Include guards are left out.
    Conditional { condition: String },
}

impl Analysis {
    /// The index of the occurrence that holds an offset.
    pub fn occurrence_at(&self, offset: u32) -> Option<usize> {
        let index = self.occurrences.partition_point(|found| found.span.end <= offset);
        self.occurrences.get(index)?.span.contains(offset).then_some(index)
    }
}

/// The function around an offset, among functions that are in order and do not overlap.
pub fn function_at(functions: &[Function], offset: u32) -> Option<&Function> {
    let index = functions.partition_point(|function| function.span.end <= offset);
    functions.get(index).filter(|function| function.span.contains(offset))
}
