//! Tools that start from text.

use schemars::JsonSchema;
use serde::Deserialize;
use symtrail_client::Result;
use symtrail_engine::search::{self, FileMatch, Form};
use symtrail_engine::trail::{self, Link, Step};

use super::Tool;
use crate::listing::{Listing, Row};
use crate::rows::{guess, scope, with_source};

/// Searches the text of all files, best files first. Words must all occur in a file; also "a
/// phrase", /regex/, prefix*, OR, -excluded, and the fields defs:NAME, refs:NAME, path:TEXT and
/// type:LANGUAGE. Each row names the function around it.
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
            |FileMatch { project, path, matching_lines, lines, .. }| {
                let path = listing.path(&project, &path);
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
