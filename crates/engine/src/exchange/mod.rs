//! Gives an index's names to other tools, and takes a compiler's word on them from a SCIP index.

mod export;
mod import;

pub use export::{Exported, export_scip, export_tags};
pub use import::{Imported, ScipImport};
