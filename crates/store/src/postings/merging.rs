//! Chooses the segments that a sweep writes again: those with much that is dead, and small ones.

use itertools::Itertools;

use super::MAX_DOCUMENTS;
use crate::Effort;

/// How many segments of one size tier wait to be merged. Each tier is this many times as large as
/// the one before, so a byte is written again only once for each tier.
const FAN_IN: usize = 6;

/// The unit of the tiers. Were it much larger than a tiny project, each of those would cause the
/// rewriting of very many others.
const TIER_BYTES: u64 = 16 << 10;

/// Fewer dead bytes than this are not worth a rewrite.
const MIN_DEAD_BYTES: u64 = 256 << 10;

/// The live bytes that one merge reads, which bound its time and memory. Larger segments stay apart.
const MERGE_BYTES: u64 = 48 << 20;

pub struct Candidate<T> {
    pub segment: T,
    pub bytes: u64,
    /// An estimate, with their share of the postings.
    pub live_bytes: u64,
    /// How many live documents it has.
    pub documents: usize,
    pub has_dead: bool,
}

impl<T> Candidate<T> {
    fn tier(&self) -> Option<u32> {
        let is_small = self.live_bytes < MERGE_BYTES / 2 && self.documents < MAX_DOCUMENTS / 2;
        is_small.then(|| (self.live_bytes / TIER_BYTES).max(1).ilog(FAN_IN as u64))
    }
}

/// Returns the groups of segments that are each written again as one.
pub fn choose<T>(mut candidates: Vec<Candidate<T>>, effort: Effort) -> Vec<Vec<Candidate<T>>> {
    candidates.sort_by_key(|candidate| candidate.live_bytes);
    let peers = candidates.iter().filter_map(Candidate::tier).counts();
    let is_due = |candidate: &Candidate<T>| match effort {
        _ if candidate.live_bytes == 0 => true,
        Effort::Thorough => candidate.has_dead || candidate.tier().is_some(),
        Effort::Routine => {
            let dead = candidate.bytes - candidate.live_bytes;
            dead > (candidate.live_bytes / 2).max(MIN_DEAD_BYTES)
                || candidate.tier().is_some_and(|tier| peers[&tier] >= FAN_IN)
        }
    };
    let mut groups: Vec<Vec<Candidate<T>>> = Vec::new();
    let (mut bytes, mut documents) = (0, 0);
    for candidate in candidates.into_iter().filter(is_due) {
        (bytes, documents) = (bytes + candidate.live_bytes, documents + candidate.documents);
        match groups.last_mut() {
            Some(group) if bytes <= MERGE_BYTES && documents <= MAX_DOCUMENTS => {
                group.push(candidate)
            }
            _ => {
                (bytes, documents) = (candidate.live_bytes, candidate.documents);
                groups.push(vec![candidate]);
            }
        }
    }
    groups.retain(|group| !matches!(&group[..], [only] if !only.has_dead && only.live_bytes > 0));
    groups
}
