//! The files that a pattern must be tried on: those that its plan and its path filters leave.

use std::sync::Arc;

use ignore::overrides::{Override, OverrideBuilder};
use ignore::types::{Types, TypesBuilder};
use itertools::Itertools;
use symtrail_api::{Error, Result};
use symtrail_facts::{FileId, Language};
use symtrail_query::Plan;
use symtrail_snapshot::{File, View, read_header};
use symtrail_store::Part;

use super::Grep;
use crate::NamedPaths;

/// The most globs and types in one question, and the most bytes in all of them. They are checked
/// first, since compiling a glob takes some forty times its size in memory.
const MAX_FILTERS: usize = 1024;
const MAX_FILTER_BYTES: usize = 64 << 10;

/// In order of project and path.
pub fn candidates<'a>(grep: &Grep, plan: &Plan, view: &'a View) -> Result<Vec<File<'a>>> {
    let filter = PathFilter::new(grep)?;
    let named = NamedPaths::new(view, &grep.paths)?;
    let mut files = Vec::new();
    for snapshot in view.snapshots() {
        let within = named.files_of(snapshot);
        let ids = snapshot.satisfying(plan, &within)?.iter().collect_vec();
        snapshot.reader.prefetch(&ids, &[Part::Header])?;
        let first = files.len();
        for id in ids {
            // A scan would only push what is worth keeping out of the cache.
            let header = Arc::new(read_header(&*snapshot.reader, id)?);
            if header.has_text && filter.admits(&header.path) {
                files.push(File { snapshot, id: FileId(id), header });
            }
        }
        // Ids mostly follow paths, and this sort is quick on such runs.
        files[first..].sort_by(|a, b| a.path().cmp(b.path()));
        let ids = files[first..].iter().map(|file| file.id.0).collect_vec();
        snapshot.reader.prefetch(&ids, &[Part::Contents, Part::Facts])?;
    }
    Ok(files)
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
