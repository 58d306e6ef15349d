//! The parser, from source to records.

mod declarations;
mod occurrences;
mod preprocessor;
mod robustness;

use symtrail_facts::{Analysis, Depth, Language};

/// The full analysis, after checking that an index would store the same.
fn analyse(text: &str, language: Language) -> Analysis {
    let full = symtrail_cxx::analyse(text, language, Depth::Full);
    let index = symtrail_cxx::analyse(text, language, Depth::Index);
    assert_eq!(index.occurrences, full.occurrences, "{text}");
    assert_eq!(index.declarations, full.declarations, "{text}");
    assert_eq!(index.functions, full.functions, "{text}");
    assert_eq!(index.imports, full.imports, "{text}");
    full
}
