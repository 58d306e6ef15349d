//! Inferred types, and what a name can mean.

use symtrail_facts::{ClassTerm, FileId, FunctionTerm, Language, Term, TermId};

use super::entities::Entity;
use super::{Inference, TermKey};

/// Further members of a union are dropped, and one that is unknown stands for them.
const MAX_UNION: usize = 48;

/// Types that nest deeper are compared by their outer parts only.
const MAX_COMPARED_DEPTH: u32 = 4;

/// A list of terms: those of the file being resolved, of a stored declaration, or of a library.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub file: FileId,
    pub language: Language,
    pub terms: &'a [Term],
}

/// The file of the resolver's own signatures for standard libraries.
pub const LIBRARY: FileId = FileId(u32::MAX);

/// A term, with the list that holds its operands.
#[derive(Clone, Copy)]
pub struct TermRef<'a> {
    pub source: &'a Source<'a>,
    pub id: TermId,
}

impl<'a> TermRef<'a> {
    pub fn term(self) -> &'a Term {
        self.source.terms.get(self.id.0 as usize).unwrap_or(&Term::Unknown)
    }

    /// Another term of the same list.
    pub fn to(self, id: TermId) -> TermRef<'a> {
        TermRef { id, ..self }
    }

    pub fn key(self) -> TermKey {
        self.term()
    }

    pub fn language(self) -> Language {
        self.source.language
    }

    pub fn class(self) -> Option<&'a ClassTerm> {
        if let Term::Class(class) = self.term() { Some(class) } else { None }
    }

    /// What tells a type parameter from all others.
    pub fn parameter(self) -> ParameterId {
        match self.term() {
            Term::TypeParameter { at, .. } => (self.source.file, *at),
            _ => (self.source.file, u32::MAX - 1),
        }
    }
}

pub type ParameterId = (FileId, u32);

/// The type of `this` is bound like a type parameter.
pub const THIS: ParameterId = (LIBRARY, u32::MAX);

/// The types that type parameters stand for. Of two entries for one parameter the first holds.
pub type Bindings<'a> = &'a [(ParameterId, Ty<'a>)];

pub fn bound<'a>(bindings: &[(ParameterId, Ty<'a>)], id: ParameterId) -> Option<Ty<'a>> {
    bindings.iter().find(|(other, _)| *other == id).map(|&(_, ty)| ty)
}

#[derive(Clone, Copy)]
pub enum Ty<'a> {
    /// Inference lost track, so a guess is in order.
    Unknown,
    Nothing,
    /// It is not in the index, so a guess would be wrong. It has a name if it was written.
    External(&'a str, &'a [Ty<'a>]),
    /// An object of a class. Without arguments, the class's type parameters stand for themselves.
    Class(&'a Entity<'a>, &'a [Ty<'a>]),
    /// An object of a type without a name, which is a [`Term::Class`].
    Record(TermRef<'a>, Bindings<'a>),
    /// A type as a value.
    Meta(&'a Ty<'a>),
    /// An object without its class's own members.
    Super(&'a Ty<'a>),
    Module(Module<'a>),
    Parameter(TermRef<'a>),
    /// One or more overloads.
    Function(&'a [Callable<'a>]),
    Tuple(&'a [Ty<'a>]),
    Union(&'a [Ty<'a>]),
    Intersection(&'a [Ty<'a>]),
    Text(&'a str),
    Predicate(&'a Ty<'a>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Module<'a> {
    /// The top of a file, or a module that is written inside it.
    File(FileId, &'a str),
    /// A package of Go, by its directory.
    Directory(&'a str),
    /// A path that has no file, as a file means it: a package or namespace to which any file may
    /// add, or something outside the index.
    Path(FileId, &'a str),
}

#[derive(Clone, Copy)]
pub struct Callable<'a> {
    pub at: TermRef<'a>,
    pub function: &'a FunctionTerm,
    pub bindings: Bindings<'a>,
    /// The type of the receiver, if a call passes that as its first argument.
    pub first: Option<&'a Ty<'a>>,
}

/// A type in the order in which members are sought, and how many steps of inheritance lead to it.
#[derive(Clone, Copy)]
pub struct Ancestor<'a> {
    pub ty: Ty<'a>,
    pub depth: u32,
}

/// A declaration as one place sees it.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub entity: &'a Entity<'a>,
    pub bindings: Bindings<'a>,
    /// Whether it was taken from its class, and not from an object.
    pub is_unbound: bool,
}

#[derive(Clone, Copy)]
pub enum Meaning<'a> {
    /// The best is first, and there is at least one.
    Items(&'a [Item<'a>]),
    /// Nothing declares it, as with a module's file or something external.
    Other(Ty<'a>),
}

impl<'a> Meaning<'a> {
    pub const UNKNOWN: Meaning<'a> = Meaning::Other(Ty::Unknown);

    pub fn items(self) -> &'a [Item<'a>] {
        if let Meaning::Items(items) = self { items } else { &[] }
    }

    /// Whether it is a declaration, or a module that the index has.
    pub fn is_found(self) -> bool {
        matches!(
            self,
            Meaning::Items(_) | Meaning::Other(Ty::Module(Module::File(..) | Module::Directory(_)))
        )
    }

    pub fn is_unknown(self) -> bool {
        matches!(self, Meaning::Other(Ty::Unknown))
    }
}

impl<'a> Ty<'a> {
    pub const EXTERNAL: Ty<'a> = Ty::External("", &[]);

