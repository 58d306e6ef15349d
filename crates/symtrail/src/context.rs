//! What a command runs in: its options, its index and its output.

use std::io;
use std::ops::ControlFlow;
use std::path::{Component, Path};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Result, bail};
use symtrail_client::Remote;
use symtrail_engine::{Budget, Coverage, Engine, Page, Question, Scope, Summary, status};
use symtrail_store::Store;

use crate::backend::Backend;
use crate::cli::Options;
use crate::location;
use crate::output::{Layout, Output};

/// How many results a terminal gets, unless more are asked for.
const SCREENFULS: usize = 100;

pub struct Context {
    pub options: Options,
    pub output: Output,
    backend: Option<Rc<Backend>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    NothingFound,
    /// The reason has been printed.
    Failed,
}

impl Context {
    pub fn new(options: Options) -> Context {
        Context { output: Output::new(&options), options, backend: None }
    }

    /// The one that is named, else that of the tree around the current directory.
    pub fn store(&self) -> Result<Arc<dyn Store>> {
        match &self.options.index {
            Some(named) => location::store(named),
            None => location::around(&location::current_directory()?, true),
        }
    }

    pub fn scope(&self) -> Result<Scope> {
        let rev = match &self.options.revisions[..] {
            [] => None,
            [rev] => Some(rev.clone()),
            _ => bail!("a question is asked of one revision; give --rev once"),
        };
        Ok(Scope { projects: self.options.projects.clone(), rev, ..Scope::default() })
    }

    /// The server, if one is named, else the index.
    pub fn client(&self) -> Result<symtrail_client::Backend> {
        Ok(match &self.options.server {
            Some(url) => symtrail_client::Backend::Remote(Remote::new(
                url,
                std::env::var("SYMTRAIL_TOKEN").ok(),
            )?),
            None => symtrail_client::Backend::Local(Arc::new(Engine::new(self.store()?))),
        })
    }

    pub fn backend(&mut self) -> Result<Rc<Backend>> {
        if let Some(backend) = &self.backend {
            return Ok(backend.clone());
        }
        let budget = self.options.timeout.map(Budget::within).unwrap_or_default();
        let backend = Backend { client: self.client()?, scope: self.scope()?, budget };
        backend.upgrade_index()?;
        if self.output.layout != Layout::Json {
            self.output.only_project = backend.only_project()?;
        }
        Ok(self.backend.insert(Rc::new(backend)).clone())
    }

    /// Makes `.`, `./…` and `../…` start at the current directory, if that lies in a project. Other
    /// paths start at a project's root.
    pub fn resolve_paths(&mut self, paths: Vec<String>) -> Result<Vec<String>> {
        let is_relative = |path: &String| matches!(path.split('/').next(), Some("." | ".."));
        if !paths.iter().any(is_relative) {
            return Ok(paths);
        }
        let (here, (projects, _)) =
            (location::current_directory()?, self.backend()?.collect(&status::Projects {})?);
        if !projects.iter().any(|project| here.starts_with(&project.source)) {
            return Ok(paths);
        }
        // The file need not be on disk any longer, so `..` is resolved by name.
        let absolute = |path: String| {
            let mut whole = here.clone();
            for component in Path::new(&path).components() {
                match component {
                    Component::ParentDir => drop(whole.pop()),
                    Component::Normal(name) => whole.push(name),
                    _ => {}
                }
            }
            whole.to_string_lossy().into_owned()
        };
        Ok(paths
            .into_iter()
            .map(|path| if is_relative(&path) { absolute(path) } else { path })
            .collect())
    }

    pub fn page(&self) -> Page {
        let default = (self.output.layout == Layout::Terminal).then_some(SCREENFULS);
        let limit = self.options.limit.or(default).filter(|&limit| limit > 0);
        Page { offset: self.options.offset, limit }
    }

    /// Asks a question, and prints each item as JSON or through `print`, then what is to be said.
    pub fn answer<Q: Question>(
        &mut self,
        question: &Q,
        mut print: impl FnMut(&mut Output, &Q::Item) -> io::Result<()>,
    ) -> Result<Outcome> {
        let (mut shown, mut written) = (0, Ok(()));
        let summary = self.backend()?.ask(question, &mut |item| {
            shown += 1;
            written = match self.output.layout {
                Layout::Json => self.output.json(&item),
                Layout::Pipe => print(&mut self.output, &item),
                // A reader should not have to wait for the end of a slow answer.
                Layout::Terminal => {
                    print(&mut self.output, &item).and_then(|()| self.output.flush())
                }
            };
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        written?;
        let outcome = self.conclude(&summary, shown)?;
        if outcome == Outcome::NothingFound && self.options.offset == 0 {
            crate::commands::empty::explain(self, question)?;
        }
        Ok(outcome)
    }

    /// Says on stderr what an answer lacks.
    pub fn conclude(&mut self, summary: &Summary, shown: u64) -> Result<Outcome> {
        let more =
            summary.total.map(|total| total.saturating_sub(shown + self.options.offset as u64));
        let rest = match (more, summary.files_left) {
            (Some(more), _) if summary.total_is_exact => format!("{more} more"),
            (Some(more), _) => format!("up to {more} more"),
            (None, 0) => "more".to_owned(),
            (None, 1) => "more in one file".to_owned(),
            (None, files) => format!("more in up to {files} files"),
        };
        let is_page_full = self.page().limit.is_some_and(|limit| shown >= limit as u64);
        let cut = match summary.coverage {
            Coverage::Complete => None,
            // Another limit than that of the page has cut it, which its notes explain.
            Coverage::Capped if !summary.notes.is_empty() && !is_page_full => None,
            Coverage::Capped => Some(format!("… and {rest}; --limit 0 gives all")),
            Coverage::TimedOut => Some(format!("the time ran out, and there may be {rest}")),
        };
        cut.iter().chain(&summary.notes).try_for_each(|note| self.output.note(note))?;
        Ok(match shown {
            0 if summary.coverage == Coverage::TimedOut => Outcome::Failed,
            0 => Outcome::NothingFound,
            _ => Outcome::Done,
        })
    }
}
