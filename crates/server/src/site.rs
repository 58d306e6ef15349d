//! The settings of a running server.

use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub title: String,
    pub banners: Vec<Banner>,
    pub links: Vec<Link>,
    pub limits: Limits,
}

impl Default for Site {
    fn default() -> Site {
        Site {
            title: "symtrail".into(),
            banners: Vec::new(),
            links: Vec::new(),
            limits: Limits::default(),
        }
    }
}

/// A message at the top of pages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Banner {
    pub text: String,
    /// `success`, `info`, `warning` or `error`.
    pub level: String,
    /// With none, it is on every page.
    pub projects: Vec<String>,
}

/// Turns text in commit messages, such as a bug's number, into a link.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// A regular expression.
    pub pattern: String,
    /// `$1` stands for the pattern's first group.
    pub url: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// For a page, or an answer in one piece.
    pub query_time: Duration,
    /// For an answer that is streamed.
    pub stream_time: Duration,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { query_time: Duration::from_secs(20), stream_time: Duration::from_secs(300) }
    }
}
