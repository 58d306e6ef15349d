//! Chooses and runs the analyser of a file.

mod analysis_builder;
mod ctags;
mod lexer;
mod systems;
mod tree;
mod unpack;

use symtrail_facts::{Analysis, Depth, Language, Name};

use analysis_builder::AnalysisBuilder;
pub use ctags::{Ctags, CtagsError};
use lexer::Lexer;
pub use tree::{grammar, syntax_tree};
pub use unpack::{UnpackError, Unpacked, unpack};

/// How deep scopes may nest. Qualified names would grow with the square of any more.
const MAX_NESTING: usize = 500;

/// An analysis takes over twenty times the memory of its text, both in indexing and in a question.
/// The largest headers that real trees have, which list a device's registers, are below this.
const MAX_ANALYSED_BYTES: usize = 32 << 20;

pub fn analyse(text: &str, language: Language, depth: Depth) -> Analysis {
    match language {
        Language::C | Language::Cxx => symtrail_cxx::analyse(text, language, depth),
        Language::TableGen => symtrail_tablegen::analyse(text, depth),
        Language::LlvmIr => symtrail_llvm_ir::analyse(text, depth),
        _ => match tree::analyse(text, language, depth) {
            Some(Ok(analysis)) => analysis,
            Some(Err(reason)) => {
                let note = format!("{reason}, so it is searched as text and by identifier only");
                Analysis { note: Some(note), ..lex(text, language, depth) }
            }
            None => lex(text, language, depth),
        },
    }
}

fn lex(text: &str, language: Language, depth: Depth) -> Analysis {
    let Some(lexer) = Lexer::of(language) else { return Analysis::default() };
    let mut builder = AnalysisBuilder::new(text, depth);
    match language {
        Language::Kconfig => systems::kconfig::read(&mut builder, lexer),
        _ => lexer.scan(&mut builder, 0..text.len()),
    }
    match language {
        Language::Assembly => systems::assembly::read(&mut builder),
        Language::CMake => systems::cmake::read(&mut builder),
        Language::DeviceTree => systems::device_tree::read(&mut builder),
        Language::Make => systems::make::read(&mut builder),
        Language::Protobuf => systems::protobuf::read(&mut builder),
        // The words of a manual page are prose.
        Language::Troff | Language::Mandoc => builder.analysis.occurrences.clear(),
        _ => {}
    }
    builder.finish()
}

fn qualify(container: &str, name: &str, separator: &str) -> Name {
    match (container, name) {
        ("", only) | (only, "") => only.into(),
        _ => [container, separator, name].into_iter().collect(),
    }
}

/// Like [`analyse`], but a panic in an analyser becomes a note, so it costs only that file its names.
pub fn analyse_or_note(text: &str, language: Language, depth: Depth) -> Analysis {
    if text.len() > MAX_ANALYSED_BYTES {
        let megabytes = MAX_ANALYSED_BYTES >> 20;
        let note = format!("it has over {megabytes} MiB of text, so it is searched as text only");
        return Analysis { note: Some(note), ..Analysis::default() };
    }
    std::panic::catch_unwind(|| analyse(text, language, depth)).unwrap_or_else(|_| {
        let note = "its analyser failed, so it is searched as text only; please report this";
        Analysis { note: Some(note.into()), ..Analysis::default() }
    })
}
