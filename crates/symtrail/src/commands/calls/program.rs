//! `call-paths`, `impact` and `unused`.

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use symtrail_engine::navigate::sarif::{self, Finding, Level};
use symtrail_engine::navigate::{self, Affected, Effect, UnusedDefinition};
use symtrail_engine::{Question, Record, history};
use symtrail_facts::Kind;

use crate::commands::calls;
use crate::commands::navigate::with_guesses;
use crate::context::{Context, Outcome};
use crate::output::Layout;
use crate::output::styles::{PLAIN, TITLE};

/// Show the shortest chains of calls from one function to another
#[derive(Args)]
pub struct CallPaths {
    /// The function at which a chain starts: a name, a qualified name, or PATH:LINE
    from: String,
    /// The function at which it ends
    to: String,
    /// How many chains to give [default: 10]
    #[arg(long, value_name = "N")]
    chains: Option<u32>,
    /// Follow no indirect call and no guess
    #[arg(long)]
    certain: bool,
    #[arg(long, value_enum, default_value_t)]
    format: calls::Format,
}

impl CallPaths {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let CallPaths { from, to, chains, certain, format } = self;
        let question = navigate::CallPaths { from, to, chains, certain, page: context.page() };
        if format == calls::Format::Dot {
            return calls::print_graph(context, &question, |it| it.call);
        }
        if format == calls::Format::Tree {
            return context.answer(&question, |output, it| calls::tree_row(output, &it.call));
        }
        with_guesses(
            context,
            &question,
            |it| &it.call.record,
            |output, it| {
                if output.layout == Layout::Terminal {
                    output.heading(0, TITLE, &format!("Chain {}", it.chain))?;
                }
                let mut remarks = it.call.remarks();
                if it
                    .call
                    .record
                    .named
                    .as_ref()
                    .is_some_and(|named| named.symbol.as_ref() != Some(&it.call.callee.symbol))
                {
                    remarks.insert(0, format!("to {}", it.call.callee.symbol));
                }
                output.nested_record(&calls::for_display(&it.call), it.call.depth, &remarks)
            },
        )
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    /// Places in the code
    #[default]
    Text,
    /// SARIF 2.1.0, which code review tools show beside a change
    Sarif,
}

/// Show what a change touches, and the functions and tests that can reach it
#[derive(Args)]
pub struct Impact {
    /// One commit, OLD..NEW, or OLD...NEW for what NEW adds to OLD [default: the changes that are
    /// indexed but not committed]
    #[arg(value_name = "REVISIONS")]
    range: Option<String>,
    /// Take the change from a unified diff, applied or not; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with = "range")]
    patch: Option<PathBuf>,
    /// How many calls to follow [default: all]
    #[arg(long, value_name = "N")]
    depth: Option<u32>,
    /// Keep only the tests, with the names that their runners take
    #[arg(long)]
    tests: bool,
    /// Follow no indirect call and no guess
    #[arg(long)]
    certain: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

fn name_of(record: &Record) -> &str {
    record.named.as_ref().map_or("", |it| it.symbol.as_ref().unwrap_or(&it.name))
}

impl Impact {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let Impact { range, patch, depth, tests, certain, format } = self;
        let read = |path: PathBuf| {
            let mut bytes = Vec::new();
            match path.as_os_str() == "-" {
                true => std::io::Read::read_to_end(&mut std::io::stdin(), &mut bytes).map(drop),
                false => std::fs::read(&path).map(|read| bytes = read),
            }
            .with_context(|| format!("cannot read {}", path.display()))?;
            anyhow::Ok(symtrail_facts::text::decode(&bytes).into_owned())
        };
        let (patch, page) = (patch.map(read).transpose()?, context.page());
        let question = history::Impact { revisions: range, patch, depth, tests, certain, page };
        if format == Format::Sarif {
            return print_sarif(context, &question, impact_finding);
        }
        with_guesses(
            context,
            &question,
            |it| &it.record,
            |output, it| {
                if output.layout == Layout::Terminal {
                    let title = match it.depth {
                        _ if tests => "Tests".to_owned(),
                        0 => "Changed".to_owned(),
                        1 => "Direct callers".to_owned(),
                        depth => format!("{depth} calls away"),
                    };
                    output.heading(0, TITLE, &title)?;
                }
                let test = it.test.iter().map(|test| format!("test {test}"));
                let callee = it.callee.iter().map(|callee| format!("calls {}", callee.symbol));
                let dispatch = it.dispatch.map(|it| it.description().to_owned());
                let mut record = Record { scope: None, ..it.record.clone() };
                record.named.iter_mut().for_each(|named| named.certain = !named.possible);
                output.nested_record(
                    &record,
                    1,
                    &test.chain(callee).chain(dispatch).collect::<Vec<_>>(),
                )
            },
        )
    }
}

