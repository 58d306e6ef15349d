//! Lets the grammar read the arguments of Rust's macros, which it has only as tokens.
//!
//! Most calls hold ordinary expressions or items. The parser is shown `name (..)` for `name!(..)`,
//! `name*[..]` for `name![..]`, and the bare items for `name! { items }`. Offsets stay as they are.
//! The `impl` blocks in a macro's definition are shown as items too, if it has a single rule. What
//! does not parse in its new form is put back.

use std::ops::Range;

use symtrail_facts::Depth;
use symtrail_facts::text::Span;
use tree_sitter::{Node, Tree};

use super::marks::{TextKind, Usage};
use super::repairs::{self, code};
use crate::analysis_builder::AnalysisBuilder;
use crate::lexer::Lexer;

const ITEM_STARTS: &[&str] = &[
    "#[",
    "///",
    "pub ",
    "pub(",
    "fn ",
    "static ",
    "const ",
    "struct ",
    "enum ",
    "impl ",
    "impl<",
    "trait ",
    "type ",
    "mod ",
    "use ",
    "unsafe impl",
    "unsafe fn ",
    "async fn ",
    "extern ",
];

/// Further calls of one macro add nothing to the types that its `impl` blocks are for.
const MAX_EXPANSIONS: usize = 32;

/// A call of a macro, or its definition.
struct MacroCall {
    /// From its path to its closing bracket.
    whole: Range<usize>,
    bang: usize,
    open: usize,
    /// Where its arguments start.
    arguments: Vec<usize>,
    /// Whether it has tokens that no expression has.
    has_own_syntax: bool,
    /// Whether it has a macro's variables, as `$name`, or those of `quote!`.
    is_template: bool,
    /// For a definition: the parts that are not blanked, which are its `impl` blocks.
    blocks: Option<Vec<Range<usize>>>,
}

/// Returns the tree, and the names that format strings capture.
pub fn parse(
    text: &str,
    lexer: &Lexer,
    parse: impl Fn(&[u8]) -> Option<Tree>,
) -> Option<(Tree, Vec<(Span, TextKind)>)> {
    let mut builder = AnalysisBuilder::new(text, Depth::Index);
    lexer.scan(&mut builder, 0..text.len());
    let mut calls = find_calls(&builder);
    // Definitions come first, so that the calls inside them are rewritten after them.
    calls.splice(0..0, find_definitions(&builder));
    let captured = calls.iter().flat_map(|call| call.captured_names(&builder));
    let captured = captured.map(|span| (span, TextKind::Name(Usage::Any))).collect();
    let plain = repairs::without_const_traits(text);
    // The second round is without the calls that failed in the first.
    for _ in 0..2 {
        let mut bytes = plain.clone();
        calls.retain(|call| call.rewrite(text, &mut bytes));
        let tree = parse(&bytes)?;
        if calls.is_empty() || !tree.root_node().has_error() {
            return Some((tree, captured));
        }
        let (errors, before) = (errors(tree.root_node()), calls.len());
        calls.retain(|call| {
            let next = errors.get(errors.partition_point(|error| error.end < call.whole.start));
            next.is_none_or(|error| error.start > call.whole.end)
        });
        if calls.len() == before {
            return Some((tree, captured));
        }
    }
    Some((parse(&plain)?, captured))
}

/// The outermost syntax errors, in order.
fn errors(root: Node<'_>) -> Vec<Range<usize>> {
    let (mut pending, mut errors) = (vec![root], Vec::new());
    while let Some(node) = pending.pop() {
        if node.is_error() || node.child_count() == 0 {
            errors.push(node.byte_range());
        } else {
            pending.extend(node.children(&mut node.walk()).filter(Node::has_error));
        }
    }
    errors.reverse();
    errors
}

