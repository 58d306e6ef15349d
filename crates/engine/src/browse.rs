//! Lists directories and reads files.

use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Page, Record, Result, Sink, Summary};
use symtrail_facts::FileId;
use symtrail_facts::text::Position;
use symtrail_snapshot::manifest::State;
use symtrail_snapshot::{Question, Snapshot, View};
use utoipa::ToSchema;

/// What is directly in a directory: directories first, then files, each in order of name.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct List {
    /// Empty for the root, which holds the projects if there are several.
    pub path: String,
    #[serde(flatten)]
    pub page: Page,
}

/// A file or a directory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Child {
    pub project: String,
    pub path: String,
    pub name: String,
    pub is_directory: bool,
    /// In bytes; of a directory, all that is indexed below it.
    pub size: u64,
    /// How many files it is or holds.
    pub files: u64,
    /// This field and the next two are null for a directory.
    pub lines: Option<u32>,
    pub language: Option<String>,
    /// In seconds since 1970.
    pub modified: Option<i64>,
    /// Why it is not indexed.
    pub left_out: Option<String>,
}

impl Question for List {
    const NAME: &'static str = "list";
    type Item = Child;

    fn answer(&self, view: &View, sink: Sink<Child>) -> Result<Summary> {
        if view.snapshots().len() != 1 && matches!(self.path.trim_matches('/'), "" | ".") {
            let projects = view.snapshots().iter().map(|snapshot| Child {
                project: snapshot.project.clone(),
                name: snapshot.project.clone(),
                is_directory: true,
                size: snapshot.revision.bytes,
                files: snapshot.revision.files,
                ..Child::default()
            });
            return self.page.serve(projects.collect(), sink);
        }
        for (snapshot, path) in view.readings(&self.path) {
            let children = children(snapshot, &path)?;
            if !children.is_empty() || path.is_empty() {
                return self.page.serve_with(children, |it| with_header(snapshot, it), sink);
            }
        }
        Err(view.no_path(&self.path))
    }
}

fn children(snapshot: &Snapshot, directory: &str) -> Result<Vec<(Child, Option<FileId>)>> {
    let prefix = if directory.is_empty() { String::new() } else { format!("{directory}/") };
    let mut children: Vec<(Child, Option<FileId>)> = Vec::new();
    for entry in snapshot.manifest()?.starting_with(&prefix) {
        let rest = &entry.path[prefix.len()..];
        let (name, below) = rest.split_once('/').map_or((rest, None), |it| (it.0, Some(it.1)));
        if children.last().is_none_or(|(child, _)| child.name != name) {
            let child = Child {
                project: snapshot.project.clone(),
                path: format!("{prefix}{name}"),
                name: name.to_owned(),
                is_directory: below.is_some(),
                ..Child::default()
            };
            children.push((child, None));
        }
        let Some((child, id)) = children.last_mut() else { continue };
        match &entry.state {
            State::Indexed(version) => {
                child.size += version.size;
                child.files += 1;
                *id = below.is_none().then_some(FileId(version.id));
            }
            State::LeftOut(reason) if below.is_none_or(str::is_empty) => {
                child.left_out = Some(reason.clone());
            }
            State::LeftOut(_) => {}
        }
    }
    children.retain(|(child, _)| !child.name.is_empty());
    children.sort_by_cached_key(|(child, _)| (!child.is_directory, child.name.to_lowercase()));
    Ok(children)
}

fn with_header(snapshot: &Snapshot, (child, id): (Child, Option<FileId>)) -> Result<Child> {
    let Some(id) = id else { return Ok(child) };
    let header = snapshot.header(id)?;
    Ok(Child {
        lines: header.has_text.then_some(header.lines),
        language: Some(header.language.name().to_owned()),
        modified: Some(header.modified),
        ..child
    })
}

/// The lines of a text file. `offset` and `limit` count lines.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Read {
    pub path: String,
    #[serde(flatten)]
    pub page: Page,
}

impl Question for Read {
    const NAME: &'static str = "read";
    type Item = Record;

    fn answer(&self, view: &View, sink: Sink<Record>) -> Result<Summary> {
        let file = view.file(&self.path)?;
        if !file.header.has_text {
            return Err(Error::BadRequest(format!("{} is a binary file", self.path)));
        }
        let (text, functions) = (file.text()?, file.functions()?);
        let lines = text.line_index();
        let record = |line| {
            let offset = lines.offset(Position { line, column: 1 }).unwrap_or_default();
            Ok(file.text_record(&text, &functions, offset))
        };
        self.page.serve_with((1..=lines.count()).collect(), record, sink)
    }
}
