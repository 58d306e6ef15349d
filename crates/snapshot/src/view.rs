//! The snapshots that one question is asked of, and what it may spend.

mod opening;
mod shared_lookups;

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use symtrail_api::{Access, Budget, Coverage, Error, Pager, Result, Scope, Sink, Summary};
use symtrail_store::Project;

use self::opening::Snapshots;
use crate::parallel::for_each_sized;
use crate::{File, Published, Question, Snapshot, ViewContext, is_library};

#[derive(Clone)]
pub struct View {
    pub published: Arc<Published>,
    pub context: Arc<ViewContext>,
    pub budget: Budget,
    snapshots: Arc<Snapshots>,
    /// Whether the uses of a symbol are sought in every project that can have some.
    is_everywhere: bool,
    /// Those that are not in scope. They are opened when a path first names one.
    libraries: Arc<OnceLock<Vec<Snapshot>>>,
}

impl View {
    /// Opens the projects that a scope names. The engine adds the unsaved texts of the scope afterwards.
    pub fn new(
        published: Arc<Published>,
        scope: &Scope,
        access: Access,
        budget: Budget,
    ) -> Result<View> {
        let context = ViewContext::new(published.clone(), access, budget.clone());
        if let Some(name) = scope.projects.iter().find(|name| context.project(name).is_none()) {
            return Err(Error::NoProject { name: name.clone() });
        }
        let is_everywhere = scope.everywhere || scope.projects.is_empty() && scope.rev.is_none();
        let mut view = View {
            published,
            context,
            budget,
            snapshots: Arc::default(),
            is_everywhere,
            libraries: Arc::default(),
        };
        if scope.projects.is_empty() && scope.rev.is_none() {
            return Ok(view);
        }
        let names: Vec<&str> = match scope.projects.is_empty() {
            true => view.projects().map(|(name, _)| name).collect(),
            false => scope.projects.iter().map(String::as_str).sorted().dedup().collect(),
        };
        let snapshots = view.open(&names, scope.rev.as_deref())?;
        if let Some(name) = scope.rev.clone().filter(|_| snapshots.is_empty()) {
            return Err(Error::NoRevision { name });
        }
        view.snapshots = Snapshots::of(snapshots);
        Ok(view)
    }

    /// The same view, with other snapshots of the same projects in place of its own.
    pub fn with_snapshots(self, snapshots: Vec<Snapshot>) -> View {
        View { snapshots: Snapshots::of(snapshots), ..self }
    }

    /// Another part of the same published state, for the same reader.
    pub fn with_scope(&self, scope: &Scope) -> Result<View> {
        View::new(self.published.clone(), scope, self.context.access.clone(), self.budget.clone())
    }

    /// The same projects at another revision.
    pub fn at_revision(&self, rev: &str) -> Result<View> {
        let projects = self.snapshots().iter().map(|it| it.project.clone()).collect();
        self.with_scope(&Scope { projects, rev: Some(rev.to_owned()), ..Scope::default() })
    }

    /// Whether the uses of a symbol that lie in a project belong to the answer.
    pub fn covers(&self, snapshot: &Snapshot) -> bool {
        self.snapshot_of(&snapshot.project).is_some()
            || self.is_everywhere && !snapshot.settings().library
    }

    /// Whether projects that are not in scope can belong to the answer.
    pub fn reaches_beyond_scope(&self) -> bool {
        self.is_everywhere
            && !self.is_unopened()
            && self.snapshots().len() < self.projects().count()
    }

    /// The other projects whose uses of a project's symbols belong to the answer, in order of name.
    pub fn users_of<'a>(&'a self, used: &'a Snapshot) -> Result<Vec<&'a Snapshot>> {
        let uses_it = |it: &&Snapshot| it.program().used().any(|it| it.project == used.project);
        if !self.is_everywhere {
            let others = self.snapshots().iter().filter(|it| it.project != used.project);
            return Ok(others.filter(uses_it).collect());
        }
        // The snapshot in scope may be of another revision, or hold unsaved texts.
        let in_scope =
            |user: &'a Snapshot| self.snapshot_of(&user.project).filter(uses_it).unwrap_or(user);
        Ok(used.users()?.iter().map(in_scope).collect())
    }

    /// All projects that the reader may see, in scope or not, but for libraries.
    pub fn projects(&self) -> impl Iterator<Item = (&str, &Project)> {
        self.visible().filter(|(_, project)| !is_library(project))
    }

    pub fn libraries(&self) -> impl Iterator<Item = (&str, &Project)> {
        self.visible().filter(|(_, project)| is_library(project))
    }

    fn visible(&self) -> impl Iterator<Item = (&str, &Project)> {
        let all = self.published.reader.catalogue().projects.iter();
        all.map(|(name, it)| (name.as_str(), it))
            .filter(|(name, it)| self.context.may_see(name, it))
    }

    pub fn project(&self, name: &str) -> Option<&Project> {
        self.context.project(name)
    }

