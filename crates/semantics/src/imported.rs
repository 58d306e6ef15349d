//! What an imported SCIP index says of one file, and how that overrides our own answers.

use std::sync::Arc;

use parking_lot::Mutex;
use roaring::RoaringBitmap;
use symtrail_api::{Error, Result};
use symtrail_exchange::scip;
use symtrail_facts::{Declared, FileId, FilePosition, Kind, Program, Resolution};
use symtrail_snapshot::scip::{ATTACHMENT, Definition, ImportedNames, Symbol, Version};
use symtrail_snapshot::{File, SizedCache, Snapshot};
use symtrail_store::Part;
use symtrail_store::packing::{serialise, unpack_value};

use crate::{OpenFile, Opened};

struct Attachment {
    root: u32,
    members: RoaringBitmap,
    imported_names: SizedCache<FileId, Option<Arc<ImportedNames>>>,
}

fn scip_attachment(snapshot: &Snapshot) -> Result<Option<Arc<Attachment>>> {
    let project = snapshot.reader.catalogue().projects.get(&snapshot.project);
    let Some(&root) = project.and_then(|it| it.attachments.get(ATTACHMENT)) else {
        return Ok(None);
    };
    // An import leaves the revision as it is, and so all that is kept for it.
    let latest = snapshot.memo(|| Ok(Mutex::<Option<Arc<Attachment>>>::default()))?;
    let mut latest = latest.lock();
    if latest.as_ref().is_none_or(|it| it.root != root) {
        let weigh = |it: &Option<Arc<ImportedNames>>| {
            it.as_ref().map_or(0, |it| size_of_val(&*it.occurrences) + it.symbols.len() * 300)
        };
        let members = symtrail_store::members(&*snapshot.reader, root)?;
        *latest = Some(Arc::new(Attachment {
            root,
            members,
            imported_names: SizedCache::new(32, weigh),
        }));
    }
    Ok(latest.clone())
}

fn imported_names(file: &File) -> Result<Option<Arc<ImportedNames>>> {
    let Some(attachment) = scip_attachment(file.snapshot)? else { return Ok(None) };
    attachment.imported_names.get_or(file.id, || {
        let reader = &file.snapshot.reader;
        let found = reader.postings(&[&Version::of(file).key()], &attachment.members)?;
        let Some(posting) = found.iter().flatten().next() else { return Ok(None) };
        let imported_names = unpack_value(&reader.part(posting.id, Part::Contents)?);
        let damaged = || Error::damaged(format!("what was imported for {}", file.path()));
        Ok(Some(Arc::new(imported_names.ok_or_else(damaged)?)))
    })
}

impl Opened<'_> {
    /// Replaces our resolutions of some occurrences wherever an imported index knows better.
    pub fn overrule(&self, indexes: &[usize], ours: &mut [Option<Resolution>]) -> Result<()> {
        let Some(imported_names) = imported_names(&self.file)? else { return Ok(()) };
        for (&index, ours) in indexes.iter().zip(ours) {
            let span = self.analysis.occurrences[index].span;
            let Ok(at) = imported_names.occurrences.binary_search_by_key(&span, |it| it.0) else {
                continue;
            };
            if let Some(symbol) =
                imported_names.symbols.get(imported_names.occurrences[at].1 as usize)
            {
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
    let target = FilePosition { file: file.id, position: *position };
    let described = scip::describe(scip_name);
    let names = described.iter().filter_map(|it| it.path.last()).map(String::as_str);
    let holders = [file.id].into_iter().chain(snapshot.derived_in(file.id).to_vec());
    for (name, file) in itertools::iproduct!(names.chain([spelling.as_str()]), holders) {
        let there =
            snapshot.declarations(file, name).into_iter().find(|it| it.position == *position);
        if let Some(it) =
            there.and_then(|declaration| snapshot.identify(&Declared { file, declaration }))
        {
            return Ok(Resolution { target: FilePosition { file, ..target }, ..it });
        }
    }
    let opened = file.open()?;
    let offset = opened.text.line_index().offset(*position);
    let index = offset.and_then(|offset| opened.analysis.occurrence_at(offset));
    let own = snapshot
        .program()
        .resolver()
        .resolve(snapshot.program(), opened.unit(), index.as_slice())
        .pop();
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
