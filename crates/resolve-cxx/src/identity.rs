//! What makes two declarations the same symbol, and the id that says so.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use symtrail_facts::text::Position;
use symtrail_facts::{Declaration, Flags, Kind, Name, Qualities, Root, Type};

use crate::paths;
use crate::scopes::joined;
use crate::session::{Found, Session, detail};

fn hash(value: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Tells overloads apart by how their parameters are written, leaving out qualifiers such as
/// `llvm::`, in which a definition often differs from its declaration.
pub fn signature(function: &Declaration) -> u64 {
    fn shape(ty: &Type, is_parameter: bool) -> u64 {
        let mut qualities = ty.qualities - Qualities::ARRAY;
        if is_parameter && ty.indirections == 0 && !qualities.contains(Qualities::REFERENCE) {
            qualities -= Qualities::CONST;
        }
        let last = ty.path.last().filter(|_| ty.root != Root::Parameter || ty.path.len() > 1);
        let arguments = last.into_iter().flat_map(|last| &last.arguments);
        let arguments = arguments.fold(0, |before, next| hash((before, shape(next, false))));
        hash((last.map(|last| &last.name), arguments, ty.indirections, qualities))
    }
    let detail = detail(function);
    let parameters = detail.parameters.iter().flatten().filter_map(|it| it.ty.as_ref());
    let types = parameters.chain(&detail.specialisation);
    let flags = function.flags & (Flags::CONST | Flags::VARIADIC | Flags::SPECIALISED);
    // A definition outside its class has the class's template parameters in place of none.
    let is_own = !function.flags.contains(Flags::QUALIFIED) && function.kind == Kind::Function;
    let templates = if is_own { detail.type_parameters.len().saturating_sub(1) } else { 0 };
    types.fold(hash((flags, templates)), |before, next| hash((before, shape(next, true))))
}

pub fn local_id(path: &str, position: Position) -> u64 {
    hash((path, position))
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
        let signature = is_overload.then(|| signature(&target.declaration));
        let owner = target.detail().owner.filter(|_| target.kind() == Kind::Field);
        hash((symbol, family(target.kind()), signature, owner, self.home(target)))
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
        let is_source = paths::is_source(&path);
        let is_shared = match target.kind() {
            Kind::Namespace => true,
            // A header's stub for one configuration stands for the function of the other.
            Kind::Function | Kind::Method | Kind::Variable if !is_member => {
                let namesakes = self.found_in(target.file, &target.declaration.name);
                let mut same = namesakes.filter(|it| it.kind() == target.kind());
                match target.has(Flags::INTERNAL) {
                    true => !is_source && same.any(|it| !it.has(Flags::INTERNAL)),
                    false => {
                        !is_source || !same.any(|it| it.has(Flags::INTERNAL | Flags::C_LINKAGE))
                    }
                }
            }
            _ => false,
        };
        match () {
            _ if is_shared => Name::default(),
            _ if is_source => path,
            _ if paths::publisher(&path).is_some() => Name::default(),
            _ => paths::directory(&path).into(),
        }
    }
}
