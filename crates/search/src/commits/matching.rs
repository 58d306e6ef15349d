//! Finds the commits of a revision that fit a query, and the files that they changed.

use std::cmp::Reverse;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use symtrail_api::{CommitRecord, Error, Result};
use symtrail_documents::words::{fold, is_unspaced, tokens};
use symtrail_query::{Clause, CommitFilter, Field, Node, Occur, Term, TokenMatcher, phrase_places};
use symtrail_snapshot::commits::{Blocks, CommitTable, Description, Key, id_key, short};
use symtrail_snapshot::repository::translated;
use symtrail_snapshot::{FileRules, Snapshot};
use symtrail_vcs::{Change, CommitId, summary};

use super::renames::Renames;

/// As many digits as git shows of an id. Fewer would be found in every history by chance.
pub(super) const MIN_ID_LENGTH: usize = 7;

pub struct CommitIndex<'a> {
    snapshot: &'a Snapshot,
    pub(super) blocks: Blocks<'a>,
    /// The commits behind the revision, by the directories of their repositories.
    repositories: Vec<(String, RoaringBitmap)>,
    pub(super) all: RoaringBitmap,
}

/// Commits are indexed after the files, so a value is kept with the number of commits that it is from.
#[derive(Default)]
struct FromCommits<T>(Mutex<(u64, Arc<T>)>);

pub(super) fn unsupported() -> Error {
    Error::BadRequest(
        "commits are found by words, phrases, ids, author:, before: and after:".into(),
    )
}

/// An empty word stands for any.
pub(super) fn has_phrase(text: &str, words: &[String], slop: u32) -> bool {
    let wanted = words.iter().map(|word| fold(word)).enumerate();
    let wanted: Vec<_> = wanted.filter(|(_, word)| !word.is_empty()).collect();
    let mut indexes = vec![Vec::new(); wanted.len()];
    for (index, (span, _)) in tokens(text).enumerate() {
        let token = fold(span.of(text));
        let fitting = wanted.iter().zip(&mut indexes).filter(|((_, word), _)| *word == token);
        fitting.for_each(|(_, indexes)| indexes.push(index));
    }
    let positions = wanted.iter().zip(&indexes).map(|((at, _), it)| (*at, &it[..]));
    !phrase_places(&positions.collect::<Vec<_>>(), slop).is_empty()
}

/// The newest commit that is indexed for a revision, in the repository at a directory.
pub fn indexed_tip(snapshot: &Snapshot, repository: &str) -> Result<Option<String>> {
    let mut tips = table_of(snapshot)?.tips.into_iter();
    let own =
        tips.find(|tip| tip.revision == snapshot.revision.name && tip.repository == repository);
    Ok(own.map(|tip| tip.commit))
}

fn table_of(snapshot: &Snapshot) -> Result<CommitTable> {
    let reader = &*snapshot.reader;
    let project = reader.catalogue().projects.get(&snapshot.project);
    Ok(project.map(|it| CommitTable::of(reader, it)).transpose()?.unwrap_or_default())
}

