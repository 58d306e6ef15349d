//! What postings alone say of a query in one snapshot.

use itertools::Itertools;
use roaring::RoaringBitmap;
use symtrail_api::{Error, Result};
use symtrail_documents::keys::{self, Usage};
use symtrail_facts::Program;
use symtrail_navigate::{Selection, select};
use symtrail_query::{Field, Occur, Plan, Region};
use symtrail_snapshot::{Snapshot, View};

use crate::clauses::{Clauses, Leaf, Narrowing, Tree, What, usage};
use crate::finder::Word;
use crate::history;
use crate::words::{MAX_EXPANSION, Postings};

/// The most files that are read for a term that fits too many words to be looked up.
const MAX_UNINDEXED_FILES: u64 = 10_000;

/// The files that match lie between the two.
#[derive(Clone, Default)]
pub struct Bounds {
    pub sure: RoaringBitmap,
    pub possible: RoaringBitmap,
}

#[derive(Default)]
pub struct LeafBounds<'a> {
    pub bounds: Bounds,
    pub postings: Postings,
    /// Of a qualified name.
    pub selection: Option<Selection<'a>>,
    is_too_wide: bool,
}

/// A query's bounds in one snapshot, and those of each of its leaves.
pub struct Survey<'a> {
    pub snapshot: &'a Snapshot,
    pub clauses: &'a Clauses,
    pub leaves: Vec<LeafBounds<'a>>,
    pub bounds: Bounds,
}

impl Bounds {
    fn exactly(files: RoaringBitmap) -> Bounds {
        Bounds { sure: files.clone(), possible: files }
    }

    fn at_most(possible: RoaringBitmap) -> Bounds {
        Bounds { sure: RoaringBitmap::new(), possible }
    }
}

impl<'a> Survey<'a> {
    /// One for each snapshot. It refuses a query that would read too much.
    pub fn all(view: &'a View, clauses: &'a Clauses) -> Result<Vec<Survey<'a>>> {
        let all = view.snapshots().iter().map(|snapshot| Survey::new(view, snapshot, clauses));
        let all: Vec<Survey> = all.try_collect()?;
        for survey in &all {
            let Bounds { sure, possible } = &survey.bounds;
            if let Some(index) = survey.leaves.iter().position(|it| it.is_too_wide)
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

    pub fn new(view: &'a View, snapshot: &'a Snapshot, clauses: &'a Clauses) -> Result<Survey<'a>> {
        let mut survey =
            Survey { snapshot, clauses, leaves: Vec::new(), bounds: Bounds::default() };
        for leaf in &clauses.leaves {
            // With nothing known, every file is left to be read, which the deadline then reports.
            let is_late = view.budget.is_spent() && matches!(leaf.what, What::Word(..));
            survey.leaves.push(match is_late {
                true => LeafBounds {
                    bounds: Bounds::at_most(snapshot.files().clone()),
                    ..Default::default()
                },
                false => survey.leaf(view, leaf)?,
            });
        }
        survey.bounds = survey.of(&clauses.root);
        Ok(survey)
    }

    fn of(&self, tree: &Tree<usize>) -> Bounds {
        let parts = match tree {
            Tree::Leaf(index) => return self.leaves[*index].bounds.clone(),
            Tree::Tokens(all, _) => return self.of(all),
            Tree::Group(parts) => parts,
        };
        let with = |wanted| parts.iter().filter(move |it| it.0 == wanted).map(|it| self.of(&it.1));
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

    fn leaf(&self, view: &'a View, leaf: &Leaf) -> Result<LeafBounds<'a>> {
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
            What::Languages(languages) => {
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
                let mut selections = select(view, name)?.into_iter();
                let selection = selections.find(|it| it.snapshot.project == snapshot.project);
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
                let telling = words.filter(|word| word.len() > 1 || plans.is_empty()).collect_vec();
                plans.extend(telling.into_iter().map(|word| Plan::Word(word.clone())));
                Bounds::at_most(snapshot.satisfying(&Plan::all(plans), files)?)
            }
        };
        if !leaf.filters.is_empty() {
            found.bounds.sure.clear();
            for (_, filter) in leaf.filters.iter().filter(|it| it.0 == Occur::Required) {
                if let Some(passing) = self.passing(filter, leaf, &found)? {
                    found.bounds.possible &= passing;
                }
            }
        }
        Ok(found)
    }

    /// The files in which a place may pass a filter, if postings tell.
    fn passing(
        &self,
        filter: &Tree<Narrowing>,
        leaf: &Leaf,
        found: &LeafBounds,
    ) -> Result<Option<RoaringBitmap>> {
        let Tree::Leaf(filter) = filter else { return Ok(None) };
        let is_posted = matches!(leaf.what, What::Word(..)) && !found.is_too_wide;
        let using = |test: &dyn Fn(Usage) -> bool| {
            let Postings { files, made_in, unposted } = &found.postings;
            let files = files.iter().filter(|it| test(it.2)).map(|it| it.0);
            is_posted.then(|| files.collect::<RoaringBitmap>() | made_in | unposted)
        };
        let is_name = matches!(leaf.what, What::Word(Field::Defs | Field::Refs, _));
        Ok(match filter {
            Narrowing::In(_) if is_name => None,
            Narrowing::In(Region::Code) => using(&|it| it.contains(Usage::CODE)),
            Narrowing::In(Region::Comment) => using(&|it| it.contains(Usage::COMMENT)),
            Narrowing::In(Region::String) => using(&|it| it.contains(Usage::STRING)),
            Narrowing::Role(role) => using(&|it| it.contains(Usage::role(*role))),
            Narrowing::Kind(kind) if matches!(leaf.what, What::Word(Field::Defs, _)) => {
                using(&|it| it.may_declare(*kind))
            }
            Narrowing::Kind(_) => using(&|it| it.intersects(Usage::NAME)),
            Narrowing::Scope(name) => {
                Some(LeafBounds::default().look_up(self.snapshot, name, Usage::NAME)?.possible)
            }
        })
    }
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
