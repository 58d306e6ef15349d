//! What an imported SCIP index says of one file, and how that overrides our own answers.
//!
//! A project's attachment [`ATTACHMENT`] is a root that keeps one document for each file. Its header
//! is a [`Version`], which is also its key. Its contents are a [`Verdicts`]. Both are in postcard, the
//! second packed; they hold no ids, and their fields are fixed for the life of the index format.

use std::sync::Arc;

use parking_lot::Mutex;
use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};
use symtrail_documents::keys::Field;
use symtrail_exchange::scip;
use symtrail_facts::text::{Position, Span};
use symtrail_facts::{FileId, Kind, Name, Place, Program, Resolution};
use symtrail_resolve::Declared;
use symtrail_store::packing::{pack_value, serialise, unpack_value};
use symtrail_store::{Document, Part};

use crate::library::Shelf;
use crate::{Error, File, Opened, Result, Snapshot};

pub(super) const ATTACHMENT: &str = "scip";

/// A file with certain contents.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Version {
    pub path: Name,
    pub hash: [u8; 16],
}

#[derive(Serialize, Deserialize)]
pub(super) struct Verdicts {
    /// In order, each with the number of its symbol.
    pub occurrences: Vec<(Span, u32)>,
    pub symbols: Vec<Symbol>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Symbol {
    /// As SCIP writes it.
    pub name: String,
    /// None for a symbol from outside the tree.
    pub definitions: Vec<Definition>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Definition {
    pub file: Version,
    pub position: Position,
    pub spelling: Name,
}

impl Version {
    pub fn of(file: &File) -> Version {
        Version { path: file.header.path.clone(), hash: file.header.hash }
    }

    fn key(&self) -> Vec<u8> {
        let hash = blake3::hash(&serialise(self)).to_hex();
        Field::Attached.key(&format!("{ATTACHMENT}/{}", &hash[..32]))
    }

    pub fn document(&self, contents: Vec<u8>) -> Document {
        let mut document = Document { header: pack_value(self), contents, ..Document::default() };
        document.terms.push(&self.key(), 0);
        document
    }

    /// None unless the snapshot has just these contents at the path.
    pub fn find<'a>(&self, snapshot: &'a Snapshot) -> Result<Option<File<'a>>> {
        Ok(snapshot.file_at(&self.path)?.filter(|file| file.header.hash == self.hash))
    }
}

struct Attachment {
    root: u32,
    members: RoaringBitmap,
    verdicts: Shelf<FileId, Option<Arc<Verdicts>>>,
}

impl Snapshot {
    fn scip_attachment(&self) -> Result<Option<Arc<Attachment>>> {
        let project = self.reader.catalogue().projects.get(&self.project);
        let Some(&root) = project.and_then(|it| it.attachments.get(ATTACHMENT)) else {
            return Ok(None);
        };
        // An import leaves the revision as it is, and so all that is kept for it.
        let latest = self.memo(|| Ok(Mutex::<Option<Arc<Attachment>>>::default()))?;
        let mut latest = latest.lock();
        if latest.as_ref().is_none_or(|it| it.root != root) {
            let weigh = |it: &Option<Arc<Verdicts>>| {
                it.as_ref().map_or(0, |it| size_of_val(&*it.occurrences) + it.symbols.len() * 300)
            };
            let members = symtrail_store::members(&*self.reader, root)?;
            *latest = Some(Arc::new(Attachment { root, members, verdicts: Shelf::new(32, weigh) }));
        }
        Ok(latest.clone())
    }
}

impl File<'_> {
    fn verdicts(&self) -> Result<Option<Arc<Verdicts>>> {
        let Some(attachment) = self.snapshot.scip_attachment()? else { return Ok(None) };
        attachment.verdicts.get_or(self.id, || {
            let reader = &self.snapshot.reader;
            let found = reader.postings(&[&Version::of(self).key()], &attachment.members)?;
            let Some(posting) = found.iter().flatten().next() else { return Ok(None) };
            let verdicts = unpack_value(&reader.part(posting.id, Part::Contents)?);
            let damaged = || Error::damaged(format!("what was imported for {}", self.path()));
            Ok(Some(Arc::new(verdicts.ok_or_else(damaged)?)))
        })
    }
}

