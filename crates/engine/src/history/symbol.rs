//! The history of a symbol: who changed it, which revisions have it, and how its uses differ.

use std::cmp::Ordering;
use std::ops::ControlFlow;

use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use symtrail_api::{
    CommitRecord, Coverage, Error, Extent, Page, Pager, Record, Result, Scope, Sink, Summary,
};
use symtrail_facts::{Kind, Role};
use symtrail_navigate::{Definitions, References, select};
use symtrail_snapshot::{Question, View};
use symtrail_store::Revision;
use symtrail_vcs::ChangeKind;
use utoipa::ToSchema;

use super::HistoryTarget;
use super::Log;

/// The commits that changed the lines of a target's best definition, newest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct SymbolLog {
    /// A name, a qualified name or its tail, `PATH:LINE:COLUMN` or `PATH:LINE`.
    pub target: String,
    #[serde(flatten)]
    pub page: Page,
}

/// A module or a namespace has little history of its own, so its namesakes come before it.
fn best_definitions(view: &View, target: &str) -> Result<Vec<Record>> {
    let (target, page) = (target.to_owned(), Page::first(4));
    let (mut found, summary) = view.collect(&Definitions { target, declarations: false, page })?;
    let kind = |record: &Record| record.named.as_ref().and_then(|named| named.kind);
    found.sort_by_key(|it| {
        (
            kind(it).is_some_and(Kind::is_local),
            matches!(kind(it), Some(Kind::Module | Kind::Namespace)),
        )
    });
    whole(found, &summary)
}

/// Fails if the time ran out, since comparing a part of a list would give a wrong answer.
fn whole<T>(items: Vec<T>, summary: &Summary) -> Result<Vec<T>> {
    if summary.coverage == Coverage::TimedOut { Err(Error::TimedOut) } else { Ok(items) }
}

impl Question for SymbolLog {
    const NAME: &'static str = "symbol-log";
    type Item = CommitRecord;

    fn answer(&self, view: &View, sink: Sink<CommitRecord>) -> Result<Summary> {
        let definitions = best_definitions(view, &self.target)?;
        let Some((best, snapshot)) = definitions.first().and_then(|best| {
            Some((best, view.snapshots().iter().find(|it| it.project == best.project)?))
        }) else {
            let note = format!("nothing defines {}", self.target);
            return Ok(self.page.serve(Vec::new(), sink)?.with_notes([note]));
        };
        let line = Extent { first_line: best.line, last_line: best.line };
        let lines = best.named.as_ref().and_then(|named| named.extent).unwrap_or(line);
        let log = Log { lines: Some(lines), page: self.page, ..Log::default() };
        let note = (definitions.len() > 1).then(|| {
            let Record { path, line, .. } = best;
            format!("this is the definition at {path}:{line}; give PATH:LINE for another one")
        });
        Ok(log
            .of(&HistoryTarget::in_snapshot(view, snapshot, &best.path, None)?, sink)?
            .with_notes(note))
    }
}

/// A target in a form that means the same symbol in other revisions, where a place means nothing.
struct PortableTarget {
    name: String,
    /// If the target is one symbol: its id, and the path of its definition.
    own: Option<(String, String)>,
    /// The files that define other symbols of that qualified name, as each program has a `main`.
    namesakes: Vec<String>,
}

impl PortableTarget {
    fn new(view: &View, target: &str) -> Result<PortableTarget> {
        let selections = select(view, target)?;
        let found = selections.iter().find_map(|it| Some((it.snapshot, it.resolution()?)));
        let Some((snapshot, resolution)) = found else {
            return Ok(PortableTarget {
                name: target.to_owned(),
                own: None,
                namesakes: Vec::new(),
            });
        };
        let (name, path) =
            (resolution.symbol.to_string(), snapshot.location(resolution.target).path);
        let paths = all_definitions(view, &name)?.into_iter().map(|it| it.path);
        let namesakes = paths.filter(|other| *other != path).collect();
        Ok(PortableTarget { name, own: Some((format!("{:016x}", resolution.id), path)), namesakes })
    }

