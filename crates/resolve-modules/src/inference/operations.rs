//! The types that loops, indexing, patterns, operators and tests take from other types.
//!
//! A class of a standard library states them as members such as `%element`. Other classes follow
//! the protocols of their language, such as Python's `__iter__`.

use symtrail_facts::{Language, Operation, Space, Term, special};

use super::Inference;
use super::calls::mentions_index;
use super::compatibility::{Fit, width};
use super::types::{Module, TermRef, Ty};

/// What is taken from a type that is not in the index. It is external too, unless the type holds
/// one of the index.
fn from_external(ty: Ty<'_>) -> Ty<'_> {
    let is_external = matches!(ty, Ty::External(..) | Ty::Module(Module::Path(..)));
    if is_external && !mentions_index(ty, 0) { Ty::EXTERNAL } else { Ty::Unknown }
}

impl<'a> Inference<'a> {
    fn special(&self, at: TermRef<'a>, ty: Ty<'a>, name: &'a str) -> Option<Ty<'a>> {
        self.type_of_member(at, ty, name, Space::Value)
    }

    fn first_result(&self, at: TermRef<'a>, ty: Ty<'a>, methods: &[&'a str]) -> Option<Ty<'a>> {
        methods.iter().find_map(|name| self.result_of_method(at, ty, name))
    }

    pub(super) fn operate(&self, at: TermRef<'a>, operation: Operation, operand: Ty<'a>) -> Ty<'a> {
        let callable = || self.callables(at, operand).first().copied();
        match operation {
            Operation::Super => return Ty::Super(self.keep(operand)),
            Operation::Result => {
                return callable().map_or(from_external(operand), |it| self.result_of(it));
            }
            Operation::Receiver => {
                let receiver = callable().filter(|it| it.function.receiver.is_some());
                return receiver.map_or(Ty::Nothing, |it| {
                    self.evaluate(it.at.to(it.function.receiver), it.bindings)
                });
            }
            _ => {}
        }
        self.map_union(operand, |ty| {
            let found = match operation {
                Operation::Key => self.special(at, ty, "%key"),
                Operation::Unwrap => self.special(at, ty, "%unwrap"),
                Operation::Await => self.special(at, ty, "%await").or(match ty {
                    Ty::External("Promise" | "Task" | "ValueTask", [inner]) => Some(*inner),
                    Ty::External(..) => None,
                    _ => Some(ty),
                }),
                Operation::Enter => self
                    .first_result(at, ty, &["__enter__", "__aenter__"])
                    .map(|it| self.special(at, it, "%await").unwrap_or(it)),
                _ => self.element(at, ty),
            };
            found.unwrap_or_else(|| from_external(ty))
        })
    }

    fn element(&self, at: TermRef<'a>, ty: Ty<'a>) -> Option<Ty<'a>> {
        if let (Ty::Meta(enumeration), Language::Python) = (ty, at.language()) {
            return Some(*enumeration);
        }
        let next = |it| {
            self.first_result(at, it, &["__next__", "__anext__", "next"])
                .or_else(|| self.special(at, it, "Current"))
        };
        self.special(at, ty, "%element").or_else(|| {
            let iterator =
                self.first_result(at, ty, &["__iter__", "__aiter__", "iterator", "GetEnumerator"])?;
            self.special(at, iterator, "%element").or_else(|| next(iterator))
        })
    }

    pub(super) fn index(&self, at: TermRef<'a>, of: Ty<'a>, index: impl Fn() -> Ty<'a>) -> Ty<'a> {
        // Type arguments look like an index in Python and Go.
        if matches!(of, Ty::Meta(_) | Ty::Function(_)) && !at.language().is_ecmascript() {
            return of;
        }
        let by_name = || {
            let names = self.isolated(&index).0;
            let member = |name: &Ty<'a>| {
                if let Ty::Text(name) = name { self.special(at, of, name) } else { None }
            };
            Some(self.union(names.alternatives().iter().map(member).collect::<Option<Vec<_>>>()?))
        };
        (at.language().is_ecmascript().then(by_name).flatten())
            .or_else(|| match at.language() {
                Language::Python => self.result_of_method(at, of, "__getitem__"),
                Language::Kotlin => self.result_of_method(at, of, "get"),
                Language::Rust => self.type_of_member(at, of, "Output", Space::Type),
                _ => None,
            })
            .or_else(|| self.special(at, of, special::INDEX))
            .unwrap_or_else(|| from_external(of))
    }

    pub(super) fn part(&self, at: TermRef<'a>, of: Ty<'a>, index: usize) -> Ty<'a> {
        let ancestors = self.ancestors_of(at, of);
        if let Some(Ty::Tuple(elements)) =
            ancestors.iter().map(|it| it.ty).find(|it| matches!(it, Ty::Tuple(_)))
        {
            return elements.get(index).copied().unwrap_or(Ty::Unknown);
        }
        let component = || {
            let is_positional = matches!(at.language(), Language::Kotlin | Language::CSharp);
            let constructor = self
                .callables(at, self.meta(of))
                .first()
                .filter(|_| is_positional && of.library_name().is_none())?;
            Some(self.parameter(*constructor, index))
        };
        let found = self.special(at, of, self.keep_text(&index.to_string())).or_else(component);
        found.unwrap_or_else(|| match self.index(at, of, || Ty::Unknown) {
            Ty::Unknown => self.operate(at, Operation::Element, of),
            element => element,
        })
    }

    pub(super) fn arithmetic(
        &self,
        at: TermRef<'a>,
        left: Ty<'a>,
        right: impl Fn() -> Ty<'a>,
    ) -> Ty<'a> {
        let is_text = |ty: Ty<'a>| matches!(ty, Ty::Class(class, _) if class.name.eq_ignore_ascii_case("string"));
        match at.language() {
            Language::Java | Language::CSharp if !is_text(left) => match (width(left), right()) {
                (_, right) if is_text(right) => right,
                (own @ Some(_), right) if width(right).is_some() => {
                    let wider = if own < width(right) { right } else { left };
                    let int = self.builtin(at, "int", &[]);
                    if width(wider) < width(int) { int } else { wider }
                }
                _ if mentions_index(left, 0) => left,
                _ => Ty::Unknown,
            },
            _ if mentions_index(left, 0)
                && left.library_name().is_none()
                && at.language() != Language::Go =>
            {
                // The type may define the operator with any result.
                self.doubt();
                left
            }
            Language::Go | Language::Rust
                if left.library_name().is_some_and(|it| matches!(it, "int" | "number")) =>
            {
                right()
            }
            _ => self.as_object(at, left),
        }
    }

    /// The variant or struct that a pattern of Rust names, with the type arguments of its subject.
    pub(super) fn variant(&self, pattern: Ty<'a>, subject: Ty<'a>) -> Ty<'a> {
        let named = if let Ty::Meta(named) = pattern { *named } else { pattern };
        let (Ty::Class(variant, _), Ty::Class(base, _)) = (named, self.as_enum(named)) else {
            return if let Ty::Module(_) = named { from_external(subject) } else { named };
        };
        let known = subject.alternatives().iter().find_map(|&it| self.upcast(base.value, it, base));
        let unknown =
            || self.keep_all(self.generics(variant).iter().map(|_| from_external(subject)));
        Ty::Class(variant, known.unwrap_or_else(unknown))
    }

    /// A type where a test has succeeded or failed.
    pub(super) fn narrow(&self, value: Ty<'a>, test: TermRef<'a>, holds: bool) -> Ty<'a> {
        let members = || value.alternatives().iter().copied();
        // Only a union has members to choose from.
        if matches!(test.term(), Term::Named { .. }) && members().len() == 1 {
            return value;
        }
        let or_all = |kept: Ty<'a>| if matches!(kept, Ty::Nothing) { value } else { kept };
        let tested = match test.term() {
            Term::Named { name, .. } => {
                let tags = self.type_of(test);
                let is_tag =
                    |it: &Ty<'a>| tags.alternatives().iter().any(|tag| tag.has_head_of(*it));
                let remains = |member: &Ty<'a>| {
                    let own = self.special(test, *member, name).unwrap_or(Ty::Unknown);
                    own.alternatives().iter().any(|it| {
                        is_tag(it) == holds || !matches!(it, Ty::Text(_)) && !it.has_head_of(tags)
                    })
                };
                return or_all(self.union(members().filter(remains)));
            }
            Term::Call(_) => match self
                .attempt(|| Some(self.type_of(test)).filter(|it| matches!(it, Ty::Predicate(_))))
            {
                Some(predicate) => predicate.parts()[0],
                None => return value,
            },
            _ => self.type_of(test),
        };
        let passes = |member: &Ty<'a>| match (tested.library_name(), member) {
            (Some("Function"), _) => !self.callables(test, *member).is_empty(),
            (_, Ty::Nothing) => false,
            (_, Ty::Function(_)) => matches!(tested, Ty::Function(_)),
            _ => {
                tested.alternatives().iter().any(|it| it.has_head_of(*member))
                    || matches!(self.fit(test, tested, *member), Fit::Yes(_))
            }
        };
        match self.union(members().filter(|it| passes(it) == holds)) {
            Ty::Nothing if holds && tested.is_unknown() => self.union([value, tested]),
            // TypeScript keeps what it knew of a value beside what the test adds.
            Ty::Nothing if holds && test.language() != Language::Python && !value.is_unknown() => {
                self.map_union(tested, |it| Ty::Intersection(self.keep_all([it, value])))
            }
            Ty::Nothing if holds => tested,
            kept => or_all(kept),
        }
    }
}
