//! Says whether a value of one type can be passed where another is wanted, to choose overloads and
//! to narrow unions. It need not find errors, so what it cannot decide may fit.

use symtrail_facts::{Kind, Language, Modifiers, Space, Term};

use super::Inference;
use super::entities::Entity;
use super::members::Query;
use super::types::{Module, TermRef, Ty};
use crate::dialect;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    /// With the cost of the conversion, which is 0 for the same type.
    Yes(u32),
    Maybe,
    No,
}

impl Fit {
    /// The costs follow the order in which Java and C# try conversions: a base class, then the root
    /// of all classes, then boxing.
    const BASE_COST: u32 = 2;
    pub const MAYBE_COST: u32 = 40;
    const ROOT_COST: u32 = 50;
    const BOXING_COST: u32 = 500;

    fn rank(self) -> u32 {
        match self {
            Fit::Yes(cost) => cost,
            Fit::Maybe => u32::MAX - 1,
            Fit::No => u32::MAX,
        }
    }

    fn plus(self, more: u32) -> Fit {
        if let Fit::Yes(cost) = self { Fit::Yes(cost + more) } else { self }
    }
}

/// Each primitive type of Java and C# widens to those after it. Java's boxes are beside them.
const NUMBERS: &[(&str, &str)] = &[
    ("byte", "Byte"),
    ("short", "Short"),
    ("char", "Character"),
    ("int", "Integer"),
    ("long", "Long"),
    ("float", "Float"),
    ("double", "Double"),
];

/// The position of a primitive number in the order of widening.
pub fn width(ty: Ty<'_>) -> Option<usize> {
    let name = ty.library_name()?;
    NUMBERS.iter().position(|(own, _)| *own == name)
}

fn is_primitive(ty: Ty<'_>) -> bool {
    width(ty).is_some() || matches!(ty.library_name(), Some("boolean" | "bool"))
}

fn is_root(class: &Entity<'_>) -> bool {
    matches!(class.name, "Object" | "object" | "Any")
        && (class.is_library() || class.container() == "java.lang")
}

impl<'a> Inference<'a> {
    pub(super) fn fit(&self, at: TermRef<'a>, wanted: Ty<'a>, given: Ty<'a>) -> Fit {
        self.step(Fit::Maybe, || self.compare(at, wanted, given))
    }

