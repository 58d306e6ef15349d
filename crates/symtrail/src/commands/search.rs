//! The commands that take the query language, and those that help with it.

use std::io;
use std::ops::ControlFlow;

use anyhow::Result;
use clap::{Args, ValueEnum};
use symtrail_engine::search::{self, Among, FileMatch, Form, Line, Sort};
use symtrail_engine::{Page, reading};

use crate::context::{Context, Outcome};
use crate::output::styles::{FAINT, NUMBER, PATH, PLAIN, SCOPE, TITLE};
use crate::output::{Layout, Output};

/// How many files a terminal gets, and how many lines of each, unless a limit is given.
const FILES_ON_TERMINAL: usize = 25;
const LINES_ON_TERMINAL: usize = 10;

#[derive(Args)]
struct Query {
    /// Such as 'refs:getArgOperand scope:upgrade* -path:test'
    #[arg(value_name = "QUERY", allow_hyphen_values = true)]
    start: String,
    /// The rest of the query, if it is not in quotes
    #[arg(value_name = "MORE")]
    rest: Vec<String>,
}

impl Query {
    fn text(&self) -> String {
        itertools::join([&self.start].into_iter().chain(&self.rest), " ")
    }
}

/// Search with the query language: OpenGrok's, and more
///
/// A query selects files, and its clauses may match on different lines. Fields: defs: refs: path:
/// type: hist: text: regex: case: in: scope: kind: role: lang: within: project: rev:. --limit and --offset
/// count files.
#[derive(Args)]
pub struct Search {
    #[command(flatten)]
    query: Query,
    /// Print only the files
    #[arg(short = 'l', long)]
    files_with_matches: bool,
    /// Print each file with the number of its matching lines
    #[arg(short, long, conflicts_with = "files_with_matches")]
    count: bool,
    /// Print this many lines around each match
    #[arg(short = 'C', long, value_name = "N", default_value_t, hide_default_value = true)]
    context: u32,
    /// Print at most this many lines of each file [default: 10 on a terminal, else all]
    #[arg(short, long, value_name = "N")]
    max_count: Option<usize>,
    /// The order of the files
    #[arg(long, value_name = "ORDER", default_value = "relevance")]
    sort: Order,
    /// Read `a b OR c` as OpenGrok does, where an operator changes only its two neighbours
    #[arg(long)]
    opengrok_operators: bool,
    /// Keep only what this further query also selects, such as role:call; it may be repeated
    #[arg(long = "filter", value_name = "QUERY", allow_hyphen_values = true)]
    filters: Vec<String>,
    /// Print the plan, the candidates and the number of files read, to stderr
    #[arg(long)]
    explain: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Order {
    #[value(alias = "relevancy")]
    Relevance,
    #[value(alias = "lastmodtime")]
    Modified,
    #[value(alias = "fullpath")]
    Path,
}

impl Search {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let form = Form {
            opengrok_operators: self.opengrok_operators,
            filters: self.filters.clone(),
            ..Form::from(&*self.query.text())
        };
        if reading::is_backtrace(&form.query) {
            let frames = reading::Frames { text: form.query, page: context.page() };
            return context.answer(&frames, |output, frame| {
                let remarks = Vec::from_iter(frame.guess.then(|| "guess".to_owned()));
                output.nested_record(&frame.record, 1, &remarks)
            });
        }
        let layout = context.output.layout;
        let lists_files = self.files_with_matches || self.count;
        let is_cut = layout == Layout::Terminal && context.options.limit.is_none() && !lists_files;
        let question = search::Search {
            form: form.clone(),
            sort: match self.sort {
                Order::Relevance => Sort::Relevance,
                Order::Modified => Sort::Modified,
                Order::Path => Sort::Path,
            },
            lines_per_file: match lists_files {
                true => Some(usize::from(self.count)),
                false => self.max_count.or(is_cut.then_some(LINES_ON_TERMINAL)),
            },
            context: self.context,
            best_lines_first: matches!(self.sort, Order::Relevance),
            resolve: layout == Layout::Json && !lists_files,
            exact_total: false,
            explain: self.explain,
            page: Page {
                limit: is_cut.then_some(FILES_ON_TERMINAL).or(context.page().limit),
                ..context.page()
            },
        };
        let (mut shown, mut written) = (0, Ok(()));
        let summary = context.backend()?.ask(&question, &mut |found| {
            shown += 1;
            written = self.print(&mut context.output, found);
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        written?;
        let outcome = context.conclude(&summary, shown)?;
        if outcome == Outcome::NothingFound && summary.total == Some(0) {
            suggest(context, form)?;
        } else if let Some(other) =
            form.parse()?.other_reading.filter(|_| layout == Layout::Terminal)
        {
            context
                .output
                .note(&format!("It can also be read as: symtrail search {}", quoted(&other)))?;
        }
        Ok(outcome)
    }

    fn print(&self, output: &mut Output, mut found: FileMatch) -> io::Result<()> {
        if self.files_with_matches || self.count || found.lines.is_empty() {
            found.lines.clear();
            output.file(&found, self.count)?;
            return if self.count { Ok(()) } else { commits(output, &found) };
        }
        found.lines.iter().try_for_each(|line| output.matching_line(line, self.context > 0))?;
        commits(output, &found)?;
        let shown = found.lines.iter().filter(|line| !line.context).count() as u32;
        match found.matching_lines.unwrap_or_default().saturating_sub(shown) {
            more @ 1.. if output.layout == Layout::Terminal => {
                output.line(FAINT, &format!("{:>6}  {more} more; `symtrail lines` gives all", "…"))
            }
            _ => Ok(()),
        }
    }
}

/// Prints the commits that selected a file. A pipe gets only lines of code, so it gets none.
fn commits(output: &mut Output, found: &FileMatch) -> io::Result<()> {
    let is_shown = output.layout == Layout::Terminal;
    found.commits.iter().filter(|_| is_shown).try_for_each(|commit| {
        output.put(PLAIN, "        ")?;
        super::history::commit_row(output, commit)
    })
}

/// As one argument of a shell.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn suggest(context: &mut Context, form: Form) -> Result<()> {
    // The search has succeeded, so a failure to suggest another is not reported.
    let suggestions = context.backend()?.collect(&search::Suggest { form }).unwrap_or_default().0;
    for search::Suggestion { form, message } in suggestions {
        let query = quoted(&form.query);
        context.output.note(&match message {
            true => format!("If this is a line of a log, try: symtrail message {query}"),
            false => format!("Did you mean: symtrail search {query}"),
        })?;
    }
    Ok(())
}

/// List the lines of one file that a query matches, each with its function
#[derive(Args)]
pub struct Lines {
    path: String,
    #[command(flatten)]
    query: Query,
    /// Add the uses of what a `defs:` query finds
    #[arg(long)]
    with_uses: bool,
}

impl Lines {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let query = self.query.text();
        let page = Page { limit: context.options.limit.filter(|it| *it > 0), ..context.page() };
        let question = search::Lines {
            file: self.path,
            form: Form::from(&*query),
            with_uses: self.with_uses,
            page,
        };
        let mut title = Some(format!("Lines Matching {query}"));
        let mut entitle = |output: &mut Output| {
            title.take().map_or(Ok(()), |title| output.line(TITLE, &title).and(output.end_line()))
        };
        let outcome =
            context.answer(&question, |output, line| entitle(output).and(row(output, line)))?;
        if context.output.layout != Layout::Json {
            entitle(&mut context.output)?;
        }
        Ok(outcome)
    }
}

