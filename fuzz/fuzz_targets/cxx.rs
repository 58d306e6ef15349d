//! The C and C++ parser ends on any text, with spans that are in order and in the text.
#![no_main]

use symtrail_facts::{Depth, Language};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for language in [Language::C, Language::Cxx] {
        symtrail_fuzz::check_spans(text, &symtrail_cxx::analyse(text, language, Depth::Full));
    }
});
