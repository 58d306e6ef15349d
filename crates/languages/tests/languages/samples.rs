//! Checks the marked source in `tests/samples`. `docs/languages.md` explains the marks.

use std::collections::HashMap;
use std::path::Path;

use symtrail_facts::text::LineIndex;
use symtrail_facts::{Depth, FilePosition, Language, Program, Unit, function_at};
use symtrail_languages::analyse;
use symtrail_resolve::Resolver;
use symtrail_resolve::testing::{MemoryProgram, fixture_files};

/// What a sample says of the name that ends at an offset.
pub struct Mark {
    end: u32,
    is_definition: bool,
    text: String,
}

pub fn unmarked(marked: &str) -> (String, Vec<Mark>) {
    let (mut text, mut marks, mut rest) = (String::new(), Vec::new(), marked);
    while let Some(start) = rest.find(['«', '‹']) {
        text.push_str(&rest[..start]);
        let (mark, after) = rest[start..].split_once(['»', '›']).expect("a mark is closed");
        let (is_definition, mark) = (mark.starts_with('«'), mark.trim_start_matches(['«', '‹']));
        marks.push(Mark { end: text.len() as u32, is_definition, text: mark.into() });
        rest = after;
    }
    (text + rest, marks)
}

/// Each sample's name and marked text.
pub fn all() -> Vec<(String, String)> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples");
    let paths = directory.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let name = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let mut all: Vec<_> =
        paths.map(|it| (name(&it), std::fs::read_to_string(it).unwrap())).collect();
    all.sort();
    all
}

/// Every mark that is wrong. `order` says in which order the files are numbered.
fn faults(sample: &str, order: impl Fn(&mut [(&str, &str)])) -> Vec<String> {
    let mut files: Vec<_> = fixture_files(sample).collect();
    order(&mut files);
    let mut program = MemoryProgram::default();
    let mut units = Vec::new();
    for (path, marked) in files {
        let (text, marks) = unmarked(marked);
        let language = Language::detect(path, &text);
        let file = program.add(path, language, &text, analyse(&text, language, Depth::Index));
        units.push((file, analyse(&text, language, Depth::Full), text, marks));
    }
    let resolver = Resolver::default();
    let (mut faults, mut labels, mut seen) = (Vec::new(), HashMap::new(), Vec::new());
    for (file, analysis, text, marks) in &units {
        faults.extend(analysis.note.clone());
        let lines = LineIndex::new(text);
        for mark in marks {
            let at = format!("{}:{}", program.file(*file).path, lines.position(mark.end).line);
            let Some(index) = analysis.occurrence_at(mark.end - 1) else {
                faults.push(format!("{at}: no name before `{}`", mark.text));
                continue;
            };
            let found = analysis.occurrences[index];
            let unit = Unit { file: *file, text, analysis };
            let resolution = resolver.resolve(&program, unit, &[index]).pop().unwrap();
            let (name, mut words) = (found.span.of(text), mark.text.split(' '));
            if !mark.is_definition {
                let scope = function_at(&analysis.functions, found.span.start).map(|it| &it.name);
                seen.push((at, name, words, resolution, found.role, scope));
                continue;
            }
            let (kind, label) = (words.next().unwrap(), full_label(name, words.next()));
            let expected = format!("{kind} {}", label.split('#').next().unwrap());
            let actual = resolution.as_ref().filter(|_| found.role.declares());
            let actual = actual.map(|it| format!("{} {}", it.kind, it.symbol)).unwrap_or_default();
            if actual != expected {
                faults.push(format!("{at}: `{name}` defines `{actual}`, not `{expected}`"));
            }
            let place = FilePosition { file: *file, position: lines.position(found.span.start) };
            labels.insert(place, (label, resolution.map(|it| it.id)));
        }
    }
    for (at, name, mut words, resolution, role, scope) in seen {
        let actual = resolution.map_or("-".into(), |found| {
            let label = match labels.get(&found.target) {
                Some((label, id)) if *id == Some(found.id) => label.clone(),
                Some(_) => "another id".into(),
                None => program.file(found.target.file).path.to_string(),
            };
            label + if found.certain { "" } else { "?" }
        });
        let expected = full_label(name, words.next());
        if actual != expected {
            faults.push(format!("{at}: `{name}` leads to `{actual}`, not `{expected}`"));
        }
        for word in words {
            let holds = match word.strip_prefix("in:") {
                Some(function) => scope.map_or("", |name| name) == function,
                None => role.name() == word,
            };
            if !holds {
                faults.push(format!("{at}: `{name}` is a {role} in {scope:?}, not `{word}`"));
            }
        }
    }
    faults
}

/// A label may leave out a symbol that is the name itself.
fn full_label(name: &str, label: Option<&str>) -> String {
    match label.unwrap_or_default() {
        label if label.is_empty() || label.starts_with(['#', '?']) => format!("{name}{label}"),
        label => label.into(),
    }
}

#[test]
fn every_mark_holds_however_files_are_numbered() {
    let mut all_faults = Vec::new();
    for (name, sample) in all() {
        assert!(sample.contains('«') && sample.contains('‹'), "{name} has no marks");
        all_faults.extend(faults(&sample, |_| {}));
        all_faults.extend(faults(&sample, |files| files.reverse()));
    }
    all_faults.sort();
    all_faults.dedup();
    assert!(all_faults.is_empty(), "\n{}", all_faults.join("\n"));
}

#[test]
fn a_wrong_mark_is_a_fault() {
    let sample = "//= a.py\ndef f«class»(x«argument»): return x‹f in:g›\n";
    assert_eq!(faults(sample, |_| {}).len(), 3);
}

#[test]
fn every_query_has_a_sample() {
    let shared = ["ecmascript", "jsx"];
    let samples: Vec<_> = all().into_iter().map(|(name, _)| name).collect();
    for query in Path::new(env!("CARGO_MANIFEST_DIR")).join("queries").read_dir().unwrap() {
        let path = query.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        assert!(shared.contains(&name) || samples.iter().any(|it| it == name), "{name}");
    }
}
