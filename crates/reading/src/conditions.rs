//! What must hold for something to be built: `#if` arms, lines of Make or CMake, and Kconfig entries.

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Page, Record, Result, Sink, Summary};
use symtrail_buildfiles::make::Makefiles;
use symtrail_buildfiles::{Configuration, Requirement, Route, all, any, cmake, kconfig};
use symtrail_facts::text::Position;
use symtrail_facts::{FileId, ImportKind, Kind, Language, Program, RegionKind};
use symtrail_semantics::OpenFile;
use symtrail_snapshot::{File, Question, Snapshot, View};
use utoipa::ToSchema;

use symtrail_navigate::{Candidate, Selection, select};

/// An entry near the root of a large Kconfig tree depends on a few dozen others.
const MAX_ENTRIES: usize = 200;
/// How many files that include a source file are tried, if no build file names it.
const MAX_INCLUDERS: usize = 8;

/// The conditions under which a target is built, outermost first.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Conditions {
    /// A file's path, `PATH:LINE`, or any other target, which stands for its best definition.
    pub target: String,
    /// `NAME` or `NAME=VALUE`, beside those of the project.
    pub defines: Vec<String>,
    /// The text of a Kconfig `.config` file. An option that it does not set is off.
    pub dot_config: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Condition {
    #[serde(flatten)]
    pub record: Record,
    pub system: BuildSystem,
    /// What must hold, as its file writes it. Empty for a line that holds in every build.
    pub condition: String,
    /// Null if the options that were given do not settle it.
    pub holds: Option<bool>,
    /// If the file is built in several ways, of which one is enough: the number of this line's way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alternative: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum BuildSystem {
    Make,
    Cmake,
    Preprocessor,
    Kconfig,
}

impl Question for Conditions {
    const NAME: &'static str = "conditions";
    type Item = Condition;

    fn answer(&self, view: &View, sink: Sink<Condition>) -> Result<Summary> {
        let Some((file, position)) = self.place(view)? else {
            return Page::default().serve(Vec::new(), sink);
        };
        let of_project = &file.snapshot.preferences().defines;
        let configuration =
            Configuration::new(of_project, self.dot_config.as_deref(), &self.defines)
                .map_err(Error::BadRequest)?;
        let (mut found, is_named) = build_lines(&file, &configuration)?;
        let built = any(found
            .iter()
            .chunk_by(|it| it.alternative)
            .into_iter()
            .map(|(_, route)| all(route.map(|it| it.holds))));
        let built =
            if is_named { built } else { built.filter(|holds| !holds && !found.is_empty()) };
        let arms = position
            .map(|position| arms(&file, position, &configuration))
            .transpose()?
            .unwrap_or_default();
        let verdict = all(arms.iter().map(|it| it.holds).chain([built]));
        found.extend(arms);
        let (entries, is_cut) = entries(file.snapshot, &found, &configuration)?;
        found.extend(entries);

        let mut notes = Vec::new();
        if !is_named && symtrail_resolve::is_source(file.path()) {
            notes.push(format!("no line of Make or CMake was found that names {}", file.path()));
        }
        notes.extend(
            is_cut.then(|| format!("only the first {MAX_ENTRIES} entries of Kconfig are listed")),
        );
        if configuration.is_empty() {
            found.iter_mut().for_each(|it| it.holds = None);
        } else {
            notes.push(match verdict {
                Some(true) => "with these options it is built".into(),
                Some(false) => "with these options it is not built".into(),
                None => "these options do not settle whether it is built".into(),
            });
        }
        Ok(Page::default().serve(found, sink)?.with_notes(notes))
    }
}

impl Conditions {
    /// The file, and the place in it unless all of it is meant.
    fn place<'a>(&self, view: &'a View) -> Result<Option<(File<'a>, Option<Position>)>> {
        let target = self.target.trim();
        if let Some(file) = view.find_file(target)? {
            return Ok(Some((file, None)));
        }
        if let Some(place) = Selection::written_place(target).filter(|it| it.column.is_none())
            && let Some(file) = view.find_file(&place.path)?
        {
            return Ok(Some((file, Some(Position { line: place.line, column: 1 }))));
        }
        for selection in select(view, target)? {
            if let Some(best) = selection.best()? {
                return Ok(Some((best.file.clone(), Some(best.declaration().position))));
            }
            if let Some(local) = selection.resolution().map(|it| it.target) {
                return Ok(Some((selection.snapshot.subject(local.file)?, Some(local.position))));
            }
        }
        Ok(None)
    }
}

fn condition(
    file: &File,
    line: u32,
    system: BuildSystem,
    condition: String,
    holds: Option<bool>,
) -> Result<Condition> {
    let record =
        Record { text: Some(file.line(line)?.1), ..file.record_at(Position { line, column: 1 }) };
    Ok(Condition { record, system, condition, holds, alternative: None })
}

/// The `#if` arms around a place, each at its directive.
fn arms(file: &File, position: Position, configuration: &Configuration) -> Result<Vec<Condition>> {
    let opened = file.open()?;
    let lines = opened.text.line_index();
    let beyond = || Error::BadRequest(format!("{} has no line {}", file.path(), position.line));
    let offset = lines.offset(position).ok_or_else(beyond)?;
    let mut found = Vec::new();
    for region in opened.analysis.regions.iter().filter(|it| it.span.contains(offset)) {
        let RegionKind::Conditional { condition: test } = &region.kind else { continue };
        // The arm starts where its directive ends, and a directive may have several lines.
        let last = lines.position(region.span.start).line;
        let line = (1..=last)
            .rev()
            .find(|&line| opened.text.line(line).trim_start().starts_with('#'))
            .unwrap_or(last);
        if !test.is_empty() {
            found.push(condition(
                file,
                line,
                BuildSystem::Preprocessor,
                test.to_string(),
                configuration.holds_in_c(test),
            )?);
        }
    }
    Ok(found)
}

