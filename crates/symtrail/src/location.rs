//! Finds the index that a command means, and opens its store.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use etcetera::BaseStrategy;
use symtrail_opensearch::{Access, OpenSearchStore, Timing, is_address};
use symtrail_store::Store;
use symtrail_store::embedded::EmbeddedStore;

/// What `--index` names.
pub fn store(location: &str) -> Result<Arc<dyn Store>> {
    if is_address(location) {
        let (access, cache) = (Access::from_environment()?, cache()?.join("opensearch"));
        return Ok(Arc::new(OpenSearchStore::new(location, access, Timing::default(), &cache)?));
    }
    let is_url = ["http://", "https://"].iter().any(|scheme| location.starts_with(scheme));
    ensure!(!is_url, "an index is a directory, or opensearch+http://HOST:PORT/NAME, or +https");
    Ok(Arc::new(EmbeddedStore::new(location)))
}

fn cache() -> Result<PathBuf> {
    let places = etcetera::choose_base_strategy();
    let places = places.context("there is no cache directory; name an index with --index")?;
    Ok(places.cache_dir().join("symtrail"))
}

/// Where the index of a tree is kept, if nothing else is said.
pub fn place_of(tree: &Path) -> Result<PathBuf> {
    let name = tree.file_name().unwrap_or_default().to_string_lossy();
    let hash = blake3::hash(tree.as_os_str().as_encoded_bytes()).to_hex();
    Ok(cache()?.join(format!("{}-{}", &name[..name.floor_char_boundary(64)], &hash[..12])))
}

pub fn current_directory() -> Result<PathBuf> {
    std::fs::canonicalize(".").context("cannot find the current directory")
}

/// The indexes in the cache that have a project whose source passes a test.
fn holding(test: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let all = std::fs::read_dir(cache()?).into_iter().flatten().flatten().map(|it| it.path());
    let has = |index: &PathBuf| {
        let Ok(reader) = EmbeddedStore::new(index).read() else { return false };
        reader.catalogue().projects.values().any(|project| test(Path::new(&project.source)))
    };
    Ok(itertools::sorted(all.filter(has)).collect())
}

/// The index of the tree that holds a directory, or else the only one of a tree in it. If there is
/// neither, the place for the directory's own.
pub fn around(directory: &Path, looks_below: bool) -> Result<Arc<dyn Store>> {
    let mut found = None;
    for tree in directory.ancestors() {
        found = found.or(Some(place_of(tree)?).filter(|place| EmbeddedStore::is_at(place)));
    }
    if found.is_none() {
        found = holding(|source| directory.starts_with(source))?.pop();
    }
    if found.is_none() && looks_below {
        let mut below = holding(|source| source.starts_with(directory))?;
        found = below.pop().filter(|_| below.is_empty());
    }
    Ok(Arc::new(EmbeddedStore::new(found.map_or_else(|| place_of(directory), Ok)?)))
}

/// The index that has a tree as a project, or else the place for its own.
pub fn of_tree(tree: &Path) -> Result<Arc<dyn Store>> {
    let own = place_of(tree)?;
    let shared = if EmbeddedStore::is_at(&own) { None } else { holding(|it| it == tree)?.pop() };
    Ok(Arc::new(EmbeddedStore::new(shared.unwrap_or(own))))
}
