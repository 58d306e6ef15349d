//! The commands that ask about a symbol or a file.

use std::io;

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use symtrail_engine::navigate::{self, Relation};
use symtrail_engine::{Named, Page, Question, Record};
use symtrail_facts::Role;

use super::source_lines;
use crate::context::{Context, Outcome};
use crate::output::styles::{FAINT, GUESS, NUMBER, PLAIN, TITLE};
use crate::output::{Layout, Output};

#[derive(Args)]
pub struct Target {
    /// A name, a qualified name or its tail, PATH:LINE:COLUMN, PATH:LINE, or a pasted stack frame
    #[arg(value_name = "TARGET")]
    pub target: String,
}

/// Such as "method shop::Order::add".
fn title(named: &Named) -> String {
    let symbol = named.symbol.as_ref().unwrap_or(&named.name);
    named.kind.map_or_else(|| symbol.clone(), |kind| format!("{kind} {symbol}"))
}

/// Prints records of which some may be guesses. A pipe cannot mark those, so they are counted.
pub fn with_guesses<Q: Question>(
    context: &mut Context,
    question: &Q,
    record_of: fn(&Q::Item) -> &Record,
    mut print: impl FnMut(&mut Output, &Q::Item) -> io::Result<()>,
) -> Result<Outcome> {
    let mut guesses = 0;
    let outcome = context.answer(question, |output, item| {
        guesses += usize::from(record_of(item).is_possible());
        print(output, item)
    })?;
    if guesses > 0 && context.output.layout == Layout::Pipe {
        let count = if guesses == 1 {
            "1 line is a guess".into()
        } else {
            format!("{guesses} lines are guesses")
        };
        context.output.note(&format!("{count}; --json says which"))?;
    }
    Ok(outcome)
}

/// Show where something is defined, best first
#[derive(Args)]
pub struct Def {
    #[command(flatten)]
    target: Target,
    /// Add the declarations, which otherwise come only if nothing defines it
    #[arg(long)]
    declarations: bool,
    /// Print all lines of each definition; add --limit 1 for the best one only
    #[arg(long)]
    body: bool,
}

impl Def {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let Def { target: Target { target }, declarations, body } = self;
        let question = navigate::Definitions { target, declarations, page: context.page() };
        if body {
            return source_lines::with_bodies(context, &question);
        }
        context.answer(&question, |output, record| {
            let remarks = record.named.iter().map(|named| match named.role {
                Role::Definition => title(named),
                role => format!("{role} of {}", title(named)),
            });
            // A definition's own name is no scope worth telling.
            let is_own = record.named.as_ref().map(|it| &it.name) == record.scope.as_ref();
            let scope = record.scope.clone().filter(|_| !is_own);
            output.nested_record(&Record { scope, ..record.clone() }, 1, &Vec::from_iter(remarks))
        })
    }
}

/// List every place in code that names something
///
/// A plain name gives all that are spelled so, grouped by symbol. A qualified name or a place gives
/// that symbol's, and then the guesses: those that might mean it.
#[derive(Args)]
pub struct Refs {
    #[command(flatten)]
    target: Target,
    /// Leave out the guesses
    #[arg(long)]
    certain: bool,
    /// Only this role; it may be repeated
    #[arg(long = "role", value_name = "ROLE", value_delimiter = ',', ignore_case = true, value_parser = role())]
    roles: Vec<Role>,
    /// Only the files that fit this glob; it may be repeated
    #[arg(long = "path", value_name = "GLOB")]
    paths: Vec<String>,
    /// Print this many lines around each reference, in order of place
    #[arg(short = 'C', long = "context", value_name = "N")]
    around: Option<u32>,
    /// Print each file with the number of its references
    #[arg(short, long, conflicts_with = "around")]
    count: bool,
}

fn role() -> impl TypedValueParser<Value = Role> {
    let names = PossibleValuesParser::new(Role::ALL.iter().map(|role| role.name()));
    names.try_map(|name| Role::from_name(&name).ok_or("there is no such role"))
}

impl Refs {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let Refs { target: Target { target }, certain, roles, paths, around, count } = self;
        let (page, unresolved) = (context.page(), context.output.layout == Layout::Pipe);
        let question = navigate::References { target, certain, roles, paths, unresolved, page };
        if count {
            // A count of only the first hundred would mislead.
            let page = Page { limit: context.options.limit.filter(|it| *it > 0), ..page };
            return source_lines::counted(
                context,
                &navigate::References { page, unresolved: true, ..question },
            );
        }
        if let Some(around) = around {
            return source_lines::in_context(context, &question, around);
        }
        with_guesses(
            context,
            &question,
            |record| record,
            |output, record| {
                if let Some(named) =
                    record.named.as_ref().filter(|_| output.layout == Layout::Terminal)
                {
                    match &named.target {
                        _ if named.possible => output.heading(0, GUESS, "Guesses")?,
                        None => output.heading(0, GUESS, &format!("unresolved {}", named.name))?,
                        Some(at) if named.alternatives.is_empty() => output.heading(
                            0,
                            TITLE,
                            &format!(
                                "{} ({}:{})",
                                title(named),
                                output.label(
                                    at.project.as_ref().unwrap_or(&record.project),
                                    &at.path
                                ),
                                at.line
                            ),
                        )?,
                        Some(_) => output.heading(0, TITLE, &title(named))?,
                    }
                    output.heading(1, FAINT, &format!("{}s", named.role))?;
                }
                output.record(record)
            },
        )
    }
}

