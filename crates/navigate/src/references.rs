//! Every place in code that names a target.

use crate::calls::implicit_calls;
use crate::target::{is_call_in_c, is_tag};
use crate::text_only::text_only_notes;
use std::cmp::Reverse;
use std::ops::ControlFlow;

use itertools::Itertools;
use roaring::{MultiOps, RoaringBitmap};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use symtrail_api::{Named, Page, Pager, Record, Result, Sink, Summary};
use symtrail_documents::keys::Usage;
use symtrail_facts::text::Position;
use symtrail_facts::{Binding, Flags, Kind, Language, Name, Program, Role, function_at};
use symtrail_resolve::{is_source, shared_depth};
use symtrail_semantics::naming::Finder;
use symtrail_semantics::{Meaning, OpenFile, Opened};
use symtrail_snapshot::{File, PathGlobs, Question, View};
use utoipa::ToSchema;

use crate::declared::Candidate;
use crate::{Selection, in_each_project, select};

/// The occurrences of a target in code, grouped within the page by symbol and then by role.
/// A page of over 20,000 is grouped in parts of that size. For a qualified name or a place, those that only might mean it come last.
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
        let selected = select(view, &self.target)?;
        let mut selections = in_each_project(view, &selected)?;
        // A library's declarations are listed, though its files are not searched.
        let is_library =
            |it: &&Selection| it.snapshot.settings().library && !view.covers(it.snapshot);
        selections.splice(0..0, selected.iter().filter(is_library).cloned());
        let mut notes = text_only_notes(&selections)?;
        notes.extend(selected.iter().find_map(Selection::unresolved_note));
        if self.skips_resolving(&selections) {
            return Ok(self.find(view, &selections, sink)?.with_notes(notes));
        }
        let mut batch = Batch { sink, records: Vec::new(), bytes: 0 };
        let summary = self.find(view, &selections, &mut |record| batch.push(record))?;
        // The view notices if the sink refuses any of the last ones.
        let _: ControlFlow<()> = batch.flush();
        Ok(summary.with_notes(notes))
    }
}

/// Groups records by symbol and then by role. A long answer is grouped in parts, so that it streams.
struct Batch<'s> {
    sink: Sink<'s, Record>,
    records: Vec<Record>,
    bytes: usize,
}

impl Batch<'_> {
    const MAX_RECORDS: usize = 20_000;
    const MAX_BYTES: usize = 16 << 20;

    fn push(&mut self, record: Record) -> ControlFlow<()> {
        self.bytes += record.text.as_ref().map_or(0, String::len);
        self.records.push(record);
        let is_full = self.records.len() >= Batch::MAX_RECORDS || self.bytes >= Batch::MAX_BYTES;
        if is_full { self.flush() } else { ControlFlow::Continue(()) }
    }

    fn flush(&mut self) -> ControlFlow<()> {
        let mut symbols = FxHashMap::default();
        self.records.sort_by_cached_key(|record: &Record| {
            let named = record.named.as_ref();
            let id = named.filter(|it| !it.possible).and_then(|it| {
                let owner = it.target.as_ref().and_then(|it| it.project.clone());
                Some((owner.unwrap_or_else(|| record.project.clone()), it.id.clone()?))
            });
            let next = symbols.len();
            let symbol = id.map_or(usize::MAX, |id| *symbols.entry(id).or_insert(next));
            (symbol, named.map(|it| it.role))
        });
        self.bytes = 0;
        self.records.drain(..).try_for_each(&mut *self.sink)
    }
}

/// Whether a file passes some globs, by its own path or by that with its project's name before it.
pub(crate) fn is_admitted(paths: &PathGlobs, file: &File) -> bool {
    paths.admits(file.path()) || paths.admits(&format!("{}/{}", file.snapshot.project, file.path()))
}

