//! Matches patterns on tree-sitter's syntax trees, with the matcher of `ast-grep-core`.

use ast_grep_core::matcher::{PatternBuilder, PatternNode};
use ast_grep_core::meta_var::MetaVariable;
use ast_grep_core::tree_sitter::{LanguageExt, StrDoc, TSLanguage};
use ast_grep_core::{AstGrep, Node, NodeMatch, PatternError};
use itertools::Itertools;
use symtrail_api::Budget;
use symtrail_facts::Language;
use symtrail_facts::text::Span;

use crate::pattern::{FileMatches, Found, SyntaxError, Variable};

/// Few grammars allow `$` in a name, so a variable is parsed with this letter in its place.
const VARIABLE_MARK: char = 'µ';

#[derive(Clone)]
struct Grammar(TSLanguage);

impl ast_grep_core::Language for Grammar {
    fn kind_to_id(&self, kind: &str) -> u16 {
        self.0.id_for_node_kind(kind, true)
    }

    fn field_to_id(&self, field: &str) -> Option<u16> {
        self.0.field_id_for_name(field).map(u16::from)
    }

    fn build_pattern(
        &self,
        builder: &PatternBuilder,
    ) -> Result<ast_grep_core::Pattern, PatternError> {
        builder.build(|source| StrDoc::try_new(source, self.clone()))
    }
}

impl LanguageExt for Grammar {
    fn get_ts_language(&self) -> TSLanguage {
        self.0.clone()
    }
}

type Document = StrDoc<Grammar>;

impl Grammar {
    /// Returns `None` for a text that is too large, or that takes too many steps.
    fn parse(&self, text: &str) -> Option<AstGrep<Document>> {
        let tree = symtrail_languages::syntax_tree(text, &self.0)?;
        Some(AstGrep::doc(StrDoc { src: text.to_owned(), lang: self.clone(), tree }))
    }
}

pub struct TreePattern {
    grammar: Grammar,
    compiled: ast_grep_core::Pattern,
    literals: Vec<String>,
    variables: Vec<Variable>,
}

/// The text to put before and after a pattern so that it is a whole file. The first pair with
/// which it parses is used, so an expression is tried before a statement and a member.
fn contexts(language: Language) -> &'static [(&'static str, &'static str)] {
    match language {
        Language::Go => &[("func _() {\n_ = ", "\n}\n"), ("func _() {\n", "\n}\n"), ("", "\n")],
        Language::Java | Language::CSharp => &[
            ("class C { void m() { v = ", "\n; } }"),
            ("class C { void m() {\n", "\n} }"),
            ("class C {\n", "\n}"),
            ("class C { void m() {\n", "\n; } }"),
            ("", "\n"),
        ],
        Language::ObjectiveC => &[
            ("void f() { v = ", "\n; }"),
            ("void f() {\n", "\n}"),
            ("void f() {\n", "\n; }"),
            ("", "\n"),
        ],
        Language::Php => &[("<?php ", "\n"), ("<?php ", "\n;"), ("<?php class C {\n", "\n}")],
        Language::Rust => &[("fn f() {\n", "\n}"), ("fn f() {\n", "\n; }"), ("type T = ", "\n;")],
        Language::JavaScript | Language::TypeScript | Language::Tsx => {
            &[("", "\n"), ("(", "\n)"), ("class C {\n", "\n}")]
        }
        _ => &[("", "\n"), ("", "\n;")],
    }
}

/// The pattern with each `$` of its variables replaced, one character for one.
fn marked(source: &str) -> String {
    let is_inside = |c: char| c == '$' || c == '_' || c.is_alphanumeric();
    let runs = source.chars().chunk_by(|&c| is_inside(c));
    let runs = runs.into_iter().map(|(_, run)| run.collect::<String>());
    let mark = VARIABLE_MARK.to_string();
    runs.map(|run| if Variable::parse(&run).is_some() { run.replace('$', &mark) } else { run })
        .collect()
}

fn variable_of(node: &Node<Document>) -> Option<Variable> {
    let text = node.text();
    let unmarked = text.starts_with(VARIABLE_MARK).then(|| text.replace(VARIABLE_MARK, "$"));
    Variable::parse(&unmarked?)
}

/// A `$$$` in a block is no statement of most grammars, so a lenient reading excuses the errors
/// that are just one variable, and semicolons that are missing.
fn first_error<'t>(root: &Node<'t, Document>, is_lenient: bool) -> Option<Node<'t, Document>> {
    let is_excused = |node: &Node<Document>| {
        is_lenient && (variable_of(node).is_some() || node.is_missing() && node.kind() == ";")
    };
    root.dfs().find(|node| (node.is_error() || node.is_missing()) && !is_excused(node))
}

