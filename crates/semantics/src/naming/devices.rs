//! Leads from a device tree's `compatible` string to the drivers that list it.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use symtrail_api::Result;
use symtrail_documents::keys::{self, Usage};
use symtrail_facts::{Class, FilePosition, Kind, Language, Resolution};
use symtrail_snapshot::Snapshot;

/// How many of the files that may hold the string are read.
const MAX_FILES: usize = 200;

/// A guess, as nothing but the text of the string joins the two.
pub fn driver_of(snapshot: &Snapshot, compatible: &str) -> Option<Resolution> {
    let mut places = snapshot.record_error(drivers(snapshot, compatible))?.into_iter();
    Some(Resolution {
        symbol: compatible.into(),
        id: FxBuildHasher.hash_one(("compatible", compatible)),
        kind: Kind::Node,
        target: places.next()?,
        certain: false,
        symbol_is_certain: true,
        overload_is_open: false,
        alternatives: places.collect(),
    })
}

fn drivers(snapshot: &Snapshot, compatible: &str) -> Result<Vec<FilePosition>> {
    let mut sources = snapshot.having(&keys::language(Language::C))?;
    sources |= snapshot.having(&keys::language(Language::Rust))?;
    let files = snapshot.sorted(&(snapshot.holding(compatible, Usage::STRING)? & sources))?;
    let (literal, mut found) = (format!("\"{compatible}\""), Vec::new());
    for file in files.iter().take(MAX_FILES) {
        let text = file.text()?;
        for (offset, _) in text.match_indices(&literal) {
            if file.marks()?.class_at(offset as u32) == Some(Class::String) {
                let position = text.line_index().position(offset as u32 + 1);
                // A table's row binds the driver, while other code only looks for the device.
                let line = text.line(position.line);
                let rank = (!line.contains(".compatible"), line.contains("compatible("));
                found
                    .push(((file.header.category, rank), FilePosition { file: file.id, position }));
            }
        }
    }
    found.sort_by_key(|(rank, _)| *rank);
    Ok(found.into_iter().map(|(_, place)| place).collect())
}
