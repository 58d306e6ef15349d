//! The default store: a directory of segments that never change, and a root that names them.
//!
//! Publishing is the rename of `root.json`. Readers map their segments, so a sweep can remove the
//! files under them, and take no lock. A writer holds `symtrail.lock`, which also marks the
//! directory as ours.

mod builder;
mod reader;
mod root;
mod segment;
mod steps;
mod sweep;
mod terms;
mod trigrams;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use parking_lot::Mutex;
use reader::EmbeddedReader;
pub use root::FORMAT;
use root::Root;
use writer::EmbeddedWriter;

use crate::{Effort, Error, Reader, Result, Store, Writer};

/// Called before each write to the directory, which fails if the hook does.
pub type WriteHook = Arc<dyn Fn(&Path) -> io::Result<()> + Send + Sync>;

pub struct EmbeddedStore {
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
        let directory = Directory { path: path.into(), hook: None };
        EmbeddedStore { directory, newest: Mutex::default() }
    }

    /// For tests that make writes fail.
    pub fn with_write_hook(mut self, hook: WriteHook) -> EmbeddedStore {
        self.directory.hook = Some(hook);
        self
    }

    /// Whether a directory holds an index, finished or not.
    pub fn is_at(path: &Path) -> bool {
        path.join(root::LOCK).is_file()
    }

    /// Copies the newest published state to a directory that is missing or empty.
    pub fn back_up(&self, target: &Path) -> Result<()> {
        let reader = self.reader()?;
        let directory = Directory { path: target.to_owned(), hook: None };
        if fs::read_dir(target).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Error::io("back up to", target)(io::ErrorKind::DirectoryNotEmpty.into()));
        }
        let _lock = root::lock(&directory, &|| {})?;
        for segment in &reader.segments {
            directory
                .write(&segment.entry.name, |path| root::write_synced(path, segment.bytes()))?;
        }
        reader.root.write(&directory)
    }

    fn reader(&self) -> Result<Arc<EmbeddedReader>> {
        loop {
            let text = Root::text(&self.directory.path)?;
            let known = self.newest.lock().clone();
            if let Some(known) = known.as_ref().filter(|known| known.text == text) {
                return Ok(known.clone());
            }
            match EmbeddedReader::open(&self.directory.path, text.clone(), known.as_deref()) {
                Ok(reader) => return Ok(self.newest.lock().insert(Arc::new(reader)).clone()),
                // A sweep took a segment away after the root was read.
                Err(_) if Root::text(&self.directory.path)? != text => {}
                Err(error) => return Err(error),
            }
        }
    }

    fn writer(&self, project: &str, on_wait: &dyn Fn()) -> Result<EmbeddedWriter> {
        let lock = root::lock(&self.directory, on_wait)?;
        let reader = match self.reader() {
            Err(Error::Missing { .. }) => {
                Root::new().write(&self.directory)?;
                self.reader()?
            }
            reader => reader?,
        };
        Ok(EmbeddedWriter::new(self.directory.clone(), lock, &reader, project))
    }
}

impl Store for EmbeddedStore {
    fn location(&self) -> String {
        self.directory.path.display().to_string()
    }

    fn read(&self) -> Result<Arc<dyn Reader>> {
        Ok(self.reader()?)
    }

    fn write(&self, project: &str, on_wait: &dyn Fn()) -> Result<Box<dyn Writer>> {
        Ok(Box::new(self.writer(project, on_wait)?))
    }

    fn sweep(&self, effort: Effort) -> Result<()> {
        self.reader()?;
        sweep::sweep(&self.writer("", &|| {})?, effort)
    }

    fn check(&self) -> Result<Vec<String>> {
        let reader = self.reader()?;
        let damaged = reader.segments.iter().filter(|segment| !segment.is_sound());
        Ok(damaged.map(|it| format!("{} does not match its checksum", it.entry.name)).collect())
    }

    fn scratch(&self) -> PathBuf {
        self.directory.path.join("scratch")
    }
}
