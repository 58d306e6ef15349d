//! Lays out chains of calls from top to bottom. A function that several chains share stands once.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use symtrail_engine::navigate::{ChainedCall, Node};

use super::links_of;
use crate::symbol::graph::{Drawn, edge_class, node_link};

/// In pixels.
const ROW: f32 = 62.0;
const GAP: f32 = 20.0;
const HALF_HEIGHT: f32 = 11.0;

pub struct Drawing {
    pub width: f32,
    pub height: f32,
    pub nodes: Vec<Drawn>,
    /// The data of a path, and its class.
    pub edges: Vec<(String, &'static str)>,
}

impl Drawing {
    pub fn new(base: &str, calls: &[ChainedCall]) -> Option<Drawing> {
        let (mut nodes, mut numbers, mut edges) = (Vec::new(), FxHashMap::default(), Vec::new());
        for ChainedCall { call, .. } in calls {
            let mut number = |node: &Node| {
                *numbers.entry((node.symbol.clone(), node.id.clone())).or_insert_with(|| {
                    let mut drawn = Drawn::new(&node.symbol, 0);
                    drawn.href = node_link(links_of(base, &call.record), node, 1);
                    nodes.push(drawn);
                    nodes.len() - 1
                })
            };
            let Some(caller) = &call.caller else { continue };
            edges.push((number(caller), number(&call.callee), edge_class(call, call.dispatch)));
        }
        let edges = edges.into_iter().unique_by(|it| (it.0, it.1)).collect_vec();
        // Each function goes below all that call it. Chains may disagree on an order, which the
        // bound on the rows ends.
        let mut rows = vec![0; nodes.len()];
        let lowest = calls.iter().map(|it| it.call.depth as usize).max()? + 2;
        for _ in 0..lowest {
            for &(from, to, _) in edges.iter().filter(|it| it.1 != 0) {
                rows[to] = rows[to].max(rows[from] + 1).min(lowest);
            }
        }
        let by_row = (0..nodes.len()).into_group_map_by(|&it| rows[it]);
        let width_of = |row: &Vec<usize>, nodes: &[Drawn]| {
            row.iter().map(|&it| nodes[it].width + GAP).sum::<f32>()
        };
        let widest = by_row.values().map(|row| width_of(row, &nodes)).fold(0.0, f32::max);
        for (&row, members) in &by_row {
            let mut x = (widest - width_of(members, &nodes) + GAP) / 2.0;
            for &member in members {
                (nodes[member].x, nodes[member].y) = (x, row as f32 * ROW + HALF_HEIGHT + 1.0);
                x += nodes[member].width + GAP;
            }
        }
        let mut width = widest;
        let paths = edges.iter().map(|&(from, to, class)| {
            let is_next_row = rows[to] == rows[from] + 1;
            let (from, to) = (&nodes[from], &nodes[to]);
            if is_next_row {
                let (x1, x2) = (from.x + from.width / 2.0, to.x + to.width / 2.0);
                let (y1, y2) = (from.y + HALF_HEIGHT, to.y - HALF_HEIGHT - 7.0);
                let bend = (y1 + y2) / 2.0;
                return (format!("M{x1} {y1}C{x1} {bend} {x2} {bend} {x2} {y2}v6"), class);
            }
            // An edge that skips rows goes around them on the right.
            width += GAP;
            let (x1, x2, lane) = (from.x + from.width, to.x + to.width + 7.0, width + GAP);
            (format!("M{x1} {0}C{lane} {0} {lane} {1} {x2} {1}h-6", from.y, to.y), class)
        });
        let edges = paths.collect();
        let height = nodes.iter().map(|it| it.y).fold(0.0, f32::max) + HALF_HEIGHT + 1.0;
        Some(Drawing { width, height, nodes, edges })
    }
}
