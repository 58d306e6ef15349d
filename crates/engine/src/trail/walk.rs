//! Gathers the steps of a trail: a thing's own places, then those of what its arms use.

use std::ops::ControlFlow;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use symtrail_facts::{Binding, Class, Language, Name, Role};
use symtrail_rules::{Concept, Meaning, Naming, Spelling, Written};

use super::arms::Places;
use super::stages::{Placed, stage_of};
use super::{Alias, Link, Step, guesses};
use crate::naming::{Finder, Hit, declared, written};
use crate::navigate::{Candidate, select};
use crate::question::Pager;
use crate::{Coverage, File, Opened, Page, Record, Result, Scope, Snapshot, Summary, View};

/// How many things are followed out of a thing's arms.
const MOST_FOLLOWED: usize = 12;
/// An arm with more labels says little about any one of them, so it offers no next trails.
const MOST_LABELS: usize = 8;

/// What becomes of the steps in folded stages.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Folded {
    Whole,
    Brief,
    Skipped,
}

pub(super) struct Walk<'v> {
    view: &'v View,
    folded: Folded,
    files_left: usize,
    notes: Vec<String>,
}

/// A thing whose places are sought.
struct Thing<'a> {
    finder: Finder<'a>,
    naming: Arc<Naming>,
    /// The name under which it is best known.
    name: Name,
    title: String,
    /// The thing in whose arm it is used, unless it is the start.
    user: Option<Name>,
}

/// What one file adds to a trail.
#[derive(Default)]
struct Found {
    steps: Vec<Step>,
    /// The names to follow.
    used: Vec<Name>,
}

/// The name in its rule's first form, if that holds on any line.
fn best_name(concept: &Concept) -> Name {
    let first = concept.spellings.iter().find(|it| it.form.is_some() && it.meaning == 0);
    let first = first.filter(|it| it.form.as_ref().is_some_and(|form| !form.needs_line()));
    first.unwrap_or(&concept.spellings[0]).name.clone()
}

fn step(record: Record, spelling: &str, thing: &str, stage: &Placed, why: (Link, String)) -> Step {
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
            let (snapshot, naming) = (selection.snapshot, selection.snapshot.naming()?);
            // A place may spell one of several things that a record defines.
            let spelled = selection.spelled_at.as_deref();
            let symbol = selection.resolution().map(|it| it.symbol.as_str());
            let names = [Some(name), spelled, symbol].into_iter().flatten();
            let mut concepts = names.map(|name| naming.concept_named(snapshot, name));
            let concept = match concepts.find(|concept| !concept.meanings.is_empty()) {
                Some(concept) => concept,
                None => naming.concept(snapshot, selection.meanings()?),
            };
            is_known |= !concept.meanings.is_empty();
            let mut steps = match concept.meanings.is_empty() {
                // The code that upgrades a name outlives its definition.
                true => guessed(snapshot, &naming, name, name)?,
                false => self.follow(snapshot, concept)?,
            };
            steps.sort_by_key(|it| {
                (!it.is_definition(), it.stage_order * usize::from(!it.is_definition()))
            });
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
        let Found { mut steps, used } = self.places(&start)?;
        let used: Vec<Name> = used.into_iter().unique().collect();
        let mut on_trail: FxHashSet<String> = start.names().collect();
        for name in used.iter().take(MOST_FOLLOWED) {
            let concept = start.naming.concept_named(snapshot, name);
            if !concept.meanings.is_empty() && !on_trail.contains(name.as_str()) {
                let thing = Thing::new(snapshot, concept, Some(start.name.clone()))?;
                on_trail.extend(thing.names());
                steps.append(&mut self.places(&thing)?.steps);
            }
        }
        if used.len() > MOST_FOLLOWED {
            let (name, count) = (&start.name, used.len());
            let note =
                format!("the arms of {name} use {count} things; {MOST_FOLLOWED} are followed");
            self.notes.push(note);
        }
        steps.iter_mut().for_each(|step| step.next.retain(|name| !on_trail.contains(name)));
        let mut seen = FxHashSet::default();
        steps.retain(|Step { record, spellings, thing, .. }| {
            // A loop or a macro may define several things at one place.
            let defined = (!spellings.is_empty()).then(|| thing.clone());
            let place = (record.path.clone(), record.line, record.column);
            seen.insert((place.clone(), None)) | seen.insert((place, defined))
        });
        Ok(steps)
    }

    fn places(&mut self, thing: &Thing) -> Result<Found> {
        let snapshot = thing.finder.snapshot;
        let mut all = Found { steps: thing.definitions(self.view)?, used: Vec::new() };
        let mut files = thing.finder.files()?;
        files.sort_by_key(|file| file.header.standing);
        let (folded, mut nowhere) = (self.folded, |()| ControlFlow::Continue(()));
        let mut pager = Pager::new(Page::default(), &mut nowhere);
        let read = |file: &File| thing.in_file(file, folded);
        let _: ControlFlow<()> = self.view.scan(&files, &mut pager, read, |mut found, _| {
            all.steps.append(&mut found.steps);
            all.used.append(&mut found.used);
            ControlFlow::Continue(())
        })?;
        self.files_left += pager.files_left;
        for name in thing.names() {
            all.steps.append(&mut guessed(snapshot, &thing.naming, &name, &thing.title)?);
        }
        Ok(all)
    }
}

