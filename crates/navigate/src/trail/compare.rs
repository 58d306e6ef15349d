//! The functions that handle only one of two things.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Page, Result, Sink, Summary};
use symtrail_snapshot::{Question, View};
use utoipa::ToSchema;

use super::thing::Folded;
use super::walk::Walk;
use super::{Link, Step};

/// The functions that are on the trail of only one of two things. What a file has outside
/// functions counts as one of them; guesses and folded stages do not count.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Comparison {
    /// Any spelling of something that a naming rule covers, or a place that names it.
    pub target: String,
    /// Another such.
    pub other: String,
    #[serde(flatten)]
    pub page: Page,
}

/// The first step in a function that the other trail does not reach.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Difference {
    #[serde(flatten)]
    pub step: Step,
    /// The one of the two that it handles, as it was asked for.
    pub only: String,
}

fn function(step: &Step) -> (&str, &str, Option<&str>) {
    (&step.record.project, &step.record.path, step.record.scope.as_deref())
}

impl Question for Comparison {
    const NAME: &'static str = "comparison";
    type Item = Difference;

    fn answer(&self, view: &View, sink: Sink<Difference>) -> Result<Summary> {
        let mut walk = Walk::new(view, Folded::Skipped);
        let mut trail = |target: &str| {
            let mut steps = walk.steps(target)?;
            steps.retain(|step| step.link != Link::Guess);
            let unknown = || Error::BadRequest(format!("no naming rule covers {target}"));
            Some(steps).filter(|steps| !steps.is_empty()).ok_or_else(unknown)
        };
        let (first, second) = (trail(&self.target)?, trail(&self.other)?);
        let mut differences = Vec::new();
        for (only, own, other) in [(&self.target, &first, &second), (&self.other, &second, &first)]
        {
            let shared: FxHashSet<_> = other.iter().map(function).collect();
            let steps = own.iter().filter(|step| !shared.contains(&function(step)));
            let steps = steps.unique_by(|step| function(step)).sorted_by_key(|it| it.stage_order);
            differences.extend(steps.map(|it| Difference { step: it.clone(), only: only.clone() }));
        }
        let is_alike = differences.is_empty() && !walk.is_cut();
        let note = is_alike.then(|| "the same functions handle both".to_owned());
        Ok(walk.conclude(self.page.serve(differences, sink)?).with_notes(note))
    }
}
