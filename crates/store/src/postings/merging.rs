//! Chooses the segments that a sweep writes again: those with much that is dead, and small ones.

use crate::Effort;

/// How many segments of about one size wait to be merged. Each byte is then written again only
/// once for each such step in size.
const FAN_IN: usize = 6;

/// The live bytes that one merge reads, which bound its memory. Larger segments stay apart.
const MERGE_BYTES: u64 = 48 << 20;

pub struct Candidate<T> {
    pub segment: T,
    pub bytes: u64,
    /// An estimate, with their share of the postings.
    pub live_bytes: u64,
    pub has_dead: bool,
}

/// The groups of segments that are each written again as one.
pub fn choose<T>(mut candidates: Vec<Candidate<T>>, effort: Effort) -> Vec<Vec<Candidate<T>>> {
    candidates.sort_by_key(|candidate| candidate.live_bytes);
    let tier = |candidate: &Candidate<T>| (candidate.live_bytes >> 18).max(1).ilog(FAN_IN as u64);
    let tiers: Vec<u32> = candidates.iter().map(tier).collect();
    let is_due = |candidate: &Candidate<T>| {
        let is_small = candidate.live_bytes < MERGE_BYTES / 2;
        let peers = tiers.iter().filter(|&&other| other == tier(candidate)).count();
        match effort {
            _ if candidate.live_bytes == 0 => true,
            Effort::Thorough => candidate.has_dead || is_small,
            Effort::Routine => {
                let dead = candidate.bytes - candidate.live_bytes;
                dead > (candidate.live_bytes / 2).max(1 << 18) || is_small && peers >= FAN_IN
            }
        }
    };
    let mut groups: Vec<Vec<Candidate<T>>> = Vec::new();
    for candidate in candidates.into_iter().filter(is_due) {
        let bytes = |group: &[Candidate<T>]| group.iter().map(|it| it.live_bytes).sum::<u64>();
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
