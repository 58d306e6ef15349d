//! Adds the commits behind a project's revisions to the index, once its files are published.
//!
//! Invariant: a commit that lies behind an indexed one is never read from its repository again.

use std::ops::ControlFlow;
use std::path::Path;

use roaring::RoaringBitmap;
use rustc_hash::{FxHashMap, FxHashSet};
use symtrail_api::{Error, Result};
use symtrail_snapshot::commits::{
    Block, Blocks, CommitTable, Node, SLOTS, Short, Tip, id_key, short,
};
use symtrail_snapshot::repository::{Repository, translated};
use symtrail_store::{Part, Project, Reader, Revision, root_header};
use symtrail_vcs::{Commit, CommitId, Error as HistoryError};

use crate::tree::stamp_of;
use crate::update::Update;

/// Raise it when more is stored of a commit. The next update then reads all commits again.
const READER_VERSION: u32 = 2;

impl Update<'_> {
    /// `root` is the project's directory or its bare repository.
    pub(super) fn commits(&mut self, root: &Path) -> Result<()> {
        let Some(mut project) = self.before.clone() else { return Ok(()) };
        let own = CommitTable::of(&*self.reader, &project)?;
        let old = self.commits_of_donor(&own).unwrap_or_else(|| own.clone());
        let mut new = CommitTable { blocks: old.blocks.clone(), tips: Vec::new() };
        let budget = &self.run.budget;
        self.nested.sort();
        self.nested.dedup();
        let settings = &self.settings;
        let nested =
            self.nested.iter().filter_map(|it| Repository::nested(root, it, settings, budget));
        let repositories: Vec<_> =
            Repository::outer(root, settings, budget).into_iter().chain(nested).collect();
        self.begin_stage("reading commits", 0);
        for repository in repositories.iter().filter(|_| self.settings.history) {
            let (prefix, count) = (repository.prefix.as_str(), new.tips.len());
            let mut reading = Reading {
                update: self,
                repository,
                repositories: &repositories,
                old: &old,
                new: &mut new,
                graph: Graph::default(),
            };
            match self.timed("commits", || reading.all(&project.revisions)) {
                Err(Error::History(error)) => {
                    self.run.check()?;
                    self.warn(format!("new commits cannot be searched: {error}"));
                    new.tips.truncate(count);
                    if !matches!(error, HistoryError::OutsideProject { .. }) {
                        new.tips
                            .extend(own.tips.iter().filter(|it| it.repository == prefix).cloned());
                    }
                }
                other => other?,
            }
        }
        // A source that has just been moved away seems to have no history at all.
        if new.tips == own.tips || !root.is_dir() {
            return Ok(());
        }
        new.attach(&*self.writer, &mut project)?;
        self.publish_as(project)
    }

    /// A new fork starts from the commits of the project whose files it shares. As with a project's
    /// own branches, it then shows only those that lie behind a commit of its own repository.
    fn commits_of_donor(&self, own: &CommitTable) -> Option<CommitTable> {
        let donor = self.sharing.best_donor(&self.reusable, 0).filter(|_| own.tips.is_empty())?;
        let mut table = CommitTable::of(&*self.reader, &donor.project).ok()?;
        table.tips.retain(|tip| tip.repository.is_empty());
        Some(table)
    }

    /// Stores again the commits that a project has in this index or in another one.
    pub(super) fn copy_commits(&self, reader: &dyn Reader, project: &mut Project) -> Result<()> {
        let mut table = CommitTable::of(reader, project)?;
        let ids: Vec<u32> = table.blocks.iter().flatten().copied().collect();
        reader.prefetch(&ids, &[Part::Header, Part::Contents])?;
        let copies = self.in_parallel("copying commits", &ids, |&id, worker| {
            worker.add(&Block::read(reader, id)?.document())
        })?;
        table.blocks.iter_mut().flatten().zip(copies).for_each(|(id, copy)| *id = copy);
        table.attach(&*self.writer, project)
    }
}

/// The reading of one repository.
struct Reading<'a> {
    update: &'a Update<'a>,
    repository: &'a Repository,
    /// All of the project's, each before those inside it.
    repositories: &'a [Repository],
    old: &'a CommitTable,
    new: &'a mut CommitTable,
    graph: Graph,
}

/// The indexed commits, loaded only when a revision starts from the middle of them.
#[derive(Default)]
struct Graph {
    loaded: RoaringBitmap,
    nodes: FxHashMap<Short, (u32, Box<[Short]>)>,
}

fn tip_in<'a>(
    table: &'a CommitTable,
    revision: &Revision,
    repository: &Repository,
) -> Option<&'a Tip> {
    let prefix = repository.prefix.as_str();
    table.tips.iter().find(|tip| tip.revision == revision.name && tip.repository == prefix)
}

