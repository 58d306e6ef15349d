//! Pairs brackets across `#if` arms and in broken code.
//!
//! Of the arms of one conditional, only the first that is unbalanced may open or close what lies
//! outside it. A bracket that is left without a partner stops being a bracket.

use super::Token;
use crate::{Lex, Lexeme};

/// How many open brackets a closing one may give up to reach its partner.
const REACH: usize = 16;

#[derive(Default)]
pub struct Brackets {
    /// Whether a `}` in the first column closes all the blocks that indented lines have opened.
    pub trusts_indentation: bool,
    open: Vec<u32>,
    /// How many of the open brackets the arm at hand may not close.
    floor: usize,
    conditionals: Vec<Conditional>,
}

struct Conditional {
    outer_floor: usize,
    /// The number of open brackets, and the innermost, where the arm at hand started.
    start: (usize, Option<u32>),
    has_unbalanced_arm: bool,
    arm_is_confined: bool,
}

impl Brackets {
    pub fn open(&mut self, index: usize) {
        self.open.push(index as u32);
    }

    pub fn innermost(&self, tokens: &[Token]) -> Option<Lex> {
        self.open.last().map(|&index| tokens[index as usize].kind)
    }

    /// Pairs the closing bracket that is about to be pushed, and says what kind it then has.
    #[inline]
    pub fn close(&mut self, tokens: &mut [Token], closer: Lexeme, text: &str) -> Lex {
        let opener = match closer.kind {
            Lex::CloseParen => Lex::OpenParen,
            Lex::CloseBracket => Lex::OpenBracket,
            _ => Lex::OpenBrace,
        };
        let by_indentation = self.trusts_indentation
            && closer.kind == Lex::CloseBrace
            && text[..closer.span.start as usize].ends_with('\n');
        for height in (self.floor..self.open.len()).rev().take(REACH) {
            let index = self.open[height] as usize;
            let kind = tokens[index].kind;
            if kind == opener
                && !(by_indentation && height > 0 && is_indented(&tokens[..=index], text))
            {
                self.give_up_above(height + 1, tokens);
                self.open.pop();
                tokens[index].link = tokens.len() as u32;
                return closer.kind;
            }
            if kind == Lex::OpenBrace && opener != Lex::OpenBrace {
                break;
            }
        }
        stand_in(opener)
    }

    #[inline]
    fn give_up_above(&mut self, height: usize, tokens: &mut [Token]) {
        while self.open.len() > height
            && let Some(index) = self.open.pop()
        {
            tokens[index as usize].kind = stand_in(tokens[index as usize].kind);
        }
    }

    pub fn lacks_a_brace(&self, tokens: &[Token]) -> bool {
        self.open.iter().any(|&index| tokens[index as usize].kind == Lex::OpenBrace)
    }

    /// Blocks that are still open run to the end of the text.
    pub fn close_all(&mut self, tokens: &mut [Token]) {
        let end = tokens.len() as u32;
        for index in self.open.drain(..) {
            match &mut tokens[index as usize] {
                Token { kind: Lex::OpenBrace, link, .. } => *link = end,
                token => token.kind = Lex::Other,
            }
        }
    }

    pub fn start_conditional(&mut self) {
        self.conditionals.push(Conditional {
            outer_floor: self.floor,
            start: (0, None),
            has_unbalanced_arm: false,
            arm_is_confined: false,
        });
    }

    pub fn start_arm(&mut self, is_never_compiled: bool) {
        let Some(conditional) = self.conditionals.last_mut() else { return };
        conditional.start = (self.open.len(), self.open.last().copied());
        conditional.arm_is_confined = is_never_compiled || conditional.has_unbalanced_arm;
        if conditional.arm_is_confined {
            self.floor = self.open.len();
        }
    }

    pub fn end_arm(&mut self, tokens: &mut [Token]) {
        let Some(conditional) = self.conditionals.last_mut() else { return };
        self.floor = conditional.outer_floor;
        if conditional.arm_is_confined {
            let height = conditional.start.0;
            self.give_up_above(height, tokens);
        } else {
            conditional.has_unbalanced_arm =
                conditional.start != (self.open.len(), self.open.last().copied());
        }
    }

    pub fn end_conditional(&mut self) {
        self.conditionals.pop();
    }
}

/// What an opening bracket, or its partner, becomes when it cannot be paired.
fn stand_in(opener: Lex) -> Lex {
    if opener == Lex::OpenBrace { Lex::Semicolon } else { Lex::Other }
}

/// Whether the statement that the last token stands in starts on an indented line.
fn is_indented(tokens: &[Token], text: &str) -> bool {
    const MAX_HEAD_TOKENS: usize = 200;
    let ends_statement =
        |token: &Token| matches!(token.kind, Lex::Semicolon | Lex::OpenBrace | Lex::CloseBrace);
    let Some((brace, before)) = tokens.split_last() else { return false };
    let head = before.iter().rev().take(MAX_HEAD_TOKENS).take_while(|token| !ends_statement(token));
    !head.chain([brace]).any(|token| {
        token.span.start == 0 || text.as_bytes()[token.span.start as usize - 1] == b'\n'
    })
}
