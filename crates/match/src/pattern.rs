//! A pattern that is compiled for one language, and what it finds in a file.

use std::ops::Range;

use symtrail_api::{Budget, Error, Result};
use symtrail_documents::words::{TokenKind, tokens};
use symtrail_facts::text::Span;
use symtrail_facts::{Class, Language, Token};
use symtrail_query::QueryError;
use symtrail_snapshot::File;

use crate::cxx::TokenPattern;
use crate::tree::TreePattern;

pub enum Pattern {
    Tokens(TokenPattern),
    Tree(TreePattern),
}

/// One match, as places in the file's text.
pub struct Found {
    pub span: Span,
    /// By the variable's name, without `$`.
    pub captures: Vec<(String, Span)>,
}

/// The matches of one file, in order of start.
#[derive(Default)]
pub struct FileMatches {
    pub found: Vec<Found>,
    /// Why some may be missing. It reads on from "because".
    pub incomplete: Option<&'static str>,
}

/// Why a pattern is no code of a language.
pub struct SyntaxError {
    /// Bytes of the pattern.
    pub place: Range<usize>,
    pub problem: String,
}

/// A `$X`, `$_`, `$$$` or `$$$XS` in a pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// None if it captures nothing.
    pub name: Option<String>,
    /// Whether it stands for any number of things.
    pub is_list: bool,
}

impl Variable {
    /// Returns `None` if the word is ordinary code, as `$name` is in PHP.
    pub fn parse(word: &str) -> Option<Variable> {
        let (name, is_list) = match word.strip_prefix("$$$") {
            Some(name) => (name, true),
            None => (word.strip_prefix('$').filter(|name| !name.is_empty())?, false),
        };
        let is_valid = !name.starts_with(|c: char| c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
        let is_captured = !name.is_empty() && !name.starts_with('_');
        is_valid.then(|| Variable { name: is_captured.then(|| name.to_owned()), is_list })
    }
}

impl Pattern {
    pub fn supports(language: Language) -> bool {
        matches!(language, Language::C | Language::Cxx)
            || symtrail_languages::grammar(language).is_some()
    }

    pub fn new(source: &str, language: Language) -> Result<Pattern> {
        let compiled = match symtrail_languages::grammar(language) {
            Some(grammar) => TreePattern::new(source, language, grammar).map(Pattern::Tree),
            None => TokenPattern::new(source, language).map(Pattern::Tokens),
        };
        compiled.map_err(|SyntaxError { place, problem }| {
            let problem = format!("this is no pattern of {}: {problem}", language.name());
            let fix = format!(
                "Write one whole expression, statement or definition, such as `{}`. $X stands for \
                 one expression, name or type, and $$$ for any number.",
                example(language)
            );
            let error = QueryError { query: source.to_owned(), place, problem, fix };
            Error::BadRequest(error.to_string())
        })
    }

    /// The words that every file with a match has.
    pub fn words(&self) -> Vec<&str> {
        let literals = match self {
            Pattern::Tokens(pattern) => pattern.literals(),
            Pattern::Tree(pattern) => pattern.literals(),
        };
        let words = literals.into_iter().flat_map(|text| {
            tokens(text).filter(|(_, kind)| *kind == TokenKind::Word).map(|(span, _)| span.of(text))
        });
        words.collect()
    }

    /// The variables that capture something.
    pub fn variables(&self) -> Vec<&Variable> {
        let all = match self {
            Pattern::Tokens(pattern) => pattern.variables(),
            Pattern::Tree(pattern) => pattern.variables(),
        };
        all.into_iter().filter(|variable| variable.name.is_some()).collect()
    }

    pub fn find(&self, file: &File, text: &str, budget: &Budget) -> Result<FileMatches> {
        match self {
            Pattern::Tokens(pattern) => pattern.find(file, text, budget),
            Pattern::Tree(pattern) => {
                Ok(pattern.find(&without_comments(text, &file.marks()?.tokens), budget))
            }
        }
    }
}

/// The text with spaces in the place of its comments, since the tree matcher does not pass over
/// them everywhere. A docstring is marked as a comment too, but it is code.
fn without_comments(text: &str, tokens: &[Token]) -> String {
    let (mut code, mut done) = (String::with_capacity(text.len()), 0);
    for Token { span, .. } in tokens.iter().filter(|token| token.class == Class::Comment) {
        let comment = text.get(span.range()).unwrap_or_default();
        if ["#", "//", "/*", "--"].iter().any(|mark| comment.starts_with(mark)) {
            code.push_str(&text[done..span.start as usize]);
            code.extend(comment.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
            done = span.end as usize;
        }
    }
    code + &text[done..]
}

fn example(language: Language) -> &'static str {
    match language {
        Language::C | Language::Cxx | Language::ObjectiveC => "memcpy($D, $S, sizeof($P))",
        Language::Rust => "$M.lock().unwrap()",
        Language::Python => "$S.get($URL, verify=False)",
        Language::Shell => "rm -rf $PATH",
        _ => "open($PATH, $$$)",
    }
}
