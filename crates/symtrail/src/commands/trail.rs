//! `trail`, and its comparison of two things.

use std::io;

use anyhow::Result;
use clap::Args;
use itertools::Itertools;
use symtrail_engine::trail::{self, Comparison, Link, Step, folded_files, next_trails};
use symtrail_engine::{Page, Record};

use crate::context::{Context, Outcome};
use crate::output::styles::{FAINT, MATCH, NUMBER, PATH, PLAIN, TITLE};
use crate::output::{Layout, Output};

/// How many files of a folded stage, and how many next trails, a terminal gets.
const FEW: usize = 6;

/// Follow a builtin, a diagnostic or a system call through its spellings and languages
///
/// Naming rules say what the spellings are. The definitions come first, then the uses by stage, each
/// with its reason. What a builtin's own `case` arms use is followed one step.
#[derive(Args)]
pub struct Trail {
    /// Any spelling, or a place as PATH:LINE:COLUMN
    #[arg(value_name = "NAME", allow_hyphen_values = true)]
    target: String,
    /// List the functions that handle only one of the two
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    compare: Option<String>,
    /// On a terminal, also list the folded stages, such as the tests, in full
    #[arg(long, conflicts_with = "compare")]
    unfold: bool,
}

impl Trail {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let Trail { target, compare, unfold } = self;
        // The last stages matter as much as the first, so a terminal gets them all.
        let page = Page { limit: context.options.limit.filter(|&it| it > 0), ..context.page() };
        if let Some(other) = compare {
            return context.answer(&Comparison { target, other, page }, |output, difference| {
                if output.layout == Layout::Terminal {
                    output.heading(0, TITLE, &format!("Only {}", difference.only))?;
                    output.heading(1, FAINT, &difference.step.stage)?;
                }
                row(output, &difference.step, Some(&difference.step))
            });
        }
        let is_terminal = context.output.layout == Layout::Terminal;
        let question = trail::Trail { target, brief: is_terminal && !unfold, page };
        if !is_terminal {
            return context.answer(&question, |output, step| output.record(&step.record));
        }
        let (steps, summary) = context.backend()?.collect(&question)?;
        lay_out(&mut context.output, &steps, question.brief)?;
        context.conclude(&summary, steps.len() as u64)
    }
}

fn lay_out(output: &mut Output, steps: &[Step], is_brief: bool) -> io::Result<()> {
    let together = |a: &Step, b: &Step| match (a.is_definition(), b.is_definition()) {
        (true, true) => a.thing == b.thing,
        (false, false) => a.stage == b.stage,
        _ => false,
    };
    for group in steps.chunk_by(together) {
        if group[0].is_definition() {
            definitions(output, group)?;
        } else if group[0].folded && is_brief {
            summarise(output, group)?;
        } else {
            output.heading(0, TITLE, &group[0].stage)?;
            let mut before = None;
            for step in
                group.iter().unique_by(|it| (&it.record.project, &it.record.path, it.record.line))
            {
                row(output, step, before.replace(step))?;
            }
        }
    }
    let next = next_trails(steps);
    if !next.is_empty() {
        output.heading(0, TITLE, "next trails")?;
        output.line(PLAIN, &format!("  {}", next.iter().take(FEW).join("  ")))?;
    }
    Ok(())
}

fn definitions(output: &mut Output, group: &[Step]) -> io::Result<()> {
    let first = &group[0];
    let via = if first.link == Link::Followed { ", used in its arms" } else { "" };
    output.heading(0, TITLE, &format!("{}{via}", first.thing))?;
    for step in group {
        output.put(PLAIN, "  ")?;
        output.nested_record(&Record { scope: None, ..step.record.clone() }, 1, &[])?;
    }
    let width = first.spellings.iter().map(|it| it.name.len()).max().unwrap_or_default();
    first.spellings.iter().try_for_each(|alias| {
        output.put(MATCH, &format!("    {:width$}", alias.name))?;
        output.line(FAINT, &format!("  {}", alias.about))
    })
}

/// A reason is told once for a run of rows, and then says all that matters of the row's own arm.
fn row(output: &mut Output, step: &Step, before: Option<&Step>) -> io::Result<()> {
    let is_new =
        before.is_none_or(|it| it.reason != step.reason || it.record.path != step.record.path);
    let guess = if step.link == Link::Guess { "guess: " } else { "" };
    let reason = (is_new || step.link == Link::Guess).then(|| format!("({guess}{})", step.reason));
    let mut record = step.record.clone();
    if let Some(named) = &mut record.named
        && (step.link == Link::Arm || named.cases.iter().any(|it| it.ends_with(&step.spelling)))
    {
        named.cases.clear();
    }
    output.marked_record(&record, &[step.range()], &Vec::from_iter(reason))
}

fn summarise(output: &mut Output, group: &[Step]) -> io::Result<()> {
    let files = folded_files(group);
    output.heading(0, TITLE, &group[0].stage)?;
    for (Step { record, .. }, places) in files.iter().take(FEW) {
        output.put(NUMBER, &format!("{places:>6}× "))?;
        output.line(PATH, &output.label(&record.project, &record.path))?;
    }
    let (places, count) = (files.iter().map(|(_, places)| places).sum(), files.len());
    let plural = |count: usize| if count == 1 { "" } else { "s" };
    let total = format!("{places} place{} in {count} file{}", plural(places), plural(count));
    output.line(FAINT, &format!("  {total}; --unfold lists them"))
}
