//! Any text can be analysed and evaluated as TableGen, and the shipped rules can name its records.
#![no_main]

use symtrail_facts::{Depth, Language, Program};
use symtrail_resolve::testing::MemoryProgram;
use symtrail_rules::Rules;
use symtrail_tablegen::{Deriver, analyse};

libfuzzer_sys::fuzz_target!(|text: &str| {
    symtrail_fuzz::check_spans(text, &analyse(text, Depth::Full));
    let mut program = MemoryProgram::default();
    let analysis = analyse(text, Depth::Index);
    let file = program.add("IR/Intrinsics.td", Language::TableGen, text, analysis);
    program.add_derivation(file, Deriver::default().derive(&program, file));
    let naming = Rules::default().naming(&program);
    for declaration in program.outline(file).iter().take(4) {
        naming.concept_named(&program, &declaration.name);
    }
});
