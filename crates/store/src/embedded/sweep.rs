//! Drops the documents that nothing keeps, and merges the small segments that updates leave.

use std::ops::ControlFlow;
use std::sync::Arc;

use roaring::RoaringBitmap;

use super::segment::Segment;
use super::trigrams;
use super::writer::EmbeddedWriter;
use crate::postings::decode_postings;
use crate::postings::merging::{Candidate, choose};
use crate::{Document, Effort, Part, Result, Writer};

pub fn sweep(writer: &EmbeddedWriter, effort: Effort) -> Result<()> {
    let live = crate::live(&*writer.read()?)?;
    let segments = writer.draft.lock().segments.clone();
    let has_lost_some = writer.draft.lock().lost_among(&live).is_some();
    // A lost segment stays on record, and so in every check, until nothing needs what it held.
    let segments = segments.into_iter().filter(|it| !(it.is_lost() && has_lost_some));
    let chosen = choose(segments.map(|segment| measure(segment, &live)).collect(), effort);
    for group in chosen {
        let mut documents = Vec::new();
        for candidate in group.iter().filter(|candidate| candidate.live_bytes > 0) {
            let segment = &candidate.segment;
            // Copying damage would give it a good checksum.
            let inverted = segment.is_sound().then(|| invert(segment, &live)).flatten();
            documents.extend(inverted.ok_or_else(|| segment.damaged())?);
        }
        documents.sort_by_key(|(id, _)| *id);
        let mut batch = writer.new_batch();
        for (id, document) in documents {
            batch.add_as(id, &document)?;
        }
        batch.flush()?;
        let is_replaced = |it: &Arc<Segment>| group.iter().any(|old| Arc::ptr_eq(&old.segment, it));
        writer.draft.lock().segments.retain(|segment| !is_replaced(segment));
        writer.write_root()?;
    }
    Ok(())
}

fn measure(segment: Arc<Segment>, live: &RoaringBitmap) -> Candidate<Arc<Segment>> {
    let is_live = |ordinal: &usize| segment.id(*ordinal).is_some_and(|id| live.contains(id));
    let size = |ordinal| segment.data_size(ordinal) + 64;
    let has_dead = !(0..segment.count()).all(|ordinal| is_live(&ordinal));
    let mut live_bytes = segment.entry.size * u64::from(!segment.is_lost());
    if has_dead {
        let kept: u64 = (0..segment.count()).filter(is_live).map(size).sum();
        let all: u64 = (0..segment.count()).map(size).sum();
        live_bytes = (live_bytes as f64 * kept as f64 / all as f64).ceil() as u64;
    }
    Candidate { bytes: segment.entry.size, segment, live_bytes, has_dead }
}

/// The live documents of a segment as they were added, with their ids.
fn invert(segment: &Segment, live: &RoaringBitmap) -> Option<Vec<(u32, Document)>> {
    let mut documents = Vec::new();
    for ordinal in 0..segment.count() {
        let id = segment.id(ordinal)?;
        let part = |part| Some(segment.part(ordinal, part)?.to_vec());
        documents.push(match live.contains(id) {
            true => {
                let (header, contents) = (part(Part::Header)?, part(Part::Contents)?);
                let facts = part(Part::Facts)?;
                Some((id, Document { header, contents, facts, ..Document::default() }))
            }
            false => None,
        });
    }
    let mut decoded = Some(());
    segment.terms().scan(&[], None, |key, postings| {
        decoded = decoded.and(decode_postings(postings, |ordinal, usage| {
            if let Some((_, document)) = documents.get_mut(ordinal)? {
                document.terms.push(key, usage);
            }
            Some(())
        }));
        ControlFlow::Continue(())
    })?;
    decoded?;
    let lists = segment.lists();
    for row in 0..lists.table.len() {
        for ordinal in trigrams::ordinals(&lists.bits(row)?) {
            if let Some((_, document)) = documents.get_mut(ordinal)? {
                document.trigrams.push(lists.trigram(row));
            }
        }
    }
    Some(documents.into_iter().flatten().collect())
}
