//! Which projects a project uses and why, and which use it.

use serde::{Deserialize, Serialize};
use symtrail_api::{Coverage, Page, Pager, Result, Sink, Summary};
use symtrail_snapshot::{Question, Use, View, is_library};
use utoipa::ToSchema;

/// For each project in scope, the projects that it uses directly, and then those that use it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Dependencies {
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Dependency {
    pub project: String,
    pub relation: Direction,
    pub other: String,
    /// The revision that is used, unless it is the default one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rev: Option<String>,
    /// The evidence, such as `main.c includes zlib.h`.
    pub reason: String,
    /// Whether the other project is a library.
    pub library: bool,
    /// If not, names that lead into the used project are guesses.
    pub certain: bool,
    /// The projects that fit the evidence as well as the used one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rivals: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Uses,
    UsedBy,
}

impl Question for Dependencies {
    const NAME: &'static str = "dependencies";
    type Item = Dependency;

    fn answer(&self, view: &View, sink: Sink<Dependency>) -> Result<Summary> {
        let mut pager = Pager::new(self.page, sink);
        for snapshot in view.snapshots() {
            if view.budget.is_spent() {
                pager.coverage = Coverage::TimedOut;
                break;
            }
            let project = &snapshot.project;
            let item = |relation, other: String, it: Use| {
                let used = if relation == Direction::Uses { &other } else { project };
                let rivals = it
                    .rivals
                    .into_iter()
                    .chain([it.project])
                    .filter(|rival| rival != used)
                    .collect();
                let library = view.project(&other).is_some_and(is_library);
                Dependency {
                    project: project.clone(),
                    relation,
                    other,
                    rev: it.rev,
                    reason: it.reason,
                    library,
                    certain: !it.is_guess,
                    rivals,
                }
            };
            let uses = view.context.direct_uses(project, Some(&snapshot.revision.name))?;
            let uses = uses.into_iter().map(|it| item(Direction::Uses, it.project.clone(), it));
            let users = view
                .context
                .direct_users(project)?
                .into_iter()
                .map(|(user, it)| item(Direction::UsedBy, user, it));
            if pager.extend(uses.chain(users)).is_break() {
                break;
            }
        }
        Ok(pager.summary())
    }
}
