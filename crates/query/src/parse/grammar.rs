//! Operators, groups and fields: the structure of Lucene's classic syntax.

use std::ops::Range;

use super::values::Key;
use super::{Input, ParseError, Parsed, Reading};
use crate::{Clause, Field, MAX_CLAUSES, MAX_NESTING, Node, Occur};

/// The parts of the text whose meaning was decided before parsing, in order.
pub(super) type FixedMeanings = Vec<(Range<usize>, Option<Node>)>;

pub(super) struct Parser<'a> {
    pub input: Input<'a>,
    pub at: usize,
    pub parsed: Parsed,
    settled: &'a [(Range<usize>, Option<Node>)],
    depth: usize,
    clauses: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Connective {
    Implicit,
    And,
    Or,
}

struct Item {
    connective: Connective,
    is_negated: bool,
    node: Option<Node>,
}

pub(super) fn parse(input: Input<'_>, settled: &FixedMeanings) -> Result<Parsed, ParseError> {
    let mut parser =
        Parser { input, at: 0, parsed: Parsed::default(), settled, depth: 0, clauses: 0 };
    parser.parsed.root = parser.group(Key::Tokens(input.field))?;
    match parser.peek() {
        None => Ok(parser.parsed),
        Some(_) => Err(parser.unexpected()),
    }
}

impl<'a> Parser<'a> {
    pub fn rest(&self) -> &'a str {
        &self.input.text[self.at..]
    }

    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_there = self.rest().starts_with(text);
        self.at += if is_there { text.len() } else { 0 };
        is_there
    }

    pub fn skip_space(&mut self) {
        self.at = self.input.text.len() - self.rest().trim_start().len();
    }

    pub fn unexpected(&self) -> ParseError {
        match self.peek() {
            Some(c) => ParseError::syntax(
                self.at..self.at + c.len_utf8(),
                format!("`{c}` cannot stand here"),
                format!(
                    "Write `\\{c}` for the character itself, or search for exact text with text:\"…\"."
                ),
            ),
            None => ParseError::syntax(
                self.at..self.at,
                "a term is missing",
                "Add one, or remove what comes before.",
            ),
        }
    }

    fn fixed_here(&self) -> Option<&'a (Range<usize>, Option<Node>)> {
        let index = self.settled.binary_search_by_key(&self.at, |(place, _)| place.start);
        index.ok().map(|index| &self.settled[index])
    }

    fn eat_operator(&mut self, spellings: &[&str]) -> bool {
        let word = &self.rest()[..self.term_length(false)];
        self.fixed_here().is_none() && spellings.contains(&word) && self.eat(word)
    }

    fn group(&mut self, key: Key) -> Result<Option<Node>, ParseError> {
        let mut items = Vec::new();
        loop {
            self.skip_space();
            let ends = matches!(self.peek(), None | Some(')')) && self.fixed_here().is_none();
            if ends && !items.is_empty() {
                return Ok(combine(items, self.input.reading));
            }
            let connective = match items.is_empty() {
                false if self.eat_operator(&["AND", "&&"]) => Connective::And,
                false if self.eat_operator(&["OR", "||"]) => Connective::Or,
                _ => Connective::Implicit,
            };
            self.skip_space();
            let start = self.at;
            let is_negated = self.sign();
            self.skip_space();
            let revision = self.parsed.revision.clone();
            let node = self.clause(key)?;
            if is_negated && revision != self.parsed.revision {
                let fix = "Name the revision to search, as in `rev:v1.0`.";
                return Err(ParseError::value(start..self.at, "`rev:` cannot be negated", fix));
            }
            items.push(Item { connective, is_negated, node });
        }
    }

    /// Reads `+`, `-`, `!` or `NOT`, and says whether it negates. Before a space, a sign is a term.
    fn sign(&mut self) -> bool {
        if self.fixed_here().is_some() || self.at_bare_sign() {
            return false;
        }
        !self.eat("+") && (self.eat("-") || self.eat("!") || self.eat_operator(&["NOT"]))
    }

    pub fn at_bare_sign(&self) -> bool {
        self.rest()
            .strip_prefix(['+', '-', '!'])
            .is_some_and(|it| it.starts_with(char::is_whitespace))
    }

    fn clause(&mut self, mut key: Key) -> Result<Option<Node>, ParseError> {
        self.clauses += 1;
        if self.clauses > MAX_CLAUSES {
            let problem = format!("the query has more than {MAX_CLAUSES} clauses");
            return Err(ParseError::value(
                self.at..self.at,
                problem,
                "Split it, or use a wildcard or `regex:`.",
            ));
        }
        if self.fixed_here().is_none() && self.input.field == Field::Full && key.allows_fields() {
            if self.eat("*:*") {
                return Ok(Some(Node::Everything));
            } else if let Some((named, length)) = Key::at_start_of(self.rest()) {
                key = named;
                self.at += length;
                self.skip_space();
            } else if let Some(text) = self.unknown_field() {
                return Ok(Some(text));
            }
        }
        if let Some((place, node)) = self.fixed_here() {
            self.at = place.end;
            return Ok(node.clone());
        }
        let node =
            if self.peek() == Some('(') { self.parenthesised(key)? } else { self.value(key)? };
        let boost = self.boost()?;
        Ok(node.map(|node| match boost {
            Some(boost) => Node::Boost(Box::new(node), boost),
            None => node,
        }))
    }

    fn parenthesised(&mut self, key: Key) -> Result<Option<Node>, ParseError> {
        let open = self.at..self.at + 1;
        if self.depth == MAX_NESTING {
            let problem = format!("groups nest more than {MAX_NESTING} deep");
            return Err(ParseError::value(open, problem, "Remove some parentheses."));
        }
        self.at += 1;
        self.depth += 1;
        let node = self.group(key)?;
        self.depth -= 1;
        if self.eat(")") {
            Ok(node)
        } else {
            Err(ParseError::syntax(
                open,
                "this `(` is not closed",
                "Add a `)`, or write `\\(` for the character itself.",
            ))
        }
    }

    pub fn boost(&mut self) -> Result<Option<f32>, ParseError> {
        let start = self.at;
        if !self.rest().trim_start().starts_with('^') {
            return Ok(None);
        }
        self.skip_space();
        self.at += 1;
        let boost = self.number().filter(|boost| boost.is_finite());
        let fix = "Write a boost as `word^2`, or `\\^` for the character itself.";
        boost.map(Some).ok_or_else(|| ParseError::syntax(start..self.at, "`^` needs a number", fix))
    }

    pub fn number(&mut self) -> Option<f32> {
        let rest = self.rest();
        let length = rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len());
        self.at += length;
        rest[..length].parse().ok()
    }
}

