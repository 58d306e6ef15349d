//! Chooses and runs the analyser of a file.

use symtrail_facts::{Analysis, Depth, Language};

pub fn analyse(text: &str, language: Language, depth: Depth) -> Analysis {
    match language {
        Language::C | Language::Cxx => symtrail_cxx::analyse(text, language, depth),
        Language::TableGen => symtrail_tablegen::analyse(text, depth),
        Language::LlvmIr => symtrail_tablegen::analyse_ir(text, depth),
        _ => Analysis::default(),
    }
}
