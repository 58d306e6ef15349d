//! A file or a directory at any commit, indexed or not.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use symtrail_api::{Error, Page, Result, Sink, Summary};
use symtrail_facts::text::{decode, is_binary};
use symtrail_facts::{Analysis, Depth, Language};
use symtrail_languages::analyse_or_note;
use symtrail_snapshot::{Question, Text, View};
use utoipa::ToSchema;

use super::HistoryTarget;

/// The lines of a text file at any commit. `offset` and `limit` count lines.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct ReadAt {
    pub path: String,
    /// A branch, a tag or a commit, indexed or not.
    pub at: String,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct OldLine {
    pub line: u32,
    pub text: String,
}

impl Question for ReadAt {
    const NAME: &'static str = "read-at";
    type Item = OldLine;

    fn answer(&self, view: &View, sink: Sink<OldLine>) -> Result<Summary> {
        let text = HistoryTarget::find(view, &self.path, Some(&self.at))?.text()?;
        let lines = text.split_terminator('\n').zip(1..).collect();
        self.page.serve_with(lines, |(text, line)| Ok(OldLine { line, text: text.into() }), sink)
    }
}

/// What is directly in a directory at any commit: directories first, then files, in order of name.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct ListAt {
    #[serde(default)]
    pub path: String,
    /// A branch, a tag or a commit, indexed or not.
    pub at: String,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct OldChild {
    pub path: String,
    pub name: String,
    pub is_directory: bool,
}

impl Question for ListAt {
    const NAME: &'static str = "list-at";
    type Item = OldChild;

    fn answer(&self, view: &View, sink: Sink<OldChild>) -> Result<Summary> {
        let place = HistoryTarget::find(view, &self.path, Some(&self.at))?;
        self.page.serve(place.list()?.ok_or_else(|| place.missing())?, sink)
    }
}

/// The text of a file that is not indexed, with what it alone says of its names. None if it is binary.
pub fn analysed(path: &str, bytes: &[u8]) -> Option<(Text, Analysis)> {
    let text = Some(decode(bytes)).filter(|text| !is_binary(text))?;
    let analysis = analyse_or_note(&text, Language::detect(path, &text), Depth::Full);
    Some((Text::new(text), analysis))
}

impl HistoryTarget {
    /// Decodes a version of its file in the character set that the project's settings name.
    pub fn decode<'a>(&self, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
        Ok(self.snapshot.settings().encodings()?.decode(&self.path, bytes))
    }

    /// Decoded as the index decodes a file.
    pub fn text(&self) -> Result<String> {
        let Some(bytes) = self.bytes()? else {
            let directory = || Error::BadRequest(format!("{:?} is a directory", self.path));
            return Err(self.children()?.map_or_else(|| self.missing(), |_| directory()));
        };
        let text = self.decode(&bytes)?;
        if is_binary(&text) {
            return Err(Error::BadRequest(format!("{} is a binary file", self.path)));
        }
        Ok(text.into_owned())
    }

    /// None if its commit has no such directory.
    pub fn list(&self) -> Result<Option<Vec<OldChild>>> {
        let Some(mut children) = self.children()? else { return Ok(None) };
        children.sort_by_cached_key(|child| (!child.is_directory, child.name.to_lowercase()));
        let children = children.into_iter().map(|child| OldChild {
            path: self.child_path(&child.name),
            name: child.name,
            is_directory: child.is_directory,
        });
        Ok(Some(children.collect()))
    }
}
