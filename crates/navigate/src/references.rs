//! Every place in code that names a target.

use std::cmp::Reverse;
use std::ops::ControlFlow;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use symtrail_api::{Named, Page, Pager, Record, Result, Sink, Summary};
use symtrail_documents::keys::Usage;
use symtrail_facts::{Binding, Kind, Language, Program, Role};
use symtrail_resolve::shared_depth;
use symtrail_semantics::naming::Finder;
use symtrail_semantics::{Meaning, OpenFile, Opened};
use symtrail_snapshot::{File, PathGlobs, Question, View};
use utoipa::ToSchema;

use crate::declared::Candidate;
use crate::{Selection, select};

/// The occurrences of a target in code, grouped within the page by symbol and then by role.
/// For a qualified name or a place, those that only might mean it come last.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct References {
    /// A name, a qualified name or its tail, `PATH:LINE:COLUMN`, `PATH:LINE`, or a pasted frame.
    pub target: String,
    /// Keeps only those whose symbol the language's rules settle.
    pub certain: bool,
    /// If there are any, keeps only these roles.
    #[schema(value_type = Vec<String>)]
    pub roles: Vec<Role>,
    /// If there are any, keeps only the files that fit one of these globs.
    pub paths: Vec<String>,
    /// For a plain name: leaves out symbols and targets, which is much faster.
    pub unresolved: bool,
    #[serde(flatten)]
    pub page: Page,
}

impl Question for References {
    const NAME: &'static str = "references";
    type Item = Record;

    fn answer(&self, view: &View, sink: Sink<Record>) -> Result<Summary> {
        let selections = &select(view, &self.target)?;
        if self.skips_resolving(selections) {
            return self.find(view, selections, sink);
        }
        let mut records = Vec::new();
        let summary = self.find(view, selections, &mut |record| {
            records.push(record);
            ControlFlow::Continue(())
        })?;
        let mut symbols = FxHashMap::default();
        records.sort_by_cached_key(|record: &Record| {
            let named = record.named.as_ref();
            let id = named.filter(|it| !it.possible).and_then(|it| it.id.clone());
            let next = symbols.len();
            let symbol = id.map_or(usize::MAX, |id| *symbols.entry(id).or_insert(next));
            (symbol, named.map(|it| it.role))
        });
        Page::default().serve(records, sink)?;
        Ok(summary.with_notes(unnamed_calls(selections)?))
    }
}

pub(super) fn unnamed_calls(selections: &[Selection]) -> Result<Option<String>> {
    selections.iter().map(Selection::unnamed_calls).filter_map(Result::transpose).next().transpose()
}