/// The lines that bring a file in, and whether any names the file itself and not only its directory.
fn build_lines(file: &File, configuration: &Configuration) -> Result<(Vec<Condition>, bool)> {
    let snapshot = file.snapshot;
    if !symtrail_resolve::is_source(file.path())
        && matches!(file.header.language, Language::C | Language::Cxx)
    {
        return Ok((Vec::new(), false));
    }
    let read = |path: &str| {
        Some(
            snapshot.record_error(snapshot.record_error(snapshot.file_at(path))??.text())?.shared(),
        )
    };
    let makefiles = Makefiles::new(&read, configuration);
    let routes_of = |path: &str| {
        let make = makefiles.routes(path).into_iter().map(|it| (BuildSystem::Make, it));
        make.chain(
            cmake::routes(&read, configuration, path)
                .into_iter()
                .map(|it| (BuildSystem::Cmake, it)),
        )
        .collect_vec()
    };
    let described = |(system, route): (BuildSystem, Route)| {
        let line = |it: Requirement| {
            let file = snapshot.file_at(&it.path)?.ok_or_else(|| Error::damaged(&*it.path))?;
            condition(&file, it.line, system, it.condition, it.holds)
        };
        route.into_iter().map(line).collect::<Result<Vec<_>>>()
    };
    let mut routes =
        routes_of(file.path()).into_iter().map(described).collect::<Result<Vec<_>>>()?;
    if routes.is_empty() {
        for (includer, position) in includers(file)? {
            let mut inner = arms(&includer, position, configuration)?;
            inner.push(condition(
                &includer,
                position.line,
                BuildSystem::Preprocessor,
                String::new(),
                Some(true),
            )?);
            for route in routes_of(includer.path()) {
                routes.push([described(route)?, inner.clone()].concat());
            }
        }
    }
    let is_named = !routes.is_empty();
    if !is_named {
        let around = makefiles.routes_around(file.path()).into_iter();
        routes = around.map(|it| described((BuildSystem::Make, it))).collect::<Result<_>>()?;
    }
    // One way that holds is the whole answer.
    if let Some(holding) = routes
        .iter()
        .position(|it| !configuration.is_empty() && all(it.iter().map(|it| it.holds)) == Some(true))
    {
        routes = vec![routes.swap_remove(holding)];
    }
    let has_several = routes.len() > 1;
    let numbered = routes.into_iter().zip(1..).flat_map(|(route, number)| {
        route
            .into_iter()
            .map(move |it| Condition { alternative: has_several.then_some(number), ..it })
    });
    Ok((numbered.collect(), is_named))
}

/// The files that include a source file as text, each with the place of its `#include`.
fn includers<'a>(file: &File<'a>) -> Result<Vec<(File<'a>, Position)>> {
    let (snapshot, mut found) = (file.snapshot, Vec::new());
    for other in snapshot
        .sorted(&snapshot.importers(file.header.base_name()))?
        .into_iter()
        .filter(|it| it.header.derived.is_none())
    {
        let imports = other.imports()?;
        let mut includes = imports.iter().filter(|it| {
            matches!(it.kind, ImportKind::Include { .. })
                && it.path.ends_with(file.header.base_name())
        });
        if let Some(include) = includes.find(|it| other.imported(it) == Some::<FileId>(file.id)) {
            found.push((other.clone(), other.text()?.line_index().position(include.span.start)));
        }
        if found.len() == MAX_INCLUDERS {
            break;
        }
    }
    Ok(found)
}

/// The entries that some conditions name, and all that those depend on, and whether there are more.
///
/// An entry holds if what names it does, since one side of an `||` is enough. Otherwise it holds if it
/// is on, or if it is off where it must be.
fn entries(
    snapshot: &Snapshot,
    named_by: &[Condition],
    configuration: &Configuration,
) -> Result<(Vec<Condition>, bool)> {
    let named = named_by.iter().flat_map(|it| {
        kconfig::options_in(&it.condition).into_iter().map(|option| (option, it.holds))
    });
    let (mut open, mut seen, mut found) =
        (named.collect::<VecDeque<_>>(), FxHashSet::default(), Vec::new());
    while let Some(((name, must_be_off), is_satisfied)) = open.pop_front() {
        if found.len() == MAX_ENTRIES {
            return Ok((found, true));
        }
        if !seen.insert(name.clone()) {
            continue;
        }
        let selection = Selection::spelled(snapshot, &name);
        let is_entry = |it: &&Candidate| {
            it.declaration().kind == Kind::Config && it.declaration().name == name
        };
        let Some(entry) = selection.candidates()?.iter().find(is_entry) else { continue };
        let (line, is_on) =
            (entry.declaration().position.line, kconfig::is_on(configuration, &name));
        let holds = if is_satisfied == Some(true) {
            is_satisfied
        } else {
            is_on.map(|is_on| is_on != must_be_off)
        };
        let wanted = format!("{}{name}", if must_be_off { "!" } else { "" });
        found.push(condition(&entry.file, line, BuildSystem::Kconfig, wanted, holds)?);
        // What must be off needs nothing, and a configuration has what its options need.
        for expression in
            kconfig::dependencies(&entry.file.text()?, line).iter().filter(|_| !must_be_off)
        {
            open.extend(
                kconfig::entries_in(expression)
                    .into_iter()
                    .map(|it| (it, holds.filter(|holds| *holds))),
            );
        }
    }
    Ok((found, false))
}
