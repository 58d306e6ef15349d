//! The document that holds up to sixteen commits.
//!
//! Its header is their [`Node`]s, in postcard. Its contents are the size of a packed run (u32,
//! little-endian), that run with their changes, and a run with their [`Description`]s. A posting's
//! usage has a bit for each slot, so postings are exact while commits are compressed together.

use std::ops::ControlFlow;

use compact_str::CompactString;
use itertools::Itertools;
use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Result};
use symtrail_documents::keys::{Field, LONGEST_WORD};
use symtrail_documents::words::{fold, tokens};
use symtrail_store::packing::{pack_value, unpack_value};
use symtrail_store::{Document, KeyRange, Part, Posting, Reader};
use symtrail_vcs::{Change, Commit, CommitId};

pub const SLOTS: u32 = u16::BITS;

/// The first 64 bits of an id, which tell apart the commits of any real repository.
pub type Short = [u8; 8];

pub fn short(id: &CommitId) -> Short {
    let digits = &id.as_str()[..id.as_str().len().min(16)];
    u64::from_str_radix(digits, 16).unwrap_or_default().to_be_bytes()
}

/// What follows [`Field::Attached`] in a key.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Key {
    /// A folded token of the message or the author.
    Word = b'w',
    /// The folded name and address.
    Author = b'u',
    /// A [`Short`], in hex.
    Id = b'i',
    /// The path of a changed file.
    Path = b'p',
    /// With no text. The commit renames a file.
    Renames = b'r',
}

impl Key {
    pub fn of(self, text: &str) -> Vec<u8> {
        [&[Field::Attached as u8, self as u8], text.as_bytes()].concat()
    }
}

pub fn id_key(id: Short) -> Vec<u8> {
    Key::Id.of(&format!("{:016x}", u64::from_be_bytes(id)))
}

/// A commit's place in the graph.
#[derive(Serialize, Deserialize)]
pub struct Node {
    pub id: Short,
    pub parents: Vec<Short>,
    /// In seconds since 1970. None if it changes nothing in the project, and only links others.
    pub date: Option<i64>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Description {
    pub id: String,
    pub parents: Vec<String>,
    pub author: String,
    pub email: String,
    pub message: String,
}

impl Description {
    /// What words are looked for in.
    pub fn texts(&self) -> [&str; 3] {
        [&self.message, &self.author, &self.email]
    }
}

#[derive(Default)]
pub struct Block {
    pub nodes: Vec<Node>,
    changes: Vec<Vec<Change>>,
    descriptions: Vec<Description>,
}

impl Block {
    /// The commit's paths are the project's.
    pub fn push(&mut self, commit: Commit, is_in_project: bool) {
        let Commit { id, parents, author, email, date, message, changes, .. } = commit;
        let date = is_in_project.then(|| date.as_second());
        self.nodes.push(Node {
            id: short(&id),
            parents: parents.iter().map(short).collect(),
            date,
        });
        self.changes.push(changes);
        let (id, parents) = (id.to_string(), parents.iter().map(ToString::to_string).collect());
        let description = Description { id, parents, author, email, message };
        self.descriptions.push(if is_in_project { description } else { Description::default() });
    }

    pub fn is_full(&self) -> bool {
        self.nodes.len() == SLOTS as usize
    }

    pub fn document(&self) -> Document {
        let changes = pack_value(&self.changes);
        let size = (changes.len() as u32).to_le_bytes();
        let mut document = Document {
            header: pack_value(&self.nodes),
            contents: [&size[..], &changes, &pack_value(&self.descriptions)].concat(),
            ..Document::default()
        };
        let mut slots: FxHashMap<(u8, CompactString), u16> = FxHashMap::default();
        slots.reserve(1024);
        for (slot, node) in self.nodes.iter().enumerate().filter(|(_, node)| node.date.is_some()) {
            let mut post = |key: Key, text: &str| {
                *slots.entry((key as u8, text.into())).or_default() |= 1 << slot;
            };
            let description = &self.descriptions[slot];
            for text in description.texts() {
                let words = tokens(text).map(|(span, _)| span.of(text));
                words
                    .filter(|it| it.len() <= LONGEST_WORD)
                    .for_each(|it| post(Key::Word, &fold(it)));
            }
            let author = format!("{} <{}>", description.author, description.email);
            post(Key::Author, &fold(&author[..author.floor_char_boundary(LONGEST_WORD)]));
            for change in &self.changes[slot] {
                post(Key::Path, &change.path);
                if let Some(old) = change.renamed_from() {
                    post(Key::Path, old);
                    post(Key::Renames, "");
                }
            }
            document.terms.push(&id_key(node.id), 1 << slot);
        }
        for ((key, text), usage) in slots {
            document.terms.push_with(usage, |keys| {
                keys.extend([Field::Attached as u8, key]);
                keys.extend_from_slice(text.as_bytes());
            });
        }
        document
    }
}

/// Reads the blocks of a table, by the numbers of their commits.
pub struct Blocks<'a> {
    reader: &'a dyn Reader,
    ids: Vec<Option<u32>>,
    places: FxHashMap<u32, u32>,
    documents: RoaringBitmap,
}