/// One step in finding references.
enum Step<'s, 'a> {
    Declared(&'s Selection<'a>, &'s Candidate<'a>),
    File(&'s Selection<'a>, File<'a>),
    SpelledOtherwise(&'s Selection<'a>, &'s Finder<'a>, File<'a>),
}

impl References {
    fn skips_resolving(&self, selections: &[Selection]) -> bool {
        self.unresolved && !self.certain && selections.iter().all(Selection::is_plain)
    }

    fn wants(&self, role: Role) -> bool {
        self.roles.is_empty() || self.roles.contains(&role)
    }

    /// In the order that pages follow: declarations, then file by file, then what is only possible.
    pub(super) fn find(
        &self,
        view: &View,
        selections: &[Selection],
        sink: Sink<Record>,
    ) -> Result<Summary> {
        let paths = PathGlobs::new(&self.paths)?;
        let admits = |file: &File| {
            paths.admits(file.path())
                || paths.admits(&format!("{}/{}", file.snapshot.project, file.path()))
        };
        let roles = Role::ALL.iter().filter(|role| self.wants(**role));
        let usage = roles.fold(Usage::empty(), |usage, role| usage | Usage::role(*role));
        let (mut steps, mut files, mut listed) = (Vec::new(), Vec::new(), FxHashSet::default());
        for selection in selections {
            for candidate in selection.candidates()?.iter().filter(|it| admits(&it.file)) {
                listed.insert((candidate.file.id, candidate.declaration().position));
                if self.wants(candidate.declaration().role()) {
                    steps.push(Step::Declared(selection, candidate));
                }
            }
            let admitted = selection.files(usage)?.into_iter().filter(admits);
            files.extend(admitted.map(|file| Step::File(selection, file)));
        }
        steps.append(&mut files);
        let finders: Vec<_> =
            selections.iter().map(Selection::other_spellings).collect::<Result<_>>()?;
        for (selection, finder) in selections.iter().zip(&finders) {
            let Some(finder) = finder else { continue };
            let admitted =
                finder.files()?.into_iter().filter(admits).sorted_by_key(|it| it.header.category);
            steps.extend(admitted.map(|file| Step::SpelledOtherwise(selection, finder, file)));
        }

        let skips_resolving = self.skips_resolving(selections);
        let read = |step: &Step| {
            let (file, mut records) = match step {
                Step::Declared(_, it) if skips_resolving => return Ok(vec![it.record_as(None)?]),
                Step::Declared(selection, it) => {
                    let is_guess = selection.resolution().is_some_and(|own| !own.symbol_is_certain);
                    let own = selection.resolution().filter(|_| !is_guess);
                    return Ok(vec![
                        own.map_or_else(|| it.record(), |own| it.record_as(Some(own)))?,
                    ]);
                }
                Step::File(selection, file) if skips_resolving => {
                    (file, self.marked(selection, file)?)
                }
                Step::File(selection, file) => (file, self.within(selection, &file.open()?)?),
                Step::SpelledOtherwise(selection, finder, file) => {
                    let mut records =
                        selection.spelled_otherwise(finder, file, !skips_resolving)?;
                    records.retain(|it| it.named.as_ref().is_some_and(|it| self.wants(it.role)));
                    (file, records)
                }
            };
            let position =
                |it: &Record| symtrail_facts::text::Position { line: it.line, column: it.column };
            records.retain(|record| !listed.contains(&(file.id, position(record))));
            Ok(records)
        };
        let (mut pager, mut possible) = (Pager::new(self.page, sink), Vec::new());
        let flow = view.scan(&steps, &mut pager, read, |mut records, pager| {
            possible.extend(records.extract_if(.., |record| record.is_possible()));
            pager.extend(records)
        })?;
        if flow.is_continue() {
            let _: ControlFlow<()> = pager.extend(possible);
        }
        Ok(pager.summary())
    }

    /// From the stored marks, with no parsing.
    fn marked(&self, selection: &Selection, file: &File) -> Result<Vec<Record>> {
        let (text, marks, functions) = (file.text()?, file.marks()?, file.functions()?);
        let marks = marks.spelled(&text, &selection.name).filter(|mark| self.wants(mark.role));
        let records = marks.map(|mark| Record {
            named: Some(Named::unresolved(&selection.name, mark.role, mark.kind)),
            ..file.text_record(&text, &functions, mark.span.start)
        });
        Ok(records.collect())
    }

    /// Those in one file, in order of place.
    pub fn within(&self, selection: &Selection, opened: &Opened) -> Result<Vec<Record>> {
        let mut indexes = opened.spelled(&selection.name);
        indexes.retain(|&index| self.wants(opened.analysis.occurrences[index].role));
        let mut records = Vec::new();
        for meaning in opened.resolve(&indexes).iter().filter(|it| self.wants(it.role)) {
            let fit = selection.fit(opened, meaning)?;
            let is_settled = meaning.resolution.as_ref().is_some_and(|it| it.symbol_is_certain);
            if fit != Fit::No && (is_settled || !self.certain) {
                records.push(fit.mark(opened.record(meaning)));
            }
        }
        Ok(records)
    }
}

/// Whether an occurrence means a selection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fit {
    Yes,
    Possibly,
    No,
}

impl Fit {
    pub fn mark(self, mut record: Record) -> Record {
        if let Some(named) = record.named.as_mut().filter(|_| self == Fit::Possibly) {
            (named.possible, named.certain) = (true, false);
        }
        record
    }
}

/// Languages whose names can mean each other's declarations.
fn family(language: Language) -> Language {
    use Language::*;
    match language {
        C | Cxx | ObjectiveC | Assembly | TableGen | LinkerScript | DeviceTree => C,
        Java | Kotlin | Scala => Java,
        JavaScript | TypeScript | Tsx => JavaScript,
        other => other,
    }
}

impl<'a> Selection<'a> {
    /// The files that use its name in some ways and could mean it, the likeliest first.
    pub(super) fn files(&self, ways: Usage) -> Result<Vec<File<'a>>> {
        if let Some(home) = self.home() {
            return Ok(vec![self.snapshot.document(home)?]);
        }
        let mut files = self
            .snapshot
            .sorted(&(self.snapshot.using(&self.name, ways)? & self.snapshot.files()))?;
        let candidates = self.candidates()?;
        if !self.is_plain() {
            let mut families: FxHashSet<_> =
                candidates.iter().map(|it| family(it.file.header.language)).collect();
            if let Some(own) = self.resolution() {
                families.insert(family(self.snapshot.header(own.target.file)?.language));
            }
            files.retain(|file| families.contains(&family(file.header.language)));
        }
        let own = candidates.first().map(|best| best.file.id);
        // A page fills soonest, and with what matters most, in the files that name a member's class
        // and near the definition.
        let best = candidates.first().filter(|_| !self.is_plain());
        let home = best.map_or("", |it| it.file.path());
        let member = best.map(Candidate::declaration);
        let member = member.filter(|it| matches!(it.kind, Kind::Field | Kind::Method));
        let class = member.and_then(|it| it.container.rsplit([':', '.']).next());
        let naming = class.map(|it| self.snapshot.mentioning(it)).unwrap_or_default();
        files.sort_by_cached_key(|file| {
            let nearness = Reverse(shared_depth(home, file.path()));
            (Some(file.id) != own, file.header.category, !naming.contains(file.id.0), nearness)
        });
        Ok(files)
    }

