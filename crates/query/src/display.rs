//! Prints a query as OpenGrok's pages do: `+` required, `-` forbidden, no sign optional.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use crate::{CommitFilter, Field, Filter, Node, Occur, Query, Term};

/// Text as one term, whatever punctuation it has.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if c.is_whitespace() || r#"+-&|!(){}[]^"~*?:\/"#.contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// Text in quotes, as `text:` reads it.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""))
}

impl Display for Query {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let keeps_case = matches!(&self.root, Node::Group(clauses)
            if clauses.iter().any(|clause| clause.node == Node::Case(true)));
        NodeDisplay { node: &self.root, keeps_case }.fmt(f)?;
        if !self.filters.is_empty() {
            write!(f, " {}", Node::Group(self.filters.clone()))?;
        }
        self.revision.iter().try_for_each(|revision| write!(f, " rev:{revision}"))
    }
}

impl Display for Node {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        NodeDisplay { node: self, keeps_case: false }.fmt(f)
    }
}

struct NodeDisplay<'a> {
    node: &'a Node,
    keeps_case: bool,
}

impl NodeDisplay<'_> {
    fn term(&self, field: Field, term: &Term) -> String {
        let text = term.to_string();
        let folds = field.folds() && field != Field::Project && !self.keeps_case;
        match term {
            _ if !folds => format!("{}:{text}", field.name()),
            Term::Range { .. } => {
                format!("{}:{}", field.name(), text.to_lowercase().replacen(" to ", " TO ", 1))
            }
            _ => format!("{}:{}", field.name(), text.to_lowercase()),
        }
    }
}

impl Display for NodeDisplay<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.node {
            Node::Everything => f.write_str("*:*"),
            Node::Group(clauses) => {
                let case = clauses.iter().rev().find_map(|clause| match clause.node {
                    Node::Case(counts) => Some(counts),
                    _ => None,
                });
                let keeps_case = case.unwrap_or(self.keeps_case);
                let shown = clauses.iter().format_with(" ", |clause, show| {
                    let sign = match clause.occur {
                        Occur::Required => "+",
                        Occur::Optional => "",
                        Occur::Forbidden => "-",
                    };
                    let inner = NodeDisplay { node: &clause.node, keeps_case };
                    match clause.node {
                        Node::Group(_) | Node::Tokens(..) => show(&format_args!("{sign}({inner})")),
                        _ => show(&format_args!("{sign}{inner}")),
                    }
                });
                write!(f, "{shown}")
            }
            Node::Boost(node, boost) => write!(f, "({})^{boost:?}", NodeDisplay { node, ..*self }),
            Node::Term(field, term) => f.write_str(&self.term(*field, term)),
            Node::Tokens(field, tokens) => {
                let terms = tokens.iter().map(|it| self.term(*field, &Term::Word(it.clone())));
                write!(f, "+{}", terms.format(" +"))
            }
            Node::Text(text) => write!(f, "text:{}", quote(text)),
            Node::Regex(pattern) => write!(f, "regex:/{}/", pattern.replace('/', r"\/")),
            Node::Language(language) => write!(f, "lang:{}", language.name()),
            Node::Within(directory) => write!(f, "within:{}", quote(directory)),
            Node::Place(place) => write!(f, "{}:{}", place.path, place.line),
            Node::Filter(Filter::In(region)) => write!(f, "in:{}", region.name()),
            Node::Filter(Filter::Scope(term)) => write!(f, "scope:{term}"),
            Node::Filter(Filter::Kind(kind)) => write!(f, "kind:{kind}"),
            Node::Filter(Filter::Role(role)) => write!(f, "role:{role}"),
            Node::Commit(CommitFilter::Author(author)) => write!(f, "author:{}", quote(author)),
            Node::Commit(CommitFilter::Before(time)) => write!(f, "before:{time}"),
            Node::Commit(CommitFilter::After(time)) => write!(f, "after:{time}"),
            Node::Case(counts) => f.write_str(if *counts { "case:yes" } else { "case:no" }),
        }
    }
}

impl Display for Term {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Term::Word(text) | Term::Wildcard(text) => f.write_str(text),
            Term::Phrase { tokens, slop } => {
                let tokens = tokens.iter().map(|token| if token.is_empty() { "?" } else { token });
                write!(f, "\"{}\"", tokens.format(" "))?;
                if *slop > 0 { write!(f, "~{slop}") } else { Ok(()) }
            }
            Term::Fuzzy { word, edits } => write!(f, "{word}~{edits}"),
            Term::Regex(pattern) => write!(f, "/{pattern}/"),
            Term::Range { low, high, includes_low, includes_high } => write!(
                f,
                "{}{} TO {}{}",
                if *includes_low { '[' } else { '{' },
                low.as_deref().unwrap_or("*"),
                high.as_deref().unwrap_or("*"),
                if *includes_high { ']' } else { '}' },
            ),
            Term::Qualified(parts) => f.write_str(&parts.join("::")),
        }
    }
}
