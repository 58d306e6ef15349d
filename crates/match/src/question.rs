//! The `match` question: chooses the files, runs the pattern on each, and makes the records.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use itertools::Itertools;
use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};
use symtrail_api::{Coverage, Error, Page, Pager, Record, Result, Sink, Summary};
use symtrail_documents::keys::{LONGEST_WORD, Usage};
use symtrail_facts::{Function, Language};
use symtrail_query::MAX_LENGTH;
use symtrail_search::{NamedPaths, files_in_language};
use symtrail_snapshot::{File, Question, Snapshot, Text, View};
use symtrail_store::Part;
use utoipa::ToSchema;

use crate::constraints::{Constraints, Verdict};
use crate::pattern::{Found, Pattern};

/// How many of the files that were not searched in full are named.
const MAX_NAMED_FILES: usize = 5;

/// The code that has the shape of a pattern, in order of path and line.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Match {
    /// Code in which `$X` is one expression, name or type, the same wherever it recurs, `$_` is any
    /// one, and `$$$` and `$$$XS` are any number. Spacing and comments never count.
    pub pattern: String,
    /// If there are any, only these files and directories are searched.
    pub paths: Vec<String>,
    /// As `lang:` takes it. Without it, every language in which the pattern parses.
    pub lang: Option<String>,
    /// From a variable to the type that it must have, through typedefs; `pointer` is any pointer.
    pub types: BTreeMap<String, String>,
    /// From a variable to the target that it must name.
    pub is: BTreeMap<String, String>,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct MatchedCode {
    /// At the start of the match, with its first line.
    #[serde(flatten)]
    pub record: Record,
    pub end_line: u32,
    /// Just after the match.
    pub end_column: u32,
    /// From each variable's name, without `$`, to its text.
    pub captures: BTreeMap<String, String>,
    /// A constraint holds by a guess only.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub guess: bool,
}

/// The matches of one file. They stay spans until they are sent, since a record copies its line.
struct Searched<'a> {
    file: &'a File<'a>,
    text: Arc<Text>,
    functions: Arc<[Function]>,
    matches: Vec<(Found, Verdict)>,
    incomplete: Option<&'static str>,
}

impl Question for Match {
    const NAME: &'static str = "match";
    type Item = MatchedCode;

    fn answer(&self, view: &View, sink: Sink<MatchedCode>) -> Result<Summary> {
        let (patterns, mut notes) = self.compile(view)?;
        let Some((_, first)) = patterns.first() else {
            return Ok(Pager::new(self.page, sink).summary().with_notes(notes));
        };
        let constraints = Constraints::new(self, view, first)?;
        let files = self.candidates(view, &patterns)?;
        let (mut pager, mut unknown, mut skipped) = (Pager::new(self.page, sink), 0, Vec::new());
        let read = |index: &usize| {
            let (file, pattern) = &files[*index];
            search(file, pattern, &constraints, view)
        };
        let indexes = (0..files.len()).collect_vec();
        let size = |index: &usize| files[*index].0.header.size;
        let _: ControlFlow<()> =
            view.scan_sized(&indexes, &size, &mut pager, read, |searched, pager| {
                let path = searched.file.path();
                skipped.extend(searched.incomplete.map(|reason| (path, reason)));
                for (found, verdict) in &searched.matches {
                    unknown += usize::from(*verdict == Verdict::Unknown);
                    if *verdict > Verdict::Unknown && !view.budget.is_spent() {
                        pager.push(searched.record(found, *verdict == Verdict::Guessed))?;
                    }
                }
                // The deadline may have stopped the matcher in the middle of this file.
                if view.budget.is_spent() {
                    pager.coverage = Coverage::TimedOut;
                    return ControlFlow::Break(());
                }
                ControlFlow::Continue(())
            })?;
        if pager.coverage == Coverage::Complete && !skipped.is_empty() {
            (pager.coverage, pager.files_left) = (Coverage::Capped, skipped.len());
        }
        let named = skipped.iter().take(MAX_NAMED_FILES).filter(|_| !view.budget.is_spent());
        notes.extend(
            named.map(|(path, why)| format!("{path} was not searched in full, because {why}")),
        );
        notes.extend((unknown > 0).then(|| {
            format!(
                "matches left out because a constrained variable could not be resolved: {unknown}"
            )
        }));
        Ok(pager.summary().with_notes(notes))
    }
}

