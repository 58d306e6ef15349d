//! Carries a selection into the other projects that can name its symbols.

use symtrail_api::Result;
use symtrail_facts::Program;
use symtrail_snapshot::{Snapshot, View};

use crate::target::Choice;
use crate::{Candidate, Selection};

impl<'a> Selection<'a> {
    /// The same symbols as each project sees them whose uses belong to the answer: its own project
    /// first, unless the view leaves that out, and then those that use it.
    pub fn in_each_project(&self, view: &'a View) -> Result<Vec<Selection<'a>>> {
        let mut all = Vec::new();
        if view.covers(self.snapshot) {
            all.push(self.seen_from(self.snapshot));
        }
        // Every project in scope has a selection of its own for a name.
        let is_named = self.resolution().is_none();
        if self.home().is_some()
            || is_named && !view.reaches_beyond_scope()
            || is_named && self.candidates()?.is_empty()
        {
            return Ok(all);
        }
        for user in view.users_of(self.snapshot)? {
            if !(is_named && view.snapshot_of(&user.project).is_some()) {
                all.push(self.seen_from(user));
            }
        }
        Ok(all)
    }

    /// The selection in a project that may only use its symbols.
    fn seen_from(&self, snapshot: &'a Snapshot) -> Selection<'a> {
        let is_own = std::ptr::eq(snapshot, self.snapshot);
        // Making the program lets the snapshot tell its dependencies' files from its own.
        if !is_own {
            snapshot.program();
        }
        let candidates = if is_own { self.candidates.clone() } else { Default::default() };
        Selection { snapshot, candidates, ..self.clone() }
    }

    /// Its declarations in its own project, or if it has none there, in the first dependency with any.
    pub fn known_declarations(&self) -> Result<&[Candidate<'a>]> {
        if let Some(known) = self.used_candidates.get() {
            return Ok(known);
        }
        let is_foreign =
            matches!(self.choice, Choice::One(..)) && self.owner.project != self.snapshot.project;
        if !is_foreign && (self.resolution().is_some() || !self.candidates()?.is_empty()) {
            return self.candidates();
        }
        let holders = match is_foreign {
            true => vec![self.owner],
            false => self.snapshot.program().used().collect(),
        };
        let mut found = Vec::new();
        for holder in holders.into_iter().filter(|it| !it.declarers(&self.name).all.is_empty()) {
            found = self.seen_from(holder).candidates()?.to_vec();
            if !found.is_empty() {
                break;
            }
        }
        Ok(self.used_candidates.get_or_init(|| found))
    }
}

/// Each selection as every project sees it that belongs to the answer, and each such pair once.
pub fn in_each_project<'a>(
    view: &'a View,
    selections: &[Selection<'a>],
) -> Result<Vec<Selection<'a>>> {
    let mut all = Vec::new();
    for selection in selections {
        all.extend(selection.in_each_project(view)?);
    }
    let key = |it: &Selection<'a>| {
        (&it.snapshot.project, it.resolution().map(|own| (&it.owner.project, own.id)))
    };
    Ok(itertools::Itertools::unique_by(all.into_iter(), key).collect())
}

/// If no project in scope declares a name, adds its selections in the libraries that they use.
pub(crate) fn add_libraries<'a>(view: &'a View, selections: &mut Vec<Selection<'a>>) -> Result<()> {
    /// Among more projects than this, only the libraries of those that spell the name are searched.
    const FEW_PROJECTS: usize = 16;
    for selection in selections.iter() {
        if selection.resolution().is_some() || !selection.candidates()?.is_empty() {
            return Ok(());
        }
    }
    let mut found: Vec<Selection> = Vec::new();
    let is_asked = |it: &&Selection| {
        selections.len() <= FEW_PROJECTS || !it.snapshot.mentioning(&it.name).is_empty()
    };
    for selection in selections.iter().filter(is_asked) {
        for library in selection.snapshot.program().used().filter(|it| it.settings().library) {
            let is_new = view.snapshot_of(&library.project).is_none()
                && found.iter().all(|it| it.snapshot.project != library.project);
            let there = Selection { owner: library, ..selection.seen_from(library) };
            if is_new && !there.candidates()?.is_empty() {
                found.push(there);
            }
        }
    }
    selections.append(&mut found);
    Ok(())
}
