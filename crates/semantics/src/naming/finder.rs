//! Finds the places that spell one thing in any of its ways, without parsing.

use std::sync::Arc;

use parking_lot::Mutex;
use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use symtrail_api::{Named, Record, Result};
use symtrail_documents::Mark;
use symtrail_documents::keys::{self, Usage};
use symtrail_facts::text::Span;
use symtrail_facts::{Class, Language, Name, Program, Resolution};
use symtrail_query::Plan;
use symtrail_rules::{Concept, Form, Meaning, Naming, Spelling, Written};
use symtrail_snapshot::{File, Snapshot};

use super::{declared, is_name_byte, written};
use crate::OpenFile;

pub struct Finder<'a> {
    pub snapshot: &'a Snapshot,
    pub concept: Concept,
    naming: Arc<Naming>,
    /// The symbol of each of the concept's meanings.
    symbols: Vec<Option<Resolution>>,
    /// Indexes into the concept's spellings, with the files that may hold each.
    sought: Vec<(usize, RoaringBitmap)>,
    /// Whether a spelling with further parts still means this thing.
    extended: Mutex<FxHashMap<Name, bool>>,
}

#[derive(Clone, Copy)]
pub struct Hit {
    /// Without qualifiers.
    pub span: Span,
    /// An index into the concept's spellings.
    pub spelling: usize,
    /// Present if it is a name in code.
    pub mark: Option<Mark>,
    pub class: Option<Class>,
}

