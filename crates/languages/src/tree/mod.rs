//! The analyser of every language that has a tree-sitter grammar.
//!
//! A file in `queries/` marks the names, scopes and definitions of each language, with the captures
//! that `docs/languages.md` lists. For a language with type inference, [`lower`] then reads the
//! types and expressions. The budgets count steps, not time, so the result is reproducible.

mod components;
mod definitions;
mod expressions;
mod grammars;
mod imports;
mod lower;
mod marks;
mod repairs;
mod rust_macros;
mod scopes;
mod types;
mod words;

use std::cell::Cell;
use std::ops::ControlFlow;

use symtrail_facts::text::Span;
use symtrail_facts::{Analysis, Depth, Language};
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use crate::MAX_NESTING;
use crate::analysis_builder::AnalysisBuilder;
use crate::lexer::Lexer;
use grammars::Grammar;
pub use grammars::grammar;
use marks::{Marks, TextKind};
use scopes::Scopes;

/// A syntax tree takes some fifty times the memory of its text.
const MAX_TEXT_BYTES: usize = 4 << 20;

/// Why a file is left to the lexer.
#[derive(Debug, thiserror::Error)]
pub enum LimitExceeded {
    #[error("it is larger than {} MiB", MAX_TEXT_BYTES >> 20)]
    TooLarge,
    #[error("it is minified")]
    Minified,
    #[error("it takes too many steps to parse")]
    OverBudget,
    #[error("it nests more than {MAX_NESTING} deep")]
    TooDeep,
}

/// None if the language has no grammar.
pub fn analyse(
    text: &str,
    language: Language,
    depth: Depth,
) -> Option<Result<Analysis, LimitExceeded>> {
    let (grammar, lexer) = (Grammar::of(language)?, Lexer::of(language)?);
    Some(read(AnalysisBuilder::new(text, depth), grammar, lexer, language))
}

fn read(
    mut builder: AnalysisBuilder<'_>,
    grammar: &Grammar,
    lexer: &Lexer,
    language: Language,
) -> Result<Analysis, LimitExceeded> {
    let text = builder.text;
    if text.len() > MAX_TEXT_BYTES {
        return Err(LimitExceeded::TooLarge);
    }
    if is_minified(text) {
        return Err(LimitExceeded::Minified);
    }
    let (tree, text_kinds) =
        parse_file(text, language, grammar, lexer).ok_or(LimitExceeded::OverBudget)?;
    let mut marks = Marks::collect(grammar, tree.root_node(), text)?;
    marks.text_kinds.extend(text_kinds);
    builder.analysis.note = first_error(tree.root_node()).map(|error| {
        let line = memchr::memchr_iter(b'\n', &text.as_bytes()[..error.start_byte()]).count() + 1;
        format!("the grammar cannot parse line {line}, so definitions near it may be missing")
    });

    let usages = words::read(&mut builder, &mut marks, grammar, lexer);
    let definitions = definitions::gather(&builder, &marks, &usages);
    let mut scopes = Scopes::build(&builder, &marks, &definitions, language.separator())?;
    let imported = imports::read(&mut builder, &marks, &scopes);
    let locals = definitions::declare(&mut builder, &marks, &definitions, &usages, &mut scopes);
    let depth = builder.depth;
    if depth == Depth::Full && !lower::is_lowered(language) {
        builder.analysis.bodies =
            expressions::read(&builder, &marks, &usages, &scopes, &locals, &imported);
    }
    let mut analysis = builder.finish();
    lower::lower(&mut analysis, tree.root_node(), text, language, depth, &imported);
    Ok(analysis)
}

/// Parses a text, with the changes that let a grammar read more of it. Also returns what is known
/// of the parts that the tree does not describe.
fn parse_file(
    text: &str,
    language: Language,
    grammar: &Grammar,
    lexer: &Lexer,
) -> Option<(Tree, Vec<(Span, TextKind)>)> {
    let parse = |text: &[u8]| parse(text, &grammar.language);
    match language {
        Language::Rust => return rust_macros::parse(text, lexer, parse),
        Language::Vue | Language::Svelte => {
            let (script, markup) = components::split(text, language);
            return Some((parse(&script)?, markup));
        }
        _ => {}
    }
    let simplified = repairs::simplified(text, language, lexer).and_then(|it| parse(&it));
    if let Some(tree) = simplified.filter(|it| !it.root_node().has_error()) {
        return Some((tree, Vec::new()));
    }
    let plain = repairs::with_plain_enums(text.as_bytes().into(), text, language);
    let tree = parse(&plain)?;
    let repaired = tree.root_node().has_error().then(|| repairs::repaired(text, language, lexer));
    let repaired =
        repaired.flatten().map(|it| repairs::with_plain_enums(it.into(), text, language));
    Some((repaired.and_then(|it| parse(&it)).unwrap_or(tree), Vec::new()))
}

/// Most of a large text is in very long lines that are full of statements, unlike those of data.
fn is_minified(text: &str) -> bool {
    let is_dense =
        |line: &&str| line.len() > 5_000 && line.matches([';', '{']).count() > line.len() / 100;
    text.len() > 20_000
        && text.lines().filter(is_dense).map(str::len).sum::<usize>() > text.len() / 2
}

/// The bare syntax tree of a text. Returns `None` if the text is too large or takes too many steps.
pub fn syntax_tree(text: &str, grammar: &tree_sitter::Language) -> Option<Tree> {
    (text.len() <= MAX_TEXT_BYTES).then(|| parse(text.as_bytes(), grammar))?
}

/// Real code stays under a tenth of either budget.
fn parse(text: &[u8], grammar: &tree_sitter::Language) -> Option<Tree> {
    const CHUNK: usize = 1024;
    // The parser reports every hundred steps. A grammar's own scanner, which may look far ahead
    // again and again, shows only in how often the text is read.
    let (mut reports, reads) = (1_000 + text.len() / 4, Cell::new(10_000 + text.len()));
    let mut progress = |_: &ParseState| spend(&mut reports);
    let mut chunk = |offset: usize, _| {
        reads.set(reads.get().saturating_sub(1));
        let end = if reads.get() == 0 { 0 } else { text.len().min(offset + CHUNK) };
        text.get(offset..end).unwrap_or_default()
    };
    let mut parser = Parser::new();
    parser.set_language(grammar).ok()?;
    let options = ParseOptions::new().progress_callback(&mut progress);
    parser.parse_with_options(&mut chunk, None, Some(options)).filter(|_| reads.get() > 0)
}

fn spend(budget: &mut usize) -> ControlFlow<()> {
    *budget = budget.saturating_sub(1);
    if *budget == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

fn first_error(root: Node<'_>) -> Option<Node<'_>> {
    std::iter::successors(root.has_error().then_some(root), |node| {
        node.children(&mut node.walk()).find(Node::has_error)
    })
    .last()
}
