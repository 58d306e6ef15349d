//! Follows the tests and assignments that change the type of a variable along a function.
//!
//! Code is lowered once, in the order of the text. Branches are joined, and loops are not repeated:
//! a variable has the type that it has in the first round.

use rustc_hash::FxHashMap;
use symtrail_facts::{Binding, Modifiers, Name, Term, TermId};
use tree_sitter::Node;

use super::{Children, Lowering, NONE, span};

/// A variable or a path of members: the offset of the local that starts it, and its text.
type Reference<'a> = (u32, &'a str);

/// The references whose types a branch has changed, with their types at its end.
pub type Changes<'a> = FxHashMap<Reference<'a>, TermId>;

/// Longer paths are not narrowed, which spares hashing whole chains of calls.
const MAX_REFERENCE: usize = 80;

#[derive(Default)]
pub struct Flow<'a> {
    current: Changes<'a>,
    /// What each change replaced, so that a branch can be taken back.
    log: Vec<(Reference<'a>, Option<TermId>)>,
    open_conditions: u32,
}

impl Flow<'_> {
    pub fn is_in_condition(&self) -> bool {
        self.open_conditions > 0
    }
}

/// Whether the end of a statement or block is never reached.
pub fn leaves(node: Option<Node<'_>>) -> bool {
    let is_block = |it: &Node<'_>| matches!(it.kind(), "block" | "statement_block" | "else_clause");
    let last = std::iter::successors(node, |it| is_block(it).then(|| it.last())?).last();
    let jumps = ["return_", "raise_", "throw_", "continue_", "break_"];
    last.is_some_and(|last| jumps.iter().any(|jump| last.kind().starts_with(jump)))
}

