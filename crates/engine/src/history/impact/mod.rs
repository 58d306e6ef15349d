//! The impact of a change. This module finds the changed files, and the call graph does the rest.

mod revisions;

use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Page, Result, Sink, Summary};

use symtrail_navigate::{Affected, ImpactOptions, changes_in_patch, impact_of};
use symtrail_snapshot::{Question, View};
use utoipa::ToSchema;

/// The definitions that a change touches, then the functions and tests that can reach one, nearest
/// first. Callers are those of the revision in scope, whichever revisions the change lies between.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Impact {
    /// One commit, `OLD..NEW`, or `OLD...NEW` for what `NEW` adds since it left `OLD`. With neither
    /// this nor a patch, the changes that are indexed but not committed.
    pub revisions: Option<String>,
    /// A unified diff, which may be applied to the indexed files already or not yet.
    pub patch: Option<String>,
    /// How many calls to follow; without it, all.
    pub depth: Option<u32>,
    /// Keeps only the tests.
    pub tests: bool,
    /// Follows only the direct calls whose symbol the language's rules settle.
    pub certain: bool,
    #[serde(flatten)]
    pub page: Page,
}

impl Question for Impact {
    const NAME: &'static str = "impact";
    type Item = Affected;

    fn answer(&self, view: &View, sink: Sink<Affected>) -> Result<Summary> {
        let mut notes = Vec::new();
        let changes = match (&self.revisions, &self.patch) {
            (Some(_), Some(_)) => {
                return Err(Error::BadRequest("give either revisions or a patch".into()));
            }
            (None, Some(patch)) => changes_in_patch(view, patch, &mut notes)?,
            (revisions, None) => revisions::changes(view, revisions.as_deref(), &mut notes)?,
        };
        let Impact { depth, tests, certain, page, .. } = *self;
        Ok(impact_of(view, &changes, ImpactOptions { depth, tests, certain, page }, sink)?
            .with_notes(notes))
    }
}
