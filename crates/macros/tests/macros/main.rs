//! Each test gives a small tree and the names that its macros should make.

mod budget;
mod choice;
mod inputs;
mod replacement;
mod tables;
mod uses;

use symtrail_facts::{Derivation, Flags, Program};
use symtrail_macros::Deriver;
use symtrail_resolve::testing::MemoryProgram;

fn program(fixture: &str) -> MemoryProgram {
    MemoryProgram::from_fixture(fixture, symtrail_cxx::analyse)
}

fn derive(program: &MemoryProgram, path: &str) -> Derivation {
    Deriver::default().derive(program, program.file_at(path).expect("a file of the fixture"))
}

/// A line for each derived declaration and function of one origin.
fn describe(program: &MemoryProgram, derivation: &Derivation) -> Vec<String> {
    let mut lines = Vec::new();
    for record in &derivation.records {
        let (file, text) = (program.file(record.subject), program.text(record.subject));
        for found in &record.declarations {
            let (path, at, name) = (&file.path, found.position, found.qualified_name("::"));
            let mut line = format!("{path}:{}:{} {} {name}", at.line, at.column, found.kind);
            if !found.flags.contains(Flags::DEFINITION) {
                line += " declared";
            }
            if let Some(detail) = found.detail.as_ref().filter(|it| !it.condition.is_empty()) {
                line += &format!(" if {}", detail.condition);
            }
            lines.push(line);
        }
        let functions = record.functions.iter();
        lines.extend(functions.map(|it| format!("{} spans {}", it.name, it.span.of(&text))));
    }
    lines
}

/// The origin is the last file of the fixture.
#[track_caller]
fn check(fixture: &str, expected: &[&str]) {
    let program = program(fixture);
    let derivation = Deriver::default().derive(&program, *program.files().last().unwrap());
    assert_eq!(describe(&program, &derivation), expected);
    assert_eq!(derivation.note, None);
}

fn names(derivation: &Derivation) -> Vec<&str> {
    let declarations = derivation.records.iter().flat_map(|record| &record.declarations);
    declarations.map(|declaration| declaration.name.as_str()).collect()
}
