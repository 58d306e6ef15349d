//! Tools that start from text.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use symtrail_client::Result;
use symtrail_engine::search::{self, FileMatch, Form};
use symtrail_engine::trail::{self, Link, Step};
use symtrail_engine::{reading, shape};

use super::{Tool, refusal};
use crate::listing::{Listing, Row};
use crate::rows::{guess, scope, with_source};

/// Those that fit worse are seldom the one.
const MAX_LITERALS: usize = 10;

/// Searches the text of all files, best files first. Words must all occur in a file; also "a
/// phrase", pasted code, regex:/…/, prefix*, OR, -excluded, and the fields defs:NAME, refs:NAME,
/// path:TEXT, lang:LANGUAGE and rev:GLOB. Each row names the function around it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    query: String,
    /// The most lines to show of each file; 5 by default.
    lines_per_file: Option<usize>,
}

impl Tool for Search {
    fn answer(&self, listing: &Listing) -> Result<String> {
        let (form, lines_per_file) =
            (Form::from(self.query.as_str()), self.lines_per_file.or(Some(5)));
        let question = |page| search::Search {
            form: form.clone(),
            lines_per_file,
            page,
            ..Default::default()
        };
        listing.answer(
            (40, "files"),
            question,
            |FileMatch { project, path, matching_lines, lines, revs, .. }| {
                let revs =
                    if revs.is_empty() { String::new() } else { format!(" [{}]", revs.join(" ")) };
                let path = listing.path(&project, &path) + &revs;
                if lines.is_empty() {
                    return vec![Row { heading: String::new(), text: path }];
                }
                let heading = match matching_lines.filter(|&count| count as usize > lines.len()) {
                    Some(count) => format!("{path} ({} of {count} lines)", lines.len()),
                    None => path,
                };
                let row = |line: &search::Line| {
                    let defines = line.defines.map(|kind| format!("defines {kind}"));
                    let remark = defines.unwrap_or_else(|| scope(&line.record));
                    Row { heading: heading.clone(), text: with_source(&line.record, &[&remark]) }
                };
                lines.iter().map(row).collect()
            },
        )
    }
}

/// Finds code by its shape. The pattern is code in which $X is one expression, name or type, the
/// same wherever it recurs, and $$$ is any number: `$P = realloc($P, $N)`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Match {
    pattern: String,
    /// Such as c, cxx, python or rust.
    lang: Option<String>,
    /// Only this file or directory.
    path: Option<String>,
    /// Each X=TYPE keeps the matches where $X has that type; `pointer` is any pointer.
    #[serde(default)]
    types: Vec<String>,
    /// Each X=TARGET keeps those where $X names that symbol.
    #[serde(default)]
    is: Vec<String>,
}

fn constraints(written: &[String]) -> Result<BTreeMap<String, String>> {
    let each = written.iter().map(|text| match text.split_once('=') {
        Some((variable, value)) => Ok((variable.trim().to_owned(), value.to_owned())),
        None => refusal(format!("write {text:?} as VARIABLE=VALUE")),
    });
    each.collect()
}

impl Tool for Match {
    fn answer(&self, listing: &Listing) -> Result<String> {
        let all = shape::Match {
            pattern: self.pattern.clone(),
            paths: self.path.iter().cloned().collect(),
            lang: self.lang.clone(),
            types: constraints(&self.types)?,
            is: constraints(&self.is)?,
            ..Default::default()
        };
        listing.answer(
            (200, "matches"),
            |page| shape::Match { page, ..all.clone() },
            |found| {
                let record = &found.record;
                [listing.row(record, with_source(record, &[&scope(record), guess(found.guess)]))]
            },
        )
    }
}

/// For a line of a log or an error message, the string literals that could have printed it, best
/// first. For a backtrace, the source of each frame.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Message {
    /// As it was printed, with its values.
    text: String,
}

impl Tool for Message {
    fn answer(&self, listing: &Listing) -> Result<String> {
        let text = &self.text;
        if reading::is_backtrace(text) {
            let question = |page| reading::Frames { text: text.clone(), page };
            return listing.answer((200, "frames"), question, |frame| {
                let (record, number) = (&frame.record, format!("frame {}", frame.frame));
                [listing.row(
                    record,
                    with_source(record, &[&number, &scope(record), guess(frame.guess)]),
                )]
            });
        }
        let question = |page| search::Message { text: text.clone(), page };
        listing.range(
            0..MAX_LITERALS,
            (MAX_LITERALS, "literals"),
            question,
            |search::Line { record, .. }| {
                [listing.row(&record, with_source(&record, &[&scope(&record)]))]
            },
        )
    }
}

/// Follows one concept across its spellings and languages, such as an LLVM intrinsic from TableGen
/// through C++ to IR tests, or a kernel option from Kconfig to C. Each row says why it is there.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Trail {
    /// Any spelling of the concept, or PATH:LINE:COLUMN.
    target: String,
}

impl Tool for Trail {
    fn answer(&self, listing: &Listing) -> Result<String> {
        let question = |page| trail::Trail { target: self.target.clone(), brief: true, page };
        listing.answer(
            (500, "steps"),
            question,
            |Step { record, link, reason, stage, more, .. }| {
                let more = if more > 0 { format!("and {more} more") } else { String::new() };
                let remarks: [&str; _] =
                    [&scope(&record), &format!("({reason})"), &more, guess(link == Link::Guess)];
                let row = listing.row(&record, with_source(&record, &remarks));
                [Row { heading: format!("{} [{stage}]", row.heading), ..row }]
            },
        )
    }
}
