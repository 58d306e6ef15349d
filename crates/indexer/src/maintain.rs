//! Removes projects, and makes them again from their stored contents.

use symtrail_api::{Error, Result};
use symtrail_documents::ANALYSER;
use symtrail_snapshot::commits::CommitTable;
use symtrail_snapshot::manifest::{Entry, Manifest, ModifiedTimes, State};
use symtrail_snapshot::repository::mirror_of;
use symtrail_snapshot::scip::copy_imports;
use symtrail_snapshot::{FileRules, ProjectSettings, read_header};
use symtrail_snapshot::{interfaces, library_macros};
use symtrail_store::{Effort, Part, Project, Reader, Revision};

use crate::revisions::fits;
use crate::tree::{Fetched, Listed, Tree};
use crate::update::Update;
use crate::verify::sound_contents;
use crate::{Indexer, Report, Run};

impl Indexer {
    /// Removes a project, or some of its revisions, and frees their space.
    pub fn remove(&self, name: &str, revisions: &[String]) -> Result<()> {
        self.refuse_newer(self.store.read()?.catalogue())?;
        let users = self.context(self.store.read()?).all_users(name)?;
        let writer = self.store.write(name, &|| {})?;
        let mut project = project_of(&*writer.read()?, name)?;
        revisions.iter().try_for_each(|pattern| remove_revisions(&mut project, name, pattern))?;
        if !revisions.is_empty() {
            CommitTable::of(&*writer.read()?, &project)?.attach(&*writer, &mut project)?;
        }
        writer.publish((!revisions.is_empty()).then_some(project))?;
        let mirror = mirror_of(&self.store.scratch(), name);
        if revisions.is_empty() && mirror.exists() {
            std::fs::remove_dir_all(&mirror).map_err(Error::source(mirror))?;
        }
        drop(writer);
        self.expand_library_macros(users, &Run::default())?;
        Ok(self.store.sweep(Effort::Thorough)?)
    }

    /// Makes a project again from its stored contents, in this index or in another one.
    pub fn rebuild(&self, name: &str, from: Option<&dyn Reader>, run: &Run) -> Result<Report> {
        let own = from.is_none().then(|| self.store.read()).transpose()?;
        let known = project_of(from.or(own.as_deref()).expect("there is one of the two"), name)?;
        let mut update = Update::begin(self, name, &ProjectSettings::of(&known)?, run)?;
        update.reuse_nothing();
        // Another run may have published while this one waited for the writer.
        let locked = update.reader.clone();
        let reader = from.unwrap_or(&*locked);
        let mut project = Project { analyser: ANALYSER, ..project_of(reader, name)? };
        for revision in &mut project.revisions {
            let (manifest, times) = (
                Manifest::read(reader, revision.snapshot)?,
                ModifiedTimes::read(reader, revision.snapshot)?,
            );
            let tree = Stored { reader, manifest, times };
            // The contents are as old as they were.
            *revision = Revision {
                indexed_at: revision.indexed_at,
                ..update.revision(revision.clone(), &tree)?
            };
        }
        for derived in [interfaces::ATTACHMENT, library_macros::ATTACHMENT] {
            project.attachments.remove(derived);
        }
        // The call graph names the documents of its own index, and is made again when it is wanted.
        if from.is_some() {
            project.attachments.remove(symtrail_snapshot::GRAPH_ATTACHMENT);
        }
        update.copy_commits(reader, &mut project)?;
        if let Some(from) = from {
            project.attachments.extend(copy_imports(from, &project, &*update.writer)?);
        }
        run.check()?;
        project.settings = update.kept_settings()?;
        update.publish_as(project)?;
        self.finish_with_users(update)
    }
}

/// Drops what a name or glob stands for, and keeps the next update from adding it again.
fn remove_revisions(project: &mut Project, name: &str, pattern: &str) -> Result<()> {
    let default = project.revisions.first().map(|it| it.name.clone()).unwrap_or_default();
    if pattern == default {
        let problem = format!("{pattern} is the default revision of {name}");
        return Err(Error::BadRequest(format!("{problem}; remove the project instead")));
    }
    let mut patterns = ProjectSettings::of(project)?.revisions;
    let is_removed = |it: &mut Revision| it.name != default && fits(pattern, &it.name);
    let removed: Vec<_> = project.revisions.extract_if(.., is_removed).map(|it| it.name).collect();
    if removed.is_empty() && !patterns.iter().any(|it| it == pattern) {
        return Err(Error::NoRevision { name: pattern.to_owned() });
    }
    patterns.retain(|it| it.trim_start_matches('^') != pattern && !removed.contains(it));
    if patterns.iter().any(|kept| removed.iter().any(|name| fits(kept, name))) {
        patterns.push(format!("^{pattern}"));
    }
    project.settings["revisions"] = patterns.into();
    Ok(())
}

fn project_of(reader: &dyn Reader, name: &str) -> Result<Project> {
    let project = reader.catalogue().projects.get(name).cloned();
    project.ok_or_else(|| Error::NoProject { name: name.to_owned() })
}

/// A revision as an index holds it.
struct Stored<'a> {
    reader: &'a dyn Reader,
    manifest: Manifest,
    times: ModifiedTimes,
}

impl Tree for Stored<'_> {
    fn list(&self, _: &FileRules) -> Result<Vec<Listed>> {
        let ids: Vec<u32> = self.manifest.versions().map(|version| version.id).collect();
        self.reader.prefetch(&ids, &[Part::Header, Part::Contents])?;
        let listed = self.manifest.entries.iter().map(|Entry { path, stamp, state }| match state {
            State::Indexed(_) => Listed { path: path.clone(), stamp: *stamp, ..Listed::default() },
            State::LeftOut(reason) => Listed::left_out(path.clone(), reason.clone()),
        });
        Ok(listed.collect())
    }

    fn read(&self, listed: &Listed, _: u64) -> Result<Fetched> {
        let damaged = || Error::damaged(listed.path.as_str());
        let id = self.manifest.get(&listed.path).and_then(Entry::version).ok_or_else(damaged)?.id;
        let bytes = sound_contents(self.reader, id, &listed.path)?;
        let stored = read_header(self.reader, id)?.modified;
        Ok(Fetched::File { bytes, modified: self.times.0.get(&id).copied().unwrap_or(stored) })
    }
}
