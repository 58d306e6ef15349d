//! Stands in for an index that has not been published yet, so that a server can answer at once.

use roaring::RoaringBitmap;
use symtrail_store::{
    Bytes, Catalogue, Error, KeyRange, Part, Posting, Reader, Result, TermVisitor, TrigramPlan,
};

#[derive(Default)]
pub struct EmptyReader(Catalogue);

impl Reader for EmptyReader {
    fn identity(&self) -> &str {
        ""
    }

    fn catalogue(&self) -> &Catalogue {
        &self.0
    }

    fn all_ids(&self) -> RoaringBitmap {
        RoaringBitmap::new()
    }

    fn postings(&self, keys: &[&[u8]], _: &RoaringBitmap) -> Result<Vec<Vec<Posting>>> {
        Ok(vec![Vec::new(); keys.len()])
    }

    fn terms(&self, _: KeyRange, _: &RoaringBitmap, _: TermVisitor) -> Result<()> {
        Ok(())
    }

    fn trigrams(&self, _: &TrigramPlan, _: &RoaringBitmap) -> Result<RoaringBitmap> {
        Ok(RoaringBitmap::new())
    }

    fn part(&self, id: u32, _: Part) -> Result<Bytes> {
        Err(Error::damaged(format!("document {id}")))
    }

    fn size(&self) -> Result<u64> {
        Ok(0)
    }
}
