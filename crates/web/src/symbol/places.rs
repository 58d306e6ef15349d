//! The places that a tab lists, grouped for reading.

use itertools::Itertools;
use symtrail_engine::navigate::{
    Assignments, Call, Callees, Callers, Definitions, Dispatch, Hierarchy, References, Relation,
};
use symtrail_engine::reading::{BuildSystem, Conditions};
use symtrail_engine::{Coverage, Page, Record, Result, Summary, View};
use symtrail_facts::Role;

use super::{Tab, links_of};
use crate::snippet;

/// How many levels of bases and derived classes are listed.
const GENERATIONS: u32 = 8;

pub struct Section {
    pub title: String,
    pub count: usize,
    pub files: Vec<FileRows>,
}

pub struct FileRows {
    pub name: String,
    pub directory: String,
    pub href: String,
    pub rows: Vec<Row>,
}

pub struct Row {
    /// The function or class that it is in, unless the row before is in the same.
    pub heading: Option<String>,
    pub line: u32,
    pub href: String,
    pub html: String,
    pub is_guess: bool,
}

pub struct Found {
    section: String,
    heading: Option<String>,
    record: Record,
}

impl Found {
    pub fn new(section: impl Into<String>, record: Record) -> Found {
        let is_own = |scope: &String| {
            record.named.as_ref().is_some_and(|it| it.role.declares() && it.name == *scope)
        };
        let function = record.scope.as_ref().filter(|scope| !is_own(scope));
        let section =
            if record.is_possible() { "Possibly this symbol".into() } else { section.into() };
        Found { section, heading: function.map(|name| format!("{name}()")), record }
    }
}

pub fn find(view: &View, tab: Tab, target: &str, page: Page) -> Result<(Vec<Found>, Summary)> {
    let target = target.to_owned();
    let titled = |title: &str, records: Vec<Record>| {
        records.into_iter().map(|record| Found::new(title, record)).collect()
    };
    Ok(match tab {
        Tab::Conditions => {
            let (conditions, summary) =
                view.collect(&Conditions { target, ..Default::default() })?;
            let found = conditions.into_iter().map(|it| {
                let title = match it.system {
                    BuildSystem::Make | BuildSystem::Cmake => "Build files",
                    BuildSystem::Preprocessor => "Preprocessor",
                    BuildSystem::Kconfig => "Kconfig",
                };
                let way = it.alternative.map(|number| format!(", way {number}"));
                Found::new(title.to_owned() + &way.unwrap_or_default(), it.record)
            });
            (found.collect(), summary)
        }
        Tab::References | Tab::Expansion | Tab::Graph => {
            let (records, summary) =
                view.collect(&References { target, page, ..Default::default() })?;
            (by_role(records), summary)
        }
        Tab::Definitions => {
            let (records, summary) =
                view.collect(&Definitions { target, declarations: true, page })?;
            (by_role(records), summary)
        }
        Tab::Callers => {
            let (calls, summary) = view.collect(&Callers { target, page, ..Default::default() })?;
            let found = calls.into_iter().map(|call| {
                let title = match (call.dispatch, &call.stored_at, call.via.first()) {
                    (Some(Dispatch::Virtual), ..) => "Virtual calls".to_owned(),
                    (Some(_), Some(at), _) => {
                        format!("Calls through a pointer that is set at {}:{}", at.path, at.line)
                    }
                    (Some(_), None, _) => "Calls through a pointer".to_owned(),
                    (None, _, Some(wrapper)) => format!("Calls through {wrapper}"),
                    _ if call.implicit => "Implicit calls".to_owned(),
                    _ => "Calls".to_owned(),
                };
                Found::new(title, call.record)
            });
            (found.collect(), summary)
        }
        Tab::Callees => {
            let (calls, summary) = view.collect(&Callees { target, page, ..Default::default() })?;
            let found = calls.into_iter().map(|call| {
                let reached = reached_by(&call);
                let found = Found::new("Calls in its body", call.record);
                Found { heading: reached.or(found.heading.clone()), ..found }
            });
            (found.collect(), summary)
        }
        Tab::Assignments => {
            let (records, summary) = view.collect(&Assignments { target, page })?;
            (titled("Assignments of functions", records), summary)
        }
        Tab::Hierarchy => {
            let (mut found, mut summary) = (Vec::new(), Summary::default());
            for (relation, title) in [(Relation::Bases, "Bases"), (Relation::Derived, "Derived")] {
                let question =
                    Hierarchy { target: target.clone(), relation, depth: Some(GENERATIONS), page };
                let (relatives, own) = view.collect(&question)?;
                // If either list is cut, so is the tab.
                if summary.coverage == Coverage::Complete {
                    summary = own;
                }
                found.extend(relatives.into_iter().map(|it| Found {
                    heading: it.record.named.as_ref().and_then(|named| named.symbol.clone()),
                    ..Found::new(title, it.record)
                }));
            }
            (found, summary)
        }
    })
}

