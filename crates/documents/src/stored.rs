//! Reads the parts of a stored document. Methods return None where the bytes are damaged.

use symtrail_facts::{Function, Import, Site};
use symtrail_store::Bytes;
use symtrail_store::packing::{take_run, unpack_value};

use crate::{Block, Declarations, Marks, blocks};

/// A file's bytes, or its text.
#[derive(Clone, Debug)]
pub struct Contents(pub Bytes);

impl Contents {
    pub fn blocks(&self) -> Option<Vec<Block<'_>>> {
        blocks::decode(&self.0)
    }

    pub fn all(&self) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.all_onto(&mut bytes)?;
        Some(bytes)
    }

    pub fn all_onto(&self, bytes: &mut Vec<u8>) -> Option<()> {
        let blocks = self.blocks()?;
        bytes.try_reserve(blocks.iter().map(|block| block.size as usize).sum()).ok()?;
        blocks.iter().try_for_each(|block| block.unpack_onto(bytes))
    }
}

#[derive(Clone, Debug)]
pub struct Facts(pub Bytes);

impl Facts {
    fn run(&self, number: usize) -> Option<&[u8]> {
        let mut rest = &self.0[..];
        std::iter::from_fn(|| take_run(&mut rest)).nth(number)
    }

    pub fn functions(&self) -> Option<Vec<Function>> {
        unpack_value(self.run(0)?)
    }

    pub fn imports(&self) -> Option<Vec<Import>> {
        unpack_value(self.run(1)?)
    }

    pub fn marks(&self) -> Option<Marks> {
        Marks::decode(self.run(2)?)
    }

    pub fn declarations(&self) -> Option<Declarations<'_>> {
        Declarations::decode(self.run(3)?)
    }

    pub fn sites(&self) -> Option<Vec<Site>> {
        unpack_value(self.run(5)?)
    }

    /// For a file whose header says that it is converted.
    pub fn text(&self) -> Option<Contents> {
        Some(Contents(self.0.slice_ref(self.run(4)?)))
    }
}
