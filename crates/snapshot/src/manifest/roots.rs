//! Finds the projects that keep a document, without looking at every project.
//!
//! The header of such a root is the bitmap of what it keeps, its project's name, and that name's
//! length as a little-endian u32. The root is posted under each block of ids in which it keeps
//! something. A root counts only while the catalogue still lists it for that project.

use itertools::Itertools;
use roaring::RoaringBitmap;
use symtrail_api::Result;
use symtrail_documents::keys::Field;
use symtrail_store::{Document, Error, Part, Posting, Project, Reader, root_header};

/// Smaller blocks lead to fewer wrong projects, and give a large project more postings.
const BLOCK_IDS: u32 = 64;

fn block_key(block: u32) -> Vec<u8> {
    Field::Keeps.key(&format!("{block:x}"))
}

fn blocks(ids: &RoaringBitmap) -> impl Iterator<Item = u32> {
    ids.iter().map(|id| id / BLOCK_IDS).dedup()
}

/// Returns a root of a project with no contents or facts yet.
pub fn document(project: &str, kept: &RoaringBitmap) -> Document {
    let length = (project.len() as u32).to_le_bytes();
    let header = [&root_header(kept), project.as_bytes(), &length].concat();
    let mut document = Document { header, ..Document::default() };
    blocks(kept).for_each(|block| document.terms.push(&block_key(block), 0));
    document
}

/// Returns the project that has a root, or `None` if it has let the root go.
pub fn project_of(reader: &dyn Reader, root: u32) -> Result<Option<(String, &Project)>> {
    let header = reader.part(root, Part::Header)?;
    let name = header.split_last_chunk().and_then(|(rest, length)| {
        str::from_utf8(&rest[rest.len().checked_sub(u32::from_le_bytes(*length) as usize)?..]).ok()
    });
    let found =
        name.and_then(|name| Some((name.to_owned(), reader.catalogue().projects.get(name)?)));
    Ok(found.filter(|(_, project)| project.roots().any(|it| it == root)))
}

/// Looks among the roots of all projects, and maybe some that [`project_of`] rejects.
pub fn among_roots<T>(
    reader: &dyn Reader,
    mut look_up: impl FnMut(&RoaringBitmap) -> Result<T, Error>,
) -> Result<T> {
    let listed = || reader.catalogue().projects.values().flat_map(Project::roots).collect();
    match look_up(&reader.all_ids()) {
        // Damage to a segment that holds no current root must not fail every project.
        Err(Error::Damaged { .. }) => Ok(look_up(&listed())?),
        found => Ok(found?),
    }
}

/// Returns the roots that may keep one of some documents, the newest first.
pub fn near(reader: &dyn Reader, ids: &RoaringBitmap) -> Result<Vec<u32>> {
    let keys = blocks(ids).map(block_key).collect_vec();
    let keys = keys.iter().map(Vec::as_slice).collect_vec();
    let postings = among_roots(reader, |roots| reader.postings(&keys, roots))?;
    let roots: RoaringBitmap = postings.iter().flatten().map(|it: &Posting| it.id).collect();
    Ok(roots.iter().rev().collect())
}
