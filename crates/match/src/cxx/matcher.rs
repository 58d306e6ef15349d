//! Fits the elements of a pattern to a sequence of tokens, by backtracking.

use std::ops::{ControlFlow, Range};

use symtrail_api::Budget;
use symtrail_cxx::Lex;
use symtrail_facts::text::Span;

use super::tokens::{LOOSE, NONE, Token};
use crate::pattern::{Found, Variable};

/// Ordinary code takes fewer than ten steps a token. The limit stops a pattern with many `$$$`
/// from trying every way to divide a long list.
const STEPS_PER_TOKEN: usize = 2000;
const STEPS_BETWEEN_DEADLINE_CHECKS: usize = 1 << 14;

pub enum Element {
    Literal(String, Token),
    /// One expression, name or type.
    Operand(Variable),
    /// A variable that is the whole body of an `if` or a loop.
    Statement(Variable),
    /// Any number of arguments or statements.
    List(Variable),
}

impl Element {
    pub fn text(&self) -> Option<&str> {
        match self {
            Element::Literal(text, _) => Some(text),
            _ => None,
        }
    }

    pub fn variable(&self) -> Option<&Variable> {
        match self {
            Element::Literal(..) => None,
            Element::Operand(it) | Element::Statement(it) | Element::List(it) => Some(it),
        }
    }
}

/// The weakest binding powers among the operators of a run of tokens, outside its brackets.
#[derive(Clone, Copy)]
struct Run {
    start: usize,
    end: usize,
    left: u8,
    right: u8,
}

impl Run {
    fn empty(at: usize) -> Run {
        Run { start: at, end: at, left: u8::MAX, right: u8::MAX }
    }

    /// With one more token, or one more pair of brackets. Returns `None` at a closing bracket.
    fn extended(self, tokens: &[Token]) -> Option<Run> {
        let first = tokens.get(self.end)?;
        if first.partner < self.end || first.kind.closes() {
            return None;
        }
        let weaker = |power: u8, own: u8| if own == NONE { power } else { power.min(own) };
        // In `for_each(x) y = 1`, the `=` does not take all that stands before it.
        let starts_anew = self.end > self.start
            && first.left == NONE
            && tokens[self.end - 1].right == NONE
            && tokens[self.end - 1].kind.closes();
        let right = weaker(self.right, if starts_anew { LOOSE } else { NONE });
        Some(Run {
            end: first.partner + 1,
            left: weaker(self.left, first.left),
            right: weaker(right, tokens[first.partner].right),
            ..self
        })
    }

    /// Whether the operators on its two sides take all of it as their operand.
    fn is_whole(self, tokens: &[Token]) -> bool {
        let before = self.start.checked_sub(1).map_or(NONE, |at| tokens[at].right);
        let after = tokens.get(self.end).map_or(NONE, |token| token.left);
        before <= self.left && after <= self.right
    }
}

pub struct Matcher<'a> {
    elements: &'a [Element],
    text: &'a str,
    tokens: &'a [Token],
    budget: &'a Budget,
    steps_left: usize,
    /// The first token of the match that is being tried.
    start: usize,
    bound: Vec<(&'a str, Range<usize>)>,
    /// The matches that start there, each with another end.
    found: Vec<Found>,
}

