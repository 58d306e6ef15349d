//! Runs a language's query, and keeps what it marks as spans of text. Nothing after this step
//! sees the syntax tree.

use symtrail_facts::text::Span;
use symtrail_facts::{Class, Kind};
use tree_sitter::{
    Node, QueryCursor, QueryCursorOptions, QueryCursorState, QueryMatch, QueryProperty,
    StreamingIterator,
};

use super::grammars::Grammar;
use super::{LimitExceeded, spend};
use crate::MAX_NESTING;

/// What a name may refer to. Where several captures meet, the last here wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    Any,
    /// Anything but a local variable.
    Item,
    /// A member of something else.
    Member,
    /// It is no name after all.
    Keyword,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextKind {
    Token(Class),
    /// Code inside a string.
    Code,
    /// Text without names, such as the markup around a template's code.
    Prose,
    Name(Usage),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Block,
    Function,
    Class,
    Module,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImportForm {
    File,
    Module,
    Member,
    Everything,
    /// The path that the imports inside it continue.
    Group,
}

/// Where several mark one node, the first here wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ExpressionKind {
    This,
    Super,
    Typed,
    Same,
    Unwrap,
    Index,
    Member,
    Call,
}

/// The captures that say more about the main one of their pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Name,
    Pattern,
    Qualifier,
    Type,
    Value,
    Each,
    Operand,
    Path,
    Alias,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capture {
    TextKind(TextKind),
    Define {
        kind: Kind,
        has_body: bool,
    },
    Scope(ScopeKind),
    Import(ImportForm),
    ExpressionKind(ExpressionKind),
    Part(Part),
    Arguments,
    Base,
    Write,
    Outer,
    Unbound,
    Tokens,
    /// An annotation of Python, whose strings are code.
    Annotation,
    /// A part of a string, which starts with a name if a `$` stands before it.
    Template,
    /// Only a predicate reads it.
    Ignored,
}

impl Capture {
    pub fn named(name: &str) -> Option<Capture> {
        Some(match name {
            "comment" => Capture::TextKind(TextKind::Token(Class::Comment)),
            "string" => Capture::TextKind(TextKind::Token(Class::String)),
            "directive" => Capture::TextKind(TextKind::Token(Class::Directive)),
            "code" => Capture::TextKind(TextKind::Code),
            "prose" => Capture::TextKind(TextKind::Prose),
            "use" => Capture::TextKind(TextKind::Name(Usage::Any)),
            "use.item" => Capture::TextKind(TextKind::Name(Usage::Item)),
            "use.member" => Capture::TextKind(TextKind::Name(Usage::Member)),
            "keyword" => Capture::TextKind(TextKind::Name(Usage::Keyword)),
            "scope" => Capture::Scope(ScopeKind::Block),
            "scope.function" => Capture::Scope(ScopeKind::Function),
            "scope.class" => Capture::Scope(ScopeKind::Class),
            "scope.module" => Capture::Scope(ScopeKind::Module),
            "import.file" => Capture::Import(ImportForm::File),
            "import.module" => Capture::Import(ImportForm::Module),
            "import.member" => Capture::Import(ImportForm::Member),
            "import.everything" => Capture::Import(ImportForm::Everything),
            "import.group" => Capture::Import(ImportForm::Group),
            "this" => Capture::ExpressionKind(ExpressionKind::This),
            "super" => Capture::ExpressionKind(ExpressionKind::Super),
            "typed" => Capture::ExpressionKind(ExpressionKind::Typed),
            "same" => Capture::ExpressionKind(ExpressionKind::Same),
            "unwrap" => Capture::ExpressionKind(ExpressionKind::Unwrap),
            "index" => Capture::ExpressionKind(ExpressionKind::Index),
            "member" => Capture::ExpressionKind(ExpressionKind::Member),
            "call" => Capture::ExpressionKind(ExpressionKind::Call),
            "name" => Capture::Part(Part::Name),
            "pattern" => Capture::Part(Part::Pattern),
            "qualifier" => Capture::Part(Part::Qualifier),
            "type" => Capture::Part(Part::Type),
            "value" => Capture::Part(Part::Value),
            "each" => Capture::Part(Part::Each),
            "of" => Capture::Part(Part::Operand),
            "path" => Capture::Part(Part::Path),
            "alias" => Capture::Part(Part::Alias),
            "arguments" => Capture::Arguments,
            "base" => Capture::Base,
            "write" => Capture::Write,
            "outer" => Capture::Outer,
            "unbound" => Capture::Unbound,
            "tokens" => Capture::Tokens,
            "template" => Capture::Template,
            "annotation" => Capture::Annotation,
            _ if name.starts_with('_') => Capture::Ignored,
            _ => match name.split_once('.')? {
                ("define", kind) => {
                    Capture::Define { kind: Kind::from_name(kind)?, has_body: true }
                }
                ("declare", kind) => {
                    Capture::Define { kind: Kind::from_name(kind)?, has_body: false }
                }
                _ => return None,
            },
        })
    }
}

