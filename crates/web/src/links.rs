//! Builds the site's URLs. They hold no quote mark or angle bracket.

use std::fmt::Display;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use symtrail_engine::Snapshot;

use crate::params::Params;

const ESCAPED_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'+');

pub fn encoded(path: &str) -> impl Display {
    utf8_percent_encode(path, ESCAPED_IN_PATH)
}

/// Links within one revision of one project.
#[derive(Clone, Copy)]
pub struct Links<'a> {
    pub base: &'a str,
    pub project: &'a str,
    /// None for the default revision.
    pub rev: Option<&'a str>,
}

impl<'a> Links<'a> {
    pub fn new(base: &'a str, snapshot: &'a Snapshot) -> Links<'a> {
        Links { base, project: &snapshot.project, rev: snapshot.rev() }
    }

    /// `/ROUTE/PROJECT/PATH`, with the revision added to the parameters.
    pub fn with(&self, route: &str, path: &str, params: Params) -> String {
        let params = params.with("rev", self.rev.unwrap_or_default());
        format!("{}/{route}/{}/{}{params}", self.base, encoded(self.project), encoded(path))
    }

    pub fn to(&self, route: &str, path: &str) -> String {
        self.with(route, path, Params::default())
    }

    pub fn file(&self, path: &str) -> String {
        self.to("xref", path)
    }

    pub fn line(&self, path: &str, line: u32) -> String {
        format!("{}#{line}", self.file(path))
    }

    pub fn directory(&self, path: &str) -> String {
        if path.is_empty() { self.file("") } else { self.file(&format!("{path}/")) }
    }

    /// A route that takes the project as a parameter.
    pub fn asking(&self, route: &str, params: Params) -> String {
        let params = params.with("project", self.project).with("rev", self.rev.unwrap_or_default());
        format!("{}/{route}{params}", self.base)
    }

    /// The page of a name, a qualified name or a place.
    pub fn symbol(&self, target: &str) -> String {
        self.asking("symbol", Params::default().and("target", target))
    }
}

/// A link in a row of them, of which one may be the current one.
#[derive(Clone, Debug)]
pub struct Link {
    pub text: String,
    pub href: String,
    pub is_current: bool,
}

impl Link {
    pub fn new(text: impl Into<String>, href: String) -> Link {
        Link { text: text.into(), href, is_current: false }
    }

    pub fn current_if(self, is_current: bool) -> Link {
        Link { is_current, ..self }
    }
}
