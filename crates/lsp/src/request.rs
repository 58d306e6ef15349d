//! The state that one request sees. It converts the editor's URIs and positions to the engine's,
//! and back.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{MessageType, Position, Range, Url};
use serde::Deserialize;
use serde_json::{Value, json};
use symtrail_engine::Edit;
use symtrail_engine::browse::Read;
use symtrail_engine::status::Projects;
use symtrail_engine::{Budget, Coverage, Location, Page, Question, Record, Scope};

use crate::buffers::Buffers;
use crate::folders::{Folder, Mount, real};
use crate::positions::{Encoding, is_word};
use crate::wire::{Editor, Failure, Result};
use symtrail_exchange::uri;

/// No editor shows a longer list well.
const MAX_RESULTS: usize = 10_000;

/// What the editor has said that it can do and wants.
#[derive(Clone, Copy)]
pub struct ClientCapabilities {
    pub encoding: Encoding,
    pub shows_progress: bool,
    pub shows_markdown: bool,
    pub nests_symbols: bool,
    pub wants_guesses: bool,
}

impl ClientCapabilities {
    pub fn with(params: &Value) -> ClientCapabilities {
        let (editor, markdown) = (&params["capabilities"], json!("markdown"));
        let (hover, symbols) =
            (&editor["textDocument"]["hover"], &editor["textDocument"]["documentSymbol"]);
        ClientCapabilities {
            encoding: Encoding::among(&editor["general"]["positionEncodings"]),
            shows_progress: editor["window"]["workDoneProgress"] == true,
            shows_markdown: hover["contentFormat"]
                .as_array()
                .is_some_and(|it| it.contains(&markdown)),
            nests_symbols: symbols["hierarchicalDocumentSymbolSupport"] == true,
            wants_guesses: params["initializationOptions"]["guesses"] != false,
        }
    }
}

pub struct LspRequest {
    pub editor: Arc<Editor>,
    pub capabilities: ClientCapabilities,
    pub folders: Vec<Arc<Folder>>,
    pub buffers: Buffers,
    pub budget: Budget,
}

/// One project, with the editor's unsaved texts in it.
pub struct Project<'a> {
    request: &'a LspRequest,
    folder: &'a Folder,
    mount: &'a Mount,
    scope: Scope,
    /// The roots of the projects that names have led into.
    other_roots: RefCell<HashMap<String, PathBuf>>,
}

/// Where a request points.
pub struct Cursor<'a> {
    pub project: Project<'a>,
    pub path: String,
    /// From 1.
    pub line: u32,
    /// As the target of a question. None on the empty line after the last line end.
    target: Option<String>,
}

impl LspRequest {
    pub fn projects(&self) -> Result<Vec<Project<'_>>> {
        self.projects_for(None)
    }

    /// The text of a file that is asked about always goes along: a server's copy may differ.
    fn projects_for(&self, asked: Option<&Path>) -> Result<Vec<Project<'_>>> {
        let mut projects = Vec::new();
        for folder in &self.folders {
            for mount in folder.mounts(&self.budget)? {
                let edits = self.buffers.iter().filter_map(|(path, buffer)| {
                    let relative = path.strip_prefix(&mount.directory).ok()?.to_string_lossy();
                    (buffer.has_differed_from_disk || Some(&**path) == asked)
                        .then(|| Edit { path: relative.into(), text: buffer.text.to_string() })
                });
                let scope = Scope::of(&mount.project, folder.workspace.scope.rev.as_deref());
                let scope = Scope { edits: edits.collect(), everywhere: true, ..scope };
                projects.push(Project {
                    request: self,
                    folder,
                    mount,
                    scope,
                    other_roots: RefCell::default(),
                });
            }
        }
        Ok(projects)
    }

    /// The project of the file that an object's `uri` names, and its path there.
    pub fn file(&self, holder: &Value) -> Result<(Project<'_>, String)> {
        let uri = holder["uri"].as_str().ok_or_else(|| Failure::invalid("the URI is missing"))?;
        let outside = || Failure::invalid(format!("{uri} lies in no project of the index"));
        let path = real(&uri::path(uri).ok_or_else(outside)?);
        let within = self.projects_for(Some(&path))?.into_iter().filter_map(|project| {
            let relative = path.strip_prefix(&project.mount.directory).ok()?;
            Some((project, relative.to_string_lossy().into_owned()))
        });
        if let Some(found) = within.min_by_key(|(_, relative)| relative.len()) {
            return Ok(found);
        }
        // A library's file is known by its absolute path to the projects that use it.
        let absolute = path.to_string_lossy().into_owned();
        let first_line = Read { path: absolute.clone(), page: Page::first(1) };
        let user = self.projects()?.into_iter().find(|it| it.collect(&first_line).is_ok());
        user.map(|project| (project, absolute)).ok_or_else(outside)
    }

    pub fn cursor(&self, params: &Value) -> Result<Cursor<'_>> {
        self.cursor_at(&params["textDocument"], &params["position"])
    }

    pub fn cursor_at(&self, holder: &Value, position: &Value) -> Result<Cursor<'_>> {
        let bad = |error| Failure::invalid(format!("the position is malformed: {error}"));
        let Position { line, character } = Position::deserialize(position).map_err(bad)?;
        let (project, path) = self.file(holder)?;
        let read =
            Read { path: path.clone(), page: Page { offset: line as usize, limit: Some(1) } };
        let (mut records, summary) = project.collect(&read)?;
        if let Some(count) = summary.total.filter(|count| u64::from(line) > *count) {
            let problem = format!("{path} has {count} lines, so the position lies past its end");
            return Err(Failure::invalid(problem));
        }
        let target = records.pop().and_then(|record| record.text).map(|text| {
            let (before, after) = text.split_at(self.capabilities.encoding.byte(&text, character));
            // A cursor just after a name is on it.
            let is_after = before.ends_with(is_word) && !after.starts_with(is_word);
            format!("{path}:{}:{}", line + 1, before.len() + usize::from(!is_after))
        });
        Ok(Cursor { project, path, line: line + 1, target })
    }
}

