//! Puts the files that may match in order, with no text read.
//!
//! Invariant: the order depends only on the query and the snapshots, so pages neither repeat nor
//! drop a file. Ties are broken by project and path.

use std::cmp::Reverse;

use itertools::Itertools;
use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use symtrail_api::Result;
use symtrail_documents::keys::{Trait, Usage};
use symtrail_facts::FileId;
use symtrail_snapshot::{Snapshot, View};

use crate::Sort;
use crate::bounds::QueryBounds;
use crate::clauses::What;
use crate::commits::last_changes;
use crate::paths::{PathRanks, StoredPath};
use crate::ranking::ranked;
use crate::words::weights;

/// Up to this many files that define a name equally well, those that many others include come first.
const MAX_TO_WEIGH: usize = 64;
/// A query of more words than this is prose, and looks for no one definition.
const MAX_RANKED_WORDS: usize = 3;
/// Outweighs all that the words of a query can add up to.
const PASTED: i64 = 1 << 50;

#[derive(Clone, Copy)]
pub struct Candidate {
    /// The index of its snapshot's bounds.
    pub query_bounds: usize,
    pub id: u32,
    /// Higher comes first.
    score: i64,
    defines: bool,
}

impl Candidate {
    /// Whether pasted text leads to this very file.
    pub fn is_pasted(&self) -> bool {
        self.score > PASTED / 2
    }
}

/// Finding paths to break ties is the costly part, so it is done only for as many as are taken.
pub struct Order<'a> {
    all_bounds: &'a [QueryBounds<'a>],
    /// By score. Those before `settled` are in their final order.
    candidates: Vec<Candidate>,
    settled: usize,
    taken: usize,
}

impl<'a> Order<'a> {
    pub fn new(view: &View, all_bounds: &'a [QueryBounds<'a>], sort: Sort) -> Result<Order<'a>> {
        let mut candidates = Vec::new();
        for (number, query_bounds) in all_bounds.iter().enumerate() {
            let (snapshot, files) = (query_bounds.snapshot, &query_bounds.bounds.possible);
            let first = candidates.len();
            candidates.extend(files.iter().map(|id| Candidate {
                query_bounds: number,
                id,
                score: 0,
                defines: false,
            }));
            let own = &mut candidates[first..];
            match sort {
                Sort::Path => {}
                Sort::Relevance if own.is_empty() => {}
                Sort::Relevance => score(view, query_bounds, own)?,
                Sort::Modified => {
                    snapshot
                        .reader
                        .prefetch(&files.iter().collect_vec(), &[symtrail_store::Part::Header])?;
                    let committed = last_changes(snapshot)?;
                    for candidate in own {
                        let on_disk =
                            || snapshot.header(FileId(candidate.id)).map(|it| it.modified);
                        candidate.score =
                            committed.get(&candidate.id).copied().map_or_else(on_disk, Ok)?;
                    }
                }
            }
        }
        candidates.sort_by_key(|candidate| Reverse(candidate.score));
        Ok(Order { all_bounds, candidates, settled: 0, taken: 0 })
    }

    /// Returns the candidates that have not been taken yet, in no order.
    pub fn rest(&self) -> &[Candidate] {
        &self.candidates[self.taken..]
    }

    /// The next ones, at most `count`.
    pub fn take(&mut self, count: usize) -> Result<Vec<Candidate>> {
        let end = self.taken.saturating_add(count).min(self.candidates.len());
        while self.settled < end {
            let rest = &mut self.candidates[self.settled..];
            let tied = rest.partition_point(|it| it.score == rest[0].score);
            let first = rest[0].query_bounds;
            let own = rest[..tied].partition_point(|it| it.query_bounds == first);
            let snapshot = self.all_bounds[first].snapshot;
            self.settled += break_ties(snapshot, &mut rest[..own], end - self.settled)?;
        }
        Ok(self.candidates[std::mem::replace(&mut self.taken, end)..end].to_vec())
    }
}

