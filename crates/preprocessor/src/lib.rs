//! What a C preprocessor would decide, estimated with no build to go by: which file an `#include`
//! names, and whether an `#if` holds. Macro expansion and the C++ resolver both ask here.
//!
//! Invariant: no code here knows a code base. Such knowledge comes from rule files, as
//! [`symtrail_facts::Conventions`].

pub mod conditions;
mod evaluator;
pub mod includes;
pub mod odds;
pub mod paths;
pub mod search_path;
