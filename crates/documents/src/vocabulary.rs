//! Gathers each distinct word and name of a file, with all the ways in which it is used.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use symtrail_facts::{Analysis, Binding, Class, Declaration, Flags, Kind, Occurrence};
use symtrail_store::Terms;

use crate::keys::{self, LONGEST_WORD, Trait, Usage};
use crate::words::{self, MARKS, PUNCTUATION, TokenKind};

const PLACES: [Usage; 3] = [Usage::CODE, Usage::COMMENT, Usage::STRING];

#[derive(Default)]
pub struct Vocabulary<'a> {
    /// In the order of the text, so that what follows reads its memory in order too.
    usages: IndexMap<&'a str, Usage, FxBuildHasher>,
}

impl<'a> Vocabulary<'a> {
    pub fn of_file(text: &'a str, analysis: &'a Analysis) -> Vocabulary<'a> {
        let mut usages = IndexMap::<&str, Usage, FxBuildHasher>::default();
        usages.reserve(text.len() / 80);
        // The punctuation marks in each of the places.
        let mut marks = [0; PLACES.len()];
        let mut classes = analysis.tokens.as_slice();
        let mut names = analysis.occurrences.as_slice();
        // Most names are exactly one word, and share its lookup.
        let mut other_names = Vec::new();
        let mut declared = vec![false; analysis.declarations.len()];
        let mut tokens = words::tokens(text);
        let (mut place, mut place_end) = (0, 0);
        loop {
            marks[place] |= tokens.pass_marks(place_end);
            let Some((span, kind)) = tokens.next() else { break };
            if span.start >= place_end {
                while classes.first().is_some_and(|token| token.span.end <= span.start) {
                    classes = &classes[1..];
                }
                (place, place_end) = match classes.first() {
                    None => (0, text.len() as u32),
                    Some(token) if span.start < token.span.start => (0, token.span.start),
                    Some(token) if token.class == Class::Comment => (1, token.span.end),
                    Some(token) if token.class == Class::String => (2, token.span.end),
                    Some(token) => (0, token.span.end),
                };
            }
            if kind == TokenKind::Punctuation {
                marks[place] |= MARKS[usize::from(text.as_bytes()[span.start as usize])];
                continue;
            }
            let usage = usages.entry(span.of(text)).or_default();
            *usage |= PLACES[place];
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
        for (place, marks) in PLACES.into_iter().zip(marks) {
            for at in (0..PUNCTUATION.len()).filter(|at| marks >> at & 1 == 1) {
                *usages.entry(&PUNCTUATION[at..=at]).or_default() |= place;
            }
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
