//! Merges a project's segments, retires what it no longer keeps, and deletes what nobody can need.
//!
//! A merge writes new pages and bundles only: the rows of documents stay where they are.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::SystemTime;

use roaring::RoaringBitmap;
use serde_json::json;
use symtrail_store::postings::merging::{Candidate, choose};
use symtrail_store::{Effort, Part, Project, Reader, Result, Terms, members};

use crate::pages;
use crate::root::{Retired, Segment, ids_of};
use crate::rows::among;
use crate::writer::ClusterWriter;

pub fn sweep(writer: &ClusterWriter, effort: Effort) -> Result<()> {
    let (base, mut live) = (&writer.base, RoaringBitmap::new());
    for root in
        base.root.catalogue.projects.get(&writer.project).into_iter().flat_map(Project::roots)
    {
        live.insert(root);
        live |= members(base, root)?;
    }
    let segments = &base.root.holdings[&writer.project].segments;
    for group in choose(segments.iter().map(|it| measure(it, &live)).collect(), effort) {
        let group: Vec<_> = group.into_iter().map(|candidate| candidate.segment).collect();
        merge(writer, &group, &live)?;
        writer.holding(|holding| {
            holding.segments.retain(|segment| group.iter().all(|old| old.id != segment.id));
            holding.retired.push(Retired { since: SystemTime::now(), ids: ids_of(&group) - &live });
        })?;
        writer.commit()?;
    }
    delete_unneeded(writer)
}

fn measure(segment: &Arc<Segment>, live: &RoaringBitmap) -> Candidate<Arc<Segment>> {
    let (kept, all) = (segment.documents.intersection_len(live), segment.documents.len());
    // So that empty documents count as something.
    let bytes = segment.bytes + all;
    let live_bytes = (bytes * kept).div_ceil(all);
    Candidate { segment: segment.clone(), bytes, live_bytes, has_dead: kept < all }
}

fn merge(writer: &ClusterWriter, group: &[Arc<Segment>], live: &RoaringBitmap) -> Result<()> {
    let rows = &writer.base.rows;
    let mut documents = BTreeMap::new();
    for segment in group.iter().filter(|segment| !segment.documents.is_disjoint(live)) {
        // Copying what is left would hide the loss from every later check.
        if !rows.are_whole(&[segment.id].into())? {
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
/// This is safe even if the lease has been lost. The commit stops each writer that began before it,
/// and one that begins after it has only ids from the ceiling on.
fn delete_unneeded(writer: &ClusterWriter) -> Result<()> {
    let (records, rows) = (&writer.base.records, &writer.base.rows);
    let ceiling = records.reserve(0)?;
    let (has_expired, unneeded) = writer.holding(|holding| {
        let before = holding.retired.len();
        holding.retired.retain(|retired| !retired.has_expired(records.0.timing.grace));
        let unneeded = json!({"bool": {
            "filter": [{"term": {"owner": holding.owner}}, {"range": {"id": {"lt": ceiling}}}],
            "must_not": among(&holding.ids()),
        }});
        (holding.retired.len() < before, unneeded)
    })?;
    rows.refresh()?;
    if has_expired || rows.count(&unneeded)? > 0 {
        writer.commit()?;
        rows.delete(&unneeded)?;
    }
    Ok(())
}
