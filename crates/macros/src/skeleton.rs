//! Empties what can declare nothing: function bodies, initialisers, bounds and attributes.
//!
//! Most of a macro's text is of these kinds. Left in, it would be expanded at every use, and each
//! name in it would be one more input of the file.

use symtrail_cxx::Lex;

use crate::token::Token;

/// Stands for an attribute that makes a declaration the definition of another name.
pub const ALIAS: &str = "__attribute__((alias))";

pub fn skeleton(tokens: &[Token]) -> Vec<Token> {
    let partners = partners(tokens);
    let kind_at = |index: usize| tokens.get(index).map_or(Lex::End, |token| token.kind);
    let mut kept: Vec<Token> = Vec::new();
    // Where the declaration at hand starts in `kept`.
    let mut head = 0;
    let mut index = 0;
    while let Some(token) = tokens.get(index) {
        let before = kept.last().map_or(Lex::End, |last| last.kind);
        let is_pasted = before == Lex::Paste || before == Lex::Hash;
        let next_group = partners.get(index + 1).copied().flatten();
        match (token.kind, partners[index], next_group) {
            (Lex::Attribute, _, Some(end)) if !is_pasted => {
                if tokens[index..end].iter().any(|word| word.text.trim_matches('_') == "alias") {
                    kept.push(token.replaced(ALIAS, Lex::Other));
                }
                index = end;
            }
            (Lex::Asm | Lex::StaticAssert, _, Some(end)) if !is_pasted => index = end,
            // These may be the arguments of a macro, in which every comma counts.
            (Lex::OpenParen, Some(end), _) => {
                kept.extend_from_slice(&tokens[index..=end]);
                index = end;
            }
            (Lex::OpenBracket, Some(end), _) if kind_at(index + 1) == Lex::OpenBracket => {
                index = end;
            }
            (Lex::OpenBracket, Some(end), _) => {
                kept.extend([token.clone(), tokens[end].clone()]);
                index = end;
            }
            (Lex::OpenBrace, Some(end), _) if is_function_head(&kept[head..]) => {
                kept.extend([token.clone(), tokens[end].clone()]);
                (index, head) = (end, kept.len());
            }
            (Lex::Assign, ..) if before != Lex::Operator => {
                kept.push(token.clone());
                if let Some(end) = initialiser_end(tokens, &partners, index + 1) {
                    kept.push(tokens[end - 1].replaced("0", Lex::Number));
                    index = end - 1;
                }
            }
            (kind, ..) => {
                kept.push(token.clone());
                if matches!(kind, Lex::Semicolon | Lex::OpenBrace | Lex::CloseBrace) {
                    head = kept.len();
                }
            }
        }
        index += 1;
    }
    kept
}

/// For each opening bracket, the index of the one that closes it.
fn partners(tokens: &[Token]) -> Vec<Option<usize>> {
    let mut partners = vec![None; tokens.len()];
    let mut open = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if token.kind.opens() {
            open.push(index);
        } else if token.kind.closes()
            && let Some(partner) = open.pop()
        {
            partners[partner] = Some(index);
        }
    }
    partners
}

/// Tells `struct a *f(void)` from `struct PASTE(a, b)`.
fn is_function_head(head: &[Token]) -> bool {
    let is_qualifier = |token: &Token| {
        matches!(token.kind, Lex::Const | Lex::Noexcept) || token.text == "override"
    };
    if head.iter().rfind(|token| !is_qualifier(token)).is_none_or(|it| it.kind != Lex::CloseParen) {
        return false;
    }
    let start = head.split(|token| token.kind == Lex::OpenParen).next().unwrap_or_default();
    let is_tag = |token: &Token| {
        matches!(token.kind, Lex::Struct | Lex::Union | Lex::Class | Lex::Enum | Lex::Namespace)
    };
    start.iter().rposition(is_tag).is_none_or(|tag| {
        start[tag..].iter().any(|token| matches!(token.kind, Lex::Star | Lex::Amp))
    })
}

/// None if there is nothing to leave out, or if angle brackets hide where it ends.
fn initialiser_end(tokens: &[Token], partners: &[Option<usize>], start: usize) -> Option<usize> {
    let mut index = start;
    while let Some(token) = tokens.get(index) {
        match token.kind {
            Lex::Less | Lex::Greater | Lex::ShiftRight | Lex::Assign => return None,
            Lex::Default | Lex::Delete => return None,
            Lex::Comma | Lex::Semicolon => break,
            kind if kind.closes() => break,
            kind if kind.opens() => index = partners[index]? + 1,
            _ => index += 1,
        }
    }
    (index > start).then_some(index)
}