    /// Fails if what was resolved is unsound, because the store failed or the deadline passed.
    pub fn check(&self) -> Result<()> {
        self.check_opening()?;
        self.opened().try_for_each(Snapshot::check)
    }

    fn check_opening(&self) -> Result<()> {
        self.snapshots
            .failure
            .get()
            .map_or(Ok(()), |failure| Err(Error::Unreadable(failure.clone())))
    }

    /// Returns what its snapshots have to say with every answer, each thing once.
    fn notes(&self) -> Vec<String> {
        let notes =
            self.opened().flat_map(|it| it.state.notes.iter().map(|note| (note, &it.project)));
        let by_note = notes.sorted().dedup().chunk_by(|(note, _)| *note);
        let describe = |(note, mut projects): (_, Vec<&String>)| match projects.swap_remove(0) {
            only if projects.is_empty() => format!("{only}: {note}"),
            first => format!("{first}, and each of {} more projects: {note}", projects.len()),
        };
        by_note
            .into_iter()
            .map(|(note, all)| describe((note, all.map(|it| it.1).collect())))
            .collect()
    }

    fn opened(&self) -> impl Iterator<Item = &Snapshot> {
        self.snapshots.opened().chain(self.libraries.get().into_iter().flatten())
    }

    /// Whatever the question says, an answer is not complete if its reader or its deadline cut it.
    pub fn ask<Q: Question>(&self, question: &Q, sink: Sink<Q::Item>) -> Result<Summary> {
        let mut was_refused = false;
        let summary = question.answer(self, &mut |item| {
            let flow = sink(item);
            was_refused |= flow.is_break();
            flow
        });
        // A project that could not be opened is the cause of whatever else went wrong.
        let mut summary = self.check_opening().and(summary)?.with_notes(self.notes());
        self.opened().try_for_each(Snapshot::check_store)?;
        if self.context.was_interrupted() || was_refused && self.budget.is_spent() {
            summary = Summary {
                coverage: Coverage::TimedOut,
                total: None,
                total_is_exact: false,
                ..summary
            };
        } else if was_refused && summary.coverage == Coverage::Complete {
            summary.coverage = Coverage::Capped;
        }
        Ok(summary)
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
        take: impl FnMut(R, &mut Pager<T>) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>> {
        self.scan_sized(files, &|_| 0, pager, read, take)
    }

    /// The same, where what a file yields grows with its size. See [`for_each_sized`].
    pub fn scan_sized<S: Sync, R: Send, T>(
        &self,
        files: &[S],
        size: &(dyn Fn(&S) -> u64 + Sync),
        pager: &mut Pager<T>,
        read: impl Fn(&S) -> Result<R> + Sync,
        mut take: impl FnMut(R, &mut Pager<T>) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>> {
        let mut outcome = Ok(ControlFlow::Continue(()));
        // What was read while a resolver was being stopped may lack names.
        let read = |file| {
            (!self.budget.is_spent())
                .then(|| read(file))
                .filter(|_| !self.context.was_interrupted())
        };
        let consumed = for_each_sized(files, size, read, |found| {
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
        readings.extend(self.only_snapshot().map(|only| (only, relative.clone())));
        let (first, rest) = relative.split_once('/').unwrap_or((&relative, ""));
        let around = Path::new(path).is_absolute().then(|| self.projects()).into_iter().flatten();
        let around = around.filter(|(_, it)| Path::new(path).starts_with(&it.source));
        let named = around.map(|(name, _)| name).chain([first]).sorted().dedup();
        let in_scope: Vec<&Snapshot> = match self.is_unopened() {
            true => named.filter_map(|name| self.snapshot_of(name)).collect(),
            false => self.snapshots().iter().collect(),
        };
        for snapshot in in_scope.into_iter().chain(self.libraries_at(first, path)) {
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

    /// The libraries that are not in scope, if a path starts with the name of one or lies in one.
    fn libraries_at(&self, first: &str, path: &str) -> &[Snapshot] {
        let holds_path = |(_, it): (&str, &Project)| Path::new(path).starts_with(&it.source);
        if !(self.project(first).is_some_and(is_library)
            || Path::new(path).is_absolute() && self.libraries().any(holds_path))
        {
            return &[];
        }
        self.libraries.get_or_init(|| {
            let others = self.libraries().filter(|(name, _)| self.snapshot_of(name).is_none());
            let opened = others.map(|(name, _)| self.context.snapshot(name, None));
            opened.filter_map(|it| self.snapshots.record_error(it)?).collect()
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
        if let Err(error) = self.check_opening() {
            return error;
        }
        let reason = readings.iter().find_map(|(snapshot, path)| {
            let manifest = snapshot.manifest().ok()?;
            manifest.reason_for(path).map(str::to_owned)
        });
        let hint = match reason {
            Some(reason) => format!(": it was left out, because {reason}"),
            None if readings.is_empty() && self.projects().next().is_some() => {
                "; with several projects, a path starts with its project's name".into()
            }
            None => String::new(),
        };
        Error::NoPath { path: path.to_owned(), hint }
    }
}