impl TreePattern {
    pub fn new(
        source: &str,
        language: Language,
        grammar: TSLanguage,
    ) -> Result<TreePattern, SyntaxError> {
        let (grammar, code) = (Grammar(grammar), marked(source));
        let (mut furthest_error, mut has_parsed) = (0, false);
        for (is_lenient, (before, after)) in
            [false, true].into_iter().cartesian_product(contexts(language))
        {
            let Some(tree) = grammar.parse(&format!("{before}{code}{after}")) else { continue };
            let root = tree.root();
            if let Some(error) = first_error(&root, is_lenient) {
                furthest_error =
                    furthest_error.max(error.range().start.saturating_sub(before.len()));
                continue;
            }
            has_parsed = true;
            let is_own = |node: &Node<Document>| {
                let (range, own) = (node.range(), before.len()..before.len() + code.len());
                let is_comment = node.is_extra() || node.parent().is_some_and(|it| it.is_extra());
                node.is_leaf() && !is_comment && own.contains(&range.start) && !range.is_empty()
            };
            let leaves = root.dfs().filter(is_own).map(|node| node.range());
            let Some(extent) = leaves.reduce(|first, last| first.start..last.end) else { continue };
            let Some(node) = root.dfs().filter(|node| node.range() == extent).last() else {
                continue;
            };
            // Several statements have only the file or the context's block around them.
            let is_list = node.parent().is_none()
                || node.children().filter(|it| !it.is_extra()).all(|it| it.is_named())
                    && node.kind().contains("statement")
                    && ["statements", "statement_list"].iter().any(|it| node.kind().ends_with(it));
            if !is_list && variable_of(&node).is_none_or(|variable| !variable.is_list) {
                return Ok(TreePattern::of_node(grammar.clone(), node));
            }
        }
        let column = code[..code.floor_char_boundary(furthest_error)].chars().count();
        let at = source.char_indices().nth(column).map_or(source.len(), |(at, _)| at);
        Err(match has_parsed {
            true => SyntaxError {
                place: 0..source.len(),
                problem: "it is not one single piece of code".into(),
            },
            false => SyntaxError { place: at..at, problem: "it does not parse from here".into() },
        })
    }

    fn of_node(grammar: Grammar, node: Node<Document>) -> TreePattern {
        let compiled = ast_grep_core::Pattern::from(node.clone());
        let mut pattern =
            TreePattern { grammar, compiled, literals: Vec::new(), variables: Vec::new() };
        pattern.compiled.node = pattern.convert(&node);
        pattern
    }

    /// Unlike the library's own conversion, this leaves out the pattern's comments.
    fn convert(&mut self, node: &Node<Document>) -> PatternNode {
        if let Some(variable) = variable_of(node) {
            let meta_var = match (variable.name.clone(), variable.is_list) {
                (Some(name), true) => MetaVariable::MultiCapture(name),
                (Some(name), false) => MetaVariable::Capture(name, true),
                (None, true) => MetaVariable::Multiple,
                (None, false) => MetaVariable::Dropped(true),
            };
            self.variables.push(variable);
            return PatternNode::MetaVar { meta_var };
        }
        if node.is_leaf() {
            let text = node.text().replace(VARIABLE_MARK, "$");
            self.literals.push(text.clone());
            return PatternNode::Terminal {
                text,
                is_named: node.is_named(),
                kind_id: node.kind_id(),
            };
        }
        let is_code = |it: &Node<Document>| !it.is_missing() && (!it.is_extra() || it.is_error());
        let children = node.children().filter(is_code).map(|child| self.convert(&child));
        PatternNode::Internal { kind_id: node.kind_id(), children: children.collect() }
    }

    pub fn literals(&self) -> Vec<&str> {
        self.literals.iter().map(String::as_str).collect()
    }

    pub fn variables(&self) -> Vec<&Variable> {
        self.variables.iter().collect()
    }

    pub fn find(&self, text: &str, budget: &Budget) -> FileMatches {
        let Some(tree) = self.grammar.parse(text) else {
            let incomplete = Some("it is too large or too irregular to parse");
            return FileMatches { found: Vec::new(), incomplete };
        };
        let root = tree.root();
        let matches = root.find_all(&self.compiled).take_while(|_| !budget.is_spent());
        FileMatches { found: matches.map(|it| self.found(&it)).collect(), incomplete: None }
    }

    fn found(&self, matched: &NodeMatch<Document>) -> Found {
        let (span, bound) = (Span::from(matched.range()), matched.get_env());
        let captures = self.variables.iter().filter_map(|variable| {
            let name = variable.name.as_ref()?;
            let mut nodes = bound.get_multiple_matches(name);
            nodes.extend(bound.get_match(name).cloned());
            let ranges = nodes.iter().filter(|node| node.is_named()).map(Node::range);
            let extent = ranges.reduce(|first, last| first.start..last.end);
            Some((name.clone(), extent.map_or(Span { end: span.start, ..span }, Span::from)))
        });
        Found { span, captures: captures.collect() }
    }
}
