//! Bases and derived classes, overrides, and the types of things.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use symtrail_api::{Coverage, Page, Pager, Record, Result, Sink, Summary};
use symtrail_facts::Declared;
use symtrail_semantics::OpenFile;
use symtrail_snapshot::{Question, View};
use utoipa::ToSchema;

use crate::declared::Candidate;
use crate::{Selection, checked_depth, select};

/// The relatives of a class, a method or a variable. Each is followed by its own.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Hierarchy {
    /// A name, a qualified name or its tail, `PATH:LINE:COLUMN`, `PATH:LINE`, or a pasted frame.
    pub target: String,
    pub relation: Relation,
    /// How many levels to give; without it, one.
    #[serde(default)]
    pub depth: Option<u32>,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Relation {
    /// The direct bases of a class, or the methods that a method overrides.
    Bases,
    /// The classes derived directly from a class, or all the methods that override a method.
    Derived,
    /// The type of a variable or field, or the result of a function.
    Type,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Relative {
    #[serde(flatten)]
    pub record: Record,
    /// From 1.
    pub depth: u32,
}

impl Question for Hierarchy {
    const NAME: &'static str = "hierarchy";
    type Item = Relative;

    fn answer(&self, view: &View, sink: Sink<Relative>) -> Result<Summary> {
        let selections = &select(view, &self.target)?;
        let deepest = checked_depth(self.depth)?;
        let relation = match self.relation {
            Relation::Bases => symtrail_facts::Relation::Bases,
            Relation::Derived => symtrail_facts::Relation::Derived,
            Relation::Type => symtrail_facts::Relation::Type,
        };
        let mut open = Vec::new();
        for selection in selections {
            if self.relation == Relation::Type {
                open.extend(selection.local_types()?.into_iter().map(|it| (it, 1)));
            }
            for symbol in selection.each()? {
                open.extend(symbol.best()?.map(|best| (best, 0)));
            }
        }
        open.reverse();
        let (mut pager, mut seen, mut total) =
            (Pager::new(self.page, sink), FxHashSet::default(), 0);
        while let Some((candidate, depth)) = open.pop() {
            if depth > 0 {
                total += 1;
                // Past the page, relatives are only counted.
                if pager.coverage == Coverage::Complete {
                    let _: ControlFlow<()> =
                        pager.push(Relative { record: candidate.record()?, depth });
                }
            }
            let snapshot = candidate.file.snapshot;
            let program = snapshot.program();
            let related = (depth < deepest)
                .then(|| program.resolver().related(program, &candidate.declared, relation));
            if view.budget.is_spent() {
                return Ok(Summary { coverage: Coverage::TimedOut, ..Summary::default() });
            }
            let is_new = |it: &Declared| seen.insert((it.file, it.declaration.position));
            let related =
                related.into_iter().flatten().filter(is_new).map(|it| Candidate::new(snapshot, it));
            let related = related.collect::<Result<Vec<_>>>()?;
            open.extend(related.into_iter().rev().map(|it| (it, depth + 1)));
        }
        Ok(Summary { total: Some(total), total_is_exact: true, ..pager.summary() })
    }
}

impl<'a> Selection<'a> {
    /// None unless it is a local, which has no stored declaration to ask about.
    fn local_types(&self) -> Result<Vec<Candidate<'a>>> {
        let (Some(home), Some(local)) = (self.home(), self.resolution()) else {
            return Ok(Vec::new());
        };
        let (snapshot, opened) = (self.snapshot, self.snapshot.document(home)?.open()?);
        let at = opened.text.line_index().offset(local.target.position).unwrap_or_default();
        let types =
            snapshot.program().resolver().type_of_local(snapshot.program(), opened.unit(), at);
        types.into_iter().map(|it| Candidate::new(snapshot, it)).collect()
    }
}
