//! Runs the statements of a TableGen file, to learn which records they make.
//!
//! It is lazy: a record is only its syntax and its scope until a name or a rule needs a field. That
//! is why it takes a small part of the time that TableGen does. What cannot be evaluated is
//! [`Value::Unknown`], which costs only the names that depend on it. Work, memory and depth are
//! bounded by [`MAX_STEPS`] and [`MAX_DEPTH`].

mod expression;
mod operator;
mod record;
mod scope;
mod statement;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use symtrail_facts::Name;
use symtrail_facts::text::Position;

use crate::syntax::{Class, Def, Multiclass, Statement};
use record::{Record, RecordId};
use scope::{Frame, Scope};
use statement::Context;

/// The budget of one root. The costliest root of LLVM 19 takes 9 million.
const MAX_STEPS: usize = 40_000_000;
/// How deep evaluation may recurse, which keeps it within a small stack.
const MAX_DEPTH: usize = 400;

#[derive(Clone, Debug, PartialEq)]
enum Value {
    Unknown,
    Unset,
    Integer(i64),
    String(Rc<str>),
    List(Rc<[Value]>),
    Record(RecordId),
}

/// A file of the root. The first is the root itself.
pub struct Source<'a> {
    pub path: &'a str,
    pub statements: &'a [Statement],
    /// For each included path, an index into the sources.
    pub includes: FxHashMap<&'a str, usize>,
    /// Whether its records are wanted. Those of other files are made only when they are looked up.
    pub is_owned: bool,
    /// Whether those of its records that have no name are wanted too.
    pub wants_anonymous: bool,
}

/// A record of an owned file.
pub struct Made<'a> {
    /// If so, `name` is that of the `defm` around it, which may be empty.
    pub is_anonymous: bool,
    pub name: Name,
    pub record: RecordId,
    pub source: usize,
    pub site: Site<'a>,
}

/// Where a record is defined: at its `def`, or at the outermost `defm` that gave it its name.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub def: &'a Def,
    pub position: Position,
}

#[derive(Default)]
pub struct Evaluator<'a> {
    sources: &'a [Source<'a>],
    steps: usize,
    depth: usize,
    frames: Vec<Frame<'a>>,
    records: Vec<Record<'a>>,
    classes: FxHashMap<&'a str, (&'a Class, Scope)>,
    multiclasses: FxHashMap<&'a str, (&'a Multiclass, Context<'a>)>,
    named: FxHashMap<Name, RecordId>,
    /// The frames that hold the global variables.
    variables: FxHashMap<&'a str, Scope>,
    /// The answers of [`Evaluator::sets_field`] and [`Evaluator::derives_from`].
    setters: FxHashMap<(&'a str, Name), bool>,
    ancestry: FxHashMap<(&'a str, Name), bool>,
    fields: FxHashMap<(RecordId, Name), Value>,
    macros: FxHashSet<&'a str>,
    /// The sources being read, outermost first.
    including: Vec<usize>,
    /// The members of the open `defset`s.
    sets: Vec<Vec<Value>>,
    /// The generating statements of files that are not owned.
    deferred: Vec<(&'a Statement, Context<'a>)>,
    made: Vec<Made<'a>>,
    first_failure: Option<String>,
}

impl<'a> Evaluator<'a> {
    pub fn new(sources: &'a [Source<'a>]) -> Evaluator<'a> {
        Evaluator { sources, ..Evaluator::default() }
    }

    /// Gives the named records. After an explosion only the literal ones are worth keeping.
    pub fn run(&mut self) -> Vec<Made<'a>> {
        self.include(0, Context::default());
        let mut made = std::mem::take(&mut self.made);
        if self.is_spent() {
            made.retain(|made| made.site.def.is_literal);
            self.first_failure = self.note();
            self.steps = MAX_STEPS / 2;
        }
        made
    }

    /// Why some names may be missing.
    pub fn note(&self) -> Option<String> {
        match self.is_spent() {
            true => Some(format!(
                "evaluation takes more than {MAX_STEPS} steps, so generated records are left out"
            )),
            false => self.first_failure.clone(),
        }
    }

    fn is_spent(&self) -> bool {
        self.steps > MAX_STEPS
    }

    /// Charges work that is about to be done, and says whether it may be.
    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps = self.steps.saturating_add(steps);
        (!self.is_spent()).then_some(())
    }

    /// Takes one step, one level deeper.
    fn descend<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.spend(1).filter(|()| self.depth < MAX_DEPTH)?;
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    fn string(&mut self, text: &str) -> Option<Value> {
        self.spend(text.len() / 8).map(|()| Value::String(text.into()))
    }

    fn list(&mut self, elements: Vec<Value>) -> Option<Value> {
        self.spend(elements.len()).map(|()| Value::List(elements.into()))
    }
}

impl Value {
    fn integer(&self) -> Option<i64> {
        match self {
            Value::Integer(value) => Some(*value),
            _ => None,
        }
    }

    fn text(&self) -> Option<&str> {
        match self {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    fn elements(&self) -> Option<&[Value]> {
        match self {
            Value::List(elements) => Some(elements),
            _ => None,
        }
    }

    fn known(self) -> Option<Value> {
        (!matches!(self, Value::Unknown)).then_some(self)
    }
}
