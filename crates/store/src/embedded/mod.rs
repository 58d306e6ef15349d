//! The default store: a directory of segments that never change, and a root that names them.
//!
//! Publishing is the rename of `root.json`. Readers map their segments, so a sweep can remove the
//! files under them, and take no lock. Writers of different projects work side by side, and take
//! turns only to replace the root. Every byte is checked against a checksum before it is used.

mod builder;
mod files;
mod locks;
mod merge;
mod reader;
mod root;
mod section;
mod segment;
mod steps;
mod sweep;
mod terms;
mod trigrams;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use files::{SegmentNames, TABLE_EXTENSION};
use locks::{OwnerLock, RootLock};
use parking_lot::Mutex;
use reader::EmbeddedReader;
pub use root::FORMAT;
use root::{Root, write_synced};
use writer::EmbeddedWriter;

use crate::{Effort, Error, Reader, Result, Store, Writer};

/// Called before each write to the directory, which fails if the hook does.
pub type WriteHook = Arc<dyn Fn(&Path) -> io::Result<()> + Send + Sync>;

pub struct EmbeddedStore(Arc<Index>);

/// What a store shares with its writers.
struct Index {
    directory: Directory,
    newest: Mutex<Option<Arc<EmbeddedReader>>>,
}

#[derive(Clone)]
struct Directory {
    path: PathBuf,
    hook: Option<WriteHook>,
}

impl Directory {
    /// Does one write to one file.
    fn write<T>(&self, name: &str, action: impl FnOnce(&Path) -> io::Result<T>) -> Result<T> {
        let path = self.path.join(name);
        let allowed = self.hook.as_ref().map_or(Ok(()), |hook| hook(&path));
        allowed.and_then(|()| action(&path)).map_err(Error::io("write", &path))
    }
}

impl EmbeddedStore {
    /// Touches nothing until it is read or written.
    pub fn new(path: impl Into<PathBuf>) -> EmbeddedStore {
        EmbeddedStore::at(Directory { path: path.into(), hook: None })
    }

    fn at(directory: Directory) -> EmbeddedStore {
        EmbeddedStore(Arc::new(Index { directory, newest: Mutex::default() }))
    }

    /// For tests that make writes fail.
    pub fn with_write_hook(self, hook: WriteHook) -> EmbeddedStore {
        EmbeddedStore::at(Directory { hook: Some(hook), ..self.0.directory.clone() })
    }

    /// Whether a directory holds an index, finished or not.
    pub fn is_at(path: &Path) -> bool {
        path.join(locks::LOCK).is_file()
    }

    /// Copies the newest published state to a directory that is missing or empty.
    pub fn back_up(&self, target: &Path) -> Result<()> {
        let reader = self.0.reader()?;
        let directory = Directory { path: target.to_owned(), hook: None };
        if fs::read_dir(target).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Error::io("back up to", target)(io::ErrorKind::DirectoryNotEmpty.into()));
        }
        let _lock = RootLock::create(&directory, &|| {})?;
        for segment in &reader.segments {
            directory.write(&segment.entry.name, |path| write_synced(path, segment.bytes()))?;
        }
        for table in reader.catalogue.projects.tables() {
            directory.write(&table.entry.name, |path| write_synced(path, &table.bytes()))?;
        }
        reader.root.clone().write(&directory)
    }
}

impl Index {
    fn reader(&self) -> Result<Arc<EmbeddedReader>> {
        let path = &self.directory.path;
        loop {
            let known = self.newest.lock().clone();
            let text = match Root::text(path) {
                Err(Error::Missing { location }) if known.is_some() => {
                    Err(Error::Gone { location })
                }
                text => text,
            }?;
            // Reading a mapping past the end of its file would end the process.
            let is_current = |it: &&Arc<EmbeddedReader>| {
                *it.text == text && !it.segments.iter().any(|segment| segment.is_truncated())
            };
            if let Some(known) = known.as_ref().filter(is_current) {
                return Ok(known.clone());
            }
            match EmbeddedReader::open(path, &text, known.as_deref()) {
                Ok(reader) => return Ok(self.newest.lock().insert(Arc::new(reader)).clone()),
                // A sweep or a writer took a file away after the root was read.
                Err(_) if Root::text(path)? != text => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Creates the index, or migrates its root to this format. An earlier release then refuses it,
    /// and so cannot mistake the segments of a running writer for those of a dead one.
    fn prepare_for_writing(&self, on_wait: &dyn Fn()) -> Result<()> {
        let next_root = || match self.reader() {
            Err(Error::Missing { .. } | Error::Gone { .. }) => Ok(Some(Root::new())),
            reader => reader.map(|it| (it.root.format < FORMAT).then(|| it.root.clone())),
        };
        if next_root()?.is_none() {
            return Ok(());
        }
        let _lock = RootLock::create(&self.directory, on_wait)?;
        next_root()?.map_or(Ok(()), |root| root.write(&self.directory))
    }

    /// Publishes what `edit` makes of the newest state, if it returns true. Returns the same.
    fn commit(
        &self,
        names: &SegmentNames,
        edit: impl FnOnce(&mut EmbeddedReader, &mut RootLock) -> Result<bool>,
    ) -> Result<bool> {
        let mut lock = RootLock::take(&self.directory)?;
        let mut next = EmbeddedReader::clone(&*self.reader()?);
        if next.root.identity != names.identity {
            return Err(Error::Gone { location: self.directory.path.display().to_string() });
        }
        if !edit(&mut next, &mut lock)? {
            return Ok(false);
        }
        let (projects, generation) = (&mut next.catalogue.projects, next.root.generation);
        let table = projects.compact(|| format!("{generation:08}.{TABLE_EXTENSION}"));
        if let Some(table) = &table {
            self.directory.write(&table.entry.name, |path| write_synced(path, &table.bytes()))?;
        }
        let segments = next.segments.iter().map(|segment| segment.entry.clone()).collect();
        let mut root = next.root.clone();
        (root.segments, root.catalogue) = (segments, projects.stored());
        root.write(&self.directory)?;
        if table.is_some() {
            files::remove_old_tables(&self.directory.path, &lock, &next);
        }
        Ok(true)
    }
}

impl Store for EmbeddedStore {
    fn location(&self) -> String {
        self.0.directory.path.display().to_string()
    }

    fn read(&self) -> Result<Arc<dyn Reader>> {
        Ok(self.0.reader()?)
    }

    fn write(&self, project: &str, on_wait: &dyn Fn()) -> Result<Box<dyn Writer>> {
        self.0.prepare_for_writing(on_wait)?;
        let wait = || {
            on_wait();
            true
        };
        let lock = OwnerLock::take(&self.0.directory, &OwnerLock::owner_of(project), &wait)?;
        let lock = lock.expect("a writer waits for its lock");
        Ok(Box::new(EmbeddedWriter::new(self.0.clone(), lock, project)?))
    }

    fn sweep(&self, effort: Effort) -> Result<()> {
        self.0.reader()?;
        self.0.prepare_for_writing(&|| {})?;
        sweep::sweep(&self.0, effort)
    }

    fn check(&self) -> Result<Vec<String>> {
        let reader = self.0.reader()?;
        let damaged = reader.segments.iter().filter(|segment| !segment.is_sound());
        Ok(damaged.map(|it| format!("{} does not match its checksum", it.entry.name)).collect())
    }

    fn scratch(&self) -> PathBuf {
        self.0.directory.path.join("scratch")
    }
}
