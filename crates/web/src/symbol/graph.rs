//! Lays out a call graph: callers to the left of a function, and what it calls to the right.
//!
//! Each side is a tree, in which a function stands once, beside the first that leads to it. So no
//! two edges cross.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use symtrail_engine::navigate::{Call, Callees, Callers, Dispatch, Node};
use symtrail_engine::{Coverage, Page, Result, Summary, View};

use super::links_of;
use crate::links::Links;
use crate::params::Params;

pub const DEEPEST: u32 = 3;
const MAX_CALLS: usize = 600;
/// Of one function, on each level.
const MAX_BRANCHES: [usize; DEEPEST as usize] = [20, 6, 4];
const LONGEST_LABEL: usize = 36;
/// In pixels, for the font of `symbol.css`.
const LETTER: f32 = 7.3;
const ROW: f32 = 30.0;
const GAP: f32 = 56.0;
const PADDING: f32 = 8.0;

pub struct Graph {
    pub width: f32,
    pub height: f32,
    pub nodes: Vec<Drawn>,
    /// The data of a path, and its class.
    pub edges: Vec<(String, &'static str)>,
}

#[derive(Default)]
pub struct Drawn {
    pub label: String,
    pub title: String,
    /// The graph around it.
    pub href: Option<String>,
    pub x: f32,
    /// Of its middle.
    pub y: f32,
    pub width: f32,
    /// Negative among callers.
    pub column: i32,
    children: Vec<usize>,
    /// That of the edge which leads to it.
    edge_class: &'static str,
}

impl Drawn {
    pub fn new(symbol: &str, column: i32) -> Drawn {
        // Outer qualifiers go first, as the end of a name tells most.
        let tails = symbol.match_indices([':', '.']).map(|(at, _)| &symbol[at + 1..]);
        let tails = [symbol].into_iter().chain(tails.filter(|tail| !tail.starts_with(':')));
        let tail = tails.min_by_key(|tail| tail.len().max(LONGEST_LABEL)).unwrap_or(symbol);
        let kept = &tail[..tail.floor_char_boundary(LONGEST_LABEL)];
        let label = format!("{kept}{}", if kept == tail { "" } else { "…" });
        let width = (label.chars().count() as f32 * LETTER + 2.0 * PADDING).ceil();
        Drawn { label, title: symbol.to_owned(), width, column, ..Drawn::default() }
    }
}

impl Graph {
    /// None if there are no calls either way.
    pub fn new(
        view: &View,
        base: &str,
        target: &str,
        name: &str,
        depth: u32,
    ) -> Result<(Option<Graph>, Summary)> {
        let (target, page) = (target.to_owned(), Page::first(MAX_CALLS));
        let callers =
            Callers { target: target.clone(), depth: Some(depth), page, ..Callers::default() };
        let callees = Callees { target, depth: Some(depth), certain: false, page };
        let sides = [(-1, view.collect(&callers)?), (1, view.collect(&callees)?)];

        let (mut nodes, mut is_cut, mut placed) = (vec![Drawn::new(name, 0)], false, Vec::new());
        for (side, (calls, summary)) in &sides {
            let start = nodes.len();
            is_cut |= grow(&mut nodes, calls, *side, base, depth)
                | (summary.coverage != Coverage::Complete);
            let mut height = 0.0;
            stack(&mut nodes, 0, &mut height);
            // Each side is moved so that the function in the middle lies at zero.
            let middle = nodes[0].y;
            nodes[start..].iter_mut().for_each(|node| node.y -= middle);
            placed.append(&mut nodes[0].children);
        }
        (nodes[0].y, nodes[0].children) = (0.0, placed);
        let note = "There are more calls than fit here. Callers and Callees list them all.";
        let summary = Summary::default().with_notes(is_cut.then(|| note.to_owned()));
        Ok(((nodes.len() > 1).then(|| Graph::arrange(nodes)), summary))
    }