impl Reading<'_> {
    fn all(&mut self, revisions: &[Revision]) -> Result<()> {
        let Repository { history, prefix, under } = self.repository;
        history.check()?;
        let cut_at = itertools::join(history.cut_at()?, " ");
        let basis = stamp_of(format!("{READER_VERSION}\0{}\0{cut_at}", under.as_str()).as_bytes());
        let is_usable = |tip: &&Tip| tip.repository == prefix.as_str() && tip.basis == basis;
        let mut known: FxHashMap<CommitId, Vec<u8>> = FxHashMap::default();
        for tip in self.old.tips.iter().filter(is_usable) {
            known.extend(CommitId::parse(&tip.commit).map(|id| (id, tip.reach.clone())));
        }
        for revision in revisions {
            let Some(commit) = self.tip_of(revision)? else { continue };
            if !known.contains_key(&commit) {
                // A directory may lie in a repository that knows nothing of it.
                if !under.is_root() && history.list(under, &commit)?.is_none() {
                    continue;
                }
                let reach = self.reach(&commit, &known)?;
                known.insert(commit.clone(), root_header(&reach));
            }
            self.new.tips.push(Tip {
                revision: revision.name.clone(),
                repository: prefix.as_str().to_owned(),
                commit: commit.to_string(),
                basis,
                reach: known[&commit].clone(),
            });
        }
        Ok(())
    }

    /// The commit at which a revision has this repository.
    fn tip_of(&self, revision: &Revision) -> Result<Option<CommitId>> {
        let Repository { history, prefix, .. } = self.repository;
        let Some(commit) = &revision.commit else { return Ok(history.head()?) };
        if prefix.is_root() {
            return Ok(CommitId::parse(commit));
        }
        let is_around = |it: &&Repository| {
            it.prefix.relative(prefix.as_str()).is_some_and(|rest| !rest.is_empty())
        };
        let Some(outer) = self.repositories.iter().rfind(is_around) else { return Ok(None) };
        let commit_of =
            |table, repository| CommitId::parse(&tip_in(table, revision, repository)?.commit);
        let Some(at) = commit_of(self.new, outer) else { return Ok(None) };
        if commit_of(self.old, outer).as_ref() == Some(&at) {
            return Ok(commit_of(self.old, self.repository));
        }
        let pin = outer.pin_of(self.repository, &at)?;
        match pin.map(|pin| history.resolve(pin.as_str())).transpose() {
            Err(HistoryError::UnknownRevision { .. }) => Ok(None),
            pin => Ok(pin?),
        }
    }

    /// The numbers of a commit and all behind it. Those that are new are stored.
    fn reach(
        &mut self,
        tip: &CommitId,
        known: &FxHashMap<CommitId, Vec<u8>>,
    ) -> Result<RoaringBitmap> {
        let (mut reach, edge) = self.store_new(tip, &known.keys().cloned().collect::<Vec<_>>())?;
        let mut reaches = FxHashMap::default();
        for (id, reach) in known {
            reaches.insert(short(id), Tip::numbers(reach)?);
        }
        let (at_tips, mut waiting): (Vec<_>, Vec<_>) =
            edge.into_iter().partition(|id| reaches.contains_key(id));
        at_tips.iter().for_each(|id| reach |= &reaches[id]);
        if waiting.is_empty() {
            return Ok(reach);
        }
        // What a branch has merged since the last run mostly starts behind its last tip.
        let reader = self.update.writer.read()?;
        let blocks = Blocks::new(&*reader, self.new.blocks.clone());
        let numbers = blocks.having(&waiting.iter().copied().map(id_key).collect::<Vec<_>>())?;
        if numbers.iter().all(|numbers| !numbers.is_disjoint(&reach)) {
            return Ok(reach);
        }
        let Graph { loaded, nodes } = &mut self.graph;
        let missing = reaches.values().fold(RoaringBitmap::new(), |all, it| all | it) - &*loaded;
        blocks.nodes(&missing, |number, Node { id, parents, .. }| {
            nodes.insert(id, (number, parents.into()));
        })?;
        *loaded |= missing;
        while let Some(id) = waiting.pop() {
            match (reaches.get(&id), nodes.get(&id)) {
                (Some(behind), _) => reach |= behind,
                (None, Some((number, parents))) if reach.insert(*number) => waiting.extend(parents),
                _ => {}
            }
        }
        Ok(reach)
    }

    /// The numbers of the new commits, and the known ones that they start from.
    fn store_new(
        &mut self,
        tip: &CommitId,
        known: &[CommitId],
    ) -> Result<(RoaringBitmap, Vec<Short>)> {
        let (update, repository, ids) = (self.update, self.repository, &mut self.new.blocks);
        let (mut numbers, mut batch) = (RoaringBitmap::new(), update.writer.batch());
        let (mut seen, mut wanted) = (FxHashSet::default(), FxHashSet::from_iter([short(tip)]));
        let mut store = |block: Block| {
            let first = ids.len() as u32 * SLOTS;
            numbers.insert_range(first..first + block.nodes.len() as u32);
            seen.extend(block.nodes.iter().map(|node| node.id));
            wanted.extend(block.nodes.iter().flat_map(|node| &node.parents));
            ids.push(Some(batch.add(&block.document())?));
            Ok::<_, Error>(())
        };
        let (mut block, mut stored) = (Block::default(), Ok(()));
        repository.history.commits(tip, known, &mut |commit| {
            let changes = commit.changes.iter();
            let changes: Vec<_> = changes
                .filter_map(|it| translated(it, |own| repository.project_path(own)))
                .collect();
            let is_in_project = repository.under.is_root() || !changes.is_empty();
            block.push(Commit { changes, ..commit }, is_in_project);
            update.run.progress.advance();
            if block.is_full() {
                stored = store(std::mem::take(&mut block));
            }
            if stored.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        stored?;
        if !block.nodes.is_empty() {
            store(block)?;
        }
        batch.finish()?;
        update.report.lock().commits += numbers.len();
        Ok((numbers, wanted.difference(&seen).copied().collect()))
    }
}
