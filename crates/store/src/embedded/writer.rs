//! Adds segments under the lock, and publishes them.

use std::fs::{self, File};
use std::sync::Arc;

use parking_lot::Mutex;

use super::Directory;
use super::builder::Builder;
use super::reader::EmbeddedReader;
use super::root::Root;
use super::segment::{EXTENSION, Segment};
use crate::postings::memory_share;
use crate::{Batch, Document, Error, Project, Reader, Result, Writer};

pub struct EmbeddedWriter {
    directory: Directory,
    project: String,
    /// What the next root will say.
    pub draft: Mutex<EmbeddedReader>,
    /// Each open batch holds a clone.
    batches: Arc<()>,
    _lock: File,
}

impl EmbeddedWriter {
    pub fn new(directory: Directory, lock: File, base: &EmbeddedReader, project: &str) -> Self {
        let draft = Mutex::new(base.clone());
        let writer = EmbeddedWriter {
            directory,
            project: project.to_owned(),
            draft,
            batches: Arc::default(),
            _lock: lock,
        };
        writer.remove_unpublished();
        writer
    }

    pub fn new_batch(&self) -> EmbeddedBatch<'_> {
        EmbeddedBatch {
            writer: self,
            builder: None,
            has_failed: false,
            peers: self.batches.clone(),
        }
    }

    pub fn write_root(&self) -> Result<()> {
        let mut draft = self.draft.lock();
        draft.root.segments = draft.segments.iter().map(|it| it.entry.clone()).collect();
        draft.root.write(&self.directory)
    }

    /// A file that cannot be removed now, as on Windows while it is mapped, waits for a later run.
    fn remove_unpublished(&self) {
        let path = &self.directory.path;
        let Ok(root) = Root::text(path).and_then(|text| Root::parse(path, &text)) else { return };
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            let is_named = root.segments.iter().any(|it| entry.file_name() == it.name.as_str());
            if !is_named && entry.path().extension().is_some_and(|it| it == EXTENSION) {
                fs::remove_file(entry.path()).ok();
            }
        }
    }
}

impl Drop for EmbeddedWriter {
    fn drop(&mut self) {
        self.draft.get_mut().segments.clear();
        self.remove_unpublished();
    }
}

impl Writer for EmbeddedWriter {
    fn batch(&self) -> Box<dyn Batch + '_> {
        Box::new(self.new_batch())
    }

    fn read(&self) -> Result<Arc<dyn Reader>> {
        Ok(Arc::new(self.draft.lock().clone()))
    }

    fn publish(&self, project: Option<Project>) -> Result<()> {
        {
            let projects = &mut self.draft.lock().root.catalogue.projects;
            match project {
                Some(project) => projects.insert(self.project.clone(), project),
                None => projects.remove(&self.project),
            };
        }
        self.write_root()
    }
}

pub struct EmbeddedBatch<'a> {
    writer: &'a EmbeddedWriter,
    builder: Option<Builder>,
    has_failed: bool,
    peers: Arc<()>,
}

impl EmbeddedBatch<'_> {
    /// Ids must ascend.
    pub fn add_as(&mut self, id: u32, document: &Document) -> Result<()> {
        let builder = match &mut self.builder {
            Some(builder) => builder,
            none => {
                let root = &mut self.writer.draft.lock().root;
                root.next_segment += 1;
                let name = format!("{:08}.{EXTENSION}", root.next_segment);
                none.insert(Builder::create(&self.writer.directory, name)?)
            }
        };
        builder.add(id, document)?;
        let share = memory_share(Arc::strong_count(&self.peers) - 1);
        if builder.is_full(share) { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> Result<()> {
        if let Some(builder) = self.builder.take() {
            let segment = Segment::open(&self.writer.directory.path, builder.finish()?)?;
            self.writer.draft.lock().segments.push(Arc::new(segment));
        }
        Ok(())
    }
}

impl Batch for EmbeddedBatch<'_> {
    fn add(&mut self, document: &Document) -> Result<u32> {
        let id = {
            let root = &mut self.writer.draft.lock().root;
            root.next_id = root.next_id.checked_add(1).ok_or(Error::Exhausted)?;
            root.next_id - 1
        };
        self.add_as(id, document).inspect_err(|_| self.has_failed = true)?;
        Ok(id)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        if self.has_failed {
            return Err(Error::Incomplete);
        }
        self.flush()
    }
}
