//! Tools about one symbol.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use symtrail_client::Result;
use symtrail_engine::Record;
use symtrail_engine::navigate::{self, Call, Description, Relation, Relative};
use symtrail_facts::Role;

use super::Tool;
use crate::listing::Listing;
use crate::rows::{arms, guess, head, lines, scope, symbol, title, with_source};

const MAX_REACHED: usize = 12;
const COMMENT_LINES: usize = 8;
const MAX_ALTERNATIVES: usize = 5;

fn is_certain(record: &Record) -> bool {
    record.named.as_ref().is_some_and(|named| named.certain)
}

/// Where a symbol is defined, with its signature and doc comment, best first. It also finds names
/// that macros generate, which grep cannot.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Definition {
    /// A name, a qualified name, or PATH:LINE:COLUMN of a use.
    target: String,
}

impl Tool for Definition {
    fn answer(&self, listing: &Listing) -> Result<String> {
        let question = |page| navigate::Describe { target: self.target.clone(), page };
        listing.answer(
            (20, "symbols"),
            question,
            |Description { record, signature, documentation, .. }| {
                let remarks: [&str; _] =
                    [&title(&record), &lines(&record), &arms(&record), guess(!is_certain(&record))];
                let comment =
                    documentation.iter().flat_map(|it| it.lines()).filter(|it| !it.is_empty());
                let comment = comment.take(COMMENT_LINES).map(|line| format!("// {line}"));
                let mut text = head(&record, &remarks);
                text.extend(
                    comment
                        .chain(signature.lines().map(Into::into))
                        .map(|line| format!("\n  {line}")),
                );
                let others = record.named.as_ref().map_or(&[][..], |named| &named.alternatives);
                if !others.is_empty() {
                    let places = others.iter().take(MAX_ALTERNATIVES);
                    let mut places = places.map(|it| {
                        format!("{}:{}", listing.path(&record.project, &it.path), it.line)
                    });
                    text += &format!(
                        "\n  {} other definitions, such as {}",
                        others.len(),
                        places.join(", ")
                    );
                }
                [listing.row(&record, text)]
            },
        )
    }
}

/// The places in code that name a symbol, each with its role and the function around it. A
/// qualified name or a place leaves out other symbols of the same name; comments and strings are
/// never included.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct References {
    /// A name, a qualified name, or PATH:LINE:COLUMN.
    target: String,
    /// Only this role.
    #[schemars(with = "Option<String>", extend("enum" = ["definition", "declaration", "call", "write", "use"]))]
    role: Option<Role>,
    /// Only files that fit this glob, such as lib/Sema or *.h.
    path: Option<String>,
    /// Leave out guesses.
    #[serde(default)]
    certain: bool,
}

impl Tool for References {
    fn answer(&self, listing: &Listing) -> Result<String> {
        let question = |page| navigate::References {
            target: self.target.clone(),
            certain: self.certain,
            roles: self.role.into_iter().collect(),
            paths: self.path.iter().cloned().collect(),
            page,
            ..Default::default()
        };
        listing.answer((200, "references"), question, |record| {
            let named = record.named.as_ref()?;
            // A plain name stands for several symbols, so each row says which it means.
            let is_plain = self.target.trim() == named.name;
            let which = if is_plain && symbol(named) != named.name { symbol(named) } else { "" };
            let is_guess =
                named.possible || (is_plain && !named.certain && named.alternatives.is_empty());
            let remarks: [&str; _] =
                [named.role.name(), which, &scope(&record), &arms(&record), guess(is_guess)];
            Some(listing.row(&record, with_source(&record, &remarks)))
        })
    }
}

/// The calls of a function, each with its caller, also through macros, virtual methods and
/// pointers. With `callees`, the calls in its body instead, each with where it leads.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Callers {
    /// A name, a qualified name, or PATH:LINE:COLUMN.
    target: String,
    /// List what it calls instead.
    #[serde(default)]
    callees: bool,
    /// How many levels to follow; 1 by default. A row has a > for each further level.
    depth: Option<u32>,
    /// Leave out guesses.
    #[serde(default)]
    certain: bool,
}

