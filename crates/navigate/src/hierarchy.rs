//! Bases and derived classes, overrides, and the types of things.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use symtrail_api::{Coverage, Page, Pager, Record, Result, Sink, Summary};
use symtrail_facts::Declared;
use symtrail_semantics::OpenFile;
use symtrail_snapshot::{Question, Snapshot, View};
use utoipa::ToSchema;

use crate::declared::Candidate;
use crate::target::Choice;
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
            // A project out of scope may still lead on to one in it.
            if depth > 0
                && (self.relation != Relation::Derived || view.covers(candidate.file.snapshot))
            {
                total += 1;
                // Past the page, relatives are only counted.
                if pager.coverage == Coverage::Complete {
                    let _: ControlFlow<()> =
                        pager.push(Relative { record: candidate.record()?, depth });
                }
            }
            // All the overriders of a method come at once, so asking each for its own adds none.
            let is_overrider = depth > 0
                && self.relation == Relation::Derived
                && candidate.declaration().kind.is_callable();
            let related = match depth < deepest && !is_overrider {
                true => relatives(view, &candidate, relation)?,
                false => Vec::new(),
            };
            if view.budget.is_spent() {
                return Ok(Summary { coverage: Coverage::TimedOut, ..Summary::default() });
            }
            let place = |it: &Candidate| {
                (it.file.snapshot.project.clone(), it.declared.file, it.declaration().position)
            };
            let related: Vec<_> = related.into_iter().filter(|it| seen.insert(place(it))).collect();
            open.extend(related.into_iter().rev().map(|it| (it, depth + 1)));
        }
        Ok(Summary { total: Some(total), total_is_exact: true, ..pager.summary() })
    }
}

/// The direct relatives of a declaration. Derived classes and overriders are sought in its own
/// project, and in each that uses that one.
pub fn relatives<'a>(
    view: &'a View,
    of: &Candidate<'a>,
    relation: symtrail_facts::Relation,
) -> Result<Vec<Candidate<'a>>> {
    let (owner, looks_down) = (of.file.snapshot, relation == symtrail_facts::Relation::Derived);
    let users = if looks_down { view.users_of(owner)? } else { Vec::new() };
    let mut found = Vec::new();
    for snapshot in [owner].into_iter().chain(users) {
        let program = snapshot.program();
        // A user may have another revision of the project, with other files.
        let declared = match program.used().find(|it| it.project == owner.project) {
            Some(seen) if seen.revision.snapshot != owner.revision.snapshot => same_in(seen, of)?,
            _ => Some(of.declared.clone()),
        };
        for it in declared.iter().flat_map(|it| program.resolver().related(program, it, relation)) {
            if !looks_down || program.dependency_of(it.file).is_none() {
                found.push(Candidate::new(snapshot, it)?);
            }
        }
    }
    Ok(found)
}

/// The declaration of the same symbol in another revision.
fn same_in(revision: &Snapshot, of: &Candidate) -> Result<Option<Declared>> {
    let id = of.identify().map(|it| it.id);
    let namesakes = Selection::new(revision, &of.declaration().name, Choice::Spelled);
    let same = namesakes.candidates()?.iter().find(|it| it.identify().map(|it| it.id) == id);
    Ok(same.map(|it| it.declared.clone()))
}

impl<'a> Selection<'a> {
    /// Returns the type of a local, which has no stored declaration to ask about. Other symbols get none.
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
