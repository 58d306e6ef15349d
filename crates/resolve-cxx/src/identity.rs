//! What makes two declarations the same symbol, and the id that says so.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHasher;
use symtrail_facts::text::Position;
use symtrail_facts::{
    Declaration, Flags, Kind, Name, Qualities, Root, SymbolHasher, Type, split_project,
};
use symtrail_preprocessor::conditions::exclude_each_other;

use crate::scopes::joined;
use crate::session::{Found, Session, detail};
use crate::{former_ids, paths};

/// A quick hash for comparisons within one process. Ids use [`SymbolHasher`].
pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Hashes how a function's parameters are written. It leaves out qualifiers such as
/// `llvm::`, in which a definition often differs from its declaration.
fn fold_signature(
    function: &Declaration,
    start: impl Fn(Flags, usize) -> u64,
    shape: impl Fn(Option<&Name>, u64, u8, Qualities) -> u64 + Copy,
    join: impl Fn(u64, u64) -> u64 + Copy,
) -> u64 {
    fn of_type(
        ty: &Type,
        is_parameter: bool,
        shape: impl Fn(Option<&Name>, u64, u8, Qualities) -> u64 + Copy,
        join: impl Fn(u64, u64) -> u64 + Copy,
    ) -> u64 {
        let mut qualities = ty.qualities - Qualities::ARRAY;
        if is_parameter && ty.indirections == 0 && !qualities.contains(Qualities::REFERENCE) {
            qualities -= Qualities::CONST;
        }
        let last = ty.path.last().filter(|_| ty.root != Root::Parameter || ty.path.len() > 1);
        let arguments = last.into_iter().flat_map(|last| &last.arguments);
        let arguments =
            arguments.fold(0, |before, next| join(before, of_type(next, false, shape, join)));
        shape(last.map(|last| &last.name), arguments, ty.indirections, qualities)
    }
    let detail = detail(function);
    let parameters = detail.parameters.iter().flatten().filter_map(|it| it.ty.as_ref());
    let types = parameters.chain(&detail.specialisation);
    let flags = function.flags & (Flags::CONST | Flags::VARIADIC | Flags::SPECIALISED);
    // A definition outside its class has the class's template parameters in place of none.
    let is_own = !function.flags.contains(Flags::QUALIFIED) && function.kind == Kind::Function;
    let templates = if is_own { detail.type_parameters.len().saturating_sub(1) } else { 0 };
    types.fold(start(flags, templates), |before, next| {
        join(before, of_type(next, true, shape, join))
    })
}

/// Tells overloads apart within one process.
pub fn signature(function: &Declaration) -> u64 {
    fold_signature(
        function,
        |flags, templates| hash((flags, templates)),
        |name, arguments, indirections, qualities| hash((name, arguments, indirections, qualities)),
        |before, next| hash((before, next)),
    )
}

/// Whether the namesakes in one file are a function's prototype and, in another `#if` arm, its stub.
pub fn has_stub(namesakes: &[Arc<Declaration>]) -> bool {
    let [first, second] = namesakes else { return false };
    let is_pair = |prototype: &Declaration, stub: &Declaration| {
        !prototype.flags.intersects(Flags::INTERNAL | Flags::DEFINITION)
            && stub.flags.contains(Flags::INTERNAL | Flags::DEFINITION)
    };
    namesakes.iter().all(|it| it.kind == Kind::Function)
        && (is_pair(first, second) || is_pair(second, first))
        && exclude_each_other(&detail(first).condition, &detail(second).condition)
}

/// Tells overloads apart in an id.
fn stable_signature(function: &Declaration) -> u64 {
    let pair = |first, second| SymbolHasher::default().number(first).number(second).finish();
    fold_signature(
        function,
        |flags, templates| pair(flags.bits().into(), templates as u64),
        |name, arguments, indirections, qualities| {
            let hasher = SymbolHasher::default().text(name.map_or("", |it| it)).number(arguments);
            hasher.number(indirections.into()).number(qualities.bits().into()).finish()
        },
        pair,
    )
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IdScheme {
    Current,
    /// See [`crate::former_ids`].
    Former,
}

/// All that tells a symbol from the others.
pub struct SymbolKey<'a> {
    /// The qualified name.
    pub symbol: &'a str,
    pub family: Family,
    /// The declaration of a function that may have overloads.
    pub overload: Option<&'a Declaration>,
    /// For a field of a record without a name, the number of that record.
    pub owner: Option<u32>,
    /// See [`Session::home`].
    pub home: Name,
}