impl<'a> Matcher<'a> {
    pub fn new(
        elements: &'a [Element],
        text: &'a str,
        tokens: &'a [Token],
        budget: &'a Budget,
    ) -> Matcher<'a> {
        let (steps_left, bound, found) = (STEPS_PER_TOKEN * tokens.len(), Vec::new(), Vec::new());
        Matcher { elements, text, tokens, budget, steps_left, start: 0, bound, found }
    }

    /// Adds all matches. Returns false if it gave up before the end.
    pub fn run(mut self, all: &mut Vec<Found>) -> bool {
        for start in 0..self.tokens.len() {
            if self.may_start_at(start) {
                self.start = start;
                let flow = self.fit(self.elements, start);
                all.append(&mut self.found);
                if flow.is_break() {
                    return false;
                }
            }
        }
        true
    }

    fn may_start_at(&self, start: usize) -> bool {
        let token = &self.tokens[start];
        match &self.elements[0] {
            // The pattern `*$P` is a dereference, and never the end of a product.
            Element::Literal(text, own) => {
                let is_prefix = matches!(own.kind, Lex::Star | Lex::Amp | Lex::Minus | Lex::Plus)
                    || matches!(own.kind, Lex::Step | Lex::OpenParen);
                token.span.of(self.text) == text
                    && !(is_prefix
                        && (token.left != NONE || token.is_specifier || token.is_control))
            }
            // `$T $N` takes all of `unsigned long`, and does not match again at `long`.
            _ => !(token.is_specifier && start > 0 && self.tokens[start - 1].is_specifier),
        }
    }

    fn step(&mut self) -> ControlFlow<()> {
        self.steps_left = self.steps_left.saturating_sub(1);
        let is_due = self.steps_left.is_multiple_of(STEPS_BETWEEN_DEADLINE_CHECKS);
        match self.steps_left == 0 || is_due && self.budget.is_spent() {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }

    fn text_at(&self, index: usize) -> Option<&'a str> {
        self.tokens.get(index).map(|token| token.span.of(self.text))
    }

    /// Tries every way to fit some elements from a token on. Breaks when the steps are used up.
    fn fit(&mut self, elements: &'a [Element], at: usize) -> ControlFlow<()> {
        self.step()?;
        let Some((element, rest)) = elements.split_first() else { return self.finish(at) };
        match element {
            Element::Literal(text, _) if self.text_at(at) == Some(text) => self.fit(rest, at + 1),
            // An empty list needs no comma: `f(a, $$$)` matches `f(a)`.
            Element::Literal(text, _) => match rest {
                [Element::List(variable), rest @ ..] if text == "," => {
                    self.bind(variable, at..at, rest)
                }
                _ => ControlFlow::Continue(()),
            },
            Element::Operand(variable) => self.operand(variable, at, rest),
            Element::Statement(variable) => match self.statement_end(at) {
                Some(end) => self.bind(variable, at..end, rest),
                None => ControlFlow::Continue(()),
            },
            Element::List(variable) => self.list(variable, at, rest),
        }
    }

    fn operand(
        &mut self,
        variable: &'a Variable,
        at: usize,
        rest: &'a [Element],
    ) -> ControlFlow<()> {
        let tokens = self.tokens;
        if tokens.get(at).is_none_or(|first| first.left != NONE || first.is_control) {
            return ControlFlow::Continue(());
        }
        let mut run = Run::empty(at);
        while let Some(longer) = run.extended(tokens) {
            self.step()?;
            let added = tokens[run.end];
            let is_separator = added.kind == Lex::Comma
                || added.is_control && added.kind != Lex::OpenBrace
                || at > 0 && tokens[at - 1].right > longer.left;
            if is_separator {
                break;
            }
            run = longer;
            let last = tokens[run.end - 1];
            if (last.right == NONE || last.is_specifier) && run.is_whole(tokens) {
                self.bind(variable, at..run.end, rest)?;
            }
        }
        ControlFlow::Continue(())
    }

    fn list(&mut self, variable: &'a Variable, at: usize, rest: &'a [Element]) -> ControlFlow<()> {
        let tokens = self.tokens;
        if let [Element::Literal(text, _), rest @ ..] = rest
            && text == ","
        {
            self.bind(variable, at..at, rest)?;
        }
        let mut next = Some(Run::empty(at));
        while let Some(run) = next {
            self.step()?;
            // It ends between two arguments or two statements, and never within one.
            let ends_item = tokens.get(run.end).is_none_or(|after| {
                after.partner < run.end || matches!(after.kind, Lex::Comma | Lex::Semicolon)
            });
            let ends_statement = || {
                let last = tokens[run.end - 1];
                last.is_control
                    && matches!(last.kind, Lex::Semicolon | Lex::CloseBrace | Lex::Colon)
            };
            if run.end == at || ends_item || ends_statement() {
                self.bind(variable, at..run.end, rest)?;
            }
            next = run.extended(tokens);
        }
        ControlFlow::Continue(())
    }

    /// The end of the block, or of the text up to a `;`, that starts at a token.
    fn statement_end(&self, at: usize) -> Option<usize> {
        let mut runs = std::iter::successors(Run::empty(at).extended(self.tokens), |run| {
            run.extended(self.tokens)
        });
        let is_end = |run: &Run| {
            let last = self.tokens[run.end - 1];
            last.is_control && matches!(last.kind, Lex::Semicolon | Lex::CloseBrace)
        };
        runs.find(is_end).map(|run| run.end)
    }

    /// Goes on with a variable standing for some tokens, unless it already stands for others.
    fn bind(
        &mut self,
        variable: &'a Variable,
        range: Range<usize>,
        rest: &'a [Element],
    ) -> ControlFlow<()> {
        let Some(name) = variable.name.as_deref() else { return self.fit(rest, range.end) };
        if let Some((_, earlier)) = self.bound.iter().find(|(other, _)| *other == name) {
            let is_same = earlier.len() == range.len()
                && earlier
                    .clone()
                    .zip(range.clone())
                    .all(|(a, b)| self.text_at(a) == self.text_at(b));
            return if is_same { self.fit(rest, range.end) } else { ControlFlow::Continue(()) };
        }
        self.bound.push((name, range.clone()));
        let flow = self.fit(rest, range.end);
        self.bound.pop();
        flow
    }

    /// Keeps a match if it is a whole piece of code: `a + b` is none in `a + b * c`.
    fn finish(&mut self, end: usize) -> ControlFlow<()> {
        let span = self.span(self.start..end);
        let mut run = Run::empty(self.start);
        while run.end < end {
            self.step()?;
            let Some(longer) = run.extended(self.tokens) else { return ControlFlow::Continue(()) };
            run = longer;
        }
        // A pattern such as `->size = $N` has left out its left side on purpose.
        if self.tokens[self.start].left != NONE {
            run.left = u8::MAX;
        }
        // The pattern `$A * $B` is a product, and never the declaration of a pointer.
        let is_product = matches!(self.elements, [_, Element::Literal(_, own), ..] if own.left != NONE && matches!(own.kind, Lex::Star | Lex::Amp | Lex::AmpAmp));
        if is_product && self.tokens[self.start].is_specifier {
            return ControlFlow::Continue(());
        }
        let is_new = self.found.iter().rev().all(|found| found.span != span);
        if run.end == end && run.is_whole(self.tokens) && is_new {
            let captures =
                self.bound.iter().map(|(name, range)| ((*name).into(), self.span(range.clone())));
            self.found.push(Found { span, captures: captures.collect() });
        }
        ControlFlow::Continue(())
    }

    fn span(&self, range: Range<usize>) -> Span {
        match &self.tokens[range.clone()] {
            [] => {
                let at = self.tokens[range.start.saturating_sub(1)].span.end;
                Span { start: at, end: at }
            }
            [first, .., last] | [first @ last] => {
                Span { start: first.span.start, end: last.span.end }
            }
        }
    }
}