impl Opened<'_> {
    /// Replaces our resolutions of some occurrences wherever an imported index knows better.
    pub(crate) fn overrule(
        &self,
        indexes: &[usize],
        ours: &mut [Option<Resolution>],
    ) -> Result<()> {
        let Some(verdicts) = self.file.verdicts()? else { return Ok(()) };
        for (&index, ours) in indexes.iter().zip(ours) {
            let span = self.analysis.occurrences[index].span;
            let Ok(at) = verdicts.occurrences.binary_search_by_key(&span, |it| it.0) else {
                continue;
            };
            if let Some(symbol) = verdicts.symbols.get(verdicts.occurrences[at].1 as usize) {
                *ours = self.judge(self.name(index), symbol, ours.take())?;
            }
        }
        Ok(())
    }

    fn judge(
        &self,
        spelling: &str,
        symbol: &Symbol,
        ours: Option<Resolution>,
    ) -> Result<Option<Resolution>> {
        let snapshot = self.file.snapshot;
        if symbol.definitions.is_empty() {
            return Ok(ours.filter(|it| it.symbol_is_certain));
        }
        let mut best = None;
        for definition in &symbol.definitions {
            // Where the defining file has changed, the definition may be anywhere.
            let Some(file) = definition.file.find(snapshot)? else { continue };
            let is_there = |it: &&Resolution| {
                it.target.position == definition.position
                    && snapshot.file(it.target.file).path == file.path()
            };
            if let Some(ours) = ours.as_ref().filter(is_there) {
                return Ok(Some(settled(ours.clone())));
            }
            best = best.or(Some((file, definition)));
        }
        let Some((file, definition)) = best else { return Ok(ours) };
        // In `new T()` an indexer names the constructor, and we name the class.
        let is_class = |it: &Resolution| it.kind.is_type() && definition.spelling != spelling;
        if ours.as_ref().is_some_and(is_class) {
            return Ok(ours);
        }
        Ok(Some(settled(defined_at(&file, definition, &symbol.name)?)))
    }
}

fn settled(resolution: Resolution) -> Resolution {
    Resolution { certain: true, symbol_is_certain: true, alternatives: Vec::new(), ..resolution }
}

/// Under the id that our own resolver gives it, so that files without an import agree.
fn defined_at(file: &File, definition: &Definition, scip_name: &str) -> Result<Resolution> {
    let (snapshot, Definition { position, spelling, .. }) = (file.snapshot, definition);
    let target = Place { file: file.id, position: *position };
    let described = scip::describe(scip_name);
    let names = described.iter().filter_map(|it| it.path.last()).map(String::as_str);
    let holders = [file.id].into_iter().chain(snapshot.derived_in(file.id).to_vec());
    for (name, file) in itertools::iproduct!(names.chain([spelling.as_str()]), holders) {
        let there =
            snapshot.declarations(file, name).into_iter().find(|it| it.position == *position);
        if let Some(it) =
            there.and_then(|declaration| snapshot.identify(&Declared { file, declaration }))
        {
            return Ok(Resolution { target: Place { file, ..target }, ..it });
        }
    }
    let opened = file.open()?;
    let offset = opened.text.line_index().offset(*position);
    let index = offset.and_then(|offset| opened.analysis.occurrence_at(offset));
    let own = snapshot.resolver().resolve(snapshot, opened.unit(), index.as_slice()).pop();
    if let Some(own) = own.flatten().filter(|it| it.target == target) {
        return Ok(own);
    }
    let hash = blake3::hash(&serialise(&(file.path(), position)));
    let described = described.filter(|it| it.path.last().is_some_and(|it| it == spelling));
    let separator = file.header.language.separator();
    Ok(Resolution {
        symbol: described.as_ref().map_or(spelling.clone(), |it| it.path.join(separator).into()),
        id: u64::from_le_bytes(std::array::from_fn(|at| hash.as_bytes()[at])),
        kind: match described {
            Some(described) => described.kind,
            None if scip::is_local(scip_name) => Kind::Local,
            None => Kind::Property,
        },
        target,
        certain: true,
        symbol_is_certain: true,
        overload_is_open: false,
        alternatives: Vec::new(),
    })
}