bitflags::bitflags! {
    /// What a pattern says with `(#set! NAME)`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Rules: u16 {
        /// Visible in all of its scope, not only from its place on.
        const HOISTED = 1;
        /// Only the first in its scope defines; the others write.
        const ASSIGNS = 1 << 1;
        /// It writes to any visible local of that name instead.
        const REUSES = 1 << 2;
        /// It belongs to the function, class or file around it, whatever lies between.
        const IN_FUNCTION = 1 << 3;
        const IN_CLASS = 1 << 4;
        const IN_FILE = 1 << 5;
        /// The scope lasts until the next such, or the end of the scope around it.
        const OPEN_ENDED = 1 << 6;
        const INTERNAL = 1 << 7;
        const VARIADIC = 1 << 8;
        /// A capitalised name in the pattern is a constant to compare with.
        const LOWER_CASE = 1 << 9;
        /// The import has effect in every file of its project.
        const GLOBAL = 1 << 10;
    }
}

impl Rules {
    pub fn set_by(properties: &[QueryProperty]) -> Result<Rules, String> {
        let rule = |property: &QueryProperty| {
            Rules::from_name(&property.key.to_uppercase().replace('-', "_"))
                .ok_or_else(|| format!("unknown rule {}", property.key))
        };
        properties.iter().map(rule).collect()
    }
}

/// A main capture, with the rest of its match.
#[derive(Clone, Copy, Debug)]
pub struct Mark<T> {
    pub what: T,
    pub span: Span,
    pub rules: Rules,
    /// The pattern's position in the query.
    pub rank: usize,
    parts: [Option<Span>; Part::Alias as usize + 1],
}

impl<T> Mark<T> {
    pub fn new(what: T, span: Span) -> Mark<T> {
        Mark { what, span, rules: Rules::empty(), rank: 0, parts: Default::default() }
    }

    pub fn part(&self, part: Part) -> Option<Span> {
        self.parts[part as usize]
    }

    pub fn with(mut self, part: Part, span: Option<Span>) -> Mark<T> {
        self.parts[part as usize] = span;
        self
    }

    fn on<U>(&self, what: U, span: Span) -> Mark<U> {
        Mark { what, span, rules: self.rules, rank: self.rank, parts: self.parts }
    }
}

#[derive(Default)]
pub struct Marks {
    pub text_kinds: Vec<(Span, TextKind)>,
    /// Each with its kind, and whether it has a body.
    pub definitions: Vec<Mark<(Kind, bool)>>,
    pub scopes: Vec<Mark<ScopeKind>>,
    /// In order, outer ones first.
    pub imports: Vec<Mark<ImportForm>>,
    /// In the order of their ends, inner ones first.
    pub expressions: Vec<Mark<ExpressionKind>>,
    /// The arguments of calls: the end of the call, and the argument. In order.
    pub arguments: Vec<(u32, Span)>,
    pub bases: Vec<Span>,
    pub writes: Vec<Span>,
    pub outers: Vec<Span>,
    /// In order, outer ones first.
    pub unbound: Vec<Span>,
    pub tokens: Vec<Span>,
}

impl Marks {
    pub fn collect(grammar: &Grammar, root: Node<'_>, text: &str) -> Result<Marks, LimitExceeded> {
        let mut marks = Marks::default();
        let mut cursor = QueryCursor::new();
        // Every step visits each unfinished match, and each level of nesting leaves a few.
        cursor.set_match_limit(4 * MAX_NESTING as u32);
        let mut budget = 1_000 + text.len();
        let mut progress = |_: &QueryCursorState| spend(&mut budget);
        let options = QueryCursorOptions::new().progress_callback(&mut progress);
        let mut matches =
            cursor.matches_with_options(&grammar.query, root, text.as_bytes(), options);
        while let Some(found) = matches.next() {
            marks.add(grammar, found, text);
        }
        drop(matches);
        if cursor.did_exceed_match_limit() {
            return Err(LimitExceeded::TooDeep);
        } else if budget == 0 {
            return Err(LimitExceeded::OverBudget);
        }
        marks.imports.sort_by_key(|mark| (outer_first(mark.span), mark.rank));
        marks.unbound.sort_by_key(|&span| outer_first(span));
        marks.arguments.sort();
        marks.arguments.dedup();
        Ok(marks)
    }