fn find_calls(builder: &AnalysisBuilder<'_>) -> Vec<MacroCall> {
    let (text, mut calls) = (builder.text, Vec::new());
    // Each open bracket has an entry, which is a call if the bracket is a macro's.
    let mut open: Vec<Option<MacroCall>> = Vec::new();
    let mut last_variable = 0;
    for (at, byte) in code(builder) {
        match (byte, open.last_mut()) {
            (b'(' | b'[' | b'{', _) => open.push(MacroCall::opening_at(text, at)),
            (b')' | b']' | b'}', _) => calls.extend(open.pop().flatten().map(|mut call| {
                (call.whole.end, call.is_template) = (at + 1, last_variable > call.open);
                call
            })),
            (b'$', _) => last_variable = at,
            (b'#', _) if text.as_bytes().get(at + 1).is_some_and(|it| *it != b'[') => {
                last_variable = at
            }
            (b',', Some(Some(call))) => call.arguments.push(at + 1),
            (b'>', Some(Some(call))) => call.has_own_syntax |= text[..at].ends_with('='),
            (b';', Some(Some(call))) => call.has_own_syntax |= text.as_bytes()[call.open] != b'[',
            _ => {}
        }
    }
    calls
}

/// The definitions that have one rule, with `impl` blocks in it that repeat nothing.
fn find_definitions(builder: &AnalysisBuilder<'_>) -> Vec<MacroCall> {
    let (text, mut found) = (builder.text, Vec::new());
    if !text.contains("macro_rules!") {
        return found;
    }
    let (mut depth, mut rules, mut block_start) = (0_usize, 0, None);
    let mut open: Option<(MacroCall, usize)> = None;
    for (at, byte) in code(builder) {
        depth -= usize::from(matches!(byte, b')' | b']' | b'}') && depth > 0);
        let rest = &text.as_bytes()[at..];
        match &mut open {
            None if byte == b'm' && rest.starts_with(b"macro_rules!") => {
                let brace = rest.iter().take(200).position(|it| *it == b'{').unwrap_or(0);
                let (whole, blocks) = (at..at, Some(Vec::new()));
                let (has_own_syntax, is_template, arguments) = Default::default();
                let call = MacroCall {
                    whole,
                    bang: at,
                    open: at + brace,
                    arguments,
                    has_own_syntax,
                    is_template,
                    blocks,
                };
                (open, rules, block_start) = (Some((call, depth)).filter(|_| brace > 0), 0, None);
            }
            Some((call, outer)) => match (depth.saturating_sub(*outer), byte) {
                (0, b')' | b']' | b'}') => {
                    call.whole.end = at + 1;
                    let has_blocks =
                        rules == 1 && call.blocks.as_ref().is_some_and(|it| !it.is_empty());
                    found.extend(open.take().map(|it| it.0).filter(|_| has_blocks));
                }
                (1, b'=') => rules += 1,
                (2, b'i')
                    if text[..at].ends_with(char::is_whitespace)
                        && (rest.starts_with(b"impl ") || rest.starts_with(b"impl<")) =>
                {
                    block_start = block_start.or(Some(at));
                }
                (2, b'}') => {
                    let block = block_start.take().map(|start| start..at + 1);
                    let block = block.filter(|it| !text[it.clone()].contains("$("));
                    call.blocks.get_or_insert_default().extend(block);
                }
                _ => {}
            },
            None => {}
        }
        depth += usize::from(matches!(byte, b'(' | b'[' | b'{'));
    }
    found
}

/// What the calls in a file pass for the variable at an offset in a macro's definition, if they
/// pass plain names.
pub fn arguments_for(text: &str, variable: Range<usize>) -> Vec<&str> {
    let definition = text[..variable.start].rsplit_once("macro_rules!").map_or("", |it| it.1);
    let Some((name, rule)) = definition.split_once('{') else { return Vec::new() };
    let pattern = rule.split_once("=>").map_or("", |it| it.0);
    let declared = format!("{}:", &text[variable]);
    let Some(index) = pattern.split(',').position(|it| it.contains(&declared)) else {
        return Vec::new();
    };
    let call = format!("{}!", name.trim());
    let given = text.match_indices(&call).filter_map(|(at, _)| {
        let inside = text[at + call.len()..].trim_start().get(1..)?;
        Some(inside.split([')', '}']).next()?.split(',').nth(index)?.trim())
    });
    given
        .filter(|it| !it.is_empty() && it.chars().all(|c| c.is_alphanumeric() || c == '_'))
        .take(MAX_EXPANSIONS)
        .collect()
}

