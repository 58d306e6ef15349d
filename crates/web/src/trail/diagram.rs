//! Lays a trail out like a map of railway lines: a line for each thing, with a stop in each stage
//! that names it, and a junction where one thing's arm uses another.

use itertools::Itertools;
use symtrail_engine::trail::{Link, Step};

use super::kind_and_name;
use crate::html;

pub struct Diagram<'a> {
    /// Their names and links.
    pub stages: Vec<(&'a str, String)>,
    pub lines: Vec<Line<'a>>,
}

pub struct Line<'a> {
    pub kind: &'a str,
    pub name: &'a str,
    pub is_followed: bool,
    /// One for each stage.
    pub cells: Vec<Cell>,
}

pub struct Cell {
    /// The sides by which tracks leave it.
    pub tracks: String,
    pub stop: Option<Stop>,
}

pub struct Stop {
    pub places: String,
    pub title: String,
    pub href: String,
    pub is_guess: bool,
}

impl<'a> Diagram<'a> {
    /// None without a definition.
    pub fn new(steps: &'a [Step], href: impl Fn(&Step) -> String) -> Option<Diagram<'a>> {
        let things = steps.iter().filter(|it| it.is_definition()).unique_by(|it| &it.thing);
        let things: Vec<&Step> = things.collect();
        let stages = steps.iter().unique_by(|it| &it.stage).sorted_by_key(|it| it.stage_order);
        let stages: Vec<&Step> = stages.collect();
        let at = steps.iter().into_group_map_by(|it| (&it.thing, &it.stage));
        let at = |line: usize, stage: usize| {
            at.get(&(&things[line].thing, &stages[stage].stage)).map_or(&[][..], Vec::as_slice)
        };
        // Whether a junction leads down from the first line to this one, or past it.
        let is_joined = |line: usize, stage: usize| {
            (line..things.len()).any(|line| at(line, stage).iter().any(|it| it.link == Link::Arm))
        };
        let cell = |line: usize, stage: usize| {
            let stops = |stages: std::ops::Range<usize>| {
                stages.into_iter().any(|it| !at(line, it).is_empty())
            };
            let tracks = [
                ("west", stops(0..stage) && stops(stage..stages.len())),
                ("east", stops(0..stage + 1) && stops(stage + 1..stages.len())),
                ("north", line > 0 && is_joined(line, stage)),
                ("south", is_joined(line + 1, stage)),
            ];
            let here = at(line, stage);
            let places = here.iter().map(|it| it.more as u64 + 1).sum();
            let stop = here.first().map(|first| Stop {
                places: html::grouped(places),
                title: format!("{} in {}", html::count(places, "place"), first.stage),
                href: href(first),
                is_guess: here.iter().all(|it| it.link == Link::Guess),
            });
            Cell { tracks: tracks.iter().filter(|it| it.1).map(|it| it.0).join(" "), stop }
        };
        let lines = things.iter().enumerate().map(|(line, first)| {
            let (kind, name) = kind_and_name(&first.thing);
            let cells = (0..stages.len()).map(|stage| cell(line, stage)).collect();
            Line { kind, name, is_followed: first.link == Link::Followed, cells }
        });
        let lines: Vec<Line> = lines.collect();
        let stages = stages.iter().map(|&it| (it.stage.as_str(), href(it))).collect();
        (!lines.is_empty()).then_some(Diagram { stages, lines })
    }
}
