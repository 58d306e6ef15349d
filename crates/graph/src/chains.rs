//! Finds the shortest chains of calls from some functions to others.
//!
//! The search grows from both ends, a level at a time and on the side that has less to read. After
//! `a` levels of callees and `b` levels of callers, every chain of up to `a + b` calls is known.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use rustc_hash::FxHashMap;
use symtrail_api::Result;
use symtrail_facts::Kind;

use crate::graph::{CONTINUE, CallGraph};
use crate::model::{Call, Link, Node, NodeKey};

/// How many functions are read before the search gives up.
const MAX_FUNCTIONS: usize = 20_000;
/// How many more are read for further chains, once one is found. In a large program there is nearly
/// always a longer chain, but it takes ever more to find.
const MAX_FUNCTIONS_AFTER_A_CHAIN: usize = 150;
/// How many partial chains of one length are tried.
const MAX_ATTEMPTS: usize = 200_000;
/// A function's callees take about this many times as long to find as its callers.
const COST_OF_CALLEES: usize = 3;

/// Why a search has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// There is no further chain, or no more were wanted.
    Complete,
    /// There may be chains of more calls than this.
    Cut { length: usize },
}

struct Function<'v> {
    node: Node<'v>,
    /// The surest call of each function that it is known to call.
    calls: Vec<(usize, Call<'v>)>,
    callers: Vec<usize>,
    is_end: bool,
    /// Whether the search from the starts, and that from the ends, has come to it.
    is_seen: [bool; 2],
}

struct Search<'g, 'v> {
    graph: &'g CallGraph<'v>,
    only_certain: bool,
    functions: Vec<Function<'v>>,
    numbers: FxHashMap<NodeKey, usize>,
    /// The position of each edge in its caller's list.
    edges: FxHashMap<(usize, usize), usize>,
    starts: Vec<usize>,
}

const FORWARD: usize = 0;
const BACKWARD: usize = 1;

impl<'v> CallGraph<'v> {
    /// Visits chains that repeat no function, the shortest first and among those the surest.
    pub fn chains(
        &self,
        (from, to): (&[Node<'v>], &[Node<'v>]),
        only_certain: bool,
        visit: &mut dyn FnMut(Vec<Call<'v>>) -> Result<ControlFlow<()>>,
    ) -> Result<End> {
        let mut search = Search {
            graph: self,
            only_certain,
            functions: Vec::new(),
            numbers: FxHashMap::default(),
            edges: FxHashMap::default(),
            starts: Vec::new(),
        };
        let mut frontiers = [Vec::new(), Vec::new()];
        for (side, nodes) in [(FORWARD, from), (BACKWARD, to)] {
            for node in nodes {
                let number = search.number(node);
                search.functions[number].is_end |= side == BACKWARD;
                search.reach(number, side, &mut frontiers[side]);
            }
        }
        search.starts.clone_from(&frontiers[FORWARD]);
        let (mut read, mut limit, mut length) = (0, MAX_FUNCTIONS, 0);
        loop {
            // Once one side has nothing left to read, all edges between the two ends are known.
            if frontiers.iter().all(|it| !it.is_empty()) {
                let is_forward =
                    frontiers[FORWARD].len() * COST_OF_CALLEES < frontiers[BACKWARD].len();
                let side = if is_forward { FORWARD } else { BACKWARD };
                read += frontiers[side].len();
                if read > limit {
                    return Ok(End::Cut { length });
                }
                frontiers[side] = search.expand(&frontiers[side], side)?;
            }
            length += 1;
            let Some((chains, may_be_longer)) = search.chains_of(length) else {
                return Ok(End::Cut { length: length - 1 });
            };
            self.check()?;
            for chain in chains {
                limit = limit.min(read + MAX_FUNCTIONS_AFTER_A_CHAIN);
                if visit(chain.into_iter().cloned().collect())?.is_break() {
                    return Ok(End::Complete);
                }
            }
            if !may_be_longer && frontiers.iter().any(Vec::is_empty) {
                return Ok(End::Complete);
            }
        }
    }
}

impl<'v> Search<'_, 'v> {
    fn number(&mut self, node: &Node<'v>) -> usize {
        *self.numbers.entry(node.key()).or_insert_with(|| {
            let (calls, callers) = (Vec::new(), Vec::new());
            let function =
                Function { node: node.clone(), calls, callers, is_end: false, is_seen: [false; 2] };
            self.functions.push(function);
            self.functions.len() - 1
        })
    }

    fn reach(&mut self, number: usize, side: usize, frontier: &mut Vec<usize>) {
        if !std::mem::replace(&mut self.functions[number].is_seen[side], true) {
            frontier.push(number);
        }
    }

