//! The tool about the past.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use symtrail_client::Result;
use symtrail_engine::Extent;
use symtrail_engine::history::{CommitRecord, FilterLog, Log, ShowCommit, SymbolLog};

use super::{Tool, refusal};
use crate::listing::{Listing, Row};

const PAGES: (usize, &str) = (50, "commits");

/// Commits, newest first: those that changed a definition (give `target`), or a file, a directory
/// or some lines (give `path`), or whose message fits a `query`. With `commit`, that one's whole
/// message and its files.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct History {
    /// A name, a qualified name, or PATH:LINE.
    target: Option<String>,
    /// The whole project by default.
    #[serde(default)]
    path: String,
    /// With `path`; from 1.
    first_line: Option<u32>,
    /// With `first_line`; that line by default.
    last_line: Option<u32>,
    /// Words, "phrases", author:NAME, before:DATE and after:DATE.
    query: Option<String>,
    commit: Option<String>,
    /// The most commits to give.
    limit: Option<usize>,
}

fn row(text: String) -> Row {
    Row { heading: String::new(), text }
}

fn summary(CommitRecord { commit, date, author, summary, .. }: CommitRecord) -> [Row; 1] {
    [row(format!("{commit:.12} {} {author}: {summary}", date.strftime("%F")))]
}

fn whole(CommitRecord { commit, date, author, message, changes, .. }: CommitRecord) -> Vec<Row> {
    let files =
        changes.into_iter().map(|it| Row { heading: "Files:".into(), text: it.path.to_string() });
    let lines = [format!("{commit} {date} {author}")].into_iter().chain(message.lines().map_into());
    lines.map(row).chain(files).collect()
}

impl Tool for History {
    fn answer(&self, listing: &Listing) -> Result<String> {
        let History { target, path, first_line, last_line, query, commit, limit } = self;
        let lines = first_line.or(*last_line).map(|last| Extent {
            first_line: first_line.unwrap_or(1),
            last_line: last_line.unwrap_or(last),
        });
        let wanted = 0..limit.filter(|&limit| limit > 0).unwrap_or(usize::MAX);
        match (target, query, commit, lines) {
            (None, None, None, lines) => {
                let question = |page| Log { path: path.clone(), lines, page, ..Log::default() };
                listing.range(wanted, PAGES, question, summary)
            }
            (Some(target), None, None, None) if path.is_empty() => listing.range(
                wanted,
                PAGES,
                |page| SymbolLog { target: target.clone(), page },
                summary,
            ),
            (None, Some(query), None, None) => {
                let question = |page| FilterLog {
                    at: None,
                    query: query.clone(),
                    path: path.clone(),
                    files: false,
                    page,
                };
                listing.range(wanted, PAGES, question, summary)
            }
            (None, None, Some(commit), None) => listing.answer(
                PAGES,
                |_| ShowCommit { commit: commit.clone(), path: path.clone() },
                whole,
            ),
            _ => refusal("give one of: a target; a path with any lines; a query; a commit"),
        }
    }
}