impl<'a> CommitIndex<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Result<CommitIndex<'a>> {
        let (reader, mut repositories) = (&*snapshot.reader, Vec::new());
        let table = table_of(snapshot)?;
        for tip in table.tips.iter().filter(|tip| tip.revision == snapshot.revision.name) {
            repositories.push((tip.repository.clone(), tip.reach()?));
        }
        let all = repositories.iter().fold(RoaringBitmap::new(), |all, (_, reach)| all | reach);
        Ok(CommitIndex { snapshot, blocks: Blocks::new(reader, table.blocks), repositories, all })
    }

    /// As [`Snapshot::memo`], for a value that is made from the commits. With none, it is the default.
    pub(super) fn memo<T: Default + Send + Sync + 'static>(
        &self,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let known = self.snapshot.memo(|| Ok(FromCommits::<T>::default()))?;
        let mut known = known.0.lock();
        if known.0 != self.all.len() {
            *known = (self.all.len(), Arc::new(make()?));
        }
        Ok(known.1.clone())
    }

    /// Why nothing can be found, if so.
    pub fn note(&self) -> Option<String> {
        let why = "it has none, its history is turned off, or they are still being read";
        self.all
            .is_empty()
            .then(|| format!("no commit of {} is indexed: {why}", self.snapshot.project))
    }

    pub fn matching(&self, node: &Node) -> Result<RoaringBitmap> {
        self.among(&self.all, node)
    }

    fn among(&self, commits: &RoaringBitmap, node: &Node) -> Result<RoaringBitmap> {
        match node {
            Node::Everything | Node::Case(_) => Ok(commits.clone()),
            Node::Group(clauses) => self.group(commits, clauses),
            Node::Boost(node, _) => self.among(commits, node),
            Node::Term(Field::Hist | Field::Full, term) => self.term(commits, term),
            Node::Tokens(Field::Hist | Field::Full, words) => {
                Ok(self.with_words(commits, words)? | self.with_id(commits, &words.concat())?)
            }
            Node::Text(text) => self.verified(commits, |it| it.message.contains(text)),
            Node::Commit(CommitFilter::Author(part)) => {
                let part = fold(part);
                Ok(self.blocks.having_any(Key::Author, "", |it| it.contains(&*part))? & commits)
            }
            Node::Commit(CommitFilter::Before(end)) => {
                self.dated(commits, |it| it < end.as_second())
            }
            Node::Commit(CommitFilter::After(start)) => {
                self.dated(commits, |it| it >= start.as_second())
            }
            _ => Err(unsupported()),
        }
    }

    fn group(&self, commits: &RoaringBitmap, clauses: &[Clause]) -> Result<RoaringBitmap> {
        let those = |occur| clauses.iter().filter(move |it| it.occur == occur).map(|it| &it.node);
        let mut found = those(Occur::Required)
            .try_fold(commits.clone(), |found, node| self.among(&found, node))?;
        if those(Occur::Required).next().is_none() && those(Occur::Optional).next().is_some() {
            found.clear();
            those(Occur::Optional)
                .try_for_each(|node| self.among(commits, node).map(|it| found |= it))?;
        }
        for node in those(Occur::Forbidden) {
            found -= self.among(&found, node)?;
        }
        Ok(found)
    }

    fn term(&self, commits: &RoaringBitmap, term: &Term) -> Result<RoaringBitmap> {
        match term {
            Term::Word(word) => {
                // An id is one word to a query, and several where a message mentions it.
                let words: Vec<_> =
                    tokens(word).map(|(span, _)| span.of(word).to_owned()).collect();
                Ok(self.with_phrase(commits, &words, 0)? | self.with_id(commits, word)?)
            }
            Term::Phrase { tokens, slop } => self.with_phrase(commits, tokens, *slop),
            _ => {
                let matcher = TokenMatcher::new(term, true).map_err(Error::BadRequest)?;
                Ok(self.blocks.having_any(Key::Word, matcher.prefix(), |it| matcher.matches(it))?
                    & commits)
            }
        }
    }

    /// An empty word stands for any.
    fn with_words(&self, commits: &RoaringBitmap, words: &[String]) -> Result<RoaringBitmap> {
        let words = words.iter().filter(|word| !word.is_empty());
        let (unspaced, words): (Vec<_>, Vec<_>) = words.partition(|it| it.contains(is_unspaced));
        let keys: Vec<_> = words.iter().map(|word| Key::Word.of(&fold(word))).collect();
        let mut having = self.blocks.having(&keys)?;
        // Commits that were stored in index format 1 have a whole Chinese sentence as one word.
        for character in unspaced.into_iter().take(4) {
            having.push(self.blocks.having_any(Key::Word, "", |it| it.contains(character))?);
        }
        Ok(having.into_iter().fold(commits.clone(), |all, having| all & having))
    }

    fn with_phrase(
        &self,
        commits: &RoaringBitmap,
        words: &[String],
        slop: u32,
    ) -> Result<RoaringBitmap> {
        let candidates = self.with_words(commits, words)?;
        if words.len() == 1 {
            return Ok(candidates);
        }
        self.verified(&candidates, |it| {
            it.texts().into_iter().any(|text| has_phrase(text, words, slop))
        })
    }

    /// A whole id, such as Subversion's number, or the start of a long one.
    fn with_id(&self, commits: &RoaringBitmap, written: &str) -> Result<RoaringBitmap> {
        let Some(id) = CommitId::parse(written) else { return Ok(RoaringBitmap::new()) };
        let mut found = self.blocks.having(&[id_key(short(&id))])?.pop().unwrap_or_default();
        if (MIN_ID_LENGTH..16).contains(&written.len()) {
            found |= self.blocks.having_any(Key::Id, id.as_str(), |_| true)?;
        }
        Ok(found & commits)
    }

    fn verified(
        &self,
        commits: &RoaringBitmap,
        fits: impl Fn(&Description) -> bool,
    ) -> Result<RoaringBitmap> {
        let mut found = RoaringBitmap::new();
        self.blocks.descriptions(commits, |number, description| {
            found.extend(fits(&description).then_some(number));
            Ok(())
        })?;
        Ok(found)
    }

    fn dated(&self, commits: &RoaringBitmap, fits: impl Fn(i64) -> bool) -> Result<RoaringBitmap> {
        let mut found = RoaringBitmap::new();
        self.blocks.nodes(commits, |number, node| {
            found.extend(node.date.is_some_and(&fits).then_some(number))
        })?;
        Ok(found)
    }

    /// Those that changed a file, or any below a directory.
    pub fn changing(&self, commits: &RoaringBitmap, path: &str) -> Result<RoaringBitmap> {
        if path.is_empty() {
            return Ok(commits.clone());
        }
        let file = self.blocks.having(&[Key::Path.of(path)])?.pop().unwrap_or_default();
        Ok((file | self.blocks.having_any(Key::Path, &format!("{path}/"), |_| true)?) & commits)
    }

    /// Those that changed a file, under its present path or an earlier one.
    pub fn changing_file(&self, commits: &RoaringBitmap, path: &str) -> Result<RoaringBitmap> {
        let (manifest, renames) = (self.snapshot.manifest()?, Renames::of(self)?);
        let mut found = self.changing(commits, path)?;
        for earlier in renames.earlier_paths(path) {
            for (date, number) in self.newest_first(&self.changing(commits, earlier)?)? {
                let now = renames.present_path(earlier, date, |it| manifest.get(it).is_some());
                found.extend((now == path).then_some(number));
            }
        }
        Ok(found)
    }

    /// The ids of the revision's files that they changed, also before those were renamed.
    pub fn files(&self, commits: &RoaringBitmap) -> Result<RoaringBitmap> {
        let (manifest, renames) = (self.snapshot.manifest()?, Renames::of(self)?);
        let mut files = RoaringBitmap::new();
        self.dated_changes(commits, |date, change| {
            let now = renames.present_path(&change.path, date, |it| manifest.get(it).is_some());
            let versions = [&change.path, now].map(|path| manifest.get(path)?.version());
            files.extend(versions.into_iter().flatten().map(|version| version.id));
        })?;
        Ok(files)
    }

    /// Visits each change that they made, with the date of its commit.
    pub(super) fn dated_changes(
        &self,
        commits: &RoaringBitmap,
        mut visit: impl FnMut(i64, &Change),
    ) -> Result<()> {
        let mut dates = FxHashMap::default();
        self.blocks
            .nodes(commits, |number, node| dates.extend(node.date.map(|it| (number, it))))?;
        self.blocks.changes(commits, |number, changes| {
            if let Some(&date) = dates.get(&number) {
                changes.iter().for_each(|change| visit(date, change));
            }
            Ok(())
        })
    }

    /// Their dates and numbers.
    pub fn newest_first(&self, commits: &RoaringBitmap) -> Result<Vec<(i64, u32)>> {
        let mut dated = Vec::new();
        self.blocks
            .nodes(commits, |number, node| dated.extend(node.date.map(|it| (it, number))))?;
        // Within one run of indexing, children have the lower numbers.
        dated.sort_by_key(|&(date, number)| (Reverse(date), number));
        Ok(dated)
    }

    pub fn records(&self, dated: &[(i64, u32)], with_files: bool) -> Result<Vec<CommitRecord>> {
        let commits: RoaringBitmap = dated.iter().map(|(_, number)| number).collect();
        let (mut descriptions, mut changes) = (FxHashMap::default(), FxHashMap::default());
        self.blocks.descriptions(&commits, |number, description| {
            descriptions.insert(number, description);
            Ok(())
        })?;
        if with_files {
            let rules = FileRules::new(self.snapshot.settings())?;
            let shown = |path: &str| rules.against_file(path).is_none().then(|| path.to_owned());
            self.blocks.changes(&commits, |number, all| {
                changes.insert(number, all.iter().filter_map(|it| translated(it, shown)).collect());
                Ok(())
            })?;
        }
        let records = dated.iter().map(|(date, number)| {
            let Description { id, parents, author, email, message } =
                descriptions.remove(number).unwrap_or_default();
            let home = self.repositories.iter().find(|(_, reach)| reach.contains(*number));
            CommitRecord {
                project: self.snapshot.project.clone(),
                repository: home.map(|(directory, _)| directory.clone()).unwrap_or_default(),
                commit: id,
                date: Timestamp::from_second(*date).unwrap_or_default(),
                summary: summary(&message).to_owned(),
                changes: changes.remove(number).unwrap_or_default(),
                parents,
                author,
                email,
                message,
                ..CommitRecord::default()
            }
        });
        Ok(records.collect())
    }
}