    /// Reads the callees or the callers of some functions, and returns those that are new.
    fn expand(&mut self, frontier: &[usize], side: usize) -> Result<Vec<usize>> {
        let mut next = Vec::new();
        for &number in frontier {
            let node = self.functions[number].node.clone();
            let calls = if side == FORWARD { self.calls_in(&node)? } else { self.calls_of(&node)? };
            for call in calls {
                let other = if side == FORWARD { call.callee.clone() } else { call.site.caller() };
                let Some(other) = other.filter(|it| it.kind() != Kind::Macro) else { continue };
                let other = self.number(&other);
                self.reach(other, side, &mut next);
                self.add(if side == FORWARD { (number, other) } else { (other, number) }, call);
            }
        }
        Ok(next)
    }

    fn calls_of(&self, function: &Node<'v>) -> Result<Vec<Call<'v>>> {
        let mut calls = Vec::new();
        let _ =
            self.graph.callers(&self.graph.called(function)?, self.only_certain, &mut |call| {
                // A chain takes a guess only if the name is guessed to mean this very function.
                let named = call.site.meaning.as_ref().map(|it| it.resolution.id);
                let is_other = call.link.is_guess
                    && call.link.indirect.is_none()
                    && call.link.via.is_empty()
                    && !call.link.is_implicit
                    && named != Some(function.symbol.resolution.id);
                calls.extend((!is_other).then_some(call));
                CONTINUE
            })?;
        Ok(calls)
    }

    fn calls_in(&self, function: &Node<'v>) -> Result<Vec<Call<'v>>> {
        let mut calls = Vec::new();
        let _ = self.graph.callees(function, self.only_certain, &mut |outgoing| {
            let named = outgoing.site.named().filter(|it| it.kind().is_callable()).map(|node| {
                let is_guess = !node.symbol.resolution.symbol_is_certain;
                (node, Link { is_guess, is_implicit: outgoing.is_implicit, ..Link::default() })
            });
            let all = named.into_iter().chain(outgoing.reaches);
            calls.extend(all.map(|(node, link)| Call {
                site: outgoing.site.clone(),
                callee: Some(node),
                link,
            }));
            CONTINUE
        })?;
        Ok(calls)
    }

    fn add(&mut self, (caller, callee): (usize, usize), call: Call<'v>) {
        let calls = &mut self.functions[caller].calls;
        let position = *self.edges.entry((caller, callee)).or_insert(calls.len());
        match calls.get_mut(position) {
            Some((_, known)) if call.link.doubt() < known.link.doubt() => *known = call,
            Some(_) => {}
            None => {
                calls.push((callee, call));
                self.functions[callee].callers.push(caller);
            }
        }
    }

    /// The fewest known calls from each function to an end.
    fn distances(&self) -> Vec<Option<usize>> {
        let mut distances: Vec<_> =
            self.functions.iter().map(|it| it.is_end.then_some(0)).collect();
        let mut open: VecDeque<_> =
            (0..distances.len()).filter(|&it| distances[it].is_some()).collect();
        while let Some(number) = open.pop_front() {
            for &caller in &self.functions[number].callers {
                if distances[caller].is_none() {
                    distances[caller] = distances[number].map(|it| it + 1);
                    open.push_back(caller);
                }
            }
        }
        distances
    }

    /// The known chains of exactly some length, and whether a longer one is possible among the
    /// known edges. Returns `None` if that takes too many attempts and none has been found.
    fn chains_of(&self, length: usize) -> Option<(Vec<Vec<&Call<'v>>>, bool)> {
        let distances = self.distances();
        let (mut chains, mut may_be_longer, mut attempts) = (Vec::new(), false, 0);
        for &start in &self.starts {
            // Each function on the chain so far, with how many of its calls have been tried.
            let mut stack = vec![(start, 0)];
            while let Some((number, tried)) = stack.last_mut() {
                let Some(&(callee, _)) = self.functions[*number].calls.get(*tried) else {
                    stack.pop();
                    continue;
                };
                *tried += 1;
                let is_end = self.functions[callee].is_end;
                // A chain from a function to itself is the one case in which a function repeats.
                let repeats = stack.iter().any(|it| it.0 == callee) && !(is_end && callee == start);
                let Some(distance) = distances[callee].filter(|_| !repeats) else { continue };
                attempts += 1;
                if attempts > MAX_ATTEMPTS {
                    return (!chains.is_empty()).then(|| (sorted(chains), true));
                }
                if stack.len() + distance > length {
                    may_be_longer = true;
                } else if !is_end {
                    stack.push((callee, 0));
                } else if stack.len() == length {
                    let calls = stack
                        .iter()
                        .map(|&(number, tried)| &self.functions[number].calls[tried - 1].1);
                    chains.push(calls.collect());
                }
            }
        }
        Some((sorted(chains), may_be_longer))
    }
}

fn sorted<'c, 'v>(mut chains: Vec<Vec<&'c Call<'v>>>) -> Vec<Vec<&'c Call<'v>>> {
    chains.sort_by_cached_key(|chain| {
        let doubts = || chain.iter().map(|it| it.link.doubt());
        (doubts().max(), doubts().sum::<u32>())
    });
    chains
}