    pub(super) fn fit(&self, opened: &Opened, meaning: &Meaning) -> Result<Fit> {
        let resolution = meaning.resolution.as_ref();
        if self.is_plain() || resolution.is_some_and(|it| it.symbol_is_certain && self.holds(it)) {
            return Ok(Fit::Yes);
        }
        if let Some(open) = resolution.filter(|it| it.overload_is_open && !it.symbol_is_certain) {
            return Ok(match self.resolution() {
                Some(own) if own.symbol == open.symbol => Fit::Possibly,
                None if self.holds(open) => Fit::Yes,
                _ => Fit::No,
            });
        }
        if resolution.is_some_and(|it| self.holds(it)) {
            return Ok(Fit::Possibly);
        }
        let occurrence = &opened.analysis.occurrences[meaning.index];
        if occurrence.binding != Binding::Free
            || resolution.is_some_and(|it| it.symbol_is_certain)
            || self.home().is_some()
        {
            return Ok(Fit::No);
        }
        // In C and C++, only a member or a macro can follow `.` or `->`.
        let before = opened.text[..occurrence.span.start as usize].trim_end();
        let is_native = family(opened.file.header.language) == Language::C;
        let needs_member = is_native && (before.ends_with('.') || before.ends_with("->"));
        let can_be = |it: &Candidate| {
            let declaration = it.declaration();
            !needs_member
                || !declaration.container.is_empty()
                || matches!(declaration.kind, Kind::Field | Kind::Macro)
        };
        Ok(if self.candidates()?.iter().any(can_be) { Fit::Possibly } else { Fit::No })
    }
}