fn row(output: &mut Output, line: &Line) -> io::Result<()> {
    output.put(NUMBER, &format!("{} ", line.record.line))?;
    output.whole_text(line)?;
    if let Some(scope) = &line.record.scope {
        output.put(SCOPE, &format!("  in {scope}()"))?;
    }
    if let Some(kind) = line.defines {
        output.put(FAINT, &format!("  {kind}"))?;
    }
    output.end_line()
}

/// Find the string literals that could have printed a line of a log, best first
#[derive(Args)]
pub struct Message {
    /// Several are joined by spaces
    #[arg(required = true, value_name = "TEXT")]
    text: Vec<String>,
}

/// For questions that give a short list unless they are told otherwise.
fn short_page(context: &Context) -> Page {
    let limit = context.options.limit.map(|limit| if limit == 0 { usize::MAX } else { limit });
    Page { offset: context.options.offset, limit }
}

impl Message {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let question = search::Message { text: self.text.join(" "), page: short_page(context) };
        context.answer(&question, |output, line| output.matching_line(line, false))
    }
}

/// Complete a part or an abbreviation of a symbol or a path
#[derive(Args)]
pub struct Complete {
    /// Such as CGBuil, emitbuiltexp, llvm::value, ext4 super or fs/ext4/su
    #[arg(required = true)]
    text: Vec<String>,
    /// What to complete
    #[arg(long, value_name = "WHAT", default_value = "all")]
    among: Completed,
    /// List each symbol of a name, and not only the one that is used most
    #[arg(long)]
    each_symbol: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Completed {
    All,
    Symbols,
    Paths,
    Words,
}

impl Complete {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let among = match self.among {
            Completed::All => Among::All,
            Completed::Symbols => Among::Symbols,
            Completed::Paths => Among::Paths,
            Completed::Words => Among::Words,
        };
        let question = search::Complete {
            text: self.text.join(" "),
            among,
            each_symbol: self.each_symbol,
            page: short_page(context),
        };
        context.answer(&question, |output, found| {
            if found.among == Among::Paths {
                return output.line(PATH, &output.label(&found.project, &found.text));
            }
            output.put(PLAIN, found.symbol.as_ref().unwrap_or(&found.text))?;
            if let Some((kind, place)) = found.kind.zip(found.location.as_ref()) {
                let path = output.label(&found.project, &place.path);
                output.put(FAINT, &format!("\t{kind}\t{path}:{}:{}", place.line, place.column))?;
            }
            output.end_line()
        })
    }
}