    fn add(&mut self, grammar: &Grammar, found: &QueryMatch<'_, '_>, text: &str) {
        // The parser invents empty nodes to recover from errors.
        let captures = || {
            found.captures().iter().filter_map(|capture| {
                let range = capture.node.byte_range();
                text.get(range.clone()).filter(|it| !it.is_empty())?;
                Some((grammar.captures[capture.index as usize], Span::from(range), capture.node))
            })
        };
        let mut rest = Mark::new((), Span::default());
        (rest.rank, rest.rules) = (found.pattern_index, grammar.rules[found.pattern_index]);
        for (capture, span, _) in captures() {
            if let Capture::Part(part) = capture {
                rest = rest.with(part, Some(span));
            }
        }
        for (capture, span, node) in captures() {
            match capture {
                Capture::TextKind(text_kind) => self.text_kinds.push((span, text_kind)),
                Capture::Define { kind, has_body } => {
                    self.definitions.push(rest.on((kind, has_body), span));
                }
                Capture::Scope(kind) => self.scopes.push(rest.on(kind, span)),
                Capture::Import(form) => self.imports.push(rest.on(form, span)),
                Capture::ExpressionKind(shape) => {
                    if shape == ExpressionKind::Member {
                        self.text_kinds.push((span, TextKind::Name(Usage::Member)));
                    }
                    self.expressions.push(rest.on(shape, span));
                }
                Capture::Arguments => {
                    let mut cursor = node.walk();
                    let arguments = node.named_children(&mut cursor).filter(|it| !it.is_extra());
                    self.arguments.extend(arguments.map(|it| (span.end, it.byte_range().into())));
                }
                Capture::Base => self.bases.push(span),
                Capture::Write => self.writes.push(span),
                Capture::Outer => self.outers.push(span),
                Capture::Unbound => self.unbound.push(span),
                Capture::Tokens => self.tokens.push(span),
                Capture::Template => {
                    let (before, part) = (&text[..span.start as usize], span.of(text));
                    let rest = part.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
                    let name = Span { end: span.end - rest.len() as u32, ..span };
                    let is_name = part.starts_with(|c: char| c.is_alphabetic() || c == '_')
                        && name.of(text) != "this";
                    if is_name && before.ends_with('$') && !before.ends_with("\\$") {
                        self.text_kinds.push((name, TextKind::Name(Usage::Any)));
                    }
                }
                Capture::Annotation => self.add_quoted_names(node, text),
                Capture::Part(_) | Capture::Ignored => {}
            }
        }
    }

    /// Marks the words in the strings of an annotation as names, unless the strings are values.
    fn add_quoted_names(&mut self, annotation: Node<'_>, text: &str) {
        let mut pending = vec![annotation];
        while let Some(node) = pending.pop() {
            let written = text.get(node.byte_range()).unwrap_or_default();
            if node.kind() == "string_content" {
                let end = written.find("Literal[").map_or(written.len(), |at| at + "Literal".len());
                let is_word = |c: char| c.is_alphanumeric() || c == '_';
                let mut at = node.start_byte();
                for part in written[..end].split_inclusive(|c| !is_word(c)) {
                    let word = part.trim_end_matches(|c| !is_word(c));
                    let usage = if text[..at].ends_with('.') { Usage::Member } else { Usage::Any };
                    if word.starts_with(|c: char| !c.is_numeric()) && word != "None" {
                        self.text_kinds
                            .push((Span::new(at, at + word.len()), TextKind::Name(usage)));
                    }
                    at += part.len();
                }
                continue;
            }
            let head = node.child(0).and_then(|it| text.get(it.byte_range())).unwrap_or_default();
            let is_generic = matches!(node.kind(), "subscript" | "generic_type");
            let has_values =
                is_generic && (head.ends_with("Literal") || head.ends_with("Annotated"));
            if !has_values && node.kind() != "call" {
                pending.extend(node.named_children(&mut node.walk()));
            }
        }
    }

    /// The expression that the query has marked on exactly this text.
    pub fn expression_at(&self, span: Span) -> Option<&Mark<ExpressionKind>> {
        let index =
            self.expressions.partition_point(|mark| inner_first(mark.span) < inner_first(span));
        self.expressions.get(index).filter(|mark| mark.span == span)
    }
}

pub fn outer_first(span: Span) -> (u32, u32) {
    (span.start, !span.end)
}

pub fn inner_first(span: Span) -> (u32, u32) {
    (span.end, !span.start)
}