fn guessed(snapshot: &Snapshot, naming: &Naming, name: &str, thing: &str) -> Result<Vec<Step>> {
    let mut steps = Vec::new();
    for (file, part) in naming.guessed_in(snapshot, name) {
        let file = snapshot.document(file)?;
        let (text, functions) = (file.text()?, file.functions()?);
        let stage = stage_of(naming, file.path());
        for span in guesses::pieces(&file, &part)? {
            let why = (Link::Guess, format!("a string that fits a part of {name}"));
            let record = file.text_record(&text, &functions, span.start);
            steps.push(step(record, span.of(&text), thing, &stage, why));
        }
    }
    Ok(steps)
}

impl<'a> Thing<'a> {
    fn new(snapshot: &'a Snapshot, concept: Concept, user: Option<Name>) -> Result<Thing<'a>> {
        let name = best_name(&concept);
        let title = format!("{} {name}", concept.meanings[0].rule.name);
        let (finder, naming) = (Finder::new(snapshot, concept)?, snapshot.naming()?);
        Ok(Thing { finder, naming, name, title, user })
    }

    fn names(&self) -> impl Iterator<Item = String> {
        self.finder.concept.spellings.iter().map(|it| it.name.to_string()).unique()
    }

    fn about(&self, spelling: &Spelling) -> String {
        let rule = &self.finder.concept.meanings[spelling.meaning].rule.name;
        match &spelling.form {
            Some(form) => form.about.clone().unwrap_or_else(|| "another spelling".into()),
            None => format!("the name of the {rule}'s definition"),
        }
    }

    fn why(&self, reason: &str) -> (Link, String) {
        match &self.user {
            None => (Link::Same, reason.to_owned()),
            Some(user) => (Link::Followed, format!("{reason}; {user} uses {}", self.name)),
        }
    }

    /// The rules' definitions, then the tree's own of a qualified spelling, such as an enumerator.
    fn definitions(&self, view: &View) -> Result<Vec<Step>> {
        let (snapshot, concept) = (self.finder.snapshot, &self.finder.concept);
        let spellings = self.finder.distinct().into_iter().map(|index| &concept.spellings[index]);
        let aliases: Vec<_> = (spellings.clone())
            .map(|it| Alias { name: it.name.to_string(), about: self.about(it) })
            .collect();
        let mut found = Vec::new();
        for meaning in &concept.meanings {
            let record = Candidate::new(snapshot, declared(meaning))?.record()?;
            found.push((record, format!("defines the {}", meaning.rule.name)));
        }
        let yields = |it: &&Spelling| it.form.as_ref().is_some_and(|form| form.yields);
        for spelling in spellings.filter(yields).filter(|it| it.name.contains("::")) {
            let view = view.with_scope(&Scope::of(&snapshot.project, snapshot.rev()))?;
            for selection in
                select(&view, &spelling.name)?.iter().filter(|it| it.resolution().is_none())
            {
                for own in selection
                    .candidates()?
                    .iter()
                    .filter(|it| it.declaration().role() == Role::Definition)
                {
                    found.push((own.record()?, format!("defines {}", self.about(spelling))));
                }
            }
        }
        let steps = found.into_iter().map(|(record, reason)| {
            let rest = record.text.as_ref().and_then(|it| it.get(record.column as usize - 1..));
            let mut words =
                rest.unwrap_or_default().split(|c: char| !c.is_alphanumeric() && c != '_');
            let word = words.next().unwrap_or_default().to_owned();
            let stage = stage_of(&self.naming, &record.path);
            let step = step(record, &word, &self.title, &stage, self.why(&reason));
            Step { spellings: aliases.clone(), ..step }
        });
        Ok(steps.collect())
    }

    fn in_file(&self, file: &File, folded: Folded) -> Result<Found> {
        let (finder, stage) = (&self.finder, stage_of(&self.naming, file.path()));
        let mut found = Found::default();
        if stage.is_folded && folded == Folded::Skipped {
            return Ok(found);
        }
        let mut hits = finder.hits(file)?;
        // A test states in comments what it expects.
        hits.retain(|hit| stage.is_folded || hit.class != Some(Class::Comment));
        finder.verify(file, &mut hits, |hit| finder.home(hit.spelling).is_some())?;
        let count = hits.len();
        hits.truncate(if stage.is_folded && folded == Folded::Brief { 1 } else { count });
        let has_arms = !stage.is_folded
            && matches!(file.header.language, Language::C | Language::Cxx)
            && hits.iter().any(|hit| hit.mark.is_some());
        let opened = has_arms.then(|| file.open()).transpose()?;
        let own = || hits.iter().map(|hit| hit.span).collect();
        let (text, places) =
            (file.text()?, opened.as_ref().map(|opened| Places { opened, own: own() }));
        for (hit, record) in hits.iter().zip(finder.records(file, &hits, has_arms)?) {
            let about = self.about(finder.spelling(hit));
            let reason = match (hit.mark, hit.class) {
                (Some(_), _) => about,
                (None, Some(Class::Comment)) => format!("{about}, in a comment"),
                (None, Some(_)) => format!("{about}, in a string"),
                (None, None) => format!("{about}, in text"),
            };
            let step = step(record, hit.span.of(&text), &self.title, &stage, self.why(&reason));
            found.steps.push(Step { more: count - hits.len(), ..step });
            if let Some(places) = places.as_ref().filter(|_| hit.mark.is_some()) {
                self.explore(places, hit, &stage, &mut found);
            }
        }
        found.steps.sort_by_key(|step| (step.record.line, step.record.column));
        Ok(found)
    }

    /// What the rules make of a name in an arm, unless that is this thing.
    fn other(&self, opened: &Opened, index: usize) -> Option<(Name, Meaning)> {
        let (snapshot, occurrence) = (self.finder.snapshot, opened.analysis.occurrences[index]);
        let name = written(&opened.text, occurrence.span)
            .filter(|_| occurrence.binding == Binding::Free)?;
        let place = Written { name: &name, place: Some((opened.file.header.language, "")) };
        // A bare word may be anything, and costs the most to look up.
        let meanings = self
            .naming
            .meanings_by(snapshot, place, &|form| !form.is_bare() || name.contains("::"));
        let meaning = meanings.into_iter().next()?;
        let name = meaning.spelling();
        (!self.names().any(|own| own == name)).then_some((name, meaning))
    }

    /// Adds what the arm of the last step uses: further steps, or else next trails.
    fn explore(&self, places: &Places, hit: &Hit, stage: &Placed, found: &mut Found) {
        let (opened, concept, last) = (places.opened, &self.finder.concept, found.steps.len() - 1);
        let Some(arm) = places.arm_of(hit.span) else {
            let labels = places.labels_around(hit.span);
            let labels = labels.iter().filter(|_| labels.len() <= MOST_LABELS);
            let others = labels.filter_map(|&index| self.other(opened, index));
            found.steps[last].next = others.map(|(name, _)| name.into()).collect();
            return;
        };
        let namesakes =
            concept.spellings.iter().filter(|it| it.name == self.finder.spelling(hit).name);
        let rules = namesakes.flat_map(|it| &concept.meanings[it.meaning].rule.follow);
        let rules: Vec<_> = rules.filter(|_| self.user.is_none()).collect();
        if rules.is_empty() && arm.labels > MOST_LABELS {
            return;
        }
        let others =
            arm.names.iter().filter_map(|&index| Some((index, self.other(opened, index)?)));
        let (followed, further): (Vec<_>, Vec<_>) =
            others.partition(|(_, (_, meaning))| rules.contains(&&meaning.rule.name));
        let further = further.into_iter().filter(|_| arm.labels <= MOST_LABELS);
        found.steps[last].next = further.map(|(_, (name, _))| name.into()).unique().collect();
        let is_guess = arm.is_mixed && !followed.iter().map(|(_, (name, _))| name).all_equal();
        let part = match arm.labels {
            0 => format!("the branch for {}", self.name),
            1 => format!("the case arm of {}", self.name),
            labels => format!("the case arm that {} shares with {} more", self.name, labels - 1),
        };
        let snapshot = self.finder.snapshot;
        for (index, (name, meaning)) in followed {
            let resolution = snapshot.settle(std::slice::from_ref(&meaning), "");
            let role = opened.analysis.occurrences[index].role;
            let record = opened.record(&crate::Meaning { index, role, resolution });
            let why = match is_guess {
                true => (Link::Guess, format!("used in {part}, perhaps for another label")),
                false => (Link::Arm, format!("used in {part}")),
            };
            let thing = format!("{} {name}", meaning.rule.name);
            let next = Vec::from_iter(is_guess.then(|| name.to_string()));
            found.steps.push(Step { next, ..step(record, opened.name(index), &thing, stage, why) });
            found.used.extend((!is_guess).then_some(name));
        }
    }
}
