//! The C and C++ parser.

use symtrail_facts::{Analysis, Depth, Language};

pub fn analyse(_text: &str, _language: Language, _depth: Depth) -> Analysis {
    Analysis::default()
}
