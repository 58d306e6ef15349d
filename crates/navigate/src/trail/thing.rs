//! The steps that one thing adds to a trail, each with its reason.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use symtrail_api::{Record, Result};
use symtrail_facts::{Binding, Class, Kind, Language, Name, Role};
use symtrail_rules::{Concept, Form, Meaning, Naming, Spelling, Written};
use symtrail_semantics::naming::{Finder, Hit, declared, settle, written};
use symtrail_semantics::{OpenFile, Opened};
use symtrail_snapshot::{File, Snapshot};

use super::arms::Places;
use super::stages::{Placed, stage_of};
use super::{Alias, Link, Step};
use crate::{Candidate, Selection};

/// An arm with more labels says little about any one of them, so it offers no next trails.
const MAX_LABELS: usize = 8;

/// What becomes of the steps in folded stages.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Folded {
    Whole,
    Brief,
    Skipped,
}

pub(super) struct Thing<'a> {
    pub finder: Finder<'a>,
    naming: Arc<Naming>,
    /// The name under which it is best known.
    pub name: Name,
    pub title: String,
    /// The thing in whose arm it is used, unless it is the start.
    user: Option<Name>,
}

/// What some files add to a trail.
#[derive(Default)]
pub(super) struct Found {
    pub steps: Vec<Step>,
    /// The names to follow.
    pub used: Vec<Name>,
    /// Indexes of the spellings that they hold.
    pub spellings: FxHashSet<usize>,
}

/// The name in its rule's first form, if that holds on any line.
fn best_name(concept: &Concept) -> Name {
    let first = concept.spellings.iter().find(|it| it.form.is_some() && it.meaning == 0);
    let first = first.filter(|it| it.form.as_ref().is_some_and(|form| !form.needs_line()));
    first.unwrap_or(&concept.spellings[0]).name.clone()
}

fn yields(spelling: &Spelling) -> bool {
    spelling.form.as_ref().is_some_and(|form| form.yields)
}

/// The word at a record's place, which for a generated name is not the name.
fn word_at(record: &Record) -> String {
    let rest = record.text.as_ref().and_then(|text| text.get(record.column as usize - 1..));
    rest.unwrap_or_default().chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect()
}

impl<'a> Thing<'a> {
    pub fn new(snapshot: &'a Snapshot, concept: Concept, user: Option<Name>) -> Result<Thing<'a>> {
        let name = best_name(&concept);
        let title = format!("{} {name}", concept.meanings[0].rule.name);
        let (finder, naming) = (Finder::new(snapshot, concept)?, snapshot.naming()?);
        Ok(Thing { finder, naming, name, title, user })
    }

    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.finder.concept.spellings.iter().map(|it| &it.name)
    }

    fn about(&self, spelling: &Spelling) -> String {
        let rule = &self.finder.concept.meanings[spelling.meaning].rule.name;
        match &spelling.form {
            Some(form) => form.about.clone().unwrap_or_else(|| "another spelling".into()),
            None => format!("the {rule}'s own name"),
        }
    }

    fn link(&self) -> Link {
        if self.user.is_some() { Link::Followed } else { Link::Same }
    }

    /// The rules' definitions, then the tree's own of a qualified spelling, such as an enumerator.
    /// Of the spellings that only some things have, they list those that were found.
    pub fn definitions(&self, found: &FxHashSet<usize>) -> Result<Vec<Step>> {
        let (snapshot, concept) = (self.finder.snapshot, &self.finder.concept);
        let spellings = self.finder.distinct().into_iter().map(|it| (it, &concept.spellings[it]));
        let aliases: Vec<_> = (spellings.clone())
            .filter(|(index, it)| found.contains(index) || !yields(it) || it.name == self.name)
            .map(|(_, it)| Alias { name: it.name.to_string(), about: self.about(it) })
            .collect();
        let used = self.user.as_ref().map(|user| format!(", which the arms of {user} use"));
        let mut records = Vec::new();
        for meaning in &concept.meanings {
            let reason =
                format!("defines the {}{}", meaning.rule.name, used.as_deref().unwrap_or(""));
            records.push((Candidate::new(snapshot, declared(meaning))?.record()?, reason));
        }
        for (_, spelling) in spellings.filter(|(_, it)| yields(it)) {
            let Some(own) = Selection::qualified(snapshot, &spelling.name) else { continue };
            for own in
                own.candidates()?.iter().filter(|it| it.declaration().role() == Role::Definition)
            {
                records.push((own.record()?, format!("defines {}", self.about(spelling))));
            }
        }
        let steps =
            records.into_iter().unique_by(|(record, _)| record.place()).map(|(record, reason)| {
                let (word, stage) = (word_at(&record), stage_of(&self.naming, &record.path));
                let step = Step::new(record, &word, &self.title, &stage, (self.link(), reason));
                Step { spellings: aliases.clone(), ..step }
            });
        let mut steps: Vec<Step> = steps.collect();
        steps[0].next = self.named_by(&concept.meanings[0])?;
        Ok(steps)
    }