/// Show the signature and the doc comment of something
#[derive(Args)]
pub struct Describe {
    #[command(flatten)]
    target: Target,
}

impl Describe {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let question = navigate::Describe { target: self.target.target, page: context.page() };
        context.answer(&question, |output, description| {
            let Record { project, path, line, named, .. } = &description.record;
            let guess = if named.as_ref().is_some_and(|it| !it.certain) { ", a guess" } else { "" };
            let place = format!("{}:{line}{guess}", output.label(project, path));
            output.heading(
                0,
                TITLE,
                &format!("{} ({place})", named.as_ref().map(title).unwrap_or_default()),
            )?;
            let mut comment = description.documentation.iter().flat_map(|text| text.lines());
            description
                .signature
                .lines()
                .try_for_each(|it| output.line(PLAIN, &format!("  {it}")))?;
            description
                .r#type
                .iter()
                .try_for_each(|it| output.line(NUMBER, &format!("  type: {it}")))?;
            comment.try_for_each(|line| output.line(FAINT, &format!("  {line}")))
        })
    }
}

/// List every name in a file's code, resolved
#[derive(Args)]
pub struct Symbols {
    path: String,
    /// Keep only the definitions outside function bodies
    #[arg(long)]
    outline: bool,
    /// Add to the outline what the file only declares
    #[arg(long, requires = "outline")]
    declarations: bool,
}

impl Symbols {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let Symbols { path, outline, declarations } = self;
        let text = context.output.layout == Layout::Pipe;
        let question =
            navigate::Symbols { path, outline, declarations, text, page: context.page() };
        context.answer(&question, |output, record| {
            let Some(named) = record.named.as_ref().filter(|_| !text) else {
                return output.record(record);
            };
            output.put(NUMBER, &format!("{:>6}:{:<3} ", record.line, record.column))?;
            output.put(PLAIN, &title(named))?;
            if let Some(at) = named.target.as_ref().filter(|_| named.role != Role::Definition) {
                output.put(FAINT, &format!("  {} of {}:{}", named.role, at.path, at.line))?;
            }
            let doubt = if named.symbol.is_none() { "  unresolved" } else { "  guess" };
            output.line(GUESS, if named.certain || outline { "" } else { doubt })
        })
    }
}

#[derive(Args)]
pub struct Relatives {
    #[command(flatten)]
    target: Target,
    /// How many levels to give
    #[arg(long, value_name = "N")]
    depth: Option<u32>,
}

impl Relatives {
    fn run(self, context: &mut Context, relation: Relation) -> Result<Outcome> {
        let Relatives { target: Target { target }, depth } = self;
        let question = navigate::Hierarchy { target, relation, depth, page: context.page() };
        context.answer(&question, |output, relative| {
            let record = Record { scope: None, ..relative.record.clone() };
            output.nested_record(
                &record,
                relative.depth,
                &Vec::from_iter(record.named.as_ref().map(title)),
            )
        })
    }
}

/// List the bases of a class, or the methods that a method overrides
#[derive(Args)]
pub struct Bases {
    #[command(flatten)]
    relatives: Relatives,
}

impl Bases {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        self.relatives.run(context, Relation::Bases)
    }
}

/// List the classes that derive from a class
#[derive(Args)]
pub struct Derived {
    #[command(flatten)]
    relatives: Relatives,
}

impl Derived {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        self.relatives.run(context, Relation::Derived)
    }
}

/// List all the methods that override a method
#[derive(Args)]
pub struct Overrides {
    #[command(flatten)]
    target: Target,
}

impl Overrides {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        Relatives { target: self.target, depth: None }.run(context, Relation::Derived)
    }
}

/// List the functions assigned to a field or variable, or where a function is assigned
#[derive(Args)]
pub struct Assignments {
    #[command(flatten)]
    target: Target,
}

impl Assignments {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let question = navigate::Assignments { target: self.target.target, page: context.page() };
        with_guesses(context, &question, |record| record, Output::record)
    }
}

/// List what a file includes or imports
#[derive(Args)]
pub struct Includes {
    path: String,
    /// List the files that include this one instead
    #[arg(long, visible_alias = "by")]
    reverse: bool,
}

impl Includes {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let Includes { path, reverse } = self;
        let question = navigate::Includes { path, reverse, page: context.page() };
        context.answer(&question, |output, include| {
            let remark = include.included.clone().unwrap_or_else(|| "not in the project".into());
            output.marked_record(
                &include.record,
                &[],
                &Vec::from_iter((!reverse).then_some(remark)),
            )
        })
    }
}
