//! Reads the signatures of a standard library from a file in `signatures/`.
//!
//! ```text
//! modules std core            the packages whose members are sought among these signatures
//! common len push             names that are too usual in the library for a guess to be useful
//! class Vec|Deque<T>: slice<T>    classes with the same members, and their bases
//!   first|last(): Option<T>       methods; their parameters are needed only to carry types
//!   map<U>(fn(T): U): Vec<U>
//!   %element: T                   a field, or what an operation gives
//!   type Item = T
//! variant Some<T>: Option<T>
//! alias List<T> = list<T>
//! fn min|max<T>(...T): T
//! ```
//!
//! A type is a name with arguments, a tuple, `fn(A): B`, `fn Receiver.(A): B`, `A | B`, `A & B`,
//! `A ?? B` (B if A is unknown), `Self`, `?` (unknown), `_` (external), `!` (nothing), or an
//! operation such as `@element A`.

use rustc_hash::{FxHashMap, FxHashSet};
use symtrail_facts::{ClassTerm, FunctionTerm, Kind, Modifiers, Operation, Term, TermId};

#[derive(Default)]
pub struct Library {
    pub terms: Vec<Term>,
    /// Its classes, aliases and functions.
    pub globals: FxHashMap<&'static str, (Kind, TermId)>,
    pub modules: Vec<&'static str>,
    pub common: FxHashSet<&'static str>,
}

struct Parser {
    library: Library,
    rest: &'static str,
    generics: Vec<(&'static str, TermId)>,
    /// The class whose members follow.
    class: TermId,
    /// Keeps the type parameters of two libraries apart.
    first_parameter: u32,
}

/// The files are part of the program, and a test reads each of them, so an error is a panic.
pub fn parse(text: &'static str, number: u32) -> Library {
    let library = Library { terms: vec![Term::Unknown], ..Library::default() };
    let (generics, class) = Default::default();
    let mut parser = Parser { library, rest: "", generics, class, first_parameter: number << 20 };
    for line in text.lines() {
        parser.rest = line;
        if line.starts_with(' ') {
            parser.member()
        } else {
            parser.global()
        }
        assert!(parser.rest.is_empty(), "cannot read `{}` in `{line}`", parser.rest);
    }
    parser.library
}

impl Parser {
    fn add(&mut self, term: Term) -> TermId {
        self.library.terms.push(term);
        TermId(self.library.terms.len() as u32 - 1)
    }

    fn eat(&mut self, mark: &str) -> bool {
        let rest = self.rest.trim_start().strip_prefix(mark);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn word(&mut self) -> &'static str {
        let text = self.rest.trim_start();
        self.rest = text.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_' || c == '%');
        &text[..text.len() - self.rest.len()]
    }

    fn list<T>(&mut self, separator: &str, each: fn(&mut Parser) -> T) -> Vec<T> {
        let mut all = vec![each(self)];
        while self.eat(separator) {
            all.push(each(self));
        }
        all
    }

    /// A list in brackets, which is empty if the opening one does not come next.
    fn enclosed<T>(&mut self, [open, close]: [&str; 2], each: fn(&mut Parser) -> T) -> Vec<T> {
        if !self.eat(open) || self.eat(close) {
            return Vec::new();
        }
        let all = self.list(",", each);
        assert!(self.eat(close), "`{close}` is missing before `{}`", self.rest);
        all
    }

    fn generics(&mut self) -> Vec<TermId> {
        self.enclosed(["<", ">"], |it| {
            let (name, at) = (it.word(), it.first_parameter + it.library.terms.len() as u32);
            let id = it.add(Term::TypeParameter {
                name: name.into(),
                at,
                bounds: Vec::new(),
                default: TermId::NONE,
            });
            it.generics.push((name, id));
            id
        })
    }

    fn global(&mut self) {
        self.generics.clear();
        let keyword = self.word();
        if let "modules" | "common" = keyword {
            let words = std::mem::take(&mut self.rest).split_whitespace();
            return if keyword == "modules" {
                self.library.modules.extend(words)
            } else {
                self.library.common.extend(words)
            };
        }
        let (names, generics) = (self.list("|", Parser::word), self.generics());
        let entry = match keyword {
            "fn" => (Kind::Function, self.function(generics)),
            "alias" => (Kind::Typedef, self.alias(generics)),
            _ => {
                let bases = if self.eat(":") { self.list(",", Parser::ty) } else { Vec::new() };
                self.class = self.add(Term::Class(Box::new(ClassTerm {
                    generics,
                    bases,
                    members: Vec::new(),
                })));
                (if keyword == "variant" { Kind::Enumerator } else { Kind::Class }, self.class)
            }
        };
        self.library.globals.extend(names.into_iter().map(|name| (name, entry)));
    }

