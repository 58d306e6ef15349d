//! A query made ready to run: a tree of leaves, each with the case and the filters of its groups.

use symtrail_api::{Error, Result};
use symtrail_documents::keys::Usage;
use symtrail_documents::words::{self, TokenKind};
use symtrail_facts::text::Span;
use symtrail_facts::{FileId, Kind, Language, Role};
use symtrail_query::pasted::PastedPlace;
use symtrail_query::{Clause, Field, Filter, Node, Occur, Plan, Query, Region, Term, TokenMatcher};
use symtrail_snapshot::View;

use crate::grep::{Case, Grep, Pattern};
use crate::paths::PathTest;
use crate::token_search::{Phrase, Word};

pub struct Clauses {
    /// Of indexes into `leaves`.
    pub root: Tree<usize>,
    pub leaves: Vec<Leaf>,
    /// The filters from outside the query, which apply to the leaves that are under no negation.
    outer_filters: Vec<(Occur, Tree<MatchFilter>)>,
}

#[derive(Clone)]
pub enum Tree<T> {
    Leaf(T),
    /// With no required part, one optional part must hold.
    Group(Vec<(Occur, Tree<T>)>),
    /// The tokens of `a->b`, and the leaf that wants them side by side.
    Tokens(Box<Tree<T>>, T),
}

pub struct Leaf {
    pub what: What,
    /// A place must pass all of them.
    pub filters: Vec<(Occur, Tree<MatchFilter>)>,
    pub boost: f32,
    /// Whether it is under no negation.
    pub is_wanted: bool,
    /// Punctuation among words is required, but makes no line worth showing.
    pub is_shown: bool,
    /// For `--explain`.
    pub label: String,
}

pub enum What {
    Everything,
    /// In `full`, `defs` or `refs`.
    Word(Field, Word),
    Phrase(Field, Phrase),
    /// The whole name, and its last part.
    Qualified(Field, String, Word),
    Pattern(Box<Pattern>),
    Place(PastedPlace),
    /// The string literals that could have printed the query's text, best first.
    Literals(Vec<(FileId, Span)>),
    Path(PathTest),
    Within(String),
    /// As `lang:` tells languages.
    Language(Language),
    /// As `type:` does, by the names of files.
    Types(Vec<Language>),
    Project(TokenMatcher),
    History(Node),
}

#[derive(Clone)]
pub enum MatchFilter {
    In(Region),
    Scope(Word),
    Kind(Kind),
    Role(Role),
    /// A definition or a declaration.
    Declares,
}

impl Leaf {
    /// Whether its places are what the query looks for.
    pub fn is_wanted_place(&self) -> bool {
        self.is_wanted && self.what.has_places()
    }
}

impl What {
    /// Whether it matches at places in the text, and not a file as a whole.
    pub fn has_places(&self) -> bool {
        use What::*;
        matches!(self, Word(..) | Phrase(..) | Qualified(..) | Pattern(_) | Place(_) | Literals(_))
    }
}

/// The ways of using a word that a field sees.
pub fn usage(field: Field) -> Usage {
    match field {
        Field::Defs => Usage::DEFINITION,
        Field::Refs => Usage::NAME,
        _ => Usage::TOKEN,
    }
}

/// Whether a group holds, if `test` says that of each part.
pub fn group_holds<T>(parts: &[(Occur, T)], mut test: impl FnMut(&T) -> bool) -> bool {
    let with = |wanted| parts.iter().filter(move |it| it.0 == wanted).map(|it| &it.1);
    let is_met = match with(Occur::Required).next() {
        Some(_) => with(Occur::Required).all(&mut test),
        None => with(Occur::Optional).next().is_none() || with(Occur::Optional).any(&mut test),
    };
    is_met && !with(Occur::Forbidden).any(test)
}

impl<T> Tree<T> {
    pub fn any_leaf(&self, test: &impl Fn(&T) -> bool) -> bool {
        match self {
            Tree::Leaf(leaf) => test(leaf),
            Tree::Group(parts) => parts.iter().any(|(_, part)| part.any_leaf(test)),
            Tree::Tokens(all, _) => all.any_leaf(test),
        }
    }
}

