//! A directory as it is on disk.
//!
//! No link is followed: what one leads to is either in the project under its real path, or outside.

mod root;

use std::fs::{self, DirEntry, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use compact_str::format_compact;
use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use symtrail_api::{Error, Result};
use symtrail_snapshot::FileRules;
use symtrail_snapshot::manifest::Stamp;
use symtrail_vcs::{Git, History, RepoPath};

use self::root::OpenRoot;
use crate::touched::Selection;
use crate::tree::{Fetched, Listed, Tree, is_version_control, stamp_of};

/// A file this young may change again within the tick of its file system's clock.
pub const SETTLING_TIME: Duration = Duration::from_secs(2);

pub struct Directory {
    pub root: PathBuf,
    /// Opened by the first listing.
    opened: OnceLock<OpenRoot>,
    /// Whether the root was absent when something in it could not be listed.
    was_away: AtomicBool,
    /// Whether something that was listed could not be read.
    has_lost_files: AtomicBool,
    /// The index's own directory, which may lie in the tree.
    index: Option<PathBuf>,
    pub warnings: Mutex<Vec<String>>,
    /// The directories below the root that hold repositories of their own.
    pub nested: Mutex<Vec<String>>,
}

/// The paths in the project that git ignores.
type Ignored = FxHashSet<String>;

struct Walk<'a> {
    tree: &'a Directory,
    rules: &'a FileRules,
    /// If there is one, nothing else is listed.
    selection: Option<&'a Selection>,
    settled_before: SystemTime,
}

impl Directory {
    pub fn new(root: &Path, index: &str) -> Directory {
        let index = fs::canonicalize(index).ok();
        Directory {
            root: root.to_owned(),
            opened: OnceLock::new(),
            was_away: AtomicBool::new(false),
            has_lost_files: AtomicBool::new(false),
            index,
            warnings: Mutex::default(),
            nested: Mutex::default(),
        }
    }

    pub fn walk(&self, rules: &FileRules, selection: Option<&Selection>) -> Result<Vec<Listed>> {
        self.opened()?;
        let settled_before = SystemTime::now() - SETTLING_TIME;
        let walk = Walk { tree: self, rules, selection, settled_before };
        let git = Git::holding(&self.root).filter(|git| !git.is_bare());
        let ignored = git.map(|git| walk.ignored(&git, &self.root, "")).unwrap_or_default();
        walk.directory(&self.root, "", &ignored).map_err(Error::source(&self.root))
    }

    fn opened(&self) -> Result<&OpenRoot> {
        if let Some(opened) = self.opened.get() {
            return Ok(opened);
        }
        let opened = OpenRoot::open(&self.root).map_err(Error::source(&self.root))?;
        Ok(self.opened.get_or_init(|| opened))
    }

    fn is_in_place(&self) -> bool {
        self.opened.get().is_some_and(|opened| opened.is_at(&self.root))
    }

    /// Returns the reason why something is left out, and remembers whether the whole tree was gone.
    fn unreadable(&self, error: io::Error) -> String {
        self.has_lost_files.store(true, Ordering::Relaxed);
        self.was_away.fetch_or(!self.is_in_place(), Ordering::Relaxed);
        format!("it cannot be read: {error}")
    }

    /// What a work tree ignores below one of its directories, whose path in the project is `prefix`.
    fn ignored(&self, git: &Git, directory: &Path, prefix: &str) -> Ignored {
        let listing = RepoPath::between(git.root(), directory)
            .and_then(|under| Ok((git.ignored(&under)?, under)));
        match listing {
            Ok((paths, under)) => {
                let paths = paths.iter().filter_map(|path| under.relative(path));
                paths.map(|path| format!("{prefix}{path}").trim_end_matches('/').into()).collect()
            }
            Err(error) => {
                self.warnings.lock().push(format!("files that git ignores are indexed: {error}"));
                Ignored::default()
            }
        }
    }
}

impl Tree for Directory {
    fn list(&self, rules: &FileRules) -> Result<Vec<Listed>> {
        self.walk(rules, None)
    }

