//! Finds damage in an index.

use serde::Serialize;
use symtrail_api::{Error, Result};
use symtrail_documents::Contents;
use symtrail_snapshot::manifest::{Manifest, Members};
use symtrail_snapshot::read_header;
use symtrail_store::{Part, Project, Reader};

use crate::tree::stamp_of;
use crate::{Indexer, Run};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Damage {
    /// None if the store cannot tell whose data it is.
    pub project: Option<String>,
    pub problem: String,
}

/// The bytes of a file version, if they are those that were stored at its path.
pub(super) fn sound_contents(reader: &dyn Reader, id: u32, path: &str) -> Result<Vec<u8>> {
    let header = read_header(reader, id)?;
    let bytes = Contents(reader.part(id, Part::Contents)?).all();
    let is_sound = |bytes: &Vec<u8>| header.path == path && header.hash == stamp_of(bytes);
    bytes.filter(is_sound).ok_or_else(|| Error::damaged(path))
}

impl Indexer {
    /// Checks the store's checksums, and the contents of every file against their hash.
    pub fn verify(&self, run: &Run) -> Result<Vec<Damage>> {
        run.progress.begin("index", "checking checksums", 0);
        let problems = self.store.check()?.into_iter();
        let mut damage: Vec<_> =
            problems.map(|problem| Damage { project: None, problem }).collect();
        let reader = self.store.read()?;
        self.refuse_newer(reader.catalogue())?;
        for (name, project) in &reader.catalogue().projects {
            let problem = match lost_files(&*reader, name, project, run) {
                Err(Error::Store(symtrail_store::Error::Damaged { what })) => {
                    format!("{what} is damaged")
                }
                lost => match &lost?[..] {
                    [] => continue,
                    [path] => format!("the stored copy of {path} is damaged"),
                    [path, rest @ ..] => {
                        format!("the stored copies of {path} and {} more are damaged", rest.len())
                    }
                },
            };
            damage.push(Damage { project: Some(name.clone()), problem });
        }
        Ok(damage)
    }
}

fn lost_files(
    reader: &dyn Reader,
    name: &str,
    project: &Project,
    run: &Run,
) -> Result<Vec<String>> {
    let (mut seen, mut lost) = (roaring::RoaringBitmap::new(), Vec::new());
    project.roots().try_for_each(|root| symtrail_store::members(reader, root).map(drop))?;
    for revision in &project.revisions {
        let manifest = Manifest::read(reader, revision.snapshot)?;
        if Members::read(reader, revision.snapshot)?.files != manifest.files() {
            return Err(Error::damaged(format!("the list of files of {}", revision.name)));
        }
        let versions = manifest.entries.iter().filter_map(|it| Some((it.version()?.id, &it.path)));
        let (ids, paths): (Vec<u32>, Vec<_>) = versions.filter(|(id, _)| seen.insert(*id)).unzip();
        reader.prefetch(&ids, &[Part::Header, Part::Contents])?;
        run.progress.begin(name, "checking files", ids.len());
        for (id, path) in ids.into_iter().zip(paths) {
            match sound_contents(reader, id, path) {
                Err(Error::Store(symtrail_store::Error::Damaged { .. })) => {
                    lost.push(path.to_string())
                }
                outcome => drop(outcome?),
            }
            run.progress.advance();
        }
    }
    Ok(lost)
}
