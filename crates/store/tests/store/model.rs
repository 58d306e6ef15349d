//! Random documents, and the obvious answers about them.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use fastrand::Rng;
use roaring::RoaringBitmap;
use symtrail_store::{
    Document, KeyRange, Part, Posting, Project, Reader, Result, Revision, Store, TRIGRAM_BITS,
    TrigramPlan, Writer, root_header,
};

/// The documents that a reader should have.
#[derive(Clone, Default)]
pub struct Model(pub BTreeMap<u32, Document>);

/// Keys are short and of few bytes, so that they meet. Some start alike for very long.
pub fn key(rng: &mut Rng) -> Vec<u8> {
    let mut key = vec![b'w'; [0, 0, 0, 0, 0, 1, 9, 200][rng.usize(..8)]];
    key.extend((0..rng.usize(..5)).map(|_| [0, 1, b'"', b'a', b'b', 0x80, 0xff][rng.usize(..7)]));
    key
}

fn trigram(rng: &mut Rng) -> u32 {
    let rarity = rng.u32(..20);
    let trigram = rng.u32(..=rarity) * 50_021;
    if rng.bool() { trigram } else { (1 << TRIGRAM_BITS) - 1 - trigram }
}

pub fn document(rng: &mut Rng) -> Document {
    let mut bytes = |most| {
        let length = rng.usize(..most) * rng.usize(..3);
        (0..length).map(|_| rng.u8(..)).collect()
    };
    let (header, contents, facts) = (bytes(20), bytes(400), bytes(50));
    let mut document = Document { header, contents, facts, ..Document::default() };
    let terms: BTreeMap<_, _> =
        (0..rng.usize(..60)).map(|_| (key(rng), rng.u16(..) * rng.u16(..2))).collect();
    terms.iter().for_each(|(key, usage)| document.terms.push(key, *usage));
    document.trigrams = (0..rng.usize(..40)).map(|_| trigram(rng)).collect();
    document.trigrams.sort_by_key(|trigram| trigram.reverse_bits());
    document.trigrams.dedup();
    document
}

pub fn plan(rng: &mut Rng, depth: u32) -> TrigramPlan {
    let parts = |rng: &mut Rng| (0..rng.usize(..4)).map(|_| plan(rng, depth - 1)).collect();
    match rng.u32(..3) {
        1 if depth > 0 => TrigramPlan::All(parts(rng)),
        2 if depth > 0 => TrigramPlan::Any(parts(rng)),
        _ => TrigramPlan::Trigram(trigram(rng)),
    }
}

fn satisfies(document: &Document, plan: &TrigramPlan) -> bool {
    match plan {
        TrigramPlan::Trigram(trigram) => document.trigrams.contains(trigram),
        TrigramPlan::All(parts) => parts.iter().all(|part| satisfies(document, part)),
        TrigramPlan::Any(parts) => parts.iter().any(|part| satisfies(document, part)),
    }
}

impl Model {
    /// Publishes a project of new random documents.
    pub fn published(store: &dyn Store, name: &str, count: usize, rng: &mut Rng) -> Model {
        let mut model = Model::default();
        model.update(store, name, count, rng).unwrap();
        model
    }

    pub fn update(
        &mut self,
        store: &dyn Store,
        name: &str,
        count: usize,
        rng: &mut Rng,
    ) -> Result<()> {
        let writer = store.write(name, &|| {})?;
        self.add(&*writer, (0..count).map(|_| document(rng)).collect())?;
        self.publish(&*writer)
    }

    /// In two batches at once, so that their ids may interleave.
    pub fn add(&mut self, writer: &dyn Writer, documents: Vec<Document>) -> Result<()> {
        let mut batches = [writer.batch(), writer.batch()];
        for (at, document) in documents.into_iter().enumerate() {
            let id = batches[at % 2].add(&document)?;
            assert!(self.0.insert(id, document).is_none(), "id {id} was given twice");
        }
        batches.into_iter().try_for_each(|batch| batch.finish())
    }

