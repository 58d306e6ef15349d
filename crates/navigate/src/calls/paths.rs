//! How control gets from one function to another.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};
use symtrail_api::{Coverage, Error, Page, Pager, Result, Sink, Summary};
use symtrail_graph::chains::End;
use symtrail_graph::{self as graph, CONTINUE, CallGraph};
use symtrail_snapshot::{Question, View};
use utoipa::ToSchema;

use super::{Call, called_nodes, summary_of};
use crate::select;

const DEFAULT_CHAINS: u32 = 10;
const MAX_CHAINS: u32 = 1_000;

/// The chains of calls from one function to another that repeat no function, shortest first. Among
/// chains of one length, those with fewer indirect or guessed calls come first.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct CallPaths {
    /// A name, a qualified name or its tail, `PATH:LINE:COLUMN`, `PATH:LINE`, or a pasted frame.
    pub from: String,
    /// Likewise.
    pub to: String,
    /// How many chains to give, from 1 to 1,000; without it, 10.
    pub chains: Option<u32>,
    /// Follows only the direct calls whose symbol the language's rules settle.
    pub certain: bool,
    #[serde(flatten)]
    pub page: Page,
}

/// One call of a chain. Its `depth` is its position there, from 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ChainedCall {
    #[serde(flatten)]
    pub call: Call,
    /// From 1.
    pub chain: u32,
}

impl Question for CallPaths {
    const NAME: &'static str = "call-paths";
    type Item = ChainedCall;

    fn answer(&self, view: &View, sink: Sink<ChainedCall>) -> Result<Summary> {
        let wanted = self.chains.unwrap_or(DEFAULT_CHAINS);
        if !(1..=MAX_CHAINS).contains(&wanted) {
            return Err(Error::BadRequest(format!(
                "the number of chains must be from 1 to {MAX_CHAINS}"
            )));
        }
        let (from, to) = (functions(view, &self.from)?, functions(view, &self.to)?);
        let (graph, mut pager, mut chain) = (CallGraph::new(view), Pager::new(self.page, sink), 0);
        let outcome = graph.chains((&from, &to), self.certain, &mut |calls| {
            chain += 1;
            for (depth, call) in (1..).zip(&calls) {
                if pager.push(ChainedCall { call: Call::new(call, depth)?, chain }).is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            if chain == wanted { Ok(ControlFlow::Break(())) } else { CONTINUE }
        });
        let mut cut = None;
        if let Ok(End::Cut { length }) = outcome {
            pager.coverage = Coverage::Capped;
            cut = Some(format!(
                "the search was cut: chains of more than {length} calls were not sought, as too many functions lie that far"
            ));
        }
        Ok(summary_of(outcome, &mut pager, &graph)?.with_notes(cut))
    }
}

/// An end that names no function is an error, since an empty answer would say that there is no path.
fn functions<'v>(view: &'v View, target: &str) -> Result<Vec<graph::Node<'v>>> {
    let mut nodes = called_nodes(&select(view, target)?)?;
    nodes.retain(|it| it.kind().is_callable());
    if nodes.is_empty() {
        return Err(Error::BadRequest(format!(
            "{target:?} names no function that the index declares"
        )));
    }
    Ok(nodes)
}
