//! What it costs to pass a value of one type as another. The order follows the language's ranks.

use symtrail_facts::{Flags, Kind, Name, Qualities};

use crate::lookup::Want;
use crate::overloads::takes;
use crate::scopes::ScopeId;
use crate::session::Session;
use crate::templates::Fit;
use crate::types::{Base, Ty};

pub const PROMOTION: u32 = 10;
pub const TO_BASE: u32 = 15;
pub const CONVERSION: u32 = 35;
/// One of the two types is not known. Costs up to 9 above this break ties among such cases.
pub const UNKNOWN: u32 = 50;
const BY_CLASS: u32 = 70;
/// No conversion was found, but there may be one that cannot be seen.
pub const DOUBTFUL: u32 = 300;
pub const IMPOSSIBLE: u32 = 10_000;

/// Whether a cost rests on a type that is not known.
pub fn is_vague(cost: u32) -> bool {
    (UNKNOWN..UNKNOWN + 10).contains(&cost)
}

impl Session<'_> {
    /// How many steps lead from a class to one of its bases.
    pub fn distance(&mut self, derived: ScopeId, base: ScopeId) -> Option<u32> {
        self.ancestors(derived).into_iter().find_map(|(class, distance)| {
            (self.is_same_record(class, base) && self.compare_arguments(class, base) != Fit::No)
                .then_some(distance)
        })
    }

    /// Whether all the bases of a class are known, so that it surely has no others.
    pub fn has_known_bases(&mut self, class: ScopeId) -> bool {
        self.ancestors(class).into_iter().all(|(class, _)| {
            self.scopes.definition(class).is_none_or(|it| it.has(Flags::DEFINITION))
                && self.bases(class).iter().all(|base| base.scope().is_some())
        })
    }

    fn enum_flags(&self, ty: Ty) -> Option<Flags> {
        let definition = self.scopes.definition(ty.object()?)?;
        (definition.kind() == Kind::Enum).then_some(definition.declaration.flags)
    }

    pub fn class_of(&self, ty: Ty) -> Option<ScopeId> {
        ty.object().filter(|_| self.enum_flags(ty).is_none())
    }

    /// `by_class` allows constructors and conversion operators, of which one step may be taken.
    pub fn conversion_cost(&mut self, from: Ty, to: Ty, written: Qualities, by_class: bool) -> u32 {
        let cost = self.standard_cost(from, to, written);
        if cost < DOUBTFUL || !by_class {
            return cost;
        }
        let (source, target) = (self.class_of(from), self.class_of(to));
        let is_constructed = target.is_some_and(|target| self.constructs(target, from));
        match () {
            _ if is_constructed || source.is_some_and(|it| self.converts(it, to)) => BY_CLASS,
            _ if source.is_some() || target.is_some() => DOUBTFUL,
            _ => cost,
        }
    }

    fn standard_cost(&mut self, from: Ty, to: Ty, written: Qualities) -> u32 {
        let is_vague = |ty: Ty| matches!(ty.base, Base::Unknown | Base::Standard);
        if from.is_function || to.is_function || matches!(from.base, Base::Lambda(_)) {
            return if from.is_function == to.is_function && to.is_function {
                UNKNOWN
            } else {
                UNKNOWN + 5
            };
        }
        if is_vague(from) || is_vague(to) {
            return UNKNOWN
                + if (from.pointers > 0) == (to.pointers > 0)
                    || is_vague(from) && from.pointers == 0
                {
                    0
                } else {
                    8
                };
        }
        let is_shared = to.pointers > 0 || written.contains(Qualities::REFERENCE);
        let constness = match (from.is_const, to.is_const) {
            (true, false) if is_shared && from.pointers == to.pointers => DOUBTFUL,
            (false, true) if is_shared => 1,
            _ => 0,
        };
        let is_plain_enum = self.enum_flags(from).is_some_and(|it| !it.contains(Flags::SCOPED));
        match (from.base, from.pointers, to.base, to.pointers) {
            _ if from.pointers == to.pointers && from.base == to.base => constness,
            (Base::Scope(source), _, Base::Scope(target), _) if from.pointers == to.pointers => {
                match self.distance(source, target) {
                    Some(0) => constness,
                    Some(distance) => TO_BASE + 2 * distance.min(8) + constness,
                    None if self.has_known_bases(source) => IMPOSSIBLE,
                    None => UNKNOWN + 9,
                }
            }
            (Base::Builtin("nullptr"), 0, _, 1..) => CONVERSION,
            (Base::Builtin("nullptr"), 0, ..) => IMPOSSIBLE,
            (_, 1.., Base::Builtin("void"), 1) => CONVERSION + constness,
            (_, 1.., Base::Builtin("bool"), 0) => CONVERSION + 5,
            // It may be the literal 0.
            (Base::Builtin("int"), 0, _, 1..) => DOUBTFUL,
            (Base::Builtin(source), 0, Base::Builtin(target), 0) => {
                let is_small =
                    source == "bool" || source.ends_with("char") || source.ends_with("short");
                let is_promoted =
                    is_small && target == "int" || (source, target) == ("float", "double");
                if is_promoted { PROMOTION } else { CONVERSION }
            }
            (_, 0, Base::Builtin("int"), 0) if is_plain_enum => PROMOTION + 1,
            (_, 0, Base::Builtin("unsigned"), 0) if is_plain_enum => PROMOTION,
            (_, 0, Base::Builtin(_), 0) if is_plain_enum => CONVERSION,
            _ => IMPOSSIBLE,
        }
    }

    /// Whether a class has a constructor that takes a value alone.
    fn constructs(&mut self, class: ScopeId, from: Ty) -> bool {
        let Some(definition) = self.scopes.definition(class).cloned() else { return false };
        if self.is_standard(class) && definition.declaration.name != "optional" {
            return from.base == Base::Builtin("char")
                && definition.declaration.name.contains("string");
        }
        let constructors = self.members(class, &definition.declaration.name);
        constructors.iter().filter(|it| takes(it, 1)).any(|constructor| {
            let first = constructor.detail().parameters.iter().flatten().next();
            let Some(written) = first.and_then(|first| first.ty.as_ref()) else { return false };
            if super::templates::mentions(written, &constructor.detail().type_parameters) {
                return self.deduce(constructor, written, from, false, &mut Vec::new()) != Fit::No;
            }
            let wanted = self.evaluate(written, self.context_of(constructor));
            self.conversion_cost(from, wanted, written.qualities, false) < UNKNOWN
        })
    }

    /// Whether a class has an operator that is named after a type.
    fn converts(&mut self, class: ScopeId, to: Ty) -> bool {
        let target = match to.base {
            Base::Builtin(name) => name.into(),
            Base::Scope(scope) => match self.scopes.definition(scope) {
                Some(definition) => definition.declaration.name.clone(),
                None => return false,
            },
            _ => return false,
        };
        let name =
            Name::from("operator ") + target.as_str() + if to.pointers > 0 { "*" } else { "" };
        !self.qualified(class, &name, Want::Anything).is_empty()
    }
}