impl MacroCall {
    fn opening_at(text: &str, open: usize) -> Option<MacroCall> {
        let before = text[..open].strip_suffix(' ').unwrap_or(&text[..open]).strip_suffix('!')?;
        let start =
            before.trim_end_matches(|c: char| c.is_alphanumeric() || "_:".contains(c)).len();
        (start < before.len()).then(|| MacroCall {
            whole: start..open,
            bang: before.len(),
            open,
            arguments: vec![open + 1],
            has_own_syntax: false,
            is_template: false,
            blocks: None,
        })
    }

    fn name<'a>(&self, text: &'a str) -> &'a str {
        text[self.whole.start..self.bang].rsplit(':').next().unwrap_or_default()
    }

    /// Returns whether the call has a form that the grammar may read.
    fn rewrite(&self, text: &str, bytes: &mut [u8]) -> bool {
        if let Some(blocks) = &self.blocks {
            let inside = self.open + 1..self.whole.end;
            bytes[inside.clone()].fill(b' ');
            bytes[inside.start] = b'}';
            for block in blocks {
                bytes[block.clone()]
                    .copy_from_slice(text[block.clone()].replace('$', "_").as_bytes());
            }
            return true;
        }
        let name = self.name(text);
        let is_blanked = bytes[self.bang] != b'!';
        if is_blanked
            || self.is_template
            || matches!(name, "cfg" | "stringify")
            || name.contains("quote")
        {
            return false;
        }
        let inside = text[self.open + 1..].trim_start();
        let line = text[..self.whole.start].trim_end_matches([' ', '\t']);
        if ITEM_STARTS.iter().any(|start| inside.starts_with(start))
            && (line.is_empty() || line.ends_with(['\n', '{', ';']))
        {
            bytes[self.whole.start..=self.open].fill(b' ');
            // The last item may lack its semicolon.
            let is_closed = text[..self.whole.end - 1].trim_end().ends_with(['}', ';']);
            bytes[self.whole.end - 1] = if is_closed { b' ' } else { b';' };
            return true;
        }
        match bytes[self.open] {
            _ if self.has_own_syntax => return false,
            b'(' => bytes[self.bang] = b' ',
            b'[' => bytes[self.bang] = b'*',
            _ => return false,
        }
        true
    }

    /// The variables that its format string names, as in `"{name:>8}"`.
    fn captured_names(&self, builder: &AnalysisBuilder<'_>) -> Vec<Span> {
        let (text, tokens) = (builder.text, &builder.analysis.tokens);
        let number = match self.name(text).trim_start_matches("debug_") {
            "format" | "format_args" | "print" | "println" | "eprint" | "eprintln" | "panic"
            | "unreachable" | "unimplemented" | "todo" | "trace" | "debug" | "info" | "warn"
            | "error" | "anyhow" | "bail" => 0,
            "write" | "writeln" | "assert" | "ensure" => 1,
            "assert_eq" | "assert_ne" => 2,
            _ => return Vec::new(),
        };
        let start =
            self.arguments.get(number).map(|&at| text.len() - text[at..].trim_start().len());
        let found =
            start.and_then(|at| tokens.binary_search_by_key(&at, |it| it.span.start as usize).ok());
        let Some(literal) = found.map(|index| tokens[index].span) else { return Vec::new() };
        let (mut names, mut at) = (Vec::new(), literal.start as usize);
        while let Some(step) = text[at..literal.end as usize].find('{') {
            at += step + 1;
            let rest = &text[at..literal.end as usize];
            let length = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(0);
            let is_escape = text[..at].ends_with("\\u{");
            if rest.starts_with('{') {
                at += 1;
            } else if rest.starts_with(|c: char| c.is_alphabetic() || c == '_')
                && rest[length..].starts_with(['}', ':'])
                && !is_escape
                && &rest[..length] != "self"
            {
                names.push(Span::new(at, at + length));
            }
        }
        names
    }
}
