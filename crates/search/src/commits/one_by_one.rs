//! Tests one commit at a time against a query, for logs that come from a repository.

use itertools::Itertools;
use symtrail_api::{CommitRecord, Error, Result};
use symtrail_documents::words::{fold, tokens};
use symtrail_query::{CommitFilter, Field, Node, Query, Term, TokenMatcher};

use super::matching::{MIN_ID_LENGTH, has_phrase, unsupported};
use crate::clauses::{Tree, group_holds};

type Test = Box<dyn Fn(&CommitRecord) -> bool>;

/// It agrees with what `search-commits` finds in the index.
pub struct CommitTest {
    root: Tree<Test>,
    names_revision: bool,
}

impl CommitTest {
    pub fn new(query: &str) -> Result<CommitTest> {
        let query = Query::parse(query).map_err(|error| Error::BadRequest(error.to_string()))?;
        Ok(CommitTest { root: compiled(query.root)?, names_revision: query.revision.is_some() })
    }

    /// Whether the query has a `rev:`, which the test leaves to its caller.
    pub fn names_revision(&self) -> bool {
        self.names_revision
    }

    pub fn fits(&self, commit: &CommitRecord) -> bool {
        holds(&self.root, commit)
    }
}

fn holds(tree: &Tree<Test>, commit: &CommitRecord) -> bool {
    match tree {
        Tree::Leaf(test) | Tree::Tokens(_, test) => test(commit),
        Tree::Group(parts) => group_holds(parts, |part| holds(part, commit)),
    }
}

fn texts(commit: &CommitRecord) -> impl Iterator<Item = &str> {
    [&*commit.message, &commit.author, &commit.email].into_iter()
}

fn has_id(commit: &CommitRecord, written: &str) -> bool {
    commit.commit == written
        || written.len() >= MIN_ID_LENGTH && commit.commit.starts_with(&*fold(written))
}

fn compiled(node: Node) -> Result<Tree<Test>> {
    let test: Test = match node {
        Node::Everything | Node::Case(_) => Box::new(|_| true),
        Node::Boost(node, _) => return compiled(*node),
        Node::Group(clauses) => {
            let parts = clauses.into_iter().map(|it| Ok((it.occur, compiled(it.node)?)));
            return parts.collect::<Result<_>>().map(Tree::Group);
        }
        Node::Term(Field::Hist | Field::Full, Term::Word(word)) => {
            let words = tokens(&word).map(|(span, _)| span.of(&word).to_owned()).collect_vec();
            Box::new(move |it| {
                has_id(it, &word) || texts(it).any(|text| has_phrase(text, &words, 0))
            })
        }
        Node::Term(Field::Hist | Field::Full, Term::Phrase { tokens, slop }) => {
            Box::new(move |it| texts(it).any(|text| has_phrase(text, &tokens, slop)))
        }
        Node::Term(Field::Hist | Field::Full, term) => {
            let matcher = TokenMatcher::new(&term, true).map_err(Error::BadRequest)?;
            Box::new(move |it| {
                texts(it).any(|text| tokens(text).any(|(span, _)| matcher.matches(span.of(text))))
            })
        }
        Node::Tokens(Field::Hist | Field::Full, words) => Box::new(move |it| {
            let has = |word| texts(it).any(|text| has_phrase(text, std::slice::from_ref(word), 0));
            has_id(it, &words.concat()) || words.iter().all(has)
        }),
        Node::Text(text) => Box::new(move |it| it.message.contains(&text)),
        Node::Commit(CommitFilter::Author(part)) => Box::new(move |it| {
            fold(&format!("{} <{}>", it.author, it.email)).contains(&*fold(&part))
        }),
        Node::Commit(CommitFilter::Before(end)) => Box::new(move |it| it.date < end),
        Node::Commit(CommitFilter::After(start)) => Box::new(move |it| it.date >= start),
        _ => return Err(unsupported()),
    };
    Ok(Tree::Leaf(test))
}