/// The functions that an indirect or implicit call runs, which its line does not show.
fn reached_by(call: &Call) -> Option<String> {
    const MAX_SHOWN: usize = 6;
    let indirect = call.reaches.iter().filter(|it| it.dispatch.is_some()).map(|it| &it.node.symbol);
    let all =
        call.implicit.then_some(&call.callee.symbol).into_iter().chain(indirect).collect_vec();
    let more = if all.len() > MAX_SHOWN {
        format!(" and {} more", all.len() - MAX_SHOWN)
    } else {
        String::new()
    };
    (!all.is_empty()).then(|| format!("→ {}{more}", all.iter().take(MAX_SHOWN).join(", ")))
}

/// Where several symbols share the name, each has sections of its own.
fn by_role(records: Vec<Record>) -> Vec<Found> {
    let named = records.iter().filter(|it| !it.is_possible()).filter_map(|it| it.named.as_ref());
    let is_mixed = !named.map(|it| &it.symbol).all_equal();
    let found = records.into_iter().map(|record| {
        let role = match record.named.as_ref().map(|it| it.role) {
            Some(Role::Definition) => "Definitions",
            Some(Role::Declaration) => "Declarations",
            Some(Role::Call) => "Calls",
            Some(Role::Write) => "Writes",
            _ => "Uses",
        };
        match record.named.as_ref().and_then(|it| it.symbol.as_ref()).filter(|_| is_mixed) {
            Some(symbol) => Found::new(format!("{role} of {symbol}"), record),
            None => Found::new(role, record),
        }
    });
    found.collect()
}

pub fn sections(base: &str, found: &[Found], is_narrow: bool) -> Vec<Section> {
    let is_mixed = !found.iter().map(|it| &it.record.project).all_equal();
    let file_rows = |found: &[&Found]| {
        let (links, path) = (links_of(base, &found[0].record), &found[0].record.path);
        let (directory, name) = path.rsplit_once('/').unwrap_or(("", path));
        let mut last = &None;
        let rows = found.iter().map(|Found { heading, record, .. }| Row {
            heading: (std::mem::replace(&mut last, heading) != heading)
                .then(|| heading.clone())
                .flatten(),
            line: record.line,
            href: links.line(path, record.line),
            html: snippet::of_name(record, is_narrow),
            is_guess: record.is_possible(),
        });
        let (name, directory) = (name.to_owned(), directory.to_owned());
        // The project is named where the list holds several.
        let directory = match is_mixed {
            true => format!("{}/{directory}", links.project),
            false => directory,
        };
        FileRows { name, directory, href: links.file(path), rows: rows.collect() }
    };
    let mut by_title = found.iter().into_group_map_by(|it| &it.section);
    let sections = found.iter().filter_map(|it| by_title.remove(&it.section)).map(|found| {
        let files = found.chunk_by(|a, b| {
            (&a.record.project, &a.record.path) == (&b.record.project, &b.record.path)
        });
        let title = found[0].section.clone();
        Section { title, count: found.len(), files: files.map(file_rows).collect() }
    });
    sections.collect()
}
