//! Attaches a SCIP index to a project.

use std::io::BufRead;

use roaring::RoaringBitmap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use symtrail_api::{Error, Result, Scope};
use symtrail_exchange::scip;
use symtrail_facts::Role;
use symtrail_facts::text::Span;
use symtrail_snapshot::scip::{
    ATTACHMENT, Definition, ImportedNames, Symbol, Version, attached, store,
};
use symtrail_snapshot::{File, Snapshot, View};
use symtrail_store::packing::{pack_value, unpack_value};
use symtrail_store::{Effort, Project, Writer};

use crate::Engine;

/// A namespace is defined in thousands of files.
const MAX_DEFINITIONS: usize = 8;

/// A SCIP index, and the revision of a project that it was made from.
pub struct ScipImport<'a> {
    pub input: &'a mut dyn BufRead,
    pub snapshot: &'a Snapshot,
    /// Given the URI of the indexer's root, the directory of the project that this is.
    pub directory: &'a dyn Fn(&str) -> String,
}

#[derive(Debug, Default, Serialize)]
pub struct Imported {
    pub project: String,
    /// The indexer's name and version.
    pub tool: String,
    pub files: usize,
    pub occurrences: usize,
    /// The files that have changed since the indexer saw them.
    pub changed: Vec<String>,
    /// The files that the project does not have.
    pub unknown: Vec<String>,
}

/// An index's occurrences and definitions, with its symbols numbered.
#[derive(Default)]
struct Gathered {
    /// By name, and for a local symbol by the number of its file too.
    numbers: FxHashMap<(Option<usize>, Box<str>), u32>,
    symbols: Vec<Known>,
    /// Packed, since a large tree has tens of millions.
    files: Vec<(Version, Vec<u8>)>,
}

#[derive(Default)]
struct Known {
    name: String,
    /// Whether a document defines it, even one that could not be used.
    is_defined: bool,
    definitions: Vec<(Role, Definition)>,
}

impl Gathered {
    fn number(&mut self, name: &str) -> u32 {
        let key = (scip::is_local(name).then_some(self.files.len()), name.into());
        *self.numbers.entry(key).or_insert_with(|| {
            self.symbols.push(Known { name: name.to_owned(), ..Known::default() });
            self.symbols.len() as u32 - 1
        })
    }

    /// Returns the number of occurrences, or None if the file has changed.
    fn add(&mut self, file: &File, document: &scip::Document) -> Result<Option<usize>> {
        let (text, version) = (file.text()?, Version::of(file));
        let Some(located) = document.locate(&text) else { return Ok(None) };
        let mut occurrences = Vec::with_capacity(located.len());
        for scip::Located { span, symbol, role } in located {
            let number = self.number(symbol);
            // The token at which a macro defines a name need not be that name.
            let is_other =
                |it: scip::Described| it.path.last().is_some_and(|it| it != span.of(&text));
            if !(role.declares() && scip::describe(symbol).is_some_and(is_other)) {
                occurrences.push((span, number));
            }
            let definitions = &mut self.symbols[number as usize].definitions;
            if role.declares() {
                let (position, spelling) = (text.line_index().position(span.start), span.of(&text));
                let definition =
                    Definition { file: version.clone(), position, spelling: spelling.into() };
                definitions.push((role, definition));
                definitions.sort_by_key(|(role, _)| *role);
                definitions.truncate(MAX_DEFINITIONS);
            }
        }
        occurrences.dedup_by_key(|(span, _)| *span);
        self.files.push((version, pack_value(&occurrences)));
        Ok(Some(occurrences.len()))
    }

    /// Leaves out the symbols whose definitions could not be placed.
    fn imported_names(&self, packed: &[u8]) -> ImportedNames {
        let all: Vec<(Span, u32)> = unpack_value(packed).expect("it was packed by this run");
        let (mut numbers, mut symbols) = (FxHashMap::default(), Vec::new());
        let occurrences = all.into_iter().filter_map(|(span, number)| {
            let Known { name, is_defined, definitions } = &self.symbols[number as usize];
            if *is_defined && definitions.is_empty() {
                return None;
            }
            let own = *numbers.entry(number).or_insert_with(|| {
                let best = definitions.iter().take_while(|it| it.0 == definitions[0].0);
                let definitions = best.map(|(_, definition)| definition.clone()).collect();
                symbols.push(Symbol { name: name.clone(), definitions });
                symbols.len() as u32 - 1
            });
            Some((span, own))
        });
        ImportedNames { occurrences: occurrences.collect(), symbols }
    }
}

