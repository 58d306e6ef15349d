//! Tools that show a file, or a part of one.

use schemars::JsonSchema;
use serde::Deserialize;
use symtrail_client::Result;
use symtrail_engine::navigate::{Definitions, Symbols};
use symtrail_engine::{Fault, Page, browse};
use symtrail_facts::Role;

use super::{Tool, refusal};
use crate::listing::{Listing, Row};
use crate::rows::{guess, head, lines, title};

const LINES_A_PAGE: usize = 500;

/// What a file defines and declares, with the lines that each takes; or what a directory holds.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Outline {
    /// A file or a directory; the root by default.
    #[serde(default)]
    path: String,
}

impl Tool for Outline {
    fn answer(&self, listing: &Listing) -> Result<String> {
        let list = |page| browse::List { path: self.path.clone(), page };
        let directory = listing.answer((500, "entries"), list, |child| {
            let text = match (child.is_directory, child.left_out, child.lines) {
                (_, Some(reason), _) => format!("{} (left out: {reason})", child.name),
                (true, ..) => format!("{}/ {} files", child.name, child.files),
                (_, _, Some(lines)) => format!("{} {lines} lines", child.name),
                (_, _, None) => format!("{} (binary)", child.name),
            };
            [Row { heading: String::new(), text }]
        });
        if !directory.as_ref().is_err_and(|error| error.fault() == Fault::NotFound) {
            return directory;
        }
        let question = |page| Symbols {
            path: self.path.clone(),
            outline: true,
            declarations: true,
            text: false,
            page,
        };
        listing.answer((500, "symbols"), question, |record| {
            let is_declared = record.named.as_ref().is_some_and(|it| it.role == Role::Declaration);
            let role = if is_declared { "declared" } else { "" };
            [listing.row(&record, head(&record, &[&title(&record), role, &lines(&record)]))]
        })
    }
}

/// The source of one function, class or macro (give `target`), or some lines of a file (give `path`).
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Read {
    /// A name, a qualified name, or PATH:LINE for the function around that line.
    target: Option<String>,
    path: Option<String>,
    /// With `path`; from 1.
    first_line: Option<u32>,
    /// With `path`; the end of the file by default.
    last_line: Option<u32>,
}

impl Tool for Read {
    fn answer(&self, listing: &Listing) -> Result<String> {
        let (path, first, last, remark) = match (&self.target, &self.path) {
            (None, Some(path)) => (
                path.clone(),
                self.first_line.unwrap_or(1),
                self.last_line.unwrap_or(u32::MAX),
                String::new(),
            ),
            (Some(target), None) if self.first_line.or(self.last_line).is_none() => {
                let question = Definitions {
                    target: target.clone(),
                    declarations: false,
                    page: Page::first(2),
                };
                let found = listing.client.collect(&question)?.0;
                let Some((record, named)) =
                    found.first().and_then(|it| Some((it, it.named.as_ref()?)))
                else {
                    return Ok("Nothing found.".into());
                };
                let remark = match found.len() {
                    1 => guess(!named.certain),
                    _ => "(the best of several, which `definition` lists)",
                };
                let (first, last) = named
                    .extent
                    .map_or((record.line, record.line), |it| (it.first_line, it.last_line));
                (
                    listing.path(&record.project, &record.path),
                    first,
                    last,
                    format!(" {} {remark}", title(record)),
                )
            }
            _ => return refusal("give either a target, or a path with any lines"),
        };
        if first == 0 || last < first {
            return refusal("lines count from 1, and the last cannot come before the first");
        }
        let start = first as usize - 1;
        let probe = browse::Read { path: path.clone(), page: Page::first(0) };
        let count = listing.client.collect(&probe)?.1.total.unwrap_or(u64::MAX);
        if u64::from(first) > count.max(1) {
            return refusal(format!("{path} has {count} lines, and no line {first}"));
        }
        let heading = format!("{path}{}", remark.trim_end());
        listing.range(
            start..last as usize,
            (LINES_A_PAGE, "lines"),
            |page| browse::Read { path: path.clone(), page },
            |record| {
                [Row {
                    heading: heading.clone(),
                    text: format!("{} {}", record.line, record.text.unwrap_or_default()),
                }]
            },
        )
    }
}
