//! Finds the functions from which some definitions can be reached, the nearest first.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;
use symtrail_api::Result;
use symtrail_facts::Kind;

use crate::graph::{CONTINUE, CallGraph};
use crate::model::{Call, Node};

/// How many functions are followed. In a kernel, a change to a lock reaches nearly all of them.
pub const MAX_FUNCTIONS: usize = 50_000;

/// A function, or code outside functions, that can reach a change.
pub struct Affected<'v> {
    /// Its surest call of something that is nearer to the change.
    pub call: Call<'v>,
    /// How many calls lead from it to the change.
    pub depth: u32,
    /// The greatest [`crate::Link::doubt`] among those calls.
    pub doubt: u32,
}

impl<'v> CallGraph<'v> {
    /// Visits each function once. Returns whether the walk was cut at [`MAX_FUNCTIONS`].
    pub fn affected(
        &self,
        changed: &[Node<'v>],
        max_depth: u32,
        only_certain: bool,
        visit: &mut dyn FnMut(Affected<'v>) -> Result<ControlFlow<()>>,
    ) -> Result<bool> {
        let mut seen: FxHashSet<_> = changed.iter().map(Node::key).collect();
        let mut seen_places = FxHashSet::default();
        let mut level: Vec<_> = changed.iter().map(|node| (node.clone(), 0)).collect();
        for depth in 1..=max_depth {
            let mut next = Vec::new();
            // Direct calls are given as they are found. The others wait for the end of the level,
            // since their callers may yet turn out to have a direct one.
            let mut doubtful = Vec::new();
            let mut give = |call: Call<'v>, doubt: u32| {
                let is_new = match (call.site.caller(), &call.site.place.context.function) {
                    (Some(caller), _) => {
                        seen.insert(caller.key()) && {
                            next.push((caller, doubt));
                            true
                        }
                    }
                    (None, function) => {
                        let (project, file, _) = call.site.key();
                        seen_places.insert((project, file, function.as_ref().map(|it| it.1)))
                    }
                };
                if seen.len() > MAX_FUNCTIONS {
                    return Ok(ControlFlow::Break(()));
                }
                if is_new { visit(Affected { call, depth, doubt }) } else { CONTINUE }
            };
            let mut flow = ControlFlow::Continue(());
            for (node, so_far) in &level {
                let called = self.called(node)?;
                flow = self.callers(&called, only_certain, &mut |call| {
                    let context = &call.site.place.context;
                    let is_in_macro =
                        context.caller.as_ref().is_some_and(|it| it.resolution.kind == Kind::Macro);
                    // A declaration that names a type runs nothing.
                    if is_in_macro || called.counts_uses && context.function.is_none() {
                        return CONTINUE;
                    }
                    match call.link.doubt().max(*so_far) {
                        0 => return give(call, 0),
                        doubt => doubtful.push((call, doubt)),
                    }
                    CONTINUE
                })?;
                if flow.is_break() {
                    break;
                }
            }
            doubtful.sort_by_key(|(_, doubt)| *doubt);
            for (call, doubt) in doubtful {
                if flow.is_continue() {
                    flow = give(call, doubt)?;
                }
            }
            if flow.is_break() || next.is_empty() {
                break;
            }
            level = next;
        }
        Ok(seen.len() > MAX_FUNCTIONS)
    }
}
