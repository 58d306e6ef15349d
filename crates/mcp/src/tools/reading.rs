//! The tool that shows code as its compiler and its build see it.

use schemars::JsonSchema;
use serde::Deserialize;
use symtrail_client::Result;
use symtrail_engine::reading::{Conditions, Expand};

use super::Tool;
use crate::listing::{Listing, Row};
use crate::rows::{guess, head, with_source};

/// What the use of a C or C++ macro expands to, or the #if, Make, CMake and Kconfig conditions
/// under which some code is built.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Explain {
    what: Subject,
    /// PATH:LINE:COLUMN; for conditions also a name or a path.
    target: String,
    /// Each NAME or NAME=VALUE is taken as defined.
    #[serde(default)]
    defines: Vec<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Subject {
    Expansion,
    Conditions,
}

impl Tool for Explain {
    fn answer(&self, listing: &Listing) -> Result<String> {
        // These questions have no pages, so each is asked for as one page of any size.
        const WHOLE: usize = u32::MAX as usize;
        let (target, defines) = (&self.target, &self.defines);
        match self.what {
            Subject::Expansion => {
                let question = |_| Expand {
                    target: target.clone(),
                    defines: defines.clone(),
                    ..Default::default()
                };
                listing.answer((WHOLE, "lines"), question, |found| {
                    let is_certain = found.record.named.as_ref().is_some_and(|named| named.certain);
                    let first =
                        listing.row(&found.record, head(&found.record, &[guess(!is_certain)]));
                    let lines = found.formatted.lines().map(|line| Row {
                        heading: first.heading.clone(),
                        text: format!("  {line}"),
                    });
                    let lines: Vec<Row> = lines.collect();
                    [first].into_iter().chain(lines)
                })
            }
            Subject::Conditions => {
                let question = |_| Conditions {
                    target: target.clone(),
                    defines: defines.clone(),
                    ..Default::default()
                };
                listing.answer((WHOLE, "conditions"), question, |found| {
                    let holds =
                        found.holds.map_or("", |holds| if holds { "(holds)" } else { "(fails)" });
                    let way = found.alternative.map(|it| format!("way {it}")).unwrap_or_default();
                    let condition = if found.condition.is_empty() {
                        String::new()
                    } else {
                        format!("[{}]", found.condition)
                    };
                    [listing
                        .row(&found.record, with_source(&found.record, &[&way, &condition, holds]))]
                })
            }
        }
    }
}
