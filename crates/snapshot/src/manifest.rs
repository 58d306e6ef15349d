//! The root document of a revision: every path, with what became of it.
//!
//! Its header keeps the revision's documents from being swept. Its contents are the entries, in
//! postcard and packed; their fields are fixed for the life of the index format. Its facts are two
//! portable Roaring bitmaps, the files and then the derived records, which is all that most
//! queries need. From format 2 on, the [`ModifiedTimes`] follow, in postcard and packed.

pub mod roots;

use std::collections::BTreeMap;

use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Result};
use symtrail_facts::Name;
use symtrail_store::packing::{pack_value, unpack_value};
use symtrail_store::{Document, Part, Reader, root_header};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    /// In order of path.
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// That of a directory that was left out ends with `/`.
    pub path: Name,
    pub stamp: Option<Stamp>,
    pub state: State,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum State {
    Indexed(Version),
    /// With the reason, which reads on from "because".
    LeftOut(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    pub id: u32,
    pub size: u64,
    /// Why the analysis is incomplete, if it is.
    pub note: Option<Box<str>>,
    /// Some if macros or generators may make names in it.
    pub derivation: Option<Box<Derived>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Derived {
    pub records: Vec<u32>,
    /// The document that is posted under all that the derivation looked up.
    pub inputs: Option<u32>,
    pub note: Option<String>,
}

/// The documents that queries see.
#[derive(Clone, Debug, Default)]
pub struct Members {
    pub files: RoaringBitmap,
    /// The files and the derived records.
    pub documents: RoaringBitmap,
}

/// When a project wrote the files that it shares with others, by id and in seconds since 1970.
///
/// A file's header has the time from whichever project stored it first. Showing that time in
/// another project would be wrong, and would tell that a hidden project has the file.
#[derive(Default)]
pub struct ModifiedTimes(pub BTreeMap<u32, i64>);

impl ModifiedTimes {
    pub fn read(reader: &dyn Reader, root: u32) -> Result<ModifiedTimes> {
        let bytes = reader.part(root, Part::Facts)?;
        let mut rest = &bytes[..];
        for _ in ["files", "derived records"] {
            RoaringBitmap::deserialize_from(&mut rest).map_err(|_| damaged(root))?;
        }
        let times = if rest.is_empty() { Some(BTreeMap::new()) } else { unpack_value(rest) };
        times.map(ModifiedTimes).ok_or_else(|| damaged(root))
    }
}

fn damaged(root: u32) -> Error {
    Error::damaged(format!("the list of files in document {root}"))
}

impl Members {
    pub fn read(reader: &dyn Reader, root: u32) -> Result<Members> {
        let bytes = reader.part(root, Part::Facts)?;
        let mut rest = &bytes[..];
        let mut next = || RoaringBitmap::deserialize_from(&mut rest).map_err(|_| damaged(root));
        let files = next()?;
        Ok(Members { documents: &files | next()?, files })
    }
}

impl Entry {
    pub fn version(&self) -> Option<&Version> {
        match &self.state {
            State::Indexed(version) => Some(version),
            State::LeftOut(_) => None,
        }
    }

    /// Why it was left out, or what its analysis lacks.
    pub fn notes(&self) -> impl Iterator<Item = &str> {
        let notes = match &self.state {
            State::LeftOut(reason) => [Some(reason.as_str()), None],
            State::Indexed(Version { note, derivation, .. }) => {
                [note.as_deref(), derivation.as_ref().and_then(|it| it.note.as_deref())]
            }
        };
        notes.into_iter().flatten()
    }
}

impl Manifest {
    pub fn read(reader: &dyn Reader, root: u32) -> Result<Manifest> {
        let entries = unpack_value(&reader.part(root, Part::Contents)?);
        Ok(Manifest { entries: entries.ok_or_else(|| damaged(root))? })
    }

    pub fn document(&self, project: &str, times: &ModifiedTimes) -> Document {
        let files = self.files();
        let records = self.derivations().flat_map(|it| it.records.iter().copied()).collect();
        let inputs: RoaringBitmap = self.derivations().filter_map(|it| it.inputs).collect();
        let times: BTreeMap<_, _> = times.0.iter().filter(|(id, _)| files.contains(**id)).collect();
        Document {
            contents: pack_value(&self.entries),
            facts: [root_header(&files), root_header(&records), pack_value(&times)].concat(),
            ..roots::document(project, &(files | records | inputs))
        }
    }

    /// Returns about how many bytes it takes in memory.
    pub fn weight(&self) -> usize {
        let derived = self.derivations().count() * (size_of::<Derived>() + 16);
        size_of_val(&*self.entries)
            + self.entries.iter().map(|it| it.path.len()).sum::<usize>()
            + derived
    }

    pub fn versions(&self) -> impl Iterator<Item = &Version> {
        self.entries.iter().filter_map(Entry::version)
    }

    pub fn derivations(&self) -> impl Iterator<Item = &Derived> {
        self.versions().filter_map(|version| version.derivation.as_deref())
    }

    pub fn files(&self) -> RoaringBitmap {
        self.versions().map(|version| version.id).collect()
    }

    pub fn get(&self, path: &str) -> Option<&Entry> {
        let found = self.entries.binary_search_by(|entry| entry.path.as_str().cmp(path));
        found.ok().map(|index| &self.entries[index])
    }

    pub fn starting_with(&self, prefix: &str) -> &[Entry] {
        let rest = &self.entries[self.entries.partition_point(|it| it.path.as_str() < prefix)..];
        &rest[..rest.partition_point(|entry| entry.path.starts_with(prefix))]
    }

    /// Why a path, or a directory around it, was left out.
    pub fn reason_for(&self, path: &str) -> Option<&str> {
        let directory = format!("{path}/");
        let around = directory.match_indices('/').map(|(at, _)| &directory[..=at]);
        around.chain([path]).find_map(|path| match &self.get(path)?.state {
            State::LeftOut(reason) => Some(reason.as_str()),
            State::Indexed(_) => None,
        })
    }
}

/// Equal stamps at one path mean equal contents.
pub type Stamp = [u8; 16];