fn damaged() -> Error {
    Error::damaged("a block of commits")
}

impl<'a> Blocks<'a> {
    pub fn new(reader: &'a dyn Reader, ids: Vec<Option<u32>>) -> Blocks<'a> {
        let places = ids.iter().zip(0..).filter_map(|(id, place)| Some(((*id)?, place))).collect();
        Blocks { reader, documents: ids.iter().flatten().collect(), ids, places }
    }

    fn numbers<'p>(&self, postings: &'p [Posting]) -> impl Iterator<Item = u32> + use<'_, 'p> {
        postings.iter().flat_map(|&Posting { id, usage }| {
            let slots = (0..SLOTS).filter(move |slot| usage >> slot & 1 == 1);
            let first = self.places[&id] * SLOTS;
            slots.map(move |slot| first + slot)
        })
    }

    /// For each key, the commits that have it.
    pub fn having(&self, keys: &[Vec<u8>]) -> Result<Vec<RoaringBitmap>> {
        let keys: Vec<&[u8]> = keys.iter().map(Vec::as_slice).collect();
        let postings = self.reader.postings(&keys, &self.documents)?;
        Ok(postings.iter().map(|postings| self.numbers(postings).collect()).collect())
    }

    /// The commits with a key whose text starts so, and is accepted.
    pub fn having_any(
        &self,
        key: Key,
        prefix: &str,
        accept: impl Fn(&str) -> bool + Sync,
    ) -> Result<RoaringBitmap> {
        let start = key.of(prefix);
        let end = [&start[..], &[0xff]].concat();
        let accept = |key: &[u8]| str::from_utf8(&key[2..]).is_ok_and(&accept);
        let mut found = RoaringBitmap::new();
        let range = KeyRange { start: &start, end: &end, accept: &accept };
        self.reader.terms(range, &self.documents, &mut |_, postings| {
            found.extend(self.numbers(postings));
            ControlFlow::Continue(())
        })?;
        Ok(found)
    }

    /// Unpacks one list of each block that holds some of the commits, and visits their entries.
    fn each<T>(
        &self,
        commits: &RoaringBitmap,
        part: Part,
        unpack: fn(&[u8]) -> Option<Vec<T>>,
        mut visit: impl FnMut(u32, T) -> Result<()>,
    ) -> Result<()> {
        let places: Vec<u32> = commits.iter().map(|number| number / SLOTS).dedup().collect();
        let ids = places.iter().map(|&place| self.ids.get(place as usize).copied().flatten());
        let ids: Vec<u32> = ids.collect::<Option<_>>().ok_or_else(damaged)?;
        self.reader.prefetch(&ids, &[part])?;
        for (place, id) in places.into_iter().zip(ids) {
            let entries = unpack(&self.reader.part(id, part)?).ok_or_else(damaged)?;
            let numbered = (place * SLOTS..).zip(entries);
            numbered.filter(|it| commits.contains(it.0)).try_for_each(|it| visit(it.0, it.1))?;
        }
        Ok(())
    }

    pub fn nodes(&self, commits: &RoaringBitmap, mut visit: impl FnMut(u32, Node)) -> Result<()> {
        self.each(commits, Part::Header, unpack_value, |number, node| {
            visit(number, node);
            Ok(())
        })
    }

    pub fn changes(
        &self,
        commits: &RoaringBitmap,
        visit: impl FnMut(u32, Vec<Change>) -> Result<()>,
    ) -> Result<()> {
        self.each(commits, Part::Contents, |bytes| unpack_value(runs(bytes)?.0), visit)
    }

    pub fn descriptions(
        &self,
        commits: &RoaringBitmap,
        visit: impl FnMut(u32, Description) -> Result<()>,
    ) -> Result<()> {
        self.each(commits, Part::Contents, |bytes| unpack_value(runs(bytes)?.1), visit)
    }
}

impl Block {
    pub fn read(reader: &dyn Reader, id: u32) -> Result<Block> {
        let (header, contents) = (reader.part(id, Part::Header)?, reader.part(id, Part::Contents)?);
        let block = runs(&contents).and_then(|(changes, descriptions)| {
            let (changes, descriptions) = (unpack_value(changes)?, unpack_value(descriptions)?);
            Some(Block { nodes: unpack_value(&header)?, changes, descriptions })
        });
        let is_sound = |it: &Block| {
            let count = it.nodes.len();
            count <= SLOTS as usize && [it.changes.len(), it.descriptions.len()] == [count; 2]
        };
        block.filter(is_sound).ok_or_else(damaged)
    }
}

fn runs(contents: &[u8]) -> Option<(&[u8], &[u8])> {
    let (size, rest) = contents.split_first_chunk()?;
    rest.split_at_checked(u32::from_le_bytes(*size) as usize)
}
