//! The sets of files that questions are narrowed to: by path, by language, or by name.

use std::ops::BitOr;

use itertools::Itertools;
use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;
use symtrail_api::{Error, Result};
use symtrail_documents::keys::{self, Field, Trait};
use symtrail_documents::words::{fold, path_tokens};
use symtrail_facts::{FileId, Language};
use symtrail_snapshot::{File, Snapshot, View};

use crate::paths::StoredPath;

/// The most files and directories that one question may name.
const MAX_PATHS: usize = 100_000;

/// The files at or below the paths that a question names.
pub struct NamedPaths {
    /// By project. `None` if no path is named, which stands for all files.
    files: Option<FxHashMap<String, RoaringBitmap>>,
}

impl NamedPaths {
    /// Fails for a path that names nothing.
    pub fn new(view: &View, paths: &[String]) -> Result<NamedPaths> {
        if paths.len() > MAX_PATHS {
            return Err(Error::BadRequest(format!("at most {MAX_PATHS} paths can be named")));
        }
        if paths.is_empty() || paths.iter().any(|path| matches!(path.as_str(), "." | "./")) {
            return Ok(NamedPaths { files: None });
        }
        let mut files = FxHashMap::<String, RoaringBitmap>::default();
        for path in paths.iter().unique() {
            if view.budget.is_spent() {
                return Err(Error::TimedOut);
            }
            let readings = view.readings(path).into_iter();
            let found = readings.map(|(snapshot, path)| Ok((snapshot, snapshot.files_at(&path)?)));
            let mut found = found.filter_ok(|(_, ids)| !ids.is_empty());
            let (snapshot, ids) = found.next().unwrap_or_else(|| Err(view.no_path(path)))?;
            *files.entry(snapshot.project.clone()).or_default() |= ids;
        }
        Ok(NamedPaths { files: Some(files) })
    }

    pub fn files_of(&self, snapshot: &Snapshot) -> RoaringBitmap {
        match &self.files {
            Some(files) => files.get(&snapshot.project).cloned().unwrap_or_default(),
            None => snapshot.files().clone(),
        }
    }
}

/// The files that are named like C files and hold C++.
struct CxxHeaders(RoaringBitmap);

fn with_cxx_headers<T>(snapshot: &Snapshot, read: impl FnOnce(&RoaringBitmap) -> T) -> Result<T> {
    let headers = snapshot.memo(|| Ok(CxxHeaders(snapshot.having(&Trait::CxxHeader.key())?)))?;
    Ok(read(&headers.0))
}

/// The files that `lang:` selects. A `.h` file that holds C++ is C++ here, and C to `type:`.
pub fn files_in_language(snapshot: &Snapshot, language: Language) -> Result<RoaringBitmap> {
    let named_so = snapshot.having(&keys::language(language))? & snapshot.files();
    match language {
        Language::C => with_cxx_headers(snapshot, |headers| named_so - headers),
        Language::Cxx => with_cxx_headers(snapshot, |headers| named_so.bitor(headers)),
        _ => Ok(named_so),
    }
}

/// A file's language as `lang:` has it.
pub fn language_of(file: &File) -> Result<Language> {
    let is_cxx = file.header.language == Language::C
        && with_cxx_headers(file.snapshot, |headers| headers.contains(file.id.0))?;
    Ok(if is_cxx { Language::Cxx } else { file.header.language })
}

/// The files below a directory that starts with a project's name. One that starts with the name
/// of no project is looked for in each.
pub fn files_within(view: &View, snapshot: &Snapshot, directory: &str) -> Result<RoaringBitmap> {
    match directory.split_once('/').unwrap_or((directory, "")) {
        (project, path) if project == snapshot.project => snapshot.files_at(path),
        (project, _) if view.project(project).is_some() => Ok(RoaringBitmap::new()),
        _ => snapshot.files_at(directory),
    }
}

/// The first files whose paths end with some components, in any letter case, and how many there
/// are. Those with the letter case that was typed and the shortest paths come first.
pub fn files_called<'a>(view: &'a View, name: &str, most: usize) -> Result<(Vec<File<'a>>, usize)> {
    let name = name.trim_start_matches("./").trim_start_matches('/');
    let (ending, mut found) = (format!("/{}", fold(name)), Vec::new());
    let Some(rarest) = path_tokens(keys::base_name(name)).max_by_key(|token| token.len()) else {
        return Ok(Default::default());
    };
    for snapshot in view.snapshots() {
        let ids = snapshot.having(&Field::PathToken.key(&fold(rarest)))?;
        for path in StoredPath::all(snapshot, ids.iter())? {
            if fold(&format!("/{}/{}", snapshot.project, path.text())).ends_with(&ending) {
                let order = (!path.text().ends_with(name), path.text().matches('/').count());
                found.push((order, path.text().to_owned(), snapshot, FileId(path.id)));
            }
        }
    }
    let count = found.len();
    let first = found.into_iter().k_smallest_by(most, |a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
    Ok((first.map(|(.., snapshot, id)| snapshot.document(id)).try_collect()?, count))
}

/// The snapshot and the path that a question about the past means. Such a path need not exist
/// now, so `flask/./flask` is the way to say that the second `flask` is a directory.
pub fn path_in_history<'a>(view: &'a View, path: &str) -> Result<(&'a Snapshot, String)> {
    let exact = path
        .split_once("/./")
        .and_then(|(project, below)| Some((view.snapshot_of(project)?, below.into())));
    exact.map_or_else(|| view.reading_in_history(path), Ok)
}
