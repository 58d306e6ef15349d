//! Lays an editor's unsaved texts over a snapshot, so that every question sees them.
//!
//! An edited file keeps its id, so the snapshot that holds it shares no cache with any other.
//! Nothing is written to the store.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use roaring::RoaringBitmap;
use symtrail_api::{Edit, Error, Result};
use symtrail_documents::{Header, encode_derived};
use symtrail_facts::{FileId, Language, Program, Provenance, text};
use symtrail_snapshot::manifest::{Entry, Manifest, Members, State, Version};
use symtrail_snapshot::{FileCaches, ProjectSettings, Snapshot, SnapshotState, View};

use crate::Costs;
use crate::analyser::Analyser;
use crate::derive::catching_panics;
use crate::layer::{Layer, Layered};
use crate::tree::stamp_of;

const MAX_EDITS: usize = 1000;
const MAX_BYTES: usize = 64 << 20;
/// How many includers of an edited table have their macros expanded again.
const MAX_INCLUDERS: usize = 8;
/// An editor asks many questions about one text, and each set of edits has caches of its own.
const MAX_CACHED_SETS: usize = 2;

#[derive(Clone)]
struct Edited {
    layer: Arc<Layer>,
    caches: Arc<FileCaches>,
    state: Arc<SnapshotState>,
}

/// By the hash of the edits, the latest first.
#[derive(Default)]
struct Recent(Mutex<VecDeque<(blake3::Hash, Edited)>>);

/// Returns the view in which each snapshot shows the edits that lie in it.
pub fn with_unsaved_texts(view: View, edits: &[Edit]) -> Result<View> {
    if edits.is_empty() {
        return Ok(view);
    }
    let bytes: usize = edits.iter().map(|edit| edit.path.len() + edit.text.len()).sum();
    if edits.len() > MAX_EDITS || bytes > MAX_BYTES {
        let megabytes = MAX_BYTES >> 20;
        let problem = format!("at most {MAX_EDITS} files and {megabytes} MB can be unsaved");
        return Err(Error::BadRequest(problem));
    }
    let mut changes = Vec::new();
    for Edit { path, text } in edits {
        let (snapshot, path) = match view.find_file(path)? {
            Some(file) if **file.text()? == *text::decode(text.as_bytes()) => continue,
            Some(file) => (file.snapshot, file.path().to_owned()),
            None => {
                let mut readings = view.readings(path).into_iter();
                let reading =
                    if path.starts_with('/') { readings.next_back() } else { readings.next() };
                reading.filter(|it| !it.1.is_empty()).ok_or_else(|| view.no_path(path))?
            }
        };
        changes.push((&snapshot.project, path, text.as_str()));
    }
    let edit = |snapshot: &Snapshot| {
        let own = changes.iter().filter(|(project, ..)| **project == snapshot.project);
        with_texts(snapshot, &own.map(|(_, path, text)| (path.as_str(), *text)).collect())
    };
    let snapshots = view.snapshots().iter().map(edit).collect::<Result<_>>()?;
    Ok(view.with_snapshots(snapshots))
}

type Texts<'a> = std::collections::BTreeMap<&'a str, &'a str>;

fn with_texts(snapshot: &Snapshot, texts: &Texts) -> Result<Snapshot> {
    if texts.is_empty() {
        return Ok(snapshot.clone());
    }
    let mut hasher = blake3::Hasher::new();
    for part in texts.iter().flat_map(|(path, text)| [path, text]) {
        hasher.update(&part.len().to_le_bytes()).update(part.as_bytes());
    }
    let (hash, recent) = (hasher.finalize(), snapshot.memo(|| Ok(Recent::default()))?);
    let known = recent.0.lock().iter().find(|it| it.0 == hash).map(|it| it.1.clone());
    if let Some(known) = known.filter(|it| it.state.failure.get().is_none()) {
        return Ok(showing(snapshot, known));
    }
    let edited = analyse_texts(snapshot, texts)?;
    let mut recent = recent.0.lock();
    recent.push_front((hash, edited.clone()));
    recent.truncate(MAX_CACHED_SETS);
    Ok(showing(snapshot, edited))
}

