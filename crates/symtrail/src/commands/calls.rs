//! `callers` and `callees`, as lists, trees or graphs.

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use itertools::Itertools;
use symtrail_engine::Question;
use symtrail_engine::navigate::{self, Call, Node};

use super::navigate::{Target, with_guesses};
use crate::context::{Context, Outcome};
use crate::output::Layout;
use crate::output::styles::PLAIN;

#[derive(Args)]
struct Graph {
    #[command(flatten)]
    target: Target,
    /// How many levels to give, as a tree
    #[arg(long, value_name = "N")]
    depth: Option<u32>,
    /// Leave out the guesses
    #[arg(long)]
    certain: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    /// Call sites
    #[default]
    Text,
    /// A graph for Graphviz, in which guesses are dashed
    Dot,
}

/// List the calls of a function, also those through wrapper macros
#[derive(Args)]
pub struct Callers {
    #[command(flatten)]
    graph: Graph,
}

impl Callers {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let Graph { target: Target { target }, depth, certain, format } = self.graph;
        let question = navigate::Callers { target, depth, certain, page: context.page() };
        print(context, &question, depth, format)
    }
}

/// List the calls in a function
#[derive(Args)]
pub struct Callees {
    #[command(flatten)]
    graph: Graph,
}

impl Callees {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let Graph { target: Target { target }, depth, certain, format } = self.graph;
        let question = navigate::Callees { target, depth, certain, page: context.page() };
        print(context, &question, depth, format)
    }
}

fn print(
    context: &mut Context,
    question: &impl Question<Item = Call>,
    depth: Option<u32>,
    format: Format,
) -> Result<Outcome> {
    if format == Format::Dot {
        ensure!(context.output.layout != Layout::Json, "give either --json or --format dot");
        let (calls, summary) = context.backend()?.collect(question)?;
        let lines = if calls.is_empty() { Vec::new() } else { dot(&calls) };
        lines.iter().try_for_each(|line| context.output.line(PLAIN, line))?;
        return context.conclude(&summary, calls.len() as u64);
    }
    with_guesses(
        context,
        question,
        |call| &call.record,
        |output, call| {
            let via = (!call.via.is_empty()).then(|| format!("through {}", call.via.join(", ")));
            let record = &call.record;
            if depth.is_some_and(|depth| depth > 1) {
                return output.nested_record(record, call.depth, &Vec::from_iter(via));
            }
            let start = record.column as usize - 1;
            let name = record.named.as_ref().map(|named| start..start + named.name.len());
            output.marked_record(record, &Vec::from_iter(name), &Vec::from_iter(via))
        },
    )
}

fn dot(calls: &[Call]) -> Vec<String> {
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    let key = |node: &Node| quoted(node.id.as_ref().unwrap_or(&node.symbol));
    let mut lines =
        vec!["digraph calls {".to_owned(), "  rankdir=LR;".into(), "  node [shape=box];".into()];
    let mut edges = Vec::new();
    for call in calls {
        let outside = Node { symbol: call.record.path.clone(), id: None, target: None };
        let caller = call.caller.as_ref().unwrap_or(&outside);
        lines.extend(
            [caller, &call.callee]
                .map(|it| format!("  {} [label={}];", key(it), quoted(&it.symbol))),
        );
        let is_guess =
            call.record.named.as_ref().is_none_or(|it| !it.certain && it.alternatives.is_empty());
        let style = if is_guess || call.record.is_possible() { "dashed" } else { "solid" };
        let (from, to, label) = (key(caller), key(&call.callee), quoted(&call.via.join(", ")));
        edges.push(format!("  {from} -> {to} [style={style}, label={label}];"));
    }
    lines.into_iter().chain(edges).unique().chain(["}".to_owned()]).collect()
}
