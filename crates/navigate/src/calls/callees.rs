//! What a function calls, as a list or a tree.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use symtrail_api::{Page, Pager, Result, Sink, Summary};
use symtrail_facts::Kind;
use symtrail_graph::{self as graph, CONTINUE, CallGraph, Flow, Link, NodeKey};
use symtrail_snapshot::{Question, View};
use utoipa::ToSchema;

use super::{Call, Node, Reached, nodes_of, summary_of};
use crate::{checked_depth, select};

/// The calls in a target's body, also implicit ones, each with the functions that it can run. Each
/// is followed by the calls in those.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Callees {
    /// A name, a qualified name or its tail, `PATH:LINE:COLUMN`, `PATH:LINE`, or a pasted frame.
    pub target: String,
    /// How many levels to give; without it, one.
    pub depth: Option<u32>,
    /// Keeps only those whose symbol the language's rules settle, and follows no indirect call.
    pub certain: bool,
    #[serde(flatten)]
    pub page: Page,
}

struct Walk<'g, 'v, 's> {
    graph: &'g CallGraph<'v>,
    max_depth: u32,
    certain: bool,
    pager: Pager<'s, Call>,
    expanded: FxHashSet<NodeKey>,
}

fn has_body(node: &graph::Node) -> bool {
    node.kind().is_callable() || node.kind() == Kind::Macro
}

impl Question for Callees {
    const NAME: &'static str = "callees";
    type Item = Call;

    fn answer(&self, view: &View, sink: Sink<Call>) -> Result<Summary> {
        let (graph, mut functions) =
            (CallGraph::new(view), nodes_of(&select(view, &self.target)?)?);
        functions.retain(has_body);
        let mut walk = Walk {
            graph: &graph,
            max_depth: checked_depth(self.depth)?,
            certain: self.certain,
            pager: Pager::new(self.page, sink),
            expanded: functions.iter().map(graph::Node::key).collect(),
        };
        let outcome = walk.callees_of_each(&functions, 1);
        summary_of(outcome, &mut walk.pager, &graph)
    }
}

impl<'v> Walk<'_, 'v, '_> {
    fn callees_of_each(&mut self, functions: &[graph::Node<'v>], depth: u32) -> Flow {
        for function in functions {
            let is_new = depth == 1 || self.expanded.insert(function.key());
            if is_new && self.callees(function, depth)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        CONTINUE
    }

    fn callees(&mut self, function: &graph::Node<'v>, depth: u32) -> Flow {
        let graph = self.graph;
        graph.callees(function, self.certain, &mut |outgoing| {
            let (snapshot, named) = (outgoing.site.file.snapshot, outgoing.site.named());
            let link = Link { is_implicit: outgoing.is_implicit, ..Link::default() };
            let call = graph::Call { site: outgoing.site, callee: named.clone(), link };
            let call = Call {
                caller: Some(Node::new(function, snapshot)),
                dispatch: outgoing.indirect.map(Into::into),
                reaches: outgoing
                    .reaches
                    .iter()
                    .map(|(node, link)| Reached::new(node, link, snapshot))
                    .collect(),
                ..Call::new(&call, depth)?
            };
            if self.pager.push(call).is_break() {
                return Ok(ControlFlow::Break(()));
            }
            if depth == self.max_depth {
                return CONTINUE;
            }
            // A macro's own calls come on the next level, where the macro is expanded.
            let reached = outgoing
                .reaches
                .into_iter()
                .filter(|(_, link)| link.via.is_empty() || link.indirect.is_some());
            let next: Vec<_> =
                named.filter(has_body).into_iter().chain(reached.map(|(node, _)| node)).collect();
            self.callees_of_each(&next, depth + 1)
        })
    }
}
