//! The settings of a running server, as one user may know them.

use symtrail_config::{Limits, Link};

#[derive(Clone, Debug)]
pub struct Site {
    pub title: String,
    pub banners: Vec<Banner>,
    pub links: Vec<Link>,
    pub limits: Limits,
    /// In order of name. A group with no project that the user may see is left out.
    pub groups: Vec<Group>,
    pub account: Account,
    /// Whether access rules decide which projects a user sees.
    pub is_restricted: bool,
    /// The updater's view of the user's projects. [`Site::updates`] reads it.
    pub(crate) statuses: Vec<symtrail_updater::Status>,
}

/// What a page offers about logging in.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Account {
    /// The site has no login, or a proxy or a token has named the user.
    #[default]
    None,
    Anonymous,
    LoggedIn(String),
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    pub name: String,
    /// With those of the groups in it.
    pub projects: Vec<String>,
}
