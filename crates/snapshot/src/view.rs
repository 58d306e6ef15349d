//! The snapshots that one question is asked of, and what it may spend.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use symtrail_api::{Access, Budget, Coverage, Error, Pager, Result, Scope, Sink, Summary};
use symtrail_store::Project;

use crate::parallel::for_each_in_order;
use crate::{File, Published, Question, Snapshot};

#[derive(Clone)]
pub struct View {
    pub published: Arc<Published>,
    access: Access,
    pub budget: Budget,
    snapshots: Vec<Snapshot>,
}

impl View {
    /// Opens the snapshots of a scope. The engine adds the unsaved texts of the scope afterwards.
    pub fn new(
        published: Arc<Published>,
        scope: &Scope,
        access: Access,
        budget: Budget,
    ) -> Result<View> {
        let mut view = View { published, access, budget, snapshots: Vec::new() };
        if let Some(name) = scope.projects.iter().find(|name| view.project(name).is_none()) {
            return Err(Error::NoProject { name: name.clone() });
        }
        let is_wanted = |name: &&str| {
            scope.projects.is_empty() || scope.projects.iter().any(|wanted| wanted == name)
        };
        let mut snapshots = Vec::new();
        for name in view.projects().map(|(name, _)| name).filter(is_wanted) {
            snapshots.extend(view.published.snapshot(name, scope.rev.as_deref())?);
        }
        if let Some(name) = scope.rev.clone().filter(|_| snapshots.is_empty()) {
            return Err(Error::NoRevision { name });
        }
        view.snapshots = snapshots;
        Ok(view)
    }

    /// The same view, with other snapshots of the same projects in place of its own.
    pub fn with_snapshots(self, snapshots: Vec<Snapshot>) -> View {
        View { snapshots, ..self }
    }

    /// Another part of the same published state, for the same reader.
    pub fn with_scope(&self, scope: &Scope) -> Result<View> {
        View::new(self.published.clone(), scope, self.access.clone(), self.budget.clone())
    }

    /// The same projects at another revision.
    pub fn at_revision(&self, rev: &str) -> Result<View> {
        let projects = self.snapshots.iter().map(|it| it.project.clone()).collect();
        self.with_scope(&Scope { projects, rev: Some(rev.to_owned()), edits: Vec::new() })
    }

    /// One for each project in scope, in order of name.
    pub fn snapshots(&self) -> &[Snapshot] {
        &self.snapshots
    }

    /// All projects that the reader may see, in scope or not.
    pub fn projects(&self) -> impl Iterator<Item = (&str, &Project)> {
        let all = self.published.reader.catalogue().projects.iter();
        all.map(|(name, project)| (name.as_str(), project)).filter(|it| self.access.allows(it.0))
    }

    pub fn project(&self, name: &str) -> Option<&Project> {
        self.published.reader.catalogue().projects.get(name).filter(|_| self.access.allows(name))
    }

    /// Fails if the store did while names were resolved, which makes what was found unsound.
    pub fn check(&self) -> Result<()> {
        self.snapshots.iter().try_for_each(Snapshot::check)
    }

    pub fn ask<Q: Question>(&self, question: &Q, sink: Sink<Q::Item>) -> Result<Summary> {
        let summary = question.answer(self, sink)?;
        self.check().map(|()| summary)
    }

    pub fn collect<Q: Question>(&self, question: &Q) -> Result<(Vec<Q::Item>, Summary)> {
        let mut items = Vec::new();
        let summary = self.ask(question, &mut |item| {
            items.push(item);
            ControlFlow::Continue(())
        })?;
        Ok((items, summary))
    }

    /// Reads files on several threads and pages what they yield in order, until the page is full
    /// or the budget is spent; then it breaks.
    pub fn scan<S: Sync, R: Send, T>(
        &self,
        files: &[S],
        pager: &mut Pager<T>,
        read: impl Fn(&S) -> Result<R> + Sync,
        mut take: impl FnMut(R, &mut Pager<T>) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>> {
        let mut outcome = Ok(ControlFlow::Continue(()));
        let read = |file| (!self.budget.is_spent()).then(|| read(file));
        let consumed = for_each_in_order(files, read, |found| {
            outcome = found.map_or(Ok(None), |found| found.map(Some)).map(|found| match found {
                Some(found) => take(found, pager),
                None => {
                    pager.coverage = Coverage::TimedOut;
                    ControlFlow::Break(())
                }
            });
            *outcome.as_ref().unwrap_or(&ControlFlow::Break(()))
        });
        if matches!(outcome, Ok(ControlFlow::Break(()))) {
            pager.files_left += files.len() + 1 - consumed;
        }
        outcome
    }

    /// What a user's path may mean: a snapshot, and a path in it without a slash at either end.
    /// With several projects it starts with a project's name, and an absolute one lies in a source.
    pub fn readings(&self, path: &str) -> Vec<(&Snapshot, String)> {
        let clean = |path: &str| {
            let names = path.split('/').filter(|name| !matches!(*name, "" | "."));
            itertools::join(names, "/")
        };
        let relative = clean(path);
        let mut readings = Vec::new();
        if let [only] = &self.snapshots[..] {
            readings.push((only, relative.clone()));
        }
        let (first, rest) = relative.split_once('/').unwrap_or((&relative, ""));
        for snapshot in &self.snapshots {
            if snapshot.project == first {
                readings.push((snapshot, rest.to_owned()));
            }
            if let Ok(below) = Path::new(path).strip_prefix(&snapshot.source) {
                let names = below.iter().map(|name| name.to_string_lossy());
                readings.push((snapshot, itertools::join(names, "/")));
            }
        }
        readings
    }

    /// A path that is not in the index may have been there once.
    pub fn reading_in_history(&self, path: &str) -> Result<(&Snapshot, String)> {
        let mut readings = self.readings(path);
        for number in 0..readings.len() {
            let (snapshot, path) = &readings[number];
            if readings.len() == 1 || !snapshot.files_at(path)?.is_empty() {
                return Ok(readings.swap_remove(number));
            }
        }
        if Path::new(path).is_absolute() {
            readings.reverse();
        }
        readings.into_iter().next().ok_or_else(|| match path {
            "" => Error::BadRequest("each project has its own history; name one".into()),
            _ => self.no_path(path),
        })
    }

    pub fn find_file(&self, path: &str) -> Result<Option<File<'_>>> {
        let readings = self.readings(path);
        let files = readings.iter().map(|(snapshot, path)| snapshot.file_at(path));
        files.filter_map(Result::transpose).next().transpose()
    }

    pub fn file(&self, path: &str) -> Result<File<'_>> {
        self.find_file(path)?.ok_or_else(|| self.no_path(path))
    }

    /// The error for a path that names nothing, with the reason if there is one.
    pub fn no_path(&self, path: &str) -> Error {
        let readings = self.readings(path);
        let reason = readings.iter().find_map(|(snapshot, path)| {
            let manifest = snapshot.manifest().ok()?;
            manifest.reason_for(path).map(str::to_owned)
        });
        let hint = match reason {
            Some(reason) => format!(": it was left out, because {reason}"),
            None if readings.is_empty() && !self.snapshots.is_empty() => {
                "; with several projects, a path starts with its project's name".into()
            }
            None => String::new(),
        };
        Error::NoPath { path: path.to_owned(), hint }
    }
}