    fn alias(&mut self, generics: Vec<TermId>) -> TermId {
        self.eat("=");
        let ty = self.ty();
        self.add(Term::Alias { generics, ty })
    }

    fn member(&mut self) {
        let (outer, is_alias) = (self.generics.len(), self.eat("type "));
        let (names, generics) = (self.list("|", Parser::word), self.generics());
        let value = match () {
            _ if is_alias => self.alias(generics),
            _ if self.eat(":") => self.ty(),
            _ => self.function(generics),
        };
        self.generics.truncate(outer);
        for name in names {
            let member = self.property(name, value, Modifiers::empty());
            if let Term::Class(class) = &mut self.library.terms[self.class.0 as usize] {
                class.members.push(member);
            }
        }
    }

    fn property(&mut self, name: &str, value: TermId, modifiers: Modifiers) -> TermId {
        self.add(Term::Property {
            name: name.into(),
            position: Default::default(),
            value,
            modifiers,
        })
    }

    fn function(&mut self, generics: Vec<TermId>) -> TermId {
        let mut receiver = TermId::NONE;
        if !self.rest.starts_with('(') {
            receiver = self.operand();
            self.eat(".");
        }
        let parameters = self.enclosed(["(", ")"], |it| {
            let modifiers = if it.eat("...") { Modifiers::REST } else { Modifiers::OPTIONAL };
            let (before, mut name) = (it.rest, it.word());
            if !it.eat(":") {
                (it.rest, name) = (before, "");
            }
            let ty = it.ty();
            it.property(name, ty, modifiers)
        });
        self.eat(":");
        let (result, modifiers) = (self.ty(), Modifiers::empty());
        self.add(Term::Function(Box::new(FunctionTerm {
            generics,
            parameters,
            result,
            receiver,
            modifiers,
        })))
    }

    fn ty(&mut self) -> TermId {
        let first = self.operand();
        let make: fn(TermId, TermId) -> Term = match () {
            _ if self.eat("??") => Term::Or,
            _ if self.eat("|") => |a, b| Term::Union(vec![a, b]),
            _ if self.eat("&") => |a, b| Term::Intersection(vec![a, b]),
            _ => return first,
        };
        let second = self.ty();
        self.add(make(first, second))
    }

    fn operand(&mut self) -> TermId {
        let term = if self.eat("?") {
            return TermId::NONE;
        } else if self.eat("!") {
            Term::Nothing
        } else if self.eat("@") {
            match (self.word(), self.operand()) {
                ("element", of) => Term::Operation(Operation::Element, of),
                ("await", of) => Term::Operation(Operation::Await, of),
                ("unwrap", of) => Term::Operation(Operation::Unwrap, of),
                ("result", of) => Term::Operation(Operation::Result, of),
                ("index", of) => Term::Index { of, index: TermId::NONE },
                ("class", ty) => Term::ClassOf(ty),
                ("is", ty) => Term::Predicate(ty),
                (other, _) => panic!("there is no operation `{other}`"),
            }
        } else if self.rest.trim_start().starts_with('(') {
            match self.enclosed(["(", ")"], Parser::ty) {
                elements if elements.len() == 1 => return elements[0],
                elements => Term::Tuple(elements),
            }
        } else {
            match self.word() {
                "fn" => return self.function(Vec::new()),
                name => match (
                    self.generics.iter().rfind(|it| it.0 == name).copied(),
                    self.enclosed(["<", ">"], Parser::ty),
                ) {
                    (Some((_, parameter)), _) => return parameter,
                    (None, arguments) if name != "Self" => {
                        Term::Builtin { name: name.into(), arguments }
                    }
                    (None, arguments) if arguments.is_empty() => Term::This(TermId::NONE),
                    (None, arguments) => {
                        Term::Apply { generic: self.add(Term::This(TermId::NONE)), arguments }
                    }
                },
            }
        };
        self.add(term)
    }
}
