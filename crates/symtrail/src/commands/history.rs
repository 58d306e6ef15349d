//! The commands that ask about the past.

use std::io;

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use jiff::Timestamp;
use symtrail_engine::Extent;
use symtrail_engine::history::{self, ChangeKind, CommitRecord, FileDiff};

use crate::context::{Context, Outcome};
use crate::output::styles::{ADDED, COMMIT, FAINT, NUMBER, PATH, PLAIN, REMOVED, SCOPE, TITLE};
use crate::output::{Layout, Output};

/// Takes `--rev` out of the scope, since a repository has revisions that the index lacks.
fn any_revision(context: &mut Context) -> Result<Option<String>> {
    let rev = context.scope()?.rev;
    context.options.revisions.clear();
    Ok(rev)
}

fn day(date: Timestamp) -> String {
    date.strftime("%F").to_string()
}

/// List the commits that changed a file, a directory or a definition, newest first
///
/// A file is followed across renames. --rev takes any branch, tag or commit, indexed or not, except
/// with --symbol.
#[derive(Args)]
pub struct Log {
    /// [default: the whole project]
    #[arg(value_name = "PATH")]
    path: Option<String>,
    /// Only the commits that changed these lines of the file
    #[arg(short = 'L', long, value_name = "FIRST,LAST", value_parser = lines, requires = "path")]
    lines: Option<Extent>,
    /// Only those that changed a definition, such as a function
    #[arg(long, value_name = "TARGET", conflicts_with_all = ["path", "files"])]
    symbol: Option<String>,
    /// Only those that fit a query of words, phrases, ids, author:, before: and after:
    #[arg(long, value_name = "QUERY", conflicts_with_all = ["lines", "symbol"], allow_hyphen_values = true)]
    grep: Option<String>,
    /// Add the files that each one changed
    #[arg(long, conflicts_with = "lines")]
    files: bool,
}

fn lines(written: &str) -> Result<Extent> {
    let (first, last) = written.split_once([',', '-']).unwrap_or((written, written));
    let number = |text: &str| text.trim().parse().context("give two line numbers, such as 10,25");
    Ok(Extent { first_line: number(first)?, last_line: number(last)? })
}

impl Log {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let Log { path, lines, symbol, grep, files } = self;
        let (path, page) = (path.unwrap_or_default(), context.page());
        if let Some(target) = symbol {
            return context.answer(&history::SymbolLog { target, page }, commit_row);
        }
        let at = any_revision(context)?;
        if let Some(query) = grep {
            return context
                .answer(&history::FilterLog { query, path, at, files, page }, commit_row);
        }
        context.answer(&history::Log { path, at, lines, files, page }, commit_row)
    }
}

pub fn commit_row(output: &mut Output, commit: &CommitRecord) -> io::Result<()> {
    output.put(COMMIT, &format!("{:.12} ", commit.commit))?;
    output.put(NUMBER, &format!("{} ", day(commit.date)))?;
    output.put(SCOPE, &format!("{}: ", commit.author))?;
    output.put(PLAIN, &commit.summary)?;
    if !commit.tags.is_empty() && output.layout == Layout::Terminal {
        output.put(COMMIT, &format!("  ({})", commit.tags.join(", ")))?;
    }
    output.end_line()?;
    for change in &commit.changes {
        output.put(FAINT, &format!("    {} ", change.kind.name()))?;
        output.line(PATH, &output.label(&commit.project, &change.path))?;
    }
    Ok(())
}

/// Show who last changed each line of a file
///
/// It reaches across renames, and past the commits listed in .git-blame-ignore-revs. --rev takes any
/// branch, tag or commit, indexed or not.
#[derive(Args)]
pub struct Blame {
    #[arg(value_name = "PATH")]
    path: String,
    /// Only these lines
    #[arg(short = 'L', long, value_name = "FIRST,LAST", value_parser = lines)]
    lines: Option<Extent>,
}

impl Blame {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let (at, page) = (any_revision(context)?, whole_by_default(context));
        let question = history::Blame { path: self.path, at, lines: self.lines, page };
        context.answer(&question, |output, line| {
            let author = line.author.as_deref().unwrap_or("Not committed yet");
            output.put(COMMIT, &format!("{:12.12} ", line.commit.as_deref().unwrap_or("-")))?;
            output.put(NUMBER, &format!("{:10} ", line.date.map_or("-".into(), day)))?;
            output.put(SCOPE, &format!("{author:20.20} "))?;
            output.put(FAINT, &format!("{:>5}  ", line.line))?;
            output.line(PLAIN, &line.text)
        })
    }
}

/// A file's lines are not cut to fit a terminal.
fn whole_by_default(context: &mut Context) -> symtrail_engine::Page {
    context.options.limit.get_or_insert(0);
    context.page()
}

/// Show how a file or a directory differs between two revisions
///
/// A revision is any branch, tag or commit, indexed or not. A file is followed across a rename.
#[derive(Args)]
pub struct Diff {
    #[arg(value_name = "PATH")]
    path: String,
    /// [default: what came just before the new one]
    #[arg(value_name = "OLD")]
    from: Option<String>,
    /// [default: the project's default revision]
    #[arg(value_name = "NEW")]
    to: Option<String>,
    /// How many unchanged lines to show around a change [default: 3]
    #[arg(short = 'U', long = "context", value_name = "N")]
    lines: Option<u32>,
}

