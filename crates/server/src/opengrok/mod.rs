//! The read routes of OpenGrok's `/api/v1`, with its field names and types.
//!
//! Its paths are `/PROJECT/PATH`, and its dates are milliseconds since 1970.

mod files;
mod history;
mod parameters;
mod projects;
mod search;

pub use parameters::{Parameters, locate};

use crate::Routes;

pub const PREFIX: &str = "/api/v1";

pub fn router() -> Routes {
    let at = |path: &str| format!("{PREFIX}/{path}");
    Routes::default()
        .get(&at("search"), search::search)
        .get(&at("suggest"), search::suggest)
        .get(&at("suggest/config"), search::suggest_config)
        .get(&at("suggest/popularity/{project}"), search::popularity)
        .get(&at("file/content"), files::content)
        .get(&at("file/genre"), files::genre)
        .get(&at("file/defs"), files::definitions)
        .get(&at("history"), history::history)
        .get(&at("annotation"), history::annotation)
        .get(&at("list"), files::list)
        .get(&at("projects"), projects::names)
        .get(&at("projects/indexed"), projects::names)
        .get(&at("projects/{project}/files"), projects::files)
        .get(&at("projects/{project}/repositories"), projects::repositories)
        .get(&at("projects/{project}/repositories/type"), projects::repository_types)
        .get(&at("projects/{project}/property/{field}"), projects::property)
        .get(&at("repositories/property/{field}"), projects::repository_property)
        .get(&at("system/ping"), async || ())
        .get(&at("system/version"), async || concat!(env!("CARGO_PKG_VERSION"), " (symtrail)"))
        .get(&at("system/indextime"), projects::index_time)
}