    pub fn publish(&self, writer: &dyn Writer) -> Result<()> {
        let mut batch = writer.batch();
        let root = Document { header: root_header(&self.ids()), ..Document::default() };
        let revision = Revision { snapshot: batch.add(&root)?, ..Revision::default() };
        batch.finish()?;
        writer.publish(Some(Project { revisions: vec![revision], ..Project::default() }))
    }

    pub fn ids(&self) -> RoaringBitmap {
        self.0.keys().collect()
    }

    pub fn postings(&self, within: &RoaringBitmap) -> BTreeMap<Vec<u8>, Vec<Posting>> {
        let mut all = BTreeMap::<_, Vec<_>>::new();
        for (&id, document) in self.0.iter().filter(|(id, _)| within.contains(**id)) {
            for (key, usage) in document.terms.iter() {
                all.entry(key.to_vec()).or_default().push(Posting { id, usage });
            }
        }
        all
    }

    pub fn assert_plan(&self, reader: &dyn Reader, plan: &TrigramPlan, within: &RoaringBitmap) {
        let expected = within.iter().filter(|id| satisfies(&self.0[id], plan)).collect();
        assert_eq!(reader.trigrams(plan, within).unwrap(), expected, "{plan:?}");
    }

    /// Asks about everything, then about random subsets.
    pub fn assert_answers(&self, reader: &dyn Reader, rounds: usize, rng: &mut Rng) {
        let parts = [Part::Header, Part::Contents, Part::Facts];
        let announced: Vec<u32> = self.0.keys().copied().filter(|_| rng.u32(..20) > 0).collect();
        reader.prefetch(&announced, &parts).unwrap();
        for (&id, document) in &self.0 {
            let found = parts.map(|part| reader.part(id, part).unwrap());
            let expected = [&document.header, &document.contents, &document.facts];
            assert!(found.iter().eq(expected), "document {id}");
        }
        for round in 0..rounds {
            let share = [1.0, 0.5, 0.05, 0.9, 0.0][round % 5];
            let within = self.ids().iter().filter(|_| rng.f64() < share).collect();
            let postings = self.postings(&within);

            let keys: Vec<Vec<u8>> = (0..30).map(|_| key(rng)).collect();
            let expected: Vec<_> =
                keys.iter().map(|key| postings.get(key).cloned().unwrap_or_default()).collect();
            let keys: Vec<&[u8]> = keys.iter().map(Vec::as_slice).collect();
            assert_eq!(reader.postings(&keys, &within).unwrap(), expected);

            let start = key(rng);
            let ranges = [
                (Vec::new(), vec![0xff; 6]),
                (start.clone(), [&start[..], &[1]].concat()),
                (start.clone(), [&start[..], &[0xff]].concat()),
                (key(rng), key(rng)),
            ];
            for (start, end) in &ranges {
                let accept = &|key: &[u8]| round == 0 || key.last() != Some(&b'b');
                let mut expected = postings.clone();
                expected.retain(|key, _| start <= key && key < end && accept(key));
                let found = terms(reader, KeyRange { start, end, accept }, &within).unwrap();
                assert!(found == expected, "keys from {start:?} to {end:?}");
            }
            (0..4).for_each(|_| self.assert_plan(reader, &plan(rng, 3), &within));
        }
    }
}

pub fn terms(
    reader: &dyn Reader,
    range: KeyRange,
    within: &RoaringBitmap,
) -> Result<BTreeMap<Vec<u8>, Vec<Posting>>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    reader.terms(range, within, &mut |key, postings| {
        found.entry(key.to_vec()).or_default().extend_from_slice(postings);
        ControlFlow::Continue(())
    })?;
    found.values_mut().for_each(|postings| postings.sort());
    Ok(found)
}

pub const EVERY_KEY: KeyRange = KeyRange { start: &[], end: &[0xff; 6], accept: &|_| true };
