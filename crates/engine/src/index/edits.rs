//! Lays an editor's unsaved texts over a snapshot, so that every question sees them.
//!
//! An edited file keeps its id, so the snapshot that holds it shares no cache with any other.
//! Nothing is written to the store.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use parking_lot::Mutex;
use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};
use symtrail_documents::{Header, encode_derived};
use symtrail_facts::{FileId, Language, Program, Provenance, text};
use utoipa::ToSchema;

use super::analyser::Analyser;
use super::layer::{Layer, Layered};
use super::manifest::{Entry, Manifest, State, Version};
use super::tree::stamp_of;
use super::{Costs, Members};
use crate::library::Library;
use crate::snapshot::Kept;
use crate::{Error, ProjectSettings, Result, Snapshot, View};

/// A text that takes the place of a file's, or is that of a new file, for one question.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Edit {
    pub path: String,
    pub text: String,
}

const MOST_EDITS: usize = 1000;
const MOST_BYTES: usize = 64 << 20;
/// How many includers of an edited table have their macros expanded again.
const MOST_INCLUDERS: usize = 8;
/// An editor asks many questions about one text, and each set of edits has caches of its own.
const MOST_KEPT: usize = 2;

#[derive(Clone)]
struct Edited {
    layer: Arc<Layer>,
    library: Arc<Library>,
    kept: Arc<Kept>,
}

/// By the hash of the edits, the latest first.
#[derive(Default)]
struct Recent(Mutex<VecDeque<(blake3::Hash, Edited)>>);

impl View {
    /// Its snapshots, each with the edits that lie in it.
    pub(crate) fn edited(&self, edits: &[Edit]) -> Result<Vec<Snapshot>> {
        let bytes: usize = edits.iter().map(|edit| edit.path.len() + edit.text.len()).sum();
        if edits.len() > MOST_EDITS || bytes > MOST_BYTES {
            let megabytes = MOST_BYTES >> 20;
            let problem = format!("at most {MOST_EDITS} files and {megabytes} MB can be unsaved");
            return Err(Error::BadRequest(problem));
        }
        let mut changes = Vec::new();
        for Edit { path, text } in edits {
            let (snapshot, path) = match self.find_file(path)? {
                Some(file) if **file.text()? == *text::decode(text.as_bytes()) => continue,
                Some(file) => (file.snapshot, file.path().to_owned()),
                None => {
                    let mut readings = self.readings(path).into_iter();
                    let reading =
                        if path.starts_with('/') { readings.next_back() } else { readings.next() };
                    reading.filter(|it| !it.1.is_empty()).ok_or_else(|| self.no_path(path))?
                }
            };
            changes.push((&snapshot.project, path, text.as_str()));
        }
        let edit = |snapshot: &Snapshot| {
            let own = changes.iter().filter(|(project, ..)| **project == snapshot.project);
            snapshot.with_texts(&own.map(|(_, path, text)| (path.as_str(), *text)).collect())
        };
        self.snapshots().iter().map(edit).collect()
    }
}

type Texts<'a> = std::collections::BTreeMap<&'a str, &'a str>;

impl Snapshot {
    fn with_texts(&self, texts: &Texts) -> Result<Snapshot> {
        if texts.is_empty() {
            return Ok(self.clone());
        }
        let mut hasher = blake3::Hasher::new();
        for part in texts.iter().flat_map(|(path, text)| [path, text]) {
            hasher.update(&part.len().to_le_bytes()).update(part.as_bytes());
        }
        let (hash, recent) = (hasher.finalize(), self.memo(|| Ok(Recent::default()))?);
        let known = recent.0.lock().iter().find(|it| it.0 == hash).map(|it| it.1.clone());
        if let Some(known) = known.filter(|it| it.kept.failure.get().is_none()) {
            return Ok(self.showing(known));
        }
        let edited = self.analyse_texts(texts)?;
        let mut recent = recent.0.lock();
        recent.push_front((hash, edited.clone()));
        recent.truncate(MOST_KEPT);
        Ok(self.showing(edited))
    }

    fn showing(&self, Edited { layer, library, kept }: Edited) -> Snapshot {
        let reader = Arc::new(Layered { below: self.reader.clone(), layer });
        Snapshot { reader, library, kept, ..self.clone() }
    }

    fn analyse_texts(&self, texts: &Texts) -> Result<Edited> {
        // A question runs no other program.
        let analyser = Analyser::new(&ProjectSettings { ctags: None, ..self.settings().clone() })?;
        let Members { mut files, mut documents } = self.kept.members.clone();
        let (mut layer, mut origins, mut added) = (Layer::default(), RoaringBitmap::new(), vec![]);
        for (&path, &text) in texts {
            let (contents, now) = (text.as_bytes(), jiff::Timestamp::now().as_second());
            let (header, document) =
                analyser.document(path, (contents, stamp_of(contents)), now, &mut Costs::default());
            let stored = self.file_at(path)?.map(|file| file.id);
            let id = layer.put(stored.map(|id| id.0), document);
            for &record in stored.map(|id| self.derived_in(id)).unwrap_or_default().iter() {
                documents.remove(record.0);
                let origin = self.header(record)?.derived.map(|from| from.origin.0);
                origins.extend(origin.filter(|_| origins.len() < MOST_INCLUDERS as u64));
            }
            origins.extend(header.generates.then_some(id));
            if stored.is_none() {
                let version = Version { id, size: header.size, note: None, derivation: None };
                added.push(Entry {
                    path: path.into(),
                    stamp: None,
                    state: State::Indexed(version),
                });
                files.insert(id);
                documents.insert(id);
            }
        }
        let library: Arc<Library> = Arc::default();
        let edited = |layer: &Layer, documents| {
            let members = Members { files: files.clone(), documents };
            let kept = Kept::new(members, self.settings().clone(), self.preferences().clone());
            Edited { layer: Arc::new(layer.clone()), library: library.clone(), kept: kept.into() }
        };
        let program = self.showing(edited(&layer, files.clone()));
        for origin in origins {
            self.expand_again(&program, FileId(origin), &mut layer, &mut documents)?;
        }
        let edited = edited(&layer, documents);
        if !added.is_empty() {
            let mut entries = self.manifest()?.entries.clone();
            entries.retain(|entry| added.iter().all(|new| new.path != entry.path));
            entries.append(&mut added);
            entries.sort_by(|a, b| a.path.cmp(&b.path));
            self.showing(edited.clone()).memo(|| Ok(Manifest { entries }))?;
        }
        Ok(edited)
    }

    /// Replaces the records that a file's macros have made.
    fn expand_again(
        &self,
        program: &Snapshot,
        origin: FileId,
        layer: &mut Layer,
        documents: &mut RoaringBitmap,
    ) -> Result<()> {
        let header = program.header(origin)?;
        // Evaluating a TableGen file takes too long to follow typing.
        if header.language == Language::TableGen {
            return Ok(());
        }
        let manifest = self.manifest()?;
        let earlier = manifest.get(&header.path).and_then(|it| it.version()?.derivation.as_ref());
        earlier.iter().flat_map(|it| &it.records).for_each(|&id| _ = documents.remove(id));
        let derive = || symtrail_macros::Deriver::default().derive(program, origin);
        for record in catch_unwind(AssertUnwindSafe(derive)).unwrap_or_default().records {
            let derived = Some(Provenance { origin, subject: record.subject });
            let subject = Header::clone(&*program.header(record.subject)?);
            let header = Header { derived, note: None, ..subject };
            documents.insert(layer.put(None, encode_derived(&header, &record)));
        }
        program.check()
    }
}