fn unqualified(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

impl<'a> Finder<'a> {
    pub fn new(snapshot: &'a Snapshot, concept: Concept) -> Result<Finder<'a>> {
        let symbols = concept.meanings.iter().map(|it| snapshot.identify(&declared(it))).collect();
        let (naming, sought, extended) = (snapshot.naming()?, Vec::new(), Mutex::default());
        let mut finder = Finder { snapshot, concept, naming, symbols, sought, extended };
        for index in finder.distinct() {
            let Spelling { name, form, .. } = &finder.concept.spellings[index];
            let mut files = snapshot.holding(name, Usage::TOKEN | Usage::NAME)?;
            if let Some(language) = finder.home(index) {
                files &= snapshot.having(&keys::language(language))?;
            }
            if let Some(pattern) = form.as_ref().and_then(|form| form.line_pattern()) {
                files = snapshot.satisfying(&line_plan(pattern), &files)?;
            }
            finder.sought.push((index, files));
        }
        Ok(finder)
    }

    /// Each spelling once, in a form that says what it is if one does.
    pub fn distinct(&self) -> Vec<usize> {
        let spellings = &self.concept.spellings;
        let key = |index: usize| {
            let Spelling { name, form, .. } = &spellings[index];
            (name, form.as_ref().and_then(|form| form.line_pattern()))
        };
        let mut all: Vec<usize> = (0..spellings.len()).collect();
        all.sort_by_key(|&index| (key(index), spellings[index].form.is_none()));
        all.dedup_by_key(|index| key(*index));
        all.sort_unstable();
        all
    }

    pub fn spelling(&self, hit: &Hit) -> &Spelling {
        &self.concept.spellings[hit.spelling]
    }

    /// The only language in which a definition's own name holds. Any file may name what C defines.
    pub fn home(&self, spelling: usize) -> Option<Language> {
        let Spelling { meaning, form, .. } = &self.concept.spellings[spelling];
        let language = self.snapshot.file(self.concept.meanings[*meaning].file).language;
        (form.is_none() && !matches!(language, Language::C | Language::Cxx)).then_some(language)
    }

    /// In order of path.
    pub fn files(&self) -> Result<Vec<File<'a>>> {
        let all = self.sought.iter().fold(RoaringBitmap::new(), |all, (_, files)| all | files);
        self.snapshot.sorted(&all)
    }

    /// In order of place, with those in comments, strings and prose.
    pub fn hits(&self, file: &File) -> Result<Vec<Hit>> {
        let (text, mut hits) = (file.text()?, Vec::new());
        for &(spelling, _) in self.sought.iter().filter(|(_, files)| files.contains(file.id.0)) {
            let Spelling { name, form, .. } = &self.concept.spellings[spelling];
            let (form, word) = (form.as_deref(), unqualified(name));
            let needs_line = form.is_some_and(Form::needs_line);
            // Outside code, a plain word is most likely meant as one.
            let is_distinctive = needs_line || name.contains(['_', '.', ':', '-']);
            for start in memchr::memmem::find_iter(text.as_bytes(), word) {
                let span = self.whole(&text, Span::new(start, start + word.len()), form);
                let Some(span) = span.filter(|&span| is_qualified_as(&text, span, name, form))
                else {
                    continue;
                };
                let line = || text.line(text.line_index().position(span.start).line);
                if needs_line && !form.is_some_and(|form| form.holds_on(line())) {
                    continue;
                }
                let marks = file.marks()?;
                let mark = marks.name_at(span.start).copied();
                let holds = mark.map_or(is_distinctive, |mark| {
                    let holds_here = form.is_none_or(|form| form.holds_in(file.header.language));
                    mark.span == span && !mark.is_local && holds_here
                });
                if holds {
                    hits.push(Hit { span, spelling, mark, class: marks.class_at(span.start) });
                }
            }
        }
        hits.sort_by_key(|hit| hit.span.start);
        hits.dedup_by_key(|hit| hit.span.start);
        Ok(hits)
    }

    /// A match with the parts that its form lets follow, unless it lies within another name.
    fn whole(&self, text: &str, span: Span, form: Option<&Form>) -> Option<Span> {
        let (word, after) = (span.of(text), &text[span.end as usize..]);
        let length = |text: &str| text.bytes().take_while(|&byte| is_name_byte(byte)).count();
        let suffix = form.and_then(|form| form.suffix);
        let joins = |c: char| Some(c) == suffix || (matches!(c, '.' | '-') && word.contains(c));
        let mut rest = after;
        while let Some(part) = rest.strip_prefix(joins).filter(|part| length(part) > 0) {
            rest = &part[length(part)..];
        }
        if text[..span.start as usize].bytes().next_back().is_some_and(is_name_byte)
            || length(after) > 0
        {
            return None;
        }
        let whole = Span::new(span.start as usize, text.len() - rest.len());
        (whole == span || (suffix.is_some() && self.still_means_it(whole.of(text))))
            .then_some(whole)
    }

    fn still_means_it(&self, name: &str) -> bool {
        if let Some(&known) = self.extended.lock().get(name) {
            return known;
        }
        let written = Written { name, place: None };
        let meanings = self.naming.meanings_by(self.snapshot, written, &|it| it.suffix.is_some());
        let holds = meanings.iter().any(|it| self.is_own(it));
        *self.extended.lock().entry(name.into()).or_insert(holds)
    }

    pub fn is_own(&self, meaning: &Meaning) -> bool {
        let place = meaning.place(self.snapshot);
        self.concept.meanings.iter().any(|own| own.place(self.snapshot) == place)
    }

    /// Drops the names in code that are in doubt, and that turn out to mean something else.
    pub fn verify(
        &self,
        file: &File,
        hits: &mut Vec<Hit>,
        is_in_doubt: impl Fn(&Hit) -> bool,
    ) -> Result<()> {
        if !hits.iter().any(|hit| hit.mark.is_some() && is_in_doubt(hit)) {
            return Ok(());
        }
        let opened = file.open()?;
        let doubted = hits.iter().filter(|hit| is_in_doubt(hit));
        let indexes: Vec<_> =
            doubted.filter_map(|hit| opened.analysis.occurrence_at(hit.span.start)).collect();
        let is_other = |it: &Resolution| !self.symbols.iter().flatten().any(|own| own.id == it.id);
        let mut others = opened.resolve(&indexes);
        others.retain(|meaning| meaning.resolution.as_ref().is_some_and(is_other));
        let start = |it: &crate::Meaning| opened.analysis.occurrences[it.index].span.start;
        hits.retain(|hit| others.binary_search_by_key(&hit.span.start, start).is_err());
        Ok(())
    }

    /// With the arms around each, which takes a parse, if they are wanted.
    pub fn records(&self, file: &File, hits: &[Hit], with_arms: bool) -> Result<Vec<Record>> {
        if hits.is_empty() {
            return Ok(Vec::new());
        }
        let (text, functions) = (file.text()?, file.functions()?);
        let has_arms = with_arms
            && matches!(file.header.language, Language::C | Language::Cxx)
            && hits.iter().any(|hit| hit.mark.is_some());
        let opened = has_arms.then(|| file.open()).transpose()?;
        let records = hits.iter().map(|hit| {
            let named = hit.mark.map(|mark| {
                let named = Named::unresolved(hit.span.of(&text), mark.role, mark.kind);
                let symbol = self.symbols[self.spelling(hit).meaning].as_ref();
                let (cases, condition) =
                    opened.as_ref().map(|it| it.arms_at(hit.span.start)).unwrap_or_default();
                Named { cases, condition, ..self.snapshot.explain(named, symbol) }
            });
            Record { named, ..file.text_record(&text, &functions, hit.span.start) }
        });
        Ok(records.collect())
    }
}

/// Whether a match has the qualifier that its spelling needs. Only a bare word can have no more.
fn is_qualified_as(text: &str, span: Span, spelling: &str, form: Option<&Form>) -> bool {
    let word = Span { end: span.start + unqualified(spelling).len() as u32, ..span };
    let is_word = !spelling.contains("::") && form.is_some_and(Form::is_bare);
    written(text, word).is_some_and(|written| {
        let more = written.strip_suffix(spelling);
        more.is_some_and(|more| more.is_empty() || (more.ends_with("::") && !is_word))
    })
}

/// What a file must hold for one of its lines to match a pattern.
fn line_plan(pattern: &str) -> Plan {
    let hir = regex_syntax::ParserBuilder::new().unicode(false).utf8(false).build().parse(pattern);
    hir.map_or(Plan::EVERY_FILE, |hir| Plan::of_regex(&hir))
}
