//! Each test is a small C or C++ tree, in which marks say what each name should mean.
//!
//! `«1»` stands before a target. `‸1` stands before a name that certainly has that target, `‸?1`
//! before one that has it as a guess, and `‸0` before one that has none.

mod builds;
mod cycles;
mod limits;
mod lookup;
mod macros;
mod overloads;
mod types;

use std::collections::BTreeMap;

use symtrail_facts::text::{LineIndex, Position};
use symtrail_facts::{Depth, Preferences, Program, Unit};
use symtrail_resolve::Resolver;
use symtrail_resolve::testing::{MemoryProgram, fixture_files};

struct Use<'a> {
    path: &'a str,
    offset: u32,
    label: u32,
    is_certain: bool,
}

#[derive(Default)]
struct Marked<'a> {
    /// Without the marks.
    fixture: String,
    targets: BTreeMap<u32, (&'a str, Position)>,
    uses: Vec<Use<'a>>,
}

fn unmark(fixture: &str) -> Marked<'_> {
    let mut marked = Marked::default();
    for (path, mut rest) in fixture_files(fixture) {
        let mut text = String::new();
        while let Some(at) = rest.find(['«', '‸']) {
            text += &rest[..at];
            let (offset, is_target) = (text.len() as u32, rest[at..].starts_with('«'));
            rest = rest[at..].trim_start_matches(['«', '‸']);
            let is_certain = !rest.starts_with('?');
            rest = rest.trim_start_matches('?');
            let (digits, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap());
            let label = digits.parse().unwrap();
            rest = after.trim_start_matches('»');
            if is_target {
                marked.targets.insert(label, (path, LineIndex::new(&text).position(offset)));
            } else {
                marked.uses.push(Use { path, offset, label, is_certain });
            }
        }
        marked.fixture += &format!("//= {path}\n{text}{rest}");
    }
    marked
}

#[track_caller]
fn check(fixture: &str) {
    check_with(Preferences::default(), fixture);
}

#[track_caller]
fn check_with(preferences: Preferences, fixture: &str) {
    let Marked { fixture, targets, uses } = unmark(fixture);
    let mut program = MemoryProgram::from_fixture(&fixture, symtrail_cxx::analyse);
    let conventions = symtrail_rules::Rules::default().conventions();
    program.preferences = Preferences { conventions, ..preferences };
    let deriver = symtrail_macros::Deriver::default();
    let derive = |file| (file, deriver.derive(&program, file));
    for (file, derivation) in program.files().into_iter().map(derive).collect::<Vec<_>>() {
        program.add_derivation(file, derivation);
    }
    assert!(!uses.is_empty());
    let (resolver, mut wrong) = (Resolver::default(), Vec::new());
    let mut ids = BTreeMap::new();
    for Use { path, offset, label, is_certain } in uses {
        let file = program.file_at(path).unwrap();
        let text = program.text(file);
        let analysis = symtrail_cxx::analyse(&text, program.file(file).language, Depth::Full);
        let unit = Unit { file, text: &text, analysis: &analysis };
        let index = analysis.occurrence_at(offset).expect("a name after the mark");
        let alone = resolver.resolve(&program, unit, &[index]).remove(0);
        let all: Vec<_> = (0..analysis.occurrences.len()).collect();
        assert_eq!(resolver.resolve(&program, unit, &all)[index], alone, "alone and with the rest");
        // References are found by id, so all that share a target and a name must share it.
        if let Some(it) = &alone {
            let id = *ids
                .entry((label, analysis.occurrences[index].span.of(&text).to_owned()))
                .or_insert(it.id);
            assert_eq!(id, it.id, "the id of {}", it.symbol);
        }
        let found = alone.map(|it| {
            (program.file(it.target.file).path.to_string(), it.target.position, it.certain)
        });
        let wanted = (label > 0).then(|| (targets[&label].0.into(), targets[&label].1, is_certain));
        if found != wanted {
            let Position { line, column } = LineIndex::new(&text).position(offset);
            wrong.push(format!("{path}:{line}:{column} is {found:?}, not {wanted:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