fn search<'a>(
    file: &'a File<'a>,
    pattern: &Pattern,
    constraints: &Constraints,
    view: &View,
) -> Result<Searched<'a>> {
    let text = file.text()?;
    let matches = pattern.find(file, &text, &view.budget)?;
    let verdicts = constraints.judge(file, &matches.found)?;
    let functions = if verdicts.is_empty() { Default::default() } else { file.functions()? };
    let (incomplete, matches) = (matches.incomplete, matches.found.into_iter().zip(verdicts));
    Ok(Searched { file, text, functions, matches: matches.collect(), incomplete })
}

impl Searched<'_> {
    fn record(&self, found: &Found, guess: bool) -> MatchedCode {
        let end = self.text.line_index().position(found.span.end);
        let captures = found.captures.iter();
        MatchedCode {
            record: self.file.text_record(&self.text, &self.functions, found.span.start),
            end_line: end.line,
            end_column: end.column,
            captures: captures
                .map(|(name, span)| (name.clone(), span.of(&self.text).into()))
                .collect(),
            guess,
        }
    }
}

type Compiled = Vec<(Language, Pattern)>;

impl Match {
    /// The pattern in each language that is searched, and a note on those that are not.
    fn compile(&self, view: &View) -> Result<(Compiled, Vec<String>)> {
        let source = self.pattern.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n");
        if source.is_empty() || source.len() > MAX_LENGTH {
            return Err(Error::BadRequest(format!("a pattern has from 1 to {MAX_LENGTH} bytes")));
        }
        let supported = Language::ALL.iter().copied().filter(|it| Pattern::supports(*it));
        if let Some(name) = &self.lang {
            let language = symtrail_query::language_named(name).filter(|it| Pattern::supports(*it));
            let language = language.ok_or_else(|| {
                let known = supported.map(Language::name).sorted().join(", ");
                Error::BadRequest(format!("{name:?} is not parsed; the languages are {known}"))
            })?;
            return Ok((vec![(language, Pattern::new(&source, language)?)], Vec::new()));
        }
        let mut present = Vec::new();
        for language in supported {
            let mut counts = view.snapshots().iter().map(|it| files_in_language(it, language));
            let count = counts.fold_ok(0, |count, files| count + files.len())?;
            present.extend((count > 0).then_some((Reverse(count), language)));
        }
        present.sort();
        let compiled = present.into_iter().map(|(_, language)| {
            let pattern = Pattern::new(&source, language);
            pattern.map(|it| (language, it)).map_err(|error| (language, error))
        });
        let (patterns, mut errors): (Compiled, Vec<_>) = compiled.partition_result();
        if patterns.is_empty() && !errors.is_empty() {
            // The language with the most files is most likely the one that was meant.
            return Err(errors.swap_remove(0).1);
        }
        let others = errors.iter().map(|(language, _)| language.name()).join(", ");
        let note = format!("not searched, since the pattern does not parse there: {others}");
        Ok((patterns, Vec::from_iter((!errors.is_empty()).then_some(note))))
    }

    /// The files that have the words of their language's pattern, in order of project and path.
    fn candidates<'a>(
        &self,
        view: &'a View,
        patterns: &'a Compiled,
    ) -> Result<Vec<(File<'a>, &'a Pattern)>> {
        let (named, mut files) = (NamedPaths::new(view, &self.paths)?, Vec::new());
        for snapshot in view.snapshots() {
            let first = files.len();
            for (language, pattern) in patterns {
                let within = files_in_language(snapshot, *language)? & named.files_of(snapshot);
                let ids = with_words(snapshot, within, pattern)?;
                snapshot
                    .reader
                    .prefetch(&ids.iter().collect_vec(), &[Part::Contents, Part::Facts])?;
                files.extend(snapshot.sorted(&ids)?.into_iter().map(|file| (file, pattern)));
            }
            files[first..].sort_by(|a, b| a.0.path().cmp(b.0.path()));
        }
        Ok(files)
    }
}

fn with_words(
    snapshot: &Snapshot,
    mut files: RoaringBitmap,
    pattern: &Pattern,
) -> Result<RoaringBitmap> {
    for word in pattern.words().into_iter().unique().filter(|word| word.len() <= LONGEST_WORD) {
        if !files.is_empty() {
            files &= snapshot.using(word, Usage::TOKEN)?;
        }
    }
    Ok(files)
}
