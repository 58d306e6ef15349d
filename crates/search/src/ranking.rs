//! The order of the symbols of one name. It is that of `def`, so that search and completion agree
//! with it.

use std::sync::Arc;

use symtrail_api::Result;
use symtrail_facts::{Declaration, FileId};
use symtrail_navigate::select;
use symtrail_snapshot::{SizedCache, Snapshot, View};

/// Nobody pages through more declarations of one name than this.
const MAX_RANKED: usize = 256;
const CACHE_MEGABYTES: u64 = 4;

pub struct Ranked {
    /// The file in which its place lies, also where a macro makes it.
    pub file: FileId,
    pub declaration: Arc<Declaration>,
}

/// Completion asks for the same names with each letter that is typed.
struct Rankings(SizedCache<String, Arc<[Ranked]>>);

/// The best declarations of a name or a qualified name in one snapshot, definitions first.
pub fn ranked(view: &View, snapshot: &Snapshot, target: &str) -> Result<Arc<[Ranked]>> {
    let weigh = |all: &Arc<[Ranked]>| all.len() * 2 * size_of::<Declaration>();
    let known = snapshot.memo(|| Ok(Rankings(SizedCache::new(CACHE_MEGABYTES, weigh))))?;
    if let Some(ranked) = known.0.get(target) {
        return Ok(ranked);
    }
    let view = view.clone().with_snapshots(vec![snapshot.clone()]);
    let mut ranked = Vec::new();
    for selection in
        select(&view, target)?.iter().filter(|it| it.snapshot.project == snapshot.project)
    {
        let own =
            selection.candidates()?.iter().filter(|it| snapshot.files().contains(it.file.id.0));
        ranked.extend(own.take(MAX_RANKED).map(|candidate| Ranked {
            file: candidate.file.id,
            declaration: candidate.declared.declaration.clone(),
        }));
    }
    // A resolver that the deadline has stopped may have given another order.
    let ranked = Arc::from(ranked);
    Ok(if view.budget.is_spent() { ranked } else { known.0.insert(target.to_owned(), ranked) })
}