fn showing(snapshot: &Snapshot, Edited { layer, caches, state }: Edited) -> Snapshot {
    let reader = Arc::new(Layered { below: snapshot.reader.clone(), layer });
    Snapshot { reader, caches, state, linked: Arc::default(), ..snapshot.clone() }
}

fn analyse_texts(snapshot: &Snapshot, texts: &Texts) -> Result<Edited> {
    // A question runs no other program.
    let analyser = Analyser::new(&ProjectSettings { ctags: None, ..snapshot.settings().clone() })?;
    let Members { mut files, mut documents } = snapshot.state.members.clone();
    let (mut layer, mut origins, mut added) = (Layer::default(), RoaringBitmap::new(), vec![]);
    for (&path, &text) in texts {
        let (contents, now) = (text.as_bytes(), jiff::Timestamp::now().as_second());
        let (header, document) =
            analyser.document(path, (contents, stamp_of(contents)), now, &mut Costs::default());
        let stored = snapshot.file_at(path)?.map(|file| file.id);
        let id = layer.put(stored.map(|id| id.0), document);
        for &record in stored.map(|id| snapshot.derived_in(id)).unwrap_or_default().iter() {
            documents.remove(record.0);
            let origin = snapshot.header(record)?.derived.map(|from| from.origin.0);
            origins.extend(origin.filter(|_| origins.len() < MAX_INCLUDERS as u64));
        }
        origins.extend(header.generates.then_some(id));
        if stored.is_none() {
            let version = Version { id, size: header.size, note: None, derivation: None };
            added.push(Entry { path: path.into(), stamp: None, state: State::Indexed(version) });
            files.insert(id);
            documents.insert(id);
        }
    }
    let caches: Arc<FileCaches> = Arc::default();
    let edited = |layer: &Layer, documents, notes| {
        let members = Members { files: files.clone(), documents };
        let mut state = snapshot.state.with_members(members);
        state.notes = notes;
        Edited { layer: Arc::new(layer.clone()), caches: caches.clone(), state: state.into() }
    };
    let program = showing(snapshot, edited(&layer, files.clone(), Vec::new()));
    let mut notes = snapshot.state.notes.clone();
    for origin in origins {
        notes.extend(expand_again(snapshot, &program, FileId(origin), &mut layer, &mut documents)?);
    }
    let edited = edited(&layer, documents, notes);
    if !added.is_empty() {
        let mut entries = snapshot.manifest()?.entries.clone();
        entries.retain(|entry| added.iter().all(|new| new.path != entry.path));
        entries.append(&mut added);
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        edited.state.edited_manifest.get_or_init(|| Arc::new(Manifest { entries }));
    }
    Ok(edited)
}

/// Replaces the records that a file's macros have made. Returns why some are missing, if they are.
fn expand_again(
    snapshot: &Snapshot,
    program: &Snapshot,
    origin: FileId,
    layer: &mut Layer,
    documents: &mut RoaringBitmap,
) -> Result<Option<String>> {
    let header = program.header(origin)?;
    // Evaluating a TableGen file takes too long to follow typing.
    if header.language == Language::TableGen {
        return Ok(None);
    }
    let manifest = snapshot.manifest()?;
    let earlier = manifest.get(&header.path).and_then(|it| it.version()?.derivation.as_ref());
    earlier.iter().flat_map(|it| &it.records).for_each(|&id| _ = documents.remove(id));
    let derive = || symtrail_macros::Deriver::default().derive(program, origin);
    let derivation = catching_panics(derive);
    for record in derivation.records {
        let derived = Some(Provenance { origin, subject: record.subject });
        let subject = Header::clone(&*program.header(record.subject)?);
        let header = Header { derived, note: None, ..subject };
        documents.insert(layer.put(None, encode_derived(&header, &record)));
    }
    program.check()?;
    Ok(derivation.note.map(|note| format!("in the unsaved {}, {note}", header.path)))
}
