//! Chooses the branches and tags of a project, and indexes those that have moved.
//!
//! `ProjectSettings::revisions` is read in order: a name or a glob adds, and `^NAME` takes away.

use std::path::{Path, PathBuf};

use symtrail_api::{Error, Result};
use symtrail_snapshot::ProjectSettings;
use symtrail_snapshot::manifest::Manifest;
use symtrail_snapshot::repository::mirror_of;
use symtrail_store::Revision;
use symtrail_vcs::git::{self, Remote};
use symtrail_vcs::{CommitId, Error as GitError, Git, History, RepoPath};

use crate::commit_tree::CommitTree;
use crate::update::{Base, Update};
use crate::{Origin, WORK_TREE};

/// Where a project that comes from a URL has its copy of the repository.
/// Whether a revision's name is the one written, or fits it as a glob.
pub fn fits(pattern: &str, name: &str) -> bool {
    let fits_glob =
        |pattern| globset::Glob::new(pattern).is_ok_and(|it| it.compile_matcher().is_match(name));
    let short = pattern.strip_prefix("refs/").and_then(|rest| Some(rest.split_once('/')?.1));
    pattern == name || fits_glob(pattern) || short.is_some_and(fits_glob)
}

/// The git repository that a project's revisions are read from.
struct Repository {
    git: Git,
    /// The project's directory in it.
    under: RepoPath,
}

impl Repository {
    fn around(directory: &Path, settings: &ProjectSettings) -> Result<Repository> {
        let Some(git) = Git::holding(directory).filter(|git| !git.is_bare()) else {
            let place = directory.display();
            return Err(Error::BadRequest(format!(
                "{place} is not in a git repository, so it has no branches or tags to index"
            )));
        };
        let git = git.permitted(settings.permissions(directory));
        Ok(Repository { under: RepoPath::between(git.root(), directory)?, git })
    }

    fn whole(git: Git) -> Repository {
        Repository { git, under: RepoPath::default() }
    }

    /// A server's HEAD often names a branch that was never pushed.
    fn default_revision(&self, origin: &Origin) -> Result<git::Revision> {
        if let Some(commit) = self.git.head()? {
            let name = self.git.default_branch()?.unwrap_or_else(|| "HEAD".into());
            return Ok(git::Revision { name, commit });
        }
        let mut branches = match self.git.revisions("refs/heads/*") {
            Err(GitError::NoMatch { .. }) => {
                return Err(Error::BadRequest(format!("{origin} has no branches yet")));
            }
            branches => branches?,
        };
        let usual = branches.iter().position(|it| matches!(&*it.name, "main" | "master"));
        Ok(branches.swap_remove(usual.unwrap_or(0)))
    }
}