impl ScipImport<'_> {
    fn gather(self) -> Result<(Gathered, Imported)> {
        let refused = |error: scip::Error| Error::BadRequest(error.to_string());
        let mut reader = scip::Reader::new(self.input).map_err(refused)?;
        let directory = (self.directory)(reader.root());
        let (project, tool) = (self.snapshot.project.clone(), reader.tool());
        let mut report = Imported { project, tool, ..Imported::default() };
        let (mut gathered, mut seen) = (Gathered::default(), FxHashSet::default());
        while let Some(document) = reader.next_document().map_err(refused)? {
            let path = joined(&directory, &document.path());
            for name in document.defined().filter(|name| !scip::is_local(name)) {
                let number = gathered.number(name);
                gathered.symbols[number as usize].is_defined = true;
            }
            // An indexer may give a header once for each way in which it is compiled.
            if !seen.insert(path.clone()) {
                continue;
            }
            match self
                .snapshot
                .file_at(&path)?
                .map(|file| gathered.add(&file, &document))
                .transpose()?
            {
                Some(Some(count)) => report.occurrences += count,
                Some(None) => report.changed.push(path),
                None => report.unknown.push(path),
            }
        }
        report.files = gathered.files.len();
        Ok((gathered, report))
    }
}

fn joined(directory: &str, path: &str) -> String {
    let mut names = Vec::new();
    for name in directory.split('/').chain(path.split('/')).filter(|it| !matches!(*it, "" | ".")) {
        if name != ".." || names.pop_if(|last| *last != "..").is_none() {
            names.push(name);
        }
    }
    names.join("/")
}

impl Engine {
    /// What earlier imports say of other files is kept, while some revision has those files.
    pub fn import_scip(&self, import: ScipImport) -> Result<Imported> {
        let (gathered, report) = import.gather()?;
        if report.files == 0 {
            return Ok(report);
        }
        self.attach(&report.project, |writer, view, project| {
            let is_new: FxHashSet<&Version> = gathered.files.iter().map(|it| &it.0).collect();
            let mut earlier = attached(&*view.published.reader, project)?;
            earlier.retain(|(_, version)| !is_new.contains(version));
            let mut kept = RoaringBitmap::new();
            for revision in &project.revisions {
                let view = view.with_scope(&Scope::of(&report.project, Some(&revision.name)))?;
                for ((id, version), snapshot) in itertools::iproduct!(&earlier, view.snapshots()) {
                    if !kept.contains(*id) && version.find(snapshot)?.is_some() {
                        kept.insert(*id);
                    }
                }
            }
            let documents = gathered.files.iter().map(|(version, packed)| {
                Ok(version.document(pack_value(&gathered.imported_names(packed))))
            });
            store(writer, kept, documents).map(Some)
        })?;
        Ok(report)
    }

    pub fn remove_imports(&self, project: &str) -> Result<()> {
        self.attach(project, |_, _, _| Ok(None))
    }

    fn attach(
        &self,
        name: &str,
        root: impl FnOnce(&dyn Writer, &View, &Project) -> Result<Option<u32>>,
    ) -> Result<()> {
        let writer = self.store().write(name, &|| {})?;
        let view =
            View::new(self.published()?, &Scope::of(name, None), <_>::default(), <_>::default())?;
        let missing = || Error::NoProject { name: name.to_owned() };
        let mut project = view.project(name).ok_or_else(missing)?.clone();
        match root(&*writer, &view, &project)? {
            Some(root) => project.attachments.insert(ATTACHMENT.to_owned(), root),
            None => project.attachments.remove(ATTACHMENT),
        };
        writer.publish(Some(project))?;
        drop((writer, view));
        Ok(self.store().sweep(Effort::Routine)?)
    }
}
