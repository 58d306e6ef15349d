//! Resolves names in the languages without type inference, such as Ruby, Swift and TableGen.
//!
//! It follows scopes, imports and the types that declarations spell out. Where those end, it ranks
//! the declarations of a name by nearness. Only languages with one flat scope get certain answers.

mod expressions;
mod guess;
mod imports;
mod members;
mod related;
mod scopes;
mod types;
mod value;

use std::cell::{Cell, RefCell};
use std::ops::Deref;

use rustc_hash::FxHashSet;
use symtrail_facts::{Declared, FileId, Name};

use crate::lookup::{Lookup, split_last};
pub use expressions::Evaluator;
use value::{Value, Wanted};

/// Imports and bases may form cycles and lattices, so each occurrence has a budget.
const MAX_STEPS: u32 = 20_000;
const MAX_DEPTH: u32 = 100;

/// A name that is sought in one scope of one file.
type Sought = (FileId, Name, Name, Wanted);

/// The state of one question.
pub struct Search<'a> {
    lookup: &'a Lookup<'a>,
    in_progress: RefCell<FxHashSet<Sought>>,
    steps: Cell<u32>,
    depth: Cell<u32>,
}

impl<'a> Deref for Search<'a> {
    type Target = Lookup<'a>;

    fn deref(&self) -> &Lookup<'a> {
        self.lookup
    }
}

impl<'a> Search<'a> {
    pub fn new(lookup: &'a Lookup<'a>) -> Search<'a> {
        let (in_progress, depth) = Default::default();
        Search { lookup, in_progress, steps: Cell::new(MAX_STEPS), depth }
    }

    fn renew_budget(&self) {
        self.steps.set(if self.program.is_interrupted() { 0 } else { MAX_STEPS });
    }

    /// Takes a step that may lead to further ones. None if the budget is spent.
    fn step<T>(&self, work: impl FnOnce() -> Option<T>) -> Option<T> {
        self.steps.set(self.steps.get().checked_sub(1)?);
        if self.depth.get() == MAX_DEPTH {
            return None;
        }
        self.depth.set(self.depth.get() + 1);
        let result = work();
        self.depth.set(self.depth.get() - 1);
        result
    }

    /// Like [`Search::step`], but a search that has led back to itself finds nothing.
    fn once(&self, sought: Sought, work: impl FnOnce() -> Option<Value>) -> Option<Value> {
        if !self.in_progress.borrow_mut().insert(sought.clone()) {
            return None;
        }
        let result = self.step(work);
        self.in_progress.borrow_mut().remove(&sought);
        result
    }

    /// The declaration in a file whose qualified name is this container.
    fn owner(&self, file: FileId, container: &str) -> Option<Declared> {
        let (outer, name) = split_last(container, self.language(file).separator());
        let found = self.declarations(file, name).filter(|it| it.declaration.container == outer);
        found.min_by_key(|found| !value::is_scope(found.declaration.kind))
    }
}

fn is_same(a: &Declared, b: &Declared) -> bool {
    a.file == b.file && a.declaration.position == b.declaration.position
}

/// Keeps the declarations that a place can mean, and of those the likelier ones.
fn choose(wanted: Wanted, found: impl IntoIterator<Item = Declared>) -> Option<Value> {
    let mut found: Vec<_> =
        found.into_iter().filter(|it| wanted.accepts(&it.declaration)).collect();
    if found.iter().any(|found| wanted.favours(&found.declaration)) {
        found.retain(|found| wanted.favours(&found.declaration));
    }
    Value::items(found)
}
