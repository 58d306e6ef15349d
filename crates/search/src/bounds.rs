//! Works out from postings alone which files of a snapshot surely match a query, and which may.

use itertools::Itertools;
use roaring::RoaringBitmap;
use symtrail_api::{Error, Result};
use symtrail_documents::keys::{self, Usage};
use symtrail_facts::Program;
use symtrail_navigate::{Selection, select};
use symtrail_query::{Field, Occur, Plan, Region};
use symtrail_snapshot::{Snapshot, View};

use crate::clauses::{Clauses, Leaf, MatchFilter, Tree, What, usage};
use crate::file_filters::{files_in_language, files_within};
use crate::history;
use crate::token_search::Word;
use crate::words::{MAX_EXPANSION, Postings};

/// The most files that are read for a term that fits too many words to be looked up.
const MAX_UNINDEXED_FILES: u64 = 10_000;

/// Every file in `sure` matches, and every file that matches is in `possible`.
#[derive(Clone, Default)]
pub struct Bounds {
    pub sure: RoaringBitmap,
    pub possible: RoaringBitmap,
}

#[derive(Default)]
pub struct LeafBounds<'a> {
    pub bounds: Bounds,
    pub postings: Postings,
    /// The symbols that it selects, if the leaf is a qualified name.
    pub selection: Option<Selection<'a>>,
    is_too_wide: bool,
}

/// A query's bounds in one snapshot, and those of each of its leaves.
pub struct QueryBounds<'a> {
    pub snapshot: &'a Snapshot,
    pub clauses: &'a Clauses,
    pub leaves: Vec<LeafBounds<'a>>,
    pub bounds: Bounds,
    /// Whether the deadline passed before all postings were read, which leaves the bounds wide.
    pub is_late: bool,
    /// The files that an earlier revision of the project answers for.
    pub repeated: RoaringBitmap,
}

impl Bounds {
    fn exactly(files: RoaringBitmap) -> Bounds {
        Bounds { sure: files.clone(), possible: files }
    }

    fn at_most(possible: RoaringBitmap) -> Bounds {
        Bounds { sure: RoaringBitmap::new(), possible }
    }
}

