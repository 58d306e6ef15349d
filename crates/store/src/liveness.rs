//! Finds the documents that projects keep, which a sweep must not drop.

use std::collections::HashSet;

use roaring::RoaringBitmap;

use crate::{Effort, Part, Project, Reader, Result, members};

/// With up to this many projects, every sweep finds the live documents.
pub const FEW_PROJECTS: usize = 100;

/// With more, so many bytes must have been released for each project.
const RELEASED_BYTES_PER_PROJECT: u64 = 256;

/// Whether a sweep should find the live documents. That reads the roots of all projects, so a large
/// index does it only once enough has been released to pay for it, and otherwise merges segments
/// with all that they hold.
pub fn is_due(effort: Effort, projects: usize, released_bytes: u64) -> bool {
    effort == Effort::Thorough
        || projects <= FEW_PROJECTS
        || released_bytes >= projects as u64 * RELEASED_BYTES_PER_PROJECT
}

/// The documents that any of the states that it was shown has kept.
#[derive(Default)]
pub struct Liveness {
    roots: HashSet<u32>,
    documents: RoaringBitmap,
}

impl Liveness {
    /// Reads only the roots that no earlier call has seen, and returns all documents so far.
    pub fn add(&mut self, reader: &dyn Reader) -> Result<RoaringBitmap> {
        let roots = reader.catalogue().projects.values().flat_map(Project::roots);
        let roots: Vec<u32> = roots.filter(|root| !self.roots.contains(root)).collect();
        reader.prefetch(&roots, &[Part::Header])?;
        for root in roots {
            self.documents |= members(reader, root)?;
            self.documents.insert(root);
            self.roots.insert(root);
        }
        Ok(self.documents.clone())
    }
}
