//! The files that a pattern must be tried on: those that its plan and its path filters leave.

use std::ops::ControlFlow;
use std::sync::Arc;

use ignore::overrides::{Override, OverrideBuilder};
use ignore::types::{Types, TypesBuilder};
use itertools::Itertools;
use symtrail_api::{Error, Pager, Result};
use symtrail_facts::{FileId, Language};
use symtrail_query::Plan;
use symtrail_snapshot::{File, Snapshot, View, read_header};
use symtrail_store::Part;

use super::Grep;
use crate::NamedPaths;
use crate::paths::PathRanks;

/// The most globs and types in one question, and the most bytes in all of them. They are checked
/// first, since compiling a glob takes some forty times its size in memory.
const MAX_FILTERS: usize = 1024;
const MAX_FILTER_BYTES: usize = 64 << 10;

/// How many files are tried first for a page. Each later batch is four times as large.
const FIRST_BATCH: usize = 256;

/// Has `scan` page the files in batches, in order of project and path, until it breaks.
///
/// A page of a common word is full after a few of its files, so the others' headers are not read.
pub fn scan_candidates<'a, T>(
    (grep, plan): (&Grep, &Plan),
    view: &'a View,
    pager: &mut Pager<T>,
    mut scan: impl FnMut(&[File<'a>], &mut Pager<T>) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let filter = PathFilter::new(grep)?;
    let named = NamedPaths::new(view, &grep.paths)?;
    let is_plain_page =
        grep.page.limit.is_some() && filter.globs.is_empty() && filter.types.is_empty();
    let mut all = Vec::new();
    for snapshot in view.snapshots() {
        let mut ids = snapshot.satisfying(plan, &named.files_of(snapshot))?.iter().collect_vec();
        let has_many = is_plain_page && ids.len() > FIRST_BATCH;
        match if has_many { PathRanks::for_sorting(snapshot, ids.len())? } else { None } {
            Some(ranks) => ids.sort_by_cached_key(|&id| ranks.of(id)),
            None => {
                all.extend(filter.files(snapshot, &ids)?.into_iter().map(Candidate::Read));
                continue;
            }
        }
        all.extend(ids.into_iter().map(|id| Candidate::Unread(snapshot, id)));
    }
    let (mut rest, mut size) = (&all[..], if is_plain_page { FIRST_BATCH } else { usize::MAX });
    while !rest.is_empty() {
        let batch;
        (batch, rest) = rest.split_at(size.min(rest.len()));
        let files: Vec<File> = batch.iter().map(Candidate::file).try_collect()?;
        for own in files.chunk_by(|a, b| std::ptr::eq(a.snapshot, b.snapshot)) {
            let ids = own.iter().map(|file| file.id.0).collect_vec();
            own[0].snapshot.reader.prefetch(&ids, &[Part::Contents, Part::Facts])?;
        }
        if scan(&files, pager)?.is_break() {
            pager.files_left += rest.len();
            break;
        }
        size = size.saturating_mul(4);
    }
    Ok(())
}

enum Candidate<'a> {
    Read(File<'a>),
    Unread(&'a Snapshot, u32),
}

impl<'a> Candidate<'a> {
    fn file(&self) -> Result<File<'a>> {
        match *self {
            Candidate::Read(ref file) => Ok(file.clone()),
            Candidate::Unread(snapshot, id) => snapshot.document(FileId(id)),
        }
    }
}

struct PathFilter {
    globs: Override,
    types: Types,
}

impl PathFilter {
    fn new(grep: &Grep) -> Result<PathFilter> {
        let all = grep.globs.iter().chain(&grep.types).chain(&grep.not_types);
        if all.clone().count() > MAX_FILTERS
            || all.map(String::len).sum::<usize>() > MAX_FILTER_BYTES
        {
            return Err(Error::BadRequest(format!(
                "a search has at most {MAX_FILTERS} globs and types, with {MAX_FILTER_BYTES} bytes in all"
            )));
        }
        let bad = |error: ignore::Error| Error::BadRequest(error.to_string());
        let mut globs = OverrideBuilder::new(".");
        for glob in &grep.globs {
            globs.add(glob).map_err(bad)?;
        }
        let mut types = TypesBuilder::new();
        if !grep.types.is_empty() || !grep.not_types.is_empty() {
            let known = types.add_defaults().definitions();
            let is_new = |it: &&Language| known.iter().all(|known| known.name() != it.name());
            for language in Language::ALL.iter().filter(is_new) {
                for extension in language.extensions() {
                    types.add(language.name(), &format!("*.{extension}")).map_err(bad)?;
                }
            }
        }
        for name in &grep.types {
            types.select(name);
        }
        for name in &grep.not_types {
            types.negate(name);
        }
        Ok(PathFilter { globs: globs.build().map_err(bad)?, types: types.build().map_err(bad)? })
    }

    /// Returns those of some files that it admits, in order of path.
    fn files<'a>(&self, snapshot: &'a Snapshot, ids: &[u32]) -> Result<Vec<File<'a>>> {
        snapshot.reader.prefetch(ids, &[Part::Header])?;
        let mut files = Vec::new();
        for &id in ids {
            // A scan would only push what is worth keeping out of the cache.
            let header = Arc::new(read_header(&*snapshot.reader, id)?);
            if header.has_text && self.admits(&header.path) {
                files.push(File { snapshot, id: FileId(id), header });
            }
        }
        // Ids mostly follow paths, and this sort is quick on such runs.
        files.sort_by(|a, b| a.path().cmp(b.path()));
        Ok(files)
    }

    /// As in ripgrep, a glob that names a file outweighs its type.
    fn admits(&self, path: &str) -> bool {
        let mut directories = path.match_indices('/').map(|(end, _)| &path[..end]);
        if !self.globs.is_empty() && directories.any(|it| self.globs.matched(it, true).is_ignore())
        {
            return false;
        }
        let by_glob = self.globs.matched(path, false);
        by_glob.is_whitelist()
            || !by_glob.is_ignore()
                && (self.types.is_empty() || !self.types.matched(path, false).is_ignore())
    }
}
