//! Gathers each distinct word and name of a file, with all the ways in which it is used.

use rustc_hash::FxHashMap;
use symtrail_facts::{Analysis, Binding, Class, Declaration, Flags, Kind, Occurrence};
use symtrail_store::Terms;

use crate::keys::{self, LONGEST_WORD, Trait, Usage};
use crate::words::{self, TokenKind};

#[derive(Default)]
pub struct Vocabulary<'a> {
    usages: FxHashMap<&'a str, Usage>,
}

impl<'a> Vocabulary<'a> {
    pub fn of_file(text: &'a str, analysis: &'a Analysis) -> Vocabulary<'a> {
        let mut usages = FxHashMap::<&str, Usage>::default();
        usages.reserve(text.len() / 80);
        let mut punctuation = [Usage::empty(); 128];
        let mut classes = analysis.tokens.as_slice();
        let mut names = analysis.occurrences.as_slice();
        // Most names are exactly one word, and share its lookup.
        let mut other_names = Vec::new();
        let mut declared = vec![false; analysis.declarations.len()];
        for (span, kind) in words::tokens(text) {
            while classes.first().is_some_and(|token| token.span.end <= span.start) {
                classes = &classes[1..];
            }
            let place = match classes.first().filter(|token| token.span.start <= span.start) {
                Some(token) if token.class == Class::Comment => Usage::COMMENT,
                Some(token) if token.class == Class::String => Usage::STRING,
                _ => Usage::CODE,
            };
            if kind == TokenKind::Punctuation {
                punctuation[usize::from(text.as_bytes()[span.start as usize] & 127)] |= place;
                continue;
            }
            let usage = usages.entry(span.of(text)).or_default();
            *usage |= place;
            while let [name, rest @ ..] = names
                && name.span.start <= span.start
            {
                names = rest;
                if name.span != span {
                    other_names.push(name);
                    continue;
                }
                add_occurrence(usage, name);
                if let Binding::Declares(index) = name.binding
                    && let Some(declaration) = analysis.declarations.get(index as usize)
                    && declaration.name == span.of(text)
                {
                    add_declaration(usage, declaration);
                    declared[index as usize] = true;
                }
            }
        }
        for name in other_names.into_iter().chain(names) {
            add_occurrence(usages.entry(name.span.of(text)).or_default(), name);
        }
        for (byte, usage) in punctuation.into_iter().enumerate().filter(|(_, it)| !it.is_empty()) {
            *usages.entry(&ASCII[byte..=byte]).or_default() |= usage;
        }
        let mut vocabulary = Vocabulary { usages };
        for (declaration, _) in analysis.declarations.iter().zip(declared).filter(|(_, it)| !it) {
            vocabulary.declare(declaration);
        }
        vocabulary
    }

    pub fn declare(&mut self, declaration: &'a Declaration) {
        add_declaration(self.usages.entry(&declaration.name).or_default(), declaration);
    }

    pub fn post(self, terms: &mut Terms) {
        let mut has_long_words = false;
        for (spelling, usage) in self.usages {
            match spelling.len() <= LONGEST_WORD {
                true => terms.push_with(usage.bits(), |key| keys::push_word(key, spelling)),
                false => has_long_words = true,
            }
        }
        if has_long_words {
            terms.push(&Trait::LongWords.key(), 0);
        }
    }
}

/// Each ASCII character at its own offset.
const ASCII: &str = {
    const BYTES: [u8; 128] = {
        let (mut bytes, mut at) = ([0; 128], 0);
        while at < 128 {
            bytes[at] = at as u8;
            at += 1;
        }
        bytes
    };
    match str::from_utf8(&BYTES) {
        Ok(text) => text,
        Err(_) => unreachable!(),
    }
};

fn add_occurrence(usage: &mut Usage, occurrence: &Occurrence) {
    *usage |= Usage::role(occurrence.role);
    if let Some(kind) = occurrence.kind.filter(|_| occurrence.role.declares()) {
        usage.add_kind(kind);
    }
}

fn add_declaration(usage: &mut Usage, declaration: &Declaration) {
    *usage |= Usage::DECLARED | Usage::role(declaration.role());
    usage.add_kind(declaration.kind);
    if declaration.flags.contains(Flags::DEFINITION) {
        *usage |= Usage::DEFINED;
        if declaration.kind == Kind::Macro {
            *usage |= Usage::MACRO;
        }
    }
}