    fn read(&self, listed: &Listed, limit: u64) -> Result<Fetched> {
        let whole = listed.handle.as_ref().map(Path::new);
        let relative = whole.and_then(|path| path.strip_prefix(&self.root).ok());
        let (root, relative) = (self.opened()?, relative.unwrap_or(Path::new(&listed.path)));
        let read = || {
            let file = root.file(relative)?;
            let metadata = file.metadata()?;
            if !metadata.is_file() {
                return Err(io::Error::other("it is no longer a plain file"));
            }
            if metadata.len() > limit {
                return Ok(Fetched::too_large(metadata.len(), limit));
            }
            let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
            file.take(limit).read_to_end(&mut bytes)?;
            let modified = jiff::Timestamp::try_from(metadata.modified()?).unwrap_or_default();
            Ok(Fetched::File { bytes, modified: modified.as_second() })
        };
        Ok(read().unwrap_or_else(|error| Fetched::LeftOut(self.unreadable(error))))
    }

    fn check_unmoved(&self) -> Result<()> {
        let is_empty = || fs::read_dir(&self.root).map_or(true, |mut it| it.next().is_none());
        let was_emptied = self.has_lost_files.load(Ordering::Relaxed) && is_empty();
        if self.was_away.load(Ordering::Relaxed) || !self.is_in_place() || was_emptied {
            let problem =
                "it was moved, replaced or emptied meanwhile, so its project is kept as it was";
            return Err(Error::source(&self.root)(io::Error::other(problem)));
        }
        Ok(())
    }
}

impl Walk<'_> {
    /// What the repository of a directory ignores, among all that is to be listed.
    fn ignored(&self, git: &Git, at: &Path, prefix: &str) -> Ignored {
        let git = &git.permitted(self.rules.permissions(&self.tree.root));
        let Some(selection) = self.selection.filter(|it| !it.covers(prefix)) else {
            return self.tree.ignored(git, at, prefix);
        };
        let new = selection.new.iter().filter(|path| path.starts_with(prefix));
        let new = new.map(|path| (self.tree.root.join(path), format!("{path}/")));
        let own =
            new.filter(|(place, _)| place.parent().and_then(Git::holding).as_ref() == Some(git));
        own.flat_map(|(place, prefix)| self.tree.ignored(git, &place, &prefix)).collect()
    }

    fn directory(&self, at: &Path, prefix: &str, ignored: &Ignored) -> io::Result<Vec<Listed>> {
        let entries = fs::read_dir(at)?.collect::<io::Result<Vec<DirEntry>>>()?;
        let is_nested = !prefix.is_empty() && entries.iter().any(|it| it.file_name() == ".git");
        let nested = is_nested.then(|| Git::open(at)).flatten();
        let nested = nested.map(|git| self.ignored(&git, at, prefix));
        let ignored = nested.as_ref().unwrap_or(ignored);
        let (mut listed, mut directories) = (Vec::with_capacity(entries.len()), Vec::new());
        for entry in entries {
            let name = entry.file_name();
            let name = name.to_string_lossy();
            if is_version_control(&name) {
                self.tree.nested.lock().extend(prefix.strip_suffix('/').map(str::to_owned));
                continue;
            }
            let path = format_compact!("{prefix}{name}");
            if self.selection.is_some_and(|it| !it.covers(&path) && !it.lies_below(&path)) {
                continue;
            }
            let by_git = ignored.contains(path.as_str()).then(|| "git ignores it".to_owned());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                let is_index = self.tree.index.as_deref() == Some(&entry.path());
                let own = is_index.then(|| "it is the index itself".to_owned());
                match own.or(by_git).or_else(|| self.rules.against_directory(&path)) {
                    Some(reason) => listed.push(Listed::left_out(path + "/", reason)),
                    None => directories.push((entry.path(), path + "/")),
                }
                continue;
            }
            let refusal = by_git.or_else(|| self.rules.against_file(&path));
            listed.push(match refusal.map_or_else(|| self.file(&entry), Err) {
                Ok(stamp) => {
                    let is_mangled = path.contains(char::REPLACEMENT_CHARACTER);
                    let handle = is_mangled.then(|| entry.path().into_os_string().into());
                    Listed { path, stamp, left_out: None, handle }
                }
                Err(reason) => Listed::left_out(path, reason),
            });
        }
        listed.par_extend(directories.into_par_iter().flat_map_iter(|(directory, path)| {
            let below = self.directory(&directory, &path, ignored);
            below.unwrap_or_else(|error| vec![Listed::left_out(path, self.tree.unreadable(error))])
        }));
        Ok(listed)
    }

    /// Its stamp, or why it is left out.
    fn file(&self, entry: &DirEntry) -> Result<Option<Stamp>, String> {
        let unreadable = |error| self.tree.unreadable(error);
        let metadata = entry.metadata().map_err(unreadable)?;
        if metadata.is_symlink() {
            let target = fs::read_link(entry.path()).map_err(unreadable)?;
            return Err(format!("it is a link to {}", target.display()));
        }
        if !metadata.is_file() {
            return Err("it is a device, a socket or a pipe".into());
        }
        let (changed, identity) = last_change(&metadata).map_err(unreadable)?;
        let modified = metadata.modified().map_err(unreadable)?;
        let nanoseconds = |time| jiff::Timestamp::try_from(time).map_or(0, |it| it.as_nanosecond());
        let parts =
            [nanoseconds(changed), nanoseconds(modified), identity.into(), metadata.len().into()];
        let stamp = || stamp_of(parts.map(i128::to_le_bytes).as_flattened());
        Ok((changed < self.settled_before).then(stamp))
    }
}

