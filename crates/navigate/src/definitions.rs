//! Where a target is defined.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};
use symtrail_api::{Named, Page, Pager, Record, Result, Sink, Summary};
use symtrail_documents::keys::{self, Usage};
use symtrail_facts::{Binding, Resolution, Role};
use symtrail_semantics::{Meaning, OpenFile};
use symtrail_snapshot::{File, Question, Snapshot, View};
use utoipa::ToSchema;

use crate::declared::Candidate;
use crate::text_only::text_only_notes;
use crate::{Selection, select};

/// The definitions of a target, best first; for a plain name, those of locals come last.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Definitions {
    /// A name, a qualified name or its tail, `PATH:LINE:COLUMN`, `PATH:LINE`, or a pasted frame.
    pub target: String,
    /// Adds the declarations, which otherwise come only if nothing defines the target.
    #[serde(default)]
    pub declarations: bool,
    #[serde(flatten)]
    pub page: Page,
}

impl Question for Definitions {
    const NAME: &'static str = "definitions";
    type Item = Record;

    fn answer(&self, view: &View, sink: Sink<Record>) -> Result<Summary> {
        let selections = &select(view, &self.target)?;
        Ok(self.list(view, selections, sink)?.with_notes(text_only_notes(selections)?))
    }
}

impl Definitions {
    fn list(&self, view: &View, selections: &[Selection], sink: Sink<Record>) -> Result<Summary> {
        let mut candidates = Vec::new();
        for selection in selections {
            match (selection.resolution(), selection.best()?) {
                (Some(resolution), None) => {
                    return self
                        .page
                        .serve(vec![target_record(selection.snapshot, resolution)?], sink);
                }
                (Some(resolution), Some(best)) if resolution.certain && !self.declarations => {
                    candidates.push((selection, best));
                }
                _ => candidates
                    .extend(selection.candidates()?.iter().map(|it| (selection, it.clone()))),
            }
        }
        candidates.sort_by_key(|(_, it)| it.declaration().role());
        let defining =
            candidates.partition_point(|(_, it)| it.declaration().role() == Role::Definition);
        if defining > 0 && !self.declarations {
            candidates.truncate(defining);
        }
        // Report the certainty of the place that was asked about, not that of each definition.
        let record = |(selection, candidate): &(&Selection, Candidate)| match selection.resolution()
        {
            Some(resolution) => candidate.record_as(Some(resolution)),
            None => Ok(selection.as_certain_as_it_is(candidate.record()?)),
        };
        let mut with_locals = Vec::new();
        for selection in selections.iter().filter(|it| it.is_plain() && view.covers(it.snapshot)) {
            with_locals
                .extend(selection.files_with_locals()?.into_iter().map(|it| (selection, it)));
        }
        if with_locals.is_empty() {
            return self.page.serve_with(candidates, |it| record(&it), sink);
        }
        let mut pager = Pager::new(self.page, sink);
        if view.scan(&candidates, &mut pager, record, |it, pager| pager.push(it))?.is_break() {
            pager.files_left += with_locals.len();
            return Ok(pager.summary());
        }
        let locals = |(selection, file): &(&Selection, File)| local_definitions(file, selection);
        let _: ControlFlow<()> =
            view.scan(&with_locals, &mut pager, locals, |it, pager| pager.extend(it))?;
        Ok(pager.summary())
    }
}

impl<'a> Selection<'a> {
    /// Marks a namesake of an unresolved name as a guess.
    fn as_certain_as_it_is(&self, mut record: Record) -> Record {
        record.named.iter_mut().for_each(|named| named.certain &= !self.is_unresolved);
        record
    }

    fn files_with_locals(&self) -> Result<Vec<File<'a>>> {
        let postings = self.snapshot.postings(&keys::word(&self.name))?;
        let with_locals = postings.iter().filter(|posting| {
            let usage = Usage::of(posting.usage);
            let has_other = !usage.contains(Usage::DEFINED) || usage.kind().is_none();
            usage.contains(Usage::DEFINITION)
                && has_other
                && self.snapshot.files().contains(posting.id)
        });
        let mut files = self.snapshot.sorted(&with_locals.map(|posting| posting.id).collect())?;
        files.sort_by_key(|file| file.header.category);
        Ok(files)
    }
}

fn local_definitions(
    file: &File,
    selection: &Selection,
) -> Result<impl Iterator<Item = Record> + use<>> {
    let opened = file.open()?;
    let mut indexes = opened.spelled(&selection.name);
    indexes.retain(|&index| {
        let occurrence = &opened.analysis.occurrences[index];
        occurrence.role == Role::Definition && !matches!(occurrence.binding, Binding::Declares(_))
    });
    let record = |meaning| selection.as_certain_as_it_is(opened.record_without_text(meaning));
    let meanings = opened.resolve(&indexes);
    let (records, text) = (meanings.iter().map(record).collect::<Vec<_>>(), opened.text.clone());
    Ok(records.into_iter().map(move |record| text.with_line(record)))
}

/// For a symbol that has no stored declaration: a local, or a module that is a file.
pub(super) fn target_record(snapshot: &Snapshot, resolution: &Resolution) -> Result<Record> {
    let (opened, position) =
        (snapshot.subject(resolution.target.file)?.open()?, resolution.target.position);
    let offset = opened.text.line_index().offset(position).unwrap_or_default();
    let name = resolution.symbol.rsplit([':', '.']).next().unwrap_or_default();
    if let Some(index) = opened.analysis.occurrence_at(offset).filter(|&it| opened.name(it) == name)
    {
        let role = opened.analysis.occurrences[index].role;
        return Ok(opened.record(&Meaning { index, role, resolution: Some(resolution.clone()) }));
    }
    let named = snapshot.explain(Named::unresolved(name, Role::Definition, None), Some(resolution));
    let record = opened.file.text_record(&opened.text, &opened.functions, offset);
    Ok(Record { named: Some(named), ..record })
}
