//! Tells pasted code from a query, where a text would be valid as both.

use itertools::Itertools;

/// Operators that mean nothing in a query when they stand alone.
const OPERATORS: [&str; 22] = [
    "=", "==", "===", "!=", "!==", "<", ">", "<=", ">=", "+=", "-=", "*=", "|=", "&=", ":=", "=>",
    "<<", ">>", "?", "&", "|", "%",
];
const KEYWORDS_WITH_CONDITION: [&str; 4] = ["if", "while", "for", "switch"];
const TYPE_KEYWORDS: [&str; 10] =
    ["struct", "union", "enum", "const", "void", "char", "int", "long", "unsigned", "auto"];

/// Whether a text has something that code has and that nobody would write in a query: `return -x;`
/// has, and `return -x` has not.
pub(super) fn is_code(text: &str) -> bool {
    // Phrases and token patterns may hold anything, and a backslash shows that a query is meant.
    let unquoted = text.split('"').step_by(2).join("_");
    let is_pattern = |chunk: &&str| chunk.trim_start_matches(['(', '+', '-', '!']).starts_with('/');
    let chunks = unquoted.split_whitespace().filter(|chunk| !is_pattern(chunk)).collect_vec();
    if unquoted.contains('\\') {
        return false;
    }
    let is_signed_number =
        |chunk: &str| chunk.strip_prefix('-').is_some_and(|it| it.starts_with(char::is_numeric));
    let has_mark = chunks.iter().any(|chunk| {
        chunk.contains(';')
            || OPERATORS.contains(chunk)
            || ["->", "!=", "!!"].iter().any(|start| chunk.starts_with(start))
            || is_signed_number(chunk)
    });
    let has_call = chunks.iter().any(|chunk| {
        chunk.chars().tuple_windows().any(|(a, b)| (a.is_alphanumeric() || a == '_') && b == '(')
    });
    let has_condition = chunks
        .iter()
        .tuple_windows()
        .any(|(word, next)| KEYWORDS_WITH_CONDITION.contains(word) && next.starts_with('('));
    let has_pointer = chunks.iter().any(|chunk| TYPE_KEYWORDS.contains(chunk))
        && chunks.iter().skip(1).any(|chunk| chunk.starts_with('*'));
    has_mark
        || has_condition
        || has_pointer
        || has_call && unquoted.contains(['!', '-', '&', '|', '*', ','])
}

/// Whether a word has a sign before it that a query reads as an operator, and code would not.
pub(super) fn has_signed_word(text: &str) -> bool {
    !text.contains('"')
        && text.split_whitespace().skip(1).any(|chunk| {
            chunk
                .strip_prefix(['-', '!', '*'])
                .is_some_and(|it| it.starts_with(char::is_alphabetic))
        })
}
