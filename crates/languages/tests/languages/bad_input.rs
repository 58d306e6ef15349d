//! Broken, hostile and packed files.

use std::io::Write;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use symtrail_facts::{Analysis, Depth, FileId, Language, Program, Unit};
use symtrail_languages::{UnpackError, analyse, unpack};
use symtrail_resolve::Resolver;
use symtrail_resolve::testing::{MemoryProgram, fixture_files};

use crate::samples;

/// Analyses and resolves the first file of a program, and checks what [`Analysis`] promises.
fn resolve_all(program: &MemoryProgram) -> (Analysis, usize) {
    let (file, text) = (FileId(0), &*program.text(FileId(0)));
    let analysis = analyse(text, program.file(file).language, Depth::Full);
    let tokens: Vec<_> = analysis.tokens.iter().map(|token| token.span).collect();
    let names: Vec<_> = analysis.occurrences.iter().map(|found| found.span).collect();
    for spans in [&tokens, &names] {
        assert!(spans.windows(2).all(|pair| pair[0].end <= pair[1].start), "{text}");
        assert!(spans.iter().all(|it| text.get(it.range()).is_some_and(|it| !it.is_empty())));
    }
    let all: Vec<_> = (0..names.len()).collect();
    let resolved =
        Resolver::default().resolve(program, Unit { file, text, analysis: &analysis }, &all);
    (analysis, resolved.iter().flatten().count())
}

fn only(language: Language, text: &str) -> MemoryProgram {
    let mut program = MemoryProgram::default();
    program.add("a", language, text, analyse(text, language, Depth::Index));
    program
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 20, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_sample_with_a_hole_keeps_its_promises(start in 0.0..1.0, length in 1..60_usize, other in 0..Language::ALL.len()) {
        for (_, sample) in samples::all() {
            for (path, marked) in fixture_files(&sample) {
                let whole = samples::unmarked(marked).0;
                let start = whole.floor_char_boundary((start * whole.len() as f64) as usize);
                let text = [&whole[..start], "é", &whole[whole.floor_char_boundary(start + length)..]].concat();
                for language in [Language::detect(path, &whole), Language::ALL[other]] {
                    if !matches!(language, Language::C | Language::Cxx) {
                        resolve_all(&only(language, &text));
                    }
                }
            }
        }
    }
}

#[test]
fn what_a_grammar_refuses_keeps_its_identifiers() {
    for (text, reason) in [
        ("function needle(){a;}".repeat(2_000), "minified"),
        (format!("needle = {}", "[() => {\n".repeat(5_000) + &"}]\n".repeat(5_000)), "deep"),
        ("// padding\n".repeat(400_000) + "needle()", "larger than 4 MiB"),
    ] {
        let analysis = analyse(&text, Language::JavaScript, Depth::Index);
        assert!(
            analysis.note.as_ref().is_some_and(|note| note.contains(reason)),
            "{:?}",
            analysis.note
        );
        assert!(analysis.occurrences.iter().any(|found| found.span.of(&text) == "needle"));
    }
}

#[test]
fn a_syntax_error_is_noted_and_costs_only_itself() {
    let analysis =
        analyse("def a(): pass\nx = = 1\ndef b(): pass\n", Language::Python, Depth::Index);
    assert!(analysis.note.unwrap().contains("line 2"));
    assert_eq!(analysis.functions.iter().map(|it| &*it.name).collect::<Vec<_>>(), ["a", "b"]);
}

#[test]
fn circles_and_long_chains_end() {
    let chain: String = (1..5_000).map(|n| format!(" v{n} = v{}.next()\n", n - 1)).collect();
    for fixture in [
        "//= a.py\nfrom b import *\nclass A(B): pass\nA().x\nx\n//= b.py\nfrom a import *\nclass B(A): pass\n",
        "//= lib.rs\nuse a::*;\nmod a { pub use super::*; pub use self::y as x; pub use self::x as y; }\n\
         type T = T;\nfn f(t: T) { t.g(); x(); z(); }\n",
        "//= A.java\nclass A extends A.B { class B extends A { B b; } void f(B b) { b.b.c(); d(); } }\n",
        "//= a.js\nconst a = b.c, b = a.c;\nfunction f() { var d = e.c, e = d.c; }\n",
        &format!("//= a.py\nclass N:\n def next(self) -> 'N': pass\ndef f(v0: N):\n{chain}"),
    ] {
        let (analysis, resolved) = resolve_all(&MemoryProgram::from_fixture(fixture, analyse));
        assert!(analysis.note.is_none() && resolved > 0, "{:?}", analysis.note);
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_compressed_file_is_its_text_and_an_archive_its_names() {
    let unpacked = unpack("a.PY.GZ", &gzip(b"x = 1\r\n"), 100).unwrap().unwrap();
    assert_eq!((&*unpacked.text, unpacked.language), ("x = 1\n", Language::Python));

    let mut header = tar::Header::new_gnu();
    header.set_size(0);
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_data(&mut header, "src/a.c", &[][..]).unwrap();
    let packed = gzip(&archive.into_inner().unwrap());
    assert_eq!(unpack("a.tar.gz", &packed, 10_000).unwrap().unwrap().text, "src/a.c\n");
}

#[test]
fn unpacking_has_a_limit_and_names_damage() {
    let packed = gzip(&[b'a'; 10_000]);
    assert!(matches!(unpack("a.gz", &packed, 9_999), Err(UnpackError::TooLarge { .. })));
    let cut = &packed[..packed.len() / 2];
    assert!(matches!(unpack("a.gz", cut, 10_000), Err(UnpackError::Damaged { .. })));
}
