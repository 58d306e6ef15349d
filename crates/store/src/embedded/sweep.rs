//! Drops the documents that nothing keeps, and merges the small segments that updates leave.

use std::ops::ControlFlow;
use std::sync::Arc;

use roaring::RoaringBitmap;

use super::dictionary::decode_postings;
use super::segment::Segment;
use super::trigrams;
use super::writer::EmbeddedWriter;
use crate::{Document, Effort, Part, Result, Writer};

/// How many segments of about one size wait to be merged. Each byte is then written again only
/// once for each such step in size.
const FAN_IN: usize = 6;

/// The live bytes that one merge reads, which bound its memory. Larger segments stay apart.
const MERGE_BYTES: u64 = 48 << 20;

struct Candidate {
    segment: Arc<Segment>,
    /// An estimate, with their share of the postings.
    live_bytes: u64,
    has_dead: bool,
}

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

fn measure(segment: Arc<Segment>, live: &RoaringBitmap) -> Candidate {
    let is_live = |ordinal: &usize| segment.id(*ordinal).is_some_and(|id| live.contains(id));
    let size = |ordinal| segment.data_size(ordinal) + 64;
    let has_dead = !(0..segment.count()).all(|ordinal| is_live(&ordinal));
    let mut live_bytes = segment.entry.size * u64::from(!segment.is_lost());
    if has_dead {
        let kept: u64 = (0..segment.count()).filter(is_live).map(size).sum();
        let all: u64 = (0..segment.count()).map(size).sum();
        live_bytes = (live_bytes as f64 * kept as f64 / all as f64).ceil() as u64;
    }
    Candidate { segment, live_bytes, has_dead }
}

/// The groups of segments that are each written again as one.
fn choose(mut candidates: Vec<Candidate>, effort: Effort) -> Vec<Vec<Candidate>> {
    candidates.sort_by_key(|candidate| candidate.live_bytes);
    let tier = |candidate: &Candidate| (candidate.live_bytes >> 18).max(1).ilog(FAN_IN as u64);
    let tiers: Vec<u32> = candidates.iter().map(tier).collect();
    let is_due = |candidate: &Candidate| {
        let is_small = candidate.live_bytes < MERGE_BYTES / 2;
        let peers = tiers.iter().filter(|&&other| other == tier(candidate)).count();
        match effort {
            _ if candidate.live_bytes == 0 => true,
            Effort::Thorough => candidate.has_dead || is_small,
            Effort::Routine => {
                let dead = candidate.segment.entry.size - candidate.live_bytes;
                dead > (candidate.live_bytes / 2).max(1 << 18) || is_small && peers >= FAN_IN
            }
        }
    };
    let mut groups: Vec<Vec<Candidate>> = Vec::new();
    for candidate in candidates.into_iter().filter(is_due) {
        let bytes = |group: &[Candidate]| group.iter().map(|it| it.live_bytes).sum::<u64>();
        match groups.last_mut() {
            Some(group) if bytes(group) + candidate.live_bytes <= MERGE_BYTES => {
                group.push(candidate)
            }
            _ => groups.push(vec![candidate]),
        }
    }
    groups.retain(|group| !matches!(&group[..], [only] if !only.has_dead && only.live_bytes > 0));
    groups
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
    segment.dictionary().scan(&[], |key, postings| {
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