/// What the groups around a node say of it.
#[derive(Clone)]
struct Setting {
    keeps_case: Option<bool>,
    filters: Vec<(Occur, Tree<MatchFilter>)>,
    commits: Vec<Clause>,
    boost: f32,
    is_wanted: bool,
}

impl Setting {
    fn folds(&self, field: Field) -> bool {
        self.keeps_case.map_or(field.folds(), |keeps| !keeps)
    }
}

impl Clauses {
    /// Returns a view without the projects that postings show to have no match.
    pub fn narrowed(&self, view: &View) -> View {
        view.narrowed(&self.required_plan(&self.root))
    }

    /// Returns a plan that every matching file satisfies, or one of its derived records does.
    fn required_plan(&self, tree: &Tree<usize>) -> Plan {
        let word =
            |word: &Word| word.matcher.word().map(|it| Plan::Word(words::fold(it).to_string()));
        // Two words may lie in a file and in its derived record, so only one is required. The
        // longest is likely to be the rarest.
        let rarest = |plans: &mut dyn Iterator<Item = Plan>| {
            plans.max_by_key(|plan| match plan {
                Plan::Word(word) => 1 + word.len(),
                other => usize::from(*other != Plan::EVERY_FILE),
            })
        };
        let plan = match tree {
            Tree::Tokens(all, _) => Some(self.required_plan(all)),
            Tree::Leaf(index) => match &self.leaves[*index].what {
                What::Word(_, only) => word(only),
                What::Phrase(_, phrase) => rarest(&mut phrase.words.iter().filter_map(word)),
                What::Pattern(pattern) => Some(pattern.plan.clone()),
                _ => None,
            },
            Tree::Group(parts) => {
                let with = |wanted| {
                    parts
                        .iter()
                        .filter(move |it| it.0 == wanted)
                        .map(|it| self.required_plan(&it.1))
                };
                let has_optional = with(Occur::Optional).next().is_some();
                rarest(&mut with(Occur::Required))
                    .or_else(|| has_optional.then(|| Plan::any(with(Occur::Optional))))
            }
        };
        plan.unwrap_or(Plan::EVERY_FILE)
    }

    pub fn new(query: &Query, view: &View) -> Result<Clauses> {
        let (filters, commits) = Default::default();
        let setting = Setting { keeps_case: None, filters, commits, boost: 1.0, is_wanted: true };
        let (on_places, on_files): (Vec<&Clause>, Vec<_>) =
            query.filters.iter().partition(|clause| clause.node.is_filter());
        let outer = on_places.iter().map(|it| Ok((it.occur, match_filter(&it.node, &setting)?)));
        let outer_filters = outer.collect::<Result<_>>()?;
        let mut clauses =
            Clauses { root: Tree::Group(Vec::new()), leaves: Vec::new(), outer_filters };

        let mut root = clauses.node(&query.root, &setting)?;
        if let [Leaf { what: What::Word(_, word), .. }] = &mut clauses.leaves[..] {
            word.finds_made = query.is_bare_name;
        }
        if let Some(message) = &query.message {
            let literals = crate::message::printing(view, &message.text)?;
            if !literals.is_empty() {
                let label = Node::Text(message.text.clone());
                let leaf = Tree::Leaf(clauses.leaf(What::Literals(literals), &label, &setting));
                let occur = if message.adds_files { Occur::Optional } else { Occur::Required };
                root = Tree::Group(vec![(occur, root), (Occur::Optional, leaf)]);
            }
        }
        let mut parts = vec![(Occur::Required, root)];
        // As within a query, filters with no place to narrow stand for all that passes them.
        if !on_places.is_empty() && !clauses.leaves.iter().any(Leaf::is_wanted_place) {
            let alone = on_places.into_iter().cloned().collect::<Vec<_>>();
            parts.push((Occur::Required, clauses.group(&alone, &setting)?));
        }
        for Clause { occur, node } in on_files {
            let is_wanted = *occur != Occur::Forbidden;
            parts.push((*occur, clauses.node(node, &Setting { is_wanted, ..setting.clone() })?));
        }
        clauses.root = if parts.len() == 1 { parts.remove(0).1 } else { Tree::Group(parts) };
        Ok(clauses)
    }

