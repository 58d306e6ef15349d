//! Has the cluster choose the documents that satisfy a plan of trigrams.
//!
//! The answer comes as a bitmap, not as a hit for each document: each has the number of its `word`
//! in that bitmap and the value of its `bit`, and the cluster sums the bits of each word.

use roaring::RoaringBitmap;
use serde::Deserialize;
use serde_json::{Value, json};
use symtrail_store::{Result, TrigramPlan};

use crate::bulk::Fields;
use crate::rows::{Rows, all_of, among, token};

/// Sums are doubles, which are exact for this many bits.
const WORD_BITS: u32 = 32;
/// The cluster allows 65,535 buckets.
const WORDS_AT_ONCE: usize = 2000;
/// The cluster allows 1,024 clauses, and queries may be set to nest no deeper than 20.
const MAX_CLAUSES: usize = 512;
const MAX_DEPTH: usize = 12;

#[derive(Deserialize)]
struct Words {
    buckets: Vec<Word>,
}

#[derive(Deserialize)]
struct Word {
    key: Key,
    bits: Sum,
}

#[derive(Deserialize)]
struct Key {
    word: u32,
}

#[derive(Deserialize)]
struct Sum {
    value: f64,
}

pub fn write(fields: &mut Fields, id: u32, trigrams: &[u32]) {
    fields.tokens("trigrams", trigrams);
    fields.number("word", id / WORD_BITS);
    fields.number("bit", 1u32 << (id % WORD_BITS));
}

/// A plan that is too large for one query is asked in parts.
pub fn select(rows: &Rows, plan: &TrigramPlan, mut within: RoaringBitmap) -> Result<RoaringBitmap> {
    match plan {
        _ if within.is_empty() || *plan == TrigramPlan::EVERYTHING => Ok(within),
        TrigramPlan::All(parts) if !fits(plan) => {
            halves(parts, TrigramPlan::All).try_fold(within, |left, half| select(rows, &half, left))
        }
        TrigramPlan::Any(parts) if !fits(plan) => {
            let mut found = RoaringBitmap::new();
            for half in halves(parts, TrigramPlan::Any) {
                found |= select(rows, &half, within.clone())?;
                within -= &found;
            }
            Ok(found)
        }
        _ => matching(rows, &all_of([among(&within), query(plan)])),
    }
}

fn halves(
    parts: &[TrigramPlan],
    join: fn(Vec<TrigramPlan>) -> TrigramPlan,
) -> impl Iterator<Item = TrigramPlan> {
    parts.chunks(parts.len().div_ceil(2)).map(move |half| match half {
        [only] => only.clone(),
        _ => join(half.to_vec()),
    })
}

fn fits(plan: &TrigramPlan) -> bool {
    fn clauses(plan: &TrigramPlan, depth: usize) -> Option<usize> {
        match plan {
            TrigramPlan::Trigram(_) => Some(1),
            TrigramPlan::All(parts) | TrigramPlan::Any(parts) => {
                let depth = depth.checked_sub(1)?;
                parts.iter().try_fold(1, |sum, part| Some(sum + clauses(part, depth)?))
            }
        }
    }
    clauses(plan, MAX_DEPTH).is_some_and(|count| count <= MAX_CLAUSES)
}

fn query(plan: &TrigramPlan) -> Value {
    match plan {
        TrigramPlan::Trigram(trigram) => json!({"term": {"trigrams": token(*trigram)}}),
        TrigramPlan::All(parts) => all_of(parts.iter().map(query)),
        TrigramPlan::Any(parts) if parts.is_empty() => json!({"match_none": {}}),
        TrigramPlan::Any(parts) => {
            let parts = Value::from_iter(parts.iter().map(query));
            json!({"bool": {"should": parts, "minimum_should_match": 1}})
        }
    }
}

fn matching(rows: &Rows, query: &Value) -> Result<RoaringBitmap> {
    let mut request = json!({"words": {
        "composite": {"size": WORDS_AT_ONCE, "sources": [{"word": {"terms": {"field": "word"}}}]},
        "aggs": {"bits": {"sum": {"field": "bit"}}},
    }});
    let mut found = RoaringBitmap::new();
    loop {
        let words = Words::deserialize(&rows.aggregate(query, &request)?["words"])
            .map_err(|cause| rows.client.error(format!("cannot read the candidates: {cause}")))?;
        for Word { key, bits } in &words.buckets {
            let ones = (0..WORD_BITS).filter(|bit| bits.value as u32 >> bit & 1 == 1);
            found.extend(ones.map(|bit| key.word * WORD_BITS + bit));
        }
        match words.buckets.get(WORDS_AT_ONCE - 1) {
            Some(last) => request["words"]["composite"]["after"] = json!({"word": last.key.word}),
            None => return Ok(found),
        }
    }
}
