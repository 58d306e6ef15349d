//! The files that a pattern must be tried on: those that its plan and its path filters leave.

use std::sync::Arc;

use ignore::overrides::{Override, OverrideBuilder};
use ignore::types::{Types, TypesBuilder};
use itertools::Itertools;
use roaring::RoaringBitmap;
use symtrail_api::{Error, Result};
use symtrail_facts::{FileId, Language};
use symtrail_query::Plan;
use symtrail_snapshot::{File, View, read_header};
use symtrail_store::Part;

use super::Grep;

/// In order of project and path.
pub fn candidates<'a>(grep: &Grep, plan: &Plan, view: &'a View) -> Result<Vec<File<'a>>> {
    let filter = PathFilter::new(grep)?;
    let mut named = Vec::new();
    for path in &grep.paths {
        let readings = view.readings(path).into_iter();
        let mut found = readings.map(|(snapshot, path)| Ok((snapshot, snapshot.files_at(&path)?)));
        let found = found.find(
            |it| !matches!(it, Result::<(_, RoaringBitmap)>::Ok((_, files)) if files.is_empty()),
        );
        match found {
            Some(found) => named.push(found?),
            None if matches!(path.as_str(), "." | "./") => {
                named.extend(view.snapshots().iter().map(|it| (it, it.files().clone())));
            }
            None => return Err(view.no_path(path)),
        }
    }
    let mut files = Vec::new();
    for snapshot in view.snapshots() {
        let own = named.iter().filter(|(it, _)| it.project == snapshot.project);
        let within = match grep.paths.is_empty() {
            true => snapshot.files().clone(),
            false => own.fold(RoaringBitmap::new(), |all, (_, files)| all | files),
        };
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
