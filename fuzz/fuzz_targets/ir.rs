//! Any text can be analysed as LLVM IR.
#![no_main]

use symtrail_facts::Depth;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for depth in [Depth::Index, Depth::Full] {
        symtrail_fuzz::check_spans(text, &symtrail_llvm_ir::analyse(text, depth));
    }
});
