//! Makes the document of a file or of a derived record.
//!
//! The facts are six runs: the functions, the imports, the marks, the declarations, the blocks of
//! the text if that is other than the contents, and the sites of macros.

use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;
use symtrail_facts::{Analysis, DerivedRecord, Function, Import, Language};
use symtrail_store::packing::{pack_value, put_run};
use symtrail_store::{Document, Terms};

use crate::keys::{self, Field, Trait};
use crate::vocabulary::Vocabulary;
use crate::{FileCategory, Header, Marks, blocks, declarations, trigrams, words};

/// The time that each step of encoding took.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stages {
    pub contents: Duration,
    pub facts: Duration,
    pub words: Duration,
    pub trigrams: Duration,
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}

/// A file without text has an empty one, and an empty analysis.
pub fn encode_file(
    header: &Header,
    bytes: &[u8],
    text: &str,
    analysis: &Analysis,
    stages: &mut Stages,
) -> Document {
    let contents = timed(&mut stages.contents, || blocks::encode(bytes));
    let facts = timed(&mut stages.facts, || encode_facts(header, text, analysis));
    let terms = timed(&mut stages.words, || {
        let mut terms = file_terms(header, &analysis.imports);
        if analysis.is_cxx && header.language == Language::C && !header.path.ends_with(".c") {
            terms.push(&Trait::CxxHeader.key(), 0);
        }
        Vocabulary::of_file(text, analysis).post(&mut terms);
        terms
    });
    let trigrams = timed(&mut stages.trigrams, || trigrams::of_file(text));
    Document { header: header.encode(), contents, facts, terms, trigrams, same_data_as: None }
}

/// Makes only the facts of a file.
pub fn encode_facts(header: &Header, text: &str, analysis: &Analysis) -> Vec<u8> {
    let converted = header.is_converted.then(|| blocks::encode(text.as_bytes()));
    let Analysis { functions, imports, declarations, .. } = analysis;
    let declarations = declarations::encode(declarations, text);
    facts(functions, imports, analysis, &declarations, &converted.unwrap_or_default())
}

/// The header is the subject's, with the provenance.
pub fn encode_derived(header: &Header, record: &DerivedRecord) -> Document {
    let mut terms = shared_terms(header);
    terms.push(&Field::Subject.key(&record.subject.0.to_string()), 0);
    let mut vocabulary = Vocabulary::default();
    record.declarations.iter().for_each(|declaration| vocabulary.declare(declaration));
    vocabulary.post(&mut terms);
    let declarations = declarations::encode(&record.declarations, "");
    let facts = facts(&record.functions, &record.imports, &Analysis::default(), &declarations, &[]);
    Document { header: header.encode(), facts, terms, ..Document::default() }
}

fn facts(
    functions: &[Function],
    imports: &[Import],
    analysis: &Analysis,
    declarations: &[u8],
    text: &[u8],
) -> Vec<u8> {
    let mut facts = Vec::new();
    put_run(&mut facts, &pack_value(functions));
    put_run(&mut facts, &pack_value(imports));
    put_run(&mut facts, &Marks::encode(analysis));
    put_run(&mut facts, declarations);
    put_run(&mut facts, text);
    put_run(&mut facts, &pack_value(&analysis.sites));
    facts
}

fn shared_terms(header: &Header) -> Terms {
    let mut terms = Terms::default();
    terms.push(&keys::language(header.language), 0);
    if header.category != FileCategory::Primary {
        terms.push(&Trait::Secondary.key(), 0);
    }
    terms
}

fn file_terms(header: &Header, imports: &[Import]) -> Terms {
    let mut keys = FxHashSet::default();
    keys.insert(Field::Path.key(&header.path));
    keys.insert(Field::BaseName.key(header.base_name()));
    keys.extend(words::path_tokens(&header.path).map(|it| Field::PathToken.key(&words::fold(it))));
    keys.extend(imports.iter().map(|import| Field::Imported.key(keys::base_name(&import.path))));
    keys.extend((!header.has_text).then(|| Trait::Binary.key()));
    keys.extend(header.note.is_some().then(|| Trait::Noted.key()));
    let mut terms = shared_terms(header);
    keys.iter().for_each(|key| terms.push(key, 0));
    terms
}
