//! Any text is a rule file that can be applied, or an error that names one of its lines.
#![no_main]

use symtrail_facts::{Depth, Language};
use symtrail_resolve::testing::MemoryProgram;
use symtrail_rules::Rules;
use symtrail_tablegen::{Deriver, analyse};

const RECORDS: &str =
    r#"class Op<string n> { list<string> Names = [n, "é"]; } def op_a : Op<"a.b">;"#;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut rules = Rules::default();
    if let Err(error) = rules.add("site.toml", text) {
        assert!((1..=text.split('\n').count()).contains(&error.line), "{error}");
        return;
    }
    let mut program = MemoryProgram::default();
    let file = program.add("a.td", Language::TableGen, RECORDS, analyse(RECORDS, Depth::Index));
    program.add_derivation(file, Deriver::new(rules.clone()).derive(&program, file));
    let naming = rules.naming(&program);
    for name in ["op_a", "OP_A", "a.b.c", "x::é", ""] {
        naming.concept_named(&program, name);
        naming.guessed_in(&program, name);
    }
    naming.stages().for_each(|stage| _ = stage.holds("a/b.td"));
});
