//! What a query says, once it is parsed.

use jiff::Timestamp;
use symtrail_facts::{Kind, Language, Role};

use crate::pasted::PastedPlace;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    pub root: Node,
    /// Clauses that only take files and lines away. Unlike those in the root, a `role:` here does
    /// not apply to negated terms, where it would let more files in.
    pub filters: Vec<Clause>,
    /// From `rev:`: a name or a glob. It chooses what is searched, so it is no clause.
    pub revision: Option<String>,
    /// Where the query may not mean what its writer thinks.
    pub hints: Vec<String>,
    /// Where the text is fair both as code and as a query, a query for the reading not taken.
    pub other_reading: Option<String>,
    pub message: Option<PastedMessage>,
    /// Whether it is one word and nothing else. It then also finds where a macro makes that name.
    pub is_bare_name: bool,
}

/// The text of a query that may be a line of a log, so that the literal that prints it is wanted.
#[derive(Clone, Debug, PartialEq)]
pub struct PastedMessage {
    pub text: String,
    /// Whether the literal's file is found even if it does not match the root.
    pub adds_files: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Node {
    /// `*:*`
    #[default]
    Everything,
    /// With no required clause, one optional clause must match; so with neither, nothing does.
    Group(Vec<Clause>),
    Boost(Box<Node>, f32),
    Term(Field, Term),
    /// Unquoted text of several tokens, such as `a->b`. A file must have all the tokens, and one
    /// that has them side by side ranks first.
    Tokens(Field, Vec<String>),
    /// Exactly these characters.
    Text(String),
    /// ripgrep's syntax. It may match over several lines.
    Regex(String),
    Language(Language),
    /// The files below exactly this directory, which starts with its project's name.
    Within(String),
    Place(PastedPlace),
    /// Narrows where the other clauses of its group match.
    Filter(Filter),
    /// Narrows which commits the `hist:` clauses of its group see.
    Commit(CommitFilter),
    /// Whether letter case counts in its group.
    Case(bool),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    pub occur: Occur,
    pub node: Node,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occur {
    Required,
    Optional,
    Forbidden,
}

/// The fields that hold tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    Full,
    Defs,
    Refs,
    Path,
    Hist,
    Type,
    Project,
}

/// Terms keep the letter case in which they were typed, for `case:yes` and for ranking.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Term {
    Word(String),
    /// An empty token stands for any one token: it is where `hist:` dropped a stop word.
    Phrase {
        tokens: Vec<String>,
        slop: u32,
    },
    /// With `*`, `?` and backslash escapes.
    Wildcard(String),
    Fuzzy {
        word: String,
        edits: u8,
    },
    /// In Lucene's syntax.
    Regex(String),
    /// An end that is missing is open.
    Range {
        low: Option<String>,
        high: Option<String>,
        includes_low: bool,
        includes_high: bool,
    },
    /// The parts of `a::b` or `a.b`, in `defs:` and `refs:`.
    Qualified(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Filter {
    In(Region),
    /// The name of the function around the match.
    Scope(Term),
    Kind(Kind),
    Role(Role),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    Code,
    Comment,
    String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CommitFilter {
    /// Part of the author's name or address, in any letter case.
    Author(String),
    /// Strictly earlier.
    Before(Timestamp),
    /// At this time or later.
    After(Timestamp),
}

impl Field {
    pub fn name(self) -> &'static str {
        match self {
            Field::Full => "full",
            Field::Defs => "defs",
            Field::Refs => "refs",
            Field::Path => "path",
            Field::Hist => "hist",
            Field::Type => "type",
            Field::Project => "project",
        }
    }

    /// Whether letter case is ignored, unless the query says otherwise.
    pub fn folds(self) -> bool {
        !matches!(self, Field::Defs | Field::Refs)
    }
}

impl Region {
    pub const ALL: [Region; 3] = [Region::Code, Region::Comment, Region::String];

    pub fn name(self) -> &'static str {
        match self {
            Region::Code => "code",
            Region::Comment => "comment",
            Region::String => "string",
        }
    }
}

impl Node {
    pub fn all_of(nodes: impl IntoIterator<Item = Node>) -> Node {
        Node::group(nodes.into_iter().map(|node| Clause { occur: Occur::Required, node }).collect())
    }

    pub fn any_of(nodes: impl IntoIterator<Item = Node>) -> Node {
        Node::group(nodes.into_iter().map(|node| Clause { occur: Occur::Optional, node }).collect())
    }

    /// A group, or its only clause.
    pub fn group(mut clauses: Vec<Clause>) -> Node {
        match clauses.as_slice() {
            [only] if only.occur != Occur::Forbidden => clauses.remove(0).node,
            _ => Node::Group(clauses),
        }
    }

    /// Whether it says only where others match, as `in:code` or `kind:(macro OR function)` does.
    pub fn is_filter(&self) -> bool {
        self.has_only(&|leaf| matches!(leaf, Node::Filter(_)))
    }

    /// Whether it only chooses commits.
    pub fn is_commit_filter(&self) -> bool {
        self.has_only(&|leaf| matches!(leaf, Node::Commit(_)))
    }

    fn has_only(&self, wanted: &dyn Fn(&Node) -> bool) -> bool {
        match self {
            Node::Group(clauses) => {
                !clauses.is_empty() && clauses.iter().all(|clause| clause.node.has_only(wanted))
            }
            Node::Boost(node, _) => node.has_only(wanted),
            leaf => wanted(leaf),
        }
    }

    /// The leaves that a file is wanted for: those under no negation.
    pub fn wanted(&self) -> Vec<&Node> {
        match self {
            Node::Group(clauses) => clauses
                .iter()
                .filter(|clause| clause.occur != Occur::Forbidden)
                .flat_map(|clause| clause.node.wanted())
                .collect(),
            Node::Boost(node, _) => node.wanted(),
            leaf => vec![leaf],
        }
    }
}