    fn compare(&self, at: TermRef<'a>, wanted: Ty<'a>, given: Ty<'a>) -> Fit {
        let language = at.language();
        let best = |fits: &mut dyn Iterator<Item = Fit>| {
            fits.min_by_key(|it| it.rank()).unwrap_or(Fit::Maybe)
        };
        let worst = |fits: &mut dyn Iterator<Item = Fit>| {
            fits.max_by_key(|it| it.rank()).unwrap_or(Fit::Yes(Fit::ROOT_COST))
        };
        let boxing =
            if language == Language::Java && is_primitive(given) { Fit::BOXING_COST } else { 0 };
        match (wanted, given) {
            (Ty::Class(class, _), _) if is_root(class) => match given {
                Ty::Function(_) if language == Language::Java => Fit::No,
                Ty::Class(own, _) if is_root(own) => Fit::Yes(0),
                _ => Fit::Yes(Fit::ROOT_COST + boxing),
            },
            (Ty::Parameter(a), Ty::Parameter(b)) if a.parameter() == b.parameter() => Fit::Yes(0),
            (Ty::Parameter(parameter), _) => {
                // A bound may mention its own parameter, so only its class is compared.
                let head =
                    |it| if let Ty::Class(class, _) = it { Ty::Class(class, &[]) } else { it };
                let bounds = self.bounds(parameter).into_iter().map(head);
                match worst(&mut bounds.map(|it| self.fit(at, it, given))) {
                    Fit::Yes(_) if language == Language::CSharp => Fit::Yes(1),
                    Fit::Yes(cost) if cost == Fit::ROOT_COST => Fit::Yes(cost + boxing),
                    fit => fit,
                }
            }
            (Ty::Unknown, _) | (_, Ty::Unknown) => Fit::Maybe,
            (Ty::Nothing, Ty::Nothing) => Fit::Yes(0),
            (Ty::Nothing, _) => Fit::No,
            (_, Ty::Nothing) if language == Language::Java && is_primitive(wanted) => Fit::No,
            (_, Ty::Nothing) => Fit::Yes(Fit::ROOT_COST),
            (_, Ty::Union(members)) => {
                let fits: Vec<_> = members.iter().map(|&it| self.fit(at, wanted, it)).collect();
                match worst(&mut fits.iter().copied()) {
                    Fit::No
                        if fits.iter().any(|it| *it != Fit::No)
                            && !dialect::has_overloads(language) =>
                    {
                        Fit::Maybe
                    }
                    fit => fit,
                }
            }
            (Ty::Union(members), _) => best(&mut members.iter().map(|&it| self.fit(at, it, given))),
            (Ty::Intersection(members), _) => {
                worst(&mut members.iter().map(|&it| self.fit(at, it, given)))
            }
            (_, Ty::Intersection(members)) => {
                best(&mut members.iter().map(|&it| self.fit(at, wanted, it)))
            }
            (_, Ty::Parameter(parameter)) => match &self.bounds(parameter)[..] {
                [] if dialect::has_overloads(language) => Fit::No,
                bounds => best(&mut bounds.iter().map(|&it| self.fit(at, wanted, it)))
                    .plus(Fit::BASE_COST),
            },
            (Ty::Text(a), Ty::Text(b)) => {
                if a == b {
                    Fit::Yes(0)
                } else {
                    Fit::No
                }
            }
            (Ty::Text(tag), _) | (_, Ty::Text(tag)) if tag.starts_with('\n') => Fit::Maybe,
            (Ty::Meta(a), Ty::Meta(b)) => self.fit(at, *a, *b),
            (_, Ty::Super(object)) => self.fit(at, wanted, *object),
            (Ty::Tuple(a), Ty::Tuple(b)) if a.len() == b.len() => {
                worst(&mut a.iter().zip(b).map(|(&a, &b)| self.fit(at, a, b)))
            }
            (_, Ty::Function(overloads)) => {
                let Some(callable) = self.callables(at, wanted).first() else {
                    let may_be = matches!(wanted, Ty::External(..) | Ty::Meta(_) | Ty::Record(..))
                        || wanted.library_name() == Some("Function");
                    return if may_be { Fit::Maybe } else { Fit::No };
                };
                let [wanted, given] =
                    [callable, &overloads[0]].map(|it| it.function.parameters.len());
                let is_lambda = overloads[0].function.modifiers.contains(Modifiers::CONTEXTUAL);
                let has_implicit = language == Language::Kotlin && (wanted, given) == (1, 0);
                match dialect::has_overloads(language) && is_lambda {
                    true if wanted == given || has_implicit => Fit::Yes(Fit::BASE_COST),
                    true => Fit::No,
                    false => Fit::Maybe,
                }
            }
            (Ty::Function(_), Ty::External(..) | Ty::Module(_) | Ty::Meta(_)) => Fit::Maybe,
            (Ty::Function(_), _) => {
                if self.callables(at, given).is_empty() {
                    Fit::No
                } else {
                    Fit::Maybe
                }
            }
            (_, Ty::Module(Module::Path(..))) => self.fit(at, wanted, Ty::EXTERNAL),
            (Ty::External(a, _), Ty::External(b, _)) if a == b && !a.is_empty() => Fit::Yes(0),
            (Ty::Class(class, _), Ty::External(name, _))
                if dialect::has_overloads(language) || language == Language::Rust =>
            {
                // Nothing outside the index derives from a class in it.
                let is_closed = !self.is_standard(class)
                    || (!name.is_empty()
                        && (is_primitive(wanted)
                            || matches!(class.name, "array" | "String" | "string")));
                if is_closed { Fit::No } else { Fit::Maybe }
            }
            (_, Ty::External(..)) => Fit::Maybe,
            (Ty::Record(record, _), _) => self.has_required_members(at, record, given),
            _ => self.inherits(at, wanted, self.as_object(at, given)),
        }
    }

    /// Compares the members that an object type of TypeScript lists with those of a literal.
    fn has_required_members(&self, at: TermRef<'a>, record: TermRef<'a>, given: Ty<'a>) -> Fit {
        let members = record.class().map_or(&[][..], |it| &it.members).iter();
        for member in members.filter_map(|&id| self.listed(record.to(id), Kind::Field)) {
            let is_required = !member.has(Modifiers::OPTIONAL) && !member.name.starts_with('%');
            let found =
                self.isolated(|| self.member(given, Query::new(at, member.name, Space::Value))).0;
            let is_closed = !matches!(given, Ty::Record(it, _) if it.class().is_some_and(|it| !it.bases.is_empty()));
            let is_forbidden = matches!(member.value.term(), Term::Nothing);
            match found.is_some_and(|it| it.is_found()) {
                false if is_required && is_closed => return Fit::No,
                true if is_forbidden && member.has(Modifiers::OPTIONAL) => return Fit::No,
                _ => {}
            }
        }
        Fit::Maybe
    }

