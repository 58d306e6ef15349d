//! `callers` and `callees`, as lists, trees or graphs.

mod program;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use itertools::Itertools;
pub use program::{CallPaths, Impact, Unused};
use symtrail_engine::navigate::{self, Call, Node};
use symtrail_engine::{Question, Record};

use super::navigate::{Target, with_guesses};
use crate::context::{Context, Outcome};
use crate::output::styles::{FAINT, PLAIN};
use crate::output::{Layout, Output};

#[derive(Args)]
struct Graph {
    #[command(flatten)]
    target: Target,
    /// How many levels to give, as a tree
    #[arg(long, value_name = "N")]
    depth: Option<u32>,
    /// Leave out guesses and indirect calls
    #[arg(long)]
    certain: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Call sites
    #[default]
    Text,
    /// Each call indented by its depth, with its caller and its callee
    Tree,
    /// A graph for Graphviz, in which indirect calls are dotted and guesses dashed
    Dot,
}

/// List the calls of a function, also through macros, virtual methods and pointers
#[derive(Args)]
pub struct Callers {
    #[command(flatten)]
    graph: Graph,
    /// Only the calls in files that fit this glob; it may be repeated
    #[arg(long = "path", value_name = "GLOB")]
    paths: Vec<String>,
    /// Count the calls that --limit leaves out
    #[arg(long)]
    exact_total: bool,
}

impl Callers {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let Graph { target: Target { target }, depth, certain, format } = self.graph;
        let (paths, exact_total, page) = (self.paths, self.exact_total, context.page());
        let question = navigate::Callers { target, depth, certain, paths, exact_total, page };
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
        return print_graph(context, question, |call| call);
    }
    if format == Format::Tree {
        return context.answer(question, tree_row);
    }
    with_guesses(
        context,
        question,
        |call| &call.record,
        |output, call| {
            let (record, mut remarks) = (&for_display(call), call.remarks());
            remarks.extend(reached(call));
            if depth.is_some_and(|depth| depth > 1) {
                return output.nested_record(record, call.depth, &remarks);
            }
            let start = record.column as usize - 1;
            let is_spelled = |name: &&str| {
                record
                    .text
                    .as_ref()
                    .and_then(|it| it.get(start..))
                    .is_some_and(|it| it.starts_with(name))
            };
            let name = record
                .named
                .as_ref()
                .map(|it| it.name.as_str())
                .filter(is_spelled)
                .map(|it| start..start + it.len());
            output.marked_record(record, &Vec::from_iter(name), &remarks)
        },
    )
}

/// Such as `  main -> checkout  cart.c:12:5`, the same on a terminal and in a pipe.
pub fn tree_row(output: &mut Output, call: &Call) -> std::io::Result<()> {
    let caller = call.caller.as_ref().map_or("(outside functions)", |it| &it.symbol);
    let indent = "  ".repeat(call.depth.saturating_sub(1) as usize);
    output.put(PLAIN, &format!("{indent}{caller} -> {}  ", call.callee.symbol))?;
    output.place(&call.record)?;
    let is_certain = for_display(call).named.is_some_and(|it| it.certain);
    let guess = (!is_certain).then(|| "guess".to_owned());
    call.remarks()
        .into_iter()
        .chain(guess)
        .try_for_each(|it| output.put(FAINT, &format!("  {it}")))?;
    output.end_line()
}

/// The record of a call as a terminal gets it. An indirect call has a remark of its own, and is no guess.
pub fn for_display(call: &Call) -> Record {
    let mut record = call.record.clone();
    record
        .named
        .iter_mut()
        .for_each(|named| named.certain |= call.dispatch.is_some() && !named.possible);
    record
}

/// The first few functions that a callee's name does not show.
fn reached(call: &Call) -> Option<String> {
    const MAX_SHOWN: usize = 4;
    let own = call.implicit.then_some(&call.callee.symbol).filter(|_| call.stored_at.is_none());
    let others =
        call.reaches.iter().map(|it| &it.node.symbol).filter(|it| **it != call.callee.symbol);
    let all = own.into_iter().chain(others).unique().collect_vec();
    let more =
        all.len().checked_sub(MAX_SHOWN).filter(|&it| it > 0).map(|it| format!(" and {it} more"));
    (!all.is_empty()).then(|| {
        format!("to {}{}", all.iter().take(MAX_SHOWN).join(", "), more.unwrap_or_default())
    })
}

pub fn print_graph<Q: Question>(
    context: &mut Context,
    question: &Q,
    call_of: fn(Q::Item) -> Call,
) -> Result<Outcome> {
    ensure!(context.output.layout != Layout::Json, "give either --json or --format dot");
    let (items, summary) = context.backend()?.collect(question)?;
    let calls = items.into_iter().map(call_of).collect_vec();
    let lines = if calls.is_empty() { Vec::new() } else { dot(&calls) };
    lines.iter().try_for_each(|line| context.output.line(PLAIN, line))?;
    context.conclude(&summary, calls.len() as u64)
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
        let is_guess =
            for_display(call).named.is_none_or(|it| !it.certain && it.alternatives.is_empty());
        let own = (&call.callee, call.dispatch.filter(|_| call.reaches.is_empty()), &call.via);
        let reached = call.reaches.iter().filter(|it| it.via.is_empty() || it.dispatch.is_some());
        for (callee, dispatch, via) in
            reached.map(|it| (&it.node, it.dispatch, &it.via)).chain([own])
        {
            lines.extend(
                [caller, callee].map(|it| format!("  {} [label={}];", key(it), quoted(&it.symbol))),
            );
            let style = match dispatch {
                _ if is_guess || call.record.is_possible() => "dashed",
                Some(_) => "dotted",
                None => "solid",
            };
            let (from, to, label) = (key(caller), key(callee), quoted(&via.join(", ")));
            edges.push(format!("  {from} -> {to} [style={style}, label={label}];"));
        }
    }
    lines.into_iter().chain(edges).unique().chain(["}".to_owned()]).collect()
}
