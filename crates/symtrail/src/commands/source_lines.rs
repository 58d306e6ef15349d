//! Prints records with more of their files, or with less: in context, with their bodies, or counted.

use anyhow::Result;
use itertools::Itertools;
use symtrail_engine::browse::Read;
use symtrail_engine::search::Line;
use symtrail_engine::{Page, Question, Record};

use super::empty;
use crate::context::{Context, Outcome};
use crate::output::Layout;
use crate::output::styles::{PATH, PLAIN};

/// Asks a question, and lets a function print its records.
fn with_records<Q: Question<Item = Record>>(
    context: &mut Context,
    question: &Q,
    print: impl FnOnce(&mut Context, Vec<Record>) -> Result<()>,
) -> Result<Outcome> {
    let (records, summary) = context.backend()?.collect(question)?;
    let (count, guesses) = (records.len(), records.iter().filter(|it| it.is_possible()).count());
    print(context, records)?;
    if guesses > 0 {
        context
            .output
            .note(&format!("guesses among these: {guesses}; --certain leaves them out"))?;
    }
    let outcome = context.conclude(&summary, count as u64)?;
    if outcome == Outcome::NothingFound {
        empty::explain(context, question)?;
    }
    Ok(outcome)
}

fn by_place(mut records: Vec<Record>) -> Vec<Record> {
    records.sort_by(|a, b| {
        (&a.project, &a.path, a.line, a.column).cmp(&(&b.project, &b.path, b.line, b.column))
    });
    records
}

fn is_same_file(a: &Record, b: &Record) -> bool {
    (&a.project, &a.path) == (&b.project, &b.path)
}

/// Some lines of a record's file, counted from 1.
fn read(context: &mut Context, record: &Record, first: u32, last: u32) -> Result<Vec<Record>> {
    let backend = context.backend()?;
    let scope = symtrail_engine::Scope::of(&record.project, record.rev.as_deref());
    let page = Page { offset: first as usize - 1, limit: Some((last - first) as usize + 1) };
    let question = Read { path: record.path.clone(), page };
    Ok(backend.client.collect(&scope, &backend.budget, &question)?.0)
}

/// Each file with the number of its records.
pub fn counted(context: &mut Context, question: &impl Question<Item = Record>) -> Result<Outcome> {
    with_records(context, question, |Context { output, .. }, records| {
        for own in by_place(records).chunk_by(is_same_file) {
            let (Record { project, path, .. }, count) = (&own[0], own.len());
            if output.layout == Layout::Json {
                output.json(
                    &serde_json::json!({ "project": project, "path": path, "count": count }),
                )?;
            } else {
                output.put(PATH, &output.label(project, path))?;
                output.line(PLAIN, &format!(":{count}"))?;
            }
        }
        Ok(())
    })
}

/// In order of place, as `grep -C` prints its lines.
pub fn in_context(
    context: &mut Context,
    question: &impl Question<Item = Record>,
    around: u32,
) -> Result<Outcome> {
    with_records(context, question, |context, records| {
        for own in by_place(records).chunk_by(is_same_file) {
            let (first, last) =
                (own[0].line.saturating_sub(around).max(1), own[own.len() - 1].line);
            for source in read(context, &own[0], first, last.saturating_add(around))? {
                let near =
                    &own[own.partition_point(|it| it.line.saturating_add(around) < source.line)..];
                if near.first().is_some_and(|it| it.line <= source.line.saturating_add(around)) {
                    let here = &near[near.partition_point(|it| it.line < source.line)..];
                    let here = &here[..here.partition_point(|it| it.line == source.line)];
                    context.output.matching_line(&line(source, here), true)?;
                }
            }
        }
        Ok(())
    })
}

/// Each definition with all its lines, best first.
pub fn with_bodies(
    context: &mut Context,
    question: &impl Question<Item = Record>,
) -> Result<Outcome> {
    with_records(context, question, |context, records| {
        for record in &records {
            let extent = record.named.as_ref().and_then(|named| named.extent);
            let (first, last) =
                extent.map_or((record.line, record.line), |it| (it.first_line, it.last_line));
            for source in read(context, record, first.max(1), last)? {
                let here = std::slice::from_ref(record);
                let here = if source.line == record.line { here } else { &[] };
                context.output.matching_line(&line(source, here), true)?;
            }
        }
        Ok(())
    })
}

/// A line of source with the names of some records marked. Without any, it is context.
fn line(source: Record, records: &[Record]) -> Line {
    let ranges = records.iter().map(|record| {
        let length = record.named.as_ref().map_or(0, |named| named.name.len() as u32);
        [record.column - 1, record.column - 1 + length]
    });
    let record = Record { text: source.text.clone(), ..records.first().cloned().unwrap_or(source) };
    Line {
        record,
        ranges: ranges.dedup().collect(),
        context: records.is_empty(),
        ..Line::default()
    }
}
