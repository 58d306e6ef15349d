//! Reads the boxes of a search form into one query.

mod code;
mod grammar;
mod literal;
mod terms;
mod values;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use self::literal::limits;
pub use self::values::language_named;
use crate::{Clause, Field, MAX_LENGTH, Node, Occur, PastedMessage, Query, QueryError};

/// The text of a search form. A query on the command line is its `full` box.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Boxes {
    /// The only box in which fields can be named.
    pub full: String,
    pub defs: String,
    pub refs: String,
    pub path: String,
    pub hist: String,
    #[serde(rename = "type")]
    pub file_type: String,
}

/// What `a b OR c` means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reading {
    /// `AND`, written or not, binds tighter than `OR`.
    #[default]
    Precedence,
    /// An operator changes only its two neighbours.
    OpenGrok,
}

impl From<&str> for Boxes {
    fn from(query: &str) -> Boxes {
        Boxes { full: query.to_owned(), ..Boxes::default() }
    }
}

impl Boxes {
    pub fn is_empty(&self) -> bool {
        self.filled().next().is_none()
    }

    /// The boxes that have text, in the order in which they are combined.
    pub fn filled(&self) -> impl Iterator<Item = (Field, &str)> {
        let boxes = [
            (Field::Defs, &self.defs),
            (Field::Full, &self.full),
            (Field::Hist, &self.hist),
            (Field::Path, &self.path),
            (Field::Refs, &self.refs),
            (Field::Type, &self.file_type),
        ];
        boxes.into_iter().map(|(field, text)| (field, trimmed(text))).filter(|it| !it.1.is_empty())
    }
}

fn trimmed(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

impl Query {
    pub fn parse(query: &str) -> Result<Query, QueryError> {
        Query::from_boxes(&query.into(), Reading::Precedence)
    }

    pub fn from_boxes(boxes: &Boxes, reading: Reading) -> Result<Query, QueryError> {
        if boxes.is_empty() {
            let fault = ParseError::value(
                0..0,
                "the query is empty",
                "Give a word, or `*:*` for every file.",
            );
            return Err(fault.in_query(""));
        }
        let mut query = Query::default();
        let mut roots = Vec::new();
        for (field, text) in boxes.filled() {
            let parsed =
                read_box(Input { text, field, reading }).map_err(|it| it.in_query(text))?;
            roots.extend(parsed.root);
            query.revision = parsed.revision.or(query.revision);
            query.hints.extend(parsed.hints);
            if field == Field::Full {
                query.other_reading = parsed.other_reading;
                query.message = parsed.message.filter(|_| boxes.filled().count() == 1);
            }
        }
        // The space that was typed after `size =` keeps `size ==` out.
        if let [Node::Text(text)] = &mut roots[..]
            && text.ends_with(['=', '<', '>', '&', '|', '+', '-'])
            && boxes.full.trim_start().starts_with(&format!("{text} "))
        {
            text.push(' ');
        }
        if roots.is_empty() && query.revision.is_some() {
            roots.push(Node::Everything);
        }
        query.root = match roots.len() {
            1 => roots.remove(0),
            _ => Node::group(roots.into_iter().flat_map(clauses_of_box).collect()),
        };
        query.is_bare_name = reading == Reading::Precedence
            && matches!(&query.root, Node::Term(Field::Full, crate::Term::Word(word))
                if word == trimmed(&boxes.full));
        if has_only_negations(&query.root) {
            query
                .hints
                .push("Negations alone match nothing. Add `*:*` to start from every file.".into());
        }
        query.hints.dedup();
        Ok(query)
    }

    /// Adds the clauses of another query to [`Query::filters`].
    pub fn narrow(&mut self, filter: &str) -> Result<(), QueryError> {
        let Query { root, revision, .. } = Query::parse(filter)?;
        self.revision = revision.or(self.revision.take());
        self.filters.extend(clauses_of_box(root));
        Ok(())
    }
}

/// A box's negations apply to the whole query, and its alternatives stay one required group.
fn clauses_of_box(root: Node) -> Vec<Clause> {
    let required = |node| Clause { occur: Occur::Required, node };
    match root {
        Node::Tokens(field, tokens) if field != Field::Full => tokens
            .into_iter()
            .map(|it| required(Node::Term(field, crate::Term::Word(it))))
            .collect(),
        Node::Group(clauses) if clauses.iter().any(|it| it.occur == Occur::Required) => clauses,
        Node::Group(clauses) => {
            let (optional, mut rest): (Vec<_>, Vec<_>) =
                clauses.into_iter().partition(|it| it.occur == Occur::Optional);
            if !optional.is_empty() {
                rest.insert(0, required(Node::group(optional)));
            }
            rest
        }
        other => vec![required(other)],
    }
}

fn has_only_negations(node: &Node) -> bool {
    let Node::Group(clauses) = node else { return false };
    let is_narrowing = |node: &Node| node.is_filter() || node.is_commit_filter();
    !clauses.is_empty() && clauses.iter().all(|it| it.occur == Occur::Forbidden)
        || clauses.iter().any(|it| !is_narrowing(&it.node) && has_only_negations(&it.node))
}

#[derive(Clone, Copy)]
struct Input<'a> {
    text: &'a str,
    /// The box's field.
    field: Field,
    reading: Reading,
}

#[derive(Default)]
struct Parsed {
    /// It is `None` if the box holds no token, as with `hist:the`.
    root: Option<Node>,
    revision: Option<String>,
    hints: Vec<String>,
    other_reading: Option<String>,
    message: Option<PastedMessage>,
}

fn read_box(input: Input<'_>) -> Result<Parsed, ParseError> {
    if input.text.len() > MAX_LENGTH {
        let at = input.text.floor_char_boundary(MAX_LENGTH);
        let problem = format!("the query is longer than {MAX_LENGTH} bytes");
        return Err(ParseError::value(at..at, problem, "Search for a part of it."));
    }
    literal::read(input)
}

struct ParseError {
    place: Range<usize>,
    problem: String,
    fix: String,
    /// Whether the text may be meant literally. A bad value of a field, or a limit, is final.
    is_syntax: bool,
}

impl ParseError {
    fn syntax(
        place: Range<usize>,
        problem: impl Into<String>,
        fix: impl Into<String>,
    ) -> ParseError {
        ParseError { place, problem: problem.into(), fix: fix.into(), is_syntax: true }
    }

    fn value(
        place: Range<usize>,
        problem: impl Into<String>,
        fix: impl Into<String>,
    ) -> ParseError {
        ParseError { is_syntax: false, ..ParseError::syntax(place, problem, fix) }
    }

    fn in_query(self, query: &str) -> QueryError {
        QueryError {
            query: query.to_owned(),
            place: self.place,
            problem: self.problem,
            fix: self.fix,
        }
    }
}
