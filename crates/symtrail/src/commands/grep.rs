//! The `grep` command, with ripgrep's flags and output.

use std::io;
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};
use clap::Args;
use symtrail_engine::grep::{self, Case};
use symtrail_engine::search::Line;

use crate::context::{Context, Outcome};
use crate::output::styles::MATCH;
use crate::output::{Layout, Output, Prefix};

/// Search for a pattern as ripgrep does, but from the index
///
/// In a pipe, lines are path:line:column:text; -n gives path:line:text, and -N path:text.
#[derive(Args)]
#[command(args_override_self = true)]
pub struct Grep {
    /// A regular expression, unless -e or -f gives one; then the files and directories to search
    #[arg(value_name = "PATTERN [PATH]")]
    arguments: Vec<String>,
    /// A pattern; it may be repeated, and may start with a dash
    #[arg(short = 'e', long = "regexp", value_name = "PATTERN", allow_hyphen_values = true)]
    patterns: Vec<String>,
    /// Read patterns from a file, one a line
    #[arg(short, long = "file", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Take patterns as plain text
    #[arg(short = 'F', long)]
    fixed_strings: bool,
    /// Ignore letter case
    #[arg(short, long, overrides_with_all = ["smart_case", "case_sensitive"])]
    ignore_case: bool,
    /// Ignore letter case unless the pattern has a capital
    #[arg(short = 'S', long, overrides_with = "case_sensitive")]
    smart_case: bool,
    /// Let letter case count, as it does by default
    #[arg(short = 's', long)]
    case_sensitive: bool,
    /// Match only whole words
    #[arg(short, long)]
    word_regexp: bool,
    /// Match only whole lines
    #[arg(short = 'x', long)]
    line_regexp: bool,
    /// Let a match go on over line ends
    #[arg(short = 'U', long)]
    multiline: bool,
    /// Give the lines that do not match
    #[arg(short = 'v', long)]
    invert_match: bool,
    /// Only the files that fit this glob, or with a leading !, that do not; it may be repeated
    #[arg(short, long = "glob", value_name = "GLOB")]
    globs: Vec<String>,
    /// Only the files of this type, such as c, cpp or py; it may be repeated
    #[arg(short, long = "type", value_name = "TYPE")]
    types: Vec<String>,
    /// Leave out the files of this type; it may be repeated
    #[arg(short = 'T', long = "type-not", value_name = "TYPE")]
    not_types: Vec<String>,
    /// Print this many lines after each match
    #[arg(short = 'A', long, value_name = "N")]
    after_context: Option<u32>,
    /// Print this many lines before each match
    #[arg(short = 'B', long, value_name = "N")]
    before_context: Option<u32>,
    /// Print this many lines around each match
    #[arg(short = 'C', long, value_name = "N")]
    context: Option<u32>,
    /// Take at most this many matching lines from each file
    #[arg(short, long, value_name = "N")]
    max_count: Option<usize>,
    /// Print only the files
    #[arg(short = 'l', long, overrides_with = "count")]
    files_with_matches: bool,
    /// Print each file with the number of its matching lines
    #[arg(short, long)]
    count: bool,
    /// Print only the matches, each on a line of its own
    #[arg(short, long)]
    only_matching: bool,
    /// Print line numbers without columns
    #[arg(short = 'n', long, overrides_with = "no_line_number")]
    line_number: bool,
    /// Print neither line numbers nor columns
    #[arg(short = 'N', long)]
    no_line_number: bool,
    /// Print columns, also with -n
    #[arg(long)]
    column: bool,
    /// Print no paths
    #[arg(short = 'I', long, overrides_with = "with_filename")]
    no_filename: bool,
    /// Print paths, as is done by default
    #[arg(short = 'H', long)]
    with_filename: bool,
    /// Print nothing, and tell by the exit status whether there is a match
    #[arg(short, long)]
    quiet: bool,
    /// Lay results out as in a pipe, even on a terminal
    #[arg(long)]
    no_heading: bool,
}

impl Grep {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        let grep = self.question(context)?;
        if self.quiet {
            let grep = grep::Grep { page: symtrail_engine::Page::first(1), ..grep };
            let (found, summary) = context.backend()?.collect(&grep)?;
            return if found.is_empty() {
                context.conclude(&summary, 0)
            } else {
                Ok(Outcome::Done)
            };
        }
        if self.files_with_matches || self.count {
            let lines_per_file = if self.count { self.max_count } else { Some(1) };
            let question = grep::GrepFiles {
                grep: grep::Grep { lines_per_file, before: 0, after: 0, ..grep },
            };
            return context.answer(&question, |output, found| output.file(found, self.count));
        }
        let has_context = grep.before > 0 || grep.after > 0;
        let prefix = Prefix {
            path: !self.no_filename,
            line: !self.no_line_number,
            column: self.column || !self.line_number && !self.no_line_number,
        };
        context.answer(&grep, |output, line| match output.layout {
            _ if self.only_matching => only_matches(output, line, prefix),
            Layout::Terminal if !self.no_heading => output.matching_line(line, has_context),
            _ => output.prefixed_line(line, prefix, has_context),
        })
    }

    fn question(&self, context: &mut Context) -> Result<grep::Grep> {
        let (mut patterns, mut paths) = (self.patterns.clone(), self.arguments.clone());
        for path in &self.files {
            let bytes =
                std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            patterns.extend(symtrail_facts::text::decode(&bytes).lines().map(String::from));
        }
        if self.patterns.is_empty() && self.files.is_empty() {
            if paths.is_empty() {
                bail!("give a pattern to search for");
            }
            patterns.push(paths.remove(0));
        }
        Ok(grep::Grep {
            patterns,
            fixed: self.fixed_strings,
            case: match (self.ignore_case, self.smart_case) {
                (true, _) => Case::Insensitive,
                (_, true) => Case::Smart,
                _ => Case::Sensitive,
            },
            word: self.word_regexp,
            whole_line: self.line_regexp,
            multiline: self.multiline,
            invert: self.invert_match,
            paths: context.resolve_paths(paths)?,
            globs: self.globs.clone(),
            types: self.types.clone(),
            not_types: self.not_types.clone(),
            before: self.before_context.or(self.context).unwrap_or(0),
            after: self.after_context.or(self.context).unwrap_or(0),
            lines_per_file: self.max_count,
            whole_matches: context.output.layout != Layout::Json,
            page: context.page(),
        })
    }
}

fn only_matches(output: &mut Output, line: &Line, prefix: Prefix) -> io::Result<()> {
    let text = line.record.text.as_deref().unwrap_or_default();
    for &[start, end] in &line.ranges {
        output.prefix(line, start + 1, prefix)?;
        output.line(MATCH, text.get(start as usize..end as usize).unwrap_or_default())?;
    }
    Ok(())
}