impl Diff {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let Diff { path, from, to, lines } = self;
        let (to, page) = (to.or(any_revision(context)?), context.page());
        context
            .answer(&history::Diff { path, from, to, old_path: None, context: lines, page }, patch)
    }
}

/// In the unified format.
fn patch(output: &mut Output, diff: &FileDiff) -> io::Result<()> {
    let new = (diff.change.kind != ChangeKind::Deleted).then_some(diff.change.path.as_str());
    for (sign, side, path) in [("---", 'a', diff.change.path_before()), ("+++", 'b', new)] {
        let path = path.map_or("/dev/null".into(), |path| format!("{side}/{path}"));
        output.line(TITLE, &format!("{sign} {path}"))?;
    }
    diff.note
        .iter()
        .try_for_each(|note| output.line(FAINT, &format!("No lines to show: {note}.")))?;
    for hunk in &diff.hunks {
        output.line(SCOPE, &hunk.header())?;
        for line in &hunk.lines {
            let style = match line.sign() {
                '+' => ADDED,
                '-' => REMOVED,
                _ => PLAIN,
            };
            output.put(style, &line.sign().to_string())?;
            for (text, is_marked) in line.pieces() {
                output.put(if is_marked { style.invert() } else { style }, text)?;
            }
            output.end_line()?;
            if !line.has_line_end {
                output.line(FAINT, "\\ No newline at end of file")?;
            }
        }
    }
    Ok(())
}

/// Show a commit with its changes, or a file or directory as it was
#[derive(Args)]
pub struct Show {
    /// Any branch, tag or commit; REV:PATH for a file, and REV:PATH/ for a directory
    #[arg(value_name = "REV[:PATH]")]
    what: String,
    /// Only the changes below this path, which also chooses a project or a submodule
    #[arg(value_name = "PATH")]
    path: Option<String>,
}

impl Show {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let page = whole_by_default(context);
        if let Some((at, path)) = self.what.split_once(':') {
            ensure!(self.path.is_none(), "give the path once");
            let (at, path) = (at.to_owned(), path.to_owned());
            if path.is_empty() || path.ends_with('/') {
                return context.answer(&history::ListAt { path, at, page }, |output, child| {
                    output.put(PATH, &child.name)?;
                    output.line(PLAIN, if child.is_directory { "/" } else { "" })
                });
            }
            let question = history::ReadAt { path, at, page };
            return context.answer(&question, |output, line| output.line(PLAIN, &line.text));
        }
        let path = self.path.unwrap_or_default();
        let question = history::ShowCommit { commit: self.what.clone(), path: path.clone() };
        context.answer(&question, |output, commit| {
            output.line(COMMIT, &format!("commit {}", commit.commit))?;
            output.line(PLAIN, &format!("Author: {} <{}>", commit.author, commit.email))?;
            output.line(PLAIN, &format!("Date:   {}", commit.date))?;
            output.end_line()?;
            commit
                .message
                .lines()
                .try_for_each(|line| output.line(PLAIN, &format!("    {line}")))?;
            output.end_line()
        })?;
        context.answer(
            &history::Diff { path, to: Some(self.what), page, ..Default::default() },
            patch,
        )?;
        Ok(Outcome::Done)
    }
}

/// Show which indexed revisions define something, oldest first
#[derive(Args)]
pub struct Since {
    #[command(flatten)]
    target: super::navigate::Target,
}

impl Since {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        context.answer(&history::Lifetime { target: self.target.target }, |output, presence| {
            output
                .put(COMMIT, &format!("{:16} ", output.label(&presence.project, &presence.rev)))?;
            output.put(NUMBER, &format!("{:10}  ", presence.date.map_or("-".into(), day)))?;
            let Some(record) = &presence.definition else { return output.line(FAINT, "absent") };
            output.place(record)?;
            let ends = [(presence.first, "  first"), (presence.last, "  last")];
            ends.iter().filter(|end| end.0).try_for_each(|end| output.put(TITLE, end.1))?;
            output.end_line()
        })
    }
}

/// List the references to something that came or went between two indexed revisions
#[derive(Args)]
pub struct DiffRefs {
    #[command(flatten)]
    target: super::navigate::Target,
    #[arg(value_name = "OLD")]
    from: String,
    /// [default: the project's default revision]
    #[arg(value_name = "NEW")]
    to: Option<String>,
}

impl DiffRefs {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let DiffRefs { target, from, to } = self;
        let question =
            history::ReferenceChanges { target: target.target, from, to, page: context.page() };
        super::navigate::with_guesses(
            context,
            &question,
            |item| &item.record,
            |output, item| {
                let (style, sign) =
                    if item.change == ChangeKind::Added { (ADDED, "+ ") } else { (REMOVED, "- ") };
                output.put(style, sign)?;
                output.nested_record(&item.record, 1, &[])
            },
        )
    }
}