    fn arrange(mut nodes: Vec<Drawn>) -> Graph {
        let top = nodes.iter().map(|node| node.y).fold(0.0, f32::min) - ROW / 2.0;
        let mut x = PADDING;
        for column in -(DEEPEST as i32)..=DEEPEST as i32 {
            let own: Vec<_> = nodes.iter_mut().filter(|node| node.column == column).collect();
            let Some(width) = own.iter().map(|node| node.width).reduce(f32::max) else { continue };
            own.into_iter().for_each(|it| (it.x, it.y, it.width) = (x, it.y - top, width));
            x += width + GAP;
        }
        let pairs =
            nodes.iter().flat_map(|node| node.children.iter().map(move |&child| (node, child)));
        let edges = pairs.map(|(near, far)| {
            let far = &nodes[far];
            let (from, to) = if far.column < 0 { (far, near) } else { (near, far) };
            let (start, bend) = (from.x + from.width, to.x - GAP / 2.0);
            let path =
                format!("M{start} {0}C{bend} {0} {bend} {1} {2} {1}h6", from.y, to.y, to.x - 7.0);
            (path, far.edge_class)
        });
        let height = nodes.iter().map(|node| node.y).fold(0.0, f32::max) + ROW / 2.0;
        Graph { width: x - GAP + PADDING, height, edges: edges.collect(), nodes }
    }
}

/// Two records may give one function different targets, as in two `#if` arms.
fn key(node: &Node) -> (&str, Option<&str>) {
    (&node.symbol, node.id.as_deref())
}

/// The address of the graph around a function.
pub fn node_link(links: Links, node: &Node, depth: u32) -> Option<String> {
    let at = node.target.as_ref()?;
    let links = at.project.as_ref().map_or(links, |project| Links {
        project,
        rev: at.rev.as_deref(),
        ..links
    });
    let params = Params::default()
        .and("target", format!("{}:{}:{}", at.path, at.line, at.column))
        .and("show", "graph");
    Some(links.asking("symbol", params.and("depth", depth)))
}

/// The class of an edge in `symbol.css`.
pub fn edge_class(call: &Call, dispatch: Option<Dispatch>) -> &'static str {
    match dispatch {
        _ if call.record.is_possible() => "guess",
        Some(_) => "indirect",
        None if call.record.named.as_ref().is_none_or(|it| !it.certain) => "guess",
        None => "direct",
    }
}

/// Adds one side's functions, and tells whether any were left out.
fn grow(nodes: &mut Vec<Drawn>, calls: &[Call], side: i32, base: &str, depth: u32) -> bool {
    let (mut seen, mut is_cut) = (FxHashMap::<_, usize>::default(), false);
    // The calls come depth first, but a function should stand as near the middle as it can.
    let edges = calls.iter().flat_map(|call| {
        let (near, far) = if side < 0 {
            (Some(&call.callee), call.caller.as_ref())
        } else {
            (call.caller.as_ref(), Some(&call.callee))
        };
        let reached = call
            .reaches
            .iter()
            .filter(|it| it.dispatch.is_some())
            .map(|it| (&it.node, it.dispatch));
        let named = far.map(|far| (far, call.dispatch.filter(|_| side < 0)));
        named
            .into_iter()
            .chain(reached)
            .map(move |(far, dispatch)| (call, near.filter(|_| call.depth > 1), far, dispatch))
    });
    for (call, near, far, dispatch) in edges.sorted_by_key(|(call, ..)| call.depth) {
        let Some(&parent) = near.map_or(Some(&0), |near| seen.get(&key(near))) else { continue };
        let level = nodes[parent].column.unsigned_abs() as usize;
        let has_room =
            MAX_BRANCHES.get(level).is_some_and(|&most| nodes[parent].children.len() < most);
        if has_room && !seen.contains_key(&key(far)) {
            let href = node_link(links_of(base, &call.record), far, depth);
            let number = nodes.len();
            nodes.push(Drawn {
                href,
                edge_class: edge_class(call, dispatch),
                ..Drawn::new(&far.symbol, nodes[parent].column + side)
            });
            nodes[parent].children.push(number);
            seen.insert(key(far), number);
        }
        is_cut |= !seen.contains_key(&key(far));
    }
    is_cut
}

/// Gives each leaf the next row, and puts each other function level with the middle of its own.
fn stack(nodes: &mut [Drawn], node: usize, next_row: &mut f32) {
    let (children, first_row) = (nodes[node].children.clone(), *next_row);
    children.iter().for_each(|&child| stack(nodes, child, next_row));
    *next_row = next_row.max(first_row + ROW);
    nodes[node].y = (first_row + *next_row - ROW) / 2.0;
}