impl<'a> QueryBounds<'a> {
    /// One for each snapshot. It refuses a query that would read too much.
    pub fn all(view: &'a View, clauses: &'a Clauses) -> Result<Vec<QueryBounds<'a>>> {
        let mut selections = qualified_selections(view, clauses)?;
        let all =
            view.snapshots().iter().map(|it| QueryBounds::new(view, it, clauses, &mut selections));
        let mut all: Vec<QueryBounds> = all.try_collect()?;
        for revisions in all.chunk_by_mut(|a, b| a.snapshot.project == b.snapshot.project) {
            let mut seen = RoaringBitmap::new();
            for query_bounds in revisions {
                query_bounds.repeated = &query_bounds.bounds.possible & &seen;
                query_bounds.bounds.possible -= &seen;
                query_bounds.bounds.sure -= &seen;
                seen |= &query_bounds.bounds.possible;
            }
        }
        for query_bounds in &all {
            let Bounds { sure, possible } = &query_bounds.bounds;
            if let Some(index) = query_bounds.leaves.iter().position(|it| it.is_too_wide)
                && possible.difference_len(sure) > MAX_UNINDEXED_FILES
            {
                return Err(Error::BadRequest(format!(
                    "{} fits more than {MAX_EXPANSION} words; give more of the word, or narrow the query to {MAX_UNINDEXED_FILES} files, as with `path:`",
                    clauses.leaves[index].label
                )));
            }
        }
        Ok(all)
    }

    /// For a question about one file, which may read it whatever the query is.
    pub fn of_one(
        view: &'a View,
        snapshot: &'a Snapshot,
        clauses: &'a Clauses,
    ) -> Result<QueryBounds<'a>> {
        QueryBounds::new(view, snapshot, clauses, &mut qualified_selections(view, clauses)?)
    }

    fn new(
        view: &'a View,
        snapshot: &'a Snapshot,
        clauses: &'a Clauses,
        selections: &mut [Vec<Selection<'a>>],
    ) -> Result<QueryBounds<'a>> {
        let (leaves, bounds, repeated) = Default::default();
        let mut query_bounds =
            QueryBounds { snapshot, clauses, leaves, bounds, is_late: false, repeated };
        for (leaf, selections) in clauses.leaves.iter().zip(selections) {
            // With nothing known, every file is left to be read, which the deadline then reports.
            let is_late = view.budget.is_spent() && matches!(leaf.what, What::Word(..));
            let own = selections.iter().position(|it| std::ptr::eq(it.snapshot, snapshot));
            query_bounds.is_late |= is_late;
            query_bounds.leaves.push(match is_late {
                true => LeafBounds {
                    bounds: Bounds::at_most(snapshot.files().clone()),
                    ..Default::default()
                },
                false => query_bounds.leaf(view, leaf, own.map(|at| selections.swap_remove(at)))?,
            });
        }
        query_bounds.bounds =
            query_bounds.of(&clauses.root, &|index| query_bounds.leaves[index].bounds.clone());
        Ok(query_bounds)
    }

    /// The files that may still match once some filters apply to all that the query looks for.
    pub fn possible_with(&self, filters: &[MatchFilter]) -> Result<RoaringBitmap> {
        let declares = filters.iter().any(|filter| matches!(filter, MatchFilter::Declares));
        let mut narrowed = Vec::new();
        for (leaf, known) in self.clauses.leaves.iter().zip(&self.leaves) {
            let mut bounds = known.bounds.clone();
            for filter in filters.iter().filter(|_| leaf.is_wanted_place()) {
                if let Some(passing) =
                    self.passing(&Tree::Leaf(filter.clone()), leaf, known, declares)?
                {
                    bounds.possible &= passing;
                }
            }
            narrowed.push(bounds);
        }
        let bounds = self.of(&self.clauses.root, &|index| narrowed[index].clone());
        Ok(bounds.possible & &self.bounds.possible)
    }

    /// The files that may match through a branch of an `OR` that has no places, such as a `path:`.
    pub fn possible_without_places(&self) -> RoaringBitmap {
        let leaf = |index: usize| match self.clauses.leaves[index].is_wanted_place() {
            true => Bounds::default(),
            false => self.leaves[index].bounds.clone(),
        };
        self.of(&self.clauses.root, &leaf).possible & &self.bounds.possible
    }

    fn of(&self, tree: &Tree<usize>, leaf: &dyn Fn(usize) -> Bounds) -> Bounds {
        let parts = match tree {
            Tree::Leaf(index) => return leaf(*index),
            Tree::Tokens(all, _) => return self.of(all, leaf),
            Tree::Group(parts) => parts,
        };
        let with =
            |wanted| parts.iter().filter(move |it| it.0 == wanted).map(|it| self.of(&it.1, leaf));
        let both = |a: Bounds, b: Bounds| Bounds {
            sure: a.sure & b.sure,
            possible: a.possible & b.possible,
        };
        let either = |a: Bounds, b: Bounds| Bounds {
            sure: a.sure | b.sure,
            possible: a.possible | b.possible,
        };
        let wanted =
            with(Occur::Required).reduce(both).or_else(|| with(Occur::Optional).reduce(either));
        with(Occur::Forbidden).fold(wanted.unwrap_or_default(), |a, b| Bounds {
            sure: a.sure - b.possible,
            possible: a.possible - b.sure,
        })
    }

    fn leaf(
        &self,
        view: &'a View,
        leaf: &Leaf,
        selection: Option<Selection<'a>>,
    ) -> Result<LeafBounds<'a>> {
        let (snapshot, mut found) = (self.snapshot, LeafBounds::default());
        let files = snapshot.files();
        found.bounds = match &leaf.what {
            What::Everything => Bounds::exactly(files.clone()),
            What::Project(name) if name.matches(&snapshot.project) => {
                Bounds::exactly(files.clone())
            }
            What::Project(_) => Bounds::default(),
            What::Path(test) => Bounds::exactly(test.files(snapshot)?),
            What::History(node) => Bounds::exactly(history::files(snapshot, node)?),
            What::Within(directory) => Bounds::exactly(files_within(view, snapshot, directory)?),
            What::Language(language) => Bounds::exactly(files_in_language(snapshot, *language)?),
            What::Literals(literals) => Bounds::exactly(
                literals.iter().map(|(file, _)| file.0).collect::<RoaringBitmap>() & files,
            ),
            What::Types(languages) => {
                let mut each = languages.iter().map(|it| snapshot.having(&keys::language(*it)));
                Bounds::exactly(each.fold_ok(RoaringBitmap::new(), |all, it| all | it)? & files)
            }
            What::Pattern(pattern) => Bounds::at_most(snapshot.satisfying(&pattern.plan, files)?),
            What::Place(place) => {
                let namesakes = snapshot.files_named(place.base_name());
                let fit = |id: &&_| place.fit(&snapshot.file(**id).path);
                Bounds::at_most(
                    namesakes.iter().max_set_by_key(fit).into_iter().map(|id| id.0).collect(),
                )
            }
            What::Word(field, word) => found.look_up(snapshot, word, usage(*field))?,
            What::Qualified(field, name, last) => {
                let whole = selection.as_ref().filter(|it| it.is_plain());
                let whole =
                    whole.map(|_| Word::new(&symtrail_query::Term::Word(name.clone()), false));
                let word = whole.transpose()?;
                let mut possible =
                    found.look_up(snapshot, word.as_ref().unwrap_or(last), usage(*field))?.possible;
                let candidates = selection.as_ref().map(Selection::candidates).transpose()?;
                let declaring: RoaringBitmap =
                    candidates.into_iter().flatten().map(|it| it.file.id.0).collect();
                if word.is_none() && (*field == Field::Defs || declaring.is_empty()) {
                    possible &= &declaring;
                }
                // What other files declare under the last part is something else.
                found.postings.files.retain(|it| declaring.contains(it.0));
                found.selection = selection;
                Bounds::at_most(possible)
            }
            What::Phrase(field, phrase) => {
                let words = phrase.words.iter().map(|word| &word.needle);
                let mut plans = Vec::new();
                if *field == Field::Full && phrase.slop == 0 {
                    plans.push(Plan::of_text(&words.clone().join("")));
                }
                let selective =
                    words.filter(|word| word.len() > 1 || plans.is_empty()).collect_vec();
                plans.extend(selective.into_iter().map(|word| Plan::Word(word.clone())));
                Bounds::at_most(snapshot.satisfying(&Plan::all(plans), files)?)
            }
        };
        if !leaf.filters.is_empty() {
            found.bounds.sure.clear();
            for (_, filter) in leaf.filters.iter().filter(|it| it.0 == Occur::Required) {
                if let Some(passing) = self.passing(filter, leaf, &found, false)? {
                    found.bounds.possible &= passing;
                }
            }
        }
        Ok(found)
    }

    /// The files in which a place may pass a filter, if postings tell. They tell the kind only of a
    /// place that `declares` its name.
    fn passing(
        &self,
        filter: &Tree<MatchFilter>,
        leaf: &Leaf,
        found: &LeafBounds,
        declares: bool,
    ) -> Result<Option<RoaringBitmap>> {
        let Tree::Leaf(filter) = filter else { return Ok(None) };
        let is_posted = matches!(leaf.what, What::Word(..)) && !found.is_too_wide;
        let using = |test: &dyn Fn(Usage) -> bool| {
            let Postings { files, made_in, unposted, .. } = &found.postings;
            let files = files.iter().filter(|it| test(it.2)).map(|it| it.0);
            is_posted.then(|| files.collect::<RoaringBitmap>() | made_in | unposted)
        };
        let is_name = matches!(leaf.what, What::Word(Field::Defs | Field::Refs, _));
        Ok(match filter {
            MatchFilter::In(_) if is_name => None,
            MatchFilter::In(Region::Code) => using(&|it| it.contains(Usage::CODE)),
            MatchFilter::In(Region::Comment) => using(&|it| it.contains(Usage::COMMENT)),
            MatchFilter::In(Region::String) => using(&|it| it.contains(Usage::STRING)),
            MatchFilter::Role(role) => using(&|it| it.contains(Usage::role(*role))),
            MatchFilter::Declares => {
                using(&|it| it.intersects(Usage::DEFINITION | Usage::DECLARATION))
            }
            MatchFilter::Kind(kind)
                if matches!(leaf.what, What::Word(Field::Defs, _)) || declares =>
            {
                using(&|it| it.may_declare(*kind))
            }
            MatchFilter::Kind(_) => using(&|it| it.intersects(Usage::NAME)),
            MatchFilter::Scope(name) => {
                Some(LeafBounds::default().look_up(self.snapshot, name, Usage::NAME)?.possible)
            }
        })
    }
}

/// For each leaf that is a qualified name, what it selects in each snapshot.
fn qualified_selections<'a>(view: &'a View, clauses: &Clauses) -> Result<Vec<Vec<Selection<'a>>>> {
    let selections = clauses.leaves.iter().map(|leaf| match &leaf.what {
        What::Qualified(_, name, _) => select(view, name),
        _ => Ok(Vec::new()),
    });
    selections.collect()
}

impl LeafBounds<'_> {
    fn look_up(&mut self, snapshot: &Snapshot, word: &Word, ways: Usage) -> Result<Bounds> {
        let Some(postings) = word.postings(snapshot, ways)? else {
            self.is_too_wide = true;
            return Ok(Bounds::at_most(snapshot.files().clone()));
        };
        let ids = postings.files.iter().map(|it| it.0).dedup();
        let sure = RoaringBitmap::from_sorted_iter(ids).unwrap_or_default();
        let possible = &sure | &postings.unposted;
        self.postings = postings;
        Ok(Bounds { sure, possible })
    }
}
