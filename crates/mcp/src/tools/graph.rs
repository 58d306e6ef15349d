//! Tools about the whole call graph.

use schemars::JsonSchema;
use serde::Deserialize;
use symtrail_client::Result;
use symtrail_engine::history;
use symtrail_engine::navigate::{self, Affected, ChainedCall, UnusedDefinition};

use super::Tool;
use crate::listing::Listing;
use crate::rows::{guess, head, lines, title};

/// The shortest chains of calls from one function to another, also through virtual calls and
/// function pointers.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CallPaths {
    /// A name, a qualified name, or PATH:LINE:COLUMN.
    from: String,
    to: String,
    /// How many chains; 3 by default.
    chains: Option<u32>,
}

impl Tool for CallPaths {
    fn answer(&self, listing: &Listing) -> Result<String> {
        let chains = self.chains.or(Some(3));
        let question = |page| navigate::CallPaths {
            from: self.from.clone(),
            to: self.to.clone(),
            chains,
            certain: false,
            page,
        };
        listing.answer((200, "calls"), question, |ChainedCall { call, chain }| {
            let caller = call.caller.as_ref().map_or("", |it| &it.symbol);
            let step =
                format!("chain {chain}.{}: {caller} calls {}", call.depth, call.callee.symbol);
            let remarks: [&str; _] =
                [&step, &call.remarks().join(", "), guess(call.record.is_possible())];
            [listing.row(&call.record, head(&call.record, &remarks))]
        })
    }
}

/// What a change touches, and the functions and tests that can reach it. With no revisions or patch,
/// the uncommitted changes. Use `tests` to learn which tests to run after an edit.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Impact {
    /// A commit, or OLD..NEW.
    revisions: Option<String>,
    /// A unified diff.
    patch: Option<String>,
    /// How many calls to follow; all by default.
    depth: Option<u32>,
    /// Only the tests, named as their runners take them.
    #[serde(default)]
    tests: bool,
}

impl Tool for Impact {
    fn answer(&self, listing: &Listing) -> Result<String> {
        let Impact { ref revisions, ref patch, depth, tests } = *self;
        let question = |page| history::Impact {
            revisions: revisions.clone(),
            patch: patch.clone(),
            depth,
            tests,
            certain: false,
            page,
        };
        listing.answer(
            (200, "definitions"),
            question,
            |Affected { record, depth, test, callee, dispatch, .. }| {
                let name = test.map_or_else(|| title(&record), |it| format!("test {it}"));
                let how = callee.map_or("changed".to_owned(), |it| {
                    format!("calls {} (depth {depth})", it.symbol)
                });
                let remarks: [&str; _] = [
                    &name,
                    &how,
                    dispatch.map_or("", |it| it.description()),
                    guess(record.is_possible()),
                ];
                [listing.row(&record, head(&record, &remarks))]
            },
        )
    }
}

/// The functions and methods that nothing calls, stores or names. A guess says why it may still be
/// used, so check that before removing it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Unused {
    /// Only in this file or directory.
    path: Option<String>,
    /// Leave out guesses.
    #[serde(default)]
    certain: bool,
}

impl Tool for Unused {
    fn answer(&self, listing: &Listing) -> Result<String> {
        let question = |page| navigate::Unused {
            paths: self.path.iter().cloned().collect(),
            kinds: Vec::new(),
            certain: self.certain,
            page,
        };
        listing.answer((200, "definitions"), question, |UnusedDefinition { record, doubt }| {
            let doubt = doubt.map(|it| format!("(guess: {it})")).unwrap_or_default();
            [listing.row(&record, head(&record, &[&title(&record), &lines(&record), &doubt]))]
        })
    }
}
