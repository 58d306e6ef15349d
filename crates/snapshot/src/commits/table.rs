//! The root document of a project's commits: their blocks, and which lie behind each revision.
//!
//! Its header keeps the blocks from being swept, and its contents are the table, in postcard and
//! packed. The fields are fixed for the life of the index format.

use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Result};
use symtrail_store::packing::{pack_value, unpack_value};
use symtrail_store::{Document, Part, Project, Reader, Writer, root_header};

use super::SLOTS;

const ATTACHMENT: &str = "commits";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CommitTable {
    /// Their ids. One that no revision reaches any longer leaves a gap, so that numbers stay.
    pub blocks: Vec<Option<u32>>,
    pub tips: Vec<Tip>,
}

/// The newest commit of one repository in one revision.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Tip {
    pub revision: String,
    /// Its directory in the project.
    pub repository: String,
    pub commit: String,
    /// A hash of all else that decides what is read of a commit's past.
    pub basis: [u8; 16],
    /// The numbers of the commit and all behind it, as a portable Roaring bitmap.
    pub reach: Vec<u8>,
}

fn damaged() -> Error {
    Error::damaged("the list of a project's commits")
}

impl Tip {
    pub fn reach(&self) -> Result<RoaringBitmap> {
        Tip::numbers(&self.reach)
    }

    pub fn numbers(reach: &[u8]) -> Result<RoaringBitmap> {
        RoaringBitmap::deserialize_from(reach).map_err(|_| damaged())
    }
}

impl CommitTable {
    pub fn of(reader: &dyn Reader, project: &Project) -> Result<CommitTable> {
        let Some(&root) = project.attachments.get(ATTACHMENT) else {
            return Ok(CommitTable::default());
        };
        unpack_value(&reader.part(root, Part::Contents)?).ok_or_else(damaged)
    }

    /// Becomes the project's, without the commits that none of its revisions has.
    pub fn attach(mut self, writer: &dyn Writer, project: &mut Project) -> Result<()> {
        self.tips.retain(|tip| project.revision(&tip.revision).is_some());
        let mut reached = RoaringBitmap::new();
        self.tips.iter().try_for_each(|tip| tip.reach().map(|reach| reached |= reach))?;
        for (id, first) in self.blocks.iter_mut().zip((0..).step_by(SLOTS as usize)) {
            id.take_if(|_| reached.range(first..first + SLOTS).next().is_none());
        }
        while self.blocks.pop_if(|id| id.is_none()).is_some() {}
        if self.tips.is_empty() {
            project.attachments.remove(ATTACHMENT);
            return Ok(());
        }
        let header = root_header(&self.blocks.iter().flatten().collect());
        let mut batch = writer.batch();
        let root =
            batch.add(&Document { header, contents: pack_value(&self), ..Default::default() })?;
        batch.finish()?;
        project.attachments.insert(ATTACHMENT.into(), root);
        Ok(())
    }
}
