//! The order of the symbols of one name. It is that of `def`, so that search and completion agree
//! with it.

use std::sync::Arc;

use roaring::RoaringBitmap;
use symtrail_api::Result;
use symtrail_documents::keys::{self, Usage};
use symtrail_facts::{Declaration, FileId, Kind, Program};
use symtrail_navigate::{Selection, select};
use symtrail_snapshot::{SizedCache, Snapshot, View};

/// Nobody pages through more declarations of one name than this.
const MAX_RANKED: usize = 256;
/// How many files may declare a name before ranking them all would hold up a search.
const MAX_DECLARERS: usize = 600;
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
    let selections = match likeliest_declarers(snapshot, target)? {
        Some(declarers) => vec![Selection::spelled(snapshot, target).declared_in(declarers)],
        None => select(&view, target)?,
    };
    for selection in selections.iter().filter(|it| it.snapshot.project == snapshot.project) {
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

/// Of the thousands of files that declare a name such as `size`, returns those that are worth ranking:
/// fields and forward declarations go first. Returns `None` if there are few enough to rank them all.
fn likeliest_declarers(snapshot: &Snapshot, name: &str) -> Result<Option<RoaringBitmap>> {
    if snapshot.declarers(name).all.len() <= MAX_DECLARERS as u64 {
        return Ok(None);
    }
    let mut tiers: [RoaringBitmap; 3] = Default::default();
    for posting in snapshot.postings(&keys::word(name))? {
        let usage = Usage::of(posting.usage);
        let is_defined = usage.contains(Usage::DEFINED);
        let tier = match usage.kind() {
            _ if !usage.contains(Usage::DECLARED) => continue,
            Some(kind) if kind.is_record() => usize::from(!is_defined) * 2,
            Some(Kind::Field | Kind::Property) => 2,
            Some(_) => 0,
            None => 1,
        };
        tiers[tier].insert(posting.id);
    }
    let mut kept = RoaringBitmap::new();
    for tier in tiers {
        let room = MAX_DECLARERS - kept.len() as usize;
        if tier.len() as usize <= room {
            kept |= tier;
        } else if kept.is_empty() {
            let mut files = snapshot.sorted(&tier)?;
            files.sort_by_key(|it| (it.header.category, it.path().matches('/').count()));
            kept.extend(files.iter().take(room).map(|it| it.id.0));
        }
    }
    Ok(Some(kept))
}
