//! What a change reaches: the definitions that it touches, their callers, and the tests among those.

use std::ops::ControlFlow;
use symtrail_facts::text::{decode, is_binary};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use symtrail_api::{Coverage, Location, Page, Pager, Record, Result, Sink, Summary};
use symtrail_facts::text::Position;
use symtrail_facts::{FilePosition, Kind, Language, Name, Role};
use symtrail_graph::affected::MAX_FUNCTIONS;
use symtrail_graph::touched::{Version, touched};
use symtrail_graph::{self as graph, CONTINUE, CallGraph, Flow, Site, test_name};
use symtrail_snapshot::{File, Snapshot, View};
use utoipa::ToSchema;

use super::{Dispatch, Node, site_record, summary_of};

/// How many names or paths a note lists.
const MAX_LISTED: usize = 5;

/// One file of a change.
pub struct ChangedFile<'v> {
    snapshot: &'v Snapshot,
    /// Its paths before and after, the likelier to be in the index first.
    paths: Vec<String>,
    versions: Vec<Version>,
}

impl<'v> ChangedFile<'v> {
    /// Returns `None` if the two versions have the same text, or are no text.
    pub fn new(
        snapshot: &'v Snapshot,
        paths: Vec<String>,
        old: &[u8],
        new: &[u8],
    ) -> Option<ChangedFile<'v>> {
        let (old, new) = (decode(old), decode(new));
        if old == new || is_binary(&old) || is_binary(&new) {
            return None;
        }
        let hunks = symtrail_vcs::diff::hunks(&old, &new, 0);
        let lines = || hunks.iter().flat_map(|it| &it.lines);
        let removed =
            Version { text: old.into_owned(), lines: lines().filter_map(|it| it.old).collect() };
        let added =
            Version { text: new.into_owned(), lines: lines().filter_map(|it| it.new).collect() };
        Some(ChangedFile { snapshot, paths, versions: vec![removed, added] })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ImpactOptions {
    pub depth: Option<u32>,
    pub tests: bool,
    pub certain: bool,
    pub page: Page,
}

/// A definition that a change touches or can be reached from. For code outside functions, the
/// record is at its call. `possible` is set if a guess lies on the way to the change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Affected {
    #[serde(flatten)]
    pub record: Record,
    pub relation: Effect,
    /// How many calls lead from it to a changed definition.
    pub depth: u32,
    /// For a test, the name that its runner takes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    /// What it calls on the way to the change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub callee: Option<Node>,
    /// The place of that call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<Location>,
    /// Present if that call is indirect.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dispatch: Option<Dispatch>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Changed,
    Caller,
    Test,
}

struct Walk<'g, 'v, 's> {
    graph: &'g CallGraph<'v>,
    options: ImpactOptions,
    pager: Pager<'s, Affected>,
    notes: Vec<String>,
}

pub fn impact_of<'v>(
    view: &'v View,
    changes: &[ChangedFile<'v>],
    options: ImpactOptions,
    sink: Sink<Affected>,
) -> Result<Summary> {
    let graph = CallGraph::new(view);
    let mut walk =
        Walk { graph: &graph, options, pager: Pager::new(options.page, sink), notes: Vec::new() };
    let outcome = walk.run(changes);
    Ok(summary_of(outcome, &mut walk.pager, &graph)?.with_notes(walk.notes))
}