/// The time that no program can set back, and the number that changes when a file is replaced.
#[cfg(unix)]
pub fn last_change(metadata: &Metadata) -> io::Result<(SystemTime, u64)> {
    use std::os::unix::fs::MetadataExt;
    let since = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
    Ok((SystemTime::UNIX_EPOCH + since, metadata.ino()))
}

#[cfg(not(unix))]
pub fn last_change(metadata: &Metadata) -> io::Result<(SystemTime, u64)> {
    Ok((metadata.modified()?, 0))
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    /// Lists a tree with `sub/a.c`, lets `change` alter what is around it, and reads that file.
    fn read_after(change: impl FnOnce(&Path) -> io::Result<()>) -> (Option<Vec<u8>>, Result<()>) {
        let scratch = tempfile::tempdir().unwrap();
        for (directory, text) in [("tree/sub", "ours"), ("secret", "theirs")] {
            fs::create_dir_all(scratch.path().join(directory)).unwrap();
            fs::write(scratch.path().join(directory).join("a.c"), text).unwrap();
        }
        let tree = Directory::new(&scratch.path().join("tree"), "");
        let listing = tree.list(&FileRules::new(&Default::default()).unwrap()).unwrap();
        change(scratch.path()).unwrap();
        let bytes = match tree.read(&listing[0], 100).unwrap() {
            Fetched::File { bytes, .. } => Some(bytes),
            Fetched::LeftOut(_) => None,
        };
        (bytes, tree.check_unmoved())
    }

    #[test]
    fn a_link_that_takes_a_place_after_the_listing_is_not_followed() {
        assert!(matches!(read_after(|_| Ok(())), (Some(bytes), Ok(())) if bytes == b"ours"));
        for (link, target) in [("tree/sub/a.c", "secret/a.c"), ("tree/sub", "secret")] {
            let outcome = read_after(|at| {
                fs::rename(at.join(link), at.join("away"))?;
                symlink(at.join(target), at.join(link))
            });
            assert!(matches!(outcome, (None, Ok(()))), "{link}");
        }
    }

    #[test]
    fn a_tree_that_is_moved_replaced_or_emptied_after_the_listing_fails_the_update() {
        let changes: [fn(&Path) -> io::Result<()>; 4] = [
            |at| fs::rename(at.join("tree"), at.join("away")),
            |at| fs::remove_dir_all(at.join("tree")),
            |at| fs::remove_dir_all(at.join("tree/sub")),
            |at| {
                fs::rename(at.join("tree"), at.join("away"))?;
                fs::rename(at.join("secret"), at.join("tree"))
            },
        ];
        for change in changes {
            assert!(read_after(change).1.unwrap_err().to_string().contains("kept as it was"));
        }
    }
}