fn impact_finding(affected: Affected) -> Finding {
    let name = affected.test.as_deref().unwrap_or(name_of(&affected.record));
    let callee = affected.callee.as_ref().map_or("the change", |it| &it.symbol);
    let verb = if affected.record.is_possible() || affected.dispatch.is_some() {
        "may reach"
    } else {
        "reaches"
    };
    let (rule, message) = match affected.relation {
        _ if affected.depth == 0 => (sarif::CHANGED, format!("{name} is changed.")),
        Effect::Test => {
            (sarif::AFFECTED_TEST, format!("The test {name} {verb} the change through {callee}."))
        }
        _ => (sarif::AFFECTED_CALLER, format!("{name} {verb} the change through {callee}.")),
    };
    Finding { rule, level: Level::Note, message, record: affected.record }
}

/// List the functions and methods that nothing calls, stores or names
#[derive(Args)]
pub struct Unused {
    /// The files and directories to list from; uses count wherever they are [default: all]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// List this kind instead, such as macro, struct or field; it may be repeated
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',', ignore_case = true, value_parser = kind(), hide_possible_values = true)]
    kinds: Vec<Kind>,
    /// Leave out what may be used in a way that cannot be followed, as what is exported may
    #[arg(long)]
    certain: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

fn kind() -> impl TypedValueParser<Value = Kind> {
    let names =
        PossibleValuesParser::new(Kind::ALL.iter().filter(|it| !it.is_local()).map(|it| it.name()));
    names.try_map(|name| Kind::from_name(&name).ok_or("there is no such kind"))
}

impl Unused {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let Unused { paths, kinds, certain, format } = self;
        let question = navigate::Unused { paths, kinds, certain, page: context.page() };
        if format == Format::Sarif {
            return print_sarif(context, &question, unused_finding);
        }
        with_guesses(
            context,
            &question,
            |it| &it.record,
            |output, it| {
                output.marked_record(
                    &Record { scope: None, ..it.record.clone() },
                    &[],
                    it.doubt.as_slice(),
                )
            },
        )
    }
}

fn unused_finding(UnusedDefinition { record, doubt }: UnusedDefinition) -> Finding {
    let (level, message) = match doubt {
        Some(doubt) => (Level::Note, format!("No code names {}, but {doubt}.", name_of(&record))),
        None => (Level::Warning, format!("Nothing calls, stores or names {}.", name_of(&record))),
    };
    Finding { rule: sarif::UNUSED, level, message, record }
}

/// A log is printed even with no findings, since an upload of it clears the earlier ones.
fn print_sarif<Q: Question>(
    context: &mut Context,
    question: &Q,
    finding: fn(Q::Item) -> Finding,
) -> Result<Outcome> {
    ensure!(context.output.layout != Layout::Json, "give either --json or --format sarif");
    let (items, summary) = context.backend()?.collect(question)?;
    let findings: Vec<_> = items.into_iter().map(finding).collect();
    let log = sarif::log(&findings, &summary, &|record: &Record| {
        context.output.label(&record.project, &record.path).into_owned()
    });
    serde_json::to_string_pretty(&log)?
        .lines()
        .try_for_each(|line| context.output.line(PLAIN, line))?;
    context.conclude(&summary, findings.len() as u64)
}