impl<'v> Walk<'_, 'v, '_> {
    fn run(&mut self, changes: &[ChangedFile<'v>]) -> Flow {
        let (mut changed, mut missing, mut unfollowed) = (Vec::new(), Vec::new(), Vec::new());
        for change in changes {
            self.graph.check()?;
            let files = change.paths.iter().map(|path| change.snapshot.file_at(path));
            let file = files.filter_map(Result::transpose).next().transpose()?;
            let text = change.versions.last().map_or("", |it| &it.text);
            let language = file
                .as_ref()
                .map_or_else(|| Language::detect(&change.paths[0], text), |it| it.header.language);
            let found = touched(file.as_ref(), language, &change.versions)?;
            missing.extend(found.missing);
            unfollowed.extend(found.has_other_changes.then(|| Name::from(&change.paths[0])));
            changed
                .extend(found.definitions.into_iter().filter_map(|it| Some((file.clone()?, it))));
        }
        self.note(
            "these changed definitions are not in the index, so their callers are not known",
            missing,
        );
        self.note("changes outside definitions are not followed, as in", unfollowed);
        let mut changed_places = rustc_hash::FxHashSet::default();
        for (file, definition) in &changed {
            let mut found = self.definition(
                file,
                &definition.name,
                definition.position,
                definition.node.as_ref(),
            )?;
            found.relation = Effect::Changed;
            changed_places.insert((file.id, definition.position));
            if self.give(found).is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        let nodes = changed
            .into_iter()
            .filter_map(|(_, it)| it.node)
            .unique_by(graph::Node::key)
            .collect_vec();
        let (graph, ImpactOptions { depth, certain, .. }) = (self.graph, self.options);
        let is_cut =
            graph.affected(&nodes, depth.unwrap_or(u32::MAX), certain, &mut |affected| {
                let site = &affected.call.site;
                let function = site.place.context.function.as_ref();
                if function.is_some_and(|it| changed_places.contains(&(site.file.id, it.1))) {
                    return CONTINUE;
                }
                let found = self.caller(&affected)?;
                Ok(self.give(found))
            })?;
        if is_cut {
            self.pager.coverage = Coverage::Capped;
            self.notes.push(format!("the walk was cut after {MAX_FUNCTIONS} functions, so more callers and tests may be affected"));
        }
        CONTINUE
    }

    fn give(&mut self, found: Affected) -> ControlFlow<()> {
        match (self.options.tests, found.test.is_some()) {
            (true, false) => ControlFlow::Continue(()),
            (true, true) => self.pager.push(Affected { relation: Effect::Test, ..found }),
            (false, _) => self.pager.push(found),
        }
    }

    fn note(&mut self, text: &str, names: Vec<Name>) {
        let names = names.into_iter().unique().collect_vec();
        let more = names.len().checked_sub(MAX_LISTED).filter(|&it| it > 0);
        let more = more.map(|it| format!(" and {it} more")).unwrap_or_default();
        self.notes.extend(
            (!names.is_empty())
                .then(|| format!("{text}: {}{more}", names.iter().take(MAX_LISTED).join(", "))),
        );
    }

    fn definition(
        &self,
        file: &File<'v>,
        name: &Name,
        position: Position,
        node: Option<&graph::Node<'v>>,
    ) -> Result<Affected> {
        let meaning = node.map(|it| it.symbol.clone());
        let is_function = node.is_none_or(|it| it.kind().is_callable());
        let test = if is_function { test_name(file, position, meaning.as_deref())? } else { None };
        let function = is_function.then(|| (name.clone(), position));
        let place = graph::Place {
            position,
            context: graph::Context { function, ..Default::default() }.into(),
        };
        let site = Site {
            file: file.clone(),
            place,
            name: name.clone(),
            kind: Some(Kind::Function),
            meaning,
        };
        let mut record = site_record(&site, Role::Definition)?;
        record.named.iter_mut().for_each(|named| named.certain = true);
        let relation = if test.is_some() { Effect::Test } else { Effect::Caller };
        Ok(Affected { record, relation, depth: 0, test, callee: None, call: None, dispatch: None })
    }

    fn caller(&self, affected: &graph::affected::Affected<'v>) -> Result<Affected> {
        let graph::Call { site, callee, link } = &affected.call;
        let (snapshot, position) = (site.file.snapshot, site.place.position);
        let mut found = match &site.place.context.function {
            Some((name, position)) => {
                self.definition(&site.file, name, *position, site.caller().as_ref())?
            }
            None => Affected {
                record: site_record(site, Role::Call)?,
                relation: Effect::Caller,
                depth: 0,
                test: None,
                callee: None,
                call: None,
                dispatch: None,
            },
        };
        if let Some(named) = &mut found.record.named {
            (named.certain, named.possible) = (affected.doubt == 0, affected.doubt > 1);
        }
        Ok(Affected {
            depth: affected.depth,
            callee: callee.as_ref().map(|it| Node::new(it, snapshot)),
            call: Some(snapshot.location(FilePosition { file: site.file.id, position })),
            dispatch: link.indirect.map(Into::into),
            ..found
        })
    }
}