    /// One symbol is sought in its own file, then in a file of that name elsewhere. If its name
    /// is its own, a definition in any file will do.
    fn definition_in(&self, view: &View) -> Result<Option<Record>> {
        let Some((id, path)) = &self.own else {
            return Ok(best_definitions(view, &self.name)?.into_iter().next());
        };
        let ranked = all_definitions(view, &self.name)?.into_iter().filter_map(|record| {
            let distance = match () {
                _ if record.path == *path => 0,
                _ if self.namesakes.contains(&record.path) => return None,
                _ if record.path.rsplit('/').next() == path.rsplit('/').next() => 1,
                _ if self.namesakes.is_empty() => 2,
                _ => return None,
            };
            let is_other = record.named.as_ref().and_then(|it| it.id.as_ref()) != Some(id);
            Some(((distance, is_other), record))
        });
        Ok(ranked.min_by_key(|(rank, _)| *rank).map(|(_, record)| record))
    }

    /// What to ask for its references. Returns `None` if the revision has only its namesakes.
    fn target_in(&self, view: &View) -> Result<Option<String>> {
        if self.namesakes.is_empty() {
            return Ok(Some(self.name.clone()));
        }
        Ok(self.definition_in(view)?.map(|record| record.place()))
    }
}

/// Without those of locals, which come last and take longest to find.
fn all_definitions(view: &View, name: &str) -> Result<Vec<Record>> {
    let (question, mut found) =
        (Definitions { target: name.into(), ..Default::default() }, Vec::new());
    let summary = view.ask(&question, &mut |record| {
        if record.named.as_ref().and_then(|it| it.kind).is_some_and(Kind::is_local) {
            return ControlFlow::Break(());
        }
        found.push(record);
        ControlFlow::Continue(())
    })?;
    whole(found, &summary)
}

/// Each indexed revision, oldest first, with the target's best definition in it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Lifetime {
    /// A name, a qualified name or its tail, or a place in the revision in scope.
    pub target: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Presence {
    pub project: String,
    pub rev: String,
    /// This field and the next are null for the files on disk.
    pub commit: Option<String>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub date: Option<Timestamp>,
    /// A declaration if there is no definition; null if there is neither.
    pub definition: Option<Record>,
    /// Whether this is the first revision that has it.
    pub first: bool,
    /// Whether this is the last.
    pub last: bool,
}

/// By the times of their commits; then by the numbers in their names, with no number as the newest.
fn by_age(a: &&Revision, b: &&Revision) -> Ordering {
    let key = |it: &Revision| {
        let numbers = it.name.split(|c: char| !c.is_ascii_digit());
        let numbers: Vec<u64> = numbers.filter_map(|digits| digits.parse().ok()).collect();
        (it.committed_at.unwrap_or(i64::MAX), numbers.is_empty(), numbers)
    };
    key(a).cmp(&key(b))
}

impl Question for Lifetime {
    const NAME: &'static str = "lifetime";
    type Item = Presence;

    fn answer(&self, view: &View, sink: Sink<Presence>) -> Result<Summary> {
        let target = PortableTarget::new(view, &self.target)?;
        let mut pager = Pager::new(Page::default(), sink);
        for project in view.snapshots().iter().map(|snapshot| &snapshot.project) {
            let revisions = view.project(project).into_iter().flat_map(|it| &it.revisions);
            let mut presences = Vec::new();
            for revision in revisions.sorted_by(by_age) {
                if view.budget.is_spent() {
                    return Err(Error::TimedOut);
                }
                let view = view.with_scope(&Scope::of(project, Some(&revision.name)))?;
                let definition = target.definition_in(&view)?;
                let is_local = |it: &Record| {
                    it.named.as_ref().and_then(|it| it.kind).is_some_and(|it| it.is_local())
                };
                presences.push(Presence {
                    project: project.clone(),
                    rev: revision.name.clone(),
                    commit: revision.commit.clone(),
                    date: revision.committed_at.and_then(|it| Timestamp::from_second(it).ok()),
                    definition: definition.filter(|it| !is_local(it)),
                    first: false,
                    last: false,
                });
            }
            let having = presences.iter().positions(|it| it.definition.is_some());
            let Some((first, last)) = having.minmax().into_option() else { continue };
            (presences[first].first, presences[last].last) = (true, true);
            if pager.extend(presences).is_break() {
                break;
            }
        }
        Ok(pager.summary())
    }
}