impl<'a> Lowering<'a> {
    fn reference(&self, node: Node<'a>) -> Option<Reference<'a>> {
        let text = Some(self.text(node)).filter(|text| text.len() <= MAX_REFERENCE)?;
        let root = self.analysis.occurrence_at(span(node).start);
        match root.map(|index| self.analysis.occurrences[index].binding) {
            Some(Binding::Local(at)) => Some((at, text)),
            _ => Some((0, text)),
        }
    }

    pub fn narrowed(&self, node: impl Into<Option<Node<'a>>>) -> Option<TermId> {
        let node = node.into().filter(|_| !self.flow.current.is_empty())?;
        self.flow.current.get(&self.reference(node)?).copied().filter(|it| it.is_some())
    }

    /// Says which type a reference has from here on. [`NONE`] restores its declared type.
    pub fn narrow(&mut self, node: impl Into<Option<Node<'a>>>, term: TermId) {
        if let Some(reference) = node.into().and_then(|node| self.reference(node)) {
            self.change(reference, term);
        }
    }

    /// Takes back the narrowing of a name that no local binds.
    pub fn forget(&mut self, name: &'a str) {
        self.change((0, name), NONE);
    }

    fn change(&mut self, reference: Reference<'a>, term: TermId) {
        let before = self.flow.current.insert(reference, term);
        self.flow.log.push((reference, before));
    }

    /// Lowers a condition, and keeps the terms of its parts for [`Lowering::assume`].
    pub fn condition(&mut self, node: impl Into<Option<Node<'a>>>) -> TermId {
        self.flow.open_conditions += 1;
        let term = self.value(node, NONE);
        self.flow.open_conditions -= 1;
        term
    }

    /// The term of a part of a condition.
    pub fn tested(&self, node: impl Into<Option<Node<'a>>>) -> TermId {
        node.into().and_then(|node| self.lowered.get(&node.id()).copied()).unwrap_or(NONE)
    }

    pub fn assume(&mut self, condition: impl Into<Option<Node<'a>>>, holds: bool) {
        self.descend(condition.into(), |it, node| (it.syntax.assume)(it, node, holds));
    }

    /// Narrows a part of a condition by a test: a type, or a call of a predicate.
    pub fn assume_type(&mut self, subject: Option<Node<'a>>, test: TermId, holds: bool) {
        let value = self.narrowed(subject).unwrap_or(self.tested(subject));
        let narrowed = self.add(Term::Narrowed { value, test, holds });
        self.narrow(subject, narrowed);
    }

    /// Narrows by `left && right` or `left || right`, where that says something of both.
    pub fn assume_both(&mut self, node: Node<'a>, is_and: bool, holds: bool) {
        if is_and == holds {
            self.assume(node.field("left"), holds);
            self.assume(node.field("right"), holds);
        }
    }

    /// Lowers code that may not run, and takes back what it did to the types of variables.
    pub fn branch<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> (T, Changes<'a>) {
        let start = self.flow.log.len();
        let result = lower(self);
        let mut changes = Changes::default();
        for (reference, before) in self.flow.log.split_off(start).into_iter().rev() {
            let after = match before {
                Some(before) => self.flow.current.insert(reference, before),
                None => self.flow.current.remove(&reference),
            };
            changes.entry(reference).or_insert(after.unwrap_or(NONE));
        }
        (result, changes)
    }

    /// Continues after some branches, of which one has run to its end.
    pub fn join(&mut self, branches: Vec<Changes<'a>>) {
        let mut references: Vec<_> = branches.iter().flat_map(|it| it.keys().copied()).collect();
        references.sort_unstable();
        references.dedup();
        for reference in references {
            let before = self.flow.current.get(&reference).copied();
            let each = branches.iter().map(|it| it.get(&reference).copied().or(before));
            let each: Option<Vec<_>> = each.map(|it| it.filter(|it| it.is_some())).collect();
            let joined = each.map_or(NONE, |each| self.union(each));
            self.change(reference, joined);
        }
    }

    /// Lowers code that may run or not, such as the body of a loop.
    pub fn optional(&mut self, lower: impl FnOnce(&mut Self)) {
        let ((), changes) = self.branch(lower);
        self.join(vec![changes, Changes::default()]);
    }

    /// Lowers `if a {} else if b {} else {}` or a conditional expression, given the condition and
    /// the body of each arm. Returns the union of the bodies.
    pub fn choice(
        &mut self,
        arms: Vec<(Option<Node<'a>>, Option<Node<'a>>)>,
        otherwise: Option<Node<'a>>,
        expected: TermId,
    ) -> TermId {
        let (mut results, mut ends) = (Vec::new(), Vec::new());
        let (_, last) = self.branch(|it| {
            for (condition, body) in arms {
                it.condition(condition);
                let (result, changes) = it.branch(|it| {
                    it.assume(condition, true);
                    it.value(body, expected)
                });
                if !leaves(body) {
                    results.push(result);
                    ends.push(changes);
                }
                it.assume(condition, false);
            }
            let result = it.value(otherwise, expected);
            results.extend((otherwise.is_some() && !leaves(otherwise)).then_some(result));
        });
        ends.extend((!leaves(otherwise)).then_some(last));
        self.join(ends);
        self.union(results)
    }

    /// A node with the fields `condition`, `consequence` and `alternative`.
    pub fn conditional(&mut self, node: Node<'a>, expected: TermId) -> TermId {
        let (mut arms, mut rest) = (Vec::new(), Some(node));
        // A chain of `else if` is nested in the tree, and may be longer than the limit of depth.
        while let Some(arm) = rest.filter(|it| it.kind() == node.kind()) {
            self.value(arm.field("initializer"), NONE);
            arms.push((arm.field("condition"), arm.field("consequence")));
            rest = arm.field("alternative");
            if rest.is("else_clause") {
                rest = rest.first();
            }
        }
        self.choice(arms, rest, expected)
    }

    /// `left && right` or `left || right`. Returns the terms of both.
    pub fn short_circuit(&mut self, node: Node<'a>, is_and: bool, expected: TermId) -> [TermId; 2] {
        let left = self.condition(node.field("left"));
        let (right, _) = self.branch(|it| {
            it.assume(node.field("left"), is_and);
            it.value(node.field("right"), expected)
        });
        [left, right]
    }

    /// Records a value of a variable or field without a written type, and returns the union of all
    /// its values. The container is that of its declaration, or for a local empty.
    pub fn assign(&mut self, container: Name, name: Option<Node<'a>>, value: TermId) -> TermId {
        let Some(occurrence) = self.occurrence(name) else { return NONE };
        let found = self.analysis.occurrences[occurrence];
        let all = match found.binding {
            Binding::Local(at) => self.local(at),
            _ => {
                let key = (container, self.word(occurrence));
                let all = self.assigned.get(&key).copied().unwrap_or_else(|| self.reserve());
                self.assigned.insert(key, all);
                all
            }
        };
        match self.term(all) {
            Term::Union(values) => values.push(value),
            unset @ Term::Unknown => *unset = Term::Union(vec![value]),
            _ => {}
        }
        match found.binding {
            Binding::Declares(_) => _ = self.define(name, all, Modifiers::INFERRED),
            Binding::Local(_) => _ = self.note(occurrence, value),
            Binding::Free => {}
        }
        all
    }
}
