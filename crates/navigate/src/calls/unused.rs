//! The definitions that nothing uses.

use std::ops::ControlFlow;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use symtrail_api::{Page, Pager, Record, Result, Sink, Summary};
use symtrail_facts::Kind;
use symtrail_graph::CallGraph;
use symtrail_snapshot::{File, Question, View};
use utoipa::ToSchema;

use super::summary_of;
use crate::Candidate;

/// The definitions that nothing calls, stores or names, in order of path. Entry points, tests,
/// constructors, destructors, operators and the overriders of a used method count as used.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Unused {
    /// The files and directories whose definitions are listed; with none, all. Uses count anywhere.
    pub paths: Vec<String>,
    /// With none, functions and methods.
    #[schema(value_type = Vec<String>)]
    pub kinds: Vec<Kind>,
    /// Leaves out those that may be used in a way that cannot be followed.
    pub certain: bool,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct UnusedDefinition {
    #[serde(flatten)]
    pub record: Record,
    /// Why it may be used after all. The record is then `possible`, and not `certain`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doubt: Option<String>,
}

impl Question for Unused {
    const NAME: &'static str = "unused";
    type Item = UnusedDefinition;

    fn answer<'v>(&self, view: &'v View, sink: Sink<UnusedDefinition>) -> Result<Summary> {
        let kinds =
            if self.kinds.is_empty() { &[Kind::Function, Kind::Method] } else { &self.kinds[..] };
        let (graph, files, mut pager) =
            (CallGraph::new(view), self.files(view)?, Pager::new(self.page, sink));
        let read = |file: &File<'v>| {
            let found = graph.unused_in(file, kinds)?.into_iter();
            let found = found.filter(|it| it.doubt.is_none() || !self.certain).map(|unused| {
                let mut record = Candidate::new(file.snapshot, unused.declared)?.record()?;
                if let Some(named) = &mut record.named {
                    (named.certain, named.possible) =
                        (unused.doubt.is_none(), unused.doubt.is_some());
                }
                Ok(UnusedDefinition { record, doubt: unused.doubt.map(str::to_owned) })
            });
            found.collect::<Result<Vec<_>>>()
        };
        let outcome: Result<ControlFlow<()>> =
            view.scan(&files, &mut pager, read, |found, pager| pager.extend(found));
        summary_of(outcome, &mut pager, &graph)
    }
}

impl Unused {
    fn files<'v>(&self, view: &'v View) -> Result<Vec<File<'v>>> {
        let mut files = Vec::new();
        for snapshot in view.snapshots().iter().filter(|_| self.paths.is_empty()) {
            files.extend(snapshot.sorted(snapshot.files())?);
        }
        for path in &self.paths {
            let before = files.len();
            for (snapshot, path) in view.readings(path) {
                if files.len() == before {
                    files.extend(snapshot.sorted(&snapshot.files_at(&path)?)?);
                }
            }
            if files.len() == before {
                return Err(view.no_path(path));
            }
        }
        Ok(files.into_iter().unique_by(|it| (&it.snapshot.project, it.id)).collect())
    }
}