impl Cursor<'_> {
    pub fn ask<Q: Question>(
        &self,
        question: impl FnOnce(String, Page) -> Q,
    ) -> Result<Vec<Q::Item>> {
        let Some(target) = self.target.clone() else { return Ok(Vec::new()) };
        self.project.list(&question(target, Page::first(MAX_RESULTS)))
    }

    pub fn with_target(self, target: &str) -> Self {
        Cursor { target: Some(target.to_owned()), ..self }
    }
}

impl Project<'_> {
    pub fn collect<Q: Question>(
        &self,
        question: &Q,
    ) -> Result<(Vec<Q::Item>, symtrail_engine::Summary)> {
        Ok(self.folder.workspace.backend.collect(&self.scope, &self.request.budget, question)?)
    }

    /// A response cannot say that it is cut, so a message does.
    pub fn list<Q: Question>(&self, question: &Q) -> Result<Vec<Q::Item>> {
        let (items, summary) = self.collect(question)?;
        let is_cut = match summary.coverage {
            Coverage::Complete => false,
            Coverage::Capped => items.len() == MAX_RESULTS,
            Coverage::TimedOut => true,
        };
        if is_cut && !self.request.budget.is_cancelled() {
            let message = format!("only the first {} results are shown", items.len());
            self.request.editor.show(MessageType::WARNING, &message);
        }
        Ok(items)
    }

    /// Where a project's root is on this machine: in one of the editor's folders, else at its source.
    fn root_of(&self, project: &str) -> PathBuf {
        let mut mounts = self
            .request
            .folders
            .iter()
            .filter_map(|it| it.mounts(&self.request.budget).ok())
            .flatten();
        if let Some(mount) =
            [self.mount].into_iter().chain(&mut mounts).find(|it| it.project == project)
        {
            return mount.directory.clone();
        }
        let mut roots = self.other_roots.borrow_mut();
        let ask = || {
            let status = self.folder.workspace.backend.collect(
                &Scope::of(project, None),
                &self.request.budget,
                &Projects {},
            );
            let source =
                status.ok().and_then(|(mut all, _)| all.pop()).map(|it| PathBuf::from(it.source));
            // What a server has fetched may be checked out beside this project.
            source
                .filter(|it| it.is_dir())
                .unwrap_or_else(|| self.mount.directory.with_file_name(project))
        };
        roots.entry(project.to_owned()).or_insert_with(ask).clone()
    }

    pub fn uri(&self, project: &str, path: &str) -> Url {
        let path = self.root_of(project).join(path);
        let open = self.request.buffers.get(&path).map(|buffer| buffer.uri.clone());
        let uri = open.unwrap_or_else(|| uri::of(&self.folder.as_spelled(path)));
        uri.parse().expect("the path of a mount is absolute, and a buffer's URI was parsed before")
    }

    pub fn holds(&self, record: &Record) -> bool {
        record.project == self.mount.project
    }

    pub fn range(&self, record: &Record) -> Range {
        let (text, name) = (record.text.as_deref().unwrap_or_default(), name(record));
        self.request.capabilities.encoding.range(text, record.line, record.column, name)
    }

    pub fn location(&self, record: &Record) -> lsp_types::Location {
        lsp_types::Location::new(self.uri(&record.project, &record.path), self.range(record))
    }

    pub fn locations<'r>(&self, records: impl IntoIterator<Item = &'r Record>) -> Value {
        records.into_iter().map(|record| json!(self.location(record))).collect()
    }

    /// A place with the text of its line, without which its column cannot be converted. `from` is
    /// the project of the record that refers to it, or empty for this one.
    pub fn record_at(
        &self,
        from: &str,
        Location { project, rev, path, line, column }: &Location,
    ) -> Result<Record> {
        let project = project
            .as_deref()
            .or(Some(from).filter(|it| !it.is_empty()))
            .unwrap_or(&self.mount.project);
        let is_own = project == self.mount.project;
        let page = Page { offset: line.saturating_sub(1) as usize, limit: Some(1) };
        // The texts go along only if they matter, since this is asked for each item of a list.
        let edits = is_own && self.scope.edits.iter().any(|edit| edit.path == *path);
        let plain =
            Scope::of(project, if is_own { self.scope.rev.as_deref() } else { rev.as_deref() });
        let (scope, read) =
            (if edits { &self.scope } else { &plain }, Read { path: path.clone(), page });
        let (mut lines, _) =
            self.folder.workspace.backend.collect(scope, &self.request.budget, &read)?;
        let text = lines.pop().and_then(|record| record.text);
        Ok(Record {
            project: project.to_owned(),
            path: path.clone(),
            line: *line,
            column: *column,
            text,
            ..Record::default()
        })
    }
}

pub fn name(record: &Record) -> &str {
    record.named.as_ref().map_or("", |named| &named.name)
}
