//! Resolves names by inferring types, in the languages that are lowered to [`Term`]s.
//!
//! Inference runs on demand: a name asks for the type of its receiver, which asks for the result of
//! a call, and so on, into the stored terms of other files. Results are kept for one question.
//!
//! Certainty is not part of a type. A step that guesses calls [`Inference::doubt`], and that marks
//! every result which depends on the step.

mod answers;
mod calls;
mod compatibility;
mod display;
mod entities;
mod evaluate;
mod extensions;
mod generics;
mod library;
mod members;
mod memo;
mod modules;
mod names;
mod operations;
mod packages;
mod related;
mod rust_paths;
mod types;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use bumpalo::Bump;
use rustc_hash::FxHashMap;
use symtrail_facts::{Declaration, FileId, Space, Term};

use crate::lookup::Lookup;
use entities::Entity;
use memo::{Frames, Memo};
use types::{Ancestor, Callable, Meaning, Source, Ty};

/// The memory of one question. Types refer into it, which makes them cheap to copy.
#[derive(Default)]
pub struct Arena {
    values: Bump,
    declarations: typed_arena::Arena<Arc<Declaration>>,
}

/// A term's address tells it from all others, whichever file or declaration holds it.
type TermKey = *const Term;

type Entities<'a> = &'a [&'a Entity<'a>];

pub struct Inference<'a> {
    lookup: &'a Lookup<'a>,
    arena: &'a Arena,
    /// The terms of the file that is being resolved.
    unit: Option<&'a Source<'a>>,
    frames: Frames,
    is_doubtful: Cell<bool>,
    /// The aliases that are being expanded, which ends the expansion of recursive ones.
    open_aliases: RefCell<Vec<TermKey>>,
    entities: RefCell<FxHashMap<(FileId, &'a str), Entities<'a>>>,
    library: RefCell<FxHashMap<(TermKey, &'a str), &'a Entity<'a>>>,
    /// By the term, and the address of the bindings of its type parameters.
    types: Memo<(TermKey, usize), Ty<'a>>,
    meanings: Memo<TermKey, Meaning<'a>>,
    callees: Memo<TermKey, Option<Callable<'a>>>,
    ancestors: Memo<*const Entity<'a>, &'a [Ancestor<'a>]>,
    own_members: Memo<(*const Entity<'a>, &'a str), Entities<'a>>,
    /// By file, container, name, space, and whether glob imports count.
    in_containers: Memo<(FileId, &'a str, &'a str, Space, bool), Option<Meaning<'a>>>,
    imports: Memo<(FileId, &'a str, &'a str), Meaning<'a>>,
    /// What any file declares under a name, as seen from one file.
    namesakes: Memo<(FileId, &'a str), Entities<'a>>,
}

impl<'a> Inference<'a> {
    pub fn new(lookup: &'a Lookup<'a>, arena: &'a Arena) -> Inference<'a> {
        let unit = lookup.unit.map(|unit| {
            let (language, terms) = (lookup.language(unit.file), &unit.analysis.bodies.terms.all);
            &*arena.values.alloc(Source { file: unit.file, language, terms })
        });
        Inference {
            lookup,
            arena,
            unit,
            frames: Frames::default(),
            is_doubtful: Cell::new(false),
            open_aliases: RefCell::default(),
            entities: RefCell::default(),
            library: RefCell::default(),
            types: Memo::default(),
            meanings: Memo::default(),
            callees: Memo::default(),
            ancestors: Memo::default(),
            own_members: Memo::default(),
            in_containers: Memo::default(),
            imports: Memo::default(),
            namesakes: Memo::default(),
        }
    }

    fn keep<T: Copy>(&self, value: T) -> &'a T {
        self.arena.values.alloc(value)
    }

    fn keep_all<T: Copy>(&self, values: impl IntoIterator<Item = T>) -> &'a [T] {
        self.arena.values.alloc_slice_copy(&Vec::from_iter(values))
    }

    fn keep_text(&self, text: &str) -> &'a str {
        self.arena.values.alloc_str(text)
    }

    /// Says that what is being worked out rests on a guess.
    fn doubt(&self) {
        self.is_doubtful.set(true);
    }

    fn doubt_if(&self, condition: bool) {
        self.is_doubtful.set(self.is_doubtful.get() || condition);
    }

    /// Does some work without passing on its doubt, and returns that with the result.
    fn isolated<T>(&self, work: impl FnOnce() -> T) -> (T, bool) {
        let outer = self.is_doubtful.replace(false);
        let result = work();
        (result, self.is_doubtful.replace(outer))
    }

    /// Searches somewhere. The doubts of a search that finds nothing are dropped.
    fn attempt<T>(&self, search: impl FnOnce() -> Option<T>) -> Option<T> {
        let (found, is_doubtful) = self.isolated(search);
        self.doubt_if(is_doubtful && found.is_some());
        found
    }
}
