//! Merges segments, retires what no project keeps, and deletes what nobody can need.
//!
//! A merge writes new pages and bundles only: the rows of documents stay where they are.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::sync::Arc;

use roaring::RoaringBitmap;
use serde_json::json;
use symtrail_store::liveness::{self, FEW_PROJECTS, Liveness};
use symtrail_store::postings::merging::{Candidate, choose};
use symtrail_store::{Effort, Part, Reader, Result, Terms};

use crate::lease::Lease;
use crate::pages;
use crate::reader::ClusterReader;
use crate::root::{Root, Segment, ids_of};
use crate::rows::among;
use crate::writer::ClusterWriter;

/// The key of the lease that a sweep holds.
pub const LEASE: &str = "lease-sweep";

pub fn sweep(writer: &ClusterWriter, effort: Effort) -> Result<()> {
    let (base, records) = (&*writer.base, &writer.base.records);
    let has_abandoned = forget_dead_writers(base, effort)?;
    let (projects, released) = (base.catalogue.projects.len(), base.root.released_bytes);
    let is_due = liveness::is_due(effort, projects, released);
    let mut liveness = Liveness::default();
    let live = if is_due { liveness.add(base)? } else { base.documents.clone() };
    for group in choose(base.root.segments.iter().map(|it| measure(it, &live)).collect(), effort) {
        let group: Vec<_> = group.into_iter().map(|candidate| candidate.segment).collect();
        merge(writer, &group, &live)?;
        let (dropped, mut is_revived) = (ids_of(&group) - &live, false);
        let committed = writer.commit(|newest| {
            // Since the sweep began, a project may have come to share a document that was dead.
            let current = || ClusterReader::open(records, newest.clone(), Some(base));
            is_revived = is_due && !liveness.add(&current()?)?.is_disjoint(&dropped);
            let before = newest.segments.len();
            newest.segments.retain(|segment| group.iter().all(|old| old.id != segment.id));
            match before - newest.segments.len() {
                0 if group.iter().all(|old| old.documents.is_disjoint(&live)) => return Ok(false),
                removed if removed < group.len() || is_revived => return Err(writer.conflict()),
                _ => newest.retire(dropped.clone(), records.0.timing.grace),
            }
            Ok(true)
        });
        match committed {
            Err(_) if is_revived => return Ok(()),
            committed => committed?,
        };
    }
    if is_due && projects > FEW_PROJECTS && released > 0 {
        base.root.update(records, |newest| {
            newest.released_bytes = newest.released_bytes.saturating_sub(released);
            Ok(true)
        })?;
    }
    delete_unneeded(base, has_abandoned || effort == Effort::Thorough)
}

/// Takes off the root's list the writers that no longer hold their lease, which stops them from
/// publishing. Returns whether there were any.
fn forget_dead_writers(base: &ClusterReader, effort: Effort) -> Result<bool> {
    let (records, mut has_found) = (&base.records, false);
    for key in base.root.writers.values().map(|it| &it.lease).collect::<BTreeSet<_>>() {
        let lease = match effort {
            _ if key == LEASE => None,
            Effort::Thorough => Some(Lease::wait(records, key, &|| {})?),
            Effort::Routine => Lease::unless_in_use(records, key)?,
        };
        if lease.is_some() || key == LEASE {
            base.root.update(records, |newest| {
                let before = newest.writers.len();
                newest.writers.retain(|_, writer| writer.lease != *key);
                has_found |= newest.writers.len() < before;
                Ok(newest.writers.len() < before)
            })?;
        }
    }
    Ok(has_found)
}

fn measure(segment: &Arc<Segment>, live: &RoaringBitmap) -> Candidate<Arc<Segment>> {
    let (kept, all) = (segment.documents.intersection_len(live), segment.documents.len());
    // So that empty documents count as something.
    let bytes = segment.bytes + all;
    let live_bytes = (bytes * kept).div_ceil(all);
    Candidate {
        segment: segment.clone(),
        bytes,
        live_bytes,
        documents: kept as usize,
        has_dead: kept < all,
    }
}

fn merge(writer: &ClusterWriter, group: &[Arc<Segment>], live: &RoaringBitmap) -> Result<()> {
    let rows = &writer.base.rows;
    let mut documents = BTreeMap::new();
    for segment in group.iter().filter(|segment| !segment.documents.is_disjoint(live)) {
        // Copying what is left would hide the loss from every later check.
        if !rows.has_all_rows(&[segment.id].into())? {
            return Err(segment.damaged());
        }
        let share = segment.bytes / segment.documents.len();
        documents
            .extend((&segment.documents & live).iter().map(|id| (id, (Terms::default(), share))));
        let only = std::slice::from_ref(segment);
        pages::scan(rows, only, json!({"match_all": {}}), &|_| true, &mut |key, postings| {
            for posting in postings {
                if let Some((terms, _)) = documents.get_mut(&posting.id) {
                    terms.push(key, posting.usage);
                }
            }
            ControlFlow::Continue(())
        })?;
    }
    writer.base.prefetch(&Vec::from_iter(documents.keys().copied()), &[Part::Header])?;
    let mut batch = writer.new_batch();
    for (id, (terms, share)) in documents {
        batch.post(id, &writer.base.part(id, Part::Header)?, &terms, share)?;
    }
    batch.flush()
}

/// Deletes the rows whose grace is over, and those of writers that never published.
///
/// This is safe even if the lease has been lost. A writer that is not in the root that is read here
/// either can no longer publish, or begins later, and so has only ids from the ceiling on.
fn delete_unneeded(base: &ClusterReader, suspects_orphans: bool) -> Result<()> {
    let (records, rows) = (&base.records, &base.rows);
    let (ceiling, mut has_expired) = (records.reserve(0)?, false);
    let root: Root = base.root.update(records, |newest| {
        let is_changed = newest.expire(records.0.timing.grace);
        has_expired |= is_changed;
        Ok(is_changed)
    })?;
    if has_expired || suspects_orphans {
        let running = json!({"terms": {"owner": Vec::from_iter(root.writers.keys())}});
        rows.refresh()?;
        rows.delete(&json!({"bool": {
            "filter": {"range": {"id": {"lt": ceiling}}},
            "must_not": [among(&root.ids()), running],
        }}))?;
    }
    Ok(())
}
