//! Follows one thing through its spellings and languages, stage by stage.
//!
//! Invariant: what *is* the thing is kept apart from what its `case` arms use, and the latter is
//! followed one step only.

mod arms;
mod compare;
mod guesses;
mod stages;
mod thing;
mod walk;

use std::cmp::Reverse;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use stages::Placed;
use symtrail_api::{Page, Record, Result, Sink, Summary};
use symtrail_snapshot::{Question, View};
use thing::Folded;
use utoipa::ToSchema;
use walk::Walk;

pub use compare::{Comparison, Difference};

/// One thing across its spellings and languages: its definitions, then its uses by stage.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Trail {
    /// Any spelling of something that a naming rule covers, or a place that names it.
    pub target: String,
    /// In a folded stage, such as the tests, gives only the first step of each file.
    #[serde(default)]
    pub brief: bool,
    #[serde(flatten)]
    pub page: Page,
}

/// A place on a trail.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Step {
    #[serde(flatten)]
    pub record: Record,
    /// The text that starts at the column.
    pub spelling: String,
    /// What it spells, such as `intrinsic Intrinsic::ctpop`.
    pub thing: String,
    pub link: Link,
    /// Why it is on the trail, for a reader.
    pub reason: String,
    /// A stage of the naming rules, or `other`.
    pub stage: String,
    /// The place of its stage among all stages, from 0.
    pub stage_order: usize,
    /// Whether the rules ask for its stage to be shown as a summary.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub folded: bool,
    /// In a brief trail, how many further steps in this file it stands for.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub more: usize,
    /// Only for a definition: all the spellings of its thing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spellings: Vec<Alias>,
    /// The targets of trails a step further: names in its arm, on the arm's label, or in its record.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub next: Vec<String>,
}

/// How a step is joined to the start of its trail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    /// It spells the very thing that was asked for.
    Same,
    /// It names another thing, in a `case` arm or a branch of the first.
    Arm,
    /// It spells that other thing elsewhere.
    Followed,
    /// It is a string that fits a part of a name, or lies in an arm that may be for other labels.
    Guess,
}

/// One way to spell a thing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Alias {
    pub name: String,
    /// What this spelling is.
    pub about: String,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Step {
    fn new(
        record: Record,
        spelling: &str,
        thing: &str,
        stage: &Placed,
        why: (Link, String),
    ) -> Step {
        Step {
            record,
            spelling: spelling.to_owned(),
            thing: thing.to_owned(),
            link: why.0,
            reason: why.1,
            stage: stage.name.to_string(),
            stage_order: stage.order,
            folded: stage.is_folded,
            more: 0,
            spellings: Vec::new(),
            next: Vec::new(),
        }
    }

    /// The bytes of its line that spell it.
    pub fn range(&self) -> std::ops::Range<usize> {
        let start = self.record.column.saturating_sub(1) as usize;
        start..start + self.spelling.len()
    }

    pub fn is_definition(&self) -> bool {
        !self.spellings.is_empty()
    }
}

/// The next trails that some steps offer, those that most of them offer first.
pub fn next_trails<'a>(steps: impl IntoIterator<Item = &'a Step>) -> Vec<&'a str> {
    let names: Vec<&str> = steps.into_iter().flat_map(|it| &it.next).map(String::as_str).collect();
    let counts = names.iter().copied().counts();
    names.into_iter().unique().sorted_by_key(|name| Reverse(counts[name])).collect()
}

/// A step for each file of a brief stage, with the file's number of places. The files that spell
/// the trail's own thing come first, then those named after what they spell, then those with the most places.
pub fn folded_files<'a>(steps: impl IntoIterator<Item = &'a Step>) -> Vec<(&'a Step, usize)> {
    let file = |step: &'a Step| (&step.record.project, &step.record.path);
    let steps: Vec<&Step> = steps.into_iter().collect();
    let counts = steps.iter().map(|&it| (file(it), it.more + 1)).into_grouping_map().sum();
    let is_named = |step: &Step| {
        let word = step.thing.rsplit([' ', ':']).next().unwrap_or_default();
        symtrail_documents::keys::base_name(&step.record.path).contains(word)
    };
    let files = steps.into_iter().unique_by(|&it| file(it)).map(|it| (it, counts[&file(it)]));
    files
        .sorted_by_key(|&(step, count)| Reverse((step.link == Link::Same, is_named(step), count)))
        .collect()
}

impl Question for Trail {
    const NAME: &'static str = "trail";
    type Item = Step;

    fn answer(&self, view: &View, sink: Sink<Step>) -> Result<Summary> {
        let mut walk = Walk::new(view, if self.brief { Folded::Brief } else { Folded::Whole });
        let steps = walk.steps(&self.target)?;
        Ok(walk.conclude(self.page.serve(steps, sink)?))
    }
}
