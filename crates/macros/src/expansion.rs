//! The text that one site expands to, and the way back from it to the source.

use symtrail_cxx::Lex;
use symtrail_facts::text::Span;
use symtrail_facts::{FileId, Name};

use crate::expand::Expander;
use crate::token::Token;

#[derive(Default)]
pub struct Expansion {
    /// On one line, so that a column gives an offset.
    pub text: String,
    /// In order.
    rows: Vec<Row>,
    words: Vec<Word>,
    /// For each brace that is still open, the namespace that it opens, if that is not inline.
    pub open_braces: Vec<Name>,
    /// How many braces of earlier expansions it closes.
    pub closed_braces: usize,
    /// Set when a budget ran out: to the macro or file at fault, or to nothing if it was the file's.
    pub failure: Option<Name>,
}

/// One use of a macro, or one token outside any.
pub struct Row {
    /// In the expansion.
    offset: u32,
    pub file: FileId,
    pub span: Span,
    pub is_expanded: bool,
    /// The table's `#if` arms around it.
    pub condition: Name,
}

#[derive(Clone, Copy)]
pub struct Word {
    offset: u32,
    /// In the file of its row.
    pub at: u32,
    pub is_written: bool,
    pub is_pasted: bool,
}

impl Expansion {
    /// One with no text.
    pub fn failed(failure: Option<Name>) -> Expansion {
        Expansion { failure, ..Expansion::default() }
    }

    /// Expands tokens of a file. Each condition holds from its offset to the next.
    pub fn add(
        &mut self,
        expander: &mut Expander,
        mut source: &[Token],
        file: FileId,
        conditions: &[(u32, Name)],
    ) {
        let mut tokens = Vec::new();
        while let Some(first) = source.first() {
            let (before, replacements) = (source, expander.replacements);
            tokens.clear();
            if expander.row(&mut source, &mut tokens).is_err() {
                if expander.is_exhausted() {
                    return self.give_up(None);
                }
                self.give_up(Some(&first.text));
                continue;
            }
            if tokens.is_empty() {
                continue;
            }
            let last = &before[before.len() - source.len() - 1];
            let arms = &conditions[..conditions.partition_point(|(from, _)| *from <= first.at)];
            let row = Row {
                offset: self.text.len() as u32,
                file,
                span: Span { start: first.at, end: last.at + last.text.len() as u32 },
                is_expanded: expander.replacements > replacements,
                condition: arms.last().map(|(_, it)| it.clone()).unwrap_or_default(),
            };
            self.rows.push(row);
            tokens.iter().for_each(|token| self.push(token));
        }
    }

    pub fn give_up(&mut self, culprit: Option<&str>) {
        if self.failure.is_none() || culprit.is_none() {
            self.failure = Some(culprit.unwrap_or_default().into());
        }
    }

    fn push(&mut self, token: &Token) {
        match token.kind {
            Lex::OpenBrace => self.open_braces.push(last_namespace(&self.text)),
            Lex::CloseBrace if self.open_braces.pop().is_some() => {}
            // What came before is the end of a body that another macro opened.
            Lex::CloseBrace => {
                self.closed_braces += 1;
                self.rows.drain(..self.rows.len() - 1);
                self.rows[0].offset = 0;
                self.words.clear();
                return self.text.clear();
            }
            Lex::Hash => return,
            kind if kind.is_word() => {
                let Token { at, is_written, is_pasted, .. } = *token;
                self.words.push(Word { offset: self.text.len() as u32, at, is_written, is_pasted });
            }
            _ => {}
        }
        self.text.push_str(&token.text);
        self.text.push(' ');
    }

    pub fn has_words(&self) -> bool {
        !self.words.is_empty()
    }

    /// The word at an offset, or the one after the `~` there.
    pub fn word(&self, offset: u32) -> Option<Word> {
        self.words.get(self.words.partition_point(|word| word.offset < offset)).copied()
    }

    pub fn row(&self, offset: u32) -> &Row {
        &self.rows[self.rows.partition_point(|row| row.offset <= offset) - 1]
    }
}

/// The name in a text that ends in `namespace a :: b `, or else nothing.
fn last_namespace(text: &str) -> Name {
    const LONGEST_HEAD: usize = 16;
    let head = text.split(' ').rev().skip(1).take(LONGEST_HEAD);
    let head: Vec<_> = head.take_while(|word| !matches!(*word, ";" | "{" | "}")).collect();
    let keyword = head.iter().position(|word| *word == "namespace");
    let Some(keyword) = keyword.filter(|&it| it > 0 && !head.contains(&"inline")) else {
        return Name::default();
    };
    let qualifiers = head[1..keyword].iter().step_by(2).take_while(|word| **word == "::").count();
    head[..=2 * qualifiers].iter().rev().copied().collect()
}