fn combine(items: Vec<Item>, reading: Reading) -> Option<Node> {
    // `case:` is about the whole group, whichever side of an `OR` it is written on.
    let mut case = None;
    let items = items.into_iter().map(|item| match item.node {
        Some(Node::Case(counts)) => {
            case = Some(Node::Case(counts != item.is_negated));
            Item { node: None, ..item }
        }
        _ => item,
    });
    let mut clauses = match reading {
        Reading::Precedence => with_precedence(items),
        Reading::OpenGrok => by_neighbours(items),
    };
    if let Some(case) = case {
        if clauses.iter().any(|it| it.occur == Occur::Optional) {
            clauses = vec![Clause { occur: Occur::Required, node: Node::group(clauses) }];
        }
        clauses.push(Clause { occur: Occur::Required, node: case });
    }
    (!clauses.is_empty()).then(|| Node::group(clauses))
}

fn with_precedence(items: impl Iterator<Item = Item>) -> Vec<Clause> {
    let mut alternatives: Vec<Vec<Clause>> = Vec::new();
    let mut current = Vec::new();
    for Item { connective, is_negated, node } in items {
        if connective == Connective::Or && !current.is_empty() {
            alternatives.push(std::mem::take(&mut current));
        }
        let occur = if is_negated { Occur::Forbidden } else { Occur::Required };
        current.extend(node.map(|node| Clause { occur, node }));
    }
    if alternatives.is_empty() {
        return current;
    }
    alternatives.push(current);
    let optional = |clauses: Vec<Clause>| {
        // As in Lucene, a negation takes files away and never adds any: `a OR NOT b` is `a -b`.
        if clauses.iter().all(|it| it.occur == Occur::Forbidden) {
            clauses
        } else {
            vec![Clause { occur: Occur::Optional, node: Node::group(clauses) }]
        }
    };
    alternatives.into_iter().flat_map(optional).collect()
}

fn by_neighbours(items: impl Iterator<Item = Item>) -> Vec<Clause> {
    let mut clauses: Vec<Clause> = Vec::new();
    for Item { connective, is_negated, node } in items {
        let occur = if connective == Connective::Or { Occur::Optional } else { Occur::Required };
        if let Some(previous) = clauses.last_mut()
            && previous.occur != Occur::Forbidden
            && connective != Connective::Implicit
        {
            previous.occur = occur;
        }
        let occur = if is_negated { Occur::Forbidden } else { occur };
        clauses.extend(node.map(|node| Clause { occur, node }));
    }
    clauses
}