/// Without the namespaces, which would repeat in every row. It is still a target.
fn tail(symbol: &str) -> &str {
    symbol.rmatch_indices("::").nth(1).map_or(symbol, |(at, _)| &symbol[at + 2..])
}

fn level(depth: u32) -> String {
    ">".repeat(depth.saturating_sub(1) as usize)
}

impl Tool for Callers {
    fn answer(&self, listing: &Listing) -> Result<String> {
        let Callers { ref target, depth, certain, .. } = *self;
        if self.callees {
            let question =
                |page| navigate::Callees { target: target.clone(), depth, certain, page };
            return listing.answer(
                (200, "calls"),
                question,
                |Call { record, depth, callee, reaches, .. }| {
                    let names =
                        reaches.iter().take(MAX_REACHED).map(|it| tail(&it.node.symbol)).join(", ");
                    let more = if reaches.len() > MAX_REACHED {
                        format!(" and {} more", reaches.len() - MAX_REACHED)
                    } else {
                        String::new()
                    };
                    let reaches =
                        if names.is_empty() { names } else { format!("reaches {names}{more}") };
                    let place = callee.target.map_or("(unresolved)".into(), |it| {
                        format!(
                            "at {}:{} {}",
                            listing.path(&record.project, &it.path),
                            it.line,
                            guess(!is_certain(&record))
                        )
                    });
                    [listing.row(
                        &record,
                        head(&record, &[&level(depth), &callee.symbol, place.trim_end(), &reaches]),
                    )]
                },
            );
        }
        let question = |page| navigate::Callers {
            target: target.clone(),
            depth,
            certain,
            page,
            ..Default::default()
        };
        listing.answer(
            (200, "calls"),
            question,
            |Call { record, depth, caller, via, dispatch, .. }| {
                let caller =
                    caller.map_or_else(|| scope(&record), |it| format!("in {}", tail(&it.symbol)));
                let via =
                    if via.is_empty() { String::new() } else { format!("via {}", via.join(", ")) };
                let remarks: [&str; _] = [
                    &level(depth),
                    &caller,
                    &via,
                    dispatch.map_or("", |it| it.description()),
                    &arms(&record),
                    guess(record.is_possible()),
                ];
                [listing.row(&record, with_source(&record, &remarks))]
            },
        )
    }
}

/// The bases or derived classes of a class, the overrides of a method, or the functions that are
/// assigned to a function pointer field.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hierarchy {
    /// A name, a qualified name, or PATH:LINE:COLUMN.
    target: String,
    /// `derived` also gives overrides, and `bases` what a method overrides.
    relation: HierarchyRelation,
    /// How many levels to follow; 1 by default.
    depth: Option<u32>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum HierarchyRelation {
    Bases,
    Derived,
    #[serde(alias = "assignments")]
    Assigned,
}

impl Tool for Hierarchy {
    fn answer(&self, listing: &Listing) -> Result<String> {
        let Hierarchy { ref target, relation, depth } = *self;
        let relation = match relation {
            HierarchyRelation::Bases => Relation::Bases,
            HierarchyRelation::Derived => Relation::Derived,
            HierarchyRelation::Assigned => {
                let question = |page| navigate::Assignments { target: target.clone(), page };
                return listing.answer((200, "assignments"), question, |record| {
                    let remarks: [&str; _] =
                        [&scope(&record), &arms(&record), guess(record.is_possible())];
                    [listing.row(&record, with_source(&record, &remarks))]
                });
            }
        };
        let question = |page| navigate::Hierarchy { target: target.clone(), relation, depth, page };
        listing.answer((200, "symbols"), question, |Relative { record, depth }| {
            [listing
                .row(&record, head(&record, &[&level(depth), &title(&record), &lines(&record)]))]
        })
    }
}
