//! Merges the small segments that updates leave, and drops the documents that no project keeps.
//!
//! Writers go on meanwhile.

use std::sync::Arc;

use roaring::RoaringBitmap;

use super::Index;
use super::files::{self, SWEEPER, SegmentNames};
use super::locks::OwnerLock;
use super::merge::merge;
use super::reader::EmbeddedReader;
use super::segment::Segment;
use crate::liveness::{self, FEW_PROJECTS, Liveness};
use crate::postings::merging::{Candidate, choose};
use crate::{Effort, Result};

pub fn sweep(index: &Arc<Index>, effort: Effort) -> Result<()> {
    files::remove_abandoned(index)?;
    // A routine sweep leaves its work to one that is running already.
    let lock = OwnerLock::take(&index.directory, SWEEPER, &|| effort == Effort::Thorough)?;
    let Some(lock) = lock else { return Ok(()) };
    let base = index.reader()?;
    let names = SegmentNames::new(index.clone(), lock, &base);
    let (projects, released) = (base.catalogue.projects.len(), base.root.released_bytes);
    let is_due = liveness::is_due(effort, projects, released);
    let mut liveness = Liveness::default();
    let mut live_in = |reader: &EmbeddedReader| reader.with_originals(liveness.add(reader)?);
    let live = is_due.then(|| live_in(&base)).transpose()?;

    let candidates = base.segments.iter().filter_map(|it| measure(&base, it, live.as_ref()));
    for group in choose(candidates.collect(), effort) {
        let kept = group.iter().filter(|it| it.live_bytes > 0).map(|it| it.segment.clone());
        let is_live = |id| live.as_ref().is_none_or(|live| live.contains(id));
        let merged = merge(&index.directory, names.next(), &kept.collect::<Vec<_>>(), is_live)?;
        let is_replaced = |it: &Segment| group.iter().any(|old| old.segment.entry == it.entry);
        let is_published = index.commit(&names, |newest, _| {
            // Since the sweep began, a project may have come to share a document that was dead.
            if let Some(live) = &live {
                let revived = live_in(newest)? - live;
                let is_dropped = |id| newest.find(id).is_ok_and(|(it, _)| is_replaced(it));
                if revived.iter().any(is_dropped) {
                    return Ok(false);
                }
            }
            newest.segments.retain(|segment| !is_replaced(segment));
            newest.segments.extend(merged.map(Arc::new));
            Ok(true)
        })?;
        for old in group.iter().filter(|_| is_published) {
            std::fs::remove_file(index.directory.path.join(&old.segment.entry.name)).ok();
        }
    }
    if is_due && projects > FEW_PROJECTS && released > 0 {
        index.commit(&names, |newest, _| {
            newest.root.released_bytes = newest.root.released_bytes.saturating_sub(released);
            Ok(true)
        })?;
    }
    Ok(())
}

/// Without `live`, all documents count as live. Returns `None` for a segment that must stay.
fn measure(
    reader: &EmbeddedReader,
    segment: &Arc<Segment>,
    live: Option<&RoaringBitmap>,
) -> Option<Candidate<Arc<Segment>>> {
    let bytes = segment.entry.size;
    let candidate = |live_bytes, documents, has_dead| Candidate {
        segment: segment.clone(),
        bytes,
        live_bytes,
        documents,
        has_dead,
    };
    let measured = segment.read(|sections| {
        let Some(live) = live else { return Some(candidate(bytes, sections.count(), false)) };
        let ids = sections.ids()?.iter().map(|id| u32::from_le_bytes(*id));
        let kept: Vec<usize> =
            ids.enumerate().filter(|it| live.contains(it.1)).map(|it| it.0).collect();
        if kept.len() == sections.count() {
            return Some(candidate(bytes, kept.len(), false));
        }
        let size = |ordinal| sections.document_size(ordinal) as f64;
        let share = kept.iter().copied().map(size).sum::<f64>()
            / (0..sections.count()).map(size).sum::<f64>();
        Some(candidate((bytes as f64 * share).ceil() as u64, kept.len(), true))
    });
    // An unreadable segment stays on record, and so in every check, until nothing needs it.
    let is_unneeded = || live.is_some_and(|live| !reader.may_have_lost(segment, live));
    measured.ok().or_else(|| is_unneeded().then(|| candidate(0, 0, true)))
}