    pub fn is_unknown(self) -> bool {
        matches!(self, Ty::Unknown)
    }

    /// The members of a union, or else the type itself.
    pub fn alternatives(&self) -> &[Ty<'a>] {
        if let Ty::Union(members) = self { members } else { std::slice::from_ref(self) }
    }

    /// The types that it is made of.
    pub fn parts(self) -> &'a [Ty<'a>] {
        match self {
            Ty::External(_, parts) | Ty::Class(_, parts) => parts,
            Ty::Tuple(parts) | Ty::Union(parts) | Ty::Intersection(parts) => parts,
            Ty::Meta(part) | Ty::Super(part) | Ty::Predicate(part) => std::slice::from_ref(part),
            _ => &[],
        }
    }

    /// The name of its class, if that is one of a standard library.
    pub fn library_name(self) -> Option<&'a str> {
        match self {
            Ty::Class(class, _) if class.is_library() => Some(class.name),
            _ => None,
        }
    }

    /// Whether two types are the same, if their arguments are left aside.
    pub fn has_head_of(self, other: Ty<'a>) -> bool {
        match (self, other) {
            (Ty::Class(a, _), Ty::Class(b, _)) => a.is(b),
            (Ty::External(a, _), Ty::External(b, _)) | (Ty::Text(a), Ty::Text(b)) => a == b,
            (Ty::Record(a, _), Ty::Record(b, _)) => a.key() == b.key(),
            (Ty::Function(a), Ty::Function(b)) => a[0].at.key() == b[0].at.key(),
            (Ty::Parameter(a), Ty::Parameter(b)) => a.parameter() == b.parameter(),
            (Ty::Module(a), Ty::Module(b)) => a == b,
            (Ty::Meta(a), Ty::Meta(b)) => a.has_head_of(*b),
            (a, b) => {
                std::mem::discriminant(&a) == std::mem::discriminant(&b)
                    && a.parts().len() == b.parts().len()
            }
        }
    }

    fn equals(self, other: Ty<'a>, depth: u32) -> bool {
        let pairs = self.parts().iter().zip(other.parts());
        self.has_head_of(other)
            && (depth == MAX_COMPARED_DEPTH || { pairs }.all(|(a, b)| a.equals(*b, depth + 1)))
    }
}

impl<'a> Inference<'a> {
    /// The same kind of type, made of other parts.
    pub(super) fn with_parts(&self, ty: Ty<'a>, parts: Vec<Ty<'a>>) -> Ty<'a> {
        match ty {
            Ty::Union(_) => self.union(parts),
            Ty::External(name, _) => Ty::External(name, self.keep_all(parts)),
            Ty::Class(class, _) => Ty::Class(class, self.keep_all(parts)),
            Ty::Tuple(_) => Ty::Tuple(self.keep_all(parts)),
            Ty::Intersection(_) => Ty::Intersection(self.keep_all(parts)),
            Ty::Meta(_) => self.meta(parts[0]),
            Ty::Super(_) => Ty::Super(self.keep(parts[0])),
            Ty::Predicate(_) => Ty::Predicate(self.keep(parts[0])),
            _ => ty,
        }
    }

    pub(super) fn meta(&self, ty: Ty<'a>) -> Ty<'a> {
        match ty {
            Ty::Unknown | Ty::Module(_) | Ty::Meta(_) => ty,
            _ => Ty::Meta(self.keep(ty)),
        }
    }

    /// Objects of one class are merged into one member, with the union of their arguments.
    pub(super) fn union(&self, types: impl IntoIterator<Item = Ty<'a>>) -> Ty<'a> {
        let mut members: Vec<Ty<'a>> = Vec::new();
        for ty in types {
            for &ty in ty.alternatives() {
                let ty = if members.len() < MAX_UNION { ty } else { Ty::Unknown };
                let is_merged = matches!(ty, Ty::Class(..) | Ty::Tuple(_) | Ty::External(..));
                let is_alike = |it: &&mut Ty<'a>| {
                    if is_merged { it.has_head_of(ty) } else { it.equals(ty, 0) }
                };
                match members.iter_mut().find(is_alike) {
                    Some(known) if is_merged => *known = self.merged(*known, ty),
                    None if !matches!(ty, Ty::Nothing) => members.push(ty),
                    _ => {}
                }
            }
        }
        match members[..] {
            [] => Ty::Nothing,
            [only] => only,
            _ => Ty::Union(self.keep_all(members)),
        }
    }

    /// Joins two types with the same head. An unknown argument gives way to the other's.
    pub(super) fn merged(&self, first: Ty<'a>, second: Ty<'a>) -> Ty<'a> {
        if first.parts().len() != second.parts().len()
            || std::ptr::eq(first.parts(), second.parts())
        {
            return if first.parts().is_empty() { second } else { first };
        }
        let join = |(&a, &b): (&Ty<'a>, &Ty<'a>)| match (a, b) {
            (Ty::Unknown, known) | (known, Ty::Unknown) => known,
            _ => self.step(a, || self.union([a, b])),
        };
        self.with_parts(first, first.parts().iter().zip(second.parts()).map(join).collect())
    }

    /// Applies a function to each member of a union.
    pub(super) fn map_union(&self, ty: Ty<'a>, each: impl FnMut(Ty<'a>) -> Ty<'a>) -> Ty<'a> {
        self.union(ty.alternatives().iter().copied().map(each))
    }
}
