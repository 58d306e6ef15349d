//! Remembers results, ends cycles, and keeps each question within its limits.
//!
//! Work that meets itself again gets a fallback there. What was computed from that fallback is only
//! provisional: it holds until the work that started the cycle ends. An answer therefore does not
//! depend on which names were asked about before it.

use std::cell::{Cell, RefCell};
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::Inference;

/// The steps that one name may take. Real code stays under a tenth of them.
const MAX_STEPS: u32 = 200_000;

/// Inference is recursive, and this keeps it within a thread's stack.
const MAX_DEPTH: usize = 160;

const STEPS_BETWEEN_INTERRUPTS: u32 = 2048;

pub struct Memo<K, V>(RefCell<FxHashMap<K, Entry<V>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo(RefCell::default())
    }
}

#[derive(Clone, Copy)]
struct Entry<V> {
    value: V,
    is_doubtful: bool,
    /// For a provisional value: the depth and the number of the frame with which it ends.
    lasts: Option<(usize, u32)>,
}

/// The stack of unfinished work.
#[derive(Default)]
pub struct Frames {
    /// A number for each frame, which no other frame ever has.
    open: RefCell<Vec<u32>>,
    count: Cell<u32>,
    /// The depth of the outermost frame whose fallback the current frame has used.
    cycle: Cell<Option<usize>>,
    steps: Cell<u32>,
}

impl Frames {
    fn push(&self) -> (usize, u32) {
        let mut open = self.open.borrow_mut();
        self.count.set(self.count.get() + 1);
        open.push(self.count.get());
        (open.len() - 1, self.count.get())
    }

    fn depend_on(&self, depth: usize) {
        self.cycle.set(Some(self.cycle.get().map_or(depth, |known| known.min(depth))));
    }
}

impl Inference<'_> {
    /// Answers one question with a fresh budget, and says whether the answer is certain.
    pub(super) fn question<T>(&self, work: impl FnOnce() -> T) -> (T, bool) {
        self.frames.steps.set(MAX_STEPS);
        self.frames.push();
        let (result, is_doubtful) = self.isolated(work);
        self.frames.open.borrow_mut().pop();
        self.frames.cycle.set(None);
        (result, !is_doubtful && self.frames.steps.get() > 0)
    }

    /// Takes a step that may lead to further ones, or returns the fallback at a limit.
    pub(super) fn step<T>(&self, fallback: T, work: impl FnOnce() -> T) -> T {
        let frames = &self.frames;
        let left = frames.steps.get().saturating_sub(1);
        let is_due = left > 0 && left.is_multiple_of(STEPS_BETWEEN_INTERRUPTS);
        frames.steps.set(if is_due && self.lookup.program.is_interrupted() { 0 } else { left });
        if frames.steps.get() == 0 || frames.open.borrow().len() >= MAX_DEPTH {
            frames.depend_on(0);
            self.doubt();
            return fallback;
        }
        frames.push();
        let result = work();
        frames.open.borrow_mut().pop();
        result
    }

    pub(super) fn memoized<K: Copy + Eq + Hash, V: Copy>(
        &self,
        memo: &Memo<K, V>,
        key: K,
        fallback: V,
        work: impl FnOnce() -> V,
    ) -> V {
        let frames = &self.frames;
        let known = memo.0.borrow().get(&key).copied();
        let is_open = |(depth, number)| frames.open.borrow().get(depth) == Some(&number);
        if let Some(entry) = known.filter(|entry| entry.lasts.is_none_or(is_open)) {
            entry.lasts.into_iter().for_each(|(depth, _)| frames.depend_on(depth));
            self.doubt_if(entry.is_doubtful);
            return entry.value;
        }
        self.step(fallback, || {
            let depth = frames.open.borrow().len() - 1;
            let frame = |depth: usize| (depth, frames.open.borrow()[depth]);
            let running = Entry { value: fallback, is_doubtful: false, lasts: Some(frame(depth)) };
            memo.0.borrow_mut().insert(key, running);
            let outer = frames.cycle.take();
            let (value, is_doubtful) = self.isolated(work);
            let cycle = frames.cycle.replace(outer).filter(|&start| start < depth);
            cycle.into_iter().for_each(|start| frames.depend_on(start));
            memo.0.borrow_mut().insert(key, Entry { value, is_doubtful, lasts: cycle.map(frame) });
            self.doubt_if(is_doubtful);
            value
        })
    }
}