/// The candidates are in order of id.
fn score(view: &View, query_bounds: &QueryBounds, candidates: &mut [Candidate]) -> Result<()> {
    let words = query_bounds.clauses.leaves.iter().filter(|it| it.is_wanted_place()).count();
    for (leaf, known) in query_bounds.clauses.leaves.iter().zip(&query_bounds.leaves) {
        if !leaf.is_wanted || !leaf.is_shown {
            continue;
        }
        let pasted = pasted_scores(query_bounds.snapshot, &leaf.what, &known.bounds.possible)?;
        let mut ranks = FxHashMap::default();
        if let Some(name) = known.postings.contested.as_ref().filter(|_| words <= MAX_RANKED_WORDS)
        {
            let all = ranked(view, query_bounds.snapshot, name)?;
            ranks = first_ranks(all.iter().map(|it| it.file));
        }
        if let Some(selection) = &known.selection {
            ranks = first_ranks(selection.candidates()?.iter().map(|it| it.file.id));
        }
        let mut possible = known.bounds.possible.iter().peekable();
        let mut postings = known.postings.files.iter().peekable();
        for candidate in candidates.iter_mut() {
            let (id, mut best) = (candidate.id, 0.0);
            for &(_, weight, usage) in
                postings.peeking_take_while(|it| it.0 <= id).filter(|it| it.0 == id)
            {
                best = weight.max(best);
                candidate.defines |= usage.contains(Usage::DEFINED);
            }
            if possible.peeking_take_while(|&it| it <= id).last() == Some(id) {
                let best = ranks.get(&id).map_or(best, |&rank| weights::with_rank(best, rank));
                candidate.score += ((weights::IN_CODE + best) * leaf.boost) as i64;
                candidate.score += pasted.get(&id).copied().unwrap_or(0);
            }
        }
    }
    let secondary = query_bounds
        .snapshot
        .memo(|| Ok(Secondary(query_bounds.snapshot.having(&Trait::Secondary.key())?)))?;
    for candidate in candidates.iter_mut().filter(|it| secondary.0.contains(it.id)) {
        candidate.score -= weights::SECONDARY as i64;
    }
    Ok(())
}

/// Each file's first position in a list.
fn first_ranks(files: impl Iterator<Item = FileId>) -> FxHashMap<u32, usize> {
    files.map(|file| file.0).unique().zip(0..).collect()
}

/// The scores of the files that a pasted place or message leads to. The literal that prints a
/// diagnostic comes before the diagnostic's place only if no more than the file's name fits that.
fn pasted_scores(
    snapshot: &Snapshot,
    what: &What,
    files: &RoaringBitmap,
) -> Result<FxHashMap<u32, i64>> {
    match what {
        What::Place(place) => {
            let score = |id| {
                let is_likely = place.fit(&snapshot.header(FileId(id))?.path) > Some(2);
                Ok((id, if is_likely { 4 * PASTED } else { PASTED }))
            };
            files.iter().map(score).collect()
        }
        What::Literals(literals) => {
            let ranks = first_ranks(literals.iter().map(|(file, _)| *file)).into_iter();
            Ok(ranks.map(|(id, rank)| (id, 3 * PASTED - rank as i64 * (PASTED / 64))).collect())
        }
        _ => Ok(FxHashMap::default()),
    }
}

/// A snapshot's tests, and its generated and vendored files.
struct Secondary(RoaringBitmap);

/// Orders some tied candidates of one snapshot, or at least the first `wanted` of them. Returns how
/// many are in their final places.
fn break_ties(snapshot: &Snapshot, tied: &mut [Candidate], wanted: usize) -> Result<usize> {
    if tied.len() == 1 {
        return Ok(1);
    }
    let is_few = tied.len() <= MAX_TO_WEIGH;
    if let Some(ranks) = if is_few { None } else { PathRanks::for_sorting(snapshot, tied.len())? } {
        let mut keyed = tied.iter().map(|it| (ranks.of(it.id), *it)).collect_vec();
        // Those that are left must stay too many to be weighed, or they would get another order.
        let count = if wanted + MAX_TO_WEIGH < keyed.len() { wanted } else { keyed.len() };
        keyed.select_nth_unstable_by_key(count - 1, |it| it.0);
        keyed[..count].sort_unstable_by_key(|it| it.0);
        tied.iter_mut().zip(keyed).for_each(|(place, (_, candidate))| *place = candidate);
        return Ok(count);
    }
    let mut keyed = Vec::with_capacity(tied.len());
    let paths = StoredPath::all(snapshot, tied.iter().map(|it| it.id))?;
    for (candidate, path) in tied.iter().zip(&paths) {
        let includers = if candidate.defines && is_few { path.includers(snapshot)? } else { None };
        keyed.push((Reverse(includers), path.bytes(), *candidate));
    }
    keyed.sort_by_key(|&(includers, path, _)| (includers, path));
    tied.iter_mut().zip(keyed).for_each(|(place, (.., candidate))| *place = candidate);
    Ok(tied.len())
}