    fn inherits(&self, at: TermRef<'a>, wanted: Ty<'a>, given: Ty<'a>) -> Fit {
        let language = at.language();
        if let Some((to, from)) = width(wanted).zip(width(given)) {
            let is_widening = from == to || (from < to && NUMBERS[to].0 != "char");
            // C# converts a constant to a smaller type.
            let otherwise = if language == Language::CSharp { Fit::Maybe } else { Fit::No };
            return if is_widening { Fit::Yes((to - from) as u32) } else { otherwise };
        } else if language == Language::Java && is_primitive(wanted) != is_primitive(given) {
            let Ty::Class(class, _) = given else { return Fit::No };
            let mut pairs = NUMBERS.iter().chain(&[("boolean", "Boolean")]);
            let other = pairs.find_map(|&(plain, boxed)| {
                (class.name == plain).then_some(boxed).or((class.name == boxed).then_some(plain))
            });
            return other.map_or(Fit::No, |name| {
                self.fit(at, wanted, self.builtin(at, name, &[])).plus(Fit::BOXING_COST)
            });
        }
        let ancestors = self.ancestors_of(at, given);
        if let Some(found) = ancestors.iter().find(|it| it.ty.has_head_of(wanted)) {
            let elements = wanted.parts().first().zip(found.ty.parts().first());
            return match elements {
                Some((&a, &b)) if wanted.library_name() == Some("array") => match is_primitive(a)
                    || is_primitive(b)
                {
                    true if !a.has_head_of(b) && !b.is_unknown() && language == Language::Java => {
                        Fit::No
                    }
                    _ => self.fit(at, a, b),
                },
                Some((&a, &b))
                    if language != Language::Java
                        && self.fit(at, a, b) == Fit::No
                        && found.ty.parts().len() == 1 =>
                {
                    Fit::Maybe
                }
                _ => Fit::Yes(found.depth * Fit::BASE_COST),
            };
        }
        let is_open = |it: Ty<'a>| !matches!(it, Ty::Class(..) | Ty::Record(..));
        let has_library = ancestors.iter().any(|it| {
            it.ty.library_name().is_some_and(|name| name != "array") && !is_primitive(it.ty)
        });
        let may_fit = match wanted {
            Ty::External(..) => {
                has_library && !matches!(given.library_name(), Some("String" | "string"))
                    || ancestors.iter().any(|it| is_open(it.ty))
            }
            // An interface of TypeScript, Python or Go is satisfied by its members alone.
            Ty::Class(class, _)
                if !dialect::has_overloads(language) && language != Language::Rust =>
            {
                let is_simple = |it: Ty<'a>| it.library_name().is_some();
                let is_nominal = matches!(
                    wanted.library_name(),
                    Some(
                        "String"
                            | "Number"
                            | "Boolean"
                            | "Array"
                            | "str"
                            | "bytes"
                            | "int"
                            | "list"
                            | "dict"
                    )
                );
                if is_nominal && !ancestors.iter().any(|it| is_open(it.ty)) {
                    return Fit::No;
                }
                !(is_simple(wanted) && (is_simple(given) || matches!(given, Ty::Record(..))))
                    && !(is_simple(given) && !class.is_library() && class.kind != Kind::Interface)
            }
            Ty::Class(class, _) if class.is_library() => {
                let is_number = |it: Ty<'a>| {
                    it.library_name() == Some("number")
                        || (language == Language::Kotlin && it.library_name() == Some("Int"))
                };
                (is_number(given) && !matches!(class.name, "String" | "str" | "Boolean"))
                    || (!is_primitive(wanted)
                        && class.name != "array"
                        && ancestors.iter().any(|it| is_open(it.ty)))
            }
            Ty::Class(..) => {
                ancestors.iter().any(|it| it.ty.is_unknown())
                    || language == Language::Rust
                        && matches!(wanted, Ty::Class(it, _) if it.kind == Kind::Interface)
            }
            _ => true,
        };
        if may_fit { Fit::Maybe } else { Fit::No }
    }
}