/// The references that one indexed revision has and another lacks, in order of path. One that only
/// moved, with its line and its function unchanged, is no change.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct ReferenceChanges {
    /// A name, a qualified name or its tail, or a place in the revision in scope.
    pub target: String,
    pub from: String,
    /// Without it, the revision in scope.
    #[serde(default)]
    pub to: Option<String>,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ReferenceChange {
    /// `added` or `deleted`.
    pub change: ChangeKind,
    /// In the revision that has it.
    #[serde(flatten)]
    pub record: Record,
}

impl Question for ReferenceChanges {
    const NAME: &'static str = "reference-changes";
    type Item = ReferenceChange;

    fn answer(&self, view: &View, sink: Sink<ReferenceChange>) -> Result<Summary> {
        let target = PortableTarget::new(view, &self.target)?;
        let references = |view: &View| {
            let Some(target) = target.target_in(view)? else { return Ok(Vec::new()) };
            let all = References { target, unresolved: true, ..Default::default() };
            view.collect(&all).and_then(|(records, summary)| whole(records, &summary))
        };
        // A project that lacks either revision has nothing to compare.
        let has =
            |project: &String, rev: &String| view.with_scope(&Scope::of(project, Some(rev))).ok();
        let (mut changes, mut has_compared) = (Vec::new(), false);
        for snapshot in view.snapshots() {
            let to = self.to.as_ref().unwrap_or(&snapshot.revision.name);
            let views = has(&snapshot.project, &self.from).zip(has(&snapshot.project, to));
            let Some((old, new)) = views else { continue };
            let mut sides = [references(&old)?, references(&new)?];
            cancel(&mut sides, |record| &record.path);
            cancel(&mut sides, |_| "");
            for (records, change) in sides.into_iter().zip([ChangeKind::Deleted, ChangeKind::Added])
            {
                changes
                    .extend(records.into_iter().map(|record| ReferenceChange { change, record }));
            }
            has_compared = true;
        }
        if !has_compared {
            view.at_revision(&self.from)?;
            return Err(Error::NoRevision { name: self.to.as_ref().unwrap_or(&self.from).clone() });
        }
        changes.sort_by_cached_key(|ReferenceChange { record, .. }| {
            (record.project.clone(), record.path.clone(), record.line)
        });
        self.page.serve(changes, sink)
    }
}

/// Takes away the pairs of an old and a new reference that read the same, and for which
/// `home` gives the same file.
fn cancel(sides: &mut [Vec<Record>; 2], home: fn(&Record) -> &str) {
    let key = |record: &Record| -> (String, Option<String>, Option<Role>, String) {
        let text = record.text.iter().flat_map(|text| text.split_whitespace()).collect();
        let role = record.named.as_ref().map(|named| named.role);
        (home(record).to_owned(), record.scope.clone(), role, text)
    };
    let mut counts: FxHashMap<_, [usize; 2]> = FxHashMap::default();
    for (side, records) in sides.iter().enumerate() {
        records.iter().for_each(|record| counts.entry(key(record)).or_default()[side] += 1);
    }
    for (side, records) in sides.iter_mut().enumerate() {
        records.retain(|record| {
            let unpaired = &mut counts.entry(key(record)).or_default()[1 - side];
            unpaired.checked_sub(1).map(|fewer| *unpaired = fewer).is_none()
        });
    }
}