    fn leaf(&mut self, what: What, node: &Node, setting: &Setting) -> usize {
        let outer = self.outer_filters.iter().filter(|_| setting.is_wanted);
        let filters =
            outer.chain(&setting.filters).filter(|_| what.has_places()).cloned().collect();
        let Setting { boost, is_wanted, .. } = *setting;
        let label = node.to_string();
        self.leaves.push(Leaf { what, filters, boost, is_wanted, is_shown: true, label });
        self.leaves.len() - 1
    }

    fn node(&mut self, node: &Node, setting: &Setting) -> Result<Tree<usize>> {
        let what = match node {
            Node::Group(clauses) => return self.group(clauses, setting),
            Node::Filter(_) | Node::Commit(_) | Node::Case(_) => {
                let alone = Clause { occur: Occur::Required, node: node.clone() };
                return self.group(&[alone], setting);
            }
            Node::Boost(node, boost) => {
                let boost = (setting.boost * boost).min(1e6);
                return self.node(node, &Setting { boost, ..setting.clone() });
            }
            Node::Tokens(field, tokens) => return self.tokens(*field, tokens, setting),
            Node::Everything => What::Everything,
            Node::Language(language) => What::Language(*language),
            Node::Within(directory) => What::Within(directory.clone()),
            Node::Place(place) => What::Place(place.clone()),
            Node::Text(pattern) | Node::Regex(pattern) => {
                let is_exact = setting.keeps_case.unwrap_or(true);
                What::Pattern(Box::new(Pattern::new(&Grep {
                    patterns: vec![pattern.clone()],
                    fixed: matches!(node, Node::Text(_)),
                    case: if is_exact { Case::Sensitive } else { Case::Insensitive },
                    multiline: true,
                    ..Grep::default()
                })?))
            }
            Node::Term(Field::Hist, _) => {
                let term = Clause { occur: Occur::Required, node: node.clone() };
                What::History(Node::group([vec![term], setting.commits.clone()].concat()))
            }
            Node::Term(field, term) => term_test(*field, term, setting.folds(*field))?,
        };
        Ok(Tree::Leaf(self.leaf(what, node, setting)))
    }

    fn tokens(
        &mut self,
        field: Field,
        tokens: &[String],
        setting: &Setting,
    ) -> Result<Tree<usize>> {
        let is_mark =
            |token: &String| words::tokens(token).all(|it| it.1 == TokenKind::Punctuation);
        let mut parts = Vec::new();
        for token in itertools::Itertools::unique(tokens.iter()) {
            let part = self.node(&Node::Term(field, Term::Word(token.clone())), setting)?;
            if let Tree::Leaf(index) = part {
                self.leaves[index].is_shown = !is_mark(token) || tokens.iter().all(is_mark);
            }
            parts.push((Occur::Required, part));
        }
        if field != Field::Full || !setting.is_wanted {
            return Ok(Tree::Group(parts));
        }
        let phrase = Term::Phrase { tokens: tokens.to_vec(), slop: 0 };
        let what = term_test(field, &phrase, setting.folds(field))?;
        let together = self.leaf(what, &Node::Term(field, phrase), setting);
        Ok(Tree::Tokens(Box::new(Tree::Group(parts)), together))
    }