/// One step in finding references.
enum Step<'s, 'a> {
    Declared(&'s Selection<'a>, &'s Candidate<'a>),
    File(&'s Selection<'a>, File<'a>),
    Alias(&'s Selection<'a>, Name, File<'a>),
    SpelledOtherwise(&'s Selection<'a>, &'s Finder<'a>, File<'a>),
}

impl References {
    fn skips_resolving(&self, selections: &[Selection]) -> bool {
        // Only resolving tells the use of a name from its assignment by a macro.
        let needs_roles = self.wants(Role::Write) != self.wants(Role::Use);
        self.unresolved
            && !self.certain
            && !needs_roles
            && selections.iter().all(Selection::is_plain)
    }

    fn wants(&self, role: Role) -> bool {
        self.roles.is_empty() || self.roles.contains(&role)
    }

    /// Whether a role that the parser has given may turn out to be a wanted one.
    fn may_want(&self, role: Role) -> bool {
        self.wants(role) || role == Role::Use && self.wants(Role::Write)
    }

    /// In the order that pages follow: declarations, then file by file, then what is only possible.
    pub(super) fn find<'a>(
        &self,
        view: &'a View,
        selections: &[Selection<'a>],
        sink: Sink<Record>,
    ) -> Result<Summary> {
        let paths = PathGlobs::new(&self.paths)?;
        let admits = |file: &File| is_admitted(&paths, file);
        let roles = Role::ALL.iter().filter(|role| self.may_want(**role));
        let usage = roles.fold(Usage::empty(), |usage, role| usage | Usage::role(*role));
        let (mut steps, mut files, mut listed) = (Vec::new(), Vec::new(), FxHashSet::default());
        for selection in selections {
            for candidate in selection.candidates()?.iter().filter(|it| admits(&it.file)) {
                listed.insert((
                    &candidate.file.snapshot.project,
                    candidate.file.id,
                    candidate.declaration().position,
                ));
                if self.wants(candidate.declaration().role()) {
                    steps.push(Step::Declared(selection, candidate));
                }
            }
            if !view.covers(selection.snapshot) {
                continue;
            }
            let admitted = selection.files(usage)?.into_iter().filter(admits);
            files.extend(admitted.map(|file| Step::File(selection, file)));
            let aliases = selection.aliases(usage)?.into_iter().filter(|it| admits(&it.1));
            files.extend(aliases.map(|(name, file)| Step::Alias(selection, name, file)));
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
        let read = |step: &Step<'_, 'a>| {
            let (file, mut records) = match step {
                Step::Declared(selection, it) => {
                    let own = selection.resolution().filter(|own| own.symbol_is_certain);
                    let record = match own {
                        _ if skips_resolving => it.record_as(None)?,
                        Some(own) if std::ptr::eq(selection.snapshot, selection.owner) => {
                            it.record_as(Some(own))?
                        }
                        _ => it.record()?,
                    };
                    return Ok((it.file.clone(), vec![record]));
                }
                Step::File(selection, file) if skips_resolving => {
                    (file, self.marked(selection, file)?)
                }
                Step::File(selection, file) => (file, self.within(selection, &file.open()?)?),
                Step::Alias(selection, alias, file) => {
                    let (opened, mut records) = (file.open()?, Vec::new());
                    for meaning in selection.under_alias(&opened, alias) {
                        let fit = selection.fit(&opened, &meaning)?;
                        if self.wants(meaning.role) && (fit == Fit::Yes || !self.certain) {
                            records.push(fit.mark(opened.record_without_text(&meaning)));
                        }
                    }
                    (file, records)
                }
                Step::SpelledOtherwise(selection, finder, file) => {
                    let mut records =
                        selection.spelled_otherwise(finder, file, !skips_resolving)?;
                    records.retain(|it| it.named.as_ref().is_some_and(|it| self.wants(it.role)));
                    (file, records)
                }
            };
            let position = |it: &Record| Position { line: it.line, column: it.column };
            records.retain(|it| !listed.contains(&(&file.snapshot.project, file.id, position(it))));
            Ok((file.clone(), records))
        };
        let (mut pager, mut failure) = (Pager::new(self.page, sink), None);
        let mut give = |file: &File, records: Vec<Record>, pager: &mut Pager<Record>| {
            if records.iter().all(|record| record.text.is_some()) {
                return pager.extend(records);
            }
            let text = file.text().map_err(|error| failure = Some(error));
            let Ok(text) = text else { return ControlFlow::Break(()) };
            records.into_iter().try_for_each(|it| pager.push_with(|| text.with_line(it)))
        };
        // One more than the page holds tells that it is not the last.
        let (mut possible, mut room) = (Vec::new(), self.page.end().saturating_add(1));
        let size = |step: &Step| match step {
            Step::File(_, file) => file.header.size,
            _ => 0,
        };
        let mut flow =
            view.scan_sized(&steps, &size, &mut pager, read, |(file, records), pager| {
                let (mut later, now): (Vec<_>, Vec<_>) =
                    records.into_iter().partition(Record::is_possible);
                later.truncate(room);
                room -= later.len();
                possible.extend((!later.is_empty()).then(|| (file.clone(), later)));
                give(&file, now, pager)
            })?;
        if flow.is_continue() && self.wants(Role::Call) {
            let outcome = implicit_calls(view, selections, self.certain, &mut |file, record| {
                if admits(file) { pager.push(record) } else { ControlFlow::Continue(()) }
            });
            flow = match outcome {
                Err(symtrail_api::Error::TimedOut) => {
                    pager.coverage = symtrail_api::Coverage::TimedOut;
                    ControlFlow::Break(())
                }
                outcome => outcome?,
            };
        }
        if flow.is_continue() {
            let _: ControlFlow<()> =
                possible.into_iter().try_for_each(|(file, it)| give(&file, it, &mut pager));
        }
        failure.map_or_else(|| Ok(pager.summary()), Err)
    }

    /// How many records of one file can matter: those up to the page's end, and one more. Twice that
    /// leaves room for the declarations among them, which are dropped because they were listed first.
    fn most_in_a_file(&self) -> usize {
        self.page.end().saturating_add(1).saturating_mul(2)
    }

    /// From the stored marks, with no parsing, and without the text of their lines.
    fn marked(&self, selection: &Selection, file: &File) -> Result<Vec<Record>> {
        let (text, marks, functions) = (file.text()?, file.marks()?, file.functions()?);
        let marks = marks.spelled(&text, &selection.name).filter(|mark| self.wants(mark.role));
        let records = marks.take(self.most_in_a_file()).map(|mark| Record {
            named: Some(Named::unresolved(&selection.name, mark.role, mark.kind)),
            scope: function_at(&functions, mark.span.start).map(|it| it.name.to_string()),
            ..file.record_at(text.line_index().position(mark.span.start))
        });
        Ok(records.collect())
    }

    /// Those in one file, in order of place, and without the text of their lines.
    pub fn within(&self, selection: &Selection, opened: &Opened) -> Result<Vec<Record>> {
        /// A file's names are resolved so many at a time, until its part of the page is full.
        const AT_ONCE: usize = 50_000;
        let mut indexes = opened.spelled(&selection.name);
        indexes.retain(|&index| self.may_want(opened.analysis.occurrences[index].role));
        let written = written_by_macros(opened, &indexes);
        let role_of = |index, own| if written.contains(&index) { Role::Write } else { own };
        indexes
            .retain(|&index| self.wants(role_of(index, opened.analysis.occurrences[index].role)));
        let (mut records, mut sure, mut possible) = (Vec::new(), 0, 0);
        let mut shorthands = selection.shorthands(opened, &indexes);
        for meaning in indexes
            .chunks(AT_ONCE)
            .flat_map(|it| opened.resolve(it))
            .map(|it| shorthands.remove(&it.index).unwrap_or(it))
            .map(|it| Meaning { role: role_of(it.index, it.role), ..it })
            .filter(|it| self.wants(it.role))
        {
            let fit = selection.fit(opened, &meaning)?;
            let is_settled = meaning.resolution.as_ref().is_some_and(|it| it.symbol_is_certain);
            let count = if fit == Fit::Yes { &mut sure } else { &mut possible };
            if fit != Fit::No && (is_settled || !self.certain) && *count < self.most_in_a_file() {
                *count += 1;
                records.push(fit.mark(opened.record_without_text(&meaning)));
            }
            if sure == self.most_in_a_file() {
                break;
            }
        }
        Ok(records)
    }
}

/// Those of some uses of a name that are arguments of a macro which assigns to them.
fn written_by_macros(opened: &Opened, indexes: &[usize]) -> FxHashSet<usize> {
    /// How many names may stand between a macro's name and its argument's. This spares most files.
    const MAX_DISTANCE: usize = 12;
    let (program, all) = (opened.file.snapshot.program(), &opened.analysis.occurrences);
    let follows_macro = |index: usize| {
        let mut before = all[index.saturating_sub(MAX_DISTANCE)..index].iter();
        before.any(|it| {
            it.role == Role::Call && !program.declarers(it.span.of(&opened.text)).macros.is_empty()
        })
    };
    let is_native = matches!(opened.file.header.language, Language::C | Language::Cxx);
    let uses = indexes
        .iter()
        .copied()
        .filter(|&it| is_native && all[it].role == Role::Use && follows_macro(it))
        .collect_vec();
    if uses.is_empty() {
        return FxHashSet::default();
    }
    program.resolver().cxx().with_unit(program, opened.unit(), |unit| {
        uses.into_iter().filter(|&it| unit.is_written_by_macro(all[it].span.start)).collect()
    })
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
        _ if language.is_ecmascript() => JavaScript,
        other => other,
    }
}

/// For a member of a record in a C or C++ source file that no file includes: that file, and those
/// that it includes itself. No other file can name the member. Returns `None` for any other symbol.
fn files_seeing_member(member: &Candidate) -> Option<RoaringBitmap> {
    let (File { snapshot, id, header }, declaration) = (&member.file, member.declaration());
    let is_private = matches!(header.language, Language::C | Language::Cxx)
        && matches!(declaration.kind, Kind::Field | Kind::Method)
        && !declaration.flags.contains(Flags::QUALIFIED)
        && member.declared.file == *id
        && is_source(&header.path)
        && snapshot.importers(header.base_name()).is_empty();
    is_private.then(|| {
        let imports = snapshot.imports(*id);
        let included = imports.iter().filter_map(|it| member.file.imported(it));
        included.chain([*id]).map(|it| it.0).collect()
    })
}

impl<'a> Selection<'a> {
    fn unresolved_note(&self) -> Option<String> {
        let name = &self.name;
        self.is_unresolved.then(|| {
            format!("what {name} means there is not known, so all of that name are listed")
        })
    }

    /// The files that use its name in some ways and could mean it, the likeliest first.
    pub(super) fn files(&self, ways: Usage) -> Result<Vec<File<'a>>> {
        if let Some(home) = self.home() {
            return Ok(vec![self.snapshot.document(home)?]);
        }
        let mut ids = self.snapshot.using(&self.name, ways)? & self.snapshot.files();
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let candidates =
            if self.is_plain() { self.candidates()? } else { self.known_declarations()? };
        if !self.is_plain() && !candidates.is_empty() {
            let seeing: Option<Vec<_>> = candidates.iter().map(files_seeing_member).collect();
            seeing.into_iter().for_each(|each| ids &= each.union());
        }
        let mut files = self.snapshot.sorted(&ids)?;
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
            let may_be_member = !declaration.container.is_empty()
                || matches!(declaration.kind, Kind::Field | Kind::Macro);
            (may_be_member || !needs_member)
                && !(is_tag(declaration.kind) && is_call_in_c(opened, meaning.index))
        };
        Ok(if self.known_declarations()?.iter().any(can_be) { Fit::Possibly } else { Fit::No })
    }
}