    /// The other things that a record names, as a diagnostic does its warning group.
    fn named_by(&self, meaning: &Meaning) -> Result<Vec<String>> {
        let (snapshot, mut names) = (self.finder.snapshot, Vec::new());
        if meaning.declaration.kind != Kind::Record {
            return Ok(names);
        }
        let opened = snapshot.subject(meaning.file)?.open()?;
        for (index, it) in opened.analysis.occurrences.iter().enumerate() {
            if it.binding == Binding::Free && meaning.declaration.span.contains(it.span.start) {
                let named = Selection::at(&opened, index);
                if named.resolution().is_some_and(|it| it.certain && it.kind == Kind::Record) {
                    let concept = self.naming.concept(snapshot, named.meanings()?);
                    names.extend(
                        (!concept.meanings.is_empty()).then(|| best_name(&concept).to_string()),
                    );
                }
            }
        }
        Ok(names)
    }

    pub fn in_file(&self, file: &File, folded: Folded) -> Result<Found> {
        let (finder, stage) = (&self.finder, stage_of(&self.naming, file.path()));
        let mut found = Found::default();
        if stage.is_folded && folded == Folded::Skipped {
            return Ok(found);
        }
        let mut hits = finder.hits(file)?;
        // A test states in comments what it expects.
        hits.retain(|hit| stage.is_folded || hit.class != Some(Class::Comment));
        finder.verify(file, &mut hits, |hit| finder.home(hit.spelling).is_some())?;
        found.spellings = hits.iter().map(|hit| hit.spelling).collect();
        let count = hits.len();
        hits.truncate(if stage.is_folded && folded == Folded::Brief { 1 } else { count });
        let has_arms = !stage.is_folded
            && matches!(file.header.language, Language::C | Language::Cxx)
            && hits.iter().any(|hit| hit.mark.is_some());
        let (text, opened) = (file.text()?, has_arms.then(|| file.open()).transpose()?);
        let own = || hits.iter().map(|hit| hit.span).collect();
        let places = opened.as_ref().map(|opened| Places { opened, own: own() });
        for (hit, record) in hits.iter().zip(finder.records(file, &hits, has_arms)?) {
            let about = self.about(finder.spelling(hit));
            let reason = match (hit.mark, hit.class) {
                (Some(_), _) => about,
                (None, Some(Class::Comment)) => format!("{about}, in a comment"),
                (None, Some(_)) => format!("{about}, in a string"),
                (None, None) => format!("{about}, in text"),
            };
            let step =
                Step::new(record, hit.span.of(&text), &self.title, &stage, (self.link(), reason));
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
        let occurrence = opened.analysis.occurrences[index];
        let name = written(&opened.text, occurrence.span)?;
        let place = Written { name: &name, place: Some((opened.file.header.language, "")) };
        // A bare word may be anything, and costs the most to look up.
        let admits = |form: &Form| {
            occurrence.binding == Binding::Free && (!form.is_bare() || name.contains("::"))
        };
        let meaning =
            self.naming.meanings_by(self.finder.snapshot, place, &admits).into_iter().next()?;
        let name = meaning.best_name();
        (!self.names().contains(&name)).then_some((name, meaning))
    }

    /// Adds what the arm of the last step uses: further steps, or else next trails.
    fn explore(&self, places: &Places, hit: &Hit, stage: &Placed, found: &mut Found) {
        let (opened, concept) = (places.opened, &self.finder.concept);
        let Some(last) = found.steps.last_mut() else { return };
        let Some(arm) = places.arm_of(hit.span) else {
            let labels = places.labels_around(hit.span);
            let labels = labels.iter().filter(|_| labels.len() <= MAX_LABELS);
            let mut others = labels.filter_map(|&index| self.other(opened, index));
            return last.next.extend(others.next().map(|(name, _)| name.into()));
        };
        let (role, part) = match arm.labels {
            0 => ("tested for a branch".into(), format!("the branch for {}", self.name)),
            1 => ("labelling an arm".into(), format!("the arm of {}", self.name)),
            labels => (
                format!("labelling an arm with {} more", labels - 1),
                format!("the arm that {} shares with {} more", self.name, labels - 1),
            ),
        };
        last.reason = format!("{}, {role}", last.reason);
        let namesakes =
            concept.spellings.iter().filter(|it| it.name == self.finder.spelling(hit).name);
        let rules = namesakes.flat_map(|it| &concept.meanings[it.meaning].rule.follow);
        let rules: Vec<_> = rules.filter(|_| self.user.is_none()).collect();
        if rules.is_empty() && arm.labels > MAX_LABELS {
            return;
        }
        let others =
            arm.names.iter().filter_map(|&index| Some((index, self.other(opened, index)?)));
        let (followed, further): (Vec<_>, Vec<_>) =
            others.partition(|(_, (_, meaning))| rules.contains(&&meaning.rule.name));
        let further = further.into_iter().filter(|_| arm.labels <= MAX_LABELS);
        last.next = further.map(|(_, (name, _))| name.into()).unique().collect();
        let is_guess = arm.is_mixed && !followed.iter().map(|(_, (name, _))| name).all_equal();
        for (index, (name, meaning)) in followed {
            let resolution = settle(self.finder.snapshot, std::slice::from_ref(&meaning), "");
            let role = opened.analysis.occurrences[index].role;
            let record = opened.record(&symtrail_semantics::Meaning { index, role, resolution });
            let why = match is_guess {
                true => (Link::Guess, format!("used in {part}, perhaps for another label")),
                false => (Link::Arm, format!("used in {part}")),
            };
            let thing = format!("{} {name}", meaning.rule.name);
            let step = Step::new(record, opened.name(index), &thing, stage, why);
            found
                .steps
                .push(Step { next: Vec::from_iter(is_guess.then(|| name.to_string())), ..step });
            found.used.extend((!is_guess).then_some(name));
        }
    }
}
