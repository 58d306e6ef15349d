//! Gathers the steps of a trail: a thing's own places, then those of what its arms use.

use std::ops::ControlFlow;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use symtrail_api::{Coverage, Page, Pager, Record, Result, Summary};
use symtrail_facts::{Name, Role};
use symtrail_rules::Concept;
use symtrail_snapshot::{File, Snapshot, View};

use super::thing::{Folded, Found, Thing};
use super::{Step, guesses};
use crate::{Selection, select};

/// How many things are followed out of a thing's arms.
const MAX_FOLLOWED: usize = 12;

pub(super) struct Walk<'v> {
    view: &'v View,
    folded: Folded,
    files_left: usize,
    notes: Vec<String>,
}

/// What a target stands for. Its spelling comes first, as one record may define several things.
fn concept_of(selection: &Selection, target: &str) -> Result<Concept> {
    let (snapshot, naming) = (selection.snapshot, selection.snapshot.naming()?);
    let symbol = selection.resolution().map(|it| it.symbol.as_str());
    let is_local = selection.resolution().is_some_and(|it| it.kind.is_local());
    let spelled = selection.spelled_at.as_deref().filter(|_| !is_local);
    let meanings = if symbol.is_some() { selection.meanings()? } else { Vec::new() };
    let covered: Vec<_> = meanings.iter().map(|it| it.place(snapshot)).collect();
    let is_covered = |concept: &Concept| {
        covered.is_empty()
            || concept.meanings.iter().any(|it| covered.contains(&it.place(snapshot)))
    };
    let names = [Some(target), spelled, symbol.filter(|_| !is_local)].into_iter().flatten();
    let mut concepts = names.map(|name| naming.concept_named(snapshot, name));
    match concepts.find(|concept| !concept.meanings.is_empty() && is_covered(concept)) {
        Some(concept) => Ok(concept),
        None => Ok(naming.concept(snapshot, selection.meanings()?)),
    }
}

impl<'v> Walk<'v> {
    pub fn new(view: &'v View, folded: Folded) -> Walk<'v> {
        Walk { view, folded, files_left: 0, notes: Vec::new() }
    }

    pub fn is_cut(&self) -> bool {
        self.files_left > 0
    }

    pub fn conclude(self, mut summary: Summary) -> Summary {
        if self.is_cut() {
            let files_left = self.files_left as u64;
            summary = Summary { coverage: Coverage::TimedOut, files_left, ..Summary::default() };
        }
        summary.with_notes(self.notes)
    }

    /// For each project in turn: the definitions, then the uses in order of stage.
    pub fn steps(&mut self, target: &str) -> Result<Vec<Step>> {
        let name = target.trim().trim_start_matches('@').trim_end_matches("()");
        let (mut all, mut is_known) = (Vec::new(), false);
        for selection in select(self.view, name)? {
            let concept = concept_of(&selection, name)?;
            is_known |= !concept.meanings.is_empty();
            let mut steps = match concept.meanings.is_empty() {
                // The code that upgrades a name outlives its definition.
                true => guesses::steps(selection.snapshot, name, name)?,
                false => self.follow(selection.snapshot, concept)?,
            };
            steps.sort_by_key(|it| (!it.is_definition()).then_some(it.stage_order));
            all.append(&mut steps);
        }
        if !is_known {
            let hint = "`refs` lists the uses of any name";
            self.notes.push(format!("no naming rule covers a definition of {name}; {hint}"));
        }
        Ok(all)
    }

    fn follow(&mut self, snapshot: &Snapshot, concept: Concept) -> Result<Vec<Step>> {
        let start = Thing::new(snapshot, concept, None)?;
        let Found { mut steps, used, .. } = self.places(&start)?;
        let used: Vec<Name> = used.into_iter().unique().collect();
        let mut on_trail: FxHashSet<Name> = start.names().cloned().collect();
        for name in used.iter().take(MAX_FOLLOWED) {
            let concept = snapshot.naming()?.concept_named(snapshot, name);
            if !concept.meanings.is_empty() && !on_trail.contains(name) {
                let thing = Thing::new(snapshot, concept, Some(start.name.clone()))?;
                on_trail.extend(thing.names().cloned());
                steps.append(&mut self.places(&thing)?.steps);
            }
        }
        if used.len() > MAX_FOLLOWED {
            let (name, count) = (&start.name, used.len());
            let note =
                format!("the arms of {name} use {count} things; {MAX_FOLLOWED} are followed");
            self.notes.push(note);
        }
        steps.iter_mut().for_each(|step| step.next.retain(|name| !on_trail.contains(&**name)));
        let mut seen = FxHashSet::default();
        // A loop or a macro may define several things at one place.
        steps.retain(|step| seen.insert(step.record.place()) || step.is_definition());
        Ok(steps)
    }

    fn places(&mut self, thing: &Thing) -> Result<Found> {
        let mut files = thing.finder.files()?;
        files.sort_by_key(|file| file.header.category);
        let (folded, mut nowhere) = (self.folded, |()| ControlFlow::Continue(()));
        let (mut all, mut pager) = (Found::default(), Pager::new(Page::default(), &mut nowhere));
        let read = |file: &File| thing.in_file(file, folded);
        let _: ControlFlow<()> = self.view.scan(&files, &mut pager, read, |mut found, _| {
            all.steps.append(&mut found.steps);
            all.used.append(&mut found.used);
            all.spellings.extend(found.spellings);
            ControlFlow::Continue(())
        })?;
        self.files_left += pager.files_left;

        let definitions = thing.definitions(&all.spellings)?;
        let on_line = |a: &Record, b: &Record| a.line == b.line && a.path == b.path;
        let is_use =
            |step: &Step| step.record.named.as_ref().is_some_and(|it| it.role == Role::Call);
        all.steps.retain(|step| {
            is_use(step) || !definitions.iter().any(|it| on_line(&it.record, &step.record))
        });
        all.steps.splice(..0, definitions);
        for name in thing.names().unique() {
            all.steps.append(&mut guesses::steps(thing.finder.snapshot, name, &thing.title)?);
        }
        Ok(all)
    }
}
