//! Updates a directory's project from the paths that are known to have changed, without a walk.

use std::collections::BTreeSet;
use std::ops::Bound;

use symtrail_api::Result;
use symtrail_documents::ANALYSER;
use symtrail_snapshot::manifest::{Manifest, State};
use symtrail_snapshot::{FileRules, ProjectSettings};

use crate::directory::Directory;
use crate::tree::{Fetched, Listed, Tree};
use crate::update::Update;
use crate::{Indexer, Origin, Report, Run, Source};

/// Git is asked about each new path, and past this many it is quicker to ask about the tree.
const MAX_NEW_PATHS: usize = 8;

impl Indexer {
    /// As [`Indexer::index`], if nothing has changed but some files and directories, whose paths
    /// are relative to the project's root. Other revisions and commits stay as they are.
    pub fn index_paths(&self, source: &Source, paths: &[String], run: &Run) -> Result<Report> {
        let Origin::Directory(root) = &source.origin else { return self.index(source, run) };
        // These reach beyond themselves, or do not tell which file they are.
        let is_far_reaching = |path: &String| {
            let name = path.rsplit('/').next().unwrap_or_default();
            matches!(name, "" | ".gitignore" | "compile_commands.json")
                || path.contains(char::REPLACEMENT_CHARACTER)
        };
        let has_vanished = std::fs::read_dir(root).map_or(true, |mut it| it.next().is_none());
        if has_vanished || paths.iter().any(is_far_reaching) {
            return self.index(source, run);
        }
        let mut update = Update::begin(self, &source.name, &source.settings, run)?;
        let alike = update.before.clone().filter(|it| {
            (it.analyser, &it.source) == (ANALYSER, &source.origin.to_string())
                && ProjectSettings::of(it).is_ok_and(|settings| settings == source.settings)
                && !it.revisions.is_empty()
        });
        let Some(mut project) = alike else {
            drop(update);
            return self.index(source, run);
        };
        let base = Manifest::read(&*update.reader, project.revisions[0].snapshot)?;
        let tree = Touched { directory: Directory::new(root, &self.store.location()), base, paths };
        project.revisions[0] = update.revision(project.revisions[0].clone(), &tree)?;
        tree.directory.warnings.into_inner().into_iter().for_each(|it| update.warn(it));
        update.publish(project.source, project.revisions)?;
        self.finish_with_users(update)
    }
}

struct Touched<'a> {
    directory: Directory,
    base: Manifest,
    paths: &'a [String],
}

/// The files and directories that are listed again, with all that is in them.
#[derive(Default)]
pub struct Selection {
    paths: BTreeSet<String>,
    /// Those of them that git may ignore.
    pub new: BTreeSet<String>,
}

/// The directories around a path, outermost first, and then the path.
fn steps(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at]).chain([path])
}

impl Selection {
    pub fn covers(&self, path: &str) -> bool {
        steps(path).any(|step| self.paths.contains(step))
    }

    pub fn lies_below(&self, directory: &str) -> bool {
        let prefix = format!("{directory}/");
        let mut after = self.paths.range::<str, _>((Bound::Included(&*prefix), Bound::Unbounded));
        after.next().is_some_and(|path| path.starts_with(&prefix))
    }
}

impl Tree for Touched<'_> {
    fn list(&self, rules: &FileRules) -> Result<Vec<Listed>> {
        let (base, mut selection) = (&self.base, Selection::default());
        for path in self.paths {
            // What became of a directory with nothing indexed in it depends on all that it holds.
            let is_unknown = |step: &&str| {
                let below = base.starting_with(&format!("{step}/"));
                below.iter().all(|entry| entry.version().is_none())
            };
            let path = steps(path).find(is_unknown).unwrap_or(path);
            let was_indexed = base.get(path).is_some_and(|entry| entry.version().is_some());
            let now = self.directory.root.join(path).symlink_metadata();
            if now.is_ok_and(|now| now.is_dir() || !was_indexed) {
                selection.new.insert(path.to_owned());
            }
            selection.paths.insert(path.to_owned());
        }
        if selection.new.len() > MAX_NEW_PATHS {
            return self.directory.list(rules);
        }
        // Files that were too young for a stamp get one, or every update would read them again.
        let unstamped =
            base.entries.iter().filter(|it| it.stamp.is_none() && it.version().is_some());
        selection.paths.extend(unstamped.map(|entry| entry.path.to_string()));
        let kept = base.entries.iter().filter(|entry| !selection.covers(&entry.path));
        let kept = kept.map(|entry| Listed {
            path: entry.path.clone(),
            stamp: entry.stamp,
            left_out: match &entry.state {
                State::LeftOut(reason) => Some(reason.clone()),
                State::Indexed(_) => None,
            },
            handle: None,
        });
        let mut listing: Vec<Listed> = kept.collect();
        let walked = self.directory.walk(rules, Some(&selection))?;
        let has_git_failed = !std::mem::take(&mut *self.directory.warnings.lock()).is_empty();
        // A directory on the way may have become unreadable, or a file.
        if has_git_failed || walked.iter().any(|listed| !selection.covers(&listed.path)) {
            return self.directory.list(rules);
        }
        listing.extend(walked);
        // This sort is quick on what is nearly in order.
        listing.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(listing)
    }

    fn read(&self, listed: &Listed, limit: u64) -> Result<Fetched> {
        self.directory.read(listed, limit)
    }
}
