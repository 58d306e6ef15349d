//! A segment's keys and postings, in pages of the embedded store's dictionary format.
//!
//! Were each file a row with its keys, a common name would be an answer of 50,000 rows; here it is
//! one row for each segment. The cluster finds the pages of a key by `stems`, a hash of each key up
//! to its first NUL, and those of a range by the start of their `first` and `last` keys. Both may
//! find too many pages, and neither has a limit on the length of a key.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use serde_json::{Value, json};
use symtrail_store::postings::{Dictionary, DictionaryWriter, Inverter, decode_postings};
use symtrail_store::{Posting, Result};

use crate::bulk::Fields;
use crate::root::Segment;
use crate::rows::{Rows, all_of, among, token};

/// Looking up a key fetches its whole page, but each page costs the cluster a row.
const PAGE_BYTES: usize = 2 << 10;
const BOUND_BYTES: usize = 64;
const PAGES_AT_ONCE: usize = 2000;

/// Receives a key and its postings in one segment.
pub type Visitor<'a> = &'a mut dyn FnMut(&[u8], &mut Vec<Posting>) -> ControlFlow<()>;

#[derive(Default)]
pub struct Page {
    dictionary: DictionaryWriter,
    stems: Vec<u32>,
    first: Vec<u8>,
    last: Vec<u8>,
}

fn stem(key: &[u8]) -> u32 {
    crc32fast::hash(key.split(|&byte| byte == 0).next().unwrap_or_default())
}

/// A text that is in the order of the keys, where it differs.
fn bound(key: &[u8]) -> String {
    let digits = key.iter().take(BOUND_BYTES).flat_map(|byte| [byte >> 4, byte & 15]);
    std::iter::once('k').chain(digits.map(|digit| char::from(b'a' + digit))).collect()
}

/// There is at least one.
pub fn cut(inverter: Inverter) -> Vec<Page> {
    let mut pages = vec![Page::default()];
    inverter.finish(|key, postings| {
        if pages.last().is_some_and(|page| page.dictionary.would_pass(PAGE_BYTES, postings)) {
            pages.push(Page::default());
        }
        let page = pages.last_mut().expect("there is a first page");
        if page.stems.is_empty() {
            page.first = key.to_vec();
        }
        key.clone_into(&mut page.last);
        page.stems.push(stem(key));
        page.dictionary.add(key, postings);
    });
    pages
}

impl Page {
    pub fn bytes(&self) -> u64 {
        self.dictionary.terms.len() as u64
    }

    pub fn fill(&self, fields: &mut Fields) {
        fields.bytes("page", &self.dictionary.terms);
        fields.tokens("stems", &self.stems);
        fields.text("first", |text| text.push_str(&bound(&self.first)));
        fields.text("last", |text| text.push_str(&bound(&self.last)));
    }
}

pub fn with_keys(keys: &[&[u8]]) -> Value {
    json!({"terms": {"stems": Value::from_iter(keys.iter().map(|key| token(stem(key))))}})
}

pub fn with_range(start: &[u8], end: &[u8]) -> Value {
    match end.strip_prefix(start) {
        // Such keys are the start, or go on with a NUL, so they have its stem.
        Some([1]) => with_keys(&[start]),
        _ => all_of([
            json!({"range": {"last": {"gte": bound(start)}}}),
            json!({"range": {"first": {"lte": bound(end)}}}),
        ]),
    }
}

/// The pages with keys that start with a byte.
pub fn in_field(byte: u8) -> Value {
    with_range(&[byte], &[&[byte][..], &[0xff; BOUND_BYTES]].concat())
}

pub fn among_segments(segments: &[Arc<Segment>], query: Value) -> Value {
    all_of([among(&segments.iter().map(|segment| segment.id).collect()), query])
}

/// Visits the pages that a query finds, those of a segment in order.
pub fn fetch(
    rows: &Rows,
    segments: &[Arc<Segment>],
    query: Value,
    mut visit: impl FnMut(&Segment, &[u8]) -> Result<ControlFlow<()>>,
) -> Result<()> {
    if segments.is_empty() {
        return Ok(());
    }
    let by_id: BTreeMap<u32, &Segment> = segments.iter().map(|it| (it.id, &**it)).collect();
    let mut page = Vec::new();
    rows.scan(&among_segments(segments, query), &["page"], PAGES_AT_ONCE, |row| {
        let unasked = || rows.client.error("the cluster answers with rows that were not asked for");
        page.clear();
        row.append("page", &mut page)?;
        visit(by_id.get(&row.id()).ok_or_else(unasked)?, &page)
    })
}

/// Visits the wanted keys of the pages that a query finds.
pub fn scan(
    rows: &Rows,
    segments: &[Arc<Segment>],
    query: Value,
    is_wanted: &dyn Fn(&[u8]) -> bool,
    visit: Visitor,
) -> Result<()> {
    fetch(rows, segments, query, |segment, page| {
        read(segment, Dictionary::unindexed(page), (&[], None), is_wanted, visit)
    })
}

/// Visits the wanted keys from a start up to an end, and says whether the visitor has had enough.
pub fn read(
    segment: &Segment,
    dictionary: Dictionary,
    (start, end): (&[u8], Option<&[u8]>),
    is_wanted: &dyn Fn(&[u8]) -> bool,
    visit: Visitor,
) -> Result<ControlFlow<()>> {
    let (mut postings, mut flow) = (Vec::new(), Some(ControlFlow::Continue(())));
    let scanned = dictionary.scan(start, |key, bytes| {
        if end.is_some_and(|end| key >= end) {
            return ControlFlow::Break(());
        }
        if is_wanted(key) {
            postings.clear();
            let decoded = decode_postings(bytes, |ordinal, usage| {
                postings.push(Posting { id: segment.document(ordinal)?, usage });
                Some(())
            });
            flow = decoded.map(|()| visit(key, &mut postings));
        }
        flow.unwrap_or(ControlFlow::Break(()))
    });
    scanned.and(flow).ok_or_else(|| segment.damaged())
}