impl SymbolKey<'_> {
    fn id(&self) -> u64 {
        let family = match self.family {
            Family::Function => "function",
            Family::Tag => "tag",
            Family::Other(kind) => kind.name(),
        };
        let hasher = SymbolHasher::default().text(self.symbol).text(family).text(&self.home);
        let hasher = hasher.number(self.overload.map_or(0, stable_signature));
        hasher.number(self.owner.map_or(u64::MAX, u64::from)).finish()
    }
}

/// Names of different families never declare the same symbol.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Family {
    Function,
    Tag,
    Other(Kind),
}

pub fn family(kind: Kind) -> Family {
    match kind {
        _ if kind.is_callable() => Family::Function,
        _ if kind.is_record() || kind == Kind::Enum => Family::Tag,
        _ => Family::Other(kind),
    }
}

impl Session<'_> {
    pub fn symbol(&self, found: &Found) -> Name {
        let declaration = &found.declaration;
        let scope = match self.injected(found) {
            Some(own) => self.scopes.parent(own).unwrap_or_default(),
            None => found.scope,
        };
        let is_written = found.has(Flags::QUALIFIED) && !self.scopes.name(scope).is_empty();
        let container = if is_written { self.scopes.name(scope) } else { &declaration.container };
        joined(container, &declaration.name)
    }

    /// The id of the symbol that has this for its target.
    pub fn id(&self, target: &Found, symbol: &str) -> u64 {
        let is_overload = target.kind().is_callable()
            && (!target.has(Flags::C_LINKAGE) || !target.declaration.container.is_empty());
        let overload = is_overload.then_some(&*target.declaration);
        let owner = target.detail().owner.filter(|_| target.kind() == Kind::Field);
        let key = SymbolKey {
            symbol,
            family: family(target.kind()),
            overload,
            owner,
            home: self.home(target),
        };
        match self.ids {
            IdScheme::Current => key.id(),
            IdScheme::Former => former_ids::symbol_id(&key),
        }
    }

    /// The id of the local that the asking file introduces at a position.
    pub fn local_id(&self, position: Position) -> u64 {
        let path = split_project(&self.path).1;
        let hasher = SymbolHasher::default().text("local").text(path);
        match self.ids {
            IdScheme::Current => {
                hasher.number(position.line.into()).number(position.column.into()).finish()
            }
            IdScheme::Former => former_ids::local_id(path, position),
        }
    }

    /// The part of the tree in which a name has this meaning: a source file, the directory of a
    /// private header, or the whole project.
    fn home(&self, target: &Found) -> Name {
        let is_member = match target.has(Flags::QUALIFIED) {
            true => self.scopes.record(target.scope).is_some(),
            false => target.kind() == Kind::Method,
        };
        let class_file =
            self.scopes.file(target.scope).filter(|_| is_member && target.has(Flags::QUALIFIED));
        let path = self.path_of(self.origin_of(class_file.unwrap_or(target.file)));
        // An id must be the same whichever project asks.
        let path = Name::from(split_project(&path).1);
        let module = self.module_of(target.file).filter(|_| self.ids == IdScheme::Current);
        if let Some(module) =
            module.filter(|_| !target.has(Flags::INTERNAL) && target.kind() != Kind::Namespace)
        {
            return module;
        }
        let is_source = paths::is_source(&path);
        let is_shared = match target.kind() {
            Kind::Namespace => true,
            // A header's stub for one configuration stands for the function of the other.
            Kind::Function | Kind::Method | Kind::Variable if !is_member => {
                let namesakes = self.declarations(target.file, &target.declaration.name);
                let mut same =
                    namesakes.iter().filter(|it| it.kind == target.kind()).map(|it| it.flags);
                match target.has(Flags::INTERNAL) {
                    _ if self.ids == IdScheme::Current && has_stub(&namesakes) => true,
                    true => !is_source && same.any(|it| !it.contains(Flags::INTERNAL)),
                    false => {
                        !is_source
                            || !same.any(|it| it.contains(Flags::INTERNAL | Flags::C_LINKAGE))
                    }
                }
            }
            _ => false,
        };
        match () {
            _ if is_shared => Name::default(),
            _ if is_source => path,
            // The headers of a tree's tools and tests are not those of the tree itself.
            _ if self.ids == IdScheme::Current
                && let Some(own) = paths::publisher(&path)
                && self.is_auxiliary(&format!("{own}/")) =>
            {
                own.into()
            }
            _ if paths::publisher(&path).is_some() => Name::default(),
            // An empty name would make a static function at the root the same as a global one.
            _ if self.ids == IdScheme::Current
                && target.has(Flags::INTERNAL)
                && paths::directory(&path).is_empty() =>
            {
                ".".into()
            }
            _ => paths::directory(&path).into(),
        }
    }
}
