//! Tests of the analysers, of the evaluator, and of naming rules over what they find.

mod analysis;
mod evaluation;
mod rules;

use symtrail_facts::{Analysis, Language};
use symtrail_resolve::testing::MemoryProgram;
use symtrail_tablegen::{Deriver, analyse};

/// A fixture with all its derived records, and the notes of their derivations.
fn derived(fixture: &str, deriver: &Deriver) -> (MemoryProgram, Vec<String>) {
    let mut program =
        MemoryProgram::from_fixture(fixture, |text, language, depth| match language {
            Language::TableGen => analyse(text, depth),
            _ => Analysis::default(),
        });
    let derivations: Vec<_> =
        program.files().into_iter().map(|file| (file, deriver.derive(&program, file))).collect();
    let notes = derivations.iter().filter_map(|(_, derivation)| derivation.note.clone()).collect();
    for (file, derivation) in derivations {
        program.add_derivation(file, derivation);
    }
    (program, notes)
}