    fn group(&mut self, clauses: &[Clause], outer: &Setting) -> Result<Tree<usize>> {
        let mut setting = outer.clone();
        for clause in clauses {
            if let Node::Case(counts) = clause.node {
                setting.keeps_case = Some(counts);
            }
        }
        let is_choice = |it: &&Clause| it.occur == Occur::Optional;
        let (mut rest, mut narrows, first_commit) = (Vec::new(), false, setting.commits.len());
        for clause in clauses.iter().filter(|it| !matches!(it.node, Node::Case(_))) {
            if is_choice(&clause) {
                rest.push(clause);
            } else if clause.node.is_filter() {
                narrows |= clause.occur == Occur::Required;
                setting.filters.push((clause.occur, match_filter(&clause.node, &setting)?));
            } else if clause.node.is_commit_filter() {
                setting.commits.push(clause.clone());
            } else {
                rest.push(clause);
            }
        }
        let (first, mut parts) = (self.leaves.len(), Vec::new());
        for Clause { occur, node } in rest {
            let is_wanted = setting.is_wanted && *occur != Occur::Forbidden;
            let part = self.node(node, &Setting { is_wanted, ..setting.clone() })?;
            parts.push((*occur, part));
        }
        // Filters with nothing to narrow stand for all that passes them.
        let lacks = |test: fn(&What) -> bool| {
            let own = &self.leaves[first..];
            !own.iter().any(|it| test(&it.what) && it.is_wanted == setting.is_wanted)
        };
        let lacks_places = narrows && lacks(What::has_places);
        let lacks_history = lacks(|what| matches!(what, What::History(_)));
        let mut added = Vec::new();
        if lacks_places {
            let has = |test: fn(&MatchFilter) -> bool| {
                setting.filters.iter().any(|it| it.1.any_leaf(&test))
            };
            let field = if has(|it| matches!(it, MatchFilter::Role(_))) {
                Field::Refs
            } else if has(|it| matches!(it, MatchFilter::Kind(_))) {
                Field::Defs
            } else {
                Field::Full
            };
            added.push((
                Occur::Required,
                self.node(&Node::Term(field, Term::Wildcard("*".into())), &setting)?,
            ));
        }
        if lacks_history {
            let (required, forbidden): (Vec<_>, Vec<_>) =
                setting.commits[first_commit..].iter().partition(|it| it.occur == Occur::Required);
            let filters = match required.is_empty() {
                true => forbidden.iter().map(|it| (it.occur, it.node.clone())).collect(),
                false => vec![(Occur::Required, Node::group(setting.commits.clone()))],
            };
            for (occur, node) in filters {
                let leaf = self.leaf(What::History(node.clone()), &node, &setting);
                added.push((occur, Tree::Leaf(leaf)));
            }
        }
        if !added.is_empty() && parts.iter().any(|it| it.0 != Occur::Forbidden) {
            parts = vec![(Occur::Required, Tree::Group(parts))];
        }
        parts.extend(added);
        Ok(Tree::Group(parts))
    }
}

fn match_filter(node: &Node, setting: &Setting) -> Result<Tree<MatchFilter>> {
    Ok(match node {
        Node::Boost(node, _) => match_filter(node, setting)?,
        Node::Group(clauses) => {
            let parts = clauses.iter().map(|it| Ok((it.occur, match_filter(&it.node, setting)?)));
            Tree::Group(parts.collect::<Result<_>>()?)
        }
        Node::Filter(Filter::In(region)) => Tree::Leaf(MatchFilter::In(*region)),
        Node::Filter(Filter::Kind(kind)) => Tree::Leaf(MatchFilter::Kind(*kind)),
        Node::Filter(Filter::Role(role)) => Tree::Leaf(MatchFilter::Role(*role)),
        Node::Filter(Filter::Scope(term)) => {
            Tree::Leaf(MatchFilter::Scope(Word::new(term, setting.folds(Field::Defs))?))
        }
        _ => Tree::Group(Vec::new()),
    })
}

fn term_test(field: Field, term: &Term, folds: bool) -> Result<What> {
    let matcher = || TokenMatcher::new(term, true).map_err(Error::BadRequest);
    Ok(match (field, term) {
        (Field::Path, _) => What::Path(PathTest::new(term, folds)?),
        (Field::Project, _) => What::Project(matcher()?),
        (Field::Type, _) => {
            let matcher = matcher()?;
            let fits =
                |it: &Language| matcher.matches(it.type_name()) || matcher.matches(it.name());
            What::Types(Language::ALL.iter().copied().filter(fits).collect())
        }
        (_, Term::Phrase { tokens, slop }) => {
            What::Phrase(field, Phrase::new(tokens, *slop, folds)?)
        }
        // Dots are read as `::` is, and also as part of a name where a language has them there.
        (_, Term::Qualified(parts)) => {
            What::Qualified(field, parts.join("."), Word::new(term, false)?)
        }
        _ => What::Word(field, Word::new(term, folds)?),
    })
}