impl Update<'_> {
    /// Indexes and publishes all revisions, each as soon as it is ready. Returns the directory in
    /// which the project's history is found.
    pub(super) fn revisions(
        &mut self,
        origin: &Origin,
        index: &str,
        scratch: &Path,
    ) -> Result<PathBuf> {
        let source = origin.to_string();
        let repository = match origin {
            Origin::Directory(root) => {
                return self.work_tree_and_revisions(root, index, source).map(|()| root.clone());
            }
            Origin::Bare(git) => {
                Repository::whole(git.permitted(self.settings.permissions(git.root())))
            }
            Origin::Remote(remote) => Repository::whole(self.fetch(remote, scratch)?),
        };
        let default = repository.default_revision(origin)?;
        let others = self.chosen(&repository, &default.name)?;
        let default = self.commit(&repository, &default)?;
        self.add_revisions(source, default, &repository, &others)?;
        Ok(repository.git.root().to_owned())
    }

    fn work_tree_and_revisions(&mut self, root: &Path, index: &str, source: String) -> Result<()> {
        if self.settings.revisions.is_empty() {
            let default = self.work_tree(root, index)?;
            return self.publish(source, vec![default]);
        }
        let chosen = Repository::around(root, &self.settings)
            .and_then(|repository| Ok((self.chosen(&repository, WORK_TREE)?, repository)));
        match chosen {
            Ok((others, repository)) => {
                let default = self.work_tree(root, index)?;
                self.add_revisions(source, default, &repository, &others)
            }
            // The files on disk need no repository, so they are still followed.
            Err(error)
                if self.earlier_settings().is_some_and(|it| it == self.settings)
                    || self.run.may_move && self.published().len() < 2 =>
            {
                self.warn(format!("branches and tags are kept as they were: {error}"));
                let default = self.work_tree(root, index)?;
                let others = self.published().iter().skip(1).cloned();
                self.publish(source, [default].into_iter().chain(others).collect())
            }
            Err(error) => Err(error),
        }
    }

    fn fetch(&self, remote: &Remote, scratch: &Path) -> Result<Git> {
        self.begin_stage("fetching", 0);
        let directory = mirror_of(scratch, &self.name);
        let fetched = self.timed("fetch", || remote.mirror(&directory));
        if fetched.is_err() && self.before.is_none() {
            // No project would ever remove it.
            std::fs::remove_dir_all(&directory).ok();
        }
        Ok(fetched?)
    }

    fn published(&self) -> &[Revision] {
        self.before.as_ref().map_or(&[], |project| &project.revisions)
    }

    /// None unless what is published was made by this build's analysers.
    fn earlier_settings(&self) -> Option<ProjectSettings> {
        let before = self.before.as_ref().filter(|it| it.analyser == symtrail_documents::ANALYSER);
        ProjectSettings::of(before?).ok()
    }

    /// A new pattern on the command line must name something. One that did before may have lost its
    /// branch, and one in a configuration gets only a warning, since nobody may be there to correct it.
    fn chosen(&self, repository: &Repository, default: &str) -> Result<Vec<git::Revision>> {
        let remembered = self.before.as_ref().map(ProjectSettings::of).transpose()?;
        let remembered = remembered.map(|settings| settings.revisions).unwrap_or_default();
        let mut chosen: Vec<git::Revision> = Vec::new();
        for pattern in self.settings.revisions.iter().filter(|pattern| *pattern != default) {
            if let Some(unwanted) = pattern.strip_prefix('^') {
                chosen.retain(|revision| !fits(unwanted, &revision.name));
                continue;
            }
            let found = match repository.git.revisions(pattern) {
                Err(GitError::NoMatch { .. }) if remembered.contains(pattern) => Vec::new(),
                Err(error @ (GitError::NoMatch { .. } | GitError::UnknownRevision { .. }))
                    if remembered.contains(pattern) || self.run.may_move =>
                {
                    let kept = self.last_seen(pattern);
                    if kept.is_none() {
                        self.warn(format!("a revision of {} is left out: {error}", self.name));
                    }
                    Vec::from_iter(kept)
                }
                found => found?,
            };
            for revision in found.into_iter().filter(|it| it.name != default) {
                if chosen.iter().all(|it| it.name != revision.name) {
                    chosen.push(revision);
                }
            }
        }
        Ok(chosen)
    }

    fn last_seen(&self, name: &str) -> Option<git::Revision> {
        let commit = CommitId::parse(self.before.as_ref()?.revision(name)?.commit.as_ref()?)?;
        let project = &self.name;
        self.warn(format!(
            "{name} is gone from the repository, and is kept as it was; `symtrail remove {project} --rev {name}` drops it"
        ));
        Some(git::Revision { name: name.to_owned(), commit })
    }

    fn add_revisions(
        &mut self,
        source: String,
        default: Revision,
        repository: &Repository,
        others: &[git::Revision],
    ) -> Result<()> {
        // Revisions that were made under other settings must not be published under these.
        let may_mix = self.published().len() < 2
            || self.earlier_settings().is_some_and(|it| it.indexes_like(&self.settings));
        let mut done = vec![default];
        for (number, other) in others.iter().enumerate() {
            let is_news = done.last().is_some_and(|last| !self.published().contains(last));
            if may_mix && is_news {
                let published = |it: &git::Revision| self.before.as_ref()?.revision(&it.name);
                let waiting = others[number..].iter().filter_map(published);
                self.publish(source.clone(), done.iter().chain(waiting).cloned().collect())?;
            }
            done.push(self.commit(repository, other)?);
        }
        self.publish(source, done)
    }

    fn commit(&mut self, repository: &Repository, wanted: &git::Revision) -> Result<Revision> {
        let (name, commit) = (wanted.name.clone(), Some(wanted.commit.to_string()));
        let is_same = |it: &&Base| it.0.commit == commit && it.1.indexes_like(&self.settings);
        let same = self.bases.iter().filter(is_same).map(|(base, _)| base);
        if let Some(same) = same.max_by_key(|base| base.name == name).cloned() {
            if self.report.get_mut().revisions == 0 {
                self.count(&Manifest::read(&*self.reader, same.snapshot)?);
            }
            return Ok(Revision { name, ..same });
        }
        let Repository { git, under } = repository;
        let time = git.commit_time(&wanted.commit)?.as_second();
        let revision = Revision { name, commit, committed_at: Some(time), ..Revision::default() };
        self.revision(revision, &CommitTree::new(git, &wanted.commit, under, time))
    }
}
